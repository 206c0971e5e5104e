"""Do simulated and real threads have the same distribution of each metric?

Both tables have a row a thread and a column a metric, and are indexed by post. Rows that share an
index value, within a table or across the two, are one unit and are resampled together.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from simkit.stats.bootstrap import percentile_interval
from simkit.stats.planning import cases_needed
from simkit.stats.verdicts import ALPHA, holm

MARGIN = 0.2
RESAMPLES = 2000
_CHUNK = 4_000_000
_PRECISION = 2**26

GAPS = [
    *["metric", "cliffs_delta", "low", "high", "verdict", "p", "p_adjusted", "low90", "high90"],
    *["n", "n_real", "threads_needed", "median", "median_real", "mann_whitney_p", "ks_p"],
    *["wasserstein", "mirobench_pass", "spread_delta"],
]


@dataclass(frozen=True)
class Gaps:
    """The gaps between simulated and real threads, as `compare_distributions` returns them.

    Attributes:
        table: A row for each metric, with Cliff's δ, its confidence interval and its verdict.
        draws: The bootstrap draws of δ, with a column for each metric.
        simulated: The simulated threads' measurements.
        real: The real threads' measurements.
        margin: The largest |δ| that counts as a match.
        seed: The seed of the bootstrap.
        spread_draws: As `draws`, for δ on the distance from the middle of the real values. That
            detects threads that are too alike.
    """

    table: pd.DataFrame
    draws: pd.DataFrame
    simulated: pd.DataFrame
    real: pd.DataFrame
    margin: float
    seed: int
    spread_draws: pd.DataFrame | None = None

    @property
    def paired(self) -> bool:
        return bool(self.simulated.index.isin(self.real.index).all())

    @property
    def missing_share(self) -> float:
        """Of the real posts, where the two sides pair."""
        return (
            float((~self.real.index.isin(self.simulated.index)).mean()) if self.paired else np.nan
        )

    def on_posts_of(self, other: "Gaps") -> "Gaps":
        """The same comparison, on only those posts that `other` has too."""
        shared = self.simulated.index.isin(other.simulated.index)
        if shared.all() or not (self.paired and other.paired):
            return self
        return compare_distributions(self.simulated[shared], self.real, self.margin, self.seed)


def cliffs_delta(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The chance that one of ours is above one of theirs, minus the chance that it is below."""
    ones = np.ones((1, len(ours))), np.ones((1, len(theirs)))
    return float(weighted_delta(ours, theirs, *ones)[0])


def weighted_delta(
    ours: np.ndarray, theirs: np.ndarray, our_weights: np.ndarray, their_weights: np.ndarray
) -> np.ndarray:
    """δ under each row of weights, from running totals in place of a table of all pairs."""
    order = np.argsort(theirs)
    below, up_to = (np.searchsorted(theirs[order], ours, side) for side in ("left", "right"))
    running = np.pad(np.cumsum(their_weights[:, order], axis=1, dtype=float), ((0, 0), (1, 0)))
    total = running[:, -1:]
    lead = (running[:, below] + running[:, up_to] - total) / total
    return (our_weights * lead).sum(axis=1) / our_weights.sum(axis=1, dtype=float)


