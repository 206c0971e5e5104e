"""The shares of answers as researchers and vendors quote them: by group, and as 1 − MAE."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import special

from simkit.studies.evaluation.decisions import compared_groups, option_moments
from simkit.studies.evaluation.figures import Row
from simkit.studies.evaluation.population import Answers, answer_totals

COLUMNS = ["predictor", "question", "grouping", "group", "option", "share", "base", "p"]


def crosstab(name: str, side: Answers) -> Iterator[pd.DataFrame]:
    """Each option's share in each group, with its effective base, and a z-test against the rest."""
    if not (side.items and len(side.groups.columns)):
        return
    names = [(item.name, option) for item in side.items for option in item.options]
    labels = pd.DataFrame(names, columns=["question", "option"]).assign(predictor=name)
    owners = np.repeat(range(len(side.items)), [len(item.options) for item in side.items])
    given, options = np.isfinite(side.values), [np.arange(len(i.options)) for i in side.items]
    choices = np.where(given.T, side.positions, np.float32("nan")).T
    for grouping in side.groups:
        if not (groups := compared_groups([side, side], grouping)):
            continue
        weights = side.members(grouping, groups) * side.weights[0]
        totals, counts = weights @ given, np.vstack([*answer_totals(choices, options, weights.T)])
        shares = (counts.T / totals[:, owners]).round(12)
        base = np.nan_to_num(totals**2 / (weights**2 @ given))[:, owners]
        pooled = np.nansum(base * shares, axis=0) / base.sum(axis=0)
        z = (shares - pooled) / np.sqrt(pooled * (1 - pooled) * (1 / base - 1 / base.sum(axis=0)))
        z[base == base.sum(axis=0)] = np.nan  # no other group answered, so there is no test
        cells = {"share": shares, "base": base.round(), "p": 2 * special.ndtr(-np.abs(z))}
        order = np.argsort(np.tile(owners, len(groups)), kind="stable")
        group, option = np.divmod(order, len(labels))
        table = labels.take(option).assign(grouping=grouping, group=pd.Index(groups).take(group))
        yield table.assign(**{column: own[group, option] for column, own in cells.items()})


def agreement(sides: Sequence[Answers]) -> Iterator[Row]:
    """1 − MAE and the rate of the same top answer, each beside what knowing nothing scores.

    Equal shares pick the first option. A second real sample's error is that of sampling alone.
    """
    errors, tops = [], []
    noise = np.sqrt(sum(1 / side.sizes(side.values) for side in sides))
    for at, item in enumerate(sides[0].items):
        real, ours = (side.once(option_moments, at)[0].round(12) for side in sides)
        second = noise[at] * np.sqrt(2 / np.pi * real * (1 - real))
        errors.append(np.abs([ours - real, 1 / len(real) - real, second]).mean(axis=1))
        if item.type in ("choice", "scale"):
            tops.append([ours.argmax() == real.argmax(), real.argmax() == 0])
    for figure, rows in {"1 − MAE": 1 - np.array(errors), "same top answer": tops}.items():
        if len(rows):
            names = "estimate", "equal_shares", "second_sample"
            yield {"figure": figure} | dict(zip(names, np.mean(rows, axis=0), strict=False))
