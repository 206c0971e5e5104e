"""Matching objections where a user has overruled the judge, and saying how often they did."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from simkit.core.trials import Trial
from simkit.io.case_records import MAX_OBJECTIONS, Case
from simkit.report.sentences import counted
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


@dataclass(frozen=True)
class Review:
    """What a user's decisions did to a run.

    Attributes:
        used: The decisions on pairs that the run's trials hold.
        overruled: How many of those differ from the matches that the judge made.
        changed: How many trials have another number of matches for it.
        uneven: The pairs of predictors of which the review changed the first's score on a case,
            and passed over more of the second's objections there.
    """

    used: dict[Key, bool]
    overruled: int
    changed: int
    uneven: Sequence[tuple[str, str]] = ()

    @classmethod
    def of(
        cls,
        trials: Iterable[Trial],
        cases: Mapping[str, Case],
        judge: Judge,
        decisions: Mapping[Key, bool],
    ) -> "Review":
        """`trials` have been scored with those `decisions`."""
        used, overruled, changed = dict[Key, bool](), set[Key](), []
        pairs: dict[str, dict[str, set[Key]]] = defaultdict(lambda: defaultdict(set))
        for trial in (trial for trial in trials if not trial.error):
            case = cases[trial.case]
            listed = (trial.prediction.objections or ())[:MAX_OBJECTIONS]
            true = case.truth.objections or ()
            keys = list(product([case.id], listed, true))
            pairs[case.id][trial.predictor].update(keys)
            if own := {key: decisions[key] for key in keys if key in decisions}:
                alone = match(listed, true, judge, case.subject)
                matched = {(case.id, listed[i], true[j]) for i, j in alone}
                used |= own
                overruled |= {key for key, same in own.items() if same != (key in matched)}
                changed += [trial] if len(alone) != len(trial.notes["matched"]) else []
        uneven = {
            (trial.predictor, other)
            for trial in changed
            for other, own in pairs[trial.case].items()
            if len(own & used.keys())
            < min(len(own), len(pairs[trial.case][trial.predictor] & used.keys()))
        }
        return cls(used, len(overruled), len(changed), sorted(uneven))

    @property
    def counts(self) -> dict[str, int]:
        return {"pairs": len(self.used), "overruled": self.overruled, "trials": self.changed}

    @property
    def notes(self) -> list[str]:
        """The sentence for the report, if any decision was used."""
        text = (
            f"A user reviewed {len(self.used)} of the judge's decisions on objections and "
            f"corrected {self.overruled}, which changed the scores of "
            f"{counted(self.changed, 'trials')}."
        )
        return [text] if self.used else []
