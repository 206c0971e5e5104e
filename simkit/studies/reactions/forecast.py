"""A forecast of reactions as tables, and what each forecaster's record is."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.core.run import Results, find_runs
from simkit.io.case_records import SENTIMENTS
from simkit.llm import ModelInfo
from simkit.report.sentences import number, with_interval
from simkit.settings import bundled
from simkit.studies.reactions.data.forecasts import Sealed

PARTS = [*SENTIMENTS, "support", "magnitude", "polarization"]


def as_table(sealed: Sealed) -> pd.DataFrame:
    """A row for each finished trial, and a column for each number that it forecast."""
    rows = [
        {"case": row.case, "predictor": row.predictor, "seed": row.seed}
        | row.prediction.model_dump()
        | (row.prediction.sentiment or {})
        for row in sealed.predictions
        if row.prediction
    ]
    table = pd.DataFrame(rows).reindex(columns=["case", "predictor", "seed", *PARTS, "objections"])
    return table.astype(dict.fromkeys(PARTS, float))


def wording_gaps(sealed: Sealed) -> pd.DataFrame:
    """Each variant minus its first wording, seed by seed: the mean, the least and the most."""
    table, gaps = as_table(sealed).set_index(["case", "predictor", "seed"])[PARTS], {}
    for each in sealed.cases:
        if {each.id, each.variant_of} <= set(table.index.get_level_values("case")):
            paired = (table.loc[each.id] - table.loc[each.variant_of]).rename_axis(columns="part")
            by_part = paired.stack().dropna().groupby(["predictor", "part"], sort=False)
            gaps[each.id] = by_part.agg(["mean", "min", "max", "size"])
    return pd.concat(gaps, names=["case"]).reset_index() if gaps else pd.DataFrame()


def _version(model: Mapping[str, Any]) -> tuple[str, str]:
    """A model's name and weights. The precision that the hardware chose is left out."""
    digest = str(model.get("digest", ""))
    return model.get("name", ""), digest.removesuffix("-float32").removesuffix("-bfloat16")


def track_record(model: ModelInfo, places: Sequence[str | Path] = ()) -> Results | None:
    """The reaction study of that very model with the most labelled cases, and then the newest."""
    found, _ = find_runs(places or ["outputs", bundled("outputs/reference")], missing_ok=True)
    own = [
        run
        for run in found
        if run.notebook == "reactions"
        and _version(run.manifest.get("model", {})) == _version(vars(model))
        and "sentiment_brier" in set(run.table("summary")["metric"])
    ]
    return max(own, key=lambda run: (len(run.manifest["cases"]), run.finished), default=None)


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
            f"{run.glossary.metric_label(r.metric)} {with_interval(r.estimate, r.low, r.high)}"
            for r in record.itertuples()
        ]
        line = f"{name}, on {record['n'].max()} cases: {'; '.join(scores)}."
        if skill is not None:
            earned = skill[(skill["predictor"] == name) & (skill["verdict"] == "better")]
            shown = ", ".join(map(run.glossary.metric_label, earned["metric"]))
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
