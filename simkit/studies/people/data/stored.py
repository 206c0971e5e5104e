"""The lines of a people study's `predictions.jsonl`."""

from typing import Any, get_args

from pydantic import field_validator

from simkit.core.entries import Lines, StoredTrial, is_a_runs_own
from simkit.core.trials import Trial
from simkit.io.frames import TableSource
from simkit.io.records import Record
from simkit.studies.people.data.entries import read_entry
from simkit.studies.people.data.records import Choice
from simkit.studies.people.predictors.lineup import informed_among
from simkit.studies.people.predictors.personas import Part

ABLATIONS = {f"without_{part}": part for part in get_args(Part)}


class PointAnswers(Record):
    """A prediction for a whole question of the published table: one number for each person."""

    answers: dict[str, float]


class PersonRow(StoredTrial):
    """One trial of the people study."""

    prediction: Choice | PointAnswers | None = None

    @field_validator("prediction", mode="before")
    @classmethod
    def _sums_to_one(cls, given: object) -> object:
        if isinstance(given, dict) and isinstance(
            probabilities := given.get("probabilities"), dict
        ):
            Choice.over(list(probabilities), probabilities)
        return given

    @classmethod
    def table_rows(cls, source: TableSource, plan: Any) -> Lines:
        choices = read_entry(source, list(plan.study.tasks.values()))
        return ((str(source), {"case": case, "prediction": made}) for case, made in choices.items())

    @classmethod
    def entered(cls, source: TableSource, name: str | None, plan: Any) -> list[Trial]:
        """An earlier run's trials come without its ablations. Those who saw answers stay marked."""
        trials = super().entered(source, name, plan)
        if not is_a_runs_own(source):
            return trials
        plan.informed |= informed_among({trial.predictor for trial in trials}, source)
        ablations = ABLATIONS.keys() - set(plan.params.names)
        return [trial for trial in trials if trial.predictor not in ablations]

    def restored(self, study: Any) -> Any:
        """The stored probabilities are checked, and not rounded a second time."""
        if not isinstance(self.prediction, Choice):
            return self.prediction
        options = super().restored(study).probabilities
        stored = self.prediction.probabilities
        return Choice(
            probabilities={option: stored.get(option, p) for option, p in options.items()}
        )
