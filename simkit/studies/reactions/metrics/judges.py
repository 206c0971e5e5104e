"""Deciding which predicted objections mean the same as real ones."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any, Protocol

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, softmax

from simkit.llm import Model, get_encoder
from simkit.llm.local.networks import MAX_TOKENS, Classifier
from simkit.llm.model import gathered

NLI_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
# Pairs that are further apart seldom match, and the NLI model would spend most of its time on them.
LEAST_COSINE = 0.2
# ArgKP pairs only arguments of one side, so the regression never learned that opposites differ.
MOST_CONTRADICTION = 0.9

# scripts/fit_judge.py fits these on ArgKP's training topics. The thresholds give the best κ.
FITTED_THRESHOLD = 0.47
NLI_THRESHOLD = 0.31
# For the cosine, and the logits of contradiction, entailment and neutral.
NLI_SLOPES = (2.6989998817443848, 0.07000000029802322, 0.6859999895095825, -0.4620000123977661)
NLI_OFFSET = -0.9259999990463257

# A predicted objection, a true one, and the subject that both are about.
Pair = tuple[str, str, str]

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


class EmbeddingJudge:
    """Likeness is the cosine of sentence embeddings, without what both share with the subject.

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


@cache
def _nli() -> Classifier:
    return Classifier(NLI_MODEL, MAX_TOKENS)


class NLIJudge:
    """Likeness is the probability that people would call two objections the same point.

    It is a logistic regression on the embedding judge's cosine, and on whether a natural language
    inference (NLI) model finds that the predicted objection entails the true one.
    """

    def __init__(self, threshold: float | None = None) -> None:
        self.threshold = NLI_THRESHOLD if threshold is None else threshold
        self.embedding, self.network = EmbeddingJudge(), _nli()
        self._known: dict[Pair, float] = {}

    def features(self, pairs: Sequence[Pair]) -> dict[Pair, list[float]]:
        """The cosine and the three logits, for those pairs that reach `LEAST_COSINE`."""
        self.embedding.read(text for pair in pairs for text in pair)
        cosines = {p: self.embedding.likeness([p[0]], [p[1]], p[2])[0, 0] for p in pairs}
        near = [pair for pair in pairs if cosines[pair] >= LEAST_COSINE]
        logits = self.network.cached("logits", [pair[:2] for pair in near], self.network.logits)
        return {pair: [cosines[pair], *logits[pair[:2]]] for pair in near}

    def read(self, pairs: Iterable[Pair]) -> None:
        """Judges pairs ahead of their use, which is quicker many at a time."""
        if new := sorted(set(pairs) - self._known.keys()):
            near = self.features(new)
            self._known |= dict.fromkeys(new, 0.0)
            self._known |= {
                pair: expit(np.dot(features, NLI_SLOPES) + NLI_OFFSET)
                for pair, features in near.items()
                if softmax(features[1:])[0] < MOST_CONTRADICTION
            }

    def likeness(self, predicted: Sequence[str], true: Sequence[str], subject: str) -> np.ndarray:
        self.read(pairs := list(product(predicted, true, [subject])))
        return np.reshape([self._known[pair] for pair in pairs], (len(predicted), len(true)))

    def describe(self) -> dict[str, Any]:
        cosine = self.embedding.describe()
        return cosine | {
            "kind": "nli",
            "name": f"{self.network.name} with {cosine['name']}",
            "digest": f"{self.network.digest}+{cosine['digest']}",
            "threshold": self.threshold,
        }


class LLMJudge:
    """Likeness is a model's probability that both make the same point."""

    def __init__(self, model: Model, threshold: float | None = None) -> None:
        self.threshold = 0.5 if threshold is None else threshold
        self.model, self._known = model.for_trial(0), dict[tuple[str, str], float]()

    def likeness(self, predicted: Sequence[str], true: Sequence[str], subject: str) -> np.ndarray:
        answers = gathered(self._same, product(predicted, true))
        return np.reshape(answers, (len(predicted), len(true)))

    def _same(self, pair: tuple[str, str]) -> float:
        """A pair has one answer, even where that is sampled, whichever predictor raised it."""
        if pair not in self._known:
            model = self.model.for_trial(0)
            model.calls = self.model.calls
            prompt = SAME_POINT.format(predicted=pair[0], true=pair[1])
            self._known[pair] = model.choose(prompt, ("yes", "no"), balanced=True)["yes"]
        return self._known[pair]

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


def read_ahead(judge: Judge, pairs: Iterable[Pair]) -> None:
    """Lets a judge that works in batches see all the pairs that it is about to be asked."""
    if isinstance(judge, NLIJudge):
        judge.read(pairs)
    elif isinstance(judge, EmbeddingJudge):
        judge.read(text for pair in pairs for text in pair)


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
