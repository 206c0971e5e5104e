"""What each column holds, which columns are no questions, and which belong together as one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from simkit.io.options import (
    has_off_scale,
    in_order,
    is_no_answer,
    missing_codes,
    plain,
    seems_graded,
)
from simkit.io.questionnaire.export import MIN_PEOPLE, NUMBER, Answer, Column
from simkit.io.questionnaire.question import OTHER, Question
from simkit.io.records import field_name
from simkit.io.surveys import holds_choices

MAX_POINTS = 11
SEPARATORS = ";|,>"
_FLAG = re.compile("true|false", re.IGNORECASE)
# Codes that survey makers put just outside a usual scale, by the ends that the column then has.
_EDGES = {(1, 6): [6], (1, 8): [8], (1, 9): [8, 9], (0, 11): [11], (1, 11): [11], (0, 5): [0]}
_EDGES |= {(0, 7): [0], (-1, 2): [-1], (-1, 3): [-1], (-1, 4): [-1], (-1, 5): [-1]}

Fields = dict[str, Any]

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


def parts_of(cell: str, separator: str) -> list[str]:
    """The entries of a list such as `Bus;Tram;` or `['Bus', 'Tram']`. Brackets are kept whole."""
    parts = re.split(rf"[{separator}](?![^(]*\))", re.sub(r"^\[|\]$", "", cell))
    return [part for entry in parts if (part := entry.strip(" '\""))]


def describe(
    column: Column, kind: str | None = None, missing: Sequence[str] = (), shared: bool = False
) -> Question:
    """The question in a column, of that `kind` if one is declared.

    `shared` says that several columns have its value labels, as the items of a battery do.
    """
    answers = [a for a in column.answers if not a.is_among(missing)]
    of_certainty = any(a.words.endswith(" sure") and not a.is_missing for a in answers)
    kept = [a for a in answers if not a.is_missing or (of_certainty and "sure" in a.words)]
    figures = {a.number for a in kept if a.number is not None}
    worded = sum(a.people for a in kept if a.number is None) > sum(a.people for a in kept) / 3
    # Beside words, any usual code is one. A code that the file labels is one only if negative.
    codes = missing_codes(figures | {0, 1, 10} if worded else figures)
    kept = [a for a in kept if a.number not in codes or (a.label != a.cell and a.cell[0] != "-")]
    absent = [
        a.label if a.label == a.cell or a.words != plain(a.label) else f"{a.cell} = {a.label}"
        for a in sorted(set(answers) - set(kept), key=lambda a: a.cell)
        if a.people >= MIN_PEOPLE or a.number is not None
    ]
    fields: Fields = {"type": "text"}
    if kept and kind != "text":
        numeric = kind == "number" or not worded
        lists = kind in (None, "multi", "rank") and _lists(column, kept, kind)
        fields = lists or (numeric and _coded(column, kept, kind, shared)) or _worded(kept, kind)
    if len(column.order) > 2 and worded and kind in (None, "scale"):
        order = [label for label in column.order if label not in absent and not is_no_answer(label)]
        fields = {"type": "scale", "options": order, "codes": {}}
    fields |= {"no_answer": list(dict.fromkeys([*missing, *absent]))}
    return Question(id=column.name, text=column.text, **fields)


def _spellings(counts: Sequence[tuple[str, int]]) -> Counter[str]:
    """How many gave each answer, under its commonest spelling."""
    first: dict[str, str] = {}
    total: Counter[str] = Counter()
    for label, people in counts:
        total[first.setdefault(plain(label), " ".join(label.split()))] += people
    return total


def _lists(column: Column, answers: list[Answer], kind: str | None) -> Fields | None:
    """A select-all or a ranking, if the cells list the same few parts in several combinations."""
    separator = max(SEPARATORS, key=lambda mark: sum(mark in a.label for a in answers))
    numeric = all(a.number is not None or a.cell[0].isdigit() for a in answers)
    if numeric := numeric and separator == ",":  # or they are decimals
        if not (kind or holds_choices(column.cells)):
            return None
        kind = kind or "multi"
    lists = {a: parts_of(a.label, separator) for a in answers}
    counts = _spellings([(part, a.people) for a, parts in lists.items() for part in parts])
    common = {plain(part): part for part, people in counts.items() if people >= MIN_PEOPLE}
    ticked = {a: [plain(p) for p in parts if plain(p) in common] for a, parts in lists.items()}
    if len(common) > 1 and len({tuple(parts) for parts in ticked.values()}) > 1:
        whole = sum(a.people for a, parts in ticked.items() if len(parts) == len(common))
        if kind == "rank" or (not kind and whole > 0.95 * sum(a.people for a in answers)):
            return {"type": "rank", "options": sorted(common.values()), "codes": {}, "strays": True}
    # Parts that only occur together are one option, whose own wording holds the separator.
    boxes: dict[object, list[str]] = {}
    for part in dict.fromkeys(part for parts in ticked.values() for part in parts):
        together = part if numeric else frozenset(a for a in ticked if part in ticked[a])
        boxes.setdefault(together, []).append(common[part])
    combinations = {frozenset(parts) for parts in ticked.values() if parts}
    known = sum(counts[part] for part in common.values()) > 0.7 * counts.total()
    if kind != "multi" and not (known and len(combinations) > len(boxes)):
        return None
    options = sorted(f"{separator} ".join(parts) for parts in boxes.values())
    options += [OTHER] if len(common) < len(counts) else []
    return {"type": "multi", "options": options, "codes": {}, "unsure": [""]}


def _coded(column: Column, answers: list[Answer], kind: str | None, shared: bool) -> Fields | None:
    """A question whose answers are numbers, or codes with labels."""
    coded = sorted((a for a in answers if a.number is not None), key=lambda a: a.number or 0)
    values = np.repeat([a.number for a in coded], [a.people for a in coded]).astype(float)
    if not len(values):
        return None
    words = _spellings([(a.label, a.people) for a in answers if a.number is None])
    names = {
        a.number: a.label for a in coded[::-1] if a.label != a.cell or not NUMBER.fullmatch(a.cell)
    }
    low, high = _span(values, [code for code in names if code is not None])
    points = sorted({float(a.number or 0) for a in coded if low <= (a.number or 0) <= high})
    fields: Fields = {"strays": bool(words) or values[0] < low or values[-1] > high}
    if common := [word for word, people in words.items() if people >= MIN_PEOPLE]:
        if in_order(_spellings([(a.label, 1) for a in answers])) and kind != "number":
            return None
        fields["doubt"] = (
            f"It mixes numbers with '{common[0][:40]}'. Give its options in order in `scales`, or "
            "list that in `missing`."
        )
    whole = all(point.is_integer() for point in points)
    named = len(names.keys() & points) > 2 / 3 * len(points) and kind != "number"
    is_short = whole and high - low < MAX_POINTS + ((low, high) in _EDGES)
    spaced = kind == "scale" and not is_short and len(points) <= MAX_POINTS
    if kind == "choice" or len(points) == 1 or named or spaced:
        labels = [names.get(point, f"{point:.10g}") for point in points]
        known = in_order(labels) if len(labels) > 2 and names else None
        graded = (column.ordinal or shared or seems_graded(labels)) and not has_off_scale(labels)
        if known and known != labels[::-1]:
            points = [points[labels.index(label)] for label in known]
        ordered = kind == "scale" or (not kind and len(points) > 2 and (known or graded))
        fields["type"] = "scale" if ordered and len(points) > 1 else "choice"
    elif kind != "number" and is_short:
        points, fields["type"] = list(np.arange(low, high + 1)), "scale"
        edges = _EDGES.get((int(low), int(high)), [])
        fields["unsure"] = [] if kind else [str(code) for code in edges if code not in names]
        said = f"{column.name} {column.text}".lower().strip()
        asks = re.search("nps|recommend|promoter", said) or (
            not low and re.fullmatch(r"\w?[\d_]+", said)
        )
        fields["summary"] = "nps" if high == 10 and asks else None
    else:
        steps = np.diff(points)
        if not kind and len(points) <= MAX_POINTS and (steps != 1).sum() == 1 < len(steps):
            fields["doubt"] = (
                f"Its answers jump from {points[steps.argmax()]:g} to "
                f"{points[steps.argmax() + 1]:g}. List any codes in `missing`, or set its type."
            )
        return fields | {"type": "number", "range": (low, high)}
    codes = {f"{point:.10g}": names.get(point, f"{point:.10g}") for point in points}
    once = _spellings([(label, 1) for label in codes.values()])
    spelt = {plain(label): label for label in once}
    labelled = {code: spelt[plain(label)] for code, label in codes.items()} if names else None
    return fields | {"options": list(once), "codes": labelled}


def _span(values: np.ndarray, labelled: list[float]) -> tuple[float, float]:
    """The lowest and highest answer, without the few that lie far from all the others."""
    few = min(max(len(values) // 20, 1), (len(values) - 1) // 2)
    few = few if values[few] < values[-1 - few] else few // 5  # where nearly all answer alike
    low, high = values[few], values[-1 - few]
    least = 0 if (values % 1).any() else 4
    for value in [*values[len(values) - few :], *values[:few][::-1]]:
        if max(value - high, low - value) <= max(high - low, least):
            low, high = min(low, value), max(high, value)
    return float(min([low, *labelled])), float(max([high, *labelled]))


def _worded(answers: list[Answer], kind: str | None) -> Fields:
    """A scale, a choice or free text."""
    counts = _spellings([(a.label, a.people) for a in answers])
    common = [label for label, people in counts.items() if people >= MIN_PEOPLE]
    on_scale = list(common) if in_order(common) and len(common) > 1 else []
    for label in counts if on_scale else ():
        on_scale += [label] if label not in on_scale and in_order([*on_scale, label]) else []
    order = in_order(counts) or in_order(on_scale) or []
    if order and (len(order) > 2 or len(order) == len(counts) > 1) and kind != "choice":
        ordered = len(order) > 2 or kind == "scale"
        fields = {"type": "scale" if ordered else "choice", "strays": len(order) < len(counts)}
        flags = {
            str(int(label.lower() == "true")): label for label in order if _FLAG.fullmatch(label)
        }
        return fields | {"options": order, "codes": flags}
    if kind in ("scale", "number", "rank"):
        return {"type": kind, "doubt": "Its order is not known. Give its options in `scales`."}
    if kind != "choice" and sum(map(counts.__getitem__, common)) <= counts.total() / 2:
        return {"type": "text"}
    options = sorted(common, key=plain) + ([OTHER] if len(common) < len(counts) else [])
    return {"type": "choice", "options": options, "codes": {}}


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
