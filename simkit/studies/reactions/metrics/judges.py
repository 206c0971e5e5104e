"""Deciding which predicted objections mean the same as real ones."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from scipy.optimize import linear_sum_assignment

from simkit.llm import Model, get_encoder
from simkit.llm.local.encoder import MAX_TOKENS

# The best κ on ArgKP's training topics, for the default encoder: see scripts/fit_judge.py.
FITTED_THRESHOLD = 0.47

SAME_POINT = """\
Two people objected to the same announcement.
First: "{true}"
Second: "{predicted}"
Do they make the same point?"""


class Judge(Protocol):
    """Two objections match where their likeness is at least `threshold`."""

    threshold: float

    def likeness(self, predicted: Sequence[str], true: Sequence[str], subject: str) -> np.ndarray:
        """A row for each predicted objection to `subject`, and a column for each true one."""

    def describe(self) -> dict[str, Any]:
        """What a manifest records of this judge."""


class EmbeddingJudge:
    """Likeness is the cosine of sentence embeddings, less what both share with the subject.

    Any two objections to one post have its words in common, which says nothing of their point.
    """

    def __init__(self, threshold: float | None = None) -> None:
        self.threshold = FITTED_THRESHOLD if threshold is None else threshold
        self.encoder = get_encoder()
        self._vectors: dict[str, np.ndarray] = {}
        self._cut: set[str] = set()

    def read(self, texts: Iterable[str]) -> None:
        """Embeds texts ahead of their use, which is quicker many at a time."""
        if new := sorted(set(texts) - self._vectors.keys()):
            self._cut.update(t for t in new if len(t) > MAX_TOKENS and self.encoder.count_cut([t]))
            self._vectors.update(zip(new, self.encoder.embed(new), strict=True))

    def likeness(self, predicted: Sequence[str], true: Sequence[str], subject: str) -> np.ndarray:
        self.read([*predicted, *true, subject])
        vectors = np.array([self._vectors[text] for text in (*predicted, *true)])
        if subject:
            vectors -= np.outer(vectors @ self._vectors[subject], self._vectors[subject])
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-3)
        return vectors[: len(predicted)] @ vectors[len(predicted) :].T

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "embedding",
            "name": self.encoder.name,
            "digest": self.encoder.digest,
            "threshold": self.threshold,
            "texts_cut": len(self._cut),
        }


class LLMJudge:
    """Likeness is a model's probability that both make the same point."""

    def __init__(self, model: Model, threshold: float | None = None) -> None:
        self.threshold = 0.5 if threshold is None else threshold
        self.model = model.for_trial(0)

    def likeness(self, predicted: Sequence[str], true: Sequence[str], subject: str) -> np.ndarray:
        return np.array([[self._same(ours, theirs) for theirs in true] for ours in predicted])

    def _same(self, predicted: str, true: str) -> float:
        prompt = SAME_POINT.format(predicted=predicted, true=true)
        return self.model.choose(prompt, ("yes", "no"), balanced=True)["yes"]

    def describe(self) -> dict[str, Any]:
        info = self.model.info
        return {
            "kind": "llm",
            "name": info.name,
            "digest": info.digest,
            "threshold": self.threshold,
        }


class GivenJudge:
    """Someone's own answers, by (predicted, true): 1 for the same point, and 0 for another."""

    threshold = 0.5

    def __init__(self, answers: Mapping[tuple[str, str], float]) -> None:
        self.answers = answers

    def likeness(self, predicted: Sequence[str], true: Sequence[str], subject: str) -> np.ndarray:
        return np.array([[self.answers[ours, theirs] for theirs in true] for ours in predicted])

    def describe(self) -> dict[str, Any]:
        return {"kind": "given"}


def match(
    predicted: Sequence[str], true: Sequence[str], judge: Judge, subject: str = ""
) -> list[tuple[int, int]]:
    """The most (predicted, true) index pairs that can be made one to one; the closest, if tied."""
    if not predicted or not true:
        return []
    likeness = judge.likeness(predicted, true, subject)
    allowed = likeness >= judge.threshold
    # Each pair is worth more than any gain in likeness, so the count comes first.
    worth = np.where(allowed, 2 * len(true) + likeness, 0)
    pairs = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return [(int(ours), int(theirs)) for ours, theirs in pairs if allowed[ours, theirs]]
