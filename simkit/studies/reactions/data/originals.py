"""The real posts behind cases, and posts as cases that need no labels."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from simkit.io.case_records import Case, Truth
from simkit.io.datasets import PLATFORMS, find_dataset
from simkit.io.threads import Thread, iter_threads
from simkit.io.threads.records import POSTER

POST_WORDS = 200
LABELLED_CHARACTERS = 700
RUN = 8


def case_id(thread: Thread) -> str:
    return f"{thread.platform}-{thread.id}" if thread.platform else thread.id


def find_originals(cases: Sequence[Case]) -> dict[str, Thread]:
    """By case id, the threads that are in the datasets available."""
    wanted = {case.id for case in cases}
    platforms = [name for name in PLATFORMS if any(id.startswith(f"{name}-") for id in wanted)]
    threads = (t for name in platforms if (f := find_dataset(name)) for t in iter_threads(f))
    return {case_id(thread): thread for thread in threads if case_id(thread) in wanted}


def post_fields(thread: Thread) -> dict[str, str]:
    """The real title, and the first words of the text as first posted, as a case's fields."""
    text = " ".join(thread.as_first_posted().text.split()[:POST_WORDS])
    return {"title": thread.title, "stimulus": text or thread.title}


def top_level(thread: Thread, tidy: Callable[[str], str] = str) -> list[str]:
    """The comments that a case's stances were counted from: readers' replies to the post.

    Each is cut short, after `tidy` has been applied to it.
    """
    replies = (c for c, depth in zip(thread.comments, thread.depths, strict=True) if depth == 1)
    texts = (tidy(c.text) for c in replies if c.readable and c.author != POSTER)
    return [text[:LABELLED_CHARACTERS] for text in texts]


def as_case(thread: Thread) -> Case:
    """The real post, with its score as the only truth."""
    return Case(
        id=case_id(thread),
        date=thread.created.date() if thread.created else None,
        platform=thread.platform,
        topic=thread.topic,
        audience=f"Readers of {thread.community or thread.platform or 'an online forum'}",
        source=thread.url,
        reaction=Truth(magnitude=thread.score),
        labelled_by="measured",
        **post_fields(thread),
    )


def _runs(texts: Iterable[str]) -> set[tuple[str, ...]]:
    lists = (re.findall(r"\w+", text.lower()) for text in texts)
    return {tuple(words[i : i + RUN]) for words in lists for i in range(len(words) - RUN + 1)}


def source_mismatches(case: Case, thread: Thread) -> Iterator[str]:
    """Where a case's measured figures differ from its source's, or its words are the source's."""
    truth = case.reaction
    for field, ours, theirs in [
        ("reaction.magnitude", truth.magnitude, thread.score),
        ("reaction.upvote_ratio", truth.upvote_ratio, thread.upvote_ratio),
        ("date", case.date, thread.created and thread.created.date()),
    ]:
        if None not in (ours, theirs) and ours != theirs:
            yield f"{field}: found {ours}, and the source has {theirs}. Correct it."
    real = _runs([thread.title, thread.text, *(comment.text for comment in thread.comments)])
    for field, texts in [
        ("title", [case.title]),
        ("stimulus", [case.stimulus]),
        ("reaction.objections", truth.objections or ()),
    ]:
        if copied := _runs(texts) & real:
            yield f"{field}: '{' '.join(min(copied))}' is the source's wording. Reword it."
