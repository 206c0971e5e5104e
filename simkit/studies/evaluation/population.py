"""How a panel's answers compare with people's as a whole: shares, spread, correlations, groups.

Each statistic is an array over replicate weights, as in `simkit.stats.replicates`.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from simkit.io.options import in_order
from simkit.io.questionnaire.answers import Item
from simkit.stats.bootstrap import effective_number
from simkit.stats.replicates import REPLICATES, first_of_cluster, net_of_noise
from simkit.studies.people.metrics.pooled import MIN_GROUP

MIN_BOXED = 4
GAPS = ["question", "option", "grouping", "group", "synthetic", "real", "predictor"]
# These only set the speed. Up to so many different answers, a dense product beats a sparse one.
FEW_ANSWERS, ROWS_AT_ONCE = 12, 256
T = TypeVar("T")


def joined(tables: Iterable[pd.DataFrame], columns: Sequence[str]) -> pd.DataFrame:
    """The rows of all the tables, in those columns."""
    filled = [table for table in tables if len(table)] or [pd.DataFrame(columns=columns)]
    return pd.concat(filled, ignore_index=True).reindex(columns=columns)


def patterns(given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers the sets of people who answered: the first column of each, and each column's set."""
    packed = [column.tobytes() for column in np.packbits(given.T, axis=1)]
    return np.unique(packed, return_index=True, return_inverse=True)[1:]


