"""A file as the readers see it, and what they share."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from json import scanner
from pathlib import Path
from typing import Any

from simkit.errors import InputError
from simkit.io.files import read_text
from simkit.io.records import field_name

MAX_NESTING = 60_000  # Reddit's pages take five levels a reply, so over 10,000 replies deep

Row = dict[str, Any]
_SPACE = re.compile(r"\s*")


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
        """The first JSON object, or an empty one if this is no JSON file."""
        if self.path.suffix.lower() in {".csv", ".tsv", ".xlsx", ".xlsm"}:
            return {}
        return next(self.rows())[1] if re.match(r"\s*(\[\s*)*\{", self.text) else {}

    def rows(self) -> Iterator[tuple[str, Row]]:
        """Each JSON object, with its place for errors: from lines, a list or one document."""
        text, at, line = self.text, 0, 1
        while (start := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", at, start)
            value, at = _decode(text, start, self.path)
            where = f"{self.path}: line {line}"
            items = value if isinstance(value, list) else [value]
            if all(isinstance(item, list) for item in items):
                items = [inner for item in items for inner in item]
            for number, item in enumerate(items, start=1):
                place = f"{where}, item {number}" if isinstance(value, list) else where
                if not isinstance(item, dict):
                    raise InputError(f"{place}: expected a JSON object, in braces.")
                yield place, {field_name(key): part for key, part in item.items()}
            line += text.count("\n", start, at)
        for other in self.others:
            yield from Source(other).rows()


def _number(text: str) -> float:
    """pandas writes a column of ids that has gaps as 1.0, 2.0, and those must equal 1 and 2."""
    return int(value) if (value := float(text)).is_integer() else value


def _decode(text: str, start: int, path: Path) -> tuple[Any, int]:
    decoder = json.JSONDecoder(strict=False, parse_float=_number, parse_constant=lambda _: None)
    try:
        try:
            return decoder.raw_decode(text, start)
        except RecursionError:
            # The scanner in C has a fixed depth. The one in Python has the depth that we allow.
            decoder.scan_once = scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
            limit = sys.getrecursionlimit()
            sys.setrecursionlimit(2 * MAX_NESTING + limit)
            try:
                return decoder.raw_decode(text, start)
            finally:
                sys.setrecursionlimit(limit)
    except RecursionError:
        raise InputError(
            f"{path}: nested deeper than {MAX_NESTING:,} levels. List the comments flat, as CSV."
        ) from None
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
    found: dict[str, str] = {}
    for start in parents:
        path, at = {}, start
        while at not in found and (parent := parents.get(at)) is not None:
            if at in path:
                raise InputError(
                    f"{where}: parent: '{at}' is its own ancestor, which makes a cycle. "
                    "Correct its parent."
                )
            path[at], at = True, parent
        found |= dict.fromkeys([*path, at], found.get(at, at))
    return found


def by_id(rows: Iterable[tuple[str, Row]], layout: str) -> dict[str, Row]:
    """The items of a dump by id. An exact repeat is dropped, and any other is an error."""
    items: dict[str, Row] = {}
    for where, row in rows:
        with expecting(where, layout):
            if items.setdefault(str(row["id"]), row) != row:
                raise InputError(f"{where}: id: '{row['id']}' is a duplicate. Remove one of them.")
    return items
