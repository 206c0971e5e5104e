"""Each statistic of each group, by each method."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from simkit.errors import InputError
from simkit.io.questionnaire.answers import Item
from simkit.stats.formulas import design_matrix
from simkit.stats.powered import TINY, Design, Estimate, mean_of
from simkit.studies.estimation.pool import TWINS, Pool
from simkit.studies.evaluation.population import chosen, nearest, promoting, top_two
from simkit.studies.evaluation.survey import HUMAN
from simkit.studies.people.metrics.pooled import MIN_GROUP
from simkit.studies.people.predictors.baselines import PENALTIES, profile_design

COMBINED, DEMOGRAPHICS, ALL = "combined", "demographics", "all"
COLUMNS = [
    "question",
    "statistic",
    "group",
    "method",
    "estimate",
    "low",
    "high",
    "effective_n",
    "n",
]
FOLDS = 5
TOO_FEW = "Too few real respondents answered."
UNDETERMINED = (
    f"formula: the real respondents do not determine its terms. It takes over {MIN_GROUP} people "
    "with complete rows, no term that follows from the others or, if logistic, from the outcome."
)


def scores_of(item: Item, values: np.ndarray) -> pd.DataFrame:
    """A column for each statistic, whose mean over people it is, on a scale of 0 to 1."""
    shares = pd.DataFrame(chosen(item, nearest(item, values)), columns=item.options)
    if item.type == "multi":
        return shares[["ticked"]]
    if item.type == "choice":
        return shares
    scores = pd.DataFrame({"mean": np.where(np.isfinite(values), values, np.nan)})
    if item.summary:
        scores["nps"] = (promoting(item, values) + 1) / 2
    if top := top_two(item):
        scores["top_two"] = shares.iloc[:, top].sum(axis=1, skipna=False)
    return pd.concat([scores, shares], axis=1) if item.type == "scale" else scores


class Estimates:
    """Gathers the `rows` of the table, and the `gains` in precision.

    Those are by method and question: its variance over that of the people alone, and each surveyed
    cluster's influence on that ratio.
    """

    def __init__(self, pool: Pool, design: Design) -> None:
        self.pool, self.design = pool, design
        self.rows: list[tuple[Any, ...]] = []
        self.gains: dict[str, dict[str, tuple[float, np.ndarray]]] = {}
        self.traits = profile_design(pool.profile).to_numpy(float)
        folds = np.random.default_rng(pool.params.seed).permutation(design.clusters.max() + 1)
        self.folds = folds[design.clusters] % FOLDS
        self.groups = {ALL: (np.True_, np.True_)}
        for trait in pool.read.tables[HUMAN].groups if pool.params.groups else ():
            real, twins = (
                pool.aligned(n, pool.read.tables[n].groups[trait]) for n in (HUMAN, TWINS)
            )
            for level in sorted(real.dropna().unique()):
                self.groups[f"{trait}: {level}"] = real.eq(level).values, twins.eq(level).values

    def _regressed(self, real: np.ndarray) -> np.ndarray:
        """What a ridge regression on the profile expects of each twin's person, from other folds.

        Each fold is centred, since the mean of the other folds runs against its own.
        """
        has_twin, expected = self.design.pool > 0, np.full(real.shape, np.nan)
        known = has_twin & np.isfinite(real[:, 0])
        for fold in range(FOLDS):
            learners, own = known & (self.folds != fold), has_twin & (self.folds == fold)
            if self.traits.size and learners.sum() >= MIN_GROUP:
                ridge = RidgeCV(PENALTIES).fit(self.traits[learners], real[learners])
                slopes = ridge.coef_.reshape(real.shape[1], -1).T
                expected[own] = (self.traits[own] - self.traits.mean(axis=0)) @ slopes
        return expected + mean_of(real, self.design.surveyed).value

    def add_item(self, item: Item, real: pd.DataFrame, twins: pd.DataFrame) -> None:
        """Worded scales and ranks count from 1. A scale's gain is that of its mean."""
        ends = {"mean": item.ends or (1, len(item.options)), "nps": (-1, 1)}
        statistics = [(name, *ends.get(name, (0, 1))) for name in real]
        others = {COMBINED: twins.to_numpy(), DEMOGRAPHICS: self._regressed(real.to_numpy())}
        main = slice(1 if item.points else None)
        self._add(item.name, statistics, Design.means, real.to_numpy(), others, main)

    def add_formula(self, formula: str, logistic: bool) -> None:
        """The two tables are coded together, so that their terms are the same."""
        sides = [self.pool.aligned(n, self.pool.read.tables[n].variables) for n in (HUMAN, TWINS)]
        outcome, terms = design_matrix(formula, both := pd.concat(sides, ignore_index=True))
        real, twins = np.split(outcome.to_frame().join(terms).reindex(both.index).to_numpy(), 2)
        if logistic and not outcome[outcome.index < len(real)].isin([0, 1]).all():
            raise InputError(f"formula: {outcome.name} is not 0 or 1. Write I({outcome.name} > 3).")
        others = {}
        for method, guess in [(COMBINED, twins), (DEMOGRAPHICS, self._regressed(real[:, :1]))]:
            y = guess[:, 0].clip(0, 1) if logistic else guess[:, 0]
            others[method] = np.c_[y + 0 * twins[:, 0], twins[:, 1:]]
        fit = partial(Design.terms, logistic=logistic)
        self._add(formula, [(term, 0, 1) for term in terms], fit, real, others, slice(None))
        if formula not in self.gains.get(COMBINED, ()):
            raise InputError(UNDETERMINED)

    def _add(
        self,
        question: str,
        statistics: Sequence[tuple[Any, ...]],
        fit: Callable[..., Estimate | None],
        real: np.ndarray,
        others: dict[str, np.ndarray],
        main: slice,
    ) -> None:
        """Each statistic has a name, and what 0 and 1 stand for. The gain is that of the `main`."""
        design, methods = self.design, [COMBINED, DEMOGRAPHICS][: 1 + bool(self.traits.size)]
        panel = replace(design, surveyed=design.pool)
        for group, (among_real, among_twins) in self.groups.items():
            own = np.where(among_real, real.T, np.nan).T
            theirs = {name: np.where(among_twins, others[name].T, np.nan).T for name in methods}
            n = np.count_nonzero(design.surveyed[np.isfinite(own[:, 0])])
            if n < MIN_GROUP or not (alone := fit(design, own)):
                self.pool.left_out.append(("group", f"{question}, {group}", TOO_FEW))
                continue
            results = {HUMAN: alone} | {m: fit(design, own, theirs[m]) or alone for m in methods}
            for method, result in results.items() if group == ALL else ():
                base = alone.variance[main] + TINY
                ratio = (result.variance[main] + TINY) / base
                influence = (result.squares[:, main] - ratio * alone.squares[:, main]) / base
                self.gains.setdefault(method, {})[question] = ratio.mean(), influence.mean(axis=1)
            answered = np.count_nonzero(design.pool[np.isfinite(theirs[COMBINED][:, 0])])
            if answered >= MIN_GROUP and (usual := fit(panel, theirs[COMBINED])):
                results[TWINS] = usual
            for method, result in results.items():
                sizes = np.broadcast_to(np.nan if method == TWINS else result.size, len(statistics))
                cells = zip(statistics, result.interval().T, sizes, strict=True)
                self.rows += [
                    (question, name, group, method, *low + (high - low) * figures, size, n)
                    for (name, low, high), figures, size in cells
                ]
