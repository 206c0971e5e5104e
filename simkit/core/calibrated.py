"""A study that reports each predictor raw, and calibrated on the development cases."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from simkit import stats
from simkit.core.overview import once_calibrated
from simkit.core.predictors import Predictor
from simkit.core.scoring import Scored
from simkit.core.soundness import CALIBRATED as CALIBRATED
from simkit.core.soundness import upheld
from simkit.core.study import Findings, Study
from simkit.core.trials import Trial
from simkit.errors import InputError
from simkit.report.glossary import Glossary
from simkit.report.overview import Overview
from simkit.report.sentences import against_no_model, claim, gap
from simkit.stats.calibration import MIN_OTHERS


class CalibratingStudy(Study):
    """Predictors also predict the development cases, and each gets a twin: `calibrated_NAME`.

    Twins are compared with the baseline's twin, so that the terms stay equal. A subclass writes
    `fit_correction`.

    Attributes:
        constants: Functions that know nothing, and so get no twin. Nor does a predictor that
            declares `uses_answers`, because it has been fitted on those cases already.
        yardstick: A predictor with no model, which the calibrated baseline should beat.
    """

    constants: ClassVar[Sequence[Callable[..., Any]]] = ()
    yardstick: ClassVar[str] = ""
    entered_lessons: Sequence[Trial] = ()

    def fit_correction(self, predictions: list[Any], truths: list[Any]) -> Callable[[Any], Any]:
        """Learns a function that corrects one predictor's predictions."""
        raise NotImplementedError

    def prefix_of(self, case: Any) -> str:
        """Cases that share it run together, while a back end holds their prompts' opening."""
        return ""

    @cached_property
    def lessons(self) -> dict[str, Any]:
        """The development cases by id, if there are enough to calibrate on."""
        return {c.id: c for c in self.examples} if len(self.examples) >= MIN_OTHERS else {}

    @property
    def to_calibrate(self) -> list[str]:
        raw = (
            p for p in self.predictors if not p.uses_answers and p.function not in self.constants
        )
        return [each.name for each in raw] if self.lessons else []

    def tested(self, source: object, entered: Sequence[Trial]) -> list[Trial]:
        """The outside trials that are on test cases. Those on development cases are kept too."""
        lessons = [trial for trial in entered if trial.case in self.lessons]
        self.entered_lessons = [*self.entered_lessons, *lessons]
        if not (trials := [trial for trial in entered if trial.case in self.cases]):
            raise InputError(f"{source}: none of its {self.unit} is tested here. Raise `n_cases`.")
        return trials

    def check_plan(self) -> tuple[str, str] | None:
        taught = [*self.to_calibrate, *(trial.predictor for trial in self.entered_lessons)]
        self.names = list(dict.fromkeys([*self.names, *(CALIBRATED + name for name in taught)]))
        return super().check_plan()

    def examples_for(self, case: str, predictor: Predictor) -> Sequence[Any]:
        return [c for c in self.examples if c.id != case] if case in self.lessons else self.examples

    def run_predictors(self) -> list[Trial]:
        cases = sorted([*self.cases.values(), *self.lessons.values()], key=self.prefix_of)
        raw = self.to_calibrate
        made = self.runner(
            self.predictors,
            {case.id: case.as_stimulus() for case in cases},
            only=lambda case, each: case in self.cases or each.name in raw,
        )
        lessons = [trial for trial in made if trial.case in self.lessons]
        self.more_calls += [call for trial in lessons for call in trial.calls]
        self.more_failures += [
            replace(trial, predictor=f"{trial.predictor} on the development {self.unit}")
            for trial in lessons
            if trial.error
        ]
        trials = [*(trial for trial in made if trial.case in self.cases), *self.entered]
        return [*trials, *self._twins(trials, [*lessons, *self.entered_lessons])]

    def _twins(self, trials: Sequence[Trial], lessons: Sequence[Trial]) -> Iterator[Trial]:
        taken = {trial.predictor for trial in trials}
        for name in dict.fromkeys(trial.predictor for trial in lessons):
            own = [trial for trial in lessons if trial.predictor == name and not trial.error]
            if (count := len({trial.case for trial in own})) < len(self.lessons):
                self.notes.append(
                    f"{name} predicted {count} of the {len(self.lessons)} development {self.unit}, "
                    f"and is {'calibrated on those' if count >= MIN_OTHERS else 'not calibrated'}."
                )
            if count >= MIN_OTHERS and CALIBRATED + name not in taken:
                truths = [self.lessons[trial.case].truth for trial in own]
                correct = self.fit_correction([trial.prediction for trial in own], truths)
                for trial in (trial for trial in trials if trial.predictor == name):
                    corrected = None if trial.error else correct(trial.prediction)
                    yield trial.derived(CALIBRATED + name, corrected, trial.error)

    def compare(self, scored: Any, baseline: str, primary: tuple[str, str] | None) -> pd.DataFrame:
        if CALIBRATED + baseline not in set(scored.scores["predictor"]):
            return super().compare(scored, baseline, primary)
        parts = []
        for prefix in ("", CALIBRATED):
            own = (
                table[table["predictor"].astype(str).str.startswith(CALIBRATED) == bool(prefix)]
                for table in (scored.scores, scored.ranks)
            )
            parts.append(super().compare(Scored(scored.trials, *own), prefix + baseline, None))
        tested = {pair for t in parts for pair in zip(t["predictor"], t["metric"], strict=True)}
        return stats.combine(parts, primary if primary in tested else None)

    def analyse(self, scored: Any) -> Findings:
        found = super().analyse(scored)
        contrasts, metric = found.tables["contrasts"].dropna(subset="p"), self.metrics[0].name
        twin = CALIBRATED + (self.primary[0] if self.primary else "")
        rows = contrasts[(contrasts["predictor"] == twin) & (contrasts["metric"] == metric)]
        lines = [
            f"Once both are calibrated, {claim(row)} (difference {gap(row)})."
            for row in rows.to_dict("records")
        ]
        pair = [CALIBRATED + self.params.baseline, self.yardstick]
        if (own := scored.scores[scored.scores["predictor"].isin(pair)])["predictor"].nunique() > 1:
            again = self.compare(Scored([], own, scored.ranks[:0]), pair[1], (pair[0], metric))
            doubts = self.doubts(scored, found.tables["summary"])
            again = upheld(again, found.tables["chance"], doubts)
            tested = again.query("primary and p >= 0").to_dict("records")
            lines += [f"{against_no_model(row)} That test is unadjusted." for row in tested]
        found.lines[1:1] = lines
        return found

    def overview(self, found: Findings, glossary: Glossary) -> Overview:
        twin = CALIBRATED + (self.primary[0] if self.primary else "")
        return once_calibrated(super().overview(found, glossary), found.tables["contrasts"], twin)

    def run_notes(self, trials: Sequence[Trial]) -> list[str]:
        none = (
            f"Nothing was calibrated: that takes {MIN_OTHERS} development {self.unit}, marked dev "
            "in a `split` column or given as `dev_cases`."
        )
        return super().run_notes(trials) + [none] * (not self.lessons)
