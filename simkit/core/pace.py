"""The time that a run has left, from the work left for each predictor."""

import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from statistics import fmean

# A resumed run opens with trials that end this soon. They came from the cache, and say nothing of
# the rest. Later ones count, for a second seed may always find its calls there.
INSTANT = 0.05


class Pace:
    """Trials that run at once share the clock equally, and a trial's share is its cost.

    `names` holds the predictor's name of every trial to come.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._waiting = Counter(names)
        self._running: dict[object, tuple[str, float]] = {}
        self._costs: dict[str, list[float]] = defaultdict(list)
        self._share, self._time, self._lock = 0.0, time.monotonic(), threading.Lock()

    def _tick(self) -> float:
        now = time.monotonic()
        self._share += (now - self._time) / max(len(self._running), 1)
        self._time = now
        return now

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        """Surrounds one trial of that predictor."""
        with self._lock:
            start = self._tick()
            self._waiting[name] -= 1
            self._running[key := object()] = name, self._share
        yield
        with self._lock:
            slow = self._tick() - start > INSTANT
            _, before = self._running.pop(key)
            if self._costs[name] or slow:
                self._costs[name].append(self._share - before)

    def left(self) -> float:
        """Seconds, or NaN until every predictor that has begun has finished a trial."""
        with self._lock:
            self._tick()
            if any(name not in self._costs for name, _ in self._running.values()):
                return math.nan
            cost = {name: fmean(costs or [0]) for name, costs in self._costs.items()}
            dearest = max(cost.values(), default=math.nan)
            to_come = sum(count * cost.get(name, dearest) for name, count in self._waiting.items())
            begun = (cost[name] - (self._share - before) for name, before in self._running.values())
            return to_come + max(sum(begun), 0)
