"""Cross-fitted baselines that give one number a person, for the published table."""

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import PredefinedSplit, cross_val_predict

PENALTIES = np.logspace(1, 5, 9)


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
