"""In-process generation: requests from many threads join one running batch."""

import inspect
import json
import threading
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import llguidance.hf
import numpy as np
import torch
from llguidance import LLMatcher
from transformers import AttentionInterface, AutoConfig, AutoModelForCausalLM, AutoTokenizer

from simkit.errors import ModelUnavailable, TrialFailed
from simkit.llm.backend import (
    COMPACT_JSON,
    LISTED_TOKENS,
    TOP_K,
    TOP_P,
    Continuation,
    Reply,
    Request,
)
from simkit.llm.local.hardware import best_device, keep_freed_memory, pack_linear_layers
from simkit.llm.local.hub import TEMPLATE_SETTINGS, quiet_transformers, with_fixed_date
from simkit.llm.local.prefix_tree import ATTENTION, PrefixTree, tree_attention
from simkit.llm.replies import until_stop

# The architectures on which the tree has been checked against transformers' own forward pass.
TREE_MODELS = {"llama", "mistral", "qwen2", "qwen3", "phi3", "smollm3", "granite", "olmo2"}
# Under others, a token's rotation depends on the length of the whole sequence.
FIXED_ROPES = {"default", "linear", "llama3", "yarn"}

TREE_BYTES = 1200 * 2**20
MIN_TREE_TOKENS = 8192
PLAIN_TOKENS = 16_384
# The prompt tokens that join the batch at one step.
STEP_TOKENS, GPU_STEP_TOKENS = 768, 8192
# On a GPU, the tree takes this share of the memory that the weights leave.
GPU_TREE_SHARE = 0.25


def suits_tree(config: Any) -> bool:
    """Whether every token attends to all before it, at a position that never changes."""
    if config.model_type not in TREE_MODELS:
        return False
    window = getattr(config, "sliding_window", None) or config.max_position_embeddings
    return _rope_of(config) in FIXED_ROPES and window >= config.max_position_embeddings


