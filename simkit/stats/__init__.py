"""Confidence intervals, contrasts, sample sizes and statistical power, from plain tables."""

from simkit.stats.axes import contrast_axes, noise_floors, summarize_axes
from simkit.stats.bootstrap import resampled
from simkit.stats.choice import TaskChoice
from simkit.stats.distributions import Gaps, compare_distributions, ecdf_band, real_against_real
from simkit.stats.means import contrast, summarize
from simkit.stats.planning import (
    Variance,
    cases_for_correlation,
    cases_needed,
    detectable_effect,
    null_delta_sd,
    power,
    variance_parts,
)
from simkit.stats.ranks import chance_rho, contrast_rho, noise_floor, rho_by_seed, summarize_rho
from simkit.stats.separation import separation
from simkit.stats.shares import exaggeration, sampling_floor, share_distance
from simkit.stats.verdicts import combine, plan_gain

__all__ = [
    "Gaps",
    "TaskChoice",
    "Variance",
    "cases_for_correlation",
    "cases_needed",
    "chance_rho",
    "combine",
    "compare_distributions",
    "contrast",
    "contrast_axes",
    "contrast_rho",
    "detectable_effect",
    "ecdf_band",
    "exaggeration",
    "noise_floor",
    "noise_floors",
    "null_delta_sd",
    "plan_gain",
    "power",
    "real_against_real",
    "resampled",
    "rho_by_seed",
    "sampling_floor",
    "separation",
    "share_distance",
    "summarize",
    "summarize_axes",
    "summarize_rho",
    "variance_parts",
]
