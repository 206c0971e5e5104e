"""The reaction study's parameters."""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from simkit.core.forecasts import as_planned
from simkit.core.params import (
    AnyList,
    ModelName,
    PathText,
    PrimaryContrast,
    StudyParams,
    Table,
)
from simkit.core.personas import Agents, Rounds
from simkit.core.predictors import Predictor
from simkit.io.datasets import DATASETS, find_dataset
from simkit.io.records import Date, Number, Whole
from simkit.llm.names import is_automatic, split_name
from simkit.studies.reactions import lineup
from simkit.studies.reactions.data.decisions import DECISIONS
from simkit.studies.reactions.data.forecasts import Forecast
from simkit.studies.reactions.predictors.crowd import CLASSIFIER, RELEASE
from simkit.studies.reactions.predictors.swarm import Topology


class ReactionParams(StudyParams):
    """The parameters of `notebooks/reactions.ipynb`."""

    when_absent = {"reader": RELEASE}
    of_trials = StudyParams.of_trials | {"stimulus", "sweep", "short_objections", "reader"}
    of_trials |= {"control_cases"}
    of_text = {"judge", "judge_model", "judge_threshold"}

    predictors: AnyList = ["dumb", "base_rate", "single_llm", "mini_swarm", "swarm_x"]
    baseline: str = "single_llm"
    primary: PrimaryContrast = ("swarm_x", "sentiment_brier")
    cases: Table = "cases"
    dev_cases: Table | None = None
    digest: str | None = None
    stimulus: Literal["account", "original"] = "account"
    withhold_real_text: bool = False
    control_cases: Annotated[Whole, Field(ge=0)] = 30
    training_cutoff: Date | None = None
    agents: Agents = 4
    rounds: Rounds = 1
    topology: Topology = "small_world"
    sweep: lineup.Sweep | None = None
    short_objections: bool = False
    reader: str = CLASSIFIER
    judge: Literal["nli", "embedding", "llm"] | None = None
    judge_model: ModelName | None = None
    judge_threshold: Annotated[Number, Field(gt=0, le=1)] | None = None
    decisions: PathText | None = DECISIONS

    @field_validator("reader")
    @classmethod
    def _names_a_reader(cls, name: str) -> str:
        if (known := name.strip().lower()) in (CLASSIFIER, RELEASE):
            return known
        if not is_automatic(name):
            if "/" not in name:
                raise ValueError(
                    f"found '{name}'. Give {CLASSIFIER}, {RELEASE}, or a model such as ollama/NAME."
                )
            split_name(name)
        return name

    def model_post_init(self, context: Any) -> None:
        """A threshold with no judge named has always been a cosine, and stays one."""
        super().model_post_init(context)
        vars(self)["judge"] = self.judge or ("embedding" if self.judge_threshold else "nli")

    @model_validator(mode="after")
    def _judge_has_a_model(self) -> Self:
        if self.judge_model and self.judge != "llm":
            raise ValueError("judge_model: only the LLM judge has one. Add `judge: llm`.")
        return self

    def check(self) -> None:
        """A dataset that has not been fetched yet is not an error in the params."""
        if self.cases in DATASETS and not find_dataset(self.cases):
            self.check_plan([each.name for each in self.lineup()])
        else:
            self.prepare()

    def as_planned(self) -> "ReactionParams":
        """For a sealed forecast, the sealed plan replaces these parameters."""
        return as_planned(self, Forecast, control_cases=0, decisions=self.decisions)

    def lineup(self) -> list[Predictor]:
        settings = {"reader": self.reader, "short_objections": self.short_objections}
        listed = [replace(each, settings=settings) for each in super().lineup()]
        return lineup.with_sizes(listed, self.sweep)
