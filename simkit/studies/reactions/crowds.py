"""Reading crowds, ours and those made elsewhere, with a reader that is tested on what it reads."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from simkit.core.checks import Check
from simkit.core.context import Context
from simkit.core.plan import Plan
from simkit.core.predictors import Predictor
from simkit.core.scoring import Scored
from simkit.core.steps import Step
from simkit.core.trials import Job, Trial
from simkit.errors import CacheMiss
from simkit.llm.names import is_automatic
from simkit.stats.verdicts import withhold
from simkit.studies.reactions import audits
from simkit.studies.reactions.data.predictions import UNREAD, Reaction
from simkit.studies.reactions.metrics.scores import FIELD_OF
from simkit.studies.reactions.predictors import crowd
from simkit.studies.reactions.predictors.crowd import CLASSIFIER, Crowd, read_crowd
from simkit.studies.reactions.reader_control import (
    READ,
    dependents,
    listed_crowds,
    name_of_reader,
    reading_models,
)

COMMENTS = ["case", "predictor", "seed", "comment", "stance", "label"]
# With fewer of a crowd's own labels than this, the shipped set decides.
ENOUGH_LABELS = 60
WEAK = "The reader is not good enough on simulated comments for a crowd to be called worse."


def _has_model(plan: Plan) -> bool:
    """Whether a model is open or named. None is fetched only to read a table."""
    return bool(plan.models.main.info.digest) or not is_automatic(plan.params.model)


def _read_elsewhere(given: Any, context: Context, *, objections: bool) -> Reaction:
    post, notes = given
    votes = notes.get("votes", [])
    theirs = Crowd(notes["comments"][0], votes.count(1), votes.count(-1), notes["size"])
    reaction = read_crowd(post, theirs, context, objections)
    return reaction if votes else reaction.model_copy(update={"magnitude": None})


class Crowds(Step):
    """Chooses the reader, reads the crowds that came as tables, and audits the reading."""

    def get_ready(self, plan: Plan) -> None:
        names = [] if plan.stored else listed_crowds(plan)
        models = [each.model for each in plan.predictors if each.name in names]
        if _has_model(plan) and any(UNREAD in trial.notes for trial in plan.entered):
            models.append(None)
        models, reader = list(dict.fromkeys(models)), plan.params.reader
        is_capped = (plan.params.token_cap or plan.params.dollar_cap) and not plan.study.sealing
        if is_capped and models and reader not in (None, CLASSIFIER):
            with suppress(CacheMiss):  # its replies are cached before the cases use up the cap
                audits.audit_reader(plan, reader, models)
        reader = reader or audits.better_reader(plan, models)
        vars(plan.params)["reader"] = reader
        plan.predictors = [replace(p, settings=plan.params.settings) for p in plan.predictors]

    def jobs(self, plan: Plan) -> Sequence[Job]:
        options = {"objections": _has_model(plan)}
        reader = Predictor("reader", _read_elsewhere, options, settings=plan.params.settings)
        return [
            Job(
                t.case,
                t.seed,
                reader,
                (plan.cases[t.case].as_stimulus(), t.notes),
                plan.questioner,
                True,
            )
            for t in plan.entered
            if UNREAD in t.notes
        ]

    def predict(self, plan: Plan, trials: list[Trial]) -> list[Trial]:
        if not (unread := [at for at, trial in enumerate(trials) if UNREAD in trial.notes]):
            return trials
        if plan.params.reader == CLASSIFIER:  # it is quicker on many, and remembers
            crowd.classify([text for at in unread for text in trials[at].notes["comments"][0]])
        for at, read in zip(unread, plan.questioner.trials(self.jobs(plan)), strict=True):
            notes = {k: v for k, v in trials[at].notes.items() if k != UNREAD} | read.notes
            trials[at] = replace(
                trials[at], prediction=read.prediction, error=read.error, notes=notes
            )
            plan.calls += read.calls
        if not _has_model(plan):
            plan.note("unlisted", "Listing the crowds' objections takes a `model`. Name one.")
        return trials

    def measure(self, plan: Plan, scored: Scored) -> None:
        comments = pd.DataFrame(list(_comments(scored.trials)), columns=COMMENTS)
        if len(comments) and not plan.params.withhold_real_text:
            scored.tables["comments"] = comments
        labelled, crowds = comments[comments["label"] != ""], dependents(plan, scored.trials)
        reader, stored = plan.params.reader, plan.stored.manifest if plan.stored else {}
        if len(labelled) >= ENOUGH_LABELS:
            audit = (
                audits.kappa(labelled["label"], labelled["stance"]),
                len(labelled),
                "these crowds'",
            )
        elif "reader_audit" in stored:
            audit = stored["reader_audit"].values()
        elif crowds and (reader == CLASSIFIER or not (stored or plan.forecast)):
            try:
                models = reading_models(plan, crowds)
                audit = *audits.audit_reader(plan, reader, models), "the audit's"
            except CacheMiss:
                return
        else:
            return
        scored.facts["reader_audit"] = dict(zip(["kappa", "n", "labels"], audit, strict=True))


def _comments(trials: Any) -> Iterator[tuple[Any, ...]]:
    for trial in (t for t in trials if "stances" in t.notes and "comments" in t.notes):
        texts = trial.notes["comments"][-1]
        labels = trial.notes.get("labels", [""] * len(texts))
        for text, shares, label in zip(texts, trial.notes["stances"], labels, strict=False):
            yield trial.case, trial.predictor, trial.seed, text, audits.side_of(shares), label


def doubts(scored: Scored) -> Iterator[Check]:
    """How well the reader agrees with the labels of simulated comments."""
    if audit := scored.facts.get("reader_audit"):
        text = (
            f"On {audit['n']:,} simulated comments, {name_of_reader(scored)} agrees with "
            f"{audit['labels']} labels at κ = {audit['kappa']:.2f}, where a good reader reaches "
            f"{audits.GOOD_KAPPA}."
        )
        yield Check("reader_audit", "note" if _is_good(scored) else "caution", text)


def _is_good(scored: Scored) -> bool:
    return scored.facts.get("reader_audit", {}).get("kappa", 1) >= audits.GOOD_KAPPA


def fairly(contrasts: pd.DataFrame, scored: Scored) -> pd.DataFrame:
    """The contrasts without those that a crowd loses on what a poor reader made of it."""
    if _is_good(scored) or contrasts.empty:
        return contrasts
    crowds, verdicts = scored.facts["reader"]["predictors"], contrasts["verdict"]
    loser = contrasts["predictor"].where(verdicts == "worse")
    loser = loser.mask(verdicts == "better", contrasts["baseline"])
    was_read = contrasts["metric"].map(FIELD_OF).isin(READ)
    return withhold(contrasts, loser.isin(crowds) & was_read, "weak_reader", WEAK)
