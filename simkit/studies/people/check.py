"""Checking a people study's files, and finding a profile column that gives away the outcome."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from simkit.errors import InputError
from simkit.io.cases import YAML_SUFFIXES
from simkit.io.files import read_jsonl, read_yaml
from simkit.io.records import field_name
from simkit.studies.people.data import Task, load_task
from simkit.studies.people.data.loading import ARM
from simkit.studies.people.data.stored import PersonRow

GIVEAWAY = 0.8
MIN_PEOPLE = 10
MAX_LEVELS = 50

TASK_FIELDS = {"table", "extends", "profile", "question", "outcome"}
# A params file may have a `profile` or an `outcome` too.
PARAMS_FIELDS = {"human", "cases", "predictors", "model"}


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


def is_people_file(file: Path) -> bool:
    """Whether it is a task, a part that tasks share, or a people study's predictions."""
    if file.suffix.lower() in YAML_SUFFIXES:
        fields = set(map(field_name, read_yaml(file)))
        return bool(fields & TASK_FIELDS) and not fields & PARAMS_FIELDS
    if file.suffix.lower() != ".jsonl":
        return False
    first = next((row["prediction"] for _, row in read_jsonl(file) if row.get("prediction")), None)
    return isinstance(first, dict) and bool(first.keys() & {"probabilities", "answers"})


def check_people_file(file: Path) -> tuple[str, int]:
    """The kind of thing that the file holds, and how many. A task is read with its table."""
    if file.suffix.lower() == ".jsonl":
        return "prediction", len(PersonRow.read(file))
    if file.name.startswith("_"):
        return "shared part", 1  # incomplete alone, and checked in each task that extends it
    if flagged := strongest_columns([load_task(file)]).at[0, "flagged"]:
        raise InputError(
            f"{file}: profile: {flagged} gives away the outcome. Unless it was known before the "
            "answer, take it out."
        )
    return "task", 1
