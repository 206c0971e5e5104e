"""A thread, its comments and its post; and finding each parent, however an export spells it."""

import datetime as dt
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from dateutil import parser as dates
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from simkit.io.case_records import Stimulus
from simkit.io.records import (
    Count,
    Id,
    Number,
    Positive,
    Record,
    Text,
    Whole,
    field_name,
    format_up_to,
    lower,
    parse_date,
)
from simkit.io.values import MISSING, as_id

THREAD_FORMAT = 1
MAX_COMMENTS = 100_000
POST = -1
POSTER = "op"
BOTS = frozenset({"bot", "automoderator"})
WITHHELD = "[withheld]"
PLACEHOLDERS = frozenset(
    {"", "[deleted]", "[removed]", "[ removed by reddit ]", "[dead]", "[flagged]", "[delayed]"}
    | {WITHHELD}
)
# A tree is unknown where more than this share of its replies answer a comment that is missing.
MOST_ORPHANS = 0.2
PARENT_FIELD = re.compile(r"(comment_?)?(parent|(in_?)?reply_?to)(_?(comment|status))?(_?id)?")
# An ISO time, or a number that is not a date such as 20250304.
_PLAIN_TIME = re.compile(
    r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.,]+(Z|[+-]\d\d:?\d\d)?)?|(?!(19|20)\d{6}$)\d*\.?\d*"
)
_EDIT_NOTE = re.compile(
    r"^(?:[^\w\n]|_){0,20}(edit(ed)?|update|eta) ?#?\d*[*_ ]{0,9}"
    r"([:.(\]]|[-\u2013\u2014]+(?!\w)|$)",
    re.IGNORECASE | re.MULTILINE,
)

# What exports write for a comment that answers the post.
NO_PARENT = {*MISSING, "none", "root", "0", "-1"}


