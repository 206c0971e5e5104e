"""The steps of the thread study, from posts to tables of metrics."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pandas as pd

from simkit.core import outputs
from simkit.core.trials import Trial, run_trials
from simkit.engines import check_engines, engine_caveats
from simkit.errors import InputError, SimkitError, TrialFailed
from simkit.io.datasets import locate
from simkit.io.threads import Thread, census
from simkit.io.threads.formats import one_simulator
from simkit.io.threads.native import as_row
from simkit.io.threads.records import WITHHELD
from simkit.llm import Model
from simkit.progress import progress
from simkit.seeds import derive_seed
from simkit.settings import resolve
from simkit.studies.threads.data.real import RealThread, in_drawn_order
from simkit.studies.threads.data.withhold import RealText
from simkit.studies.threads.metrics import METRICS, Instruments, score_threads, select, with_traits
from simkit.studies.threads.metrics.comparable import (
    cap_note,
    check_instruments,
    cut_short,
    without_structure,
)
from simkit.studies.threads.metrics.instruments import tag_of
from simkit.studies.threads.metrics.scores import ABOUT, score_on_cluster
from simkit.studies.threads.params import REAL, ThreadParams
from simkit.studies.threads.predictors import planned, shuffled
from simkit.studies.threads.results import Scored, as_thread
from simkit.studies.threads.scoring import counted

# The simulator that each one changes, for telling what the change did.
STEP_BEFORE = {"agents": "flat", "prompted": "agents", "planned": "prompted"}
# Each trial rereads a long prompt of its own. Many more would push each other out of the memory
# for prefixes, and every turn would then compute its whole thread again.
TRIALS_IN_PROCESS = 12


class ThreadStudy:
    """Checks everything and opens the models at once; `close()` stops whatever it started.

    `notes` gathers what the run did other than was asked.
    """

    def __init__(self, params: ThreadParams, model: Model | None = None) -> None:
        self.params = params
        self._start = time.monotonic()
        self.predictors = params.simulators()
        sources = params.real_threads(params.sources)
        self.real = {real.id: real for real in sources.found[: params.n_cases]}
        self.examples = sources.examples(self.real, params.train)
        self.notes = sources.notes
        if params.n_cases and params.n_cases > len(self.real):
            self.notes.append(f"{params.n_cases} threads were asked for; {len(self.real)} exist.")
        self._given = [t for name in params.files for t in self._from_file(name)]
        if params.output_dir:
            outputs.check_writable(resolve(params.output_dir))
        self.instruments = self._open_instruments()
        self._prepare_examples()
        needed = any(predictor.uses_model for predictor in self.predictors)
        self.model = model or params.open_model(needed)
        self.close = (lambda: None) if model else self.model.close
        try:
            check_engines(self.predictors, self.model)
        except SimkitError:
            self.close()
            raise
        self.notes += engine_caveats(self.predictors)

    def _open_instruments(self) -> Instruments:
        """Only for metrics that the real side has, where that is a table of stored scores."""
        params = self.params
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
        return Instruments(params.instruments, metrics)

    def _prepare_examples(self) -> None:
        has_text = any(c.readable for thread in self.examples for c in thread.comments)
        controls = [each for each in self.predictors if each.function is shuffled]
        if controls and not has_text:
            why = (
                "shuffled needs the text of real training comments, which the project does not "
                "hold. Run `simkit fetch reddit hackernews` to get it."
            )
            self.predictors = [each for each in self.predictors if each not in controls]
            if not self.predictors and not self._given:
                raise InputError(f"predictors: {why}")
            self.notes.append(f"The control is left out: {why}")
        elif has_text and any(each.function in (planned, shuffled) for each in self.predictors):
            self.examples = with_traits(self.examples)

    def _from_file(self, name: str) -> list[Trial]:
        """A file's threads, each set beside a real one and cut to its size.

        They pair by id if any has the id of a real thread; otherwise by lot. A post that is
        left without one is a failed trial, so that nobody can pick their posts unseen.
        """
        path = locate(self.params.files[name])
        spare = in_drawn_order(thread for thread in one_simulator(path, name) if thread.comments)
        own = {thread.id: thread for thread in spare if thread.id in self.real}
        trials = []
        for case, real in self.real.items():
            size = real.post.comment_count
            large = (thread for thread in spare if len(thread.comments) >= size)
            if thread := own.get(case) if own else next(large, None):
                spare = [other for other in spare if other is not thread]
                trial = Trial(case, name, 0, thread.earliest(size))
                trials.append(self._with_post(trial) if own else trial)
            else:
                trials.append(Trial(case, name, 0, error="The file has no thread for this post."))
        if all(trial.error for trial in trials):
            raise InputError(f"{path}: no thread is as large as the real ones. Lower `comments`.")
        if not own:
            self.notes.append(
                f"{name} answers other posts than the real threads do, so part of its gap may be "
                "one of subject."
            )
        return trials

    def predict(self) -> list[Trial]:
        """Runs every simulator on every post, once for each seed, and adds the files' threads."""
        in_process = self.model.backend.batches
        trials = run_trials(
            self.predictors,
            {name: real.post for name, real in self.real.items()},
            self.model,
            accept=as_thread,
            examples=self.examples,
            runs=self.params.runs,
            seed=self.params.seed,
            concurrency=self.params.concurrency or (TRIALS_IN_PROCESS if in_process else None),
        )
        trials = [*map(self._with_post, trials), *self._given]
        outputs.require_results(trials, self.params.baseline)
        if all(trial.error for trial in trials):
            raise TrialFailed(f"Every trial failed. The first cause: {trials[0].error}")
        return trials

    def _with_post(self, trial: Trial) -> Trial:
        if trial.error:
            return trial
        post = self.real[trial.case].post
        thread = trial.prediction.earliest(post.comment_count)
        about = post.model_dump(include={"title", "text", "platform", "topic"})
        return replace(trial, prediction=thread.replace(id=trial.case, **about))

    def score(self, trials: Sequence[Trial]) -> Scored:
        """Measures the real threads and the simulated ones with the same instruments."""
        done = [trial for trial in trials if not trial.error]
        fresh = [r.thread for r in self.real.values() if r.thread and r.profile is None]
        scheduler = self.params.scheduler
        measure = partial(score_on_cluster, scheduler=scheduler) if scheduler else score_threads
        with progress("Scoring", len(fresh) + len(done)) as advance:
            real = measure(fresh, self.instruments, advance)
            ours = measure((trial.prediction for trial in done), self.instruments, advance)
        metrics = self.instruments.metrics
        if profiles := [r.profile for r in self.real.values() if r.profile is not None]:
            real = pd.concat([real, pd.DataFrame(profiles)[[*metrics, *ABOUT]]])
        real = real.astype(ours.dtypes.to_dict()).loc[list(self.real)]
        ours.index = pd.Index([trial.case for trial in done])
        ours = ours.assign(predictor=[t.predictor for t in done], seed=[t.seed for t in done])
        scores = self._long(pd.concat([real.assign(predictor=REAL, seed=0), ours]), trials)

        cuts = cut_short(real, ours), cut_short(ours, real)
        for rows, whose in zip(cuts, (REAL, "simulated"), strict=True):
            if rows.any():
                self.notes.append(cap_note(int(rows.sum()), whose))
        real, ours = without_structure(real, cuts[0]), without_structure(ours, cuts[1])
        posts = [each.post for each in self.real.values()]
        about = [(post.platform or "not given", post.topic or "not given") for post in posts]
        return Scored(
            real[metrics],
            {str(name): rows[metrics] for name, rows in ours.groupby("predictor", sort=False)},
            scores,
            pd.DataFrame(about, index=real.index, columns=["platform", "domain"]),
        )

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
        real = RealText([*self.examples, *(_as_known(real) for real in self.real.values())])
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
            {REAL: real.thread if real.thread and real.thread.comments else None}
            | {name: written.get((case, name)) for name in names}
            for case, real in list(self.real.items())[:posts]
        ]

    def records(self, published: Sequence[Trial]) -> dict[str, list[dict[str, Any]]]:
        """The run's files of JSON lines, by name."""
        rows = outputs.trial_records(published)
        for row, trial in zip(rows, published, strict=True):
            row["prediction"] = trial.prediction and as_row(trial.prediction)
        calls = outputs.call_records(published)
        return {"predictions.jsonl": rows} | ({"calls.jsonl.gz": calls} if calls else {})

    def census(self) -> list[str]:
        """What the real threads hold, where their text is at hand."""
        counts = census(r.thread for r in self.real.values() if r.thread and r.profile is None)
        return [f"Real {counted(counts)}."] if counts else []

    def caveats(self, trials: Sequence[Trial]) -> list[str]:
        """What this run did other than was asked, or left unmeasured."""
        found = [*self.notes, *self.instruments.cut_notes()]
        named = [self.params.baseline, self.params.primary[0]] if self.params.primary else []
        if absent := [name for name in named if name not in {t.predictor for t in trials}]:
            found.append(f"No primary contrast was tested, for lack of {' and '.join(absent)}.")
        if "detoxify" not in self.instruments.networks:
            why = "as `leave_out` or `metrics` asks"
            if "toxicity_mean" in select(self.params.metrics, self.params.leave_out):
                why = "for the stored real scores have none"
            found.append(
                f"Detoxify was not run, {why}. Toxicity itself is not measured here: that axis "
                "rests on politeness and disagreement alone, where those were measured."
            )
        if any(real.rewritten for real in self.real.values()):
            found.append(
                "Simulators saw each case's own account of the post, and real commenters the "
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

    def manifest(self, trials: Sequence[Trial], verdict: Sequence[str]) -> Mapping[str, Any]:
        """Everything needed to tell what was run, on what, and at what cost."""
        return outputs.manifest_of(
            "threads",
            self.params,
            verdict=list(verdict),
            model=asdict(self.model.info),
            instruments=self.instruments.describe(),
            cases={name: _as_known(real).digest for name, real in self.real.items()},
            training_threads={
                "count": len(self.examples),
                "digest": derive_seed(*(thread.digest for thread in self.examples)),
            },
            **outputs.study_facts(
                trials, [call for trial in trials for call in trial.calls], self._start
            ),
        )


def _as_known(real: RealThread) -> Thread:
    """The thread, or as much of it as a table of scores tells."""
    return real.thread or Thread(id=real.id, title=real.post.title, comments=())
