"""Correcting a predictor's probabilities with what other people answered."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from simkit.stats.shares import Unpicked, is_rare, with_fixed

MIN_OTHERS = 10
FLOOR = 1e-4
SLOPE_SD = 1.0
SHIFT_SD = 1.0
# What one poll weighs against the priors. All weigh the same, so that no large one dominates.
PEOPLE_A_POLL = 10


def fit_correction(
    probabilities: np.ndarray, answers: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Learns one slope on the log odds, and a shift for each option, from people × options.

    `answers` are the options' positions, or rows of counts. Weak priors hold the slope near 1 and
    the mean prediction near equal probabilities. The slope cannot turn negative: it may silence a
    predictor, never invert it.
    """
    logs = np.log(np.maximum(probabilities, FLOOR))
    centre = logs.mean(axis=0)
    chosen = answers if np.ndim(answers) == 2 else np.eye(probabilities.shape[1])[answers]

    def logits(theta: np.ndarray, of: np.ndarray) -> np.ndarray:
        return theta[0] * (of - centre) + theta[1:]

    def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = log_softmax(logits(theta, logs), axis=1)
        errors = np.exp(fitted) * chosen.sum(axis=1, keepdims=True) - chosen
        pulled = np.r_[(theta[0] - 1) / SLOPE_SD, theta[1:] / SHIFT_SD]
        gradient = np.r_[(errors * (logs - centre)).sum(), errors.sum(axis=0)]
        gradient += np.r_[pulled[0] / SLOPE_SD, pulled[1:] / SHIFT_SD]
        return -(fitted * chosen).sum() + pulled @ pulled / 2, gradient

    start = np.r_[1.0, np.zeros(len(centre))]
    theta = minimize(loss, start, jac=True, bounds=[(0, None)] + [(None, None)] * len(centre)).x
    return lambda new: softmax(logits(theta, np.log(np.maximum(new, FLOOR))), axis=-1)


def fit_share_correction(
    predicted: Sequence[Mapping[str, float]], real: Sequence[Mapping[str, float]]
) -> Callable[[Mapping[str, float]], dict[str, float]]:
    """Learns to correct predicted shares, from polls whose real shares are known.

    Options that `MIN_OTHERS` polls share get `fit_correction`. Any others get only a slope, which
    sharpens or flattens them (temperature scaling), and is fitted on all the polls. The slope
    passes over an option that nobody picks, as shown by its name or by the predictor's record of
    being right that an option is rare.
    """
    unpicked, both = Unpicked(real), list(zip(predicted, real, strict=True))
    rare = [(b[o], len(b)) for a, b in both for o in b if is_rare(a[o], len(b))]
    knows_rare = len(rare) >= MIN_OTHERS and is_rare(*np.mean(rare, axis=0))

    def set_aside(shares: Mapping[str, float]) -> dict[str, float]:
        fixed = {o: p for o, p in shares.items() if knows_rare and is_rare(p, len(shares))}
        fixed |= unpicked.among(shares)
        return fixed if len(shares) - len(fixed) > 1 else {}

    alike: dict[tuple[str, ...], list[tuple[list[float], list[float]]]] = {}
    for ours, theirs in both:
        pair = [ours[key] for key in theirs], [PEOPLE_A_POLL * theirs[key] for key in theirs]
        alike.setdefault(tuple(theirs), []).append(pair)
    polls = {options: np.array(pairs).swapaxes(0, 1) for options, pairs in alike.items()}
    fits = {key: fit_correction(*own) for key, own in polls.items() if len(own[0]) >= MIN_OTHERS}
    picked = [np.array([(a[o], b[o]) for o in b if o not in set_aside(a)]).T for a, b in both]

    def scaled(shares: np.ndarray, slope: float) -> np.ndarray:
        return log_softmax(slope * np.log(np.maximum(shares, FLOOR)), axis=-1)

    def loss(slope: float) -> float:
        fit = PEOPLE_A_POLL * sum(scaled(ours, slope) @ theirs for ours, theirs in picked)
        return ((slope - 1) / SLOPE_SD) ** 2 / 2 - fit

    slope = minimize_scalar(loss, bounds=(0, 20)).x

    def correct(shares: Mapping[str, float]) -> dict[str, float]:
        given, fit = np.array(list(shares.values())), fits.get(tuple(shares))
        corrected = fit(given) if fit else np.exp(scaled(given, slope))
        by_option = dict(zip(shares, corrected.tolist(), strict=True))
        return by_option if fit else with_fixed(by_option, set_aside(shares))

    return correct
