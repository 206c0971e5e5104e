"""Measures the people study's power on synthetic people. `error_rates.py` uses them for coverage.

    python benchmarks/people_power.py [STUDIES]

Each person has three traits and a hidden leaning, and answers two tasks. `keen` reads traits a and
b. `blunt` reads a alone, so `keen` has a planted advantage over it. `rival` reads a and c, and
leans as far towards no as `keen` does towards yes: it errs on other people, and is exactly as good.
"""

import sys
from contextlib import redirect_stderr
from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
from scipy.special import expit

from simkit import predictor, stats
from simkit.core import analysis, pipeline
from simkit.core.plan import Plan
from simkit.core.scoring import Scored
from simkit.llm import Model
from simkit.llm.backend import NoBackend
from simkit.studies.people import breakdowns
from simkit.studies.people.data import Person, Question, Task
from simkit.studies.people.metrics.answers import answer_table
from simkit.studies.people.metrics.pooled import bin_of
from simkit.studies.people.params import PeopleParams
from simkit.studies.people.study import PeopleStudy

OPTIONS = ("yes", "no")
ARMS = ("control", "offer")


def real_chance(traits: np.ndarray, offered: np.ndarray) -> np.ndarray:
    return expit(traits @ [1, 0.8, 0.8, 0.8] + 0.8 * (offered - 0.5))


def guessed_chance(first, second, offered, lean: float = 0.4):
    """All lean to one side, as models do, so that there is a distance to measure."""
    return expit(lean + 0.8 * first + 0.65 * second + 0.3 * (offered - 0.5))


def planted_advantage(people: int = 2_000_000) -> float:
    """How much lower `keen`'s Brier score is than `blunt`'s, worked out without the study."""
    rng = np.random.default_rng(4)
    traits, offered = rng.normal(size=(people, 4)), rng.integers(2, size=people)
    real = real_chance(traits, offered)
    near, far = (guessed_chance(traits[:, 0], b, offered) for b in (traits[:, 1], 0))
    return float(2 * np.mean((far - real) ** 2 - (near - real) ** 2))


def synthetic_tasks(people: int, rng: np.random.Generator) -> list[Task]:
    traits = rng.normal(size=(people, 4))
    tasks = []
    for name in ("first", "second"):
        offered = rng.integers(2, size=people)
        says_yes = rng.random((2, people)) < real_chance(traits, offered)
        members = []
        for i, (a, b, c, _) in enumerate(traits):
            features = {"a": a, "b": b, "c": c, "offered": float(offered[i])}
            profile = {trait: f"{features[trait]:.2f}" for trait in "abc"}
            question = Question(name, profile, "", "Yes or no?", OPTIONS, False, features)
            answer, again = ("yes" if yes else "no" for yes in says_yes[:, i])
            members.append(Person(str(i), question, answer, str(i), ARMS[offered[i]], again))
        fields = {"fields": ("a", "b", "c"), "groups": ("a",), "arms": ARMS}
        tasks.append(Task(name, name, "", "synthetic", OPTIONS, False, tuple(members), **fields))
    return tasks


def _odds(question: Question, second: str | None, **options: float) -> dict[str, float]:
    facts = question.features
    yes = guessed_chance(facts["a"], facts.get(second, 0), facts["offered"], **options)
    return {"yes": yes, "no": 1 - yes}


@predictor(uses_model=False)
def keen(question, context):
    return _odds(question, "b")


@predictor(uses_model=False)
def rival(question, context):
    return _odds(question, "c", lean=-0.4)


@predictor(uses_model=False)
def blunt(question, context):
    return _odds(question, None)


