"""MiroBench's layouts: `discussion.json` for simulated threads, a pair of files for real ones."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from simkit.errors import InputError
from simkit.io.files import write_text
from simkit.io.threads import reddit
from simkit.io.threads.records import POST, POSTER, Thread, bare
from simkit.io.threads.source import Row, Source, descend, expecting, first_of

SIMULATED, REAL = "MiroBench's discussion.json", "MiroBench's real layout"
COMMENTS = ".comments.jsonl"


def is_discussion(source: Source) -> bool:
    return isinstance(source.first.get("posts"), list)


def read_discussion(source: Source) -> Iterator[Thread]:
    for _, document in source.rows():
        with expecting(source.path, SIMULATED):
            for number, post in enumerate(document["posts"], start=1):
                below = descend(post.get("comments") or [], lambda row: row.get("replies") or [])
                fields = {
                    "id": post["post_id"],
                    "text": post.get("content"),
                    "comments": [_comment(row, parent, post) for row, parent in below],
                }
                yield Thread.parse(fields, f"{source.path}: post {number}")


def _comment(row: Row, nested_in: Row | None, post: Row) -> Row:
    author, stated = row.get("author"), first_of(row, "parent_comment_id")
    return {
        "id": row["comment_id"],
        "parent": nested_in["comment_id"] if nested_in and stated is None else stated,
        "author": POSTER if author and author == post.get("author") else author,
        "text": row["content"],
    }


def write_discussion(threads: Iterable[Thread], path: str | Path) -> None:
    """Writes threads as MiroBench's scorer reads them. Its top-level comments have depth 0."""
    try:
        text = json.dumps({"posts": list(map(_nested, threads))}, ensure_ascii=False)
    except RecursionError:
        raise InputError(f"{path}: a thread is too deep to nest. Use `write_threads`.") from None
    write_text(Path(path), text + "\n")


def _nested(thread: Thread) -> Row:
    """The post, with each comment among its parent's `replies`."""
    replies: dict[int, list[Row]] = defaultdict(list)
    for at, (comment, parent) in enumerate(zip(thread.comments, thread.parents, strict=True)):
        fields = {
            "comment_id": comment.id,
            "parent_comment_id": None if parent == POST else comment.parent,
            "author": comment.author,
            "content": comment.text,
            "depth": thread.depths[at] - 1,
            "replies": replies[at],
        }
        replies[parent].append(fields)
    post = {"post_id": thread.id, "author": POSTER, "content": thread.opening}
    return post | {"comments": replies[POST]}


def _pair(path: Path) -> tuple[Path, Path]:
    name = path.name.removesuffix(COMMENTS).removesuffix(".jsonl")
    return path.with_name(f"{name}.jsonl"), path.with_name(name + COMMENTS)


def is_real(source: Source) -> bool:
    return source.path in _pair(source.path) and _pair(source.path)[1].is_file()


def read_real(source: Source) -> Iterator[Thread]:
    """Either file of the pair may be named. Without the posts, threads have no title."""
    posts_file, comments_file = _pair(source.path)
    posts, comments = {}, defaultdict(list)
    for where, row in Source(posts_file).rows() if posts_file.is_file() else ():
        with expecting(where, REAL):
            posts[bare(row["id"])] = row
    for where, row in Source(comments_file).rows():
        with expecting(where, REAL):
            name = first_of(row, "comment_fullname") or row["comment_id"]
            comments[bare(row["post_id"])].append(row | {"id": name})
    with expecting(comments_file, REAL):
        for name in {**posts, **comments}:
            post = posts.get(name, {}) | {"id": name}
            yield reddit.as_thread(post, comments[name], comments_file)
