"""The people study: what will this person answer?"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from simkit.core.analysis import Findings, guessers
from simkit.core.checks import Check, uniform
from simkit.core.plan import Plan
from simkit.core.predictors import Predictor
from simkit.core.run import Results
from simkit.core.scoring import Scored
from simkit.core.steps import Calibrate, CrossFit, Recall, Step
from simkit.core.study import Study
from simkit.core.trials import Job, Trial, as_json
from simkit.errors import InputError
from simkit.report.glossary import Term
from simkit.report.plots import main_plot
from simkit.report.sentences import counted, source_name
from simkit.stats.calibration import fit_correction
from simkit.stats.shares import Unpicked
from simkit.studies.people import analysis, breakdowns
from simkit.studies.people.check import strongest_columns
from simkit.studies.people.data.entries import blinded_tables
from simkit.studies.people.data.loading import NO_ANSWER
from simkit.studies.people.data.records import Choice, Person, Task
from simkit.studies.people.data.stored import ABLATIONS, PersonRow
from simkit.studies.people.metrics.answers import SCORED, answer_table, score_table
from simkit.studies.people.metrics.pooled import POOLED, POPULATION
from simkit.studies.people.params import PUBLISHED, PeopleParams
from simkit.studies.people.predictors import BUILT_IN, roleplay_reasoned, world_model
from simkit.studies.people.predictors.personas import thinking_spent
from simkit.studies.people.published import PublishedStudy

TERMS = {
    **PublishedStudy.terms,
    "no_persona": Term("no-persona LLM", "Asks a language model the question, with no profile."),
    "roleplay": Term("roleplay LLM", "Asks a language model to answer as the person."),
    "roleplay_reasoned": Term(
        "reasoning roleplay LLM", "Roleplay that first thinks for as long as the world model does."
    ),
    "world_model": Term(
        "world model",
        "Infers the person's beliefs, emotions and goals, updates them, and decides from them. "
        "It is simkit's own implementation of the idea, and no vendor's product.",
    ),
    **{
        name: Term(f"without {part}", f"An ablation: the world model with no {part}.")
        for name, part in ABLATIONS.items()
    },
}


def _fold(study: Any, person: Person) -> int:
    return study.folds[person.task][person.cluster]


def _fit(choices: list[Choice], answers: list[str]) -> Callable[[Choice], Choice]:
    options = list(choices[0].probabilities)
    stated = np.array([list(choice.probabilities.values()) for choice in choices])
    correct = fit_correction(stated, np.array([options.index(answer) for answer in answers]))

    def corrected(choice: Choice) -> Choice:
        shares = correct(np.array(list(choice.probabilities.values())))
        return Choice.over(options, dict(zip(options, shares, strict=True)))

    return corrected


BY_PERSON = CrossFit(_fold, marks=lambda study, person: {_fold(study, person)})
CALIBRATION = Calibrate(_fit)


class Calibrated(Step):
    """Gives the twins that `predictors` lists, and the scores of everyone calibrated alike."""

    def names(self, plan: Plan) -> Collection[str]:
        return [twin.name for twin in plan.params.contestants.calibrated]

    def get_ready(self, plan: Plan) -> None:
        listed = plan.params.contestants
        plan.informed |= {*self.names(plan), *(e.name for e in listed.entries if e.saw_answers)}

    def predict(self, plan: Plan, trials: list[Trial]) -> list[Trial]:
        """In the order in which the contestants are listed."""
        supplied = {trial.predictor for trial in trials}
        for twin in (t for t in plan.params.contestants.calibrated if t.name not in supplied):
            raw = [trial for trial in trials if trial.predictor == twin.of]
            trials += CALIBRATION.across_folds(plan, BY_PERSON, twin.name, raw)
        order = [*plan.params.names, *plan.names]
        return sorted(trials, key=lambda trial: order.index(trial.predictor))

    def measure(self, plan: Plan, scored: Scored) -> None:
        blind = [name for name in scored.scores["predictor"].unique() if name not in plan.informed]
        corrected = [
            trial
            for name in (blind if len(blind) > 1 else ())
            for raw in [[trial for trial in scored.trials if trial.predictor == name]]
            for trial in CALIBRATION.across_folds(plan, BY_PERSON, name, raw)
        ]
        scores = plan.study.measure(corrected, plan).scores
        scored.tables["calibrated_scores"] = scores[scores["metric"] != "accuracy"]


def _world(plan: Plan) -> Predictor | None:
    whole = (each for each in plan.predictors if each.function is world_model)
    return next((each for each in whole if not each.options.get("without")), None)


def _is_ablation(trial: Trial, plan: Plan) -> bool:
    return trial.predictor in ABLATIONS and trial.predictor not in plan.params.names


class Ablations(Step):
    """Runs the world model again without each part that `ablations` names, and scores it apart."""

    def prepare(self, plan: Plan) -> None:
        for name in {f"without_{part}" for part in plan.params.ablations} & {*plan.params.names}:
            if _world(plan):
                raise InputError(f"predictors: '{name}' is the name of an ablation. Rename it.")

    def jobs(self, plan: Plan) -> Sequence[Job]:
        if not (world := _world(plan)):
            return ()
        parts = plan.params.ablations
        variants = [replace(world.with_options(without=p), name=f"without_{p}") for p in parts]
        people = pd.Series({case: plan.known[case].task for case in plan.planned})
        drawn = people.groupby(people).head(plan.params.ablation_cases or len(people)).index
        asked = {case: plan.cases[case].question for case in drawn if case in plan.cases}
        return plan.runner.jobs(variants, asked, True)

    def predict(self, plan: Plan, trials: list[Trial]) -> list[Trial]:
        made, parts = plan.runner.trials(self.jobs(plan)), plan.params.ablations
        return [*trials, *sorted(made, key=lambda t: parts.index(ABLATIONS[t.predictor]))]

    def measure(self, plan: Plan, scored: Scored) -> None:
        ablated = [trial for trial in scored.trials if _is_ablation(trial, plan)]
        if (world := _world(plan)) and ablated:
            cases = {trial.case for trial in ablated}
            whole = [t for t in scored.trials if t.predictor == world.name and t.case in cases]
            scores = score_table(plan.study.tasks, plan.cases, [*whole, *ablated])  # type: ignore[attr-defined]
            scored.tables["ablation_scores"] = scores


class Answers(Step):
    """Lays the predictions beside the answers, for the metrics and tables that need a sample."""

    def prepare(self, plan: Any) -> None:
        plan.digests = {name: task.digest for name, task in plan.study.tasks.items()}

    def measure(self, plan: Any, scored: Scored) -> None:
        study, tasks = plan.study, plan.study.tasks
        trials = [trial for trial in scored.trials if not _is_ablation(trial, plan)]
        answers = answer_table(tasks, plan.cases, trials)
        folds = answers["case"].map({case: _fold(study, p) for case, p in plan.cases.items()})
        answers["fold"] = folds.where(answers["predictor"].isin(plan.informed), 0)
        scored.memo["answers"] = answers
        # A person's groups come from their profile, which `show_people` may keep out of the files.
        if all(map(study.params.shows, tasks)):
            scored.records["answers.jsonl.gz"] = as_json(answers.to_dict("records"))
        else:
            scored.facts["incomplete"] = True
        people = [(case, p.task, p.arm, p.cluster) for case, p in plan.cases.items()]
        cases = pd.DataFrame(people, columns=["case", "task", "arm", "cluster"])
        # People err twice when they repeat an answer, and one who knew them would err once.
        again = answers.groupby("case", as_index=False)["ceiling"].first().dropna()
        best = again[["case"]].assign(metric="accuracy", limit=(1 + again["ceiling"].mean()) / 2)
        scored.tables |= {"cases": cases, "limits": best, "tasks": _described(tasks, cases)}
        scored.tables |= breakdowns.of_answers(answers, tasks)
        scored.tables["states"] = _states(plan, scored.trials)
        scored.tables |= blinded_tables(plan.cases.values()) if plan.params.export_inputs else {}
        scored.tables["costs"] = _with_thinking(scored.tables["costs"], trials, plan)
        scored.facts |= {
            "people": cases["task"].value_counts(sort=False).to_dict(),
            "credits": list(dict.fromkeys(task.credit for task in tasks.values() if task.credit)),
            "studies": {name: task.study or name for name, task in tasks.items()},
        }


def _described(tasks: dict[str, Task], cases: pd.DataFrame) -> pd.DataFrame:
    """A row for each task, with the profile column that tells most about its outcome."""
    rows = [
        {
            "task": name,
            "people": (cases["task"] == name).sum(),
            "of": len(task.people),
            "no answer": task.reasons.get(NO_ANSWER, 0),
            "left out": task.left_out,
            "options": len(task.options),
            "arms": len(task.arms),
            "profile": ", ".join(task.fields),
        }
        for name, task in tasks.items()
    ]
    return pd.DataFrame(rows).merge(strongest_columns(tasks.values()), on="task")


def _states(plan: Plan, trials: Iterable[Trial]) -> pd.DataFrame:
    """Whom the world model's first seed was about, where they may be shown, and their answer."""
    rows, world = [], _world(plan)
    for trial in (t for t in trials if world and t.predictor == world.name and not t.seed):
        person = plan.cases[trial.case]
        if trial.notes and plan.params.shows(person.task):
            about = {"task": person.task, "arm": person.arm, "answer": person.answer}
            rows.append({"case": trial.case, "predictor": trial.predictor, **about})
            rows[-1]["profile"] = person.question.profile_text
    return pd.DataFrame(rows)


