"""How a panel's answers compare with people's as a whole: shares, spread, correlations, groups.

Each statistic is an array over replicate weights, as in `simkit.stats.replicates`.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from simkit.io.options import in_order
from simkit.io.questionnaire.answers import Item
from simkit.stats.bootstrap import effective_number
from simkit.stats.replicates import REPLICATES, first_of_cluster, net_of_noise
from simkit.studies.people.metrics.pooled import MIN_GROUP

MIN_BOXED = 4
T = TypeVar("T")


def patterns(given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers the sets of people who answered: the first column of each, and each column's set."""
    packed = [column.tobytes() for column in np.packbits(given.T, axis=1)]
    return np.unique(packed, return_index=True, return_inverse=True)[1:]


def means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Replicates × columns: each column's mean where it is finite, under each row of weights."""
    first, pattern = patterns(given := np.isfinite(values))
    return weights @ np.where(given, values, 0) / (weights @ given[:, first])[:, pattern]


def promoting(item: Item, values: np.ndarray) -> np.ndarray:
    """1 for a promoter, 0 for a passive and −1 for a detractor; or NaN if the item is no NPS."""
    scores = item.in_units(values) if item.summary else values * np.nan
    return np.where(np.isfinite(scores), 1.0 * (scores >= 9) - (scores < 7), np.nan)


def nearest(item: Item, values: np.ndarray) -> np.ndarray:
    """The position of the option that is nearest to each answer, or −1 with no answer."""
    answers, position = np.unique(values, return_inverse=True)
    gaps = np.abs(answers[:, None] - np.array(item.points or range(len(item.options))))
    return np.where(np.isfinite(answers), gaps.argmin(axis=1), -1)[position]


def chosen(item: Item, positions: np.ndarray) -> np.ndarray:
    """People × options of one item: 1 at those `nearest` positions, and NaN with no answer."""
    count = len(item.options)
    return np.c_[np.eye(count), np.full(count, np.nan)].take(positions, axis=1).T


def top_two(item: Item) -> list[int]:
    """The positions of a scale's two highest options, if it has enough for a top-two box."""
    if item.type != "scale" or len(item.options) < MIN_BOXED:
        return []
    return [1, 0] if in_order(item.options) == item.options[::-1] else [-2, -1]


