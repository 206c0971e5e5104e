"""Drivers for the real engines, which the reaction and thread studies share."""

from collections.abc import Callable
from typing import Any

from simkit.core.predictors import F
from simkit.engines import mirofish, oasis
from simkit.engines.simulation import Simulation

_NEEDS: dict[str, dict[str, Any]] = {
    "oasis": {"setup": oasis.check, "caveat": oasis.CAVEAT},
    "mirofish": {"setup": mirofish.check, "caveat": mirofish.CAVEAT, "hides_tokens": "MiroFish"},
}


def engine(name: str) -> Callable[[F], F]:
    """Marks a predictor as running on that engine, which a study then checks and describes."""

    def mark(function: F) -> F:
        vars(function).update(_NEEDS[name])
        return function

    return mark
