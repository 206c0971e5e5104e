"""Drawing the plan of a thread: who answers whom, at what length, and in what spirit.

The model is the training threads themselves. A plan is the first comments of one of them, so that
tree, authors, lengths and tones keep the ties that they have in real threads.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simkit.errors import TrialFailed
from simkit.io.threads import Post, Thread, Traits
from simkit.io.threads.records import POST, POSTER
from simkit.studies.threads.metrics.content import pairs_of
from simkit.studies.threads.metrics.instruments import Pair

ENOUGH_THREADS = 20


@dataclass(frozen=True)
class Slot:
    """One comment to write. `parent` is an earlier slot's position, or `POST`.

    `real` is the training comment that the slot was made from, after the text that it answered,
    where both are available.
    """

    parent: int
    author: str
    traits: Traits
    real: Pair | None = None


def alike(post: Post, examples: Sequence[Thread]) -> list[Thread]:
    """The large enough threads of the post's platform and topic; or more, if those are few."""
    usable = [thread for thread in examples if any(c.traits for c in thread.comments)]
    if not usable:
        raise TrialFailed("There are no training threads to draw a plan from.")
    for fits in (
        lambda thread: thread.platform == post.platform,
        lambda thread: len(thread.comments) >= post.comment_count,
        lambda thread: thread.topic == post.topic,
    ):
        if len(narrower := list(filter(fits, usable))) >= min(ENOUGH_THREADS, len(usable) / 2):
            usable = narrower
    return usable


def draw_plan(post: Post, examples: Sequence[Thread], rng: np.random.Generator) -> list[Slot]:
    """A slot for each comment. A training thread that is too small is continued by another."""
    pool, slots = alike(post, examples), list[Slot]()
    while (offset := len(slots)) < post.comment_count:
        whole = pool[rng.integers(len(pool))]
        spare = [comment.traits for comment in whole.comments if comment.traits]
        thread = whole.earliest(post.comment_count - offset)
        names: dict[str, str] = {POSTER: POSTER}
        own, others = pairs_of(thread), list(pairs_of(whole).values())
        for at, (comment, parent) in enumerate(zip(thread.comments, thread.parents, strict=True)):
            author = names.setdefault(comment.author or f"#{at}", f"u{offset + at + 1}")
            traits = comment.traits or spare[rng.integers(len(spare))]
            real = own.get(at) or (others[at % len(others)] if others else None)
            slots.append(Slot(offset + parent if 0 <= parent < at else POST, author, traits, real))
    return slots
