"""Reading reaction cases: a YAML file each, or a spreadsheet with a row each."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from simkit.errors import InputError
from simkit.io.case_records import Announcement, Case
from simkit.io.files import read_yaml, stem_of, visible_in
from simkit.io.frames import Frame, TableSource, as_source, place
from simkit.io.records import field_name
from simkit.io.tables import (
    blank_missing,
    has_column,
    is_table,
    objections_in,
    read_table,
    refuse_misspelt,
)
from simkit.io.values import numbers, settled_times

YAML_SUFFIXES = (".yaml", ".yml")
_STANCES = ("for", "against", "neutral")
_FIGURES = ("magnitude", "upvote_ratio", "polarization", *_STANCES)

A = TypeVar("A", bound=Announcement)


def read_case(path: Path) -> Case:
    """One case. Its id defaults to the file's name, and a blank field counts as left out."""
    return Case.parse(_in_file(path), path)


def _in_file(path: Path) -> dict[str, Any]:
    fields = {key: value for key, value in read_yaml(path).items() if value is not None}
    if "id" not in map(field_name, fields):
        fields["id"] = path.stem
    return fields


def _in_table(path: TableSource, kind: type[Announcement]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The reaction's fields are columns like any other, and so are the counts of its stances."""
    plain = [name for name in kind.model_fields if name not in ("reaction", "correction")]
    known = [*plain, "sentiment", "objections", *_FIGURES]
    table = read_table(path, ["stimulus"], optional=known)
    table = blank_missing(table, keep=["id", "variant_of"])
    refuse_misspelt(table, known, path)
    if "date" in table:
        table["date"] = pd.Series(settled_times(table["date"]), table.index, dtype=object)
    figures = {name: numbers(table[name], path).dropna() for name in _FIGURES if name in table}
    for row, (line, cells) in enumerate(table.iterrows(), start=1):
        truth: dict[str, Any] = {n: c[line] for n, c in figures.items() if line in c.index}
        if stances := {side: truth.pop(side) for side in _STANCES if side in truth}:
            truth["stances"] = stances
        if cells.get("sentiment"):
            truth["sentiment"] = cells["sentiment"]
        listed = objections_in(cells)
        if listed or (listed is not None and truth):
            truth["objections"] = listed
        fields = {"id": f"{stem_of(path)}-{row}"} | {n: cells[n] for n in plain if cells.get(n)}
        yield place(path, line), fields | ({"reaction": truth} if truth else {})


def gives_reactions(sheet: Path) -> bool:
    return any("reaction" in fields for _, fields in _in_table(sheet, Announcement))


def case_files(folder: Path) -> list[Path]:
    """The YAML files in a folder and below it, without `dev/`, templates and hidden files."""
    return [
        file
        for file in visible_in(folder)
        if file.suffix.lower() in YAML_SUFFIXES
        and not file.stem.lower().endswith("_template")
        and "dev" not in map(str.lower, file.relative_to(folder).parts)
    ]


def case_sheets(folder: Path) -> list[Path]:
    """The tables with a `stimulus` column that lie in the folder itself."""
    shown = (file for file in sorted(folder.iterdir()) if not file.name.startswith((".", "~$")))
    return [file for file in shown if has_column(file, "stimulus")]


def load_cases(path: str | TableSource | pd.DataFrame) -> list[Case]:
    """Reads and checks cases of the reaction study. One error lists every broken case.

    Args:
        path: A YAML file, a table, a folder of either, or a DataFrame.

    Returns:
        A list of `Case`s.

    Example:
        >>> table = pd.DataFrame({"stimulus": ["The app is now free."], "sentiment": ["positive"]})
        >>> simkit.load_cases(table)
    """
    return load_as(Case, path)


def load_as(kind: type[A], given: str | TableSource | pd.DataFrame) -> list[A]:
    path = as_source(given, "cases")
    files: Sequence[TableSource] = [path]
    if isinstance(path, Path) and not path.exists():
        raise InputError(f"{path}: no such file or folder of cases. Check the path.")
    if isinstance(path, Path) and path.is_dir():
        files = [*case_files(path), *case_sheets(path)]
    if not (cases := read_cases(kind, files)):
        raise InputError(f"{path}: holds no cases. Add rows, or files like case_01_template.yaml.")
    return cases


def read_cases(kind: type[A], files: Sequence[TableSource]) -> list[A]:
    """The cases in `files`, which must have different ids."""
    cases, problems = [], []
    first_seen: dict[str, str] = {}
    for file in files:
        try:
            if isinstance(file, Frame) or is_table(file):
                entries = list(_in_table(file, kind))
            else:
                entries = [(str(file), _in_file(file))]
        except InputError as error:
            problems.append(str(error))
            continue
        for where, fields in entries:
            try:
                cases.append(case := kind.parse(fields, where))
            except InputError as error:
                problems.append(str(error))
                continue
            if (other := first_seen.setdefault(case.id, where)) != where:
                problems.append(
                    f"{where}: id: '{case.id}' is a duplicate of {other}. Change one id."
                )
    if problems:
        raise InputError("\n".join(problems))
    return cases
