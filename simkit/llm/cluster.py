"""One model on many machines: a pool of servers, or the workers of a Dask cluster.

Predictors and the reply cache stay with the notebook, so a lost worker takes nothing with it but
its calls in flight, and a predictor from a cell needs no shipping.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cache
from typing import Any

from simkit.errors import InputError, ModelUnavailable
from simkit.llm.backend import Backend, ModelInfo, Reply, Request
from simkit.llm.retries import CONNECT_TIMEOUT

_OPENING = threading.Lock()


class Pool(Backend):
    """A member that goes away is dropped, and its calls in flight are sent to the others."""

    def __init__(self, members: Sequence[Backend]) -> None:
        digests = {member.info.digest[:12] for member in members}
        if len(digests) > 1:
            raise ModelUnavailable(
                f"The hosts hold different versions of {members[0].info.name} "
                f"({', '.join(sorted(digests))}). Pull it again on each."
            )
        self.info, self.calls_tools = members[0].info, members[0].calls_tools
        self.concurrency = sum(member.concurrency for member in members)
        self._members = list(members)
        self._busy = dict.fromkeys(members, 0)
        self._lock = threading.Lock()

    def complete(self, request: Request) -> Reply:
        while True:
            with self._lock:
                member = min(self._busy, key=lambda server: self._busy[server] / server.concurrency)
                self._busy[member] += 1
            try:
                return member.complete(request)
            except ModelUnavailable:
                with self._lock:
                    if list(self._busy) == [member]:
                        raise
                    self._busy.pop(member, None)
            finally:
                with self._lock:
                    if member in self._busy:
                        self._busy[member] -= 1

    def close(self) -> None:
        for member in self._members:
            member.close()


def connect(scheduler: str) -> Any:
    """A Dask client, once the scheduler has a worker."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("scheduler: that needs an extra. Run `pip install '.[dask]'`.") from None
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError):
        raise ModelUnavailable(
            f"scheduler: no Dask scheduler answers at {scheduler}. Start `dask scheduler`."
        ) from None
    if not client.nthreads():
        client.close()
        raise ModelUnavailable(f"scheduler: it has no workers. Start `dask worker {scheduler}`.")
    return client


@cache
def _opened(opener: Callable[..., Backend], *options: Any) -> Backend:
    return opener(*options)


def _describe(recipe: tuple[Any, ...]) -> tuple[ModelInfo, bool]:
    """Opens the model afresh, because it may have been pulled again since the last run."""
    backend = recipe[0](*recipe[1:])
    backend.close()
    return backend.info, backend.calls_tools


def _complete(recipe: tuple[Any, ...], digest: str, request: Request) -> Reply | tuple[str, str]:
    """The reply, or this worker's address and why it can give none."""
    from distributed import get_worker

    try:
        with _OPENING:
            if (backend := _opened(*recipe)).info.digest != digest:
                backend.close()
                _opened.cache_clear()
                backend = _opened(*recipe)
        if backend.info.digest != digest:
            raise ModelUnavailable(f"It holds another version of {backend.info.name}.")
        return backend.complete(request)
    except ModelUnavailable as error:
        return get_worker().address, str(error)


class ClusterBackend(Backend):
    """Each worker opens its own back end, as `recipe[0](*recipe[1:])`."""

    def __init__(self, scheduler: str, recipe: tuple[Any, ...]) -> None:
        self._client, self._recipe = connect(scheduler), recipe
        self._lost: dict[str, str] = {}
        try:
            described = set(self._client.run(_describe, recipe).values())
            if len(described) > 1:
                raise ModelUnavailable("The workers hold different models. Pull it again on each.")
        except BaseException:
            self.close()
            raise
        ((self.info, self.calls_tools),) = described
        # A second call waits behind each that runs, so that no worker idles between two.
        self.concurrency = 2 * sum(self._client.nthreads().values())

    def complete(self, request: Request) -> Reply:
        while True:
            try:
                alive = self._client.nthreads().keys() - self._lost.keys() if self._lost else None
                if alive is not None and not alive:
                    raise ModelUnavailable(f"No worker has a model. {[*self._lost.values()][-1]}")
                arguments = (_complete, self._recipe, self.info.digest, request)
                result = self._wait(
                    self._client.submit(*arguments, pure=False, workers=alive), alive
                )
            except (OSError, RuntimeError, CancelledError) as error:
                raise ModelUnavailable(
                    f"The Dask cluster went away ({error}). Run again: finished calls are cached."
                ) from None
            if isinstance(result, Reply):
                return result
            if result:
                self._lost[result[0]] = result[1]

    def _wait(self, future: Any, allowed: set[str] | None) -> Any:
        """Its result, or None if it must be sent again. Dask would wait for workers for ever."""
        while True:
            with suppress(TimeoutError):
                return future.result(CONNECT_TIMEOUT)
            if not (present := self._client.nthreads().keys()):
                raise OSError("no worker is left")
            if allowed and not allowed & present:
                return None

    def close(self) -> None:
        self._client.close()
