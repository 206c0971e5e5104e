"""Telling a trial that waits for its model from one that is stuck."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from simkit.errors import TrialFailed


class Activity:
    """One trial's use of its models. Once it is `abandoned`, it can spend no more."""

    def __init__(self) -> None:
        self.abandoned = False
        self._calls, self._since, self._lock = 0, time.monotonic(), threading.Lock()

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Surrounds a wait for a model, which has time limits of its own."""
        if self.abandoned:
            raise TrialFailed("The trial has been abandoned.")
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        with self._lock:
            self._calls, self._since = self._calls + change, time.monotonic()

    @property
    def idle(self) -> float:
        """The seconds since it began, or last waited for a model."""
        with self._lock:
            return 0.0 if self._calls else time.monotonic() - self._since
