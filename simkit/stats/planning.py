"""Planning a paired study: statistical power, sample size, and whether to add cases or seeds."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, stats
from statsmodels.stats.power import TTestPower

from simkit.errors import InputError, suggest
from simkit.stats.bootstrap import Sample, scale_of
from simkit.stats.table import bounds_of, by_case, check_baseline, checked


def _check(power: float, alpha: float, sd: float = 1.0) -> None:
    if not (0 < alpha < power < 1 and 0 <= sd < math.inf):
        raise InputError(
            f"found alpha {alpha}, power {power} and sd {sd}. "
            "Give 0 < alpha < power < 1, and an sd of 0 or more."
        )


def power(effect: float, n: float, sd: float = 1.0, alpha: float = 0.05) -> float:
    """Gives the statistical power of a two-sided paired t test.

    Args:
        effect: The true mean difference.
        n: The sample size, in cases.
        sd: The standard deviation of the paired differences.
        alpha: The significance level.

    Returns:
        The probability that the test finds the difference.

    Example:
        >>> stats.power(effect=0.5, n=34)  # 0.81
    """
    if not sd:
        return 1.0 if effect else alpha
    size = abs(effect) / sd
    chance = TTestPower().power(size, n, alpha)
    if np.isnan(chance):  # scipy's far tail underflows, and adds nothing by then
        chance = stats.nct.sf(stats.t.isf(alpha / 2, n - 1), n - 1, size * math.sqrt(n))
    return float(np.nan_to_num(chance, nan=1.0))


_power = power


def cases_needed(effect: float, sd: float = 1.0, power: float = 0.8, alpha: float = 0.05) -> int:
    """Gives the sample size for a two-sided paired t test.

    Args:
        effect: The smallest difference that matters.
        sd: The standard deviation of the paired differences.
        power: The statistical power that is wanted.
        alpha: The significance level.

    Returns:
        The fewest cases that give that power.

    Example:
        >>> stats.cases_needed(effect=0.5)  # 34
    """
    _check(power, alpha, sd)
    if not 0 < abs(effect) < math.inf:
        raise InputError(f"effect: found {effect}. Give the smallest difference that matters.")
    # The normal approximation falls a few cases short of the t test's need.
    n = max(2, int(((stats.norm.isf(alpha / 2) + stats.norm.ppf(power)) * sd / effect) ** 2) - 1)
    while n < 10**7 and _power(effect, n, sd, alpha) < power:
        n += 1
    return n


def detectable_effect(n: int, sd: float = 1.0, power: float = 0.8, alpha: float = 0.05) -> float:
    """Gives the minimum detectable effect of a two-sided paired t test.

    Args:
        n: The sample size, in cases.
        sd: The standard deviation of the paired differences.
        power: The statistical power that is wanted.
        alpha: The significance level.

    Returns:
        The smallest difference that is found with that power.

    Example:
        >>> stats.detectable_effect(n=34)  # 0.50
    """
    _check(power, alpha, sd)
    if n < 2:
        raise InputError(f"n: found {n}. A paired test needs two cases or more.")
    return sd * optimize.brentq(lambda size: _power(size, n, 1.0, alpha) - power, 1e-9, 1e4)


def cases_for_correlation(rho: float, power: float = 0.8, alpha: float = 0.05) -> int:
    """Gives the sample size that tells a correlation from zero, by Fisher's z.

    Args:
        rho: The true correlation.
        power: The statistical power that is wanted.
        alpha: The significance level.

    Returns:
        The number of cases.

    Example:
        >>> stats.cases_for_correlation(0.3)  # 85
    """
    _check(power, alpha)
    if not 0 < abs(rho) < 1:
        raise InputError(f"rho: found {rho}. Give a correlation between 0 and 1.")
    z = stats.norm.isf(alpha / 2) + stats.norm.ppf(power)
    return math.ceil((z / math.atanh(rho)) ** 2 + 3)


def null_delta_sd(n: int) -> float:
    """Gives the standard deviation of Cliff's δ between two samples from one distribution.

    Args:
        n: The size of each sample.

    Returns:
        The standard deviation.

    Example:
        >>> stats.null_delta_sd(60)  # 0.106
    """
    return 2 / n * math.sqrt((2 * n + 1) / 12)


def sd_at_least(sd: float, effect: float, reach: float) -> float:
    """Where two predictors seldom differ, a true `effect` would itself bring this much spread.

    `reach` is how far apart they can be on one case, or 0 where they often differ.
    """
    return math.sqrt(max(sd**2, effect * (reach - effect)))


@dataclass(frozen=True)
class Variance:
    """The variance of a paired difference: between cases, and between seeds within a case.

    Attributes:
        case: The variance between cases, allowing for clusters.
        seed: The variance between seeds. It is NaN if the study had one seed for each case, and
            `case` then holds both parts.
        reach: How far apart two predictors that seldom differ can be on one case, or 0 if they
            often differ. It puts a floor under the standard deviation.

    Example:
        >>> stats.Variance(case=0.15**2, seed=0.15**2).plans(effect=0.05)
    """

    case: float
    seed: float
    reach: float = 0.0

    def sd(self, seeds: int, effect: float = 0.0) -> float:
        """Of one case's difference, averaged over that many seeds, if the true one is `effect`."""
        seen = math.sqrt(self.case + np.nan_to_num(self.seed) / seeds)
        return sd_at_least(seen, abs(effect), self.reach)

    def plans(
        self, effect: float, *, alpha: float = 0.05, case_cost: float = 0.0, max_seeds: int = 10
    ) -> pd.DataFrame:
        """For each number of seeds: the cases needed, and their cost, counted in trials.

        `case_cost` is what writing and labelling a case costs, in the same unit.
        """
        seeds = np.arange(1, 2 if math.isnan(self.seed) else max_seeds + 1)
        cases = np.array(
            [cases_needed(effect, self.sd(int(k), effect), alpha=alpha) for k in seeds]
        )
        cost = cases * (seeds + case_cost)
        return pd.DataFrame({"seeds": seeds, "cases": cases, "trials": cases * seeds, "cost": cost})


