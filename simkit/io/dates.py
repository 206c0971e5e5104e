"""A column of dates or times, read as a whole where one cell alone would leave a doubt."""

import datetime as dt
import re
from typing import Any

import pandas as pd

# Excel counts days from this one. Those of 1980 to 2079 are taken for dates.
_EXCEL_EPOCH = dt.datetime(1899, 12, 30)
_EXCEL_DAYS = (29221, 65746)
_COUNT = r"(?!(?:19|20)\d{6}$)\d+(?:[.,]\d+)?"  # 20250304 is a date
_YEAR_LAST = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4})\b")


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
    dated = {line: found for line, cell in column.items() if (found := _YEAR_LAST.match(cell))}
    days = [part for part in (1, 2) if any(int(found[part]) > 12 for found in dated.values())]
    if len(days) == 1:
        day, month = days[0], 3 - days[0]
        for line, found in dated.items():
            times[line] = f"{found[3]}/{found[month]}/{found[day]}{column[line][found.end() :]}"
    return [times.get(line, cell) for line, cell in column.items()]
