"""The real side of a thread study: which posts to simulate, and the threads to learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.errors import InputError
from simkit.io.cases import YAML_SUFFIXES, case_files, load_cases
from simkit.io.datasets import find_dataset, locate_table
from simkit.io.frames import Frame, TableSource
from simkit.io.tables import has_column
from simkit.io.threads import Post, Thread, load_threads
from simkit.io.threads.records import lost_parents
from simkit.seeds import derive_seed
from simkit.settings import bundled
from simkit.studies.threads.data.profiles import is_profiles, read_profiles
from simkit.studies.threads.metrics import METRICS

PLATFORMS = ("reddit", "hackernews")
STORED_SIZES = (8, 12, 20)
MAX_EXAMPLES = 400


@dataclass(frozen=True)
class RealThread:
    """A post and its truth: the `thread`, or, where its text is not available, a stored `profile`.

    `rewritten` means that the post is a case's paraphrase of the real one. `edited` is the thread
    before the post's later notes were cut.
    """

    id: str
    post: Post
    thread: Thread | None = None
    profile: pd.Series | None = None
    rewritten: bool = False
    cluster: str = ""
    edited: Thread | None = None

    def as_stimulus(self) -> Post:
        return self.post

    @property
    def known(self) -> Thread:
        """The thread, or as much of it as a table of scores tells."""
        return self.thread or Thread(id=self.id, title=self.post.title, comments=())

    @property
    def digest(self) -> str:
        return self.known.digest


def stored(name: str) -> Path:
    """A file of the numbers that ship with the project."""
    return bundled(f"cases/threads/{name}")


def in_drawn_order(threads: Iterable[Thread]) -> list[Thread]:
    """A fixed random order, so that a larger study holds the threads of a smaller one."""
    return sorted(threads, key=lambda thread: derive_seed(thread.id))


class RealThreads:
    """Reads `sources`: folders of cases, files of threads, MiroBench's tables, or dataset names.

    Each thread is cut to its earliest `size` comments, and those with under `least` are left out.
    """

    def __init__(self, sources: Sequence[Any], size: int, least: int, split: str | None) -> None:
        self._size, self._least, self._split = size, least, split
        self._load = cache(load_threads)
        self._training: list[Thread] = []
        self.notes: list[str] = []
        groups = [group for source in sources for group in self._read(locate_table(source))]
        # Taking turns gives each source its share of the first so many.
        mixed = [real for row in zip_longest(*groups) for real in row if real]
        self.found = list({real.id: real for real in mixed}.values())
        if not self.found:
            raise InputError(
                f"cases: {', '.join(map(str, sources))} holds no thread with {least} or more "
                f"comments{f' in the split {split}' if split else ''}. "
                "Change min_comments or split."
            )

    def examples(self, simulated: Iterable[str], train: str | Frame | None = None) -> list[Thread]:
        """The threads in `train`; else the sources' own `train` split; else the stored shapes."""
        if train:
            given = self._load(locate_table(train))
            threads = [thread for thread in given if thread.split in ("", "train")]
        else:
            shapes = () if self._training else self._load(stored("shapes.jsonl.gz"))
            threads = self._training or [thread for thread in shapes if thread.split == "train"]
        taken = set(simulated)
        usable = [t for t in threads if t.id not in taken and len(t.comments) >= self._least]
        usable = [thread for thread in usable if not thread.flattened]
        return [thread.earliest(self._size) for thread in in_drawn_order(usable)[:MAX_EXAMPLES]]

    def _read(self, path: TableSource) -> list[list[RealThread]]:
        if isinstance(path, Frame):
            return [
                self._from_cases(path) if has_column(path, "stimulus") else self._from_threads(path)
            ]
        if path.suffix.lower() in YAML_SUFFIXES or (path.is_dir() and case_files(path)):
            return [self._from_cases(path)]
        suffix = f"_{self._split}" if self._split else ""
        if tables := sorted(path.glob(f"**/reference_scores/thread_scores{suffix}.csv")):
            return [self._from_table(table, table.parent.parent.name) for table in tables]
        if is_profiles(path):
            return [self._from_table(path, path.stem)]
        return [self._from_threads(path)]

    def _note_small(self, count: int, path: TableSource) -> None:
        if count:
            self.notes.append(
                f"{count:,} threads of {path.name} have under {self._least} comments, and are "
                "left out."
            )

    def _from_threads(self, path: TableSource) -> list[RealThread]:
        threads = self._load(path)
        self._training += [thread for thread in threads if thread.split == "train"]
        if self._split and any(thread.split for thread in threads):
            threads = [thread for thread in threads if thread.split == self._split]
        usable = [t for t in in_drawn_order(threads) if len(t.comments) >= self._least]
        self._note_small(len(threads) - len(usable), path)
        if flattened := [thread for thread in usable if thread.flattened]:
            self.notes.append(lost_parents(flattened, path))
        if blank := [thread.id for thread in usable if not thread.opening]:
            raise InputError(
                f"{path}: the thread '{blank[0]}' has no title or text to simulate from. Add its "
                "post, or compare with it through `simkit score --against`."
            )
        found = []
        for whole in usable:
            edited = whole.earliest(self._size)
            thread = edited.as_first_posted()
            found.append(RealThread(thread.id, thread.as_post(), thread, edited=edited))
        return found

    def _from_table(self, path: Path, domain: str) -> list[RealThread]:
        """Scores cannot be cut, so only threads that are small enough as they stand are taken."""
        table = read_profiles(path, METRICS)
        if "thread_title" not in table:
            raise InputError(f"{path}: no column named 'thread_title'. Simulators need a post.")
        self._note_small(int((table["comment_count"] < self._least).sum()), path)
        if large := int((table["comment_count"] > self._size).sum()):
            self.notes.append(
                f"{large:,} threads of {domain} have over {self._size} comments, and are left out."
            )
        table = table[table["comment_count"].between(self._least, self._size)]
        found = []
        for name in sorted(table.index, key=derive_seed):
            row = table.loc[name]
            post = Post(
                title=row["thread_title"],
                text=f"About: {row.get('product', domain).replace('_', ' ')}",
                audience=f"People who discuss {domain.replace('_', ' ')} on Reddit",
                platform="reddit",
                topic=domain,
                comment_count=int(row["comment_count"]),
            )
            found.append(RealThread(name, post, profile=row))
        return found

    def _from_cases(self, path: TableSource) -> list[RealThread]:
        """Each case's own stimulus, with the thread behind it."""
        cases, found = load_cases(path), []
        files = [find_dataset(name) for name in PLATFORMS if name in {c.platform for c in cases}]
        profiles = None
        if files and all(files):
            threads = [thread for file in files if file for thread in self._load(file)]
            self._training += [thread for thread in threads if thread.split == "train"]
        elif self._size in STORED_SIZES:
            threads = self._load(stored("shapes.jsonl.gz"))
            profiles = read_profiles(stored(f"profiles-{self._size}.csv.gz"), METRICS)
        else:
            raise InputError(
                f"comments: the project stores real scores for {STORED_SIZES} comments only. "
                "Choose one of those, or run `simkit fetch reddit hackernews`."
            )
        behind = {f"{thread.platform}-{thread.id}": thread for thread in threads}
        if absent := [case.id for case in cases if case.id not in behind]:
            self.notes.append(f"{len(absent)} cases have no known thread, and are left out.")
        for case in (case for case in cases if case.id in behind):
            thread = behind[case.id].earliest(self._size)
            if (count := len(thread.comments)) >= self._least:
                post = Post(**case.as_stimulus().model_dump(), comment_count=count)
                profile = None if profiles is None else profiles.loc[thread.id]
                found.append(RealThread(thread.id, post, thread, profile, rewritten=True))
        return found
