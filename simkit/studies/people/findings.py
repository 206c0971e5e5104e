"""The people study's own tables, and the sentences of its verdict."""

from typing import Any

import pandas as pd

from simkit import stats
from simkit.core.study import Findings
from simkit.studies.people import breakdowns, sentences
from simkit.studies.people.results import Results


def focus_of(study: Any) -> str:
    """Who the verdict is about: the primary predictor, or the last rival that saw no answers."""
    rivals = [name for name in study.names if name != study.params.baseline] or study.names
    blind = [name for name in rivals if name not in study.informed]
    return study.primary[0] if study.primary else (blind or rivals)[-1]


def cross_checks(results: Results, focus: str, baseline: str, metric: str) -> list[str]:
    """The leading contrast again, with thinking, hedging or the model itself taken away."""
    reasons = {
        "roleplay_reasoned": "Against roleplay that thinks first",
        f"calibrated_{baseline}": "With both sides calibrated",
        "marginal": "Against a constant from other people's answers",
        "regression": "Against a regression on other people's answers",
    }
    pairs = []
    for rival in (name for name in reasons if name != baseline):
        name = f"calibrated_{focus}" if rival.startswith("calibrated_") else focus
        # A constant has no correlation to compare with.
        on = "accuracy" if (rival, metric) == ("marginal", "correlation") else metric
        pairs += results.duel(name, rival, on).to_dict("records")
    return sentences.cross_checks(pairs, reasons)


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
    lines = [
        sentences.headline(person, population),
        *sentences.level("Person", person, study.unit, study.informed),
        *cross_checks(results, focus, baseline, metric),
        *sentences.level("Population", population, study.unit, study.informed),
        *sentences.distortion(found.tables["summary"], focus, study.informed),
        *chosen,
        *sentences.constant_claim(tables["retest"]),
        *sentences.two_points(stats.plan_gain(contrasts, "accuracy", 0.02), focus, study.unit),
    ]
    filled = {name: table for name, table in tables.items() if len(table)}
    cautions = [*found.cautions, *sentences.giveaways(tables["tasks"])]
    return Findings(found.tables | filled, lines, cautions, found.warnings)
