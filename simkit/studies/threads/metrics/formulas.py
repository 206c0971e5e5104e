"""How alike a thread's comments are, and the shape of its tree, with no loop over pairs."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from simkit.io.threads.records import POST, Thread

TOKEN = re.compile(r"[A-Za-z0-9]+(?:['-][A-Za-z0-9]+)?|[^\w\s]")
MAX_ORDER = 4
BLOCK_CELLS = 2_000_000


def self_bleu(texts: Sequence[str]) -> dict[str, float]:
    """Mean BLEU over all ordered pairs, for orders 2 to 4. A comment with no tokens scores 0."""
    tokens = [" ".join(TOKEN.findall(text)).lower().split() for text in texts]
    lengths = np.array([len(words) for words in tokens])
    if len(texts) < 2 or not lengths.any():
        return {}
    grams = [(gram, gram.T.tocsr()) for gram in _gram_matrices(tokens, lengths)]
    totals, step = np.zeros(MAX_ORDER), max(1, BLOCK_CELLS // len(texts))
    for start in range(0, len(texts), step):
        rows = slice(start, start + step)
        sizes = lengths[rows, None]
        penalty = np.exp(np.minimum(1 - lengths / sizes.clip(1), 0)) * (sizes > 0)
        np.fill_diagonal(penalty[:, start:], 0)
        product = 1.0
        for k, (gram, transposed) in enumerate(grams):
            matches = (gram[rows] @ transposed).toarray()
            product = product * (matches + 1) / ((sizes - k).clip(0) + 1)
            totals[k] += (penalty * product ** (1 / (k + 1))).sum()
    pairs = len(texts) * (len(texts) - 1)
    return {f"self_bleu_{k + 1}": totals[k] / pairs for k in range(1, MAX_ORDER)}


def _gram_matrices(tokens: list[list[str]], lengths: np.ndarray) -> Iterator[sparse.csr_array]:
    """For each order, a 0/1 matrix in which the product of two rows is their clipped matches.

    A gram's second use in a comment has a column of its own, as has its third, and so on.
    """
    vocabulary: dict[str, int] = {}
    words = np.array([vocabulary.setdefault(t, len(vocabulary)) for text in tokens for t in text])
    owner = np.repeat(np.arange(len(tokens)), lengths)
    ends = np.cumsum(lengths)[owner]
    starts, grams = np.arange(len(words)), words
    for k in range(MAX_ORDER):
        if k:
            fits = starts + k < ends[starts]
            starts = starts[fits]
            longer = grams[fits] * len(vocabulary) + words[starts + k]
            grams = np.unique(longer, return_inverse=True)[1]
        uses = np.sort(owner[starts] * len(words) + grams)
        repeat = np.arange(len(uses)) - np.searchsorted(uses, uses)
        kinds, columns = np.unique(repeat * len(words) + uses % len(words), return_inverse=True)
        row_starts = np.searchsorted(uses, np.arange(len(tokens) + 1) * len(words))
        shape = (len(tokens), max(len(kinds), 1))
        yield sparse.csr_array((np.ones(len(uses)), columns, row_starts), shape=shape)


def mean_cosine(vectors: np.ndarray) -> float:
    """Over all pairs of unit vectors, from the length of their sum."""
    if (count := len(vectors)) < 2:
        return math.nan
    vectors = vectors.astype(float)
    return float(((vectors.sum(axis=0) ** 2).sum() - (vectors**2).sum()) / (count * (count - 1)))


def self_bertscore(tokens: Sequence[np.ndarray]) -> float:
    """Mean BERTScore F1 over pairs, from each comment's unit token vectors.

    The marks that open and close a text can be matched, but carry no weight, as in `bert-score`.
    """
    if len(tokens) < 2:
        return math.nan
    vectors, starts = np.vstack(tokens), np.cumsum([0, *map(len, tokens)])
    weights = np.concatenate(
        [np.pad(np.full(len(t) - 2, 1 / max(len(t) - 2, 1)), 1) for t in tokens]
    )
    total = 0.0
    for at, first in enumerate(tokens[:-1], 1):
        later, cuts = starts[at], starts[at:-1]
        cosines = first @ vectors[later:].T
        ours = weights[later - len(first) : later]
        precision = ours @ np.maximum.reduceat(cosines, cuts - later, axis=1)
        recall = np.add.reduceat(cosines.max(axis=0) * weights[later:], cuts - later)
        both = precision + recall
        total += (2 * precision * recall / np.where(both, both, 1)).sum()
    return total / math.comb(len(tokens), 2)


def length_cv(texts: Sequence[str]) -> float:
    """The population sd of the comments' word counts, over their mean."""
    lengths = np.array([len(text.split()) for text in texts])
    return float(lengths.std() / lengths.mean()) if lengths.any() else math.nan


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
