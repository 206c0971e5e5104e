"""Who leads a board, and who is shown to be behind."""

from collections.abc import Mapping, Sequence

import pandas as pd

from simkit import stats
from simkit.api import Run
from simkit.stats.table import bounds_of
from simkit.stats.verdicts import ALPHA, FRAGILE

COMPLETE = 0.95
# Leaving out a share of the cases can move Spearman's ρ by up to six times that share.
SWAY = 6


def ranked(rows: pd.DataFrame, scores: pd.DataFrame, direction: str) -> pd.DataFrame:
    """One metric's entries in order, each with its `standing`.

    Args:
        rows: That metric's rows of `entries_of`, one for each entrant.
        scores: Their rows of `scores_of`, if the metric is scored case by case.
        direction: Whether `"higher"` or `"lower"` is better.
    """
    whole = rows["n"] >= COMPLETE * rows["n"].max()
    rows, incomplete = rows[whole], rows[~whole].assign(standing="incomplete")
    sign = 1 if direction == "higher" else -1
    scores = scores[scores["predictor"].isin(rows["entrant"])].assign(direction=direction)
    by_case = set(rows["entrant"]) <= set(scores["predictor"])
    sway = SWAY * (1 - rows["n"] / rows["n"].max())
    merit = (
        rows["entrant"].map(_at_worst(scores, sign)) if by_case else sign * rows["estimate"] - sway
    )
    order = pd.DataFrame({"sound": ~rows["doubted"], "merit": merit})
    rows = rows.loc[order.sort_values(["sound", "merit"], ascending=False, kind="stable").index]
    leader, ends = rows.iloc[0], sign * rows[["low", "high"]]
    behind = ends.max(axis=1) < ends.iloc[0].min() - sway[leader.name]
    if by_case and len(rows) > 1:
        paired = stats.contrast(scores, leader["entrant"])
        clear = paired["p"] * len(rows) * (len(rows) - 1) / 2 < ALPHA
        unfair = (paired["warning"] == FRAGILE) & (paired["baseline_failure_rate"] > 0)
        worse = paired.loc[(sign * paired["difference"] < 0) & clear & ~unfair, "predictor"]
        behind = rows["entrant"].isin(worse)
    behind &= ~rows["doubted"]
    standing = ["leads", *behind.iloc[1:].map({True: "behind", False: "tied"})]
    return pd.concat([rows.assign(standing=standing), incomplete]).assign(direction=direction)


def _at_worst(scores: pd.DataFrame, sign: int) -> pd.Series:
    """Each entrant's mean, signed so that more is better, with failed trials at their worst."""
    bounds = pd.Series(bounds_of(scores["metric"].iloc[0]))
    seen = pd.concat([scores["value"], bounds[bounds.abs() < float("inf")]])
    worst = (sign * seen).min()
    filled = scores.assign(value=(sign * scores["value"]).fillna(worst))
    return filled.pivot_table("value", "case", "predictor").fillna(worst).mean()


def cautions_of(runs: Mapping[str, Sequence[Run]], boards: Mapping[str, pd.DataFrame]) -> list[str]:
    """Each caution of the runs on the boards, once, after the runs that it is about."""
    names: dict[str, list[str]] = {}
    for study, board in boards.items():
        for run in (run for run in runs[study] if run.folder in set(board["folder"])):
            for caution in run.cautions:
                names.setdefault(caution, []).append(run.name)
    return [f"{', '.join(own)}: {caution}" for caution, own in names.items()]
