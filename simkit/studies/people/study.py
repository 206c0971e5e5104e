"""Putting the contestants to a study's people, on matched terms."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from simkit.core import Context, Predictor, outputs
from simkit.core.trials import Trial, cost_table, run_trials
from simkit.errors import InputError
from simkit.llm import Model
from simkit.settings import resolve
from simkit.studies.people.data import Choice, Example, Person, Task
from simkit.studies.people.data.entries import blinded_tables
from simkit.studies.people.metrics import answer_table, score_table, strongest_columns
from simkit.studies.people.params import PeopleParams
from simkit.studies.people.predictors import roleplay_reasoned, world_model
from simkit.studies.people.predictors.asking import thinking_spent
from simkit.studies.people.predictors.calibration import MIN_OTHERS, fit_correction
from simkit.studies.people.predictors.lineup import Calibrated
from simkit.studies.people.results import Results


class PeopleStudy:
    """Checks everything and opens the model at once; `close()` stops whatever it started."""

    unit = "answers"

    def __init__(
        self, params: PeopleParams, model: Model | None = None, tasks: Sequence[Task] = ()
    ) -> None:
        self.params = params
        self._start = time.monotonic()
        self.lineup = params.lineup()
        self.tasks = {task.name: task for task in tasks or params.load_tasks()}
        self._entries = params.read_entries(self.lineup, list(self.tasks.values()))
        self.names, self.informed = params.names, self.lineup.informed
        self._functions = self.lineup.functions
        whole = (f for f in self._functions if f.function is world_model)
        self.world = next((f for f in whole if not f.options.get("without")), None)
        self.ablations = params.ablated(self.world)
        self._drawn = {
            n: task.sample(params.n_cases, params.seed) for n, task in self.tasks.items()
        }
        self.people = {person.case: person for drawn in self._drawn.values() for person in drawn}
        self._folds = {name: task.folds(params.seed) for name, task in self.tasks.items()}
        self._others = cache(self._examples_outside)
        self._budgets: dict[str, int] = {}
        self._nested: list[Trial] = []
        if params.output_dir:
            outputs.check_writable(resolve(params.output_dir))
        self.model = model or params.open_model(any(f.uses_model for f in self._functions))
        self.close = (lambda: None) if model else self.model.close

    def predict(self) -> list[Trial]:
        """Runs every contestant on every person drawn, and the ablations on theirs."""
        everyone = list(self.people.values())
        ablated = [p for drawn in self._drawn.values() for p in drawn[: self.params.ablation_cases]]
        first = [self.world] if self.world else []
        trials = self._run(first, everyone)
        spent = defaultdict(list)
        for trial in trials:
            spent[trial.case].append(thinking_spent(trial.calls))
        self._budgets = {case: round(np.mean(tokens)) for case, tokens in spent.items()}
        rest = [each for each in self._functions if each is not self.world]
        trials += self._run([each for each in rest if each.uses_model], everyone)
        trials += self._run([each for each in rest if not each.uses_model], everyone)
        trials += self._run(self.ablations, ablated)
        trials += self._entered()
        for wrapper in self.lineup.calibrated:
            trials += self._calibrate(wrapper, [t for t in trials if t.predictor == wrapper.of])
        own = [trial for trial in trials if trial.predictor == self.params.baseline]
        if all(trial.error for trial in own) and not any(trial.calls for trial in own):
            raise InputError(f"baseline: every trial of {own[0].predictor} failed. {own[0].error}")
        outputs.require_results(trials, self.params.baseline)
        order = [*self.names, *(each.name for each in self.ablations)]
        return sorted(trials, key=lambda trial: order.index(trial.predictor))

    def fold(self, person: Person) -> int:
        return self._folds[person.question.task][person.cluster]

    def _examples_outside(self, task: str, folds: frozenset[int]) -> tuple[Example, ...]:
        return tuple(p.example for p in self.tasks[task].people if self.fold(p) not in folds)

    def _run(
        self, predictors: Sequence[Predictor], people: Sequence[Person], hidden: Sequence[int] = ()
    ) -> list[Trial]:
        """Each gets the same question, and examples from neither its fold nor those `hidden`."""

        def on_matched_terms(predictor: Predictor) -> Predictor:
            def ask(case: str, context: Context) -> Choice:
                person, asked = self.people[case], predictor
                if predictor.uses_answers:
                    folds = frozenset([self.fold(person), *hidden])
                    context = replace(context, examples=self._others(person.question.task, folds))
                if predictor.function is roleplay_reasoned and self._budgets.get(case):
                    budget = predictor.options.get("thinking_tokens") or self._budgets[case]
                    asked = replace(predictor, options={"thinking_tokens": budget})
                return Choice.over(person.question.options, asked(person.question, context))

            return Predictor(predictor.name, ask)

        if not predictors:
            return []
        return run_trials(
            [on_matched_terms(predictor) for predictor in predictors],
            {person.case: person.case for person in people},
            self.model,
            accept=Choice.model_validate,
            runs=self.params.runs,
            seed=self.params.seed,
            concurrency=self.params.concurrency if predictors[0].uses_model else 1,
        )

    def _entered(self) -> Iterator[Trial]:
        for name, choices in self._entries.items():
            for case in self.people:
                error = "" if case in choices else "The file has no prediction for this person."
                yield Trial(case, name, 0, choices.get(case), error, elsewhere=True)

    def _calibrate(self, wrapper: Calibrated, trials: Sequence[Trial]) -> Iterator[Trial]:
        """Corrects each fold's odds by what the other folds' people answered."""
        fitted = [f for f in self._functions if f.name == wrapper.of and f.uses_answers]
        for fold in sorted({self.fold(person) for person in self.people.values()}):
            own = [trial for trial in trials if self.fold(self.people[trial.case]) == fold]
            others = [trial for trial in trials if self.fold(self.people[trial.case]) != fold]
            if fitted:  # its odds for the others were fitted on this fold's answers
                people = [person for person in self.people.values() if self.fold(person) != fold]
                others = self._run(fitted, people, [fold])
                self._nested += others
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
        def odds(trial: Trial) -> np.ndarray:
            return np.array(list(trial.prediction.probabilities.values()))

        options = self.people[trials[0].case].question.options
        if enough := len(lessons) >= MIN_OTHERS:
            answers = [options.index(self.people[trial.case].answer) for trial in lessons]
            correct = fit_correction(np.array([odds(t) for t in lessons]), np.array(answers))
        for trial in trials:
            # It costs what the wrapped trial cost, and sends nothing of its own.
            calls = [replace(call, sent=0) for call in trial.calls]
            error = trial.error or ("" if enough else f"Under {MIN_OTHERS} others to learn from.")
            shares = None if error else dict(zip(options, correct(odds(trial)), strict=True))
            choice = Choice.over(options, shares) if shares else None
            yield replace(
                trial, predictor=name, prediction=choice, error=error, notes={}, calls=calls
            )

    def score(self, trials: Sequence[Trial]) -> Results:
        """Compares each contestant's predictions with what people answered."""
        kept = [trial for trial in trials if trial.predictor in self.names]
        answers = answer_table(self.tasks, self.people, kept)
        folds = answers["case"].map({case: self.fold(p) for case, p in self.people.items()})
        answers["fold"] = folds.where(answers["predictor"].isin(self.informed), 0)
        scores = score_table(self.tasks, self.people, kept)
        return Results(scores, answers, self.informed, self.params.margins)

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
                "no answer": task.left_out,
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

    def caveats(self, costs: pd.DataFrame) -> list[str]:
        """Where this run's terms are not matched, or it did other than was asked."""
        params, found = self.params, []
        if params.primary and not params.primary_contrast:
            found.append(f"The primary contrast names {params.primary[0]}, which is not compared.")
        if short := [n for n, drawn in self._drawn.items() if len(drawn) < (params.n_cases or 0)]:
            found.append(f"Fewer than {params.n_cases} people answered {', '.join(short)}.")
        for name in self._entries:
            found.append(f"{name} comes from a file: what it saw and spent cannot be checked.")
        thinking = costs.set_index("predictor")["thinking_tokens"]
        for each in self._functions:
            if each.function is not roleplay_reasoned:
                continue
            if not self.world:
                found.append(f"{each.name} has no world_model here to match its thinking to.")
            elif abs(thinking[each.name] - (bar := thinking[self.world.name])) > bar / 5:
                found.append(
                    f"Thinking is not matched: {each.name} wrote {thinking[each.name]:.0f} tokens "
                    f"a trial, and {self.world.name} {bar:.0f}."
                )
        return found

    def save(
        self, trials: Sequence[Trial], verdict: Sequence[str], tables: Mapping[str, pd.DataFrame]
    ) -> Path:
        """Writes the run's tables, predictions, prompts and manifest. Returns the folder."""
        wrappers = {each.name for each in self.lineup.calibrated}
        asked = [trial for trial in trials if trial.predictor not in wrappers]
        manifest = outputs.manifest_of(
            "people",
            self.params,
            verdict=list(verdict),
            model=asdict(self.model.info),
            cases={name: task.digest for name, task in self.tasks.items()},
            people={name: len(drawn) for name, drawn in self._drawn.items()},
            credits=self.credits,
            saw_answers=sorted(self.informed),
            **outputs.study_facts(
                trials, [call for t in [*asked, *self._nested] for call in t.calls], self._start
            ),
        )
        blinded = blinded_tables(self.people.values()) if self.params.export_inputs else {}
        # A state of mind can repeat the profile that it was inferred from.
        stored = [trial if self._shown(trial) else replace(trial, notes={}) for trial in trials]
        records = {
            "predictions.jsonl": outputs.trial_records(stored),
            "calls.jsonl.gz": outputs.call_records(filter(self._shown, asked)),
        }
        return outputs.save_run(manifest, {**tables, **blinded}, records)
