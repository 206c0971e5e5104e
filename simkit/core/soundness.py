"""Could this run have found anything? Chance, failed controls, and verdicts that cannot stand."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core.metric import Metric
from simkit.core.scoring import bounds_by_name
from simkit.report.sentences import label
from simkit.stats.table import head_starts
from simkit.stats.verdicts import (
    LEFT_OUT,
    WITHHELD,
    is_withheld,
    withhold,
    without_gains_from_failures,
)

CHANCE, CALIBRATED = "(chance)", "calibrated_"
# To be too good, a score must be this many standard errors past its limit, and miss by under this
# part of what the limit does. A floor is exact, where a ceiling is estimated.
LEAK_ERRORS, OF_FLOOR, OF_CEILING = 3, 0.75, 1 / 3
MIN_UNIFORM = 5
AT_FLOOR = "a side is within the margin of chance, and two at the floor are not equivalent."


@dataclass(frozen=True)
class Doubt:
    """A reason why some contrasts can have no verdict, such as a positive control that failed.

    Args:
        reason: A sentence for the reader, which the report leads with if it touches the
            primary contrast.
        predictors: The contrasts in which one of these takes part. Empty is all.
        metrics: The metrics that it touches. Empty is all.

    Example:
        >>> simkit.Doubt("The judge failed its positive control.", metrics=["objection_f1"])
    """

    reason: str
    predictors: Collection[str] = ()
    metrics: Collection[str] = ()

    def touches(self, contrasts: pd.DataFrame) -> pd.Series:
        sides = contrasts[["predictor", "baseline"]].isin(list(self.predictors)).any(axis=1)
        on_metric = contrasts["metric"].isin(list(self.metrics))
        return (sides | (not self.predictors)) & (on_metric | (not self.metrics))


def too_good(scores: pd.DataFrame, metric: str, limit: pd.Series | float) -> Iterator[Doubt]:
    """Doubts of the predictors that score better than knowing the population would allow.

    Args:
        scores: The run's scores.
        metric: A share that is right, or else a distance, from 0 to 1.
        limit: Its ceiling or floor, by case or for all. Cases that have none are passed over.
    """
    fair = scores["value"] - head_starts(scores).clip(0)
    rows = scores.assign(value=fair)[scores["metric"] == metric]
    part = OF_CEILING if (is_share := (rows["direction"] == "higher").all()) else OF_FLOOR
    for name, own in rows.groupby("predictor", sort=False):
        sides = own.groupby("case")[["value"]].mean().assign(limit=limit).dropna()
        missed, due = (1 - sides if is_share else sides).to_numpy().T
        # No share varies more than a coin, and no distance more than a half-normal variable.
        error = (due * (1 - due) if is_share else 0.57 * due**2).sum() ** 0.5
        if missed.sum() < min(part * due.sum(), due.sum() - LEAK_ERRORS * error):
            reason = (
                f"On {label(metric)}, {name} is well past the {sides['limit'].mean():.3f} that "
                "sampling noise allows. Check that the truth has not leaked."
            )
            yield Doubt(reason, [raw := name.removeprefix(CALIBRATED), CALIBRATED + raw])


def uniform_doubts(
    study: Any, scored: Any, values_of: Callable[[Any], Any] = dict, metrics: Collection[str] = ()
) -> Iterator[Doubt]:
    """Doubts of the predictors whose `values_of` a prediction are all equal, on every case.

    That is the usual fallback of code that has failed. It is meant only where a built-in predictor
    has no model, or where the baseline calls none.
    """
    spread: dict[str, list[int]] = {}
    for trial in (trial for trial in scored.trials if not trial.error and not trial.reworked):
        if values := values_of(trial.prediction):
            spread.setdefault(trial.predictor, []).append(len(set(values.values())))
    for name in (name for name, own in spread.items() if len(own) >= MIN_UNIFORM and max(own) == 1):
        calls = study.common_tables(scored)["costs"].set_index("predictor")["calls"]
        meant = name == study.params.baseline and calls[name] == 0
        if not meant and getattr(study.built_in.get(name), "uses_model", True):
            reason = f"{name} gave exactly uniform predictions throughout, so it probably failed."
            yield Doubt(reason, [name, CALIBRATED + name], metrics)


def gains_over_chance(
    summary: pd.DataFrame, scores: pd.DataFrame, guessed: pd.DataFrame, metrics: Sequence[Metric]
) -> pd.DataFrame:
    """How far each predictor is ahead of knowing nothing, with a 95% interval.

    Scores are paired with those that guessing gets on the same cases, where `guessed` has any.
    Otherwise the summary is set against the metric's own `chance`.
    """
    tested = {metric.name: metric for metric in metrics if metric.direction}
    scores = scores[scores["metric"].isin(guessed["metric"]) & scores["metric"].isin(tested)]
    parts = []
    if len(scores):
        both = pd.concat([scores, guessed[guessed["metric"].isin(scores["metric"])]])
        paired = stats.contrast(both, CHANCE, bounds=bounds_by_name(metrics))
        parts.append(paired.rename(columns={"difference": "estimate"}))
    level = (
        summary["metric"].map({name: each.chance for name, each in tested.items()}).astype(float)
    )
    ahead = summary.assign(**{end: summary[end] - level for end in ("estimate", "low", "high")})
    parts.append(ahead[level.notna() & ~summary["metric"].isin(scores["metric"])])
    rows = pd.concat(parts, ignore_index=True)
    ends = rows[["estimate", "low", "high"]].astype(float)
    turned = rows["metric"].map(lambda name: tested[name].direction == "lower").astype(bool)
    ends.loc[turned] = -ends.loc[turned, ["estimate", "high", "low"]].to_numpy()
    table = rows[["predictor", "metric"]].join(ends.rename(columns={"estimate": "gain"}))
    return table.assign(beats_chance=table["low"] > 0)


def upheld(contrasts: pd.DataFrame, gains: pd.DataFrame, doubts: Iterable[Doubt]) -> pd.DataFrame:
    """The contrasts without the verdicts that rest on a doubt, on failures, or on the floor."""
    for doubt in doubts:
        contrasts = withhold(contrasts, doubt.touches(contrasts), doubt.reason)
    lowest = gains.set_index(["predictor", "metric"])["low"].fillna(0).to_dict()
    near = [
        any(
            lowest.get((side, row.metric), row.margin) < row.margin
            for side in (row.predictor, row.baseline)
        )
        for row in contrasts.itertuples()
    ]
    at_floor = (contrasts["verdict"] == "equivalent") & pd.Series(near, contrasts.index, bool)
    return without_gains_from_failures(withhold(contrasts, at_floor, AT_FLOOR))


def doubted(contrasts: pd.DataFrame) -> pd.DataFrame:
    """The rows of a run's contrasts from which a `Doubt` took the verdict."""
    warning = contrasts["warning"].fillna("").astype(str)
    usual = warning.isin([WITHHELD + AT_FLOOR, WITHHELD + LEFT_OUT])
    return contrasts[is_withheld(contrasts) & ~usual]


def chance_sentence(gains: pd.DataFrame, metric: str) -> tuple[str, bool]:
    """Who beats chance on that metric, and whether anyone does. It is empty if that is unknown."""
    rows = gains[gains["metric"] == metric]
    if ahead := list(rows.loc[rows["beats_chance"], "predictor"]):
        rest = [name for name in rows["predictor"] if name not in ahead]
        others = f" Not shown to: {', '.join(rest)}." if rest else ""
        return f"Shown to beat chance on {label(metric)}: {', '.join(ahead)}.{others}", True
    none = (
        f"No predictor is shown to beat chance on {label(metric)}, so this run says little about "
        "which is better."
    )
    return (none, False) if len(rows) else ("", True)
