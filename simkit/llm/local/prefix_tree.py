"""Attention over a tree of tokens, so that a prefix shared by many prompts is computed once.

The keys and values of each token live in a slot. A sequence is a path of slots from the root.
One forward pass takes the new tokens of every sequence as a single row, with no padding.
"""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch.nn.functional import embedding_bag, scaled_dot_product_attention

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")

ATTENTION = "simkit_tree"
ROOT = -1

# In units of one query attending to one key: the cost of an attention call, and of fetching a key.
_CPU_CALL_COST, _GPU_CALL_COST = 1500, 1_000_000
_FETCH_COST = 4


class PaddedAttention:
    """On a GPU, one step in which each query sees the slots of one of the `paths`.

    There a call costs more than its arithmetic, so every sequence's keys are copied side by side,
    padded to one length, and served by a single call.
    """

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
        attended = scaled_dot_product_attention(stacked, keys, values, self._seen, scale=scale)
        return attended.reshape(query.shape)


class SparseAttention:
    """On a CPU, one step in which each query sees the slots of one of the `paths`.

    Such a query reads each of its keys once, so copying them side by side costs more than the
    arithmetic. Sparse products read them where they lie.
    """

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


@dataclass
class _Group:
    """Sequences served by one attention call, each with the positions that are new in it."""

    members: list[tuple[list[int], list[int]]] = field(default_factory=list)
    slots: set[int] = field(default_factory=set)
    queries: int = 0

    def gains_from(self, path: list[int], queries: int, call_cost: int) -> bool:
        shared = len(self.slots.intersection(path))
        wasted = self.queries * (len(path) - shared) + queries * (len(self.slots) - shared)
        return wasted < call_cost + _FETCH_COST * shared

    def add(self, path: list[int], positions: list[int]) -> None:
        self.members.append((path, positions))
        self.slots.update(path)
        self.queries += len(positions)

    def keys_and_mask(self) -> tuple[np.ndarray, np.ndarray]:
        """The slots to fetch, and which of them each query sees: its own ancestors."""
        keys = np.array(sorted(self.slots))
        masks = []
        for path, positions in self.members:
            depth = np.full(len(keys), len(path))
            depth[np.searchsorted(keys, path)] = np.arange(len(path))
            masks.append(depth <= np.array(positions)[:, None])
        return keys, np.concatenate(masks)


