"""Experiments, and predictions of them, from tables with a row for each arm."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.entries import ABSENT
from simkit.core.trials import Item
from simkit.errors import InputError, suggest
from simkit.io.frames import TableSource, place, refuse_rows, row_name
from simkit.io.options import folded
from simkit.io.records import Record, Text, field_name
from simkit.io.tables import blank_missing, columns_among, read_table
from simkit.io.values import numbers
from simkit.privacy import redacted
from simkit.seeds import derive_seed

# Each field, and the other names that testing tools give it.
NAMES = {
    "experiment": "experiment_id experiment_name test test_id test_name campaign campaign_name",
    "arm": "variant variation variant_name variation_name variant_id version condition treatment",
    "text": "headline subject subject_line wording copy message",
    "successes": "clicks conversions opens unique_clicks unique_opens signups purchases",
    "trials": "impressions impr. visitors users recipients sent delivered views sessions n",
    "mean": "peruservalue per_user_value",
    "se": "standard_error std_error",
    "sd": "stddev std_dev standard_deviation peruservaluestddev per_user_value_std_dev",
    "outcome": "metric",
    "context": "",
    "control": "is_control is_baseline",
    "split": "",
}
FLAGS = {"": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}
SPLITS = {"": False, "test": False, "dev": True, "development": True, "train": True}
COUNTS = ("successes", "trials")
MAX_ARMS = 200
_TOTAL = re.compile(r"(sub|grand )?totals?(:|$| - )", re.IGNORECASE)
ONLY = "experiment"
INCOMPLETE = f"{ABSENT[:-1]}, or not for every arm."


class Experiment(Record):
    """What a predictor sees: each arm's text by its name, in an order that gives no hint."""

    arms: dict[Text, Text]
    outcome: str = ""
    context: str = ""
    control: str | None = None


@dataclass(frozen=True)
class Outcome:
    """What one arm measured. `trials` is 0 unless `value` is a rate."""

    value: float
    se: float
    trials: float = 0


@dataclass(frozen=True)
class Test(Item):
    """One outcome of one `Experiment`. Its `truth` has an `Outcome` for each arm."""

    __test__ = False  # for pytest, which would collect it

    stimulus: Experiment
    truth: dict[str, Outcome]

    @property
    def values(self) -> np.ndarray:
        return np.array([outcome.value for outcome in self.truth.values()])

    def effects(self, values: np.ndarray) -> np.ndarray:
        """Each other arm minus the control or, with no control, each arm minus their mean."""
        if self.stimulus.control is None:
            return values - values.mean()
        at = list(self.truth).index(self.stimulus.control)
        return np.delete(values, at) - values[at]


def _key(name: str) -> str:
    """The same whatever a name's case and spacing, and for 7 and 7.0."""
    return re.sub(r"^(\d+)\.0+$", r"\1", folded(name))


def holds_tests(source: TableSource) -> bool:
    """Whether it is a table that names experiments or arms, and gives their results."""
    return all(
        columns_among(source, [name for field in fields for name in [field, *NAMES[field].split()]])
        for fields in (["experiment", "arm"], ["successes", "mean"])
    )


def _read(source: TableSource, fields: Sequence[str], columns: Mapping[str, str]) -> pd.DataFrame:
    """Those fields, under whichever of their names the table uses. Absent ones are blank.

    Rows of totals are left out. A table of arms that names no experiment holds one.
    """
    names = {field: [field, *NAMES.get(field, "").split()] for field in fields}
    table = read_table(
        source, [], [*(n for aliases in names.values() for n in aliases), *columns.values()]
    )
    if table.empty:
        raise InputError(f"{source}: the table has a header and no rows. Add some.")
    cells = {}
    for field, known in names.items():
        if field in columns:
            if (name := field_name(columns[field])) not in table:
                raise InputError(f"{source}: columns: no column '{name}'. {suggest(name, table)}")
            known = [name]
        fitting = [name for name in known if name in table]
        if len(fitting) > 1 and field not in fitting:
            raise InputError(
                f"{source}: {field}: it could be {' or '.join(fitting)}. Rename one to `{field}`, "
                f"or set columns to {{{field}: {fitting[0]}}}."
            )
        cells[field] = table[fitting[0]] if fitting else pd.Series("", table.index, dtype=object)
    rows = blank_missing(pd.DataFrame(cells), keep=["experiment", "arm", "text", "predictor"])
    labels = rows["arm"].where(rows["arm"] != "", rows["text"])
    labels = labels.where(labels != "", table.iloc[:, 0])
    rows = rows[labels.map(_TOTAL.match).isna() & rows["experiment"].map(_TOTAL.match).isna()]
    if rows["experiment"].eq("").all() and rows["arm"].ne("").all():
        rows = rows.assign(experiment=ONLY)
    rows.attrs = table.attrs
    refuse_rows(source, rows["experiment"] == "", "experiment: missing. Name it on every row.")
    return rows


