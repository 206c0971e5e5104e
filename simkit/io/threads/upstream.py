"""Turning the archives that `simkit fetch` downloads into our own files."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pandas as pd

from simkit.io.files import read_text
from simkit.io.threads import hackernews, reddit
from simkit.io.threads.native import write_threads
from simkit.io.threads.records import POSTER, Thread
from simkit.io.threads.source import Row, Source, descend

# Which of an archive's threads belong to the set, and their split by date.
INDEX = Path(__file__).with_name("index.csv.gz")
ARTICLE_CHARACTERS = 2000
HACKERNEWS_DEPTH = 2


def splits(platform: str) -> dict[str, str]:
    """The split of each thread in the set, by id."""
    index = pd.read_csv(INDEX, dtype=str)
    return dict(index.loc[index["platform"] == platform, ["id", "split"]].to_numpy())


def _aliased(thread: Thread) -> Thread:
    """Authors become `op`, `bot`, `u1`, `u2` ..., so that no user's name is kept."""
    names: dict[str | None, str | None] = {None: None, POSTER: POSTER}
    comments = [
        c.model_copy(
            update={
                "author": "bot" if c.by_bot else names.setdefault(c.author, f"u{len(names) - 1}")
            }
        )
        for c in thread.comments
    ]
    return thread.replace(comments=comments)


def reddit_threads(archive: Path) -> Iterator[Thread]:
    for name, split in splits("reddit").items():
        for thread in reddit.read_pages(Source(archive / "src/dump" / name / "index.json")):
            yield _aliased(thread).replace(split=split)


def hackernews_threads(archive: Path) -> Iterator[Thread]:
    raw = archive / "data/raw"
    for name, split in splits("hackernews").items():
        story = Source(raw / "items" / f"{name}.json").first
        comments = [
            row | {"time": row["timeiso"]}
            for _, row in Source(raw / "comments" / f"{name}.json").rows()
        ]
        page = read_text(raw / "articles" / f"{name}.md").split("Markdown Content:", 1)[-1]
        page = re.sub(r"\[([^][]*)\]\([^()]*\)", r"\1", re.sub(r"!\[[^][]*\]\([^()]*\)", "", page))
        more = {"text": page.strip()[:ARTICLE_CHARACTERS], "depth_cap": HACKERNEWS_DEPTH}
        thread = hackernews.as_thread(story | {"time": story["timeiso"]}, comments, name, **more)
        written = zip(thread.comments, comments, strict=True)
        plain = [c.model_copy(update={"text": row["textplain"].strip()}) for c, row in written]
        yield _aliased(thread.replace(comments=plain, split=split))


def synthpai_threads(archive: Path) -> Iterator[Thread]:
    for file in sorted(archive.glob("data/thread/generated_threads/json_threads/*/*.json")):
        post, comments = Source(file).first, list[Row]()
        for row, parent in descend(post["children"], lambda row: row["children"]):
            row["id"] = f"c{len(comments) + 1}"
            comments.append(row | {"parent": parent and parent["id"]})
        title, _, text = post["text"].removeprefix("Question:").partition("Question description:")
        about = {"platform": "simulated", "community": "SynthPAI", "topic": file.parent.name}
        yield Thread.parse(
            {"id": file.stem, **about, "title": title, "text": text, "comments": comments}, file
        )


def writer(read: Callable[[Path], Iterable[Thread]]) -> Callable[[Path, Path], None]:
    """A step that reads an archive's threads and writes them as one file."""
    return lambda archive, target: write_threads(read(archive), target)
