"""The life of a run's models: each is opened once, when it is needed, and closed at the end."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from simkit.core.predictors import Predictor
from simkit.llm import Cache, Model
from simkit.llm.backend import NoBackend


def no_model() -> Model:
    """Stands in where nothing needs a model."""
    return Model(NoBackend(), Cache(Path(":memory:")))


class Models:
    """A run's models by name. None names the main one.

    A model that is `given` serves as the main one, and is left for its owner to close.
    """

    def __init__(self, opener: Callable[..., Model], given: Model | None = None) -> None:
        self.opened: dict[str | None, Model] = {None: given} if given else {}
        self._opener, self._given = opener, given
        self._none, self._lock = no_model(), threading.Lock()

    @property
    def main(self) -> Model:
        """The main model if it has been opened, or else a stand-in."""
        return self.opened.get(None, self._none)

    def get(self, name: str | None = None) -> Model:
        with self._lock:
            if name not in self.opened:
                self.opened[name] = self._opener(name=name)
            return self.opened[name]

    def of(self, predictor: Predictor) -> Model:
        return self.get(predictor.model) if predictor.uses_model else self.main

    def get_ready(self, predictors: Iterable[Predictor]) -> None:
        """Opens what the predictors declare, so that a missing model shows before any long work."""
        for each in predictors:
            model = self.of(each) if each.declared("uses_model") else self.main
            if setup := each.declared("setup"):
                setup(model)

    @property
    def concurrency(self) -> int:
        """How many trials keep the open models busy."""
        return sum(model.backend.concurrency for model in list(self.opened.values())) or 1

    def close(self) -> None:
        for model in self.opened.values():
            if model is not self._given:
                model.close()
