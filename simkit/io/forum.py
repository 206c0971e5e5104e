"""What OASIS leaves behind, alone or inside MiroFish: rows of posts and comments."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from simkit.errors import InputError
from simkit.io.records import Record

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
