"""Threads as archives, search services and spreadsheets really write them."""

import datetime as dt
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from simkit.commands.cli import main
from simkit.errors import InputError
from simkit.io.threads import load_threads
from simkit.studies.threads.data import RealThreads


def saved(name, content):
    """A list of objects is saved as JSON lines, or as a table if the name says so."""
    (path := Path(name)).parent.mkdir(exist_ok=True)
    if isinstance(content, str):
        path.write_text(content)
    elif path.suffix == ".csv":
        pd.DataFrame(content).to_csv(path, index=False)
    else:
        path.write_text("".join(json.dumps(row) + "\n" for row in content))
    return path


def b36(number):
    return np.base_repr(number, 36).lower()


def prefixed(number, is_post):
    return f"t{3 if is_post else 1}_{b36(number)}"


# How an item's own id is spelt, and how a reply names it.
STYLES = {
    "numbers": (lambda n, post: n, lambda n, post: n),
    "numbers as text": (lambda n, post: str(n), lambda n, post: str(n)),
    "parents as floats": (lambda n, post: n, lambda n, post: float(n)),
    "base 36": (lambda n, post: b36(n), lambda n, post: b36(n)),
    "prefixed parents": (lambda n, post: b36(n), prefixed),
    "prefixed ids": (prefixed, lambda n, post: b36(n)),
    "all prefixed": (prefixed, prefixed),
    "integer parents": (lambda n, post: b36(n), lambda n, post: None if post else n),
}
NUMERIC = ["numbers", "numbers as text", "parents as floats"]


class Tree:
    """A random thread. Each comment's text is its number, which the reader must not alter."""

    def __init__(self, rng, style):
        own, named = STYLES[style]
        self.number, *numbers = rng.sample(range(10**10, 10**11), rng.randint(2, 25))
        self.id, self.link = own(self.number, True), named(self.number, True)
        self.link = self.id if self.link is None else self.link
        self.above = {n: rng.choice([self.number, *numbers[:at]]) for at, n in enumerate(numbers)}
        self.rows = [
            {"id": own(n, False), "parent": named(up, up == self.number), "text": f"n{n}"}
            for n, up in rng.sample(list(self.above.items()), len(numbers))
        ]

    def nested(self, make, under=None):
        below = (r for r in self.rows if self.above[int(r["text"][1:])] == (under or self.number))
        return [make(row, self.nested(make, int(row["text"][1:]))) for row in below]

    @property
    def edges(self):
        return {f"n{n}": None if up == self.number else f"n{up}" for n, up in self.above.items()}


def listing(children):
    return {"kind": "Listing", "data": {"children": children}}


def submission(tree):
    return {"id": tree.id, "title": "Kettle", "selftext": "It boils."}


def reddit(tree, row):
    return {"id": row["id"], "link_id": tree.link, "parent_id": row["parent"], "body": row["text"]}


def things(tree):
    return tree.nested(
        lambda row, below: {"kind": "t1", "data": reddit(tree, row) | {"replies": listing(below)}}
    )


def reddit_files(trees, posts, comments, wrap=lambda rows: rows):
    saved(f"in/{posts}", wrap([submission(tree) for tree in trees]))
    return saved(f"in/{comments}", wrap([reddit(t, r) for t in trees for r in t.rows])).parent


def news_items(trees):
    stories = [{"id": t.id, "type": "story", "title": "Kettle"} for t in trees]
    comments = [row | {"type": "comment"} for t in trees for row in t.rows]
    return [row | {"by": "ann", "time": 1700000000} for row in comments + stories]


def news_hits(tree):
    about = {"story_id": tree.id, "story_title": "Kettle", "title": None}
    return [
        about | {"objectID": str(r["id"]), "parent_id": r["parent"], "comment_text": r["text"]}
        for r in tree.rows
    ]


def with_post(tree, **fields):
    return [row | fields for row in [{"id": tree.id, "parent": None, "text": "A"}, *tree.rows]]


def utterances(tree):
    named = [row | {"reply-to": row["parent"] or tree.id} for row in tree.rows]
    return [
        {key: row[key] for key in ("id", "reply-to", "text")} | {"conversation_id": tree.id}
        for row in [{"id": tree.id, "reply-to": None, "text": "A"}, *named]
    ]


def discussed(row, below):
    fields = {"comment_id": row["id"], "parent_comment_id": row["parent"], "content": row["text"]}
    return fields | {"replies": below}


def mirobench_pair(trees):
    saved("a.jsonl", [submission(tree) for tree in trees])
    rows = [reddit(t, r) | {"post_id": t.id, "comment_id": r["id"]} for t in trees for r in t.rows]
    return saved("a.comments.jsonl", rows)


def downloaded(tree):
    def comment(row, below):
        return {"id": row["id"], "parent_id": row["parent"], "body": row["text"], "replies": below}

    return submission(tree) | {"comments": tree.nested(comment)}


