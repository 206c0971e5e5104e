"""What would let twins move an estimate off the truth: a sample that is not random, and copies."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from simkit.core.checks import Check
from simkit.report.sentences import some
from simkit.stats.powered import Design
from simkit.studies.evaluation.individuals import agreement

# A random sample is taken for a selected one at most this often.
LEVEL = 0.01
# Twins are copies beyond this Cohen's κ, or this correlation, if chance would give enough errors.
SAME, CORRELATED, FEWEST_ERRORS = 0.95, 0.99, 8
COPIES = (
    "The twins copy their people's answers in these columns, which get no combined estimate: {}. "
    "Name any trait of the personas in `profile`, or make twins that are not shown those answers."
)
SELECTED = (
    "The real respondents are not a random part of those simulated: they differ on {}. Survey a "
    "random part, weight them to match, or keep only the twins that they were drawn from."
)


def is_copied(real: pd.Series, twins: pd.Series) -> bool:
    """Whether one question's twins agree with their people more than people do with themselves."""
    real, twins = (side[np.isfinite(real + twins)] for side in (real, twins))
    same, by_chance, count = agreement(real.to_numpy(), twins.to_numpy())
    if count - by_chance < FEWEST_ERRORS or min(real.nunique(), twins.nunique()) < 2:
        return False
    return same - by_chance > SAME * (count - by_chance) or real.corr(twins) > CORRELATED


def has_copied_people(real: pd.DataFrame, twins: pd.DataFrame) -> bool:
    """Whether over a tenth of the twins repeat every answer, as the others hardly could."""
    both = np.isfinite(real + twins)
    same = real.eq(twins).astype(float).where(both)
    whole = same.min(axis=1) == 1
    unlikely = both @ np.log(same[~whole].mean().fillna(1).clip(1e-3)) < np.log(1e-3)
    return (unlikely & whole).sum() > max(both.any(axis=1).sum() / 10, 4)


def balanced(design: Design, traits: Mapping[str, np.ndarray], open_weights: bool) -> Design:
    """With `open_weights`, the people's weights may lead to the twins' population or away from it.

    The twins of the people are then weighted or not, whichever is more like the pool.
    """
    if not open_weights:
        return design
    designs = design, replace(design, paired=1.0 * (design.paired > 0))
    return min(designs, key=lambda each: sum(map(each.surprise, traits.values())))


def selection(design: Design, traits: Mapping[str, np.ndarray]) -> Iterator[Check]:
    """Withholds the estimates if the people's twins are unlike the rest on any of those columns."""
    limit = np.log(max(len(traits), 1) / LEVEL)
    if names := [name for name, values in traits.items() if design.surprise(values) > limit]:
        yield Check("not_random", "withhold", SELECTED.format(some(names)))
