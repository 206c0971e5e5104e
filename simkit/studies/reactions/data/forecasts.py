"""The reaction study's sealed forecasts, whose cases are announcements."""

from typing import ClassVar, Literal

from pydantic import Field

from simkit.core import forecasts
from simkit.io.case_records import Announcement, Case, Truth
from simkit.studies.reactions.data.predictions import PredictionRow


class Wording(Announcement):
    """One that is a `variant_of` another gets that one's seeds, and so its personas."""

    variant_of: str = ""


class Sealed(forecasts.Sealed):
    outcome: ClassVar[str] = "reaction"

    cases: tuple[Wording, ...] = Field(alias="announcements")  # type: ignore[assignment]
    predictions: tuple[PredictionRow, ...]


class Forecast(forecasts.Forecast):
    sealed: Sealed
    outcomes: dict[str, Truth | Literal[""] | None] | None = Field(None, alias="reactions")

    @staticmethod
    def opened(name: str, case: Wording) -> Wording:
        return case

    def resolved(self, case: Wording, outcome: Truth) -> Case:
        return Case(
            **case.model_dump(exclude={"variant_of", "cluster"}),
            cluster=case.cluster or case.variant_of or case.id,
            reaction=outcome,
            labelled_by=self.labelled_by or "",
        )