class PrefixTree:
    """Keeps the `capacity` most recently used tokens."""

    def __init__(self, model: Any, capacity: int) -> None:
        self.model, self.device = model, model.device
        self.capacity = capacity
        self._heads = model.config.num_attention_heads
        self._kv_heads = getattr(model.config, "num_key_value_heads", self._heads)
        self._on_gpu = self.device.type == "cuda"
        self._can_be_sparse = (self.device.type, model.dtype) == ("cpu", torch.float32)
        self._children: dict[tuple[int, int], int] = {}
        self._free = list(range(capacity - 1, -1, -1))
        self._last_used = np.zeros(capacity, dtype=np.int64)
        self._clock = 0
        self._store: dict[int, torch.Tensor] = {}
        self._new = torch.empty(0)
        self._calls: list[tuple[torch.Tensor, torch.Tensor, torch.Tensor]] = []
        self._lone: tuple[torch.Tensor, SparseAttention | PaddedAttention] | None = None

    def known(self, tokens: list[int]) -> int:
        """How many of the leading tokens are already computed."""
        slot: int | None = ROOT
        for count, token in enumerate(tokens):
            if slot is None or (slot := self._children.get((slot, token))) is None:
                return count
        return len(tokens)

    @torch.inference_mode()
    def next_logits(
        self, sequences: list[tuple[list[int], list[int]]]
    ) -> tuple[torch.Tensor, list[int]]:
        """The next token's logits for each (tokens, path), and how many tokens each computed.

        Paths are extended in place. Pass every unfinished sequence at each step, or its slots may
        be reused; together they must fit the capacity. Sorted sequences share the most work.
        """
        self._clock += 1
        for _, path in sequences:
            self._last_used[path] = self._clock
        rows: dict[int, tuple[int, int]] = {}
        groups: list[_Group] = []
        computed, lone = [], []
        call_cost = _GPU_CALL_COST if self._on_gpu else _CPU_CALL_COST
        for tokens, path in sequences:
            positions = self._extend(tokens, path, rows)
            computed.append(len(positions))
            if len(positions) == 1 and (self._can_be_sparse or self._on_gpu):
                lone.append(path)
            elif positions:
                if not groups or not groups[-1].gains_from(path, len(positions), call_cost):
                    groups.append(_Group())
                groups[-1].add(path, positions)

        def tensor(values: Any) -> torch.Tensor:
            return torch.as_tensor(values, device=self.device)

        self._new = tensor(list(rows))
        row_of = {slot: row for row, slot in enumerate(rows)}
        self._calls, self._lone = [], None
        stored = np.arange(2 * self._kv_heads)[:, None] * self.capacity
        for group in groups:
            keys, mask = group.keys_and_mask()
            bias = torch.where(tensor(mask), 0.0, -torch.inf).to(self.model.dtype)
            queries = [row_of[path[at]] for path, positions in group.members for at in positions]
            bias = bias.repeat(self._heads // self._kv_heads, 1)
            self._calls.append((tensor(queries), tensor((stored + keys).ravel()), bias))
        if lone:
            attention = (
                PaddedAttention(lone, self.device)
                if self._on_gpu
                else SparseAttention(lone, self._heads, self._kv_heads, self.capacity)
            )
            self._lone = tensor([row_of[path[-1]] for path in lone]), attention
        token_ids, position_ids = tensor(list(rows.values())).T
        output = self.model(
            input_ids=token_ids[None],
            position_ids=position_ids[None],
            use_cache=False,
            logits_to_keep=tensor([row_of[path[-1]] for _, path in sequences]),
            prefix_tree=self,
        )
        return output.logits[0].float(), computed

    def _extend(
        self, tokens: list[int], path: list[int], rows: dict[int, tuple[int, int]]
    ) -> list[int]:
        """Gives every token a slot, and adds to `rows` the ones that must be computed."""
        positions = []
        for position in range(len(path), len(tokens)):
            edge = (path[-1] if path else ROOT, tokens[position])
            if is_new := edge not in self._children:
                slot = self._take_slot()
                self._children[edge] = slot
            path.append(slot := self._children[edge])
            self._last_used[slot] = self._clock
            # Logits are not kept, so a known last token is computed again.
            if is_new or (position == len(tokens) - 1 and slot not in rows):
                rows[slot] = (tokens[position], position)
                positions.append(position)
        return positions

    def _take_slot(self) -> int:
        if not self._free:
            # A token is never used later than its ancestors, so this drops whole branches.
            cutoff = min(np.quantile(self._last_used, 0.25), self._clock - 1)
            stale = self._last_used <= cutoff
            self._children = {e: s for e, s in self._children.items() if not stale[s]}
            self._free = np.flatnonzero(stale).tolist()
        return self._free.pop()

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        """Takes (heads, tokens, size) tensors, and returns (tokens, heads, size)."""
        heads, tokens, size = query.shape
        if layer not in self._store:
            self._store[layer] = key.new_empty(2, self._kv_heads, self.capacity, size)
        store = self._store[layer]
        store[:, :, self._new] = torch.stack([key, value])
        output = query.new_empty(tokens, heads, size)
        for rows, slots, bias in self._calls:
            fetched = store.view(-1, size).index_select(0, slots)
            keys, values = fetched.view(2, 1, self._kv_heads, -1, size)
            # Heads that share keys are stacked as extra queries, so that keys are read once.
            stacked = query.index_select(1, rows).view(1, self._kv_heads, -1, size)
            attended = scaled_dot_product_attention(stacked, keys, values, bias, scale=scale)
            output[rows] = attended.reshape(heads, -1, size).transpose(0, 1)
        if self._lone:
            rows, attention = self._lone
            output[rows] = attention(query.transpose(0, 1).index_select(0, rows), store, scale)
        return output


def tree_attention(
    module: Any, query: Any, key: Any, value: Any, _mask: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    """The function that transformers calls in place of its own attention."""
    tree: PrefixTree = options["prefix_tree"]
    output = tree.attend(module.layer_idx, query[0], key[0], value[0], options["scaling"])
    return output[None], None
