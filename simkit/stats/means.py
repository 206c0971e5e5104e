"""Intervals and paired contrasts for metrics that are means of per-case scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from simkit.stats.bootstrap import (
    UNBOUNDED,
    Bounds,
    Resamples,
    Sample,
    bounds_that_hold,
    percentile_interval,
    scale_of,
    tail_p,
)
from simkit.stats.table import (
    bounds_of,
    by_case,
    checked,
    direction_of,
    head_starts,
)
from simkit.stats.verdicts import SUMMARY, Primary, contrast_each, reading

STEADY = 0.05


def summarize(scores: pd.DataFrame, bounds: Mapping[str, Bounds] | None = None) -> pd.DataFrame:
    """Gives each predictor's mean on each metric, with a 95% confidence interval by bootstrap.

    Seeds are averaged within a case, and then cases, or clusters, are resampled.

    Args:
        scores: A table with the columns `case`, `predictor`, `metric` and `value`, and optionally
            `seed`, `direction`, `cluster` and `status`.
        bounds: By metric, the least and the most that a case can score.

    Returns:
        A row for each `predictor` and `metric`, with `estimate`, `low`, `high` and `n` cases.

    Example:
        >>> stats.summarize(simkit.load_run("outputs/reference/polls").scores)
    """
    summary = []
    for metric, rows in checked(scores).groupby("metric", sort=False):
        for name, values in by_case(rows).items():
            interval = mean_interval(values, bounds_of(metric, bounds))
            summary.append({"predictor": name, "metric": metric, **interval})
    return pd.DataFrame(summary, columns=SUMMARY)


def mean_interval(values: pd.Series, bounds: Bounds = UNBOUNDED) -> dict[str, float]:
    """Estimate, low, high and n, from one value a case, indexed by cluster."""
    if not values.notna().any():
        return {"n": 0}
    sample = Sample.of(values)
    seen = (sample.means.min(), sample.means.max())
    ends = scale_of(values.to_numpy(), bounds) if sample.mostly_tied else seen
    low, high = Resamples(sample).interval(ends, bounds=bounds_that_hold(values.to_numpy(), bounds))
    return {"estimate": sample.mean, "low": low, "high": high, "n": sample.n}


def contrast(
    scores: pd.DataFrame,
    baseline: str = "single_llm",
    margin: float | Mapping[str, float] = 0.05,
    primary: Primary = None,
    bounds: Mapping[str, Bounds] | None = None,
) -> pd.DataFrame:
    """Compares each predictor with a baseline on each metric, paired by case.

    Args:
        scores: A table as for `summarize`. An optional `head_start`, which is what a case's design
            alone gives a prediction, is subtracted from its `value`.
        baseline: The predictor that the others are compared with.
        margin: The smallest difference that matters, for the equivalence test and the sample size.
            It is one number, or one for each metric.
        primary: A (predictor, metric) pair that is tested unadjusted. The other contrasts share a
            Holm correction.
        bounds: By metric, the least and the most that a case can score.

    Returns:
        A row for each contrast, with its `difference` (the predictor's mean minus the baseline's),
        the 95% confidence interval in `low` and `high`, the p-values `p` and `p_adjusted`, the
        `verdict`, and the sample size that would settle it, `cases_needed`.

    Example:
        >>> scores = simkit.load_run("outputs/reference/polls").scores
        >>> stats.contrast(scores, baseline="single_llm", margin=0.02)
    """

    def measure(rows: pd.DataFrame, name: str) -> dict[str, Any]:
        terms = (name, baseline, bounds_of(metric := rows["metric"].iloc[0], bounds))
        measured = _paired(rows, *terms) | {"extremes": _extremes(rows, *terms)}
        return measured | {"direction": direction_of(metric, rows)}

    rows = checked(scores)
    rows["value"] -= head_starts(scores)
    return contrast_each(rows, baseline, margin, primary, measure)


def _paired(rows: pd.DataFrame, name: str, baseline: str, bounds: Bounds) -> dict[str, Any]:
    both = by_case(rows).reindex(columns=[name, baseline]).dropna()
    if both.empty:
        return {"n": 0}
    sample = Sample.of(both[name] - both[baseline])
    if len(sample.means) < 2:
        return {"difference": sample.mean, "n": sample.n}

    # `reach` is how far apart the two could be on a case that this sample happens to lack.
    scores = both.to_numpy()
    bounded = np.isfinite(bounds).all()
    low, high = (
        scale_of(scores, bounds) if sample.mostly_tied or bounded else (scores.min(), scores.max())
    )
    reach = high - low
    # Scores that hardly vary come of an outcome that hardly varies, and say nothing of a rare one.
    sparse = sample.mostly_tied or (bounded and np.ptp(scores, axis=0).max() < STEADY * reach)
    ends = (-reach, reach) if sparse else (sample.means.min(), sample.means.max())
    resamples = Resamples(sample)
    error, freedom = sample.t_terms
    t = abs(sample.mean) / error if error else np.inf if sample.mean else 0.0
    # The t test is too bold on sparse differences and the bootstrap on few cases: both must agree.
    p = max(2 * stats.t.sf(t, freedom), tail_p(resamples.means(ends)))
    if not error:
        p = max(p, 0.5 ** (len(sample.means) - 1))  # with no spread, only the sign test is left
    widest = np.ptp(bounds_that_hold(scores, bounds))
    # Equivalence must survive an unseen case on which the two are as far apart as can be, and an
    # unseen cluster whose cases all differ by twice as much as any case did.
    unseen = percentile_interval(resamples.means((-reach, reach), weight=1), sample.mean, 0.90)
    furthest = reach if sparse else min(2 * np.ptp(scores, axis=1).max(), reach)
    low90, high90 = resamples.interval((-furthest, furthest), 0.90, (-widest, widest))
    return reading(
        sample.mean,
        resamples.interval(ends, 0.95, (-widest, widest)),
        (max(min(low90, unseen[0]), -widest), min(max(high90, unseen[1]), widest)),
        p=p,
        n=sample.n,
        sd=sample.standard_error * np.sqrt(sample.n),
        reach=reach if sparse else 0.0,
        clusters=sample.effective,
    )


def _extremes(rows: pd.DataFrame, name: str, baseline: str, bounds: Bounds) -> list[dict[str, Any]]:
    """The contrast again with failed trials scored at either extreme, opposite for each side."""
    if not rows["failed"].any() or rows["value"].isna().all():
        return []
    low, high = scale_of(rows["value"].to_numpy())
    ends = (min(low, bounds[0]), max(high, bounds[1])) if np.isfinite(bounds).all() else (low, high)
    readings = []
    for ours, theirs in (ends, ends[::-1]):
        assumed = np.where(rows["predictor"] == name, ours, theirs)
        filled = rows.assign(value=rows["value"].mask(rows["failed"], assumed))
        readings.append(_paired(filled, name, baseline, bounds))
    return readings
