"""From measured differences to the four verdicts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simkit.errors import InputError, suggest
from simkit.stats.planning import cases_needed, sd_at_least
from simkit.stats.table import check_baseline, margin_of, with_absences

ALPHA = 0.05
SUMMARY = ["predictor", "metric", "estimate", "low", "high", "n"]
CONTRASTS = [
    *["predictor", "metric", "difference", "low", "high", "p", "p_adjusted", "verdict", "n"],
    *["cases_needed", "baseline", "primary", "direction", "margin", "low90", "high90", "sd"],
    *["failure_rate", "baseline_failure_rate", "warning", "clusters"],
]
FRAGILE = "Worst-case values for the failed trials would change this verdict."

WITHHELD = "No verdict: "
LEFT_OUT = "the side that it favours left out cases that could reverse it."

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
        row | table.attrs.get("kept", {}).get((row["predictor"], row["metric"]), {})
        for table in tables
        for row in table.to_dict("records")
    ]
    return decide(pd.DataFrame(rows), primary)


def decide(measured: pd.DataFrame, primary: Primary) -> pd.DataFrame:
    """Adds adjusted p, verdict, cases needed and warning to rows of measured differences."""
    table = measured.reindex(columns=[*CONTRASTS, "reach", "extremes", "cause"])
    table["primary"] = _is_primary(table, parse_primary(primary))
    family = ~table["primary"] & table["p"].notna()
    others = table.loc[family, "p"]

    def adjusted(index: Any, p: float) -> float:
        """What that row's adjusted p would be, were its own p this one."""
        if table.at[index, "primary"] or np.isnan(p):
            return p
        return holm([p, *others.drop(index, errors="ignore")])[0]

    table["p_adjusted"] = table["p"]
    if len(others) > 1:
        table.loc[family, "p_adjusted"] = holm(others)
    decided, kept = [], {}
    for index, row in zip(table.index, table.to_dict("records"), strict=True):
        row["verdict"] = _verdict(row, row["p_adjusted"])
        row["cases_needed"] = _cases_to_settle(row, 1 if row["primary"] else max(len(others), 1))
        extremes = row["extremes"] if isinstance(row["extremes"], list) else []
        swayed = {_verdict(row | e, adjusted(index, e.get("p", np.nan))) for e in extremes}
        cause = row["cause"] if isinstance(row["cause"], str) else ""
        row["warning"] = cause or (FRAGILE if swayed - {row["verdict"]} else "")
        kept[row["predictor"], row["metric"]] = {
            "reach": row["reach"],
            "extremes": extremes,
            "cause": cause,
        }
        decided.append(row)
    result = pd.DataFrame(decided, columns=CONTRASTS).astype(
        {"cases_needed": "Int64", "primary": bool}
    )
    # `combine` needs these to decide again at another level; readers of the table do not.
    result.attrs["kept"] = kept
    return result


def is_withheld(contrasts: pd.DataFrame) -> pd.Series:
    """For each contrast, whether its verdict was withheld."""
    return contrasts["warning"].astype(str).str.startswith(WITHHELD)


def withhold(contrasts: pd.DataFrame, rows: pd.Series, reason: str) -> pd.DataFrame:
    """The contrasts with those rows undecided, and the reason as their `warning`."""
    table = contrasts.copy()
    rows = rows & table["p"].notna() & ~is_withheld(table)
    table.loc[rows, ["verdict", "cases_needed", "warning"]] = [
        "undecided",
        pd.NA,
        WITHHELD + reason,
    ]
    return table


def without_gains_from_failures(contrasts: pd.DataFrame) -> pd.DataFrame:
    """Withholds any verdict that the side it favours could have got by leaving cases out."""
    verdict = contrasts["verdict"]
    gains = verdict.isin(["better", "equivalent"]) & (contrasts["failure_rate"] > 0)
    gains |= verdict.isin(["worse", "equivalent"]) & (contrasts["baseline_failure_rate"] > 0)
    return withhold(contrasts, gains & (contrasts["warning"] == FRAGILE), LEFT_OUT)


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


def _cases_to_settle(row: Mapping[str, Any], family_size: int) -> int | None:
    """Cases for 80% power on a difference the size of the margin, at the level this row faces."""
    if np.isnan(row["sd"]):
        return None
    sd = sd_at_least(row["sd"], row["margin"], np.nan_to_num(row["reach"]))
    needed = cases_needed(row["margin"], sd, alpha=ALPHA / family_size)
    if row["verdict"] != "undecided":
        return needed
    # The padding of the 90% interval shrinks as 1 / n, and may be what still keeps it too wide.
    to_fit = row["n"] * (row["high90"] - row["low90"]) / (2 * row["margin"])
    return max(needed, int(max(to_fit, row["n"])) + 1)
