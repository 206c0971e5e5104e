"""Scoring predicted reactions, with a judge of objections that a user may overrule."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from simkit.core import limits
from simkit.core.checks import Check, notes
from simkit.core.plan import Plan
from simkit.core.scoring import Metric, Scored, Values, score_trials
from simkit.core.steps import Step
from simkit.core.trials import Trial, as_json
from simkit.engines.oasis import participation
from simkit.errors import TrialFailed
from simkit.io.case_records import MAX_OBJECTIONS
from simkit.privacy import is_redacted, originals, restored
from simkit.studies.reactions import audits
from simkit.studies.reactions.data import decisions
from simkit.studies.reactions.data.decisions import Key
from simkit.studies.reactions.labels import ceiling_table, correction_notes, trust_notes
from simkit.studies.reactions.metrics.judges import EmbeddingJudge, LLMJudge, NLIJudge, read_ahead
from simkit.studies.reactions.metrics.reviewed import Review, ReviewedJudge
from simkit.studies.reactions.metrics.scores import (
    FIELD_OF,
    METRICS,
    RANKED,
    metrics_for,
    pairs_to_judge,
    score_reaction,
)

_FIELDS = set(FIELD_OF.values())


@dataclass
class Scorer:
    """A user's `decisions`, and the `judge` once it is open, which takes so many `threads`."""

    decisions: Mapping[Key, bool]
    judge: Any = None
    threads: int = 1


def _given(trial: Trial) -> set[str]:
    return {field for field in _FIELDS if getattr(trial.prediction, field) is not None}


def _fields_answered(trials: Sequence[Trial]) -> dict[str, set[str]]:
    """What each predictor ever answers. It must then always, or it could pick its cases."""
    answered: dict[str, set[str]] = {}
    for trial in (trial for trial in trials if not trial.error):
        answered.setdefault(trial.predictor, set()).update(_given(trial))
    return answered


def score(trials: Sequence[Trial], plan: Plan, decided: Mapping[Key, bool]) -> Scored:
    """The trials' scores. Each gains its matched objections, and fails if the judge does.

    Stored objections whose text was withheld or redacted keep the scores that they got.
    """
    judge, answered = plan.scorer.judge, _fields_answered(trials)
    earlier = (
        plan.stored.scores.query("metric.str.startswith('objection')") if plan.stored else None
    )

    def metrics_of(trial: Trial) -> list[Metric]:
        fields, known = (
            answered.get(trial.predictor, _FIELDS),
            metrics_for(plan.cases[trial.case].truth),
        )
        return [m for m in METRICS if m.name in known and FIELD_OF[m.name] in fields]

    def measure(trial: Trial) -> tuple[Trial, Values]:
        case = plan.cases[trial.case]
        reviewed = ReviewedJudge(judge, decided, case.id)
        values, pairs = score_reaction(trial.prediction, case.truth, reviewed, case.subject)
        if earlier is not None and (
            decisions.is_withheld(trial) or is_redacted(trial.prediction.objections)
        ):
            rows = earlier.query(
                "case == @trial.case and predictor == @trial.predictor and seed == @trial.seed"
            )
            values |= dict(zip(rows["metric"], rows["value"], strict=True))
        ranked = {name: getattr(trial.prediction, field) for name, field in RANKED.items()}
        return decisions.with_matched(trial, pairs, case.truth.objections or ()), values | ranked

    lists = [(plan.cases[t.case], t.prediction.objections) for t in trials if not t.error]
    read_ahead(judge, pairs_to_judge(lists))
    return score_trials(trials, plan.cases, metrics_of, measure, plan.scorer.threads)


