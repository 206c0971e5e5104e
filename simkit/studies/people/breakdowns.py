"""The answer table broken down: by retest, by arm, by subgroup and by stated probability."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from simkit.stats import pooled
from simkit.stats.bootstrap import Resamples, Sample
from simkit.studies.people.data import Task
from simkit.studies.people.metrics.answers import best_constant
from simkit.studies.people.metrics.pooled import (
    RETEST,
    bin_of,
    effects,
    gap_to_rest,
    relative,
    stack,
    subgroups,
)

MIN_BIN = 10


def of_answers(answers: pd.DataFrame, tasks: Mapping[str, Task]) -> dict[str, pd.DataFrame]:
    """The tables below by name. They hold no one's profile."""
    tables = {
        "shares": share_table(answers, tasks),
        "effects": effect_table(answers, tasks),
        "subgroups": subgroup_table(answers),
        "retest": retest_table(answers),
        "reliability": reliability_table(answers),
    }
    return {name: table for name, table in tables.items() if len(table)}


def share_table(answers: pd.DataFrame, tasks: Mapping[str, Task]) -> pd.DataFrame:
    """Each option's real share of the answers, and its mean probability."""
    found, finished = [], answers[~answers["failed"]]
    for (task, name), rows in finished.groupby(["task", "predictor"], sort=False):
        options, predicted = tasks[task].options, stack(rows, "odds").mean(0)
        real = np.bincount(rows["chosen"], minlength=len(options)) / len(rows)
        found += [(task, name, *row) for row in zip(options, real, predicted, strict=True)]
    return pd.DataFrame(found, columns=["task", "predictor", "option", "real", "predicted"])


def retest_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Raw accuracy, the ceiling and their ratio, on the people of each task who were retested.

    The ratio misleads without that of a constant, so one always stands beside the predictors.
    """
    retested = answers[answers["ceiling"].notna()].groupby("task", sort=False)
    parts = [(name, pd.concat([best_constant(rows), rows])) for name, rows in retested]
    if len(parts) > 1:
        parts.append(("all", pd.concat(part for _, part in parts)))
    tables = [pooled.summarize_pooled(part, RETEST).assign(task=name) for name, part in parts]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def effect_table(answers: pd.DataFrame, tasks: Mapping[str, Task]) -> pd.DataFrame:
    """Each arm's effect against the task's first arm: real, and predicted for the same people."""
    found = []
    armed = answers[~answers["failed"] & answers["task"].isin([t for t in tasks if tasks[t].arms])]
    for name, part in armed.groupby("task", sort=False):
        task, weights = tasks[name], pooled.Weights(part)
        for predictor, rows in part.groupby("predictor", sort=False):
            drawn, clusters = weights.of(rows), rows["cluster"].nunique()
            predicted, real = effects(rows, "predicted", drawn), effects(rows, "true", drawn)
            for arm, column in ((a, c) for a in real for c in range(real[a].shape[1])):
                row = {"task": name, "arm": task.arms[arm], "against": task.arms[0]}
                row |= {"outcome": "scale" if task.ordered else task.options[column]}
                row |= {"predictor": predictor}
                for side, values in [("real", real), ("predicted", predicted)]:
                    ends = pooled.interval_of(values[arm][:, column], clusters).values()
                    row |= dict(zip([side, f"{side}_low", f"{side}_high"], ends, strict=True))
                found.append(row)
    return pd.DataFrame(found)


def subgroup_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Each subgroup's real and predicted mean, and its gap to everyone else.

    Among several unordered options, these are for the first.
    """
    found = []
    for keys, rows in answers[~answers["failed"]].groupby(["task", "predictor"], sort=False):
        even = np.ones((1, len(rows)))
        real, predicted, shifts = stack(rows, "true"), stack(rows, "predicted"), relative(rows)
        for group, members in subgroups(rows):
            means = [np.average(side[:, 0], weights=members) for side in (real, predicted)]
            gaps = [gap_to_rest(members, side, even)[0, 0] for side in (real, shifts)]
            found.append((*keys, group, int(members.sum()), *means, *gaps))
    columns = "task predictor group n real predicted real_gap predicted_gap"
    return pd.DataFrame(found, columns=columns.split())


def reliability_table(answers: pd.DataFrame) -> pd.DataFrame:
    """For each bin of stated probability, how often the option was chosen, over all tasks."""
    found = []
    rows = answers[~answers["failed"]] if "odds" in answers else answers.iloc[:0]
    for name, own in rows.groupby("predictor", sort=False):
        stated = np.concatenate(own["odds"].tolist())
        happened = [np.arange(len(row.odds)) == row.chosen for row in own.itertuples()]
        clusters = own["cluster"].repeat(own["odds"].map(len))
        options = pd.DataFrame({"stated": stated, "real": np.concatenate(happened)}, clusters)
        for _, part in options.groupby(bin_of(stated)):
            if len(part) >= MIN_BIN:
                sample = Sample.of(part["real"].astype(float))
                ends = Resamples(sample).interval((0.0, 1.0))
                found.append((name, part["stated"].mean(), sample.mean, *ends, len(part)))
    return pd.DataFrame(found, columns=["predictor", "stated", "real", "low", "high", "n"])
