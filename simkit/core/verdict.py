"""The one writer of a run's question, verdict and paragraph of methods, from its findings."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from simkit.core.analysis import Findings
from simkit.core.checks import CALIBRATED, Check
from simkit.core.outputs import parameters_of
from simkit.core.predictors import name_of
from simkit.core.recipe import own_predictors, recipe_of
from simkit.core.scoring import Scored
from simkit.llm import ModelInfo
from simkit.privacy import redacted
from simkit.report.glossary import SOUND, Glossary, Overview, Term
from simkit.report.sentences import (
    Row,
    capitalized,
    claim,
    counted,
    difference_sentence,
    joined,
    model_line,
    number,
    shortened,
    verdicts,
)

MOST_NAMED = 3
ONCE_CALIBRATED = {
    "better": "With both calibrated, it is better.",
    "worse": "With both calibrated, it is worse.",
    "equivalent": "With both calibrated, they score about the same.",
    "undecided": "With both calibrated, this run cannot tell them apart.",
}
# The checks that limit any verdict, and the further ones that stand beside it.
LIMITING = ("lost", "blind_control", "undecided_checks")
BESIDE = (
    "control",
    "reader_audit",
    "steered",
    "few_threads",
    "pilot",
    "fragile",
    "reworded",
    "may_flip",
    "public_cases",
)
OMISSIONS = ("stopped", "left_out", "failed_trials", "unresolved", "text_cut", "text_withheld")


def worded(study: Any, found: Findings) -> dict[str, Any]:
    """What a manifest holds for readers. The first line of its `verdict` says what it ran on."""
    glossary = glossary_of(found)
    overview, facts = _overview(study, found, glossary), found.scored.facts
    cautions = [check.text for check in found.checks]
    lead = f"{overview.answer} {overview.evidence}".strip()
    lines = [lead, f"{SOUND} {overview.soundness}"]
    lines += [text for text in cautions if glossary.reworded(text) not in " ".join(lines)]
    heading = f"Data: {overview.data}"
    if "model" in facts:
        heading += f" {model_line(ModelInfo(**facts['model']), facts.get('models', {}))}"
    return {
        "verdict": [heading, *lines, *found.lines],
        "question": overview.question,
        "overview": vars(overview),
        "glossary": vars(glossary),
        "cautions": cautions,
        "checks": [vars(check) for check in found.checks],
        "lines": found.lines,
        "recipe": recipe_of(study, facts.get("model", {})),
    }


def glossary_of(found: Findings) -> Glossary:
    """The terms for the run's predictors, and for the metrics that were measured."""
    measured = {*found.tables["summary"].dropna(subset="estimate")["metric"]}
    measured |= {*found.scored.scores["metric"]}
    metrics = {}
    for metric in (metric for metric in found.scored.metrics if metric.name in measured):
        way = f"{metric.direction.capitalize()} is better." if metric.direction else ""
        metrics[metric.name] = Term(metric.label, f"{metric.description} {way}".strip())
    stored = Glossary.of(found.scored.facts)
    return Glossary(_told_apart(stored.predictors, found.scored.params), metrics, stored.questions)


def _told_apart(terms: Mapping[str, Term], params: Any) -> dict[str, Term]:
    """The terms, with the options of each predictor that shares its function with another."""
    listed, terms = redacted(parameters_of(params).get("predictors", [])), dict(terms)
    entries = {name_of(e): e if isinstance(e, dict) else {"use": e} for e in listed}
    uses = Counter(entry.get("use", name) for name, entry in entries.items())
    for name, entry in entries.items():
        options = [f"{k} = {v}" for k, v in entry.items() if k not in ("use", "name", "model")]
        text = f"Its options are {', '.join(map(shortened, options)) or 'the defaults'}."
        if name in terms and uses[entry.get("use")] > 1 and "of" not in entry:
            label, about = terms[name]
            terms[name] = Term(label, f"{about.removesuffix(text).strip()} {text}".strip())
    return terms


