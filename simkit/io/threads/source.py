"""A file of JSON or a table as the readers of threads see it, and what those readers share."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.errors import InputError
from simkit.io.files import read_text, suffix_of
from simkit.io.frames import TableSource, place
from simkit.io.records import field_name
from simkit.io.tables import blank_missing, columns_among, is_table, read_table
from simkit.io.threads.records import bare
from simkit.io.values import as_id, numbers, settled_times

THREAD_COLUMNS = (
    *("thread", "thread_id", "post_id", "post", "submission_id", "link_id"),
    *("story_id", "conversation_id"),
)
_TIMES = ("created", "created_utc", "created_at_i", "created_at", "time", "timestamp")
_IDS = ("id", "objectid", "parent", "parent_id", *THREAD_COLUMNS)
_TEXTS = ("text", "body", "selftext", "comment_text", "story_text")
_FIGURES = ("score", "points", "upvote_ratio", "dead", "is_submitter")

Row = dict[str, Any]
# A table with one of these sets of columns holds an archive's items, as its JSON would.
_ARCHIVE_COLUMNS = (
    ("id", "link_id", "parent_id", "body"),
    ("id", "title", "selftext"),
    ("id", "type", "by", "time", "parent"),
    ("objectid", "story_id", "parent_id", "comment_text"),
)
# Search services wrap a page of results: Pushshift and its successors, and Hacker News's.
_ENVELOPES = ("data", "hits")
_SPACE = re.compile(r"\s*")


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


class Source:
    """One file, or several whose items belong together. Nothing is parsed until it is asked for."""

    def __init__(self, path: Path, others: Sequence[Path] = ()) -> None:
        self.path, self.others = path, others

    @cached_property
    def head(self) -> bytes:
        """The first bytes as they are on disk, which tell a binary format."""
        try:
            with self.path.open("rb") as file:
                return file.read(64)
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be read ({error.strerror}). Check the path."
            ) from None

    @cached_property
    def text(self) -> str:
        return read_text(self.path)

    @cached_property
    def first(self) -> Row:
        """The first item, or an empty one if the file is neither JSON nor an archive's table."""
        return next(self._own_rows(), ("", {}))[1] if self._is_json or self._table_rows else {}

    def rows(self) -> Iterator[tuple[str, Row]]:
        """Each item, with its place for errors: from lines, lists, pages of results or a table."""
        yield from self._own_rows()
        for other in self.others:
            yield from Source(other).rows()

    @cached_property
    def _is_json(self) -> bool:
        if is_table(self.path) and suffix_of(self.path) != ".txt":
            return False
        return bool(re.match(r"(\s|\[|null,?)*\{", self.text))

    @cached_property
    def _table_rows(self) -> list[tuple[str, Row]]:
        """Its rows, if it is a table with an archive's columns."""
        known = sum(_ARCHIVE_COLUMNS, ())
        columns = columns_among(self.path, known)
        if not any(map(columns.issuperset, _ARCHIVE_COLUMNS)):
            return []
        table = read_table(self.path, [], known, optional=())
        return [(place(self.path, line), row) for line, row in typed_rows(table, self.path).items()]

    def _own_rows(self) -> Iterator[tuple[str, Row]]:
        if not self._is_json and self._table_rows:
            yield from self._table_rows
            return
        text, at, line = self.text, 0, 1
        while (start := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", at, start)
            value, at = _decode(text, start, self.path)
            where = f"{self.path}: line {line}"
            items = _items(value)
            for number, item in enumerate(items, start=1):
                spot = f"{where}, item {number}" if item is not value else where
                if not isinstance(item, dict):
                    raise InputError(f"{spot}: expected a JSON object, in braces.")
                yield spot, {field_name(key): part for key, part in item.items()}
            line += text.count("\n", start, at)


def _items(value: Any) -> list[Any]:
    """What a JSON value lists. Hacker News's API answers `null` for an item that is gone."""

    def opened(part: Any) -> list[Any]:
        if isinstance(part, dict) and "id" not in part:
            return next((part[k] for k in _ENVELOPES if isinstance(part.get(k), list)), [part])
        return part if isinstance(part, list) else [part]

    return [item for part in opened(value) for item in opened(part) if item is not None]


def _number(text: str) -> float:
    """pandas writes a column of ids that has gaps as 1.0, 2.0, and those must equal 1 and 2."""
    return int(value) if (value := float(text)).is_integer() else value


def _decode(text: str, start: int, path: Path) -> tuple[Any, int]:
    decoder = json.JSONDecoder(strict=False, parse_float=_number, parse_constant=lambda _: None)
    try:
        return decoder.raw_decode(text, start)
    except RecursionError:
        raise InputError(f"{path}: nested too deeply. List the comments flat, as CSV.") from None
    except ValueError as error:
        raise InputError(
            f"{path}: line {getattr(error, 'lineno', 1)}: not JSON "
            f"({getattr(error, 'msg', error)}). Check that the file is whole."
        ) from None


@contextmanager
def expecting(where: object, layout: str) -> Iterator[None]:
    """Turns a missing or mistyped part of someone else's layout into an error that names it."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{where}: {error.args[0]}: missing. {layout} needs this field.") from None
    except (TypeError, AttributeError, IndexError) as error:
        raise InputError(
            f"{where}: not laid out as {layout} should be ({error}). Check the file."
        ) from None


def descend(
    top: Sequence[Row], replies: Callable[[Row], Sequence[Row]]
) -> Iterator[tuple[Row, Row | None]]:
    """Each nested comment with its parent, in page order, however deep the nesting."""
    waiting: list[tuple[Row, Row | None]] = [(row, None) for row in reversed(top)]
    while waiting:
        row, parent = waiting.pop()
        yield row, parent
        waiting += [(reply, row) for reply in reversed(replies(row))]


def first_of(row: Row, *names: str) -> Any:
    """The value of the first of these fields that is filled in."""
    return next((row[name] for name in names if row.get(name) not in (None, "")), None)


def roots(parents: dict[str, str | None], where: object) -> dict[str, str]:
    """For each item, its topmost ancestor: an item with no parent, or an id that is missing."""
    tops: dict[str, str] = {}
    for start in parents:
        path, at = {}, start
        while at not in tops and (parent := parents.get(at)) is not None:
            if at in path:
                raise InputError(
                    f"{where}: parent: '{at}' is its own ancestor, which makes a cycle. "
                    "Correct its parent."
                )
            path[at], at = True, parent
        tops |= dict.fromkeys([*path, at], tops.get(at, at))
    return tops


def by_id(rows: Iterable[tuple[str, Row]], layout: str) -> dict[str, Row]:
    """The items of a dump by id. Of one that was saved twice, the later copy is kept.

    Pages of results overlap, and an item's score and text change between them. Its place does not.
    """
    items: dict[str, Row] = {}
    for where, row in rows:
        with expecting(where, layout):
            earlier = items.get(name := bare(row["id"]), row)
            if any(earlier.get(field) != row.get(field) for field in ("parent", "link_id")):
                raise InputError(f"{where}: id: '{name}' is a duplicate. Remove one of them.")
            items[name] = row
    return items
