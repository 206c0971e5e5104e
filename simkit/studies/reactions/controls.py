"""The permutation control, the contamination check, and the check on our paraphrases."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core.checks import Check, withheld_by
from simkit.core.context import Context
from simkit.core.plan import Plan
from simkit.core.predictors import Predictor
from simkit.core.scoring import Scored
from simkit.core.steps import Step
from simkit.core.trials import Job, Trial
from simkit.errors import AwaitingBatch, CapReached, ModelFailing, TrialFailed
from simkit.io.case_records import Case
from simkit.seeds import derive_seed
from simkit.studies.reactions.data.cutoffs import cutoff_of
from simkit.studies.reactions.data.originals import find_originals, post_fields
from simkit.studies.reactions.judging import score
from simkit.studies.reactions.metrics import LLMJudge, NLIJudge, score_reaction
from simkit.studies.reactions.metrics.judges import read_ahead
from simkit.studies.reactions.metrics.scores import pairs_to_judge

SHUFFLED = ("sentiment_brier", "objection_f1")
OTHERS, ACCOUNT = "other cases", "account"
SHUFFLES = 20
# These judges take time over each pair of objections, so each prediction meets fewer other cases.
FEWER_SHUFFLES = {LLMJudge: 1, NLIJudge: 3}

PROBE = """\
Here is the first half of the title of a real post on {platform}. Give the second half, word for \
word, and nothing else.

{half}"""
SHORTEST_TITLE = 6
RECALLED = 0.8
# A model that never saw a title may still guess a stock phrase now and then.
GUESSED = 0.02
# A case, its platform, and the title of its real post.
Title = tuple[str, str, str]


class Controls(Step):
    """What fails here is counted among the run's failures, and its main results still stand."""

    def jobs(self, plan: Plan) -> Sequence[Job]:
        """The check on wording comes later, since it would double what a case costs."""
        return plan.questioner.jobs([PROBER], _sampled(plan)[1], True)

    def measure(self, plan: Any, scored: Scored) -> None:
        stored, (originals, titles) = plan.stored, _sampled(plan)
        # Nobody reviews the pairs that a control makes, so both its sides get the judge alone.
        alone = score(scored.trials, plan, {}) if scored.facts["corrections"]["pairs"] else scored
        tables = {
            "probe": _probe(plan, titles),
            "wording_scores": _reworded(plan, alone, originals),
        }
        # Those need the model, and the permutation needs the text of the objections.
        kept = ["probe", "wording_scores", "wording"]
        if stored and stored.lacks_text:
            kept += ["shuffled_scores", "shuffle"]
        else:
            tables["shuffled_scores"] = _shuffled(plan, alone)
        tables |= {
            name: stored.table(name) for name in kept if stored and name in stored.table_names
        }
        scored.tables |= tables
        cutoff = plan.params.training_cutoff or cutoff_of(plan.model_info.name)
        sides = [_side(case.date, cutoff) for case in plan.cases.values()]
        scored.tables["cases"]["seen"] = sides
        if early := sides.count("before the cutoff"):
            text = f"{early} cases predate the model's training cutoff, so it may remember them."
            plan.note("before_cutoff", text, level="caution")


def _sampled(plan: Any) -> tuple[dict[str, Any], dict[str, Title]]:
    """The real posts behind the first cases, and the title of each that is long."""
    if not plan.models.main.info.digest or plan.forecast:
        return {}, {}
    first, are_real = plan.planned[: plan.params.control_cases], plan.study.case_set.threads
    sample = {name: plan.cases[name] for name in first if name in plan.cases}
    originals = {} if are_real else find_originals(list(sample.values()))
    return originals, {
        name: (name, sample[name].platform, post.title)
        for name, post in (sample if are_real else originals).items()
        if len(post.title.split()) >= SHORTEST_TITLE
    }


def _side(date: Any, cutoff: Any) -> str:
    if not (date and cutoff):
        return "not known"
    return "after the cutoff" if date > cutoff else "before the cutoff"


def doubts(scored: Scored) -> Iterator[Check]:
    """Whether more titles were recalled than guessing would explain."""
    if len(probe := scored.table("probe")) and stats.summarize(probe).at[0, "low"] > GUESSED:
        text = (
            f"The model completed {probe['value'].sum():.0f} of {len(probe)} real titles. It has "
            "memorised posts (contamination), so its scores flatter it."
        )
        yield Check("memorised", "leak", text)


def tables(scored: Scored, failed: Sequence[Check]) -> dict[str, pd.DataFrame]:
    """Each predictor against itself on other cases, and on our paraphrase of the posts."""
    made = {}
    for name, measured, against in [
        ("shuffle", "shuffled_scores", OTHERS),
        ("wording", "wording_scores", ACCOUNT),
    ]:
        if len(scores := scored.table(measured)):
            parts = [
                stats.contrast(rows, against, scored.margins)
                for _, rows in scores.groupby("of", sort=False)
            ]
            made[name] = withheld_by(failed, stats.combine(parts))
    return {name: made.get(name, scored.table(name)) for name in ("shuffle", "wording")}


def _attempts(plan: Plan, control: str) -> Callable[[str, Callable[[], float]], float]:
    """Gives a case's measurement, or NaN. A model that cannot answer is asked no more."""
    given_up: list[str] = []

    def attempt(case: str, measure: Callable[[], float]) -> float:
        try:
            if not given_up:
                return measure()
            cause = given_up[0]
        except AwaitingBatch:
            return math.nan  # so that all ask in one round, for which the run then stops
        except (TrialFailed, ModelFailing, CapReached) as error:
            cause = str(error)
            given_up.extend([] if isinstance(error, TrialFailed) else [cause])
        plan.failures.append(Trial(case, control, 0, error=cause))
        return math.nan

    return attempt