def _overview(study: Any, found: Findings, glossary: Glossary) -> Overview:
    contrasts, metric = found.tables["contrasts"], found.leading_metric
    rows = contrasts[contrasts["primary"]]
    rows = rows if len(rows) else contrasts[contrasts["metric"] == metric]
    rows = rows.assign(label=rows["metric"].map(found.scored.labels))
    row = rows.to_dict("records")[0] if len(rows) == 1 else None
    metric = row["metric"] if row else metric
    task = study.task.get(metric) if isinstance(study.task, Mapping) else study.task
    task = f"at {task}" if task else f"on {found.scored.labels.get(metric, 'these metrics')}"
    baseline = glossary.phrase(row["baseline"] if row else found.scored.baseline)
    if row:
        question = f"Is {glossary.phrase(row['predictor'])} better than {baseline} {task}?"
        lead = " ".join([_answer(row, glossary), *_once_calibrated(found, row)])
        # Whoever adds a predictor, and leaves the study's own `primary`, still asks about theirs.
        usual = getattr(study.Params.model_fields.get("primary"), "default", None)
        if (row["predictor"], metric) == usual:
            own = contrasts[contrasts["predictor"].isin(list(own_predictors(study)))]
            own = glossary.labelled(own.query("metric == @metric and not primary")[:MOST_NAMED])
            lead += "".join(f" Also, {claim(other)}." for other in own.to_dict("records"))
    elif len(rows):
        question = f"Is any predictor better than {baseline} {task}?"
        lead = _standings(rows[rows["baseline"] == found.scored.baseline], baseline, glossary)
    else:
        question = f"How good is {baseline} {task}?"
        lead = "Nothing could be compared with the baseline in this run."
    return Overview(
        study.question or question,
        study.headline(found, lead),
        " ".join(_evidence(found, row, metric, glossary, study.unit)),
        " ".join(_soundness(found, row, metric, glossary, study.unit)),
        _basis(found),
        metric,
        glossary.describe([row["predictor"], row["baseline"]] if row else []),
        study.describe_data(found.scored)
        + (" The predictions were sealed beforehand." if found.scored.facts.get("sealed") else ""),
        " ".join(_left_out(found, glossary)) or "Nothing.",
    )


def has_verdict(row: Row) -> bool:
    return pd.notna(row["p"]) and not row["withheld"]


def _answer(row: Row, glossary: Glossary) -> str:
    """One contrast's verdict, led by its name in the tables."""
    sides = {side: glossary.phrase(row[side]) for side in ("predictor", "baseline")}
    if has_verdict(row):
        return f"{row['verdict'].capitalize()}: {claim({**row, **sides})}."
    reason = glossary.reworded(row["warning"]) or "There are too few cases for a test."
    return f"No verdict on {sides['predictor']} against {sides['baseline']}. {_sentence(reason)}"


def _once_calibrated(found: Findings, row: Row) -> list[str]:
    """The same contrast between its sides' twins, or in the table `calibrated`."""
    table, sides = found.tables.get("calibrated"), [row["predictor"], row["baseline"]]
    if table is None:
        table, sides = found.tables["contrasts"], [CALIBRATED + side for side in sides]
    return [
        ONCE_CALIBRATED[other["verdict"]]
        for other in table.to_dict("records")
        if [other["predictor"], other["baseline"], other["metric"]] == [*sides, row["metric"]]
        and has_verdict(other)
    ]


def _sentence(text: str) -> str:
    """The text with a capital. A name that a user gave keeps its case."""
    return capitalized(text) if text.startswith(("the ", "this ", "a ")) else text


def _standings(rows: pd.DataFrame, baseline: str, glossary: Glossary) -> str:
    """Where several rivals stand on one metric, with no primary contrast to lead."""
    phrases = rows["predictor"].map(glossary.phrase)
    names = phrases.groupby(verdicts(rows), sort=False).agg(list).to_dict()
    if better := names.pop("better", []):
        lead = f"{joined(better)} {'beat' if len(better) > 1 else 'beats'} {baseline}."
    else:
        lead = f"no predictor is shown to beat {baseline}."
    rest = "".join(f" {verdict.capitalize()}: {joined(some)}." for verdict, some in names.items())
    return f"On {rows['label'].iloc[0]}, {lead}{rest}"


