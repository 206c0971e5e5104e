"""Hacker News: dumps of its API's items, and the nested items of its search API."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from simkit.io.threads.records import POSTER, Thread
from simkit.io.threads.source import Row, Source, by_id, descend, expecting, first_of, roots

DUMP, NESTED = "a Hacker News dump", "a Hacker News search item"
KINDS = ("story", "comment", "job", "poll", "pollopt")


def _plain(markup: str | None) -> str:
    return html.unescape(re.sub(r"<[^<>]*>", "", (markup or "").replace("<p>", "\n\n")))


def as_thread(story: Row, comments: Sequence[Row], where: object, **more: object) -> Thread:
    """A thread from a story and its comments, in the fields of either API."""
    title = html.unescape(story.get("title") or "")
    fields = {
        "id": story["id"],
        "platform": "hackernews",
        "community": "Hacker News",
        "topic": next((k for k in ("Show HN", "Ask HN") if title.startswith(k)), "Story"),
        "url": f"https://news.ycombinator.com/item?id={story['id']}",
        "created": first_of(story, "time", "created_at_i", "created_at"),
        "title": title,
        "text": _plain(story.get("text")),
        "score": first_of(story, "score", "points"),
        "comments": [_comment(row, story) for row in comments],
    }
    return Thread.parse(fields | more, where)


def _comment(row: Row, story: Row) -> Row:
    author = first_of(row, "by", "author")
    return {
        "id": row["id"],
        "parent": None if str(row["parent"]) == str(story["id"]) else row["parent"],
        "author": POSTER if author and author == first_of(story, "by", "author") else author,
        "created": first_of(row, "time", "created_at_i", "created_at"),
        "text": "[dead]" if row.get("dead") else _plain(row.get("text")),
    }


def is_nested(source: Source) -> bool:
    return {"id", "children"} <= source.first.keys()


def read_nested(source: Source) -> Iterator[Thread]:
    for where, story in source.rows():
        with expecting(where, NESTED):
            below = descend(story["children"], lambda row: row.get("children") or [])
            comments = [row | {"parent": (parent or story)["id"]} for row, parent in below]
            yield as_thread(story, comments, where)


def is_dump(source: Source) -> bool:
    return source.first.get("type") in KINDS


def read_dump(source: Source) -> Iterator[Thread]:
    """Items in any order. A comment names only its parent, so a gap cuts it from its story.

    The story's own `kids` can close a gap of one. Comments that are still cut off are orphans in
    the dump's only story, or else make a thread under the missing id.
    """
    items = by_id(source.rows(), DUMP)
    with expecting(source.path, DUMP):
        stories = {name: row for name, row in items.items() if row["type"] in ("story", "poll")}
        comments = {name: row for name, row in items.items() if row["type"] == "comment"}
        parents: dict[str, str | None] = {
            str(kid): name for name, row in items.items() for kid in row.get("kids") or []
        }
        parents |= {name: str(row["parent"]) for name, row in comments.items()}
        top, grouped = roots(parents, source.path), defaultdict(list)
        for name, row in comments.items():
            grouped[next(iter(stories)) if len(stories) == 1 else top[name]].append(row)
        for name in {**stories, **grouped}:
            yield as_thread(stories.get(name, {"id": name}), grouped[name], source.path)
