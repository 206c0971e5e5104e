"""Planning the next study from this one's contrasts."""

import pandas as pd

from simkit.stats.planning import cases_needed, sd_at_least
from simkit.stats.verdicts import ALPHA


def plan_gain(contrasts: pd.DataFrame, metric: str, gain: float) -> pd.DataFrame:
    """Gives the sample sizes that find a gain with 80% statistical power.

    Args:
        contrasts: A table of contrasts, from a pilot.
        metric: The metric to plan for.
        gain: The smallest difference that matters.

    Returns:
        A row for each predictor, with the cases needed if its contrast is tested `alone`, and
        `in_family` with the rest.

    Example:
        >>> stats.plan_gain(simkit.load_run("outputs/reference/polls").contrasts, "distance", 0.05)
    """
    family = max(int((~contrasts["primary"] & contrasts["p"].notna()).sum()), 1)
    plans = []
    for row in contrasts[(contrasts["metric"] == metric) & contrasts["sd"].notna()].itertuples():
        reach = contrasts.attrs.get("kept", {}).get((row.predictor, metric), {}).get("reach", 0)
        sd = sd_at_least(row.sd, gain, reach)
        needed = [cases_needed(gain, sd, alpha=ALPHA / size) for size in (1, family)]
        plans.append((row.predictor, row.baseline, sd, *needed))
    return pd.DataFrame(plans, columns=["predictor", "baseline", "sd", "alone", "in_family"])
