"""A table's cells as the values that JSON would hold: ids, numbers, flags and times."""

from typing import Any

import pandas as pd

from simkit.errors import InputError
from simkit.io.frames import TableSource, place
from simkit.io.tables import blank_missing
from simkit.io.values import as_id, numbers, settled_times

THREAD_COLUMNS = (
    *("thread", "thread_id", "post_id", "post", "submission_id", "link_id"),
    *("story_id", "conversation_id"),
)
_TIMES = ("created", "created_utc", "created_at_i", "created_at", "time", "timestamp")
_IDS = ("id", "objectid", "parent", "parent_id", *THREAD_COLUMNS)
_TEXTS = ("text", "body", "selftext", "comment_text", "story_text")
_FIGURES = ("score", "points", "upvote_ratio", "dead", "is_submitter")


def typed_rows(table: pd.DataFrame, source: TableSource) -> dict[int, dict[str, Any]]:
    """Each line's fields. Ids stay text, and any blank cell is None."""
    table = blank_missing(table, keep=[*_IDS, *_TEXTS])
    columns = {name: table[name].to_list() for name in table}
    for name in table.columns.intersection(_IDS):
        columns[name] = list(map(as_id, columns[name]))
        for line in table.index[table[name].str.fullmatch(r"\d[.,]\d+E\+\d+").astype(bool)]:
            raise InputError(
                f"{place(source, line)}: {name}: a spreadsheet has rounded this id to "
                f"'{table.at[line, name]}'. Export it again, and open that column as text."
            )
    for name in table.columns.intersection(_FIGURES):
        figures = numbers(table[name], source, counts=name != "upvote_ratio")
        columns[name] = figures.astype(object).fillna("").to_list()
    for name in table.columns.intersection(_TIMES):
        columns[name] = settled_times(table[name])
    return {
        line: {name: None if cells[at] == "" else cells[at] for name, cells in columns.items()}
        for at, line in enumerate(table.index)
    }
