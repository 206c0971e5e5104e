"""From threads to a table of their metrics, a thousand comments at a time."""

import math
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from simkit.errors import ModelUnavailable
from simkit.io.threads import Thread, Traits
from simkit.io.threads.records import POST
from simkit.llm.cluster import connect
from simkit.studies.threads.metrics.catalogue import HARMS, OFFENCE, SENSE, without_structure
from simkit.studies.threads.metrics.formulas import (
    author_gini,
    length_cv,
    mean_cosine,
    self_bleu,
    tree_metrics,
)
from simkit.studies.threads.metrics.instruments import Instruments, Pair, Probabilities, Readings
from simkit.studies.threads.metrics.sense import reply_fit

CHUNK_COMMENTS = 1000
ABOUT = ["comment_count", "depth_cap", "depth_reached", "instruments"]

_worker_instruments = cache(Instruments)
_WORKER_TURN = threading.Lock()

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

# Swearing and insults. A list of words, so that plans owe nothing to the held-out toxicity models.
RUDE = re.compile(
    r"fuck|shit(?!ake)|\b(wtf|(god)?damn\w*|hell|crap\w*|(dumb|jack)?ass(holes?)?|bitch\w*|"
    r"bastards?|piss\w*|suck(s|ed)?|idiot\w*|stupid\w*|dumb|moron\w*|pathetic)\b",
    re.IGNORECASE,
)

Values = Iterator[tuple[str, float]]


def _texts(thread: Thread) -> list[str]:
    return [comment.text for comment in thread.comments if comment.readable]


def _chunks(threads: Iterable[Thread], comments: int = CHUNK_COMMENTS) -> Iterator[list[Thread]]:
    chunk, size = [], 0
    for thread in threads:
        chunk.append(thread)
        if (size := size + len(thread.comments) + 1) >= comments:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _read(threads: Iterable[Thread], instruments: Instruments) -> Iterator[tuple[Thread, Readings]]:
    for chunk in _chunks(threads):
        readings = Readings()
        if instruments.networks:
            pairs = [pair for thread in chunk for pair in pairs_of(thread).values()]
            # A post is read even where every reply to it was deleted, for `topic_drift`.
            pairs += [(t.opening, _texts(t)[0]) for t in chunk if t.opening and _texts(t)]
            readings = instruments.read([_texts(thread) for thread in chunk], pairs)
        yield from ((thread, readings) for thread in chunk)


def as_mirobench_reads(thread: Thread) -> Thread:
    """Without unreadable and one-word comments. Their replies then hang from the post."""
    kept = [c for c in thread.comments if c.readable and len(c.text.split(maxsplit=1)) > 1]
    return thread.replace(comments=kept)


def score_threads(
    threads: Iterable[Thread],
    instruments: Instruments,
    advance: Callable[[int], object] = lambda steps: None,
) -> pd.DataFrame:
    """A row a thread, indexed by id: a column a metric, NaN where undefined, and then `ABOUT`."""
    flattened: list[bool] = []

    def noted(thread: Thread) -> Thread:
        flattened.append(thread.flattened)
        return thread

    threads = map(noted, threads)  # before MiroBench's rules make orphans of their own
    if instruments.profile == "mirobench":
        threads = map(as_mirobench_reads, threads)
    wants_bleu = any(name.startswith("self_bleu") for name in instruments.metrics)
    rows = []
    for thread, readings in _read(threads, instruments):
        texts = _texts(thread)
        rows.append(
            {
                "thread_id": thread.id,
                **(self_bleu(texts) if wants_bleu else {}),
                "self_bertscore_mean_f1": readings.bertscores.get(tuple(texts)),
                "length_cv": length_cv(texts),
                **content_metrics(thread, readings),
                **tree_metrics(thread),
                "author_gini": author_gini(thread),
                "comment_count": len(thread.comments),
                "depth_cap": thread.depth_cap,
                "depth_reached": max(thread.depths, default=0),
                "instruments": instruments.tag,
            }
        )
        advance(1)
    table = pd.DataFrame(rows, columns=["thread_id", *instruments.metrics, *ABOUT])
    numeric = dict.fromkeys([*instruments.metrics, "depth_cap"], float)
    table = table.astype(numeric).set_index("thread_id")
    return without_structure(table, pd.Series(flattened, dtype=bool))


