"""A table of respondents, with all that its file says about each column."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from simkit.errors import InputError, suggest
from simkit.io.frames import Frame, TableSource, as_source, as_texts
from simkit.io.options import code_and_words, is_no_answer, missing_codes
from simkit.io.records import field_name
from simkit.io.surveys import WORDING, non_respondents
from simkit.io.tables import SPELLING, is_labelled, read_labelled, read_table
from simkit.io.values import MISSING, NUMERAL, as_number, numbers

# An answer that fewer people gave may be a write-in, and is never listed.
MIN_PEOPLE = 5
_ANCHORED = re.compile(r"(?!.*(than|over|under|[<>]))\D*?(-?\d+)\D*")
NUMBER = re.compile(rf"[$€£¥]? ?({NUMERAL}) ?[%$€£¥]?")
# A heading such as "Travel - Bus", "Travel [Bus]" or `travel_Bus` names a part of a question.
_PARTS = [re.compile(form, re.DOTALL) for form in (r"(.+?) - (.+)", r"(.+?) ?\[(.+)\]")]
_SUFFIXED = re.compile(r"(.+?)[_.]+([^_.]+)")


class Answer(NamedTuple):
    """One spelling in a column. Its `label` is the one that the file gives it, or else itself."""

    cell: str
    people: int
    label: str
    words: str
    number: float | None
    is_missing: bool

    def is_among(self, spellings: Sequence[str]) -> bool:
        """Whether one of those is its label or its code, or holds that as "9 = Refused" does."""
        listed = {part for text in spellings for part in (*code_and_words(text), as_number(text))}
        return self.words in listed or (self.number is not None and self.number in listed)


def _anchored(answers: list[Answer]) -> list[Answer]:
    """Gives "1 (not at all)" its number, among plain numbers or in a run of such labels."""
    numbered = {a: float(m[2]) for a in answers if (m := _ANCHORED.fullmatch(a.words))}
    numbered = {
        a: number for a, number in numbered.items() if a.number is None and not a.is_missing
    }
    leading = sorted({number for a, number in numbered.items() if a.words[0].isdigit()})
    in_a_run = len(leading) > 2 and all(b - a == 1 for a, b in pairwise(leading))
    if not in_a_run and sum(a.number is not None for a in answers) < 2:
        return answers
    # A write-in may hold a number too, so an anchor must be common or short.
    anchors = {a: n for a, n in numbered.items() if a.people >= MIN_PEOPLE or len(a.words) < 25}
    return [a._replace(number=anchors.get(a, a.number)) for a in answers]


@dataclass(frozen=True)
class Column:
    """The `cells` as text by line. The rest is what its file, or an ordered categorical, says."""

    name: str
    cells: pd.Series
    text: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()
    ordinal: bool = False
    order: Sequence[str] = ()

    @cached_property
    def answers(self) -> list[Answer]:
        """Those that are not blank, the commonest first, and then any unused ones with a label."""
        counts = dict(sorted(Counter(self.cells.tolist()).items(), key=lambda c: (-c[1], c[0])))
        counts |= {cell: 0 for cell in self.labels if cell not in counts}
        numerals = {cell: match[1] for cell in counts if (match := NUMBER.fullmatch(cell))}
        values = {cell: float(text) for cell, text in numerals.items() if text.isdecimal()}
        if len(values) < len(numerals):
            texts = pd.Series(numerals, dtype=object)
            texts.attrs = self.cells.attrs
            with suppress(InputError):  # ambiguous numbers stay words, which inference asks about
                values = numbers(texts, self.name, counts=True).to_dict()
        answers = []
        for cell in (cell for cell in counts if cell.lower() not in MISSING):
            code, words = code_and_words(label := self.labels.get(cell, "").strip() or cell)
            missing = cell in self.missing or is_no_answer(label)
            answers.append(
                Answer(cell, counts[cell], label, words, values.get(cell, code), missing)
            )
        return _anchored(answers)

    @cached_property
    def marks(self) -> list[Answer]:
        """The answers that were given, without the labels and the usual codes for none."""
        codes = missing_codes({1.0} | {a.number for a in self.answers if a.number is not None})
        return [a for a in self.answers if a.people and not a.is_missing and a.number not in codes]

    @cached_property
    def parts(self) -> tuple[str, str]:
        """The question that its name says it belongs to, and the part of it that it holds."""
        forms = (form.fullmatch(self.name) for form in (*_PARTS, _SUFFIXED))
        stem, part = match.groups() if (match := next(filter(None, forms), None)) else ("", "")
        worded = re.split(r" - |\[|: ", self.text.removesuffix("]"))[-1]
        return stem or self.name, (worded or part or self.name).strip()


@dataclass(frozen=True)
class Export:
    """`columns` are named as `read_table` does. `unreal` has the lines of previews and spam."""

    source: TableSource
    columns: dict[str, Column]
    lines: pd.Index
    unreal: dict[int, str]

    @classmethod
    def read(cls, given: Any, usual: Sequence[str] = ()) -> "Export":
        """From a path or a DataFrame. The header is the row with most of the `usual` columns."""
        source, about = as_source(given), dict[str, dict[str, Any]]()
        if isinstance(source, Path) and is_labelled(source):
            table, about = read_labelled(source, keep_missing=True)
            source = Frame(table, str(source))
        elif isinstance(source, Frame):
            about = {
                field_name(name): {"order": list(as_texts(cells.cat.categories.to_series()))}
                for name, cells in source.table.select_dtypes("category").items()
                if cells.cat.ordered
            }
        rows = read_table(source, [], usual, optional=())
        if rows.empty:
            raise InputError(f"{source}: the table has a header and no rows. Add some.")
        # pandas would copy these into every column, at every step.
        names, texts = rows.attrs.pop(SPELLING), rows.attrs.pop(WORDING)
        rows = rows.drop([*(unreal := non_respondents(rows))])
        columns = {
            key: Column(names[key], cells, **{"text": texts.get(key, "")} | about.get(key, {}))
            for key, cells in rows.items()
        }
        return cls(source, columns, rows.index, unreal)

    def only(self, lines: pd.Index) -> "Export":
        columns = {key: replace(c, cells=c.cells.loc[lines]) for key, c in self.columns.items()}
        return replace(self, columns=columns, lines=lines)

    @cached_property
    def _names(self) -> dict[str, Column]:
        """Each column under its other names too: EDSL's without their prefix, and its wording."""
        columns = [*self.columns.values()]
        names = [(column.text, column) for column in columns]
        names += [("_".join(column.parts), column) for column in columns]
        names += [(re.sub(r"^(answer|agent)\.", "", column.name), column) for column in columns]
        return {field_name(name): column for name, column in names if name} | self.columns

    def find(self, *names: str) -> Column | None:
        """The column with the first of those names, whatever its letter case and spacing."""
        return next(filter(None, (self._names.get(field_name(name)) for name in names)), None)

    def column(self, name: str, parameter: str) -> Column:
        if not (column := self.find(name)):
            hint = suggest(name, self.columns)
            raise InputError(f"{self.source}: {parameter}: it has no column '{name}'. {hint}")
        return column
