"""How a metric gets its summary and its contrasts from a run's measurements."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from simkit import stats
from simkit.stats.pooled import contrast_pooled, summarize_pooled

if TYPE_CHECKING:
    from simkit.core.scoring import Metric, Scored

REAL = "real"


class Estimator:
    """The metrics that have one estimator are estimated together. This one estimates nothing.

    Attributes:
        table: The measurements that it reads.
        compares_controls: Whether a study's controls are contrasted with the baseline too.
    """

    table = ""
    compares_controls: ClassVar[bool] = False

    def rows(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        """Its measurements. It is asked for nothing else if there are none."""
        return scored.table(self.table)

    def summarize(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        """Rows like those of `stats.summarize`."""
        raise NotImplementedError

    def contrast(self, scored: Scored, metrics: Sequence[Metric], baseline: str) -> pd.DataFrame:
        """Rows like those of `stats.contrast`, for everyone against a baseline that has rows."""
        raise NotImplementedError


def per_case(table: pd.DataFrame, rows_per_case: float) -> pd.DataFrame:
    """The results with sample sizes that count cases, where each case gave several rows."""
    if rows_per_case > 1:
        table["n"] = (table["n"] / rows_per_case).round().astype(int)
        if "sd" in table:
            table["sd"] /= np.sqrt(rows_per_case)
    return table


@dataclass(frozen=True)
class Mean(Estimator):
    """The mean over cases of a score for each."""

    table = "scores"

    def rows(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        return scored.scores[scored.scores["metric"].isin([metric.name for metric in metrics])]

    def summarize(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        return stats.summarize(self.rows(scored, metrics), scored.bounds)

    def contrast(self, scored: Scored, metrics: Sequence[Metric], baseline: str) -> pd.DataFrame:
        rows = self.rows(scored, metrics)
        return stats.contrast(rows, baseline, scored.margins, bounds=scored.bounds)


@dataclass(frozen=True)
class Rank(Estimator):
    """Spearman's ρ across the cases of each platform, pooled by size."""

    table = "ranks"

    def rows(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        return scored.ranks[scored.ranks["metric"].isin([metric.name for metric in metrics])]

    def summarize(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        rows = self.rows(scored, metrics)
        return per_case(stats.summarize_rho(rows), rows["case"].nunique() / scored.size)

    def contrast(self, scored: Scored, metrics: Sequence[Metric], baseline: str) -> pd.DataFrame:
        rows = self.rows(scored, metrics)
        contrasts = stats.contrast_rho(rows, baseline, scored.margins)
        return per_case(contrasts, rows["case"].nunique() / scored.size)


@dataclass(frozen=True)
class Pooled(Estimator):
    """A function of a whole sample, in each task, pooled by size: see `simkit.stats.pooled`.

    Attributes:
        assume: Fills in failed rows at their best or their worst.
    """

    table: str = "answers"
    assume: Callable[[pd.DataFrame, bool], pd.DataFrame] | None = None

    def summarize(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        return summarize_pooled(self.rows(scored, metrics), {m.name: m.score for m in metrics})

    def contrast(self, scored: Scored, metrics: Sequence[Metric], baseline: str) -> pd.DataFrame:
        """Where one side is centred within its `fold`s, so is the other."""
        rows, parts = self.rows(scored, metrics), []
        functions = {metric.name: metric.score for metric in metrics}
        directions = {metric.name: str(metric.direction) for metric in metrics}
        for name in rows.loc[rows["predictor"] != baseline, "predictor"].unique():
            pair = rows[rows["predictor"].isin([name, baseline])]
            if "fold" in pair:
                pair = pair.assign(fold=pair.groupby("case")["fold"].transform("max"))
            terms = functions, directions, baseline, self.margins(scored), self.assume
            parts.append(contrast_pooled(pair, *terms))
        return stats.combine(parts)

    def margins(self, scored: Scored) -> Mapping[str, float]:
        return scored.margins


@dataclass(frozen=True, eq=False)
class Gap(Estimator):
    """How far a group of features is from those of the predictor named `real`: their mean |δ|.

    The features are the metrics of `scores`. One that is `excluded` there is not compared.

    Attributes:
        groups: By metric, the names of its features.
        shares: By metric, the features that have a fixed share of its mean.
    """

    groups: Mapping[str, Sequence[str]]
    shares: Mapping[str, Mapping[str, float]]
    table = "scores"
    compares_controls = True

    def features(self, scored: Scored) -> dict[str, pd.DataFrame]:
        """By predictor, a column for each feature and a row for each trial, indexed by case."""
        rows = scored.scores[scored.scores["status"] == "ok"]
        rows = rows.assign(value=rows["value"].mask(rows["excluded"].astype(bool)))
        keys, names = ["case", "seed"], rows["metric"].unique()
        return {
            str(name): part.pivot(index=keys, columns="metric", values="value")
            .reindex(pd.MultiIndex.from_frame(part[keys].drop_duplicates()), columns=names)
            .droplevel("seed")
            for name, part in rows.groupby("predictor", sort=False)
        }

    def gaps(self, scored: Scored) -> dict[str, stats.Gaps]:
        """Each predictor's features against the real ones. A suspected leak never matches."""
        if self not in scored.memo:
            features = self.features(scored)
            terms = features.pop(REAL), scored.params.margin, scored.params.seed
            gaps = {name: stats.compare_distributions(t, *terms) for name, t in features.items()}
            for check in (check for check in scored.checks if check.level == "leak"):
                for name in gaps.keys() & set(check.predictors):
                    gaps[name].table.replace({"verdict": {"matches": "undecided"}}, inplace=True)
            scored.memo[self] = gaps
        return scored.memo[self]

    def measured(self, scored: Scored, metrics: Sequence[Metric]) -> dict[str, list[str]]:
        """Those metrics' features that were measured, for each that has any."""
        names = scored.scores["metric"].unique()
        groups = {m.name: [n for n in names if n in self.groups[m.name]] for m in metrics}
        return {group: features for group, features in groups.items() if features}

    def summarize(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        return stats.summarize_axes(self.gaps(scored), self.measured(scored, metrics), self.shares)

    def contrast(self, scored: Scored, metrics: Sequence[Metric], baseline: str) -> pd.DataFrame:
        gaps = self.gaps(scored)
        baselines = {name: baseline for name in gaps if name != baseline and baseline in gaps}
        groups = self.measured(scored, metrics)
        return stats.contrast_axes(gaps, baselines, groups, shares=self.shares)


BY_NAME = {"mean": Mean(), "rank": Rank(), "pooled": Pooled()}
