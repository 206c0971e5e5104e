"""The metrics of effect sizes, for the predictors whose values are on the outcome's scale."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.metric import directions_of
from simkit.core.trials import Trial
from simkit.stats.pooled import contrast_pooled, summarize_pooled
from simkit.studies.experiments.data import Test
from simkit.studies.experiments.metrics import OF_EFFECTS

ESTIMATES: dict[str, Any] = {metric.name: metric.score for metric in OF_EFFECTS}
IN_UNITS = ["estimate", "difference", "low", "high", "low90", "high90", "sd", "margin"]


def looks_on_scale(trials: Sequence[Trial], tests: Mapping[str, Test]) -> bool:
    """Not if the values are probabilities of winning, or lie far from every real outcome."""
    predicted = [list(trial.prediction.values()) for trial in trials]
    if all(abs(sum(values) - 1) < 0.02 for values in predicted):
        return False
    real, ours = np.concatenate([tests[t.case].values for t in trials]), np.concatenate(predicted)
    reach = max(np.ptp(real), np.abs(real).max())
    return bool(real.min() - reach <= np.median(ours) <= real.max() + reach)


def units_of(tests: Iterable[Test]) -> pd.Series:
    """By case, what its values are divided by so that each outcome counts alike: 1 if only one.

    It is the root mean square of that outcome's effects and standard errors. The errors keep an
    outcome that few tests have from being divided by nearly nothing.
    """
    rows = {}
    for test in tests:
        se, trials = np.array([[arm.se, arm.trials] for arm in test.truth.values()]).T
        square = np.mean(test.effects(test.values) ** 2) + np.mean(se**2)
        rows[test.id] = {"kind": f"{test.stimulus.outcome} {trials.all()}", "square": square}
    kinds = pd.DataFrame.from_dict(rows, orient="index").groupby("kind")["square"]
    return kinds.transform("mean").replace(0, 1) ** (0.5 if kinds.ngroups > 1 else 0)


def effect_table(
    trials: Iterable[Trial], tests: Mapping[str, Test], units: pd.Series
) -> pd.DataFrame:
    """A row for each predictor and effect, on the mean of as many seeds as every predictor has."""
    seeds: dict[tuple[str, str], list[list[float]]] = {}
    for trial in trials:
        own = seeds.setdefault((trial.predictor, trial.case), [])
        own += [] if trial.error else [list(trial.prediction.values())]
    most = pd.Series({key: len(own) for key, own in seeds.items()}, dtype=int)
    fewest, rows = max(most.groupby(level=0).max().min(), 1) if seeds else 1, []
    for (name, case), own in seeds.items():
        test = tests[case]
        predicted = np.mean(own[:fewest], axis=0) if own else test.values * np.nan
        arms = [arm for arm in test.truth if arm != test.stimulus.control]
        sides = (test.effects(values) / units[case] for values in (predicted, test.values))
        rows += [(name, case, test.cluster, *row) for row in zip(arms, *sides, strict=True)]
    return pd.DataFrame(rows, columns=["predictor", "case", "cluster", "arm", "predicted", "real"])


def typical_effect(tests: Iterable[Test], units: pd.Series) -> float:
    """The root mean square of the real effects."""
    effects = np.concatenate([test.effects(test.values) / units[test.id] for test in tests])
    return float(np.sqrt(np.mean(effects**2))) or 1.0


def _standardised(effects: pd.DataFrame, unit: float) -> pd.DataFrame:
    """As `simkit.stats.pooled` takes it, whose intervals assume a scale of about 1."""
    scaled = {name: effects[name] / unit for name in ("predicted", "real")}
    rows = effects["case"] + " | " + effects["arm"]
    return effects.assign(**scaled, case=rows, task="", failed=effects["predicted"].isna())


def _restored(table: pd.DataFrame, effects: pd.DataFrame, unit: float) -> pd.DataFrame:
    """In the outcome's units again, and with sample sizes that count cases."""
    table.loc[table["metric"] == "effect_rmse", table.columns.intersection(IN_UNITS)] *= unit
    per_case = len(effects) / len(effects.drop_duplicates(["predictor", "case"]))
    table["n"] = (table["n"] / per_case).round().astype(int)
    if "sd" in table:
        table["sd"] /= np.sqrt(per_case)
    return table


def summarize_effects(effects: pd.DataFrame, unit: float) -> pd.DataFrame:
    summary = _restored(summarize_pooled(_standardised(effects, unit), ESTIMATES), effects, unit)
    bounded = summary["metric"] == "effect_correlation"
    summary.loc[bounded, ["low", "high"]] = summary.loc[bounded, ["low", "high"]].clip(-1, 1)
    return summary


def contrast_effects(
    effects: pd.DataFrame, unit: float, baseline: str, margins: Mapping[str, float]
) -> pd.DataFrame:
    directions = directions_of(OF_EFFECTS)
    tested = {name: ESTIMATES[name] for name in directions}
    margins = {**margins, "effect_rmse": margins["effect_rmse"] / unit}
    terms = tested, directions, baseline, margins, _assume
    contrasts = _restored(contrast_pooled(_standardised(effects, unit), *terms), effects, unit)
    for (_, metric), kept in contrasts.attrs["kept"].items():
        for extreme in kept["extremes"] if metric == "effect_rmse" else ():
            extreme |= {name: extreme[name] * unit for name in IN_UNITS if name in extreme}
    return contrasts[contrasts["p"].notna()]


def _assume(rows: pd.DataFrame, right: bool) -> pd.DataFrame:
    """Each failed prediction as the real effect, or as its opposite."""
    filled = rows["predicted"].fillna(rows["real"] * (1 if right else -1))
    return rows.assign(predicted=filled, failed=False)
