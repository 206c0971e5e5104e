"""Verdicts in plain words, computed from the tables."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from simkit.llm import ModelInfo
from simkit.stats import Variance
from simkit.stats.verdicts import FRAGILE, LEFT_OUT, WITHHELD

FEW_CASES = 30
CLAIMS = {
    "better": "{predictor} is better than {baseline} on {metric}",
    "worse": "{predictor} is worse than {baseline} on {metric}",
    "equivalent": "{predictor} and {baseline} are equivalent on {metric}, within ±{margin:g}",
    "undecided": "this run cannot tell whether {predictor} beats {baseline} on {metric}",
}

# Each `Metric` that has a label enters it here.
LABELS: dict[str, str] = {}

Row = Mapping[str, Any]


def label(metric: str) -> str:
    return LABELS.get(metric, metric.replace("_", " "))


def number(value: float, signed: bool = False) -> str:
    """Three places, or n/a."""
    if pd.isna(value):
        return "n/a"
    # An interval that ends just below zero must not seem to pass it.
    kept = round(value, 9 if signed else 3) + 0.0
    return f"{kept:{'+' if signed else ''}.3f}".replace("-", "−")


def p_value(p: float) -> str:
    """A p-value for a table. It is never rounded to zero."""
    return "<0.001" if p < 0.001 else number(p)


def with_interval(value: float, low: float, high: float, signed: bool = False) -> str:
    if pd.isna(low):
        return number(value, signed)
    return f"{number(value, signed)} [{number(low, signed)}, {number(high, signed)}]"


def capitalized(text: str) -> str:
    """The text with a capital first letter. A Greek letter is a symbol, and stays as it is."""
    return text[:1].upper() + text[1:] if text[:1].isascii() else text


def joined(words: Iterable[str]) -> str:
    """The words as a phrase: a, b and c."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def shortened(name: str, most: int = 60) -> str:
    """Without its middle, if it is long: a grid's questions differ only at their ends."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def some(names: Sequence[str]) -> str:
    """The first five, and how many more there are."""
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(map(shortened, names[:5])) + more


def listed(names: Iterable[str]) -> str:
    """Metrics' labels as a phrase."""
    return joined(map(label, names))


def gap(row: Row) -> str:
    """A contrast's difference, with its interval."""
    return with_interval(row["difference"], row["low"], row["high"], signed=True)


def claim(row: Row, wording: Mapping[str, str] = CLAIMS) -> str:
    """One contrast's verdict, as a clause."""
    return wording[row["verdict"]].format_map({**row, "metric": label(row["metric"])})


def by_verdict(rows: pd.DataFrame, wording: Mapping[str, str]) -> list[str]:
    """For each verdict in `wording` that these rows have: its words, and on which metrics."""
    metrics = rows.groupby("verdict")["metric"].agg(listed)
    return [f"{words} on {metrics[v]}" for v, words in wording.items() if v in metrics]


def difference_sentence(row: Row, unit: str = "cases") -> str:
    """A contrast's difference, its confidence interval, its p-value and its sample size."""
    p = "p < 0.001" if row["p_adjusted"] < 0.001 else f"p = {row['p_adjusted']:.3f}"
    difference, low, high = (number(row[key], True) for key in ("difference", "low", "high"))
    return (
        f"The difference is {difference} (95% confidence interval {low} to {high}; "
        f"{'' if row['primary'] else 'adjusted '}{p}), on {row['n']:,} {unit}."
    )


def sentence(row: Row, unit: str = "cases") -> str:
    """One contrast's verdict, how sure it is, and what would settle it."""
    if pd.isna(row["p"]):
        if cause := row["warning"]:
            return f"{row['predictor']} cannot be tested on {label(row['metric'])}: {cause}"
        return f"{row['predictor']} has too few {unit} to be tested on {label(row['metric'])}."
    text = (
        f"{row['verdict'].capitalize()}: {claim(row)}. {row['direction'].capitalize()} is better. "
        f"{difference_sentence(row, unit)}"
    )
    if row["verdict"] == "undecided" and pd.notna(row["cases_needed"]):
        text += f" About {row['cases_needed']:,} {unit} would settle a difference of "
        text += f"{row['margin']:g}."
    return f"{text} {row['warning']}".strip()


def tally(contrasts: pd.DataFrame) -> list[str]:
    """For each predictor, where it stands against the baseline on every metric."""
    lines = []
    for (name, baseline), rows in contrasts.groupby(["predictor", "baseline"], sort=False):
        tested = rows[rows["p"].notna()]
        parts = by_verdict(tested, {v: v for v in ("better", "worse", "equivalent")})
        if open_ := int((tested["verdict"] == "undecided").sum()):
            parts.append(f"undecided on {open_} of {len(tested)} metrics")
        lines.append(f"{name} against {baseline}: {'; '.join(parts) or 'nothing could be tested'}.")
    return lines


