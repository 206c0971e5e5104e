"""What survey platforms add to a table: more header rows, test responses and multiple choices."""

import re
from collections.abc import Collection, Sequence

import pandas as pd

from simkit.io.records import field_name
from simkit.io.values import DELIMITER, as_code

# In a table's `attrs`: whether it had a platform's header rows, and each column's wording in them.
EXPORT, WORDING = "export", "wording"
MAX_CHOICE_CODE = 30

_IMPORT_ID = re.compile(r"""\{["']ImportId""")
# Some of Qualtrics' own columns, and how its second row describes them.
_DESCRIPTIONS = {"responseid": "response_id", "startdate": "start_date", "status": "response_type"}
_DESCRIPTIONS |= {name: name for name in ("progress", "finished", "duration_(in_seconds)")}
# What SurveyMonkey's second row has under a question with no parts.
_WHOLE = ("response", "open_ended_response")
_QUALTRICS_COLUMNS = ("responseid", "distributionchannel", "recordeddate")
# Its numeric `Status` is a sum of flags: 17 is an offline preview, and 12 is imported spam.
_STATUS_FLAGS = {"preview": 1, "test": 2, "spam": 8}


def survey_header(
    top: Sequence[str], below: Sequence[Sequence[str]], wanted: Collection[str]
) -> tuple[list[str], list[str], list[str], int]:
    """The columns' names, their spelling and wording, and how many rows `below` are header too.

    Qualtrics adds the questions' text and, except in Excel, their import ids. Its legacy layout
    calls its own columns V1, V2 ... and names them in the second row; they take those names unless
    they are `wanted` as they are. SurveyMonkey's second row names the parts of a question, whose
    own wording stands above the first of them.
    """
    second = [*(below[0] if below else ()), *[""] * len(top)][: len(top)]
    pairs = list(zip(map(field_name, top), map(field_name, second), strict=True))
    names, spelling, extra = [name for name, _ in pairs], list(top), 0
    # A first respondent whose id is blank is no header.
    is_split = "collector_id" in names or "" in names
    has_id = is_split and bool({("respondent_id", ""), ("respondentid", "")} & set(pairs))
    if any(re.fullmatch(r"v\d+", name) and text == "responseid" for name, text in pairs):
        unnamed = {name for name in names if re.fullmatch(r"v\d+", name)} - set(wanted)
        spelling = [b if field_name(a) in unnamed else a for a, b in zip(top, second, strict=True)]
        names, extra = list(map(field_name, spelling)), 1
    elif below and (
        has_id or (pairs[0][1] in ("", *_WHOLE) and {*_WHOLE} & {part for _, part in pairs})
    ):
        stem = ""
        for at, (name, part) in enumerate(pairs):
            continues = not name or name.startswith("unnamed:")
            stem, names[at] = (stem, part) if continues else (top[at], name)
            spelling[at] = f"{stem} - {second[at]}" if part and part not in _WHOLE else stem
        return names, spelling, [], 1
    elif any(pair in pairs for pair in _DESCRIPTIONS.items()):
        extra = 1
    ids = (count for count, cells in enumerate(below, 1) if any(map(_IMPORT_ID.match, cells)))
    extra = next(ids, extra)
    return (
        names,
        spelling,
        second if extra and not any(map(_IMPORT_ID.match, second)) else [],
        extra,
    )


def non_respondents(table: pd.DataFrame) -> dict[int, str]:
    """The lines of a `read_table` that Qualtrics marks as a `preview`, a `test` or `spam`.

    A number in `status` counts only in Qualtrics' own export: elsewhere 1 may mean married.
    """
    is_export = table.attrs.get(EXPORT) or table.columns.isin(_QUALTRICS_COLUMNS).any()
    lines: dict[int, str] = {}
    for name in table.columns.intersection(["distributionchannel", "status"]):
        kinds = {cell: _kind(cell.lower(), is_export) for cell in table[name].unique()}
        lines |= {line: kinds[cell] for line, cell in table[name].items() if kinds[cell]}
    return lines


def _kind(status: str, is_export: bool) -> str:
    if not is_export and not status.startswith(("survey ", "offline survey ")):
        return ""
    flags = int(as_code(status)) if re.fullmatch(r"\d{1,3}", as_code(status)) else 0
    words = status.split()
    return next((kind for kind, flag in _STATUS_FLAGS.items() if flags & flag or kind in words), "")


def holds_choices(column: pd.Series) -> bool:
    """Whether cells such as `1,2` and `1,10` list the boxes ticked, and are not decimal numbers.

    Such lists hold small codes in rising order. Among semicolons the comma is usually a decimal
    mark, so there it takes a sign that no spreadsheet wrote them, as `1,10` beside `1,2` is.
    """
    cells = [cell.replace(" ", "") for cell in column.unique() if "," in cell]
    if not cells or not all(re.fullmatch(r"\d\d?(,(0|[1-9]\d?))+", cell) for cell in cells):
        return False
    lists = [list(map(int, cell.split(","))) for cell in cells]
    if any(len(codes) > 2 for codes in lists):
        return True
    lasts = [last for _, last in lists]
    uneven = min(lasts) < 10 and any(last % 10 == 0 for last in lasts)
    rising = all(0 < first < last <= MAX_CHOICE_CODE for first, last in lists)
    return rising and (uneven or column.attrs.get(DELIMITER) != ";")
