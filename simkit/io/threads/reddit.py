"""Reddit's `.json` pages, and dumps of its posts and comments."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from simkit.io.threads.records import POSTER, Thread
from simkit.io.threads.source import Row, Source, by_id, descend, expecting

PAGE, DUMP = "a Reddit page", "a Reddit dump"
PAGE_DEPTH = 10


def bare(name: object) -> str:
    """An id without the `t1_` or `t3_` that gives its kind."""
    return re.sub(r"^t[13]_", "", str(name or ""))


def as_thread(post: Row, comments: Sequence[Row], where: object, **more: object) -> Thread:
    """A thread from a post and its comments, in Reddit's own fields."""
    fields = {
        "id": post["id"],
        "platform": "reddit",
        "community": post.get("subreddit"),
        "topic": post.get("link_flair_text"),
        "url": f"https://www.reddit.com/comments/{post['id']}",
        "created": post.get("created_utc"),
        "title": html.unescape(post.get("title") or ""),
        "text": html.unescape(post.get("selftext") or ""),
        "score": post.get("score"),
        "upvote_ratio": post.get("upvote_ratio"),
        "comments": [_comment(row, post) for row in comments],
    }
    return Thread.parse(fields | more, where)


def _comment(row: Row, post: Row) -> Row:
    author = None if row.get("author") == "[deleted]" else row.get("author")
    own = row.get("is_submitter") or (author and author == post.get("author"))
    parent = str(row["parent_id"] or "")
    return {
        "id": bare(row["id"]),
        "parent": None if parent.startswith("t3_") or parent == post["id"] else bare(parent),
        "author": POSTER if own else author,
        "created": row.get("created_utc"),
        "score": row.get("score"),
        "text": html.unescape(row["body"] or ""),
    }


def is_page(source: Source) -> bool:
    return source.first.get("kind") == "Listing"


def read_pages(source: Source) -> Iterator[Thread]:
    """A page is two listings: the post, and then its comments."""
    listings = source.rows()
    for where, posts in listings:
        with expecting(where, PAGE):
            post, replies = _children(posts)[0], next(listings, (where, None))[1]
            if post["kind"] != "t3" or replies is None:
                raise TypeError("it should hold one post, and then that post's comments")
            below = descend(_children(replies), lambda item: _children(item["data"].get("replies")))
            items = [item for item, _ in below]
            stubs = [item["data"] for item in items if item["kind"] == "more"]
            thread = as_thread(
                post["data"],
                [item["data"] for item in items if item["kind"] != "more"],
                where,
                depth_cap=PAGE_DEPTH,
                # "Continue this thread" is a stub that gives no count.
                unloaded=sum(stub.get("count") or 1 for stub in stubs),
            )
        deeper = max(thread.depths, default=0) > PAGE_DEPTH
        yield thread.replace(depth_cap=None) if deeper else thread


def _children(listing: Row | None) -> list[Row]:
    return listing["data"]["children"] if listing else []


def is_dump(source: Source) -> bool:
    names = source.first.keys()
    return {"link_id", "body"} <= names or (
        "title" in names and bool(names & {"selftext", "subreddit"})
    )


def read_dump(source: Source) -> Iterator[Thread]:
    """Posts and comments in any order. Comments whose post is absent still make a thread."""
    rows = list(source.rows())
    posts = by_id([(where, row) for where, row in rows if "title" in row], DUMP)
    replies = by_id([(where, row) for where, row in rows if "title" not in row], DUMP)
    comments = defaultdict(list)
    with expecting(source.path, DUMP):
        for row in replies.values():
            comments[bare(row["link_id"])].append(row)
        for name in {**posts, **comments}:
            yield as_thread(posts.get(name, {"id": name}), comments[name], source.path)
