"""The classifiers of comments: our linear ones, which `scripts/fit_heads.py` fits, and Detoxify."""

import hashlib
import io
import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from simkit.errors import ModelUnavailable
from simkit.llm.local.hub import LOADING
from simkit.llm.local.networks import Classifier, unit
from simkit.studies.threads.metrics.catalogue import OFFENCE, SENSE
from simkit.studies.threads.metrics.sense import halves

FORMAT = 1
WEIGHTS = Path(__file__).with_name("heads.npz")
# These have files of their own, since the others' hash is the tag that stored scores carry.
APART = (OFFENCE, SENSE)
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

# Its makers' release of the `original` model on Hugging Face.
ORIGINAL = "unitary/toxic-bert"

# In tokens. A phrase of this length lies whole in at least one passage.
OVERLAP = 16


def file_of(signal: str) -> Path:
    return WEIGHTS.with_stem(signal) if signal in APART else WEIGHTS


@cache
def digest(signal: str = "") -> str:
    """A hash of the weights. Scores from other weights cannot be compared with these."""
    return hashlib.sha256(file_of(signal).read_bytes()).hexdigest()[:8]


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
    if signal == SENSE:
        ends = np.array([[vectors[half][-1] for half in halves(text)] for text in items], float)
        return np.column_stack([of(items), unit(ends).prod(axis=1).sum(axis=1)])
    return of(items)


def predict(
    signal: str, items: Sequence[Any], vectors: Mapping[str, np.ndarray]
) -> list[dict[str, float]]:
    """For each item, the probability of each class."""
    if not items:
        return []
    weights = _weights(file_of(signal))
    slopes, offsets, classes = (weights[f"{signal}_{p}"] for p in ("slopes", "offsets", "classes"))
    logits = features(signal, items, vectors).astype(float) @ slopes + offsets
    return pd.DataFrame(softmax(logits, axis=1), columns=classes.tolist()).to_dict("records")


class Toxicity(Classifier):
    """Detoxify `original`, or any BERT classifier with its six classes."""

    multi_label = True

    def __init__(self, name: str = ORIGINAL) -> None:
        super().__init__(name)

    def detoxify(self) -> Any:
        """The `Detoxify` object. It unpickles its checkpoint, so that is made here, in memory."""
        import torch
        from detoxify import Detoxify
        from safetensors.torch import load_file

        labels = json.loads((self.folder / "config.json").read_bytes())["id2label"]
        classes = [labels[str(i)] for i in range(len(labels))]
        architecture = {
            "model_type": str(self.folder),
            "model_name": "BertForSequenceClassification",
            "tokenizer_name": "BertTokenizer",
            "num_classes": len(classes),
        }
        config = {"dataset": {"args": {"classes": classes}}, "arch": {"args": architecture}}
        weights = load_file(self.folder / "model.safetensors")
        torch.save({"state_dict": weights, "config": config}, checkpoint := io.BytesIO())
        checkpoint.seek(0)
        return Detoxify("original", checkpoint=checkpoint)

    def load(self) -> tuple[Any, Any]:
        loaded = self.detoxify()
        loaded.model.config.id2label = dict(enumerate(loaded.class_names))
        return loaded.tokenizer, loaded.model


class UnbiasedToxicity(Toxicity):
    """Detoxify `unbiased`, which its package downloads from GitHub."""

    def __init__(self) -> None:
        self.name = self.digest = "detoxify-unbiased"
        self.max_tokens = 512
        try:
            with LOADING:
                from detoxify import Detoxify

                self._loaded = Detoxify("unbiased")
        except Exception as error:  # torch.hub and transformers share no base class
            reason = str(error).partition("\n")[0][:160]
            raise ModelUnavailable(f"Its checkpoint could not be downloaded ({reason}).") from None

    def detoxify(self) -> Any:
        return self._loaded


def spans(texts: Sequence[str], tokenizer: Any, size: int) -> list[list[tuple[int, int]]]:
    """For each text, the start and end of passages of at most `size` tokens that cover it."""
    tokens = tokenizer(list(texts), add_special_tokens=False, return_offsets_mapping=True)
    return [
        [(0, len(text))]
        if len(offsets) <= size
        else [
            (offsets[start][0], offsets[min(start + size, len(offsets)) - 1][1])
            for start in range(0, len(offsets) - OVERLAP, size - OVERLAP)
        ]
        for text, offsets in zip(texts, tokens["offset_mapping"], strict=True)
    ]
