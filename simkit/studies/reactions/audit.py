"""The parameters of the audit notebook, and the files that they name."""

from typing import Annotated

import pandas as pd
from pydantic import Field

from simkit.core.params import Listed, ModelName, Params, PathText, Positive
from simkit.core.run import Results
from simkit.errors import InputError
from simkit.io.case_records import Truth
from simkit.io.cases import load_cases
from simkit.io.records import Number, Whole
from simkit.settings import bundled, resolve
from simkit.studies.reactions.data.decisions import read_pairs
from simkit.studies.reactions.labels import second_labels

Threshold = Annotated[Number, Field(gt=0, le=1)]


class AuditParams(Params):
    """The parameters of `notebooks/audit.ipynb`."""

    cases: PathText = "cases"
    run: PathText = "outputs/reference/reactions-quick"
    judge_model: ModelName | None = None
    judge_pairs: Positive | None = None
    thresholds: Annotated[list[Threshold], Listed] = [0.35, 0.4, 0.55, 0.65]
    cases_to_label: Positive = 15
    labelled_pairs: PathText | None = None
    instrument_labels: Annotated[Whole, Field(ge=0)] | None = None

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
