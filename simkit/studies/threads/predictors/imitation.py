"""Writing comments in the manner of real ones: a page of examples, several drafts, and a choice.

The choice uses the same classifiers that score emotion, politeness, stories, disagreement and
relevance, and word frequencies that bear on self-BLEU. So those metrics flatter this simulator, and
only the held-out ones test it fairly.
"""

import re
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from simkit.core.context import Context, Prompt
from simkit.core.prompts import SENTENCE_END
from simkit.errors import TrialFailed
from simkit.io.threads import Post, Thread
from simkit.io.threads.records import POST
from simkit.llm import Model
from simkit.studies.threads.data import RealText
from simkit.studies.threads.metrics import Instruments
from simkit.studies.threads.metrics.classifiers import SIGNALS
from simkit.studies.threads.metrics.formulas import TOKEN
from simkit.studies.threads.metrics.instruments import Pair, Readings
from simkit.studies.threads.predictors.personas import POST_WORDS, shortened
from simkit.studies.threads.predictors.plans import REMARK, Move, Slot, move_for

HEADING = Prompt("heading", "Thread: {title}\n")
POSTED = Prompt("posted", "Post: {text}\n")
WRITTEN = Prompt("written", "{kind} ({words} words): {text}")

QUOTED_WORDS = 50
DRAFT_WORDS = 50
MOST_WORDS = 300
# Drafts of up to so many words cost little, so twice as many are written.
SHORT_WORDS = 15
# A comment is added to until it has this share of its planned length, two drafts at a time.
LONG_ENOUGH = 0.75
SEQUELS = 2
TEMPERATURE = 1.25
ATTEMPTS = 3
ENDINGS = 3

# What a difference of one counts for, when a draft is compared with the real comment.
WEIGHTS = {
    "emotion": 1.0,
    "top_emotion": 0.4,
    "politeness": 0.5,
    "top_politeness": 0.3,
    "story": 1.0,
    "disagreement": 0.3,
    "relevance": 3.0,
    "log_words": 2.5,
    "commonness": 15.0,
}

# Trials run in threads, and a tokenizer serves one at a time.
_TURN = threading.RLock()


@cache
def _instruments() -> Instruments:
    return Instruments("fast", SIGNALS)


def _read(texts: Sequence[str], pairs: Sequence[Pair] = ()) -> Readings:
    with _TURN:
        return _instruments().read([texts], pairs)


class Library:
    """The training threads that can be read. `text` knows whether a draft repeats any of them."""

    def __init__(self, threads: Sequence[Thread]) -> None:
        self.text = RealText(threads)
        self._threads = [thread for thread in threads if any(c.readable for c in thread.comments)]
        titles = [thread.title for thread in self._threads]
        self._titles = _read(titles).embeddings(titles)
        texts = [c.text for thread in self._threads for c in thread.comments if c.readable]
        self._uses = Counter(token for text in texts for token in set(TOKEN.findall(text.lower())))
        self._comments = len(texts)

    def like(self, title: str) -> list[Thread]:
        """The threads, from that whose title is most like this one."""
        (vector,) = _read([title]).embeddings([title])
        return [self._threads[at] for at in np.argsort(-self._titles @ vector, kind="stable")]

    def commonness(self, text: str) -> float:
        """The share of training comments that use a token of the text, averaged over its tokens."""
        uses = [self._uses[token] for token in TOKEN.findall(text.lower())]
        return sum(uses) / max(len(uses), 1) / self._comments

    def distances(self, reals: Sequence[Pair], drafts: Sequence[Pair]) -> np.ndarray:
        """A row for each real comment and a column for each draft. Each follows what it answers."""
        return abs(self._profiles(reals)[:, None] - self._profiles(drafts)).sum(axis=2)

    def _profiles(self, pairs: Sequence[Pair]) -> np.ndarray:
        read, rows = _read([text for _, text in pairs], pairs), []
        for answered, text in pairs:
            above, reply = read.embeddings([answered, text])
            parts = {
                "relevance": np.array([above @ reply]),
                "log_words": np.log1p([len(text.split())]),
                "commonness": np.array([self.commonness(text)]),
            }
            for signal in SIGNALS:
                key = (answered, text) if signal == "disagreement" else text
                parts[signal] = shares = np.array(list(read.probabilities[signal][key].values()))
                parts[f"top_{signal}"] = shares == shares.max()
            rows.append(np.concatenate([weight * parts[name] for name, weight in WEIGHTS.items()]))
        return np.array(rows)


