"""The parameters of the thread study, checked before any work."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from simkit.core.entries import is_stored
from simkit.core.params import AnyList, Entries, Positive, PrimaryContrast, StudyParams, Table
from simkit.core.predictors import Predictor
from simkit.errors import InputError, suggest
from simkit.io.datasets import DATASETS
from simkit.io.frames import as_source
from simkit.io.records import Number
from simkit.io.threads import load_threads
from simkit.studies.threads.data import RealThreads
from simkit.studies.threads.metrics import select
from simkit.studies.threads.results import WRITTEN

REAL = "real"


class ThreadParams(StudyParams):
    """The parameters of `notebooks/threads.ipynb`."""

    of_trials = StudyParams.of_trials - {"seed"} | {"split", "comments", "min_comments"}
    of_text = {"instruments", "metrics", "leave_out"}

    predictors: AnyList = ["flat", "agents", "prompted", "planned", "shuffled"]
    files: Entries = {}
    baseline: str = "prompted"
    primary: PrimaryContrast = ("planned", WRITTEN)
    cases: Table | list[Table] = "cases"
    split: Literal["train", "val", "test"] | None = "test"
    train: Table | None = None
    comments: Annotated[Positive, Field(ge=2, le=1000)] = 8
    min_comments: Positive = 5
    instruments: Literal["fast", "mirobench"] = "fast"
    metrics: AnyList | None = None
    leave_out: AnyList = []
    margin: Annotated[Number, Field(gt=0, lt=1)] = 0.2
    withhold_real_text: bool = False

    @property
    def entries(self) -> list[tuple[str | None, Any]]:
        """`files` is an older name for `predictions`."""
        return [*super().entries, *dict(self.files).items()]

    @property
    def margins(self) -> dict[str, float]:
        """Those of contrasts between simulators. `margin` is that of one metric's δ."""
        return {metric.name: metric.margin for metric in self.study.metrics}

    @property
    def sources(self) -> list[Any]:
        return self.cases if isinstance(self.cases, list) else [self.cases]

    def check(self) -> None:
        """A dataset that has not been fetched yet is not an error in the params."""
        self.simulators()
        for name in [*(source for _, source in self.entries), *filter(None, [self.train])]:
            if name not in DATASETS and not is_stored(as_source(name)):
                load_threads(name)
        if paths := [name for name in self.sources if name not in DATASETS]:
            self.real_threads(paths)

    def real_threads(self, sources: Sequence[Any]) -> RealThreads:
        least = min(self.min_comments, self.comments)
        return RealThreads(sources, self.comments, least, self.split)

    def simulators(self) -> list[Predictor]:
        """The predictors, once every name in the parameters is known to be sound."""
        predictors = self.lineup()
        select(self.metrics, self.leave_out)
        if all(name for name, _ in self.entries):
            self.check_plan([*self.names, *(str(name) for name, _ in self.entries)])
        return predictors

    def check_plan(self, names: Sequence[str]) -> tuple[str, str] | None:
        """The baseline need not run, for every simulator is first compared with real threads."""
        for name in names:
            if name == REAL or names.count(name) > 1:
                raise InputError(f"predictors: the name '{name}' is taken. Choose another.")
        leading, group = self.primary or (self.baseline, WRITTEN)
        for field, name in [("baseline", self.baseline), ("primary", leading)]:
            if name not in {*names, *self.study.built_in}:
                raise InputError(f"{field}: unknown predictor '{name}'. {suggest(name, names)}")
        if group not in self.margins:
            raise InputError(
                f"primary: unknown group of metrics '{group}'. {suggest(group, self.margins)}"
            )
        return (
            self.primary
            if leading != self.baseline and {leading, self.baseline} <= set(names)
            else None
        )
