"""Predictions from a file or a DataFrame: a run's own, or those made elsewhere."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ValidationError, model_validator

from simkit.core.trials import Trial, as_json, cause_of
from simkit.errors import InputError, SimkitError, placed, suggest
from simkit.io.files import parse_yaml, read_jsonl, stem_of
from simkit.io.frames import Frame, TableSource, as_source, place
from simkit.io.records import Id, Record, Text, Whole, field_name, format_up_to, lower
from simkit.io.tables import blank_missing, read_table
from simkit.privacy import is_redacted, originals, restored

PREDICTIONS_FORMAT = 1
KEYS = ("case", "predictor", "seed", "status", "error")
ABSENT = "The predictions have none for this case."

# Where each trial stands in its file, and its fields.
Lines = Iterator[tuple[str, dict[str, Any]]]


class StoredTrial(Record):
    """One line of `predictions.jsonl`. A study's subclass gives `prediction` its type."""

    format: Annotated[Whole, format_up_to(PREDICTIONS_FORMAT)] = PREDICTIONS_FORMAT
    case: Id
    predictor: Text
    seed: Whole = 0
    status: Annotated[Literal["ok", "failed"], BeforeValidator(lower)] = "ok"
    error: str | None = None
    prediction: Any = None
    notes: dict[str, Any] = {}

    @model_validator(mode="after")
    def _finished_has_prediction(self) -> Self:
        if self.status == "ok" and self.prediction is None:
            raise ValueError("prediction: missing. Add it, or set status to failed.")
        return self

    @classmethod
    def locate(cls, given: Any) -> TableSource:
        """The table that one entry of `predictions` names."""
        return as_source(given)

    @classmethod
    def table_rows(cls, source: TableSource, plan: Any) -> Lines:
        """A table with the columns `case` and `prediction`, whose cells are read as YAML."""
        table = blank_missing(read_table(source, ["case", "prediction"]), keep=KEYS[:2])
        for line, cells in table.iterrows():
            given = parse_yaml(cells["prediction"], where := place(source, line), words=True)
            yield where, {key: cells[key] for key in KEYS if cells.get(key)} | {"prediction": given}

    @classmethod
    def read(
        cls, source: TableSource, name: str | None = None, plan: Any = None
    ) -> list[tuple[str, Self]]:
        """The trials in a JSONL file or a table, each after its place in it.

        Where no predictor is named, it is `name`, or else the file's name.
        """
        rows: dict[tuple[str, str, int], tuple[str, Self]] = {}
        spellings: dict[str, str] = {}
        for where, given in _stored_lines(source) or cls.table_rows(source, plan):
            fields = {field_name(key): value for key, value in given.items()}
            row = cls.parse({"predictor": name or stem_of(source)} | fields, where)
            first = spellings.setdefault(row.predictor.lower(), row.predictor)
            if first != row.predictor:
                raise InputError(
                    f"{where}: predictor: '{row.predictor}' and '{first}' differ only in "
                    "letter case. Spell it one way."
                )
            if rows.setdefault((row.case, row.predictor, row.seed), (where, row))[1] is not row:
                raise InputError(
                    f"{where}: seed: {row.predictor} already has seed {row.seed} for the "
                    f"case {row.case}. Remove one, or give each repeat its own seed."
                )
        if not rows:
            raise InputError(f"{source}: the file holds no predictions. Put one on each line.")
        return list(rows.values())

    @classmethod
    def entered(cls, source: TableSource, name: str | None, plan: Any) -> list[Trial]:
        """The trials in one table of `predictions`, on the cases that the plan predicts."""
        rows, trials = cls.read(source, name, plan), []
        known = plan.known | plan.lessons
        for where, row in rows:
            check_known(where, [row.case], known)
            if row.case in plan.cases or row.case in plan.lessons:
                with placed(where):
                    trials.append(row.as_trial(plan.study))
        if not any(trial.case in plan.cases for trial in trials):
            raise InputError(
                f"{source}: none of its {plan.study.unit} is tested here. Raise `n_cases`."
            )
        return trials

    def restored(self, study: Any) -> Any:
        """The prediction, checked against its case, with what the gate changed put back."""
        prediction = self.prediction
        if is_redacted(prediction) and self.case in study.cases:
            prediction = restored(prediction, originals(as_json(study.cases[self.case])))
        return study.accept(prediction, self.case)

    def as_trial(self, study: Any = None) -> Trial:
        """With a `study`, the prediction is `restored`."""
        keys = self.case, self.predictor, self.seed
        if self.status != "ok":
            return Trial(
                *keys, error=self.error or "Its maker marked it as failed.", notes=self.notes
            )
        try:
            prediction = self.restored(study) if study else self.prediction
            return Trial(*keys, prediction, notes=self.notes)
        except (SimkitError, ValidationError, ValueError, TypeError) as error:
            raise InputError(f"{self.predictor}, case {self.case}: {cause_of(error)}") from None


def is_stored(source: TableSource) -> bool:
    """Whether it is in the layout of `predictions.jsonl`, or of `Run.predictions`."""
    if isinstance(source, Frame):
        return {"case", "prediction"} <= set(source.table)
    return ".jsonl" in map(str.lower, source.suffixes)


def is_a_runs_own(source: TableSource) -> bool:
    """Whether it has every field that a run writes, which a table made elsewhere has no need of."""
    _, first = next(iter(_stored_lines(source) or ()), ("", {}))
    return set(KEYS) <= first.keys()


def _stored_lines(source: TableSource) -> Lines | None:
    if not is_stored(source):
        return None
    if isinstance(source, Path):
        lines: Iterable[tuple[int, Any]] = read_jsonl(source)
    else:
        table = source.table.filter([*KEYS, "prediction"]).astype(object)
        lines = enumerate(table.where(table.notna(), None).to_dict("records"), 2)
    return ((place(source, line), fields) for line, fields in lines)


def check_known(source: object, cases: Iterable[str], known: Collection[str]) -> None:
    for case in cases:
        if case not in known:
            raise InputError(
                f"{source}: case: '{case}' is not among the cases. {suggest(case, known)}"
            )


def completed(entered: Iterable[Trial], cases: Collection[str]) -> list[Trial]:
    """A case that an entrant left out is a failed trial, so nobody can pick their cases unseen."""
    given: dict[str, dict[str, list[Trial]]] = {}
    for trial in entered:
        seeds = given.setdefault(trial.predictor, {}).setdefault(trial.case, [])
        seeds.append(replace(trial, elsewhere=True))
    return [
        trial
        for case, name in product(cases, given)
        for trial in given[name].get(case) or [Trial(case, name, 0, error=ABSENT, elsewhere=True)]
    ]
