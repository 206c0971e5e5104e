"""What a study has done beside running its predictors, such as cross-fitting and calibration."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from simkit.core import recall
from simkit.core.checks import CALIBRATED
from simkit.core.context import Context
from simkit.core.plan import Plan, task_of
from simkit.core.predictors import Predictor
from simkit.core.scoring import Scored
from simkit.core.trials import Job, Trial
from simkit.errors import CacheMiss, ModelFailing
from simkit.seeds import derive_seed
from simkit.stats.calibration import MIN_OTHERS

FOLDS = 5
RECALL_CASES = 30
RECALL = "{} Recall the figure if you can, and otherwise guess. Reply with one number only."


class Step:
    """A study's `steps` are called in their order, at each of these moments of a run."""

    def prepare(self, plan: Plan) -> None:
        """Once the cases and predictors are loaded. It opens nothing slow."""

    def names(self, plan: Plan) -> Collection[str]:
        """The predictors that it adds, which may be the baseline or lead."""
        return ()

    def get_ready(self, plan: Plan) -> None:
        """Opens what is slow, so that a missing model shows before any long work."""

    def jobs(self, plan: Plan) -> Sequence[Job]:
        """The trials that it is going to ask for. Under a limit, they run with their cases."""
        return ()

    def reserve(self, plan: Plan) -> float:
        """The part of each limit to keep for whatever else it does after the trials."""
        return 0.0

    def predict(self, plan: Plan, trials: list[Trial]) -> list[Trial]:
        """The run's trials, given those so far. It is not called where they are stored."""
        return trials

    def measure(self, plan: Plan, scored: Scored) -> None:
        """Adds to the measurements."""


def _fold_of_cluster(study: Any, case: Any) -> int:
    return derive_seed(case.cluster or case.id) % FOLDS


def _cluster(study: Any, case: Any) -> set[Any]:
    return {case.cluster or case.id}


@dataclass(frozen=True)
class CrossFit(Step):
    """Lets a predictor that `uses_answers` learn from the cases of the other folds.

    Where the study has development cases, it learns from those instead.

    Args:
        fold: Gives a case's fold, from the study and the case. The default keeps clusters whole.
        marks: Likewise gives a set. A fold learns from no case that shares one with its own.

    Example:
        >>> class Prices(simkit.Study):
        ...     steps = [simkit.CrossFit()]
    """

    fold: Callable[[Any, Any], int] = _fold_of_cluster
    marks: Callable[[Any, Any], set[Any]] = _cluster

    def prepare(self, plan: Plan) -> None:
        if plan.examples or not plan.study.sealing:
            plan.examples_for = self.examples(plan)

    def examples(self, plan: Plan, *hidden: int) -> Callable[[str, Predictor], Sequence[Any]]:
        """What a predictor may learn from for a case: neither its fold nor those `hidden`."""
        study = plan.study

        @cache
        def outside(task: str, folds: frozenset[int]) -> Sequence[Any]:
            tested = (case for case in plan.cases.values() if task_of(case) == task)
            taken = {
                m for c in tested if self.fold(study, c) in folds for m in self.marks(study, c)
            }
            pool = (case for case in plan.examples or plan.known.values() if task_of(case) == task)
            return [getattr(c, "example", c) for c in pool if not self.marks(study, c) & taken]

        def examples_for(name: str, predictor: Predictor) -> Sequence[Any]:
            if not plan.examples and not predictor.uses_answers:
                return ()
            case = plan.cases[name]
            return outside(task_of(case), frozenset([self.fold(study, case), *hidden]))

        return examples_for


