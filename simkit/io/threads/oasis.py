"""The SQLite file of a finished OASIS or MiroFish simulation."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator

from simkit.io.forum import SQLITE_MARK, CommentRow, PostRow, read_forum
from simkit.io.threads.records import POSTER, Comment, Thread
from simkit.io.threads.source import Source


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
