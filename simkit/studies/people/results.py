"""From a people study's predictions to its tables of results."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from simkit import stats
from simkit.core.trials import Trial
from simkit.stats import pooled
from simkit.stats.verdicts import Primary
from simkit.studies.people.metrics import PERSON, POOLED_DIRECTIONS, POPULATION
from simkit.studies.people.metrics.answers import assume

ESTIMATES = PERSON | POPULATION


@dataclass(frozen=True)
class Results:
    """`scores` has a value for each case, and `answers` serves the metrics that need a sample.

    `informed` names those who saw other people's answers. Where the case is a whole question,
    `scores` holds every metric already, and nothing is `pooled`.
    """

    scores: pd.DataFrame
    answers: pd.DataFrame
    informed: Collection[str]
    margins: Mapping[str, float]
    pooled: bool = True
    trials: Sequence[Trial] = ()

    def summary(self) -> pd.DataFrame:
        """Every metric for every contestant, with a 95% interval."""
        tables = [stats.summarize(self.scores)]
        if self.pooled:
            tables.append(pooled.summarize_pooled(self.answers, ESTIMATES))
        return pd.concat(tables, ignore_index=True)

    def contrasts(self, baseline: str, primary: Primary = None) -> pd.DataFrame:
        """Everyone against `baseline`, as one family.

        Whoever has seen other people's answers gets no verdict at population level. Cross-fitting
        hides a person's own answer, yet the folds together hand back the sample's shares, noise
        and all, so a fit would win there by construction.
        """
        scores = self.scores[self.scores["metric"].isin(self.margins)]
        tables = [stats.contrast(scores, baseline, self.margins)]
        if self.pooled:
            rivals = (name for name in self.answers["predictor"].unique() if name != baseline)
            tables += [self._pooled_contrast(name, baseline, POOLED_DIRECTIONS) for name in rivals]
        for index, table in enumerate(tables):
            informed = table["predictor"].isin(self.informed) | (baseline in self.informed)
            tables[index] = table[~(informed & table["metric"].isin(POPULATION))]
        return stats.combine(tables, primary)

    def contrast_pair(self, name: str, baseline: str, metric: str) -> pd.DataFrame:
        """One contrast, unadjusted. It has no rows if either side was not run."""
        if name == baseline or not {name, baseline} <= set(self.scores["predictor"]):
            return pd.DataFrame()
        pair = self.scores[self.scores["predictor"].isin([name, baseline])]
        if not self.pooled or metric not in POOLED_DIRECTIONS:
            own = pair[pair["metric"] == metric]
            return stats.contrast(own, baseline, self.margins, (name, metric))
        return stats.combine([self._pooled_contrast(name, baseline, [metric])], (name, metric))

    duel = contrast_pair  # its released name

    def _pooled_contrast(self, name: str, baseline: str, metrics: Iterable[str]) -> pd.DataFrame:
        """Where one side is centred within folds, so is the other."""
        rows = self.answers[self.answers["predictor"].isin([name, baseline])]
        rows = rows.assign(fold=rows.groupby("case")["fold"].transform("max"))
        estimates = {metric: ESTIMATES[metric] for metric in metrics}
        return pooled.contrast_pooled(
            rows, estimates, POOLED_DIRECTIONS, baseline, self.margins, assume
        )

    def by_task(self) -> pd.DataFrame:
        """Every metric in every task, without intervals."""
        keys = ["task", "predictor", "metric"]
        cases = self.scores.groupby([*keys, "case"], sort=False)["value"].mean()
        tables = [cases.groupby(keys, sort=False).agg(value="mean", n="count").reset_index()]
        if self.pooled:
            tables.append(pooled.by_task(self.answers, ESTIMATES))
        return pd.concat(tables, ignore_index=True)
