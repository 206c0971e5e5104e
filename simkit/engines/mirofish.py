"""Driving a MiroFish server over HTTP, and picking up where a trial left off."""

import json
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import httpx
from filelock import FileLock, Timeout
from pydantic import Field

from simkit.core.context import Context
from simkit.core.personas import draw_panel
from simkit.engines.simulation import Simulation
from simkit.errors import ModelUnavailable, TrialFailed
from simkit.io.case_records import Stimulus
from simkit.io.files import read_text, write_text
from simkit.io.records import Whole
from simkit.io.threads.oasis import Forum
from simkit.llm import Call, Model, retries
from simkit.llm.cache import cache_key, cache_path
from simkit.privacy import redacted
from simkit.settings import setting

POLL_SECONDS = 2.0
PAGE = 100
MAX_ROWS = 100_000

Data = dict[str, Any]

FORMAT = 1
DEADLINE = 3600.0
MAX_ROUNDS = 24

MaxRounds = Annotated[Whole, Field(ge=1, le=1000)]

CAVEAT = (
    "MiroFish cannot be seeded, so its trials cannot be reproduced. It runs on its own model, and "
    "does not report its token counts. It is built on OASIS, so its threads are flat by "
    "construction."
)

DOCUMENT = """\
# {title}

{text}

## Its readers

{audience}. Among them:

{readers}
"""

REQUIREMENT = """\
This post has just appeared in an online community. Simulate how its readers discuss it, and \
predict their overall sentiment, their main objections, how much attention it gets and how \
divided they are. Write everything in English."""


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
    with suppress(httpx.InvalidURL):
        if url and httpx.URL(url := url if "://" in url else f"http://{url}").host:
            return url
    raise ModelUnavailable(
        "MiroFish needs an address. Start its back end, and set MIROFISH_URL, in the environment "
        "or in .env, to something like http://127.0.0.1:5001."
    )


class Client:
    """Each request or wait may last `deadline` seconds. `pause` sleeps between polls."""

    def __init__(self, deadline: float, pause: Callable[[float], None] = time.sleep) -> None:
        self.url, self.deadline, self.pause = server_url(), deadline, pause
        self.name = f"MiroFish at {retries.without_secrets(self.url)}"
        self._http = httpx.Client(base_url=self.url, **retries.client_terms(self.url, deadline))

    def close(self) -> None:
        self._http.close()

    def send(self, path: str, method: str = "POST", **request: Any) -> Data:
        """The reply's `data`. It is sent once, because a repeat could start the same work twice."""
        step = f"{self.name}: /api/{path}"
        try:
            response = self._http.request(method, f"api/{path}", **request)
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

    def wait_for_task(self, what: str, path: str, status: Data | None = None) -> bool:
        """Polls one of MiroFish's background tasks. Some routes need a `status` query posted."""

        def look() -> Data | None:
            task = self.read(path, "POST" if status else "GET", json=status)
            # A preparation that found no agents is a "completed" task with a failed result.
            for part in (task, task.get("result") or {}):
                if part.get("status") == "failed":
                    said = gist(part.get("error") or part.get("message"))
                    raise Refused(f"{self.name}: {what} failed: {said}")
            return task if task.get("status") in ("completed", "ready") else None

        return bool(self.wait(what, look))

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


def check(model: Model | None = None) -> str:
    """Raises unless a MiroFish back end answers."""
    with closing(Client(deadline=10)) as client:
        try:
            client.read("graph/project/list", params={"limit": 1})
        except TrialFailed as error:
            raise ModelUnavailable(
                f"{error} Start MiroFish's back end (port 5001), or correct MIROFISH_URL."
            ) from None
        return f"{client.name} answers."


