"""Entering a closed product: the blinded inputs that it gets, and the table that it sends back."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from string import punctuation
from unicodedata import normalize

import pandas as pd

from simkit.errors import InputError, placed, suggest
from simkit.io.frames import TableSource, place, row_name
from simkit.io.options import plain
from simkit.io.records import field_name
from simkit.io.tables import read_table
from simkit.io.values import MISSING, numbers
from simkit.privacy import redacted
from simkit.studies.people.data.records import Choice, Person, Task

ENTRY_FORMAT = 1


def alias(person: Person) -> str:
    """Stands for the id, which in a public table would lead straight to the answer."""
    return "p" + hashlib.sha256(person.case.encode()).hexdigest()[:12]


def blinded_tables(people: Iterable[Person]) -> dict[str, pd.DataFrame]:
    """All that the built-in predictors see of each person, and a form for the predictions."""
    inputs, form = [], []
    for person in people:
        asked = person.question
        keys = {"format": ENTRY_FORMAT, "task": asked.task, "person": alias(person)}
        texts = {"profile": asked.profile_text, "situation": asked.situation}
        inputs.append(keys | texts | {"question": asked.text, "options": " | ".join(asked.options)})
        form += [keys | {"option": option, "probability": ""} for option in asked.options]
    return {"blinded_inputs": pd.DataFrame(inputs), "blinded_form": pd.DataFrame(form)}


def read_entry(path: TableSource, tasks: Sequence[Task]) -> dict[str, Choice]:
    """A table of predictions, by case. Rows for other tasks, and blank ones, are passed over.

    It has a row for each `person` and `option`, with its `probability`; or a row for each person,
    with a column for each option, or with one `answer`.
    """
    table = read_table(path, ["person"])
    table[["person"]] = redacted(table[["person"]])
    if "format" in table and set(table["format"].map(plain)) - {"", str(ENTRY_FORMAT)}:
        raise InputError(f"{path}: format: this simkit reads {ENTRY_FORMAT}. Upgrade simkit.")
    if "task" not in table:
        if len(tasks) > 1:
            raise InputError(f"{path}: no column named 'task'. Add it: the run has several tasks.")
        table["task"] = tasks[0].name
    _refuse_misspelt_tasks(table, tasks, path)
    choices: dict[str, Choice] = {}
    for task in tasks:
        rows = table[table["task"].map(plain) == plain(task.name)]
        for person, (line, shares) in _shares(_long(rows, task, path), task, path).items():
            with placed(f"{place(path, line)}: the person '{rows.at[line, 'person']}'"):
                choices[person.case] = Choice.over(task.options, shares)
    if not choices:
        names = ", ".join(task.name for task in tasks)
        raise InputError(f"{path}: holds no prediction for the tasks {names}. Fill it in.")
    return choices


def _refuse_misspelt_tasks(table: pd.DataFrame, tasks: Sequence[Task], path: TableSource) -> None:
    """A row that was meant for this run must not pass as one for some other task."""
    names = {plain(task.name): task.name for task in tasks}
    owners = {alias(person): task.name for task in tasks for person in task.people}
    for line, row in table[~table["task"].map(plain).isin(names)].iterrows():
        near = normalize("NFKC", plain(row["task"])).strip(punctuation)
        if meant := owners.get(row["person"]) or names.get(near):
            raise InputError(
                f"{place(path, line)}: task: found '{row['task'][:60]}'. Write '{meant}'."
            )


def _long(rows: pd.DataFrame, task: Task, path: TableSource) -> pd.DataFrame:
    """Any of the three layouts as person, option and probability, indexed by line."""
    if rows.empty:
        return rows
    if "option" in rows and "probability" in rows:
        return rows.assign(probability=numbers(rows["probability"], path))
    if all(field_name(option) in rows for option in task.options):
        shares = {option: numbers(rows[field_name(option)], path) for option in task.options}
    elif "answer" in rows:
        rows = rows[~rows["answer"].map(plain).isin(MISSING - set(map(plain, task.options)))]
        for line, answer in rows["answer"].items():
            _option(answer, task, f"{place(path, line)}: answer")
        shares = {o: (rows["answer"].map(plain) == plain(o)).astype(float) for o in task.options}
    else:
        raise InputError(
            f"{path}: no probabilities for {task.name}. Give the columns option and probability, "
            f"or one for each of {', '.join(task.options)}, or answer."
        )
    return pd.concat(rows.assign(option=option, probability=p) for option, p in shares.items())


def _shares(
    rows: pd.DataFrame, task: Task, path: TableSource
) -> Mapping[Person, tuple[int, dict[str, float]]]:
    """Each person's first line and probabilities."""
    known = {alias(p): p for p in task.people} | {p.id: p for p in task.people}
    by_person: dict[Person, tuple[int, dict[str, float]]] = {}
    for row in rows.itertuples():
        if pd.isna(row.probability):
            continue
        where = place(path, row.Index)
        if not (person := known.get(row.person) or known.get(plain(row.person))):
            raise InputError(
                f"{where}: person: nobody with an answer in {task.name} is '{row.person[:60]}'. "
                "Use the names in the blinded inputs, or the task's own ids."
            )
        option = _option(row.option, task, f"{where}: option")
        first, shares = by_person.setdefault(person, (row.Index, {}))
        if option in shares:
            raise InputError(
                f"{where}: person: '{row.person}' is also on {row_name(path, first)}. "
                "Keep one prediction."
            )
        shares[option] = row.probability
    return by_person


def _option(cell: str, task: Task, where: str) -> str:
    for option in task.options:
        if plain(option) == plain(cell):
            return option
    raise InputError(
        f"{where}: '{cell[:60]}' is not among the options. {suggest(cell, task.options)}"
    )
