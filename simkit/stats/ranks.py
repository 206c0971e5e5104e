"""Spearman's ρ: within a platform, on seed-averaged predictions, pooled by size.

The table has columns case, predictor, seed, metric, predicted and true, and optionally platform,
cluster and status. A platform counts where it has three cases and its truth varies. A predictor
that gives one platform a constant scores 0 there, and so gains nothing by passing it over.
"""

import math
from collections.abc import Mapping
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from simkit.stats.bootstrap import effective_number, percentile_interval
from simkit.stats.table import checked
from simkit.stats.verdicts import SUMMARY, Primary, contrast_each, reading_of_draws

RESAMPLES = 2000
MIN_CASES = 3
MIN_CASES_TO_TEST = 8
MIN_TO_RESAMPLE = 12
BIASED_UP_TO = 200
MAX_EXACT = 7
CONSTANT = "gives every case the same number, so it has no ρ."


def _checked(pairs: pd.DataFrame) -> pd.DataFrame:
    return checked(pairs, ("predicted", "true")).dropna(subset="true")


def _cases(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """A row per case: platform, cluster, true, and each predictor's mean, under its position."""
    cases = rows.groupby("case")[["platform", "cluster", "true"]].first()
    for position, name in enumerate(names):
        own = rows[rows["predictor"] == name]
        cases[position] = own.groupby("case")["predicted"].mean().round(12)
    usable = cases.dropna().groupby("platform")
    cases = usable.filter(lambda part: len(part) >= MIN_CASES and part["true"].nunique() > 1)
    return cases.iloc[:0] if _constant(cases, names) else cases


def _constant(cases: pd.DataFrame, names: list[str]) -> list[str]:
    """Those who vary within no platform."""
    varies = (cases.groupby("platform")[list(range(len(names)))].nunique() > 1).any()
    return [name for name, moves in zip(names, varies, strict=True) if not moves]


def _spearman(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Along the last axis, passing over NaN. A resample that does not vary ranks nothing: 0."""
    ranks = [_centred_ranks(values) for values in (predicted, true)]
    spread = np.sqrt((ranks[0] ** 2).sum(-1) * (ranks[1] ** 2).sum(-1))
    return (ranks[0] * ranks[1]).sum(-1) / np.where(spread > 0, spread, np.inf)


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    """Resamples hold few distinct values, so counting those is quicker than sorting each row."""
    codes, distinct = pd.factorize(values.ravel(), sort=True)
    codes, width = codes.reshape(-1, values.shape[-1]) + 1, len(distinct) + 1  # NaN is 0
    codes += width * np.arange(len(codes))[:, None]
    counts = np.bincount(codes.ravel(), minlength=width * len(codes)).reshape(-1, width)
    counts[:, 0] = 0
    ranks = counts.cumsum(1) - (counts + counts.sum(1, keepdims=True)) / 2
    ranks[:, 0] = 0
    return ranks.ravel()[codes].reshape(values.shape)


def _pooled(cases: pd.DataFrame, column: int = 0) -> float:
    if cases.empty:
        return math.nan
    parts = [part for _, part in cases.groupby("platform")]
    rhos = [_spearman(part[column].to_numpy(), part["true"].to_numpy()) for part in parts]
    return float(np.average(rhos, weights=[len(part) for part in parts]))


def _resampled(cases: pd.DataFrame, columns: list[int]) -> np.ndarray:
    """Each column's pooled ρ in the same resamples of clusters.

    In half of them one case gets another's prediction, so that a perfect ranking, or a perfect
    tie between two predictors, still has an interval with width.
    """
    rng = np.random.default_rng(0)
    draws = np.zeros((len(columns), RESAMPLES))
    for _, part in cases.groupby("platform"):
        members = list(part.groupby("cluster").indices.values())
        picks = rng.integers(len(members), size=(RESAMPLES, len(members)))
        if len(members) == len(part):
            index = np.concatenate(members)[picks]
        else:
            drawn = [np.concatenate([members[i] for i in pick]) for pick in picks]
            width = max(map(len, drawn))
            index = np.array([np.pad(d, (0, width - len(d)), constant_values=-1) for d in drawn])
        true = np.append(part["true"], np.nan)[index]
        for draw, column in zip(draws, columns, strict=True):
            predicted = np.append(part[column], np.nan)[index]
            predicted[::2, 0] = rng.choice(part[column], RESAMPLES // 2)
            draw += _spearman(predicted, true) * len(part) / len(cases)
    return draws


def _can_resample(cases: pd.DataFrame) -> bool:
    """Whether every platform has enough clusters of its own to be resampled alone."""
    sizes = cases.groupby(["platform", "cluster"]).size()
    nested = len(sizes) == cases["cluster"].nunique()
    return nested and sizes.groupby("platform").agg(effective_number).min() >= MIN_TO_RESAMPLE


def _unbiased(predicted: np.ndarray, true: np.ndarray) -> float:
    """Spearman's ρ without its bias towards Kendall's τ, which is large on a few cases (Moran)."""
    if (n := len(true)) > BIASED_UP_TO:
        return float(_spearman(predicted, true))
    # A case's centred rank is half the sum of its signs against the others.
    x, y = (np.sign(values[:, None] - values) for values in (predicted, true))
    if not (x.any() and y.any()):
        return 0.0
    rho, tau = (
        (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum())
        for a, b in [(x.sum(axis=1), y.sum(axis=1)), (x, y)]
    )
    return rho if n < MIN_CASES else ((n + 1) * rho - 3 * tau) / (n - 2)


def _jackknifed(cases: pd.DataFrame, columns: list[int]) -> np.ndarray:
    """Draws like those of `_resampled`, for platforms that are small or share their clusters.

    The unbiased pooled ρ is found with each cluster left out in turn. The draws are t-distributed
    about it on Fisher's scale, with the errors and the correlation that those values show.
    """
    cluster, sizes = pd.factorize(cases["cluster"])[0], cases["cluster"].value_counts().to_numpy()
    sums, counts = np.zeros((len(sizes) + 1, len(columns))), np.zeros(len(sizes) + 1)
    values = cases[["true", *columns]].to_numpy(float)
    for members in cases.groupby("platform").indices.values():
        own = np.zeros((len(sizes) + 1, len(columns) + 1))
        for left_out in [-1, *np.unique(cluster[members])]:
            true, *sides = values[members[cluster[members] != left_out]].T
            weighted = [len(true) * _unbiased(side, true) for side in sides]
            own[slice(None) if left_out < 0 else left_out] = [
                *weighted,
                len(true) * (len(true) > 1),
            ]
        sums, counts = sums + own[:, :-1], counts + own[:, -1]
    edge = len(cases) / (len(cases) + 1)
    *partial, whole = np.arctanh((sums / counts[:, None].clip(1)).clip(-edge, edge))
    moves = np.array(partial) - np.mean(partial, axis=0)
    spread = (len(sizes) - 1) / len(sizes) * moves.T @ moves + 1e-9 * np.eye(len(columns))
    rng, shape = np.random.default_rng(0), (len(columns), 5 * RESAMPLES)
    freedom = max(effective_number(sizes) - 1, 1)
    draws = stats.multivariate_t(whole, spread, freedom, True, rng).rvs(shape[1])
    # A pseudo-observation of ±1 gives width to a perfect ranking, and to a perfect tie.
    weight = rng.beta(1, len(cases) - 2 * cases["platform"].nunique(), shape)
    return (1 - weight) * np.tanh(draws).reshape(shape[::-1]).T + weight * rng.choice(
        [-1, 1], shape
    )


def _draws(cases: pd.DataFrame, columns: list[int]) -> np.ndarray:
    return (_resampled if _can_resample(cases) else _jackknifed)(cases, columns)


def summarize_rho(pairs: pd.DataFrame) -> pd.DataFrame:
    """Gives each predictor's Spearman's ρ with the truth, with a 95% confidence interval.

    Args:
        pairs: A table with the columns `case`, `predictor`, `seed`, `metric`, `predicted` and
            `true`, and optionally `platform`, `cluster` and `status`. ρ is computed within a
            platform, and pooled by size.

    Returns:
        Rows like those of `summarize`. A constant prediction has no ρ, and gets NaN.

    Example:
        >>> stats.summarize_rho(simkit.load_run("outputs/reference/polls").table("ranks"))
    """
    summary = []
    for (metric, name), rows in _checked(pairs).groupby(["metric", "predictor"], sort=False):
        cases = _cases(rows, [name])
        row = {"predictor": name, "metric": metric, "estimate": _pooled(cases), "n": len(cases)}
        if len(cases):
            # Resampling a handful of cases says nothing of what more cases would show.
            few = cases["cluster"].nunique() < MIN_CASES_TO_TEST
            draws = np.array([-1.0, 1.0] * 50) if few else _draws(cases, [0])[0]
            row["low"], row["high"] = percentile_interval(draws, row["estimate"])
        summary.append(row)
    return pd.DataFrame(summary, columns=SUMMARY)


def rho_by_seed(pairs: pd.DataFrame) -> pd.DataFrame:
    """Gives the ρ that each seed would have had alone.

    Args:
        pairs: A table as for `summarize_rho`.

    Returns:
        A row for each predictor, metric and seed.

    Example:
        >>> stats.rho_by_seed(simkit.load_run("outputs/reference/polls").table("ranks"))
    """
    groups = _checked(pairs).groupby(["predictor", "metric", "seed"], sort=False)
    rows = [(*key, _pooled(_cases(part, [key[0]]))) for key, part in groups]
    return pd.DataFrame(rows, columns=["predictor", "metric", "seed", "rho"])


def noise_floor(pairs: pd.DataFrame) -> pd.DataFrame:
    """Gives the |ρ| that predictions exceed 5% of the time when permuted within a platform.

    Args:
        pairs: A table as for `summarize_rho`.

    Returns:
        A row for each `predictor` and `metric`, with that `floor`.

    Example:
        >>> stats.noise_floor(simkit.load_run("outputs/reference/polls").table("ranks"))
    """
    floors = []
    for (metric, name), rows in _checked(pairs).groupby(["metric", "predictor"], sort=False):
        rng = np.random.default_rng(0)
        cases = _cases(rows, [name])
        null = np.full(RESAMPLES, 0.0 if len(cases) else math.nan)
        for _, part in cases.groupby("platform"):
            shuffled = rng.permuted(np.tile(part[0], (RESAMPLES, 1)), axis=1)
            null += _spearman(shuffled, part["true"].to_numpy()) * len(part) / len(cases)
        floors.append((name, metric, np.quantile(np.abs(null), 0.95)))
    return pd.DataFrame(floors, columns=["predictor", "metric", "floor"])


def chance_rho(n: int) -> np.ndarray:
    """Gives the distribution of Spearman's ρ for random rankings.

    Args:
        n: The number of cases.

    Returns:
        The ρ of every ranking for up to seven cases, and otherwise of a sample of them.

    Example:
        >>> (abs(stats.chance_rho(5)) >= 0.8).mean()
    """
    order = np.arange(n, dtype=float)
    if n <= MAX_EXACT:
        return _spearman(np.array(list(permutations(order))), order)
    shuffled = np.random.default_rng(0).permuted(np.tile(order, (10 * RESAMPLES, 1)), axis=1)
    return _spearman(shuffled, order)


def contrast_rho(
    pairs: pd.DataFrame,
    baseline: str = "single_llm",
    margin: float | Mapping[str, float] = 0.1,
    primary: Primary = None,
) -> pd.DataFrame:
    """Compares each predictor's Spearman's ρ with the baseline's.

    Args:
        pairs: A table as for `summarize_rho`.
        baseline: The predictor that the others are compared with.
        margin: The smallest difference in ρ that matters.
        primary: A (predictor, metric) pair that is tested unadjusted.

    Returns:
        Rows like those of `contrast`.

    Example:
        >>> stats.contrast_rho(simkit.load_run("outputs/reference/polls").table("ranks"))
    """

    def measure(rows: pd.DataFrame, name: str) -> dict[str, Any]:
        # The mean of more seeds ranks better, so each side gets as many.
        seeds = rows.groupby(["predictor", "case"])["seed"]
        fewest = seeds.size().groupby("predictor").max().min()
        rows = rows[seeds.cumcount() < fewest]
        extremes = _extremes(rows, name, baseline)
        return _paired(rows, name, baseline) | {"extremes": extremes, "direction": "higher"}

    return contrast_each(_checked(pairs), baseline, margin, primary, measure)


def _paired(rows: pd.DataFrame, name: str, baseline: str) -> dict[str, Any]:
    cases = _cases(rows, [name, baseline])
    difference = _pooled(cases, 0) - _pooled(cases, 1)
    clusters = cases["cluster"].nunique()
    if clusters < MIN_CASES_TO_TEST:
        varies = rows.groupby(["predictor", "platform"])["predicted"].nunique() > 1
        flat = [side for side in (name, baseline) if side in varies and not varies[side].any()]
        cause = f"{flat[0]} {CONSTANT}" if flat and rows["case"].nunique() >= MIN_CASES else ""
        return {"difference": difference, "n": len(cases), "cause": cause}
    ours, theirs = _draws(cases, [0, 1])
    draws = ours - theirs
    error = draws.std()
    p = 2 * stats.t.sf(abs(difference) / error, clusters - 1) if error else 1.0
    effective = effective_number(cases["cluster"].value_counts().to_numpy())
    return reading_of_draws(difference, draws, p, len(cases)) | {"clusters": effective}


def _extremes(rows: pd.DataFrame, name: str, baseline: str) -> list[dict[str, Any]]:
    """The contrast again with one side's failed trials ranked right and the other's in reverse."""
    if not rows["failed"].any():
        return []
    standing = rows.groupby(["platform", "predictor"])["true"].rank(pct=True)
    readings = []
    for favoured in (name, baseline):
        filled = rows.copy()
        for (_, predictor), own in rows.groupby(["platform", "predictor"]):
            lost, given = own.index[own["failed"]], own["predicted"].dropna()
            share = standing[lost] if predictor == favoured else 1 - standing[lost]
            filled.loc[lost, "predicted"] = np.quantile(given, share) if len(given) else share
        readings.append(_paired(filled, name, baseline))
    return readings
