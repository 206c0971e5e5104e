"""The positive control: can the run's reader of crowds recognise the truth?

A simulated crowd is scored through its reader, so under a blind one a perfect simulation loses.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.checks import Check
from simkit.core.context import Context
from simkit.core.plan import Plan
from simkit.core.predictors import Predictor, name_of
from simkit.core.scoring import Scored
from simkit.core.steps import Step
from simkit.core.trials import Job, Trial
from simkit.errors import InputError, ModelUnavailable
from simkit.io.case_records import Stimulus
from simkit.report.sentences import number, with_interval
from simkit.stats.distributions import cliffs_delta
from simkit.studies.reactions.data.originals import find_originals, top_level
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.predictors import stance
from simkit.studies.reactions.predictors.crowd import (
    CLASSIFIER,
    OWN,
    READ_NOTE,
    from_stances,
    read_stances,
)

REAL_CROWD = "real_crowd"
CROWDS = ("mini_swarm", "swarm_x", "oasis", "mirofish")
READ = ("sentiment", "support", "polarization")

# The classifier's figures, which the audit notebook measures.
AUDITED = (
    "On the real comments of the project's 120 test cases it has a support correlation of 0.74, "
    "and a sentiment Brier score of 0.45."
)

# What a reader must reach. The Brier score is that of equal probabilities.
SCREEN = "invented_comments_auc"
BARS = {SCREEN: 0.8, "support_rho": 0.3, "sentiment_brier": 2 / 3, "polarization_rho": 0.2}
# A failure on one of these touches only the metrics named. Any other touches all.
TOUCHES = {
    "sentiment_brier": ("sentiment_brier", "sentiment_accuracy"),
    "polarization_rho": ("polarization_rho",),
}
# With fewer cases an estimate is too noisy, and fails only if its whole interval misses the bar.
ENOUGH_CASES = 20
CHECKS = ["check", "estimate", "low", "high", "n", "bar", "passed"]

# Invented comments whose side is plain. They catch a blind reader where no real ones are available.
POST = Stimulus(title="Our notes app now syncs", text="Notes now sync between all your devices.")
IN_FAVOUR = (
    "I have wanted this for years, thank you.",
    "Tried it this morning and it works perfectly.",
    "This will save me an hour every week.",
    "Great work, the setup took two minutes.",
    "Good decision. I am moving my whole team over.",
    "Finally! This was the one thing missing.",
    "Really well designed, congratulations on the launch.",
    "I was doubtful, but it has won me over.",
    "Happy to pay for something this useful.",
    "Much faster than what I used before.",
    "Exactly what I needed, installing it now.",
    "A solid update from a team that listens.",
)
AGAINST = (
    "Nobody asked for this.",
    "Tried it this morning and it lost half my notes.",
    "This will waste an hour of my time every week.",
    "Sloppy work, the setup crashed twice.",
    "Bad decision. I am moving my whole team elsewhere.",
    "Years late, and it still lacks the basics.",
    "I would never trust you with my private data.",
    "I was hopeful, but it is a letdown.",
    "Far too expensive for what it does.",
    "Much slower than what I used before.",
    "Just more bloat, uninstalling it now.",
    "Another pointless update from a team that never listens.",
)


def _real_crowd(thread: tuple[Stimulus, list[str]], context: Context) -> Reaction:
    return from_stances(read_stances(*thread, context))


def _screen(post: Stimulus, context: Context) -> float:
    """The probability that a comment in favour is read as more supportive than one against."""
    read = read_stances(post, IN_FAVOUR + AGAINST, context)
    leanings = np.array([each["supportive"] - each["critical"] for each in read])
    return (1 + cliffs_delta(*np.split(leanings, [len(IN_FAVOUR)]))) / 2


class ReaderControl(Step):
    """Tests the reader on real comments where they are available, and on invented ones."""

    def prepare(self, plan: Plan) -> None:
        if REAL_CROWD in plan.params.names:
            raise InputError(f"predictors: '{REAL_CROWD}' names the positive control. Rename it.")

    def get_ready(self, plan: Plan) -> None:
        """Fetches the reader, so that a missing one shows before any long work."""
        if listed_crowds(plan) and not plan.stored and not plan.forecast:
            if plan.params.reader == CLASSIFIER:
                stance.encoders()
            elif plan.params.reader != OWN:
                plan.models.get(plan.params.reader)

    def jobs(self, plan: Plan) -> Sequence[Job]:
        """Only where a language model reads, since nothing else counts against a cap."""
        if plan.params.reader == CLASSIFIER or not (crowds := listed_crowds(plan)):
            return ()
        models = reading_models(plan, crowds)
        asked: list[Any] = [(_screen, model, {SCREEN: POST}) for model in models]
        asked += [(_real_crowd, models[0], _real_threads(plan))]
        jobs = (plan.questioner.jobs([_reader(plan, f, m)], given, True) for f, m, given in asked)
        return [job for some in jobs for job in some]

    def predict(self, plan: Plan, trials: list[Trial]) -> list[Trial]:
        """Adds the reader's prediction from each labelled case's real comments, if at hand.

        Where no crowd was read, they are the ceiling of those who predict what the reader gives.
        They are then left out if nobody does, or if they would need a language model.
        """
        needed = dependents(plan, trials)
        read = (getattr(t.prediction, field, None) is not None for t in trials for field in READ)
        if plan.study.sealing or not (needed or (plan.params.reader == CLASSIFIER and any(read))):
            return trials
        threads, model = _real_threads(plan), reading_models(plan, needed)[0]
        try:
            return [*trials, *_read(plan, _real_crowd, threads, model)]
        except ModelUnavailable as error:
            if needed:
                raise
            plan.note("left_out", f"{REAL_CROWD} was left out. {error}")
            return trials

    def measure(self, plan: Plan, scored: Scored) -> None:
        stored, reader = plan.stored, plan.params.reader
        facts = {"name": reader, "predictors": dependents(plan, scored.trials)}
        if stored:
            facts = stored.manifest.get("reader", facts)
            scored.tables |= {n: stored.table(n) for n in stored.table_names if n == "reader"}
        elif facts["predictors"] and not plan.forecast:
            models = reading_models(plan, facts["predictors"])
            screens = [_read(plan, _screen, {SCREEN: POST}, model)[0] for model in models]
            worst = np.array([trial.prediction for trial in screens], float).min()
            row = {"check": SCREEN, "estimate": worst, "n": len(IN_FAVOUR + AGAINST)}
            scored.tables["reader"] = pd.DataFrame([row])
            name = models[0] if reader == OWN else reader
            is_ours = reader == CLASSIFIER
            facts["digest"] = stance.digest() if is_ours else plan.models.get(name).info.digest
        scored.facts["reader"] = facts


def listed_crowds(plan: Plan) -> list[str]:
    entries = plan.params.predictors
    return [
        name_of(e)
        for e in entries
        if name_of(e.get("use", e) if isinstance(e, dict) else e) in CROWDS
    ]


def dependents(plan: Plan, trials: Sequence[Trial]) -> list[str]:
    """The predictors whose comments went through the reader. A sweep's sizes are among them."""
    named = set(listed_crowds(plan))
    read = (
        t
        for t in trials
        if READ_NOTE in t.notes or {t.predictor, t.predictor.partition(" (")[0]} & named
    )
    return list(dict.fromkeys(trial.predictor for trial in read))


