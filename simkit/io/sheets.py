"""What spreadsheets of cases and of predictions have in common."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches

import pandas as pd

from simkit.errors import InputError
from simkit.io.frames import TableSource
from simkit.io.tables import columns_among
from simkit.io.values import MISSING

_NO_OBJECTION = {*MISSING, "none", "-"}
_OBJECTIONS = re.compile(r"objections?_?\d*(\.\d+)?")


def has_column(path: TableSource, *names: str) -> bool:
    """Whether the file is a table with one of those columns."""
    return bool(columns_among(path, names))


def refuse_misspelt(table: pd.DataFrame, known: Sequence[str], path: object) -> None:
    """Other columns are the author's own notes, unless one looks like a field that is absent."""
    absent = [name for name in known if name not in table]
    for name in table:
        if name not in known and not _OBJECTIONS.fullmatch(name):
            for meant in get_close_matches(name, absent, n=1, cutoff=0.8):
                raise InputError(f"{path}: {name}: unknown column. Did you mean '{meant}'?")


def objections_in(cells: pd.Series) -> list[str] | None:
    """From the columns objection_1, objection_2 ..., or one that separates them by line or by |."""
    texts = [text for name, text in cells.items() if _OBJECTIONS.fullmatch(name)]
    parts = (part.strip() for text in texts for part in _parts(text))
    return [part for part in parts if part.lower() not in _NO_OBJECTION] if texts else None


def _parts(text: str) -> list[str]:
    """pandas writes a list into a cell as Python would."""
    if text.startswith("["):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return [str(part) for part in ast.literal_eval(text)]
    return re.split(r"[\n|]", text)
