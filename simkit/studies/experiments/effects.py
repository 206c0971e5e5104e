"""The metrics of effect sizes, for the predictors whose values are on the outcome's scale."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simkit.core.estimators import Pooled, per_case
from simkit.core.scoring import Metric, Scored
from simkit.core.trials import Trial
from simkit.studies.experiments.data import Test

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


def _assume(rows: pd.DataFrame, right: bool) -> pd.DataFrame:
    """Each failed prediction as the real effect, or as its opposite."""
    filled = rows["predicted"].fillna(rows["real"] * (1 if right else -1))
    return rows.assign(predicted=filled, failed=False)


@dataclass(frozen=True)
class Effects(Pooled):
    """Pools effects in units of the typical one, since the intervals assume a scale of about 1."""

    def rows(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        effects, unit = scored.table("effects"), scored.facts["typical_effect"]
        scaled = {name: effects[name] / unit for name in ("predicted", "real")}
        rows = effects["case"] + " | " + effects["arm"]
        return effects.assign(**scaled, case=rows, task="", failed=effects["predicted"].isna())

    def margins(self, scored: Scored) -> Mapping[str, float]:
        scaled = scored.margins["effect_rmse"] / scored.facts["typical_effect"]
        return scored.margins | {"effect_rmse": scaled}

    def summarize(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        summary = _restored(super().summarize(scored, metrics), scored)
        bounded = summary["metric"] == "effect_correlation"
        summary.loc[bounded, ["low", "high"]] = summary.loc[bounded, ["low", "high"]].clip(-1, 1)
        return summary

    def contrast(self, scored: Scored, metrics: Sequence[Metric], baseline: str) -> pd.DataFrame:
        contrasts = _restored(super().contrast(scored, metrics, baseline), scored)
        unit = scored.facts["typical_effect"]
        for (*_, metric), kept in contrasts.attrs["kept"].items():
            for extreme in kept["extremes"] if metric == "effect_rmse" else ():
                extreme |= {name: extreme[name] * unit for name in IN_UNITS if name in extreme}
        return contrasts[contrasts["p"].notna()]


def _restored(table: pd.DataFrame, scored: Scored) -> pd.DataFrame:
    """In the outcome's units again, and with sample sizes that count cases."""
    effects, columns = scored.table("effects"), table.columns.intersection(IN_UNITS)
    table.loc[table["metric"] == "effect_rmse", columns] *= scored.facts["typical_effect"]
    return per_case(table, len(effects) / len(effects.drop_duplicates(["predictor", "case"])))


def _moments(rows: pd.DataFrame, weights: np.ndarray) -> Sequence[np.ndarray]:
    """The covariance of predicted and real effects, and their variances, or NaN for a constant."""
    x, y = (rows[name].to_numpy() for name in ("predicted", "real"))
    moments = [
        weights @ (a * b) - (weights @ a) * (weights @ b) for a, b in [(x, y), (x, x), (y, y)]
    ]
    return moments if min(np.ptp(x), np.ptp(y)) > 1e-9 else [np.full(len(weights), np.nan)] * 3


def effect_correlation(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """Pearson's r between predicted and real effects."""
    both, ours, real = _moments(rows, weights)
    return both / np.sqrt(ours * real)


def effect_slope(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """Of real on predicted effects. Under 1, the predicted ones are too large."""
    both, ours, _ = _moments(rows, weights)
    return both / ours


def effect_rmse(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """The root mean square error of the effects."""
    return np.sqrt(weights @ ((rows["predicted"] - rows["real"]) ** 2).to_numpy())


_POOLED: dict = {"estimator": Effects("effects", _assume), "can_lead": False}
OF_EFFECTS = (
    Metric(
        "effect_correlation",
        "higher",
        effect_correlation,
        margin=0.1,
        chance=0,
        description="Pearson's r between the predicted and the real effects.",
        **_POOLED,
    ),
    Metric(
        "effect_slope",
        None,
        effect_slope,
        description="Real effects regressed on predicted ones. 1 is best; under 1, they are too "
        "large.",
        **_POOLED,
    ),
    Metric(
        "effect_rmse",
        "lower",
        effect_rmse,
        label="effect RMSE",
        description="The root mean square error of the predicted effects.",
        **_POOLED,
    ),
)
