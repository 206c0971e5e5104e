"""The lines of a people study's `predictions.jsonl`."""

from pathlib import Path

from pydantic import field_validator

from simkit.core.entries import StoredTrial
from simkit.io.records import Record
from simkit.studies.people.data.records import Choice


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


def read_people_predictions(path: Path) -> list[PersonRow]:
    return PersonRow.read(path)
