"""Scoring a reaction study again with a user's corrections."""

from functools import cache
from itertools import chain, count

import ipywidgets as widgets
import numpy as np
import pandas as pd

from simkit.api import rescore
from simkit.api import Run
from simkit.explore.widgets.parts import Panel, button, say, sentences_html
from simkit.report.display import paragraphs_html, table_html
from simkit.report.sentences import label
from simkit.settings import resolve

HOW = (
    "This scores the stored predictions against the cases as they are now, with your saved "
    "decisions in place of the judge's. No predictor runs. The new run is saved in {usual}, "
    "or under a number beside it if another run is there."
)
KEYS = ["predictor", "metric"]


def moved_estimates(before: Run, after: Run) -> pd.DataFrame:
    """The estimates that differ between two scorings of the same predictions."""
    both = before.summary[[*KEYS, "estimate"]].merge(after.summary, "outer", KEYS)
    both = both.rename(columns={"estimate_x": "before", "estimate_y": "after"})
    moved = both[~np.isclose(both["before"], both["after"], equal_nan=True)]
    return moved[[*KEYS, "before", "after"]].assign(metric=moved["metric"].map(label))


def score_again(run: Run, decisions: str) -> Panel:
    """A button that scores `run` again, saves the result as a new run, and shows what moved."""
    usual = f"outputs/{run.notebook}/{run.folder.name if run.folder else 'interactive'}-corrected"
    status, result = widgets.HTML(), widgets.HTML()

    @cache  # pressing the button again replaces this run's own result, and no other's
    def own_folder() -> str:
        names = chain([usual], (f"{usual}-{number}" for number in count(2)))
        return next(name for name in names if not resolve(name).exists())

    def score() -> str:
        status.value, result.value = paragraphs_html(["Scoring…"]), ""
        again = rescore(run, decisions=decisions) if resolve(decisions).exists() else rescore(run)
        again.save(folder := own_folder())
        moved = moved_estimates(run, again)
        result.value = table_html(moved) if len(moved) else paragraphs_html(["No estimate moved."])
        result.value += paragraphs_html([], "The verdict now")
        result.value += sentences_html([again.overview.answer, *again.cautions])
        return f"Saved in {folder}."

    how = say(HOW.format(usual=usual))
    return Panel("again", how, button("Score again", score, status), status, result)
