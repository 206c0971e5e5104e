"""From measured differences to the four verdicts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simkit.errors import InputError, suggest
from simkit.stats.bootstrap import percentile_interval, tail_p
from simkit.stats.planning import cases_needed, sd_at_least
from simkit.stats.table import check_baseline, margin_of, with_absences

ALPHA = 0.05
SUMMARY = ["predictor", "metric", "estimate", "low", "high", "n"]
CONTRASTS = [
    *["predictor", "metric", "difference", "low", "high", "p", "p_adjusted", "verdict", "n"],
    *["cases_needed", "baseline", "primary", "direction", "margin", "low90", "high90", "sd"],
    *["failure_rate", "baseline_failure_rate", "warning", "clusters"],
    *["withheld", "fragile", "alpha", "reach"],
]
FRAGILE = "Worst-case values for the failed trials would change this verdict."
LEFT_OUT = "The side that it favours left out cases that could reverse it."

Primary = Sequence[str] | Mapping[str, str] | str | None


def holm(p: ArrayLike) -> np.ndarray:
    """Holm's adjusted p. statsmodels gives the same, but collects all garbage at each call."""
    order = np.argsort(values := np.asarray(p, dtype=float))
    stepped = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return stepped.clip(max=1)[np.argsort(order)]


def reading(
    difference: float, interval: tuple[float, float], interval90: tuple[float, float], **more: float
) -> dict[str, Any]:
    """The measured part of a row of contrasts."""
    bounds = dict(zip(["low", "high", "low90", "high90"], [*interval, *interval90], strict=True))
    return {"difference": difference, **bounds, **more}


def reading_of_draws(difference: float, draws: np.ndarray, p: float, n: int) -> dict[str, Any]:
    """The `reading` of a row of resamples, or the most cautious of several. `p` is its least."""
    wide, narrow = (percentile_interval(draws, difference, level) for level in (0.95, 0.90))
    p, sd = max(p, *map(tail_p, np.atleast_2d(draws))), draws.std(axis=-1).max() * np.sqrt(n)
    return reading(difference, wide, narrow, p=p, n=n, sd=sd)


def failure_rates(rows: pd.DataFrame, name: str, baseline: str) -> dict[str, float]:
    rates = rows.groupby("predictor")["failed"].mean()
    return {"failure_rate": rates[name], "baseline_failure_rate": rates.get(baseline, np.nan)}


def parse_primary(primary: Primary) -> tuple[str, str] | None:
    """Takes a (predictor, metric) pair, a mapping with those keys, or `predictor:metric`."""
    if primary is None:
        return None
    if isinstance(primary, Mapping):
        parts = [primary.get("predictor"), primary.get("metric")]
    else:
        parts = list(primary.rsplit(":", 1) if isinstance(primary, str) else primary)
    if len(parts) != 2 or not all(isinstance(part, str) for part in parts):
        raise InputError(f"primary: found {primary!r}. Give a predictor and a metric.")
    return str(parts[0]).strip(), str(parts[1]).strip()


def contrast_each(
    table: pd.DataFrame,
    baseline: str,
    margin: float | Mapping[str, float],
    primary: Primary,
    measure: Callable[[pd.DataFrame, str], dict[str, Any]],
) -> pd.DataFrame:
    """Verdicts on each metric for each rival. `measure` gets the rows of one pair on one metric."""
    check_baseline(baseline, table)
    contrasts = []
    for metric, rows in table.groupby("metric", sort=False):
        terms = {"metric": metric, "baseline": baseline, "margin": margin_of(metric, margin)}
        for name in (name for name in rows["predictor"].unique() if name != baseline):
            pair = rows[rows["predictor"].isin([name, baseline])]
            pair = with_absences(pair, "value" if "value" in pair else "predicted")
            measured = measure(pair, name) | failure_rates(pair, name, baseline)
            contrasts.append({"predictor": name, **terms, **measured})
    return decide(pd.DataFrame(contrasts), primary)


def combine(tables: Sequence[pd.DataFrame], primary: Primary = None) -> pd.DataFrame:
    """Joins tables of contrasts into one family, and decides them under one Holm correction.

    Args:
        tables: Results of `contrast` or `contrast_rho`.
        primary: A (predictor, metric) pair that is tested unadjusted.

    Returns:
        One table with the same columns.

    Example:
        >>> run = simkit.load_run("outputs/reference/polls")
        >>> stats.combine([stats.contrast(run.scores), stats.contrast_rho(run.table("ranks"))])
    """
    rows = [
        row
        | table.attrs.get("kept", {}).get((row["predictor"], row["baseline"], row["metric"]), {})
        for table in tables
        for row in table.to_dict("records")
    ]
    return decide(pd.DataFrame(rows), primary)


