"""A flat table of comments: id, parent and text, and optionally thread, author and created."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from simkit.errors import InputError
from simkit.io import tables
from simkit.io.frames import TableSource, place
from simkit.io.tables import MISSING, blank_missing, numbers, read_table
from simkit.io.threads.records import Comment, Thread
from simkit.io.threads.source import Row, Source, first_of, roots

_THREAD_COLUMNS = ("thread", "thread_id", "post_id", "post", "submission_id", "link_id")


def is_table(source: Source) -> bool:
    return tables.is_table(source.path)


def holds_comments(path: Path) -> bool:
    """Whether the table has a `parent` column, and so is meant as one of comments."""
    try:
        read_table(path, ["parent"])
    except InputError:
        return False
    return True


def read_file(source: Source) -> Iterator[Thread]:
    return read_comments(source.path)


def read_comments(source: TableSource) -> Iterator[Thread]:
    """A row with no parent is a top-level comment, unless it has a `title` or its thread's id.

    Those are posts. With no `thread` column, each other row belongs to the post above it in the
    tree. A title that every row of a thread repeats marks no post.
    """
    table = read_table(source, ["id", "parent", "text"])
    table = blank_missing(table, keep=["id", "parent", "text", *_THREAD_COLUMNS])
    if "score" in table:
        scores = numbers(table["score"], source)
        table["score"] = scores.astype(object).where(scores.notna(), None)
    rows = [
        row | {"line": line, "id": _id(row["id"]), "parent": _id(row["parent"])}
        for line, row in zip(table.index, table.to_dict("records"), strict=True)
    ]
    known = {row["id"] for row in rows}
    for row in rows:
        if row["parent"] not in known and row["parent"].lower() in {*MISSING, "none"}:
            row["parent"] = ""
    tops = [row for row in rows if row.get("title") and not row["parent"]]
    repeats = all(row.get("title") for row in rows) and len({r["title"] for r in tops}) < len(tops)
    titled = {} if repeats else {row["id"]: row for row in tops}
    top = roots({row["id"]: row["parent"] or None for row in rows}, source) if titled else {}
    strays = next(iter(titled)) if len(titled) == 1 else source.stem
    grouped = defaultdict(list)
    for row in rows:
        above = top[row["id"]] if top.get(row["id"]) in titled else strays
        name = first_of(row, *_THREAD_COLUMNS) or (row["title"] if repeats else above)
        grouped[_id(name)].append(row)
    for name, members in grouped.items():
        yield _thread(name, members, source)


def _id(cell: str) -> str:
    """A column of whole numbers with gaps is often saved as 1.0, 2.0."""
    return re.sub(r"^(\d+)[.,]0$", r"\1", cell)


def _thread(name: str, rows: list[Row], source: TableSource) -> Thread:
    tops = [row for row in rows if not row["parent"]]
    titled = [row for row in tops if row.get("title")]
    post = next((row for row in tops if row["id"] == name), titled[0] if len(titled) == 1 else {})
    comments = [
        Comment.parse(
            {key: row.get(key) for key in ("id", "author", "created", "text")}
            | {"parent": None if row["parent"] == post.get("id") else row["parent"]},
            place(source, row["line"]),
        )
        for row in rows
        if row is not post
    ]
    shared = {key: (post or rows[0]).get(key) for key in ("title", "topic", "platform", "split")}
    about = shared | {key: post.get(key) for key in ("text", "score", "created")}
    return Thread.parse({"id": name, **about, "comments": comments}, source)