def run_tasks(baseline, tasks: list[Task]) -> Scored:
    """The scores, with none of the breakdowns that a whole run would take time over."""
    params = PeopleParams(predictors=[baseline, keen], baseline=baseline.__name__, primary=None)
    with Model(NoBackend()) as model, redirect_stderr(StringIO()):
        plan = Plan(PeopleStudy(params, tasks), model)
        scored = plan.study.measure(pipeline.predict(plan), plan)
    answers = answer_table(plan.study.tasks, plan.cases, scored.trials).assign(fold=0)
    tables = scored.tables | {"answers": answers}
    return replace(scored, tables=tables, metrics=plan.metrics, params=params)


def run_study(baseline, people: int, rng: np.random.Generator) -> Scored:
    return run_tasks(baseline, synthetic_tasks(people, rng))


def lead(results: Scored, baseline: str) -> pd.Series:
    return analysis.compare(
        results.only(["keen", baseline], ["brier"]), baseline, ("keen", "brier")
    ).iloc[0]


def power(target: float, studies: int, pilot: pd.Series) -> dict[str, float]:
    """Plans a study for the planted advantage from a pilot's sd, and runs it many times."""
    effect = planted_advantage()
    people = -(-stats.cases_needed(effect, pilot["sd"], power=target) // 2)
    rng = np.random.default_rng(1)
    verdicts = [lead(run_study(blunt, people, rng), "blunt")["verdict"] for _ in range(studies)]
    predicted = stats.power(effect, 2 * people, pilot["sd"])
    return {"people": people, "predicted": predicted, "found": verdicts.count("better") / studies}


def false_winners(people: int, studies: int) -> float:
    """How often the primary contrast names a winner between equals."""
    rng = np.random.default_rng(2)
    verdicts = [lead(run_study(rival, people, rng), "rival")["verdict"] for _ in range(studies)]
    return float(np.isin(verdicts, ["better", "worse"]).mean())


def intervals(results: Scored, tasks: list[Task]) -> pd.DataFrame:
    """Every interval of a report about `keen`, by kind and key, with its estimate."""
    answers = results.table("answers").query("predictor == 'keen'")
    effects = breakdowns.effect_table(answers, {task.name: task for task in tasks})
    bins = breakdowns.reliability_table(answers)
    ends = {"real_low": "low", "real_high": "high"}
    retest = breakdowns.retest_table(answers).query("predictor == 'keen' and task == 'all'")
    contrasts = analysis.compare(results, "rival", ("keen", "brier"))
    parts = [
        analysis.summarize(results).query("predictor == 'keen'"),
        contrasts.assign(estimate=0, metric="difference of " + contrasts["metric"]),
        effects.rename(columns=ends).assign(metric="treatment effect", key=effects["task"]),
        bins.assign(metric="reliability bin", key=bin_of(bins["stated"].to_numpy())),
        retest.query("metric == 'normalised'").assign(metric="share of retest accuracy"),
    ]
    table = pd.concat(parts).fillna({"key": ""})
    return table.assign(estimate=table["estimate"].fillna(table["real"])).set_index(
        ["metric", "key"]
    )


def people(rng: np.random.Generator, studies: int = 250):
    """Between equals: how often each interval holds the value for 10,000 people."""

    (rng,) = rng.spawn(1)

    def report(count: int) -> pd.DataFrame:
        tasks = synthetic_tasks(count, rng)
        return intervals(run_tasks(rival, tasks), tasks)

    truth = report(10_000)["estimate"].rename("truth")
    found = pd.concat(report(100) for _ in range(studies)).join(truth)
    found["holds"] = found["truth"].between(found["low"], found["high"])
    for metric, rows in found.groupby("metric", sort=False):
        winners = (rows["p"] < 0.05).mean() if rows["p"].notna().any() else None
        name = metric.replace("_", " ")
        yield name, "100 people, two tasks", studies, rows["holds"].mean(), winners


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    large = run_study(blunt, 10_000, np.random.default_rng(0))
    for wanted in (0.5, 0.8):
        print(
            f"advantage {planted_advantage():.4f}:",
            power(wanted, count, lead(large, "blunt")),
            flush=True,
        )
