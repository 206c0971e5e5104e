"""Hacker News: dumps of its API's items, and the nested items and hits of its search API."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from simkit.errors import InputError, suggest
from simkit.io.records import lower
from simkit.io.threads.records import POSTER, Thread
from simkit.io.threads.source import Row, Source, by_id, descend, expecting, first_of, roots

DUMP, NESTED = "a Hacker News dump", "a Hacker News search item"
KINDS = ("story", "comment", "job", "poll", "pollopt", "comment_ranking")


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
    return {"id", "children"} <= source.first.keys() and "objectid" not in source.first


def read_nested(source: Source) -> Iterator[Thread]:
    for where, story in source.rows():
        with expecting(where, NESTED):
            below = descend(story["children"], lambda row: row.get("children") or [])
            comments = [row | {"parent": (parent or story)["id"]} for row, parent in below]
            yield as_thread(story, comments, where)


def is_dump(source: Source) -> bool:
    return lower(source.first.get("type")) in KINDS or "objectid" in source.first


def _as_item(row: Row, where: str) -> Row:
    """A search hit in the fields of the API's items."""
    if "objectid" not in row:
        if (kind := lower(row.get("type"))) not in KINDS:
            raise InputError(f"{where}: type: found {kind!r}. {suggest(kind, KINDS)}")
        return {"parent": row.get("parent_id")} | row | {"type": kind}
    return row | {
        "id": row["objectid"],
        "type": "story" if row.get("title") else "comment",
        "parent": row.get("parent_id"),
        "text": first_of(row, "comment_text", "story_text"),
    }


def read_dump(source: Source) -> Iterator[Thread]:
    """Items in any order. A search hit names its story, and any other comment only its parent.

    So a gap cuts a comment from its story, unless the story's own `kids` close a gap of one.
    Comments that are still cut off are orphans: in the dump's only story, or in a thread of their
    own. In a dump of comments alone, each missing parent is taken for a story.
    """
    items = by_id(((where, _as_item(row, where)) for where, row in source.rows()), DUMP)
    with expecting(source.path, DUMP):
        stories = {name: row for name, row in items.items() if row["type"] in ("story", "poll")}
        comments = {name: row for name, row in items.items() if _is_comment(row)}
        parents: dict[str, str | None] = {
            str(kid): name for name, row in items.items() for kid in _kids(row)
        }
        parents |= {name: str(row["parent"]) for name, row in comments.items()}
        top, grouped = roots(parents, source.path), defaultdict(list)
        for name, row in comments.items():
            story = top[name]
            if stories and story not in stories:
                story = next(iter(stories)) if len(stories) == 1 else f"below-{story}"
            grouped[str(row.get("story_id") or story)].append(row)
        for name in {**stories, **grouped}:
            post = stories.get(name) or {"id": name, "title": grouped[name][0].get("story_title")}
            yield as_thread(post, grouped[name], source.path)


def _is_comment(row: Row) -> bool:
    """Archives keep some deleted comments as an id and nothing else, which no thread can hold."""
    if row["type"] == "comment" and not row["parent"] and row.get("text"):
        raise KeyError("parent")
    return row["type"] == "comment" and bool(row["parent"])


def _kids(row: Row) -> list[object]:
    return row["kids"] if isinstance(row.get("kids"), list) else []
