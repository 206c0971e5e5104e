"""Time limits and bounded retries for whatever speaks HTTP.

httpx limits only the wait for each piece of a reply, so a server that sends a byte now and then
could hold a request for ever.
"""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any, TypeVar

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from simkit.errors import ModelUnavailable, TrialFailed
from simkit.progress import notify

# For a server that is silent, and for one that answers with an error. Where 30% of requests fail
# at random, one call in two million fails twelve times.
TRIES, BUSY_TRIES = 4, 12
FIRST_WAIT = 1.0
LONGEST_WAIT, ALL_WAITS = 60.0, 300.0
CONNECT_TIMEOUT = 5.0
# More in flight gain nothing where a reply takes under these seconds.
MOST_IN_FLIGHT, WORTH_OVERLAP = 256, 0.05
THIS_MACHINE = {"127.0.0.1", "localhost", "::1", "0.0.0.0"}

T = TypeVar("T")
# A reply is read by the thread that asked for it, on a connection that may be older.
_reply = threading.local()


def _limit_reply(request: httpx.Request) -> None:
    """An httpx request hook, which makes the time limit of one read hold for the whole reply."""
    _reply.end = time.monotonic() + request.extensions["timeout"]["read"]
    request.extensions["trace"] = _limit_reads


def _limit_reads(event: str, about: dict[str, Any]) -> None:
    if event.endswith(("connect_tcp.complete", "start_tls.complete")):
        stream = about["return_value"]
        stream.read = partial(_read, stream.read)


def _read(read: Callable[[int, float], bytes], size: int, timeout: object = None) -> bytes:
    if (left := _reply.end - time.monotonic()) <= 0:
        raise httpx.ReadTimeout("the reply did not end in time")
    return read(size, min(left, threading.TIMEOUT_MAX))


def client_terms(url: str, seconds: float, *response_hooks: Callable) -> dict[str, Any]:
    """The arguments of an httpx client whose replies from that address may take those seconds."""
    return {
        "timeout": httpx.Timeout(seconds, connect=CONNECT_TIMEOUT),
        "event_hooks": {"request": [_limit_reply], "response": list(response_hooks)},
        "trust_env": not is_local(url),
    }


class Busy(Exception):
    """HTTP 408, 429 or 5xx: the same request may succeed later."""

    def __init__(self, response: httpx.Response) -> None:
        super().__init__(f"HTTP {response.status_code}: {response.read().decode(errors='replace')}")
        # Gemini gives its wait only in the body.
        delay = re.search(r'"retryDelay":\s*"(\d+\.?\d*)s"', str(self))
        self.status, self.wait = response.status_code, float(delay[1]) if delay else 0.0
        for header, unit in {"retry-after": 1, "retry-after-ms": 0.001}.items():
            with suppress(KeyError, ValueError):
                self.wait = unit * max(0.0, float(response.headers[header]))


def raise_if_busy(response: httpx.Response) -> None:
    """An httpx response hook."""
    if response.status_code in (408, 429) or response.status_code >= 500:
        raise Busy(response)


def _wait(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "wait", 0.0)
    return min(max(asked, FIRST_WAIT * 2 ** min(state.attempt_number - 1, 2)), LONGEST_WAIT)


def _is_spent(state: RetryCallState) -> bool:
    error = state.outcome and state.outcome.exception()
    silent = isinstance(error, httpx.TimeoutException | httpx.ConnectError | ConnectionError)
    return state.attempt_number >= (TRIES if silent else BUSY_TRIES) or state.idle_for >= ALL_WAITS


class Flight:
    """How many requests to keep in flight, found much as TCP finds its window.

    `size` doubles with each wave for as long as replies come about as fast as ever, which they do
    not from a server that only queues them. Once the service says to slow down, `size` is halved,
    holds for every thread, and grows by one a wave.
    """

    def __init__(self, size: float) -> None:
        self.size, self._flying, self._halved = size, 0, 0.0
        self._fastest: dict[object, float] = {}
        self._turn = threading.Condition()

    @contextmanager
    def place(self) -> Iterator[None]:
        """Surrounds one try of a request."""
        with self._turn:
            self._turn.wait_for(lambda: not self._halved or self._flying + 1 <= self.size)
            self._flying += 1
        start = time.monotonic()
        try:
            yield
        except (Busy, httpx.ReadTimeout) as error:
            with self._turn:
                # Requests that were in flight together say the same thing.
                if getattr(error, "status", 429) in (429, 503) and start > self._halved:
                    self.size, self._halved = max(self._flying / 2, 1), time.monotonic()
            raise
        finally:
            with self._turn:
                self._flying -= 1
                self._turn.notify(2)

    def answered(self, kind: object, seconds: float) -> None:
        """Notes the time of a reply, which is comparable with that of others of its `kind`."""
        with self._turn:
            fastest = self._fastest[kind] = min(seconds, self._fastest.get(kind, seconds))
            growth = 1 / self.size if self._halved else WORTH_OVERLAP < seconds < 2 * fastest
            self.size = min(self.size + growth, MOST_IN_FLIGHT)


class Retries:
    """Gives each request to one `server` a few tries."""

    def __init__(self, server: str) -> None:
        self._server, self._notified = server, False
        self._retrying = Retrying(
            retry=retry_if_exception_type((Busy, httpx.RequestError, ConnectionError)),
            stop=_is_spent,
            wait=_wait,
            before_sleep=self._tell_once,
            reraise=True,
        )

    def __call__(
        self, send: Callable[[], T], place: Callable[[], AbstractContextManager] = nullcontext
    ) -> tuple[T, float]:
        """What `send` returns, and the seconds of its successful try. Each waits for a `place`."""

        def timed() -> tuple[T, float]:
            with place():
                start = time.perf_counter()
                return send(), time.perf_counter() - start

        server = self._server
        try:
            return self._retrying(timed)
        except (httpx.ConnectError, httpx.ConnectTimeout, ConnectionError):
            raise ModelUnavailable(
                f"{server} stopped answering. Start it and run again: finished calls are cached."
            ) from None
        except httpx.TimeoutException:
            raise TrialFailed(f"{server} timed out {TRIES} times. Raise `timeout`.") from None
        except httpx.DecodingError as error:
            raise TrialFailed(f"{server} sent only unreadable replies: {error}") from None
        except (Busy, httpx.RequestError) as error:
            raise TrialFailed(f"{server} failed every try: {str(error)[:2000]}") from None

    def _tell_once(self, state: RetryCallState) -> None:
        """The server's own words are left out, because they may quote a key or a prompt."""
        if not self._notified:
            self._notified, error = True, state.outcome and state.outcome.exception()
            cause = f"HTTP {error.status}" if isinstance(error, Busy) else type(error).__name__
            notify(f"{self._server}: a request failed ({cause}), and is tried again.")


def without_secrets(url: str) -> str:
    """The address without any user name, password or query, fit for messages and manifests."""
    return str(httpx.URL(url).copy_with(userinfo=b"", query=None)).rstrip("/")


def is_local(url: str) -> bool:
    return httpx.URL(url).host in THIS_MACHINE


def answers(url: str) -> bool:
    """Whether anything speaks HTTP there."""
    try:
        with httpx.Client(**client_terms(url, CONNECT_TIMEOUT)) as client:
            # The body does not matter, and might never end.
            client.send(client.build_request("GET", f"{url}/api/version"), stream=True).close()
    except httpx.RequestError:
        return False
    return True
