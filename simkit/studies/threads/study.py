"""What the thread study adds to the core: real threads, scoring models, and Cliff's δ."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from simkit.core.budgets import with_matches
from simkit.core.entries import is_stored
from simkit.core.predictors import Predictor
from simkit.core.run import Run
from simkit.core.study import Findings, Study
from simkit.core.trials import Runner, Trial
from simkit.errors import InputError
from simkit.io.datasets import locate_table
from simkit.io.files import stem_of
from simkit.io.frames import Frame, TableSource
from simkit.io.threads import Thread, census
from simkit.io.threads.formats import is_predictions, one_simulator
from simkit.io.threads.native import as_row
from simkit.io.threads.records import WITHHELD, lost_parents
from simkit.progress import progress
from simkit.report.glossary import Glossary
from simkit.report.overview import Overview
from simkit.report.sentences import joined
from simkit.seeds import derive_seed
from simkit.studies.threads import findings, overview, snapshot
from simkit.studies.threads.data.real import RealThread, in_drawn_order
from simkit.studies.threads.data.withhold import RealText
from simkit.studies.threads.metrics import METRICS, Instruments, score_threads, select, with_traits
from simkit.studies.threads.metrics.catalogue import OFFENCE
from simkit.studies.threads.metrics.comparable import (
    cap_note,
    check_instruments,
    cut_short,
    without_structure,
)
from simkit.studies.threads.metrics.instruments import tag_of
from simkit.studies.threads.metrics.scores import ABOUT, score_on_cluster
from simkit.studies.threads.params import REAL, ThreadParams
from simkit.studies.threads.predictors import BUILT_IN, planned
from simkit.studies.threads.results import GAPS, RELEVANCE, Scored, as_thread, without_toxicity
from simkit.studies.threads.scoring import counted, flat_note
from simkit.studies.threads.sentences import CONTROL
from simkit.studies.threads.terms import MEASUREMENTS, TERMS

# The simulator that each one changes, for telling what the change did.
STEP_BEFORE = {"agents": "flat", "prompted": "agents", "planned": "prompted"}

# Each trial rereads a long prompt of its own. Many more would push each other out of the memory
# for prefixes, and every turn would then compute its whole thread again.
TRIALS_IN_PROCESS = 12
COPIED = 0.5
BLANK = "The thread has no readable comment."
STEERED = (
    "{} chose its comments with the classifiers that score emotion, politeness, stories, "
    "disagreement and relevance, and by how common their words are, so those metrics and "
    "self-BLEU flatter it. Judge it by the held-out metrics."
)


def _is_steered(simulator: Predictor) -> bool:
    options = simulator.options if simulator.function is planned else {}
    return options.get("candidates", 1) > 1 or bool(options.get("examples"))


class ThreadStudy(Study):
    """Simulators write the discussion under a post, and it is measured as the real one is.

    A predictor that `needs` the training threads' `"traits"` gets each comment labelled. One that
    needs their `"text"` is left out where only their shapes are available.
    """

    name, unit = "threads", "threads"
    question = "Do simulated discussion threads look like real ones?"
    Params, metrics, built_in, terms = ThreadParams, GAPS, BUILT_IN, TERMS
    explained = (*GAPS, *MEASUREMENTS)
    offers = ("traits", "text")
    notebook_defaults = {"n_cases": 30}
    controls = (CONTROL,)
    plot_file = "axes.png"
    locate = staticmethod(locate_table)

    @classmethod
    def plot(cls, run: Run) -> Figure:
        return findings.axis_plot(run)

    @classmethod
    def plot_overview(cls, run: Run) -> Figure | None:
        return overview.overview_plot(run)

    def overview(self, found: Findings, glossary: Glossary) -> Overview:
        return overview.overview_of(self, found, glossary)

    def snapshot(self) -> dict[str, Any]:
        """Who copied the real comments is kept too, since only their text could tell it."""
        trials = self.scored.trials if hasattr(self, "scored") else self._stored_trials()
        copies = self._copies([trial for trial in trials if not trial.error])
        threads = snapshot.snapshot_of(self.real.values(), self.params.withhold_real_text)
        return {"threads": threads, "copies": copies}

    def load_cases(self) -> list[RealThread]:
        if self.bundled:
            return snapshot.threads_of(self.bundled["threads"])
        self._sources = self.params.real_threads(self.params.sources)
        self.notes += self._sources.notes
        return self._sources.found

    def load_predictors(self) -> list[Predictor]:
        return with_matches(self.params.simulators())

    def load_examples(self) -> list[Thread]:
        self.real = self.cases
        examples = [] if self.bundled else self._sources.examples(self.real, self.params.train)
        self._has_text = any(c.readable for thread in examples for c in thread.comments)
        for each in [p for p in self.predictors if "text" in p.declared("needs", ())]:
            if self._has_text or self.stored:
                break
            why = (
                f"{each.name} needs the text of real training comments, which the project does not "
                "hold. Run `simkit fetch reddit hackernews` to get it."
            )
            self.predictors.remove(each)
            if not self.predictors and not self.params.entries:
                raise InputError(f"predictors: {why}")
            self.notes.append(f"A simulator is left out: {why}")
        return examples

    def check_plan(self) -> tuple[str, str] | None:
        return self.params.check_plan(self.names)

    def get_ready(self) -> None:
        self.instruments = self._open_instruments()
        if not self._measures_toxicity:
            self.explained = tuple(map(without_toxicity, self.explained))
        wanted = any("traits" in each.declared("needs", ()) for each in self.predictors)
        if wanted and self._has_text and not self.stored:
            self.examples = tuple(with_traits(self.examples))
        super().get_ready()

    def _open_instruments(self) -> Instruments:
        """Only for metrics that the real side has, where that is a table of stored scores."""
        params = self.params
        if self.stored and self._withheld:
            return snapshot.RecordedInstruments(self.stored)
        metrics = select(params.metrics, params.leave_out)
        if profiles := [real.profile for real in self.real.values() if real.profile is not None]:
            tags = {profile["instruments"] for profile in profiles}
            check_instruments(
                [("this run", tag_of(params.instruments)), *(("cases", tag) for tag in tags)]
            )
            absent = [m for m in metrics if any(m not in profile for profile in profiles)]
            if not (metrics := [name for name in metrics if name not in absent]):
                raise InputError("metrics: the stored real scores have none of these. Add others.")
            if absent := [name for name in absent if METRICS[name].signal != "detoxify"]:
                self.notes.append(f"The stored real scores lack {', '.join(absent)}.")
        return Instruments(params.instruments, metrics, stand_in=not profiles)

    def read_entry(self, source: TableSource, name: str | None) -> list[Trial]:
        """A file's threads, each set beside a real one and cut to its size.

        They pair by id if any has the id of a real thread; otherwise at random.
        """
        if not name and is_stored(source) and (isinstance(source, Frame) or is_predictions(source)):
            trials = super().read_entry(source, name)
            texts = [c.text for t in trials if not t.error for c in t.prediction.comments]
            if hidden := texts.count(WITHHELD):
                self.notes.append(
                    f"{source}: {hidden} of its comments were withheld, so metrics of text miss "
                    "them. `simkit.rescore` on its run keeps their scores."
                )
            return trials
        name = name or stem_of(source)
        spare = in_drawn_order(thread for thread in one_simulator(source, name) if thread.comments)
        own = {thread.id: thread for thread in spare if thread.id in self.real}
        trials = []
        for case, real in self.real.items():
            size = real.post.comment_count
            large = (thread for thread in spare if len(thread.comments) >= size)
            if thread := own.get(case) if own else next(large, None):
                spare = [other for other in spare if other is not thread]
                fitted = self._with_post(thread, case) if own else thread.earliest(size)
                trials.append(Trial(case, name, 0, fitted))
        if not trials:
            raise InputError(f"{source}: no thread is as large as the real ones. Lower `comments`.")
        self.notes += flat_note(source)
        if not own:
            self.notes.append(
                f"{name} answers other posts than the real threads do, so part of its gap may be "
                "one of subject."
            )
        return trials

    def accept(self, returned: Any, case: str) -> Thread:
        return self._with_post(as_thread(returned), case)

    def restore(self, stored: Any, case: str) -> Thread:
        thread = Thread.parse(stored, "prediction")
        return self._with_post(thread, case) if thread.id == case else thread

    def _with_post(self, thread: Thread, case: str) -> Thread:
        post = self.real[case].post
        about = post.model_dump(include={"title", "text", "platform", "topic"})
        return thread.earliest(post.comment_count).replace(id=case, **about)

    @property
    def runner(self) -> Runner:
        usual = TRIALS_IN_PROCESS if self.model.backend.batches else None
        return replace(super().runner, concurrency=self.params.concurrency or usual)

    def score(self, trials: Sequence[Trial]) -> Scored:
        """Measures the real threads and the simulated ones with the same scoring models."""
        trials = [self._failed_if_blank(trial) for trial in trials]
        done, metrics = [trial for trial in trials if not trial.error], self.instruments.metrics
        real, ours = self._measure(done)
        scores = self._long(pd.concat([real.assign(predictor=REAL, seed=0), ours]), trials)

        cuts = cut_short(real, ours), cut_short(ours, real)
        for rows, whose in zip(cuts, (REAL, "simulated"), strict=True):
            if rows.any():
                self.notes.append(cap_note(int(rows.sum()), whose))
        real, ours = without_structure(real, cuts[0]), without_structure(ours, cuts[1])
        if steered := [p.name for p in self.predictors if _is_steered(p)]:
            self.notes.append(STEERED.format(", ".join(steered)))
        return Scored(
            real[metrics],
            {str(name): rows[metrics] for name, rows in ours.groupby("predictor", sort=False)},
            scores,
            self.describe_cases().drop(columns="case").set_axis(real.index),
            trials,
            self.bundled["copies"] if self.bundled else self._copies(done),
            steered,
        )

    def _failed_if_blank(self, trial: Trial) -> Trial:
        """Otherwise a simulator could keep its bad threads out of every metric of text."""
        if trial.error or self._withheld or any(c.readable for c in trial.prediction.comments):
            return trial
        of_text = any(METRICS[name].axis != "structure" for name in self.instruments.metrics)
        return replace(trial, prediction=None, error=BLANK) if of_text else trial

    @property
    def _withheld(self) -> bool:
        """Whether the trials are stored ones, which lack the text that they were measured on."""
        return bool(self.bundled or (self.stored and self.stored.lacks_text))

    def _measure(self, done: Sequence[Trial]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row for each real thread, and one for each of those trials."""
        fresh = [r.thread for r in self.real.values() if r.thread and r.profile is None]
        instruments, scheduler = self.instruments, self.params.scheduler
        if self._withheld:
            instruments = Instruments(self.params.instruments, ["max_depth"])
        measure = partial(score_on_cluster, scheduler=scheduler) if scheduler else score_threads
        with progress("Scoring", len(fresh) + len(done)) as advance:
            real = measure(fresh, instruments, advance)
            ours = measure((trial.prediction for trial in done), instruments, advance)
        if profiles := [r.profile for r in self.real.values() if r.profile is not None]:
            real = pd.concat([real, pd.DataFrame(profiles)[[*instruments.metrics, *ABOUT]]])
        real = real.astype(ours.dtypes.to_dict()).loc[list(self.real)]
        ours.index = pd.Index([trial.case for trial in done])
        ours = ours.assign(predictor=[t.predictor for t in done], seed=[t.seed for t in done])
        if self.stored and self._withheld:
            keys = ["predictor", "case", "seed"]
            wide = self.stored.scores.pivot(index=keys, columns="metric", values="value")
            real[list(wide)] = wide.loc[[(REAL, case, 0) for case in real.index]].to_numpy()
            ours[list(wide)] = wide.loc[[(t.predictor, t.case, t.seed) for t in done]].to_numpy()
        return real, ours

    def _copies(self, done: Sequence[Trial]) -> dict[str, float]:
        """The simulators that mostly repeat the real comments under the same post."""
        found: dict[str, list[bool]] = defaultdict(list)
        real = {
            case: RealText([each.known.replace(title="", text="")])
            for case, each in self.real.items()
        }
        for trial in done:
            written = (c.text for c in trial.prediction.comments if c.readable)
            found[trial.predictor] += map(real[trial.case].is_in, written)
        shares = {name: sum(own) / len(own) for name, own in found.items() if own}
        return {name: share for name, share in shares.items() if share > COPIED}

    def _long(self, wide: pd.DataFrame, trials: Sequence[Trial]) -> pd.DataFrame:
        keys, metrics = ["case", "predictor", "seed"], self.instruments.metrics
        failed = pd.DataFrame(
            [(t.case, t.predictor, t.seed) for t in trials if t.error], columns=keys
        )
        rows = wide.rename_axis("case").reset_index().assign(status="ok")
        rows = pd.concat([rows, failed.assign(status="failed")])
        long = rows.melt([*keys, "status"], metrics, "metric")
        instrument = {name: self.instruments.name_for(name) for name in metrics}
        return long[[*keys, "metric", "value", "status"]].assign(
            instrument=long["metric"].map(instrument)
        )

    def steps(self, names: Sequence[str]) -> dict[str, str]:
        """For each of these simulators, the one that it is a change to, if that was run too."""
        plain = {p.function: p.name for p in self.predictors if not p.options}
        before = STEP_BEFORE | {
            p.name: plain[p.function] for p in self.predictors if p.options and p.function in plain
        }
        return {name: before[name] for name in names if before.get(name) in names}

    def published(self, trials: Sequence[Trial]) -> list[Trial]:
        """The trials as they may be shown and saved: see `withhold_real_text`."""
        if not self.params.withhold_real_text:
            return list(trials)
        own = (thread for real in self.real.values() for thread in (real.known, real.edited))
        real = RealText([*self.examples, *filter(None, own)])
        return [
            replace(
                trial,
                calls=(),
                notes={},  # a persona may be named after the post
                error=WITHHELD if trial.error and real.is_in(trial.error) else trial.error,
                prediction=trial.prediction and real.withheld_from(trial.prediction),
            )
            for trial in trials
        ]

    def side_by_side(self, trials: Sequence[Trial], posts: int) -> list[dict[str, Thread | None]]:
        """For each of the first `posts`: the real thread, if known, and each simulator's first."""
        written = {(t.case, t.predictor): t.prediction for t in trials if not t.seed}
        names = list(dict.fromkeys(name for _, name in written))
        return [
            {
                REAL: real.known if real.known.comments else None,
                **{name: written.get((case, name)) for name in names},
            }
            for case, real in list(self.real.items())[:posts]
        ]

    def describe_cases(self) -> pd.DataFrame:
        rows = [
            (n, r.post.platform or "not given", r.post.topic or "not given")
            for n, r in self.real.items()
        ]
        return pd.DataFrame(rows, columns=["case", "platform", "domain"])

    def analyse(self, scored: Scored) -> Findings:
        return findings.analyse(self, scored)

    def records(self, published: Sequence[Trial]) -> dict[str, list[dict[str, Any]]]:
        rows = [replace(t, prediction=t.prediction and as_row(t.prediction)) for t in published]
        return super().records(rows)

    def census(self) -> list[str]:
        """What the real threads hold, where their text is available."""
        counts = census(r.thread for r in self.real.values() if r.thread and r.profile is None)
        return [f"Real {counted(counts)}."] if counts else []

    def run_notes(self, trials: Sequence[Trial]) -> list[str]:
        found = [*super().run_notes(trials), *self.instruments.cut_notes()]
        lost = [trial for trial in trials if trial.prediction and trial.prediction.flattened]
        for name in dict.fromkeys(trial.predictor for trial in lost):
            found.append(lost_parents([t.prediction for t in lost if t.predictor == name], name))
        named = [self.params.baseline, self.params.primary[0]] if self.params.primary else []
        if absent := [name for name in named if name not in {t.predictor for t in trials}]:
            found.append(f"No primary contrast was tested, for lack of {' and '.join(absent)}.")
        found += (scored_by := self.instruments.toxicity_notes())
        if not scored_by:
            why = "as `leave_out` or `metrics` asks"
            if "toxicity_mean" in select(self.params.metrics, self.params.leave_out):
                why = "because the stored real scores have none"
            found.append(
                f"Detoxify was not run, {why}. Toxicity itself is not measured here: that axis "
                "rests on politeness and disagreement alone, where those were measured."
            )
        if any(real.rewritten for real in self.real.values()):
            found.append(
                "Simulators saw our paraphrase of each post, and real commenters the "
                "post itself. That may move reply relevance and topic drift."
            )
        short = pd.Series(
            t.predictor
            for t in trials
            if not t.error and len(t.prediction.comments) < self.real[t.case].post.comment_count
        )
        for name, count in short.value_counts().items():
            found.append(f"{count} threads of {name} are smaller than the real ones they face.")
        return found

    caveats = run_notes

    def facts(self) -> dict[str, Any]:
        digest = derive_seed(*(thread.digest for thread in self.examples))
        training = {"training_threads": {"count": len(self.examples), "digest": digest}}
        return {"instruments": self.instruments.describe(), **super().facts(), **training}

    def methods(self) -> str:
        scoring, metrics = self.instruments.describe(), self.instruments.metrics
        models = list(dict.fromkeys(model["name"] for model in scoring["models"].values()))
        told = [
            f"Real threads were cut to their earliest {self.params.comments} comments. Real and "
            f"simulated ones were measured on {len(metrics)} metrics.",
            models and f"The scoring models, {scoring['tag']}, were built on {joined(models)}.",
            not self._measures_toxicity and "Toxicity itself was not measured.",
            any(real.rewritten for real in self.real.values())
            and "Simulators saw a paraphrase of each post.",
            f"Each gap is Cliff's δ, and counts as a match only within ±{self.params.margin}. A "
            "group of metrics is summarised by its mean |δ|, each metric counting with the larger "
            "of its δ in level and its δ in spread.",
            RELEVANCE in metrics and "Reply relevance has half the weight of the written metrics.",
        ]
        return " ".join(line for line in told if isinstance(line, str))

    def _resampling(self) -> str:
        return "a Bayesian bootstrap of posts"

    @property
    def _measures_toxicity(self) -> bool:
        return any(METRICS[m].signal in ("detoxify", OFFENCE) for m in self.instruments.metrics)
