"""Predictors of one person's answer to one question."""

from collections.abc import Callable

from simkit.studies.people.predictors.baselines import marginal, regression
from simkit.studies.people.predictors.roleplay import no_persona, roleplay, roleplay_reasoned
from simkit.studies.people.predictors.world import world_model

BUILT_IN: dict[str, Callable[..., dict[str, float]]] = {
    "marginal": marginal,
    "regression": regression,
    "no_persona": no_persona,
    "roleplay": roleplay,
    "roleplay_reasoned": roleplay_reasoned,
    "world_model": world_model,
}

__all__ = [
    "BUILT_IN",
    "marginal",
    "no_persona",
    "regression",
    "roleplay",
    "roleplay_reasoned",
    "world_model",
]
