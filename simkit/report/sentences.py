"""Verdicts in plain words, computed from the tables."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from simkit.llm import ModelInfo
from simkit.stats import Variance

FEW_CASES = 30

LABELS = {
    "brier": "Brier score",
    "sentiment_accuracy": "sentiment accuracy",
    "sentiment_brier": "sentiment Brier score",
    "objection_f1": "objection F1",
    "magnitude_rho": "magnitude ρ",
    "magnitude_rho_within_topic": "magnitude ρ within topic",
    "polarization_rho": "polarization ρ",
}

Row = Mapping[str, Any]


def label(metric: str) -> str:
    return LABELS.get(metric, metric.replace("_", " "))


def number(value: float, signed: bool = False) -> str:
    """Three places, or n/a."""
    if pd.isna(value):
        return "n/a"
    return f"{round(value, 3) + 0.0:{'+' if signed else ''}.3f}".replace("-", "−")


def with_interval(value: float, low: float, high: float, signed: bool = False) -> str:
    if pd.isna(low):
        return number(value, signed)
    return f"{number(value, signed)} [{number(low, signed)}, {number(high, signed)}]"


def claim(row: Row) -> str:
    """One contrast's verdict, as a clause."""
    who, other, metric = row["predictor"], row["baseline"], label(row["metric"])
    return {
        "better": f"{who} is better than {other} on {metric}",
        "worse": f"{who} is worse than {other} on {metric}",
        "equivalent": f"{who} and {other} are equivalent on {metric}, within ±{row['margin']:g}",
        "undecided": f"this run cannot tell whether {who} beats {other} on {metric}",
    }[row["verdict"]]


def sentence(row: Row, unit: str = "cases") -> str:
    """One contrast's verdict, how sure it is, and what would settle it."""
    if pd.isna(row["p"]):
        return f"{row['predictor']} has too few {unit} to be tested on {label(row['metric'])}."
    p = "p < 0.001" if row["p_adjusted"] < 0.001 else f"p = {row['p_adjusted']:.3f}"
    text = (
        f"{row['verdict'].capitalize()}: {claim(row)}. The difference is "
        f"{number(row['difference'], True)} ({row['direction']} is better), with a 95% interval "
        f"from {number(row['low'], True)} to {number(row['high'], True)}; "
        f"{'' if row['primary'] else 'adjusted '}{p}, on {row['n']} {unit}."
    )
    if row["verdict"] == "undecided":
        text += f" About {row['cases_needed']:,} {unit} would settle a difference of "
        text += f"{row['margin']:g}."
    return f"{text} {row['warning']}".strip()


def tally(contrasts: pd.DataFrame) -> list[str]:
    """For each predictor, where it stands against the baseline on every metric."""
    lines = []
    for (name, baseline), rows in contrasts.groupby(["predictor", "baseline"], sort=False):
        tested = rows[rows["p"].notna()]
        parts = [
            f"{verdict} on {', '.join(map(label, found['metric']))}"
            for verdict in ("better", "worse", "equivalent")
            if not (found := tested[tested["verdict"] == verdict]).empty
        ]
        if open_ := int((tested["verdict"] == "undecided").sum()):
            parts.append(f"undecided on {open_} of {len(tested)} metrics")
        lines.append(f"{name} against {baseline}: {'; '.join(parts) or 'too few cases to test'}.")
    return lines


def headline(contrasts: pd.DataFrame, unit: str = "cases") -> list[str]:
    """The primary contrast first, then the tally."""
    if contrasts.empty:
        return ["Only the baseline was run, so there is nothing to compare."]
    lead = [sentence(row, unit) for row in contrasts[contrasts["primary"]].to_dict("records")]
    none = "No primary contrast was tested, so all the contrasts share one correction."
    return [*(lead or [none]), *tally(contrasts)]


def against_no_model(row: Row) -> str:
    """Whether a result also clears a baseline that uses no model."""
    gap = with_interval(row["difference"], row["low"], row["high"], signed=True)
    return f"Against a baseline with no model: {claim(row)} (difference {gap})."


def model_line(model: ModelInfo) -> str:
    if not model.digest:
        return "Model: none was needed."
    size = f", {model.parameters / 1e9:.2f}B parameters" if model.parameters else ""
    return f"Model: {model.name} (digest {model.digest}{size})."


