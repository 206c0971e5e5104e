"""Attention for tokens that are written one at a time, on a CPU.

Such a token reads each of its keys once, so copying them side by side costs more than the
arithmetic. Sparse products read them where they lie.
"""

import warnings

import numpy as np
import torch
from torch.nn.functional import embedding_bag

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")


class SparseAttention:
    """For one step, in which each query sees the slots of one of the `paths`."""

    def __init__(self, paths: list[list[int]], heads: int, kv_heads: int, capacity: int) -> None:
        first_slot = np.arange(heads)[:, None] // (heads // kv_heads) * capacity
        slots = np.concatenate([(first_slot + np.sort(path)).ravel() for path in paths])
        lengths = np.repeat([len(path) for path in paths], heads)
        self._slots = torch.as_tensor(slots)
        self._starts = torch.as_tensor(np.cumsum([0, *lengths]))
        self._pattern = torch.sparse_csr_tensor(
            self._starts,
            self._slots,
            torch.zeros(len(slots)),
            (len(lengths), kv_heads * capacity),
            check_invariants=False,
        )
        # Softmax needs rows of one length.
        self._padded = torch.full((len(lengths), int(lengths.max())), -torch.inf)
        self._cells = torch.as_tensor(np.flatnonzero(np.arange(lengths.max()) < lengths[:, None]))

    def __call__(self, query: torch.Tensor, store: torch.Tensor, scale: float) -> torch.Tensor:
        """`query` is (tokens, heads, size), and `store` (2, key heads, capacity, size)."""
        keys, values = store.flatten(1, 2)
        scores = torch.sparse.sampled_addmm(
            self._pattern, query.flatten(0, 1), keys.T, beta=0, alpha=scale
        )
        self._padded.view(-1).index_copy_(0, self._cells, scores.values())
        weights = self._padded.softmax(-1).view(-1).index_select(0, self._cells)
        sums = embedding_bag(
            self._slots, values, self._starts[:-1], mode="sum", per_sample_weights=weights
        )
        return sums.view(query.shape)
