"""The parameters of the power notebook."""

from typing import Annotated

import pandas as pd
from pydantic import Field

import simkit.api  # noqa: F401  (the studies declare the labels of their metrics)
from simkit import stats
from simkit.core.manifests import MANIFEST
from simkit.core.params import AboveZero, Params, PathText, Positive
from simkit.api import Run
from simkit.errors import InputError
from simkit.io.records import Number
from simkit.io.scores import read_scores
from simkit.settings import resolve

NotNegative = Annotated[Number, Field(ge=0)]


class PowerParams(Params):
    """The parameters of `notebooks/power.ipynb`."""

    run: PathText | None = None
    predictor: str = "swarm_x"
    baseline: str = "single_llm"
    metric: str = "sentiment_brier"
    case_sd: NotNegative = 0.15
    seed_sd: NotNegative = 0.15
    effect: AboveZero = 0.05
    contrasts: Positive = 1
    case_cost: NotNegative = 0

    def scores(self) -> pd.DataFrame | None:
        """The scores of `run`, which is a run's folder or a score table."""
        if self.run is None:
            return None
        place = resolve(self.run)
        if (place / MANIFEST).is_file():
            (run := Run.read(place)).verify("scores.csv")
            if run.notebook == "threads":
                raise InputError(
                    f"run: {self.run} compares distributions, and this notebook plans differences "
                    "of means. Use `simkit.load_run(folder).power()` for its sample size."
                )
        return read_scores(place / "scores.csv" if place.is_dir() else place)

    def check(self) -> None:
        if (scores := self.scores()) is not None:
            stats.variance_parts(scores, self.predictor, self.baseline, self.metric)
        elif not self.case_sd and not self.seed_sd:
            raise InputError("case_sd: it and seed_sd are both 0. Raise one, or name a `run`.")
