"""What a predictor gets besides the stimulus."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from simkit.core.templates import Prompt
from simkit.io.personas import Persona
from simkit.llm import Model, open_model

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    """One trial's model and random generator, both seeded for it, and the training examples.

    Whatever a predictor puts in `notes` is saved beside its prediction, and must suit JSON.
    `settings` are the run's choices for steps that its study's predictors share, and
    `other_model(name)` gives a further model, whose calls count as this trial's.
    `personas` and `prompts` are those that the predictor's entry gave, if any.
    """

    model: Model
    rng: np.random.Generator
    examples: Sequence[Any] = ()
    notes: dict[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    other_model: Callable[[str], Model] = open_model
    personas: Sequence[Persona] = ()
    prompts: Mapping[str, str] = field(default_factory=dict)

    def prompt(self, template: Prompt, /, **fields: object) -> str:
        """The template, or the user's replacement for it, with its fields filled in."""
        return self.prompts.get(template.name, template).format(**fields)

    def fitted(self, fit: Callable[[Sequence[Any]], T]) -> T:
        """`fit(examples)`, worked out once for all the trials that have these same examples."""
        return _fitted(fit, _ByIdentity(id(self.examples), self.examples))


@dataclass(frozen=True)
class _ByIdentity:
    """A key for examples that cannot be hashed, or would take too long."""

    identity: int
    examples: Sequence[Any] = field(compare=False)


@lru_cache(maxsize=16)
def _fitted(fit: Callable[[Sequence[Any]], Any], key: _ByIdentity) -> Any:
    return fit(key.examples)