def _measured(source: TableSource, rows: pd.DataFrame) -> pd.DataFrame:
    """Each row's `value`, `se` and `trials`."""
    hits, trials, mean, se, sd = (
        numbers(rows[n], source, counts=n in COUNTS) for n in (*COUNTS, "mean", "se", "sd")
    )
    rate, se = mean.isna(), se.fillna(sd / trials.where(trials > 0) ** 0.5)
    refuse = partial(refuse_rows, source)
    uncounted = hits.isna() | trials.isna()
    refuse(rate & uncounted, "give `successes` and `trials`, or `mean` and `se`.")
    refuse(~rate & ~(se >= 0), "se: give the mean's standard error, or `sd` and `trials`.")
    refuse(rate & (trials <= 0), "trials: the arm was shown to nobody. Correct or remove the row.")
    refuse(rate & (hits < 0), "successes: it is negative. Correct it.")
    refuse(rate & (hits > trials), "successes: there are more than trials. Correct the row.")
    fractional = hits % 1 != 0
    refuse(rate & fractional, "successes: it is not a whole number. Give the count, not the rate.")
    smoothed = (hits + 0.5) / (trials + 1)  # so that an arm with no success has an error too
    errors = se.where(~rate, (smoothed * (1 - smoothed) / trials) ** 0.5)
    return rows.assign(value=mean.fillna(hits / trials), se=errors, trials=trials.where(rate, 0))


def _test(source: TableSource, name: str, rows: Sequence[Any]) -> Test:
    first, where = rows[0], place(source, rows[0].Index)
    if not 2 <= len(rows) <= MAX_ARMS:
        count = "one arm" if len(rows) == 1 else f"{len(rows)} arms"
        raise InputError(
            f"{where}: experiment: '{first.experiment}' has {count}. "
            f"Give it 2 to {MAX_ARMS}, or remove it."
        )
    seen: dict[str, int] = {}
    for row in (row for row in rows if row.arm):
        if (line := seen.setdefault(_key(row.arm), row.Index)) != row.Index:
            raise InputError(
                f"{source}: {row_name(source, line, row.Index)}: arm: '{row.arm:.60}' "
                "is there twice. Add up its rows, or tell them apart in `arm` or `outcome`."
            )
    # Exports are often sorted by result, so their order is not kept.
    rows = sorted(rows, key=lambda row: derive_seed(first.experiment, row.arm or row.text))
    arms = {row.arm or str(number): row for number, row in enumerate(rows, 1)}
    controls = [arm for arm, row in arms.items() if FLAGS[row.control.lower()]]
    if len(controls) > 1 or len({bool(row.trials) for row in rows}) > 1:
        problem = "control: several arms are marked" if controls[1:] else "it mixes rates and means"
        raise InputError(f"{where}: {problem} in '{first.experiment}'. Keep one.")
    shown = Experiment(
        arms={arm: row.text or row.arm for arm, row in arms.items()},
        outcome=first.outcome,
        context=next((row.context for row in rows if row.context), ""),
        control=next(iter(controls), None),
    )
    truth = {arm: Outcome(row.value, row.se, row.trials) for arm, row in arms.items()}
    return Test(name, shown, truth, first.experiment)


