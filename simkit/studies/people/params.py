"""The parameters of the people study, checked before any work."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from simkit.core import Predictor
from simkit.core.params import (
    AnyList,
    Listed,
    Margin,
    PathText,
    Positive,
    StudyParams,
    margins_over,
)
from simkit.errors import InputError, suggest
from simkit.settings import resolve
from simkit.stats.verdicts import parse_primary
from simkit.studies.people.data import Choice, Task, load_tasks
from simkit.studies.people.data.entries import read_entry
from simkit.studies.people.data.sources import dataset
from simkit.studies.people.predictors import BUILT_IN, world_model
from simkit.studies.people.predictors.lineup import Lineup, line_up, spelled_out
from simkit.studies.people.predictors.world import Part

PUBLISHED = "published"
PUBLISHED_PREDICTORS = ["marginal", "regression", "published_twin"]
MARGINS = {
    "log_loss": 0.05,
    "brier": 0.02,
    "accuracy": 0.02,
    "correlation": 0.05,
    "distance": 0.02,
    "subgroup_error": 0.02,
    "effect_error": 0.02,
}
# Tested alone, the population metrics name a false winner too often: see docs/people.md.
PRIMARY_METRICS = ["log_loss", "brier", "accuracy", "correlation"]

Names = Annotated[list[str], Listed]


class PeopleParams(StudyParams):
    """The parameters of `notebooks/people.ipynb`. `n_cases` counts people in each task."""

    predictors: Annotated[AnyList, AfterValidator(spelled_out)] = list(BUILT_IN)
    baseline: str = "roleplay"
    primary: Annotated[tuple[str, str] | None, BeforeValidator(parse_primary)] = (
        "world_model",
        "brier",
    )
    margin: Margin = None
    cases: PathText = "tasks"
    tasks: Names | None = None
    ablations: Annotated[list[Part], Listed] = []
    ablation_cases: Positive | None = None
    show_people: Names | None = None
    export_inputs: bool = False

    @property
    def published(self) -> bool:
        return self.cases == PUBLISHED

    @property
    def margins(self) -> dict[str, float]:
        """The smallest difference that matters, for every metric that gets a verdict."""
        return margins_over(MARGINS, self.margin)

    @property
    def primary_contrast(self) -> tuple[str, str] | None:
        """`primary`, unless this run leaves out the built-in predictor that it names."""
        compared = set(self.names) - {self.baseline}
        return self.primary if self.primary and self.primary[0] in compared else None

    def check(self) -> None:
        if self.published:
            self._check_published()
        else:
            self.read_entries(self.lineup(), self.load_tasks())

    def case_count(self) -> int:
        if self.published:
            return 1
        return sum(len(task.sample(self.n_cases, self.seed)) for task in self.load_tasks())

    def load_tasks(self) -> list[Task]:
        if self.tasks == []:
            raise InputError("tasks: empty. List at least one, or write null for all in `cases`.")
        tasks = load_tasks(self.cases, self.tasks)
        names = [task.name for task in tasks]
        for name in self.show_people or ():
            if name not in names:
                raise InputError(f"show_people: '{name}' is not run. {suggest(name, names)}")
        return tasks

    def lineup(self) -> Lineup:
        lineup = line_up(self.predictors)
        self._check_names(PRIMARY_METRICS)
        return lineup

    def read_entries(self, lineup: Lineup, tasks: list[Task]) -> dict[str, dict[str, Choice]]:
        """Each file's predictions, by contestant and case."""
        return {entry.name: read_entry(resolve(entry.file), tasks) for entry in lineup.entries}

    def ablated(self, whole: Predictor | None) -> list[Predictor]:
        """The world model again, without each part that `ablations` names."""
        variants: dict[str, dict[str, Any]] = {
            f"without_{part}": {**whole.options, "without": part}
            for part in self.ablations
            if whole
        }
        for name in variants.keys() & set(self.names):
            raise InputError(f"predictors: '{name}' is the name of an ablation. Rename it.")
        return [Predictor(name, world_model, options) for name, options in variants.items()]

    def _check_names(self, metrics: list[str]) -> None:
        self.check_baseline()
        for name in self.margins.keys() - MARGINS.keys():
            raise InputError(f"margin: unknown metric '{name}'. {suggest(name, MARGINS)}")
        if self.primary and (name := self.primary[0]) not in {*self.names, *BUILT_IN}:
            raise InputError(f"primary: unknown predictor '{name}'. {suggest(name, self.names)}")
        if self.primary_contrast and (name := self.primary_contrast[1]) not in metrics:
            raise InputError(f"primary: the metric '{name}' cannot lead. {suggest(name, metrics)}")

    def _check_published(self) -> None:
        if set(self.names) - set(PUBLISHED_PREDICTORS) or "published_twin" not in self.names:
            raise InputError(
                "predictors: the published table has no question wording to put to a model. "
                "List published_twin, with marginal or regression."
            )
        for field in ("n_cases", "tasks", "export_inputs"):
            if getattr(self, field):
                raise InputError(f"{field}: the published table is taken whole. Set it to null.")
        self._check_names(["accuracy", "correlation"])
        for name in ("answers.csv.gz", "published.csv", "profiles.csv"):
            dataset(f"people/{name}")
