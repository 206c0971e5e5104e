"""How far a verdict depends on which tasks are reported.

`scores` is the table that `contrast` takes, with a column `task`.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from simkit.stats.means import contrast

MAX_SIZES = 6


class TaskChoice:
    """Repeats one contrast on subsets of a people study's tasks, to show what choosing them does.

    No p-value is adjusted. `alone` has the contrast on each task, and `picked()` has it on the
    tasks that suit the predictor best and worst.

    Args:
        scores: A table as for `summarize`, with a `task` column.
        predictor: The predictor that is compared.
        baseline: The predictor that it is compared with.
        metric: A metric that is a mean over cases.
        margin: The smallest difference that matters.
    """

    def __init__(
        self,
        scores: pd.DataFrame,
        predictor: str,
        baseline: str,
        metric: str,
        margin: float | Mapping[str, float],
    ) -> None:
        pair = scores["predictor"].isin([predictor, baseline]) & (scores["metric"] == metric)
        self._scores, self._terms = scores[pair], (baseline, margin, (predictor, metric))
        tasks = self._scores["task"].unique()
        self.alone = pd.concat([self._on([task]) for task in tasks], ignore_index=True)

    def _on(self, tasks: list[str]) -> pd.DataFrame:
        row = contrast(self._scores[self._scores["task"].isin(tasks)], *self._terms)
        row.attrs.clear()
        return row.assign(tasks=", ".join(tasks), count=len(tasks))

    def picked(self) -> pd.DataFrame:
        """The contrast on the few tasks that suit the predictor `best`, and `worst`."""
        known = self.alone.dropna(subset="difference")
        ranked = known.sort_values("difference", ascending=(known["direction"] == "lower").all())
        order = ranked["tasks"].tolist()
        sizes = np.unique(np.linspace(1, max(len(order) - 1, 1), MAX_SIZES).round().astype(int))
        return pd.concat(
            [
                self._on(names[:size]).assign(pick=pick)
                for pick, names in [("best", order), ("worst", order[::-1])]
                for size in sizes
            ],
            ignore_index=True,
        )

    def across(self, studies: Mapping[str, str]) -> pd.DataFrame:
        """The contrast with the task as the case, which speaks of other tasks like these.

        `studies` names each task's cluster.
        """
        wide = self._scores.pivot_table("value", ["task", "case"], "predictor").dropna()
        means = wide.groupby("task").mean().melt(ignore_index=False).reset_index(names="case")
        first = self._scores.iloc[0]
        means = means.assign(metric=first["metric"], direction=first["direction"])
        return contrast(means.assign(cluster=means["case"].map(studies)), *self._terms)
