"""Matching objections where a user has overruled the judge, and saying how often they did."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from simkit.core.trials import Trial
from simkit.io.case_records import MAX_OBJECTIONS, Case
from simkit.studies.reactions.data.decisions import Key
from simkit.studies.reactions.metrics.judges import Judge, match


class ReviewedJudge:
    """A judge whose answers on one case give way to a user's `decisions`."""

    def __init__(self, judge: Judge, decisions: Mapping[Key, bool], case: str) -> None:
        self.judge, self.decisions, self.case = judge, decisions, case
        self.threshold = judge.threshold

    def likeness(self, predicted: Sequence[str], true: Sequence[str], subject: str) -> np.ndarray:
        found = np.array(self.judge.likeness(predicted, true, subject), float)
        for (i, ours), (j, theirs) in product(enumerate(predicted), enumerate(true)):
            found[i, j] = self.decisions.get((self.case, ours, theirs), found[i, j])
        return found

    def describe(self) -> dict[str, Any]:
        return self.judge.describe()


@dataclass(frozen=True)
class Review:
    """What a user's decisions did to a run.

    Attributes:
        used: The decisions on pairs that the run's trials hold.
        overruled: How many of those differ from the matches that the judge made.
        changed: How many trials have another number of matches for it.
    """

    used: dict[Key, bool]
    overruled: int
    changed: int

    @classmethod
    def of(
        cls,
        trials: Iterable[Trial],
        cases: Mapping[str, Case],
        judge: Judge,
        decisions: Mapping[Key, bool],
    ) -> "Review":
        """`trials` have been scored with those `decisions`."""
        used, overruled, changed = dict[Key, bool](), set[Key](), 0
        for trial in (trial for trial in trials if not trial.error):
            case = cases[trial.case]
            listed = (trial.prediction.objections or ())[:MAX_OBJECTIONS]
            true = case.truth.objections or ()
            keys = product([case.id], listed, true)
            if own := {key: decisions[key] for key in keys if key in decisions}:
                alone = match(listed, true, judge, case.subject)
                matched = {(case.id, listed[i], true[j]) for i, j in alone}
                used |= own
                overruled |= {key for key, same in own.items() if same != (key in matched)}
                changed += len(alone) != len(trial.notes["matched"])
        return cls(used, len(overruled), changed)

    @property
    def counts(self) -> dict[str, int]:
        return {"pairs": len(self.used), "overruled": self.overruled, "trials": self.changed}

    @property
    def notes(self) -> list[str]:
        """The sentence for the report, if any decision was used."""
        return [
            f"A user reviewed {len(self.used)} of the judge's decisions on objections and "
            f"corrected {self.overruled}, which changed the scores of {self.changed} "
            f"trial{'s' * (self.changed != 1)}. A review that covers some predictors more than "
            "others can bias their comparison."
        ] * bool(self.used)
