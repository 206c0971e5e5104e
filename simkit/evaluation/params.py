"""What `simkit.evaluate` takes."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from simkit.core.params import AboveZero, Entries, Listed, Params, Table
from simkit.io.records import Whole, field_name, lower

Column = Annotated[str, BeforeValidator(field_name)]
Columns = Annotated[list[Column], Listed]
Labels = Annotated[list[str], Listed]
Kind = Annotated[Literal["scale", "choice"], BeforeValidator(lower)]


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, int | float) else value


class EvaluateParams(Params):
    """The parameters of `notebooks/evaluate.ipynb`."""

    human: Table
    synthetic: Entries
    id: Column | None = None
    questions: Columns | None = None
    profile: Columns = []
    groups: Columns = []
    weight: Column | None = None
    types: dict[Column, Kind] = {}
    scales: dict[Column, Labels | dict[str, str]] = {}
    missing: Annotated[Labels | dict[Column, Labels], BeforeValidator(_one_or_more)] = []
    margin: AboveZero = 0.02
    seed: Whole = 0

    def check(self) -> None:
        from simkit.evaluation.survey import read_survey  # it imports this module

        read_survey(self)

    def missing_in(self, question: str) -> list[str]:
        """The codes and labels that are declared to be no answer to that question."""
        return self.missing.get(question, []) if isinstance(self.missing, dict) else self.missing