def simulate(
    stimulus: Stimulus,
    context: Context,
    agents: int,
    max_rounds: int,
    deadline: float,
    with_report: bool = False,
    bill_report: bool = True,
) -> tuple[Simulation, str | TrialFailed | None]:
    """The simulation, and, `with_report`, MiroFish's written report or why there is none.

    Predictors that ask for the same simulation share it, and only its reader pays for the report.
    """
    personas = list(map(str, draw_panel(stimulus.audience, agents, context)))
    document = DOCUMENT.format(
        title=stimulus.title or "A post",
        text=stimulus.text,
        audience=stimulus.audience.rstrip("."),
        readers="\n".join(f"- Reader {i}: {who}." for i, who in enumerate(personas, start=1)),
    )
    with closing(Client(deadline, context.model.pause)) as client:
        server = retries.without_secrets(client.url)
        key = cache_key(server, context.model.seed, document, max_rounds, with_report)
        folder = cache_path().parent / "mirofish"
        folder.mkdir(exist_ok=True)
        with _turn(folder / f"{cache_key(server).hex()[:16]}.lock", context.model):
            job = _Job(client, folder / f"{key.hex()[:32]}.json")
            report = job.run(document, max_rounds, with_report)
    result = job.done["result"]
    # The engine's tokens are unknown, and the cost table says so for this verb.
    spent = job.seconds(bill_report)
    context.model.calls.append(Call("mirofish", "engine", document, "", 0, 0, spent, 0, False, ""))
    context.notes.update(
        personas=personas, simulation_id=job.done["simulation"], engine_model=result["model"]
    )
    return _simulation(result), report


def _turn(path: Path, model: Model) -> Any:
    """One simulation at a time on a server, across threads and runs."""
    while True:
        with suppress(Timeout):
            return FileLock(path).acquire(timeout=0.2)
        model.pause()


def _simulation(result: Data) -> Simulation:
    forum = Forum.parse(result["forum"], "MiroFish")
    # MiroFish writes its own opening posts from the upload, before any agent acts.
    texts, openers = list(result["openers"]), set()
    for post in forum.posts:
        if post.own_words in texts:
            texts.remove(post.own_words)
            openers.add(post.post_id)
    openers = openers or {post.post_id for post in forum.posts[:1]}
    return Simulation(forum, frozenset(openers), result["agents"])


