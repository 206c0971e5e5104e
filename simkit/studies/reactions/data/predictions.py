"""A predicted reaction, and reading many from a run or from a table made anywhere else."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import BeforeValidator, field_validator, model_validator

from simkit.core.entries import KEYS, Lines, StoredTrial
from simkit.core.trials import Trial
from simkit.errors import InputError, suggest
from simkit.io.case_records import SENTIMENTS, Share
from simkit.io.frames import TableSource, place
from simkit.io.records import Record, Text, lower
from simkit.io.tables import blank_missing, objections_in, read_table, refuse_misspelt
from simkit.io.values import as_code, numbers
from simkit.studies.reactions.data.decisions import is_withheld

FIGURES = (*SENTIMENTS, "support", "magnitude", "polarization")
PREDICTED = (*FIGURES, "sentiment", "objections")
# How the cases' labels, and a table of comments, name the reader's stances.
SIDES = {"for": "supportive", "against": "critical", "neutral": "neutral"}
VOTES = {"upvote": 1, "up": 1, "1": 1, "+1": 1, "downvote": -1, "down": -1, "-1": -1}
VOTES |= {"skip": 0, "none": 0, "0": 0, "": 0}
UNREAD = "unread"


class Reaction(Record):
    """A prediction in the reaction study. A field that is left as None is not scored.

    Attributes:
        sentiment: A probability for each of positive, mixed and negative. A bare label stands for
            certainty.
        support: The share in favour, among those who take a side, from 0 to 1.
        objections: The objections that readers will raise. The first five are scored.
        magnitude: The percentile of the post's score in its community, from 0 to 1.
        polarization: How divided readers are, from 0 (all agree) to 1 (an even split).

    Example:
        >>> simkit.Reaction(sentiment="negative", objections=["It costs too much."])
    """

    sentiment: dict[Annotated[str, BeforeValidator(lower)], Share] | None = None
    objections: tuple[Text, ...] | None = None
    magnitude: Share | None = None
    polarization: Share | None = None
    support: Share | None = None

    @field_validator("sentiment", mode="before")
    @classmethod
    def _label_is_certain(cls, value: Any) -> Any:
        return {value: 1.0} if isinstance(value, str) else value

    @field_validator("sentiment")
    @classmethod
    def _sums_to_one(cls, given: dict[str, float] | None) -> dict[str, float] | None:
        if given is None:
            return None
        for label in given.keys() - set(SENTIMENTS):
            raise ValueError(f"'{label}' is not a sentiment. {suggest(label, SENTIMENTS)}")
        total = math.fsum(given.values())
        if abs(total - 1) > 0.015:  # allows for rounding to two places
            raise ValueError(f"the probabilities sum to {total:.3g}. Make them sum to 1.")
        return {label: given.get(label, 0.0) / total for label in SENTIMENTS}

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if all(value is None for _, value in self):
            raise ValueError(
                "empty. Predict sentiment, support, objections, magnitude or polarization."
            )
        return self


class PredictionRow(StoredTrial):
    """One trial of the reaction study."""

    prediction: Reaction | None = None

    @classmethod
    def parse(cls, fields: Any, where: object) -> Self:
        """A line may also hold the reaction's fields beside its own."""
        if flat := {key: fields[key] for key in Reaction.model_fields if key in fields}:
            fields = {"prediction": flat} | {k: v for k, v in fields.items() if k not in flat}
        return super().parse(fields, where)

    @classmethod
    def table_rows(cls, source: TableSource, plan: Any) -> Lines:
        """A row a trial, with a column for each field or sentiment; or else a row a comment."""
        table = blank_missing(read_table(source, ["case"]), keep=["case", "predictor"])
        if "comment" in table and table.columns.intersection(PREDICTED).empty:
            yield from _crowds(table, source)
            return
        refuse_misspelt(table, [*KEYS, *Reaction.model_fields, *SENTIMENTS], source)
        columns = {name: numbers(table[name], source) for name in FIGURES if name in table}
        figures = pd.DataFrame(columns, table.index)
        for line, cells in table.iterrows():
            fields = {key: cells[key] for key in (*KEYS, "sentiment") if cells.get(key)}
            fields |= figures.loc[line].dropna().to_dict()
            if probabilities := {name: fields.pop(name) for name in SENTIMENTS if name in fields}:
                fields["sentiment"] = probabilities
            listed = objections_in(cells)
            if listed or (listed is not None and fields.keys() & Reaction.model_fields.keys()):
                fields["objections"] = listed
            yield place(source, line), fields

    @classmethod
    def entered(cls, source: TableSource, name: str | None, plan: Any) -> list[Trial]:
        """Without another run's control, and without objections whose text it withheld."""
        trials = super().entered(source, name, plan)
        trials = [trial for trial in trials if trial.predictor not in plan.study.controls]
        if not any(map(is_withheld, trials)):
            return trials
        plan.note(
            "text_withheld",
            f"{source}: its objections were withheld, and are not scored. `simkit.rescore` on its "
            "run keeps their scores.",
        )
        blank = {"objections": None}
        return [
            t if t.error else replace(t, prediction=t.prediction.model_copy(update=blank))
            for t in trials
        ]


def _crowds(table: pd.DataFrame, source: TableSource) -> Lines:
    """A trial for each crowd, which has failed until a reader has read its notes."""
    refuse_misspelt(table, [*KEYS[:3], "comment", "vote", "stance"], source)
    table = table.assign(
        **{c: table[c].str.lower().map(as_code) for c in table.filter(["vote", "stance"])}
    )
    for column, allowed in {"vote": VOTES, "stance": ["", *SIDES]}.items():
        for line, cell in table.get(column, {}).items():
            if cell not in allowed:
                where = f"{place(source, line)}: {column}"
                raise InputError(f"{where}: found '{cell}'. {suggest(cell, filter(None, allowed))}")
    keys = list(table.columns.intersection(KEYS[:3]))
    for values, rows in table.groupby(keys, sort=False):
        spoke = rows[rows["comment"] != ""]
        notes = {UNREAD: True, "comments": [list(spoke["comment"])], "size": len(rows)}
        notes |= {"votes": list(map(VOTES.get, rows["vote"]))} if "vote" in rows else {}
        notes |= {"labels": list(spoke["stance"])} if "stance" in rows else {}
        fields = {key: value for key, value in zip(keys, values, strict=True) if value}
        yield place(source, rows.index[0]), fields | {"status": "failed", "notes": notes}


def read_predictions(path: str | Path) -> list[PredictionRow]:
    return [row for _, row in PredictionRow.read(Path(path))]
