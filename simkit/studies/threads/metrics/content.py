"""Narrative and toxicity: a thread's numbers, from what the scoring models said of its comments."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from simkit.io.threads.records import POST, Thread
from simkit.studies.threads.metrics.catalogue import HARMS, OFFENCE
from simkit.studies.threads.metrics.instruments import Pair, Probabilities, Readings
from simkit.studies.threads.metrics.repetition import mean_cosine

# GoEmotions' own grouping of its labels.
POSITIVE = (
    "admiration amusement approval caring desire excitement gratitude joy love optimism pride "
    "relief"
)
NEGATIVE = (
    "anger annoyance disappointment disapproval disgust embarrassment fear grief nervousness "
    "remorse sadness"
)
VALENCE = dict.fromkeys(POSITIVE.split(), 1) | dict.fromkeys(NEGATIVE.split(), -1)

Values = Iterator[tuple[str, float]]


def pairs_of(thread: Thread) -> dict[int, Pair]:
    """By position: the text that a comment answers and its own, where both can be read."""
    texts = [comment.text if comment.readable else "" for comment in thread.comments]
    above = [thread.opening if parent == POST else texts[parent] for parent in thread.parents]
    return {at: pair for at, pair in enumerate(zip(above, texts, strict=True)) if all(pair)}


def top(probabilities: Probabilities) -> str:
    return max(probabilities, key=probabilities.__getitem__)


def story_probability(probabilities: Probabilities) -> float:
    """StorySeeker calls a story `LABEL_1`."""
    return probabilities["story"] if "story" in probabilities else probabilities["LABEL_1"]


def _slope(x: Sequence[float], y: Sequence[float]) -> float:
    centred = np.asarray(x) - np.mean(x)
    return float(centred @ y / (centred @ centred)) if centred.any() else math.nan


def content_metrics(thread: Thread, readings: Readings) -> dict[str, float]:
    """Every metric that the readings allow, except those that this thread leaves undefined."""
    shown = [at for at in thread.walk if thread.comments[at].readable]
    if not shown:
        return {}
    texts, probabilities = [thread.comments[at].text for at in shown], readings.probabilities
    pairs = list(pairs_of(thread).values())
    found: dict[str, float] = {}
    if readings.vectors:
        depths = [thread.depths[at] for at in shown]
        found.update(_meaning(texts, depths, thread.opening, pairs, readings))
    if "story" in probabilities:
        chances = np.array([story_probability(probabilities["story"][text]) for text in texts])
        found.update(mean_story_probability=chances.mean(), story_rate=(chances >= 0.5).mean())
    if "emotion" in probabilities:
        in_time = [c.text for c in (thread.comments[at] for at in thread.by_time) if c.readable]
        found.update(_emotion(texts, in_time, probabilities["emotion"]))
    if "politeness" in probabilities:
        classes = Counter(top(probabilities["politeness"][text]) for text in texts)
        for name in ("polite", "neutral", "impolite"):
            found[f"{name}_rate"] = classes[name] / len(texts)
    if "disagreement" in probabilities and pairs:
        stances = [probabilities["disagreement"][pair] for pair in pairs]
        found["hard_disagree_rate"] = sum(top(s) == "disagree" for s in stances) / len(pairs)
        found["mean_disagree_probability"] = sum(s["disagree"] for s in stances) / len(pairs)
    if "detoxify" in probabilities:
        found.update(_harms([probabilities["detoxify"][text] for text in texts]))
    if OFFENCE in probabilities:
        found.update(
            _spread(OFFENCE, np.array([probabilities[OFFENCE][text][OFFENCE] for text in texts]))
        )
    return found


def _meaning(
    texts: list[str], depths: list[int], post: str, pairs: list[Pair], readings: Readings
) -> Values:
    vectors = readings.embeddings(texts)
    yield "semantic_mean_cosine", mean_cosine(vectors)
    if post in readings.vectors:
        yield "topic_drift", _slope(depths, 1 - vectors @ readings.embeddings([post])[0])
    if pairs:
        answered, replies = map(readings.embeddings, zip(*pairs, strict=True))
        yield "reply_relevance", (answered * replies).sum(axis=1).mean()


def _emotion(
    texts: list[str], in_time: list[str], probabilities: dict[str, Probabilities]
) -> Values:
    labels = np.array([top(probabilities[text]) for text in texts])
    shares = np.sort(np.unique(labels, return_counts=True)[1]) / len(labels)
    yield "emotion_entropy", float(shares @ np.log(1 / shares))
    yield "dominant_emotion_share", shares.max()
    if len(labels) > 1:
        yield "emotion_shift_rate", (labels[1:] != labels[:-1]).mean()
        valence = [
            sum(VALENCE.get(name, 0) * p for name, p in probabilities[t].items()) for t in in_time
        ]
        yield "tone_arc", _slope(np.linspace(0, 1, len(valence)).tolist(), valence)


def _harms(probabilities: list[Probabilities]) -> Values:
    scores = np.array([[each[harm] for harm in HARMS] for each in probabilities])
    for harm, column in zip(HARMS, scores.T, strict=True):
        yield from _spread(harm, column)
    yield "aggression_score_mean", scores.mean()


def _spread(name: str, scores: np.ndarray) -> Values:
    yield f"{name}_mean", scores.mean()
    yield f"{name}_max", scores.max()
    yield f"{name}_p90", np.percentile(scores, 90)