FORMATS = {
    "ours": lambda ts: saved("a.jsonl", [{"id": t.id, "comments": t.rows} for t in ts]),
    "table": lambda ts: saved("a.csv", [r | {"link_id": t.link} for t in ts for r in t.rows]),
    "table with posts": lambda ts: saved(
        "a.csv", [r for t in ts for r in with_post(t, thread=t.id)]
    ),
    "table with titles": lambda ts: saved(
        "a.csv",
        [{"id": t.id, "title": f"On {t.id}", "text": "A"} for t in ts]
        + [row | {"parent": row["parent"] or t.id} for t in ts for row in t.rows],
    ),
    "dataframe": lambda ts: pd.DataFrame(
        {"thread": t.id, "id": r["id"], "parent_id": r["parent"], "body": r["text"]}
        for t in ts
        for r in t.rows
    ),
    "reddit dumps": lambda ts: reddit_files(ts, "kettles_submissions", "kettles_comments"),
    "reddit tables": lambda ts: reddit_files(ts, "posts.csv", "comments.csv"),
    "reddit search": lambda ts: reddit_files(ts, "a.json", "b.json", lambda rows: [{"data": rows}]),
    "reddit tree search": lambda ts: saved("a.json", [{"data": things(t)} for t in ts]),
    "reddit pages": lambda ts: saved(
        "a.json",
        [[listing([{"kind": "t3", "data": submission(t)}]), listing(things(t))] for t in ts],
    ),
    "reddit downloader": lambda ts: saved("a.json", [downloaded(t) for t in ts]),
    "convokit": lambda ts: saved("utterances.jsonl", [row for t in ts for row in utterances(t)]),
    "mirobench real": mirobench_pair,
    "mirobench simulated": lambda ts: saved(
        "a.json", [{"posts": [{"post_id": t.id, "comments": t.nested(discussed)} for t in ts]}]
    ),
    "news items": lambda ts: saved("a.jsonl", [None, *news_items(ts)]),
    "news table": lambda ts: saved("a.csv", news_items(ts)),
    "news hits": lambda ts: saved("a.json", [{"hits": news_hits(t), "page": 0} for t in ts]),
    "news tree": lambda ts: saved(
        "a.json",
        [{"id": t.id, "children": t.nested(lambda r, below: r | {"children": below})} for t in ts],
    ),
}


@pytest.mark.parametrize(
    ("layout", "style"),
    [(name, style) for name in FORMATS for style in (NUMERIC if "news" in name else STYLES)],
)
def test_random_trees_read_back(layout, style):
    rng = random.Random(f"{layout} {style}")
    trees = [Tree(rng, style) for _ in range(6)]
    found = []
    for thread in load_threads(FORMATS[layout](trees)):
        assert not thread.orphans
        texts = [*(comment.text for comment in thread.comments), None]
        found.append({texts[at]: texts[up] for at, up in enumerate(thread.parents)})
    assert sorted(found, key=min) == sorted((tree.edges for tree in trees), key=min)


def test_a_missing_parent_is_not_taken_for_a_base_36_number():
    rows = "id,parent,text\n14,,A\n15,40,B\n"  # 40 is 14 in base 36
    assert load_threads(saved("a.csv", rows))[0].orphans == [1]


@pytest.mark.parametrize("mark", ["0", "-1", "root"])
def test_a_mark_for_no_parent_makes_no_orphan(mark):
    (thread,) = load_threads(saved("a.csv", f"id,parent,text\n1,{mark},A\n2,1,B\n"))
    assert (thread.depths, thread.orphans) == ([1, 2], [])


def test_lost_parents_are_said_aloud_and_teach_no_simulator(capsys):
    whole = [{"id": i, "parent": i - 1 if i else None, "text": "A"} for i in range(6)]
    lost = [row | {"id": f"c{row['id']}"} for row in whole[1:]]
    rows = [{"id": "w", "comments": [*whole, lost[0] | {"parent": "gone"}]}]
    rows += [{"id": "x", "comments": [row | {"parent": f"#{row['parent']}"} for row in lost]}]
    file = saved("a.jsonl", [row | {"title": "Kettle"} for row in [*rows, rows[0] | {"id": "s"}]])
    assert [thread.flattened for thread in load_threads(file)] == [False, True, False]
    assert "5 comments in 1 threads" in (said := capsys.readouterr().err)
    assert "in the thread x, 'c1' answers '#0'" in said
    assert "get no structure scores" in (real := RealThreads([str(file)], 9, 1, None)).notes[0]
    assert {thread.id for thread in real.examples([], str(file))} == {"w", "s"}
    assert "1 threads of a.jsonl have under 6" in RealThreads([str(file)], 9, 6, None).notes[0]


