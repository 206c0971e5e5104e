"""ConvoKit corpora: `utterances.jsonl`, with titles from `conversations.json` beside it."""

from collections import defaultdict
from collections.abc import Iterator

from simkit.io.records import field_name
from simkit.io.threads.records import POSTER, Thread
from simkit.io.threads.source import Row, Source, expecting, first_of

LAYOUT = "a ConvoKit corpus"


def is_corpus(source: Source) -> bool:
    names = source.first.keys()
    return "reply_to" in names and bool(names & {"conversation_id", "root"})


def read_corpus(source: Source) -> Iterator[Thread]:
    """A conversation's post is the utterance that bears its id, or else its only root."""
    conversations = defaultdict(list)
    for where, row in source.rows():
        with expecting(where, LAYOUT):
            conversations[str(row["root" if "root" in row else "conversation_id"])].append(row)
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
                "created": post.get("timestamp"),
                "comments": [_comment(row, post) for row in rows if row is not post],
            }
        yield Thread.parse(fields, f"{source.path}: conversation {name}")


def _comment(row: Row, post: Row) -> Row:
    author = first_of(row, "speaker", "user")
    author = None if author == "[deleted]" else author
    return {
        "id": row["id"],
        "parent": None if row["reply_to"] == post.get("id") else row["reply_to"],
        "author": POSTER if author and author == first_of(post, "speaker", "user") else author,
        "created": row.get("timestamp"),
        "text": row["text"],
    }
