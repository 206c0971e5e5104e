"""Time limits on whole HTTP requests.

httpx limits only the wait for each piece of a reply, so a server that sends a byte now and then
could hold a request for ever.
"""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import httpx

T = TypeVar("T")


def within(seconds: float, send: Callable[[], T]) -> T:
    """What `send` returns or raises, or `httpx.ReadTimeout` once those seconds have passed."""
    outcome: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()

    def work() -> None:
        try:
            outcome.put((send(), None))
        except BaseException as error:
            outcome.put((None, error))

    threading.Thread(target=work, daemon=True).start()
    try:
        result, error = outcome.get(timeout=min(seconds, threading.TIMEOUT_MAX))
    except queue.Empty:
        raise httpx.ReadTimeout(f"no whole reply in {seconds:g} s") from None
    if error:
        raise error
    return result


def hang_up_when_late(response: httpx.Response) -> None:
    """An httpx response hook, which frees the connection of a request that `within` has left."""
    seconds = response.request.extensions["timeout"]["read"]
    response.stream = _LimitedStream(response.stream, time.monotonic() + seconds)


class _LimitedStream(httpx.SyncByteStream):
    def __init__(self, stream: Any, end: float) -> None:
        self._stream, self._end = stream, end

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if time.monotonic() > self._end:
                raise httpx.ReadTimeout("the reply did not end in time")
            yield chunk

    def close(self) -> None:
        self._stream.close()
