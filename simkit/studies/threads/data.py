"""The real side of a thread study: its threads, tables of their scores, and words to withhold."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simkit.errors import InputError
from simkit.io.cases import YAML_SUFFIXES, case_files, load_cases
from simkit.io.datasets import PLATFORMS, find_dataset, locate_table
from simkit.io.frames import Frame, TableSource, refuse_rows
from simkit.io.tables import has_column, is_table, read_table
from simkit.io.threads import Post, Thread, load_threads
from simkit.io.threads.records import WITHHELD, lost_parents
from simkit.io.values import numbers
from simkit.seeds import derive_seed
from simkit.settings import bundled
from simkit.studies.threads.metrics import METRICS

SUMMARY_ROW = "__summary_mean__"
COUNTS = ("comment_count", "depth_cap", "depth_reached")
_NEED_PAIRS = "self_bleu|self_bertscore|semantic_|emotion_shift"
_ZERO_IF_EMPTY = ["avg_branching_factor", "structural_virality"]

STORED_SIZES = (8, 12, 20)
MAX_EXAMPLES = 400

RUN = 6
SHORTEST_SENTENCE = 4


def is_profiles(path: Path) -> bool:
    """Whether the file is a table of scores, and not one of comments."""
    if not path.is_file() or not is_table(path):
        return False
    try:
        return "text" not in read_table(path, ["thread_id"])
    except InputError:
        return False


def read_profiles(path: Path, metrics: Iterable[str]) -> pd.DataFrame:
    """The table indexed by `thread_id`, with `instruments`, and numbers in those of `metrics`."""
    table = read_table(path, ["thread_id"])
    table = table[table["thread_id"] != SUMMARY_ROW]
    metrics = [name for name in metrics if name in table]
    if table.empty or not metrics:
        raise InputError(
            f"{path}: holds no thread scores. Give a row per thread and a column per metric."
        )
    refuse_rows(path, table["thread_id"] == "", "thread_id: empty. Remove any row of totals.")
    table = table.assign(
        **{name: numbers(table[name], path) for name in [*metrics, *COUNTS] if name in table},
        **{name: np.nan for name in COUNTS if name not in table},
    )
    fractional = table["comment_count"] % 1 > 0
    refuse_rows(path, fractional, "comment_count: not whole. Remove any thousands separator.")
    if "instruments" not in table:
        if not {"product", "pair_count"} & set(table):
            raise InputError(
                f"{path}: no column named 'instruments'. Add one that says what scored the "
                "threads, as `simkit score` does: different models' scores are not compared."
            )
        table = _from_mirobench(table, metrics)
    if len(tags := sorted(set(table["instruments"].str.lower()))) > 1:
        raise InputError(f"{path}: instruments: mixes {' and '.join(tags)}. Split the file.")
    for line, name in table.loc[table["thread_id"].duplicated(), "thread_id"].items():
        raise InputError(f"{path}: line {line}: thread_id: '{name}' is a duplicate. Remove one.")
    reached = table["depth_reached"].fillna(table.get("max_depth", np.nan))
    return table.assign(instruments=tags[0], depth_reached=reached).set_index("thread_id")


def _from_mirobench(table: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """MiroBench lists a thread once for each product, and writes 0 for what is undefined."""
    table = table.drop_duplicates("thread_id").assign(instruments="mirobench")
    names = pd.Index(metrics)
    table.loc[table["comment_count"] < 2, names[names.str.match(_NEED_PAIRS)]] = np.nan
    table.loc[table["comment_count"] < 1, names.difference(_ZERO_IF_EMPTY)] = np.nan
    return table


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
        reals = []
        for whole in usable:
            edited = whole.earliest(self._size)
            thread = edited.as_first_posted()
            reals.append(RealThread(thread.id, thread.as_post(), thread, edited=edited))
        return reals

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
        reals = []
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
            reals.append(RealThread(name, post, profile=row))
        return reals

    def _from_cases(self, path: TableSource) -> list[RealThread]:
        """Each case's own stimulus, with the thread behind it."""
        cases, reals = load_cases(path), []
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
                reals.append(RealThread(thread.id, post, thread, profile, rewritten=True))
        return reals


def _marks(text: str) -> set[int]:
    """Hashes of the whole text, of each sentence, and of each run of six words."""

    def words(part: str) -> tuple[str, ...]:
        return tuple(re.findall(r"[^\W_]+", part.lower()))

    whole = words(text)
    sentences = [words(part) for part in re.split(r"[.!?]\s|\n", text)]
    runs = [whole[i : i + RUN] for i in range(len(whole) - RUN + 1)]
    long_enough = [sentence for sentence in sentences if len(sentence) >= SHORTEST_SENTENCE]
    return set(map(hash, [whole or text, *long_enough, *runs]))


class RealText:
    """What was written in some real threads."""

    def __init__(self, threads: Iterable[Thread]) -> None:
        self._marks: set[int] = set()
        for thread in threads:
            for text in (thread.opening, *(comment.text for comment in thread.comments)):
                self._marks |= _marks(text)

    def is_in(self, text: str) -> bool:
        return not self._marks.isdisjoint(_marks(text))

    def withheld_from(self, thread: Thread) -> Thread:
        """The thread without its post, and without the text of comments that repeat real words."""
        comments = [
            comment.model_copy(update={"text": WITHHELD}) if self.is_in(comment.text) else comment
            for comment in thread.comments
        ]
        return thread.replace(title="", text="", comments=comments)
