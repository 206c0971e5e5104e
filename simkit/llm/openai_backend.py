"""`openai/NAME`: a model behind any OpenAI-compatible endpoint."""

import hashlib
import re
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import httpx

from simkit.errors import ModelUnavailable, SimkitError, TrialFailed, suggest
from simkit.llm import dialect
from simkit.llm.backend import HELLO, THINKING_TOKENS, Backend, ModelInfo, Reply, Request
from simkit.llm.dialect import FILTERED, Endpoint, read_reply, unmasked
from simkit.llm.replies import add_cost, reasoned, until_stop
from simkit.llm.retries import (
    BUSY_TRIES,
    Flight,
    Retries,
    answers,
    client_terms,
    is_local,
    raise_if_busy,
    without_secrets,
)

HOSTED_CONCURRENCY = 4
# Ollama keeps a prompt's first few tokens when it cuts the rest to half the context.
NEAR_HALF = 64

_NO_CREDIT = re.compile(r"insufficient.(quota|balance|credit|funds)|credit balance", re.I)
_BAD_KEY = re.compile(
    r"api.key.(is )?(not.valid|invalid|expired)|(invalid|incorrect).api.key", re.I
)
_FILTER = re.compile(r"content_filter|content_policy|ResponsibleAIPolicy|flagged_input")


class _Client(httpx.Client):
    """It keeps no cookies, which no request sends, and which are slow to read."""

    cookies: Any = SimpleNamespace(extract_cookies=lambda response: None)


