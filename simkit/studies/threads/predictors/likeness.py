"""How like a real comment a draft is, and which training threads are like a post.

Likeness uses the same classifiers that score emotion, politeness, stories, disagreement and
relevance, and word frequencies that bear on self-BLEU. So those metrics flatter a simulator that
chooses by it, and only the held-out ones test it fairly.
"""

import threading
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from simkit.io.threads import Thread
from simkit.studies.threads.data.withhold import RealText
from simkit.studies.threads.metrics import Instruments
from simkit.studies.threads.metrics.instruments import Pair, Readings
from simkit.studies.threads.metrics.repetition import TOKEN

SIGNALS = ("emotion", "politeness", "story", "disagreement")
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
TURN = threading.RLock()


@cache
def _instruments() -> Instruments:
    return Instruments("fast", SIGNALS)


def _read(texts: Sequence[str], pairs: Sequence[Pair] = ()) -> Readings:
    with TURN:
        return _instruments().read([texts], pairs)


class Library:
    """The training threads that can be read. `text` knows whether a draft repeats any of them."""

    def __init__(self, threads: Sequence[Thread]) -> None:
        self.text = RealText(threads)
        self._threads = [each for each in threads if any(c.readable for c in each.comments)]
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
            above, own = read.embeddings([answered, text])
            parts = {
                "relevance": np.array([above @ own]),
                "log_words": np.log1p([len(text.split())]),
                "commonness": np.array([self.commonness(text)]),
            }
            for signal in SIGNALS:
                key = (answered, text) if signal == "disagreement" else text
                parts[signal] = shares = np.array(list(read.probabilities[signal][key].values()))
                parts[f"top_{signal}"] = shares == shares.max()
            rows.append(np.concatenate([weight * parts[name] for name, weight in WEIGHTS.items()]))
        return np.array(rows)
