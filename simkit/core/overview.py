"""A run's question and verdict in plain words, and its glossary, from what ran."""

import inspect
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from simkit.core.metric import Metric
from simkit.core.soundness import CALIBRATED, chance_sentence
from simkit.llm import ModelInfo
from simkit.report.glossary import Glossary, Term
from simkit.report.overview import Overview
from simkit.report.sentences import (
    Row,
    capitalized,
    difference_sentence,
    joined,
    label,
    number,
    size_cautions,
)
from simkit.stats.verdicts import FRAGILE, WITHHELD

MOST_NAMED = 3
# For each verdict: the reply to "Does it beat the baseline?", and the finding.
ANSWERS = {
    "better": ("Yes. ", "{predictor} is better than {baseline}."),
    "worse": ("No. ", "{predictor} is worse than {baseline}."),
    "equivalent": ("No. ", "{predictor} and {baseline} are equivalent, within ±{margin:g}."),
    "undecided": ("", "this run cannot tell whether {predictor} beats {baseline}."),
}
ONCE_CALIBRATED = {
    "better": "With both calibrated, it is better.",
    "worse": "With both calibrated, it is worse.",
    "equivalent": "With both calibrated, they score about the same.",
    "undecided": "With both calibrated, this run cannot tell them apart.",
}
# Cautions that the truth may have reached a predictor, which no first screen may leave out.
_LEAK = re.compile("has not leaked|gives away the outcome|has memorised")


def glossary_of(study: Any, names: Iterable[str], measured: Iterable[str]) -> Glossary:
    """The terms for those predictors, and for the study's metrics that were `measured`."""
    terms = {name: _term(study, name) for name in names}
    labels = [term.label for term in terms.values()]
    for name, term in terms.items():
        if labels.count(term.label) > 1:
            terms[name] = term._replace(label=name)
    measured = set(measured)
    return Glossary(terms, {m.name: metric_term(m) for m in study.explained if m.name in measured})


def metric_term(metric: Metric) -> Term:
    """Its label, and a line that says what it means and which way is good."""
    way = f"{metric.direction.capitalize()} is better." if metric.direction else ""
    return Term(label(metric.name), f"{metric.description} {way}".strip())


def _term(study: Any, name: str) -> Term:
    """A predictor that its user named keeps that name. Sizes and models extend a built-in's."""
    own = next((each for each in study.predictors if each.name == name), None)
    if name not in study.controls and any(trial.predictor == name for trial in study.entered):
        return Term(name, "Its predictions were made elsewhere.")
    if own is None and name.startswith(CALIBRATED):
        raw = _term(study, name.removeprefix(CALIBRATED)).label
        return Term(f"calibrated {raw}", f"The {raw}, corrected by a fit to other cases' truth.")
    if own is None:
        return study.terms.get(name, Term(name))
    if study.stored and own.function not in study.built_in.values():  # its code is not at hand
        return study.stored.glossary.predictors.get(name, Term(name))
    if not own.is_built_in:
        return Term(name, (inspect.getdoc(own.function) or "").partition("\n")[0])
    usual = own.function.__name__
    known = study.terms.get(usual, Term(usual))
    extra = re.fullmatch(rf"{usual}(@.*| \(.*)?", name)
    shown = known.label + (extra[1] or "").replace("@", " on ") if extra else name
    return Term(shown, known.description + f" It ran on {own.model}." * bool(own.model))


def leading_row(contrasts: pd.DataFrame, metric: str) -> Row | None:
    """The primary contrast, or else the only one on that metric."""
    rows = contrasts[contrasts["primary"]]
    rows = rows if len(rows) else contrasts[contrasts["metric"] == metric]
    return rows.to_dict("records")[0] if len(rows) == 1 else None