def _with_thinking(costs: pd.DataFrame, trials: Sequence[Trial], plan: Plan) -> pd.DataFrame:
    """The contestants' costs with the tokens that each thought for, which are checked to match."""
    costs = costs[costs["predictor"].isin([t.predictor for t in trials])].set_index("predictor")
    if "thinking_tokens" not in costs:
        spent = pd.Series([thinking_spent(t.calls) for t in trials], [t.predictor for t in trials])
        costs["thinking_tokens"] = spent.groupby(level=0).mean().where(costs["calls"].notna())
    thinking, world = costs["thinking_tokens"], _world(plan)
    for name in (each.name for each in plan.predictors if each.function is roleplay_reasoned):
        if not world:
            plan.note(
                "unmatched_thinking", f"{name} has no world_model here to match its thinking to."
            )
        elif abs(thinking[name] - thinking[world.name]) > thinking[world.name] / 5:
            text = (
                f"Thinking is not matched: {name} wrote {thinking[name]:.0f} tokens a trial, and "
                f"{world.name} {thinking[world.name]:.0f}."
            )
            plan.note("unmatched_thinking", text, level="caution")
    return costs.assign(saw_answers=costs.index.isin(plan.informed)).reset_index()


# A task that credits a source is public. One person's answer is no count to ask a model for.
RECALL = Recall(lambda study, person: person.task if study.tasks[person.task].credit else "")


