"""Writing comments in the manner of real ones: examples, several candidates, and a choice.

The choice uses the same classifiers that score emotion, politeness, stories, disagreement and
relevance. So those metrics flatter it, and only the held-out ones test it fairly.
"""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from simkit.core.context import Context
from simkit.core.templates import Prompt
from simkit.errors import TrialFailed
from simkit.io.threads import Post, Thread
from simkit.io.threads.records import POST
from simkit.llm import Model
from simkit.llm.local.networks import unit
from simkit.studies.threads.data.withhold import RealText
from simkit.studies.threads.metrics import Instruments
from simkit.studies.threads.metrics.instruments import Pair
from simkit.studies.threads.predictors.plans import Slot
from simkit.studies.threads.predictors.shared import POST_WORDS, shortened

HEADING = Prompt("heading", "Thread: {title}\n")
POSTED = Prompt("posted", "Post: {text}\n")
WRITTEN = Prompt("written", "{kind} ({words} words): {text}")

QUOTED_WORDS = 50
MOST_WORDS = 150
TEMPERATURE = 1.1
ATTEMPTS = 3
ENDINGS = 3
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


def _embed(texts: Sequence[str]) -> np.ndarray:
    with _TURN:
        vectors = _instruments().read([texts], []).vectors
    return unit(np.array([vectors[text][-1] for text in texts], dtype=float))


def profiles(pairs: Sequence[Pair]) -> np.ndarray:
    """A row for each reply. The sum of two rows' absolute differences is their distance."""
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
    """The training threads that can be read, with an embedding of each one's title."""

    threads: list[Thread]
    titles: np.ndarray
    text: RealText

    @staticmethod
    def of(threads: Sequence[Thread]) -> "Library":
        readable = [thread for thread in threads if any(c.readable for c in thread.comments)]
        return Library(readable, _embed([each.title for each in readable]), RealText(threads))

    def examples(self, post: Post, count: int, context: Context) -> str:
        """So many comments, under their titles, from the threads whose titles are most alike."""
        page = ""
        for at in np.argsort(-self.titles @ _embed([post.title])[0], kind="stable"):
            thread = self.threads[at]
            shown = [
                _line(context, shortened(comment.text, QUOTED_WORDS), parent != POST)
                for comment, parent in zip(thread.comments, thread.parents, strict=True)
                if comment.readable
            ][:count]
            if not shown:
                break
            page = f"{context.prompt(HEADING, title=thread.title)}{''.join(shown)}\n{page}"
            count -= len(shown)
        return page


def _line(context: Context, text: str, is_reply: bool, words: int = 0) -> str:
    """A comment as the page shows it. One that is given its `words` is left to be finished."""
    kind = "Reply" if is_reply else "Comment"
    line = context.prompt(WRITTEN, kind=kind, words=words or len(text.split()), text=text)
    return line.rstrip() if words else f"{line}\n"


def imitate(
    slots: Sequence[Slot], post: Post, context: Context, *, examples: int, candidates: int
) -> list[str]:
    """For each slot, a comment that is like its real one but shares no text with it.

    The model goes on from a page of training comments, which every slot shares so that it is
    computed once. Asked to write a comment instead, a chat model answers in an assistant's voice.
    """
    reals = [slot.real for slot in slots if slot.real]
    if len(reals) < len(slots):
        raise TrialFailed(
            "`examples` and `candidates` need the text of real training comments. "
            "Run `simkit fetch reddit hackernews`, or name your own threads in `train`."
        )
    with _TURN:
        library = context.fitted(Library.of)
    page = library.examples(post, examples, context) + context.prompt(HEADING, title=post.title)
    if post.text:
        page += context.prompt(POSTED, text=shortened(post.text, POST_WORDS))
    texts = {POST: "\n\n".join(filter(None, (post.title, post.text)))}
    for parent in sorted({slot.parent for slot in slots}):
        siblings = [at for at, slot in enumerate(slots) if slot.parent == parent]
        quoted = shortened(texts[parent], QUOTED_WORDS)
        writer = _Writer(
            context,
            library.text,
            page if parent == POST else page + _line(context, quoted, False),
            parent,
            texts[parent],
        )
        chosen = writer.replies([reals[at] for at in siblings], candidates)
        texts.update(zip(siblings, chosen, strict=True))
    return [texts[at] for at in range(len(slots))]


@dataclass(frozen=True)
class _Writer:
    """Writes the replies to one text, `answered`, by continuing `page`."""

    context: Context
    training: RealText
    page: str
    parent: int
    answered: str

    def replies(self, reals: Sequence[Pair], candidates: int) -> list[str]:
        """One for each real comment. Any draft may serve any of them, but only one."""
        drafts: list[list[str]] = []
        for attempt in range(ATTEMPTS):
            drafts += self._drafts([text for _, text in reals], candidates, attempt)
            if len(drafts) >= len(reals):
                break
        else:
            raise TrialFailed(
                self.context.model.calls[-1].error
                or "Too many candidates had no end, or repeated a training thread."
            )
        texts = [text for draft in drafts for text in draft]
        found = profiles([(self.answered, text) for text in texts])
        distances = abs(profiles(reals)[:, None] - found).sum(axis=2)
        own = np.split(np.arange(len(texts)), np.cumsum([len(draft) for draft in drafts])[:-1])
        best = np.stack([each[distances[:, each].argmin(axis=1)] for each in own], axis=1)
        rows, columns = linear_sum_assignment(np.take_along_axis(distances, best, axis=1))
        return [texts[at] for at in best[rows, columns]]

    def _drafts(self, reals: Sequence[str], candidates: int, attempt: int) -> list[list[str]]:
        """Drafts as long as the real comments, each as the list of the ways in which it may end.

        One draft for each real comment starts with its first word, which carries much of the tone.
        """
        model, label = self.context.model, f"{self.parent + 1}.{attempt}."
        orders = [
            (min(len(real.split()), MOST_WORDS), "" if turn else _first_word(real))
            for turn in range(candidates)
            for real in reals
        ]
        written = model.each(orders, lambda writer, order: self._draft(writer, *order), label)
        own = ([text for text in draft if not self.training.is_in(text)] for draft in written)
        return [draft for draft in own if draft]

    def _draft(self, model: Model, words: int, opener: str) -> list[str]:
        start = _line(self.context, opener, self.parent != POST, words)
        limit = 10 + 3 * words // 2
        try:
            text = model.continue_text(
                self.page + start, max_tokens=limit, temperature=TEMPERATURE, stop=["\n"]
            )
        except TrialFailed:  # the other drafts may be enough
            return []
        space = " " if opener and text[0] not in ",.!?:;'’" else ""
        return endings(opener + space + text, model.calls[-1].cut)


def _first_word(text: str) -> str:
    """Nothing, unless it is a plain word and others follow it."""
    found = re.match(r"[A-Za-z]+(['’][a-z]+)?(?=[,!.]?\s+\S)", text)
    return found.group() if found else ""


def endings(text: str, cut: bool) -> list[str]:
    """The text up to each of its last few sentence ends, and whole unless it was `cut` short."""
    ends = [found.end() for found in re.finditer(r"[.!?]['\")”]?(?=\s|$)", text)]
    if text and not cut:
        ends.append(len(text))
    return [text[:end] for end in sorted(set(ends))[-ENDINGS:]]
