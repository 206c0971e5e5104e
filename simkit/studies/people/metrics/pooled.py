"""Metrics that need a sample of people, and so are not means of scores.

Each takes one predictor's rows of the answer table for one task, and `weights`: resamples × people,
each row summing to 1. It returns a value for each resample, or NaN where the task has none.
Errors are in shares of people, or of a scale's range.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wasserstein_distance

from simkit.core.estimators import Pooled
from simkit.core.scoring import Metric
from simkit.stats import share_distance
from simkit.studies.people.metrics.answers import assume

BINS = 10
MIN_GROUP = 10
MIN_ARM = 5
BY_PEOPLE = Pooled("answers", assume)
TINY = 1e-11  # probabilities are stored to six places

Estimate = Callable[[pd.DataFrame, np.ndarray], np.ndarray]


def stack(rows: pd.DataFrame, column: str) -> np.ndarray:
    """A column of arrays as one array, with a row for each person."""
    return np.array(rows[column].tolist())


def relative(rows: pd.DataFrame, column: str = "predicted") -> np.ndarray:
    """Each value minus its fold's mean.

    A fold's own answers are missing from its fit, so fold means run against the truth: left in,
    they would give a constant a negative correlation. Unfitted predictors have a single fold.
    """
    values = pd.DataFrame(stack(rows, column))
    return (values - values.groupby(rows["fold"].to_numpy()).transform("mean")).to_numpy()


def _covariance(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights @ (a * b) - (weights @ a) * (weights @ b)).sum(axis=1)


def _varies(values: np.ndarray) -> bool:
    return bool(values.var(axis=0).sum() > TINY)


def _none(weights: np.ndarray) -> np.ndarray:
    return np.full(len(weights), np.nan)


def _size(gaps: np.ndarray) -> np.ndarray:
    """Of a gap along the last axis. With a column an option, each moved person shows twice."""
    return np.abs(gaps).sum(axis=-1) / min(gaps.shape[-1], 2)


def mean_within(members: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ (values * members[:, None]) / (weights @ members)[:, None]


def correlation(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """Pearson's r across people, between the expected answer and the real one."""
    x, y = relative(rows), relative(rows, "true")
    if not (_varies(x) and _varies(y)):
        return _none(weights)
    spread = _covariance(x, x, weights) * _covariance(y, y, weights)
    return _covariance(x, y, weights) / np.sqrt(spread)


