"""One predictor's figures, for each item and for their mean, with the replicates behind them."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from simkit.io.questionnaire.answers import Item
from simkit.stats.replicates import familywise_p, t_interval
from simkit.studies.evaluation.individuals import over_questions

BOUNDS = {"distance": (0, 1), "sd_ratio": (0, math.inf), "accuracy": (0, 1), "correlation": (-1, 1)}
# The metrics of individuals. Only on these is higher better.
PERSONAL = ("accuracy", "correlation")

Row = dict[str, Any]


class Figures:
    """`summary` and `by_question` have rows by metric, and `parts` arrays of replicates × items.

    `sizes` has the effective number of people for each item, and `n` that of the whole. With
    `toplines`, nobody knows how one person's answers go together.
    """

    toplines = False

    def __init__(self, name: str, items: Sequence[Item], sizes: np.ndarray, n: float) -> None:
        self.name, self.items, self.sizes, self.n = name, items, sizes, n
        self.names = [item.name for item in items]
        self.parts: dict[str, tuple[np.ndarray, ...]] = {}
        self.summary: dict[str, Row] = {}
        self.by_question: dict[str, list[Row]] = {}

    def _overall(self, part: np.ndarray, draws_from: int = 1) -> np.ndarray:
        """The mean over the items. Toplines' draws are taken to move together, the worst case."""
        if self.toplines:
            part = np.r_[part[:draws_from], np.sort(part[draws_from:], axis=0)]
        return np.nanmean(part, axis=1)

    def record(
        self, metric: str, estimate: Callable[..., Row], *parts: np.ndarray, freedom: float = 1
    ) -> Row:
        """Adds `estimate(*parts, n)` for each item, and for the parts' means over the items.

        `freedom` is the share of the people that counts as degrees of freedom.
        """
        terms, self.parts[metric] = {"predictor": self.name, "metric": metric}, parts
        self.by_question[metric] = [
            {"question": name, **terms, **estimate(*(p[:, at] for p in parts), freedom * size)}
            | {"n": round(size)}
            for at, (name, size) in enumerate(zip(self.names, self.sizes, strict=True))
        ]
        overall = estimate(*map(self._overall, parts), freedom * self.n)
        self.summary[metric] = terms | overall | {"n": round(self.n)}
        return self.summary[metric]

    def mean(self, metric: str, values: np.ndarray) -> Row:
        """Records a mean. For individuals, its interval resamples the questions too."""
        low, high = bounds = BOUNDS.get(metric, (-math.inf, math.inf))
        row = self.record(metric, lambda own, n: t_interval(own, n, bounds), values)
        if metric in PERSONAL and np.isfinite(values[0]).any():
            wider = over_questions(values, self.items, self.n)
            row |= {"low": max(wider["low"], low), "high": min(wider["high"], high)}
        return row

    def test(self, metric: str, observed: np.ndarray, null: np.ndarray) -> float:
        """The least p-value of a permutation test of each item and their mean, all adjusted."""
        tested = np.isfinite(observed)
        observed, null = observed[tested], null[:, tested]
        adjusted = familywise_p(
            np.r_[observed, observed.mean()], np.c_[null, self._overall(null, 0)]
        )
        rows = [row for row, kept in zip(self.by_question[metric], tested, strict=True) if kept]
        for row, p in zip([*rows, self.summary[metric]], adjusted, strict=True):
            row["p_adjusted"] = p
        self.by_question[metric] = rows
        return adjusted.min()

    def parts_of(self, metric: str, names: Collection[str]) -> list[np.ndarray]:
        return [part[:, np.isin(self.names, [*names])] for part in self.parts[metric]]

    def score(self, metric: str, names: Collection[str]) -> np.ndarray:
        """Replicates of a metric on those items. A ratio or a gap scores by how far off it is."""
        first, *second = (np.nanmean(part, axis=1) for part in self.parts_of(metric, names))
        if metric in PERSONAL:
            return first
        if metric == "worth":  # it may be infinite, so its reciprocal stands in
            return second[0] / first
        ratio = first / second[0] if second else first
        ratio = np.sqrt(ratio.clip(min=0)) if metric.endswith("size") else ratio
        return np.abs(ratio - 1 if second or metric == "sd_ratio" else ratio)
