"""What the experiments' own sampling noise allows: a ceiling, and which tests were decisive."""

from collections import defaultdict
from collections.abc import Container, Iterable

import numpy as np
import pandas as pd
from scipy import stats

from simkit.seeds import derive_seed
from simkit.studies.experiments.data import Test
from simkit.studies.experiments.metrics import PER_TEST

DRAWS = 400
CRITICAL_Z = stats.norm.ppf(0.975)


def is_decisive(test: Test) -> bool:
    """Whether the best arm beat each other one, at a two-sided p under 0.05."""
    best, *others = sorted(test.truth.values(), key=lambda arm: -arm.value)
    return all(best.value - arm.value > CRITICAL_Z * np.hypot(best.se, arm.se) for arm in others)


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
