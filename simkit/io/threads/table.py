"""A flat table of comments: id, parent and text, and optionally thread, author and created."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from simkit.errors import InputError
from simkit.io.frames import TableSource, place
from simkit.io.tables import has_column, read_table
from simkit.io.threads.records import NO_PARENT, POSTER, Comment, Thread, bare, respelt
from simkit.io.threads.source import THREAD_COLUMNS, Row, Source, first_of, roots, typed_rows

# Each field, and the names that exports give it. The first that a table has is read.
_NAMES = {
    "id": ("id", "comment_id"),
    "parent": ("parent", "parent_id", "parent_comment_id", "reply_to", "in_reply_to"),
    "text": ("text", "body", "comment_text", "comment_body", "content"),
    "author": ("author", "by", "speaker", "user", "username"),
    "created": ("created", "created_utc", "created_at_i", "created_at"),
}
_SHARED = ("title", "topic", "platform", "community", "split")
_OF_POST = ("text", "score", "upvote_ratio", "created", "url")


def holds_comments(path: TableSource) -> bool:
    """Whether the table has a column of parents or of Reddit's posts, and so is one of threads."""
    return has_column(path, *_NAMES["parent"], "selftext")


def read_file(source: Source) -> Iterator[Thread]:
    return read_comments(source.path)


def _read(source: TableSource) -> pd.DataFrame:
    """The columns that are used, under our names."""
    others = [*THREAD_COLUMNS, *_SHARED, *_OF_POST]
    table = read_table(source, [], sum(_NAMES.values(), ()), optional=others)
    renamed = {next((n for n in names if n in table), ours): ours for ours, names in _NAMES.items()}
    if not all(name in table for name in list(renamed)[:3]):
        read_table(source, list(renamed)[:3], optional=())  # its error names the missing column
    table = table.rename(columns=renamed)
    return table[table.columns.intersection([*_NAMES, *others])]


def read_comments(source: TableSource) -> Iterator[Thread]:
    """A row with no parent is a top-level comment, unless it has a `title` or its thread's id.

    Those are posts. With no `thread` column, each other row belongs to the post above it in the
    tree. A title that every row of a thread repeats marks no post.
    """
    rows: list[Row] = [
        row | {"line": line} for line, row in typed_rows(_read(source), source).items()
    ]
    for row in (row for row in rows if not row["id"]):
        raise InputError(f"{place(source, row['line'])}: id: blank. Give every row an id.")
    known = {row["id"] for row in rows}
    for row in rows:
        if row["parent"] not in known and (row["parent"] or "").lower() in NO_PARENT:
            row["parent"] = None
    tops = [row for row in rows if row.get("title") and not row["parent"]]
    repeats = all(row.get("title") for row in rows) and len({r["title"] for r in tops}) < len(tops)
    titled = set() if repeats else {row["id"] for row in tops}
    posts = {bare(row["parent"]) for row in rows if (row["parent"] or "").startswith("t3_")}
    titled |= {row["id"] for row in rows if not row["parent"] and bare(row["id"]) in posts}
    named = all(first_of(row, *THREAD_COLUMNS) for row in rows)
    top = {} if named or repeats else _top_rows(rows, source)
    strays = next(iter(titled)) if len(titled) == 1 else source.stem
    grouped = defaultdict(list)
    for row in rows:
        root = top.get(row["id"], "")
        above = root if root in titled or root.startswith("t3_") else strays
        name = first_of(row, *THREAD_COLUMNS) or (row["title"] if repeats else above)
        grouped[bare(name)].append(row)
    for name, members in grouped.items():
        yield _thread(name, members, source)


def _top_rows(rows: list[Row], source: TableSource) -> dict[str, str]:
    parents = {row["id"]: row["parent"] for row in rows}
    meant = respelt(filter(None, parents.values()), parents)
    return roots({name: meant.get(parent, parent) for name, parent in parents.items()}, source)


def _thread(name: str, rows: list[Row], source: TableSource) -> Thread:
    tops = [row for row in rows if not row["parent"]]
    titled = [row for row in tops if row.get("title")]
    named = (row for row in tops if bare(row["id"]) == name)
    post = next(named, titled[0] if len(titled) == 1 else {})
    replies = [row for row in rows if row is not post]
    parents = (row["parent"] for row in replies if row["parent"] and row["parent"][:3] != "t3_")
    meant = respelt(parents, [row["id"] for row in replies], post.get("id", ""))
    comments = []
    for row in replies:
        parent = meant.get(row["parent"], row["parent"])
        author = None if row.get("author") == "[deleted]" else row.get("author")
        fields = {key: row.get(key) for key in ("id", "created", "text")}
        fields["parent"] = None if parent == post.get("id") else parent
        fields["author"] = POSTER if author and author == post.get("author") else author
        comments.append(Comment.parse(fields, place(source, row["line"])))
    about = {key: (post or rows[0]).get(key) for key in _SHARED}
    about |= {key: post.get(key) for key in _OF_POST}
    return Thread.parse({"id": name, **about, "comments": comments}, source)
