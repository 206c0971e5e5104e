"""The per-case scores of the reaction study."""

from collections.abc import Mapping

from simkit.io.case_records import MAX_OBJECTIONS, Reaction, Truth
from simkit.studies.reactions.metrics.judges import Judge, match

DIRECTIONS = {
    "sentiment_accuracy": "higher",
    "sentiment_brier": "lower",
    "objection_recall": "higher",
    "objection_precision": "higher",
    "objection_f1": "higher",
}
FIELD_OF = {name: "sentiment" if "sentiment" in name else "objections" for name in DIRECTIONS}

# Rank correlations have no per-case score. Each ranks this field over the cases.
RANKED = {"magnitude_rho": "magnitude", "polarization_rho": "polarization"}


def likeliest(sentiment: Mapping[str, float]) -> list[str]:
    """The label with the highest probability, or all that tie for it."""
    return [label for label, p in sentiment.items() if p >= max(sentiment.values()) - 1e-12]


def accuracy(sentiment: Mapping[str, float], true: str) -> float:
    """1 if the likeliest label is right. A tie gets the credit that a guess would expect."""
    best = likeliest(sentiment)
    return (true in best) / len(best)


def brier(sentiment: Mapping[str, float], true: str) -> float:
    """Squared error, summed over the three labels: 0 is perfect, 2/3 is even odds, 2 is worst."""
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
    """The per-case metrics whose truth this case has."""
    sentiment = ["sentiment_accuracy", "sentiment_brier"] if truth.sentiment else []
    if truth.objections is None:
        return sentiment
    return [*sentiment, *objection_scores(0, 1, len(truth.objections))]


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