class _Job:
    """One simulation's steps. What each gave is saved in `file` before the next begins."""

    def __init__(self, client: Client, file: Path) -> None:
        self.client, self.file = client, file
        try:
            stored: Data = json.loads(read_text(file)) if file.exists() else {"format": FORMAT}
            newer = stored["format"] > FORMAT
        except (ValueError, LookupError, TypeError):
            raise TrialFailed(f"{file}: not a record of MiroFish work. Delete it.") from None
        if newer:
            raise ModelUnavailable(f"{file}: a newer simkit wrote it. Upgrade simkit.")
        self.done: Data = stored.get("done", {})
        self._seconds: dict[str, float] = stored.get("seconds", {})

    def seconds(self, with_report: bool) -> float:
        return sum(s for step, s in self._seconds.items() if with_report or "report" not in step)

    def _save(self) -> None:
        record = {"format": FORMAT, "done": self.done, "seconds": self._seconds}
        write_text(self.file, json.dumps(record, ensure_ascii=False))

    def _forget(self, first: str) -> None:
        """Drops that step and all after it, so that the next run does them again."""
        steps = list(self.done)
        for step in steps[steps.index(first) :] if first in steps else []:
            del self.done[step]
        self._seconds = {step: s for step, s in self._seconds.items() if step in self.done}
        self._save()

    def _step(self, name: str, work: Callable[[], Any], undo: str = "") -> Any:
        """Does the step unless it is done. If MiroFish fails it, work restarts from `undo`."""
        if name not in self.done:
            start = time.monotonic()
            try:
                self.done[name] = work()
            except Refused as error:
                # Tasks live in the server's memory, and everything else on its disk.
                lost_all = isinstance(error, Forgotten) and not undo.endswith("task")
                self._forget("project" if lost_all else undo)
                raise
            except (LookupError, TypeError, AttributeError) as error:
                raise TrialFailed(
                    f"{self.client.name} left {error} out of its reply at the step '{name}'. "
                    "Check that its version is one that simkit supports."
                ) from None
            self._seconds[name] = time.monotonic() - start
            self._save()
        return self.done[name]

    def run(self, document: str, max_rounds: int, with_report: bool) -> str | TrialFailed | None:
        resumed = bool(self.done)
        try:
            self._simulate(document, max_rounds)
        except Forgotten:
            if not resumed:
                raise
            self._simulate(document, max_rounds)
        report: str | TrialFailed | None = None
        try:
            # The report interviews the agents, so it comes before their environment is closed.
            report = self._report() if with_report else None
        except TrialFailed as error:
            report = error
        self._close()
        return report

    def _close(self) -> None:
        with suppress(TrialFailed):  # the next run tries again
            self._step("closed", lambda: self._end("close-env"))

    def _end(self, how: str) -> bool:
        self.client.send(f"simulation/{how}", json={"simulation_id": self.done["simulation"]})
        return True

    def _simulate(self, document: str, max_rounds: int) -> None:
        client, step = self.client, self._step

        def post(path: str, **body: Any) -> Data:
            return client.send(path, json=body)

        upload: Data = {
            "files": {"files": ("post.md", redacted(document).encode(), "text/markdown")},
            "data": {"simulation_requirement": REQUIREMENT, "project_name": "simkit"},
        }
        project = step(
            "project", lambda: client.send("graph/ontology/generate", **upload)["project_id"]
        )
        task = step(
            "graph task", lambda: post("graph/build", project_id=project, force=True)["task_id"]
        )
        built = partial(client.wait_for_task, "building the graph", f"graph/task/{task}")
        step("graph", built, undo="graph task")
        # Only Reddit is run, but MiroFish calls a simulation prepared only if it has both.
        both = {"project_id": project, "enable_reddit": True, "enable_twitter": True}
        name = step("simulation", lambda: post("simulation/create", **both)["simulation_id"])
        task = step(
            "agents task", lambda: post("simulation/prepare", simulation_id=name).get("task_id")
        )
        status = {"task_id": task, "simulation_id": name}
        ready = partial(client.wait_for_task, "preparing the agents", "simulation/prepare/status")
        step("agents", lambda: not task or ready(status), undo="agents task")
        step("started", lambda: self._start(name, max_rounds), undo="simulation")
        step("result", lambda: self._result(name), undo="simulation")

    def _start(self, name: str, max_rounds: int) -> bool:
        # A kill just after the request would leave it started, and unrecorded.
        if self.client.read(f"simulation/{name}/run-status")["runner_status"] == "idle":
            body = {"simulation_id": name, "platform": "reddit", "max_rounds": max_rounds}
            self.client.send("simulation/start", json=body)
        return True

    def _result(self, name: str) -> Data:
        client = self.client
        try:
            client.wait("the simulation", lambda: self._ended(name))
        except Overdue as error:
            with suppress(TrialFailed):
                self._end("stop")
            raise Refused(str(error)) from None
        tables = {f"{kind}s": client.all_rows(name, kind) for kind in ("post", "comment")}
        config = self._optional(f"simulation/{name}/config")
        opening = config.get("event_config", {}).get("initial_posts", [])
        authors = {row.get("user_id") for rows in tables.values() for row in rows}
        result = {
            "forum": Forum.parse(tables, client.name).model_dump(mode="json"),
            "openers": [post["content"].strip() for post in opening],
            "agents": len(config.get("agent_configs") or authors),
            "model": config.get("llm_model"),
        }
        try:
            hint = "Agents act from 8 in the morning, and rounds start at midnight."
            _simulation(result).require_speech("MiroFish", f"{hint} Raise `max_rounds`.")
        except TrialFailed as error:
            with suppress(TrialFailed):
                self._end("close-env")
            raise Refused(str(error)) from None
        return result

    def _ended(self, name: str) -> Data | None:
        state = self.client.read(f"simulation/{name}/run-status")
        if (status := state["runner_status"]) in ("failed", "stopped"):
            said = gist(state.get("error"))
            raise Refused(f"{self.client.name}: the simulation {status}: {said}")
        if status == "completed":
            return state
        # A Reddit-only simulation stays "running" for ever once its rounds are over. The sign
        # that they are is that its environment starts to take interviews.
        waiting = self._optional("simulation/env-status", "POST", json={"simulation_id": name})
        return state if status == "running" and waiting.get("env_alive") else None

    def _optional(self, path: str, method: str = "GET", **request: Any) -> Data:
        """The reply of a route that a server may lack."""
        try:
            return self.client.read(path, method, **request)
        except Forgotten:
            return {}

    def _report(self) -> str:
        client, body = self.client, {"simulation_id": self.done["simulation"]}

        def begin() -> Data | None:
            try:
                reply = client.send("report/generate", json=body)
            except Conflict:  # newer versions report only on a simulation that has been closed
                self._close()
                return None
            return {key: reply.get(key) for key in ("task_id", "report_id")}

        def collect() -> str:
            if task := begun["task_id"]:
                status = body | {"task_id": task}
                client.wait_for_task("the report", "report/generate/status", status)
            if not (text := client.read(f"report/{begun['report_id']}")["markdown_content"]):
                raise Refused(f"{client.name}: the report is empty.")
            return str(text)

        begun = self._step("report task", lambda: client.wait("closing", begin), undo="report task")
        return str(self._step("report", collect, undo="report task"))
