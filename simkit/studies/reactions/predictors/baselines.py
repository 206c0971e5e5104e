"""What can be had with no language model, from the development cases."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.context import Context
from simkit.core.predictors import predictor
from simkit.core.regression import fit_text_ridge
from simkit.errors import TrialFailed
from simkit.io.case_records import MAX_OBJECTIONS, SENTIMENTS, Case, Stimulus
from simkit.llm import get_encoder
from simkit.studies.reactions.data.predictions import Reaction


@predictor(uses_model=False)
def dumb(stimulus: Stimulus, context: Context) -> Reaction:
    """Always mixed, with no objections and a middling score."""
    return Reaction(
        sentiment={"mixed": 1.0}, support=0.5, objections=(), magnitude=0.5, polarization=0.5
    )


@predictor(uses_model=False, uses_answers=True, setup=lambda model: get_encoder())
def base_rate(stimulus: Stimulus, context: Context) -> Reaction:
    """The development cases' shares of each sentiment, and their five most typical objections."""
    truths = [case.reaction for case in context.examples]
    # One pseudo-observation of each sentiment keeps an unseen one from being called impossible.
    counts = {label: 1 + sum(truth.sentiment == label for truth in truths) for label in SENTIMENTS}
    splits = [truth.polarization for truth in truths if truth.polarization is not None]
    shares = [truth.support for truth in truths if truth.support is not None]
    return Reaction(
        sentiment={label: count / sum(counts.values()) for label, count in counts.items()},
        support=float(np.mean(shares)) if shares else 0.5,
        objections=typical_objections(tuple(t.objections for t in truths if t.objections)),
        magnitude=0.5,
        polarization=float(np.mean(splits)) if splits else 0.5,
    )


@lru_cache(maxsize=4)
def typical_objections(by_case: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
    """The objections that together come closest in meaning to those of the other cases.

    They are picked one at a time, each for what it adds, so that near-repeats are passed over.
    """
    texts = [text for objections in by_case for text in objections]
    if len(texts) <= MAX_OBJECTIONS:
        return tuple(texts)
    case = np.repeat(np.arange(len(by_case)), [len(objections) for objections in by_case])
    vectors = get_encoder().embed(texts)
    closeness = np.where(case[:, None] == case, 0, vectors @ vectors.T)
    covered = np.zeros(len(texts))
    picked: list[int] = []
    for _ in range(MAX_OBJECTIONS):
        gain = np.maximum(closeness, covered).sum(axis=1)
        gain[picked] = -np.inf
        picked.append(int(gain.argmax()))
        covered = np.maximum(covered, closeness[picked[-1]])
    return tuple(texts[i] for i in picked)


@predictor(uses_model=False, uses_answers=True)
def text_regression(stimulus: Stimulus, context: Context) -> Reaction:
    """Ridge regressions on TF-IDF and topic, for the percentile of magnitude and for support."""
    row, fits = _table([stimulus]), context.fitted(_fit)
    return Reaction.model_validate(
        {field: float(np.clip(fit.predict(row)[0], 0, 1)) for field, fit in fits.items()}
    )


def _table(stimuli: list[Stimulus]) -> pd.DataFrame:
    rows = [(f"{post.title} {post.text}", f"{post.platform} {post.topic}") for post in stimuli]
    return pd.DataFrame(rows, columns=["text", "topic"])


def _fit(examples: Sequence[Case]) -> dict[str, Any]:
    """A model for each field that two or more examples have."""
    scores = pd.Series([case.truth.magnitude for case in examples], dtype=float)
    targets = {
        "magnitude": scores.groupby([case.platform for case in examples]).rank(pct=True),
        "support": pd.Series([case.truth.support for case in examples], dtype=float),
    }
    table, fits = _table([case.as_stimulus() for case in examples]), {}
    for field, target in targets.items():
        if (known := target.notna()).sum() >= 2:
            fits[field] = fit_text_ridge(table[known], ["topic"], target[known])
    if not fits:
        raise TrialFailed("text_regression needs development cases with a magnitude or stances.")
    return fits
