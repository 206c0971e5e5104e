"""The first screen and the glossary of an evaluation's report."""

from collections.abc import Collection, Mapping

import pandas as pd

from simkit.core.metric import Metric
from simkit.core.overview import metric_term
from simkit.evaluation import diagnosis
from simkit.report.glossary import Glossary, Term
from simkit.report.overview import Overview
from simkit.report.sentences import FEW_CASES, joined, number

QUESTION = "Do the synthetic respondents answer like the real ones?"
BASELINE_TERMS = {
    "commonest": Term("commonest answer", "Gives everyone the answer that most others gave."),
    "demographics": Term("demographics regression", "Fits other people's answers on profiles."),
}


def _ratio(name: str, label: str, about: str) -> Metric:
    return Metric(name, None, label=label, description=f"{about} 1 is best.")


METRICS = (
    Metric("distance", "lower", description="How far its shares of answers are from the real."),
    _ratio("sd_ratio", "", "The synthetic standard deviation over the real one."),
    _ratio("correlations_size", "size of correlations", "Between questions, over the real ones."),
    _ratio("correlations_slope", "slope of correlations", "How much of the real pattern is kept."),
    _ratio("group_gaps_size", "size of group gaps", "Differences between groups, over the real."),
    _ratio("group_gaps_slope", "slope of group gaps", "How much of the real differences is kept."),
    Metric("worth", "higher", description="The real sample size that would be as accurate."),
    Metric("accuracy", "higher", description="How often a person's own answer is predicted."),
    Metric("correlation", "higher", description="How well it knows who answers high (r)."),
)


def glossary_of(panels: Collection[str], summary: pd.DataFrame) -> Glossary:
    """The terms for the panels, and for the baselines and metrics that are in the summary."""
    terms = {name: Term(name, "A panel of synthetic respondents.") for name in panels}
    terms |= {k: term for k, term in BASELINE_TERMS.items() if k in set(summary["predictor"])}
    measured = set(summary["metric"])
    return Glossary(terms, {m.name: metric_term(m) for m in METRICS if m.name in measured})


def overview_of(
    findings: Mapping[str, Mapping[str, str]], summary: pd.DataFrame, basis: str
) -> Overview:
    """`findings` has each panel's finding on each check."""
    rows = summary[summary["metric"] == "distance"]
    best = rows.nsmallest(1, "estimate").iloc[0]
    low, estimate, high, floor = (number(best[k]) for k in ("low", "estimate", "high", "floor"))
    whose = f"The closest is {best['predictor']}. Its" if len(rows) > 1 else "Its"
    evidence = (
        f"{whose} distance from the real "
        f"shares of answers is {estimate} (95% confidence interval {low} to {high}; lower is "
        f"better). Two real samples would be {floor} apart."
    )
    every = [finding for own in findings.values() for finding in own.values()]
    undecided = every.count(diagnosis.UNDECIDED)
    if "suspected" in every:
        soundness = "Not reliably. The real answers may have leaked."
    elif undecided:
        reply = "Only a large fault" if undecided == len(every) else "In part"
        reply = "Yes" if all(map(diagnosis.faults, findings.values())) else reply
        soundness = f"{reply}. The sample size leaves {undecided} of {len(every)} checks undecided."
    else:
        soundness = f"Yes. The sample size was enough to decide all {len(every)} checks."
    if rows["n"].min() < FEW_CASES:
        soundness += f" With under {FEW_CASES} people, it is a pilot."
    return Overview(QUESTION, _answer(findings), evidence, soundness, basis, "distance")


def _answer(findings: Mapping[str, Mapping[str, str]]) -> str:
    if len(findings) == 1:
        ((name, own),) = findings.items()
        shown = "The synthetic panel" if name == "synthetic" else name
        return diagnosis.headline(shown, own).replace(" in The ", " in the ")
    standings: dict[str, list[str]] = {}
    for name, own in findings.items():
        standing = (
            "Falls short of the real respondents" if diagnosis.faults(own) else "No fault found"
        )
        standing = "Too close to be a simulation" if "copy" in own else standing
        standings.setdefault(standing, []).append(name)
    return " ".join(f"{standing}: {joined(names)}." for standing, names in standings.items())
