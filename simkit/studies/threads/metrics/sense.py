"""Whether comments make sense: each in itself, and as an answer to what it replies to.

`scripts/fit_sense.py` tests both on planted controls. No simulator may choose its comments by them.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from simkit.io.threads.records import POST, Thread

# A shorter comment has too little order to lose.
MIN_WORDS = 6
# How many of the texts before a comment its parent is compared with.
RIVALS = 50


def halves(text: str) -> tuple[str, ...]:
    """A comment's first and second half, or nothing if it is too short to judge."""
    words = text.split()
    middle = len(words) // 2
    return (" ".join(words[:middle]), " ".join(words[middle:])) if len(words) >= MIN_WORDS else ()


def reply_fit(thread: Thread, embed: Callable[[Sequence[str]], np.ndarray]) -> float:
    """How much higher a comment's cosine with its parent is than with the other earlier texts.

    It is 0 where parents are chosen at random, however closely the thread keeps to its topic.
    """
    texts = {POST: thread.opening} if thread.opening else {}
    texts |= {at: c.text for at in thread.by_time if (c := thread.comments[at]).readable}
    order, vectors, leads = {at: i for i, at in enumerate(texts)}, embed([*texts.values()]), []
    for at, row in order.items():
        parent = None if at == POST else order.get(thread.parents[at])
        rivals = [other for other in range(max(row - RIVALS, 0), row) if other != parent]
        if parent is not None and rivals:
            leads.append((vectors[parent] - vectors[rivals].mean(axis=0)) @ vectors[row])
    return float(np.mean(leads)) if leads else math.nan