def cautions(
    contrasts: pd.DataFrame, costs: pd.DataFrame, model: ModelInfo, n: int, unit: str = "cases"
) -> list[str]:
    """What a reader must know before trusting the verdict."""
    found = []
    tested = contrasts[contrasts["primary"]]["n"].tolist() or [n]
    if (fewest := min(n, *tested)) < FEW_CASES:
        found.append(f"The verdict rests on {fewest} {unit}. Under {FEW_CASES}, it is a trial run.")
    if model.small:
        found.append(
            "The model has under 3B parameters: this report shows the method, and is no evidence "
            "about larger models."
        )
    if failed := int(costs["failed"].sum()):
        found.append(f"{failed} of {costs['trials'].sum()} trials failed, and are left out.")
    if fragile := int((contrasts["warning"] != "").sum()):
        found.append(f"Worst-case values for the failed trials would change {fragile} verdicts.")
    return found


def plan_sentences(
    variance: Variance, plans: pd.DataFrame, effect: float, case_cost: float = 0
) -> list[str]:
    """The cases needed, and whether more cases or more seeds is the cheaper way to a verdict."""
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


def _amount(value: float, places: int = 0) -> str:
    return "not known" if pd.isna(value) else f"{value:,.{places}f}"


def cost_table(costs: pd.DataFrame) -> pd.DataFrame:
    """Costs, rounded for reading."""
    shown = costs.rename(columns=lambda name: name.replace("_", " "))
    for column, places in {
        "calls": 1,
        "prompt tokens": 0,
        "output tokens": 0,
        "seconds": 1,
    }.items():
        shown[column] = [_amount(value, places) for value in shown[column]]
    # Only a model that gives no log-probabilities has to name one option outright.
    unused = [] if costs["choices_without_odds"].any() else ["choices without odds"]
    return shown.drop(columns=unused)


def summary_table(summary: pd.DataFrame, costs: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row a metric and a column a predictor, with intervals, and any `costs` beneath."""
    cells = [
        with_interval(r.estimate, r.low, r.high).replace(" ", f" (n = {r.n})\n", 1)
        for r in summary.itertuples()
    ]
    wide = summary.assign(cell=cells).pivot(index="metric", columns="predictor", values="cell")
    wide = wide.reindex(index=summary["metric"].unique(), columns=summary["predictor"].unique())
    wide = wide.rename(index=label).astype(object)
    if costs is not None:
        spent = costs.set_index("predictor")
        tokens = spent["prompt_tokens"] + spent["output_tokens"]
        wide.loc["tokens a trial"] = tokens.map(_amount)
        wide.loc["seconds a trial"] = spent["seconds"].map(lambda value: _amount(value, 1))
    return wide.fillna("n/a").rename_axis(columns=None).reset_index()


def contrast_table(contrasts: pd.DataFrame, unit: str = "cases") -> pd.DataFrame:
    """The contrasts as a reader wants them. Failure columns appear only if a trial failed."""
    failures = contrasts[["failure_rate", "baseline_failure_rate"]].to_numpy(float) > 0
    rows = []
    for r in contrasts.itertuples():
        untested = math.isnan(r.p)
        row = {
            "predictor": r.predictor,
            "metric": label(r.metric) + (" (primary)" if r.primary else ""),
            "difference [95%]": with_interval(r.difference, r.low, r.high, signed=True),
            "adjusted p": "<0.001" if r.p_adjusted < 0.001 else number(r.p_adjusted),
            "verdict": "n/a" if untested else r.verdict,
            "n": r.n,
            f"{unit} needed": f"{r.cases_needed:,}"
            if r.verdict == "undecided" and not untested
            else "",
        }
        if failures.any():
            row["failed (it, baseline)"] = f"{r.failure_rate:.0%}, {r.baseline_failure_rate:.0%}"
            row["warning"] = "failures could change it" if r.warning else ""
        rows.append(row)
    return pd.DataFrame(rows)


def as_text(contrasts: pd.DataFrame) -> str:
    """The table of contrasts for a terminal."""
    lines = [contrast_table(contrasts).to_string(index=False)]
    for direction, rows in contrasts.groupby("direction"):
        lines.append(
            f"{str(direction).capitalize()} is better: {', '.join(rows['metric'].unique())}."
        )
    if (fewest := contrasts["n"].min()) < FEW_CASES:
        lines.insert(
            0, f"Some contrasts rest on {fewest} cases. Under {FEW_CASES}, it is a trial run."
        )
    return "\n".join(lines)