class PeopleStudy(Study):
    """Predictors read a person's profile and a question, and give each answer a probability."""

    name, unit, task = "people", "answers", PublishedStudy.task
    Params, Stored, Source = PeopleParams, PersonRow, list[Task]
    metrics, built_in, terms = (*SCORED, *POOLED), BUILT_IN, TERMS
    steps = (BY_PERSON, Calibrated(), Ablations(), Answers(), RECALL)
    variants = {PUBLISHED: PublishedStudy}
    outcome_form = ""
    notebook_defaults = {
        "predictors": [*BUILT_IN, "calibrated_roleplay", "calibrated_world_model"],
        "n_cases": 50,
        "ablations": list(ABLATIONS.values()),
    }

    def load_cases(self) -> Iterable[Person | Check]:
        """Each task's people at random, so that `n_cases` takes a random sample of each."""
        seed = self.params.seed
        self.tasks = {task.name: task for task in self.source or self.params.load_tasks()}
        self.folds = {name: task.folds(seed) for name, task in self.tasks.items()}
        self._chance, lost = {}, []
        for name, task in self.tasks.items():
            yield from task.sample(None, seed)
            answers = ({o: float(o == p.answer) for o in task.options} for p in task.people)
            self._chance[name] = Choice(probabilities=Unpicked(answers).chance(task.options))
            if reasons := ", ".join(f"{why}: {count:,}" for why, count in task.reasons.items()):
                lost.append(f"{task.left_out:,} of {name} ({reasons})")
        if lost:
            yield Check("left_out", "note", f"Rows that are left out: {'; '.join(lost)}.")

    def accept(self, returned: Any, case: str) -> Choice:
        return Choice.over(self.cases[case].question.options, returned)

    def guess(self, case: Person) -> Choice:
        return self._chance[case.task]

    def measure(self, trials: Sequence[Trial], plan: Plan) -> Scored:
        contestants = [trial for trial in trials if not _is_ablation(trial, plan)]
        return Scored(trials, {"scores": score_table(self.tasks, self.cases, contestants)})

    def redact(self, trials: Sequence[Trial], plan: Plan) -> Sequence[Trial]:
        """A state of mind can repeat the profile that it was inferred from."""
        shown = {case for case, person in self.cases.items() if self.params.shows(person.task)}
        return [t if t.case in shown else replace(t, notes={}, calls=()) for t in trials]

    def doubts(self, scored: Scored, summary: pd.DataFrame) -> Iterable[Check]:
        yield from uniform(scored.trials, guessers(self, scored), lambda made: made.probabilities)
        yield from analysis.wins_by_hedging(scored, summary)
        for row in (
            scored.table("tasks").dropna(subset="flagged").query("flagged != ''").itertuples()
        ):
            text = (
                f"In {row.task}, the profile gives away the outcome: {row.flagged}. Unless it was "
                "known before the answer, take it out of the profile and the situation."
            )
            yield Check("giveaway", "leak", text)

    def tables(self, found: Findings) -> dict[str, pd.DataFrame]:
        return analysis.tables(found)

    def describe_data(self, scored: Scored) -> str:
        credits = (credit.partition(", through")[0] for credit in scored.facts["credits"])
        return (
            f"{scored.size:,} answers to {counted(len(scored.facts['people']), 'tasks')}, from "
            f"{'; '.join(credits) or source_name(self.params.cases)}. The truth is what each real "
            "person answered or did."
        )

    def methods(self, scored: Scored) -> str:
        return (
            f"The tasks were {', '.join(scored.facts['people'])}. Each predictor that simkit ran "
            "was offered the same profile fields, and whatever simkit fitted on other people's "
            "answers was cross-fitted. Answers were scored by log loss, Brier score and accuracy."
        )

    @classmethod
    def plot(cls, run: Results) -> Figure:
        summary, contrasts = map(run.glossary.labelled, (run.summary, run.contrasts))
        return main_plot(summary, contrasts[~contrasts["metric"].isin(POPULATION)])