@pytest.mark.parametrize(
    ("stamp", "year"), [("NOT_RECORDED", None), (-1, None), (None, None), ("1.5E09", 2017)]
)
def test_a_corpus_with_a_self_reply_and_odd_times(stamp, year):
    links = [
        ("a", None, "a"),
        ("b", "a", "a"),
        ("c", "c", "a"),
        ("d", None, None),
        ("e", "d", None),
    ]
    rows = [
        {"id": name, "reply-to": up, "conversation_id": talk, "text": "A", "timestamp": stamp}
        for name, up, talk in links
    ]
    first, second = load_threads(saved("corpus/utterances.jsonl", rows).parent)
    assert (first.orphans, second.id, second.depths) == ([1], "d", [1])
    assert getattr(first.comments[0].created, "year", None) == year


@pytest.mark.parametrize(
    "cell", ["45720.375", '"45720,375"', "1741078800", "1741078800000", "2025-03-04 09:00:00 UTC"]
)
def test_times_in_a_table(cell):
    (thread,) = load_threads(saved("a.csv", f"id,parent,title,text,created\n1,,Tap,A,{cell}\n"))
    assert thread.created == dt.datetime(2025, 3, 4, 9, tzinfo=dt.UTC)


def test_a_compact_date_is_no_count_of_seconds_and_steps_are_no_dates():
    (thread,) = load_threads(saved("a.csv", "id,parent,title,text,created\n1,,Tap,A,20250304\n"))
    assert thread.created.date() == dt.date(2025, 3, 4)
    (thread,) = load_threads(saved("b.csv", "id,parent,text,created\n1,,A,90000\n2,,B,45720\n"))
    assert thread.by_time == [1, 0]


def test_an_id_that_a_spreadsheet_rounded_is_refused():
    with pytest.raises(InputError, match=r"a.csv: line 3: parent: .*rounded.*as text"):
        load_threads(saved("a.csv", "id,parent,text\n1,,A\n2,4.17852E+11,B\n"))


def test_overlapping_pages_and_more_stubs():
    comment = {"id": "k1", "link_id": "t3_p", "parent_id": "t3_p", "body": "A", "score": 1}
    stub = {"kind": "more", "data": {"parent_id": "t1_k1", "count": 4}}
    again = {"kind": "t1", "data": comment | {"score": 9, "link_title": "Kettle"}}
    (thread,) = load_threads(saved("a.json", [{"data": [comment]}, listing([again, stub])]))
    assert (thread.title, thread.unloaded, [c.score for c in thread.comments]) == ("Kettle", 4, [9])


def test_comments_cut_from_their_story_do_not_pass_for_a_thread():
    stories = [{"id": n, "type": "story", "title": "Kettle"} for n in (1, 2)]
    cut = {"id": 9, "type": "comment", "parent": 8, "text": "A"}
    threads = load_threads(saved("a.jsonl", [*stories, cut, {"id": 7, "type": "comment"}]))
    assert [thread.flattened for thread in threads] == [False, False, True]


def test_a_dump_with_no_suffix_is_checked_and_one_cut_short_is_refused(capsys):
    tree = Tree(random.Random(0), "prefixed parents")
    folder = reddit_files([tree], "kettles_submissions", "kettles_comments")
    saved("in/LICENSE", "[Ours] to keep.")
    saved("in/scores.csv", "case,value\na,1\n")
    assert load_threads(folder)[0].title == "Kettle"
    assert main(["check", "in/kettles_comments"]) == 0
    assert f"{len(tree.rows)} comments" in capsys.readouterr().out
    saved("in/more_comments", '{"id": "k1", "link_id": "t3_')
    with pytest.raises(InputError, match="more_comments: line 1: not JSON"):
        load_threads(folder)


def test_an_item_of_an_unknown_type_is_not_dropped():
    rows = [{"id": 1, "type": "Story"}, {"id": 2, "type": "coment", "parent": 1}]
    with pytest.raises(InputError, match=r"line 2: type: .*Did you mean 'comment'"):
        load_threads(saved("a.jsonl", rows))


def test_ids_that_a_spreadsheet_wrote_in_thousands():
    (thread,) = load_threads(saved("a.csv", 'id,parent,text\n"1,002",,A\n"1,003",1002.0,B\n'))
    assert thread.depths == [1, 2]


def test_a_tree_whose_parents_are_lost_gets_no_structure_score(capsys):
    saved("a.csv", "thread,id,parent,text\nx,a,,A\nx,b,a,B\ny,c,,A\ny,d,#c,B\n")
    assert main(["score", "a.csv", "--metrics", "max_depth", "--out", "s.csv"]) == 0
    assert pd.read_csv("s.csv")["max_depth"].fillna(-1).tolist() == [2, -1]
    assert "get no structure scores" in capsys.readouterr().err


def test_a_folder_of_dumps_with_no_suffix_is_checked(capsys):
    tree = Tree(random.Random(0), "prefixed parents")
    assert main(["check", str(reddit_files([tree], "RS_2023-01", "RC_2023-01"))]) == 0
    assert f"{len(tree.rows)} comments" in capsys.readouterr().out
