"""Tables as a reader wants them: rounded, with each interval beside its estimate."""

from collections.abc import Iterable
from textwrap import shorten

import pandas as pd

from simkit.report.sentences import (
    gap,
    hangs_on_equivalence,
    label,
    labels,
    number,
    p_value,
    size_caution,
    verdicts,
    with_interval,
)

LONGEST_WARNING = 130


def amounts(values: pd.Series, places: int = 0) -> pd.Series:
    return values.map(lambda value: "not known" if pd.isna(value) else f"{value:,.{places}f}")


def pivot(rows: pd.DataFrame, cells: Iterable, index: list[str], columns: str) -> pd.DataFrame:
    """A wide table of the `cells`, in the order in which things first appear."""
    wide = rows.assign(cell=list(cells)).pivot(index=index, columns=columns, values="cell")
    order = rows[index].drop_duplicates().set_index(index).index
    wide = wide.reindex(index=order, columns=rows[columns].unique()).astype(object)
    return wide.fillna("n/a").rename_axis(columns=None).reset_index()


def interval_table(
    summary: pd.DataFrame, index: str | list[str] = "predictor", columns: str = "metric"
) -> pd.DataFrame:
    """A wide table of estimates, each above its confidence interval.

    Args:
        summary: Rows like those of `stats.summarize`. One that rests on fewer cases than the
            others says so.
        index: The column, or columns, that name the rows.
        columns: The column that names the columns.

    Example:
        >>> interval_table(run.summary, "metric", "predictor")
    """
    if summary.empty:
        return summary
    index = [index] if isinstance(index, str) else index
    most = 0 if "n" in index else summary["n"].max()
    cells = [
        with_interval(r.estimate, r.low, r.high).replace(" ", "\n", 1).replace(", ", ",\u00a0")
        + (f"\nn = {r.n:,}" if 0 < r.n < most else "")
        for r in summary.itertuples()
    ]
    return pivot(summary.assign(metric=labels(summary)), cells, index, columns)


def summary_table(summary: pd.DataFrame, costs: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row a metric and a column a predictor, with intervals, and any `costs` beneath."""
    wide = interval_table(summary, "metric", "predictor").set_index("metric")
    if costs is not None and len(wide):
        spent = costs.set_index("predictor")
        wide.loc["tokens a trial"] = amounts(spent["prompt_tokens"] + spent["output_tokens"])
        wide.loc["seconds a trial"] = amounts(spent["seconds"], 1)
    return wide.reset_index()


def chance_table(gains: pd.DataFrame) -> pd.DataFrame:
    """A row a predictor and a column a metric: whether it is shown to beat knowing nothing.

    Args:
        gains: A run's table `chance`. "Yes" means that the 95% confidence interval of the gain
            lies above zero, with no correction for the number of cells.
    """
    rows = gains.dropna(subset="low")
    if rows.empty:
        return rows
    cells = [
        "yes" if row.beats_chance else "no: worse" if row.high < 0 else "no evidence"
        for row in rows.itertuples()
    ]
    return pivot(rows.assign(metric=labels(rows)), cells, ["predictor"], "metric")


def cost_table(costs: pd.DataFrame) -> pd.DataFrame:
    """Costs, rounded for reading."""
    places = {"calls": 1, "seconds": 2} | dict.fromkeys(costs.filter(like="_tokens"), 0)
    places |= {"dollars": 5} if "dollars" in costs else {}
    shown = costs.assign(**{name: amounts(costs[name], n) for name, n in places.items()})
    if not costs["choices_without_odds"].any():
        shown = shown.drop(columns="choices_without_odds")
    return shown.rename(columns={"choices_without_odds": "answers sampled"}).rename(columns=label)


def contrast_table(contrasts: pd.DataFrame, unit: str = "cases") -> pd.DataFrame:
    """The contrasts as a reader wants them. Failure columns appear only if a trial failed."""
    if contrasts.empty:
        return pd.DataFrame()
    failures = contrasts[["failure_rate", "baseline_failure_rate"]].to_numpy(float) > 0
    rows = []
    for r in contrasts.assign(label=labels(contrasts), shown=verdicts(contrasts)).itertuples():
        difference = gap(r._asdict())
        if hangs_on_equivalence(r._asdict()):
            difference += f"\n90%: [{number(r.low90, True)}, {number(r.high90, True)}]"
        is_open = r.verdict == "undecided" and pd.notna(r.cases_needed)
        row = {
            "predictor": r.predictor,
            "metric": f"{r.label} (primary)" if r.primary else r.label,
            "verdict": f"{r.shown} within ±{r.margin:g}" if r.shown == "equivalent" else r.shown,
            "difference [95% CI]": difference,
            "adjusted p-value": p_value(r.p_adjusted),
            "n": f"{r.n} ({r.clusters:.0f} clusters)" if r.clusters < r.n - 0.5 else r.n,
            "sample size needed": f"{r.cases_needed:,} {unit}" if is_open else "",
        }
        if contrasts["baseline"].nunique() > 1:
            row = {"predictor": r.predictor, "against": r.baseline} | row
        if failures.any():
            row["failed (it, baseline)"] = f"{r.failure_rate:.0%}, {r.baseline_failure_rate:.0%}"
        if contrasts["warning"].any():
            row["warning"] = shorten(r.warning, LONGEST_WARNING, placeholder=" …")
        rows.append(row)
    return pd.DataFrame(rows)


def as_text(contrasts: pd.DataFrame) -> str:
    """The table of contrasts for a terminal."""
    lines = [contrast_table(contrasts).replace("\n", "  ", regex=True).to_string(index=False)]
    for direction, rows in contrasts.groupby("direction"):
        lines.append(
            f"{str(direction).capitalize()} is better: {', '.join(rows['metric'].unique())}."
        )
    pilot = size_caution(contrasts.dropna(subset="p"), contrasts["n"].max())
    return "\n".join(filter(None, [pilot, *lines]))
