"""One formula, fitted by least squares on the real respondents and on a panel."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from simkit.errors import InputError
from simkit.stats.formulas import design_matrix
from simkit.stats.verdicts import ALPHA
from simkit.studies.evaluation.figures import Row
from simkit.studies.evaluation.survey import Table
from simkit.studies.people.metrics.pooled import MIN_GROUP

COLUMNS = ["predictor", "term", "real", "synthetic", "difference", "low", "high", "p"]
COLUMNS += ["real_error", "synthetic_error", "real_base", "synthetic_base"]


class Fit:
    """The `coefficients`, and each cluster's `influence` on them, whose squares sum to a variance.

    `units` has the coefficient that would move the outcome across its range, for each term.
    """

    def __init__(self, formula: str, table: Table, rows: str) -> None:
        """Without clusters, tables with the same name for their `rows` are paired row by row."""
        outcome, design = design_matrix(formula, table.variables[table.weights > 0])
        x, weights = design.to_numpy(), table.weights[design.index]
        clusters = (
            [f"{rows} {at}" for at in design.index]
            if table.clusters is None
            else table.clusters[design.index]
        )
        self.count, (n, k) = len(set(clusters)), x.shape
        if self.count < MIN_GROUP or n <= k:
            raise InputError(
                f"formula: it has {k} terms, and {self.count} people or clusters with complete "
                f"rows. That takes {max(MIN_GROUP, k + 1)} or more."
            )
        scaled = x / np.abs(x).max(axis=0).clip(min=1e-300)
        if np.linalg.matrix_rank(scaled) < k:
            raise InputError("formula: a term is constant, or follows from the others. Remove it.")
        roots = np.sqrt(weights)
        solver = np.linalg.pinv(x * roots[:, None]) * roots
        self.coefficients = pd.Series(solver @ outcome.to_numpy(), design.columns)
        residuals = outcome.to_numpy() - x @ self.coefficients.to_numpy()
        influence = pd.DataFrame((solver * residuals).T, clusters, design.columns)
        small_sample = self.count / (self.count - 1) * (n - 1) / (n - k)
        self.influence = influence.groupby(level=0).sum() * small_sample**0.5
        self.units = np.ptp(outcome) / (design.max() - design.min())


def compared(real: Fit, ours: Fit) -> Iterator[Row]:
    """Each term in both fits, with a 95% confidence interval for the panel's minus the real.

    A cluster that both tables have, such as a person and their twin, counts once.
    """
    if odd := sorted({*real.coefficients.index} ^ {*ours.coefficients.index}):
        raise InputError(f"formula: only one table has the term {odd[0]}. Give both each level.")
    apart = ours.influence.sub(real.influence, fill_value=0)
    freedom = min(real.count, ours.count) - 1
    for term, coefficient in real.coefficients.items():
        parts = {"error": apart, "real_error": real.influence, "synthetic_error": ours.influence}
        row = {name: max(np.linalg.norm(part[term]), 1e-12) for name, part in parts.items()}
        difference = ours.coefficients[term] - coefficient
        reach = stats.t.isf(ALPHA / 2, freedom) * row["error"]
        row |= {"term": term, "real": coefficient, "synthetic": ours.coefficients[term]}
        row |= {"difference": difference, "low": difference - reach, "high": difference + reach}
        row |= {"p": 2 * stats.t.sf(abs(difference) / row["error"], freedom)}
        row |= {"real_base": real.count, "synthetic_base": ours.count}
        yield row | {"unit": real.units[term]}
