"""Finding a profile column that gives away the outcome."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from simkit.studies.people.data import Task
from simkit.studies.people.data.loading import ARM

GIVEAWAY = 0.8
MIN_PEOPLE = 10
MAX_LEVELS = 50


def errors_removed(column: pd.Series, answers: np.ndarray, ordered: bool = False) -> float:
    """The share of a constant's errors that this column alone removes, on held-out people.

    On a scale an error counts by its size. A blank counts as a value, since who was asked a later
    question can betray an earlier answer.
    """

    def error(guesses: Any) -> float:
        return float(np.mean(np.abs(guesses - answers) if ordered else guesses != answers))

    errors = min(map(error, set(answers)))
    if len(answers) < MIN_PEOPLE or not errors:
        return 0.0
    words = column.map(lambda value: isinstance(value, str)).astype(bool)
    figures = pd.to_numeric(column.mask(words)).astype(float)
    levels = column[words].value_counts().index[:MAX_LEVELS]
    design = np.column_stack([figures.fillna(0), column.isna(), *(column == v for v in levels)])
    leaves = max(2 * len(set(answers)), len(levels), 8)
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    guesses = cross_val_predict(tree, design, answers, cv=KFold(5, shuffle=True, random_state=0))
    return max(0.0, 1 - error(guesses) / errors)


def strongest_columns(tasks: Iterable[Task]) -> pd.DataFrame:
    """For each task, the fact that tells most about the answer, and all that give it away."""
    rows = []
    for task in tasks:
        facts = pd.DataFrame([person.question.features for person in task.people], dtype=object)
        answers = np.array([task.options.index(person.answer) for person in task.people])
        removed = {name: errors_removed(facts[name], answers, task.ordered) for name in facts}
        best = max(removed, key=removed.__getitem__, default="")
        flagged = [name for name in facts if name != ARM and removed[name] >= GIVEAWAY]
        share = removed.get(best, 0.0)
        rows.append((task.name, best if share else "none", share, ", ".join(flagged)))
    return pd.DataFrame(rows, columns=["task", "strongest", "errors removed", "flagged"])
