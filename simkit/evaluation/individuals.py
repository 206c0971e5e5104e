"""With matched people: how well each person's own answers are predicted, and by what baselines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from simkit.evaluation.population import Answers, cells, shares_of
from simkit.evaluation.scales import MAX_OPTIONS, NO_ANSWER, Question
from simkit.stats.pooled import paired_reading
from simkit.studies.people.data.records import FOLDS
from simkit.studies.people.metrics import pooled
from simkit.studies.people.metrics.answers import credit_table
from simkit.studies.people.predictors.points import profile_design, ridge_answer


def _credit(question: Question) -> np.ndarray:
    return credit_table(len(question.options), question.ordered)


def commonest(human: Answers) -> list[np.ndarray]:
    """For everyone, the one answer that is most accurate: the mode or, on a scale, the median."""
    return [
        np.full_like(codes, (_credit(question) @ shares[0]).argmax())
        for question, codes, shares in zip(human.questions, human.codes, human.shares, strict=True)
    ]


def demographics(
    human: Answers, profile: pd.DataFrame, rng: np.random.Generator
) -> list[np.ndarray]:
    """The answer that ridge regression on the profile expects to be most accurate, cross-fitted."""
    categories = profile.select_dtypes(exclude="number")
    common = {name: c.value_counts().index[:MAX_OPTIONS] for name, c in categories.items()}
    kept = {name: categories[name].where(categories[name].isin(common[name])) for name in common}
    design = profile_design(profile.assign(**kept)).assign(constant=0.0)
    order = rng.permutation(len(profile))
    found = [np.full_like(codes, NO_ANSWER) for codes in human.codes]
    alike: dict[bytes, list[int]] = {}  # questions that the same people answered are fitted at once
    for at, codes in enumerate(human.codes):
        alike.setdefault((codes >= 0).tobytes(), []).append(at)
    for together in alike.values():
        people = order[human.codes[together[0]][order] >= 0]
        credits = [_credit(human.questions[at])[human.codes[at][people]] for at in together]
        folds = np.arange(len(people)) % FOLDS
        expected = ridge_answer(design.iloc[people], np.hstack(credits), folds)
        ends = np.cumsum([each.shape[1] for each in credits])
        for at, own in zip(together, np.split(expected, ends[:-1], axis=1), strict=True):
            found[at][people] = own.argmax(axis=1)
    return found


@dataclass(frozen=True)
class Guesses:
    """One predictor's option for each question and person."""

    human: Answers
    codes: Sequence[np.ndarray]

    def credits(self) -> np.ndarray:
        """People × questions: each answer's accuracy, or NaN where either side has none."""
        sides = zip(self.human.questions, self.codes, self.human.codes, strict=True)
        return np.column_stack(
            [
                np.where((ours >= 0) & (real >= 0), _credit(question)[ours, real], np.nan)
                for question, ours, real in sides
            ]
        )

    def correlations(self) -> np.ndarray:
        """Replicates × questions. A prediction that never varies has none."""
        weights, found = np.asfortranarray(self.human.weights), []
        for question, *sides in zip(
            self.human.questions, self.codes, self.human.codes, strict=True
        ):
            both = (np.array(sides) >= 0).all(axis=0)
            pairs, seen = np.unique(np.array(sides)[:, both], axis=1, return_inverse=True)
            cell = np.full(len(sides[0]), NO_ANSWER)
            cell[both] = seen
            shares = shares_of(cell, pairs.shape[1], weights)
            found.append(pooled.correlation(cells(question, *pairs), shares))
        return np.column_stack(found)


def accuracies(credits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Replicates × questions."""
    return weights @ np.nan_to_num(credits) / (weights @ np.isfinite(credits).astype(float))


def against(ours: np.ndarray, baseline: np.ndarray, human: Answers) -> dict[str, object]:
    """The measured part of a contrast of accuracy, from both sides' credits.

    Its `extremes` score the answers that the panel left blank as all wrong, and as all right.
    """
    blank = np.isnan(ours) & np.isfinite(baseline)

    def paired(own: np.ndarray) -> dict[str, object]:
        sides = own, np.where(np.isnan(own), np.nan, baseline)
        means = np.array([accuracies(side, human.weights).mean(axis=1) for side in sides])
        return paired_reading(means, len(own), round(human.size), 1.0)

    extremes = [paired(np.where(blank, fill, ours)) for fill in (0, 1)] if blank.any() else []
    rates = {"failure_rate": blank.sum() / np.isfinite(baseline).sum(), "baseline_failure_rate": 0}
    return paired(ours) | rates | {"extremes": extremes}
