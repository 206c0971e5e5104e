"""The people study's own tables, and the sentences of its verdict."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core.soundness import Doubt
from simkit.core.study import Findings
from simkit.report.glossary import Glossary
from simkit.report.overview import Overview
from simkit.report.sentences import Row, label
from simkit.stats.verdicts import WITHHELD
from simkit.studies.people import breakdowns, sentences
from simkit.studies.people.results import Results

HEDGING = "one of calibration alone"


def focus_of(study: Any) -> str:
    """Who the verdict is about: the primary predictor, or the last rival that saw no answers."""
    rivals = [name for name in study.names if name != study.params.baseline] or study.names
    blind = [name for name in rivals if name not in study.informed]
    return study.primary[0] if study.primary else (blind or rivals)[-1]


def cross_checks(study: Any, results: Results, focus: str, metric: str) -> list[str]:
    """The leading contrast again, with thinking or the model itself taken away.

    Where neither side saw answers, both are calibrated first, so that hedging wins nothing.
    """
    reasons = {
        "roleplay_reasoned": "Against roleplay that thinks first",
        "marginal": "Against a constant from other people's answers",
        "regression": "Against a regression on other people's answers",
    }
    pairs = []
    for rival in (name for name in reasons if name != study.params.baseline):
        # A constant has no correlation to compare with.
        on = "accuracy" if (rival, metric) == ("marginal", "correlation") else metric
        if len(pair := study.calibrated_pair(focus, rival, on)):
            reasons[rival] += ", with both calibrated alike"
        else:
            pair = results.contrast_pair(focus, rival, on)
        pairs += pair.to_dict("records")
    return sentences.cross_checks(pairs, reasons)


def tested_row(contrasts: pd.DataFrame, name: str, metric: str) -> Row | None:
    rows = contrasts[(contrasts["predictor"] == name) & (contrasts["metric"] == metric)]
    return next(iter(rows.dropna(subset="p").to_dict("records")), None)


def wins_by_hedging(
    raw: pd.DataFrame, alike: pd.DataFrame, summary: pd.DataFrame
) -> Iterator[Doubt]:
    """Verdicts for a side with no shown skill, which do not hold with both sides calibrated.

    A small model that follows the order of the options averages out to even probabilities, and
    would beat one that commits itself though neither knows anything.
    """
    skilled = set(summary.query("metric == 'correlation' and low > 0")["predictor"])
    for row in raw[raw["verdict"].isin(["better", "worse"])].itertuples():
        winner = row.predictor if row.verdict == "better" else row.baseline
        again = tested_row(alike, row.predictor, row.metric)
        if again and again["verdict"] != row.verdict and winner not in skilled:
            reason = (
                f"Between {row.predictor} and {row.baseline}, the gap in {label(row.metric)} is "
                f"{HEDGING}: {winner} is not shown to tell people apart."
            )
            yield Doubt(reason, [row.predictor], [row.metric])


def with_hedging_explained(told: Overview, contrasts: pd.DataFrame, glossary: Glossary) -> Overview:
    """The first screen, saying why a clear difference in the primary contrast gets no verdict."""
    for row in contrasts[contrasts["primary"]].to_dict("records"):
        if HEDGING in row["warning"]:
            ahead = (row["difference"] < 0) == (row["direction"] == "lower")
            winner = row["predictor" if ahead else "baseline"]
            plain = (
                f"The difference is {HEDGING}: {glossary.phrase(winner)} has the better score, "
                "but is not shown to tell one person from another."
            )
            reason = glossary.reworded(row["warning"].removeprefix(WITHHELD))
            return replace(told, soundness=told.soundness.replace(reason, plain))
    return told


def extend(found: Findings, study: Any, results: Results) -> Findings:
    """The common findings, with both levels' verdicts and the study's breakdowns."""
    scores, answers, contrasts = results.scores, results.answers, found.tables["contrasts"]
    focus, baseline, margins = focus_of(study), study.params.baseline, study.params.margins
    person, population = (sentences.leading(contrasts, focus, level) for level in (False, True))
    metric = person["metric"] if person else scores["metric"].iloc[0]
    tables = {
        "tasks": study.about(),
        "by_task": results.by_task(),
        "effects": breakdowns.effect_table(answers, study.tasks),
        "subgroups": breakdowns.subgroup_table(answers),
        "retest": breakdowns.retest_table(answers),
        **study.inputs_for_vendors(),
    }
    if len(ablated := study.ablation_scores(results.trials)):
        tables["ablations"] = stats.contrast(ablated, study.world.name, margins)
    chosen = []
    if person and scores["task"].nunique() > 1:
        scored = metric if metric in set(scores["metric"]) else "brier"
        choice = stats.TaskChoice(scores, focus, baseline, scored, margins)
        tables["task_choice"] = pd.concat([choice.alone.assign(pick="alone"), choice.picked()])
        chosen = sentences.task_choice(choice.alone, choice.across(study.studies))
    alike = study.calibrated_contrasts
    tables["calibrated"] = alike
    apart = sentences.skill_and_calibration(
        tested_row(contrasts, focus, "correlation"),
        tested_row(alike, focus, "log_loss" if metric == "log_loss" else "brier"),
    )
    lines = [
        f"{apart} {sentences.headline(person, population)}".strip(),
        *sentences.calibration(found.tables["summary"], [focus, baseline]),
        *sentences.level("Person", person, study.unit, study.informed),
        *cross_checks(study, results, focus, metric),
        *sentences.level("Population", population, study.unit, study.informed),
        *sentences.distortion(found.tables["summary"], focus, study.informed),
        *chosen,
        *sentences.constant_claim(tables["retest"]),
        *sentences.two_points(stats.plan_gain(contrasts, "accuracy", 0.02), focus, study.unit),
    ]
    filled = {name: table for name, table in tables.items() if len(table)}
    cautions = [*found.cautions, *sentences.giveaways(tables["tasks"])]
    return Findings(found.tables | filled, lines, cautions, found.warnings)
