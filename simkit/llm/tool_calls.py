"""Tool calls from a model that cannot make them: it fills a schema that allows only valid ones."""

import json
from dataclasses import replace
from typing import Any

from simkit.llm.backend import Reply, Request, ToolRequest
from simkit.llm.replies import Unusable, json_of

MOST_CALLS = 2

ASK = """\
You act by calling these tools:
{tools}

{conversation}

Reply in JSON, with one or two tool calls under "calls". Each has a "name" and its "arguments"."""


def constrained(request: ToolRequest) -> Request:
    """The same turn as one prompt, whose reply must be calls of the tools on offer."""
    tools = [tool["function"] for tool in request.tools]
    calls = {"anyOf": [_call_schema(tool) for tool in tools]}
    listed = {"type": "array", "items": calls, "minItems": 1, "maxItems": MOST_CALLS}
    prompt = ASK.format(
        tools="\n".join(map(_described, tools)),
        conversation="\n\n".join(map(_said, request.messages)),
    )
    schema = _object({"calls": listed})
    return Request(prompt, request.max_tokens, request.temperature, request.seed, schema=schema)


def calls_of(reply: Reply, request: ToolRequest) -> Reply:
    """The reply to `constrained(request)`, as if the model had called those tools."""
    names = [tool["function"]["name"] for tool in request.tools]
    calls = json_of(reply).get("calls")
    if not (calls and isinstance(calls, list) and all(_is_call(call, names) for call in calls)):
        raise Unusable(f"the reply calls none of the tools: {reply.text[:80]!r}")
    return replace(reply, text="", tool_calls=calls)


def _is_call(call: Any, names: list[str]) -> bool:
    match call:
        case {"name": name, "arguments": dict()}:
            return name in names
    return False


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _arguments(tool: dict[str, Any]) -> dict[str, Any]:
    return tool.get("parameters", {}).get("properties", {})


def _call_schema(tool: dict[str, Any]) -> dict[str, Any]:
    return _object({"name": {"const": tool["name"]}, "arguments": _object(_arguments(tool))})


def _described(tool: dict[str, Any]) -> str:
    """Its first sentence only: the rest tells programmers what it returns."""
    summary = " ".join(tool.get("description", "").partition(".")[0].split())
    return f"- {tool['name']}({', '.join(_arguments(tool))}): {summary}."


def _said(message: dict[str, Any]) -> str:
    calls = [call["function"] for call in message.get("tool_calls") or []]
    made = [f"You called {call['name']} with {call['arguments']}." for call in calls]
    text = message.get("content") or ""
    text = text if isinstance(text, str) else json.dumps(text)
    return "\n".join([f"Result: {text}" if message["role"] == "tool" else text, *made]).strip()