@dataclass(frozen=True)
class Answers:
    """One table's `values`, as people × items, with its replicate weights."""

    items: Sequence[Item]
    values: np.ndarray
    weights: np.ndarray
    groups: pd.DataFrame
    clusters: np.ndarray | None = None

    @cached_property
    def positions(self) -> np.ndarray:
        """Items × people: the `nearest` options."""
        return np.array([*map(nearest, self.items, self.values.T)], np.int16)

    def chosen(self, at: int) -> np.ndarray:
        return chosen(self.items[at], self.positions[at])

    def sizes(self, values: np.ndarray) -> np.ndarray:
        """The effective number of people who have a value in each column (Kish)."""
        total, squares = np.array([self.weights[0], self.weights[0] ** 2]) @ np.isfinite(values)
        return total**2 / np.where(squares, squares, 1)

    def members(self, grouping: str, groups: Sequence[str]) -> np.ndarray:
        """Groups × people: who is in each, among those who have any weight."""
        places = pd.Index(groups).get_indexer(self.groups[grouping])
        return (places == np.arange(len(groups))[:, None]) & (self.weights[0] > 0)

    def once(self, work: Callable[..., T], *terms: Hashable) -> T:
        """`work(self, *terms)`, which is kept, because every panel asks it of the real answers."""
        done = vars(self).setdefault("done", {})
        if (work, terms) not in done:
            done[work, terms] = work(self, *terms)
        return done[work, terms]

    @cached_property
    def design(self) -> np.ndarray:
        """The values, with a column for each option where they have no order."""
        columns = [
            own[:, None] if item.points else own[:, None] == np.arange(len(item.options))
            for item, own in zip(self.items, self.values.T, strict=True)
        ]
        return np.where(np.isfinite(self.values) @ (self.belongs.T > 0), np.hstack(columns), np.nan)

    @property
    def columns(self) -> list[tuple[Item, str]]:
        """The item of each column of the design, and its option if they have no order."""
        return [(i, option) for i in self.items for option in ([""] if i.points else i.options)]

    @cached_property
    def belongs(self) -> np.ndarray:
        """Columns of the design × items. A person who changes a choice shows in two columns."""
        widths = [1 if item.points else len(item.options) for item in self.items]
        return np.repeat(np.diag([1 if item.points else 0.5 for item in self.items]), widths, 0)

    @cached_property
    def variances(self) -> np.ndarray:
        spread = means(self.design**2, self.weights) - means(self.design, self.weights) ** 2
        return np.where(spread > 1e-12, spread, 0) @ self.belongs

    @cached_property
    def correlations(self) -> np.ndarray:
        """Items × items × replicates: Pearson's r among those who answered both.

        It is NaN for options with no order and for too few people, and 0 where answers never vary.
        """
        answered = np.isfinite(self.values) & [bool(item.points) for item in self.items]
        values = np.where(answered, self.values - means(self.values, self.weights[:1]), 0)
        values, mask = values.astype(np.float32), answered.astype(np.float32)
        enough = (mask.T @ mask >= MIN_GROUP) & ~np.eye(mask.shape[1], dtype=bool)
        first, pattern = patterns(answered)
        terms, weights = np.hstack([mask[:, first], values, values**2]), self.weights.T
        mean, spread = np.empty((2, len(first), len(pattern), len(self.weights)), np.float32)
        products = np.empty((*enough.shape, len(self.weights)), np.float32)
        # Questions that the same people answered share their sums.
        for kind, people in enumerate(answered.T[first]):
            theirs, counted = values[people].T, weights[people].astype(np.float32)
            total, sums, squares = np.split(terms[people].T @ counted, [len(first), -len(pattern)])
            mean[kind] = sums / (total := total[pattern])
            variance = squares / total - mean[kind] ** 2
            spread[kind] = np.sqrt(np.where(variance > 1e-6, variance, np.inf))
            for at in np.flatnonzero(pattern == kind).tolist():
                own = (theirs[at:] * theirs[at]) @ counted / total[at:]
                products[at, at:] = products[at:, at] = own
        for at, kind in enumerate(pattern):
            products[at] -= mean[kind] * mean[pattern, at]
            products[at] /= spread[kind] * spread[pattern, at]
        products[~enough] = np.nan
        return products


class Splits:
    """Both tables' rows pooled, and dealt at random into two of their sizes: a permutation test."""

    def __init__(self, human: Answers, panel: Answers, rng: np.random.Generator) -> None:
        self.sides = human, panel
        sizes = [effective_number(side.weights[0]) for side in self.sides]
        scaled = [
            s.weights[0] / s.weights[0].sum() * n for s, n in zip(self.sides, sizes, strict=True)
        ]
        self.weights, self.share = np.concatenate(scaled), sizes[0] / sum(sizes)
        dealt = rng.random((len(self.weights), REPLICATES)) < self.share
        if human.clusters is not None and panel.clusters is not None:  # each is dealt whole
            dealt = dealt[first_of_cluster(np.r_[human.clusters, -1 - panel.clusters])]
        # The trace of everyone keeps a side from being empty on a question that few answered.
        self.first = (dealt + 1e-9) * self.weights[:, None] / (1 + 2e-9)

    def sums(self, terms: Any) -> np.ndarray:
        """Sides × splits × sums, from rows that have what each pooled person adds to a sum."""
        one = (terms @ self.first).T
        return np.array([one, terms @ self.weights - one])

    def scale(self, real: np.ndarray, ours: np.ndarray) -> np.ndarray:
        """By column, what makes a gap between the sides that of samples as large as these."""
        n, m = map(Answers.sizes, self.sides, (real, ours))
        return np.sqrt((1 / n + 1 / m) * (n + m) * self.share * (1 - self.share))

    def of_means(self, real: np.ndarray, ours: np.ndarray) -> np.ndarray:
        """Splits × columns: the gap between the sides' means, for tables of people × columns."""
        given = np.isfinite(pooled := np.vstack([real, ours]).T)
        one, other = self.sums(np.where(given, pooled, 0)) / self.sums(given)
        return self.scale(real, ours) * (one - other)


