"""What OASIS leaves behind, alone or inside MiroFish: rows of posts and comments, as threads."""

import datetime as dt
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from simkit.errors import InputError
from simkit.io.records import Record
from simkit.io.threads.records import POSTER, Comment, Thread
from simkit.io.threads.source import Source

SQLITE_MARK = b"SQLite format 3\0"


class _Row(Record):
    model_config = ConfigDict(extra="ignore")

    post_id: int | None
    user_id: int | None = None
    content: str | None = None
    created_at: str | None = None
    num_likes: int = 0
    num_dislikes: int = 0


class PostRow(_Row):
    """A repost or a quote names its `original_post_id`, and repeats that post's `content`."""

    post_id: int
    original_post_id: int | None = None
    quote_content: str | None = None

    @property
    def own_words(self) -> str:
        return (self.content if self.original_post_id is None else self.quote_content) or ""


class CommentRow(_Row):
    """It has no parent, so these threads are flat by construction."""

    comment_id: int

    @property
    def own_words(self) -> str:
        return self.content or ""


class Forum(Record):
    """The two tables, oldest row first."""

    posts: tuple[PostRow, ...]
    comments: tuple[CommentRow, ...]


def read_forum(path: Path) -> Forum:
    """An OASIS or MiroFish SQLite file, which is opened read-only."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            tables: dict[str, Any] = {
                f"{name}s": [
                    dict(row)
                    for row in database.execute(f"SELECT * FROM {name} ORDER BY {name}_id")
                ]
                for name in ("post", "comment")
            }
    except sqlite3.Error as error:
        raise InputError(
            f"{path}: not an OASIS or MiroFish database ({error}). Give the .db file that holds "
            "the tables post and comment."
        ) from None
    return Forum.parse(tables, path)


def is_database(source: Source) -> bool:
    return source.head.startswith(SQLITE_MARK)


def read_database(source: Source) -> Iterator[Thread]:
    """Each original post is a thread. Quoting a post counts as a comment on it; reposting not."""
    forum = read_forum(source.path)
    original: dict[int | None, int | None] = {}
    for post in forum.posts:
        original[post.post_id] = original.get(post.original_post_id, post.post_id)
    replies: dict[int | None, list[PostRow | CommentRow]] = defaultdict(list)
    rows: list[PostRow | CommentRow] = [*forum.comments, *forum.posts]
    for row in rows:
        if row.own_words and (isinstance(row, CommentRow) or original[row.post_id] != row.post_id):
            replies[original.get(row.post_id)].append(row)
    for post in forum.posts:
        if original[post.post_id] == post.post_id:
            fields = {
                "id": f"{source.path.stem}-{post.post_id}",
                "text": post.content,
                "score": post.num_likes - post.num_dislikes,
                "comments": [as_comment(row, post.user_id) for row in replies[post.post_id]],
            }
            yield Thread.parse(fields, source.path)


def as_comment(row: PostRow | CommentRow, poster: int | None = None) -> Comment:
    return Comment(
        id=str(row.comment_id) if isinstance(row, CommentRow) else f"post {row.post_id}",
        author=POSTER if poster is not None and row.user_id == poster else f"u{row.user_id}",
        created=_time(row.created_at or ""),
        score=row.num_likes - row.num_dislikes,
        text=row.own_words,
    )


def _time(text: str) -> dt.datetime | None:
    """Reddit simulations store times, and Twitter ones the number of the step."""
    try:
        if text.isdecimal():
            return dt.datetime.fromtimestamp(int(text), dt.UTC)
        return dt.datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        return None
