"""Doing many jobs at once, in threads."""

import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from simkit.progress import progress

PATROL_SECONDS = 0.2


def in_threads(work: Callable[[Any], Any], jobs: Sequence[Any], threads: int, label: str) -> list:
    """`work(job)` for each job, with a progress bar."""
    with progress(label, len(jobs)) as advance:
        return run_jobs(work, jobs, lambda: threads, lambda: advance(1))


def run_jobs(
    work: Callable[[Any], Any],
    jobs: Sequence[Any],
    threads: Callable[[], int],
    step: Callable[[], object],
    give_up: Callable[[Any], Any] = lambda job: None,
) -> list:
    """`work(job)` for each job, and `step()` after each. The first exception stops the rest.

    More threads start whenever `threads()` rises. They are daemons, unlike an executor's, so that
    Ctrl-C never waits for a slow server. `give_up(job)` is asked of running jobs now and then: any
    answer but None becomes the job's result, and a new thread takes the place of its own.
    """
    waiting = iter(enumerate(jobs))
    finished: queue.SimpleQueue[tuple[int, Any, BaseException | None]] = queue.SimpleQueue()
    stop = threading.Event()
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
            if error is not None:
                return

    def start() -> None:
        threading.Thread(target=worker, daemon=True).start()

    def next_finished() -> tuple[int, Any, BaseException | None]:
        while True:
            with suppress(queue.Empty):
                return finished.get(timeout=PATROL_SECONDS)
            for index in list(running):
                if (result := give_up(jobs[index])) is not None and running.pop(index, False):
                    finished.put((index, result, None))
                    start()

    results: list[Any] = [None] * len(jobs)
    started = 0
    try:
        for _ in jobs:
            while started < min(threads(), len(jobs)):
                start()
                started += 1
            index, results[index], error = next_finished()
            if error is not None:
                raise error
            step()
    finally:
        stop.set()
    return results