@dataclass(frozen=True)
class Calibrate(Step):
    """Gives each predictor a twin, `calibrated_NAME`, corrected by a fit to development cases.

    Twins are compared with the baseline's twin, so that the terms stay equal. A predictor that
    `uses_answers` gets none, because it has been fitted on those cases already.

    Args:
        fit: A function of a predictor's predictions and their truths, which returns a function
            that corrects one prediction.
        constants: Functions that know nothing, and so get no twin.

    Example:
        >>> def shift(predictions, truths):
        ...     return lambda guess: guess + np.mean(truths) - np.mean(predictions)
        >>> class Prices(simkit.Study):
        ...     steps = [simkit.Calibrate(shift)]
    """

    fit: Callable[[list[Any], list[Any]], Callable[[Any], Any]]
    constants: Collection[Callable[..., Any]] = ()

    def prepare(self, plan: Plan) -> None:
        if len(plan.examples) >= MIN_OTHERS:
            plan.lessons = {case.id: case for case in plan.examples}
            raw = (p for p in plan.predictors if not p.uses_answers)
            plan.learners = [each.name for each in raw if each.function not in self.constants]
        elif not plan.forecast:
            plan.note(
                "not_calibrated",
                f"Nothing was calibrated: that takes {MIN_OTHERS} development {plan.study.unit}, "
                "marked dev in a `split` column or given as `dev_cases`.",
            )

    def names(self, plan: Plan) -> Collection[str]:
        outside = (trial.predictor for trial in plan.entered if trial.case in plan.lessons)
        return [CALIBRATED + name for name in (*plan.learners, *outside)]

    def predict(self, plan: Plan, trials: list[Trial]) -> list[Trial]:
        lessons = [trial for trial in trials if trial.case in plan.lessons]
        trials = [trial for trial in trials if trial.case in plan.cases]
        plan.aside(lessons, f"on the development {plan.study.unit}")
        taken, twins = {trial.predictor for trial in trials}, list[Trial]()
        for name in dict.fromkeys(trial.predictor for trial in lessons):
            learned = [trial for trial in lessons if trial.predictor == name and not trial.error]
            if (count := len({trial.case for trial in learned})) < len(plan.lessons):
                plan.note(
                    "few_lessons",
                    f"{name} predicted {count} of the {len(plan.lessons)} development "
                    f"{plan.study.unit}, and is "
                    f"{'calibrated on those' if count >= MIN_OTHERS else 'not calibrated'}.",
                )
            if count >= MIN_OTHERS and CALIBRATED + name not in taken:
                raw = [trial for trial in trials if trial.predictor == name]
                twins += self.corrected(CALIBRATED + name, raw, learned, plan.lessons)
        return [*trials, *twins]

    def measure(self, plan: Plan, scored: Scored) -> None:
        names = dict.fromkeys(trial.predictor for trial in scored.trials)
        scored.facts["calibrated"] = [name for name in names if name.startswith(CALIBRATED)]

    def corrected(
        self, name: str, trials: Sequence[Trial], lessons: Sequence[Trial], cases: Mapping[str, Any]
    ) -> Iterator[Trial]:
        """Those trials under that name, corrected by a fit to the `lessons` on those `cases`."""
        if len(lessons) < MIN_OTHERS:
            cause = f"Fewer than {MIN_OTHERS} others to learn from."
            return (trial.derived(name, None, trial.error or cause) for trial in trials)
        correct = self.fit([t.prediction for t in lessons], [cases[t.case].truth for t in lessons])
        return (
            t.derived(name, None if t.error else correct(t.prediction), t.error) for t in trials
        )

    def across_folds(
        self, plan: Plan, folds: CrossFit, name: str, trials: Sequence[Trial]
    ) -> Iterator[Trial]:
        """One predictor's trials under that name, each corrected by the other folds of its task."""
        fold_of = {key: folds.fold(plan.study, case) for key, case in plan.cases.items()}
        fitted = [p for p in plan.predictors if p.name == trials[0].predictor and p.uses_answers]
        for fold in sorted(set(fold_of.values())):
            others = [trial for trial in trials if fold_of[trial.case] != fold]
            if fitted:  # its predictions for the others were fitted on this fold's truth
                stimuli = {t.case: plan.cases[t.case].as_stimulus() for t in others}
                others = replace(plan.runner, examples=folds.examples(plan, fold))(fitted, stimuli)
                plan.calls += [call for trial in others for call in trial.calls]
            groups: dict[Any, tuple[list[Trial], list[Trial]]] = defaultdict(lambda: ([], []))
            for trial in (trial for trial in trials if fold_of[trial.case] == fold):
                groups[task_of(plan.cases[trial.case]), trial.seed][0].append(trial)
            for trial in (trial for trial in others if not trial.error):
                groups[task_of(plan.cases[trial.case]), trial.seed][1].append(trial)
            for raw, lessons in groups.values():
                yield from self.corrected(name, raw, lessons, plan.cases) if raw else ()


