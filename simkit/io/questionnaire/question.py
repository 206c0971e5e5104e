"""One question of a survey."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from simkit.errors import suggest
from simkit.io.options import plain
from simkit.io.records import Number, Record, Text, lower
from simkit.io.values import as_number

TYPES = ("choice", "scale", "number", "multi", "rank", "text")
# As an option, it stands for every answer that is not listed.
OTHER = "(other)"


def _known_type(name: str) -> str:
    if name not in TYPES:
        raise ValueError(f"'{name[:40]}' is not a type of question. {suggest(name, TYPES)}")
    return name


Type = Annotated[str, BeforeValidator(lower), AfterValidator(_known_type)]


class Question(Record):
    """One question. docs/questionnaire.md describes each field."""

    id: Text
    type: Type
    text: str = ""
    arms: dict[Text, Text] = {}
    arm_column: Text = "arm"
    options: list[Text] = []
    codes: dict[Text, Text] | None = None
    columns: list[Text] = []
    range: tuple[Number, Number] | None = None
    no_answer: list[str] = []
    unsure: list[str] = []
    strays: bool = False
    summary: Literal["nps"] | None = None
    doubt: str = ""

    @model_validator(mode="before")
    @classmethod
    def _options_by_code(cls, given: Any) -> Any:
        """`options` may map codes to labels."""
        if isinstance(given, dict) and isinstance(codes := given.get("options"), dict):
            return given | {"options": list(dict.fromkeys(codes.values())), "codes": codes}
        return given

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if len(set(map(plain, self.options))) < len(self.options):
            raise ValueError(f"{self.id}: options: one is there twice. Remove it.")
        for label in set((self.codes or {}).values()) - set(self.options):
            raise ValueError(f"{self.id}: codes: '{label}' is not an option. Add or remove it.")
        if self.columns and len(self.columns) != len(self.options):
            raise ValueError(f"{self.id}: columns: give one for each option, in their order.")
        if self.type in ("scale", "rank") and len(self.options) == 1:
            raise ValueError(f"{self.id}: options: a {self.type} needs two or more.")
        if self.summary and self.options and len(self.options) != 11 and not self.figures:
            raise ValueError(f"{self.id}: summary: an NPS needs a scale from 0 to 10.")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError(f"{self.id}: range: give the lowest answer and then the highest.")
        return self

    @property
    def figures(self) -> list[float]:
        """The options as numbers, if all of them are."""
        numbers = [number for option in self.options if (number := as_number(option)) is not None]
        return numbers if len(numbers) == len(self.options) else []

    @property
    def positions(self) -> dict[str, int]:
        """The position of the option that each plain label or code stands for.

        Without `codes`, options are numbered from 1, unless some of them are other numbers.
        """
        labels = {plain(option): at for at, option in enumerate(self.options)}
        if self.codes is not None:
            return {plain(code): labels[plain(of)] for code, of in self.codes.items()} | labels
        counted = all(as_number(label) in (None, at + 1) for label, at in labels.items())
        return {str(at + 1): at for at in labels.values() if counted} | labels
