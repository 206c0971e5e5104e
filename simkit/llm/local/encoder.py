"""Sentence embeddings, for judging whether two texts mean the same."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from simkit.llm.local.hub import LOADING, model_folder, quiet_transformers, revision

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256


class Encoder:
    """Downloads at once, so that a missing model shows early, and loads at the first use."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.folder = model_folder(name)
        self.digest = revision(self.folder)
        self._lock = threading.RLock()
        self._model: Any = None

    @property
    def model(self) -> Any:
        """The `SentenceTransformer`."""
        with self._lock:
            if self._model is None:
                with LOADING:
                    from sentence_transformers import SentenceTransformer

                    quiet_transformers()
                    self._model = SentenceTransformer(str(self.folder))
                self._model.max_seq_length = MAX_TOKENS
            return self._model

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
