"""What can be had without reading the post."""

from functools import lru_cache

import numpy as np

from simkit.core.context import Context
from simkit.core.predictors import predictor
from simkit.io.case_records import MAX_OBJECTIONS, SENTIMENTS, Stimulus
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
