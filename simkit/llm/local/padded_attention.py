"""Attention for tokens that are written one at a time, on a GPU.

There a call costs more than its arithmetic, so every sequence's keys are copied side by side,
padded to one length, and served by a single call.
"""

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention


class PaddedAttention:
    """For one step, in which each query sees the slots of one of the `paths`."""

    def __init__(self, paths: list[list[int]], device: torch.device) -> None:
        lengths = np.array([len(path) for path in paths])
        # Padding repeats a real slot, since an unused one may hold NaN, which no mask hides.
        slots = np.full((len(paths), lengths.max()), paths[0][0])
        seen = np.arange(lengths.max()) < lengths[:, None]
        slots[seen] = np.concatenate(paths)
        self._slots = torch.as_tensor(slots, device=device)
        self._seen = torch.as_tensor(seen, device=device)[:, None, None]

    def __call__(self, query: torch.Tensor, store: torch.Tensor, scale: float) -> torch.Tensor:
        """`query` is (tokens, heads, size), and `store` (2, key heads, capacity, size)."""
        fetched = store.index_select(2, self._slots.ravel()).unflatten(2, self._slots.shape)
        keys, values = fetched.transpose(1, 2)
        stacked = query.unflatten(1, (keys.shape[1], -1))
        found = scaled_dot_product_attention(stacked, keys, values, self._seen, scale=scale)
        return found.reshape(query.shape)
