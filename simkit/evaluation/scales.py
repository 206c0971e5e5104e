"""One question's answers, from every table, as positions on one scale.

The real respondents set the scale, so that no panel can stretch it to shrink its own errors.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from simkit.evaluation.wording import in_order, is_no_answer, plain
from simkit.io.tables import MISSING, numbers

MAX_OPTIONS, MAX_POINTS = 30, 101
NO_ANSWER = -1
SENTINELS = {*range(-9, 0), -77, -88, -98, -99, -999, 8, 9, 77, 88, 97, 98, 99, 997, 998, 999, 9999}

_NUMBER = re.compile(r"[-−+]?[\d.,]*\d(e[-+]?\d+)?%?", re.IGNORECASE)
_CODED = (
    re.compile(r"\(?(?P<code>-?\d+) ?[-–=:.)] ?(?P<label>[^\W\d]\D*)"),
    re.compile(r"(?P<label>[^\W\d]\D*?) ?\((?P<code>-?\d+)\)"),
)
# Among plain numbers, as in "1 Not at all", 2, 3, 4, "Very much 5".
_ANCHORED = (
    re.compile(r"(?P<code>-?\d+) ?(?P<label>[^\W\d]\D*)"),
    re.compile(r"(?P<label>[^\W\d]\D*?) ?(?P<code>-?\d+)"),
)

Answer = Any  # a number, or a plain label


class LeftOut(Exception):
    """Why a column cannot be compared, and what to do about it."""


@dataclass(frozen=True)
class Side:
    """One table's column of text, and the labels that its file gives to codes."""

    name: str
    source: object
    cells: pd.Series
    labels: Mapping[str, str]


@dataclass
class Question:
    """`codes` has each table's answers as positions in `options`, the real respondents' first."""

    name: str
    options: list[str]
    ordered: bool
    codes: list[np.ndarray]
    notes: list[str] = field(default_factory=list)

    @property
    def values(self) -> np.ndarray:
        """A row of numbers for each option: from 0 to 1 on a scale, or else a column for each."""
        count = len(self.options)
        return np.linspace(0, 1, count)[:, None] if self.ordered or count == 2 else np.eye(count)


def _shown(answer: Answer) -> str:
    return f"{answer:g}" if isinstance(answer, float) else answer


def _some(answers: Sequence[Answer]) -> str:
    return ", ".join(f"'{_shown(each)[:30]}'" for each in answers[:4]) + " ..." * (len(answers) > 4)


def _as_answer(text: str) -> Answer:
    return float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else plain(text)


def _read(side: Side, codebook: dict[str, float]) -> dict[str, Answer]:
    """Each spelling as a number or a plain label. A label that holds its code joins `codebook`."""
    cells = side.cells.drop_duplicates()
    cells = cells[[cell.lower() not in MISSING for cell in cells]]
    numeric = cells[[bool(_NUMBER.fullmatch(cell)) for cell in cells]]
    answers: dict[str, Answer] = dict(zip(numeric, numbers(numeric, side.source), strict=True))
    patterns = _CODED + _ANCHORED * (len(numeric) > 1)
    for cell in (cell for cell in cells if cell not in answers):
        answers[cell] = plain(cell)
        if found := next(filter(None, (each.fullmatch(plain(cell)) for each in patterns)), None):
            answers[cell] = codebook.setdefault(found["label"], float(found["code"]))
    return answers


def _sentinels(found: set[float]) -> set[float]:
    """Usual codes for no answer, such as −9 and 99, where they stand apart from the rest."""
    rest = found - SENTINELS
    while joining := {each for each in found - rest if {each - 1, each + 1} & rest}:
        rest |= joining
    if not rest or not all(each.is_integer() for each in found):
        return set()
    return {each for each in found - rest if each < 0 <= min(rest) or each > 1.25 * max(rest) > 0}


def _codebook(labels: Mapping[str, str], declared: Sequence[str] | Mapping[str, str]) -> dict:
    """Each plain label's code. A declared list is numbered from 1, unless it holds numbers."""
    if not isinstance(declared, Mapping):
        as_given = all(isinstance(_as_answer(each), float) for each in declared)
        declared = {each if as_given else str(at): each for at, each in enumerate(declared, 1)}
    codes = ((_as_answer(code), label) for code, label in (declared or labels).items())
    return {plain(label): code for code, label in codes if isinstance(code, float)}


def _answers(
    sides: Sequence[Side], codebook: dict[str, float], missing: Sequence[str], declared: bool
) -> tuple[list[dict[str, Answer]], list[str]]:
    """Each table's spellings as answers, without those that mean none, and what was flagged."""
    read = [_read(side, codebook) for side in sides]
    in_words = not codebook and not any(isinstance(each, float) for each in read[0].values())
    named, absent = {code: label for label, code in codebook.items()}, {*map(_as_answer, missing)}
    notes = []
    for side, answers in zip(sides, read, strict=True):
        for cell, answer in answers.items():
            if (label := plain(side.labels.get(cell, ""))) and (in_words or label in codebook):
                answer = label
            answers[cell] = codebook.get(answer, answer) if isinstance(answer, str) else answer
        found = {each for each in answers.values() if not {each, named.get(each)} & absent}
        real = {each for each in [*found, *read[0].values()] if isinstance(each, float)} - absent
        flagged = {each for each in found if is_no_answer(str(named.get(each, each)))}
        flagged |= found & _sentinels(real) - set(named)
        flagged -= set(named) if declared else set()
        if cells := [cell for cell, answer in answers.items() if answer in flagged]:
            count = side.cells.isin(cells).sum()
            notes.append(f"{side.name}: {_some(cells)} ({count:,} times) taken for no answer")
        for cell in [cell for cell, answer in answers.items() if answer not in found - flagged]:
            del answers[cell]
    return read, notes


