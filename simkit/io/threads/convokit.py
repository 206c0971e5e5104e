"""ConvoKit corpora: `utterances.jsonl`, with titles from `conversations.json` beside it."""

from collections import defaultdict
from collections.abc import Iterator

from simkit.io.records import field_name
from simkit.io.threads.records import POSTER, Thread
from simkit.io.threads.source import Row, Source, expecting, first_of, roots
from simkit.io.values import as_number

LAYOUT = "a ConvoKit corpus"


def is_corpus(source: Source) -> bool:
    names = source.first.keys()
    return "reply_to" in names and bool(names & {"conversation_id", "root"})


def read_corpus(source: Source) -> Iterator[Thread]:
    """A conversation's post is the utterance that bears its id, or else its only root."""
    utterances, conversations = [], defaultdict(list)
    for where, row in source.rows():
        with expecting(where, LAYOUT):
            # Wikipedia's corpora hold utterances that answer themselves. They become orphans.
            parent = f"{row['id']} (itself)" if row["reply_to"] == row["id"] else row["reply_to"]
            utterances.append(row | {"reply_to": None if parent is None else str(parent)})
    unnamed = any(first_of(row, "root", "conversation_id") is None for row in utterances)
    top = roots({str(r["id"]): r["reply_to"] for r in utterances}, source.path) if unnamed else {}
    for row in utterances:
        name = first_of(row, "root", "conversation_id")
        conversations[top[str(row["id"])] if name is None else str(name)].append(row)
    listing = source.path.with_name("conversations.json")
    described = Source(listing).first if listing.is_file() else {}
    for name, rows in conversations.items():
        with expecting(f"{source.path}: conversation {name}", LAYOUT):
            about = described.get(field_name(name), {})
            about = about.get("meta", about)
            tops = [row for row in rows if row["reply_to"] is None]
            named = [row for row in rows if str(row["id"]) == name]
            post = next(iter(named or (tops if len(tops) == 1 else [])), {})
            fields = {
                "id": name,
                "platform": "reddit" if "subreddit" in about else "",
                "community": about.get("subreddit"),
                "title": first_of(about, "title", "page_title"),
                "text": post.get("text"),
                "created": _time(post),
                "score": (post.get("meta") or {}).get("score") if "subreddit" in about else None,
                "comments": [_comment(row, post) for row in rows if row is not post],
            }
        yield Thread.parse(fields, f"{source.path}: conversation {name}")


def _time(row: Row) -> object:
    """Corpora without times write `NOT_RECORDED` or -1, and some write seconds as `1.18E+09`."""
    given = str(row.get("timestamp"))
    if (seconds := as_number(given)) is None:
        return given if any(map(str.isdigit, given)) else None
    return seconds if seconds >= 0 else None


def _comment(row: Row, post: Row) -> Row:
    author = first_of(row, "speaker", "user")
    author = None if author == "[deleted]" else author
    return {
        "id": row["id"],
        "parent": None if post and row["reply_to"] == str(post["id"]) else row["reply_to"],
        "author": POSTER if author and author == first_of(post, "speaker", "user") else author,
        "created": _time(row),
        "text": row["text"],
    }
