"""From trials to tables of scores, and from those to intervals and contrasts."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core.metric import Metric
from simkit.core.trials import Trial
from simkit.report.sentences import FEW_CASES
from simkit.stats.verdicts import SUMMARY

SCORES = ["case", "predictor", "seed", "metric", "value", "direction", "cluster", "status"]
RANKS = [*SCORES[:4], "predicted", "true", "platform", "topic", "cluster", "status"]


@dataclass(frozen=True)
class Scored:
    """`scores` and `ranks` are the tables that `simkit.stats` takes, for means and for ρ."""

    trials: list[Trial]
    scores: pd.DataFrame
    ranks: pd.DataFrame


def score_row(trial: Trial, case: Any, metric: Metric, value: float | None) -> dict[str, Any]:
    """A row of either table. A trial that has no finite value counts as failed on that metric."""
    missing = value is None or not math.isfinite(value)
    row = {"case": trial.case, "predictor": trial.predictor, "seed": trial.seed}
    row |= {"metric": metric.name, "direction": metric.direction}
    row |= {"cluster": case.cluster or trial.case, "status": "failed" if missing else "ok"}
    number = math.nan if value is None or missing else float(value)
    if metric.estimator == "mean":
        return row | {"value": number}
    about = {name: getattr(case, name, "") for name in ("platform", "topic")}
    return row | about | {"predicted": number, "true": metric.score and metric.score(case.truth)}


def score_tables(rows: Sequence[Mapping[str, Any]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `scores` and `ranks` tables that hold those rows."""
    return (
        pd.DataFrame([row for row in rows if "value" in row], columns=SCORES),
        pd.DataFrame([row for row in rows if "true" in row], columns=RANKS),
    )


def bounds_by_name(metrics: Iterable[Metric]) -> dict[str, tuple[float, float]]:
    return {metric.name: metric.bounds for metric in metrics}


def summarize(scored: Scored, metrics: Iterable[Metric]) -> pd.DataFrame:
    """Every metric of every predictor, with a 95% confidence interval."""
    tables = [stats.summarize(scored.scores, bounds_by_name(metrics))] if len(scored.scores) else []
    tables += [stats.summarize_rho(scored.ranks)] if len(scored.ranks) else []
    return pd.concat(tables or [pd.DataFrame(columns=SUMMARY)], ignore_index=True)


def compare(
    scores: pd.DataFrame,
    ranks: pd.DataFrame,
    metrics: Iterable[Metric],
    baseline: str,
    margins: Mapping[str, float],
    primary: tuple[str, str] | None = None,
) -> pd.DataFrame:
    """Everyone against `baseline` on every metric that has a margin, as one family."""
    scores, ranks = (t[t["metric"].isin(margins)] for t in (scores, ranks))
    tables = []
    if baseline in set(scores["predictor"]):
        tables.append(stats.contrast(scores, baseline, margins, bounds=bounds_by_name(metrics)))
    if baseline in set(ranks["predictor"]):
        tables.append(stats.contrast_rho(ranks, baseline, margins))
    tested = {pair for t in tables for pair in zip(t["predictor"], t["metric"], strict=True)}
    return stats.combine(tables, primary if primary in tested else None)


def unequal_terms(scored: Any, metrics: Iterable[Metric], controls: Collection[str]) -> list[str]:
    """Cautions about unequal numbers of seeds, and about predictions too good to be true."""
    rows, found = pd.concat([scored.scores, getattr(scored, "ranks", None)]), []
    rows = rows[~rows["predictor"].isin(controls)]
    seeds = rows.groupby("predictor", sort=False)["seed"].nunique()
    if seeds.nunique() > 1:
        counts = ", ".join(f"{name} {count}" for name, count in seeds.items())
        found.append(
            f"The numbers of seeds differ ({counts}). Averaging more seeds raises a correlation, "
            "so contrasts of correlations use as many on each side."
        )
    best = {m.name: m.bounds[m.direction == "higher"] for m in metrics if m.direction}
    own = scored.scores[scored.scores["metric"].isin(best)].query("predictor not in @controls")
    perfect = ((own["value"] - own["metric"].map(best).astype(float)).abs() < 1e-5).groupby(
        own["predictor"]
    )
    if len(own["case"].unique()) >= FEW_CASES and (
        names := list(perfect.all().loc[lambda p: p].index)
    ):
        found.append(
            f"{', '.join(names)}: perfect on every case. Check that the truth has not leaked."
        )
    return found