def _blank_is_none(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


def _any_spelling(value: Any) -> Any:
    """Seconds and ISO times pass as they are. Any other time must leave no doubt of its day."""
    if not isinstance(value, str) or _PLAIN_TIME.fullmatch(value.strip()):
        return _blank_is_none(value)
    day = parse_date(value)
    return dt.datetime.combine(day, dates.parse(value).timetz())  # type: ignore[arg-type]


def _in_utc(time: dt.datetime | None) -> dt.datetime | None:
    return time.replace(tzinfo=dt.UTC) if time and not time.tzinfo else time


def _writable(value: Any) -> Any:
    """A text that was cut inside an emoji holds half a character, which UTF-8 cannot."""
    if isinstance(value, str) and not value.isascii():
        return unicodedata.normalize("NFC", value.encode(errors="replace").decode())
    return "" if value is None else value


Words = Annotated[str, BeforeValidator(_writable)]
Name = Annotated[str | None, BeforeValidator(_blank_is_none)]
Time = Annotated[dt.datetime | None, BeforeValidator(_any_spelling), AfterValidator(_in_utc)]
Format = Annotated[Whole, format_up_to(THREAD_FORMAT)]


class Traits(Record):
    """What is known of a training comment without its text. Scoring models give the labels."""

    words: Count
    stance: Literal["disagree", "neutral", "agree"] = "neutral"
    emotion: str = "neutral"
    story: bool = False
    asks: bool = False
    rude: bool = False


class Comment(Record):
    """`parent` is the id of the comment that this one answers, or None for the post."""

    model_config = ConfigDict(extra="ignore")

    id: Text
    parent: Name = None
    author: Name = None
    created: Time = None
    score: Number | None = None
    text: Words
    traits: Traits | None = None

    @model_validator(mode="before")
    @classmethod
    def _keeps_its_place(cls, given: Any) -> Any:
        """Other fields are passed over, but these would flatten the tree if they were."""
        if not isinstance(given, dict) or given.keys() <= cls.model_fields.keys():
            return given
        fields = {field_name(key): value for key, value in given.items()}
        for name in ("replies", "children"):
            nested = fields.get(name)
            if isinstance(nested, list) and nested and isinstance(nested[0], dict):
                raise ValueError(
                    f"{name}: list every comment at one level, each with its `parent`."
                )
        parent = next((fields[name] for name in fields if PARENT_FIELD.fullmatch(name)), None)
        return given if "parent" in fields else given | {"parent": parent}

    @property
    def deleted(self) -> bool:
        return len(self.text) < 30 and self.text.lower() in PLACEHOLDERS and not self.traits

    @property
    def by_bot(self) -> bool:
        return (self.author or "").lower() in BOTS

    @property
    def readable(self) -> bool:
        """Whether text metrics read it. Other comments only keep their place in the tree."""
        return bool(self.text) and not (self.deleted or self.by_bot)


class Post(Stimulus):
    """All that a simulator may know of a thread: its post, and how many comments to write."""

    comment_count: Positive


class Thread(Record):
    """A post and its tree of comments.

    `depth_cap` is the depth at which the tree was cut when it was collected, and `unloaded` the
    number of comments that its source names but does not hold.
    """

    model_config = ConfigDict(extra="ignore")

    format: Format = THREAD_FORMAT
    id: Id
    platform: Annotated[Words, BeforeValidator(lower)] = ""
    community: Words = ""
    topic: Words = ""
    url: Words = ""
    created: Time = None
    title: Words = ""
    text: Words = ""
    score: Number | None = None
    upvote_ratio: Number | None = None
    split: Annotated[Words, BeforeValidator(lower)] = ""
    depth_cap: Positive | None = None
    unloaded: Count = 0
    comments: Annotated[tuple[Comment, ...], Field(max_length=MAX_COMMENTS)]

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        for name, count in Counter(comment.id for comment in self.comments).most_common(1):
            if count > 1:
                raise ValueError(
                    f"comments: id: '{name}' is a duplicate, used by {count} comments of the "
                    f"thread {self.id}. Give each comment its own id."
                )
        if unreached := set(range(len(self.comments))) - set(self.walk):
            at, passed = min(unreached), set()
            while at not in passed:
                passed.add(at)
                at = self.parents[at]
            raise ValueError(
                f"comments: parent: '{self.comments[at].id}' is its own ancestor, which makes a "
                f"cycle in the thread {self.id}. Correct its parent."
            )
        return self

    @cached_property
    def parents(self) -> list[int]:
        """The position of each comment's parent: `POST` for the post, or if it is missing."""
        position: dict[str | None, int] = {c.id: i for i, c in enumerate(self.comments)}
        return [position.get(comment.parent, POST) for comment in self.comments]

    @cached_property
    def walk(self) -> list[int]:
        """The comments' positions as a page shows them: each one, and then its replies."""
        replies: list[list[int]] = [[] for _ in range(len(self.comments) + 1)]
        for child, parent in enumerate(self.parents):
            replies[parent].append(child)
        order, waiting = [], replies[POST][::-1]
        while waiting:
            order.append(at := waiting.pop())
            waiting += replies[at][::-1]
        return order

    @cached_property
    def depths(self) -> list[int]:
        """Top-level comments have depth 1."""
        depths, parents = [0] * (len(self.comments) + 1), self.parents
        for at in self.walk:
            depths[at] = depths[parents[at]] + 1
        return depths[:-1]

    @cached_property
    def by_time(self) -> list[int]:
        """The comments' positions, earliest first; in the file's order if any lacks a time."""
        times = [comment.created for comment in self.comments if comment.created]
        if len(times) < len(self.comments):
            return list(range(len(self.comments)))
        return sorted(range(len(times)), key=lambda at: (times[at], self.depths[at]))

    @property
    def orphans(self) -> list[int]:
        """The positions of comments whose parent is missing. They hang from the post."""
        pairs = enumerate(zip(self.comments, self.parents, strict=True))
        return [at for at, (c, up) in pairs if up == POST and c.parent not in (None, self.id)]

    @property
    def flattened(self) -> bool:
        """Whether so many parents are missing that the tree's shape cannot be told."""
        orphans, placed = len(self.orphans), sum(parent != POST for parent in self.parents)
        return orphans > MOST_ORPHANS * (orphans + placed)

    @property
    def opening(self) -> str:
        """The post's title and text together."""
        return "\n\n".join(part for part in (self.title, self.text) if part)

    @property
    def digest(self) -> str:
        """A hash of the content, whatever format it was read from."""
        # Stored runs know their cases by hashes that leave this label out.
        later = {"comments": {"__all__": {"traits": {"rude"}}}}
        content = self.model_dump_json(exclude_defaults=True, exclude=later)
        return hashlib.sha256(content.encode()).hexdigest()[:16]

    def replace(self, **fields: Any) -> "Thread":
        """A copy with other `fields`. Unlike `model_copy`, it works the tree out afresh."""
        return Thread(**{name: getattr(self, name) for name in Thread.model_fields} | fields)

    def earliest(self, count: int | None) -> "Thread":
        """The thread as it stood after `count` comments, in the order in which they came."""
        return self.replace(comments=[self.comments[at] for at in self.by_time[:count]])

    def as_first_posted(self) -> "Thread":
        """Without the post's "Edit:" and "Update:" notes, which may tell how readers took it.

        A note at the top is taken to be one paragraph, and any other to run to the end.
        """
        text = self.text
        while (note := _EDIT_NOTE.search(text)) and not note.start():
            text = text[note.end() :].lstrip().partition("\n\n")[2].lstrip()
        text = text[: note.start()] if note else text
        return self if text == self.text else self.replace(text=text)

    def as_post(self) -> Post:
        """The thread without its comments, id, score or link."""
        return Post(
            title=self.title,
            text=self.text,
            audience=f"Readers of {self.community or self.platform or 'an online forum'}",
            platform=self.platform,
            topic=self.topic,
            date=self.created.date() if self.created else None,
            comment_count=len(self.comments),
        )


def census(threads: Iterable[Thread]) -> Counter[str]:
    """Counts of threads and comments, and of those that need care."""
    counts: Counter[str] = Counter()
    for thread in threads:
        read = [comment.text for comment in thread.comments if comment.readable]
        counts.update(
            {
                "threads": 1,
                "comments": len(thread.comments),
                "empty threads": int(not thread.comments),
                "deleted comments": sum(comment.deleted for comment in thread.comments),
                "bot comments": sum(comment.by_bot for comment in thread.comments),
                "orphans": len(thread.orphans),
                "comments behind 'more' stubs": thread.unloaded,
                "comments in a non-Latin script": sum(map(_non_latin, read)),
            }
        )
    return +counts


def _non_latin(text: str) -> bool:
    """The scoring models know English only. A script is all that can be told without a model."""
    letters = [] if text.isascii() else [letter for letter in text if letter.isalpha()]
    return 2 * sum(letter > "\u024f" for letter in letters) > len(letters)


def bare(name: object) -> str:
    """An id without Reddit's `t1_` or `t3_`, or the `.0` that a column with gaps gives a number."""
    return re.sub(r"^t[13]_", "", as_id("" if name is None else str(name)))


def base36(number: int) -> str:
    """Reddit's id for that number, which Pushshift has at times given in a parent's place."""
    return np.base_repr(number, 36).lower()


def respelt(parents: Iterable[str], ids: Collection[str], post: str = "") -> dict[str, str]:
    """Those of the `parents` that spell one of the `ids`, or the `post`'s, in another way."""
    lettered = not all(bare(name).isdecimal() for name in ids)
    known = {bare(name): name for name in (post, *ids)}
    meant = {}
    for parent in set(parents).difference(ids):
        name = bare(parent)
        if name not in known and lettered and re.fullmatch(r"[1-9][0-9]{0,18}", as_id(parent)):
            name = base36(int(name))
        if name in known:
            meant[parent] = known[name]
    return meant


def relinked(thread: Thread) -> Thread:
    """The thread with every orphan whose parent is there, under another spelling, put in place."""
    if not (lost := {thread.comments[at].parent or "" for at in thread.orphans}):
        return thread
    to_post = {name for name in lost if name.startswith("t3_") or as_id(name).lower() in NO_PARENT}
    meant = respelt(lost - to_post, [comment.id for comment in thread.comments], thread.id)
    parents: dict[str, str | None] = {**meant, **dict.fromkeys(to_post)}
    comments = [
        c.model_copy(update={"parent": parents[c.parent]}) if c.parent in parents else c
        for c in thread.comments
    ]
    return thread.replace(comments=comments) if parents else thread


def lost_parents(flattened: Collection[Thread], source: object) -> str:
    """What the reader of a result must know of threads whose trees could not be rebuilt."""
    first = next(iter(flattened))
    orphan = first.comments[first.orphans[0]]
    return (
        f"{source}: parent: {sum(len(thread.orphans) for thread in flattened):,} comments in "
        f"{len(flattened):,} threads answer a comment that is not there: in the thread {first.id}, "
        f"'{orphan.id}' answers '{orphan.parent}'. These trees are unknown, and get no structure "
        "scores. Export whole threads, and check that parents are spelt as the ids are."
    )
