"""Beyond the listed predictors: the other sizes that a sweep tries."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from simkit.core.personas import Agents, Rounds
from simkit.core.predictors import Predictor
from simkit.engines.mirofish import MaxRounds
from simkit.io.records import Record
from simkit.studies.reactions.predictors import mirofish, mirofish_report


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
