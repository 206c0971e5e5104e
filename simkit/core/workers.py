"""Doing many jobs at once in threads: how long they will take, and giving up on one that hangs."""

import math
import queue
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from simkit.errors import AwaitingBatch
from simkit.llm import Call
from simkit.llm.model import Activity
from simkit.llm.retries import TRIES
from simkit.llm.source import Meter
from simkit.progress import notify, progress

PATROL_SECONDS, GATHER_SECONDS = 0.2, 0.02


def in_threads(work: Callable[[Any], Any], jobs: Sequence[Any], threads: int, label: str) -> list:
    """`work(job)` for each job, with a progress bar."""
    with progress(label, len(jobs)) as advance:
        return run_jobs(work, jobs, lambda: threads, lambda _: advance(1))


def run_jobs(
    work: Callable[[Any], Any],
    jobs: Sequence[Any],
    threads: Callable[[], int],
    step: Callable[[Any], object],
    give_up: Callable[[Any], Any] = lambda job: None,
) -> list:
    """`work(job)` for each job, and `step(result)` after each. The first exception stops the rest.

    One that only awaits a batch file is raised last, so that every job has made its requests.

    More threads start whenever `threads()` rises. They are daemons, unlike an executor's, so that
    Ctrl-C never waits for a slow server. `give_up(job)` is asked of running jobs now and then: any
    answer but None becomes the job's result, and a new thread takes the place of its own.
    """
    waiting = iter(enumerate(jobs))
    finished: queue.SimpleQueue[tuple[int, Any, BaseException | None]] = queue.SimpleQueue()
    stop, pool = threading.Event(), list[threading.Thread]()
    running: dict[int, bool] = {}  # whoever takes a job out of this reports its result

    def worker() -> None:
        for index, job in waiting:
            if stop.is_set():
                return
            running[index], result, error = True, None, None
            try:
                result = work(job)
            except BaseException as raised:
                error = raised
            if not running.pop(index, False):
                return
            finished.put((index, result, error))
            if error is not None and not isinstance(error, AwaitingBatch):
                return

    def start() -> None:
        pool.append(threading.Thread(target=worker, daemon=True))
        pool[-1].start()

    def next_finished() -> tuple[int, Any, BaseException | None]:
        while True:
            for _ in range(len(pool), min(threads(), len(jobs))):
                start()
            if finished.empty():  # waking for each of many quick jobs would slow them
                time.sleep(min(len(jobs) * 1e-5, GATHER_SECONDS))
            with suppress(queue.Empty):
                return finished.get(timeout=PATROL_SECONDS)
            for index in list(running):
                if (result := give_up(jobs[index])) is not None and running.pop(index, False):
                    finished.put((index, result, None))
                    start()

    results: list[Any] = [None] * len(jobs)
    awaited = None
    try:
        for _ in jobs:
            index, results[index], error = next_finished()
            if isinstance(error, AwaitingBatch):
                awaited = error
            elif error is not None:
                raise error
            step(results[index])
    finally:
        stop.set()
    if awaited:
        raise awaited
    return results


FEWEST_CASES = 3


class Cutoff:
    """Where a limit cuts an order of cases. It looks at what was spent, and never at a result.

    A case that has begun runs to its end, unless a cap refuses a call. The first few always begin.

    Attributes:
        place: Each case's position. Work that belongs to no case comes with the first.
        end: How many cases are before the cut.
        share: The part of each limit that trials may use.
    """

    def __init__(self, meter: Meter, order: Sequence[str], share: float) -> None:
        self.meter, self.order, self.share, self.end = meter, order, share, len(order)
        self.place = defaultdict(int, {case: at for at, case in enumerate(order)})
        self._begun: dict[int, int] = defaultdict(lambda: FEWEST_CASES - 1)
        self._before, self._lock = meter.used()[0], threading.Lock()

    def admits(self, case: str, stage: int, part: float) -> bool:
        """Whether a trial may run, in a `stage` that may use up that `part` of `share`."""
        with self._lock:
            if (at := self.place[case]) > self._begun[stage]:
                self._begun[stage] = at
                if self.meter.used()[0] >= self._before + part * (self.share - self._before):
                    self.end = min(self.end, at)
            return at < self.end

    def cut(self, case: str) -> None:
        with self._lock:
            self.end = min(self.end, self.place[case])


MOST_HANGS = 3


@dataclass
class Progress:
    """What can be seen of a trial while it runs."""

    activity: Activity = field(default_factory=Activity)
    calls: list[Call] = field(default_factory=list)


class Watchdog:
    """Between model calls, a predictor gets as long as one call does over all its tries.

    Built-in predictors are not watched: their waits have limits of their own.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout, self._limit = timeout, TRIES * timeout
        self._hangs: Counter[str] = Counter()
        self._named: set[tuple[str, str]] = set()

    def refusal(self, predictor: str) -> str:
        """Why that predictor is to run no more, if it is."""
        often = self._hangs[predictor] >= MOST_HANGS
        return f"Not run, because it hung on {MOST_HANGS} earlier trials." if often else ""

    def overdue(self, predictor: str, case: str, activity: Activity) -> str:
        """The cause of failure, once that trial has to be given up."""
        idle = activity.idle
        if idle > self._timeout and (predictor, case) not in self._named:
            self._named.add((predictor, case))
            notify(
                f"{predictor}, case {case}: no result and no model call for {self._timeout:g} s. "
                f"The trial fails after {self._limit:g} s."
            )
        if idle <= self._limit:
            return ""
        activity.abandoned = True
        self._hangs[predictor] += 1
        return f"It hung for {self._limit:g} s. If it needs longer, raise `timeout`."


# A resumed run opens with trials that end this soon. They came from the cache, and say nothing of
# the rest. Later ones count, because a second seed may always find its calls there.
INSTANT = 0.05
WAVES, FEWEST_AT_ONCE, RECENT = 10, 16, 50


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
        try:
            yield
        finally:
            with self._lock:
                slow = self._tick() - start > INSTANT
                _, before = self._running.pop(key)
                if self._costs[name] or slow:
                    self._costs[name].append(self._share - before)

    def at_once(self, most: int, names: Counter[str]) -> int:
        """How many of these trials to run together, if the back end takes the `most`.

        Trials that start together end together, and until then nothing is known of their cost.
        So the first wave is kept to a small part of them.
        """
        with self._lock:
            timed = self._costs.keys() >= names.keys()
        return most if timed else min(most, max(names.total() // WAVES, FEWEST_AT_ONCE))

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
        costs = self._costs[name]
        recent = costs[max(len(costs) - RECENT, 1) :]
        return fmean([cost - spent for cost in recent if cost > spent] or [spent])
