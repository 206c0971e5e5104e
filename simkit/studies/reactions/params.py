"""The reaction study's parameters, and what they name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from simkit.core import Predictor, resolve_predictors
from simkit.core.params import (
    AnyList,
    Margin,
    ModelName,
    PathList,
    PathText,
    StudyParams,
    margins_over,
)
from simkit.errors import InputError, suggest
from simkit.io import Case
from simkit.io.datasets import DATASETS, find_dataset
from simkit.io.records import Date, Number, Whole
from simkit.settings import resolve
from simkit.stats.verdicts import parse_primary
from simkit.studies.reactions import lineup
from simkit.studies.reactions.data.forecasts import is_forecast, read_forecast
from simkit.studies.reactions.data.material import Material, gather
from simkit.studies.reactions.data.predictions import PredictionRow
from simkit.studies.reactions.metrics import DIRECTIONS, RANKED
from simkit.studies.reactions.metrics.scores import metrics_for
from simkit.studies.reactions.predictors import BUILT_IN, base_rate, text_regression
from simkit.studies.reactions.predictors.swarm import Agents, Rounds, Topology

MARGINS = dict.fromkeys(DIRECTIONS, 0.05) | dict.fromkeys(RANKED, 0.1)
# What a sealed forecast leaves open.
UNSEALED = (
    "cases",
    "digest",
    "output_dir",
    "concurrency",
    "timeout",
    "hosts",
    "scheduler",
    "token_cap",
)


@dataclass(frozen=True)
class Prepared:
    """`primary` is None where the run leaves out the built-in predictor that it names."""

    predictors: list[Predictor]
    entered: list[PredictionRow]
    names: list[str]
    primary: tuple[str, str] | None
    material: Material


class ReactionParams(StudyParams):
    """The parameters of `notebooks/reactions.ipynb`."""

    predictors: AnyList = ["dumb", "base_rate", "single_llm", "mini_swarm", "swarm_x"]
    predictions: PathList = []
    baseline: str = "single_llm"
    primary: Annotated[tuple[str, str] | None, BeforeValidator(parse_primary)] = (
        "swarm_x",
        "sentiment_brier",
    )
    margin: Margin = None
    cases: PathText = "cases"
    dev_cases: PathText | None = None
    digest: str | None = None
    stimulus: Literal["account", "original"] = "account"
    withhold_real_text: bool = False
    control_cases: Annotated[Whole, Field(ge=0)] = 30
    training_cutoff: Date | None = None
    agents: Agents = 4
    rounds: Rounds = 1
    topology: Topology = "small_world"
    sweep: lineup.Sweep | None = None
    judge: Literal["embedding", "llm"] = "embedding"
    judge_model: ModelName | None = None
    judge_threshold: Annotated[Number, Field(gt=0, le=1)] | None = None

    @property
    def margins(self) -> dict[str, float]:
        """The smallest difference that matters, for every metric."""
        return margins_over(MARGINS, self.margin)

    def check(self) -> None:
        """A dataset that has not been fetched yet is no fault of the params."""
        if self.cases in DATASETS and not find_dataset(self.cases):
            self.check_plan([each.name for each in self.lineup()])
        else:
            self.as_planned().prepare()

    def as_planned(self) -> "ReactionParams":
        """For a sealed forecast, the sealed plan replaces these parameters."""
        if not is_forecast(path := resolve(self.cases)):
            if self.digest:
                raise InputError(f"digest: {self.cases} is no sealed forecast. Remove `digest`.")
            return self
        plan = read_forecast(path, self.digest).sealed.plan
        own = self.model_dump(include=set(UNSEALED))
        return self.parse(plan | own | {"control_cases": 0}, path)

    def case_count(self) -> int:
        return len(gather(self.cases, self.n_cases, self.dev_cases, original=False).cases)

    def lineup(self) -> list[Predictor]:
        shared = self.model_dump(include={"agents", "rounds", "topology"})
        return lineup.completed(resolve_predictors(self.predictors, BUILT_IN, shared), self.sweep)

    def prepare(self) -> Prepared:
        """Finds and checks all that the parameters name."""
        forecast = is_forecast(resolve(self.cases))
        predictors = [] if forecast else self.lineup()
        names = [predictor.name for predictor in predictors]
        material = gather(self.cases, self.n_cases, self.dev_cases, self.stimulus == "original")
        entered = material.sealed + lineup.read_entered(self.predictions, names, material.known)
        names += dict.fromkeys(row.predictor for row in entered)
        primary = self.check_plan(names)
        if primary and not any(_has(case, primary[1]) for case in material.cases):
            raise InputError(
                f"primary: no case in {self.cases} has the truth for {primary[1]}. "
                "Choose another metric, or set primary to null."
            )
        for each in predictors:
            if not material.examples and each.function in (base_rate, text_regression):
                raise InputError(
                    f"dev_cases: {each.name} needs development cases other than those being "
                    "predicted. Name a folder of them, or leave it out."
                )
        return Prepared(predictors, entered, names, primary, material)

    def check_plan(self, names: Sequence[str]) -> tuple[str, str] | None:
        """Checks the analysis against those who take part, and gives the contrast that leads."""
        self.check_baseline(names)
        self._check_names(names)
        compared = self.primary and self.primary[0] in set(names) - {self.baseline}
        return self.primary if compared else None

    def _check_names(self, names: Sequence[str]) -> None:
        metrics = [("margin", name) for name in self.margins]
        if self.primary:
            metrics.append(("primary", self.primary[1]))
            if (name := self.primary[0]) not in {*names, *BUILT_IN}:
                raise InputError(f"primary: unknown predictor '{name}'. {suggest(name, names)}")
        for field, name in metrics:
            if name not in MARGINS:
                raise InputError(f"{field}: unknown metric '{name}'. {suggest(name, MARGINS)}")
        if self.judge_model and self.judge != "llm":
            raise InputError("judge_model: only the LLM judge has one. Add `judge: llm`.")


def _has(case: Case, metric: str) -> bool:
    if metric in RANKED:
        return getattr(case.reaction, RANKED[metric]) is not None
    return metric in metrics_for(case.reaction)
