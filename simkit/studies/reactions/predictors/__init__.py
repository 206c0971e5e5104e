"""Predictors of the public reaction to an announcement."""

from simkit.core.predictors import by_name
from simkit.studies.reactions.predictors.baselines import base_rate, dumb, text_regression
from simkit.studies.reactions.predictors.single import single_llm, single_llm_repeated
from simkit.studies.reactions.predictors.swarm import (
    mini_swarm,
    mirofish,
    mirofish_report,
    oasis,
    swarm_x,
)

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
