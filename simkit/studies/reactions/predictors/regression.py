"""How far a post's words and topic alone foretell its score, and its share in favour."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.context import Context
from simkit.core.predictors import predictor
from simkit.core.regression import fit_text_ridge
from simkit.errors import TrialFailed
from simkit.io.case_records import Case, Stimulus
from simkit.studies.reactions.data.predictions import Reaction


@predictor(uses_model=False, uses_answers=True)
def text_regression(stimulus: Stimulus, context: Context) -> Reaction:
    """Ridge regressions on TF-IDF and topic, for the percentile of magnitude and for support."""
    row, fits = _table([stimulus]), context.fitted(_fit)
    return Reaction.model_validate(
        {field: float(np.clip(fit.predict(row)[0], 0, 1)) for field, fit in fits.items()}
    )


def _table(stimuli: list[Stimulus]) -> pd.DataFrame:
    rows = [(f"{each.title} {each.text}", f"{each.platform} {each.topic}") for each in stimuli]
    return pd.DataFrame(rows, columns=["text", "topic"])


def _fit(examples: Sequence[Case]) -> dict[str, Any]:
    """A model for each field that two or more examples have."""
    scores = pd.Series([case.truth.magnitude for case in examples], dtype=float)
    targets = {
        "magnitude": scores.groupby([case.platform for case in examples]).rank(pct=True),
        "support": pd.Series([case.truth.support for case in examples], dtype=float),
    }
    table, fits = _table([case.as_stimulus() for case in examples]), {}
    for field, target in targets.items():
        if (known := target.notna()).sum() >= 2:
            fits[field] = fit_text_ridge(table[known], ["topic"], target[known])
    if not fits:
        raise TrialFailed("text_regression needs development cases with a magnitude or stances.")
    return fits
