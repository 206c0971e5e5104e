"""The parameters of the thread study, checked before any work."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from simkit.core import Predictor, resolve_predictors
from simkit.core.params import AnyList, PathText, Positive, StudyParams
from simkit.errors import InputError, suggest
from simkit.io.datasets import DATASETS
from simkit.io.records import Number
from simkit.io.threads import load_threads
from simkit.stats.verdicts import parse_primary
from simkit.studies.threads.data.real import RealThreads
from simkit.studies.threads.metrics import AXES, select
from simkit.studies.threads.predictors import BUILT_IN

REAL = "real"
WRITTEN, SAMPLED, RELEVANCE = "written_metrics", "sampled_metrics", "reply_relevance"
GROUPS = (*AXES, WRITTEN, SAMPLED, RELEVANCE)


class ThreadParams(StudyParams):
    """The parameters of `notebooks/threads.ipynb`."""

    predictors: AnyList = ["flat", "agents", "prompted", "planned", "shuffled"]
    files: dict[str, PathText] = {}
    baseline: str = "prompted"
    primary: Annotated[tuple[str, str] | None, BeforeValidator(parse_primary)] = (
        "planned",
        WRITTEN,
    )
    cases: PathText | list[PathText] = "cases"
    split: Literal["train", "val", "test"] | None = "test"
    train: PathText | None = None
    comments: Annotated[Positive, Field(ge=2, le=1000)] = 8
    min_comments: Positive = 5
    instruments: Literal["fast", "mirobench"] = "fast"
    metrics: AnyList | None = None
    leave_out: AnyList = []
    margin: Annotated[Number, Field(gt=0, lt=1)] = 0.2
    withhold_real_text: bool = False

    @classmethod
    def _not_empty(cls, entries: list[Any]) -> list[Any]:
        """Lifts the shared rule: a study of `files` alone needs no predictor."""
        return entries

    @model_validator(mode="after")
    def _has_something_to_score(self) -> Self:
        if not self.predictors and not self.files:
            raise ValueError("predictors: empty. List at least one, or name `files` of threads.")
        return self

    @property
    def sources(self) -> list[str]:
        return [self.cases] if isinstance(self.cases, str) else self.cases

    def check(self) -> None:
        """A dataset that has not been fetched yet is no fault of the params."""
        self.simulators()
        for name in [*self.files.values(), *filter(None, [self.train])]:
            if name not in DATASETS:
                load_threads(name)
        if paths := [name for name in self.sources if name not in DATASETS]:
            self.real_threads(paths)

    def case_count(self) -> int:
        return len(self.real_threads(self.sources).found[: self.n_cases])

    def real_threads(self, sources: Sequence[str]) -> RealThreads:
        least = min(self.min_comments, self.comments)
        return RealThreads(sources, self.comments, least, self.split)

    def simulators(self) -> list[Predictor]:
        """The predictors, once every name in the parameters is known to be sound."""
        predictors = resolve_predictors(self.predictors, BUILT_IN, {})
        select(self.metrics, self.leave_out)
        names = [*self.names, *self.files]
        for name in names:
            if name == REAL or names.count(name) > 1:
                raise InputError(f"predictors: the name '{name}' is taken. Choose another.")
        leading = self.primary[0] if self.primary else self.baseline
        for field, name in [("baseline", self.baseline), ("primary", leading)]:
            if name not in {*names, *BUILT_IN}:
                raise InputError(f"{field}: unknown predictor '{name}'. {suggest(name, names)}")
        if self.primary and (group := self.primary[1]) not in GROUPS:
            raise InputError(
                f"primary: unknown group of metrics '{group}'. {suggest(group, GROUPS)}"
            )
        return predictors
