"""Putting the contestants to a study's people, on matched terms."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import TypeAdapter

from simkit import stats
from simkit.core import outputs
from simkit.core.budgets import with_matches
from simkit.core.entries import completed, is_a_runs_own, is_stored
from simkit.core.overview import once_calibrated
from simkit.core.predictors import Predictor
from simkit.core.run import Run
from simkit.core.soundness import CHANCE, Doubt, too_good, uniform_doubts
from simkit.core.study import Findings, Study
from simkit.core.trials import Trial, cost_table
from simkit.io.files import stem_of
from simkit.io.frames import TableSource, as_source
from simkit.llm import Model
from simkit.report.glossary import Glossary
from simkit.report.overview import Overview
from simkit.report.plots import main_plot
from simkit.stats.calibration import MIN_OTHERS, fit_correction
from simkit.stats.shares import Unpicked
from simkit.stats.verdicts import CONTRASTS
from simkit.studies.people import findings
from simkit.studies.people.check import strongest_columns
from simkit.studies.people.data.entries import blinded_tables, read_entry
from simkit.studies.people.data.loading import NO_ANSWER
from simkit.studies.people.data.records import Choice, Example, Person, Task
from simkit.studies.people.data.stored import PersonRow
from simkit.studies.people.metrics.answers import SCORED, answer_table, score_table
from simkit.studies.people.metrics.pooled import POOLED, POPULATION
from simkit.studies.people.params import PeopleParams
from simkit.studies.people.predictors import BUILT_IN, roleplay_reasoned, world_model
from simkit.studies.people.predictors.lineup import Calibrated, informed_among, is_calibrated
from simkit.studies.people.predictors.personas import Part, thinking_spent
from simkit.studies.people.results import Results
from simkit.studies.people.terms import TERMS

_TASK = TypeAdapter(Task)


def _left_out(task: Task) -> str:
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in task.reasons.items())
    return f"{task.left_out:,} of {task.name} ({reasons})"


class PeopleStudy(Study):
    """Predictors read a person's profile and a question, and give each answer a probability."""

    name, unit = "people", "answers"
    Params, Stored = PeopleParams, PersonRow
    metrics, built_in, terms = (*SCORED, *POOLED), BUILT_IN, TERMS
    world: Predictor | None = None
    notebook_defaults = {
        "predictors": [*BUILT_IN, "calibrated_roleplay", "calibrated_world_model"],
        "n_cases": 50,
        "ablations": ["beliefs", "emotions", "goals", "update"],
    }

    def __init__(
        self,
        params: PeopleParams,
        model: Model | None = None,
        tasks: Sequence[Task] = (),
        **how: Any,
    ) -> None:
        """`tasks` take the place of those that the parameters name."""
        self.tasks = {task.name: task for task in tasks}
        super().__init__(params, model, **how)

    @classmethod
    def suited_to(cls, params: PeopleParams) -> type[Study]:
        from simkit.studies.people.published import PublishedStudy

        return PublishedStudy if params.published else cls

    @classmethod
    def is_built_in(cls, entry: Any) -> bool:
        return super().is_built_in(entry) or is_calibrated(entry) or entry == "published_twin"

    @classmethod
    def plot(cls, run: Run) -> Figure:
        summary, contrasts = map(run.glossary.labelled, (run.summary, run.contrasts))
        return main_plot(summary, contrasts[~contrasts["metric"].isin(POPULATION)])

    def task(self, metric: str) -> str:
        return "predicting individual people's answers"

    def overview(self, found: Findings, glossary: Glossary) -> Overview:
        leading = self.primary[0] if self.primary else ""
        told = super().overview(found, glossary)
        told = findings.with_hedging_explained(told, found.tables["contrasts"], glossary)
        return once_calibrated(told, self.calibrated_contrasts, leading)

    def load_predictors(self) -> list[Predictor]:
        self.lineup = self.params.lineup()
        whole = (f for f in self.lineup.functions if f.function is world_model)
        self.world = next((f for f in whole if not f.options.get("without")), None)
        self.ablations = self.params.ablated(self.world)
        self.informed = self.lineup.informed
        return with_matches(self.lineup.functions)

    def load_cases(self) -> dict[str, Person]:
        self.tasks = self.tasks or {task.name: task for task in self._load_tasks()}
        self._folds = {name: task.folds(self.params.seed) for name, task in self.tasks.items()}
        self._others = cache(self._examples_outside)
        if lost := [_left_out(task) for task in self.tasks.values() if task.reasons]:
            self.notes.append(f"Rows that are left out: {'; '.join(lost)}.")
        return {person.case: person for task in self.tasks.values() for person in task.people}

    def _load_tasks(self) -> list[Task]:
        """A bundle lacks the tasks whose people may not be shown, so those are read again."""
        if not self.bundled:
            return self.params.load_tasks()
        rows = self.bundled["tasks"]
        hidden = {"tasks": [name for name in rows if not rows[name]], "show_people": None}
        read = self.params.model_copy(update=hidden).load_tasks() if hidden["tasks"] else []
        found = {task.name: task for task in read}
        return [_TASK.validate_python(row) if row else found[name] for name, row in rows.items()]

    def snapshot(self) -> dict[str, Any] | None:
        shown = self.tasks if self.params.show_people is None else self.params.show_people
        rows = {n: _TASK.dump_python(t) if n in shown else None for n, t in self.tasks.items()}
        hidden = ", ".join(name for name in rows if name not in shown)
        needs = f"It needs the task files and tables of {hidden}, which `show_people` leaves out."
        return {"tasks": rows, "needs": [needs] * bool(hidden)}

    def select(self, cases: Mapping[str, Person]) -> dict[str, Person]:
        """`n_cases` people of each task, at random."""
        count = self.params.n_cases
        self._drawn = {
            name: [p for p in task.sample(None, self.params.seed) if p.case in cases][:count]
            for name, task in self.tasks.items()
        }
        if short := [n for n, drawn in self._drawn.items() if len(drawn) < (count or 0)]:
            self.notes.append(f"Fewer than {count} people answered {', '.join(short)}.")
        self.people = {person.case: person for drawn in self._drawn.values() for person in drawn}
        return self.people

    def load_examples(self) -> list[Example]:
        return [person.example for task in self.tasks.values() for person in task.people]

    def listed_names(self) -> list[str]:
        return self.params.names

    def load_entries(self) -> list[Trial]:
        """A file may also stand among the `predictors`, where it can be marked and calibrated."""
        files = [self.read_entry(as_source(e.file), e.name) for e in self.lineup.entries]
        entered = [*completed(chain(*files), self.cases), *super().load_entries()]
        supplied = {trial.predictor for trial in entered}
        self.lineup = replace(
            self.lineup, calibrated=[c for c in self.lineup.calibrated if c.name not in supplied]
        )
        if self.world and self.world.name in supplied:
            self.world, self.ablations = None, []
        return entered

    def read_entry(self, source: TableSource, name: str | None) -> list[Trial]:
        if is_stored(source):
            trials = super().read_entry(source, name)
            return self._contestants(source, trials) if is_a_runs_own(source) else trials
        choices = read_entry(source, list(self.tasks.values()))
        return [Trial(case, name or stem_of(source), 0, made) for case, made in choices.items()]

    def _contestants(self, source: TableSource, trials: Sequence[Trial]) -> list[Trial]:
        """An earlier run's trials without its ablations. Those who saw answers stay marked."""
        self.informed |= informed_among({trial.predictor for trial in trials}, source)
        ablations = {f"without_{part}" for part in get_args(Part)} - set(self.names)
        return [trial for trial in trials if trial.predictor not in ablations]

    def accept(self, returned: Any, case: str) -> Choice:
        return Choice.over(self.people[case].question.options, returned)

    def restore(self, stored: Any, case: str) -> Any:
        """The stored probabilities are checked, and not rounded a second time."""
        options = self.accept(stored, case).probabilities
        return Choice(probabilities={option: stored.probabilities[option] for option in options})

    def fold(self, person: Person) -> int:
        return self._folds[person.question.task][person.cluster]

    def _examples_outside(self, task: str, folds: frozenset[int]) -> tuple[Example, ...]:
        return tuple(p.example for p in self.tasks[task].people if self.fold(p) not in folds)

    def _run(
        self, predictors: Sequence[Predictor], people: Sequence[Person], hidden: Sequence[int] = ()
    ) -> list[Trial]:
        """Each gets the same question, and examples from neither its fold nor those `hidden`."""

        def examples(case: str, predictor: Predictor) -> Sequence[Example]:
            person = self.people[case]
            folds = frozenset([self.fold(person), *hidden])
            return self._others(person.question.task, folds) if predictor.uses_answers else ()

        stimuli = {person.case: person.question for person in people}
        return replace(self.runner, examples=examples)(predictors, stimuli)

    def run_predictors(self) -> list[Trial]:
        """Runs every contestant on every person drawn, and the ablations on theirs."""
        ablated = [p for drawn in self._drawn.values() for p in drawn[: self.params.ablation_cases]]
        trials = self._run(self.predictors, list(self.people.values()))
        trials += [*self._run(self.ablations, ablated), *self.entered]
        for wrapper in self.lineup.calibrated:
            trials += self._calibrate(wrapper, [t for t in trials if t.predictor == wrapper.of])
        order = [*self.names, *(each.name for each in self.ablations)]
        return sorted(trials, key=lambda trial: order.index(trial.predictor))

    def _calibrate(self, wrapper: Calibrated, trials: Sequence[Trial]) -> Iterator[Trial]:
        """Corrects each fold's probabilities by what the other folds' people answered."""
        fitted = [f for f in self.lineup.functions if f.name == wrapper.of and f.uses_answers]
        for fold in sorted({self.fold(person) for person in self.people.values()}):
            own = [trial for trial in trials if self.fold(self.people[trial.case]) == fold]
            others = [trial for trial in trials if self.fold(self.people[trial.case]) != fold]
            if fitted:  # its probabilities for the others were fitted on this fold's answers
                people = [person for person in self.people.values() if self.fold(person) != fold]
                others = self._run(fitted, people, [fold])
                self.more_calls += [call for trial in others for call in trial.calls]
            lessons = self._by_task_and_seed([trial for trial in others if not trial.error])
            for key, group in self._by_task_and_seed(own).items():
                yield from self._corrected(wrapper.name, group, lessons[key])

    def _by_task_and_seed(self, trials: Sequence[Trial]) -> Mapping[tuple[str, int], list[Trial]]:
        groups = defaultdict(list)
        for trial in trials:
            groups[self.people[trial.case].question.task, trial.seed].append(trial)
        return groups

    def _corrected(
        self, name: str, trials: Sequence[Trial], lessons: Sequence[Trial]
    ) -> Iterator[Trial]:
        def probabilities(trial: Trial) -> np.ndarray:
            return np.array(list(trial.prediction.probabilities.values()))

        options = self.people[trials[0].case].question.options
        if enough := len(lessons) >= MIN_OTHERS:
            answers = [options.index(self.people[trial.case].answer) for trial in lessons]
            correct = fit_correction(
                np.array([probabilities(t) for t in lessons]), np.array(answers)
            )
        for trial in trials:
            error = trial.error or (
                "" if enough else f"Fewer than {MIN_OTHERS} others to learn from."
            )
            shares = (
                None if error else dict(zip(options, correct(probabilities(trial)), strict=True))
            )
            choice = Choice.over(options, shares) if shares else None
            yield trial.derived(name, choice, error)

    def score(self, trials: Sequence[Trial]) -> Results:
        """Compares each contestant's predictions with what people answered."""
        kept = [trial for trial in trials if trial.predictor in self.names]
        answers = answer_table(self.tasks, self.people, kept)
        folds = answers["case"].map({case: self.fold(p) for case, p in self.people.items()})
        answers["fold"] = folds.where(answers["predictor"].isin(self.informed), 0)
        scores = score_table(self.tasks, self.people, kept)
        return Results(scores, answers, self.informed, self.params.margins, trials=trials)

    def ablation_scores(self, trials: Sequence[Trial]) -> pd.DataFrame:
        """The scores of the world model and of its ablations, on the people who got both."""
        names = [each.name for each in self.ablations]
        cases = {trial.case for trial in trials if trial.predictor in names}
        names += [self.world.name] if self.world else []
        kept = [trial for trial in trials if trial.predictor in names and trial.case in cases]
        return score_table(self.tasks, self.people, kept)

    def about(self) -> pd.DataFrame:
        """A row for each task, with the profile column that tells most about its outcome."""
        rows = [
            {
                "task": name,
                "people": len(self._drawn[name]),
                "of": len(task.people),
                "no answer": task.reasons.get(NO_ANSWER, 0),
                "left out": task.left_out,
                "options": len(task.options),
                "arms": len(task.arms),
                "profile": ", ".join(task.fields),
            }
            for name, task in self.tasks.items()
        ]
        return pd.DataFrame(rows).merge(strongest_columns(self.tasks.values()), on="task")

    @property
    def studies(self) -> dict[str, str]:
        return {name: task.study or name for name, task in self.tasks.items()}

    @property
    def credits(self) -> list[str]:
        return list(dict.fromkeys(task.credit for task in self.tasks.values() if task.credit))

    def costs(self, trials: Sequence[Trial]) -> pd.DataFrame:
        """What a trial costs each contestant. What a file's maker spent is not known."""
        kept = [trial for trial in trials if trial.predictor in self.names]
        thinking = pd.Series([thinking_spent(t.calls) for t in kept], [t.predictor for t in kept])
        costs = cost_table(kept)
        costs["thinking_tokens"] = costs["predictor"].map(thinking.groupby(level=0).mean())
        costs["saw_answers"] = costs["predictor"].isin(self.informed)
        costs["thinking_tokens"] = costs["thinking_tokens"].where(costs["calls"].notna())
        return costs

    def _shown(self, trial: Trial) -> bool:
        """Whether the report and the saved files may hold this person's profile and states."""
        tasks = self.tasks if self.params.show_people is None else self.params.show_people
        return self.people[trial.case].question.task in tasks

    def states(self, trials: Sequence[Trial]) -> pd.DataFrame:
        """Each person's states of mind in the first seed, beside the prediction and the answer."""
        rows = []
        for trial in filter(self._shown, trials):
            if self.world and trial.predictor == self.world.name and trial.notes and not trial.seed:
                person = self.people[trial.case]
                row = {"task": person.question.task, "profile": person.question.profile_text}
                row |= {"arm": person.arm, "answer": person.answer}
                rows.append(row | trial.notes | {"odds": trial.prediction.probabilities})
        return pd.DataFrame(rows)

    def guessed_scores(self) -> pd.DataFrame:
        guesses = {}
        for name, task in self.tasks.items():
            answers = ({o: float(o == p.answer) for o in task.options} for p in task.people)
            guesses[name] = Choice(probabilities=Unpicked(answers).chance(task.options))
        trials = [Trial(c, CHANCE, 0, guesses[p.question.task]) for c, p in self.people.items()]
        return score_table(self.tasks, self.people, trials)

    def summarize(self, scored: Results) -> pd.DataFrame:
        return scored.summary()

    def compare(
        self, scored: Results, baseline: str, primary: tuple[str, str] | None
    ) -> pd.DataFrame:
        return scored.contrasts(baseline, primary)

    def _calibrated_alike(self, trials: Sequence[Trial]) -> pd.DataFrame:
        """The scores of those who saw no answers, after the same calibration of each."""
        blind = [name for name in self.names if name not in self.informed]
        if len(blind) < 2:
            return pd.DataFrame(columns=["predictor", "metric"])
        corrected = [
            trial
            for name in blind
            for trial in self._calibrate(
                Calibrated(name=name, of=name), [t for t in trials if t.predictor == name]
            )
        ]
        return score_table(self.tasks, self.people, corrected).query("metric != 'accuracy'")

    def calibrated_pair(self, name: str, rival: str, metric: str) -> pd.DataFrame:
        """One contrast with both calibrated alike, unadjusted. No rows, if there is none."""
        scores = self._calibrated_scores
        pair = scores[scores["predictor"].isin([name, rival]) & (scores["metric"] == metric)]
        if pair["predictor"].nunique() < 2:
            return pd.DataFrame()
        return stats.contrast(pair, rival, self.params.margins, (name, metric))

    def doubts(self, scored: Results, summary: pd.DataFrame) -> list[Doubt]:
        self._calibrated_scores = scores = self._calibrated_alike(scored.trials)
        self.calibrated_contrasts = alike = (
            stats.contrast(scores, self.params.baseline, self.params.margins)
            if self.params.baseline in set(scores["predictor"])
            else pd.DataFrame(columns=CONTRASTS)
        )
        doubts = list(uniform_doubts(self, scored, lambda choice: choice.probabilities))
        if "ceiling" in scored.answers:
            # People err twice when they repeat an answer, and one who knew them would err once.
            again = scored.answers.groupby("case")["ceiling"].first().dropna()
            best = pd.Series((1 + again.mean()) / 2, again.index)
            doubts += too_good(scored.scores, "accuracy", best)
        if alike.empty:
            return doubts
        pairs = zip(alike["predictor"], alike["metric"], strict=True)
        raw = pd.concat(
            scored.contrast_pair(name, self.params.baseline, metric) for name, metric in pairs
        )
        return [*doubts, *findings.wins_by_hedging(raw, alike, summary)]

    def describe_cases(self) -> pd.DataFrame:
        rows = [(case, p.question.task, p.arm, p.cluster) for case, p in self.people.items()]
        return pd.DataFrame(rows, columns=["case", "task", "arm", "cluster"])

    def analyse(self, scored: Results) -> Findings:
        found = findings.extend(super().analyse(scored), self, scored)
        found.cautions += self._thinking_notes(found.tables["costs"])
        return found

    def _thinking_notes(self, costs: pd.DataFrame) -> list[str]:
        found, thinking = [], costs.set_index("predictor")["thinking_tokens"]
        for each in (each for each in self.predictors if each.function is roleplay_reasoned):
            if not self.world:
                found.append(f"{each.name} has no world_model here to match its thinking to.")
            elif abs(thinking[each.name] - (bar := thinking[self.world.name])) > bar / 5:
                found.append(
                    f"Thinking is not matched: {each.name} wrote {thinking[each.name]:.0f} tokens "
                    f"a trial, and {self.world.name} {bar:.0f}."
                )
        return found

    def outside_notes(self) -> list[str]:
        names = dict.fromkeys(trial.predictor for trial in self.entered)
        return [f"{n} comes from a file: what it saw and spent cannot be checked." for n in names]

    def caveats(self, costs: pd.DataFrame) -> list[str]:
        """Where this run's terms are not matched, or it did other than was asked."""
        return [*self.run_notes(()), *self._thinking_notes(costs)]

    def published(self, trials: Sequence[Trial]) -> list[Trial]:
        """A state of mind can repeat the profile that it was inferred from."""
        return [t if self._shown(t) else replace(t, notes={}, calls=()) for t in trials]

    def digests(self) -> dict[str, str]:
        return {name: task.digest for name, task in self.tasks.items()}

    def facts(self) -> dict[str, Any]:
        return {
            "cases": self.digests(),
            "people": {name: len(drawn) for name, drawn in self._drawn.items()},
            "credits": self.credits,
            "saw_answers": sorted(self.informed),
        }

    def methods(self) -> str:
        return (
            f"The tasks were {', '.join(self.tasks)}. Each predictor that simkit ran was offered "
            "the same profile fields, and whatever simkit fitted on other people's answers was "
            "cross-fitted. Answers were scored by log loss, Brier score and accuracy."
        )

    def inputs_for_vendors(self) -> dict[str, pd.DataFrame]:
        return blinded_tables(self.people.values()) if self.params.export_inputs else {}

    def save(
        self, trials: Sequence[Trial], verdict: Sequence[str], tables: Mapping[str, pd.DataFrame]
    ) -> Path:
        """Writes tables of your own with the predictions and the manifest. Returns the folder."""
        every, records = (
            {**tables, **self.inputs_for_vendors()},
            self.records(self.published(trials)),
        )
        return outputs.save_run(self.manifest(trials, verdict), every, records)
