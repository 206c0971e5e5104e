"""What you get with no LLM, from other people's answers."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM

from simkit.core.context import Context
from simkit.core.predictors import predictor
from simkit.errors import TrialFailed
from simkit.studies.people.data import Example, Question

# Normal priors on the log odds, fixed beforehand: for a category or two sds of a number, and
# for the intercept. They keep the fit finite where a rare category predicts perfectly.
PRIOR_SD = 0.5
INTERCEPT_SD = 5.0

PENALTIES = np.logspace(1, 5, 9)


@predictor(uses_model=False, uses_answers=True)
def marginal(question: Question, context: Context) -> dict[str, float]:
    """The shares of other people's answers, with half an answer added to each option."""
    counts = context.fitted(_counts)
    total = counts.total() + len(question.options) / 2
    return {option: (counts[option] + 0.5) / total for option in question.options}


@predictor(uses_model=False, uses_answers=True)
def regression(question: Question, context: Context) -> dict[str, float]:
    """Ridge logistic regression on the facts that the prompts state, one fit for each option."""
    probabilities = context.fitted(_fit)(question)
    return dict(zip(question.options, probabilities / probabilities.sum(), strict=True))


def _counts(examples: Sequence[Example]) -> Counter[str]:
    if not examples:
        raise TrialFailed("There are no other clusters of people to learn from.")
    return Counter(example.answer for example in examples)


def _fit(examples: Sequence[Example]) -> Callable[[Question], np.ndarray]:
    _counts(examples)  # there must be some
    seen: dict[str, list[float]] = {}
    for example in examples:
        for name, value in example.question.features.items():
            if not isinstance(value, str):
                seen.setdefault(name, []).append(value)
    scales = {name: (np.mean(v), 2 * np.std(v) or 1.0) for name, v in seen.items()}

    def scaled(question: Question) -> dict[str, float | str]:
        """A missing number stands at the mean, and an outlier at three sds."""
        row: dict[str, float | str] = {}
        for name, value in question.features.items():
            if isinstance(value, str):
                row[name] = value
            elif name in scales:
                row[name] = max(-1.5, min(1.5, (value - scales[name][0]) / scales[name][1]))
        return row | {"": 1.0}

    encoder = DictVectorizer(sparse=False)
    design = encoder.fit_transform([scaled(example.question) for example in examples])
    sds = np.where(encoder.get_feature_names_out() == "", INTERCEPT_SD, PRIOR_SD)
    answers = np.array([example.answer for example in examples])
    weights = []
    for option in examples[0].question.options:
        model = GLM((answers == option).astype(float), design, Binomial())
        with warnings.catch_warnings(action="ignore"):  # it warns at a gradient near 1e-5
            weights.append(model.fit_regularized(alpha=sds**-2 / len(design), L1_wt=0).params)
    return lambda question: expit(np.array(weights) @ encoder.transform([scaled(question)])[0])


def median_answer(answers: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """The median of the other folds' answers."""
    medians = {fold: np.median(answers[folds != fold]) for fold in set(folds)}
    return np.array([medians[fold] for fold in folds])


def profile_design(profiles: pd.DataFrame) -> pd.DataFrame:
    """Categories as indicators, and numbers in sds, with a missing one at the mean."""
    figures = profiles.select_dtypes("number")
    scaled = ((figures - figures.mean()) / figures.std()).fillna(0.0)
    labels = profiles.drop(columns=figures.columns)
    return scaled.join(pd.get_dummies(labels, dtype=float)) if labels.size else scaled


def ridge_answer(design: pd.DataFrame, answers: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Ridge regression fitted on the other folds, which also choose its penalty."""
    ridge = RidgeCV(PENALTIES, gcv_mode="svd")
    return cross_val_predict(ridge, design.to_numpy(), answers, cv=PredefinedSplit(folds))
