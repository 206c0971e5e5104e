"""What one column holds, from what its file says and then from its values."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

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
from simkit.io.surveys import holds_choices

MAX_POINTS = 11
SEPARATORS = ";|,>"
_FLAG = re.compile("true|false", re.IGNORECASE)
# Codes that survey makers put just outside a usual scale, by the ends that the column then has.
_EDGES = {(1, 6): [6], (1, 8): [8], (1, 9): [8, 9], (0, 11): [11], (1, 11): [11], (0, 5): [0]}
_EDGES |= {(0, 7): [0], (-1, 2): [-1], (-1, 3): [-1], (-1, 4): [-1], (-1, 5): [-1]}

Fields = dict[str, Any]


def parts_of(cell: str, separator: str) -> list[str]:
    """The entries of a list such as `Bus;Tram;` or `['Bus', 'Tram']`. Brackets are kept whole."""
    parts = re.split(rf"[{separator}](?![^(]*\))", re.sub(r"^\[|\]$", "", cell))
    return [part for each in parts if (part := each.strip(" '\""))]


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
        order = [each for each in column.order if each not in absent and not is_no_answer(each)]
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
    if len(common) > 1 and len({tuple(each) for each in ticked.values()}) > 1:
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
        flags = {str(int(each.lower() == "true")): each for each in order if _FLAG.fullmatch(each)}
        return fields | {"options": order, "codes": flags}
    if kind in ("scale", "number", "rank"):
        return {"type": kind, "doubt": "Its order is not known. Give its options in `scales`."}
    if kind != "choice" and sum(map(counts.__getitem__, common)) <= counts.total() / 2:
        return {"type": "text"}
    options = sorted(common, key=plain) + ([OTHER] if len(common) < len(counts) else [])
    return {"type": "choice", "options": options, "codes": {}}
