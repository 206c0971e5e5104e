"""Frozen, typed records that forgive spelling and explain what they refuse."""

import datetime as dt
import re
from collections.abc import Mapping
from html import escape
from typing import Annotated, Any, Self

from dateutil import parser as dates
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from simkit.errors import InputError, suggest
from simkit.privacy import redacted

SHOWN_ITEMS = 20
_TYPE_NAME = re.compile(r"^[\w-]+\[.*\]$|^(str|int|float|bool|constrained-\w+)$", re.DOTALL)


def field_name(text: object) -> str:
    """`Labelled by ` and `labelled-by` both name the field `labelled_by`."""
    return re.sub(r"[\s\-]+", "_", str(text).strip().lower())


def lower(value: object) -> object:
    """Text in lower case, without the space around it; anything else as it is."""
    return value.strip().lower() if isinstance(value, str) else value


def parse_date(value: object) -> object:
    """A date in any usual spelling, unless its day and month could be swapped."""
    if isinstance(value, dt.datetime):
        return value.date()
    if not isinstance(value, str | int):
        return value
    text = str(value).strip()
    day_first_too = not re.match(r"\d{4}", text)
    try:
        # Two defaults differ wherever the text leaves a part of the date out.
        readings = {
            dates.parse(text, default=default, dayfirst=day_first, ignoretz=True).date()
            for default in (dt.datetime(2000, 1, 1), dt.datetime(2004, 3, 3))
            for day_first in {False, day_first_too}
        }
    except (ValueError, OverflowError):
        raise ValueError(f"'{text}' is not a date. Write it as YYYY-MM-DD.") from None
    if len(readings) > 1:
        raise ValueError(f"'{text}' could be more than one date. Write it as YYYY-MM-DD.")
    return readings.pop()


def _no_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, found {value} (YAML reads yes and no that way).")
    return value


Text = Annotated[str, Field(min_length=1)]
# Resampling follows the order of ids, so a run and its replay must have the same ones.
Id = Annotated[Text, AfterValidator(redacted)]
Date = Annotated[dt.date, BeforeValidator(parse_date)]
Whole = Annotated[int, BeforeValidator(_no_flag)]
Number = Annotated[float, BeforeValidator(_no_flag)]
Count = Annotated[Whole, Field(ge=0)]
Positive = Annotated[Whole, Field(ge=1)]
NotNegative = Annotated[Number, Field(ge=0)]
AboveZero = Annotated[Number, Field(gt=0)]
Threshold = Annotated[Number, Field(gt=0, le=1)]


class Record(BaseModel):
    """The base of every record. Field names may come in any letter case."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        populate_by_name=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        fields = {field_name(key): value for key, value in given.items()}
        if len(fields) < len(given):
            raise ValueError("a field is given twice, in different spellings. Remove one.")
        known = {field.alias or name for name, field in cls.model_fields.items()}
        if cls.model_config["extra"] == "forbid":
            for name in sorted(fields.keys() - known - cls.model_fields.keys()):
                raise ValueError(f"{name}: unknown field. {suggest(name, known)}")
        return fields

    @classmethod
    def parse(cls, fields: object, where: object) -> Self:
        """Builds the record, or raises an error that names `where` and each wrong field."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError("\n".join(f"{where}: {line}" for line in explain(error))) from None

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        fields = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return f'<div class="tex2jax_ignore mathjax_ignore">{_as_html(fields)}</div>'


def _as_html(value: Any) -> str:
    if isinstance(value, dict):
        cell = 'style="text-align:left;vertical-align:top"'
        rows = (
            f"<th {cell}>{escape(k)}</th><td {cell}>{_as_html(v)}</td>" for k, v in value.items()
        )
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    if isinstance(value, list):
        more = [f"and {len(value) - SHOWN_ITEMS:,} more"] if len(value) > SHOWN_ITEMS else []
        items = "".join(f"<li>{_as_html(item)}</li>" for item in [*value[:SHOWN_ITEMS], *more])
        return f"<ul>{items}</ul>" if items else "none"
    return escape(str(round(value, 3) if isinstance(value, float) else value))


def explain(error: ValidationError) -> list[str]:
    """One line for each wrong field."""
    lines, reported = [], set()
    for problem in error.errors():
        # Where a field may be of several types, each type fails under a name of pydantic's own.
        path = [part for part in problem["loc"] if not _TYPE_NAME.search(str(part))]
        field = ".".join(str(p + 1 if isinstance(p, int) else p) for p in path)
        if len(path) < len(problem["loc"]) and not problem["type"].startswith("value_error"):
            others = (
                other["loc"] for other in error.errors() if other["loc"][: len(path)] == tuple(path)
            )
            if field in reported or max(map(len, others)) > len(problem["loc"]):
                continue
        reported.add(field)
        if problem["type"] == "missing":
            message = "missing. Add this field."
        elif problem["type"] == "value_error":
            message = str(problem["ctx"]["error"])
        else:
            expected = problem["msg"].replace("valid tuple", "list").replace("Tuple", "List")
            expected = re.sub("valid dictionary.*", "set of 'field: value' lines", expected)
            message = f"found {repr(problem['input'])[:80]}. {expected}."
        lines.append(f"{field}: {message}" if field else message)
    return lines


def format_up_to(newest: int) -> AfterValidator:
    """Makes a `format` field refuse a version that this release does not know."""

    def check(version: int) -> int:
        if not 1 <= version <= newest:
            raise ValueError(
                f"found {version}, and this simkit reads up to {newest}. Upgrade simkit."
            )
        return version

    return AfterValidator(check)
