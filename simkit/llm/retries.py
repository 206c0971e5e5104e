"""Bounded retries for the back ends that speak HTTP."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from simkit.errors import ModelUnavailable, TrialFailed

TRIES = 4
FIRST_WAIT = 1.0
LONGEST_WAIT = 60.0
CONNECT_TIMEOUT = 5.0

T = TypeVar("T")


class Busy(Exception):
    """HTTP 408, 429 or 5xx: the same request may succeed later."""

    def __init__(self, response: httpx.Response) -> None:
        super().__init__(f"HTTP {response.status_code}: {response.read().decode(errors='replace')}")
        self.wait = 0.0
        for header, unit in {"retry-after": 1, "retry-after-ms": 0.001}.items():
            with suppress(KeyError, ValueError):
                self.wait = unit * max(0.0, float(response.headers[header]))


def raise_if_busy(response: httpx.Response) -> None:
    """An httpx response hook."""
    if response.status_code in (408, 429) or response.status_code >= 500:
        raise Busy(response)


def _wait(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "wait", 0.0)
    return min(max(asked, FIRST_WAIT * 2 ** (state.attempt_number - 1)), LONGEST_WAIT)


def with_retries(send: Callable[[], T], server: str) -> tuple[T, float]:
    """What `send` returns, and the seconds that its successful try took."""

    def timed() -> tuple[T, float]:
        start = time.perf_counter()
        return send(), time.perf_counter() - start

    retrying = Retrying(
        retry=retry_if_exception_type((Busy, httpx.TransportError, ConnectionError)),
        stop=stop_after_attempt(TRIES),
        wait=_wait,
        reraise=True,
    )
    try:
        return retrying(timed)
    except (httpx.ConnectError, httpx.ConnectTimeout, ConnectionError):
        raise ModelUnavailable(
            f"{server} stopped answering. Start it and run again: finished calls are cached."
        ) from None
    except httpx.TimeoutException:
        raise TrialFailed(f"{server} timed out {TRIES} times. Raise `timeout`.") from None
    except (Busy, httpx.TransportError) as error:
        raise TrialFailed(f"{server} failed {TRIES} times: {str(error)[:2000]}") from None


def without_secrets(url: str) -> str:
    """The address without any user name, password or query, fit for messages and manifests."""
    return str(httpx.URL(url).copy_with(userinfo=b"", query=None)).rstrip("/")
