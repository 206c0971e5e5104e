"""How a panel's answers compare with people's as a whole: shares, spread, correlations, groups.

Each statistic is an array over replicate weights, as in `simkit.stats.replicates`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from simkit.evaluation.scales import Question
from simkit.stats import share_distance
from simkit.stats.bootstrap import effective_number
from simkit.stats.replicates import REPLICATES, net_of_noise
from simkit.studies.people.metrics import pooled
from simkit.studies.people.metrics.pooled import MIN_GROUP


def shares_of(codes: np.ndarray, options: int, weights: np.ndarray) -> np.ndarray:
    """Each option's share of the answers, under each row of weights."""
    people = np.flatnonzero(codes >= 0)
    chose = sparse.csr_array((np.ones(len(people)), (codes[people], people)), (options, len(codes)))
    totals = (chose @ weights.T).T
    return totals / totals.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Answers:
    """One table's answers, with its replicate weights. `at` is its place in `Question.codes`."""

    questions: Sequence[Question]
    at: int
    weights: np.ndarray
    groups: pd.DataFrame

    @cached_property
    def codes(self) -> list[np.ndarray]:
        return [question.codes[self.at] for question in self.questions]

    @cached_property
    def size(self) -> float:
        return effective_number(self.weights[0])

    @cached_property
    def sizes(self) -> np.ndarray:
        """The effective number of people who answered each question."""
        return np.array([effective_number(self.weights[0][codes >= 0]) for codes in self.codes])

    def shares_under(self, weights: np.ndarray) -> list[np.ndarray]:
        weights = np.asfortranarray(weights)  # or each product with it would copy it
        pairs = zip(self.codes, self.questions, strict=True)
        return [shares_of(codes, len(question.options), weights) for codes, question in pairs]

    @cached_property
    def shares(self) -> list[np.ndarray]:
        return self.shares_under(self.weights)

    @cached_property
    def correlations(self) -> np.ndarray:
        """Replicates × questions × questions: Pearson's r among those who answered both.

        It is NaN for options with no order and for too few people, and 0 where answers never vary.
        """
        answered = np.column_stack(
            [
                (codes >= 0) & (question.values.shape[1] == 1)
                for codes, question in zip(self.codes, self.questions, strict=True)
            ]
        )
        values = np.column_stack([codes - codes[codes >= 0].mean() for codes in self.codes])
        values, mask = (values * answered).astype(np.float32), answered.astype(np.float32)
        enough = (mask.T @ mask >= MIN_GROUP) & ~np.eye(mask.shape[1], dtype=bool)
        # Questions that the same people answered share their sums.
        first, pattern = np.unique(
            [column.tobytes() for column in np.packbits(answered, axis=0).T],
            return_index=True,
            return_inverse=True,
        )[1:]
        terms, found = np.hstack([mask[:, first], values, values**2]), []
        for weights in self.weights.astype(np.float32):
            sums = terms.T @ (mask[:, first] * weights[:, None])
            total, mean, square = np.split(sums[:, pattern], [len(first), -mask.shape[1]])
            mean, square = mean / total[pattern], square / total[pattern]
            products = values.T @ (values * weights[:, None]) / total[pattern]
            variance = np.where(square - mean**2 > 1e-6, square - mean**2, np.inf)
            r = (products - mean * mean.T) / np.sqrt(variance * variance.T)
            found.append(np.where(enough, r, np.nan))
        return np.array(found)

    def group_means(self, grouping: str, level: str) -> list[np.ndarray | None]:
        """Each question's mean values in that group, unless too few of it answered."""
        members = (self.groups[grouping] == level).to_numpy() & (self.weights[0] > 0)
        weights = np.asfortranarray(self.weights[:, members])
        return [
            shares_of(own, len(question.options), weights) @ question.values
            if ((own := codes[members]) >= 0).sum() >= MIN_GROUP
            else None
            for codes, question in zip(self.codes, self.questions, strict=True)
        ]


def distances(human: Answers, panel: Answers) -> np.ndarray:
    """Replicates × questions."""
    sides = zip(panel.shares, human.shares, human.questions, strict=True)
    return np.column_stack([share_distance(ours, real, each.ordered) for ours, real, each in sides])