def _rope_of(config: Any) -> str:
    return (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default")


class PlainForward:
    """Stands in for a `PrefixTree` on other architectures. Each sequence runs alone."""

    def __init__(self, model: Any, capacity: int) -> None:
        self.model, self.capacity = model, capacity
        config = model.config.get_text_config()
        self._caches: dict[int, Any] = {}
        # Later versions of transformers have a shorter name for it.
        takes = inspect.signature(model.forward).parameters
        self._cache_name = "cache" if "cache" in takes else "past_key_values"
        self._turns_at = None
        if _rope_of(config) == "longrope":
            self._turns_at = config.rope_parameters["original_max_position_embeddings"]

    def known(self, tokens: list[int]) -> int:
        return 0

    @torch.inference_mode()
    def next_logits(
        self, sequences: list[tuple[list[int], list[int]]]
    ) -> tuple[torch.Tensor, list[int]]:
        """As `PrefixTree.next_logits`. A path holds the tokens that its cache has seen."""
        rows, computed, caches = [], [], {}
        for tokens, path in sequences:
            if len(path) == self._turns_at:  # from here, every position gets another rotation
                path.clear()
            new = torch.tensor([tokens[len(path) :]], device=self.model.device)
            cache = {self._cache_name: self._caches[id(path)]} if path else {}
            output = self.model(new, use_cache=True, logits_to_keep=1, **cache)
            caches[id(path)], path[:] = output[self._cache_name], tokens
            rows.append(output.logits[0, -1].float().cpu())
            computed.append(new.shape[1])
        self._caches = caches
        return torch.stack(rows), computed


@dataclass(eq=False)
class _Sequence:
    request: Request
    tokens: list[int]
    prompt_tokens: int
    rng: np.random.Generator
    grammar: LLMatcher | None
    reply: Future[Reply] = field(default_factory=Future)
    path: list[int] = field(default_factory=list)
    seconds: float = 0.0
    first: list[tuple[str, float]] = field(default_factory=list)

    @property
    def most_tokens(self) -> int:
        return self.prompt_tokens + self.request.max_tokens


class Engine:
    """Owns the model, and one thread that advances every open request by a token at each step."""

    def __init__(self, folder: Path, precision: str, capacity: int | None = None) -> None:
        self.tokenizer, model = _load(folder, precision)
        config = model.config.get_text_config()
        self.tree: PrefixTree | PlainForward
        if suits_tree(model.config):
            self.tree = PrefixTree(model, capacity or _tree_tokens(model))
            pack_linear_layers(model)
        else:
            self.tree = PlainForward(model, capacity or PLAIN_TOKENS)
        longest = getattr(config, "max_position_embeddings", None) or self.tree.capacity
        self.context = min(longest, self.tree.capacity)
        ends = [self.tokenizer.eos_token_id, *np.atleast_1d(model.generation_config.eos_token_id)]
        self._ends = sorted({int(token) for token in ends if token is not None})
        self._vocabulary = config.vocab_size
        self._step_tokens = GPU_STEP_TOKENS if model.device.type == "cuda" else STEP_TOKENS
        keep_freed_memory()
        self._waiting: deque[_Sequence] = deque()
        self._wake = threading.Condition()
        self._stopped = ""
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @cached_property
    def _grammar_tokens(self) -> Any:
        return llguidance.hf.from_tokenizer(self.tokenizer, self._vocabulary, self._ends)

    def submit(self, request: Request) -> Future[Reply]:
        """Queues the request. Call it from one thread at a time."""
        text = request.text if isinstance(request, Continuation) else request.prompt
        chats = self.tokenizer.chat_template and not isinstance(request, Continuation)
        if chats:
            text = self.tokenizer.apply_chat_template(
                [{"role": "user", "content": text}],
                add_generation_prompt=True,
                tokenize=False,
                chat_template=with_fixed_date(self.tokenizer.get_chat_template()),
                **TEMPLATE_SETTINGS,
            )
        tokens = self.tokenizer.encode(text, add_special_tokens=not chats)
        if len(tokens) + request.max_tokens > self.context:
            raise TrialFailed(
                f"The prompt ({len(tokens)} tokens) and its reply ({request.max_tokens}) do not "
                f"fit the model's context of {self.context}. Shorten the text."
            )
        grammar = None
        if request.schema:
            rules = LLMatcher.grammar_from_json_schema(json.dumps(request.schema), COMPACT_JSON)
            grammar = LLMatcher(self._grammar_tokens, rules, log_level=0)
            if grammar.is_error():
                raise TrialFailed(f"The schema cannot be enforced: {grammar.get_error()}")
        rng = np.random.default_rng(request.seed)
        sequence = _Sequence(request, tokens, len(tokens), rng, grammar)
        with self._wake:
            if self._stopped:
                raise ModelUnavailable(self._stopped)
            self._waiting.append(sequence)
            self._wake.notify()
        return sequence.reply

    def close(self) -> None:
        self._stop("The model was closed.")
        self._thread.join()

    def _stop(self, reason: str) -> None:
        with self._wake:
            self._stopped = self._stopped or reason
            self._wake.notify()

    def _serve(self) -> None:
        active: list[_Sequence] = []
        try:
            while self._admit(active):
                self._step(active)
                active = [sequence for sequence in active if not sequence.reply.done()]
        except Exception as error:
            self._stop(f"The model failed in process ({error!r}). Try it through ollama/.")
        for sequence in [*active, *self._waiting]:
            if not sequence.reply.done():
                sequence.reply.set_exception(ModelUnavailable(self._stopped))

    def _admit(self, active: list[_Sequence]) -> bool:
        """Waits for work, and moves as many requests into the batch as fit. False once stopped."""
        with self._wake:
            self._wake.wait_for(lambda: active or self._waiting or self._stopped)
            room = self.tree.capacity - sum(sequence.most_tokens for sequence in active)
            budget = self._step_tokens
            while self._waiting and budget > 0 and self._waiting[0].most_tokens <= room:
                active.append(sequence := self._waiting.popleft())
                room -= sequence.most_tokens
                budget -= len(sequence.tokens) - self.tree.known(sequence.tokens)
            return not self._stopped

    def _step(self, active: list[_Sequence]) -> None:
        start = time.perf_counter()
        active.sort(key=lambda sequence: sequence.tokens)
        logits, computed = self.tree.next_logits([(s.tokens, s.path) for s in active])
        top = _within_grammars(logits, active).log_softmax(-1).topk(LISTED_TOKENS)
        listed = zip(top.values.cpu().numpy(), top.indices.tolist(), strict=True)
        token_seconds = (time.perf_counter() - start) / sum(computed)
        for sequence, count, (logprobs, tokens) in zip(active, computed, listed, strict=True):
            sequence.seconds += count * token_seconds
            self._advance(sequence, logprobs, tokens)

    def _advance(self, sequence: _Sequence, logprobs: np.ndarray, tokens: list[int]) -> None:
        request, grammar = sequence.request, sequence.grammar
        if request.logprobs and not sequence.first:
            names = [self.tokenizer.decode([token]) for token in tokens]
            sequence.first = list(zip(names, logprobs.tolist(), strict=True))
        token = tokens[_sample(logprobs[:TOP_K], request.temperature, sequence.rng)]
        sequence.tokens.append(token)
        written = sequence.tokens[sequence.prompt_tokens :]
        text = self.tokenizer.decode(written, skip_special_tokens=True)
        ended = token in self._ends or any(stop in text for stop in request.stop)
        if grammar is not None:
            grammar.consume_token(token)
            ended = ended or grammar.is_stopped()
        if not ended and len(written) < request.max_tokens:
            return
        text = until_stop(text, request.stop)
        cost = (sequence.prompt_tokens, len(written), sequence.seconds)
        sequence.reply.set_result(Reply(text, *cost, cut=not ended, logprobs=sequence.first))


def _within_grammars(logits: torch.Tensor, active: list[_Sequence]) -> torch.Tensor:
    """The logits, with −∞ for each token that its sequence's grammar does not allow next."""
    barred = np.zeros(logits.shape, dtype=bool)
    for row, sequence in zip(barred, active, strict=True):
        if sequence.grammar is not None:
            row[:] = np.frombuffer(sequence.grammar.compute_logit_bias(), np.uint8)[: len(row)] == 0
    if not any(sequence.grammar for sequence in active):
        return logits
    return logits.masked_fill(torch.as_tensor(barred, device=logits.device), -torch.inf)


def _sample(logprobs: np.ndarray, temperature: float, rng: np.random.Generator) -> int:
    """An index into log-probabilities that are sorted from the likeliest down."""
    if temperature <= 0:
        return 0
    weights = np.exp((logprobs.astype(float) - logprobs[0]) / temperature)
    weights /= weights.sum()
    weights[np.cumsum(weights) - weights >= TOP_P] = 0
    return int(rng.choice(len(weights), p=weights / weights.sum()))


def _tree_tokens(model: Any) -> int:
    config = model.config
    size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    layer_bytes = 2 * config.num_key_value_heads * size * model.dtype.itemsize
    on_gpu = model.device.type == "cuda"
    room = int(torch.cuda.mem_get_info()[0] * GPU_TREE_SHARE) if on_gpu else TREE_BYTES
    return max(room // (config.num_hidden_layers * layer_bytes), MIN_TREE_TOKENS)


def _load(folder: Path, precision: str) -> tuple[Any, Any]:
    quiet_transformers()
    AttentionInterface.register(ATTENTION, tree_attention)
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder)
        config = AutoConfig.from_pretrained(folder)
        # The default attention passes over a cap on the logits, such as Gemma 2 has.
        capped = getattr(config.get_text_config(), "attn_logit_softcapping", None)
        model = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=getattr(torch, precision),
            attn_implementation=ATTENTION if suits_tree(config) else "eager" if capped else None,
        )
    except (OSError, ValueError, KeyError, ImportError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise ModelUnavailable(
            f"{folder} does not load as a chat model ({reason}). Choose another model."
        ) from None
    return tokenizer, model.to(best_device()).eval()
