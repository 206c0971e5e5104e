"""Correcting a predictor's odds with what other people answered."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

MIN_OTHERS = 10
FLOOR = 1e-4
SLOPE_SD = 1.0
SHIFT_SD = 1.0


def fit_correction(odds: np.ndarray, answers: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Learns one slope on the log odds, and a shift for each option, from people × options.

    `answers` are the options' positions. Weak priors hold the slope near 1 and the mean prediction
    near even odds, and the slope cannot turn negative: it may silence a predictor, never invert it.
    """
    logs = np.log(np.maximum(odds, FLOOR))
    centre = logs.mean(axis=0)
    chosen = np.eye(odds.shape[1])[answers]

    def logits(theta: np.ndarray, of: np.ndarray) -> np.ndarray:
        return theta[0] * (of - centre) + theta[1:]

    def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = log_softmax(logits(theta, logs), axis=1)
        errors = np.exp(fitted) - chosen
        pulled = np.r_[(theta[0] - 1) / SLOPE_SD, theta[1:] / SHIFT_SD]
        gradient = np.r_[(errors * (logs - centre)).sum(), errors.sum(axis=0)]
        gradient += np.r_[pulled[0] / SLOPE_SD, pulled[1:] / SHIFT_SD]
        return -(fitted * chosen).sum() + pulled @ pulled / 2, gradient

    start = np.r_[1.0, np.zeros(len(centre))]
    theta = minimize(loss, start, jac=True, bounds=[(0, None)] + [(None, None)] * len(centre)).x
    return lambda new: softmax(logits(theta, np.log(np.maximum(new, FLOOR))), axis=-1)
