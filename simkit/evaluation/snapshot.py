"""A survey in a bundle: coded answers, weights, groups and profiles, and no other column."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.trials import as_json
from simkit.evaluation.scales import Question
from simkit.evaluation.survey import Respondents, Survey


def snapshot_of(survey: Survey) -> dict[str, Any]:
    def columns(table: pd.DataFrame) -> dict[str, list[Any]]:
        return table.astype(object).where(table.notna(), None).to_dict("list")

    return as_json(
        {
            "tables": [table.name for table in survey.tables],
            "matched": survey.matched,
            "questions": [vars(question) for question in survey.questions],
            "weights": survey.weights,
            "groups": list(map(columns, survey.groups)),
            "profile": columns(survey.profile),
            "left_out": survey.left_out,
            "cautions": survey.cautions,
        }
    )


def survey_of(snapshot: Mapping[str, Any]) -> Survey:
    rows = [range(len(weights)) for weights in snapshot["weights"]]
    return Survey(
        [
            Respondents(name, Path(name), pd.DataFrame(index=index), {}, {})
            for name, index in zip(snapshot["tables"], rows, strict=True)
        ],
        snapshot["matched"],
        [Question(**q | {"codes": list(map(np.array, q["codes"]))}) for q in snapshot["questions"]],
        list(map(np.array, snapshot["weights"])),
        [pd.DataFrame(own, index) for own, index in zip(snapshot["groups"], rows, strict=True)],
        pd.DataFrame(snapshot["profile"]),
        [tuple(row) for row in snapshot["left_out"]],
        list(snapshot["cautions"]),
    )