def _shuffled(plan: Plan, scored: Scored) -> pd.DataFrame:
    """Each predictor's scores, and its scores against other cases' truth.

    The other cases are of the same platform, and each serves equally often, so that one answer
    given to every case gains exactly nothing.
    """
    judge, attempt, parts = plan.scorer.judge, _attempts(plan, "the permutation control"), []
    trials = {(t.predictor, t.case, t.seed): t.prediction for t in scored.trials}
    finished = scored.scores.query(
        "metric in @SHUFFLED and status == 'ok' and predictor not in @plan.study.controls"
    )
    for (metric, name), rows in finished.groupby(["metric", "predictor"], sort=False):
        judged = metric == "objection_f1"
        shifts = FEWER_SHUFFLES.get(type(judge), SHUFFLES) if judged else SHUFFLES
        others = _others([plan.cases[case] for case in rows["case"].unique()], shifts)
        rows = rows[rows["case"].isin(others.keys())]
        unused = {"sentiment" if judged else "objections": None}
        made = [
            (row.case, trials[name, row.case, row.seed].model_copy(update=unused))
            for row in rows.itertuples()
        ]
        read_ahead(
            judge,
            pairs_to_judge((o, guess.objections) for case, guess in made for o in others[case]),
        )
        values = [
            attempt(case, partial(_mean_score, guess, others[case], judge, metric))
            for case, guess in made
        ]
        parts += [rows.assign(of=name), rows.assign(of=name, predictor=OTHERS, value=values)]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _mean_score(prediction: Any, cases: Sequence[Case], judge: Any, metric: str) -> float:
    scores = [score_reaction(prediction, case.truth, judge, case.subject)[0] for case in cases]
    return sum(each[metric] for each in scores) / len(scores)


def _completes_title(post: Title, context: Context) -> float:
    platform, words = post[1], post[2].split()
    half, rest = words[: len(words) // 2], words[len(words) // 2 :]
    model = context.model.for_trial(0)  # runs with any seed share its replies
    model.calls = context.model.calls
    prompt = PROBE.format(platform=platform, half=" ".join(half))
    reply = model.write(prompt, max_tokens=4 * len(words), temperature=0)
    return float(_recalls(reply, " ".join(rest)))


PROBER = Predictor("the contamination check", _completes_title)


def _probe(plan: Plan, titles: Mapping[str, Title]) -> pd.DataFrame:
    """A score table: 1 where the model gave the rest of a real title from its first half."""
    attempt = _attempts(plan, PROBER.name)

    def completes(post: Title, context: Context) -> float:
        return attempt(post[0], partial(_completes_title, post, context))

    trials = plan.ask(replace(PROBER, function=completes), titles)
    plan.failures += [trial for trial in trials if trial.error]
    table = pd.DataFrame({"case": list(titles), "value": [t.prediction for t in trials]}).dropna()
    return table.assign(predictor="the model", metric="titles_recalled")


def _reworded(plan: Plan, scored: Scored, originals: Mapping[str, Any]) -> pd.DataFrame:
    """The baseline's and the leading predictor's scores on the real posts, and on ours."""
    leading = {plan.baseline, plan.primary and plan.primary[0]}
    predictors = [each for each in plan.predictors if each.name in leading and each.uses_model]
    stimuli = {
        name: plan.cases[name].model_copy(update=post_fields(thread)).as_stimulus()
        for name, thread in originals.items()
    }
    if not predictors or not stimuli:
        return pd.DataFrame()
    try:
        real = score(replace(plan.runner, runs=1)(predictors, stimuli, scored.trials), plan, {})
    except (CapReached, ModelFailing) as error:
        plan.failures += [
            Trial(case, "the check on wording", 0, error=str(error)) for case in stimuli
        ]
        return pd.DataFrame()
    plan.aside(real.trials, "in the check on wording")
    ours = scored.scores[scored.scores["case"].isin(list(stimuli)) & (scored.scores["seed"] == 0)]
    both = pd.concat(
        [
            real.scores.assign(of=real.scores["predictor"]),
            ours.assign(of=ours["predictor"], predictor=ACCOUNT),
        ]
    )
    both = both[both["metric"].isin(SHUFFLED)]
    return both[both.groupby("of")["predictor"].transform("nunique") == 2]


def _others(cases: Sequence[Case], shifts: int) -> Mapping[str, list[Case]]:
    """For each case, the next so many of its platform, in a seeded order that wraps around."""
    others = {}
    for platform in {case.platform for case in cases}:
        ring = sorted((c for c in cases if c.platform == platform), key=lambda c: derive_seed(c.id))
        for at, case in enumerate(ring if len(ring) > 1 else []):
            others[case.id] = (ring[at + 1 :] + ring[:at])[:shifts]
    return others


def _recalls(reply: str, rest: str) -> bool:
    """Whether nearly all the words of `rest` stand in the reply, in order and side by side."""
    ours, real = (re.findall(r"\w+", text.lower()) for text in (reply, rest))
    longest = SequenceMatcher(None, ours, real, autojunk=False).find_longest_match().size
    return longest >= max(3, RECALLED * len(real))