def answer_to(row: Row, glossary: Glossary, reply: bool = True) -> str:
    """One contrast's verdict, led by yes or no if it is a `reply` to the usual question."""
    sides = {side: glossary.phrase(row[side]) for side in ("predictor", "baseline")}
    if pd.isna(row["p"]) or row["warning"].startswith(WITHHELD):
        return "This run gives no verdict on {predictor} against {baseline}.".format_map(sides)
    word, finding = ANSWERS[row["verdict"]]
    return word * reply + _sentence(finding.format_map({**row, **sides}))


def once_calibrated(overview: Overview, contrasts: pd.DataFrame, name: str) -> Overview:
    """The overview, with the verdict on `name` among contrasts whose sides were both calibrated."""
    own = contrasts[(contrasts["predictor"] == name) & (contrasts["metric"] == overview.metric)]
    said = [ONCE_CALIBRATED[verdict] for verdict in own.dropna(subset="p")["verdict"]]
    return replace(overview, answer=" ".join([overview.answer, *said]))


def _sentence(text: str) -> str:
    """A name that a user gave keeps its case."""
    return capitalized(text) if text.startswith(("the ", "this ", "a ")) else text


def basis_of(model: ModelInfo, others: Iterable[Row] = ()) -> str:
    """The run's models, by their short names."""
    models = [each for each in (model, *(ModelInfo(**info) for info in others)) if each.digest]
    names = list(dict.fromkeys(each.name.rpartition("/")[2] for each in models))
    if not names:
        return ""
    small = all(each.small for each in models)
    told = f"Model{'s' * (len(names) > 1)}: {', '.join(names)}."
    return told + " Under 3B parameters, so this says nothing of larger models." * small


def overview_of(study: Any, found: Any, glossary: Glossary) -> Overview:
    """The first screen of a study that compares predictors with a baseline."""
    summary, contrasts = found.tables["summary"], found.tables["contrasts"]
    row = leading_row(contrasts, metric := study.leading_metric(summary))
    metric = row["metric"] if row else metric
    rivals = contrasts[contrasts["metric"] == metric]
    task = f" at {study.task(metric)}" if study.task(metric) else f" on {label(metric)}"
    baseline = glossary.phrase(study.params.baseline)
    if row:
        rival, baseline = glossary.phrase(row["predictor"]), glossary.phrase(row["baseline"])
        question = f"Is {rival} better than {baseline}{task}?"
        answer = answer_to(row, glossary, reply=not study.question)
        evidence = _evidence(row, summary, glossary, study.unit)
    elif len(rivals):
        question = f"Is any predictor better than {baseline}{task}?"
        answer, evidence = _standings(rivals, glossary, study.params.baseline), ""
    else:
        question = f"How good is {baseline}{task}?"
        answer, evidence = "Nothing could be compared with the baseline in this run.", ""
    if not row and metric in glossary.metrics:
        evidence = f"{_meaning(metric, glossary)} It rests on {len(study.cases):,} {study.unit}."
    soundness = " ".join(_soundness(found, row, metric, glossary, study.unit))
    basis = basis_of(study.model_info, study.model_facts().get("models", {}).values())
    sides = glossary.describe([row["predictor"], row["baseline"]] if row else [])
    return Overview(study.question or question, answer, evidence, soundness, basis, metric, sides)


def _meaning(metric: str, glossary: Glossary) -> str:
    return str(glossary.metrics.get(metric, Term(label(metric))))


def _evidence(row: Row, summary: pd.DataFrame, glossary: Glossary, unit: str) -> str:
    told = _meaning(row["metric"], glossary)
    if pd.isna(row["p"]):
        return told
    return f"{told} {scores_and_difference(row, summary, glossary, unit)}"


def scores_and_difference(row: Row, summary: pd.DataFrame, glossary: Glossary, unit: str) -> str:
    """Each side's score in a contrast, and their difference with its confidence interval."""
    estimates = summary[summary["metric"] == row["metric"]].set_index("predictor")["estimate"]
    ours, theirs = (estimates.get(row[side], math.nan) for side in ("predictor", "baseline"))
    # Where a side lacks cases or seeds, its own score is not the one that was compared.
    if not abs(ours - theirs - row["difference"]) < 0.0005:
        return difference_sentence(row, unit)
    rival, baseline = (glossary.phrase(row[side]) for side in ("predictor", "baseline"))
    scores = f"{_sentence(rival)} scores {number(ours)}, and {baseline} {number(theirs)}."
    return f"{scores} {difference_sentence(row, unit)}"


