"""Every format gives the same thread, and bad files get a clear error."""

import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.threads import thread_of

from simkit.commands.cli import main
from simkit.errors import InputError
from simkit.io.threads import Thread, census, load_threads, write_discussion, write_threads
from simkit.io.threads.native import write_shapes

# id, parent, author, text. The post is 1, by ann.
ROWS = [
    (2, 1, "bob", "Salt & pepper?"),
    (3, 2, "ann", "Only salt."),
    (4, 3, "bob", "Näh, 塩だけ"),
    (5, 1, "cat", "Too dear."),
]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def nest(make, parent=1):
    return [make(row, nest(make, row[0])) for row in ROWS if row[1] == parent]


def listing(children):
    return {"kind": "Listing", "data": {"children": children}}


def reddit_comment(row):
    name, parent, author, text = row
    return {
        "id": str(name),
        "parent_id": f"t{3 if parent == 1 else 1}_{parent}",
        "link_id": "t3_1",
        "author": author,
        "body": text.replace("&", "&amp;"),
        "created_utc": 1700000000 + name,
    }


def markup(text):
    return f"<i>{text.replace('&', '&amp;')}</i>"


REDDIT_POST = {"id": "1", "title": "Soup", "selftext": "", "subreddit": "food", "author": "ann"}
NEWS_STORY = {"id": 1, "type": "story", "title": "Soup"}
OURS = {
    "id": "1",
    "title": "Soup",
    "comments": [
        {"id": i, "parent": None if p == 1 else p, "author": a.replace("ann", "op"), "text": t}
        for i, p, a, t in ROWS
    ],
}
TABLE = "id,parent,author,text,title\n1,,op,,Soup\n" + "".join(
    f'{i},{p},{a.replace("ann", "op")},"{t}",\n' for i, p, a, t in ROWS
)
PAGE = [
    listing([{"kind": "t3", "data": REDDIT_POST}]),
    listing(
        nest(
            lambda row, below: {
                "kind": "t1",
                "data": reddit_comment(row) | {"replies": listing(below) if below else ""},
            }
        )
    ),
]
SAMPLES = {
    "ours": {"a.jsonl": lines([OURS])},
    "ours, as an indented list": {"a.json": json.dumps([OURS], indent=2)},
    "reddit page": {"a.json": json.dumps(PAGE)},
    "reddit dump": {"a.jsonl": lines([*map(reddit_comment, ROWS), REDDIT_POST])},
    "reddit dump in two": {
        "RC.ndjson": lines(map(reddit_comment, ROWS)),
        "RS.ndjson": lines([REDDIT_POST]),
    },
    "hacker news dump": {
        "a.jsonl": lines(
            [
                {"id": i, "type": "comment", "parent": p, "by": a, "text": markup(t)}
                for i, p, a, t in ROWS
            ]
            + [NEWS_STORY | {"by": "ann"}]
        )
    },
    "hacker news search": {
        "a.json": json.dumps(
            NEWS_STORY
            | {
                "author": "ann",
                "children": nest(
                    lambda r, below: (
                        {"id": r[0], "author": r[2], "text": markup(r[3])} | {"children": below}
                    )
                ),
            }
        )
    },
    "mirobench simulated": {
        "discussion.json": json.dumps(
            {
                "posts": [
                    {"post_id": 1, "author": "ann", "content": "Soup"}
                    | {
                        "comments": nest(
                            lambda r, below: (
                                {"comment_id": r[0], "author": r[2], "content": r[3]}
                                | {"replies": below}
                            )
                        )
                    }
                ]
            }
        )
    },
    "mirobench real": {
        "soup.jsonl": lines([{"id": "1", "title": "Soup", "author": "ann"}]),
        "soup.comments.jsonl": lines(
            {key: reddit_comment(row)[key] for key in ("parent_id", "author", "body")}
            | {"post_id": "1", "comment_fullname": f"t1_{row[0]}"}
            for row in ROWS
        ),
    },
    "convokit": {
        "utterances.jsonl": lines(
            {
                "id": str(i),
                "conversation_id": "1",
                "reply-to": p and str(p),
                "speaker": a,
                "text": t,
            }
            for i, p, a, t in [(1, None, "ann", ""), *ROWS]
        ),
        "conversations.json": json.dumps({"1": {"meta": {"title": "Soup"}}}),
        "index.json": json.dumps({"version": 1}),
    },
    "table": {"a.csv": TABLE},
    "table from a spreadsheet": {
        "a.csv": "My export\n\n"
        + TABLE.replace(",", ";").replace("Näh;", "Näh,").replace("id", "ID")
    },
}
SAVINGS = {
    "plain": str.encode,
    "windows": lambda text: ("\ufeff" + text + "\n\n").replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def save(files, encode=str.encode):
    Path("in").mkdir()
    for name, text in files.items():
        Path("in", name).write_bytes(encode(text))
    return Path("in", *files) if len(files) == 1 else Path("in")


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("layout", SAMPLES)
def test_every_format_gives_the_same_thread(layout, saving):
    (thread,) = load_threads(save(SAMPLES[layout], SAVINGS[saving]))
    assert (thread.id, thread.opening) == ("1", "Soup")
    assert [comment.text for comment in thread.comments] == [row[3] for row in ROWS]
    assert [comment.author for comment in thread.comments] == ["bob", "op", "bob", "cat"]
    assert (thread.parents, thread.depths, thread.orphans) == ([-1, 0, 1, -1], [1, 2, 3, 1], [])


forests = st.lists(st.tuples(st.integers(0, 99), st.text(max_size=12)), max_size=25).map(
    lambda rows: thread_of(
        [lot % (at + 1) - 1 for at, (lot, _) in enumerate(rows)],
        [text.replace("\0", "") for _, text in rows],
    )
)


@given(forests)
def test_what_is_written_reads_back(tmp_path_factory, thread):
    folder = tmp_path_factory.mktemp("round")
    write_threads([thread], folder / "t.jsonl.gz")
    assert load_threads(folder / "t.jsonl.gz")[0].model_dump() == thread.model_dump()
    write_discussion([thread], folder / "discussion.json")
    assert set(load_threads(folder / "discussion.json")[0].comments) == set(thread.comments)
    write_shapes([thread], folder / "shapes.jsonl")
    assert load_threads(folder / "shapes.jsonl")[0].parents == thread.parents


def test_discussion_json_nests_replies_and_names_their_parents():
    write_discussion([thread_of([-1, -1, 0])], "discussion.json")
    first, second = json.loads(Path("discussion.json").read_text())["posts"][0]["comments"]
    assert (first["parent_comment_id"], first["depth"], second["replies"]) == (None, 0, [])
    assert [(r["comment_id"], r["parent_comment_id"]) for r in first["replies"]] == [("c2", "c0")]


def test_a_chain_is_nested_as_deep_as_json_allows_and_is_flat_beyond_that():
    write_discussion([thread_of(range(-1, 299))], "discussion.json")
    assert load_threads("discussion.json")[0].depths == list(range(1, 301))
    deep = thread_of(range(-1, 49_999))
    with pytest.raises(InputError, match=r"too deep to nest\. Use `write_threads`"):
        write_discussion([deep], "discussion.json")
    write_threads([deep], "flat.jsonl")
    assert load_threads("flat.jsonl")[0].depths == list(range(1, 50_001))


def test_awkward_comments_are_read_and_counted(capsys):
    comments = [
        {"id": "a", "text": "[deleted]"},
        {"id": "b", "parent": "a", "text": "Это слишком дорого"},
        {"id": "c", "parent": "gone", "text": "Cut inside an emoji \ud83d"},
        {"id": "d", "author": "AutoModerator", "text": "Mind the rules."},
    ]
    rows = [{"id": 1, "comments": comments, "unloaded": 7}, {"id": 2, "comments": []}]
    threads = load_threads(file := save({"a.jsonl": lines(rows)}))
    assert threads[0].depths == [1, 2, 1, 1]
    assert [comment.readable for comment in threads[0].comments] == [False, True, True, False]
    assert list(census(threads).values()) == [2, 4, 1, 1, 1, 1, 7, 1]
    assert main(["check", str(file)]) == 0
    assert "1 deleted comments, 1 bot comments, 1 orphans" in capsys.readouterr().out


def test_the_earliest_comments_go_by_time_not_by_the_page():
    times = {"a": "2025-01-01T10:00:00Z", "b": "2025-01-01T12:00:00Z", "c": "2025-01-01 11:00"}
    comments = [{"id": name, "created": time, "text": "x"} for name, time in times.items()]
    assert [c.id for c in Thread(id=1, comments=comments).earliest(2).comments] == ["a", "c"]


def test_a_table_may_hold_many_threads_and_ids_saved_as_decimals():
    text = "thread,id,parent,text\nx,1,,One\nx,2,1.0,Two\ny,1,NULL,Three\n"
    first, second = load_threads(save({"a.csv": text}))
    assert (first.id, first.depths, second.id, second.orphans) == ("x", [1, 2], "y", [])


def test_json_from_pandas_keeps_its_tree():
    comments = [{"id": 1, "parent": float("nan")}, {"id": 2, "parent": 1.0}]
    (thread,) = load_threads(save({"a.jsonl": one(*comments)}))
    assert (thread.depths, thread.orphans) == ([1, 2], [])


def test_a_table_with_one_post_keeps_its_orphans_and_reads_local_times():
    rows = "1,,,Soup,\n2,1,x,,14.03.2025 10:00\n3,9,y,,14 Mar 2025 09:30\n"
    (thread,) = load_threads(save({"a.csv": "id,parent,text,title,created\n" + rows}))
    assert (thread.title, thread.orphans, thread.by_time) == ("Soup", [1], [1, 0])


def test_runs_that_share_post_ids_are_all_kept_and_copies_are_not():
    for name, text in [("a", "One"), ("b", "Two"), ("c", "One")]:
        write_discussion([thread_of([-1], [text], "1")], f"runs/{name}/discussion.json")
    assert [thread.id for thread in load_threads("runs")] == ["1", "b/discussion.json:1"]


def one(*comments, **fields):
    return lines([{"id": 1, "comments": [{"text": "x"} | c for c in comments], **fields}])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", one({"id": "a", "parent": "b"}, {"id": "b", "parent": "a"}), "parent.*cycle"),
        ("a.jsonl", one({"id": "a", "parent": "a"}), "'a' is its own ancestor"),
        ("a.jsonl", one({"id": "a"}, {"id": "a"}), "line 1: comments: id: 'a' is a duplicate"),
        ("a.jsonl", one() + one(), "thread '1' is a duplicate"),
        ("a.jsonl", one() + '{"id": 2, "comm', "line 2: not JSON"),
        ("a.jsonl", one({}), "comments.1.id: missing"),
        ("a.jsonl", one(format=2), "format: found 2.*Upgrade"),
        ("a.jsonl", " \n", "empty"),
        ("a.json", '{"colour": 1}', "not a known format.*colour"),
        ("a.json", '{"posts": [{"content": "x"}]}', "post_id: missing"),
        ("a.json", '{"posts": [{"post_id": 1, "comments": [3]}]}', "not laid out as"),
        ("a.json", json.dumps(PAGE[:1]), "one post, and then"),
        ("a.json", '{"a":' * 100_000, "nested too deeply"),
        ("a.jsonl", lines({"id": i, "type": "comment", "parent": 3 - i} for i in (1, 2)), "cycle"),
        ("a.csv", "id,parent,text\n1,2,x\n2,1,y\n", "cycle"),
        ("a.csv", "id,parent,text\n1,,x\n1,,y\n", "duplicate"),
        ("a.csv", "id,parent,text,created\n1,,x,01/02/2025 10:00\n", "created.*more than one date"),
        ("a.csv", "id,text\n1,x\n", "no column named 'parent'"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_names_itself_and_the_cause(name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_threads(save({name: text}))


def test_reddits_own_pages_agree_with_the_dataset(data):
    pages = load_threads(data / "threads/reddit-api")
    assert census(pages)["comments behind 'more' stubs"] == 2
    known = {thread.id: thread for thread in load_threads(data / "threads/reddit.jsonl.gz")}
    shared = [page for page in pages if page.id in known]
    assert shared
    for page in shared:
        ours, theirs = (
            [(c.id, c.parent, c.text) for c in t.comments] for t in (page, known[page.id])
        )
        assert ours == theirs
