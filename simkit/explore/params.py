"""The parameters of the explore and power notebooks, and how a notebook saves its tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, ClassVar

import pandas as pd
from pydantic import Field

from simkit import stats
from simkit.core import outputs
from simkit.core.manifests import MANIFEST
from simkit.core.params import AboveZero, ModelName, Params, PathText, Positive
from simkit.core.run import Results
from simkit.errors import InputError
from simkit.io.records import Number
from simkit.io.tables import read_scores
from simkit.settings import resolve
from simkit.studies.catalogue import open_run
from simkit.studies.reactions.data.decisions import DECISIONS

NotNegative = Annotated[Number, Field(ge=0)]


class ExploreParams(Params):
    """The parameters of `notebooks/explore.ipynb`. Its runs may be of any study."""

    run: PathText = "outputs/reference/reactions-quick"
    threads_run: PathText = "outputs/reference/threads"
    model: ModelName = "auto"
    decisions: PathText = DECISIONS

    def check(self) -> None:
        open_run(self.run, Results)
        open_run(self.threads_run, Results)


class ReportParams(Params):
    """The parameters of a `notebook` that is no study, and that has tables to save."""

    notebook: ClassVar[str]

    def save(self, verdict: Sequence[str], tables: Mapping[str, pd.DataFrame]) -> Path:
        """Writes the tables and a manifest in `output_dir`, and returns that folder."""
        return outputs.save_run(outputs.manifest_of(self.notebook, self, verdict=verdict), tables)


class PowerParams(ReportParams):
    """The parameters of `notebooks/power.ipynb`."""

    notebook = "power"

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
            (run := Results.read(place)).verify("scores.csv")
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
