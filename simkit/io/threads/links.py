"""Finding each comment's parent, however an export spells its id."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from simkit.io.threads.records import Thread
from simkit.io.values import MISSING, as_id

# What exports write for a comment that answers the post.
NO_PARENT = {*MISSING, "none", "root", "0", "-1"}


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
    found = {}
    for parent in set(parents).difference(ids):
        name = bare(parent)
        if name not in known and lettered and re.fullmatch(r"[1-9][0-9]{0,18}", as_id(parent)):
            name = base36(int(name))
        if name in known:
            found[parent] = known[name]
    return found


def relinked(thread: Thread) -> Thread:
    """The thread with every orphan whose parent is there, under another spelling, put in place."""
    if not (lost := {thread.comments[at].parent or "" for at in thread.orphans}):
        return thread
    to_post = {name for name in lost if name.startswith("t3_") or as_id(name).lower() in NO_PARENT}
    found = respelt(lost - to_post, [comment.id for comment in thread.comments], thread.id)
    parents: dict[str, str | None] = {**found, **dict.fromkeys(to_post)}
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
