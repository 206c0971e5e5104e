"""`ollama/NAME`: a model on an Ollama server, or on a private one that ends with this process."""

import json
import os
import shutil
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
import ollama

from simkit.errors import ModelUnavailable, TrialFailed, suggest
from simkit.llm.backend import (
    HELLO,
    THINKING_TOKENS,
    TOP_K,
    TOP_P,
    Backend,
    ModelInfo,
    Reply,
    Request,
    ToolRequest,
)
from simkit.llm.replies import reasoned, until_stop
from simkit.llm.retries import (
    Retries,
    answers,
    client_terms,
    is_local,
    raise_if_busy,
    without_secrets,
)
from simkit.privacy import redacted
from simkit.processes import supervised_process
from simkit.settings import setting

DEFAULT_PORT = 11434
START_TIMEOUT = 60

MAX_LOGPROBS = 20


def ollama_program() -> str | None:
    """The `ollama` beside this Python, else the one on PATH."""
    beside = shutil.which("ollama", path=Path(sys.executable).parent)
    return beside or shutil.which("ollama")


def configured_url(host: str | None = None) -> str:
    """`host` or `OLLAMA_HOST` as a URL, without any `/api` or `/v1` that was pasted with it."""
    where = "hosts: an entry" if host else "OLLAMA_HOST"
    host = (host or setting("OLLAMA_HOST") or "127.0.0.1").rstrip("/")
    host = host.removesuffix("/api").removesuffix("/v1")
    try:
        if "://" in host:
            return str(httpx.URL(host))
        if host == "ollama.com":
            return "https://ollama.com"
        url = httpx.URL(f"http://{host}")
        return str(url.copy_with(host=url.host or "127.0.0.1", port=url.port or DEFAULT_PORT))
    except httpx.InvalidURL:
        raise ModelUnavailable(f"{where} is not an address. Write it as host:port.") from None


@contextmanager
def ollama_server() -> Iterator[str]:
    """The URL of the configured server or, if none runs on this machine, of a private one."""
    url = configured_url()
    if answers(url):
        yield url
    elif is_local(url) and ollama_program():
        with private_server() as private:
            yield private
    else:
        fix = "Start it there" if not is_local(url) else "Install Ollama (ollama.com)"
        raise ModelUnavailable(
            f"No Ollama server answers at {without_secrets(url)}. {fix}, correct OLLAMA_HOST, "
            "or choose another model."
        )


