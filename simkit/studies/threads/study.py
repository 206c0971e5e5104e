"""The thread study: do simulated discussions look like real ones?"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from simkit.core.analysis import Findings
from simkit.core.checks import Check, notes
from simkit.core.estimators import REAL
from simkit.core.pipeline import stored_measurements
from simkit.core.plan import Plan
from simkit.core.predictors import Predictor
from simkit.core.prompts import points_question
from simkit.core.run import Results
from simkit.core.scoring import Scored
from simkit.core.steps import Recall, Step
from simkit.core.study import Study
from simkit.core.trials import Trial
from simkit.core.verdict import has_verdict
from simkit.errors import InputError
from simkit.io.datasets import PLATFORMS
from simkit.io.threads import Thread, census
from simkit.io.threads.native import as_row
from simkit.io.threads.records import POST, POSTER, WITHHELD, lost_parents
from simkit.privacy import redacted
from simkit.progress import progress
from simkit.report.sentences import gap, joined
from simkit.seeds import derive_seed
from simkit.studies.threads import analysis
from simkit.studies.threads.data import RealText, RealThread, RealThreads
from simkit.studies.threads.metrics import METRICS, Instruments, score_threads, select, with_traits
from simkit.studies.threads.metrics.catalogue import (
    OFFENCE,
    STRUCTURE,
    cap_note,
    check_instruments,
    cut_short,
)
from simkit.studies.threads.metrics.instruments import tag_of
from simkit.studies.threads.metrics.scores import ABOUT, score_on_cluster
from simkit.studies.threads.params import ThreadParams, ThreadRow, as_thread, with_post
from simkit.studies.threads.predictors import BUILT_IN, planned
from simkit.studies.threads.predictors.one_call import OFF_PLAN
from simkit.studies.threads.predictors.personas import opening
from simkit.studies.threads.predictors.plans import brief_for, draw_plan
from simkit.studies.threads.terms import (
    CONTROL,
    GAPS,
    GROUPS,
    HELD_OUT,
    MEASUREMENTS,
    RELEVANCE,
    TERMS,
)

# The simulator that each one changes, for telling what the change did.
STEP_BEFORE = {"agents": "flat", "prompted": "agents", "planned": "prompted"}
# Each trial rereads a long prompt of its own. Many more would push each other out of the memory
# for prefixes, and every turn would then compute its whole thread again.
TRIALS_IN_PROCESS = 12
COPIED = 0.5
POSTS_DRAWN = 4
BLANK = "The thread has no readable comment."
STEERED = (
    "{} chose its comments with the classifiers that score emotion, politeness, stories, "
    "disagreement and relevance, and by how common their words are, so those metrics and "
    "self-BLEU flatter it. Judge it by the held-out metrics."
)


def _has_text(threads: Iterable[Thread]) -> bool:
    return any(comment.readable for thread in threads for comment in thread.comments)


def _is_steered(simulator: Predictor) -> bool:
    options = simulator.options if simulator.function is planned else {}
    return options.get("candidates", 1) > 1 or bool(options.get("examples"))


def _measures_toxicity(features: Iterable[str]) -> bool:
    return any(METRICS[name].signal in ("detoxify", OFFENCE) for name in features)


class ScoringModels(Step):
    """Opens the models that score threads, which also label the training threads on request."""

    def prepare(self, plan: Plan) -> None:
        select(plan.params.metrics, plan.params.leave_out)
        profiles = (real.profile for real in plan.cases.values() if real.profile is not None)
        tags = {("cases", profile["instruments"]) for profile in profiles}
        check_instruments([("this run", tag_of(plan.params.instruments)), *tags])
        for each in [p for p in plan.predictors if "text" in p.declared("needs", ())]:
            if _has_text(plan.examples) or plan.stored:
                break
            why = (
                f"{each.name} needs the text of real training comments, which the project does not "
                "hold. Run `simkit fetch reddit hackernews` to get it."
            )
            plan.predictors.remove(each)
            if not plan.predictors and not plan.params.entries:
                raise InputError(f"predictors: {why}")
            plan.note("left_out", f"A simulator is left out: {why}")

    def get_ready(self, plan: Plan) -> None:
        if plan.stored and plan.stored.lacks_text:
            return
        plan.scorer = self._opened(plan)
        wanted = any("traits" in each.declared("needs", ()) for each in plan.predictors)
        if wanted and _has_text(plan.examples) and not plan.stored:
            plan.examples = tuple(with_traits(plan.examples))
        if plan.models.main.backend.batches and not plan.params.concurrency:
            plan.runner = replace(plan.runner, concurrency=TRIALS_IN_PROCESS)

    def reserve(self, plan: Plan) -> float:
        """Scoring takes time, and no tokens."""
        return 0.25 if plan.params.minutes else 0

    def _opened(self, plan: Plan) -> Instruments:
        """Only for metrics that the real side has, where that is a table of stored scores."""
        params = plan.params
        metrics = select(params.metrics, params.leave_out)
        if profiles := [real.profile for real in plan.cases.values() if real.profile is not None]:
            absent = [m for m in metrics if any(m not in profile for profile in profiles)]
            if not (metrics := [name for name in metrics if name not in absent]):
                raise InputError("metrics: the stored real scores have none of these. Add others.")
            if absent := [name for name in absent if METRICS[name].signal != "detoxify"]:
                plan.note("left_out", f"The stored real scores lack {', '.join(absent)}.")
        return Instruments(params.instruments, metrics, stand_in=not profiles)


class Posts(Step):
    """Describes the posts, the first of their threads, and how the simulators are related."""

    def measure(self, plan: Plan, scored: Scored) -> None:
        reals = plan.cases.values()
        posts = [(real.id, real.post.platform, real.post.topic) for real in reals]
        cases = pd.DataFrame(posts, columns=["case", "platform", "domain"])
        scored.tables["cases"] = cases.replace("", "not given")
        scored.tables.setdefault("trees", _trees(plan, scored.trials))
        plain = {each.function: each.name for each in plan.predictors if not each.options}
        changed = (each for each in plan.predictors if each.options and each.function in plain)
        digest = derive_seed(*(thread.digest for thread in plan.examples))
        scored.facts |= {
            "training_threads": {"count": len(plan.examples), "digest": digest},
            "dev_cases": {},
            "changes_to": STEP_BEFORE | {each.name: plain[each.function] for each in changed},
            "census": dict(census(r.thread for r in reals if r.thread and r.profile is None)),
            "paraphrased": any(real.rewritten for real in reals),
        }
        if steered := [each.name for each in plan.predictors if _is_steered(each)]:
            plan.note("steered", STEERED.format(", ".join(steered)))


def _trees(plan: Plan, trials: Iterable[Trial]) -> pd.DataFrame:
    """A row for each comment under the first posts: its place and its length, and no text."""
    first = list(plan.cases)[:POSTS_DRAWN]
    threads = [(case, REAL, plan.cases[case].known) for case in first]
    drawn = (t for t in trials if t.case in first and not t.seed and not t.error)
    rows = []
    for case, name, thread in [*threads, *((t.case, t.predictor, t.prediction) for t in drawn)]:
        for at, comment in enumerate(thread.comments):
            words = comment.traits.words if comment.traits else len(comment.text.split())
            place = at, thread.parents[at], thread.depths[at]
            rows.append((case, name, *place, words, comment.author == POSTER))
    columns = ["case", "predictor", "comment", "parent", "depth", "words", "by_poster"]
    return pd.DataFrame(rows, columns=columns)


def _platform(study: Study, real: RealThread) -> str:
    return real.post.platform if real.post.platform in PLATFORMS else ""


def _points(real: RealThread) -> tuple[str, float] | None:
    points = real.known.score
    return None if points is None else (points_question(real.post), points)


def plan_table(plan: Plan) -> pd.DataFrame:
    """A row for each slot of the plans that `planned` draws in its first trial of each post."""
    examples = with_traits(plan.examples) if _has_text(plan.examples) else plan.examples
    rows = []
    for case, real in plan.cases.items():
        rng = np.random.default_rng(derive_seed(plan.params.seed, case, 0))
        for at, slot in enumerate(draw_plan(real.post, examples, rng)):
            parent = None if slot.parent == POST else str(slot.parent + 1)
            place = {"thread": case, "id": str(at + 1), "parent": parent, "author": slot.author}
            task = {"brief": brief_for(slot.traits), "post": opening(real.post)}
            rows.append(place | slot.traits.model_dump() | task)
    return redacted(pd.DataFrame(rows))


def _adherence(done: Sequence[Trial]) -> Iterator[Check]:
    """How well each simulator that writes a thread in one call kept to its plans."""
    checked = [trial for trial in done if OFF_PLAN in trial.notes]
    for name in dict.fromkeys(trial.predictor for trial in checked):
        trials = [trial for trial in checked if trial.predictor == name]
        off = [len(trial.notes[OFF_PLAN]) for trial in trials]
        total = sum(len(trial.prediction.comments) for trial in trials)
        text = (
            f"{name} kept to its plan in {total - sum(off)} of {total} comments, and throughout "
            f"{off.count(0)} of {len(off)} finished threads."
        )
        yield Check(OFF_PLAN, "note", text, [name])


class ThreadStudy(Study):
    """Simulators write the discussion under a post, and it is measured as the real one is.

    A predictor that `needs` the training threads' `"traits"` gets each comment labelled. One that
    needs their `"text"` is left out where only their shapes are available.
    """

    name, unit = "threads", "threads"
    question = "Do simulated discussion threads look like real ones?"
    Params, Stored = ThreadParams, ThreadRow
    metrics, built_in, terms = (*GAPS, *MEASUREMENTS), BUILT_IN, TERMS
    steps = (ScoringModels(), Posts(), Recall(_platform, _points))
    offers, controls = ("traits", "text"), (CONTROL,)
    outcome_form = ""
    notebook_defaults = {"n_cases": 30}
    plot_file, overview_plot = "axes.png", analysis.overview_plot

    def load_cases(self) -> list[RealThread | Check]:
        params = self.params
        sources = params.cases if isinstance(params.cases, list) else [params.cases]
        least = min(params.min_comments, params.comments)
        self._real = RealThreads(sources, params.comments, least, params.split)
        return [*self._real.found, *notes("left_out", self._real.notes)]

    def load_examples(self) -> list[Thread]:
        return self._real.examples(self.cases, self.params.train)

    def accept(self, returned: Any, case: str) -> Thread:
        return with_post(as_thread(returned), self.cases[case])

    def measure(self, trials: Sequence[Trial], plan: Plan) -> Scored:
        """Measures the real threads and the simulated ones with the same scoring models.

        Stored threads that lack the text that they were measured on keep their scores.
        """
        if plan.stored and plan.stored.lacks_text:
            return replace(stored_measurements(self, plan.stored), trials=trials)
        instruments, features = plan.scorer, plan.scorer.metrics
        if any(METRICS[name].axis != "structure" for name in features):
            # Otherwise a simulator could keep its bad threads out of every metric of text.
            trials = [
                t
                if t.error or _has_text([t.prediction])
                else replace(t, prediction=None, error=BLANK)
                for t in trials
            ]
        done = [trial for trial in trials if not trial.error]
        real, ours = self._features(done, instruments)
        cuts = cut_short(real, ours), cut_short(ours, real)
        for rows, whose in zip(cuts, (REAL, "simulated"), strict=True):
            if rows.any():
                plan.note("depth_cap", cap_note(int(rows.sum()), whose))
        keys = ["case", "predictor", "seed"]
        failed = pd.DataFrame(
            [(t.case, t.predictor, t.seed) for t in trials if t.error], columns=keys
        )
        wide = pd.concat(
            [real.assign(predictor=REAL, seed=0, cut=cuts[0]), ours.assign(cut=cuts[1])]
        )
        wide = wide.rename_axis("case").reset_index().assign(status="ok")
        wide = pd.concat([wide, failed.assign(status="failed", cut=False)])
        long = wide.melt([*keys, "status", "cut"], features, "metric")
        scores = long[[*keys, "metric", "value", "status"]].assign(
            instrument=long["metric"].map({name: instruments.name_for(name) for name in features}),
            excluded=long["cut"] & long["metric"].isin(STRUCTURE),
        )
        steered = any(map(_is_steered, plan.predictors))
        metrics = [metric for metric in plan.metrics if steered or metric.name != HELD_OUT]
        if not _measures_toxicity(features):
            covered = "politeness and disagreement alone, since toxicity itself was not measured"
            metrics = [
                replace(m, description=m.description.replace(GROUPS["toxicity"], covered))
                for m in metrics
            ]
        facts = {"instruments": instruments.describe()}
        checks = [*self._copies(done), *self._caveats(done, instruments), *_adherence(done)]
        return Scored(trials, {"scores": scores}, checks=checks, facts=facts, metrics=metrics)

    def _features(
        self, done: Sequence[Trial], instruments: Instruments
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row for each real thread, and one for each of those trials."""
        fresh = [r.thread for r in self.cases.values() if r.thread and r.profile is None]
        scheduler = self.params.scheduler
        measure = partial(score_on_cluster, scheduler=scheduler) if scheduler else score_threads
        with progress("Scoring", len(fresh) + len(done)) as advance:
            real = measure(fresh, instruments, advance)
            ours = measure((trial.prediction for trial in done), instruments, advance)
        if profiles := [r.profile for r in self.cases.values() if r.profile is not None]:
            real = pd.concat([real, pd.DataFrame(profiles)[[*instruments.metrics, *ABOUT]]])
        real = real.astype(ours.dtypes.to_dict()).loc[list(self.cases)]
        ours.index = pd.Index([trial.case for trial in done])
        return real, ours.assign(predictor=[t.predictor for t in done], seed=[t.seed for t in done])

    def _copies(self, done: Iterable[Trial]) -> Iterator[Check]:
        """The simulators that mostly repeat the real comments under the same post."""
        repeats: dict[str, list[bool]] = defaultdict(list)
        real = {n: RealText([r.known.replace(title="", text="")]) for n, r in self.cases.items()}
        for trial in done:
            written = (comment.text for comment in trial.prediction.comments if comment.readable)
            repeats[trial.predictor] += map(real[trial.case].is_in, written)
        for name, copied in repeats.items():
            if (share := sum(copied) / max(len(copied), 1)) > COPIED:
                text = (
                    f"{share:.0%} of the comments of {name} repeat the real threads, so it "
                    "cannot be judged."
                )
                yield Check("copy", "leak", text, [name])

    def _caveats(self, done: Sequence[Trial], instruments: Instruments) -> Iterator[Check]:
        yield from notes("text_cut", instruments.cut_notes())
        flat = [trial for trial in done if trial.prediction.flattened]
        for name in dict.fromkeys(trial.predictor for trial in flat):
            text = lost_parents(
                [trial.prediction for trial in flat if trial.predictor == name], name
            )
            yield Check("flat", "note", text, [name])
        yield from notes("toxicity_model", instruments.toxicity_notes())
        if not _measures_toxicity(instruments.metrics):
            why = "as `leave_out` or `metrics` asks"
            if "toxicity_mean" in select(self.params.metrics, self.params.leave_out):
                why = "because the stored real scores have none"
            text = (
                f"Detoxify was not run, {why}. Toxicity itself is not measured here: that axis "
                "rests on politeness and disagreement alone, where those were measured."
            )
            yield Check("no_toxicity", "caution", text)
        if any(real.rewritten for real in self.cases.values()):
            text = (
                "Simulators saw our paraphrase of each post, and real commenters the post itself. "
                "That may move reply relevance and topic drift."
            )
            yield Check("paraphrased", "note", text)
        short = Counter(
            t.predictor
            for t in done
            if len(t.prediction.comments) < self.cases[t.case].post.comment_count
        )
        for name, count in short.most_common():
            text = f"{count} threads of {name} are smaller than the real ones they face."
            yield Check("small_threads", "caution", text, [name])

    def redact(self, trials: Sequence[Trial], plan: Plan) -> Sequence[Trial]:
        """Threads are saved as rows, and under `withhold_real_text` without real people's words."""
        if self.params.withhold_real_text:
            read = (thread for real in self.cases.values() for thread in (real.known, real.edited))
            real = RealText([*plan.examples, *filter(None, read)])
            trials = [
                replace(
                    trial,
                    calls=(),
                    notes={},  # a persona may be named after the post
                    error=WITHHELD if trial.error and real.is_in(trial.error) else trial.error,
                    prediction=trial.prediction and real.withheld_from(trial.prediction),
                )
                for trial in trials
            ]
        return [replace(t, prediction=t.prediction and as_row(t.prediction)) for t in trials]

    def doubts(self, scored: Scored, summary: pd.DataFrame) -> Iterable[Check]:
        return analysis.doubts(scored)

    def tables(self, found: Findings) -> dict[str, pd.DataFrame]:
        return analysis.tables(found, found.scored.facts.get("changes_to", STEP_BEFORE))

    def headline(self, found: Findings, lead: str) -> str:
        """Any copy, who passes for real, and any primary contrast, also on held-out metrics."""
        sentences = [check.text for check in found.checks if check.level == "leak"]
        sentences.append(analysis.who_passes(found))
        contrasts = found.tables["contrasts"]
        for row in contrasts.query("primary").itertuples():
            sentences.append(lead)
            fair = contrasts[
                contrasts["predictor"].eq(row.predictor) & contrasts["metric"].eq(HELD_OUT)
            ]
            for other in filter(has_verdict, fair.query("not primary").to_dict("records")):
                verdict = f"{other['verdict']} ({gap(other)})"
                sentences.append(f"On metrics that no simulator aims at, the verdict is {verdict}.")
        return " ".join(sentences)

    def describe_data(self, scored: Scored) -> str:
        paraphrased = (
            " Simulators saw a paraphrase of it." if scored.facts.get("paraphrased") else ""
        )
        return (
            f"{super().describe_data(scored)} The truth is the first real comments, up to "
            f"{self.params.comments}, under each post.{paraphrased}"
        )

    def methods(self, scored: Scored) -> str:
        scoring, features = scored.facts["instruments"], list(scored.scores["metric"].unique())
        sentences = [
            f"Real threads were cut to their earliest {self.params.comments} comments. Real and "
            f"simulated ones were measured on {len(features)} metrics."
        ]
        if models := list(dict.fromkeys(model["name"] for model in scoring["models"].values())):
            sentences.append(
                f"The scoring models, {scoring['tag']}, were built on {joined(models)}."
            )
        if not _measures_toxicity(features):
            sentences.append("Toxicity itself was not measured.")
        if scored.facts.get("paraphrased"):
            sentences.append("Simulators saw a paraphrase of each post.")
        sentences.append(
            f"Each gap is Cliff's δ, and counts as a match only within ±{self.params.margin}. A "
            "group of metrics is summarised by its mean |δ|, each metric counting with the larger "
            "of its δ in level and its δ in spread."
        )
        if RELEVANCE in features:
            sentences.append("Reply relevance has half the weight of the written metrics.")
        return " ".join(sentences)

    @classmethod
    def plot(cls, run: Results) -> Figure:
        return analysis.axis_plot(run) or super().plot(run)