def _standings(rows: pd.DataFrame, glossary: Glossary, baseline: str) -> str:
    """Where several rivals stand on one metric, with no primary contrast to lead."""
    rows = rows[rows["baseline"] == baseline]
    names = {v: list(map(glossary.phrase, own)) for v, own in rows.groupby("verdict")["predictor"]}
    on, against = f"On {label(rows['metric'].iloc[0])}, ", glossary.phrase(baseline)
    if better := names.pop("better", []):
        lead = f"{on}{joined(better)} {'beat' if len(better) > 1 else 'beats'} {against}."
    else:
        lead = f"{on}no predictor is shown to beat {against}."
    rest = "; ".join(f"{verdict}: {joined(own)}" for verdict, own in names.items())
    return f"{lead} {capitalized(rest)}." if rest else lead


def _soundness(
    found: Any, row: Row | None, metric: str, glossary: Glossary, unit: str
) -> Iterator[str]:
    """A short reply to "Could this run have found anything?", and then its reasons."""
    gains, contrasts = found.tables["chance"], found.tables["contrasts"]
    doubts = [text for text in found.warnings if text != chance_sentence(gains, metric)[0]]
    warning = row["warning"].removeprefix(WITHHELD) if row else ""
    untested = bool(row and (pd.isna(row["p"]) or row["warning"].startswith(WITHHELD)))
    gains = gains[gains["metric"] == metric].dropna(subset="low")
    ahead = list(gains.loc[gains["beats_chance"], "predictor"])
    sides = [row["predictor"], row["baseline"]] if row else []
    is_open = bool(row and row["verdict"] == "undecided" and not untested)
    if untested or doubts:
        reason = next(iter(doubts), warning or f"There are too few {unit} for a test.")
        yield "Not on this question." if untested else "Only in part."
        yield _sentence(glossary.reworded(reason))
    elif leaks := list(filter(_LEAK.search, found.cautions)):
        yield f"Not reliably. {glossary.reworded(leaks[0])}"
    elif len(gains) and not ahead:
        yield "Hardly."
    elif len(gains) and sides and not set(sides) & set(ahead):
        yield "Only in part."
    elif not row and (contrasts["verdict"] == "undecided").all():
        yield "Only a large difference." if len(contrasts) else "It made no comparison."
    else:
        yield "Only a large difference." if is_open else "Yes."
    if len(gains):
        yield _who_beats_chance(ahead, sides, glossary)
    if row and is_open and pd.notna(row["cases_needed"]):
        yield (
            f"Detecting a difference of {row['margin']:g} takes a sample size of about "
            f"{row['cases_needed']:,} {unit}."
        )
    leading = pd.DataFrame([row]) if row else contrasts
    yield from size_cautions(leading, leading["n"].min(), unit) if len(leading) else ()
    if warning == FRAGILE:
        yield FRAGILE


def _who_beats_chance(ahead: Sequence[str], sides: Sequence[str], glossary: Glossary) -> str:
    if not ahead:
        return "No predictor is shown to beat chance on this metric."
    named = [*(name for name in sides if name in ahead), *(n for n in ahead if n not in sides)]
    names = list(map(glossary.phrase, named))
    if len(names) > MOST_NAMED:
        names[2:] = [f"{len(names) - 2} others"]
    told = _sentence(f"{joined(names)} {'beat' if len(names) > 1 else 'beats'} chance")
    if behind := [glossary.phrase(name) for name in sides if name not in ahead]:
        return f"{told}; {joined(behind)} {'are' if len(behind) > 1 else 'is'} not shown to."
    return f"{told}."