def _recalled(question: str, context: Context) -> float:
    reply = context.model.write(RECALL.format(question), max_tokens=16, temperature=0)
    figure = re.search(r"\d+(\.\d+)?", reply.replace(",", ""))
    return float(figure[0]) if figure else np.nan


def _recaller(model: str | None) -> Predictor:
    return Predictor(f"recall@{model}" if model else "recall", _recalled, model=model)


@dataclass(frozen=True)
class Recall(Step):
    """Checks whether a model remembers the outcomes of public cases, unless they were sealed.

    Args:
        group: From the study and a case, the name of the public cases that it is comparable with.
            It is empty for a private case.
        ask: From a case, a question about a counted outcome and its true answer, or None.
        limits: By metric, a score that no honest predictor has reached on such cases.
        honest: Likewise, for the correlation of a regression on the text with the counted outcome.
        scale: What makes the outcome's errors comparable. The default suits counts.

    Example:
        >>> class Prices(simkit.Study):
        ...     steps = [simkit.Recall(lambda study, case: "shop", lambda c: (c.stimulus, c.truth))]
    """

    group: Callable[[Any, Any], str]
    ask: Callable[[Any], tuple[str, float] | None] = lambda case: None
    limits: Mapping[str, float] = field(default_factory=dict)
    honest: float = 0.75
    scale: Callable[[Any], Any] = np.arcsinh

    def _asked(self, plan: Plan) -> list[tuple[str, tuple[str, float]]]:
        """The public cases that models are asked about, each with its question and answer."""
        count = getattr(plan.params, "control_cases", RECALL_CASES)
        names = plan.sample(count, lambda case: self.group(plan.study, case) and self.ask(case))
        asked = [(name, pair) for name in names if (pair := self.ask(plan.cases[name]))]
        return asked if len(asked) >= recall.FEWEST else []

    def jobs(self, plan: Plan) -> Sequence[Job]:
        questions = {case: question for case, (question, _) in self._asked(plan)}
        models = {p.model for p in plan.predictors if p.uses_model and plan.models.is_open(p.model)}
        return plan.questioner.jobs([*map(_recaller, sorted(models, key=str))], questions, True)

    def measure(self, plan: Plan, scored: Scored) -> None:
        groups = {name: self.group(plan.study, case) for name, case in plan.cases.items()}
        public = {name: group for name, group in groups.items() if group}
        stored = plan.stored.manifest if plan.stored else {}
        if not public or plan.forecast:
            return
        scored.tables["public"] = pd.DataFrame(public.items(), columns=["case", "group"])
        models = stored.get("recall", {}).get("models", {})
        if plan.stored and models:
            scored.tables["recall"] = plan.stored.table("recall")
        elif not plan.stored:
            try:
                models = self._ask_models(plan, scored, public)
            except (CacheMiss, ModelFailing) as error:
                plan.note("left_out", f"The model was not asked what it recalls. {error}")
        scored.facts["recall"] = {"limits": dict(self.limits), "models": models}

    def _ask_models(self, plan: Plan, scored: Scored, public: Mapping[str, str]) -> dict[str, Any]:
        """Adds the table `recall`, and returns the predictors that each model served."""
        asked = self._asked(plan)
        callers = {trial.predictor for trial in scored.trials if trial.calls}
        users = [each for each in plan.predictors if each.name in callers]
        if not (asked and users):
            return {}
        questions = {case: question for case, (question, _) in asked}
        tables, served = {}, dict[str, list[str]]()
        for each in users:
            served.setdefault(name := plan.models.get(each.model).info.name, []).append(each.name)
            if name not in tables:
                trials = plan.ask(_recaller(each.model), questions)
                table = pd.DataFrame({"case": list(questions), "model": name})
                table["group"] = table["case"].map(public)
                guesses = [trial.prediction for trial in trials]
                figures = pd.DataFrame({"true": [t for _, (_, t) in asked], "guess": guesses})
                close = recall.are_close(table.join(self.scale(figures.astype(float))), self.honest)
                tables[name] = table.join(figures.astype(float)).assign(close=close)
        scored.tables["recall"] = pd.concat(tables.values(), ignore_index=True)
        return served
