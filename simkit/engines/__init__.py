"""Drivers for the real engines, which the reaction and thread studies share."""

from collections.abc import Iterable

from simkit.core.predictors import Predictor
from simkit.engines import mirofish, oasis
from simkit.engines.simulation import Simulation, engine, engine_of
from simkit.llm import Model

__all__ = ["Simulation", "check_engines", "engine", "engine_caveats", "mirofish", "oasis"]

_DRIVERS = {"oasis": oasis, "mirofish": mirofish}


def _used(predictors: Iterable[Predictor]) -> list[str]:
    named = {engine_of(predictor.function) for predictor in predictors}
    return [name for name in _DRIVERS if name in named]


def check_engines(predictors: Iterable[Predictor], model: Model) -> None:
    """Raises, before any long work, if an engine that these predictors need cannot run."""
    for name in _used(predictors):
        _DRIVERS[name].check(model)


def engine_caveats(predictors: Iterable[Predictor]) -> list[str]:
    """What a report must say of the engines that it ran."""
    return [_DRIVERS[name].CAVEAT for name in _used(predictors)]