def imitate(
    slots: Sequence[Slot], post: Post, context: Context, *, examples: int, candidates: int
) -> list[str]:
    """For each slot, a comment that is like its real one but shares no text with it.

    The model goes on from a page of training comments, which every slot shares so that it is
    computed once. Asked to write a comment instead, a chat model answers in an assistant's voice.
    """
    aims = [_Aim(slot.real, move_for(slot.traits, True, True)) for slot in slots if slot.real]
    if len(aims) < len(slots):
        raise TrialFailed(
            "`examples` and `candidates` need the text of real training comments. "
            "Run `simkit fetch reddit hackernews`, or name your own threads in `train`."
        )
    with _TURN:
        library = context.fitted(Library)
    page = _examples(library.like(post.title), examples, context)
    page += context.prompt(HEADING, title=post.title)
    if post.text:
        page += context.prompt(POSTED, text=shortened(post.text, POST_WORDS))
    texts = {POST: "\n\n".join(filter(None, (post.title, post.text)))}
    for parent in sorted({slot.parent for slot in slots}):
        siblings = [at for at, slot in enumerate(slots) if slot.parent == parent]
        quoted = "" if parent == POST else _shown(context, texts[parent], POST)
        writer = _Writer(context, library, page + quoted, parent, texts[parent])
        chosen = writer.replies([aims[at] for at in siblings], candidates)
        texts.update(zip(siblings, chosen, strict=True))
    return [texts[at] for at in range(len(slots))]


def _examples(threads: Sequence[Thread], count: int, context: Context) -> str:
    """The first `count` comments of these threads, under their titles, with the first one last."""
    page = ""
    for thread in threads:
        placed = zip(thread.comments, thread.parents, strict=True)
        shown = [_shown(context, c.text, parent) for c, parent in placed if c.readable][:count]
        if not shown:
            break
        page = f"{context.prompt(HEADING, title=thread.title)}{''.join(shown)}\n{page}"
        count -= len(shown)
    return page


def _line(context: Context, text: str, parent: int, words: int) -> str:
    kind = "Comment" if parent == POST else "Reply"
    return context.prompt(WRITTEN, kind=kind, words=words, text=text).rstrip()


def _shown(context: Context, text: str, parent: int) -> str:
    """A finished comment, as the page shows it."""
    text = shortened(text, QUOTED_WORDS)
    return _line(context, text, parent, len(text.split())) + "\n"


@dataclass(frozen=True)
class _Aim:
    """The `real` comment that one is to be like, and the `move` that it makes."""

    real: Pair
    move: Move

    @property
    def words(self) -> int:
        return min(len(self.real[1].split()), MOST_WORDS)

    @property
    def opening(self) -> Pair:
        """As much of the real comment as one draft can be like."""
        return self.real[0], shortened(self.real[1], DRAFT_WORDS)

    def openers(self, candidates: int, rng: np.random.Generator) -> list[str]:
        """How each draft starts: the first with the real comment's first word, if that is plain."""
        first = re.match(r"[A-Za-z]+(['’][a-z]+)?(?=[,!.]?\s+\S)", self.real[1])
        count = candidates * (2 if self.words <= SHORT_WORDS else 1) - 1
        others = [""] * count if self.move is REMARK else _drawn(self.move, count, rng)
        return [first.group() if first else "", *others]


def _drawn(move: Move, count: int, rng: np.random.Generator) -> list[str]:
    return rng.choice(move.openers.split("|"), count).tolist()


