"""What a predictor sees of a person, what it returns, and the truth that it does not see."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from simkit.core.steps import FOLDS
from simkit.errors import InputError
from simkit.privacy import redacted
from simkit.seeds import derive_seed

SUM_TOLERANCE = 0.011  # lets 0.33, 0.33, 0.33 through


@dataclass(frozen=True)
class Question:
    """The stimulus: who is asked, in what situation, and what. It holds no answer and no id.

    `profile` maps labels to text. `features` holds the same facts, and those that the situation
    states, as numbers and categories for predictors that fit a model.
    """

    task: str
    profile: Mapping[str, str]
    situation: str
    text: str
    options: tuple[str, ...]
    ordered: bool
    features: Mapping[str, float | str]

    @property
    def profile_text(self) -> str:
        lines = [f"{label}: {value}" for label, value in self.profile.items()]
        return "\n".join(lines) or "Nothing is known about this person."


class Choice(BaseModel):
    """A prediction: a probability for every option."""

    model_config = ConfigDict(frozen=True)
    probabilities: dict[str, float]

    @classmethod
    def over(cls, options: Sequence[str], given: Any) -> Self:
        """From a mapping of each option to its probability. Rounding error is scaled away."""
        given = given.probabilities if isinstance(given, Choice) else given
        if not isinstance(given, Mapping):
            raise InputError(f"found {given!r:.60}. Give a probability for each option, by name.")
        try:
            shares = {str(option): float(share) for option, share in given.items()}
        except (TypeError, ValueError):
            raise InputError(f"found {given!r:.60}. Give each probability as a number.") from None
        if set(shares) != set(options):
            raise InputError(
                f"found the options {', '.join(shares)}. "
                f"Give a probability for each of {', '.join(options)}."
            )
        if not all(0 <= share <= 1 + SUM_TOLERANCE for share in shares.values()):
            raise InputError(f"found {list(shares.values())}. Give probabilities from 0 to 1.")
        total = math.fsum(shares.values())
        if abs(total - 1) > SUM_TOLERANCE:
            raise InputError(f"the probabilities sum to {total:g}. Make them sum to 1.")
        return cls(probabilities={option: round(shares[option] / total, 6) for option in options})


@dataclass(frozen=True, eq=False)
class Example:
    """Another person's question and the option that they chose."""

    question: Question
    answer: str


@dataclass(frozen=True, eq=False)
class Person:
    """One person in one task. `cluster` is the same wherever that person or village appears."""

    id: str
    question: Question
    answer: str
    cluster: str
    arm: str = ""
    retest: str | None = None

    @cached_property
    def case(self) -> str:
        return redacted(f"{self.question.task}/{self.id}")

    @property
    def task(self) -> str:
        return self.question.task

    @property
    def truth(self) -> str:
        return self.answer

    def as_stimulus(self) -> Question:
        return self.question

    @cached_property
    def example(self) -> Example:
        return Example(self.question, self.answer)


@dataclass(frozen=True, eq=False)
class Task:
    """Everyone who answered one question.

    Tasks of one `panel` draw on the same people, and those of one `study` on the same table.
    `left_out` counts the table's other rows, and `reasons` counts them by why they were left out.
    """

    name: str
    title: str
    credit: str
    panel: str
    options: tuple[str, ...]
    ordered: bool
    people: tuple[Person, ...]
    fields: tuple[str, ...]
    groups: tuple[str, ...] = ()
    arms: tuple[str, ...] = ()
    left_out: int = 0
    study: str = ""
    reasons: Mapping[str, int] = field(default_factory=dict)

    @property
    def values(self) -> np.ndarray:
        """A row of numbers for each option.

        A scale runs from 0 to 1. Of two options the first is 1. More get a column each.
        """
        count = len(self.options)
        if self.ordered:
            return np.linspace(0, 1, count)[:, None]
        return np.eye(count) if count > 2 else np.eye(count)[:, :1]

    def sample(self, count: int | None, seed: int) -> list[Person]:
        """A random draw. A larger one holds the smaller, so that its cached calls are reused."""
        return sorted(self.people, key=lambda p: derive_seed(seed, self.panel, p.id))[:count]

    def folds(self, seed: int) -> dict[str, int]:
        """Each cluster's fold for cross-fitting, so that nobody learns from a neighbour."""
        # In order of the draw, so that any sample is spread evenly over the folds.
        clusters = dict.fromkeys(person.cluster for person in self.sample(None, seed))
        return {cluster: index % FOLDS for index, cluster in enumerate(clusters)}

    @property
    def digest(self) -> str:
        rows = [(p.id, vars(p.question), p.answer, p.cluster, p.retest) for p in self.people]
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]
