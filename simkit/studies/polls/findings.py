"""The poll study's own tables and sentences: the sampling floor, skill, calibration and groups."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simkit import stats
from simkit.core.scoring import Scored
from simkit.core.study import Findings
from simkit.core.trials import Trial
from simkit.report.sentences import with_interval
from simkit.stats.verdicts import withhold
from simkit.studies.polls.data import Poll

# Calling a rare answer impossible shortens the expected distance by at most this, over n people.
ROUNDING_GAIN = 0.15
TOO_FEW = "so few people answered each item that sampling noise alone could explain it."


def item_table(polls: Iterable[Poll]) -> pd.DataFrame:
    """A row for each item, with the distance that its number of people alone would cause."""
    return pd.DataFrame(
        {"case": poll.id, "cluster": poll.cluster, "question": asked.text}
        | {"context": asked.context, "group": asked.group, "options": len(asked.options)}
        | {
            "n": poll.n,
            "floor": stats.sampling_floor([*poll.truth.values()], poll.n, asked.ordered),
        }
        for poll in polls
        for asked in [poll.stimulus]
    )


def share_table(trials: Sequence[Trial], polls: Any, items: pd.DataFrame) -> pd.DataFrame:
    """A row for each predictor, item and option: the mean prediction, and the real share."""
    rows = [
        (trial.predictor, trial.case, option, share, polls[trial.case].truth[option])
        for trial in trials
        for option, share in (trial.prediction or {}).items()
    ]
    table = pd.DataFrame(rows, columns=["predictor", "case", "option", "predicted", "real"])
    means = table.groupby(["predictor", "case", "option"], sort=False, as_index=False).mean()
    return means.merge(items.drop(columns="floor"))


def beyond_rounding(contrasts: pd.DataFrame, polls: Mapping[str, Poll]) -> pd.DataFrame:
    """The contrasts without the verdicts on distance that the fewness of the people could explain.

    Distance is not a proper score: it rewards the likeliest count, and not the true share.
    """
    gain = np.nan_to_num([ROUNDING_GAIN * (len(p.truth) - 1) / p.n for p in polls.values()]).mean()
    slight = contrasts[["low", "high"]].abs().min(axis=1) < gain
    explained = slight.where(contrasts["verdict"] != "equivalent", gain > contrasts["margin"] / 2)
    decided = (contrasts["metric"] == "distance") & (contrasts["verdict"] != "undecided")
    return withhold(contrasts, decided & explained, TOO_FEW)


def _add_groups(found: Findings, scores: pd.DataFrame) -> None:
    items, shares = found.tables["cases"].set_index("case"), found.tables["shares"]
    groups = items["group"].replace("", "(no group)")
    found.tables["groups"] = pd.concat(
        stats.summarize(own, {"distance": (0, 1)}).assign(
            group=group, floor=items["floor"][groups == group].mean()
        )
        for group, own in scores.groupby(scores["case"].map(groups), sort=False)
    ).reset_index(drop=True)
    shares = shares[shares["group"] != ""]
    shares = shares.assign(question=shares["context"] + " " + shares["question"])
    rows = [
        {"predictor": name, **stats.exaggeration(own)}
        for name, own in shares.groupby("predictor", sort=False)
    ]
    for row in (rows := [row for row in rows if row["n"]]):
        row["verdict"] = "too large" if row["low"] > 1 else "undecided"
        row["verdict"] = "too small" if row["high"] < 1 else row["verdict"]
    if rows:
        found.tables["exaggeration"] = pd.DataFrame(rows)
        told = "; ".join(
            f"{r['predictor']} {with_interval(r['ratio'], r['low'], r['high'])}, {r['verdict']}"
            for r in rows
        )
        found.lines.append(f"Predicted differences between groups, over the real ones: {told}.")


def by_item(table: pd.DataFrame, scored: Scored, items: int) -> pd.DataFrame:
    """ρ has a row for each option, and its sample sizes must count items."""
    rows, ranked = scored.ranks["case"].nunique() / items, table["metric"] == "rho"
    for column in table.columns.intersection(["n", "cases_needed"]) if rows > 1 else ():
        table.loc[ranked, column] = -(-table.loc[ranked, column] // rows)
    return table


def extended(found: Findings, polls: Mapping[str, Poll], scored: Scored) -> Findings:
    """The core's findings, with those that only a poll has."""
    summary, items = found.tables["summary"], found.tables["cases"]
    found.tables["shares"] = share_table(scored.trials, polls, items)
    summary["floor"] = summary["metric"].map({"distance": (floor := items["floor"].mean())})
    skill = summary[summary["metric"] == "rho"].dropna(subset="estimate").itertuples()
    if told := [f"{r.predictor} {with_interval(r.estimate, r.low, r.high)}" for r in skill]:
        found.lines.insert(1, f"Skill at ranking the items (ρ): {'; '.join(told)}.")
    if items["n"].notna().any():
        found.lines.append(f"The polls' sampling error alone would give a distance of {floor:.3f}.")
    if unknown := items["n"].isna().sum():
        found.cautions.append(f"{unknown:,} items are shares with no base `n`, and have no floor.")
    if items["group"].any():
        _add_groups(found, scored.scores)
    return found