def _evidence(
    found: Findings, row: Row | None, metric: str, glossary: Glossary, unit: str
) -> Iterator[str]:
    """What the metric means, and the leading difference or else the best estimate."""
    if metric not in glossary.metrics:
        return
    yield str(glossary.metrics[metric])
    summary = found.tables["summary"].query("metric == @metric").dropna(subset="estimate")
    if row and pd.notna(row["p"]):
        estimates = summary.set_index("predictor")["estimate"]
        ours, theirs = (estimates.get(row[side], math.nan) for side in ("predictor", "baseline"))
        # Where a side lacks cases or seeds, its own score is not the one that was compared.
        if abs(ours - theirs - row["difference"]) < 0.0005:
            rival, baseline = (glossary.phrase(row[side]) for side in ("predictor", "baseline"))
            yield f"{_sentence(rival)} scores {number(ours)}, and {baseline} {number(theirs)}."
        yield difference_sentence(row, unit)
        return
    unsound = {name for check in found.checks if check.withholds for name in check.predictors}
    summary = summary[~summary["predictor"].isin([*unsound, *found.scored.facts["controls"]])]
    is_lower = any(m.name == metric and m.direction == "lower" for m in found.scored.metrics)
    for best in summary.sort_values("estimate", ascending=is_lower).head(1).to_dict("records"):
        yield (
            f"The best estimate is {number(best['estimate'])}, for "
            f"{glossary.phrase(best['predictor'])} (95% confidence interval {number(best['low'])} "
            f"to {number(best['high'])}), on {best['n']:,} {unit}."
        )
        if pd.notna(best.get("floor")):
            yield f"Sampling noise alone could give {number(best['floor'])}."


def _soundness(
    found: Findings, row: Row | None, metric: str, glossary: Glossary, unit: str
) -> Iterator[str]:
    """A short reply to "Could this run have found anything?", and then its reasons."""
    contrasts, summary = found.tables["contrasts"], found.tables["summary"]
    gains = found.tables["chance"].query("metric == @metric").dropna(subset="low")
    ahead = list(gains.loc[gains["beats_chance"], "predictor"])
    sides = [row["predictor"], row["baseline"]] if row else []
    leaks = [check for check in found.checks if check.level == "leak"]
    limits = [check for check in found.checks if _limits(check, contrasts, row)]
    verdicts = {*contrasts["verdict"], *summary.get("verdict", ()), *summary.get("finding", ())}
    if row and not has_verdict(row):
        yield "Not on this question."
    elif leaks or limits:
        yield "Not reliably." if leaks else "Only in part."
    elif len(gains) and not set(sides or ahead) & set(ahead):
        yield "Only in part." if ahead else "Hardly."
    elif row["verdict"] == "undecided" if row else verdicts <= {"undecided"}:
        yield "Only a large difference." if verdicts else "It made no comparison."
    else:
        yield "Yes."
    for check in [*leaks[:1], *limits[:1]]:
        if not row or check.text != row["warning"]:
            yield _sentence(glossary.reworded(check.text))
    if len(gains):
        yield _who_beats_chance(ahead, sides, glossary)
    if row and has_verdict(row) and row["verdict"] == "undecided" and pd.notna(row["cases_needed"]):
        yield (
            f"Detecting a difference of {row['margin']:g} takes a sample size of about "
            f"{row['cases_needed']:,} {unit}."
        )
    beside = (check for check in found.checks if check.code in BESIDE)
    yield from (_sentence(glossary.reworded(check.text)) for check in beside)


def _limits(check: Check, contrasts: pd.DataFrame, row: Row | None) -> bool:
    """Whether it bears on the headline: on every contrast of a side, or on any if none leads."""
    if check.level != "withhold":
        return check.code in LIMITING
    return not check.metrics if row else bool(contrasts["withheld"].eq(check.code).any())


def _who_beats_chance(ahead: Sequence[str], sides: Sequence[str], glossary: Glossary) -> str:
    if not ahead:
        return "No predictor is shown to beat chance on this metric."
    named = [*(name for name in sides if name in ahead), *(n for n in ahead if n not in sides)]
    names = list(map(glossary.phrase, named))
    if len(names) > MOST_NAMED:
        names[2:] = [f"{len(names) - 2} others"]
    winners = _sentence(f"{joined(names)} {'beat' if len(names) > 1 else 'beats'} chance")
    if behind := [glossary.phrase(name) for name in sides if name not in ahead]:
        return f"{winners}; {joined(behind)} {'are' if len(behind) > 1 else 'is'} not shown to."
    return f"{winners}."


