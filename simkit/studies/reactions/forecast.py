"""Forecasting reactions that are not yet known, and what each forecaster's record is."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from simkit.core.budgets import with_matches
from simkit.core.models import Models
from simkit.core.run import Run, find_runs
from simkit.core.trials import Runner, Trial
from simkit.errors import InputError, suggest
from simkit.io.case_records import SENTIMENTS
from simkit.io.cases import load_cases
from simkit.llm import Model, ModelInfo
from simkit.settings import bundled
from simkit.studies.reactions.data.case_set import apart
from simkit.studies.reactions.data.forecasts import Sealed, Wording
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.params import ReactionParams

PARTS = [*SENTIMENTS, "support", "magnitude", "polarization"]


def forecast(
    announcements: Sequence[Wording], params: ReactionParams, model: Model | None = None
) -> Sealed:
    """Every predictor's forecast of every announcement, with the plan for scoring them."""
    originals = [each.id for each in announcements if not each.variant_of]
    for each in announcements:
        if each.variant_of and each.variant_of not in originals:
            raise InputError(
                f"{each.id}: variant_of: no first wording has the id '{each.variant_of}'. "
                f"{suggest(each.variant_of, originals)}"
            )
    predictors = with_matches(params.lineup())
    params.check_plan([each.name for each in predictors])
    examples = tuple(apart(load_cases(params.dev_cases or bundled("cases/dev")), announcements))
    models, trials = Models(params, model), list[Trial]()
    terms = params.runs, params.seed, params.concurrency
    run = Runner(models, lambda made, _: Reaction.model_validate(made), lambda *_: examples, *terms)
    with closing(models):
        models.get_ready(predictors)
        firsts = [each for each in announcements if not each.variant_of]
        for group in [firsts, *([each] for each in announcements if each.variant_of)]:
            # Seeds follow from the id, so a variant runs under that of its first wording.
            named = {each.variant_of or each.id: each for each in group}
            made = run(predictors, {name: each.as_stimulus() for name, each in named.items()})
            trials += [replace(trial, case=named[trial.case].id) for trial in made]
    return Sealed.of(params, models.main.info, announcements, examples, trials)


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
    for each in sealed.announcements:
        if {each.id, each.variant_of} <= set(table.index.get_level_values("case")):
            paired = (table.loc[each.id] - table.loc[each.variant_of]).rename_axis(columns="part")
            by_part = paired.stack().dropna().groupby(["predictor", "part"], sort=False)
            gaps[each.id] = by_part.agg(["mean", "min", "max", "size"])
    return pd.concat(gaps, names=["case"]).reset_index() if gaps else pd.DataFrame()


def track_record(model: ModelInfo, places: Sequence[str | Path] = ()) -> Run | None:
    """The reaction study of that very model with the most labelled cases, and then the newest."""
    found, _ = find_runs(places or ["outputs", bundled("outputs/reference")], missing_ok=True)
    own = [
        run
        for run in found
        if run.notebook == "reactions"
        and run.model_version == Run.version_of(asdict(model))
        and "sentiment_brier" in set(run.table("summary")["metric"])
    ]
    return max(own, key=lambda run: (len(run.manifest["cases"]), run.finished), default=None)
