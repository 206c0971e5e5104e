"""Reading predicted reactions: a run's `predictions.jsonl`, or a file made anywhere else."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, field_validator, model_validator

from simkit.errors import InputError
from simkit.io.case_records import SENTIMENTS, Reaction, Text
from simkit.io.files import read_jsonl, stem_of
from simkit.io.records import Record, Whole, check_format, field_name, lower
from simkit.io.sheets import objections_in, refuse_misspelt
from simkit.io.tables import blank_missing, numbers, read_table

PREDICTIONS_FORMAT = 1
_KEYS = ("case", "predictor", "seed", "status", "error")


class PredictionRow(Record):
    """One trial, as a run stores it."""

    format: Whole = PREDICTIONS_FORMAT
    case: Text
    predictor: Text
    seed: Whole = 0
    status: Annotated[Literal["ok", "failed"], BeforeValidator(lower)] = "ok"
    error: str | None = None
    prediction: Reaction | None = None
    notes: dict[str, Any] = {}

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        return check_format(version, PREDICTIONS_FORMAT)

    @model_validator(mode="after")
    def _finished_has_prediction(self) -> Self:
        if self.status == "ok" and self.prediction is None:
            raise ValueError("prediction: missing. Add it, or set status to failed.")
        return self


def read_predictions(
    path: str | Path, kind: type[PredictionRow] = PredictionRow
) -> list[PredictionRow]:
    """The trials in a JSONL file or a table, each case, predictor and seed once.

    Where no predictor is named, it is the file's name.
    """
    path = Path(path)
    lines = read_jsonl(path) if ".jsonl" in map(str.lower, path.suffixes) else _table_rows(path)
    rows: dict[tuple[str, str, int], PredictionRow] = {}
    spellings: dict[str, str] = {}
    for line, given in lines:
        fields = {field_name(key): value for key, value in given.items()}
        if flat := {key: fields.pop(key) for key in Reaction.model_fields if key in fields}:
            fields.setdefault("prediction", flat)
        fields.setdefault("predictor", stem_of(path))
        row = kind.parse(fields, f"{path}: line {line}")
        if (first := spellings.setdefault(row.predictor.lower(), row.predictor)) != row.predictor:
            raise InputError(
                f"{path}: line {line}: predictor: '{row.predictor}' and '{first}' differ only in "
                "letter case. Spell it one way."
            )
        if rows.setdefault((row.case, row.predictor, row.seed), row) is not row:
            raise InputError(
                f"{path}: line {line}: seed: {row.predictor} already has seed {row.seed} for the "
                f"case {row.case}. Remove one, or give each repeat its own seed."
            )
    if not rows:
        raise InputError(f"{path}: the file holds no predictions. Put one on each line.")
    return list(rows.values())


def _table_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    table = blank_missing(read_table(path, ["case"]), keep=["case", "predictor"])
    refuse_misspelt(table, [*_KEYS, *Reaction.model_fields, *SENTIMENTS], path)
    figures = {
        name: numbers(table[name], path).dropna()
        for name in (*SENTIMENTS, "magnitude", "polarization")
        if name in table
    }
    for line, cells in table.iterrows():
        fields: dict[str, Any] = {
            key: cells[key] for key in (*_KEYS, "sentiment") if cells.get(key)
        }
        fields |= {name: column[line] for name, column in figures.items() if line in column.index}
        if odds := {label: fields.pop(label) for label in SENTIMENTS if label in fields}:
            fields["sentiment"] = odds
        listed = objections_in(cells)
        if listed or (listed is not None and fields.keys() & Reaction.model_fields.keys()):
            fields["objections"] = listed
        yield line, fields
