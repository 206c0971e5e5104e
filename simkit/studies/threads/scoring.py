"""`simkit score`: the metrics of anyone's threads, or their gaps to real ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from simkit import stats
from simkit.errors import InputError
from simkit.io.threads import Thread, census, iter_threads
from simkit.io.threads.formats import one_simulator
from simkit.io.threads.oasis import is_database
from simkit.io.threads.source import Source
from simkit.progress import progress
from simkit.stats.distributions import cliffs_delta
from simkit.studies.threads.data import is_profiles, read_profiles
from simkit.studies.threads.metrics import METRICS, Instruments, score_threads, select
from simkit.studies.threads.metrics.catalogue import (
    AXIS_OF,
    cap_note,
    check_instruments,
    cut_short,
    without_structure,
)
from simkit.studies.threads.metrics.instruments import tag_of

UNEQUAL_SIZES = 0.2
MIN_TO_MATCH = 5


@dataclass
class Scoring:
    """The options of one command. `notes` gathers what its reader should be told."""

    profile: str = "fast"
    metrics: Sequence[str] | None = None
    leave_out: Sequence[str] = ()
    comments: int | None = None
    min_comments: int = 0
    paired: bool = True
    predictor: str | None = None
    notes: list[str] = field(default_factory=list)
    _cut: int = field(default=0, init=False)

    def scores(self, path: Path) -> pd.DataFrame:
        """A row per thread."""
        stored = self._stored([path])
        metrics = self._metrics(stored)
        if stored:
            about = ["comment_count", "instruments"]
            return stored[path][[*metrics, *about]].reset_index()
        return self._score(path, metrics, pooled=not self.predictor).reset_index()

    def gaps(self, path: Path, against: Path) -> pd.DataFrame:
        """A row per metric. Threads that bear the ids of real ones are compared in pairs."""
        stored = self._stored([path, against])
        tags = [(str(p), stored[p]["instruments"].iloc[0]) for p in (path, against) if p in stored]
        if len(tags) < 2:
            tags.insert(0, ("this run", tag_of(self.profile)))
        check_instruments(tags)
        metrics = self._metrics(stored)
        ours = stored[path] if path in stored else self._score(path, metrics, stand_in=not stored)
        if not stored:  # the offence classifier may have taken Detoxify's place
            metrics = [name for name in ours if name in METRICS]
        paired = self.paired and self._same_posts(ours, path, against, stored)
        sizes = ours["comment_count"].dropna().astype(int).to_dict() if paired else None
        if (real := stored.get(against)) is None:
            real = self._score(against, metrics, sizes, stand_in=False)
        if paired:
            ours = ours[ours.index.isin(real.index)]
            real = real.loc[ours.index]
            self.notes.append(f"{len(ours)} threads are compared in pairs with the same posts'.")
        else:
            ours = ours.set_axis(pd.RangeIndex(len(ours)))
        self._check_sizes(ours, real)
        cuts = cut_short(ours, real), cut_short(real, ours)
        for rows, whose in zip(cuts, ("simulated", "real"), strict=True):
            if rows.any() and any(AXIS_OF[name] == "structure" for name in metrics):
                self.notes.append(cap_note(int(rows.sum()), whose))
        ours, real = without_structure(ours, cuts[0]), without_structure(real, cuts[1])
        table = stats.compare_distributions(ours[metrics], real[metrics]).table
        if doubt := paired and self._doubt(ours, real, metrics):
            self.notes.append(f"{doubt}, so no metric is called a match.")
            table = table.replace({"verdict": {"matches": "undecided"}})
        return table.assign(axis=table["metric"].map(AXIS_OF), instruments=tags[0][1])

    def _doubt(self, ours: pd.DataFrame, real: pd.DataFrame, metrics: Sequence[str]) -> str:
        """Why a match between these pairs would show nothing."""
        if self._cut and real["comment_count"].median() < MIN_TO_MATCH:
            return f"Most are left with under {MIN_TO_MATCH} comments, too few to vary"
        of_text = [name for name in metrics if AXIS_OF[name] != "structure"]
        same = np.isclose(ours[of_text], real[of_text]).all(axis=1)
        if of_text and same.mean() > 0.5:
            return f"{same.mean():.0%} of the threads score exactly as the real ones, as copies do"
        return ""

    def _stored(self, paths: Iterable[Path]) -> dict[Path, pd.DataFrame]:
        """Those of the files that are tables of scores already."""
        stored = {path: read_profiles(path, METRICS) for path in paths if is_profiles(path)}
        for path, table in stored.items():
            sizes = table["comment_count"]
            # A score cannot be cut down to the earliest comments, as a thread can.
            unfit = (sizes < self.min_comments) | (sizes > (self.comments or sizes.max()))
            stored[path] = table[~unfit]
            if unfit.all():
                raise InputError(f"{path}: no thread has the size asked for. Ask for another.")
            self.notes.append(f"{path}: scores of {len(stored[path]):,} threads.")
        return stored

    def _metrics(self, stored: Mapping[Path, pd.DataFrame]) -> list[str]:
        metrics = select(self.metrics, self.leave_out)
        for path, table in stored.items():
            absent = [name for name in metrics if name not in table]
            if absent == metrics or set(absent) & set(self.metrics or ()):
                raise InputError(
                    f"{path}: no column named {', '.join(absent)[:200]}. Choose other --metrics."
                )
            if absent:
                self.notes.append(f"{path} lacks, so these are left out: {', '.join(absent)}.")
            metrics = [name for name in metrics if name in table]
        return metrics

    def _same_posts(
        self, ours: pd.DataFrame, path: Path, against: Path, stored: Mapping[Path, pd.DataFrame]
    ) -> bool:
        """Whether every id is that of a real thread, and no title says otherwise."""

        def titles(file: Path) -> dict[str, str]:
            if file in stored:
                return dict.fromkeys(stored[file].index, "")
            return {thread.id: thread.title for thread in one_simulator(file, self.predictor)}

        real = titles(against)
        if not ours.index.isin(list(real)).all():
            return False
        simulated = titles(path)
        return all(
            not simulated[name] or real[name] in ("", simulated[name]) for name in ours.index
        )

    def _score(
        self,
        path: Path,
        metrics: Sequence[str],
        sizes: Mapping[str, int] | None = None,
        pooled: bool = False,
        stand_in: bool = True,
    ) -> pd.DataFrame:
        """`sizes` picks the threads, and how many of each one's earliest comments.

        `pooled` takes the threads of every simulator in a run's predictions.
        """
        instruments = Instruments(self.profile, metrics, stand_in=stand_in)

        def chosen() -> Iterator[Thread]:
            for thread in iter_threads(path) if pooled else one_simulator(path, self.predictor):
                if len(thread.comments) >= self.min_comments and (not sizes or thread.id in sizes):
                    size = sizes[thread.id] if sizes else self.comments
                    fits = size is None or size >= len(thread.comments)
                    yield thread if fits else thread.earliest(size)

        # Reading it all first finds a broken last line before the slow work, not after.
        counts: Counter[str] = census(chosen())
        if not counts:
            raise InputError(f"{path}: no thread has {self.min_comments} comments. Ask for fewer.")
        listed = ", ".join(f"{name}: {count:,}" for name, count in counts.items())
        self.notes += [f"{path}: {listed}.", *flat_note(path)]
        if sizes:
            whole = sum(
                len(t.comments) for t in one_simulator(path, self.predictor) if t.id in sizes
            )
            if cut := whole - counts["comments"]:
                self.notes.append(
                    f"{cut / whole:.0%} of the real comments were cut away, to leave each thread "
                    "the size of its simulated one."
                )
            self._cut = cut
        if not instruments.networks:
            return score_threads(chosen(), instruments)
        with progress("Scoring", counts["threads"]) as advance:
            table = score_threads(chosen(), instruments, advance)
        self.notes += [*instruments.cut_notes(), *instruments.toxicity_notes()]
        return table

    def _check_sizes(self, ours: pd.DataFrame, real: pd.DataFrame) -> None:
        sizes = [table["comment_count"].dropna().to_numpy(float) for table in (ours, real)]
        if all(map(len, sizes)) and abs(delta := cliffs_delta(*sizes)) > UNEQUAL_SIZES:
            self.notes.append(
                f"The two sets differ in thread size (δ = {delta:+.2f}), and most metrics move "
                "with size. Pass `--comments N --min-comments N` to compare like with like."
            )


def flat_note(path: object) -> list[str]:
    """What a reader must know of a file, or a folder, that an OASIS engine wrote."""
    files = [path, *path.rglob("*.db")] if isinstance(path, Path) else []
    if not any(file.is_file() and is_database(Source(file)) for file in files):
        return []
    return [f"{path}: OASIS stores no comment's parent, so its threads are flat by construction."]
