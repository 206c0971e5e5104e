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
    """A predictor's second argument, which holds what it may use in one trial.

    Attributes:
        model: The language model, seeded for this trial.
        rng: A NumPy random generator, seeded for this trial.
        examples: The development cases, with their truth, to learn from.
        notes: A dictionary that is saved beside the prediction. Its values must suit JSON.
        settings: The run's choices for steps that all of a study's predictors share.
        other_model: A function that opens a further model by name. Its calls count as this trial's.
        personas: The personas that the predictor's entry gave, if any.
        prompts: The replacement prompts that the predictor's entry gave, if any.

    Example:
        >>> def coin(question, context):
        ...     context.notes["share"] = share = context.rng.random()
        ...     return {"yes": share, "no": 1 - share}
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
        """Fills in a template, or the replacement for it that the predictor's entry gave.

        Args:
            template: A `Prompt`.
            **fields: The values of its fields.

        Returns:
            The prompt's text.

        Example:
            >>> ASK = simkit.Prompt("ask", "Will people like {thing}?")
            >>> def mine(stimulus, context):
            ...     return context.model.write(context.prompt(ASK, thing=stimulus.text))
        """
        return self.prompts.get(template.name, template).format(**fields)

    def fitted(self, fit: Callable[[Sequence[Any]], T]) -> T:
        """Fits something to the examples, once for all the trials that have the same examples.

        Args:
            fit: A function of `examples`. Define it outside the predictor, because its result is
                remembered by the function's identity.

        Returns:
            What `fit` returned.

        Example:
            >>> def mean_truth(examples):
            ...     return np.mean([example.truth for example in examples])
            >>> def usual(stimulus, context):
            ...     return context.fitted(mean_truth)
        """
        return _fitted(fit, _ByIdentity(id(self.examples), self.examples))


@dataclass(frozen=True)
class _ByIdentity:
    """A key for examples that cannot be hashed, or would take too long."""

    identity: int
    examples: Sequence[Any] = field(compare=False)


@lru_cache(maxsize=16)
def _fitted(fit: Callable[[Sequence[Any]], Any], key: _ByIdentity) -> Any:
    return fit(key.examples)
