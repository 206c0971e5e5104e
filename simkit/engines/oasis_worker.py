"""Runs one OASIS simulation. This script runs in OASIS's environment, and imports no simkit.

Usage: python oasis_worker.py JOB.json
It has no model of its own: each turn goes to the parent as a line of JSON, over a socket.
"""

import asyncio
import itertools
import json
import random
import socket
import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TextIO

import oasis
from camel.models import BaseModelBackend
from camel.models.stub_model import StubTokenCounter
from camel.types import ChatCompletion

ACTIONS = "create_comment like_post dislike_post like_comment dislike_comment do_nothing"


class Parent(BaseModelBackend):
    """One agent's line to the study's model."""

    def __init__(self, agent: int, line: TextIO) -> None:
        super().__init__("simkit")
        self.agent, self.line, self.ids = agent, line, itertools.count()

    @property
    def token_counter(self) -> Any:
        """CAMEL counts only to trim memory, which must not happen unseen."""
        return StubTokenCounter()

    def _run(self, messages: Any, response_format: Any = None, tools: Any = None) -> Any:
        turn = {"agent": self.agent, "messages": messages, "tools": tools}
        print(json.dumps(turn), file=self.line, flush=True)
        reply = json.loads(self.line.readline())
        calls = [
            {
                "id": f"call_{next(self.ids)}",
                "type": "function",
                "function": {"name": call["name"], "arguments": json.dumps(call["arguments"])},
            }
            for call in reply["tool_calls"]
        ]
        message = {"role": "assistant", "content": reply["text"], "tool_calls": calls or None}
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        return ChatCompletion(
            id="", created=0, model="", object="chat.completion", choices=[choice]
        )

    async def _arun(self, messages: Any, response_format: Any = None, tools: Any = None) -> Any:
        return self._run(messages, response_format, tools)


async def simulate(job: dict[str, Any], line: TextIO) -> None:
    random.seed(job["seed"])
    graph = oasis.AgentGraph()
    for number, name in enumerate(["the poster", *job["personas"]]):
        # OASIS's own profile form needs an age, a gender, a country and a Myers-Briggs type.
        # Our personas have none, so the description goes where its prompt puts the name.
        user = oasis.UserInfo(f"u{number}", f"u{number} ({name})", name, recsys_type="reddit")
        agent = oasis.SocialAgent(
            agent_id=number,
            user_info=user,
            model=Parent(number, line),
            agent_graph=graph,
            available_actions=list(map(oasis.ActionType, ACTIONS.split())),
        )
        agent.step_timeout = None  # the parent keeps the deadlines
        graph.add_agent(agent)

    # Agents act one at a time, on a clock that counts events, so that a seed gives one outcome.
    world = oasis.make(
        agent_graph=graph,
        platform=oasis.DefaultPlatformType.REDDIT,
        database_path=job["database"],
        semaphore=1,
    )
    start, ticks = datetime.fromisoformat(job["date"]), itertools.count()
    world.platform.sandbox_clock.time_transfer = lambda *_: (
        start + timedelta(seconds=next(ticks), microseconds=1)
    )
    await world.reset()
    poster, *crowd = (agent for _, agent in graph.get_agents())
    opening = oasis.ManualAction(oasis.ActionType.CREATE_POST, {"content": job["post"]})
    await world.step({poster: opening})
    for _ in range(job["rounds"]):
        random.shuffle(crowd)
        await world.step({agent: oasis.LLMAction() for agent in crowd})
        (written,) = world.platform.db.execute("SELECT COUNT(*) FROM comment").fetchone()
        if job["enough"] and written >= job["enough"]:
            break
    await world.close()


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(given["socket"])
        asyncio.run(simulate(given, connection.makefile("rw", encoding="utf-8")))
