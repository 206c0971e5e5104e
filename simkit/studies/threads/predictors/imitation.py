"""Writing a comment in the manner of a real one: examples, several candidates, and a choice.

The choice uses the same classifiers that score emotion, politeness, stories, disagreement and
relevance. So those metrics flatter it, and only the held-out ones test it fairly.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from simkit.core.context import Context
from simkit.core.prompts import whole_sentences
from simkit.core.templates import Prompt
from simkit.errors import TrialFailed
from simkit.io.threads import Post, Thread
from simkit.llm import Model
from simkit.llm.local.networks import unit
from simkit.studies.threads.data.withhold import RealText
from simkit.studies.threads.metrics import Instruments
from simkit.studies.threads.predictors.plans import Exchange, exchanges_of
from simkit.studies.threads.predictors.shared import POST_WORDS, shortened

EXAMPLE = Prompt("example", "Thread: {title}\n{answered}Comment ({words} words):{text}")
ANSWERED = Prompt("answered", "{kind}: {text}\n")

QUOTED_WORDS = 40
MOST_WORDS = 200
TEMPERATURE = 1.1
ATTEMPTS = 3
SIGNALS = ("emotion", "politeness", "story", "disagreement")
# What a difference of one counts for, when a candidate is compared with the real comment.
WEIGHTS = {
    "emotion": 1.0,
    "politeness": 1.0,
    "story": 1.0,
    "disagreement": 0.5,
    "relevance": 3.0,
    "log_words": 1.5,
}

# Trials run in threads, and a tokenizer serves one at a time.
_TURN = threading.RLock()


@cache
def _instruments() -> Instruments:
    return Instruments("fast", SIGNALS)


def profiles(exchanges: Sequence[Exchange]) -> np.ndarray:
    """A row for each comment. The sum of two rows' absolute differences is their distance."""
    pairs = [(each.answered, each.text) for each in exchanges]
    with _TURN:
        read = _instruments().read([[text for _, text in pairs]], pairs)
    rows = []
    for answered, text in pairs:
        above, own = (unit(read.vectors[each][-1].astype(float)) for each in (answered, text))
        parts = {"relevance": [above @ own], "log_words": [np.log(1 + len(text.split()))]}
        for signal in SIGNALS:
            key = (answered, text) if signal == "disagreement" else text
            parts[signal] = list(read.probabilities[signal][key].values())
        rows.append(np.concatenate([np.multiply(parts[name], w) for name, w in WEIGHTS.items()]))
    return np.array(rows)


@dataclass(frozen=True)
class Library:
    """The comments of the training threads, with their `profiles`."""

    exchanges: list[Exchange]
    profiles: np.ndarray
    text: RealText

    @staticmethod
    def of(threads: Sequence[Thread]) -> "Library":
        found = [each for thread in threads for each in exchanges_of(thread).values()]
        return Library(found, profiles(found), RealText(threads))

    def nearest(self, target: np.ndarray, top_level: bool, count: int) -> list[Exchange]:
        """The comments in the same place that are most like `target`, with the likest last."""
        order = np.argsort(abs(self.profiles - target).sum(axis=1), kind="stable")
        placed = (self.exchanges[at] for at in order if self.exchanges[at].top_level == top_level)
        return list(placed)[:count][::-1]


def imitate(
    real: Exchange | None,
    post: Post,
    answered: str,
    model: Model,
    context: Context,
    *,
    examples: int,
    candidates: int,
) -> str:
    """A reply to `answered`, or else to the post, that is like the `real` one but shares no text.

    The model goes on from a page of the training comments that are most like the real one.
    Asked to write a comment instead, a chat model answers in an assistant's voice.
    """
    if real is None:
        raise TrialFailed(
            "`examples` and `candidates` need the text of real training comments. "
            "Run `simkit fetch reddit hackernews`, or name your own threads in `train`."
        )
    with _TURN:
        library = context.fitted(Library.of)
    (target,), words = profiles([real]), min(len(real.text.split()), MOST_WORDS)
    opening = "\n\n".join(filter(None, (post.title, post.text)))
    new = Exchange(post.title, answered or opening, "", top_level=not answered)
    shown = [_block(each, context) for each in library.nearest(target, new.top_level, examples)]
    page = "\n\n".join([*shown, _block(new, context, words)])

    def write(writer: Model, page: str) -> str:
        limit = 20 + 2 * words
        text = writer.continue_text(page, max_tokens=limit, temperature=TEMPERATURE, stop=["\n"])
        return whole_sentences(text) if writer.calls[-1].cut else text

    for attempt in range(ATTEMPTS):
        written = model.each([page] * candidates, write, label=f"{attempt}.")
        if own := [text for text in written if text and not library.text.is_in(text)]:
            found = profiles([Exchange(new.title, new.answered, t, new.top_level) for t in own])
            return own[int(abs(found - target).sum(axis=1).argmin())]
    raise TrialFailed("Every candidate for a comment repeated a training thread.")


def _block(exchange: Exchange, context: Context, words: int | None = None) -> str:
    """A comment under what it answers. One that is still to be written is given its `words`."""
    above = exchange.answered.removeprefix(exchange.title)
    above = shortened(above, POST_WORDS if words else QUOTED_WORDS)
    kind, text = (
        "Post" if exchange.top_level else "Replying to",
        shortened(exchange.text, MOST_WORDS),
    )
    return context.prompt(
        EXAMPLE,
        title=exchange.title,
        answered=above and context.prompt(ANSWERED, kind=kind, text=above),
        words=words or len(text.split()),
        text=text and f" {text}",
    )
