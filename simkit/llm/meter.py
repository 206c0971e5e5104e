"""What a run has spent, over all its models, and the caps that stop it."""

import threading
from collections.abc import Callable
from dataclasses import replace

from simkit.errors import ModelUnavailable
from simkit.llm.backend import Reply, Request

Price = tuple[float, ...]
FREE = (0.0, 0.0)
LETTERS_A_TOKEN = 4
NO_USAGE = "token counts"


def dollars(prompt: float, output: float, price: Price, cached: float = 0) -> float:
    """What those tokens cost, where `cached` of the prompt's came from the service's own cache.

    `price` is that of a million prompt tokens, output tokens and, optionally, cached tokens.
    """
    of_prompt, of_output, of_cached, *_ = *price, price[0]
    return ((prompt - cached) * of_prompt + output * of_output + cached * of_cached) / 1e6


def _with_tokens(reply: Reply, request: Request) -> Reply:
    """Where a server reports no usage, the tokens are estimated from the text."""
    if reply.prompt_tokens or reply.output_tokens:
        return reply
    prompt, output = (len(text) // LETTERS_A_TOKEN + 1 for text in (request.prompt, reply.text))
    dropped = (*reply.dropped, NO_USAGE)
    return replace(reply, prompt_tokens=prompt, output_tokens=output, dropped=dropped)


class Meter:
    """Calls in flight when a cap is reached are waited for, so that none is wasted."""

    def __init__(self, token_cap: int | None = None, dollar_cap: float | None = None) -> None:
        self.token_cap, self.dollar_cap = token_cap, dollar_cap
        self.tokens, self.dollars, self._in_flight = 0, 0.0, 0
        self._idle = threading.Condition()

    def _reached(self) -> str:
        if self.token_cap and self.tokens >= self.token_cap:
            return f"token_cap of {self.token_cap:,}, after {self.tokens:,}"
        if self.dollar_cap and self.dollars >= self.dollar_cap:
            return f"dollar_cap of ${self.dollar_cap:g}, after ${self.dollars:.4g}"
        return ""

    def spend(self, complete: Callable[[Request], Reply], request: Request, price: Price) -> Reply:
        """The reply, unless a cap has been reached."""
        with self._idle:
            if self._reached():
                self._idle.wait_for(lambda: not self._in_flight)
                raise ModelUnavailable(
                    f"Stopped at the {self._reached()}. Finished calls are cached: run it again "
                    "to go on."
                )
            self._in_flight += 1
        reply = Reply("")
        try:
            return (reply := _with_tokens(complete(request), request))
        finally:
            with self._idle:
                tokens = reply.prompt_tokens, reply.output_tokens
                self.tokens += sum(tokens)
                self.dollars += dollars(*tokens, price, reply.cached_tokens)
                self._in_flight -= 1
                self._idle.notify_all()
