"""A table's answers to one question, as numbers.

An answer with an order is its place on the real respondents' range, from 0 to 1, so that no panel
can stretch the scale to shrink its own errors. A choice is its option's position. Only answers are
finite, and the three kinds of none have the values below.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simkit.io.options import code_and_words, in_order, is_dont_know, missing_codes, plain
from simkit.io.questionnaire.export import Answer, Column, Export
from simkit.io.questionnaire.inference import SEPARATORS, TICKED, UNTICKED, parts_of
from simkit.io.questionnaire.question import OTHER, Question
from simkit.io.values import as_number

BLANK, DONT_KNOW, OFF_SCALE = math.nan, -math.inf, math.inf
# A number that lies more than this many ranges outside the real ones is no answer to the question.
REACH = 3


class Item(NamedTuple):
    """One compared column: a question, or one of its boxes or ranked options.

    `points` has each option's value, unless they have no order. `ends` has the answers at 0 and 1.
    """

    name: str
    question: str
    type: str
    options: list[str]
    points: list[float] | None
    ends: list[float] | None = None
    summary: str | None = None

    def in_units(self, values: Any) -> Any:
        """Those values as the numbers that were answered. Labels are numbered from 0."""
        low, high = self.ends or (0, len(self.options) - 1)
        return np.round(low + values * (high - low), 9)


def items_of(question: Question) -> list[Item]:
    name, kind, count = question.id, question.type, len(question.options)
    if kind in ("multi", "rank"):
        options = (
            ["not ticked", "ticked"] if kind == "multi" else [f"{n + 1}" for n in range(count)]
        )
        names = question.columns or [f"{name}_{option}" for option in question.options]
        return [Item(entry, name, kind, options, _even(len(options))) for entry in names]
    if kind == "number" and question.range:
        options = [f"about {value:.4g}" for value in np.linspace(*question.range, 11)]
        options = options if len(set(options)) == 11 else [f"{n / 10:.0%} up" for n in range(11)]
        return [Item(name, name, kind, options, _even(11), list(question.range))]
    if kind == "scale" and (figures := question.figures):
        points = [(entry - figures[0]) / (figures[-1] - figures[0]) for entry in figures]
        ends = [figures[0], figures[-1]]
        return [Item(name, name, kind, question.options, points, ends, question.summary)]
    even = _even(count) if kind == "scale" or count < 3 else None
    return [Item(name, name, kind, question.options, even, None, question.summary)] if count else []


def _even(count: int) -> list[float]:
    return [at / max(count - 1, 1) for at in range(count)]


def columns_of(question: Question, export: Export) -> list[Column | None]:
    """The column of each of its items in that table. A list in one column serves them all."""
    if question.type not in ("multi", "rank"):
        return [export.find(question.id, question.text)]
    parts = [
        export.find(item.name, f"{question.id}_{option}", f"{question.id}_{at}")
        for at, (item, option) in enumerate(
            zip(items_of(question), question.options, strict=True), 1
        )
    ]
    return parts if any(parts) else [export.find(question.id, question.text)] * len(parts)


def read_answers(question: Question, export: Export) -> dict[str, pd.Series]:
    """The values of each item that the table has, by line."""
    items, columns = items_of(question), columns_of(question, export)
    present = {at: column for at, column in enumerate(columns[: len(items)]) if column}
    if question.type not in ("multi", "rank"):
        return {items[at].name: _single(question, items[at], present[at]) for at in present}
    if present and (columns[0] is columns[-1] if columns[1:] else not question.columns):
        values = dict(enumerate(_listed(question, present[0])))
    elif question.type == "rank":
        places = Question(id=question.id, type="scale", options=items[0].options)
        places = places.model_copy(update={"no_answer": question.no_answer})
        values = {at: _single(places, items[at], column) for at, column in present.items()}
    else:
        values = _boxes(question, present)
    if "" in question.no_answer and values:
        asked = pd.concat(values, axis=1).eq(1).any(axis=1)
        values = {at: series.where(asked | (series != 0)) for at, series in values.items()}
    return {items[at].name: series for at, series in values.items()}


def _none(answer: Answer, question: Question) -> float:
    """Which kind of no answer it is. In `no_answer`, "98 = Don't know" gives a code its meaning."""
    meant = [text for text in question.no_answer if answer.is_among([text])]
    return DONT_KNOW if any(map(is_dont_know, [answer.label, *meant])) else BLANK


def _mapped(column: Column, value: Callable[[Answer], float], blank: float = BLANK) -> pd.Series:
    values = {answer.cell: value(answer) for answer in column.answers}
    cells = map(values.get, column.cells.tolist(), repeat(blank))
    return pd.Series(np.fromiter(cells, float), column.cells.index)


def _single(question: Question, item: Item, column: Column) -> pd.Series:
    at = question.positions
    at = {code_and_words(option)[1]: n for n, option in enumerate(question.options)} | at
    points: Sequence[float] = item.points or range(len(item.options))
    codes = {code: points[n] for text, n in at.items() if (code := as_number(text)) is not None}
    known = {*codes, *(item.ends or ())}
    numbers = {a.number for a in column.answers if a.number is not None}
    unanswered = missing_codes(known | numbers) - known if known else set()
    further = _further_points(question, column) if question.type == "scale" else {}

    def value(answer: Answer) -> float:
        code = "" if answer.number is None else plain(f"{answer.number:.10g}")
        spelt = next((at[text] for text in (plain(answer.label), answer.words) if text in at), None)
        if answer.is_among(question.no_answer) or (answer.is_missing and spelt is None):
            return _none(answer, question)
        if (position := at.get(code) if spelt is None else spelt) is not None:
            return points[position]
        if answer.number in unanswered:
            return BLANK
        if answer.number is not None and item.ends:
            place = (answer.number - item.ends[0]) / (item.ends[1] - item.ends[0])
            return place if -REACH <= place <= 1 + REACH else OFF_SCALE
        if answer.number is not None and question.type == "scale" and codes and answer.number % 1:
            known, places = zip(*sorted(codes.items()), strict=True)
            return float(np.interp(answer.number, known, places, OFF_SCALE, OFF_SCALE))
        return further.get(answer.words, points[at[OTHER]] if OTHER in at else OFF_SCALE)

    return _mapped(column, value)


def _further_points(question: Question, column: Column) -> dict[str, float]:
    """The places of labels that belong on a worded scale, though no real respondent chose them."""
    options = [code_and_words(option)[1] for option in question.options]
    unknown = {a.words for a in column.answers if a.number is None} - set(options)
    fitting = [words for words in sorted(unknown) if in_order([*options, words])]
    if not fitting or not (wider := in_order([*options, *fitting])):
        return {}
    line = np.polyfit(list(map(wider.index, options)), _even(len(options)), 1)
    return {words: float(np.polyval(line, wider.index(words))) for words in fitting}


def _boxes(question: Question, columns: dict[int, Column]) -> dict[int, pd.Series]:
    """A blank is a box that is not ticked, unless the table has a mark for that."""
    labels = {at: plain(question.options[at]) for at in columns}
    marks = [
        a for at, c in columns.items() for a in c.answers if a.people and a.words != labels[at]
    ]
    # Where none is marked 0 or the like, a negative code is the mark of an unticked box.
    negative = BLANK if any(a.words in UNTICKED for a in marks) else 0.0
    blank = BLANK if any((a.number or 0) < 0 for a in marks) else negative
    ticks = TICKED | {*map(plain, question.codes or ())}

    def value(answer: Answer, at: int) -> float:
        if {answer.words, plain(answer.label)} & {labels[at], *ticks} or answer.number == 1:
            return 1.0
        if answer.words in UNTICKED or answer.number == 0:
            return 0.0
        if answer in columns[at].marks and not answer.is_among(question.no_answer):
            return OFF_SCALE
        return negative if (answer.number or 0) < 0 else _none(answer, question)

    return {at: _mapped(column, partial(value, at=at), blank) for at, column in columns.items()}


def _listed(question: Question, column: Column) -> list[pd.Series]:
    """From cells that list the ticked options, or all of them in order."""
    # The longest come first, since an option's own wording may hold a separator.
    at = dict(sorted(question.positions.items(), key=lambda pair: -len(pair[0])))
    count = len(question.options)
    known = [r"\W+".join(map(re.escape, parts_of(text, SEPARATORS))) for text in at]
    entry = "|".join(f"({text})" for text in known)
    pattern = re.compile(
        rf"(?:^|(?<=[{SEPARATORS}]))[\s\['\"]*(?:{entry})[\s.'\"\]]*(?=[{SEPARATORS}]|$)"
    )
    positions, lists = list(at.values()), {}
    for answer in column.answers:
        text = plain(answer.label)
        listed = [positions[(m.lastindex or 1) - 1] for m in pattern.finditer(text)]
        if not re.search(r"\w", pattern.sub("", text)):
            lists[answer] = listed
        elif OTHER in at:
            lists[answer] = [*listed, at[OTHER]]

    def value(answer: Answer, option: int) -> float:
        if answer.is_among(question.no_answer) or (answer.is_missing and answer.words not in at):
            return _none(answer, question)
        if answer not in lists:
            return OFF_SCALE
        if question.type == "multi":
            return float(option in lists[answer])
        return lists[answer].index(option) / (count - 1) if option in lists[answer] else BLANK

    blank = 0.0 if question.type == "multi" else BLANK
    return [_mapped(column, partial(value, option=n), blank) for n in range(count)]
