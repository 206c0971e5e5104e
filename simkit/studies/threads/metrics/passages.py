"""Reading a long comment whole, as overlapping passages that each fit a model."""

from collections.abc import Sequence
from typing import Any

# In tokens. A phrase of this length lies whole in at least one passage.
OVERLAP = 16


def spans(texts: Sequence[str], tokenizer: Any, size: int) -> list[list[tuple[int, int]]]:
    """For each text, the start and end of passages of at most `size` tokens that cover it."""
    tokens = tokenizer(list(texts), add_special_tokens=False, return_offsets_mapping=True)
    return [
        [(0, len(text))]
        if len(offsets) <= size
        else [
            (offsets[start][0], offsets[min(start + size, len(offsets)) - 1][1])
            for start in range(0, len(offsets) - OVERLAP, size - OVERLAP)
        ]
        for text, offsets in zip(texts, tokens["offset_mapping"], strict=True)
    ]


def worst(passages: Sequence[dict[str, float]]) -> dict[str, float]:
    """Each class's highest probability: a comment is as toxic as its worst passage."""
    return {name: max(passage[name] for passage in passages) for name in passages[0]}
