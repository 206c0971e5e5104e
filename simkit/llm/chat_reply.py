"""Reading the answer of an OpenAI-compatible endpoint."""

import json
import re
from contextlib import suppress
from typing import Any

import httpx

from simkit.errors import TrialFailed
from simkit.llm.backend import Reply, Request

FILTERED = "The endpoint's content filter stopped the request or its reply."
# Values of `finish_reason` by which OpenRouter, Mistral and DeepSeek say that they broke off.
UNFINISHED = ("error", "insufficient_system_resource", "aborted")


def unmasked(response: httpx.Response) -> httpx.Response:
    """The response or, where a success holds an error, that error under the status that it means.

    An error with no status of its own counts as a 500, which may or may not pass.
    """
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        answer = response.json() if response.is_success else {}
        choice = (answer.get("choices") or [{}])[0]
        if error := choice.get("error") or answer.get("error"):
            code = re.fullmatch(r"[45]\d\d", str(isinstance(error, dict) and error.get("code")))
            return httpx.Response(int(code[0]) if code else 500, json={"error": error})
        if choice.get("finish_reason") in UNFINISHED:
            return httpx.Response(503, json={"finish_reason": choice["finish_reason"]})
    return response


def read_reply(answer: Any, request: Request, seconds: float) -> Reply:
    """Raises `TrialFailed` for a refusal, and a built-in error for what is not a chat reply."""
    choice, usage = answer["choices"][0], answer.get("usage") or {}
    if choice.get("finish_reason") == "content_filter":
        raise TrialFailed(FILTERED)
    message = choice["message"]
    content = message.get("content") or ""
    parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
    if refusal := message.get("refusal") or "".join(part.get("refusal") or "" for part in parts):
        raise TrialFailed(f"The model refused: {refusal[:300]}")
    text = "".join(part["text"] for part in parts if part.get("type", "text") == "text")
    prompt, shown = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    hidden = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    # Some services count reasoning among the completion's tokens, and some only in the total.
    output = max(shown, hidden, (usage.get("total_tokens") or 0) - prompt)
    cut = choice.get("finish_reason") == "length"
    signs = [hidden, output > shown, message.get("reasoning"), message.get("reasoning_content")]
    signs += [part.get("type") in ("thinking", "reasoning") for part in parts]
    first = ((choice.get("logprobs") or {}).get("content") or [{}])[0]
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return Reply(
        text=text,
        prompt_tokens=prompt,
        output_tokens=output,
        seconds=seconds,
        cut=cut,
        thought=any(signs) or (cut and not text and not request.logprobs),
        logprobs=[(each["token"], each["logprob"]) for each in first.get("top_logprobs") or []],
        tool_calls=_whole_calls(message.get("tool_calls") or []),
        model=str(answer.get("model") or ""),
        cached_tokens=min(cached or usage.get("prompt_cache_hit_tokens") or 0, prompt),
    )


def _whole_calls(calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The tool calls, without any whose arguments a token limit left as broken JSON."""
    whole = []
    for function in (call["function"] for call in calls):
        with suppress(ValueError):
            arguments = json.loads(function["arguments"] or "{}")
            whole.append({"name": function["name"], "arguments": arguments})
    return whole
