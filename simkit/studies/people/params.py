"""The parameters of the people study, checked before any work."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator

from simkit.core.params import AnyList, Listed, PrimaryContrast, StudyParams, Table
from simkit.core.predictors import Predictor
from simkit.errors import InputError, suggest
from simkit.io.frames import Frame
from simkit.io.records import Positive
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

    def shows(self, task: str) -> bool:
        """Whether the report and the saved files may hold that task's profiles and states."""
        return self.show_people is None or task in self.show_people

    @property
    def contestants(self) -> Lineup:
        return line_up(self.predictors)

    @property
    def entries(self) -> list[tuple[str | None, Any]]:
        """A file may also stand among the `predictors`, where it can be marked and calibrated."""
        return [*((each.name, each.file) for each in self.contestants.entries), *super().entries]

    def lineup(self, entries: Sequence[Any]) -> list[Predictor]:
        return [] if self.cases == PUBLISHED else super().lineup(line_up(entries).functions)