def variance_parts(scores: pd.DataFrame, predictor: str, baseline: str, metric: str) -> Variance:
    """Splits the variance of a paired difference between cases and seeds, by their moments.

    Args:
        scores: A table as for `summarize`, from a pilot.
        predictor: The predictor that is compared.
        baseline: The predictor that it is compared with.
        metric: A metric that is a mean over cases.

    Returns:
        A `Variance`, whose `plans(effect)` gives the sample size for each number of seeds.

    Example:
        >>> scores = simkit.load_run("outputs/reference/polls").scores
        >>> stats.variance_parts(scores, "mini_swarm", "single_llm", "distance").plans(0.05)
    """
    table = checked(scores)
    check_baseline(baseline, table)
    for column, name in [("predictor", predictor), ("metric", metric)]:
        if name not in (known := set(table[column])):
            raise InputError(f"{column}: the scores have no '{name}'. {suggest(name, known)}")
    rows = table[(table["metric"] == metric) & table["predictor"].isin([predictor, baseline])]
    both = by_case(rows).reindex(columns=[predictor, baseline]).dropna()
    if len(both) < 2:
        raise InputError(f"{metric}: fewer than two cases have scores for both. Run more cases.")
    sample = Sample.of(both[predictor] - both[baseline])
    if len(sample.means) < 2:
        raise InputError("cluster: all the cases are in one. Planning needs two or more.")
    total = sample.standard_error**2 * sample.n
    reach = np.ptp(scale_of(both.to_numpy(), bounds_of(metric))) if sample.mostly_tied else 0.0

    rows = rows[rows["case"].isin(both.index.get_level_values("case"))]
    wide = rows.pivot(index=["case", "seed"], columns="predictor", values="value")
    sides = [wide[name].dropna().groupby("case") for name in (predictor, baseline)]
    paired = (wide[predictor] - wide[baseline]).dropna().groupby("case")
    # Predictors that share calls share their luck, so seeds are paired wherever they can be.
    parts = [paired] if (paired.size() > 1).any() else [s for s in sides if (s.size() > 1).any()]
    if not parts:
        return Variance(case=total, seed=math.nan, reach=reach)
    within = [float(part.var().mean()) for part in parts]
    averaged = sum(v * (1 / part.size()).mean() for v, part in zip(within, parts, strict=True))
    return Variance(case=max(total - float(averaged), 0.0), seed=sum(within), reach=reach)
