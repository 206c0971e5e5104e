"""A forecast beside its makers' track records."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from simkit.report.sentences import label, number, with_interval

RECORDED = ("support_rho", "sentiment_accuracy", "sentiment_brier", "objection_f1", "magnitude_rho")


def forecast_table(trials: pd.DataFrame) -> pd.DataFrame:
    """One announcement's forecasts: the mean over seeds, and the first seed's objections."""
    rows = []
    for name, seeds in trials.groupby("predictor", sort=False):
        means = seeds.drop(columns=["seed"]).mean(numeric_only=True)
        listed = next(iter(seeds["objections"].dropna()), ())
        shown = {part: "n/a" if pd.isna(value) else f"{value:.0%}" for part, value in means.items()}
        rows.append({"predictor": name, **shown, "objections": "\n".join(listed) or "none"})
    return pd.DataFrame(rows)


def record_lines(names: list[str], run: Any) -> Iterator[str]:
    """How well each predictor did in a finished `run`, or that nobody knows."""
    if run is None:
        yield "No study of this model was found, so these forecasts have no track record. Run one."
        return
    plan, summary = run.manifest["parameters"], run.table("summary")
    skill = run.table("shuffle") if "shuffle.csv" in run.manifest.get("files", []) else None
    yield (
        f"Track record on this model, from {run.name} ({plan['agents']} agents, {plan['rounds']} "
        "rounds). It holds for announcements and audiences like that study's."
    )
    for name in names:
        record = summary[(summary["predictor"] == name) & summary["metric"].isin(RECORDED)]
        if (record := record.dropna(subset="estimate")).empty:
            yield f"{name}: it was not in that study, and has no record."
            continue
        scores = [
            f"{label(r.metric)} {with_interval(r.estimate, r.low, r.high)}"
            for r in record.itertuples()
        ]
        line = f"{name}, on {record['n'].max()} cases: {'; '.join(scores)}."
        if skill is not None:
            earned = skill[(skill["predictor"] == name) & (skill["verdict"] == "better")]
            shown = ", ".join(map(label, earned["metric"]))
            line += f" Case-specific skill: {shown or 'none was shown'}."
        yield line


def gap_table(gaps: pd.DataFrame) -> pd.DataFrame:
    """What rewording changed. The range over seeds is the simulation's noise, not the public's."""
    changed = gaps[(gaps["min"] != 0) | (gaps["max"] != 0)]
    cells = [
        f"{number(r.mean, True)} ({number(r.min, True)} to {number(r.max, True)})"
        for r in changed.itertuples()
    ]
    shown = changed[["case", "predictor", "part"]].set_axis(
        ["wording", "predictor", "part"], axis=1
    )
    return shown.assign(**{"change (range over seeds)": cells, "seeds": changed["size"]})
