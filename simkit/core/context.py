"""What a predictor gets besides the stimulus."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simkit.llm import Model


@dataclass(frozen=True)
class Context:
    """One trial's model and random generator, both seeded for it, and the training examples.

    Whatever a predictor puts in `notes` is saved beside its prediction, and must suit JSON.
    """

    model: Model
    rng: np.random.Generator
    examples: Sequence[Any] = ()
    notes: dict[str, Any] = field(default_factory=dict)
