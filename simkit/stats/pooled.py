"""Intervals and contrasts for metrics of a whole sample: computed within a task, pooled by size.

The table has a row for each case and predictor, with columns case, predictor, task, cluster and
failed, and whatever the metrics read. A metric takes one task's rows and weights (resamples × rows,
each resample summing to 1), and returns a value for each resample, or NaN where it has none.

Clusters get Dirichlet weights, as in `bootstrap`, and keep them from task to task. A resample thus
never loses an arm or a subgroup. The tasks themselves are held fixed.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from simkit.stats.bootstrap import percentile_interval
from simkit.stats.ranks import MIN_CASES_TO_TEST, RESAMPLES
from simkit.stats.table import check_baseline, margin_of
from simkit.stats.verdicts import SUMMARY, decide, failure_rates, reading_of_draws

# Noise inflates a distance near zero 1 / (√2 − 1) times as much as resampling inflates it again.
NOISE_FACTOR = 2.41
# An absolute error folds at zero, so resamples near there vary less than samples do. Widening a
# difference of two by this much keeps the level, as benchmarks/error_rates.py measures.
FOLDING = 1.2

Metric = Callable[[pd.DataFrame, np.ndarray], np.ndarray]
Assume = Callable[[pd.DataFrame, bool], pd.DataFrame]


class Weights:
    """One set of resamples for a table. The first row weighs all alike, and gives the estimate."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._clusters = pd.Index(sorted(set(table["cluster"])))
        shape = (len(self._clusters), RESAMPLES + 1)
        self._draws = np.random.default_rng(0).standard_exponential(shape)
        self._draws[:, 0] = 1

    def of(self, rows: pd.DataFrame) -> np.ndarray:
        draws = self._draws[self._clusters.get_indexer(rows["cluster"])]
        return (draws / draws.sum(axis=0)).T


def _centred(values: np.ndarray, clusters: int) -> np.ndarray:
    """The resamples, moved onto the estimate and widened as a t interval is for few clusters.

    Noise adds to a distance, and adds again in each resample, which would shift the interval. A
    pseudo-observation at either end of a scale of 1 gives width to a sample with no variation.
    """
    few = np.sqrt((clusters + 1) / (clusters - 1))
    few *= stats.t.ppf(0.975, clusters - 1) / stats.norm.ppf(0.975)
    pseudo = np.random.default_rng(1).laplace(size=len(values) - 1) / (clusters + 1)
    return values[0] + few * (values[1:] - values[1:].mean()) + pseudo


def interval_of(values: np.ndarray, clusters: int) -> dict[str, float]:
    """Estimate, low and high, from a metric's value under each row of `Weights`."""
    if clusters < MIN_CASES_TO_TEST:
        return {"estimate": values[0], "low": np.nan, "high": np.nan}
    low, high = percentile_interval(_centred(values, clusters), values[0])
    return {"estimate": values[0], "low": low, "high": high}


def _pool(
    sides: list[pd.DataFrame], metrics: Mapping[str, Metric], weights: Weights
) -> dict[str, tuple[np.ndarray, int, int]]:
    """Each metric's values for each side, cases and clusters, on the cases that all finished."""
    done = set.intersection(*(set(rows.loc[~rows["failed"], "case"]) for rows in sides))
    kept = [rows[rows["case"].isin(done)].sort_values("case").groupby("task") for rows in sides]
    parts: dict[str, list[tuple[np.ndarray, pd.Series]]] = {name: [] for name in metrics}
    for task, first in kept[0]:
        drawn, own = weights.of(first), [side.get_group(task) for side in kept]
        for name, metric in metrics.items():
            values = np.array([metric(rows, drawn) for rows in own])
            if not np.isnan(values[:, 0]).any():
                parts[name].append((values, first["cluster"]))
    pooled = {}
    for name, found in parts.items():
        if found:
            sizes = [len(clusters) for _, clusters in found]
            mean = np.average([values for values, _ in found], axis=0, weights=sizes)
            pooled[name] = (mean, sum(sizes), pd.concat(c for _, c in found).nunique())
    return pooled


def summarize_pooled(table: pd.DataFrame, metrics: Mapping[str, Metric]) -> pd.DataFrame:
    """Rows like those of `summarize`. `n` counts the cases of the tasks that have the metric."""
    weights, summary = Weights(table), []
    for name, rows in table.groupby("predictor", sort=False):
        pooled = _pool([rows], metrics, weights)
        for metric in metrics:
            row = {"predictor": name, "metric": metric, "n": 0}
            if metric in pooled:
                (values,), row["n"], clusters = pooled[metric]
                row |= interval_of(values, clusters)
                if values.min() >= 0:  # a distance, say, whose interval must not pass zero
                    inflation = NOISE_FACTOR * max(values[1:].mean() - values[0], 0)
                    row["low"] = np.maximum(row["low"] - inflation, 0.0)
            summary.append(row)
    return pd.DataFrame(summary, columns=SUMMARY)


def by_task(table: pd.DataFrame, metrics: Mapping[str, Metric]) -> pd.DataFrame:
    """Each metric's value in each task: task, predictor, metric, value and n."""
    found = []
    for keys, rows in table[~table["failed"]].groupby(["task", "predictor"], sort=False):
        even = np.full((1, len(rows)), 1 / len(rows))
        found += [(*keys, name, f(rows, even)[0], len(rows)) for name, f in metrics.items()]
    return pd.DataFrame(found, columns=["task", "predictor", "metric", "value", "n"])


def contrast_pooled(
    table: pd.DataFrame,
    metrics: Mapping[str, Metric],
    directions: Mapping[str, str],
    baseline: str,
    margin: float | Mapping[str, float] = 0.05,
    assume: Assume | None = None,
) -> pd.DataFrame:
    """Rows like those of `contrast`, on the cases and tasks where both sides have the metric.

    `assume(rows, right)` fills in failed rows at their best or worst, for the warning.
    """
    check_baseline(baseline, table)
    weights, contrasts = Weights(table), []
    theirs = table[table["predictor"] == baseline]
    for name, ours in table[table["predictor"] != baseline].groupby("predictor", sort=False):
        pooled = _pool([ours, theirs], metrics, weights)
        rates = failure_rates(pd.concat([ours, theirs]), name, baseline)
        extremes = []
        if assume and any(rates.values()):
            filled = [[assume(ours, right), assume(theirs, not right)] for right in (True, False)]
            extremes = [_pool(sides, metrics, weights) for sides in filled]
        for metric in metrics:
            terms = {"metric": metric, "baseline": baseline, "direction": directions[metric]}
            terms |= {"predictor": name, "margin": margin_of(metric, margin), **rates}  # type: ignore[dict-item]
            widen = FOLDING if directions[metric] == "lower" else 1.0
            measured = paired_reading(*pooled[metric], widen) if metric in pooled else {"n": 0}
            swayed = [paired_reading(*each[metric], widen) for each in extremes if metric in each]
            contrasts.append(terms | measured | {"extremes": swayed})
    return decide(pd.DataFrame(contrasts), None)


def paired_reading(values: np.ndarray, n: int, clusters: int, widen: float) -> dict[str, Any]:
    """The measured part of a contrast, from both sides' values under each row of `Weights`."""
    differences = (values[0] - values[1]).round(12)
    if clusters < MIN_CASES_TO_TEST:
        return {"difference": differences[0], "n": n}
    draws = differences[0] + widen * (_centred(differences, clusters) - differences[0])
    error = draws.std()
    p = 2 * stats.norm.sf(abs(differences[0]) / error) if error else float(not differences[0])
    return reading_of_draws(differences[0], draws, p, n) | {"clusters": clusters}
