"""The parameters of the people study, checked before any work."""

from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator

from simkit.core.params import (
    AnyList,
    Listed,
    Positive,
    PrimaryContrast,
    StudyParams,
    Table,
)
from simkit.core.predictors import Predictor
from simkit.errors import InputError, suggest
from simkit.io.files import stem_of
from simkit.io.frames import Frame, as_source
from simkit.studies.people.data import Task, load_tasks
from simkit.studies.people.data.loading import tasks_in
from simkit.studies.people.predictors import BUILT_IN
from simkit.studies.people.predictors.lineup import Lineup, line_up, with_names
from simkit.studies.people.predictors.personas import Part

PUBLISHED = "published"

Names = Annotated[list[str], Listed]


class PeopleParams(StudyParams):
    """The parameters of `notebooks/people.ipynb`. `n_cases` counts people in each task."""

    of_trials = StudyParams.of_trials | {"ablations", "ablation_cases"}

    predictors: Annotated[AnyList, AfterValidator(with_names)] = list(BUILT_IN)
    baseline: str = "roleplay"
    primary: PrimaryContrast = ("world_model", "brier")
    cases: Table = "tasks"
    tasks: Names | None = None
    ablations: Annotated[list[Part], Listed] = []
    ablation_cases: Positive | None = None
    show_people: Names | None = None
    export_inputs: bool = False

    @property
    def published(self) -> bool:
        return self.cases == PUBLISHED

    @property
    def primary_contrast(self) -> tuple[str, str] | None:
        """`primary`, unless this run leaves out the built-in predictor that it names."""
        compared = {*self.names, *(name or stem_of(as_source(t)) for name, t in self.entries)}
        compared -= {self.baseline}
        return self.primary if self.primary and self.primary[0] in compared else None

    def load_tasks(self) -> list[Task]:
        if self.tasks == []:
            raise InputError("tasks: empty. List at least one, or write null for all in `cases`.")
        if isinstance(self.cases, Frame):
            tasks = [t for t in tasks_in(self.cases) if t.name in (self.tasks or [t.name])]
        else:
            tasks = load_tasks(self.cases, self.tasks)
        names = [task.name for task in tasks]
        for name in self.show_people or ():
            if name not in names:
                raise InputError(f"show_people: '{name}' is not run. {suggest(name, names)}")
        return tasks

    def lineup(self) -> Lineup:
        return line_up(self.predictors)

    def ablated(self, whole: Predictor | None) -> list[Predictor]:
        """The world model again, without each part that `ablations` names."""
        variants = {f"without_{part}": part for part in self.ablations}
        if not whole:
            return []
        for name in variants.keys() & set(self.names):
            raise InputError(f"predictors: '{name}' is the name of an ablation. Rename it.")
        return [replace(whole.with_options(without=p), name=name) for name, p in variants.items()]
