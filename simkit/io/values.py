"""Numbers, ids and times, from the text of a table's cells."""

import datetime as dt
import math
import re
from typing import Any

import pandas as pd

from simkit.errors import InputError
from simkit.io.frames import place

MISSING = frozenset({"", "na", "n/a", "nan", "null", "#n/a"})
# A pattern for a number as any country writes it. Only `numbers` can tell its value.
NUMERAL = r"[-−+]?[\d.,]*\d(?:[\s'’]\d{3})*(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
# In a table's `attrs`: what separated its cells, and whether 45.000 may be a whole number.
DELIMITER, POINT_IN_DOUBT = "delimiter", "point_in_doubt"

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_AS_ASCII = str.maketrans("−－．，％０１２３４５６７８９", "--.,%0123456789")
# Excel counts days from this one. Those of 1980 to 2079 are taken for dates.
_EXCEL_EPOCH = dt.datetime(1899, 12, 30)
_EXCEL_DAYS = (29221, 65746)
_COUNT = r"(?!(?:19|20)\d{6}$)\d+(?:[.,]\d+)?"  # 20250304 is a date
_YEAR_LAST = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})\b")


def as_number(text: str) -> float | None:
    """The value of a finite number with a decimal point and no separators, or else None."""
    return float(text) if _PLAIN_NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def as_code(text: str) -> str:
    """The text, without the `.0` that a whole number gains in a column with gaps."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", text)


def as_id(text: str) -> str:
    """As `as_code`, and without thousands separators, since no id has decimals."""
    grouped = re.fullmatch(r"([1-9]\d{0,2}(?:[\s.,]\d{3})+)(?:[.,]0{1,2})?", text)
    return re.sub(r"\D", "", grouped[1]) if grouped else as_code(text)


def numbers(column: pd.Series, path: object, counts: bool = False) -> pd.Series:
    """A column of `read_table` as floats, with NaN where it is blank.

    The decimal mark is a point or a comma, whichever the column's unambiguous values use. In a
    column that is likely to hold `counts`, 1,200 is a whole number if some cell has no mark, or if
    all end in 00.
    """
    cells = column.map(lambda cell: re.sub(r"[\s'’]", "", cell).translate(_AS_ASCII))
    spellings = [cell for cell in cells.unique() if cell.lower() not in MISSING]
    marked = [cell for cell in spellings if re.search("[.,]", cell)]
    marks = {_decimal_mark(cell) for cell in marked if not _MAYBE_THOUSANDS.fullmatch(cell)}

    def refuse(cell: str, problem: str) -> InputError:
        line = cells.index[cells == cell][0]
        return InputError(f"{place(path, line)}: {column.name}: '{column[line][:60]}' {problem}")

    if counts and marked and not marks:
        group, decimal = (".", ",") if column.attrs.get(DELIMITER) == ";" else (",", ".")
        look_whole = len(marked) < len(spellings) or all(cell.endswith("00") for cell in marked)
        marks = {decimal} if look_whole and all(group in cell for cell in marked) else marks
    if marked and not marks and column.attrs.get(POINT_IN_DOUBT):
        raise refuse(marked[0], "is ambiguous here. Write thousands with no separator.")
    if len(marks) != 1 and (commas := [cell for cell in marked if "," in cell]):
        raise refuse(
            commas[0], "is ambiguous here. Use decimal points and no thousands separators."
        )
    decimal, group = (",", ".") if marks == {","} else (".", ",")
    grouped = re.compile(rf"[+-]?\d{{1,3}}(\{group}\d{{3}})+(\{decimal}\d*)?%?")
    values = {"true": 1.0, "false": 0.0}
    for cell in spellings:
        plain = (cell.replace(group, "") if grouped.fullmatch(cell) else cell).removesuffix("%")
        if (value := as_number(plain.replace(decimal, "."))) is not None:
            values[cell.lower()] = value / (100 if cell.endswith("%") else 1)
        elif cell.lower() not in values:
            raise refuse(cell, "is not a number. Give a number or leave it blank.")
    return cells.map(lambda cell: values.get(cell.lower(), math.nan)).astype(float)


def _decimal_mark(cell: str) -> str:
    last = re.findall("[.,]", cell)[-1]
    return last if cell.count(last) == 1 else {".": ",", ",": "."}[last]


def settled_times(column: pd.Series) -> list[Any]:
    """The cells of a `read_table` column, in forms that cannot be misread where it allows that.

    Numbers are Excel's serial dates if all of them could be. 07/05/2025 takes the order of day and
    month that other cells, such as 14/03/2025, show. Cells that nothing settles stay as they are.
    """
    counts = column[column.str.fullmatch(_COUNT).astype(bool)].str.replace(",", ".").astype(float)
    times: dict[Any, Any] = {line: column[line].replace(",", ".") for line in counts.index}
    if counts.between(*_EXCEL_DAYS).all():
        seconds = (counts * 86_400).round()
        times = {line: _EXCEL_EPOCH + dt.timedelta(seconds=s) for line, s in seconds.items()}
    dated = {line: date for line, cell in column.items() if (date := _YEAR_LAST.match(cell))}
    days = [part for part in (1, 2) if any(int(date[part]) > 12 for date in dated.values())]
    if len(days) == 1:
        day, month = days[0], 3 - days[0]
        for line, date in dated.items():
            times[line] = f"{date[3]}/{date[month]}/{date[day]}{column[line][date.end() :]}"
    return [times.get(line, cell) for line, cell in column.items()]
