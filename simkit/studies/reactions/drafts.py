"""Drafting a case from a real thread, for a person to review."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import httpx
import yaml

from simkit import __version__
from simkit.core.prompts import post_text, whole_sentences
from simkit.core.workers import in_threads
from simkit.errors import InputError, suggest
from simkit.io.case_records import MAX_OBJECTIONS, Case, Stances, Truth
from simkit.io.datasets import locate
from simkit.io.threads import Thread, load_threads
from simkit.io.threads.records import POSTER
from simkit.llm import Model
from simkit.studies.reactions.data.originals import as_case, case_id, source_mismatches
from simkit.studies.reactions.predictors.crowd import OBJECTIONS, STANCE, STANCES, most_critical
from simkit.studies.reactions.predictors.shared import list_objections

# Only a link's id is used, so a request goes to one of these two addresses and nowhere else.
LINKS = {
    r"(www\.)?news\.ycombinator\.com/item\?id=(?P<id>\d+)": "https://hn.algolia.com/api/v1/items/{}",
    r"(\w+\.)?reddit\.com/(r/\w+/)?comments/(?P<id>\w+)": "https://www.reddit.com/comments/{}.json",
}
COMMENT_CHARACTERS = 700

ACCOUNT = """\
Retell this post in your own words, in at most 100 words. Keep its claims and its tone, copy no \
sentence, and name no private person."""
TITLE = "Write a new one-line title for this post, in your own words."

HEADER = """\
# A draft, written and labelled by a model. Check every field against the thread before you use it.
"""


def find_thread(source: str, name: str | None = None) -> Thread:
    """The thread at a link, or the one of that `name` in a file."""
    threads = _download(source) if re.match(r"https?://", source) else load_threads(locate(source))
    by_id = {thread.id: thread for thread in threads}
    if name is None and len(threads) == 1:
        return threads[0]
    if name not in by_id:
        problem = (
            f"it holds {len(threads)} threads" if name is None else f"none has the id '{name}'"
        )
        raise InputError(f"{source}: --thread: {problem}. {suggest(name or '', by_id)}")
    return by_id[name]


def _download(link: str) -> list[Thread]:
    found = [(m, api) for form, api in LINKS.items() if (m := re.match(f"https?://{form}", link))]
    if not found:
        raise InputError(f"{link}: not a link to a Hacker News item or a Reddit thread.")
    url = found[0][1].format(found[0][0]["id"])
    try:
        reply = httpx.get(url, headers={"User-Agent": f"simkit/{__version__}"}, timeout=30)
        content = reply.raise_for_status().json()
    except (httpx.HTTPError, ValueError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise InputError(
            f"{link}: it could not be fetched ({reason}). Save {url} from your browser, and give "
            "that file."
        ) from None
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "thread.json")).write_text(json.dumps(content))
        return load_threads(file)


def draft_case(thread: Thread, model: Model) -> Case:
    """The stimulus is written from the post alone, and the labels from top-level comments."""
    pairs = zip(thread.comments, thread.depths, strict=True)
    top = [c for c, depth in pairs if depth == 1 and c.readable and c.author != POSTER]
    if not thread.opening or not top:
        raise InputError(
            f"The thread {thread.id} needs a post and a top-level comment by a reader."
        )
    texts = [" ".join(comment.text.split())[:COMMENT_CHARACTERS] for comment in top]
    real = as_case(thread.replace(score=thread.score or 0))
    post = post_text(real.as_stimulus())
    stimulus = whole_sentences(model.write(post + ACCOUNT, max_tokens=200, temperature=0.3))
    title = whole_sentences(model.write(post + TITLE, max_tokens=30, temperature=0.3))

    def read(numbered: tuple[int, str]) -> dict[str, float]:
        prompt = post + STANCE.format(comment=numbered[1])
        return model.agent(numbered[0]).choose(prompt, STANCES, balanced=True)

    probabilities = in_threads(read, list(enumerate(texts)), model.backend.concurrency, "Comments")
    counts = Counter(max(each, key=each.__getitem__) for each in probabilities)
    objections: tuple[str, ...] = ()
    if counts["critical"]:
        objections = draft_objections(model, post, most_critical(texts, probabilities))
    truth = Truth(
        objections=objections,
        magnitude=thread.score,
        upvote_ratio=thread.upvote_ratio,
        stances=Stances(
            for_=counts["supportive"], against=counts["critical"], neutral=counts["neutral"]
        ),
    )
    drafted = {"title": title, "stimulus": stimulus, "reaction": truth}
    return real.model_copy(update=drafted | {"labelled_by": f"model ({model.info.name})"})


def draft_objections(model: Model, post: str, comments: Sequence[str]) -> tuple[str, ...]:
    """The objections that the model finds in those comments."""
    listed = "\n".join(f"- {' '.join(text.split())}" for text in comments)
    return list_objections(model, post + OBJECTIONS.format(comments=listed))[:MAX_OBJECTIONS]


def file_name(thread: Thread) -> str:
    """A name for the case's file that is safe whatever its id."""
    return re.sub(r"[^\w-]", "_", case_id(thread))[:60] + ".yaml"


def as_yaml(case: Case, thread: Thread | None = None, header: str = HEADER) -> str:
    """The draft's file, headed by whatever departs from the `thread` or must be reworded."""
    fields = case.model_dump(mode="json", by_alias=True, exclude_none=True)
    fields = {name: value for name, value in fields.items() if value != ""}
    todo = (
        "".join(f"# To do: {each}\n" for each in source_mismatches(case, thread)) if thread else ""
    )
    return header + todo + yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=100)