def split_distances(human: Answers, rng: np.random.Generator) -> np.ndarray:
    """Splits × questions: the distance between two random halves of the real respondents."""
    first = rng.random((REPLICATES, human.weights.shape[1])) < 0.5
    # The trace of everyone keeps a half from being empty on a question that few answered.
    halves = (human.shares_under((half + 1e-9) * human.weights[0]) for half in (first, ~first))
    sides = zip(*halves, human.questions, strict=True)
    return np.column_stack([share_distance(one, other, each.ordered) for one, other, each in sides])


def at_these_sizes(splits: np.ndarray, human: Answers, panel: Answers) -> np.ndarray:
    """What the distances between halves would be for samples as large as the two tables."""
    return splits * np.sqrt((1 + human.sizes / panel.sizes) / 4)


def cells(question: Question, predicted: np.ndarray, true: np.ndarray) -> pd.DataFrame:
    """Pairs of options as the rows that the people study's metrics take."""
    columns = {"predicted": list(question.values[predicted]), "true": list(question.values[true])}
    return pd.DataFrame(columns).assign(variance=0.0, fold=0)


def sd_ratios(human: Answers, panel: Answers) -> np.ndarray:
    """Replicates × questions. A spread needs no pairing, so answers are paired at random."""
    found = []
    for question, ours, real in zip(human.questions, panel.shares, human.shares, strict=True):
        predicted, true = np.nonzero(np.outer(ours[0], real[0]))
        rows = cells(question, predicted, true)
        found.append(pooled.sd_ratio(rows, ours[:, predicted] * real[:, true]))
    return np.column_stack(found)


def squared_errors(human: Answers, panel: Answers) -> tuple[np.ndarray, np.ndarray]:
    """Replicates × questions: one real respondent's squared error, and the whole panel's.

    Both are errors in the population's shares, cumulative on a scale. The panel's is its gap to
    the real sample, without the part that the real sample's own noise accounts for.
    """
    single, whole = [], []
    for question, *sides in zip(human.questions, panel.shares, human.shares, strict=True):
        ours, real = (side.cumsum(axis=1) if question.ordered else side for side in sides)
        scale = len(question.options) - 1 if question.ordered else 2
        single.append((real * (1 - real)).sum(axis=1) / scale)
        own_noise = ours[1:].var(axis=0).sum()
        whole.append((net_of_noise(((ours - real) ** 2).sum(axis=1)) + own_noise) / scale)
    return np.column_stack(single), np.column_stack(whole)


def _products(ours: np.ndarray, real: np.ndarray) -> Iterator[np.ndarray]:
    yield from (ours**2, ours * real, real**2)


def correlation_sums(human: Answers, panel: Answers) -> np.ndarray:
    """3 × replicates × questions: sums of synthetic², synthetic × real, and real² correlations."""
    both = np.isfinite(human.correlations[0]) & np.isfinite(panel.correlations[0])
    sides = (np.where(both, side.correlations, 0) for side in (panel, human))
    return np.array([net_of_noise(each.sum(axis=2, dtype=float)) for each in _products(*sides)])


def group_sums(human: Answers, panel: Answers) -> tuple[np.ndarray, pd.DataFrame]:
    """The same sums for each group's deviation from the mean of groups, and each group's means."""
    sums, rows = np.zeros((3, REPLICATES + 1, len(human.questions))), []
    for grouping, column in human.groups.items():
        counts = column.value_counts()
        counts = counts[counts >= MIN_GROUP].sort_index(key=lambda index: index.astype(str))
        means = [[side.group_means(grouping, at) for at in counts.index] for side in (panel, human)]
        for at, question in enumerate(human.questions):
            kept = [i for i in range(len(counts)) if all(m[i][at] is not None for m in means)]
            if len(kept) < 2:
                continue
            share = (counts.iloc[kept] / counts.iloc[kept].sum()).to_numpy()
            ours, real = (np.array([side[i][at] for i in kept]) for side in means)
            apart = [each - np.average(each, 0, share) for each in (ours, real)]
            for total, products in zip(sums, _products(*apart), strict=True):
                total[:, at] += share @ products.sum(axis=2) / min(ours.shape[2], 2)
            names = question.options if ours.shape[2] > 1 else [""]
            rows += [
                (question.name, name, grouping, level, *(side[i, 0, j] for side in apart))
                for i, level in enumerate(counts.index[kept])
                for j, name in enumerate(names)
            ]
    columns = ["question", "option", "grouping", "group", "synthetic", "real"]
    return np.array([*map(net_of_noise, sums)]), pd.DataFrame(rows, columns=columns)
