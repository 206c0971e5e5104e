"""Telling which format a file of threads is in, and reading files and folders of any."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from simkit.decoding import warn
from simkit.errors import InputError
from simkit.io.files import suffix_of, visible_in
from simkit.io.frames import Frame, TableSource, as_source
from simkit.io.tables import is_table
from simkit.io.threads import convokit, hackernews, mirobench, native, oasis, reddit, table
from simkit.io.threads.records import Thread, lost_parents, relinked
from simkit.io.threads.source import Source


@dataclass(frozen=True)
class Format:
    """In a folder, the files of a `pooled` format are read as one: posts here, comments there."""

    name: str
    detects: Callable[[Source], bool]
    read: Callable[[Source], Iterable[Thread]]
    pooled: bool = False


# The first that detects a file reads it. A binary format goes first, and looks at `source.head`.
FORMATS = [
    Format("an OASIS or MiroFish database", oasis.is_database, oasis.read_database),
    Format("MiroBench's real layout", mirobench.is_real, mirobench.read_real),
    Format("simkit's JSONL", native.is_threads, native.read_threads),
    Format("simkit's tree shapes", native.is_shapes, native.read_shapes),
    Format("simkit's predictions", native.is_predictions, native.read_predictions),
    Format("MiroBench's discussion.json", mirobench.is_discussion, mirobench.read_discussion),
    Format("Reddit's .json pages", reddit.is_page, reddit.read_pages),
    Format("Hacker News search items", hackernews.is_nested, hackernews.read_nested),
    Format("Hacker News dumps", hackernews.is_dump, hackernews.read_dump, pooled=True),
    Format("ConvoKit corpora", convokit.is_corpus, convokit.read_corpus),
    Format("Reddit dumps", reddit.is_dump, reddit.read_dump, pooled=True),
    Format("a CSV of id, parent and text", lambda file: is_table(file.path), table.read_file),
]

# What is looked at in a folder, with archives that have no suffix or were saved as tables.
FOLDER_SUFFIXES = {".json", ".jsonl", ".ndjson", ".db", ".sqlite"}
_PACKED = (b"\x28\xb5\x2f\xfd", b"BZh9", b"\xfd7zXZ")


def detect(source: Source) -> Format | None:
    """The file's format, if it is one of threads."""
    zipped = source.head.startswith(b"PK\x03\x04") and not is_table(source.path)
    if zipped or source.head.startswith(_PACKED):
        raise InputError(f"{source.path}: an archive. Unpack it, or compress it with gzip.")
    return next((layout for layout in FORMATS if layout.detects(source)), None)


def iter_threads(path: str | TableSource | pd.DataFrame) -> Iterator[Thread]:
    """The threads in a file, a folder or a DataFrame of comments, one at a time.

    After the last, a warning names any whose parents are so often missing that it has no tree.
    """
    path = as_source(path, "threads")
    if isinstance(path, Frame):
        threads: Iterable[Thread] = table.read_comments(path)
    elif path.exists():
        threads = _in_folder(path) if path.is_dir() else _in_file(Source(path))
    else:
        raise InputError(f"{path}: no such file or folder of threads. Check the path.")
    seen, flattened = set(), []
    for thread in map(relinked, threads):
        if thread.id in seen:
            raise InputError(
                f"{path}: id: the thread '{thread.id}' is a duplicate. Give each its own id."
            )
        seen.add(thread.id)
        if thread.flattened:
            flattened.append(thread)
        yield thread
    if flattened:
        warn(lost_parents(flattened, path))
    if not seen:
        raise InputError(f"{path}: holds no threads. Check the path.")


def load_threads(path: str | TableSource | pd.DataFrame) -> list[Thread]:
    """The threads in a file or a folder, in any format of `FORMATS`."""
    return list(iter_threads(path))


def one_simulator(path: TableSource, name: str | None) -> Iterator[Thread]:
    """As `iter_threads`, but of a run's predictions only one simulator's, by the ids of the posts.

    That is the one of this `name`, or the only one. Each post's first finished seed is taken.
    """
    if isinstance(path, Frame) or not is_predictions(path):
        yield from iter_threads(path)
        return
    made = native.by_simulator(Source(path))
    if name not in made and len(made) > 1:
        raise InputError(
            f"{path}: predictor: it holds {', '.join(made)}. Name one of them, with --predictor "
            "or as the key in `files`."
        )
    yield from (made[name] if name in made else next(iter(made.values()))).values()


def is_predictions(path: Path) -> bool:
    """Whether the file is a thread study's `predictions.jsonl`."""
    layout = detect(Source(path)) if path.is_file() else None
    return layout is not None and layout.read is native.read_predictions


def _in_file(source: Source) -> Iterable[Thread]:
    if layout := detect(source):
        return layout.read(source)
    if not source.text.strip():
        raise InputError(f"{source.path}: the file is empty. Put one thread on each line.")
    fields = f" Its fields are {', '.join(source.first)[:200]}." if source.first else ""
    raise InputError(
        f"{source.path}: not a known format of threads.{fields} Give each line an id and a list "
        f"of comments, or use one of: {'; '.join(known.name for known in FORMATS)}."
    )


def _in_folder(folder: Path) -> Iterator[Thread]:
    """A thread that is in several files is read once. Two that only share an id are both kept."""
    openings: dict[str, object] = {}
    for layout, source in _sources(folder):
        for thread in layout.read(source):
            opening = [(comment.id, comment.text) for comment in thread.comments[:3]]
            if thread.id not in openings:
                openings[thread.id] = opening
                yield thread
            elif openings[thread.id] != opening and not thread.url:
                place = source.path.relative_to(folder).as_posix()
                yield thread.replace(id=f"{place}:{thread.id}")


def is_archive(file: Path) -> bool:
    """Whether a table, or a file with no suffix such as `RC_2023-01`, is a dump of a forum."""
    source = Source(file)
    if not file.is_file() or (suffix_of(file) and not is_table(source.path)):
        return False
    try:
        return reddit.is_dump(source) or hackernews.is_dump(source)
    except InputError:
        if source.head.startswith(b"{"):  # a dump that was cut short must not be passed over
            raise
        return False


def _sources(folder: Path) -> Iterator[tuple[Format, Source]]:
    pools: dict[Format, list[Path]] = {}
    for file in visible_in(folder):
        known = FOLDER_SUFFIXES & {suffix.lower() for suffix in file.suffixes[-2:]}
        if not file.is_file() or not (known or is_archive(file)):
            continue
        if layout := detect(source := Source(file)):
            if layout.pooled:
                pools.setdefault(layout, []).append(file)
            else:
                yield layout, source
    for layout, (file, *others) in pools.items():
        yield layout, Source(file, others)
