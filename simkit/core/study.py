"""A study: what it declares, and the steps from its cases to a verdict, which all studies share."""

import hashlib
import json
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from typing import Any, ClassVar

import pandas as pd
from matplotlib.figure import Figure

from simkit.core import entries, failures, folders, outputs, scoring
from simkit.core.budgets import with_matches
from simkit.core.history import input_digests
from simkit.core.metric import Metric, use_labels
from simkit.core.models import Models
from simkit.core.overview import glossary_of, overview_of
from simkit.core.params import StudyParams
from simkit.core.predictors import Predictor, by_name
from simkit.core.run import Run
from simkit.core.soundness import CHANCE, Doubt, chance_sentence, gains_over_chance, upheld
from simkit.core.terms import model_cautions, model_facts, with_dollars
from simkit.core.trials import Runner, Trial, as_json, cause_of, cost_table
from simkit.core.workers import in_threads
from simkit.errors import InputError, ModelUnavailable, suggest
from simkit.io.frames import TableSource, as_source
from simkit.llm import Call, Model, ModelInfo
from simkit.privacy import is_redacted, originals, redacted, restored
from simkit.report import plots, sentences
from simkit.report.glossary import Glossary, Term
from simkit.report.methods import methods_paragraph
from simkit.report.overview import Overview
from simkit.settings import resolve


@dataclass(frozen=True)
class Item:
    """One case of a study.

    Args:
        id: Its name, which no other case has. An address in it becomes a pseudonym, as it does
            in `cluster` and `platform`.
        stimulus: All that a predictor may see.
        truth: What really happened. Only the metrics see it.
        cluster: Cases that share one are resampled together.
        platform: Rank correlations are computed among the cases that share one.

    Example:
        >>> simkit.Item(id="1", stimulus="What does a kettle cost?", truth=30)
    """

    id: str
    stimulus: Any
    truth: Any
    cluster: str = ""
    platform: str = ""

    def __post_init__(self) -> None:
        # Resampling follows the order of these labels, so a replay must meet the same ones.
        vars(self).update(redacted({k: getattr(self, k) for k in ("id", "cluster", "platform")}))

    def as_stimulus(self) -> Any:
        return self.stimulus

    @property
    def digest(self) -> str:
        """A hash of the content."""
        return hashlib.sha256(json.dumps(as_json(self)).encode()).hexdigest()[:16]


@dataclass
class Findings:
    """A run's tables by name, and its verdict in sentences.

    `warnings` say that the run could not judge, and come first. `cautions` follow the first line.
    """

    tables: dict[str, pd.DataFrame]
    lines: list[str]
    cautions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def _by_id(cases: Iterable[Any]) -> dict[str, Any]:
    if isinstance(cases, Mapping):
        return dict(zip(redacted(list(cases)), cases.values(), strict=True))
    found: dict[str, Any] = {}
    for case in cases:
        if found.setdefault(redacted(str(case.id)), case) is not case:
            raise InputError(f"cases: id: '{case.id}' is a duplicate. Give each case its own id.")
    return found


