"""The people study's further contrasts: calibrated alike, against other rivals, and by task."""

from collections.abc import Iterator

import pandas as pd

from simkit import stats
from simkit.core.analysis import Findings, compare
from simkit.core.checks import Check
from simkit.core.scoring import Scored
from simkit.stats import pooled
from simkit.studies.people.metrics.pooled import POOLED

# The leading contrast is repeated against these, with thinking or the model itself taken away.
RIVALS = ("roleplay_reasoned", "marginal", "regression")


def _calibrated_alike(scored: Scored) -> pd.DataFrame:
    """Contrasts among those who saw no answers, after the same calibration of each."""
    if "calibrated" not in scored.memo:
        scores = scored.table("calibrated_scores").reindex(columns=scored.scores.columns)
        has_baseline = scored.baseline in set(scores["predictor"])
        parts = [stats.contrast(scores, scored.baseline, scored.margins)] if has_baseline else []
        scored.memo["calibrated"] = stats.combine(parts)
    return scored.memo["calibrated"]


def wins_by_hedging(scored: Scored, summary: pd.DataFrame) -> Iterator[Check]:
    """Verdicts for a side with no shown skill, which do not hold with both sides calibrated.

    A small model that follows the order of the options averages out to even probabilities, and
    would beat one that commits itself though neither knows anything.
    """
    skilled = set(summary.query("metric == 'correlation' and low > 0")["predictor"])
    for alike in _calibrated_alike(scored).dropna(subset="p").itertuples():
        sides, pair = [alike.predictor, alike.baseline], (alike.predictor, alike.metric)
        verdict = compare(scored.only(sides, [alike.metric]), alike.baseline, pair).at[0, "verdict"]
        winner = {"better": alike.predictor, "worse": alike.baseline}.get(verdict)
        if winner and verdict != alike.verdict and winner not in skilled:
            text = (
                f"Between {' and '.join(sides)}, the gap in {scored.labels[alike.metric]} is one "
                f"of calibration alone: {winner} has the better score, but is not shown to tell "
                "one person from another."
            )
            yield Check("hedging", "withhold", text, [alike.predictor], [alike.metric])


def tables(found: Findings) -> dict[str, pd.DataFrame]:
    """Those that have any rows."""
    scored, keys = found.scored, ["task", "predictor", "metric"]
    by_case = scored.scores.groupby([*keys, "case"], sort=False)["value"].mean()
    by_task = [by_case.groupby(keys, sort=False).agg(value="mean", n="count").reset_index()]
    if len(answers := scored.table("answers")):
        by_task.append(pooled.by_task(answers, {metric.name: metric.score for metric in POOLED}))
    made = {
        "by_task": pd.concat(by_task, ignore_index=True),
        "calibrated": _calibrated_alike(scored),
    }
    if len(ablated := scored.table("ablation_scores")):
        made["ablations"] = stats.contrast(ablated, ablated["predictor"].iloc[0], scored.margins)
    if leading := _leading(found):
        made["cross_checks"] = pd.concat(_cross_checks(found, *leading), ignore_index=True)
    if leading and scored.scores["task"].nunique() > 1:
        metric = leading[1] if leading[1] in set(scored.scores["metric"]) else "brier"
        choice = stats.TaskChoice(
            scored.scores, leading[0], scored.baseline, metric, scored.margins
        )
        made["task_choice"] = pd.concat([choice.alone.assign(pick="alone"), choice.picked()])
        made["across_tasks"] = choice.across(scored.facts["studies"])
    return {name: table for name, table in made.items() if len(table)}


def _leading(found: Findings) -> tuple[str, str] | None:
    """The primary contrast, or else one of the last rival that saw no answers, on people."""
    personal = [metric.name for metric in found.scored.metrics if not metric.of_population]
    rows = found.tables["contrasts"].dropna(subset="p")
    rows = rows[rows["metric"].isin(personal)]
    preferences = {
        "primary": rows["primary"],
        "blind": ~rows["predictor"].isin(found.scored.facts["saw_answers"]),
        "place": pd.factorize(rows["predictor"])[0],
        "brier": rows["metric"] == "brier",
    }
    rows = rows.assign(**preferences).sort_values(list(preferences), ascending=False)
    return next(zip(rows["predictor"], rows["metric"], strict=True), None)


def _cross_checks(found: Findings, name: str, metric: str) -> Iterator[pd.DataFrame]:
    """Where neither side saw answers, both are `calibrated` first, so that hedging wins nothing."""
    alike = found.scored.table("calibrated_scores").reindex(columns=found.scored.scores.columns)
    yield stats.combine([])
    for rival in (rival for rival in RIVALS if rival not in (found.scored.baseline, name)):
        # A constant has no correlation to compare with.
        on = "accuracy" if (rival, metric) == ("marginal", "correlation") else metric
        pair = alike[alike["predictor"].isin([name, rival]) & (alike["metric"] == on)]
        if pair["predictor"].nunique() == 2:
            yield stats.contrast(pair, rival, found.scored.margins, (name, on)).assign(
                calibrated=True
            )
        else:
            yield found.pair(name, rival, on, spare=["hedging"]).assign(calibrated=False)
