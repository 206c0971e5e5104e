"""The positive control: can the run's reader of crowds recognise the truth?

A simulated crowd is scored through its reader, so under a blind one a perfect simulation loses.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.context import Context
from simkit.core.metric import Metric
from simkit.core.predictors import Predictor, name_of
from simkit.core.scoring import Scored
from simkit.core.soundness import Doubt
from simkit.core.trials import Trial
from simkit.errors import ModelUnavailable
from simkit.io.case_records import Stimulus
from simkit.report.sentences import label, number, with_interval
from simkit.stats.distributions import cliffs_delta
from simkit.studies.reactions.data.originals import find_originals, top_level
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.predictors import stance
from simkit.studies.reactions.predictors.crowd import (
    CLASSIFIER,
    READ_NOTE,
    RELEASE,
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
SCREEN = Metric("invented_comments_auc", "higher", label="AUC on invented comments").name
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


class ReaderControl:
    """Tests a study's reader on real comments where they are available, and on invented ones."""

    def __init__(self, study: Any) -> None:
        self.study, self.reader = study, study.params.reader
        self.listed = [
            name_of(entry)
            for entry in study.params.predictors
            if name_of(entry.get("use", entry) if isinstance(entry, dict) else entry) in CROWDS
        ]

    def get_ready(self) -> None:
        """Fetches the reader, so that a missing one shows before any long work."""
        if self.listed and self._runs:
            if self.reader == CLASSIFIER:
                stance.encoders()
            elif self.reader != RELEASE:
                self.study.models.get(self.reader)

    @property
    def _runs(self) -> bool:
        return not self.study.stored and not self.study.case_set.forecast

    def dependents(self, trials: Sequence[Trial]) -> list[str]:
        """The predictors whose comments went through the reader. A sweep's sizes are among them."""
        stored = self.study.stored.manifest.get("reader", {}) if self.study.stored else {}
        named = {*self.listed, *stored.get("predictors", ())}
        read = (
            t.predictor
            for t in trials
            if READ_NOTE in t.notes or {t.predictor, t.predictor.partition(" (")[0]} & named
        )
        return list(dict.fromkeys(read))

    def _readers(self, function: Any, trials: Sequence[Trial]) -> list[Predictor]:
        """`function` for each model that read a crowd: the release's reader is the crowd's own."""
        crowds = (each for each in self.study.predictors if each.name in self.dependents(trials))
        models = dict.fromkeys(each.model if self.reader == RELEASE else None for each in crowds)
        first = Predictor(REAL_CROWD, function, settings={"reader": self.reader})
        return [replace(first, model=model) for model in models or [None]]

    def _run(self, reader: Predictor, stimuli: dict[str, Any]) -> list[Trial]:
        """Trials without their prompts, or errors that might quote one: real text stays private."""
        runner = replace(self.study.runner, runs=1, accept=lambda made, case: made)
        trials = runner([reader], stimuli)
        self.study.more_calls += [call for trial in trials for call in trial.calls]
        return [replace(t, calls=(), error=t.error and "The reader failed.") for t in trials]

    def real_crowd(self, trials: Sequence[Trial]) -> list[Trial]:
        """The reader's prediction from each labelled case's real comments, where those are at hand.

        Where no crowd was read, they are the ceiling of those who predict what the reader gives.
        They are then left out if nobody does, or if they would need a language model.
        """
        needed = self.dependents(trials)
        read = (getattr(t.prediction, field, None) is not None for t in trials for field in READ)
        if not self._runs or not (needed or (self.reader == CLASSIFIER and any(read))):
            return []
        labelled = [case for case in self.study.cases.values() if case.truth.sentiment]
        threads = {
            name: (self.study.cases[name].as_stimulus(), comments)
            for name, thread in find_originals(labelled).items()
            if (comments := top_level(thread))
        }
        try:
            return self._run(self._readers(_real_crowd, trials)[0], threads)
        except ModelUnavailable as error:
            if needed:
                raise
            self.study.notes.append(f"{REAL_CROWD} was left out. {error}")
            return []

    def checks(self, scored: Scored, summary: pd.DataFrame) -> pd.DataFrame:
        """A row for each test of the reader, with the bar that it had to reach."""
        own = summary[(summary["predictor"] == REAL_CROWD) & summary["metric"].isin(BARS)]
        # A ρ counts no cases where the reader gave them all one answer, which must not excuse it.
        ranked = scored.ranks[scored.ranks["predictor"] == REAL_CROWD].groupby("metric")["true"]
        tried = own["metric"].map(ranked.size()[ranked.nunique() > 1])
        own = own.assign(n=tried.fillna(own["n"]).astype(int))
        rows, trials = own.rename(columns={"metric": "check"}).to_dict("records"), scored.trials
        if (stored := self.study.stored) and "reader" in stored.table_names:
            rows += stored.table("reader").query("check == @SCREEN").to_dict("records")
        elif self._runs and self.dependents(trials):
            screened = (self._run(r, {SCREEN: POST})[0] for r in self._readers(_screen, trials))
            auc = np.min([np.nan if trial.error else trial.prediction for trial in screened])
            rows.append({"check": SCREEN, "estimate": auc, "n": len(IN_FAVOUR + AGAINST)})
        rows = [row | {"bar": BARS[row["check"]], "passed": _passes(row)} for row in rows]
        return pd.DataFrame(rows, columns=CHECKS)

    def doubts(self, trials: Sequence[Trial], checks: pd.DataFrame) -> list[Doubt]:
        """One for a reader that is blind, or else one for each part that it reads badly."""
        if not (names := self.dependents(trials)):
            return []
        found = []
        for row in checks[~checks["passed"].astype(bool)].to_dict("records"):
            metrics = TOUCHES.get(row["check"], ())
            scope = f" on {' and '.join(map(label, metrics))}" if metrics else ""
            reason = (
                f"The positive control failed{scope}: {self.name} has {_figures([row])}, where a "
                f"working reader reaches {row['bar']:.2f}. So {'that part of ' * bool(scope)}this "
                f"run gives no verdict for {', '.join(names)}, whose comments it read."
            )
            found.append(Doubt(reason, names, metrics))
        return [doubt for doubt in found if not doubt.metrics][:1] or found

    @property
    def name(self) -> str:
        known = {CLASSIFIER: "the stance classifier", RELEASE: "the crowd's own model as reader"}
        return known.get(self.reader, f"the reader {self.reader}")

    def sentence(self, checks: pd.DataFrame) -> str:
        """What is known of the reader, from this run or else from its audit."""
        real = checks[checks["check"].isin(["support_rho", "sentiment_brier"])]
        if len(real):
            return f"Positive control: {self.name} has {_figures(real[::-1].to_dict('records'))}."
        screened = checks[checks["check"] == SCREEN].to_dict("records")
        found = f"has {_figures(screened)}" if screened else "was not tested in this run"
        audit = (
            AUDITED
            if self.reader == CLASSIFIER
            else "Its accuracy on real ones has not been measured."
        )
        return f"Positive control: {self.name} {found}. No real comments were read. {audit}"

    def describe(self, trials: Sequence[Trial]) -> dict[str, Any]:
        """What a manifest records."""
        if self.study.stored and "reader" in self.study.stored.manifest:
            return self.study.stored.manifest["reader"]
        found = {"name": self.reader, "predictors": self.dependents(trials)}
        if self.reader == CLASSIFIER and self._runs and found["predictors"]:
            found["digest"] = stance.digest()
        elif model := self.study.models.opened.get(self.reader):
            found["digest"] = model.info.digest
        return found


def _passes(row: dict[str, Any]) -> bool:
    """A reader that gives every case the same answer has no ρ, and fails if cases are enough."""
    lower, bar = row["check"] == "sentiment_brier", BARS[row["check"]]
    if row["n"] >= ENOUGH_CASES:
        return bool(row["estimate"] < bar if lower else row["estimate"] >= bar)
    return not (row["low"] >= bar if lower else row["high"] < bar)


def _figures(rows: Sequence[Mapping[str, Any]]) -> str:
    """The screen's result, or those of one or more checks on real comments."""
    if (first := rows[0])["check"] == SCREEN:
        return f"an AUC of {number(first['estimate'])} on {first['n']} invented comments"
    values = (
        f"a {label(row['check'])} of {with_interval(row['estimate'], row['low'], row['high'])}"
        for row in rows
    )
    return f"{' and '.join(values)} on the real comments of {first['n']} cases"
