"""Groups of metrics: their verdict, their mean |δ|, and how a change of simulator moves it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from simkit.stats.bootstrap import percentile_interval
from simkit.stats.distributions import Gaps
from simkit.stats.verdicts import Primary, decide, reading_of_draws

Groups = Mapping[str, Sequence[str]]
Shares = Mapping[str, Mapping[str, float]] | None

GAP_MARGIN = 0.1


def _weights(metrics: Sequence[str], shares: Mapping[str, float] | None) -> np.ndarray:
    """Those in `shares` weigh that much, and the others share the rest equally."""
    fixed = np.array([(shares or {}).get(name, np.nan) for name in metrics])
    rest = (1 - np.nansum(fixed)) / max(np.isnan(fixed).sum(), 1)
    return np.nan_to_num(fixed, nan=rest) / np.nan_to_num(fixed, nan=rest).sum()


def _mean_gap(
    gaps: Gaps, metrics: Sequence[str], shares: Mapping[str, float] | None = None
) -> tuple[float, np.ndarray]:
    """The mean gap, and two sets of resamples of it, between which the truth should lie.

    A metric's gap is the larger |δ|, of its shift and of its spread. Noise pushes that up, most
    where δ is near 0. So the resampling errors are taken once around the estimates, and once with
    every δ that might be 0 set to 0.
    """
    rows = gaps.table.set_index("metric").loc[list(metrics)]
    kinds = {"cliffs_delta": gaps.draws, "spread_delta": gaps.spread_draws}
    drawn = {kind: draws[list(metrics)] for kind, draws in kinds.items() if draws is not None}
    delta = rows[list(drawn)].to_numpy(float)
    # The spread is itself estimated, so it is stretched as Student's t stretches the normal.
    stretch = stats.t.ppf(0.975, rows[["n"]].to_numpy(float) - 1) / stats.norm.ppf(0.975)
    noise = (np.stack(list(drawn.values()), axis=-1) - delta) * stretch

    def size(deltas: np.ndarray) -> np.ndarray:
        return abs(deltas).max(axis=-1) @ _weights(metrics, shares)

    centres = delta, np.where(abs(delta) < 2.5 * noise.std(axis=0), 0, delta)
    errors = [size(centre + noise) - size(centre) for centre in centres]
    estimate = float(size(delta))
    return estimate, estimate - np.array([errors[0] - errors[0].mean(), errors[1]])


def summarize_axes(gaps: Mapping[str, Gaps], groups: Groups, shares: Shares = None) -> pd.DataFrame:
    """Gives each simulator's mean |δ| on each group of metrics, with a 95% confidence interval.

    Args:
        gaps: By simulator, the result of `compare_distributions`.
        groups: By group, the names of its metrics.
        shares: By group, the metrics that have a fixed share of its mean.

    Returns:
        A row for each simulator and group. Its `verdict` is `differs` if any metric's is, and
        `matches` if all are. `n` is the fewest threads of any metric.

    Example:
        >>> real = pd.DataFrame({"depth": np.random.default_rng(0).normal(2, 1, 60)})
        >>> gaps = {"flat": stats.compare_distributions(real / 2, real)}
        >>> stats.summarize_axes(gaps, {"structure": ["depth"]})
    """
    rows = []
    for name, found in gaps.items():
        for group, metrics in groups.items():
            table = found.table[found.table["metric"].isin(metrics)]
            verdicts = set(table["verdict"])
            verdict = "matches" if verdicts == {"matches"} else "undecided"
            tested = table[table["p"].notna()]
            row = {
                "predictor": name,
                "metric": group,
                "n": tested["n"].min() if len(tested) else 0,
                "verdict": "differs" if "differs" in verdicts else verdict,
                "metrics": len(tested),
                "differing": int((tested["verdict"] == "differs").sum()),
                "threads_needed": tested["threads_needed"].max(),
            }
            if len(tested):
                row["estimate"], draws = _mean_gap(
                    found, list(tested["metric"]), (shares or {}).get(group)
                )
                row["low"], row["high"] = np.clip(percentile_interval(draws, row["estimate"]), 0, 1)
            rows.append(row)
    columns = "predictor metric estimate low high n verdict metrics differing threads_needed"
    return pd.DataFrame(rows, columns=columns.split()).astype({"threads_needed": "Int64"})


def contrast_axes(
    gaps: Mapping[str, Gaps],
    baselines: Mapping[str, str],
    groups: Groups,
    margin: float = GAP_MARGIN,
    primary: Primary = None,
    shares: Shares = None,
) -> pd.DataFrame:
    """Compares each simulator's mean |δ| with its baseline's, on the posts and metrics of both.

    Args:
        gaps: By simulator, the result of `compare_distributions`. All must have been compared with
            the same real table under one seed, so that their resamples pair.
        baselines: By simulator, the one that it is compared with.
        groups: By group, the names of its metrics.
        margin: The smallest difference in mean |δ| that matters.
        primary: A (simulator, group) pair that is tested unadjusted.
        shares: By group, the metrics that have a fixed share of its mean.

    Returns:
        Rows like those of `contrast`. `ratio` is the one mean over the other, with a 95% confidence
        interval of its own.

    Example:
        >>> real = pd.DataFrame({"depth": np.random.default_rng(0).normal(2, 1, 60)})
        >>> gaps = {k: stats.compare_distributions(real / k, real) for k in (2, 3)}
        >>> stats.contrast_axes(gaps, {2: 3}, {"structure": ["depth"]})
    """
    rows = []
    for name, baseline in baselines.items():
        ours, theirs = gaps[name], gaps[baseline]
        missing = {
            "failure_rate": ours.missing_share,
            "baseline_failure_rate": theirs.missing_share,
        }
        ours, theirs = ours.on_posts_of(theirs), theirs.on_posts_of(ours)
        for group, metrics in groups.items():
            row = {"predictor": name, "metric": group, "baseline": baseline, "n": 0}
            ratio = (np.nan, np.nan, np.nan)
            if both := [m for m in metrics if m in ours.draws and m in theirs.draws]:
                own = (shares or {}).get(group)
                (a, a_draws), (b, b_draws) = (_mean_gap(g, both, own) for g in (ours, theirs))
                draws = a_draws - b_draws
                if b_draws.min() > 0:
                    ratio = (a / b, *percentile_interval(a_draws.clip(0) / b_draws, a / b))
                n = min(g.table.set_index("metric").loc[both, "n"].max() for g in (ours, theirs))
                # Each failed thread could have lain at either end of every metric.
                sway = 2 * np.nansum(list(missing.values()))
                extremes = [_reading(a - b + s, draws + s, n) for s in (-sway, sway) if sway]
                row |= _reading(a - b, draws, n) | {"extremes": extremes}
            row |= dict(zip(["ratio", "ratio_low", "ratio_high"], ratio, strict=True))
            rows.append(row | missing | {"direction": "lower", "margin": margin})
    return decide(pd.DataFrame(rows), primary)


def _reading(difference: float, draws: np.ndarray, n: int) -> dict[str, Any]:
    return reading_of_draws(difference, draws, max(0.5 ** (n - 1), 1 / draws.shape[1]), n)


def noise_floors(null: pd.DataFrame, groups: Groups, shares: Shares = None) -> pd.Series:
    """Gives the mean |δ| that two real samples stay under 95% of the time.

    Args:
        null: The result of `real_against_real`.
        groups: By group, the names of its metrics.
        shares: By group, the metrics that have a fixed share of its mean.

    Returns:
        A number for each group.

    Example:
        >>> null = stats.real_against_real(pd.DataFrame({"depth": range(60)}))
        >>> stats.noise_floors(null, {"structure": ["depth"]})
    """
    # Between real samples, δ of the spread varies as δ of the shift does, and independently.
    gaps, floors = np.maximum(null.abs(), null.abs().to_numpy()[::-1]), {}
    for group, metrics in groups.items():
        known = [name for name in metrics if name in null]
        means = gaps[known] @ _weights(known, (shares or {}).get(group)) if known else [np.nan]
        floors[group] = np.quantile(means, 0.95)
    return pd.Series(floors, dtype=float)
