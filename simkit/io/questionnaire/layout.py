"""Which columns of a table are no questions, and which belong together as one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from simkit.io.options import plain
from simkit.io.questionnaire.export import MIN_PEOPLE, Answer, Column
from simkit.io.questionnaire.inference import describe
from simkit.io.questionnaire.question import Question
from simkit.io.records import field_name

WEIGHTS = "It seems to hold survey weights."
TICKED = {"1", "yes", "y", "x", "checked", "selected", "marked", "mentioned"}
UNTICKED = {"0", "no", "n", "unchecked", "not selected", "not marked", "not mentioned"}

_PLATFORM = re.compile(
    r"unnamed:\d+|timestamp|(start|end|recorded|completion|submit)(date|time)|ipaddress|collectorid"
    r"|duration\(inseconds\)|recipient(lastname|firstname|email)|external(data)?reference"
    r"|location(latitude|longitude|accuracy)|distributionchannel|userlanguage|customdata\d*"
    r"|q(recaptcha|relevantid|ballotbox).*|.*(firstclick|lastclick|pagesubmit|clickcount)"
    r"|(model|iteration|prompt|rawmodelresponse|questiontext|questionoptions|questiontype)\..*"
)
# What Qualtrics' row of wordings calls its own columns, whose names may be a question's elsewhere.
_RECORDED = re.compile(r"Response Type|Progress|Finished|.*Display Order.*|Browser Meta Info.*")
_ID = re.compile(r"(id|key|identifier|number|no|nr|record|serial|person|respondent|case)\d*$")
_WEIGHT = re.compile(r"([a-z\d]+_)?(weights?|wgt|wt)(_?[a-z\d]+){0,2}|\w{1,12}(weight|wgt|wt)")
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b.*")


def not_asked(column: Column) -> str:
    """Why the column is no question, if it is not."""
    key, answers = field_name(column.name), [a for a in column.answers if a.people]
    figures = np.array([a.number for a in answers if a.number is not None])
    if not answers:
        return "It is blank."
    recorded = _RECORDED.fullmatch(column.text) or "_DO_" in column.name
    if recorded or _PLATFORM.fullmatch(key.replace("_", "")):
        return "The survey tool recorded it."
    if all(_DATE.fullmatch(a.cell) for a in answers):
        return "It holds dates."
    if re.search(r"(\b|_)(zip|post(al)?)_?code|^zip$", key) and len(answers) > MIN_PEOPLE:
        return "It holds postal codes."
    if _WEIGHT.fullmatch(key) and ((figures % 1).any() or key in ("weight", "weights")):
        return WEIGHTS if len(figures) == len(answers) else ""
    distinct = len(answers) > 0.95 * len(column.cells) >= MIN_PEOPLE
    if distinct and len(figures) == len(answers) and not (figures % 1).any():
        in_turn = pd.to_numeric(column.cells, errors="coerce").dropna()
        dense = np.ptp(figures) < 2 * len(figures)
        padded = len({len(a.cell) for a in answers}) == 1 and len(answers[0].cell) > 5
        if dense or padded or in_turn.is_monotonic_increasing or in_turn.is_monotonic_decreasing:
            return "It holds ids."
    many = distinct or (len(answers) > 30 and key.endswith("id"))
    return "It holds ids." if many and _ID.search(key) and len(key) < 30 else ""


def _given(column: Column, missing: Sequence[str]) -> list[Answer]:
    """Its answers, without those that mean none. Beside a tick, a negative code is no tick."""
    answers = (a for a in column.answers if a.people and not a.is_among(missing))
    return [a for a in answers if not a.is_missing and (a.number or 0) >= 0]


def _is_box(column: Column, missing: Sequence[str], alone: bool) -> bool:
    """Whether it holds one mark, and is otherwise blank or, beside others, marked as unticked."""
    answers = _given(column, missing)
    marks = {a.words: a.people for a in answers if alone or a.words not in UNTICKED - {"no", "n"}}
    said = plain(f"{column.name} {column.text}")
    is_write_in = any(
        n < MIN_PEOPLE and m not in TICKED and m not in said for m, n in marks.items()
    )
    left = column.cells.isin(["", *(a.cell for a in column.answers if (a.number or 0) < 0)]).any()
    return len(marks) <= 1 and not is_write_in and (not alone or (left and bool(marks)))


def _is_ranking(columns: Sequence[Column]) -> bool:
    """Whether each person gave the columns different places, from 1 to their number."""
    if len(columns) < 3:
        return False
    rows = pd.concat(
        [c.cells.map({a.cell: a.number for a in c.answers}).astype(float) for c in columns], axis=1
    )
    rows = rows.where(rows.isin(range(1, len(columns) + 1)))
    rows = rows[rows.count(axis=1) > 1]
    return len(rows) >= MIN_PEOPLE and (rows.nunique(axis=1) == rows.count(axis=1)).mean() > 0.95


def _in_parts(kind: str, name: str, columns: Sequence[Column], missing: Sequence[str]) -> Question:
    options = []
    for column in columns:
        marks = [a for a in _given(column, missing) if a.people >= MIN_PEOPLE and a.number is None]
        worded = [a.label for a in marks if a.words not in TICKED | UNTICKED and kind == "multi"]
        options.append(next(iter(worded), column.parts[1]))
    names = [column.name for column in columns]
    text = columns[0].text.removesuffix("]").removesuffix(columns[0].parts[1]).strip(" -[:")
    return Question(
        id=name,
        type=kind,
        text=text,
        options=options if len(set(map(plain, options))) == len(options) else names,
        columns=names,
        no_answer=list(missing),
        unsure=[""] if kind == "multi" else [],
    )


def questions_in(
    columns: Sequence[Column], missing: Callable[[str], Sequence[str]]
) -> Iterator[Question]:
    """The questions in those columns. Neighbours with one stem may be its boxes, or its places."""
    batteries = Counter(str(column.labels) for column in columns if column.labels)
    stems = Counter(stem for stem, _ in groupby(column.parts[0] for column in columns))
    for stem, neighbours in groupby(columns, lambda column: column.parts[0]):
        rest, absent = list(neighbours), missing(stem)
        boxes = [column for column in rest if _is_box(column, absent, alone=len(rest) == 1)]
        places = [c for c in rest if any(a.number is not None for a in c.answers)]
        kind, parts = ("rank", places) if _is_ranking(places) else ("multi", boxes)
        if any(column.answers for column in parts):
            rest = [column for column in rest if all(column is not part for part in parts)]
            taken = stems[stem] > 1 or len(parts) == 1 or any(c.name == stem for c in rest)
            yield _in_parts(kind, parts[0].name if taken else stem, parts, absent)
        for column in (column for column in rest if any(a.people for a in column.answers)):
            yield describe(column, None, missing(column.name), batteries[str(column.labels)] > 2)
