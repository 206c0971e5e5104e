"""Naming a user's predictor that hangs, and then giving up on it."""

from collections import Counter
from dataclasses import dataclass, field

from simkit.llm import Call
from simkit.llm.model import Activity
from simkit.llm.retries import TRIES
from simkit.progress import notify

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
