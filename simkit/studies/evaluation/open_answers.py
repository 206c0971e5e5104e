"""Figures on the answers to an open question. No word of an answer leaves this module."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from simkit.stats.planning import null_delta_sd
from simkit.stats.separation import FITTING_NOISE, FOLDS

COLUMNS = ["predictor", "question", "n", "real_words", "synthetic_words", "real_sameness"]
COLUMNS += ["synthetic_sameness", "auc", "auc_low", "auc_high", "p", "own_person", "own_low"]
COLUMNS += ["own_high", "copied"]
MIN_ANSWERS, MOST_ANSWERS, LONG = 20, 2000, 8


def _sameness(vectors: Any) -> float:
    """The mean cosine between two different answers."""
    n, total = vectors.shape[0], np.asarray(vectors.sum(axis=0))
    return float(((total**2).sum() - vectors.power(2).sum()) / (n * (n - 1)))


def _separation(texts: pd.Series, is_synthetic: np.ndarray, people: np.ndarray) -> dict[str, float]:
    """The cross-validated AUC of a logistic regression. A twin shares its person's fold."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

    scores = cross_val_predict(
        LogisticRegression(class_weight="balanced"),
        TfidfVectorizer(token_pattern=r"\w+|[^\w\s]").fit_transform(texts),
        is_synthetic,
        groups=people,
        cv=StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0),
        method="decision_function",
    )
    ours, real = scores[is_synthetic], scores[~is_synthetic]
    auc = stats.mannwhitneyu(ours, real).statistic / (len(ours) * len(real))
    error = FITTING_NOISE * null_delta_sd(min(len(ours), len(real))) / 2
    low, high = np.clip(stats.norm.interval(0.95, auc, error), 0, 1)
    return {"auc": auc, "auc_low": low, "auc_high": high, "p": stats.norm.sf(auc, 0.5, error)}


def _own_person(real: Any, twins: Any) -> dict[str, float]:
    """The share of other people whose answer is further from a twin's than its own person's is."""
    similar = (twins @ real.T).toarray()
    shares = (
        np.sign(similar.diagonal()[:, None] - similar).sum(axis=1) / (len(similar) - 1) + 1
    ) / 2
    reach = stats.t.isf(0.025, len(shares) - 1) * np.hypot(stats.sem(shares), 1 / len(shares))
    ends = np.clip(shares.mean() + np.array([0, -reach, reach]), 0, 1)
    return dict(zip(["own_person", "own_low", "own_high"], ends, strict=True))


def figures(real: pd.Series, ours: pd.Series, matched: bool) -> dict[str, float]:
    """Compares two columns of answers, in which a twin has its person's index if `matched`.

    It is empty where a side has too few answers, or none of them has a word.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer

    if matched:
        real, ours = real.align(ours, join="inner")
    if (n := min(len(real), len(ours))) < MIN_ANSWERS:
        return {}
    copied = (ours.isin(real) & (ours.str.split().str.len() >= LONG)).mean()
    real, ours = (s.sample(min(len(s), MOST_ANSWERS), random_state=0) for s in (real, ours))
    texts = pd.concat([real, ours])
    is_synthetic = np.arange(len(texts)) >= len(real)
    try:
        vectors = TfidfVectorizer(stop_words="english").fit_transform(texts)
    except ValueError:
        return {}
    row = {"n": n, "copied": copied}
    for side, rows in {"real": ~is_synthetic, "synthetic": is_synthetic}.items():
        row[f"{side}_words"] = texts[rows].str.split().str.len().mean()
        row[f"{side}_sameness"] = _sameness(vectors[rows])
    row |= _own_person(vectors[~is_synthetic], vectors[is_synthetic]) if matched else {}
    return row | _separation(texts, is_synthetic, texts.index if matched else np.arange(len(texts)))
