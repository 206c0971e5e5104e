"""Scoring one prediction of one answer, and laying many side by side with the truth."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.scoring import Metric
from simkit.studies.people.data import Person, Task

FLOOR = 0.001  # keeps the log loss of a sure, wrong answer finite
MAX_GROUPS = 8
CONSTANT = "best constant"
SCORED = (
    Metric(
        "log_loss",
        "lower",
        bounds=(0, -np.log(FLOOR)),
        description="Minus the log of the probability that was given to the real answer.",
    ),
    Metric(
        "brier",
        "lower",
        label="Brier score",
        bounds=(0, 2),
        margin=0.02,
        description="The squared error of the probabilities, from 0 to 2.",
    ),
    Metric(
        "accuracy",
        "higher",
        bounds=(0, 1),
        margin=0.02,
        description="The share of answers that are right or, on a scale, 1 minus the error.",
    ),
)


def score_choice(probabilities: np.ndarray, chosen: int, ordered: bool) -> dict[str, float]:
    """`probabilities` has one for each option, and `chosen` is the real answer's position."""
    return {
        "log_loss": float(-np.log(max(probabilities[chosen], FLOOR))) + 0.0,
        "brier": float(((probabilities - np.eye(len(probabilities))[chosen]) ** 2).sum()),
        "accuracy": accuracy(probabilities, chosen, ordered),
    }


def accuracy(probabilities: np.ndarray, chosen: int, ordered: bool) -> float:
    """Whether the likeliest option is right or, on a scale, 1 − the median's error / the range.

    Tied options share the credit.
    """
    credit = credit_table(len(probabilities), ordered)
    expected = credit @ probabilities
    return float(credit[expected > expected.max() - 1e-9, chosen].mean())


def credit_table(options: int, ordered: bool) -> np.ndarray:
    """The accuracy of each predicted option (a row) for each real one (a column)."""
    places = np.arange(options)
    apart = np.abs(places - places[:, None])
    return 1 - apart / places[-1] if ordered else (apart == 0).astype(float)


def score_table(
    tasks: Mapping[str, Task], people: Mapping[str, Person], trials: Iterable[Any]
) -> pd.DataFrame:
    """A row for each trial and metric. A failed trial has no value."""
    rows = []
    for trial in trials:
        person = people[trial.case]
        task, values = tasks[person.question.task], {}
        if not trial.error:
            values = score_choice(
                _probabilities(trial), task.options.index(person.answer), task.ordered
            )
        keys = (trial.case, trial.predictor, trial.seed)
        tail = (person.cluster, trial.status, task.name)
        rows += [(*keys, m.name, values.get(m.name, np.nan), m.direction, *tail) for m in SCORED]
    columns = "case predictor seed metric value direction cluster status task"
    return pd.DataFrame(rows, columns=columns.split()).round({"value": 9})


def _probabilities(trial: Any) -> np.ndarray:
    return np.array(list(trial.prediction.probabilities.values()))


def answer_table(
    tasks: Mapping[str, Task], people: Mapping[str, Person], trials: Iterable[Any]
) -> pd.DataFrame:
    """A row for each person and predictor, on the mean probabilities of its finished seeds.

    Every predictor gets as many seeds as the one with fewest, as a mean of more correlates better.
    `true` and `predicted` are rows of `Task.values`, the second as an expected value, and
    `variance` is that of one predicted answer. `groups` holds a level for each grouping.
    """
    seeds = defaultdict(list)
    for trial in trials:
        seeds[trial.case, trial.predictor].append(trial)
    most: dict[str, int] = {}
    for (_, name), repeats in seeds.items():
        most[name] = max(most.get(name, 0), len(repeats))
    truths, fewest = {}, min(most.values(), default=0)
    for task in tasks.values():
        levels, values = _levels(task), task.values
        for person, groups in zip(task.people, levels, strict=True):
            if person.case in people:
                truths[person.case] = _truth(task, person) | {"groups": groups, "values": values}
    rows = []
    for (case, name), repeats in seeds.items():
        row = {"case": case, "predictor": name, **truths[case]}
        finished = [_probabilities(trial) for trial in repeats if not trial.error][:fewest]
        row["failed"] = not finished
        if finished:
            row |= _predicted(np.mean(finished, axis=0), row["values"])
            row["accuracy"] = np.mean(
                [accuracy(o, row["chosen"], row["ordered"]) for o in finished]
            )
        rows.append(row)
    return pd.DataFrame(rows)


def _truth(task: Task, person: Person) -> dict[str, Any]:
    chosen = task.options.index(person.answer)
    again = np.array([option == person.retest for option in task.options], dtype=float)
    return {
        "task": task.name,
        "cluster": person.cluster,
        "arm": task.arms.index(person.arm) if task.arms else 0,
        "ordered": task.ordered,
        "chosen": chosen,
        "true": task.values[chosen],
        "ceiling": accuracy(again, chosen, task.ordered) if person.retest else np.nan,
    }


def _predicted(probabilities: np.ndarray, values: np.ndarray) -> dict[str, Any]:
    mean = probabilities @ values
    return {
        "odds": probabilities,
        "predicted": mean,
        "variance": (probabilities @ (values - mean) ** 2).sum(),
    }


def assume(rows: pd.DataFrame, right: bool) -> pd.DataFrame:
    """The rows with each failed prediction made exactly right, or as wrong as it could be."""
    filled = rows.to_dict("records")
    for row in filled:
        if row["failed"]:
            values = np.array(row["values"])
            apart = np.abs(values - row["true"]).sum(axis=1)
            sure = np.eye(len(apart))[apart.argmin() if right else apart.argmax()]
            row |= _predicted(sure, values) | {"failed": False}
    return pd.DataFrame(filled)


def best_constant(rows: pd.DataFrame) -> pd.DataFrame:
    """One task's people, all given the one answer that is most accurate for them.

    A cross-fitted constant would understate this: near an even split it changes sides from fold to
    fold, each time to the wrong one.
    """
    people, first = rows.drop_duplicates("case"), rows.iloc[0]
    credit = credit_table(len(first["values"]), first["ordered"])
    best = max(credit[:, people["chosen"]], key=np.mean)
    return people.assign(predictor=CONSTANT, failed=False, accuracy=best)


def _levels(task: Task) -> list[tuple[str, ...]]:
    """Each person's subgroups. Numbers with many values are split at the median."""
    columns = []
    for label in task.groups:
        given = pd.Series([p.question.features.get(label) for p in task.people], dtype=object)
        levels = pd.Series([p.question.profile.get(label) for p in task.people], dtype=object)
        figures = pd.to_numeric(given.map(lambda v: None if isinstance(v, str) else v))
        if figures.nunique() > MAX_GROUPS:
            middle = figures.median()
            levels = levels.mask(figures <= middle, f"up to {middle:.3g}")
            levels = levels.mask(figures > middle, f"over {middle:.3g}")
        columns.append([f"{label}: {level}" if pd.notna(level) else "" for level in levels])
    return list(zip(*columns, strict=True)) or [()] * len(task.people)
