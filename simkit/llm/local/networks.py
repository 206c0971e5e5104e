"""Encoder networks that measure text: sentence embeddings, token vectors and classes."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from simkit.errors import ModelUnavailable
from simkit.llm.cache import Cache, cache_key
from simkit.llm.local.hub import LOADING, model_folder, quiet_transformers, revision

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256

BATCH_TOKENS = 1024
MAX_PADDING = 1.15


class Encoder:
    """Downloads at once, so that a missing model shows early, and loads at the first use."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = model_folder(name)
        self.digest = revision(self.folder)
        self._lock = threading.RLock()

    @cached_property
    def model(self) -> Any:
        """The `SentenceTransformer`."""
        with LOADING:
            from sentence_transformers import SentenceTransformer

            quiet_transformers()
            model = SentenceTransformer(str(self.folder))
        model.max_seq_length = MAX_TOKENS
        return model

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """One unit vector a row, read from each text's first 256 tokens."""
        with self._lock:
            return self.model.encode(
                list(texts), normalize_embeddings=True, show_progress_bar=False
            )

    def count_cut(self, texts: Sequence[str]) -> int:
        """How many of the texts are longer than `embed` reads."""
        with self._lock:
            return sum(len(self.model.tokenizer.encode(text)) > MAX_TOKENS for text in texts)


@cache
def get_encoder(name: str = DEFAULT_ENCODER) -> Encoder:
    """The process's one copy of that encoder."""
    return Encoder(name)


class Network:
    """Downloads at once, so that a missing model shows early, and loads at the first use."""

    loader = "AutoModel"

    def __init__(self, name: str, max_tokens: int = 512) -> None:
        self.name, self.max_tokens = name, max_tokens
        self.folder = model_folder(name, older_weights=True)
        self.digest = revision(self.folder)

    def load(self) -> tuple[Any, Any]:
        """The tokenizer and the model."""
        import transformers

        tokenizer = transformers.AutoTokenizer.from_pretrained(self.folder)
        return tokenizer, getattr(transformers, self.loader).from_pretrained(self.folder)

    @cached_property
    def parts(self) -> tuple[Any, Any]:
        from simkit.llm.local.hardware import best_device, keep_freed_memory, pack_linear_layers

        with LOADING:
            quiet_transformers()
            try:
                tokenizer, model = self.load()
            except (OSError, ValueError, KeyError, RuntimeError) as error:
                reason = str(error).partition("\n")[0][:200]
                raise ModelUnavailable(f"'{self.name}' does not load ({reason}).") from None
        model = model.float().to(best_device()).eval()
        pack_linear_layers(model)
        keep_freed_memory()
        return tokenizer, model

    def cached(
        self, kind: str, items: Sequence[Any], work: Callable[[list], list]
    ) -> dict[Any, Any]:
        """By item, what `work` makes of it. It gets only those that the reply cache lacks."""
        keys = {item: cache_key(self.digest, self.max_tokens, kind, item) for item in items}
        with closing(Cache()) as cache:
            values = {item: cache.get(key) for item, key in keys.items()}
            if new := [item for item, value in values.items() if value is None]:
                values.update(zip(new, work(new), strict=True))
                cache.put({keys[item]: values[item] for item in new})
        return values

    def too_long(self, texts: Sequence[str]) -> list[bool]:
        """For each text, whether only its first `max_tokens` are read."""
        tokens = self.parts[0](list(texts), truncation=True, max_length=self.max_tokens + 1)
        return [len(ids) > self.max_tokens for ids in tokens["input_ids"]]

    def outputs(self, texts: Sequence[Any], read: Callable[..., Iterable], **options: Any) -> list:
        """A result for each text, or pair. Those of like length run together.

        `read(output, mask)` gives the results of one batch.
        """
        import torch

        tokenizer, model = self.parts
        tokens = tokenizer(list(texts), truncation=True, max_length=self.max_tokens)["input_ids"]
        results: dict[int, Any] = {}
        for batch in _by_length([len(ids) for ids in tokens]):
            inputs = tokenizer.pad({"input_ids": [tokens[i] for i in batch]}, return_tensors="pt")
            with torch.inference_mode():
                output = model(**inputs.to(model.device), **options)
            results |= zip(batch, read(output, inputs["attention_mask"].cpu().numpy()), strict=True)
        return [results[at] for at in range(len(texts))]


def _by_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    batch: list[int] = []
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        full = (len(batch) + 1) * lengths[at] > BATCH_TOKENS
        if batch and (full or lengths[at] > MAX_PADDING * lengths[batch[0]] + 2):
            yield batch
            batch = []
        batch.append(at)
    if batch:
        yield batch


@dataclass(frozen=True)
class Encoded:
    """`tokens` has a unit vector for each token; `layers`, the mean token at each layer."""

    tokens: np.ndarray
    layers: np.ndarray


class TokenEncoder(Network):
    """One pass gives the vectors for BERTScore, the sentence embedding and the classifiers."""

    def __init__(self, name: str, max_tokens: int = 512, layer: int = -1) -> None:
        super().__init__(name, max_tokens)
        self.layer = layer

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        return self.outputs(texts, self._encoded, output_hidden_states=True)

    def _encoded(self, output: Any, mask: np.ndarray) -> Iterator[Encoded]:
        states = [layer.cpu().numpy() for layer in output.hidden_states]
        weights = (mask / mask.sum(axis=1, keepdims=True)).astype(np.float32)
        means = np.stack([np.einsum("bt,btd->bd", weights, s) for s in states], axis=1)
        for row, kept in enumerate(mask == 1):
            yield Encoded(unit(states[self.layer][row, kept]), means[row])


class Classifier(Network):
    """A sequence classifier, whose classes exclude each other unless it is multi-label."""

    loader = "AutoModelForSequenceClassification"

    @property
    def classes(self) -> list[str]:
        config = self.parts[1].config
        return [config.id2label[i] for i in range(config.num_labels)]

    @property
    def multi_label(self) -> bool:
        return self.parts[1].config.problem_type == "multi_label_classification"

    def logits(self, texts: Sequence[Any]) -> list[list[float]]:
        """For each text, or pair, the logit of each class."""
        return self.outputs(texts, lambda output, _: output.logits.tolist())

    def classify(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """For each text, the probability of each class."""

        def read(output: Any, _: object) -> list[dict[str, float]]:
            shares = output.logits.sigmoid() if self.multi_label else output.logits.softmax(-1)
            return [dict(zip(self.classes, row, strict=True)) for row in shares.tolist()]

        return self.outputs(texts, read)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
