"""The shape of a reply tree, in one pass over it."""

import math
from collections import Counter

import numpy as np

from simkit.io.threads.records import POST, Thread


def tree_metrics(thread: Thread) -> dict[str, float]:
    """Depths, branching and mean distances. No pair of comments is ever visited.

    The sum of all distances in a tree is, over its edges, the nodes below times the nodes beyond.
    """
    count = len(thread.comments)
    if not count:
        return {"avg_branching_factor": 0.0, "structural_virality": 0.0}
    parents, walk, depths = thread.parents, thread.walk, thread.depths
    sizes = [1] * (count + 1)
    for at in reversed(walk):
        sizes[parents[at]] += sizes[at]
    below = np.array(sizes)[walk]
    is_top = np.array(parents)[walk] == POST
    # In page order, each top-level comment is followed by all of its branch.
    branches = below[is_top]
    branch = np.repeat(branches, branches)
    connected_pairs = int((branches * (branches - 1)).sum()) // 2
    answered = int((below > 1).sum())
    return {
        "max_depth": max(depths),
        "avg_depth": sum(depths) / count,
        "avg_branching_factor": (count - len(branches)) / max(answered, 1),
        "structural_virality": int(below @ (branch - below)) / max(connected_pairs, 1),
        "wiener_index": int(below @ (count + 1 - below)) / math.comb(count + 1, 2),
        "dead_end_rate": float((branches == 1).mean()),
    }


def author_gini(thread: Thread) -> float:
    """0 where every known author wrote as many comments, and towards 1 where one wrote most."""
    written = np.sort(list(Counter(c.author for c in thread.comments if c.author).values()))
    if not (count := len(written)):
        return math.nan
    return float((2 * np.arange(count) - count + 1) @ written / (count * written.sum()))
