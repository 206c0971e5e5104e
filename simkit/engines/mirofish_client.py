"""Speaking HTTP to a MiroFish or MiroFish-Offline server."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import httpx

from simkit.errors import ModelUnavailable, TrialFailed
from simkit.llm import retries
from simkit.llm.deadlines import hang_up_when_late, within
from simkit.llm.ollama_server import is_local
from simkit.settings import setting

POLL_SECONDS = 2.0
PAGE = 100
MAX_ROWS = 100_000

Data = dict[str, Any]


class Refused(TrialFailed):
    """MiroFish says that a step failed, so waiting longer would not help."""


class Forgotten(Refused):
    """MiroFish does not know an id, as after a restart."""


class Conflict(Refused):
    """MiroFish will not take the step while the simulation is in its present state."""


class Overdue(TrialFailed):
    """The deadline passed."""


class Unreachable(TrialFailed):
    """The server did not answer. Its work may well go on."""


def server_url() -> str:
    """`MIROFISH_URL`, without any `/api` that was pasted with it."""
    url = (setting("MIROFISH_URL") or "").rstrip("/").removesuffix("/api")
    try:
        if url and httpx.URL(url := url if "://" in url else f"http://{url}").host:
            return url
    except httpx.InvalidURL:
        pass
    raise ModelUnavailable(
        "MiroFish needs an address. Start its back end, and set MIROFISH_URL, in the environment "
        "or in .env, to something like http://127.0.0.1:5001."
    )


class Client:
    """Each request or wait may last `deadline` seconds. `pause` sleeps between polls."""

    def __init__(self, deadline: float, pause: Callable[[float], None] = time.sleep) -> None:
        self.url, self.deadline, self.pause = server_url(), deadline, pause
        self.name = f"MiroFish at {retries.without_secrets(self.url)}"
        self._http = httpx.Client(
            base_url=self.url,
            timeout=httpx.Timeout(deadline, connect=retries.CONNECT_TIMEOUT),
            event_hooks={"response": [hang_up_when_late]},
            trust_env=not is_local(self.url),
        )

    def close(self) -> None:
        self._http.close()

    def check(self) -> None:
        """Raises unless a MiroFish back end answers."""
        try:
            self.read("graph/project/list", params={"limit": 1})
        except TrialFailed as error:
            raise ModelUnavailable(
                f"{error} Start MiroFish's back end (port 5001), or correct MIROFISH_URL."
            ) from None

    def send(self, path: str, method: str = "POST", **request: Any) -> Data:
        """The reply's `data`. It is sent once, because a repeat could start the same work twice."""
        step = f"{self.name}: /api/{path}"
        ask = partial(self._http.request, method, f"api/{path}", **request)
        try:
            response = within(self.deadline, ask)
        except httpx.ReadTimeout:
            raise Overdue(f"{step}: no reply in {self.deadline:g} s. Raise `deadline`.") from None
        except httpx.RequestError:
            raise Unreachable(f"{self.name} does not answer.") from None
        try:
            reply = response.json()
            if response.is_success and reply["success"]:
                data = reply["data"]
                return data if isinstance(data, dict) else {"rows": data}
            said = reply.get("error") or reply["data"]["message"]
        except (ValueError, LookupError, TypeError, AttributeError):
            said = f"not a MiroFish reply: {response.text[:120]!r}"
        # A gateway's errors say nothing of the work behind it.
        kinds = {404: Forgotten, 409: Conflict} | dict.fromkeys((502, 503, 504), Unreachable)
        kind = kinds.get(response.status_code, Refused)
        raise kind(f"{step}: HTTP {response.status_code}: {gist(said)}")

    def read(self, path: str, method: str = "GET", **request: Any) -> Data:
        """Like `send`, for a request that changes nothing and so can be tried again."""
        for attempt in range(retries.TRIES - 1):
            try:
                return self.send(path, method, **request)
            except Unreachable:
                self.pause(retries.FIRST_WAIT * 2**attempt)
        return self.send(path, method, **request)

    def wait(self, what: str, look: Callable[[], Data | None]) -> Data:
        """What `look` returns once the work has ended."""
        end = time.monotonic() + self.deadline
        while (ended := look()) is None:
            if time.monotonic() > end:
                raise Overdue(
                    f"{self.name}: {what} did not end in {self.deadline:g} s. Raise `deadline`."
                )
            self.pause(POLL_SECONDS)
        return ended

    def wait_for_task(self, what: str, path: str, method: str, **request: Any) -> Data:
        """Polls one of MiroFish's background tasks."""

        def look() -> Data | None:
            task = self.read(path, method, **request)
            # A preparation that found no agents is a "completed" task with a failed result.
            for part in (task, task.get("result") or {}):
                if part.get("status") == "failed":
                    said = gist(part.get("error") or part.get("message"))
                    raise Refused(f"{self.name}: {what} failed: {said}")
            return task if task.get("status") in ("completed", "ready") else None

        return self.wait(what, look)

    def all_rows(self, simulation: str, kind: str) -> list[Data]:
        """Every `post` or `comment`, oldest first. Only an empty page shows the end."""
        rows: dict[int, Data] = {}
        offset = 0
        while offset <= MAX_ROWS:
            query = {"platform": "reddit", "limit": PAGE, "offset": offset}
            page = self.read(f"simulation/{simulation}/{kind}s", params=query)[f"{kind}s"]
            if not page:
                return [rows[key] for key in sorted(rows)]
            rows |= {row[f"{kind}_id"]: row for row in page}
            offset += len(page)
        raise Refused(f"{self.name} lists over {MAX_ROWS:,} {kind}s. Lower `max_rounds`.")


def gist(message: object) -> str:
    """The last line of the engine's message, which is often a whole traceback."""
    return str(message or "no reason given").strip().rpartition("\n")[2][:400]