class Study:
    """A kind of question to put to predictors. Subclass it, and pass the class to `simkit.run`.

    A subclass declares `metrics`, and writes `load_cases`. It gets trials, the reply cache,
    confidence intervals, contrasts, sample sizes, saving and a report from this class. Every other
    attribute and public method may be overridden.

    Attributes:
        name: The study's name in manifests and folders.
        question: The title of its report. Without one, it is made from the leading contrast.
        unit: What its cases are called.
        Params: Its parameters, as a subclass of `Study.Params`.
        metrics: Its `Metric`s.
        built_in: The predictors that can be listed by name: functions, or a mapping of names.
        terms: For built-in predictors by name, a `Term`: the label and description in reports.
        shared_options: Parameters that go to every predictor that has an option of that name.
        offers: The extras that a predictor may list in its `needs`.
        controls: Predictors that test the measuring. They are scored, and do not compete.
        notebook_defaults: Where its notebook's defaults differ from those of `Params`.

    Example:
        >>> class Prices(simkit.Study):
        ...     metrics = [simkit.Metric("error", "lower", lambda guess, price: abs(guess - price))]
        ...
        ...     def load_cases(self):
        ...         return [simkit.Item("1", "a kettle", 30), simkit.Item("2", "a bicycle", 400)]
    """

    name: ClassVar[str] = ""
    question: ClassVar[str] = ""
    unit: ClassVar[str] = "cases"
    Params: ClassVar[type[StudyParams]] = StudyParams
    Stored: ClassVar[type[entries.StoredTrial]] = entries.StoredTrial
    metrics: ClassVar[Sequence[Metric]] = ()
    built_in: ClassVar[Any] = {}
    terms: ClassVar[Mapping[str, Term]] = {}
    shared_options: ClassVar[Sequence[str]] = ()
    offers: ClassVar[Sequence[str]] = ()
    notebook_defaults: ClassVar[Mapping[str, Any]] = {}
    controls: Collection[str] = ()
    plot_file: ClassVar[str] = "forest.png"
    known: Collection[str] = ()
    _tested: int | None = None

    def __init_subclass__(cls) -> None:
        cls.name = cls.name or cls.__name__.lower()
        if not isinstance(cls.built_in, Mapping):
            cls.built_in = by_name(*cls.built_in)
        if cls.Params is StudyParams or "study" in vars(cls.Params):
            cls.Params = type(cls.Params.__name__, (cls.Params,), {"__module__": cls.__module__})
        cls.Params.study = cls

    def __init__(
        self, params: Any, model: Model | None = None, ready: bool = True, stored: Run | None = None
    ) -> None:
        """Checks everything and, if `ready`, opens the models. `close()` stops what it started.

        With a `stored` run, its predictions are scored in place of new ones, on the cases that it
        `predicted`. `notes` gathers what the run did other than was asked, `more_calls` the calls
        that belong to no trial, and `more_failures` what failed outside the trials that are
        scored, as in a control.
        """
        self.params, self.stored, self._start = params, stored, time.monotonic()
        self.bundled = stored.snapshot if stored else None
        self.predicted = set(stored.predictions["case"]) if stored else None
        self.inputs = input_digests(dict(params))
        self.notes: list[str] = []
        self.more_calls: list[Call] = []
        self.more_failures: list[Trial] = []
        self.models = Models(params, model)
        self.close = self.models.close
        self.prepare()
        use_labels(self.metrics)
        if ready:
            if params.output_dir:
                folders.check_free(resolve(params.output_dir), self.name)
            try:
                self.get_ready()
            except BaseException:
                self.close()
                raise

    # What a study declares.

    @classmethod
    def suited_to(cls, params: Any) -> type["Study"]:
        """The class that runs these parameters, where a study has several."""
        return cls

    @classmethod
    def is_built_in(cls, entry: Any) -> bool:
        """Whether that entry of `predictors` names code of the study's own."""
        return (entry.get("use") if isinstance(entry, Mapping) else entry) in cls.built_in

    def load_cases(self) -> Iterable[Any]:
        """Every case, as an `Item` or a record with the same attributes; or a mapping by id."""
        raise InputError(f"{type(self).__name__} has no `load_cases` method. Write one.")

    def load_examples(self) -> Sequence[Any]:
        """The development cases, which predictors get as `context.examples`."""
        return ()

    def accept(self, returned: Any, case: str) -> Any:
        """Turns what a predictor returned into a prediction, or raises to fail the trial."""
        if returned is None:
            raise InputError("The predictor returned nothing. End it with `return`.")
        return returned

    def guess(self, case: Any) -> Any:
        """What someone who knows nothing would predict. Reports say who beats it."""
        return None

    def doubts(self, scored: Any, summary: pd.DataFrame) -> list[Doubt]:
        """Reasons why the measuring cannot be trusted, such as a positive control that failed."""
        return []

    @classmethod
    def plot(cls, run: Run) -> Figure:
        """The main plot, from the run's tables."""
        return plots.main_plot(*map(run.glossary.labelled, (run.summary, run.contrasts)))

    def task(self, metric: str) -> str:
        """What that metric asks of a predictor, such as "predicting poll results"."""
        return ""

    @property
    def explained(self) -> Sequence[Metric]:
        """The metrics that a report explains, if they were measured."""
        return self.metrics

    def overview(self, found: Findings, glossary: Glossary) -> Overview:
        """The first screen of the report."""
        return overview_of(self, found, glossary)

    # Finding and checking what the parameters name.

    def prepare(self) -> None:
        """Loads predictors, cases and outside predictions, and checks the plan against them."""
        self.predictors = self.load_predictors()
        every = _by_id(self.load_cases())
        self.known, self.cases = set(every), self.select(self._predicted(every))
        if not self.cases:
            raise InputError("cases: there are none to predict. Add some.")
        self.examples = tuple(self.load_examples())
        self.names = self.listed_names()
        self.entered = self.load_entries()
        self.names = list(dict.fromkeys([*self.names, *(t.predictor for t in self.entered)]))
        self.primary = self.check_plan()
        for each in self.predictors:
            for need in set(each.declared("needs", ())) - set(self.offers):
                raise InputError(f"{each.name}: needs: '{need}'. {suggest(need, self.offers)}")
            if each.uses_answers and not self.examples:
                raise InputError(
                    f"dev_cases: {each.name} needs development cases other than those being "
                    "predicted. Give some, or leave it out."
                )

    def _predicted(self, cases: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the cases that a stored run predicted, or else all."""
        return {name: case for name, case in cases.items() if name in (self.predicted or cases)}

    def load_predictors(self) -> list[Predictor]:
        return with_matches(self.params.lineup())

    def listed_names(self) -> list[str]:
        return [each.name for each in self.predictors]

    def select(self, cases: Mapping[str, Any]) -> dict[str, Any]:
        """The cases that this run predicts."""
        if (asked := self.params.n_cases) and asked > len(cases):
            self.notes.append(f"{asked} {self.unit} were asked for, and only {len(cases)} exist.")
        return dict(islice(cases.items(), asked))

    def load_entries(self) -> list[Trial]:
        """The predictions made elsewhere, with a failed trial for each case that they lack."""
        entered = [trial for trial in self._stored_trials() if trial.elsewhere]
        for name, given in self.params.entries:
            trials = self.read_entry(source := self.locate(given), name)
            reused = self._reuse(source, trials) if entries.is_a_runs_own(source) else []
            taken = {*self.names} - {*reused} | {trial.predictor for trial in entered}
            for name in taken.intersection(trial.predictor for trial in trials):
                raise InputError(f"{source}: predictor: '{name}' is taken. Rename it.")
            entered += trials
        return entries.completed(entered, self.cases)

    def _reuse(self, source: TableSource, trials: Sequence[Trial]) -> list[str]:
        """The listed predictors whose trials an earlier run supplies. They do not run again."""
        supplied = {trial.predictor for trial in trials}
        if reused := [name for name in self.names if name in supplied]:
            self.notes.append(f"{', '.join(reused)}: read from {source}, and not run again.")
        self.predictors = [each for each in self.predictors if each.name not in reused]
        for each in (each for each in self.predictors if each.match in reused):
            raise InputError(
                f"predictors: {each.name} matches the tokens of {each.match}, which {source} does "
                f"not hold. Run {each.match} again under another name, and match that."
            )
        return reused

    locate: Callable[[Any], TableSource] = staticmethod(as_source)

    def read_entry(self, source: TableSource, name: str | None) -> list[Trial]:
        """The trials in one table of `predictions`."""
        rows = self.Stored.read(source, name)
        entries.check_known(source, (row.case for row in rows), self.known)
        if not (rows := [row for row in rows if row.case in self.cases]):
            raise InputError(f"{source}: case: none is among those predicted. Raise `n_cases`.")
        try:
            return [row.as_trial(self._restored) for row in rows]
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

    def restore(self, stored: Any, case: str) -> Any:
        """A prediction, from the form in which it was saved."""
        return self.accept(stored, case)

    def _restored(self, stored: Any, case: str) -> Any:
        """As `restore`, with the options that the gate changed as their case spells them."""
        if is_redacted(stored):
            stored = restored(stored, originals(as_json(self.cases[case])))
        return self.restore(stored, case)

    def check_plan(self) -> tuple[str, str] | None:
        """The primary contrast, if this run can test it."""
        primary = self.params.check_plan(self.names)
        named, usual = self.params.primary, self.Params.model_fields["primary"].default
        if named and named != usual and not primary:
            self.notes.append(f"The primary contrast names {named[0]}, which is not compared.")
        return primary

    def get_ready(self) -> None:
        """Opens the models, and anything else that is slow."""
        if not self.stored:
            self.models.get_ready(self.predictors)

    @property
    def model(self) -> Model:
        return self.models.main

    @property
    def model_info(self) -> ModelInfo:
        """The model that made the predictions."""
        return ModelInfo(**self.stored.manifest["model"]) if self.stored else self.model.info

    # Trials.

    def examples_for(self, case: str, predictor: Predictor) -> Sequence[Any]:
        return self.examples

    @property
    def runner(self) -> Runner:
        terms = self.params.runs, self.params.seed, self.params.concurrency
        return Runner(self.models, self.accept, self.examples_for, *terms)

    def run_predictors(self) -> list[Trial]:
        stimuli = {name: case.as_stimulus() for name, case in self.cases.items()}
        return [*self.runner(self.predictors, stimuli), *self.entered]

    def _stored_trials(self) -> list[Trial]:
        if not self.stored:
            return []
        trials = self.stored.trials(self.Stored)
        entries.check_known(self.stored.name, (trial.case for trial in trials), self.cases)
        return [
            trial
            if trial.error
            else replace(trial, prediction=self._restored(trial.prediction, trial.case))
            for trial in trials
        ]

    def predict(self) -> list[Trial]:
        """Runs every predictor on every case, once for each seed, and adds outside predictions."""
        trials = self._stored_trials() or self.run_predictors()
        failures.require_results(trials, self.params.baseline)
        return trials

    # Scores and verdicts.

    def metrics_for(self, case: Any, predictor: str) -> Sequence[Metric]:
        """The metrics on which that predictor's trials of that case are scored, or fail."""
        return [metric for metric in self.metrics if metric.estimator != "pooled"]

    def measure(self, trial: Trial) -> tuple[Trial, Mapping[str, float | None]]:
        """One finished trial's value on each metric. An exception fails the trial."""
        case, values = self.cases[trial.case], {}
        for metric in self.metrics_for(case, trial.predictor):
            truth = [case.truth] if metric.estimator == "mean" else []
            value = metric.score(trial.prediction, *truth) if metric.score else None
            values[metric.name] = None if value is None else float(value)
        return trial, values

    def _measured(self, trial: Trial) -> tuple[Trial, Mapping[str, float | None]]:
        try:
            return (trial, {}) if trial.error else self.measure(trial)
        except ModelUnavailable:
            raise
        except (Exception, SystemExit) as error:
            return replace(trial, prediction=None, error=f"Scoring failed: {cause_of(error)}"), {}

    def tables(self, trials: Sequence[Trial], threads: int = 1) -> Any:
        """The trials' scores, as a `Scored`."""
        measured = in_threads(self._measured, trials, threads, "Scoring")
        rows = [
            scoring.score_row(trial, self.cases[trial.case], metric, values.get(metric.name))
            for trial, values in measured
            for metric in self.metrics_for(self.cases[trial.case], trial.predictor)
        ]
        return scoring.Scored([trial for trial, _ in measured], *scoring.score_tables(rows))

    def score(self, trials: Sequence[Trial]) -> Any:
        """Compares each prediction with its case's truth."""
        scored = self.tables(trials)
        failures.require_results(scored.trials, self.params.baseline)
        return scored

    def summarize(self, scored: Any) -> pd.DataFrame:
        return scoring.summarize(scored, self.metrics)

    def compare(self, scored: Any, baseline: str, primary: tuple[str, str] | None) -> pd.DataFrame:
        scores, ranks = (
            t[~t["predictor"].isin(self.controls)] for t in (scored.scores, scored.ranks)
        )
        return scoring.compare(scores, ranks, self.metrics, baseline, self.params.margins, primary)

    def costs(self, trials: Sequence[Trial]) -> pd.DataFrame:
        return cost_table(trials)

    def describe_cases(self) -> pd.DataFrame:
        """A row for each case, with what a reader may want to break results down by."""
        rows = [(name, case.cluster or name) for name, case in self.cases.items()]
        return pd.DataFrame(rows, columns=["case", "cluster"])

    def common_tables(self, scored: Any) -> dict[str, pd.DataFrame]:
        costs = self.stored.costs if self.stored else self.costs(scored.trials)
        if not self.stored:
            costs = with_dollars(costs, self.models, self.predictors, scored.trials)
        tables = {
            name: getattr(scored, name) for name in ("scores", "ranks") if hasattr(scored, name)
        }
        return tables | {"costs": costs, "cases": self.describe_cases()}

    def guessed_scores(self) -> pd.DataFrame:
        guesses = {name: self.guess(case) for name, case in self.cases.items()}
        trials = [Trial(n, CHANCE, 0, made) for n, made in guesses.items() if made is not None]
        return self.tables(trials).scores if trials else pd.DataFrame(columns=scoring.SCORES)

    def analyse(self, scored: Any) -> Findings:
        """The tables and the verdict. A subclass adds its own to these."""
        tables = self.common_tables(scored)
        tables["summary"] = summary = self.summarize(scored)
        gains = gains_over_chance(summary, scored.scores, self.guessed_scores(), self.metrics)
        tables["chance"] = gains = gains[~gains["predictor"].isin(self.controls)]
        doubts = self.doubts(scored, summary)
        contrasts = self.compare(scored, self.params.baseline, self.primary)
        tables["contrasts"] = contrasts = upheld(contrasts, gains, doubts)
        terms = self.model_info, len(self.cases), self.unit
        found = Findings(tables, sentences.headline(contrasts, self.unit))
        found.cautions += sentences.cautions(contrasts, tables["costs"], *terms)
        found.cautions += scoring.unequal_terms(scored, self.metrics, self.controls)
        for doubt in doubts:
            leads = doubt.touches(contrasts)[contrasts["primary"] | (not self.primary)].any()
            (found.warnings if leads else found.cautions).append(doubt.reason)
        told, anyone = chance_sentence(gains, self.leading_metric(summary))
        if told and anyone:
            found.lines.insert(1, told)
        elif told:
            found.warnings.append(told)
        return found

    def leading_metric(self, summary: pd.DataFrame) -> str:
        """That of the primary contrast, named or the study's own; or else the first."""
        named = [self.params.primary[1]] if self.params.primary else []
        measured = list(summary.dropna(subset="estimate")["metric"])
        return next((name for name in [*named, *measured] if name in measured), "")

    def outside_notes(self) -> list[str]:
        names = ", ".join(dict.fromkeys(trial.predictor for trial in self.entered))
        unknown = "simkit cannot tell what they cost, nor whether their makers had seen the truth."
        return [f"{names}: made elsewhere. {unknown}"] if names else []

    def run_notes(self, trials: Sequence[Trial]) -> list[str]:
        """What this run did other than was asked, and what it cannot vouch for."""
        caveats = filter(None, (each.declared("caveat") for each in self.predictors))
        private = (
            f"These columns of the personas of {name} may identify people, and were left out: "
            f"{', '.join(columns)}. To show one to the model, list it in `persona_columns`."
            for name, columns in self.model_facts().get("private_columns", {}).items()
        )
        return list(dict.fromkeys([*self.notes, *caveats, *private, *self.outside_notes()]))

    # What is saved.

    def published(self, trials: Sequence[Trial]) -> list[Trial]:
        """The trials as they may be shown and saved."""
        return list(trials)

    def records(self, trials: Sequence[Trial]) -> dict[str, list[dict[str, Any]]]:
        """The run's files of JSON lines, by name."""
        calls = outputs.call_records(trials)
        files = {"predictions.jsonl": outputs.trial_records(trials)}
        return files | ({"calls.jsonl.gz": calls} if calls else {})

    def facts(self) -> dict[str, Any]:
        """What the manifest says of the inputs."""
        return {"cases": self.digests()}

    def digests(self) -> dict[str, str]:
        """A hash of each case, which tells whether it has changed."""
        return {name: case.digest for name, case in self.cases.items()}

    def snapshot(self) -> dict[str, Any] | None:
        """The cases as JSON, for a bundle. On a replay, `load_cases` finds it in `self.bundled`.

        It must hold nothing that the run withheld. Under `needs` it may list what it lacks.
        """
        return None

    def model_facts(self) -> dict[str, Any]:
        if self.stored:
            kept = ("models", "dropped", "served", "personas", "private_columns")
            return {k: v for k, v in self.stored.manifest.items() if k in kept}
        private = {p.name: own for p in self.predictors if (own := p.private_columns)}
        facts = model_facts(self.models, self.predictors)
        return facts | ({"private_columns": private} if private else {})

    def failure_facts(self, trials: Sequence[Trial]) -> dict[str, Any]:
        """How many `failures` there were, their commonest `causes`, and any contrast `lost`."""
        if not (failed := [trial for trial in [*trials, *self.more_failures] if trial.error]):
            return {"failures": 0}
        # A cause may quote text that the study withholds, so it is taken as it would be saved.
        own = self.published([trial for trial in failed if not trial.reworked])
        causes = failures.commonest_causes(self.records(own)["predictions.jsonl"])
        leading = self.primary[0] if self.primary else None
        lost = failures.lost_contrast(trials, self.params.baseline, leading, self.controls)
        return {"failures": len(failed), "causes": causes} | ({"lost": lost} if lost else {})

    def methods(self) -> str:
        """How predictions were scored, for the paragraph of methods."""
        labels = ", ".join(sentences.label(metric.name) for metric in self.metrics)
        return f"The metrics were {labels}."

    def manifest(
        self, trials: Sequence[Trial], verdict: Sequence[str], more_calls: Sequence[Call] = ()
    ) -> dict[str, Any]:
        """Everything needed to tell what was run, on what, and at what cost."""
        calls = [call for trial in trials if not trial.reworked for call in trial.calls]
        calls += [*self.models.calls, *self.more_calls, *more_calls]
        manifest = outputs.manifest_of(
            self.name,
            self.params,
            inputs=self.inputs,
            verdict=list(verdict),
            controls=list(self.controls),
            labels={metric.name: metric.label for metric in self.metrics if metric.label},
            model=asdict(self.model_info),
            **self.model_facts(),
            **self.facts(),
            trials=len(trials),
            **self.failure_facts(trials),
            **outputs.spending(calls),
            seconds=round(time.monotonic() - self._start, 1),
        )
        terms = f"{len(self.cases):,} {self.unit}", self.methods(), self.primary, self._tested
        told = methods_paragraph(manifest, trials, *terms, self._resampling())
        return manifest | {"methods": told}

    def is_clustered(self) -> bool:
        """Whether any cases share a cluster, and so are resampled together."""
        return len({case.cluster or name for name, case in self.cases.items()}) < len(self.cases)

    def _resampling(self) -> str:
        units = "whole clusters of " * self.is_clustered() + self.unit
        return f"resampling {units}, by bootstrap or, in small samples, by jackknife"

    def _told(self, found: Findings) -> dict[str, Any]:
        """What the manifest holds for readers: the question, the overview and the glossary."""
        names = [*self.names, *(trial.predictor for trial in self.scored.trials)]
        measured = found.tables["summary"].dropna(subset="estimate")["metric"]
        glossary = glossary_of(self, names, [*measured, *found.tables["scores"]["metric"]])
        overview = asdict(self.overview(found, glossary))
        return {"question": overview["question"], "overview": overview, "glossary": vars(glossary)}

    def run(self) -> Run:
        """Every step, from predicting to the verdict. It closes the models, and saves nothing."""
        try:
            self.scored = self.score(self.predict())
            found = self.analyse(self.scored)
        finally:
            self.close()
        facts, failed = self.model_facts(), self.failure_facts(self.scored.trials)
        if "lost" in failed:
            found.warnings.insert(0, failed["lost"])
        cautions = [*found.cautions, *failed.get("causes", ())]
        cautions += model_cautions(facts, self.scored.trials)
        cautions += self.run_notes(self.scored.trials)
        lead = " ".join([*found.warnings, found.lines[0]])
        heading = sentences.model_line(self.model_info, facts.get("models", {}))
        verdict = [heading, lead, *cautions, *found.lines[1:]]
        self._tested = int(found.tables["contrasts"]["p"].count())
        manifest = self.manifest(self.scored.trials, verdict) | self._told(found)
        manifest |= {"cautions": cautions, "warnings": found.warnings}
        records = self.records(self.published(self.scored.trials))
        return Run(None, manifest, type(self), found.tables, records, self)
