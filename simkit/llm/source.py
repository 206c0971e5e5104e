"""Getting a usable reply: from the cache, or from the back end in a few attempts."""

import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from weakref import WeakValueDictionary

from simkit.errors import ModelFailing, TrialFailed
from simkit.llm.backend import HELLO, THINKING_TOKENS, Backend, Reply, Request
from simkit.llm.cache import Cache, cache_key
from simkit.llm.meter import FREE, Meter, Price
from simkit.llm.replies import Unusable, add_cost, reasoned
from simkit.seeds import derive_seed

ATTEMPTS = 3
FAILURES_IN_A_ROW = 3
RETRY_TEMPERATURE = 0.5


@dataclass(frozen=True)
class Outcome:
    """The last reply, carrying the cost of every attempt. `sent` is 0 if it was cached."""

    reply: Reply
    sent: int
    error: str = ""


class Source:
    """A back end behind the cache. Threads that ask the same thing at once share one call.

    `dropped` gathers the options that any reply, new or cached, had to go without.
    """

    def __init__(self, backend: Backend, cache: Cache, meter: Meter) -> None:
        self.backend, self.cache, self.meter = backend, cache, meter
        self.price: Price = FREE
        self.dropped: set[str] = set()
        self._failures = 0
        self._guard = threading.Lock()
        self._asking: WeakValueDictionary[bytes, threading.Semaphore] = WeakValueDictionary()

    def ask(
        self, request: Request, check: Callable[[Reply], object], fallback: Request | None = None
    ) -> Outcome:
        """A reply that passes `check`. Attempts after the first use `fallback`, if there is one."""
        key = cache_key(self.backend.info.digest, asdict(request))
        with self._guard:
            turn = self._asking.setdefault(key, threading.Semaphore())
        with turn:
            if stored := self._stored(key):
                try:
                    check(stored)
                    return Outcome(stored, sent=0)
                except Unusable:
                    # A schema's validators can change while its JSON form stays the same.
                    return self._attempt(request, check, fallback)
            outcome = self._attempt(request, check, fallback)
            if outcome.error:
                return outcome
            # What it went without has a row of its own, so that a reply's row keeps its form.
            fields = asdict(outcome.reply)
            del fields["requests"]
            dropped = fields.pop("dropped")
            self.cache.put({key: fields} | ({key + b"dropped": dropped} if dropped else {}))
            # Another process may have stored its own reply first; every run must use the same.
            return replace(outcome, reply=self._stored(key) or outcome.reply)

    def _stored(self, key: bytes) -> Reply | None:
        if reply := self.cache.get(key, lambda fields: Reply(**fields)):
            self.dropped.update(self.cache.get(key + b"dropped") or ())
        return reply

    def _send(self, request: Request) -> Reply:
        """After a few failures in a row, one plain request tells whether any can succeed."""
        try:
            reply = self.meter.spend(self.backend.complete, request, self.price)
        except TrialFailed as failure:
            self._failures += 1
            if self._failures >= FAILURES_IN_A_ROW:
                self._require_an_answer(failure)
            raise
        self._failures = 0
        return reply

    def _require_an_answer(self, failure: TrialFailed) -> None:
        try:
            self.meter.spend(self.backend.complete, HELLO, self.price)
        except TrialFailed:
            raise ModelFailing(
                f"Stopped after {FAILURES_IN_A_ROW} failed calls in a row. {failure}\n"
                "Run it again once the model answers: finished calls are cached."
            ) from None
        self._failures = 0

    def _attempt(
        self, request: Request, check: Callable[[Reply], object], fallback: Request | None
    ) -> Outcome:
        attempts: list[Reply] = []
        while len(attempts) < ATTEMPTS:
            try:
                attempts.append(reply := self._send(request))
                check(reply)
                error = ""
                break
            except TrialFailed as failure:
                attempts.append(reply := Reply(""))
                error = str(failure)
                break
            except Unusable as cause:
                error = f"no usable reply in {ATTEMPTS} attempts: {cause}"
            request = fallback if fallback and len(attempts) == 1 else _again(request, reply)
        reply = add_cost(reply, attempts)
        return Outcome(reply, reply.requests, error)


def _again(request: Request, reply: Reply) -> Request:
    """The request changed so that it need not fail in the same way."""
    thinking = reasoned(reply)
    more = request.max_tokens if reply.cut else 0
    return replace(
        request,
        # Some servers take a schema, and pass it over.
        prompt=request.prompt if reply.cut else request.prompt_with_schema,
        seed=derive_seed(request.seed, "again"),
        temperature=max(request.temperature, RETRY_TEMPERATURE),
        max_tokens=request.max_tokens + (max(THINKING_TOKENS, 3 * more) if thinking else more),
        stop=() if thinking else request.stop,
    )
