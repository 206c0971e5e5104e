"""The first screen and the glossary of an evaluation's report."""

from collections.abc import Collection, Mapping

import pandas as pd

from simkit.core.metric import Metric
from simkit.core.overview import metric_term
from simkit.evaluation.comparison import UNDECIDED
from simkit.evaluation.diagnosis import NAMED
from simkit.evaluation.figures import PERSONAL
from simkit.report.glossary import Glossary, Term
from simkit.report.overview import Overview
from simkit.report.sentences import FEW_CASES, joined, label, number, sentence

QUESTION = "Do the synthetic respondents answer like the real ones?"
GROUPS = {
    "leak": "Too close to be a simulation",
    "fault": "Falls short",
    "no fault": "No fault found",
}
GROUPS |= {"incomplete": "Incomplete", "doubt": "Not judged on every question"}
BASELINE_TERMS = {
    "commonest": Term("commonest answer", "Gives everyone the answer that most others gave."),
    "demographics": Term("demographics regression", "Fits other people's answers on profiles."),
}


def _ratio(name: str, label: str, about: str) -> Metric:
    return Metric(name, None, label=label, description=f"{about} 1 is best.")


METRICS = (
    Metric("distance", "lower", description="How far its shares of answers are from the real."),
    Metric("nps", None, label="gap in NPS", description="In the share of 9-10 minus that of 0-6."),
    Metric("dont_know", None, label="gap in don't know", description="Its rate minus the real."),
    Metric("unanswered", None, description="Its rate of blank or unreadable cells minus the real."),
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
    headlines: Mapping[str, str], tables: Mapping[str, pd.DataFrame], basis: str
) -> Overview:
    """`headlines` has each panel's own. Among several, the answer is their ranking."""
    ranking, findings = tables["ranking"], tables["diagnosis"]["finding"]
    best = ranking["predictor"].iloc[0]
    answer, evidence = headlines[best], ""
    if len(ranking) > 1:
        told = [
            f"{GROUPS[name]}: {joined(own)}."
            for name, own in ranking.iloc[1:].groupby("standing", sort=False)["predictor"]
        ]
        if len(ranking) <= NAMED:
            told = [headlines[name] for name in ranking["predictor"][1:]]
        leads = f"{best} ranks first of {len(ranking)} on {label(ranking['metric'].iloc[0])}."
        answer = " ".join([leads, answer, *told])
    rows = tables["summary"].query("metric == 'distance' and predictor == @best")
    for row in rows.to_dict("records"):
        low, estimate, high, floor = (number(row[k]) for k in ("low", "estimate", "high", "floor"))
        evidence = (
            f"The distance of {best} from the real shares of answers is {estimate} (95% confidence "
            f"interval {low} to {high}; lower is better). Two real samples would be {floor} apart."
        )
    for row in tables["contrasts"].query("primary").to_dict("records"):
        if row["metric"] not in ("distance", *PERSONAL):  # it is compared by how far off it is
            row["metric"] = f"the error in {label(row['metric'])}"
        answer = f"{sentence(row, 'people')} {answer}"
    undecided = (findings == UNDECIDED).sum()
    if (ranking["standing"] == "leak").any():
        soundness = "Not reliably. The real answers may have leaked."
    elif undecided:
        reply = "Only a large fault" if undecided == len(findings) else "In part"
        reply = "Yes" if (ranking["standing"] == "fault").all() else reply
        soundness = f"{reply}. {undecided} of {len(findings)} checks are undecided."
    else:
        soundness = f"Yes. The sample size was enough to decide all {len(findings)} checks."
    if rows["n"].min() < FEW_CASES:
        soundness += f" With under {FEW_CASES} people, it is a pilot."
    return Overview(QUESTION, answer, evidence, soundness, basis, "distance")