class OpenAIBackend(Backend):
    """Uses `OPENAI_BASE_URL` and, if it is set, `OPENAI_API_KEY`. With no name it only connects."""

    calls_tools = True

    def __init__(self, name: str | None, *, timeout: float, service: str = "openai") -> None:
        self.name = name = name or ""
        self._endpoint = endpoint = Endpoint.of(service, name)
        self.url, self.server = endpoint.url, f"The endpoint {without_secrets(endpoint.url)}"
        self._dialect, self._takes_limit = dialect.Dialect(), False
        self._room, self._opening = 0, list[Reply]()
        self._retried = Retries(self.server)
        self._parsed = cache(partial(httpx.URL, params=endpoint.query))
        terms = client_terms(self.url, timeout)
        verify = httpx.create_ssl_context(trust_env=terms["trust_env"])
        self._new_client = partial(_Client, headers=endpoint.headers, verify=verify, **terms)
        # A client for each request in flight is far quicker than one client's large pool.
        self._idle: list[httpx.Client] = []
        self._flight = Flight(self.concurrency if is_local(self.url) else HOSTED_CONCURRENCY)
        self.concurrency = int(self._flight.size)
        try:
            self._check_model()
        except SimkitError as error:
            self.close()
            raise ModelUnavailable(str(error)) from None
        self.info = info_of(service, name, self.url)

    def _request(self, method: str, url: str, body: object = None) -> httpx.Response:
        try:
            client = self._idle.pop()
        except IndexError:
            client = self._new_client()
        try:
            terms: Any = {"json": body, "headers": client.headers}
            return client.send(httpx.Request(method, self._parsed(url), **terms))
        finally:
            self._idle.append(client)

    def _check_model(self) -> None:
        """Finds the model in the endpoint's list or, where that fails, has it answer once."""
        address = f"{self._endpoint.prefix}_BASE_URL"
        if not answers(self.url):
            raise ModelUnavailable(
                f"{self.server} does not answer. Start the server, or correct {address}."
            )
        response, _ = self._retried(lambda: self._request("GET", f"{self.url}/models"))
        served = []
        with suppress(ValueError, KeyError, TypeError):
            served = [model["id"] for model in response.json()["data"]]
        if not served and self.url.endswith("/api"):
            root = without_secrets(self.url).removesuffix("/api")
            raise ModelUnavailable(
                f"{self.server} lists no models. Did you mean {address}={root}/v1?"
            )
        if not self.name or {self.name, f"{self.name}:latest", f"models/{self.name}"} & set(served):
            return
        unknown = f"{self.server} has no model '{self.name}'. {suggest(self.name, served)}"
        if served and not self._endpoint.is_deployment:
            # Azure lists base models, and serves deployments. A server that answers to any name
            # would pass a misspelt one off as its own model.
            body = {"model": "no-such-model", **dialect.body_of(HELLO, self._dialect.steps)}
            if self._post(body)[0].is_success:
                raise ModelUnavailable(unknown)
            self._opening.append(Reply(""))
        try:
            self._opening.append(self.complete(HELLO))
        except SimkitError as error:
            raise ModelUnavailable(f"{unknown} {error}" if served else str(error)) from None

    def _post(self, body: object) -> tuple[httpx.Response, float, int]:
        """The response, its seconds and the requests that it took. Raises if none can succeed."""
        statuses: list[int] = []

        def send() -> httpx.Response:
            response = unmasked(self._request("POST", f"{self.url}/chat/completions", body))
            statuses.append(status := response.status_code)
            # This comes first, because a filter's message may quote the prompt.
            if _FILTER.search(said := "" if response.is_success else response.text):
                raise TrialFailed(FILTERED)
            if status == 402 or _NO_CREDIT.search(said):
                raise ModelUnavailable(
                    f"{self._said(response)} The account has no quota or credit left. Add some, "
                    "and run again: finished calls are cached."
                )
            if status == 401 or _BAD_KEY.search(said):
                raise ModelUnavailable(self._bad_key)
            # Some servers refuse a field with a 500. Only one that never varies may be a refusal.
            if statuses != [500] * BUSY_TRIES:
                raise_if_busy(response)
            return response

        try:
            return *self._retried(send, self._flight.place), len(statuses)
        except TrialFailed as error:
            raise TrialFailed(self._endpoint.redacted(str(error))) from None

    @property
    def _bad_key(self) -> str:
        return f"{self.server} refused the key. Check {self._endpoint.prefix}_API_KEY."

    def _said(self, response: httpx.Response) -> str:
        said = self._endpoint.redacted(response.text)
        return f"{self.server}: HTTP {response.status_code}: {said}"

    def complete(self, request: Request) -> Reply:
        request = replace(request, max_tokens=request.max_tokens + self._room)
        tried: list[Reply] = []
        refusals: list[httpx.Response] = []
        accepted: dict[tuple[int, ...], Reply] = {}

        def attempt(steps: dialect.Steps) -> str | None:
            body = {"model": self.name, **dialect.body_of(request, steps)}
            response, seconds, count = self._post(body)
            if reply := self._reply(request, response, seconds):
                accepted[tuple(steps.values())] = reply
            else:
                refusals.append(response)
            tried.append(replace(reply or Reply(""), requests=count))
            # An outage may end at any moment, so its words are no evidence against a field.
            return None if reply else "" if response.is_server_error else response.text

        steps = self._dialect.steps
        if (refusal := attempt(steps)) is not None:
            with self._dialect.learning:
                # Another thread may have learned the cause meanwhile.
                if steps != (steps := self._dialect.steps):
                    refusal = attempt(steps)
                if refusal is not None:
                    learned = self._dialect.learn(request, refusal, attempt)
                    steps = self._learned(request, learned, refusals)
        self._takes_limit |= "limit" in dialect.fields_of(request, steps)
        reply = accepted[tuple(steps.values())]
        self._flight.answered(request.max_tokens, reply.seconds)
        self.concurrency = int(self._flight.size)
        if reply.cut and reasoned(reply):
            self._room = THINKING_TOKENS
        with suppress(IndexError):
            while True:
                tried.append(self._opening.pop())
        reply = replace(reply, text=until_stop(reply.text, request.stop))
        return add_cost(replace(reply, dropped=dialect.dropped(request, steps)), tried)

    def _learned(
        self, request: Request, steps: dialect.Steps | None, refusals: list[httpx.Response]
    ) -> dict[str, int]:
        if steps is None:
            said, prefix = self._said(refusals[0]), self._endpoint.prefix
            # A 403 may be about one prompt. It is about the key if a greeting gets it too.
            if refusals[-1].status_code == 403 and request.prompt == HELLO.prompt:
                raise ModelUnavailable(f"{self._bad_key} {said}")
            if refusals[-1].status_code in (404, 405):
                raise ModelUnavailable(f"{said} Check the model's name and {prefix}_BASE_URL.")
            raise TrialFailed(said)
        # A limit that has been taken before was refused for the length of this one prompt.
        kept = {"limit": self._dialect.steps["limit"]}
        unlimited = steps["limit"] == len(dialect.STEPS["limit"])
        self._dialect.steps = dict(steps) | (kept if unlimited and self._takes_limit else {})
        return dict(steps)

    def _reply(self, request: Request, response: httpx.Response, seconds: float) -> Reply | None:
        """The reply, or None if the endpoint refused the request."""
        if not response.is_success:
            return None
        try:
            reply = read_reply(answer := response.json(), request, seconds)
        except (ValueError, LookupError, TypeError, AttributeError):
            said = self._endpoint.redacted(response.text)
            raise TrialFailed(f"{self.server} sent no chat reply: {said}") from None
        if answer.get("system_fingerprint") == "fp_ollama":
            self._check_not_cut(request, reply)
        return reply

    def _check_not_cut(self, request: Request, reply: Reply) -> None:
        """Raises if Ollama's /v1 cut the prompt, which it cannot be told not to do."""
        address = f"{self.url.removesuffix('/v1')}/api/ps"
        response, _ = self._retried(lambda: self._request("GET", address))
        for loaded in response.json().get("models", []) if response.is_success else []:
            window = loaded.get("context_length")
            ours = loaded.get("name") in (self.name, f"{self.name}:latest")
            if ours and window and self._was_cut(request, reply, window):
                raise TrialFailed(
                    f"{self.server} cut the prompt to fit its context of {window} tokens. "
                    f"Use ollama/{self.name} with a larger `context_tokens`."
                )

    def _was_cut(self, request: Request, reply: Reply, window: int) -> bool:
        """Older versions fill the context, and newer ones half of it.

        A whole prompt may be that long too, but then its count of tokens grows with its text.
        """
        if abs(reply.prompt_tokens - window / 2) <= NEAR_HALF:
            longer = dialect.body_of(Request(f"{request.prompt} Go on.", 1), self._dialect.steps)
            usage = self._post({"model": self.name, **longer})[0].json().get("usage") or {}
            if usage.get("prompt_tokens") == reply.prompt_tokens:
                return True
        return reply.prompt_tokens + reply.output_tokens > window

    def close(self) -> None:
        for client in self._idle:
            client.close()


def info_of(service: str, name: str, url: str) -> ModelInfo:
    """The API has no digest, so the address and the name stand in for one."""
    digest = hashlib.sha256(f"{without_secrets(url)} {name}".encode()).hexdigest()
    return ModelInfo(f"{service}/{name}", digest, _size_in_name(name))


def _size_in_name(name: str) -> int | None:
    """The parameter count in a name such as `qwen2.5:1.5b` or `SmolLM2-360M-Instruct`."""
    size = re.search(r"(?:^|[-_:/])(\d+(?:\.\d+)?)([bm])(?![a-z])", name.lower())
    return int(float(size[1]) * {"b": 1e9, "m": 1e6}[size[2]]) if size else None
