"""The YAML file that turns a table of people into a task."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from simkit.errors import InputError, suggest
from simkit.io.files import read_yaml
from simkit.io.options import plain
from simkit.io.records import Record, Text, Whole, field_name, format_up_to

TASK_FORMAT = 1
MAX_OPTIONS = 26
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def _coded(given: Any) -> Any:
    """A list stands for values that are their own labels."""
    if isinstance(given, list):
        return {plain(label): label for label in given}
    return {plain(k): v for k, v in given.items()} if isinstance(given, Mapping) else given


Code = Annotated[str, BeforeValidator(plain)]
Column = Annotated[Text, AfterValidator(field_name)]
Codes = Annotated[dict[str, Text], BeforeValidator(_coded)]


class ProfileField(Record):
    """How one column reads in a profile. `values` renames codes, and the rest stay as they are."""

    label: Text
    values: Codes = {}
    missing: list[Code] = []
    unit: str = ""
    percent: bool = False


def _fields(given: Any) -> Any:
    if isinstance(given, list):
        given = {str(column): column for column in given}
    if not isinstance(given, Mapping):
        return given
    return {k: v if isinstance(v, Mapping) else {"label": v or k} for k, v in given.items()}


class Arm(Record):
    """Its people are those whose `arm` column holds `when`, or else who have its own `outcome`."""

    text: str
    when: Code | None = None
    outcome: Column | None = None
    codes: Codes | None = None


class Profiles(Record):
    """A second table that holds the profile columns, joined on `id`."""

    table: Text
    id: Column


class TaskFile(Record):
    """docs/people.md describes each field."""

    format: Annotated[Whole, format_up_to(TASK_FORMAT)] = TASK_FORMAT
    title: str = ""
    credit: str = ""
    table: Text
    id: Column | None = None
    profiles: Profiles | None = None
    panel: Text | None = None
    profile: Annotated[dict[Column, ProfileField], BeforeValidator(_fields), Field(min_length=1)]
    groups: list[Column] = []
    situation: str = ""
    question: Text
    options: Codes | None = None
    scale: tuple[Whole, Whole] | None = None
    ordered: bool = False
    outcome: Column | None = None
    missing: list[Code] = []
    arm: Column | None = None
    arms: dict[Text, Arm] = {}
    retest: Column | None = None
    cluster: Column | None = None

    @property
    def codes(self) -> dict[str, str]:
        """From each value in the outcome column to its option."""
        if self.scale:
            return {str(n): str(n) for n in range(self.scale[0], self.scale[1] + 1)}
        return self.options or {}

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.codes.values()))

    @property
    def outcomes(self) -> list[str]:
        named = [self.outcome, self.retest, *(arm.outcome for arm in self.arms.values())]
        return [column for column in named if column]

    @property
    def quoted(self) -> list[str]:
        """The columns that the situation or an arm's text names in braces."""
        texts = [self.situation, *(arm.text for arm in self.arms.values())]
        return [field_name(name) for text in texts for name in PLACEHOLDER.findall(text)]

    @model_validator(mode="after")
    def _options_make_sense(self) -> Self:
        if (self.options is None) == (self.scale is None):
            raise ValueError("options: give either `options` or a `scale`, such as [1, 5].")
        count = self.scale[1] - self.scale[0] + 1 if self.scale else len(self.labels)
        if not 2 <= count <= MAX_OPTIONS:
            field = "scale" if self.scale else "options"
            raise ValueError(f"{field}: found {count} answers. Give 2 to {MAX_OPTIONS}.")
        if len({plain(label) for label in self.labels}) < count:
            raise ValueError("options: two differ only in spelling. Spell each one way.")
        return self

    @model_validator(mode="after")
    def _arms_make_sense(self) -> Self:
        if not self.outcome and not (self.arms and all(a.outcome for a in self.arms.values())):
            raise ValueError("outcome: missing. Name the column that holds the answers.")
        if self.arm and not self.arms:
            raise ValueError("arms: missing. Give the wording of each arm.")
        marks = set()
        for name, arm in self.arms.items():
            mark = (arm.when or plain(name)) if self.arm else arm.outcome
            if not mark or mark in marks:
                raise ValueError(
                    f"arms.{name}: nothing tells its people apart. Name the `arm` column and "
                    "give each arm its own `when`, or give each its own `outcome` column."
                )
            marks.add(mark)
            for label in set((arm.codes or {}).values()) - set(self.labels):
                raise ValueError(
                    f"arms.{name}.codes: '{label}' is not an option. {suggest(label, self.labels)}"
                )
        return self

    @model_validator(mode="after")
    def _profile_makes_sense(self) -> Self:
        for column in {*self.profile, *self.quoted} & set(self.outcomes):
            raise ValueError(f"profile: '{column}' holds the answer. Do not show it.")
        for column in set(self.groups) - set(self.profile):
            raise ValueError(
                f"groups: '{column}' is not in the profile. {suggest(column, self.profile)}"
            )
        if len({field.label for field in self.profile.values()}) < len(self.profile):
            raise ValueError("profile: two columns have one label. Give each its own.")
        if not self.id and (self.profiles or self.panel):
            raise ValueError("id: missing. `profiles` and `panel` need the column of person ids.")
        return self


def read_task_file(path: Path) -> TaskFile:
    """The file's fields, laid over those of the file beside it that it `extends`."""
    fields = read_yaml(path, words=True)
    for key in [key for key in fields if field_name(key) == "extends"]:
        shared = path.parent / str(fields.pop(key))
        if not shared.is_file():
            raise InputError(f"{path}: extends: {shared} does not exist. Check the name.")
        given = set(map(field_name, fields))
        fields |= {
            k: v for k, v in read_yaml(shared, words=True).items() if field_name(k) not in given
        }
    return TaskFile.parse(fields, path)
