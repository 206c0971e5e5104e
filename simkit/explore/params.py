"""The parameters of the notebooks that are no studies, and how they save their tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

import pandas as pd

from simkit import stats
from simkit.core import outputs
from simkit.core.manifests import MANIFEST
from simkit.core.params import Listed, ModelName, Params, PathText
from simkit.core.run import Results
from simkit.errors import InputError
from simkit.io.case_records import Truth
from simkit.io.cases import load_cases
from simkit.io.records import AboveZero, Count, NotNegative, Positive, Threshold
from simkit.io.tables import read_scores
from simkit.settings import bundled, resolve
from simkit.studies.catalogue import open_run
from simkit.studies.reactions.data.decisions import DECISIONS, read_pairs
from simkit.studies.reactions.labels import second_labels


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

    def save(
        self, verdict: Sequence[str], tables: Mapping[str, pd.DataFrame], **facts: Any
    ) -> Path:
        """Writes the tables and a manifest in `output_dir`, and returns that folder."""
        manifest = outputs.manifest_of(self.notebook, self, verdict=verdict, **facts)
        return outputs.save_run(manifest, tables)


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


class AuditParams(ReportParams):
    """The parameters of `notebooks/audit.ipynb`."""

    notebook = "audit"

    cases: PathText = "cases"
    run: PathText = "outputs/reference/reactions-quick"
    judge_model: ModelName | None = None
    judge_pairs: Positive | None = None
    thresholds: Annotated[list[Threshold], Listed] = [0.35, 0.4, 0.55, 0.65]
    cases_to_label: Positive = 15
    labelled_pairs: PathText | None = None
    instrument_labels: Count | None = None

    def check(self) -> None:
        self.second_labels()
        self.audited()
        self.labels()

    def second_labels(self) -> dict[str, Truth]:
        """The second labelling that lies beside the cases, by case id."""
        return second_labels(resolve(self.cases))

    def audited(self) -> Results:
        """The reaction run, whose cases must all be among `cases`."""
        run = Results.read(bundled(self.run))
        if run.notebook != "reactions":
            raise InputError(f"run: {self.run} is a {run.notebook} run. Name a reaction study.")
        if absent := run.manifest["cases"].keys() - {case.id for case in load_cases(self.cases)}:
            raise InputError(f"cases: {self.cases} lacks {min(absent)}, which {self.run} used.")
        return run

    def labels(self) -> pd.DataFrame | None:
        """The user's answers to whether two objections match. A blank is NaN."""
        if not self.labelled_pairs:
            return None
        return read_pairs(resolve(self.labelled_pairs)).astype({"match": float})
