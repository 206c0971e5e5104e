"""From threads to a table of their metrics, a thousand comments at a time."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import pandas as pd

from simkit.errors import ModelUnavailable
from simkit.io.threads import Thread, Traits
from simkit.llm.cluster import connect
from simkit.studies.threads.metrics.comparable import without_structure
from simkit.studies.threads.metrics.content import content_metrics, pairs_of, story_probability, top
from simkit.studies.threads.metrics.instruments import Instruments, Readings
from simkit.studies.threads.metrics.repetition import length_cv, self_bleu
from simkit.studies.threads.metrics.structure import author_gini, tree_metrics

CHUNK_COMMENTS = 1000
ABOUT = ["comment_count", "depth_cap", "depth_reached", "instruments"]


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


_worker_instruments = cache(Instruments)
_WORKER_TURN = threading.Lock()


def _on_worker(chunk: list[Thread], *terms: Any) -> tuple[pd.DataFrame, dict[str, Any]]:
    with _WORKER_TURN:
        instruments = _worker_instruments(*terms)
        return score_threads(chunk, instruments), instruments.describe()


def with_traits(threads: Iterable[Thread]) -> list[Thread]:
    """The threads with each readable comment's `traits`, as the fast scoring models label them."""
    labelled = []
    instruments = Instruments("fast", ["emotion", "story", "disagreement"])
    for thread, readings in _read(threads, instruments):
        probabilities, pairs, comments = (
            readings.probabilities,
            pairs_of(thread),
            list(thread.comments),
        )
        for at, comment in enumerate(comments):
            if comment.readable:
                stance = top(probabilities["disagreement"][pairs[at]]) if at in pairs else "neutral"
                traits = {
                    "words": len(comment.text.split()),
                    "stance": stance,
                    "emotion": top(probabilities["emotion"][comment.text]),
                    "story": story_probability(probabilities["story"][comment.text]) >= 0.5,
                    "asks": comment.text.endswith("?"),
                }
                comments[at] = comment.model_copy(update={"traits": Traits.model_validate(traits)})
        labelled.append(thread.replace(comments=comments))
    return labelled
