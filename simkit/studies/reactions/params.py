"""The reaction study's parameters, and the other sizes of its predictors that a sweep tries."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from simkit.core.checks import Check
from simkit.core.params import AnyList, ModelName, PathText, PrimaryContrast, StudyParams, Table
from simkit.core.personas import Agents, Rounds
from simkit.core.predictors import Predictor
from simkit.engines.mirofish import MaxRounds
from simkit.errors import InputError
from simkit.io.records import Count, Date, Record, Threshold
from simkit.llm.names import is_automatic, split_name
from simkit.studies.reactions.data.decisions import DECISIONS
from simkit.studies.reactions.predictors import mirofish, mirofish_report
from simkit.studies.reactions.predictors.crowd import CLASSIFIER, OWN
from simkit.studies.reactions.predictors.swarm import Topology


class Sweep(Record):
    """The sizes to try. MiroFish counts its rounds, which are hours, in `max_rounds`."""

    agents: list[Agents] = []
    rounds: list[Rounds] = []
    max_rounds: list[MaxRounds] = []


def with_sizes(listed: Sequence[Predictor], sweep: Sweep | None) -> list[Predictor]:
    """The listed predictors, each followed by its other sizes."""
    if any(each.function is mirofish_report for each in listed):
        listed = [
            replace(each, options={"with_report": True, **each.options})
            if each.function is mirofish
            else each
            for each in listed
        ]
    return [size for each in listed for size in _sizes(each, sweep or Sweep())]


def _sizes(predictor: Predictor, sweep: Sweep) -> Iterator[Predictor]:
    yield predictor
    own = {**(getattr(predictor.function, "__kwdefaults__", None) or {}), **predictor.options}
    grid = {name: dict.fromkeys(values) for name, values in sweep if values and name in own}
    for values in product(*grid.values()):
        size = dict(zip(grid, values, strict=True))
        if any(own[name] != value for name, value in size.items()):
            label = ", ".join(f"{name} {value}" for name, value in size.items())
            yield replace(predictor.with_options(**size), name=f"{predictor.name} ({label})")


class ReactionParams(StudyParams):
    """The parameters of `notebooks/reactions.ipynb`."""

    of_trials = StudyParams.of_trials | {"stimulus", "sweep", "short_objections", "reader"}
    of_trials |= {"control_cases"}
    of_text = {"judge", "judge_model", "judge_threshold"}

    predictors: AnyList = ["dumb", "base_rate", "single_llm", "mini_swarm", "swarm_x"]
    baseline: str = "single_llm"
    primary: PrimaryContrast = ("swarm_x", "sentiment_brier")
    cases: Table = "cases"
    dev_cases: Table | None = None
    stimulus: Literal["account", "original"] = "account"
    withhold_real_text: bool = False
    control_cases: Count = 30
    training_cutoff: Date | None = None
    agents: Agents = 4
    rounds: Rounds = 1
    topology: Topology = "small_world"
    sweep: Sweep | None = None
    short_objections: bool = False
    reader: str | None = None
    judge: Literal["nli", "embedding", "llm"] | None = None
    judge_model: ModelName | None = None
    judge_threshold: Threshold | None = None
    decisions: PathText | None = DECISIONS

    @field_validator("reader")
    @classmethod
    def _names_a_reader(cls, name: str | None) -> str | None:
        if name is None:
            return None
        if (known := name.strip().lower()) in (CLASSIFIER, OWN):
            return known
        if not is_automatic(name):
            if "/" not in name:
                raise ValueError(
                    f"found '{name}'. Give {CLASSIFIER}, {OWN}, or a model such as ollama/NAME."
                )
            split_name(name)
        return name

    def model_post_init(self, context: Any) -> None:
        """A threshold with no judge named has always been a cosine, and stays one."""
        super().model_post_init(context)
        vars(self)["judge"] = self.judge or ("embedding" if self.judge_threshold else None)

    @model_validator(mode="after")
    def _judge_has_a_model(self) -> Self:
        if self.judge_model and self.judge != "llm":
            raise ValueError("judge_model: only the LLM judge has one. Add `judge: llm`.")
        return self

    @property
    def settings(self) -> dict[str, Any]:
        """What all the predictors share."""
        return {"reader": self.reader or CLASSIFIER, "short_objections": self.short_objections}

    def lineup(self, entries: Sequence[Any]) -> list[Predictor]:
        listed = [replace(each, settings=self.settings) for each in super().lineup(entries)]
        return with_sizes(listed, self.sweep)

    def check_plan(
        self, names: Sequence[str], metrics: Sequence[Any], checks: list[Check]
    ) -> tuple[str, str] | None:
        """The primary contrast needs cases that have the truth for its metric."""
        primary = super().check_plan(names, self.study.metrics, checks)
        known = {metric.name for metric in metrics}
        if not primary or primary[1] in known:
            return primary
        if primary[1] == "support_rho" and "sentiment_brier" in known:
            text = "No case has the stances that support needs, so the sentiment Brier score leads."
            checks.append(Check("other_primary", "note", text))
            return primary[0], "sentiment_brier"
        if "primary" in self.model_fields_set:
            raise InputError(
                f"primary: no case in {self.cases} has the truth for {primary[1]}. "
                "Choose another metric, or set primary to null."
            )
        return None