def _basis(found: Findings) -> str:
    """The run's models, by their short names."""
    facts = found.scored.facts
    infos = filter(None, [facts.get("model"), *facts.get("models", {}).values()])
    models = [ModelInfo(**info) for info in infos if info["digest"]]
    names = dict.fromkeys(model.name.rpartition("/")[2] for model in models)
    text = f"{joined(names)}." if names else "None ran here."
    if models and all(model.small for model in models):
        text += " Under 3B parameters, so this says nothing of larger models."
    if "model" not in facts or any(check.code == "made_elsewhere" for check in found.checks):
        text += " simkit cannot tell which model wrote what was made elsewhere."
    return text


def _left_out(found: Findings, glossary: Glossary) -> Iterator[str]:
    """What the run did not use, did not judge, or does not show."""
    if len(table := found.tables.get("left_out", pd.DataFrame())):
        counts = table.drop_duplicates(["kind", "name"])["kind"].value_counts(sort=False)
        yield f"Not compared: {joined(counted(n, f'{kind}s') for kind, n in counts.items())}."
    yield from (_sentence(glossary.reworded(c.text)) for c in found.checks if c.code in OMISSIONS)
    if len(withheld := (contrasts := found.tables["contrasts"]).query("withheld != ''")):
        which = "secondary " if contrasts["primary"].sum() > withheld["primary"].sum() else ""
        yield f"No verdict on {counted(len(withheld), f'{which}contrasts')}, of {len(contrasts)}."
    if getattr(found.scored.params, "withhold_real_text", False):
        yield "The real text was used, and is not shown."


def methods_paragraph(study: Any, found: Findings, version: str) -> str:
    """What was run, how it was scored and how it was tested, for a paper."""
    scored = found.scored
    if not scored.trials:
        return study.methods(scored)
    seeds: dict[str, int] = {}
    for (name, _), count in Counter((t.predictor, t.case) for t in scored.trials).items():
        seeds[name] = max(count, seeds.get(name, 0))
    outside = (trial.predictor for trial in scored.trials if trial.elsewhere)
    roles = dict.fromkeys(outside, ", made elsewhere by means unknown to simkit")
    roles |= dict.fromkeys(study.controls, ", a control")
    names = ", ".join(
        f"{n} ({counted(count, 'seeds')}{roles.get(n, '')})" for n, count in seeds.items()
    )
    models = {"The model": scored.facts["model"]}
    models |= {f"The model of {name}": m for name, m in scored.facts.get("models", {}).items()}
    used = [
        f"{k} was {m['name']} (digest {m['digest'][:12]})."
        for k, m in models.items()
        if m["digest"]
    ]
    sentences = [
        f"We used simkit {version} to compare {names} on {scored.size:,} {study.unit}.",
        study.methods(scored),
        "Seeds were averaged within each case." if max(seeds.values()) > 1 else "",
        f"The 95% confidence intervals came from {_resampling(scored, study.unit)}.",
        _comparisons(scored, found.tables["contrasts"]["p"].count()),
        f"Of {len(scored.trials):,} trials, {scored.facts['failures']:,} failed; a failed trial is "
        "recorded and left out.",
        *(used or ["simkit itself called no language model."]),
    ]
    return " ".join(filter(None, sentences))


def _resampling(scored: Scored, unit: str) -> str:
    if "cluster" not in scored.scores:
        return f"a Bayesian bootstrap of {unit}"
    rows = pd.concat([scored.scores, scored.ranks])
    units = f"whole clusters of {unit}" if rows["cluster"].nunique() < scored.size else unit
    return f"resampling {units}, by bootstrap or, in small samples, by jackknife"


def _comparisons(scored: Scored, count: int) -> str:
    if not count:
        return ""
    correction = "All contrasts shared a Holm correction. " if count > 1 else ""
    if scored.primary:
        others = "; the others shared a Holm correction" if count > 1 else ""
        correction = (
            f"The contrast of {scored.primary[0]} on {scored.labels[scored.primary[1]]} was named "
            f"as primary, and tested unadjusted{others}. "
        )
    return (
        f"Comparisons with {scored.baseline} were paired by case, and tested at the 5% level. "
        f"{correction}The equivalence test (TOST) required the 90% confidence interval to lie "
        "inside the metric's margin."
    )
