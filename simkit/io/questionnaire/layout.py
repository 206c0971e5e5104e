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
)
# What Qualtrics' row of wordings calls its own columns, whose names may be a question's elsewhere.
_RECORDED = re.compile(r"Response Type|Progress|Finished|.*Display Order.*|Browser Meta Info.*")
# Such as RespId, QKEY and record_number, and not price_paid or miles_number.
_ID = re.compile(
    r"((?<![abcklov])id|_id|key|identifier|serial|record|respondent|person|participant|case|row)"
    r"(_?(number|num|no|nr|\d+))?$"
)
_WEIGHT = re.compile(r"([a-z\d]+_)?(weights?|wgt|wt)(_?[a-z\d]+){0,2}|\w{1,12}(weight|wgt|wt)")
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b.*")


def not_asked(column: Column) -> str:
    """Why the column is no question, if it is not."""
    key, answers = field_name(column.name), [a for a in column.answers if a.people]
    figures = np.array([a.number for a in answers if a.number is not None])
    if not answers:
        return "It is blank."
    recorded = _RECORDED.fullmatch(column.text) or re.search(r"\d_DO(_|$)", column.name)
    if recorded or _PLATFORM.fullmatch(key.replace("_", "")):
        return "The survey tool recorded it."
    if all(_DATE.fullmatch(a.cell) for a in answers):
        return "It holds dates."
    if re.search(r"(\b|_)(zip|post(al)?)_?code|^zip$", key) and len(answers) > MIN_PEOPLE:
        return "It holds postal codes."
    if _WEIGHT.fullmatch(key) and ((figures % 1).any() or key in ("weight", "weights")):
        return WEIGHTS if len(figures) == len(answers) else ""
    distinct = len(answers) > 0.95 * len(column.cells) >= MIN_PEOPLE
    whole = distinct and len(figures) == len(answers) and not (figures % 1).any()
    # Amounts that all differ are not packed so close, nor all so long.
    if whole and (np.ptp(figures) < 2 * len(figures) or figures.min() > 10**8):
        return "It holds ids."
    many = distinct or (len(answers) > 30 and key.endswith("_id"))
    return "It holds ids." if many and _ID.search(key) and len(key) < 30 else ""


def _given(column: Column, missing: Sequence[str]) -> list[Answer]:
    return [answer for answer in column.marks if not answer.is_among(missing)]


def _is_box(column: Column, missing: Sequence[str], alone: bool) -> bool:
    """Whether it holds one mark, and is otherwise blank or, beside others, marked as unticked."""
    answers = _given(column, missing)
    marks = {a.words: a.people for a in answers if alone or a.words not in UNTICKED - {"no", "n"}}
    said = plain(f"{column.name} {column.text}")
    is_write_in = any(
        n < MIN_PEOPLE and m not in TICKED and m not in said for m, n in marks.items()
    )
    if alone:  # a lone number is the only answer that anyone gave to a scale
        unmarked = sum(marks.values()) < len(column.cells) - sum(
            a.people for a in column.answers if a.is_missing
        )
        is_tick = all(a.number in (None, 1) for a in answers)
        return len(marks) == 1 and not is_write_in and unmarked and is_tick
    return len(marks) <= 1 and not is_write_in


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


def in_parts(kind: str, name: str, columns: Sequence[Column], missing: Sequence[str]) -> Question:
    """A select-all or a ranking with a column for each option. `codes` has any unusual ticks."""
    names, options, ticks = [column.name for column in columns], [], dict[str, int]()
    for at, column in enumerate(columns):
        marks = [a for a in _given(column, missing) if a.words not in TICKED | UNTICKED]
        marks = [a for a in marks if kind == "multi" and a.number not in (0, 1)]
        worded = (a.label for a in marks if a.people >= MIN_PEOPLE and a.number is None)
        options.append(next(worded, column.parts[1]))
        ticks |= {a.label: at for a in marks[:1]}
    options = options if len(set(map(plain, options))) == len(options) else names
    text = columns[0].text.removesuffix("]").removesuffix(columns[0].parts[1]).strip(" -[:")
    return Question(
        id=name,
        type=kind,
        text=text,
        options=options,
        codes={tick: options[at] for tick, at in ticks.items() if tick != options[at]} or None,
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
            yield in_parts(kind, parts[0].name if taken else stem, parts, absent)
        for column in (column for column in rest if any(a.people for a in column.answers)):
            yield describe(column, None, missing(column.name), batteries[str(column.labels)] > 2)
