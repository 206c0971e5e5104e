"""Doing many jobs at once, in threads."""

import queue
import threading
from collections.abc import Callable, Sequence
from typing import Any

from simkit.progress import progress


def in_threads(work: Callable[[Any], Any], jobs: Sequence[Any], threads: int, label: str) -> list:
    """`work(job)` for each job, with a progress bar."""
    with progress(label, len(jobs)) as advance:
        return run_jobs(work, jobs, lambda: threads, lambda: advance(1))


def run_jobs(
    work: Callable[[Any], Any],
    jobs: Sequence[Any],
    threads: Callable[[], int],
    step: Callable[[], object],
) -> list:
    """`work(job)` for each job, and `step()` after each. The first exception stops the rest.

    More threads start whenever `threads()` rises. They are daemons, unlike an executor's, so that
    Ctrl-C never waits for a slow server.
    """
    waiting = iter(enumerate(jobs))
    finished: queue.SimpleQueue[tuple[int, Any, BaseException | None]] = queue.SimpleQueue()
    stop = threading.Event()

    def worker() -> None:
        for index, job in waiting:
            if stop.is_set():
                return
            try:
                finished.put((index, work(job), None))
            except BaseException as error:
                finished.put((index, None, error))
                return

    results: list[Any] = [None] * len(jobs)
    started = 0
    try:
        for _ in jobs:
            while started < min(threads(), len(jobs)):
                threading.Thread(target=worker, daemon=True).start()
                started += 1
            index, results[index], error = finished.get()
            if error is not None:
                raise error
            step()
    finally:
        stop.set()
    return results
