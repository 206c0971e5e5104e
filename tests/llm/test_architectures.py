"""`hf/` against transformers' own forward pass, on tiny models with random weights."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import torch
from support.inputs import SMALLEST
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from simkit.llm import Request
from simkit.llm.local.engine import suits_tree
from simkit.llm.local.hf_backend import HFBackend
from simkit.llm.local.prefix_tree import PaddedAttention

WORDS = 100
TINY = {"vocab_size": WORDS, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
TINY |= {"num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 8192}
TINY |= {"pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 0, "initializer_range": 0.2}
MIXED = {"head_dim": 16, "layer_types": ["sliding_attention", "full_attention"]}
LONGROPE = {"rope_type": "longrope", "short_factor": [1.0] * 8, "long_factor": [4.0] * 8}
LINEAR = {"layer_types": ["linear_attention", "full_attention"], "head_dim": 16}
LINEAR |= {f"linear_num_{kind}_heads": 2 for kind in ("key", "value")}
LINEAR |= {f"linear_{kind}_head_dim": 8 for kind in ("key", "value")}
SEEING = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
}

# The model's type, its own settings, and whether it takes the fast path.
ARCHITECTURES = {
    **{
        name: (name, {}, True) for name in ("llama", "qwen2", "phi3", "smollm3", "granite", "olmo2")
    },
    "qwen3": ("qwen3", {"head_dim": 16}, True),
    "mistral": ("mistral", {"sliding_window": None}, True),
    "mistral with a window": ("mistral", {"sliding_window": 4096}, False),
    "longrope": (
        "phi3",
        {"original_max_position_embeddings": 4096, "rope_parameters": LONGROPE},
        False,
    ),
    "gemma 2": ("gemma2", MIXED | {"attn_logit_softcapping": 1.0}, False),
    "gemma 3 1B": ("gemma3_text", MIXED | {"sliding_window": 512}, False),
    "gemma 3 4B": ("gemma3", {"text_config": TINY | MIXED, "vision_config": SEEING}, False),
    "gemma 4": ("gemma4_text", MIXED | {"vocab_size_per_layer_input": WORDS}, False),
    "qwen 3.5": ("qwen3_5_text", LINEAR, False),
    "gpt-oss": ("gpt_oss", MIXED | {"num_local_experts": 2, "num_experts_per_tok": 1}, False),
    "lfm2": ("lfm2", {"layer_types": ["conv", "full_attention"]}, False),
}

pytestmark = pytest.mark.slow


def save_tokenizer(folder, template=None):
    words = Tokenizer(models.WordLevel({f"w{i}": i for i in range(WORDS)}, unk_token="w1"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=words, chat_template=template).save_pretrained(folder)


def save_model(folder, kind, settings):
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        kind, **(settings if "text_config" in settings else TINY | settings)
    )
    eager = "attn_logit_softcapping" in settings
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager" if eager else None)
    model.generation_config.eos_token_id = None
    model.save_pretrained(folder)
    return model.eval()


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_architecture_equals_the_plain_forward_pass(tmp_path, monkeypatch, name):
    kind, settings, fast = ARCHITECTURES[name]
    model = save_model(tmp_path, kind, settings)
    save_tokenizer(tmp_path)
    # Some model types have a tokenizer class of their own, which would not take these words.
    monkeypatch.setattr("simkit.llm.local.engine.AutoTokenizer", PreTrainedTokenizerFast)
    assert suits_tree(model.config) == fast
    backend = HFBackend(str(tmp_path), precision="float32")
    # Under longrope, the rotation changes as a reply crosses token 4,096.
    for length in [20, 4100] + [4096] * (name == "longrope"):
        tokens = torch.randint(2, WORDS, (length,)).tolist()
        reply = backend.complete(Request(" ".join(f"w{t}" for t in tokens), 2, logprobs=True))
        for step in range(2):
            with torch.inference_mode():
                logits = model(torch.tensor([tokens]), use_cache=False).logits[0, -1]
            if not step:
                expected = [
                    float(logits.log_softmax(-1)[int(word[1:])]) for word, _ in reply.logprobs
                ]
                assert [p for _, p in reply.logprobs] == pytest.approx(expected, abs=2e-3)
            tokens.append(int(logits.argmax()))
        assert reply.text.split() == [f"w{token}" for token in tokens[-2:]]
    backend.close()


def test_a_batch_with_shared_openings_equals_each_reply_alone(tmp_path, monkeypatch):
    """On a GPU, this takes the padded kernel."""
    model = save_model(tmp_path, "llama", {})
    save_tokenizer(tmp_path)
    monkeypatch.setattr("simkit.llm.local.engine.AutoTokenizer", PreTrainedTokenizerFast)
    openings = torch.randint(2, WORDS, (3, 40)).tolist()
    prompts = [openings[i % 3] + torch.randint(2, WORDS, (1 + i,)).tolist() for i in range(24)]
    requests = [Request(" ".join(f"w{token}" for token in tokens), 6) for tokens in prompts]
    with closing(HFBackend(str(tmp_path), precision="float32")) as backend:
        replies = list(ThreadPoolExecutor(len(requests)).map(backend.complete, requests))
    for tokens, reply in zip(prompts, replies, strict=True):
        with torch.inference_mode():
            for _ in range(6):
                tokens.append(int(model(torch.tensor([tokens])).logits[0, -1].argmax()))
        words = [f"w{token}" for token in tokens[-6:]]
        assert reply.text.split() == words


def test_a_templates_date_and_thinking_are_fixed_and_in_the_digest(tmp_path):
    save_model(tmp_path, "llama", {})
    template = "{{ 'w5 ' * (strftime_now('%m') | int) }}{{ 'w6 ' * 20 if enable_thinking }}"
    save_tokenizer(tmp_path, template)
    backend = HFBackend(str(tmp_path), precision="float32")
    assert backend.complete(Request("w2", 1)).prompt_tokens == 7
    assert "20250701-unthinking" in backend.info.digest
    backend.close()
    assert "unthinking" not in HFBackend(SMALLEST).info.digest


def test_padded_attention_equals_attention_over_each_path_alone():
    torch.manual_seed(0)
    store, query = torch.randn(2, 2, 12, 8), torch.randn(3, 4, 8)
    store[:, :, 0] = torch.nan  # a slot that was never written
    paths = [[3], [3, 7, 1, 9], [5, 2]]
    found = PaddedAttention(paths, store.device)(query, store, 0.3)
    for row, path in enumerate(paths):
        for head in range(4):
            keys, values = store[:, head // 2, path]
            expected = (0.3 * keys @ query[row, head]).softmax(0) @ values
            assert torch.allclose(found[row, head], expected, atol=1e-5)
