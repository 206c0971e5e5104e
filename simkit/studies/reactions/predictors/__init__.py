"""Predictors of the public reaction to an announcement."""

from collections.abc import Callable

from simkit.core.predictors import by_name
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.predictors.baselines import base_rate, dumb
from simkit.studies.reactions.predictors.crowd import Crowd, read_crowd
from simkit.studies.reactions.predictors.engines import mirofish, mirofish_report, oasis
from simkit.studies.reactions.predictors.regression import text_regression
from simkit.studies.reactions.predictors.single import single_llm, single_llm_repeated
from simkit.studies.reactions.predictors.swarm import mini_swarm, swarm_x

BUILT_IN = by_name(
    dumb,
    base_rate,
    text_regression,
    single_llm,
    mini_swarm,
    swarm_x,
    single_llm_repeated,
    oasis,
    mirofish,
    mirofish_report,
)
