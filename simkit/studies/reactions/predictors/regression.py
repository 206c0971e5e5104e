"""How far a post's words and topic alone foretell its score."""

from typing import Any

import numpy as np
import pandas as pd

from simkit.core.context import Context
from simkit.core.predictors import predictor
from simkit.core.regression import fit_text_ridge
from simkit.errors import TrialFailed
from simkit.io.case_records import Stimulus
from simkit.studies.reactions.data.predictions import Reaction


@predictor(uses_model=False, uses_answers=True)
def text_regression(stimulus: Stimulus, context: Context) -> Reaction:
    """Ridge regression on TF-IDF and topic, fitted on the examples' percentiles of magnitude."""
    percentile = context.fitted(_fit).predict(_table([stimulus]))[0]
    return Reaction(magnitude=float(np.clip(percentile, 0, 1)))


def _table(stimuli: list[Stimulus]) -> pd.DataFrame:
    rows = [(f"{each.title} {each.text}", f"{each.platform} {each.topic}") for each in stimuli]
    return pd.DataFrame(rows, columns=["text", "topic"])


def _fit(examples: Any) -> Any:
    known = [case for case in examples if case.reaction.magnitude is not None]
    if len(known) < 2:
        raise TrialFailed("text_regression needs development cases that have a magnitude.")
    scores = pd.Series([case.reaction.magnitude for case in known])
    percentiles = scores.groupby([case.platform for case in known]).rank(pct=True)
    return fit_text_ridge(_table([case.as_stimulus() for case in known]), ["topic"], percentiles)
