"""Toplines and crosstabs, as stand-in rows that have the same shares and bases.

A stand-in row's answers are no one person's, so only what concerns a single question is measured.
The rows of the whole sample come first, and then each group's.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from simkit.errors import InputError, placed
from simkit.io.frames import Frame, TableSource
from simkit.io.options import in_order, is_no_answer
from simkit.io.questionnaire import Question, Questionnaire
from simkit.io.questionnaire.export import Column, Export
from simkit.io.records import field_name
from simkit.io.shares import each_item, is_crosstab, read_crosstab, read_shares, votes_of
from simkit.io.tables import columns_among

MAX_CELLS = 20_000_000


def holds_toplines(source: TableSource) -> bool:
    """Whether it has a row for each option, or percentages that add up as a crosstab's do."""
    names = columns_among(source, ["question", "option", "count", "share"])
    if {"question", "option"} < names or not is_crosstab(source):
        return {"question", "option"} < names
    cells = read_crosstab(source)
    shares = pd.to_numeric(cells["share"], errors="coerce")
    return 90 < shares.groupby([cells["question"], cells["group"]]).sum().median() < 110


def _question(name: str, text: str, labels: list[str]) -> Question:
    """Options keep the table's order, unless they are a scale that it lists in no order."""
    options = [label for label in labels if not is_no_answer(label)]
    if (scale := in_order(options) if options[2:] else None) and options != scale[::-1]:
        options = scale
    fields: dict[str, object] = {
        "id": name,
        "text": text,
        "type": "scale" if scale else "choice",
        "options": options,
    }
    fields |= {"no_answer": [label for label in labels if label not in options], "codes": {}}
    is_nps = scale == list(map(str, range(11)))
    return Question.parse(fields | {"summary": "nps" if is_nps else None}, name)


def read_toplines(
    source: TableSource, groupings: Sequence[str], assumed_base: int | None
) -> tuple[Export, Questionnaire, np.ndarray]:
    """The stand-in rows, their questions, and which of the rows are the whole sample's.

    Every one of the `groupings` is a column of the group's label. Shares with no base take the
    `assumed_base`, or are refused without one.
    """
    rows = read_shares(source, ["question"], ["id", "group"])
    rng, questions = np.random.default_rng(0), dict[str, Question]()
    counts: dict[str, dict[str, pd.Series]] = {"": {}}
    for where, texts, item in each_item(rows, ["id", "question", "group"], source):
        with placed(where):
            shares, n = votes_of(item, list(item["option"]))
            if np.isnan(n) and not assumed_base:
                raise InputError("n: missing. Give how many real people answered.")
        name, people = texts["id"] or texts["question"], assumed_base if np.isnan(n) else n
        questions.setdefault(name, _question(name, texts["question"], list(shares)))
        reached = (pd.Series(shares).cumsum() * people).round()
        counts.setdefault(texts["group"], {})[name] = reached - reached.shift(fill_value=0)
    for name in questions.keys() - counts[""].keys():  # its groups make up the whole
        parts = [group[name] for group in counts.values() if name in group]
        counts[""][name] = pd.concat(parts, axis=1).sum(axis=1)
    sizes = {group: int(max(map(sum, own.values()))) for group, own in counts.items()}
    if sum(sizes.values()) * len(questions) > MAX_CELLS:
        raise InputError(f"{source}: n: it stands for over {MAX_CELLS:,} answers. Split it.")
    labels, cells = np.repeat(np.array([*sizes], object), [*sizes.values()]), {}
    for name in questions:
        cells[name] = np.full(len(labels), "", object)
        for group, own in counts.items():
            if name in own:
                answers = np.repeat(own[name].index.to_numpy(object), own[name].astype(int))
                cells[name][np.flatnonzero(labels == group)[: len(answers)]] = rng.permutation(
                    answers
                )
    lines = pd.RangeIndex(2, len(labels) + 2)
    columns = {
        field_name(name): Column(
            name, pd.Series(own, lines, object), questions[name].text if name in questions else ""
        )
        for name, own in (cells | dict.fromkeys(groupings, labels)).items()
    }
    export = Export(Frame(pd.DataFrame(index=lines), str(source)), columns, lines, {})
    return export, Questionnaire(questions=[*questions.values()]), labels == ""
