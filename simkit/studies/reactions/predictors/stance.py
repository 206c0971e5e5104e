"""The default reader of a crowd: a classifier of each comment's stance toward its post.

It is a logistic regression on two small encoders, which `scripts/fit_reader.py` fits.
"""

import hashlib
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax

from simkit.llm.local.networks import DEFAULT_ENCODER, TokenEncoder

STANCES = ("supportive", "critical", "neutral")
WEIGHTS = Path(__file__).with_name("stance.npz")
# Each encoder, and the layers whose mean token is used.
ENCODERS = {
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": [-1],
    DEFAULT_ENCODER: [1, 3, -1],
}
MAX_TOKENS = 128

# Trials run in threads, and a tokenizer serves one at a time.
_TURN = threading.Lock()


@cache
def encoders() -> list[TokenEncoder]:
    """Downloads them, if need be. They load at their first use."""
    return [TokenEncoder(name, MAX_TOKENS) for name in ENCODERS]


def digest() -> str:
    """A hash of the weights and of the encoders under them."""
    under = "".join(encoder.digest for encoder in encoders())
    return hashlib.sha256(WEIGHTS.read_bytes() + under.encode()).hexdigest()[:12]


def features(comments: Sequence[str]) -> np.ndarray:
    """A row a comment, from its first `MAX_TOKENS` tokens."""
    return np.hstack(
        [
            [text.layers[ENCODERS[encoder.name]].ravel() for text in encoder.encode(comments)]
            for encoder in encoders()
        ]
    )


def classify(comments: Sequence[str]) -> list[dict[str, float]]:
    """For each comment, the probability of each of `STANCES`."""

    def work(new: list[str]) -> list[list[float]]:
        with np.load(WEIGHTS) as fitted:
            logits = features(new).astype(float) @ fitted["slopes"] + fitted["offsets"]
        return softmax(logits, axis=1).tolist()

    with _TURN:
        shares = encoders()[0].cached(f"stance {digest()}", comments, work)
    # The last digits depend on which comments shared a batch, and must not rank one crowd first.
    return [dict(zip(STANCES, np.round(shares[t], 4).tolist(), strict=True)) for t in comments]
