"""The first screen of a thread study's report."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from simkit import stats
from simkit.core.overview import basis_of, scores_and_difference
from simkit.core.run import Run
from simkit.core.study import Findings
from simkit.report.glossary import Glossary
from simkit.report.overview import Overview
from simkit.report.plots import MOST_ROWS, interval_plot
from simkit.report.sentences import capitalized, claim, gap, joined, label, number
from simkit.stats.verdicts import WITHHELD
from simkit.studies.threads.findings import real_against_real
from simkit.studies.threads.metrics import AXES, METRICS
from simkit.studies.threads.metrics.catalogue import HELD_OUT_METRICS
from simkit.studies.threads.plots import REAL_BAND
from simkit.studies.threads.results import HELD_OUT, RELEVANCE, SAMPLED, SHARES, WRITTEN
from simkit.studies.threads.sentences import CLOSER, CONTROL, ENOUGH_TO_MATCH

ON_HELD_OUT = {
    "better": "{} is closer",
    "worse": "{} is further",
    "equivalent": "they are equivalent",
    "undecided": "this run cannot tell",
}


def overview_of(study: Any, found: Findings, glossary: Glossary) -> Overview:
    """Which simulators pass for real, and the primary contrast between two of them."""
    summary, contrasts = found.tables["summary"], found.tables["contrasts"]
    rivals = summary if set(summary["predictor"]) == {CONTROL} else _without_control(summary)
    axes = rivals[rivals["metric"].isin(AXES)].groupby("predictor", sort=False)["verdict"].agg(set)
    differing = [name for name, verdicts in axes.items() if "differs" in verdicts]
    matching = [name for name, verdicts in axes.items() if verdicts == {"matches"}]
    answer = _answer(list(axes.index), differing, matching, glossary)
    primary = contrasts.query("primary and p >= 0").to_dict("records")
    measured = list(rivals.dropna(subset="estimate")["metric"])
    wanted = [*(row["metric"] for row in primary), WRITTEN, *measured]
    metric = next((name for name in wanted if name in measured), "")
    evidence = str(glossary.metrics.get(metric, ""))
    if primary and not (row := primary[0])["warning"].startswith(WITHHELD):
        sides = {side: glossary.phrase(row[side]) for side in ("predictor", "baseline")}
        answer += f" {capitalized(claim(row | sides, CLOSER))}, on {label(metric)}."
        evidence += f" {scores_and_difference(row, summary, glossary, study.unit)}"
        again = contrasts[contrasts["predictor"] == row["predictor"]].dropna(subset="p")
        for fair in again.query("metric == @HELD_OUT and not primary").to_dict("records"):
            if row["predictor"] in study.scored.steered and metric != SAMPLED:
                evidence += f" That flatters {sides['predictor']}, which aims at such metrics."
            said = ON_HELD_OUT[fair["verdict"]].format(sides["predictor"])
            evidence += f" On metrics that no simulator aims at, {said} ({gap(fair)})."
    elif metric:
        best = rivals[rivals["metric"] == metric].nsmallest(1, "estimate").iloc[0]
        low, estimate, high = (number(best[key]) for key in ("low", "estimate", "high"))
        evidence += (
            f" The smallest is {estimate}, for {glossary.phrase(best['predictor'])} (95% "
            f"confidence interval {low} to {high}), on {best['n']:,} threads."
        )
    soundness = " ".join(_soundness(found, bool(differing or matching), len(study.cases)))
    basis = basis_of(study.model_info, study.model_facts().get("models", {}).values())
    named = glossary.describe(row[side] for row in primary for side in ("predictor", "baseline"))
    return Overview(study.question, answer, evidence, soundness, basis, metric, named)


def _without_control(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["predictor"] != CONTROL]


def _answer(names: list[str], differing: list[str], matching: list[str], glossary: Glossary) -> str:
    def listed(some: list[str]) -> str:
        return joined(map(glossary.phrase, some))

    if not differing and not matching:
        return "This run cannot tell: no simulator is shown to differ from real threads, or match."
    if differing == names:
        who = listed(names) if len(names) < 3 else f"all {len(names)} simulators"
        return f"No. The threads of {who} differ measurably from real ones."
    if matching == names:
        return f"Yes. The threads of {listed(names)} match real ones on every axis measured."
    undecided = [name for name in names if name not in (*differing, *matching)]
    parts = {"matches real threads": matching, "differs from them": differing}
    parts = parts if matching else {"differs from real threads": differing}
    parts["undecided"] = undecided
    return capitalized("; ".join(f"{k}: {listed(own)}" for k, own in parts.items() if own)) + "."


def _soundness(found: Findings, decided: bool, n: int) -> Iterator[str]:
    control = found.tables["gaps"].query("predictor == @CONTROL and p >= 0")
    caught = (control["verdict"] == "differs").any()
    if found.warnings:
        yield f"Only in part. {found.warnings[0]}"
    elif len(control) and not caught:
        yield "Only in part. No metric caught a control made of unrelated real comments."
    else:
        yield "Yes." if decided else "Only a large difference."
        if caught:
            yield "The metrics also catch a control made of unrelated real comments."
    if n < ENOUGH_TO_MATCH:
        yield f"Showing a match takes a sample size of about {ENOUGH_TO_MATCH} threads, not {n}."


def overview_plot(run: Run) -> Figure | None:
    """Each simulator's gap on the leading group of metrics, beside that of real threads."""
    rows = run.summary[run.summary["metric"] == (group := run.overview.metric or WRITTEN)]
    if rows["estimate"].isna().all():
        return None
    null = real_against_real(run)
    members = [name for name in null if group in _groups_of(name)]
    floor = stats.noise_floors(null, {group: members}, SHARES)[group]
    shown = run.glossary.labelled(rows.nsmallest(MOST_ROWS, "estimate").sort_index())
    return interval_plot(
        shown.assign(band_low=0.0, band_high=floor, panel=""),
        f"The gap to real threads on {label(group)} (95%\u00a0CI)",
        panel="panel",
        xlabel="← like real    unlike real →",
        legend=REAL_BAND,
        xlim=(0, 1.04),
    )


def _groups_of(metric: str) -> set[str]:
    feature = METRICS[metric]
    special = {RELEVANCE: metric == RELEVANCE, HELD_OUT: metric in HELD_OUT_METRICS}
    return {feature.axis, SAMPLED if feature.sampled else WRITTEN, *filter(special.get, special)}
