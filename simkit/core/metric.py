"""A metric: its name, what it means, and how it is estimated."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from simkit.errors import InputError
from simkit.report.sentences import LABELS

ESTIMATORS = ("mean", "rank", "pooled")


@dataclass(frozen=True)
class Metric:
    """One way of scoring predictions.

    Args:
        name: The metric's name in tables and parameters.
        direction: Whether `"higher"` or `"lower"` is better. With None it is reported, and gets
            no verdict.
        score: Under the `"mean"` estimator, a function of a prediction and the truth that gives
            one case's score. Under `"rank"`, a function that gives the number to rank by, and is
            applied to the prediction and to the truth.
        label: The name in sentences and plots. The default is `name`, with spaces.
        bounds: The least and the most that one case can score.
        margin: The smallest difference that matters, for the equivalence test and sample sizes.
        estimator: `"mean"` averages scores over cases, and `"rank"` takes Spearman's ρ across
            them. A `"pooled"` metric needs a whole sample, and its study estimates it.
        can_lead: Whether it may be the metric of the primary contrast.
        chance: What knowing nothing scores, if that is one number. For `"rank"` it is 0.
        description: A sentence on what it means. Reports add which way is better.

    Example:
        >>> simkit.Metric("error", "lower", lambda guess, truth: abs(guess - truth), bounds=(0, 1))
    """

    name: str
    direction: Literal["higher", "lower"] | None
    score: Callable[..., Any] | None = None
    label: str = ""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    margin: float = 0.05
    estimator: Literal["mean", "rank", "pooled"] = "mean"
    can_lead: bool = True
    chance: float | None = None
    description: str = ""

    def __post_init__(self) -> None:
        for field, allowed in {
            "direction": ("higher", "lower", None),
            "estimator": ESTIMATORS,
        }.items():
            if (found := getattr(self, field)) not in allowed:
                raise InputError(f"{self.name}: {field}: found {found!r}. Give one of {allowed}.")
        if self.estimator == "rank":
            object.__setattr__(self, "chance", 0.0)
        if self.label:
            LABELS[self.name] = self.label


def use_labels(metrics: Iterable[Metric]) -> None:
    """Has sentences use these metrics' labels, whatever another study calls the same names."""
    for metric in metrics:
        LABELS.pop(metric.name, None)
        if metric.label:
            LABELS[metric.name] = metric.label


def directions_of(metrics: Iterable[Metric]) -> dict[str, str]:
    """Which way is better, for each metric that gets a verdict."""
    return {metric.name: metric.direction for metric in metrics if metric.direction}