def summands(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values with 0 for none, then who answered; and the column of each one's people."""
    first, pattern = patterns(given := np.isfinite(values))
    return np.hstack([np.where(given, values, 0), given[:, first]]), len(pattern) + pattern


def means(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Replicates × columns: each column's mean where it is finite, under each row of weights."""
    terms, bases = summands(values)
    sums = weights @ terms
    return sums[:, : len(bases)] / sums[:, bases]


def promoting(item: Item, values: np.ndarray) -> np.ndarray:
    """1 for a promoter, 0 for a passive and −1 for a detractor; or NaN if the item is no NPS."""
    scores = item.in_units(values) if item.summary else values * np.nan
    return np.where(np.isfinite(scores), 1.0 * (scores >= 9) - (scores < 7), np.nan)


def nearest(item: Item, values: np.ndarray) -> np.ndarray:
    """The position of the option that is nearest to each answer, or −1 with no answer."""
    position, answers = pd.factorize(values, use_na_sentinel=False)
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

    def by_group(self, toplines: bool) -> "Answers":
        """The rows that stand in for toplines' groups count only there, and no others do."""
        return replace(self, weights=1.0 * (self.weights[:1] == 0)) if toplines else self

    @cached_property
    def ordered(self) -> np.ndarray:
        """Which items have options with an order."""
        return np.array([bool(item.points) for item in self.items])

    @cached_property
    def positions(self) -> np.ndarray:
        """Items × people: the `nearest` options."""
        return np.array([*map(nearest, self.items, self.values.T)], np.int16)

    def chosen(self, at: int) -> np.ndarray:
        return chosen(self.items[at], self.positions[at])

    @cached_property
    def group_sizes(self) -> dict[Hashable, dict[str, int]]:
        """By grouping: how many of those who have any weight are in each group."""
        counted = self.groups[self.weights[0] > 0]
        return {name: labels.value_counts().to_dict() for name, labels in counted.items()}

    def sizes(self, values: np.ndarray) -> np.ndarray:
        """The effective number of people who have a value in each column (Kish)."""
        total, squares = np.array([self.weights[0], self.weights[0] ** 2]) @ np.isfinite(values)
        return total**2 / np.where(squares, squares, 1)

    def members(self, grouping: str, groups: Sequence[str]) -> np.ndarray:
        """Groups × people: who is in each, among those who have any weight."""
        places = pd.Index(groups, object).get_indexer(self.groups[grouping])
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
            own if item.points else chosen(item, nearest(item, own))
            for item, own in zip(self.items, self.values.T, strict=True)
        ]
        return np.where(np.isfinite(design := np.column_stack(columns)), design, np.nan)

    @cached_property
    def summands(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of the design, row by row. They are centred, so that float32 can sum them."""
        return summands(np.subtract(self.design, means(self.design, self.weights[:1]), order="C"))

    @property
    def columns(self) -> list[tuple[Item, str]]:
        """The item of each column of the design, and its option if they have no order."""
        return [(i, option) for i in self.items for option in ([""] if i.points else i.options)]

    @cached_property
    def belongs(self) -> np.ndarray:
        """Columns of the design × items. A person who changes a choice shows in two columns."""
        widths = [1 if item.points else len(item.options) for item in self.items]
        return np.repeat(np.diag(np.where(self.ordered, 1, 0.5)), widths, 0)

    @cached_property
    def moments(self) -> list[np.ndarray]:
        """Replicates × columns of the design: their means, and those of their squares."""
        return np.hsplit(means(np.hstack([self.design, self.design**2]), self.weights), 2)

    @cached_property
    def variances(self) -> np.ndarray:
        spread = self.moments[1] - self.moments[0] ** 2
        return np.where(spread > 1e-12, spread, 0) @ self.belongs

    @cached_property
    def correlations(self) -> np.ndarray:
        """Pairs of items × replicates: Pearson's r among those who answered both.

        It is NaN for options with no order and for too few people, and 0 where answers never vary.
        """
        answered = np.isfinite(self.values) & self.ordered
        values = np.where(answered, self.values - means(self.values, self.weights[:1]), 0)
        mask = answered.astype(np.float32)
        # Questions that the same people answered share their sums. A pair's products are summed
        # over the smaller of its two sets of people, so the larger sets come first.
        first, pattern = patterns(answered)
        order = np.argsort(-answered.sum(axis=0)[first])
        first, pattern = first[order], np.argsort(order)[pattern]
        pairs = np.array(np.triu_indices(len(pattern), 1))
        owner = np.where((mask.T @ mask)[*pairs] >= MIN_GROUP, pattern[pairs].max(axis=0), -1)
        terms = np.vstack([values.T, values.T**2, mask.T[first]], dtype=np.float32)
        weights = self.weights.T.astype(np.float32)
        mean, spread = np.empty((2, len(first), len(pattern), len(self.weights)), np.float32)
        found = np.full((len(owner), len(self.weights)), np.nan, np.float32)
        for kind, people in enumerate(answered.T[first]):
            theirs, counted = terms.compress(people, axis=1), weights[people]
            sums, squares, total = np.split(theirs @ counted, [len(pattern), -len(first)])
            mean[kind] = sums / total[pattern]
            variance = squares / total[pattern] - mean[kind] ** 2
            spread[kind] = np.sqrt(np.where(variance > 1e-6, variance, np.inf))
            own = np.flatnonzero(owner == kind)
            for some in np.array_split(own, len(own) // ROWS_AT_ONCE + 1):
                one, other = pair = pairs[:, some]
                among = pattern[pair[::-1]], pair  # each item among those who answered the other
                products = (theirs[one] * theirs[other]) @ counted / total[among[0].min(axis=0)]
                found[some] = (products - mean[among].prod(axis=0)) / spread[among].prod(axis=0)
        return found


class Splits:
    """Both tables' rows pooled, and dealt at random into two of their sizes: a permutation test.

    `dealt` has each row's weight in all, and then in the first side of each split.
    """

    def __init__(self, human: Answers, panel: Answers, rng: np.random.Generator) -> None:
        self.sides, given = (human, panel), (human.weights[0], panel.weights[0])
        sizes = [*map(effective_number, given)]
        scaled = [own / own.sum() * n for own, n in zip(given, sizes, strict=True)]
        weights, self.share = np.concatenate(scaled)[:, None], sizes[0] / sum(sizes)
        dealt = rng.random((len(weights), REPLICATES)) < self.share
        if human.clusters is not None and panel.clusters is not None:  # each is dealt whole
            dealt = dealt[first_of_cluster(np.r_[human.clusters, -1 - panel.clusters])]
        # With equal weights the sums are counts, which single precision holds exactly.
        weights = weights.astype(np.float32) if (weights.round(9) == 1).all() else weights
        self.dealt = np.insert(dealt, 0, True, axis=1) * weights

    def scale(self, real: np.ndarray, ours: np.ndarray) -> np.ndarray:
        """By column, what makes a gap between the sides that of samples as large as these."""
        n, m = map(Answers.sizes, self.sides, (real, ours))
        return np.sqrt((1 / n + 1 / m) * (n + m) * self.share * (1 - self.share))

    def of_means(self, real: np.ndarray, ours: np.ndarray) -> np.ndarray:
        """Splits × columns: the gap between the sides' means, for people × columns of integers."""
        terms, bases = summands(np.vstack([real, ours]))
        sums = terms.T.astype(self.dealt.dtype) @ self.dealt
        one, other = (own[: len(bases)] / own[bases] for own in self.apart(sums))
        return self.scale(real, ours) * (one - other).T

    @staticmethod
    def apart(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each side's part of those sums × `dealt`.

        The trace of everyone keeps a side from being empty on a question that few answered.
        """
        whole, first = np.hsplit(sums.astype(float), [1])
        return first + 1e-9 * whole, whole - first + 1e-9 * whole


def answer_totals(
    values: np.ndarray, answers: Sequence[np.ndarray], weights: np.ndarray
) -> Iterator[np.ndarray]:
    """For each column, its `answers` × draws: their totals, for weights of people × draws."""
    columns = list(zip(values.T, answers, strict=True))
    few = [own == points[:, None] for own, points in columns if len(points) <= FEW_ANSWERS]
    gave = np.vstack([*few, np.empty((0, len(values)), bool)])
    parts = np.array_split(gave, len(gave) // ROWS_AT_ONCE + 1)
    together = np.vstack([part @ weights for part in parts])
    for own, points in columns:
        if len(points) <= FEW_ANSWERS:
            totals, together = np.split(together, [len(points)])
        else:
            people = np.flatnonzero(np.isfinite(own))
            cells = np.ones(len(people), bool), (np.searchsorted(points, own[people]), people)
            totals = sparse.csc_array(cells, (len(points), len(own))) @ weights
        yield totals


def distances(human: Answers, panel: Answers, splits: Splits) -> dict[str, np.ndarray]:
    """By item: the `distance`, its `null` under the splits, its `floor`, and squared errors.

    Those are errors in the population's shares, cumulative on a scale: that of a `single` real
    respondent, and that of the `whole` panel without the real sample's own noise.
    """
    found: dict[str, list[np.ndarray]] = {}
    noise = np.sqrt(1 / human.sizes(human.values) + 1 / panel.sizes(panel.values))
    scales = splits.scale(human.values, panel.values)
    pooled = np.vstack([human.values, panel.values])
    answers = [np.unique(own[np.isfinite(own)]) for own in pooled.T]
    totals = [answer_totals(side.values, answers, side.weights.T) for side in (human, panel)]
    totals.append(answer_totals(pooled, answers, splits.dealt))
    for at, (points, *sides, dealt) in enumerate(zip(answers, *totals, strict=True)):
        real, ours, one, other = (own / own.sum(axis=0) for own in (*sides, *splits.apart(dealt)))
        shares = real.T, ours.T, scales[at] * (one - other).T
        widths = np.diff(points) if human.ordered[at] else np.full(len(points), 0.5)
        theirs, own, null = (s.cumsum(axis=1)[:, :-1] if human.ordered[at] else s for s in shares)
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


def correlation_sums(human: Answers, panel: Answers) -> np.ndarray:
    """3 × replicates × items: sums of synthetic², synthetic × real, and real² correlations."""
    ours, real, count = panel.correlations, human.correlations, len(human.items)
    both = np.flatnonzero(np.isfinite(ours[:, 0] + real[:, 0]))
    cells = np.array(np.triu_indices(count, 1))[:, both].ravel(), np.tile(both, 2)
    has_pair = sparse.csc_array((np.ones(2 * len(both), np.float32), cells), (count, len(real)))
    sums = (has_pair @ (a * b) for a, b in [(ours, ours), (ours, real), (real, real)])
    return np.array([net_of_noise(each.T.astype(float)) for each in sums])


def _group_means(side: Answers, grouping: str, groups: Sequence[str]) -> tuple[np.ndarray, ...]:
    """Groups × columns of the design: whether enough people answered, and the replicates' means."""
    members, (terms, bases) = side.members(grouping, groups), side.summands
    draws = [np.matmul(side.weights[:, own], terms[own], dtype=np.float32) for own in members]
    sums = np.array(draws, float)
    sums[:, 0] = members * side.weights[0] @ terms  # the estimate itself is worth double precision
    levels = sums[..., : len(bases)] / sums.take(bases, axis=2).clip(min=1e-30)
    return (members @ terms)[:, bases] >= MIN_GROUP, levels


def group_sums(human: Answers, panel: Answers) -> tuple[np.ndarray, pd.DataFrame]:
    """The same sums for each group's deviation from the mean of groups, and those deviations."""
    sums, rows = np.zeros((3, REPLICATES + 1, len(human.items))), []
    names = pd.DataFrame([(i.name, o) for i, o in human.columns], columns=["question", "option"])
    for grouping in panel.groups:
        counts = human.groups[grouping].value_counts().sort_index()
        if len(counts := counts[counts >= MIN_GROUP]) < 2:
            continue
        terms = grouping, tuple(counts.index)
        ours, real = _group_means(panel, *terms), human.once(_group_means, *terms)
        enough = ours[0] & real[0]
        enough &= enough.sum(axis=0) > 1
        share = (sizes := counts.to_numpy()[:, None] * enough) / sizes.sum(axis=0).clip(min=1)
        own, theirs = (each - np.einsum("grc,gc->rc", each, share) for each in (ours[1], real[1]))
        pairs = (own, own), (own, theirs), (theirs, theirs)
        sums += [np.einsum("grc,grc,gc->rc", *pair, share) @ human.belongs for pair in pairs]
        at, group = np.nonzero(enough.T)
        cells = {"grouping": grouping, "group": counts.index.infer_objects()[group]}
        cells |= {"synthetic": own[group, 0, at], "real": theirs[group, 0, at]}
        rows.append(names.take(at).assign(**cells))
    return np.array([*map(net_of_noise, sums)]), joined(rows, GAPS)
