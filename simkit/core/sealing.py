"""A study that can predict cases before their truth is known, and score them later."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any, ClassVar

from simkit.core import entries, forecasts
from simkit.core.forecasts import Forecast, OpenCase, Sealed
from simkit.core.params import StudyParams
from simkit.core.predictors import Predictor
from simkit.core.study import Item, Study
from simkit.core.trials import Trial, as_json, cause_of
from simkit.errors import InputError
from simkit.llm import Model, ModelInfo
from simkit.settings import resolve


class SealingParams(StudyParams):
    """`digest` is the one that was published, where `cases` names a sealed forecast."""

    digest: str | None = None


class SealingStudy(Study):
    """A `Study` that `simkit.seal` can run, and whose `cases` may name the file that it wrote.

    While `sealing` is true, `load_cases` may give cases whose truth is None.

    Attributes:
        outcome_form: How to write a case's truth in the file, for the comment at its top.
    """

    Params: ClassVar[type[StudyParams]] = SealingParams
    outcome_form: ClassVar[str] = "as the study's metrics take it"
    sealing = False

    def resolved(self, case: OpenCase, outcome: Any) -> Any:
        """The case with its truth. Both its stimulus and the `outcome` come as plain JSON."""
        return Item(case.id, case.stimulus, outcome, case.cluster, case.platform)

    @classmethod
    def seal(cls, params: Any, model: Model | None = None) -> Sealed:
        """Every predictor's forecast of every case, with the plan for scoring them."""
        if forecasts.is_forecast(params.cases):
            raise InputError(f"cases: {params.cases} is already sealed. Use `simkit run`.")
        study = cls.__new__(cls)
        study.sealing = True
        cls.__init__(study, params, model)
        with closing(study):
            trials = study.run_predictors()
        cases = [
            {
                field: as_json(getattr(case, field))
                for field in OpenCase.model_fields
                if hasattr(case, field)
            }
            for case in study.cases.values()
        ]
        return Sealed.of(params, study.model_info, cases, study.examples, trials)

    def prepare(self) -> None:
        self.params, self.forecast = forecasts.as_planned(self.params), None
        if not forecasts.is_forecast(self.params.cases):
            super().prepare()
            return
        self.forecast = Forecast.read(path := resolve(self.params.cases))
        self.notes += self.forecast.notes(path)
        self.predictors: list[Predictor] = []
        self.examples, self.cases = (), self._predicted(dict(self._resolved(self.forecast)))
        rows = (row for row in self.forecast.sealed.predictions if row.case in self.cases)
        self.entered = entries.completed((row.as_trial(self.restore) for row in rows), self.cases)
        self.names = list(dict.fromkeys(trial.predictor for trial in self.entered))
        self.primary = self.check_plan()

    def _resolved(self, forecast: Forecast) -> Iterable[tuple[str, Any]]:
        known = forecast.known
        for case in (case for case in forecast.sealed.cases if case.id in known):
            try:
                yield case.id, self.resolved(case, known[case.id])
            except (ValueError, TypeError, AttributeError) as error:
                raise InputError(
                    f"{self.params.cases}: outcomes: {case.id}: {cause_of(error)} "
                    f"Write it {self.outcome_form}."
                ) from None

    @property
    def model_info(self) -> ModelInfo:
        return ModelInfo(**self.forecast.sealed.model) if self.forecast else super().model_info

    def run_notes(self, trials: Sequence[Trial]) -> list[str]:
        return list(self.notes) if self.forecast else super().run_notes(trials)

    def facts(self) -> dict[str, Any]:
        examples = {case.id: case.digest for case in self.examples}
        sealed = self.forecast.sealed.dev_cases if self.forecast else None
        return super().facts() | {"dev_cases": sealed or examples}
