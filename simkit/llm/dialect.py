"""The optional fields of a chat request, and learning which of them an endpoint takes.

Each option has steps, from all that we want down to nothing. A refusal is never judged by its
words alone: a lower step is kept only if the same request then succeeds.
"""

import re
import threading
from collections.abc import Callable, Mapping
from typing import Any

from simkit.llm.backend import TOP_P, Request, ToolRequest
from simkit.privacy import redacted

LEAST_TOKENS = 16

# For each option, what its steps below the first go without. Those that matter most come first.
STEPS = {
    "limit": ["", "", "token limit"],
    "temperature": ["temperature"],
    "seed": ["seed"],
    "logprobs": ["more than five log-probabilities", "log-probabilities"],
    "format": ["JSON schema", "JSON mode"],
    "stop": [""],
    "top_p": ["top_p"],
}
_NAMED_BY = {"limit": r"max_\w*tokens", "format": "response_?format|json_schema|json_object"}

Steps = Mapping[str, int]


def fields_of(request: Request, steps: Steps) -> dict[str, dict[str, Any]]:
    """For each option, the fields that it adds to the request at its step."""
    roomy, schema = max(request.max_tokens, LEAST_TOKENS), request.schema
    limits = [{"max_tokens": request.max_tokens}, {"max_completion_tokens": roomy}]
    formats = [
        {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}},
        {"type": "json_object"},
    ]
    offers: dict[str, list[Any]] = {
        "limit": [*limits, {"max_tokens": roomy}],
        "temperature": [{"temperature": request.temperature}],
        "seed": [{"seed": request.seed}],
        "logprobs": [{"logprobs": True, "top_logprobs": n} for n in (20, 5) if request.logprobs],
        "format": [{"response_format": each} for each in formats if schema],
        "stop": [{"stop": list(request.stop)}] if request.stop else [],
        "top_p": [{"top_p": TOP_P}],
    }
    return {name: own[steps[name]] for name, own in offers.items() if steps[name] < len(own)}


def body_of(request: Request, steps: Steps) -> dict[str, Any]:
    """The request's JSON, except for the model's name."""
    prompt = request.prompt_with_schema if steps["format"] else request.prompt
    body: dict[str, Any] = {"messages": [{"role": "user", "content": prompt}]}
    if isinstance(request, ToolRequest):
        body = {"messages": request.messages, "tools": request.tools}
    body["messages"] = redacted(body["messages"])
    for fields in fields_of(request, steps).values():
        body |= fields
    return body


def dropped(request: Request, steps: Steps) -> tuple[str, ...]:
    """What this request asks for, and goes without at those steps."""
    wanted = fields_of(request, dict.fromkeys(STEPS, 0))
    return tuple(filter(None, (STEPS[name][steps[name] - 1] for name in wanted if steps[name])))


class Dialect:
    """The steps at which one endpoint has been found to work."""

    def __init__(self) -> None:
        self.steps = dict.fromkeys(STEPS, 0)
        self.learning = threading.Lock()

    def learn(
        self, request: Request, refusal: str, attempt: Callable[[Steps], str | None]
    ) -> Steps | None:
        """The highest steps at which a refused request succeeds, if there are any.

        `attempt(steps)` sends it, and returns the words of its refusal, or None if it succeeded.
        """
        steps, certain = dict(self.steps), set()
        said: str | None = refusal
        while said is not None:
            if not (used := list(fields_of(request, steps))):
                return None
            named = [name for name in used if re.search(_NAMED_BY.get(name, name), said, re.I)]
            if len(named) == 1:
                steps[named[0]] += 1
                certain.add(named[0])
            else:
                steps |= {name: len(STEPS[name]) for name in used}
                certain -= set(used)
            said = attempt(steps)
        # The words may name a field that was not at fault, so only a lone suspect is taken as so.
        lowered = [name for name in STEPS if steps[name] > self.steps[name]]
        for name in [] if len(lowered) == 1 and certain else lowered:
            higher = (steps | {name: step} for step in range(self.steps[name], steps[name]))
            steps = next((each for each in higher if attempt(each) is None), steps)
        return steps
