"""The fast scoring models: linear classifiers on one encoder, from `scripts/fit_heads.py`."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from simkit.errors import ModelUnavailable
from simkit.studies.threads.metrics.catalogue import OFFENCE

FORMAT = 1
WEIGHTS = Path(__file__).with_name("heads.npz")
# Apart from the others, whose hash names the instruments that stored scores came from.
OFFENCE_WEIGHTS = WEIGHTS.with_name("offence.npz")
SIGNALS = ("emotion", "politeness", "story", "disagreement")
# The last layer keeps what a text is about; tone and tense show better in the lower ones.
LAYERS = (1, 3, -1)

_PAST = (
    r"(?:\w+ed|was|were|had|got|went|did|didn't|took|made|ran|bought|found|gave|came|built|"
    r"thought|said|told|saw|left|began|kept|spent|wrote)"
)
STORY_CUES = [
    re.compile(pattern)
    for pattern in (
        r"\S+",
        rf"\b{_PAST}\b",
        rf"\b(?:i|we)(?:'ve| have)? (?:\w+ )?{_PAST}\b",
        r"\b(?:i|we|my|me|our)\b",
        r"\b(?:then|after|ago|when|until|finally|eventually|once|later|yesterday)\b",
    )
]


@cache
def digest(file: Path = WEIGHTS) -> str:
    """A hash of the weights. Scores from other weights cannot be compared with these."""
    return hashlib.sha256(file.read_bytes()).hexdigest()[:8]


def file_of(signal: str) -> Path:
    return OFFENCE_WEIGHTS if signal == OFFENCE else WEIGHTS


@cache
def _weights(file: Path) -> dict[str, np.ndarray]:
    with np.load(file) as stored:
        if stored["format"] != FORMAT:
            raise ModelUnavailable(f"{file}: format: not one that this simkit reads. Reinstall.")
        return dict(stored)


def features(signal: str, items: Sequence[Any], vectors: Mapping[str, np.ndarray]) -> np.ndarray:
    """A row an item: a text or, for disagreement, a text and the reply to it."""

    def of(texts: Sequence[str]) -> np.ndarray:
        return np.array([vectors[text].ravel() for text in texts], dtype=np.float32)

    if signal == "disagreement":
        return np.hstack([of(side) for side in zip(*items, strict=True)])
    if signal == "story":
        plain = (text.lower().replace("’", "'") for text in items)
        counts = [[len(cue.findall(text)) for cue in STORY_CUES] for text in plain]
        return np.hstack([of(items), np.log1p(counts)])
    return of(items)


def predict(
    signal: str, items: Sequence[Any], vectors: Mapping[str, np.ndarray]
) -> list[dict[str, float]]:
    """For each item, the probability of each class."""
    if not items:
        return []
    slopes, offsets, classes = (
        _weights(file_of(signal))[f"{signal}_{p}"] for p in ("slopes", "offsets", "classes")
    )
    probabilities = softmax(
        features(signal, items, vectors).astype(float) @ slopes + offsets, axis=1
    )
    return [dict(zip(classes.tolist(), row, strict=True)) for row in probabilities.tolist()]
