"""simkit's own formats: threads as JSON lines, and tree shapes, which hold no text."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from simkit.errors import InputError
from simkit.io.files import write_text
from simkit.io.threads import reddit
from simkit.io.threads.records import POST, POSTER, THREAD_FORMAT, Thread
from simkit.io.threads.source import Row, Source, expecting

STANCES = ("disagree", "neutral", "agree")
EMOTIONS = (
    *("admiration", "amusement", "anger", "annoyance", "approval", "caring", "confusion"),
    *("curiosity", "desire", "disappointment", "disapproval", "disgust", "embarrassment"),
    *("excitement", "fear", "gratitude", "grief", "joy", "love", "nervousness", "optimism"),
    *("pride", "realization", "relief", "remorse", "sadness", "surprise", "neutral"),
)
_KEPT = {"id", "platform", "topic", "split", "depth_cap"}
_COLUMNS = ("parents", "authors", "words", "stances", "emotions", "stories", "questions", "rude")
_NOBODY, _NO_TEXT = -1, -1


def is_threads(source: Source) -> bool:
    return "comments" in source.first and not reddit.is_archived(source)


def read_threads(source: Source) -> Iterator[Thread]:
    for where, row in source.rows():
        yield Thread.parse(row, where)


def is_predictions(source: Source) -> bool:
    """Whether this is the `predictions.jsonl` of a thread study."""
    if not {"predictor", "prediction"} <= source.first.keys():
        return False
    made = next((row["prediction"] for _, row in source.rows() if row.get("prediction")), None)
    return isinstance(made, dict) and "comments" in made


def read_predictions(source: Source) -> Iterator[Thread]:
    """Each finished trial's thread, under the id `predictor:case:seed`."""
    for where, row in source.rows():
        with expecting(where, "a prediction"):
            if row["prediction"]:
                name = f"{row['predictor']}:{row['case']}:{row.get('seed', 0)}"
                yield Thread.parse(row["prediction"] | {"id": name}, where)


def by_simulator(source: Source) -> dict[str, dict[str, Thread]]:
    """By predictor and post, the thread of the first seed that finished."""
    made: dict[str, dict[str, Thread]] = {}
    for where, row in source.rows():
        with expecting(where, "a prediction"):
            if row["prediction"]:
                thread = Thread.parse(row["prediction"] | {"id": row["case"]}, where)
                made.setdefault(row["predictor"], {}).setdefault(thread.id, thread)
    return made


def as_row(thread: Thread) -> Row:
    """The thread as one line of our JSONL holds it."""
    row = thread.model_dump(mode="json", exclude_defaults=True)
    comments = [{"id": c["id"], "parent": None} | c for c in row["comments"]]
    return {"format": THREAD_FORMAT, **row, "comments": comments}


def write_threads(threads: Iterable[Thread], path: str | Path) -> None:
    """Writes one thread a line. A name that ends in `.gz` is packed."""
    lines = (json.dumps(as_row(thread), ensure_ascii=False) + "\n" for thread in threads)
    write_text(Path(path), "".join(lines))


def is_shapes(source: Source) -> bool:
    return {"parents", "words"} <= source.first.keys()


def read_shapes(source: Source) -> Iterator[Thread]:
    for where, row in source.rows():
        with expecting(where, "a tree shape"):
            row = {"rude": [0] * len(row["words"])} | row  # the one optional column
            if len({len(row[name]) for name in _COLUMNS}) > 1:
                raise InputError(f"{where}: its lists differ in length. Write the shapes again.")
            slots = zip(*(row[name] for name in _COLUMNS), strict=True)
            comments = [_from_slot(at, *slot) for at, slot in enumerate(slots)]
        yield Thread.parse(row | {"comments": comments}, where)


def _from_slot(at: int, parent: int, author: int, words: int, *labels: int) -> Row:
    stance, emotion, story, asks, rude = labels
    traits = {"words": words, "stance": STANCES[stance], "emotion": EMOTIONS[emotion]}
    traits |= {"story": story, "asks": asks, "rude": rude}
    return {
        "id": at,
        "parent": None if parent == POST else parent,
        "author": {_NOBODY: None, 0: POSTER}.get(author, f"u{author}"),
        "text": "",
        "traits": None if words == _NO_TEXT else traits,
    }


def write_shapes(threads: Iterable[Thread], path: Path) -> None:
    """Writes each tree, earliest comment first, as numbers only."""
    lines = []
    for thread in (thread.earliest(None) for thread in threads):
        authors, slots = {None: _NOBODY, POSTER: 0}, []
        for comment, parent in zip(thread.comments, thread.parents, strict=True):
            labels = (_NO_TEXT, 0, 0, 0, 0, 0)
            if t := comment.traits:
                stance, emotion = STANCES.index(t.stance), EMOTIONS.index(t.emotion)
                labels = (t.words, stance, emotion, int(t.story), int(t.asks), int(t.rude))
            slots.append((parent, authors.setdefault(comment.author, len(authors) - 1), *labels))
        columns = {name: [slot[i] for slot in slots] for i, name in enumerate(_COLUMNS)}
        row = {"format": THREAD_FORMAT, **thread.model_dump(include=_KEPT), **columns}
        lines.append(json.dumps(row, separators=(",", ":")) + "\n")
    write_text(path, "".join(lines))
