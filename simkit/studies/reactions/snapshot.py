"""A reaction study's cases in a bundle, and the judge that stands in when one is replayed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from simkit.io.case_records import Case
from simkit.studies.reactions.data.case_set import CaseSet
from simkit.studies.reactions.data.decisions import WITHHELD


def snapshot_of(case_set: CaseSet, withhold: bool) -> dict[str, Any]:
    """The cases, without their text if it is withheld. No development case's text is needed."""
    cases = [_blank(case) if withhold else case for case in case_set.cases]
    parts = {"cases": cases, "examples": list(map(_blank, case_set.examples[:1]))}
    return {
        name: [case.model_dump(mode="json", by_alias=True, exclude_none=True) for case in part]
        for name, part in parts.items()
    } | {"notes": case_set.notes}


def _blank(case: Case) -> Case:
    """Its figures, with as many objections as it had."""
    listed = case.reaction.objections
    truth = case.reaction.model_copy(update={"objections": listed and (WITHHELD,) * len(listed)})
    fields = {"title": "", "stimulus": WITHHELD, "source": "", "correction": None}
    return case.model_copy(update=fields | {"reaction": truth})


def case_set_of(snapshot: Mapping[str, Any]) -> CaseSet:
    cases, examples = (
        [Case.parse(row, "the bundle") for row in snapshot[name]] for name in ("cases", "examples")
    )
    return CaseSet(cases, examples, [case.id for case in cases], list(snapshot["notes"]))


class RecordedJudge:
    """Opens no model and matches nothing, because the scores that the real judge gave stand."""

    threshold = 1.0

    def __init__(self, described: Mapping[str, Any]) -> None:
        self._described = dict(described)

    def likeness(self, predicted: Sequence[str], true: Sequence[str], subject: str) -> np.ndarray:
        return np.zeros((len(predicted), len(true)))

    def describe(self) -> dict[str, Any]:
        return self._described
