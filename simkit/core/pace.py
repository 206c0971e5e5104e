"""The time that a run has left, from the work left for each predictor."""

import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean

# A resumed run opens with trials that end this soon. They came from the cache, and say nothing of
# the rest. Later ones count, because a second seed may always find its calls there.
INSTANT = 0.05
WAVES, FEWEST_AT_ONCE = 10, 16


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

    def at_once(self, most: int, names: Sequence[str]) -> int:
        """How many of these trials to run together, if the back end takes the `most`.

        Trials that start together end together, and until then nothing is known of their cost.
        So the first wave is kept to a small part of them.
        """
        with self._lock:
            timed = self._costs.keys() >= set(names)
        return most if timed else min(most, max(len(names) // WAVES, FEWEST_AT_ONCE))

    def left(self) -> float:
        """Seconds, or NaN while the trials so far say nothing of the rest."""
        with self._lock:
            self._tick()
            if any(name not in self._costs for name, _ in self._running.values()):
                return math.nan
            # A predictor's first trial also pays for loading what it needs.
            cost = {name: fmean(own[1:] or own or [0]) for name, own in self._costs.items()}
            # One that has not begun may cost as much as the dearest, if any has cost anything.
            dearest = max((each for each in cost.values() if each > INSTANT), default=math.nan)
            to_come = sum(count * cost.get(name, dearest) for name, count in self._waiting.items())
            begun = self._running.values()
            return to_come + sum(self._rest(name, self._share - before) for name, before in begun)

    def _rest(self, name: str, spent: float) -> float:
        """What the trials that got this far went on to cost. One past them all is half done."""
        return fmean([cost - spent for cost in self._costs[name][1:] if cost > spent] or [spent])