def distances(human: Answers, panel: Answers, splits: Splits) -> dict[str, np.ndarray]:
    """By item: the `distance`, its `null` under the splits, its `floor`, and squared errors.

    Those are errors in the population's shares, cumulative on a scale: that of a `single` real
    respondent, and that of the `whole` panel without the real sample's own noise.
    """
    found: dict[str, list[np.ndarray]] = {}
    noise = np.sqrt(1 / human.sizes(human.values) + 1 / panel.sizes(panel.values))
    scales = splits.scale(human.values, panel.values)
    for at, (item, real, ours) in enumerate(
        zip(human.items, human.values.T, panel.values.T, strict=True)
    ):
        people = np.flatnonzero(np.isfinite(pooled := np.concatenate([real, ours])))
        points, codes = np.unique(pooled[people], return_inverse=True)
        chose = sparse.csc_array(
            (np.ones(len(people)), (codes, people)), (len(points), len(pooled))
        )
        totals = chose[:, : len(real)] @ human.weights.T, chose[:, len(real) :] @ panel.weights.T
        shares = [(own / own.sum(axis=0)).T for own in totals]
        one, other = (own / own.sum(axis=1, keepdims=True) for own in splits.sums(chose))
        shares.append(scales[at] * (one - other))
        widths = np.diff(points) if item.points else np.full(len(points), 0.5)
        theirs, own, null = (s.cumsum(axis=1)[:, :-1] if item.points else s for s in shares)
        spread = (theirs * (1 - theirs)).clip(min=0)
        figures = {
            "distance": (np.abs(own - theirs) @ widths).clip(max=1),
            "null": np.abs(null) @ widths,
            "floor": noise[at] * np.sqrt(2 / np.pi * spread[:1]) @ widths,
            "single": spread @ widths,
            "whole": net_of_noise((own - theirs) ** 2 @ widths) + own[1:].var(axis=0) @ widths,
        }
        for name, figure in figures.items():
            found.setdefault(name, []).append(figure)
    return {name: np.column_stack(columns) for name, columns in found.items()}


def _products(form: str, ours: np.ndarray, real: np.ndarray, *factors: np.ndarray) -> np.ndarray:
    """That `einsum` of synthetic², of synthetic × real, and of real² figures."""
    pairs = (ours, ours), (ours, real), (real, real)
    return np.array([np.einsum(form, *pair, *factors) for pair in pairs], float)


def correlation_sums(human: Answers, panel: Answers) -> np.ndarray:
    """3 × replicates × items: sums of synthetic², synthetic × real, and real² correlations."""
    both = np.isfinite(human.correlations[..., :1] + panel.correlations[..., :1])
    sides = (np.where(both, side.correlations, 0) for side in (panel, human))
    return np.array([*map(net_of_noise, _products("ijr,ijr->ri", *sides))])


def _group_means(side: Answers, grouping: str, groups: Sequence[str]) -> tuple[np.ndarray, ...]:
    """Groups × columns of the design: whether enough people answered, and the replicates' means."""
    members = side.members(grouping, groups)
    levels = [means(side.design[own], side.weights[:, own]) for own in members]
    return 1.0 * members @ np.isfinite(side.design) >= MIN_GROUP, np.nan_to_num(levels)


def group_sums(human: Answers, panel: Answers) -> tuple[np.ndarray, list[tuple[object, ...]]]:
    """The same sums for each group's deviation from the mean of groups, and those deviations."""
    sums, rows = np.zeros((3, REPLICATES + 1, len(human.items))), list[tuple[object, ...]]()
    names = [(item.name, option) for item, option in human.columns]
    for grouping in panel.groups:
        counts = human.groups[grouping].value_counts().sort_index()
        if len(counts := counts[counts >= MIN_GROUP]) < 2:
            continue
        terms = grouping, (groups := tuple(counts.index))
        ours, real = _group_means(panel, *terms), human.once(_group_means, *terms)
        enough = ours[0] & real[0]
        enough &= enough.sum(axis=0) > 1
        share = (sizes := counts.to_numpy()[:, None] * enough) / sizes.sum(axis=0).clip(min=1)
        own, theirs = (each - np.einsum("grc,gc->rc", each, share) for each in (ours[1], real[1]))
        sums += _products("grc,grc,gc->rc", own, theirs, share) @ human.belongs
        rows += [
            (*names[at], grouping, groups[group], own[group, 0, at], theirs[group, 0, at])
            for at, group in np.argwhere(enough.T).tolist()
        ]
    return np.array([*map(net_of_noise, sums)]), rows
