"""A DataFrame given in place of a table's path."""

from pathlib import Path

import numpy as np
import pandas as pd

from simkit.errors import InputError
from simkit.settings import resolve

_LISTS = np.ndarray, tuple, set


class Frame:
    """A DataFrame, and the name of the parameter that held it, which errors quote."""

    def __init__(self, table: pd.DataFrame, name: str) -> None:
        named = [level for level in table.index.names if level and level not in table]
        self.table, self.labels = table.copy().reset_index(named) if named else table, table.index
        self.name = self.stem = name

    def __str__(self) -> str:
        return self.name

    def rows(self) -> list[tuple[int, list[str]]]:
        """The header and each row as text, numbered as a file's lines would be."""
        columns = [[str(name), *_cells(values)] for name, values in self.table.items()]
        return list(enumerate(map(list, zip(*columns, strict=True)), 1))


TableSource = Path | Frame


def as_source(given: str | Path | Frame | pd.DataFrame, name: str = "the table") -> TableSource:
    """A path taken from the workspace, or a DataFrame under that `name`."""
    if isinstance(given, pd.DataFrame):
        return Frame(given, name)
    return given if isinstance(given, Frame) else resolve(given)


def row_name(source: object, *lines: int) -> str:
    """A file's lines, or a DataFrame's rows by their index labels."""
    word, names = "line", list(lines)
    if isinstance(source, Frame):
        if lines == (1,):
            return "the header"
        word, names = "row", [source.labels[line - 2] for line in lines]
    return f"{word}{'s' if len(lines) > 1 else ''} {' and '.join(map(str, names))}"


def place(source: object, line: int) -> str:
    """How an error about one row begins."""
    return f"{source}: {row_name(source, line)}"


def refuse_rows(source: object, wrong: pd.Series, problem: str) -> None:
    """Raises an error about the first line that is `wrong`, if any is."""
    for line in wrong.index[wrong]:
        raise InputError(f"{place(source, line)}: {problem}")


def _cells(values: pd.Series) -> list[str]:
    """`as_texts` as a list. In a column of plain numbers, each distinct one is spelt once."""
    if values.dtype not in (np.int64, np.float64):
        return as_texts(values).tolist()
    places, bits = pd.factorize(values.to_numpy().view(np.int64))  # by its bits, −0 is not 0
    numbers, whole = bits.view(values.dtype).tolist(), "d" if values.dtype == np.int64 else ".0f"
    texts = ["" if x != x else str(x) if x % 1 else format(x, whole) for x in numbers]
    return np.array(texts, object)[places].tolist()


def as_texts(values: pd.Series) -> pd.Series:
    """A typed column as a file would hold it: 1.0 is `1`, and a missing value is blank."""
    if values.dtype == object:
        values = values.map(
            lambda cell: np.array([*cell]).tolist() if isinstance(cell, _LISTS) else cell
        )
    texts = values.astype(str).astype(object)
    if pd.api.types.is_float_dtype(values):
        whole = (values % 1 == 0).fillna(False)
        texts = texts.mask(whole, values.fillna(0).map("{:.0f}".format))
    return texts.where(values.notna(), "").map(str.strip)