@dataclass(frozen=True)
class _Order:
    """One draft to write: towards a comment of so many `words`, after `so_far` and `opener`."""

    words: int
    opener: str
    so_far: str = ""


@dataclass(frozen=True)
class _Writer:
    """Writes the replies to one text, `answered`, by continuing `page`."""

    context: Context
    library: Library
    page: str
    parent: int
    answered: str

    def replies(self, aims: Sequence[_Aim], candidates: int) -> list[str]:
        """One for each aim. Any draft may serve any of them, but only one."""
        drafts: list[list[str]] = []
        for _ in range(ATTEMPTS):
            orders = [
                _Order(aim.words, opener)
                for aim in aims
                for opener in aim.openers(candidates, self.context.rng)
            ]
            drafts += filter(None, self._write(orders))
            if len(drafts) >= len(aims):
                return self._lengthened(self._assigned(drafts, aims), aims)
        raise TrialFailed(
            self.context.model.calls[-1].error
            or "Too many drafts had no end, or repeated a training thread."
        )

    def _distances(self, reals: Sequence[Pair], texts: Sequence[str]) -> np.ndarray:
        return self.library.distances(reals, [(self.answered, text) for text in texts])

    def _assigned(self, drafts: Sequence[Sequence[str]], aims: Sequence[_Aim]) -> list[str]:
        """A different draft for each aim, with the ending that suits it, at the least distance."""
        texts = [text for draft in drafts for text in draft]
        distances = self._distances([aim.opening for aim in aims], texts)
        spans = np.split(np.arange(len(texts)), np.cumsum([len(draft) for draft in drafts])[:-1])
        best = np.stack([span[distances[:, span].argmin(axis=1)] for span in spans], axis=1)
        rows, columns = linear_sum_assignment(np.take_along_axis(distances, best, axis=1))
        return [texts[at] for at in best[rows, columns]]

    def _lengthened(self, texts: list[str], aims: Sequence[_Aim]) -> list[str]:
        """Adds to the texts that fall short, since a small model seldom writes a long comment."""
        for _ in range(2 * MOST_WORDS // DRAFT_WORDS):
            short = [
                at
                for at, aim in enumerate(aims)
                if aim.words > SHORT_WORDS and len(texts[at].split()) < LONG_ENOUGH * aim.words
            ]
            if not short:
                break
            orders = [
                _Order(aims[at].words, opener, texts[at])
                for at in short
                for opener in _drawn(REMARK, SEQUELS, self.context.rng)
            ]
            drafts = iter(self._write(orders))
            for at in short:
                if longer := [text for _ in range(SEQUELS) for text in next(drafts)]:
                    texts[at] = longer[self._distances([aims[at].real], longer).argmin()]
        return texts

    def _write(self, orders: Sequence[_Order]) -> list[list[str]]:
        """Each draft, as the ways in which it may end without repeating a training thread."""
        drafts = self.context.model.each(orders, self._draft, f"{self.parent + 1}.")
        return [[text for text in draft if not self.library.text.is_in(text)] for draft in drafts]

    def _draft(self, model: Model, order: _Order) -> list[str]:
        if so_far := order.so_far:
            so_far += ". " if so_far[-1].isalnum() else " "
        start = _line(self.context, so_far + order.opener, self.parent, order.words)
        limit = 8 + 3 * min(order.words - len(so_far.split()), DRAFT_WORDS) // 2
        try:
            text = model.continue_text(
                self.page + start, max_tokens=limit, temperature=TEMPERATURE, stop=["\n"]
            )
        except TrialFailed:  # the other drafts may be enough
            return []
        space = " " if order.opener and text[0] not in ",.!?:;'’" else ""
        return [
            so_far + ending for ending in endings(order.opener + space + text, model.calls[-1].cut)
        ]


def endings(text: str, cut: bool) -> list[str]:
    """The text up to each of its last few sentence ends, and whole unless it was `cut` short."""
    ends = [match.end() for match in SENTENCE_END.finditer(text)]
    if not cut:
        ends.append(len(text))
    return [text[:end] for end in sorted(set(ends))[-ENDINGS:]]
