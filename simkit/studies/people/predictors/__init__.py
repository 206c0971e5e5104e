"""Predictors of one person's answer to one question."""

from simkit.core.predictors import by_name
from simkit.studies.people.predictors.baselines import marginal, regression
from simkit.studies.people.predictors.personas import (
    no_persona,
    roleplay,
    roleplay_reasoned,
    world_model,
)

BUILT_IN = by_name(marginal, regression, no_persona, roleplay, roleplay_reasoned, world_model)
