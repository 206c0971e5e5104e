"""A pollster's crosstab: options under each question, and a column for each group."""

import re
from typing import Any

import pandas as pd

from simkit.io.frames import TableSource
from simkit.io.sheets import has_column
from simkit.io.tables import is_table, read_rows

# A share may be followed by the letters of a significance test, and a base stand in brackets.
_FIGURE = re.compile(r"\(?(<?\d[\d.,]*)\)?(?: ?% ?[A-Za-z ]{0,8})?|[*–-]")
_BASE = re.compile(r"\(?((un)?weighted )?(base|n|sample size)\b.*|unweighted.*", re.IGNORECASE)
_EVERYONE = re.compile(r"^(all|total)( (adults|respondents|voters|sample))?$", re.IGNORECASE)
_SUM = re.compile(r"totals?|sum|net\b.*|.*\(net\)", re.IGNORECASE)


def is_crosstab(source: TableSource) -> bool:
    """Whether it holds percentages, under a first row with gaps that names no items."""
    rows = [cells for _, cells in read_rows(source, set(), 30)[0]] if is_table(source) else []
    has_shares = any(cell.endswith("%") for cells in rows for cell in cells)
    has_gaps = any(not all(cells) or len(cells) == 1 for cells in rows[:1])
    return has_shares and has_gaps and not has_column(source, "question", "option", "id")


def read_crosstab(source: TableSource) -> pd.DataFrame:
    """A long table of text by line, with `question`, `group`, `option`, `share` and `n`.

    The lowest heading above a column names its group, and the whole sample's group is blank.
    """
    rows = read_rows(source, set())[0]
    starts = (next((at for at, c in enumerate(cells) if c.endswith("%")), 0) for _, cells in rows)
    first = min(filter(None, starts), default=1)
    question, groups, bases = "", dict[int, str](), dict[tuple[str, int], str]()
    found: list[tuple[Any, ...]] = []
    for line, cells in rows:
        labels = [cell for cell in cells[:first] if cell]
        figures = {at: cell for at, cell in enumerate(cells) if cell and at >= first}
        if not (labels and figures and all(map(_FIGURE.fullmatch, figures.values()))):
            groups |= figures
            question = labels[0] if labels else question
            continue
        numbers = {at: _FIGURE.sub(r"\1", cell) for at, cell in figures.items()}
        if _BASE.fullmatch(labels[-1]) and "%" not in "".join(figures.values()):
            known = {} if labels[-1].lower().startswith("unw") else bases  # the unweighted counts
            for key in [question] if found else [question, ""]:  # one above all serves them all
                bases |= {(key, at): known.get((key, at), n) for at, n in numbers.items()}
        elif not _SUM.fullmatch(labels[-1]):
            question = labels[0] if labels[1:] else question
            for at, number in numbers.items():
                group = _EVERYONE.sub("", groups.get(at, ""))
                share = number if number[:1].isdigit() else "0"
                found.append((line, question, group, labels[-1], share, at))
    table = pd.DataFrame(found, columns=["line", "question", "group", "option", "share", "n"])
    table["n"] = [bases.get((row[1], row[-1]), bases.get(("", row[-1]), "")) for row in found]
    return table.set_index("line").astype(object)