def reading_models(plan: Plan, crowds: Sequence[str]) -> list[str | None]:
    """The models of those crowds, where each reads its own. None is the run's."""
    own = (p.model for p in plan.predictors if p.name in crowds and plan.params.reader == OWN)
    return list(dict.fromkeys(own)) or [None]


def _real_threads(plan: Plan) -> dict[str, tuple[Stimulus, list[str]]]:
    labelled = [case for case in plan.cases.values() if case.truth.sentiment]
    return {
        name: (plan.cases[name].as_stimulus(), comments)
        for name, thread in find_originals(labelled).items()
        if (comments := top_level(thread))
    }


def _reader(plan: Plan, function: Any, model: str | None) -> Predictor:
    return Predictor(REAL_CROWD, function, model=model, settings={"reader": plan.params.reader})


def _read(plan: Plan, function: Any, stimuli: dict[str, Any], model: str | None) -> list[Trial]:
    """Trials without their prompts, or errors that might quote one: real text stays private."""
    trials = plan.ask(_reader(plan, function, model), stimuli)
    return [replace(t, calls=(), error=t.error and "The reader failed.") for t in trials]


def tests(scored: Scored, summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each test of the reader, with the bar that it had to reach."""
    real = summary[(summary["predictor"] == REAL_CROWD) & summary["metric"].isin(BARS)]
    # A ρ counts no cases where the reader gave them all one answer, which must not excuse it.
    ranked = scored.ranks[scored.ranks["predictor"] == REAL_CROWD].groupby("metric")["true"]
    tried = real["metric"].map(ranked.size()[ranked.nunique() > 1])
    real = real.assign(n=tried.fillna(real["n"]).astype(int), check=real["metric"])
    screened = scored.table("reader").reindex(columns=CHECKS).query("check == @SCREEN")
    rows = [*real.to_dict("records"), *screened.to_dict("records")]
    rows = [row | {"bar": BARS[row["check"]], "passed": _passes(row)} for row in rows]
    return pd.DataFrame(rows, columns=CHECKS)


def name_of_reader(scored: Scored) -> str:
    known = {CLASSIFIER: "the stance classifier", OWN: "the crowd's own model as reader"}
    return known.get(scored.params.reader, f"the reader {scored.params.reader}")


def doubts(scored: Scored, summary: pd.DataFrame) -> Iterator[Check]:
    """That the reader is blind, or else each part that it reads badly and what is known of it."""
    reader, crowds = name_of_reader(scored), scored.facts.get("reader", {}).get("predictors")
    rows = tests(scored, summary).to_dict("records")
    failed = [row for row in rows if crowds and not row["passed"]]
    blind = [row for row in failed if row["check"] not in TOUCHES][:1]
    for row in blind or failed:
        metrics = TOUCHES.get(row["check"], ())
        scope = f" on {' and '.join(scored.labels[name] for name in metrics)}" if metrics else ""
        text = (
            f"The positive control failed{scope}: {reader} has {_figures([row], scored)}, where a "
            f"working reader reaches {row['bar']:.2f}. So {'that part of ' if scope else ''}this "
            f"run gives no verdict for {', '.join(crowds)}, whose comments it read."
        )
        yield Check("reader_failed", "withhold", text, crowds, metrics)
    if blind:
        return
    if real := [row for row in rows[::-1] if row["check"] in ("support_rho", "sentiment_brier")]:
        yield Check("control", "note", f"Positive control: {reader} has {_figures(real, scored)}.")
    elif rows or crowds:
        screened = [row for row in rows if row["check"] == SCREEN]
        result = f"has {_figures(screened, scored)}" if screened else "was not tested in this run"
        unknown = "Its accuracy on real ones has not been measured."
        audit = AUDITED if scored.params.reader == CLASSIFIER else unknown
        text = f"Positive control: {reader} {result}. No real comments were read. {audit}"
        yield Check("reader_screened", "note", text)


def _passes(row: dict[str, Any]) -> bool:
    """A reader that gives every case the same answer has no ρ, and fails if cases are enough."""
    lower, bar = row["check"] == "sentiment_brier", BARS[row["check"]]
    if row["n"] >= ENOUGH_CASES:
        return bool(row["estimate"] < bar if lower else row["estimate"] >= bar)
    return not (row["low"] >= bar if lower else row["high"] < bar)


def _figures(rows: Sequence[Mapping[str, Any]], scored: Scored) -> str:
    """The screen's result, or those of one or more checks on real comments."""
    if (first := rows[0])["check"] == SCREEN:
        return f"an AUC of {number(first['estimate'])} on {first['n']} invented comments"
    values = (
        f"a {scored.labels[row['check']]} of "
        + with_interval(row["estimate"], row["low"], row["high"])
        for row in rows
    )
    return f"{' and '.join(values)} on the real comments of {first['n']} cases"