class Judging(Step):
    """Opens the judge, and measures what the labels allow and what a user has corrected."""

    def prepare(self, plan: Plan) -> None:
        if plan.study.sealing:
            return
        known = {name for case in plan.cases.values() for name in metrics_for(case.truth)}
        plan.metrics = [
            metric for metric in plan.metrics if metric.name in known or not metric.direction
        ]
        decided = decisions.load_decisions(plan.params.decisions, plan.stored)
        plan.scorer = Scorer(restored(decided, originals(as_json(list(plan.cases.values())))))

    def get_ready(self, plan: Plan) -> None:
        params = plan.params
        vars(params)["judge"] = params.judge or audits.better_judge(plan)
        if plan.study.sealing:
            return
        if params.judge == "llm":
            model = plan.models.get(params.judge_model)
            plan.scorer.judge = LLMJudge(model, params.judge_threshold)
            plan.scorer.threads = params.concurrency or model.backend.concurrency
            plan.scorer.judge.model.calls = plan.calls
        else:
            kind = NLIJudge if params.judge == "nli" else EmbeddingJudge
            plan.scorer.judge = kind(params.judge_threshold)

    def reserve(self, plan: Plan) -> float:
        """The controls draw on it too."""
        return 0.5 if plan.params.judge == "llm" else 0.25

    def predict(self, plan: Any, trials: list[Trial]) -> list[Trial]:
        """Under a limit, an LLM judge takes the cases in order, and those that it misses are left.

        It gets half of what remains, because the permutation control asks as much again.
        """
        if not (plan.params.judge == "llm" and limits.is_limited(plan)):
            return trials

        def judge(name: str) -> None:
            case, second = plan.cases[name], plan.study.case_set.second_labels.get(name)
            lists = [t.prediction for t in trials if t.case == name]
            lists += [second, case.correction and case.correction.was]
            said = [
                text for each in lists if each for text in (each.objections or ())[:MAX_OBJECTIONS]
            ]
            with suppress(TrialFailed):  # scoring asks again, and fails the trial
                plan.scorer.judge.likeness(said, case.truth.objections or (), case.subject)

        limits.in_order(plan, judge, 0.5, plan.scorer.threads, "Judging")
        plan.calls += [call for t in trials if t.case not in plan.cases for call in t.calls]
        return [trial for trial in trials if trial.case in plan.cases]

    def measure(self, plan: Any, scored: Scored) -> None:
        judge, cases = plan.scorer.judge, list(plan.cases.values())
        review = Review.of(scored.trials, plan.cases, judge, plan.scorer.decisions)
        has_objections = "objection_f1" in set(scored.scores["metric"])
        ceilings = ceiling_table(
            cases, plan.study.case_set.second_labels if has_objections else {}, judge
        )
        best = ceilings.query("metric == 'sentiment_accuracy'").rename(columns={"ceiling": "limit"})
        bounds = pd.DataFrame({"case": list(plan.cases)}).merge(best[["metric", "limit"]], "cross")
        scored.tables |= {"ceilings": ceilings, "limits": bounds}
        if review.used and not plan.params.withhold_real_text:
            scored.records[decisions.USED] = decisions.as_records(review.used)
        scored.checks += notes(
            "corrected", [*correction_notes(cases), *review.notes, *trust_notes(cases, judge)]
        )
        scored.checks += [
            *notes("participation", participation(scored.trials)),
            *_blanks(scored.trials),
        ]
        scored.facts |= {
            "judge": judge.describe(),
            "corrections": {"cases": sum(case.corrected for case in cases)} | review.counts,
            "uneven_review": review.uneven,
        }
        if cut := judge.describe().get("texts_cut"):
            plan.note("text_cut", f"The judge read only the first 256 tokens of {cut} objections.")


def _blanks(trials: Sequence[Trial]) -> Iterator[Check]:
    """The fields that were left blank, and the objections beyond those that count."""
    answered, finished = _fields_answered(trials), [trial for trial in trials if not trial.error]
    blanks = Counter(
        (t.predictor, field)
        for t in finished
        for field in sorted(answered[t.predictor] - _given(t))
    )
    for (name, field), count in blanks.items():
        text = f"{name} left its {field} blank in {count} trials, which count as failed there."
        yield Check("blank", "caution", text, [name])
    if long := sum(len(trial.prediction.objections or ()) > MAX_OBJECTIONS for trial in finished):
        text = f"{long} predictions list over five objections; the first five count."
        yield Check("long_lists", "note", text)
