"""The bootstrap of a mean, padded so that it holds at thirty cases.

A plain percentile interval knows only the values that it saw: it is too narrow on skewed scores,
and has no width when all are alike. So each resample here takes one pseudo-observation beside the
real ones, at the low end in half the resamples and at the high end in the rest, and weighs the
cases with Dirichlet weights (Rubin's Bayesian bootstrap). On right-or-wrong scores the result is
the mid-p binomial interval.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

RESAMPLES = 10_000
FEW_CLUSTERS = 20
_CHUNK = 2_000_000

Bounds = tuple[float, float]
UNBOUNDED = (-np.inf, np.inf)


@dataclass(frozen=True)
class Sample:
    """The mean and size of each cluster. A case outside any cluster is a cluster of one."""

    means: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, values: pd.Series) -> "Sample":
        """From one value a case, indexed by cluster first. Missing values are left out."""
        values = values.dropna()
        cluster = pd.factorize(values.index.get_level_values(0))[0]
        sizes = np.bincount(cluster)
        # Rounding lets values that differ only by floating-point error count as tied.
        return cls((np.bincount(cluster, values.to_numpy()) / sizes).round(12), sizes)

    @property
    def n(self) -> int:
        return int(self.sizes.sum())

    @property
    def mean(self) -> float:
        return float(np.average(self.means, weights=self.sizes))

    @property
    def mostly_tied(self) -> bool:
        """Whether one value makes up half the sample, so that its spread says little."""
        return bool(2 * np.unique(self.means, return_counts=True)[1].max() >= len(self.means))

    @property
    def standard_error(self) -> float:
        """Of the mean, robust to clustering. With no clusters it is the usual sd / √n."""
        count = len(self.means)
        if count < 2:
            return np.nan
        residuals = self.sizes * (self.means - self.mean)
        return float(np.sqrt(count / (count - 1) * (residuals**2).sum()) / self.n)

    @property
    def effective(self) -> float:
        return effective_number(self.sizes)

    @property
    def t_terms(self) -> tuple[float, float]:
        """The standard error and the degrees of freedom for a t test.

        With few clusters the usual error is too small, most of all where one is large. The
        jackknife's is not, and the degrees of freedom follow the effective number.
        """
        count = len(self.means)
        if count < 2 or self.effective >= FEW_CLUSTERS:
            return self.standard_error, count - 1
        moves = self.sizes * (self.means - self.mean) / (self.n - self.sizes)
        return float(np.sqrt((count - 1) / count * (moves**2).sum())), max(self.effective - 1, 1)


def effective_number(sizes: np.ndarray) -> float:
    """How many equal clusters those of these sizes are worth (Kish)."""
    return float(sizes.sum() ** 2 / ((sizes**2).sum() or 1))


def scale_of(values: np.ndarray, bounds: Bounds = UNBOUNDED) -> Bounds:
    """How low and high an unseen score might be, when the seen ones hardly vary."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if low == high and -np.inf < bounds[0] <= low <= bounds[1] < np.inf:
        return bounds
    if low >= 0 and high <= 1:
        return max(0.0, min(bounds[0], low)), min(1.0, max(bounds[1], high))
    return (low, high) if low < high else (low - abs(low), high + abs(high))


class Resamples:
    """Resampled means of one sample, which can be padded with different ends."""

    def __init__(self, sample: Sample, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        # Identical clusters share one gamma weight, which also makes row order irrelevant.
        kinds, counts = np.unique(np.c_[sample.means, sample.sizes], axis=0, return_counts=True)
        sums = np.c_[kinds[:, 0] * kinds[:, 1], kinds[:, 1]]
        step = max(1, _CHUNK // len(kinds))
        shapes = [(min(step, RESAMPLES - i), len(kinds)) for i in range(0, RESAMPLES, step)]
        weighted = np.vstack([rng.standard_gamma(counts, shape) @ sums for shape in shapes])
        self._totals, self._weights = weighted.T
        self._pad = rng.standard_exponential(RESAMPLES)
        self._sample = sample

    def means(self, ends: tuple[float, float], weight: float | None = None) -> np.ndarray:
        """The pseudo-observation counts as `weight` cases, or else as an average cluster."""
        pad = self._pad * (weight or self._sample.sizes.mean())
        return (self._totals + pad * np.tile(ends, RESAMPLES // 2)) / (self._weights + pad)

    def interval(self, ends: Bounds, level: float = 0.95, bounds: Bounds = UNBOUNDED) -> Bounds:
        """With few clusters, the bootstrap's interval is widened to hold the t interval too."""
        mean = self._sample.mean
        low, high = percentile_interval(self.means(ends), mean, level)
        if len(self._sample.means) > 1 and self._sample.effective < FEW_CLUSTERS:
            error, freedom = self._sample.t_terms
            reach = error * stats.t.ppf((1 + level) / 2, freedom)
            low, high = min(low, mean - reach), max(high, mean + reach)
        return max(low, bounds[0]), min(high, bounds[1])


def percentile_interval(
    draws: np.ndarray, estimate: float, level: float = 0.95
) -> tuple[float, float]:
    """The central share `level` of the draws, stretched if need be to hold the estimate.

    For several rows of draws, it holds the interval of each.
    """
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=-1)
    return min(float(low.min()), estimate), max(float(high.max()), estimate)


def tail_p(draws: np.ndarray) -> float:
    """Two-sided p for "the true value is 0": the level at which the interval reaches 0."""
    rarer = min(np.count_nonzero(draws <= 0), np.count_nonzero(draws >= 0))
    return min(1.0, 2 * (rarer + 1) / (len(draws) + 1)) if rarer else 0.0


def resampled(
    statistic: Callable[..., float], *columns: ArrayLike, clusters: ArrayLike | None = None
) -> dict[str, float]:
    """Gives any statistic a 95% confidence interval, by a plain percentile bootstrap.

    Args:
        statistic: A function of the columns that returns a number.
        *columns: Arrays of one length.
        clusters: A label for each row. Rows that share one are resampled together.

    Returns:
        A dictionary of `estimate`, `low`, `high` and `n`.

    Example:
        >>> stats.resampled(np.median, [3, 1, 4, 1, 5, 9, 2, 6])
    """
    arrays = [np.asarray(column) for column in columns]
    keys = np.arange(len(arrays[0])) if clusters is None else np.asarray(clusters)
    members = list(pd.Series(keys).groupby(keys).indices.values())
    picks = np.random.default_rng(0).integers(len(members), size=(1000, len(members)))
    rows = (np.concatenate([members[i] for i in pick]) for pick in picks)
    draws = np.array([statistic(*(array[drawn] for array in arrays)) for drawn in rows])
    estimate, draws = statistic(*arrays), draws[~np.isnan(draws)]
    low, high = percentile_interval(draws, estimate) if len(draws) else (np.nan, np.nan)
    return {"estimate": estimate, "low": low, "high": high, "n": len(keys)}


def bounds_that_hold(values: np.ndarray, bounds: Bounds) -> Bounds:
    """Scores outside their supposed bounds, such as accuracy in percent, show them wrong."""
    inside = bounds[0] - 1e-9 <= np.nanmin(values) and np.nanmax(values) <= bounds[1] + 1e-9
    return bounds if inside else UNBOUNDED
