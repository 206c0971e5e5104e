"""The thread study's verdicts in plain words, computed from the statistics."""

import pandas as pd

from simkit.report.sentences import (
    Row,
    by_verdict,
    claim,
    gap,
    label,
    listed,
    number,
    with_interval,
)
from simkit.stats.separation import MIN_THREADS
from simkit.studies.threads.terms import TERMS

# With fewer, even a perfect simulator seldom earns `matches`.
ENOUGH_TO_MATCH = 150
CONTROL = "shuffled"
CLOSER = {
    "better": "{predictor} is closer to real threads than {baseline} is",
    "worse": "{predictor} is further from real threads than {baseline} is",
    "equivalent": "{predictor} and {baseline} are as close to real threads, within ±{margin:g}",
    "undecided": "this run cannot tell whether {predictor} is closer to real threads "
    "than {baseline}",
}


def headline(axes: pd.DataFrame) -> str:
    """Which simulators pass for real. Only one that matches on every axis does."""
    verdicts = axes.groupby("predictor", sort=False)["verdict"].agg(set)
    caught = verdicts.map(lambda found: "differs" in found)
    passed = verdicts.map(lambda found: found == {"matches"})
    sizes = axes.loc[axes["n"] > 0, "n"] if axes["n"].any() else axes["n"]
    n = f"{sizes.min()} to {sizes.max()}" if sizes.nunique() > 1 else sizes.max()
    if caught.all():
        who = "Every simulator" if len(verdicts) > 1 else verdicts.index[0]
        return f"{who} differs from real threads on at least one axis, over {n} threads."
    parts = {"Differs from real threads": caught, "Matches on every axis measured": passed}
    parts["Undecided"] = ~caught & ~passed
    told = (
        f"{name}: {', '.join(verdicts.index[rows])}." for name, rows in parts.items() if rows.any()
    )
    return f"{' '.join(told)} Over {n} threads."


def axis_sentences(axes: pd.DataFrame) -> list[str]:
    """For each simulator, its verdict on each axis."""
    wording = {verdict: verdict for verdict in ("differs", "matches", "undecided")}
    parts = axes.groupby("predictor", sort=False)
    return [f"{name}: {'; '.join(by_verdict(rows, wording))}." for name, rows in parts]


def breaks_first(axes: pd.DataFrame) -> list[str]:
    """For each simulator, the differing axis with the largest mean |δ|, and how sure that is."""
    lines = []
    for name, rows in axes.dropna(subset="estimate").groupby("predictor", sort=False):
        ranked = rows.sort_values("estimate", ascending=False)
        if (broken := ranked[ranked["verdict"] == "differs"]).empty:
            lines.append(f"No axis of {name} is shown to break.")
            continue
        first = broken.iloc[0]
        rivals = ranked[(ranked["high"] >= first["low"]) & (ranked["metric"] != first["metric"])]
        size = with_interval(first["estimate"], first["low"], first["high"])
        doubt = (
            f", though its confidence interval overlaps {listed(rivals['metric'])}"
            if len(rivals)
            else ""
        )
        lines.append(f"{name} breaks most on {first['metric']}: mean |δ| {size}{doubt}.")
    return lines


def gap_sentence(row: Row) -> str:
    """One contrast of mean |δ|: who is closer to the real threads, and by how much."""
    who, other, group = row["predictor"], row["baseline"], label(row["metric"])
    if pd.isna(row["p"]):
        return f"{who} and {other} have too few threads to be compared on {group}."
    ratio = with_interval(row["ratio"], row["ratio_low"], row["ratio_high"])
    ratio = f", and the ratio {ratio}" if pd.notna(row["ratio"]) else ""
    told = f"On {group}, {claim(row, CLOSER)}: the difference in mean |δ| is {gap(row)}{ratio}."
    return f"{told} {row['warning']}".strip()


def moved(steps: pd.DataFrame) -> list[str]:
    """For each change of simulator, the axes that it moved."""
    lines = []
    for (name, before), rows in steps.groupby(["predictor", "baseline"], sort=False):
        parts = by_verdict(rows, {"better": "closer to real", "worse": "further from real"})
        lines.append(f"From {before} to {name}: {'; '.join(parts) or 'no axis is shown to move'}.")
    return lines


def control_sentences(gaps: pd.DataFrame, written: pd.DataFrame) -> list[str]:
    """Whether the metrics catch the control, and whom it outscores without reading the post."""
    own = gaps[(gaps["predictor"] == CONTROL) & gaps["p"].notna()]
    if own.empty:
        return []
    caught = own.loc[own["verdict"] == "differs", "metric"]
    if caught.empty:
        return [f"No metric caught the control, {CONTROL}, so a good score here proves little."]
    line = (
        f"The control, {CONTROL}, never reads the post. {len(caught)} of {len(own)} metrics catch "
        f"it: {listed(caught)}."
    )
    means = written.set_index("predictor")["estimate"].dropna()
    if CONTROL in means and len(behind := means.index[means > means[CONTROL]]):
        line += (
            f" Yet its mean |δ| on written metrics, {number(means[CONTROL])}, is below that of "
            f"{listed(behind)}: a low mean alone does not show that a simulator answers the post."
        )
    return [line]


def closest(groups: pd.DataFrame) -> str:
    """Who has the lowest mean |δ| on the first group of metrics, the control aside."""
    first = groups[groups["metric"] == groups["metric"].iloc[0]].dropna(subset="estimate")
    if (rows := first[~first["predictor"].isin([CONTROL, TERMS[CONTROL].label])]).empty:
        return "The gap to real threads, by kind of metric"
    best = rows.loc[rows["estimate"].idxmin()]
    state = {"differs": "differs from", "matches": "matches", "undecided": "may differ from"}
    return (
        f"On {label(best['metric'])}, the simulator with the lowest mean |δ| is "
        f"{best['predictor']}, which {state[best['verdict']]} real threads"
    )


def auc_sentences(aucs: pd.DataFrame) -> list[str]:
    """For each set of metrics, how well a classifier tells each simulator from real threads."""
    lines = []
    for kind, rows in aucs.dropna(subset="auc").groupby("metrics", sort=False):
        each = (f"{r.predictor} {with_interval(r.auc, r.low, r.high)}" for r in rows.itertuples())
        lines.append(f"A classifier's AUC on {label(kind)} (0.5 is like real): {'; '.join(each)}.")
    return lines or [f"A classifier needs {MIN_THREADS} threads a side, so there is no AUC."]


def size_caution(n: int) -> list[str]:
    if n >= ENOUGH_TO_MATCH:
        return []
    return [
        f"{n} threads can show that a simulator differs, but seldom that it matches: a perfect "
        "one matches on a metric almost never at 30 threads, about one time in five at 60, and "
        "four in five at 150. Undecided is not a pass."
    ]


def failure_cautions(costs: pd.DataFrame) -> list[str]:
    """A failed trial could have lain at either end, which bounds what it could do to δ."""
    return [
        f"{row.failed} of {row.trials} trials of {row.predictor} failed and are left out. They "
        f"could move any δ of its by up to {min(2 * row.failed / row.trials, 2):.2f}."
        for row in costs[costs["failed"] > 0].itertuples()
    ]