class UnitWeights:
    """Bayesian bootstrap weights. The same units and seed give the same resamples."""

    def __init__(self, units: pd.Index, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        self._units = units.unique().sort_values()
        self._weights = rng.standard_exponential((RESAMPLES, len(self._units)), dtype=np.float32)
        self._pad = rng.standard_exponential(RESAMPLES)

    def delta(self, ours: pd.Series, theirs: pd.Series) -> tuple[float, np.ndarray]:
        """δ and its resamples. A unit counts once, however many seeds it has."""
        values = ours.to_numpy(float), theirs.to_numpy(float)
        at = [self._units.get_indexer(side.index) for side in (ours, theirs)]
        shares = [1 / np.bincount(units)[units] for units in at]
        estimate = float(weighted_delta(*values, shares[0][None], shares[1][None])[0])
        parts = np.array_split(self._weights, 1 + RESAMPLES * (len(ours) + len(theirs)) // _CHUNK)
        draws = np.concatenate(
            [
                weighted_delta(*values, w[:, at[0]] * shares[0], w[:, at[1]] * shares[1])
                for w in parts
            ]
        )
        # One pseudo-observation at either extreme gives width to a sample with no variation.
        n, extreme = min(share.sum() for share in shares), np.tile([-1, 1], RESAMPLES // 2)
        return estimate, (n * draws + self._pad * extreme) / (n + self._pad)


def compare_distributions(
    simulated: pd.DataFrame, real: pd.DataFrame, margin: float = MARGIN, seed: int = 0
) -> Gaps:
    """Tests whether simulated and real threads have the same distribution of each metric.

    Where every simulated row has a real one of the same index, the two are compared in pairs, on
    the posts for which both have a value. Otherwise they are independent samples.

    Args:
        simulated: A row for each thread and a column for each metric, indexed by post.
        real: The real threads' table, in the same layout.
        margin: The largest |δ| that still counts as a match.
        seed: The seed of the bootstrap.

    Returns:
        A `Gaps`, whose `table` has each metric's Cliff's δ (simulated minus real), its 95%
        confidence interval, its p-values and its verdict.

    Example:
        >>> real = pd.DataFrame({"depth": np.random.default_rng(0).normal(2, 1, 60)})
        >>> stats.compare_distributions(real / 2, real).table
    """
    given, paired = (simulated, real), bool(simulated.index.isin(real.index).all())
    if not paired:
        simulated = simulated.set_axis("s" + simulated.index.astype(str))
        real = real.set_axis("r" + real.index.astype(str))
    weights = UnitWeights(real.index.append(simulated.index), seed)
    rows, draws, spreads = [], {}, {}
    for metric in simulated.columns.intersection(real.columns, sort=False):
        # Rounding lets values that differ only by floating-point error count as tied.
        ours, theirs = (_rounded(table[metric].dropna()) for table in (simulated, real))
        if paired:
            ours, theirs = (
                ours[ours.index.isin(theirs.index)],
                theirs[theirs.index.isin(ours.index)],
            )
        row = {"metric": metric, "n": ours.index.nunique(), "n_real": theirs.index.nunique()}
        if min(row["n"], row["n_real"]) >= 2:
            delta, draws[metric] = weights.delta(ours, theirs)
            row["low"], row["high"] = percentile_interval(draws[metric], delta)
            row["low90"], row["high90"] = percentile_interval(draws[metric], delta, 0.90)
            apart = (_from_middle(side, theirs) for side in (ours, theirs))
            row["spread_delta"], spreads[metric] = weights.delta(*apart)
            row |= {"cliffs_delta": delta, **_tests(ours, theirs, paired)}
        rows.append(row)
    resampled = pd.DataFrame(draws, index=range(RESAMPLES))
    table = _decide(pd.DataFrame(rows, columns=GAPS), resampled, margin)
    return Gaps(table, resampled, *given, margin, seed, pd.DataFrame(spreads))


def _from_middle(values: pd.Series, real: pd.Series) -> pd.Series:
    """How far each value lies from the middle of the real ones, in ranks."""
    ordered = np.sort(real.to_numpy())
    twice = sum(np.searchsorted(ordered, values, side) for side in ("left", "right"))
    return pd.Series(abs(twice - len(ordered)), values.index)


def _rounded(values: pd.Series) -> pd.Series:
    mantissa, exponent = np.frexp(values.round(14))
    return np.ldexp(np.round(mantissa * _PRECISION) / _PRECISION, exponent)


def _tests(ours: pd.Series, theirs: pd.Series, paired: bool) -> dict[str, float]:
    """MiroBench's tests, on one seed a thread, and our p: is there a shift, or another shape?"""
    x, y = (side[~side.index.duplicated()].to_numpy() for side in (ours, theirs))
    mann_whitney = np.nan_to_num(stats.mannwhitneyu(x, y).pvalue, nan=1.0)
    # scipy warns where it falls back from the exact p to the asymptotic one, which serves as well.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        ks = stats.ks_2samp(x, y).pvalue
    shift = mann_whitney
    if paired:
        # δ is a sum of differences in pooled rank, each as likely + as − if nothing differs.
        ranks = pd.concat([ours, theirs]).rank()
        sides = ranks.iloc[: len(ours)], ranks.iloc[len(ours) :]
        lead = sides[0].groupby(level=0).mean() - sides[1].groupby(level=0).mean()
        shift = 2 * stats.norm.sf(abs(lead.sum()) / np.sqrt((lead**2).sum())) if lead.any() else 1
    return {
        "p": min(1.0, 2 * min(shift, ks)),
        "median": ours.median(),
        "median_real": theirs.median(),
        "mann_whitney_p": float(mann_whitney),
        "ks_p": ks,
        "wasserstein": stats.wasserstein_distance(x, y),
        "mirobench_pass": bool(min(mann_whitney, ks) > ALPHA),
    }


def _decide(table: pd.DataFrame, draws: pd.DataFrame, margin: float) -> pd.DataFrame:
    tested = table["p"].notna()
    if tested.any():
        table.loc[tested, "p_adjusted"] = holm(table.loc[tested, "p"])
    inside = (table["low90"] > -margin) & (table["high90"] < margin)
    verdicts = [table["p_adjusted"] < ALPHA, inside]
    table["verdict"] = np.select(verdicts, ["differs", "matches"], "undecided")
    for row in table[tested & (table["verdict"] == "undecided")].itertuples():
        n = min(row.n, row.n_real)
        sd = draws[row.metric].std() * np.sqrt(n)
        needed = cases_needed(margin, sd, alpha=ALPHA / (2 * tested.sum()))
        table.loc[row.Index, "threads_needed"] = max(needed, n + 1)
    return table.astype({"threads_needed": "Int64", "mirobench_pass": "boolean"})


def real_against_real(real: pd.DataFrame, n: int | None = None, seed: int = 0) -> pd.DataFrame:
    """Gives Cliff's δ between two samples of real threads, which is what noise alone causes.

    Args:
        real: A table as for `compare_distributions`.
        n: The size of each sample. The default is that of `real`.
        seed: The seed of the draws.

    Returns:
        A row for each resample, and a column for each metric.

    Example:
        >>> stats.real_against_real(pd.DataFrame({"depth": range(60)})).std()
    """
    rng, shares = np.random.default_rng(seed), np.full(len(real), 1 / len(real))
    counts = rng.multinomial(n or len(real), shares, (2, RESAMPLES)) + 1e-9
    draws = {}
    for metric, column in real.items():
        if (known := column.notna().to_numpy()).sum() >= 2:
            values = _rounded(column).to_numpy()[known]
            draws[metric] = weighted_delta(values, values, *counts[:, :, known])
    return pd.DataFrame(draws)


def ecdf_band(real: np.ndarray, n: int, seed: int = 0) -> pd.DataFrame:
    """Gives the real values' cumulative distribution, with a band for another real sample's.

    Args:
        real: One metric's values.
        n: The size of the other sample.
        seed: The seed of the draws.

    Returns:
        For each `value`, the real `share`, and the `low` and `high` of a pointwise 95% band.

    Example:
        >>> stats.ecdf_band(np.arange(60.0), n=30)
    """
    values, counts = np.unique(real[~np.isnan(real)], return_counts=True)
    rng, shares = np.random.default_rng(seed), counts / counts.sum()
    other, own = (
        rng.multinomial(size, shares, RESAMPLES).cumsum(axis=1) / size for size in (n, counts.sum())
    )
    curve = shares.cumsum()
    low, high = (curve + np.quantile(other - own, [0.025, 0.975], axis=0)).clip(0, 1)
    return pd.DataFrame({"value": values, "share": curve, "low": low, "high": high})