def calibration_error(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """The gap between stated and real frequency, in ten bins of probability for each option."""
    if "odds" not in rows:
        return _none(weights)
    probabilities = stack(rows, "odds")
    misses = probabilities - np.eye(probabilities.shape[1])[rows["chosen"]]
    in_bin = np.eye(BINS)[bin_of(probabilities)]
    return _size(weights @ (misses[:, :, None] * in_bin).reshape(len(probabilities), -1))


def bin_of(probabilities: np.ndarray) -> np.ndarray:
    return np.minimum((probabilities * BINS).astype(int), BINS - 1)


def distance(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """Between predicted and real shares: total variation or, on a scale, earth mover's."""
    if "odds" not in rows:
        x, y = stack(rows, "predicted")[:, 0], stack(rows, "true")[:, 0]
        return np.array([wasserstein_distance(x, y, w, w) for w in weights])
    probabilities = stack(rows, "odds")
    real = weights @ np.eye(probabilities.shape[1])[rows["chosen"]]
    return share_distance(weights @ probabilities, real, rows["ordered"].any())


def sd_ratio(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """The spread of answers drawn from the predictions, over that of the real ones."""
    x, y = stack(rows, "predicted"), stack(rows, "true")
    if not _varies(y):
        return _none(weights)
    drawn = _covariance(x, x, weights) + weights @ rows["variance"].to_numpy(float)
    return np.sqrt(np.maximum(drawn, 0) / _covariance(y, y, weights))


def subgroups(rows: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """Each subgroup's name and members, if it and the rest have ten people or more."""
    for levels in stack(rows, "groups").T:
        for level, count in zip(*np.unique(levels, return_counts=True), strict=True):
            if level and MIN_GROUP <= count <= len(rows) - MIN_GROUP:
                yield str(level), (levels == level).astype(float)


def _over_subgroups(
    rows: pd.DataFrame, weights: np.ndarray, measure: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    groups = [members for _, members in subgroups(rows)]
    if not groups:
        return _none(weights)
    return np.average([measure(g) for g in groups], axis=0, weights=[g.sum() for g in groups])


def subgroup_error(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """How far a subgroup's predicted mean is from its real one, on average."""
    misses = stack(rows, "predicted") - stack(rows, "true")
    return _over_subgroups(rows, weights, lambda g: _size(mean_within(g, misses, weights)))


def gap_to_rest(members: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return mean_within(members, values, weights) - mean_within(1 - members, values, weights)


def exaggeration(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """A subgroup's predicted gap to everyone else, minus its real gap in that direction.

    A ratio of the two would flatter, since noise widens the real gaps of a small sample.
    """
    x, y = relative(rows), relative(rows, "true")

    def excess(members: np.ndarray) -> np.ndarray:
        predicted, real = gap_to_rest(members, x, weights), gap_to_rest(members, y, weights)
        return (np.sign(predicted) * (predicted - real)).sum(axis=1) / min(x.shape[1], 2)

    return _over_subgroups(rows, weights, excess) if _varies(x) else _none(weights)


def effects(rows: pd.DataFrame, column: str, weights: np.ndarray) -> dict[int, np.ndarray]:
    """Each arm's mean minus the first arm's, where both have five people or more."""
    values, arms = stack(rows, column), rows["arm"].to_numpy()
    means = {
        int(arm): mean_within((arms == arm).astype(float), values, weights)
        for arm, count in zip(*np.unique(arms, return_counts=True), strict=True)
        if count >= MIN_ARM
    }
    return {arm: mean - means[0] for arm, mean in means.items() if arm and 0 in means}


def effect_error(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """How far a predicted treatment effect is from the real one, on average over the arms."""
    predicted, real = effects(rows, "predicted", weights), effects(rows, "true", weights)
    errors = [_size(predicted[arm] - real[arm]) for arm in real]
    return np.mean(errors, axis=0) if errors else _none(weights)


def _mean_of(column: str) -> Estimate:
    return lambda rows, weights: weights @ rows[column].to_numpy(float)


def normalised(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """Accuracy as a share of that with which people's own retest predicts their answer."""
    ceiling = _mean_of("ceiling")(rows, weights)
    return _mean_of("accuracy")(rows, weights) / np.where(ceiling > 0, ceiling, np.nan)


def _pooled(estimate: Estimate, direction: Any, about: str, **terms: Any) -> Metric:
    """The metric that bears the function's name."""
    return Metric(
        estimate.__name__, direction, estimate, estimator=BY_PEOPLE, description=about, **terms
    )


# Tested alone, these name a false winner too often: see docs/people.md.
_population = partial(_pooled, margin=0.02, can_lead=False, of_population=True)


# Those with no direction get no verdict. Two are best in the middle, and noise adds to calibration
# error the more a predictor commits itself, so a test on it would reward hedging.
POOLED = (
    _pooled(
        correlation,
        "higher",
        "How well it knows who answers high and who low (Pearson's r).",
        bounds=(-1, 1),
        chance=0,
    ),
    _pooled(
        calibration_error,
        None,
        "The gap between stated probabilities and real frequencies. 0 is best.",
    ),
    _population(distance, "lower", "How far the predicted shares are from the real ones."),
    _population(sd_ratio, None, "The spread of predicted answers over the real one. 1 is best."),
    _population(subgroup_error, "lower", "How far a subgroup's predicted mean is from the real."),
    _population(exaggeration, None, "Predicted minus real gaps between groups. 0 is best."),
    _population(effect_error, "lower", "How far predicted treatment effects are from real ones."),
)
POPULATION = [metric.name for metric in POOLED if metric.of_population]
RETEST: dict[str, Estimate] = {
    "accuracy": _mean_of("accuracy"),
    "ceiling": _mean_of("ceiling"),
    "normalised": normalised,
}
