"""Drivers for the real engines, which the reaction and thread studies share."""

from collections.abc import Callable, Iterable
from typing import Any

from simkit.core.predictors import F, Predictor
from simkit.engines import mirofish, oasis
from simkit.engines.simulation import Simulation
from simkit.llm import Model

_NEEDS: dict[str, dict[str, Any]] = {
    "oasis": {"setup": oasis.check, "caveat": oasis.CAVEAT},
    "mirofish": {"setup": mirofish.check, "caveat": mirofish.CAVEAT, "hides_tokens": "MiroFish"},
}


def engine(name: str) -> Callable[[F], F]:
    """Marks a predictor as running on that engine, which a study then checks and describes."""

    def mark(function: F) -> F:
        vars(function).update(_NEEDS.get(name, {}), engine=name)
        return function

    return mark


def check_engines(predictors: Iterable[Predictor], model: Model) -> None:
    """Raises, before any long work, if an engine that these predictors need cannot run."""
    for check in {each.declared("setup") for each in predictors if each.declared("engine")} - {
        None
    }:
        check(model)


def engine_caveats(predictors: Iterable[Predictor]) -> list[str]:
    """What a report must say of the engines that it ran."""
    return list(dict.fromkeys(filter(None, (each.declared("caveat") for each in predictors))))
