"""Finding the table that a task names: beside its file, in a package or in the data folder."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import pandas as pd

from simkit.errors import InputError, suggest
from simkit.io.datasets import find_file
from simkit.io.frames import Frame, TableSource
from simkit.io.tables import read_table

PACKAGES = {"causaldata": "causaldata", "statsmodels": "statsmodels.datasets"}


def dataset(name: str) -> Path:
    """A file of the data folder, or an error that says how to get it."""
    if path := find_file(name):
        return path
    raise InputError(
        f"{name}: no such file among the datasets. Run `simkit fetch people`, or set SIMKIT_DATA "
        "to the folder that holds it."
    )


def open_table(
    name: str | Frame, beside: Path, required: Sequence[str]
) -> tuple[pd.DataFrame, TableSource]:
    """The table as text, and its source. `name` is a path, `data:PATH` or `PACKAGE:SET`."""
    if isinstance(name, Frame):
        return read_table(name, required, optional=()), name
    kind, _, rest = name.partition(":")
    if kind not in PACKAGES:
        path = dataset(rest) if kind == "data" else beside / Path(name).expanduser()
        return read_table(path, required, optional=()), path
    package = import_module(PACKAGES[kind])
    known = [m.name for m in pkgutil.iter_modules(package.__path__) if m.ispkg]
    known = [each for each in known if hasattr(getattr(package, each, None), "load_pandas")]
    if rest not in known:
        raise InputError(f"table: {kind} has no table '{rest}'. {suggest(rest, known)}")
    return open_table(Frame(getattr(package, rest).load_pandas().data, name), beside, required)
