"""Predictors of the public reaction to an announcement."""

from collections.abc import Callable

from simkit.io import Reaction
from simkit.studies.reactions.predictors.baselines import base_rate, dumb
from simkit.studies.reactions.predictors.crowd import Crowd, read_crowd
from simkit.studies.reactions.predictors.engines import mirofish, mirofish_report, oasis
from simkit.studies.reactions.predictors.regression import text_regression
from simkit.studies.reactions.predictors.single import single_llm, single_llm_repeated
from simkit.studies.reactions.predictors.swarm import mini_swarm, swarm_x

BUILT_IN: dict[str, Callable[..., Reaction]] = {
    "dumb": dumb,
    "base_rate": base_rate,
    "text_regression": text_regression,
    "single_llm": single_llm,
    "mini_swarm": mini_swarm,
    "swarm_x": swarm_x,
    "single_llm_repeated": single_llm_repeated,
    "oasis": oasis,
    "mirofish": mirofish,
    "mirofish_report": mirofish_report,
}

__all__ = [
    "BUILT_IN",
    "Crowd",
    "base_rate",
    "dumb",
    "mini_swarm",
    "mirofish",
    "mirofish_report",
    "oasis",
    "read_crowd",
    "single_llm",
    "single_llm_repeated",
    "swarm_x",
    "text_regression",
]