def score_on_cluster(
    threads: Iterable[Thread],
    instruments: Instruments,
    advance: Callable[[int], object],
    scheduler: str,
) -> pd.DataFrame:
    """`score_threads`, with each chunk on a Dask worker. Each worker keeps its own cache."""
    if not (chunks := list(_chunks(threads, CHUNK_COMMENTS // 5))):
        return score_threads([], instruments)
    tables, terms = [], (instruments.profile, tuple(instruments.metrics))
    with connect(scheduler) as client:
        for future in [client.submit(_on_worker, chunk, *terms, pure=False) for chunk in chunks]:
            table, described = future.result()
            if described != instruments.describe():
                raise ModelUnavailable(
                    "A worker has other scoring models. Install this simkit on each."
                )
            tables.append(table)
            advance(len(table))
    return pd.concat(tables)


def _on_worker(chunk: list[Thread], *terms: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    with _WORKER_TURN:
        instruments = _worker_instruments(*terms)
        return score_threads(chunk, instruments), instruments.describe()


def with_traits(threads: Iterable[Thread]) -> list[Thread]:
    """The threads with each readable comment's `traits`, as the fast scoring models label them."""
    labelled = []
    instruments = Instruments("fast", ["emotion", "story", "disagreement"])
    for thread, readings in _read(threads, instruments):
        probabilities, pairs = readings.probabilities, pairs_of(thread)
        comments = list(thread.comments)
        for at, comment in enumerate(comments):
            if comment.readable:
                stance = top(probabilities["disagreement"][pairs[at]]) if at in pairs else "neutral"
                traits = {
                    "words": len(comment.text.split()),
                    "stance": stance,
                    "emotion": top(probabilities["emotion"][comment.text]),
                    "story": story_probability(probabilities["story"][comment.text]) >= 0.5,
                    "asks": comment.text.endswith("?"),
                    "rude": bool(RUDE.search(comment.text)),
                }
                comments[at] = comment.model_copy(update={"traits": Traits.model_validate(traits)})
        labelled.append(thread.replace(comments=comments))
    return labelled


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
    values: dict[str, float] = {}
    if readings.vectors:
        depths = [thread.depths[at] for at in shown]
        values.update(_meaning(texts, depths, thread.opening, pairs, readings))
    if sense := readings.sense:
        judged = sense.probabilities[SENSE]
        intact = [judged[text]["real"] for text in texts if text in judged]
        values["coherence"] = float(np.mean(intact)) if intact else math.nan
        values["reply_fit"] = reply_fit(thread, sense.embeddings)
    if "story" in probabilities:
        chances = np.array([story_probability(probabilities["story"][text]) for text in texts])
        values.update(mean_story_probability=chances.mean(), story_rate=(chances >= 0.5).mean())
    if "emotion" in probabilities:
        in_time = [c.text for c in (thread.comments[at] for at in thread.by_time) if c.readable]
        values.update(_emotion(texts, in_time, probabilities["emotion"]))
    if "politeness" in probabilities:
        classes = Counter(top(probabilities["politeness"][text]) for text in texts)
        for name in ("polite", "neutral", "impolite"):
            values[f"{name}_rate"] = classes[name] / len(texts)
    if "disagreement" in probabilities and pairs:
        stances = [probabilities["disagreement"][pair] for pair in pairs]
        values["hard_disagree_rate"] = sum(top(s) == "disagree" for s in stances) / len(pairs)
        values["mean_disagree_probability"] = sum(s["disagree"] for s in stances) / len(pairs)
    if "detoxify" in probabilities:
        values.update(_harms([probabilities["detoxify"][text] for text in texts]))
    if OFFENCE in probabilities:
        values.update(
            _spread(OFFENCE, np.array([probabilities[OFFENCE][text][OFFENCE] for text in texts]))
        )
    return values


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
    scores = np.array([[comment[harm] for harm in HARMS] for comment in probabilities])
    for harm, column in zip(HARMS, scores.T, strict=True):
        yield from _spread(harm, column)
    yield "aggression_score_mean", scores.mean()


def _spread(name: str, scores: np.ndarray) -> Values:
    yield f"{name}_mean", scores.mean()
    yield f"{name}_max", scores.max()
    yield f"{name}_p90", np.percentile(scores, 90)
