"""Keeping real people's words out of what a run publishes."""

import re
from collections.abc import Iterable

from simkit.io.threads.records import WITHHELD, Thread

RUN = 6
SHORTEST_SENTENCE = 4


def _marks(text: str) -> set[int]:
    """Hashes of the whole text, of each sentence, and of each run of six words."""

    def words(part: str) -> tuple[str, ...]:
        return tuple(re.findall(r"[^\W_]+", part.lower()))

    whole = words(text)
    sentences = [words(part) for part in re.split(r"[.!?]\s|\n", text)]
    runs = [whole[i : i + RUN] for i in range(len(whole) - RUN + 1)]
    long_enough = [sentence for sentence in sentences if len(sentence) >= SHORTEST_SENTENCE]
    return set(map(hash, [whole or text, *long_enough, *runs]))


class RealText:
    """What was written in some real threads."""

    def __init__(self, threads: Iterable[Thread]) -> None:
        self._marks: set[int] = set()
        for thread in threads:
            for text in (thread.opening, *(comment.text for comment in thread.comments)):
                self._marks |= _marks(text)

    def is_in(self, text: str) -> bool:
        return not self._marks.isdisjoint(_marks(text))

    def withheld_from(self, thread: Thread) -> Thread:
        """The thread without its post, and without the text of comments that repeat real words."""
        comments = [
            comment.model_copy(update={"text": WITHHELD}) if self.is_in(comment.text) else comment
            for comment in thread.comments
        ]
        return thread.replace(title="", text="", comments=comments)
