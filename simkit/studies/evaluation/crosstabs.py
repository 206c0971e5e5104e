"""The shares of answers as researchers and vendors quote them: by group, and as 1 − MAE."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, special

from simkit.studies.evaluation.decisions import compared_groups
from simkit.studies.evaluation.figures import Row
from simkit.studies.evaluation.population import Answers, means

COLUMNS = ["predictor", "question", "grouping", "group", "option", "share", "base", "p"]


def _choices(side: Answers) -> sparse.sparray:
    """People × the options of all the items: 1 for each that was chosen."""
    starts = np.cumsum([0, *(len(item.options) for item in side.items)])
    items, people = np.nonzero(side.positions >= 0)
    cells = people, starts[items] + side.positions[items, people]
    return sparse.csc_array((np.ones(len(people), bool), cells), (len(side.values), starts[-1]))


def crosstab(name: str, side: Answers) -> Iterator[pd.DataFrame]:
    """Each option's share in each group, with its effective base, and a z-test against the rest."""
    if not (side.items and len(side.groups.columns)):
        return
    labels = [(item.name, option) for item in side.items for option in item.options]
    owners = np.repeat(range(len(side.items)), [len(item.options) for item in side.items])
    given, choices = np.isfinite(side.values).astype(float), _choices(side)
    for grouping in side.groups:
        if not (groups := compared_groups([side, side], grouping)):
            continue
        weights = side.members(grouping, groups) * side.weights[0]
        totals = weights @ given
        shares = (weights @ choices / totals[:, owners]).round(12)
        base = np.nan_to_num(totals**2 / (weights**2 @ given))[:, owners]
        pooled = np.nansum(base * shares, axis=0) / base.sum(axis=0)
        z = (shares - pooled) / np.sqrt(pooled * (1 - pooled) * (1 / base - 1 / base.sum(axis=0)))
        cells = {"share": shares, "base": base.round(), "p": 2 * special.ndtr(-np.abs(z))}
        table = pd.DataFrame(labels * len(groups), columns=["question", "option"])
        table = table.assign(
            predictor=name, grouping=grouping, group=np.repeat(groups, len(labels))
        )
        table = table.assign(**{column: own.ravel() for column, own in cells.items()})
        yield table.iloc[np.argsort(np.tile(owners, len(groups)), kind="stable")][COLUMNS]


def agreement(sides: Sequence[Answers]) -> Iterator[Row]:
    """1 − MAE and the rate of the same top answer, each beside what knowing nothing scores.

    Equal shares pick the first option. A second real sample's error is that of sampling alone.
    """
    errors, tops = [], []
    noise = np.sqrt(sum(1 / side.sizes(side.values) for side in sides))
    for at, item in enumerate(sides[0].items):
        real, ours = (means(side.chosen(at), side.weights[:1])[0].round(12) for side in sides)
        second = noise[at] * np.sqrt(2 / np.pi * real * (1 - real))
        errors.append(np.abs([ours - real, 1 / len(real) - real, second]).mean(axis=1))
        if item.type in ("choice", "scale"):
            tops.append([ours.argmax() == real.argmax(), real.argmax() == 0])
    for figure, rows in {"1 − MAE": 1 - np.array(errors), "same top answer": tops}.items():
        if len(rows):
            names = "estimate", "equal_shares", "second_sample"
            yield {"figure": figure} | dict(zip(names, np.mean(rows, axis=0), strict=False))
