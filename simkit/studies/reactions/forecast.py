"""A forecast of reactions as tables, and what each forecaster's record is."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from simkit.core.run import Results, find_runs
from simkit.io.case_records import SENTIMENTS
from simkit.llm import ModelInfo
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


def track_record(model: ModelInfo, places: Sequence[str | Path] = ()) -> Results | None:
    """The reaction study of that very model with the most labelled cases, and then the newest."""
    found, _ = find_runs(places or ["outputs", bundled("outputs/reference")], missing_ok=True)
    own = [
        run
        for run in found
        if run.notebook == "reactions"
        and run.model_version == Results.version_of(asdict(model))
        and "sentiment_brier" in set(run.table("summary")["metric"])
    ]
    return max(own, key=lambda run: (len(run.manifest["cases"]), run.finished), default=None)
