"""Scores of predicted values against real ones. Arms lie along the last axis."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from simkit.core.metric import Metric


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


def _moments(rows: pd.DataFrame, weights: np.ndarray) -> Sequence[np.ndarray]:
    """The covariance of predicted and real effects, and their variances, or NaN for a constant."""
    x, y = (rows[name].to_numpy() for name in ("predicted", "real"))
    moments = [
        weights @ (a * b) - (weights @ a) * (weights @ b) for a, b in [(x, y), (x, x), (y, y)]
    ]
    return moments if min(np.ptp(x), np.ptp(y)) > 1e-9 else [np.full(len(weights), np.nan)] * 3


def effect_correlation(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """Pearson's r between predicted and real effects."""
    both, ours, real = _moments(rows, weights)
    return both / np.sqrt(ours * real)


def effect_slope(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """Of real on predicted effects. Under 1, the predicted ones are too large."""
    both, ours, _ = _moments(rows, weights)
    return both / ours


def effect_rmse(rows: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
    """The root mean square error of the effects."""
    return np.sqrt(weights @ ((rows["predicted"] - rows["real"]) ** 2).to_numpy())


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
_POOLED: dict = {"estimator": "pooled", "can_lead": False}
OF_EFFECTS = (
    Metric(
        "effect_correlation",
        "higher",
        effect_correlation,
        margin=0.1,
        chance=0,
        description="Pearson's r between the predicted and the real effects.",
        **_POOLED,
    ),
    Metric(
        "effect_slope",
        None,
        effect_slope,
        description="Real effects regressed on predicted ones. 1 is best; under 1, they are too "
        "large.",
        **_POOLED,
    ),
    Metric(
        "effect_rmse",
        "lower",
        effect_rmse,
        label="effect RMSE",
        description="The root mean square error of the predicted effects.",
        **_POOLED,
    ),
)
