"""Running the real OASIS package in a subprocess, on the study's model.

It has an environment of its own, since its pins, of pandas and more, rule out sharing ours.
"""

import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from filelock import FileLock

from simkit.core.context import Context
from simkit.core.personas import draw_panel
from simkit.engines.simulation import Simulation
from simkit.errors import ModelUnavailable, TrialFailed
from simkit.io.case_records import Stimulus
from simkit.io.threads.oasis import Forum, read_forum
from simkit.llm import Model
from simkit.processes import socket_folder, supervised_process
from simkit.settings import resolve, setting, user_cache

WORKER = Path(__file__).with_name("oasis_worker.py")
SILENCE_SECONDS = 300.0
# Nothing else is passed on, so that no key reaches the engine.
INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR")
# A failed trial keeps no notes, so its counts are read from its error.
SILENT = re.compile(r"(?P<acted>\d+) of (?P<agents>\d+) agents acted")

CAVEAT = (
    "OASIS comments have no parent, so its threads are flat by construction. Its agents act "
    "through tool calls, and a model that makes none is held to a schema of the valid ones."
)

VERSION = "0.2.5"
# camel-ai sets no upper bound on mcp, and cannot be imported with version 2.
REQUIREMENTS = (f"camel-oasis=={VERSION}", "mcp<2")
# On Linux, plain `torch` is a CUDA build of several GB, and a Reddit simulation never uses it.
CPU_TORCH = (
    ["torch==2.13.0+cpu"],
    ["--retries", "1", "torch", "--index-url", "https://download.pytorch.org/whl/cpu"],
)


def check(model: Model) -> None:
    python()


def simulate(
    stimulus: Stimulus,
    context: Context,
    agents: int,
    rounds: int,
    enough: int | None = None,
    *,
    comment_first: bool = False,
) -> Simulation:
    """Posts the stimulus, and gives each persona a turn a round, or until `enough` comments.

    With `comment_first`, commenting is the only action on offer in an agent's first turn.
    """
    check(context.model)
    personas = list(map(str, draw_panel(stimulus.audience, agents, context)))
    job = {
        "post": f"{stimulus.title}\n\n{stimulus.text}".strip(),
        "date": f"{stimulus.date or '2025-01-01'}T12:00",
        "personas": personas,
        "rounds": rounds,
        "enough": enough,
        "seed": context.model.seed,
    }
    if comment_first:  # left out otherwise, so that cached simulations are still found
        job["comment_first"] = True
    result = context.model.remembered([VERSION, job], lambda: _run(job, context.model))
    forum = Forum.parse(result["forum"], "OASIS")
    simulation = Simulation(forum, frozenset({forum.posts[0].post_id}), agents)
    context.notes.update(personas=personas, agents_acted=result["acted"])
    simulation.require_speech(
        "OASIS", f"{result['acted']} of {agents} agents acted. Try a larger model."
    )
    return simulation


def participation(trials: Iterable[Any]) -> list[str]:
    """For each predictor on OASIS, the share of its agents who commented or voted.

    Trials that failed because nobody spoke count too, or the share would be too high.
    """
    acted, agents = Counter[str](), Counter[str]()
    for trial in trials:
        if silent := SILENT.search(trial.error):
            acted[trial.predictor] += int(silent["acted"])
            agents[trial.predictor] += int(silent["agents"])
        elif "agents_acted" in trial.notes:
            acted[trial.predictor] += trial.notes["agents_acted"]
            agents[trial.predictor] += len(trial.notes["personas"])
    return [
        f"In {name}, {acted[name]:,} of {count:,} agents ({acted[name] / count:.0%}) "
        "commented or voted."
        for name, count in agents.items()
    ]


def _run(job: dict[str, Any], model: Model) -> dict[str, Any]:
    with socket_folder() as name, socket.socket(socket.AF_UNIX) as listener:
        scratch = Path(name)
        database = scratch / "oasis.db"
        places = {"database": str(database), "socket": str(scratch / "model")}
        (scratch / "job.json").write_text(json.dumps(job | places))
        listener.bind(places["socket"])
        listener.listen(1)
        environment = {key: os.environ[key] for key in INHERITED if key in os.environ}
        environment["OASIS_DB_PATH"] = str(database)
        command = [str(python()), "-I", str(WORKER), "job.json"]
        with supervised_process(command, cwd=scratch, env=environment) as (worker, printed):
            try:
                _answer(listener, worker, model, "comment_first" in job)
                status = worker.wait(SILENCE_SECONDS)
            except (TimeoutError, subprocess.TimeoutExpired):
                silence = f"OASIS was silent for {SILENCE_SECONDS:g} s, and was stopped."
                raise TrialFailed(f"{silence} {_last_line(printed())}".strip()) from None
            if status:
                raise TrialFailed(f"OASIS ended with status {status}: {_last_line(printed())}")
        return {"forum": read_forum(database).model_dump(mode="json"), "acted": _acted(database)}


