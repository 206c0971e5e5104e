"""Intervals from replicate weights, for samples of respondents.

Every statistic is an array whose first row is the estimate, and whose others are its resamples.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import stats

REPLICATES = 400
UNKNOWN = {"estimate": math.nan, "low": math.nan, "high": math.nan}


def first_of_cluster(clusters: np.ndarray | None) -> np.ndarray | slice:
    """An index that gives each row its cluster's first, or itself where there are no clusters."""
    if clusters is None:
        return slice(None)
    first, position = np.unique(clusters, return_index=True, return_inverse=True)[1:]
    return first[position]


def replicate_weights(
    weights: np.ndarray, rng: np.random.Generator, clusters: np.ndarray | None = None
) -> np.ndarray:
    """The weights as given, then under each draw of the Bayesian bootstrap. Rows sum to 1.

    The people of one cluster share their draws.
    """
    draws = rng.standard_exponential((REPLICATES + 1, len(weights)))[:, first_of_cluster(clusters)]
    draws[0] = 1
    draws *= weights
    draws /= draws.sum(axis=1, keepdims=True)
    return np.asfortranarray(draws)  # so that some people's draws are quick to take


def net_of_noise(products: np.ndarray) -> np.ndarray:
    """A sum of squares or products, minus the part that sampling noise adds to it.

    Resampling adds that part a second time, which measures it.
    """
    estimate = 2 * products[0] - products[1:].mean(axis=0)
    return np.concatenate([[estimate], products[1:] - products[1:].mean(axis=0) + estimate])


@lru_cache(maxsize=256)
def _critical(n: float) -> float:
    """The Bayesian bootstrap understates a variance by (n − 1) / (n + 1)."""
    return stats.t.ppf(0.975, n - 1) * math.sqrt((n + 1) / (n - 1)) if n > 1 else math.nan


def t_interval(
    values: np.ndarray, n: float, bounds: tuple[float, float] = (-math.inf, math.inf)
) -> dict[str, float]:
    """Estimate, low and high, for `n` effective people.

    A pseudo-observation on a scale of 1 gives width to a sample with no variation.
    """
    if not np.isfinite(values).all():
        return dict(UNKNOWN)
    reach = _critical(n) * math.hypot(values[1:].std(), 1 / (n + 1))
    ends = np.clip([values[0], values[0] - reach, values[0] + reach], *bounds)
    return dict(zip(UNKNOWN, map(float, ends), strict=True))


def p_above_zero(values: np.ndarray, n: float, pseudo: float = 0) -> float:
    """The one-sided p-value that goes with those intervals, for `n` effective people."""
    error = math.hypot(values[1:].std(), pseudo, 1e-12) * math.sqrt((n + 1) / max(n - 1, 1e-9))
    return float(stats.t.sf(values[0] / error, n - 1)) if n > 1 else 1.0


def ratio_interval(above: np.ndarray, below: np.ndarray, n: float) -> dict[str, float]:
    """Fieller's interval of a ratio. It has no ends where the denominator may be zero."""
    if not (np.isfinite([above, below]).all() and np.any(below) and n > 1):
        return dict(UNKNOWN)
    sides = np.array([above[0], below[0]])
    (c, b), (_, a) = np.outer(sides, sides) - _critical(n) ** 2 * np.cov(above[1:], below[1:])
    ratio = sides[0] / sides[1] if sides[1] > 0 else math.nan
    if a <= 0 or sides[1] <= 0:
        return {"estimate": ratio, "low": -math.inf, "high": math.inf}
    reach = math.sqrt(max(b**2 - a * c, 0))
    return {"estimate": ratio, "low": (b - reach) / a, "high": (b + reach) / a}


def size_ratio(ours: np.ndarray, theirs: np.ndarray, n: float) -> dict[str, float]:
    """The root of the ratio of two sums of squares, each net of noise.

    Where the denominator may be zero there is no upper end, but there can still be a lower one.
    """
    found = ratio_interval(ours, theirs, n)
    if found["high"] == math.inf and (inverse := ratio_interval(theirs, ours, n))["high"] > 0:
        found["low"] = 1 / inverse["high"]
    return {end: float(np.sqrt(np.maximum(value, 0))) for end, value in found.items()}


def familywise_p(observed: np.ndarray, null: np.ndarray) -> np.ndarray:
    """For each column, how often the most extreme column of a null draw is as large as it is.

    This is Westfall and Young's adjustment, on standardised values.
    """
    centre, spread = null.mean(axis=0), null.std(axis=0) + 1e-12
    largest = ((null - centre) / spread).max(axis=1)
    beyond = largest[:, None] >= (observed - centre) / spread
    return (beyond.sum(axis=0) + 1) / (len(null) + 1)