def read_tests(
    source: TableSource, columns: Mapping[str, str] | None = None
) -> tuple[list[Test], list[Test]]:
    """The test cases and the development cases. `columns` names the column of any field."""
    rows = _read(source, list(NAMES), columns or {})
    refuse_rows(source, (rows["arm"] == "") & (rows["text"] == ""), "give the `arm` or its `text`.")
    # A control column may name the control arm, in place of marking it.
    named = ~rows["control"].str.lower().isin(FLAGS)
    is_arm = rows["control"].map(_key) == rows["arm"].map(_key)
    exists = is_arm.groupby([rows["experiment"], rows["control"]]).transform("any")
    refuse_rows(source, named & ~exists, "control: give true or false, or the control arm's name.")
    rows["control"] = rows["control"].mask(named, is_arm.astype(str))
    refuse_rows(source, ~rows["split"].str.lower().isin(SPLITS), "split: give dev or test.")
    arms: dict[str, dict[str, list[Any]]] = {}
    for row in _measured(source, rows).itertuples():
        arms.setdefault(_key(row.experiment), {}).setdefault(_key(row.outcome), []).append(row)
    parts: tuple[list[Test], list[Test]] = [], []
    for outcomes in arms.values():
        in_dev = any(
            SPLITS[row.split.lower()] for arm_rows in outcomes.values() for row in arm_rows
        )
        experiment = next(iter(outcomes.values()))[0].experiment
        for arm_rows in outcomes.values():
            name = f"{experiment} | {arm_rows[0].outcome}" if len(outcomes) > 1 else experiment
            parts[in_dev].append(
                _test(source, name, [r._replace(experiment=experiment) for r in arm_rows])
            )
    return parts


def read_predictions(source: TableSource, tests: Sequence[Test]) -> Iterator[tuple[str, Any]]:
    """Each prediction's place in the file, and its fields as `predictions.jsonl` has them.

    An arm is named by its name or its text. A row with no outcome stands for all of them.
    """
    rows = _read(source, ["experiment", "arm", "text", "outcome", "value", "predictor", "seed"], {})
    if (values := numbers(rows["value"], source)).isna().all():
        raise InputError(f"{source}: value: missing. Give each arm's predicted outcome or score.")
    index: dict[str, list[Test]] = {}
    for test in tests:
        index.setdefault(_key(test.cluster), []).append(test)
    made: dict[tuple[str, str, str], tuple[str, Test, dict[str, float]]] = {}
    for row in rows.assign(value=values).itertuples():
        where = place(source, row.Index)
        if not (outcomes := index.get(_key(redacted(row.experiment)))):
            hint = suggest(row.experiment, (test.cluster for test in tests))
            raise InputError(f"{where}: experiment: '{row.experiment}' is unknown. {hint}")
        if not (
            fitting := [t for t in outcomes if _key(row.outcome) in ("", _key(t.stimulus.outcome))]
        ):
            hint = suggest(row.outcome, (test.stimulus.outcome for test in outcomes))
            raise InputError(f"{where}: outcome: '{row.outcome}' is unknown. {hint}")
        for test in fitting:
            arm = _arm(test.stimulus, row.arm or row.text, where)
            given = made.setdefault((test.id, row.predictor, row.seed), (where, test, {}))[2]
            if arm in given:
                raise InputError(f"{where}: arm: '{arm}' is predicted twice. Add a `seed` column.")
            given[arm] = row.value
    for (case, predictor, seed), (where, test, given) in made.items():
        keys = {"case": case, "predictor": predictor, "seed": seed}
        fields = {key: value for key, value in keys.items() if value}
        if len(given) == len(test.truth) and not np.isnan(list(given.values())).any():
            yield where, fields | {"prediction": given}
        else:
            yield where, fields | {"status": "failed", "error": INCOMPLETE}


def _arm(experiment: Experiment, given: str, where: str) -> str:
    """Texts that differ only in letter case can be rival arms, so an exact match comes first."""
    spellings: list[Callable[[str], str]] = [str, _key]
    for spelt, names in product(spellings, [[*experiment.arms], [*experiment.arms.values()]]):
        pairs = zip(experiment.arms, names, strict=True)
        if len(fitting := [arm for arm, name in pairs if spelt(name) == spelt(given)]) == 1:
            return fitting[0]
    raise InputError(f"{where}: arm: '{given:.60}' is unknown. {suggest(given, experiment.arms)}")