def headline(contrasts: pd.DataFrame, unit: str = "cases") -> list[str]:
    """The primary contrast first, or the only one; then the tally."""
    if contrasts.empty:
        return ["Only the baseline was run, so there is nothing to compare."]
    if len(contrasts) == 1:
        return [sentence(contrasts.iloc[0], unit)]
    if contrasts["primary"].any():
        return [sentence(contrasts[contrasts["primary"]].iloc[0], unit), *tally(contrasts)]
    none = "No primary contrast was tested, so all the contrasts share one correction."
    lines = tally(contrasts)
    return [*lines, none] if len(lines) == 1 else [none, *lines]


def against_no_model(row: Row) -> str:
    """Whether a result also clears a baseline that uses no model."""
    return f"Against a baseline with no model: {claim(row)} (difference {gap(row)})."


def model_line(model: ModelInfo, others: Mapping[str, Row] | None = None) -> str:
    """The run's model, and the `others` that single predictors had, by predictor."""
    own = "".join(f" {name} ran on {info['name']}." for name, info in (others or {}).items())
    if not model.digest:
        return own.strip() or "Model: none was needed."
    size = f", {model.parameters / 1e9:.2f}B parameters" if model.parameters else ""
    return f"Model: {model.name} (digest {model.digest}{size}).{own}"


def size_cautions(contrasts: pd.DataFrame, n: int, unit: str = "cases") -> list[str]:
    """Whether these contrasts, in a run of `n` cases, rest on too few cases or clusters."""
    fewest = min([n, *contrasts["n"]])
    clusters = contrasts.get("clusters", pd.Series(dtype=float)).min()
    if clusters < min(FEW_CASES, fewest) - 0.5:
        worth = f"{fewest} {unit} that amount to {clusters:.0f} independent clusters"
    elif fewest < FEW_CASES:
        worth = f"{fewest} {unit}"
    else:
        return []
    return [f"The verdict rests on {worth}. Under {FEW_CASES}, it is a pilot."]


def cautions(
    contrasts: pd.DataFrame, costs: pd.DataFrame, model: ModelInfo, n: int, unit: str = "cases"
) -> list[str]:
    """What a reader must know before trusting the verdict."""
    tested = contrasts.dropna(subset="p")
    found = size_cautions(tested[tested["primary"] | (not tested["primary"].any())], n, unit)
    if model.small:
        found.append(
            "The model has under 3B parameters: this report shows the method, and is no evidence "
            "about larger models."
        )
    if failed := int(costs["failed"].sum()):
        found.append(f"{failed} of {costs['trials'].sum()} trials failed, and are left out.")
    if fragile := int((contrasts["warning"] == FRAGILE).sum()):
        found.append(f"Worst-case values for the failed trials would change {fragile} verdicts.")
    if withheld := int((contrasts["warning"] == WITHHELD + LEFT_OUT).sum()):
        found.append(f"In {withheld} contrasts there is no verdict, since {LEFT_OUT}")
    return found


def plan_sentences(
    variance: Variance, plans: pd.DataFrame, effect: float, case_cost: float = 0
) -> list[str]:
    """The sample size, and whether more cases or more seeds is the cheaper way to a verdict."""
    first, last, best = plans.iloc[0], plans.iloc[-1], plans.loc[plans["cost"].idxmin()]
    need = (
        f"Finding a difference of {effect:g} takes {first['cases']:,.0f} cases with one seed each"
    )
    if math.isnan(variance.seed):
        return [f"{need}.", "This run had one seed a case, so it cannot tell what more would gain."]
    total = variance.case + variance.seed
    split = f"Seeds account for {variance.seed / total if total else 0:.0%} of a trial's variance."
    if best["seeds"] > 1:
        way = f"More seeds are the cheaper way: {best['seeds']:.0f} on {best['cases']:,.0f} cases."
    elif case_cost or plans["cases"].iloc[1] == first["cases"]:
        way = "More cases are the cheaper way."
    else:
        two = plans.iloc[1]
        even = (two["trials"] - first["trials"]) / (first["cases"] - two["cases"])
        way = f"More cases are the cheaper way, unless writing one costs over {even:.1f} trials."
    return [f"{need}, or {last['cases']:,.0f} with {last['seeds']:.0f}.", f"{split} {way}"]
