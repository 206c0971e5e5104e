"""Reddit's `.json` pages, and its posts and comments as dumps and search services give them."""

import html
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from simkit.io.threads.records import POSTER, Thread, bare, base36
from simkit.io.threads.source import Row, Source, by_id, descend, expecting

PAGE, DUMP = "a Reddit page", "a Reddit dump"
PAGE_DEPTH = 10


def as_thread(post: Row, comments: Sequence[Row], where: object, **more: object) -> Thread:
    """A thread from a post and its comments, in Reddit's own fields."""
    post = {**post, "id": bare(post["id"])}
    lettered = not all(bare(row["id"]).isdecimal() for row in comments)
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
        "comments": [_comment(row, post, lettered) for row in comments],
    }
    return Thread.parse(fields | more, where)


def _comment(row: Row, post: Row, lettered: bool) -> Row:
    """Where ids are `lettered`, a parent that is a number stands for its base-36 id."""
    author = None if row.get("author") == "[deleted]" else row.get("author")
    by_poster = row.get("is_submitter") or (author and author == post.get("author"))
    parent = row["parent_id"] or ""
    parent = base36(parent) if lettered and isinstance(parent, int) else str(parent)
    return {
        "id": bare(row["id"]),
        "parent": None if parent.startswith("t3_") or parent == post["id"] else bare(parent),
        "author": POSTER if by_poster else author,
        "created": row.get("created_utc"),
        "score": row.get("score"),
        "text": html.unescape(row["body"] or ""),
    }


def is_page(source: Source) -> bool:
    """Any other listing is one of search results."""
    if source.first.get("kind") != "Listing":
        return False
    with expecting(source.path, PAGE):
        return [item["kind"] for item in _children(source.first)] == ["t3"]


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


def _items(row: Row) -> Iterator[Row]:
    """The posts and comments in a row: itself, or all that it lists and that is nested in them."""

    def below(item: Row) -> list[Row]:
        if item.get("kind") == "Listing":
            return _children(item)
        fields = item["data"] if "kind" in item and "data" in item else item
        nested = fields.get("replies") or fields.get("comments")
        return [nested] if isinstance(nested, dict) else nested if isinstance(nested, list) else []

    post = {"link_id": row["id"]} if "title" in row and "id" in row else {}
    for item, _ in descend([row], below):
        if "kind" not in item or "data" not in item:
            yield post | item
        elif item["kind"] in ("t1", "t3", "more"):
            yield item["data"] | {"more": item["kind"] == "more"}


def is_archived(source: Source) -> bool:
    """Whether a post's `comments` are Reddit's own, as downloaders save them, or only a count."""
    if "selftext" not in source.first:
        return False
    listed = source.first["comments"]
    return not isinstance(listed, list) or all(isinstance(c, dict) and "body" in c for c in listed)


def is_dump(source: Source) -> bool:
    names = source.first.keys()
    return (
        {"link_id", "body"} <= names
        or ("title" in names and bool(names & {"selftext", "subreddit"}))
        or ("data" in names and source.first.get("kind") in ("Listing", "t1", "t3"))
    )


def read_dump(source: Source) -> Iterator[Thread]:
    """Posts and comments in any order. Comments whose post is absent still make a thread."""
    rows = []
    for where, row in source.rows():
        with expecting(where, DUMP):
            rows += [(where, item) for item in _items(row)]
    stubs = [row for _, row in rows if row.get("more")]
    rows = [(where, row) for where, row in rows if not row.get("more")]
    posts = by_id([(where, row) for where, row in rows if _is_post(row)], DUMP)
    replies = by_id([(where, row) for where, row in rows if not _is_post(row)], DUMP)
    comments, unloaded = defaultdict(list), Counter[str]()
    with expecting(source.path, DUMP):
        for row in replies.values():
            comments[bare(row["link_id"])].append(row)
        for stub in stubs:
            above = bare(stub.get("parent_id"))
            unloaded[bare(replies.get(above, {}).get("link_id", above))] += stub.get("count") or 1
        for name in {**posts, **comments}:
            post = posts.get(name) or _known_of_post(name, comments[name][0])
            yield as_thread(post, comments[name], source.path, unloaded=unloaded[name])


def _is_post(row: Row) -> bool:
    """In a table of both, each kind has the other's fields, blank."""
    return "title" in row and (bool(row["title"]) or "body" not in row)


def _known_of_post(name: str, comment: Row) -> Row:
    """A comment in a listing of search results says this much of its post."""
    return {"id": name, "title": comment.get("link_title"), "author": comment.get("link_author")}
