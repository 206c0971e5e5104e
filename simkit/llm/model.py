"""The one model interface: write text, choose among options, fill a schema."""

import json
import math
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from simkit.errors import (
    AwaitingBatch,
    CacheMiss,
    CapReached,
    InputError,
    ModelUnavailable,
    TrialFailed,
)
from simkit.llm import replies
from simkit.llm.backend import (
    Backend,
    Continuation,
    ModelInfo,
    Prefilled,
    Reply,
    Request,
    Samples,
    ToolRequest,
)
from simkit.llm.cache import Cache, cache_key
from simkit.llm.source import FREE, Meter, Price, Source
from simkit.seeds import derive_seed

P = TypeVar("P")
T = TypeVar("T")
AGENTS_AT_ONCE = 16
SAMPLES = 16
LABEL_TOKENS = 4
SAMPLED = "choose_by_name"
GO_ON = "Continue this text from where it stops. Reply with the continuation only.\n\n"


def gathered(work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """As `map`, but all ask before any awaits its batch file, so that one round serves them."""
    results, awaited = [], None
    for each in zip(*arguments, strict=True):
        try:
            results.append(work(*each))
        except AwaitingBatch as error:
            awaited = error
    if awaited:
        raise awaited
    return results


class Activity:
    """One trial's use of its models. Once it is `abandoned`, it can spend no more.

    `capped` says that a cap refused one of its calls, even if its predictor caught that.
    """

    def __init__(self) -> None:
        self.abandoned = self.capped = False
        self._calls, self._since, self._lock = 0, time.monotonic(), threading.Lock()

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Surrounds a wait for a model, which has time limits of its own."""
        if self.abandoned:
            raise TrialFailed("The trial has been abandoned.")
        self._count(1)
        try:
            yield
        except CapReached:
            self.capped = True
            raise
        finally:
            self._count(-1)

    def _count(self, change: int) -> None:
        with self._lock:
            self._calls, self._since = self._calls + change, time.monotonic()

    @property
    def idle(self) -> float:
        """The seconds since it began, or last waited for a model."""
        with self._lock:
            return 0.0 if self._calls else time.monotonic() - self._since


@dataclass(frozen=True)
class Call:
    """One question and its answer. Tokens and seconds are what it cost when it was first asked."""

    agent: str
    verb: str
    prompt: str
    reply: str
    prompt_tokens: int
    output_tokens: int
    seconds: float
    sent: int
    cut: bool
    error: str
    cached_tokens: int = 0


class Model:
    """A seeded, cached language model that keeps a list of its `calls`.

    Asking the same thing twice gives two separate draws. The seeds of both depend only on this
    model's seed, so a rerun finds both in the cache.

    Attributes:
        samples: How many answers `choose` draws where log-probabilities do not serve.
        use_logprobs: Set it to False to draw them always.
        overheads: The calls that showed it to give none, which belong to no trial.
    """

    samples, use_logprobs = SAMPLES, True

    def __init__(
        self,
        backend: Backend,
        cache: Cache | None = None,
        seed: int = 0,
        token_cap: int | None = None,
    ) -> None:
        self.seed = seed
        self.calls: list[Call] = []
        self.overheads: list[Call] = []
        self.activity = Activity()
        self._source = Source(backend, cache or Cache(), Meter(token_cap))
        self._agent = ""
        self._draws: Counter[tuple[int, str]] = Counter()
        self._cancelled = threading.Event()

    @property
    def info(self) -> ModelInfo:
        return self._source.backend.info

    @property
    def backend(self) -> Backend:
        return self._source.backend

    @property
    def dropped(self) -> list[str]:
        """The options that the endpoint refused, and that its replies went without."""
        return sorted(self._source.dropped)

    @property
    def served(self) -> str:
        """The name that the endpoint gave the model in its replies, if it gave one."""
        return self._source.served

    def charge_to(self, meter: Meter, price: Price = FREE) -> None:
        """Counts its calls on that meter, which several models may share."""
        self._source.meter, self._source.price = meter, price

    def gives_logprobs(self) -> bool:
        """Asks one plain question, to see whether log-probabilities come with the answer."""
        request = Request("Is water wet?\nAnswer with one word: yes or no.", 1, logprobs=True)
        reply = self._ask("probe", request, lambda reply: reply)
        return sum(p > replies.NO_CHANCE for _, p in reply.logprobs) > 1 and not reply.thought

    def for_trial(self, seed: int, cancelled: threading.Event | None = None) -> Self:
        """The same model with its own seed and list of calls. It stops once `cancelled` is set."""
        view = copy(self)
        view.seed, view.calls, view._draws = seed, [], Counter()
        view._cancelled = cancelled or self._cancelled
        return view

    def agent(self, label: int | str) -> Self:
        """Gives the same model with a seed for one agent, so that identical personas still differ.

        Args:
            label: The agent's number or name, which its calls are listed under.

        Returns:
            A `Model`.

        Example:
            >>> with simkit.open_model() as model:
            ...     [model.agent(i).write("Comment on a price rise.") for i in range(2)]
        """
        view = copy(self)
        view.seed, view._agent = derive_seed(self.seed, str(label)), str(label)
        return view

    def each(self, prompts: Sequence[P], ask: Callable[[Self, P], T], label: str = "") -> list[T]:
        """Asks many agents, all at once where the back end batches requests.

        Args:
            prompts: One prompt for each agent, or whatever else `ask` takes.
            ask: A function of an agent's model and its prompt.
            label: Goes before each agent's number in the list of calls.

        Returns:
            What `ask` returned for each agent, in order.

        Example:
            >>> with simkit.open_model() as model:
            ...     model.each(["As a nurse, comment.", "As a farmer, comment."], type(model).write)
        """
        agents = [self.agent(f"{label}{i}") for i in range(len(prompts))]
        if not self.backend.batches:
            return gathered(ask, agents, prompts)
        for agent in agents:
            agent.calls = []
        try:
            with ThreadPoolExecutor(AGENTS_AT_ONCE) as pool:
                return list(pool.map(ask, agents, prompts))
        finally:
            self.calls.extend(call for agent in agents for call in agent.calls)

    def write(
        self,
        prompt: str,
        *,
        max_tokens: int = 200,
        temperature: float = 0.8,
        stop: Sequence[str] = (),
    ) -> str:
        """Asks for free text.

        Args:
            prompt: The user's message to the model.
            max_tokens: The longest reply. Reports count the replies that reach it.
            temperature: The sampling temperature.
            stop: Strings at which the reply ends.

        Returns:
            The reply.

        Example:
            >>> with simkit.open_model() as model:
            ...     model.write("Name one risk of raising prices.", max_tokens=30)
        """
        stops = (stop,) if isinstance(stop, str) else tuple(stop)
        request = Request(prompt, max_tokens, temperature, self._draw(prompt), stops)
        return self._ask("write", request, replies.text_of)

    def continue_text(
        self,
        text: str,
        *,
        max_tokens: int = 200,
        temperature: float = 0.8,
        stop: Sequence[str] = (),
    ) -> str:
        """Continues a text in its own voice, and not in an assistant's.

        `hf/` and `gguf/` models continue it with no chat template. Others are asked to continue it.

        Args:
            text: The text so far.
            max_tokens: The longest continuation.
            temperature: The sampling temperature.
            stop: Strings at which the continuation ends.

        Returns:
            The continuation, without `text`.

        Example:
            >>> with simkit.open_model() as model:
            ...     model.continue_text("Review: The kettle", max_tokens=30, stop=["."])
        """
        stops = (stop,) if isinstance(stop, str) else tuple(stop)
        terms = max_tokens, temperature, self._draw(text), stops
        return self._ask("write", Continuation(GO_ON + text, *terms, text=text), replies.text_of)

    def choose(
        self,
        prompt: str,
        options: Sequence[str],
        *,
        ordered: bool = False,
        balanced: bool = False,
        shuffle: bool = True,
        after: str = "",
        lead: str = "",
    ) -> dict[str, float]:
        """Asks a multiple-choice question, and reads probabilities from the first token.

        Where the model gives no log-probabilities, or too few, or the options hold under half of
        the probability, an option's probability is its share of `samples` answers, with one
        pseudo-observation spread over the options.

        Args:
            prompt: The question. The options are listed below it.
            options: 2 to 26 different answers.
            ordered: Whether the options are a scale, which may be reversed but is never shuffled.
            balanced: Whether to average over each option in each position (or over both directions
                of a scale), at one call for each order.
            shuffle: Whether to put the options in a seeded random order, against position bias.
                `balanced` overrides it.
            after: Text to put below the options. Put here what changes from call to call, and the
                back end can reuse all that comes before it.
            lead: The first words of the reply, as in `A nurse votes "`. A `gguf/` model goes on
                from them, and so reuses the chat template's end too. Others get them in the prompt.

        Returns:
            A dictionary from each option to its probability.

        Example:
            >>> with simkit.open_model() as model:
            ...     model.choose("Would you pay $8 a month?", ["yes", "no"], balanced=True)
        """
        options = list(options)
        if not 2 <= len(set(options)) == len(options) <= replies.MAX_OPTIONS:
            raise InputError(f"choose() needs 2 to {replies.MAX_OPTIONS} different options.")
        rng = np.random.default_rng(seed := self._draw(prompt))
        if not (shuffle or balanced):
            orders = [options]
        elif ordered:
            orders = [options, options[::-1]]
            orders = orders if balanced else [orders[rng.integers(2)]]
        elif balanced:
            orders = [options[i:] + options[:i] for i in range(len(options))]
        else:
            orders = [[options[i] for i in rng.permutation(len(options))]]
        answers = gathered(
            lambda order: self._choose_once(prompt, order, after, seed, lead), orders
        )
        return {option: sum(a[option] for a in answers) / len(answers) for option in options}

    def pick(self, prompt: str, options: list[str]) -> str:
        """One of the options, offered in that order, and drawn from the model's probabilities."""
        shares = self._choose_once(prompt, options, "", seed := self._draw(prompt), single=True)
        return random.Random(seed).choices(options, [*shares.values()])[0]

    def _choose_once(
        self,
        prompt: str,
        options: list[str],
        after: str,
        seed: int,
        lead: str = "",
        single: bool = False,
    ) -> dict[str, float]:
        """Without log-probabilities, a `single` answer at temperature 1 gets all the share."""
        offer, labels = replies.menu(options)
        ending = "".join(f"\n\n{part}" for part in (after, lead) if part)
        request = Request(f"{prompt}\n{offer}{ending}", max_tokens=1, logprobs=True)
        request = Prefilled(**vars(request), lead=lead) if lead else request
        # Reasoning models and some hosts give no useful first token, and must name an option.
        named = Request(
            f'{request.prompt}\nReply in JSON, as {{"answer": "..."}}.',
            max_tokens=30,
            schema={
                "type": "object",
                "properties": {"answer": {"type": "string", "enum": labels}},
                "required": ["answer"],
                "additionalProperties": False,
            },
        )

        def sample(at: int, n: int = 1) -> list[Request]:
            drawn: Any = {"temperature": 1.0, "seed": derive_seed(seed, after + lead, at)}
            both = [Request(request.prompt, LABEL_TOKENS, **drawn), replace(named, **drawn)]
            return [Samples(**vars(each), n=n) for each in both] if n > 1 else both

        def draw(at: int, n: int = 1) -> list[int]:
            first, again = sample(at, n)
            return self._ask(SAMPLED, first, partial(replies.all_named, labels=labels), again)[:n]

        def is_new(at: int) -> bool:
            """Whether requests can be saved, which they cannot if single answers are cached."""
            return self.info.hosted and not self._source.has(sample(at)[0])

        picks, wanted = list[int](), 1 if single else self.samples
        if self.use_logprobs and not self._source.is_blind:
            answer = self._ask("choose", request, partial(replies.choice, labels=labels), named)
            if isinstance(answer, list):
                return dict(zip(options, answer, strict=True))
            self.calls[-1] = replace(self.calls[-1], verb=SAMPLED)
            picks += [] if single else [answer]  # it is the likeliest answer, and no draw
            if is_new(len(picks)) and self._proves_blind():
                self.overheads.append(self.calls.pop())
                picks = []
        if wanted - len(picks) > 1 and is_new(len(picks)):
            picks += draw(len(picks), wanted - len(picks))
        picks += [pick for (pick,) in gathered(draw, range(len(picks), wanted))]
        counts = np.bincount(picks, minlength=len(options)) + (0 if single else 1 / len(options))
        return dict(zip(options, (counts / counts.sum()).tolist(), strict=True))

    def _proves_blind(self) -> bool:
        """Whether the model gives no log-probabilities at all. If so, none is asked for again."""
        view = self.for_trial(0)
        with suppress(TrialFailed, CacheMiss):
            if not view.gives_logprobs():
                self._source.mark_blind()
        self.overheads += [call for call in view.calls if call.sent]
        return self._source.is_blind

    def fill(
        self,
        prompt: str,
        schema: type[replies.Schema],
        *,
        max_tokens: int = 400,
        temperature: float = 0.8,
        stricter: type[replies.Schema] | None = None,
    ) -> replies.Schema:
        """Asks for structured output.

        Args:
            prompt: The request. Say in it what the schema's fields mean.
            schema: A pydantic class.
            max_tokens: The longest reply.
            temperature: The sampling temperature.
            stricter: A subclass of `schema` that steers the next attempt, if the first is unusable.

        Returns:
            An instance of `schema`.

        Example:
            >>> import pydantic
            >>> class Worry(pydantic.BaseModel):
            ...     worry: str
            >>> with simkit.open_model() as model:
            ...     model.fill("In JSON, give one worry about a price rise.", Worry)
        """
        request = Request(prompt, max_tokens, temperature, self._draw(prompt))
        request = replace(request, schema=schema.model_json_schema())
        again = replace(request, schema=stricter.model_json_schema()) if stricter else None
        return self._ask("fill", request, partial(replies.filled, schema=schema), again)

    def act(
        self,
        messages: list[dict[str, Any]],
        tools: list[dict[str, Any]],
        *,
        max_tokens: int = 300,
        temperature: float = 0.8,
    ) -> Reply:
        """The next turn of a conversation, as calls of `tools`. Engines need this verb.

        A model that cannot call tools, or that answers in prose, is held to a schema of the calls.
        """
        seed = self._draw(json.dumps(messages))
        last = str(messages[-1].get("content"))
        request = ToolRequest(last, max_tokens, temperature, seed, messages=messages, tools=tools)
        if self.backend.calls_tools or not tools:
            reply = self._ask("act", request, replies.turn_of)
            if reply.tool_calls or not tools:
                return reply
        read = partial(replies.calls_of, request=request)
        return self._ask("act", replies.constrained(request), read)

    def remembered(self, key: object, work: Callable[[], Any]) -> Any:
        """What `work()` returns, cached with the calls that it made. Both must suit JSON."""
        cache, stored_as = self._source.cache, cache_key("work", self.info.digest, self.seed, key)
        if stored := cache.get(stored_as, lambda v: (v["result"], [Call(**c) for c in v["calls"]])):
            result, calls = stored
            self.calls.extend(replace(call, sent=0) for call in calls)
            return result
        before = len(self.calls)
        result = work()
        cache.put({stored_as: {"result": result, "calls": list(map(asdict, self.calls[before:]))}})
        return result

    def pause(self, seconds: float = 0) -> None:
        """Waits, unless the run is stopped meanwhile."""
        with self.activity.calling():
            if self._cancelled.wait(seconds):
                raise ModelUnavailable("The run was stopped.")

    def _draw(self, prompt: str) -> int:
        self._draws[self.seed, prompt] += 1
        return derive_seed(self.seed, prompt, self._draws[self.seed, prompt])

    def _ask(
        self,
        verb: str,
        request: Request,
        read: Callable[[Reply], T],
        fallback: Request | None = None,
    ) -> T:
        self.pause()
        with self.activity.calling():
            outcome = self._source.ask(request, read, fallback)
        reply = outcome.reply
        likeliest = {token: round(math.exp(p), 3) for token, p in reply.logprobs[:5]}
        answers = [reply.text, *(text for text, _ in reply.others)] if reply.others else []
        shown = likeliest or reply.tool_calls or answers
        self.calls.append(
            Call(
                agent=self._agent,
                verb=verb,
                prompt=request.prompt,
                reply=json.dumps(shown, ensure_ascii=False) if shown else reply.text,
                prompt_tokens=reply.prompt_tokens,
                output_tokens=reply.output_tokens,
                seconds=reply.seconds,
                sent=outcome.sent,
                cut=reply.cut and verb in ("write", "act"),
                error=outcome.error,
                cached_tokens=reply.cached_tokens,
            )
        )
        if outcome.error:
            raise TrialFailed(outcome.error)
        return read(reply)

    def close(self) -> None:
        """Stops any server that was started for this model, and frees its memory."""
        self._source.backend.close()
        self._source.cache.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Model({self.info.name}, digest {self.info.digest[:12]})"