@contextmanager
def private_server(models: Path | None = None) -> Iterator[str]:
    """Serves on a free loopback port, so that stopping it never disturbs another run."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = os.environ | {"OLLAMA_HOST": address, "OLLAMA_NOPRUNE": "1"}
    if folder := models or setting("OLLAMA_MODELS"):
        environment["OLLAMA_MODELS"] = str(folder)
    command = [ollama_program() or "ollama", "serve"]
    with supervised_process(command, env=environment) as (server, printed):
        deadline = time.monotonic() + START_TIMEOUT
        while not answers(f"http://{address}"):
            if server.poll() is not None or time.monotonic() > deadline:
                said = printed().rpartition("\n")[2]
                raise ModelUnavailable(f"Ollama did not start: {said[:300]}. Try `ollama serve`.")
            time.sleep(0.1)
        yield f"http://{address}"


class _Client(ollama.Client):
    def strict_chat(self, **body: Any) -> ollama.ChatResponse:
        """`chat()` cannot send the two fields that stop Ollama cutting a long prompt silently."""
        body |= {"stream": False, "truncate": False, "shift": False}
        return self._request(ollama.ChatResponse, "POST", "/api/chat", json=body)


class OllamaBackend(Backend):
    """Starts an installed server if none runs, unless given a `host`, and stops what it started."""

    calls_tools = True

    def __init__(
        self, name: str, *, timeout: float, context_tokens: int, host: str | None = None
    ) -> None:
        self.name, self._host = name, host
        self.context_tokens = context_tokens
        if (slots := setting("OLLAMA_NUM_PARALLEL") or "").isdecimal():
            self.concurrency = max(int(slots), 1)
        with ExitStack() as stack:
            self.url = configured_url(host) if host else stack.enter_context(ollama_server())
            self._server = f"Ollama at {without_secrets(self.url)}"
            self._retried = Retries(self._server)
            self._client = _Client(self.url, **client_terms(self.url, timeout, raise_if_busy))
            stack.callback(self._client.close)
            self.info = self._describe()
            self._started = stack.pop_all()

    def _describe(self) -> ModelInfo:
        try:
            listing, _ = self._retried(self._client.list)
            digests = {str(model.model).lower(): str(model.digest) for model in listing.models}
            digest = digests.get(self.name.lower()) or digests.get(f"{self.name.lower()}:latest")
            if digest is None:
                raise ModelUnavailable(self._missing(list(digests)))
            shown, _ = self._retried(lambda: self._client.show(self.name))
        except (ollama.ResponseError, TrialFailed, ValueError) as error:
            raise ModelUnavailable(
                f"{self._server} did not describe its models: {str(error)[:300]}. "
                "Check the server and OLLAMA_HOST."
            ) from None
        self._thinks = "thinking" in (shown.capabilities or [])
        self._has_levels = (shown.details and shown.details.family) in ("gptoss", "gpt-oss")
        self.calls_tools = "tools" in (shown.capabilities or ["tools"])
        parameters = (shown.modelinfo or {}).get("general.parameter_count")
        return ModelInfo(f"ollama/{self.name}", digest, parameters)

    def _missing(self, installed: list[str]) -> str:
        hint = f" {suggest(self.name, installed)}" if installed else ""
        if self.url == configured_url(self._host):
            return (
                f"{self._server} has no model '{self.name}'. Run `ollama pull {self.name}`.{hint}"
            )
        return (
            f"No Ollama server answers at {without_secrets(configured_url())}, and the one that "
            f"simkit started has no model '{self.name}'. Run `ollama serve`, then "
            f"`ollama pull {self.name}`, or correct OLLAMA_HOST.{hint}"
        )

    @cached_property
    def _must_think(self) -> bool:
        """Whether it reasons though told not to, as qwen3:4b does.

        Only a closing tag sets that reasoning apart, so a short reply cannot show it.
        """
        reply = self._chat(replace(HELLO, max_tokens=THINKING_TOKENS), think=False)
        return reasoned(reply) or reply.cut

    def complete(self, request: Request) -> Reply:
        # gpt-oss cannot be told not to think, and others lose their schema if they are.
        if self._has_levels:
            return self._chat(request, "low")
        return self._chat(request, self._thinks and (bool(request.schema) or self._must_think))

    def _chat(self, request: Request, think: bool | str) -> Reply:
        prompt = request.prompt_with_schema if think else request.prompt
        body: dict[str, Any] = {
            "model": self.name,
            "messages": [{"role": "user", "content": prompt}],
            "think": think,
            "options": {
                "num_ctx": self.context_tokens,
                "num_predict": request.max_tokens + (THINKING_TOKENS if think else 0),
                "temperature": request.temperature,
                "seed": request.seed,
                "top_k": TOP_K,
                "top_p": TOP_P,
                "repeat_penalty": 1.0,
            },
        }
        if isinstance(request, ToolRequest):
            body |= {"messages": list(map(_native, request.messages)), "tools": request.tools}
        body["messages"] = redacted(body["messages"])
        if request.stop and not think:
            body["options"]["stop"] = list(request.stop)
        if request.schema:
            body["format"] = request.schema
        if request.logprobs and not think:
            body |= {"logprobs": True, "top_logprobs": MAX_LOGPROBS}
        try:
            answer, seconds = self._retried(lambda: self._client.strict_chat(**body))
        except ollama.ResponseError as error:
            raise self._refusal(error) from None
        except ValueError:
            raise TrialFailed(f"{self._server} sent a reply that is not a chat reply.") from None
        first = (answer.logprobs[0].top_logprobs or []) if answer.logprobs else []
        return Reply(
            text=until_stop(answer.message.content or "", request.stop if think else ()),
            prompt_tokens=answer.prompt_eval_count or 0,
            output_tokens=answer.eval_count or 0,
            seconds=seconds,
            cut=answer.done_reason == "length",
            thought=bool(answer.message.thinking),
            logprobs=[(entry.token, entry.logprob) for entry in first],
            tool_calls=[call.function.model_dump() for call in answer.message.tool_calls or []],
        )

    def _refusal(self, error: ollama.ResponseError) -> Exception:
        if error.status_code == 404:
            return ModelUnavailable(self._missing([]))
        if "does not support tools" in error.error:
            return ModelUnavailable(
                f"ollama/{self.name} cannot call tools, which OASIS agents act by. "
                "Choose a model that can, such as qwen2.5:7b."
            )
        if "context length" in error.error:
            return TrialFailed(
                f"The prompt is longer than the context of {self.context_tokens} tokens. "
                "Raise `context_tokens`, or shorten the text."
            )
        return TrialFailed(f"{self._server}: HTTP {error.status_code}: {error.error[:300]}")

    def close(self) -> None:
        self._started.close()


def _native(message: dict[str, Any]) -> dict[str, Any]:
    """Ollama takes a call's arguments as an object, where OpenAI's form has JSON text."""
    calls = [
        {"function": call["function"] | {"arguments": json.loads(call["function"]["arguments"])}}
        for call in message.get("tool_calls") or []
    ]
    return message | {"tool_calls": calls}
