"""The reaction study's sealed forecasts, whose cases are announcements."""

from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from simkit.core import forecasts
from simkit.core.forecasts import is_forecast as is_forecast
from simkit.io.case_records import Announcement, Case, Truth
from simkit.studies.reactions.data.predictions import PredictionRow


class Wording(Announcement):
    """One that is a `variant_of` another gets that one's seeds, and so its personas."""

    variant_of: str = ""


class Sealed(forecasts.Sealed):
    outcome: ClassVar[str] = "reaction"

    cases: tuple[Wording, ...] = Field(alias="announcements")  # type: ignore[assignment]
    predictions: tuple[PredictionRow, ...]

    @property
    def announcements(self) -> tuple[Wording, ...]:
        return self.cases


class Forecast(forecasts.Forecast):
    sealed: Sealed
    outcomes: dict[str, Truth | Literal[""] | None] | None = Field(None, alias="reactions")

    @property
    def cases(self) -> list[Case]:
        """The announcements whose reactions have been filled in."""
        return [
            Case(
                **each.model_dump(exclude={"variant_of", "cluster"}),
                cluster=each.cluster or each.variant_of or each.id,
                reaction=truth,
                labelled_by=self.labelled_by or "",
            )
            for each in self.sealed.announcements
            if (truth := (self.outcomes or {}).get(each.id))
        ]


read_forecast = Forecast.read


def write_forecast(sealed: Sealed, path: Path) -> str:
    """Writes the file, and gives its digest."""
    return sealed.write(path, "with the fields of a case's `reaction`")
