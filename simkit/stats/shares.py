"""Distances between two sets of shares, what sampling alone adds to them, and gaps between groups.

Shares lie along the last axis of an array, with one entry for each option.
"""

import math
import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from simkit.stats.bootstrap import effective_number

MIN_CLUSTERS = 3
# An option is seen to go unpicked only where this many cases offer it.
MIN_OFFERS = 5
_REFUSAL = re.compile(r"^\W*(refused?\b|declined? to|no answer|(prefer|rather) not|skipped).*")


def is_rare(share: float, options: int) -> bool:
    """Whether the share is under 5%, and under a quarter of an equal share."""
    return share * max(options, 5) < 0.25


class Unpicked:
    """The options that hardly anyone picks, such as "Refused", among cases' real shares.

    Options are matched by name, and every wording of a refusal counts as one.
    """

    def __init__(self, cases: Iterable[Mapping[str, float]]) -> None:
        rows = [(self._kind(name), own[name], len(own)) for own in cases for name in own]
        kinds = pd.DataFrame(rows, columns=["kind", "share", "options"]).groupby("kind")
        means = kinds.mean()[kinds.size() >= MIN_OFFERS].itertuples()
        self._shares = {kind: share for kind, share, options in means if is_rare(share, options)}

    @staticmethod
    def _kind(option: str) -> str:
        return _REFUSAL.sub("refused", option.strip().casefold())

    def among(self, options: Iterable[str]) -> dict[str, float]:
        """The mean share of each of those options that goes unpicked."""
        return {o: self._shares[self._kind(o)] for o in options if self._kind(o) in self._shares}

    def chance(self, options: Iterable[str]) -> dict[str, float]:
        """What knowing nothing predicts: equal shares for the options that people do pick."""
        return with_fixed(equal := dict.fromkeys(options, 1.0), self.among(equal))


def with_fixed(shares: Mapping[str, float], fixed: Mapping[str, float]) -> dict[str, float]:
    """The `fixed` shares, and the others scaled to fill what those leave."""
    if not (others := sum(share for option, share in shares.items() if option not in fixed)):
        return dict.fromkeys(shares, 1 / len(shares))
    return {o: fixed.get(o, p * (1 - sum(fixed.values())) / others) for o, p in shares.items()}


def share_distance(predicted: ArrayLike, real: ArrayLike, ordered: bool = False) -> np.ndarray:
    """Gives the distance between two sets of shares, from 0 to 1.

    With two options, it is the absolute error of either share.

    Args:
        predicted: A share for each option, along the last axis.
        real: The real shares, in the same order.
        ordered: Whether the options are a scale.

    Returns:
        The total variation distance or, on a scale, the earth mover's distance over its range.

    Example:
        >>> stats.share_distance([0.5, 0.5, 0], [0, 0.5, 0.5], ordered=True)  # 0.5
    """
    gaps = np.subtract(predicted, real)
    if ordered:
        return np.abs(gaps.cumsum(axis=-1)[..., :-1]).mean(axis=-1)
    return np.abs(gaps).sum(axis=-1) / 2


def sampling_floor(shares: ArrayLike, n: float, ordered: bool = False) -> float:
    """Gives the `share_distance` that sampling noise alone causes, on average.

    A predictor that knew the population would still score this. It is exact, by de Moivre's formula
    for the mean absolute deviation of a binomial count.

    Args:
        shares: The population's share for each option.
        n: The number of people in the sample.
        ordered: Whether the options are a scale.

    Returns:
        The mean distance between the population and such a sample, or NaN if `n` is.

    Example:
        >>> stats.sampling_floor([0.5, 0.5], n=100)  # 0.040
    """
    if math.isnan(n):  # shares with no base
        return math.nan
    n = max(round(n), 1)
    p = (np.cumsum(shares)[:-1] if ordered else np.asarray(shares)).clip(0, 1)
    above = np.floor(n * p) + 1
    deviations = 2 * above * (1 - p) * stats.binom.pmf(above, n, p) / n
    return float(deviations.mean() if ordered else deviations.sum() / 2)


def exaggeration(shares: pd.DataFrame) -> dict[str, float]:
    """How large the predicted differences between groups are, as a multiple of the real ones.

    Each size is the root mean square of the groups' deviations from their question's mean. The
    real one is taken net of sampling noise, or every predictor would seem to understate it.

    Args:
        shares: One predictor's rows, one for each `question`, `group` and `option`, with the
            `predicted` and `real` share, the `n` behind the real one, and the `cluster`.

    Returns:
        The `ratio`; `low` and `high`, its 95% confidence interval over clusters (Fieller's); the
        `correlation` of predicted and real deviations; and `n`, the number of questions.

    Example:
        >>> shares = pd.DataFrame(
        ...     {"question": q, "cluster": q, "group": group, "option": "yes", "n": 500}
        ...     | {"real": 0.5 + side * q / 100, "predicted": 0.5 + side * q / 50}
        ...     for q in range(5, 15)
        ...     for group, side in [("young", 1), ("old", -1)]
        ... )
        >>> stats.exaggeration(shares)["ratio"]  # about 2
    """
    cells = ["question", "option"]
    rows = shares[shares.groupby(cells)["group"].transform("size") > 1]
    groups = rows.groupby(cells)["group"].transform("size")
    sides = rows[["predicted", "real"]]
    ours, theirs = (
        (sides - sides.groupby([rows[c] for c in cells]).transform("mean")).round(9).T.values
    )
    noise = rows["real"] * (1 - rows["real"]) / (rows["n"] - 1).clip(lower=1) * (1 - 1 / groups)
    squares = pd.DataFrame({"ours": ours**2, "theirs": theirs**2 - noise.fillna(0)})
    sums = squares.groupby(rows["cluster"]).sum()
    sizes = rows.groupby("cluster")["question"].nunique().to_numpy()
    ratios = np.sqrt(_fieller(sums.to_numpy(), sizes)) if len(rows) else [math.nan] * 3
    spread = math.sqrt((ours @ ours) * (theirs @ theirs))
    return dict(zip(["ratio", "low", "high"], ratios, strict=True)) | {
        "correlation": ours @ theirs / spread if spread else math.nan,
        "n": rows["question"].nunique(),
    }


def _fieller(sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The ratio of two columns' means, which cannot be negative, and its 95% interval."""
    means = sums.mean(axis=0)
    ratio = means[0] / means[1] if means[1] > 0 else math.nan
    if len(sums) < MIN_CLUSTERS:
        return np.array([ratio, 0, math.inf])
    t = stats.t.ppf(0.975, max(effective_number(sizes) - 1, 1))
    (c, b), (_, a) = np.outer(means, means) - t**2 * np.cov(sums.T) / len(sums)
    if a <= 0 or means[1] <= 0:  # the real differences may be nothing, so there is no upper end
        return np.array([ratio, c / (b + math.sqrt(b**2 - a * c)) if c > 0 >= a else 0, math.inf])
    reach = math.sqrt(max(b**2 - a * c, 0))
    return np.array([ratio, max(b - reach, 0) / a, (b + reach) / a])