def _points(real: set[float], names: Mapping[float, str], kind: str | None) -> tuple[list, bool]:
    """A numeric question's options, and whether they are a scale."""
    if real <= names.keys():
        points = sorted(names)
        return points, len(points) > 2 and bool(in_order([names[each] for each in points]))
    if kind == "choice":
        return sorted(real), False
    low, high = min(real), max(real)
    # The largest step on which every answer lies, to a thousandth.
    steps = np.round((np.array(list(real)) - low) * 1000).astype(np.int64)
    count = min(steps.max() // max(np.gcd.reduce(steps), 1) + 1, MAX_POINTS) if steps.any() else 101
    return np.linspace(low, high, count).tolist(), True


def _place(answer: Answer, options: Sequence[Answer], ordered: bool) -> int:
    if answer in options:
        return options.index(answer)
    if ordered and isinstance(answer, float) and isinstance(options[0], float):
        return int(np.abs(np.array(options) - answer).argmin())
    return NO_ANSWER


def _is_foreign(answer: Answer, options: Sequence[Answer], ordered: bool) -> bool:
    if ordered and isinstance(answer, float) and isinstance(options[0], float):
        return not options[0] - 1e-9 <= answer <= float(options[-1]) + 1e-9
    return answer not in options


def infer(
    name: str,
    sides: Sequence[Side],
    declared: Sequence[str] | Mapping[str, str],
    kind: str | None,
    missing: Sequence[str],
) -> Question:
    """The question's scale and everyone's answers on it, or `LeftOut`."""
    fix = f"Give its options in order, as scales={{'{name}': [...]}}, to number them from 1."
    codebook = _codebook(sides[0].labels, declared)
    read, notes = _answers(sides, codebook, missing, bool(declared))
    real = set(read[0].values())
    figures = {each for each in real if isinstance(each, float)}
    words = sorted(map(str, real - figures))
    names = {code: label for label, code in codebook.items() if declared or code in figures}
    if declared and (unknown := sorted(real - set(names), key=str)):
        raise LeftOut(f"people answered {_some(unknown)}. Add that to `scales` or to `missing`.")
    if len(real) < 2 and not declared:
        raise LeftOut("the real answers do not vary.")
    if words and len(figures) > 2 and kind != "choice":
        raise LeftOut(f"it mixes numbers with {_some(words)}. List those in `missing`. Or: {fix}")
    if words:
        order = None if figures else in_order(words)
        options, ordered = order or sorted(real, key=str), bool(order)
        if not (order or kind) and 3 < len(words) <= MAX_OPTIONS:
            strays = [word for word in words if in_order(set(words) - {word})]
            notes += [
                f"{_some(strays)} is not a point of its scale, so the scale cannot be inferred"
            ] * bool(strays)
        if kind == "scale" and not order:
            raise LeftOut(f"the order of {_some(words)} is not known. {fix}")
    else:
        options, ordered = _points(figures, names, kind)
    coded = not sides[0].labels and bool(names) and not words  # declared, or as in "1 = Never"
    ordered = (ordered or coded) if kind is None else kind == "scale"
    if not ordered and len(options) > MAX_OPTIONS:
        raise LeftOut(f"it has {len(options):,} different answers, so it seems to be free text.")
    for side, answers in zip(sides[1:], read[1:], strict=True):
        cells = [cell for cell, answer in answers.items() if _is_foreign(answer, options, ordered)]
        foreign = sorted({answers[cell] for cell in cells}, key=str)
        if (count := side.cells.isin(cells).sum()) > side.cells.isin(answers).sum() / 2:
            raise LeftOut(f"{side.name} has {_some(foreign)} for {_some(options)}. {fix}")
        if foreign:
            wider = None if figures else in_order([*map(str, [*options, *foreign])])
            options = (wider or options) if ordered else [*options, *foreign[:MAX_OPTIONS]]
            placed = all(_place(each, options, ordered) >= 0 for each in foreign)
            fate = "the nearest end" if ordered and figures else "options of their own"
            notes.append(
                f"{side.name}: {_some(foreign)} ({count:,} times), which no person gave, counted "
                f"as {fate if placed else 'blank'}"
            )
    codes = [
        side.cells.map({cell: _place(answer, options, ordered) for cell, answer in answers.items()})
        .fillna(NO_ANSWER)
        .to_numpy(np.int16)
        for side, answers in zip(sides, read, strict=True)
    ]
    shown = [names.get(option) or _shown(option) for option in options]
    return Question(name, shown, ordered and len(options) > 2, codes, notes)
