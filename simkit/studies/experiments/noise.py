"""One experiment's scores, and what its sampling noise allows. Arms lie along the last axis."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from simkit.core.scoring import Metric
from simkit.seeds import derive_seed
from simkit.stats.verdicts import ALPHA
from simkit.studies.experiments.data import Outcome, Test

DRAWS = 400
MOST_DEALT = 10**9  # NumPy's limit
CRITICAL_Z = stats.norm.ppf(0.975)


def _picked(predicted: np.ndarray) -> np.ndarray:
    """The chance that each arm is chosen. Arms that tie for the highest value share it."""
    top = predicted == predicted.max(axis=-1, keepdims=True)
    return top / top.sum(axis=-1, keepdims=True)


def winner_rate(predicted: np.ndarray, real: np.ndarray) -> np.ndarray:
    """Whether the chosen arm did best. Any arm that tied for the best is right."""
    return (_picked(predicted) * (real == real.max(axis=-1, keepdims=True))).sum(axis=-1)


def regret(predicted: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The best arm's outcome minus the chosen arm's."""
    return _picked(predicted) @ (real.max() - real)


def pair_accuracy(predicted: np.ndarray, real: np.ndarray) -> np.ndarray:
    """The share of unequal pairs in the right order. A predicted tie gets half the credit."""
    first, second = np.triu_indices(real.shape[-1], 1)
    ours, theirs = (np.sign(side[..., first] - side[..., second]) for side in (predicted, real))
    return 0.5 + (ours * theirs).sum(axis=-1) / (2 * np.maximum(np.abs(theirs).sum(axis=-1), 1))


PER_TEST = (
    Metric(
        "winner_rate",
        "higher",
        winner_rate,
        bounds=(0, 1),
        description="How often the arm that was predicted to win really did best.",
    ),
    Metric(
        "regret",
        "lower",
        regret,
        bounds=(0, np.inf),
        description="The outcome that is lost by choosing the predicted winner over the real one.",
    ),
    Metric(
        "pair_accuracy",
        "higher",
        pair_accuracy,
        bounds=(0, 1),
        margin=0.03,
        description="The share of pairs of arms that are put in the right order.",
    ),
)


def is_decisive(test: Test) -> bool:
    """Whether the best arm beat each other one, at a two-sided p under 0.05."""
    best, *others = sorted(test.truth.values(), key=lambda arm: -arm.value)
    return all(_differ(best, arm) for arm in others)


def _differ(one: Outcome, other: Outcome) -> bool:
    """By Fisher's exact test for rates, and by a z test for means."""
    if not one.trials:
        return abs(one.value - other.value) > CRITICAL_Z * np.hypot(one.se, other.se)
    counts = [[arm.value * arm.trials, (1 - arm.value) * arm.trials] for arm in (one, other)]
    return stats.fisher_exact(np.round(counts)).pvalue < ALPHA


def head_start(test: Test, prediction: Mapping[str, float] | None) -> dict[str, float]:
    """What a prediction would score above a blind guess, if no arm really differed.

    An arm of 25 visitors seldom has a click, so it seldom wins. The successes are dealt out among
    the visitors at random, and means are drawn with their standard errors. Regret is unbiased.
    """
    se, trials = np.array([[arm.se, arm.trials] for arm in test.truth.values()]).T
    if not prediction or not np.ptp(trials if trials.all() else se):
        return {}
    rng, hits = np.random.default_rng(derive_seed(test.id)), round(test.values @ trials)
    if 0 < trials.sum() < MOST_DEALT:
        null = rng.multivariate_hypergeometric(np.ceil(trials).astype(int), hits, DRAWS) / trials
    else:
        null = rng.normal(0, se, (DRAWS, len(se)))
    predicted, scores = np.array([*prediction.values()]), (winner_rate, pair_accuracy)
    return {f.__name__: (f(predicted, null) - f(0 * predicted, null)).mean() for f in scores}


def _additive(test: Test) -> tuple[np.ndarray, np.ndarray]:
    """Each arm's outcome and its variance, as log odds for a rate, since its effects multiply."""
    value, se, trials = np.array([[a.value, a.se, a.trials] for a in test.truth.values()]).T
    if not trials.all():
        return value, se**2
    hits, misses = value * trials + 0.5, (1 - value) * trials + 0.5
    return np.log(hits / misses), 1 / hits + 1 / misses


def ceilings(tests: Iterable[Test], wanted: Container[str]) -> pd.DataFrame:
    """Each `wanted` case's expected scores for a predictor that knew every arm's true value.

    The true values are taken to be normal about their experiment's mean, with one variance for
    each outcome, fitted by DerSimonian and Laird's method. They are drawn from their posterior, and
    scored against what was observed.
    """
    alike, rows = defaultdict(list), []
    for test in tests:
        value, variance = _additive(test)
        is_rate = all(arm.trials for arm in test.truth.values())
        alike[test.stimulus.outcome, is_rate].append((test, value, variance))
    for own in alike.values():
        # A control that is given as exactly 0 must not take all the weight.
        least = max(np.mean([variance.mean() for *_, variance in own]) / 10, 1e-18)
        excess, reach = np.sum([_heterogeneity(y, np.maximum(v, least)) for _, y, v in own], axis=0)
        between = max(excess / reach, least * 1e-6)
        for test, value, variance in own:
            if test.id not in wanted:
                continue
            rng = np.random.default_rng(derive_seed(test.id))
            precision = 1 / (between + variance)
            centre = rng.normal(
                np.average(value, 0, precision), precision.sum() ** -0.5, (DRAWS, 1)
            )
            kept = between * precision
            true = rng.normal(centre + kept * (value - centre), np.sqrt(kept * variance))
            scores = {m.name: m.score(true, test.values).mean() for m in PER_TEST if m.score}
            rows.append({"case": test.id, **scores})
    return pd.DataFrame(rows).set_index("case")


def _heterogeneity(value: np.ndarray, variance: np.ndarray) -> tuple[float, float]:
    """Cochran's Q beyond what noise gives, and how fast it grows with the true variance."""
    weights = 1 / variance
    q = weights @ (value - np.average(value, 0, weights)) ** 2
    return q - (len(value) - 1), weights.sum() - (weights**2).sum() / weights.sum()
