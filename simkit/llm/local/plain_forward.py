"""transformers' own forward pass, for the architectures that the prefix tree does not know."""

import inspect
from typing import Any

import torch

# Those on which the tree has been checked against this.
TREE_MODELS = {"llama", "mistral", "qwen2", "qwen3", "phi3", "smollm3", "granite", "olmo2"}
# Under others, a token's rotation depends on the length of the whole sequence.
FIXED_ROPES = {"default", "linear", "llama3", "yarn"}


def suits_tree(config: Any) -> bool:
    """Whether every token attends to all before it, at a position that never changes."""
    if config.model_type not in TREE_MODELS:
        return False
    window = getattr(config, "sliding_window", None) or config.max_position_embeddings
    return _rope_of(config) in FIXED_ROPES and window >= config.max_position_embeddings


def _rope_of(config: Any) -> str:
    return (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default")


class PlainForward:
    """Stands in for a `PrefixTree`. Each sequence runs alone, on a cache of its own."""

    def __init__(self, model: Any, capacity: int) -> None:
        self.model, self.capacity = model, capacity
        config = model.config.get_text_config()
        self._caches: dict[int, Any] = {}
        # Later versions of transformers have a shorter name for it.
        takes = inspect.signature(model.forward).parameters
        self._cache_name = "cache" if "cache" in takes else "past_key_values"
        self._turns_at = None
        if _rope_of(config) == "longrope":
            self._turns_at = config.rope_parameters["original_max_position_embeddings"]

    def known(self, tokens: list[int]) -> int:
        return 0

    @torch.inference_mode()
    def next_logits(
        self, sequences: list[tuple[list[int], list[int]]]
    ) -> tuple[torch.Tensor, list[int]]:
        """As `PrefixTree.next_logits`. A path holds the tokens that its cache has seen."""
        rows, computed, caches = [], [], {}
        for tokens, path in sequences:
            if len(path) == self._turns_at:  # from here, every position gets another rotation
                path.clear()
            new = torch.tensor([tokens[len(path) :]], device=self.model.device)
            cache = {self._cache_name: self._caches[id(path)]} if path else {}
            output = self.model(new, use_cache=True, logits_to_keep=1, **cache)
            caches[id(path)], path[:] = output[self._cache_name], tokens
            rows.append(output.logits[0, -1].float().cpu())
            computed.append(new.shape[1])
        self._caches = caches
        return torch.stack(rows), computed
