"""The metrics of the reaction study."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from operator import attrgetter

import pandas as pd

from simkit.core.estimators import Rank
from simkit.core.scoring import Metric, Scored
from simkit.io.case_records import MAX_OBJECTIONS, Case, Truth
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.metrics.judges import Judge, Pair, match


def _share(name: str, description: str, label: str = "") -> Metric:
    return Metric(name, "higher", label=label, bounds=(0, 1), description=description)


def _ranked(field: str, by: str) -> Metric:
    return Metric(
        f"{field}_rho",
        "higher",
        attrgetter(field),
        label=f"{field} correlation",
        bounds=(-1, 1),
        margin=0.1,
        estimator="rank",
        description=f"How well posts are ranked by {by} (Spearman's ρ).",
    )


METRICS = (
    _share("sentiment_accuracy", "How often the likeliest of three sentiments is the real one."),
    Metric(
        "sentiment_brier",
        "lower",
        label="sentiment Brier score",
        bounds=(0, 2),
        description="The squared error of the probabilities of three sentiments.",
    ),
    _share("objection_recall", "The share of the real objections that were predicted."),
    _share("objection_precision", "The share of the predicted objections that were really made."),
    _share("objection_f1", "The harmonic mean of objection recall and precision.", "objection F1"),
    _ranked("support", "the share of comments in favour"),
    _ranked("magnitude", "the size of their response"),
    _ranked("polarization", "how divided their comments are"),
)


@dataclass(frozen=True)
class WithinTopic(Rank):
    """A post's topic alone predicts much of its score, so ρ is given within topics too."""

    def rows(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        ranks = scored.ranks.query("metric == 'magnitude_rho'")
        ranks = ranks.assign(**ranks[["platform", "topic"]].astype(object).fillna(""))
        ranks = ranks if ranks["topic"].nunique() > 1 else ranks[:0]
        groups = ranks["platform"].astype(str) + "/" + ranks["topic"].astype(str)
        return ranks.assign(platform=groups, metric=metrics[0].name)


WITHIN_TOPIC = Metric(
    "magnitude_rho_within_topic",
    None,
    label="magnitude correlation within topic",
    estimator=WithinTopic(),
    description="The same, among posts on one topic. Higher is better; it gets no verdict.",
)
# The field of a prediction that each metric scores.
FIELD_OF = {m.name: m.name.partition("_")[0].replace("objection", "objections") for m in METRICS}
RANKED = {m.name: FIELD_OF[m.name] for m in METRICS if m.estimator == Rank()}


def accuracy(sentiment: Mapping[str, float], true: str) -> float:
    """1 if the likeliest label is right. A tie gets the credit that a guess would expect."""
    best = [label for label, p in sentiment.items() if p >= max(sentiment.values()) - 1e-12]
    return (true in best) / len(best)


def brier(sentiment: Mapping[str, float], true: str) -> float:
    """Squared error, summed over the three labels: 0 is perfect, 2/3 is guessing, 2 is worst."""
    return sum((p - (label == true)) ** 2 for label, p in sentiment.items())


def objection_scores(matched: int, predicted: int, true: int) -> dict[str, float]:
    """Silence is right only where nobody objected, so no predictor can choose its cases by it."""
    if not predicted and not true:
        return {"objection_precision": 1.0, "objection_f1": 1.0}
    recall = {"objection_recall": matched / true} if true else {}
    precision = matched / predicted if predicted else 0.0
    f1 = 2 * matched / (predicted + true)
    return recall | {"objection_precision": precision, "objection_f1": f1}


def metrics_for(truth: Truth) -> list[str]:
    """The metrics whose truth this case has. Recall needs an objection to find."""
    known = [name for name, field in FIELD_OF.items() if getattr(truth, field) is not None]
    return [name for name in known if truth.objections or name != "objection_recall"]


def pairs_to_judge(lists: Iterable[tuple[Case, Sequence[str] | None]]) -> Iterator[Pair]:
    """The pairs that scoring each list of objections against its case will put to a judge."""
    for case, listed in lists:
        true = case.truth.objections or ()
        yield from product((listed or ())[:MAX_OBJECTIONS], true, [case.subject])


def score_reaction(
    prediction: Reaction, truth: Truth, judge: Judge, subject: str = ""
) -> tuple[dict[str, float], list[tuple[int, int]]]:
    """The scores for the fields that both have, and which objections matched."""
    scores, pairs = {}, []
    if prediction.sentiment and truth.sentiment:
        scores["sentiment_accuracy"] = accuracy(prediction.sentiment, truth.sentiment)
        scores["sentiment_brier"] = brier(prediction.sentiment, truth.sentiment)
    if prediction.objections is not None and truth.objections is not None:
        listed = prediction.objections[:MAX_OBJECTIONS]
        pairs = match(listed, truth.objections, judge, subject)
        scores |= objection_scores(len(pairs), len(listed), len(truth.objections))
    return scores, pairs
