"""Running the real OASIS package in a subprocess, on the study's model."""

import json
import os
import re
import socket
import sqlite3
import subprocess
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from simkit.core.context import Context
from simkit.core.personas import draw_panel
from simkit.engines import oasis_install
from simkit.engines.simulation import Simulation
from simkit.errors import TrialFailed
from simkit.io.case_records import Stimulus
from simkit.io.forum import Forum, read_forum
from simkit.llm import Model
from simkit.processes import socket_folder, supervised_process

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


def check(model: Model) -> None:
    oasis_install.python()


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
    result = context.model.remembered(
        [oasis_install.VERSION, job], lambda: _run(job, context.model)
    )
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
    with (
        socket_folder() as name,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        scratch = Path(name)
        database, log = scratch / "oasis.db", scratch / "output"
        places = {"database": str(database), "socket": str(scratch / "model")}
        (scratch / "job.json").write_text(json.dumps(job | places))
        listener.bind(places["socket"])
        listener.listen(1)
        environment = {key: os.environ[key] for key in INHERITED if key in os.environ}
        environment["OASIS_DB_PATH"] = str(database)
        command = [str(oasis_install.python()), "-I", str(WORKER), "job.json"]
        with (
            log.open("wb") as output,
            supervised_process(
                command, cwd=scratch, env=environment, stdout=output, stderr=output
            ) as worker,
        ):
            try:
                _answer(listener, worker, model, "comment_first" in job)
                status = worker.wait(SILENCE_SECONDS)
            except (TimeoutError, subprocess.TimeoutExpired):
                silence = f"OASIS was silent for {SILENCE_SECONDS:g} s, and was stopped."
                raise TrialFailed(f"{silence} {_last_line(log)}".strip()) from None
        if status:
            raise TrialFailed(f"OASIS ended with status {status}: {_last_line(log)}")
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


def _last_line(log: Path) -> str:
    return log.read_text(errors="replace").strip().rpartition("\n")[2][:400]


def _acted(database: Path) -> int:
    """The agents for whom the platform recorded a comment or a vote."""
    query = "SELECT COUNT(DISTINCT user_id) FROM trace WHERE action LIKE '%like%' OR action = ?"
    with closing(sqlite3.connect(database)) as connection:
        return int(connection.execute(query, ("create_comment",)).fetchone()[0])
