"""Testing readers and judges on labelled, simulated text, and choosing the better of each."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from sklearn.metrics import cohen_kappa_score

from simkit.core.context import Context
from simkit.core.plan import Plan
from simkit.core.predictors import Predictor
from simkit.errors import CacheMiss
from simkit.io.cases import load_cases
from simkit.settings import shipped
from simkit.studies.reactions.data.predictions import SIDES
from simkit.studies.reactions.metrics.judges import LLMJudge, NLIJudge
from simkit.studies.reactions.predictors.crowd import CLASSIFIER, OWN, read_stances

# The classifier reaches this on real comments, where it is known to be good enough.
GOOD_KAPPA = 0.5
# A model that is no better than this on the first few cases is asked no more.
FIRST_CASES, HOPELESS = 3, 0.2


def kappa(labels: Sequence[Any], read: Sequence[Any]) -> float:
    """Cohen's κ, in which a failure to answer is a wrong answer."""
    return float(cohen_kappa_score(list(map(str, labels)), list(map(str, read))))


def side_of(shares: dict[str, float]) -> str:
    """The likeliest stance: for, against or neutral."""
    return max(SIDES, key=lambda side: shares[SIDES[side]])


def _audited(plan: Plan, name: str, asker: Predictor, labels: str) -> tuple[float, int]:
    """The κ of what it answers for each case's rows of that set, and how many rows it was given."""
    table = pd.read_csv(shipped() / f"cases/audit/{name}.csv")
    posts = {case.id: case for case in load_cases(shipped() / "cases/dev")}
    cases = [(case, (posts[case], rows)) for case, rows in table.groupby("case", sort=False)]
    answers: list[Any] = []
    for part in (cases[:FIRST_CASES], cases[FIRST_CASES:]):
        trials = plan.ask(asker, dict(part))
        for trial, (_, (_, rows)) in zip(trials, part, strict=True):
            answers += trial.prediction or [None] * len(rows)
        agreement = kappa(table[labels][: len(answers)], answers)
        if agreement < HOPELESS and any(trial.calls for trial in trials):
            break
    return agreement, len(answers)


def _read(given: Any, context: Context) -> list[str]:
    post, rows = given
    return list(map(side_of, read_stances(post.as_stimulus(), list(rows["comment"]), context)))


def audit_reader(plan: Plan, reader: str, models: Sequence[str | None]) -> tuple[float, int]:
    """The reader's κ on the labelled comments, and their number. Among models, it is the worst."""
    askers = (Predictor("audit", _read, model=m, settings={"reader": reader}) for m in models)
    return min(_audited(plan, "comments", asker, "stance") for asker in askers)


def better_reader(plan: Plan, models: Sequence[str | None]) -> str:
    """Each crowd's own model, if all of them pass the audit and beat the classifier."""
    try:
        agreement = audit_reader(plan, OWN, models)[0] if models else 0
    except CacheMiss:
        return CLASSIFIER
    passes = agreement >= GOOD_KAPPA and agreement > audit_reader(plan, CLASSIFIER, [None])[0]
    return OWN if passes else CLASSIFIER


def _judging(judge_of: Callable[[Context], Any]) -> Predictor:
    def matches(given: Any, context: Context) -> list[int]:
        (post, rows), judge = given, judge_of(context)
        pairs = zip(rows["predicted"], rows["true"], strict=True)
        likeness = (judge.likeness([ours], [true], post.subject)[0, 0] for ours, true in pairs)
        return [int(each >= judge.threshold) for each in likeness]

    return Predictor("audit", matches)


def better_judge(plan: Plan) -> str:
    """The run's model, if it is open, passes the audit and beats the NLI judge."""
    is_needed = not plan.study.sealing and any(c.truth.objections for c in plan.cases.values())
    if not (is_needed and plan.models.main.info.digest):
        return "nli"

    def llm(context: Context) -> LLMJudge:
        judge = LLMJudge(context.model)
        judge.model.calls = context.model.calls
        return judge

    try:
        agreement = _audited(plan, "pairs", _judging(llm), "match")[0]
    except CacheMiss:
        return "nli"
    passes = agreement >= GOOD_KAPPA
    if passes and agreement > _audited(plan, "pairs", _judging(lambda _: NLIJudge()), "match")[0]:
        plan.note(
            "chosen", f"The run's model judges objections: its κ in the audit is {agreement:.2f}."
        )
        return "llm"
    return "nli"
