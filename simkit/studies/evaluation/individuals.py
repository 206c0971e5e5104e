"""With matched people: how well each person's own answers are predicted, and by what baselines."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from simkit.core.steps import FOLDS
from simkit.io.questionnaire.answers import Item
from simkit.stats.verdicts import reading
from simkit.studies.evaluation.population import Answers, means, patterns
from simkit.studies.people.predictors.baselines import profile_design, ridge_answer

MAX_GUESSES = 31


def credit(ordered: Any, guess: np.ndarray, real: np.ndarray) -> np.ndarray:
    """Each answer's accuracy, or NaN where either side has none."""
    right = np.where(ordered, (1 - np.abs(guess - real)).clip(min=0), guess == real)
    return np.where(np.isfinite(guess) & np.isfinite(real), right, np.nan)


def _candidates(item: Item, real: np.ndarray) -> np.ndarray:
    """People × the answers that a baseline may give: the credit that each would earn."""
    guesses = np.unique(given := real[np.isfinite(real)])
    if item.points and len(guesses) > MAX_GUESSES:
        guesses = np.quantile(given, np.linspace(0, 1, MAX_GUESSES), method="nearest")
    return credit(bool(item.points), guesses, real[:, None])


def commonest(human: Answers) -> np.ndarray:
    """The credits of the one answer that is most accurate: the mode or, on a scale, the median."""
    tables = map(_candidates, human.items, human.values.T)
    return np.column_stack([own[:, means(own, human.weights[:1]).argmax()] for own in tables])


def demographics(human: Answers, profile: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """The credits of the answer that a cross-fitted ridge regression expects to be best."""
    design = profile_design(profile).assign(constant=0.0)
    order, found = rng.permutation(len(profile)), np.full(human.values.shape, np.nan)
    first, pattern = patterns(np.isfinite(human.values))
    for kind, column in enumerate(first):  # questions that the same people answered are one fit
        people = order[np.isfinite(human.values[order, column])]
        together = np.flatnonzero(pattern == kind).tolist()
        tables = [_candidates(human.items[at], human.values[people, at]) for at in together]
        folds = np.arange(len(people)) % FOLDS
        expected = ridge_answer(design.iloc[people], np.hstack(tables), folds)
        ends = np.cumsum([table.shape[1] for table in tables])[:-1]
        parts = np.split(expected.reshape(len(people), -1), ends, axis=1)
        for at, table, own in zip(together, tables, parts, strict=True):
            found[people, at] = table[np.arange(len(people)), own.argmax(axis=1)]
    return found


def correlations(human: Answers, twins: Answers) -> np.ndarray:
    """Replicates × items. Twins answer only where people did. One that never varies scores 0."""
    if (np.isfinite(human.values) != np.isfinite(twins.values)).any():
        human = replace(human, values=np.where(np.isfinite(twins.values), human.values, np.nan))
    products = means(human.design * twins.design, human.weights)
    both = (products - human.moments[0] * twins.moments[0]) @ human.belongs
    real, ours = human.variances, twins.variances
    return np.where(real > 1e-12, np.where(ours > 1e-12, both / np.sqrt(ours * real), 0), np.nan)


def agreement(real: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """Of the people who have both answers: how many agree, how many would by chance, and all."""
    both = np.isfinite(real) & np.isfinite(ours)
    codes, answers = pd.factorize(np.r_[real[both], ours[both]])
    theirs, own = (np.bincount(side, minlength=len(answers)) for side in np.split(codes, 2))
    return np.array([(real == ours)[both].sum(), theirs @ own / max(both.sum(), 1), both.sum()])


def kappa(human: Answers, twins: Answers) -> float:
    """Cohen's κ between the twins' answers and their people's, pooled over the items."""
    same, by_chance, count = np.sum([*map(agreement, human.values.T, twins.values.T)], axis=0)
    return (same - by_chance) / (count - by_chance) if count > by_chance else 0.0


def over_questions(values: np.ndarray, items: Sequence[Item], n: float) -> dict[str, Any]:
    """The mean of replicates × items, as a reading that resamples questions as well as people.

    Questions are left out one at a time (the jackknife), each with all its boxes. The degrees of
    freedom of the two variances are joined as Welch's are.
    """
    questions = np.array([item.question for item in items])[kept := np.isfinite(values[0])]
    values, count = values[:, kept], len(set(questions))
    mean = values.mean(axis=1)
    of_people = mean[1:].var() * (n + 1) / max(n - 1, 1) + 1 / (n + 1) ** 2
    without = [values[0, questions != name].mean() for name in np.unique(questions) if count > 1]
    of_questions = np.var(without or [0]) * (count - 1)
    error = math.sqrt(of_people + of_questions)
    freedom = error**4 / (of_people**2 / max(n - 1, 1) + of_questions**2 / max(count - 1, 1))
    wide, narrow = (stats.t.interval(level, freedom, mean[0], error) for level in (0.95, 0.9))
    p = 2 * stats.t.sf(abs(mean[0]) / error, freedom)
    # More people narrow only their own part, so no sample size is planned from this.
    return reading(mean[0], wide, narrow, p=p, n=round(n), questions=count)


def against(
    ours: np.ndarray, baseline: np.ndarray, items: Sequence[Item], weights: np.ndarray, n: float
) -> dict[str, Any]:
    """The measured part of a contrast of accuracy, from both sides' credits.

    Its `extremes` score the answers that the panel did not give as all wrong, and as all right.
    """
    blank = np.isnan(ours) & np.isfinite(baseline)
    gains = means(ours - baseline, weights)
    filled = (np.where(blank, fill, ours) for fill in (0, 1) if blank.any())
    extremes = [over_questions(means(each - baseline, weights), items, n) for each in filled]
    by_question = pd.Series(gains[0]).groupby([item.question for item in items]).mean()
    rates = {"failure_rate": blank.sum() / np.isfinite(baseline).sum(), "baseline_failure_rate": 0}
    wins = {"wins": int((by_question.round(12) > 0).sum()), "extremes": extremes}
    return over_questions(gains, items, n) | rates | wins