def decide(measured: pd.DataFrame, primary: Primary) -> pd.DataFrame:
    """Adds adjusted p, verdict, cases needed and warning to rows of measured differences.

    Rows that have the same `family`, if that is given, share one correction. `alpha` is the level
    that a row faces, and it is `fragile` if the `extremes` of its failures change its verdict.
    """
    further = measured.columns.difference([*CONTRASTS, "extremes", "cause"], sort=False)
    table = measured.reindex(columns=[*CONTRASTS, *further, "extremes", "cause"])
    families = measured.reindex(columns=["family"])["family"].astype(object).fillna("")
    table["primary"] = _is_primary(table, parse_primary(primary)) & families.eq("")
    adjustable = table["p"].where(~table["primary"]).dropna()
    decided, kept = [], {}
    for index, row in zip(table.index, table.to_dict("records"), strict=True):
        is_kin = families[adjustable.index].eq(families[index]) & (not row["primary"])
        others = adjustable[is_kin].drop(index, errors="ignore")
        row["p_adjusted"], row["alpha"] = _adjusted(row["p"], others), ALPHA / (len(others) + 1)
        row["verdict"] = _verdict(row, row["p_adjusted"])
        row["cases_needed"] = None if np.isnan(row["sd"]) else sample_size(row)
        extremes = row["extremes"] if isinstance(row["extremes"], list) else []
        swayed = {_verdict(row | e, _adjusted(e.get("p", np.nan), others)) for e in extremes}
        cause = row["cause"] if isinstance(row["cause"], str) else ""
        row["fragile"] = not cause and pd.notna(row["p"]) and bool(swayed - {row["verdict"]})
        row["warning"], row["withheld"] = FRAGILE if row["fragile"] else cause, ""
        kept[row["predictor"], row["baseline"], row["metric"]] = {
            "extremes": extremes,
            "cause": cause,
        }
        decided.append(row)
    result = pd.DataFrame(decided, columns=[*CONTRASTS, *further])
    result = result.astype({"cases_needed": "Int64", "primary": bool, "fragile": bool})
    # `combine` needs these to decide again at another level; readers of the table do not.
    result.attrs["kept"] = kept
    return result


def _adjusted(p: float, others: pd.Series) -> float:
    return p if np.isnan(p) else holm([p, *others])[0]


def withhold(contrasts: pd.DataFrame, rows: pd.Series, code: str, reason: str) -> pd.DataFrame:
    """The contrasts with those rows undecided, `withheld` by that code, and warned of the reason.

    A row keeps an earlier reason for having no verdict.
    """
    table = contrasts.copy()
    rows = rows & table["withheld"].eq("")
    table.loc[rows & (table["p"].notna() | table["warning"].eq("")), "warning"] = reason
    table.loc[rows, ["verdict", "cases_needed", "withheld"]] = "undecided", pd.NA, code
    return table


def without_gains_from_failures(contrasts: pd.DataFrame) -> pd.DataFrame:
    """Withholds any verdict that the side it favours could have got by leaving cases out."""
    verdict = contrasts["verdict"]
    gains = verdict.isin(["better", "equivalent"]) & (contrasts["failure_rate"] > 0)
    gains |= verdict.isin(["worse", "equivalent"]) & (contrasts["baseline_failure_rate"] > 0)
    return withhold(contrasts, gains & contrasts["fragile"], "left_out_cases", LEFT_OUT)


def _is_primary(table: pd.DataFrame, primary: tuple[str, str] | None) -> pd.Series:
    if primary is None:
        return pd.Series(False, index=table.index, dtype=bool)
    for column, name in zip(["predictor", "metric"], primary, strict=True):
        if name not in (known := set(table[column])):
            raise InputError(
                f"primary: no contrast has the {column} '{name}'. {suggest(name, known)}"
            )
    return (table["predictor"] == primary[0]) & (table["metric"] == primary[1])


def _verdict(row: Mapping[str, Any], p: float) -> str:
    if p < ALPHA:
        return "better" if (row["difference"] > 0) == (row["direction"] == "higher") else "worse"
    inside = -row["margin"] < row["low90"] and row["high90"] < row["margin"]
    return "equivalent" if inside else "undecided"


def sample_size(row: Mapping[str, Any], effect: float | None = None, scale: float = 1) -> int:
    """The cases that give a contrast 80% power, at the level that it faces.

    Args:
        row: One row of contrasts.
        effect: The difference to find. The default is the row's margin.
        scale: What its standard deviation would be multiplied by, as with more seeds.
    """
    effect = effect or row["margin"]
    sd = sd_at_least(scale * row["sd"], abs(effect), np.nan_to_num(row["reach"]))
    needed = cases_needed(effect, sd, alpha=row["alpha"])
    if row["verdict"] != "undecided" or abs(effect) > row["margin"]:
        return needed
    # The padding of the 90% interval shrinks as 1 / n, and may be what still keeps it too wide.
    to_fit = row["n"] * (row["high90"] - row["low90"]) / (2 * abs(effect))
    return max(needed, int(max(to_fit, row["n"] * min(scale**2, 1))) + 1)


def plan_gain(contrasts: pd.DataFrame, metric: str, gain: float) -> pd.DataFrame:
    """Gives the sample sizes that find a gain with 80% statistical power.

    Args:
        contrasts: A table of contrasts, from a pilot.
        metric: The metric to plan for.
        gain: The smallest difference that matters.

    Returns:
        A row for each predictor, with the cases needed if its contrast is tested `alone`, and
        `in_family` with the rest.

    Example:
        >>> stats.plan_gain(simkit.load_run("outputs/reference/polls").contrasts, "distance", 0.05)
    """
    plans = []
    rows = contrasts[(contrasts["metric"] == metric) & contrasts["sd"].notna()]
    in_family = ALPHA / max(int((~contrasts["primary"] & contrasts["p"].notna()).sum()), 1)
    for row in rows.to_dict("records"):
        levels = ALPHA, in_family if row["primary"] else row["alpha"]
        needed = [sample_size(row | {"alpha": level}, gain) for level in levels]
        sd = sd_at_least(row["sd"], gain, np.nan_to_num(row["reach"]))
        plans.append((row["predictor"], row["baseline"], sd, *needed))
    return pd.DataFrame(plans, columns=["predictor", "baseline", "sd", "alone", "in_family"])