def _answer(
    listener: socket.socket, worker: "subprocess.Popen[bytes]", model: Model, comment_first: bool
) -> None:
    """Answers the agents' turns until the worker hangs up.

    OASIS would log a model's error and go on as if the agent kept quiet. Here it ends the trial.
    """
    listener.settimeout(0.2)
    deadline, connection = time.monotonic() + SILENCE_SECONDS, None
    while connection is None:
        model.pause()
        if worker.poll() is not None:
            return
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            if time.monotonic() > deadline:
                raise
    connection.settimeout(SILENCE_SECONDS)
    started: set[int] = set()
    with connection, connection.makefile("r", encoding="utf-8") as turns:
        for turn in map(json.loads, turns):
            tools = turn["tools"]
            if comment_first and turn["agent"] not in started:
                tools = [tool for tool in tools if tool["function"]["name"] == "create_comment"]
            started.add(turn["agent"])
            reply = model.agent(turn["agent"]).act(turn["messages"], tools)
            answer = json.dumps({"text": reply.text, "tool_calls": reply.tool_calls})
            connection.sendall(f"{answer}\n".encode())


def _last_line(text: str) -> str:
    return text.rpartition("\n")[2][:400]


def _acted(database: Path) -> int:
    """The agents for whom the platform recorded a comment or a vote."""
    query = "SELECT COUNT(DISTINCT user_id) FROM trace WHERE action LIKE '%like%' OR action = ?"
    with closing(sqlite3.connect(database)) as connection:
        return int(connection.execute(query, ("create_comment",)).fetchone()[0])


def folder() -> Path:
    """Under `SIMKIT_ENGINES`, or else in the user's cache."""
    return resolve(setting("SIMKIT_ENGINES") or user_cache() / "engines").absolute() / "oasis"


def _mark() -> Path:
    return folder() / "simkit-installed.txt"


def _installed() -> bool:
    whole = _mark().is_file() and (folder() / "bin" / "python").exists()
    return whole and _mark().read_text() == "\n".join(REQUIREMENTS)


def python() -> Path:
    """The interpreter that can import OASIS."""
    if not _installed():
        raise ModelUnavailable("OASIS is not installed. Run `simkit engines install oasis`.")
    return folder() / "bin" / "python"


def install(tell: Callable[[str], object] = print) -> Path:
    """Builds the environment, unless it is whole already. An interrupted build is continued."""
    try:
        folder().parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder().with_suffix(".lock")):
            if not _installed():
                tell(f"Installing OASIS {VERSION} in {folder()}. This takes a few minutes.")
                _build()
    except OSError as error:
        raise ModelUnavailable(
            f"{folder()}: OASIS cannot be installed there ({error.strerror}). "
            "Set SIMKIT_ENGINES to another folder."
        ) from None
    return folder()


def _build() -> None:
    interpreter = str(folder() / "bin" / "python")
    pip = [interpreter, "-I", "-m", "pip", "install", "--no-compile", "--disable-pip-version-check"]
    if not Path(interpreter).exists() or _failure([interpreter, "-I", "-m", "pip", "--version"]):
        _require(_creator())
    if sys.platform == "linux":
        any(not _failure([*pip, *source]) for source in CPU_TORCH)
    _require([*pip, *REQUIREMENTS])
    _require([interpreter, "-I", "-c", "import oasis"])
    _mark().write_text("\n".join(REQUIREMENTS))


def _creator() -> list[str]:
    """The command that makes an empty environment on Python 3.10 or 3.11."""
    this_python = sys.executable if sys.version_info < (3, 12) else None
    if base := this_python or shutil.which("python3.11") or shutil.which("python3.10"):
        return [base, "-m", "venv", str(folder())]
    for tool in filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))):
        packages = ["-c", "conda-forge", "python=3.11", "pip"]
        return [tool, "create", "-y", "-p", str(folder()), *packages]
    raise ModelUnavailable(
        "OASIS needs Python 3.10 or 3.11. Put python3.11, micromamba or conda on PATH."
    )


def _failure(command: Sequence[str]) -> str:
    """The end of what the command said, if it failed."""
    # Importing OASIS makes a log folder wherever it runs.
    with (
        tempfile.TemporaryDirectory() as scratch,
        supervised_process(command, cwd=scratch) as (process, printed),
    ):
        status = process.wait()
        return (printed()[-600:] or f"exit status {status}") if status else ""


def _require(command: Sequence[str]) -> None:
    if said := _failure(command):
        raise ModelUnavailable(f"Installing OASIS failed. Fix this and run it again:\n{said}")
