"""The state of one run: all that its parameters name, found and checked before any work."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

from simkit.core import entries, forecasts
from simkit.core.checks import CALIBRATED, Check, Level, notes
from simkit.core.history import input_digests
from simkit.core.models import Models
from simkit.core.params import StudyParams
from simkit.core.predictors import Predictor, with_matches
from simkit.core.run import Results
from simkit.core.scoring import Metric
from simkit.core.study import Study
from simkit.core.trials import Runner, Trial
from simkit.errors import InputError, suggest
from simkit.io.datasets import DATASETS, find_dataset
from simkit.llm import Call, Model, ModelInfo
from simkit.privacy import redacted
from simkit.report.glossary import Term
from simkit.seeds import derive_seed


def study_for(kind: type[Study], params: Any, **how: Any) -> Study:
    """The study that runs these parameters, or the plan of the sealed forecast that they name."""
    params = forecasts.as_planned(params, kind.Forecast)
    cases = getattr(params, "cases", None)
    return kind.variants.get(cases if isinstance(cases, str) else "", kind)(params, **how)


class Plan:
    """What a study's steps read and add to. Making one opens no model.

    Attributes:
        stored: The run whose predictions are scored in place of new ones, if any.
        forecast: The sealed forecast that `cases` names, if any.
        known: Every case by id. `cases` has those that are predicted.
        planned: The ids of `cases` before any limit has left some out.
        lessons: The development cases that are predicted too, and `learners` who predicts them.
        entered: The trials that were made elsewhere.
        names: Who takes part. `informed` has those who see other cases' truth.
        digests: A hash of each case, which tells whether it has changed.
        calls: Those that belong to no trial.
        failures: What failed outside the trials that are scored, as in a control.
        scorer: The judge or the scoring models, where a step opens any.
        stopped: Why some cases were left, and how many, if a limit stopped the run.
    """

    def __init__(
        self, study: Study, model: Model | None = None, stored: Results | None = None
    ) -> None:
        self.study, self.params, self.stored, self._model = study, study.params, stored, model
        self.inputs = input_digests(dict(self.params))
        self.checks: list[Check] = []
        self.calls: list[Call] = []
        self.failures: list[Trial] = []
        self.entered: list[Trial] = []
        self.lessons: dict[str, Any] = {}
        self.learners: Sequence[str] = ()
        self.scorer: Any = None
        self.stopped: str = stored.manifest.get("stopped", "") if stored else ""
        self.metrics: Sequence[Metric] = study.metrics
        self.baseline: str = self.params.baseline
        self.forecast = forecasts.named_by(self.params, study.Forecast)
        self.predicts = isinstance(self.params, StudyParams)
        self.predictors = self._lineup()
        self.known = self._load_cases()
        self.cases = study.cases = self._select()
        self.planned = list(self.cases)
        self.digests = {name: getattr(case, "digest", "") for name, case in self.cases.items()}
        self.examples = () if self.forecast else tuple(study.load_examples())
        self.examples_for: Callable[[str, Predictor], Sequence[Any]] | None = None
        for step in study.steps:
            step.prepare(self)
        self.informed = {each.name for each in self.predictors if each.uses_answers}
        self.informed |= set(stored.manifest.get("saw_answers", ()) if stored else ())
        self._enter()
        self.names = [each.name for each in self.predictors]
        self.names += [trial.predictor for trial in self.entered]
        self.names += list(stored.predictions["predictor"]) if stored else []
        self.names = list(
            dict.fromkeys([*self.names, *(n for s in study.steps for n in s.names(self))])
        )
        self.primary = self.params.check_plan(self.names, self.metrics, self.checks)
        self._check_needs()

    def note(self, code: str, *texts: str, level: Level = "note") -> None:
        self.checks += notes(code, texts, level)

    def _lineup(self) -> list[Predictor]:
        """For stored trials, only the built-in predictors, which say how those were made."""
        if self.forecast or not self.predicts:
            return []
        if not self.stored:
            return with_matches(self.params.lineup(self.params.predictors))
        listed = [e if isinstance(e, Mapping) else {"use": e} for e in self.params.predictors]
        built_in = [entry for entry in listed if entry.get("use") in self.study.built_in]
        gone = ("personas", "persona_columns")
        return self.params.lineup([{k: e[k] for k in e if k not in gone} for e in built_in])

    def _load_cases(self) -> dict[str, Any]:
        if not self.forecast:
            return self._by_id(self.study.load_cases())
        if isinstance(table := self.forecast.outcomes, str):
            self.study.params = self.params.model_copy(update={"cases": table})
            cases = self.forecast.among(self._by_id(self.study.load_cases()), table)
            self.study.params = self.params
        else:
            cases = self._by_id(self.forecast.cases(self.params.cases, self.study.outcome_form))
        self.checks += self.forecast.checks(self.params.cases, cases)
        return cases

    def _by_id(self, loaded: Iterable[Any]) -> dict[str, Any]:
        if isinstance(loaded, Mapping):
            return dict(zip(redacted(list(loaded)), loaded.values(), strict=True))
        cases: dict[str, Any] = {}
        for case in loaded:
            if isinstance(case, Check):
                self.checks.append(case)
            elif cases.setdefault(redacted(str(getattr(case, "case", case.id))), case) is not case:
                raise InputError(
                    f"cases: id: '{case.id}' is a duplicate. Give each case its own id."
                )
        return cases

    def _select(self) -> dict[str, Any]:
        """The first `n_cases` of each task, among those that a stored run predicted."""
        predicted = set(self.stored.predictions["case"]) if self.stored else set()
        asked, cases, counts = getattr(self.params, "n_cases", None), {}, Counter[str]()
        for name, case in self.known.items():
            if name in (predicted or self.known) and counts[task_of(case)] != asked:
                counts[task_of(case)] += 1
                cases[name] = case
        if not cases:
            raise InputError("cases: there are none to predict. Add some.")
        for task, count in counts.items():
            if count < (asked or 0):
                text = f"{asked} {self.study.unit} were asked for, and only {count} exist"
                self.note("fewer_cases", f"{text} in {task}." if task else f"{text}.")
        return cases

    def _enter(self) -> None:
        """Reads the predictions made elsewhere. A case that they lack is a failed trial."""
        if self.stored or not self.predicts:
            return
        entered = []
        if self.forecast:
            rows = (row for row in self.forecast.sealed.predictions if row.case in self.cases)
            entered = [
                self.study.Stored.parse(row.model_dump(), "sealed").as_trial(self.study)
                for row in rows
            ]
        for name, given in self.params.entries:
            source = self.study.Stored.locate(given)
            trials = self.study.Stored.entered(source, name, self)
            supplied = {trial.predictor for trial in trials}
            if entries.is_a_runs_own(source):
                self._reuse(source, supplied)
            taken = {each.name for each in self.predictors} | {t.predictor for t in entered}
            for name in taken & supplied:
                raise InputError(f"{source}: predictor: '{name}' is taken. Rename it.")
            entered += trials
        self.entered = entries.completed(entered, self.cases)
        self.entered += [trial for trial in entered if trial.case in self.lessons]

    def _reuse(self, source: object, supplied: set[str]) -> None:
        """The listed predictors whose trials an earlier run supplies do not run again."""
        if reused := [each.name for each in self.predictors if each.name in supplied]:
            self.note("reused", f"{', '.join(reused)}: read from {source}, and not run again.")
        self.predictors = [each for each in self.predictors if each.name not in reused]
        for each in (each for each in self.predictors if each.match in reused):
            raise InputError(
                f"predictors: {each.name} matches the tokens of {each.match}, which {source} does "
                f"not hold. Run {each.match} again under another name, and match that."
            )

    def _check_needs(self) -> None:
        offers, can_learn = self.study.offers, self.examples or self.examples_for
        for each in () if self.stored else self.predictors:
            for need in set(each.declared("needs", ())) - set(offers):
                raise InputError(f"{each.name}: needs: '{need}'. {suggest(need, offers)}")
            if each.uses_answers and not can_learn:
                raise InputError(
                    f"dev_cases: {each.name} needs development cases other than those being "
                    "predicted. Give some, or leave it out."
                )

    @cached_property
    def order(self) -> list[str]:
        """The `planned` cases at random, each beside its variants."""
        drawn = {name: getattr(self.known[name], "variant_of", "") or name for name in self.planned}
        return sorted(drawn, key=lambda name: derive_seed(self.params.seed, drawn[name]))

    def sample(self, count: int, fits: Callable[[Any], object] = bool) -> list[str]:
        """So many of the cases that fit, for a check, without those that a limit has left.

        It takes every third of the `order` first, so that a stopped run has not spent most of its
        limit on checks.
        """
        spread = (name for start in range(3) for name in self.order[start::3])
        drawn = islice((name for name in spread if fits(self.known[name])), count)
        return [name for name in drawn if name in self.cases]

    @cached_property
    def models(self) -> Models:
        return Models(self.params, self._model)

    @property
    def model_info(self) -> ModelInfo:
        """The model that made the predictions."""
        if self.forecast:
            return ModelInfo(**self.forecast.sealed.model)
        return ModelInfo(**self.stored.manifest["model"]) if self.stored else self.models.main.info

    @cached_property
    def runner(self) -> Runner:
        """Runs trials on this run's terms. A case that is a variant of another gets its seeds."""
        alike = {name: getattr(case, "variant_of", "") for name, case in self.cases.items()}
        terms = self.params.runs, self.params.seed, self.params.concurrency
        return Runner(self.models, self.study.accept, self._examples, *terms, alike)

    def _examples(self, case: str, predictor: Predictor) -> Sequence[Any]:
        """What a predictor may learn from, which never includes the case that it predicts."""
        if case in self.lessons:
            return [example for example in self.examples if example.id != case]
        return self.examples_for(case, predictor) if self.examples_for else self.examples

    @property
    def questioner(self) -> Runner:
        """Runs trials that are no predictions: once, with no examples, and accepting anything."""
        return replace(self.runner, runs=1, accept=lambda made, _: made, examples=lambda *_: ())

    def ask(self, asker: Predictor, stimuli: Mapping[str, Any]) -> list[Trial]:
        """A trial for each of those, which is no prediction. Its calls count as the run's."""
        trials = self.questioner([asker], stimuli)
        self.calls += [call for trial in trials for call in trial.calls]
        return trials

    def aside(self, trials: Sequence[Trial], purpose: str) -> None:
        """Counts the calls and the failures of trials that are not scored with the rest."""
        self.calls += [call for trial in trials for call in trial.calls]
        failed = (trial for trial in trials if trial.error)
        self.failures += [replace(t, predictor=f"{t.predictor} {purpose}") for t in failed]

    def terms(self, names: Iterable[str]) -> dict[str, Term]:
        """What reports call those predictors. Two that would share a label keep their names."""
        terms = {name: self._term(name) for name in names}
        counts = Counter(term.label for term in terms.values())
        return {n: t if counts[t.label] == 1 else t._replace(label=n) for n, t in terms.items()}

    def _term(self, name: str) -> Term:
        """A predictor that its user named keeps that name. Sizes and models extend a built-in's."""
        predictor = next((each for each in self.predictors if each.name == name), None)
        if predictor is None:
            if self.stored and name in self.stored.glossary.predictors:
                return self.stored.glossary.predictors[name]
            if name not in self.study.controls and any(t.predictor == name for t in self.entered):
                return Term(name, "Its predictions were made elsewhere.")
            if not name.startswith(CALIBRATED):
                return self.study.terms.get(name, Term(name))
            raw = self._term(name.removeprefix(CALIBRATED)).label
            return Term(
                f"calibrated {raw}", f"The {raw}, corrected by a fit to other cases' truth."
            )
        if not predictor.is_built_in:
            return Term(name, (inspect.getdoc(predictor.function) or "").partition("\n")[0])
        usual = predictor.function.__name__
        known = self.study.terms.get(usual, Term(usual))
        extra = re.fullmatch(rf"{usual}(@.*| \(.*)?", name)
        label = known.label + (extra[1] or "").replace("@", " on ") if extra else name
        where = f" It ran on {predictor.model}." if predictor.model else ""
        return Term(label, known.description + where)


def task_of(case: Any) -> str:
    """Where cases come in tasks, each task has its own sample, examples and calibration."""
    return getattr(case, "task", "")


def check_params(params: Any) -> Plan | None:
    """Raises an `InputError` for whatever can be seen to be wrong without opening a model.

    Returns:
        The plan, for a study whose data are at hand. A dataset that has not been fetched yet is
        not an error in the params.
    """
    if not hasattr(params, "study"):
        return params.check()
    values = (value if isinstance(value, list) else [value] for _, value in params)
    named = [name for some in values for name in some if isinstance(name, str)]
    if all(find_dataset(name) for name in named if name in DATASETS):
        return Plan(study_for(params.study, params))
    params.lineup(params.predictors)
    return None
