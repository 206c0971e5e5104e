"""`simkit score` and `simkit fetch`."""

import json
import socket
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from support.inputs import free_port
from support.threads import random_threads, thread_of

from simkit.commands.cli import main
from simkit.io import datasets, upstream
from simkit.io.threads import load_threads, write_threads

NO_MODEL = "structure,length_cv"
MIROBENCH = """\
product,thread_id,comment_count,pair_count,self_bleu_2,max_depth,thread_title
x,a,1,0,0.0,1.0,One
y,a,1,0,0.0,1.0,One
x,b,6,15,0.25,3.0,Two
x,c,7,21,0.5,2.0,Three
x,__summary_mean__,4,9,0.2,2.0,
"""


def score(*arguments, metrics=NO_MODEL):
    chosen = ["--metrics", metrics] if metrics else []
    assert main(["score", *map(str, arguments), *chosen, "--out", "out.csv"]) == 0
    return pd.read_csv("out.csv", index_col=0)


def test_score_writes_a_row_a_thread_and_keeps_text_as_text(capsys):
    write_threads([thread_of([-1, 0, 1, -1], name="=1+1"), thread_of([], name="b")], "a.jsonl")
    table = score("a.jsonl", metrics="avg_depth,max_depth")
    assert (table.index.name, *table.columns[:2]) == ("thread_id", "avg_depth", "max_depth")
    assert table["avg_depth"].fillna(-1).to_dict() == {"'=1+1": 1.75, "b": -1}
    assert table["instruments"].str.startswith("fast-").all()
    assert "empty threads: 1" in capsys.readouterr().err


def test_a_table_of_scores_stands_for_its_threads():
    write_threads([thread_of([-1] * 6, name=f"s{i}") for i in range(40)], "flat.jsonl")
    write_threads(random_threads(50), "real.jsonl")
    direct = score("flat.jsonl", "--against", "real.jsonl")
    assert direct.loc["avg_depth", "cliffs_delta"] < -0.8
    assert direct.loc["avg_depth", "verdict"] == "differs"
    score("real.jsonl")
    stored = Path("out.csv").rename("real.csv")
    pd.testing.assert_frame_equal(score("flat.jsonl", "--against", stored), direct)
    assert main(["check", str(stored)]) == 0


def test_threads_of_the_same_posts_meet_as_many_of_the_earliest_real_comments(capsys):
    real = random_threads(30, size=12)
    write_threads(real, "real.jsonl")
    write_threads([thread.earliest(5) for thread in real[:20]], "ours.jsonl")
    paired = score("ours.jsonl", "--against", "real.jsonl")
    assert paired["cliffs_delta"].abs().max() < 1e-12 and (paired["n_real"] == 20).all()
    assert "differ in thread size" not in capsys.readouterr().err
    assert score("ours.jsonl", "--against", "real.jsonl", "--unpaired")["n_real"].max() == 30
    assert "differ in thread size" in capsys.readouterr().err


def test_trees_cut_at_collection_are_not_compared_on_structure_with_deeper_ones(capsys):
    for name, parents, cap in [
        ("cut", [-1, 0, 0], 2),
        ("deep", [-1, 0, 1], None),
        ("low", [-1] * 3, None),
    ]:
        write_threads(
            [thread_of(parents, name=f"{name}{i}", depth_cap=cap) for i in range(30)],
            f"{name}.jsonl",
        )
    for first, second in [("cut", "deep"), ("deep", "cut")]:
        table = score(f"{first}.jsonl", "--against", f"{second}.jsonl")
        assert list(table["cliffs_delta"].dropna().index) == ["length_cv"]
        assert "30 " in capsys.readouterr().err
    assert score("low.jsonl", "--against", "cut.jsonl").loc["max_depth", "verdict"] == "differs"


def test_mirobenchs_tables_lose_their_repeats_and_need_its_instruments(capsys):
    Path("theirs.csv").write_text(MIROBENCH)
    assert score("theirs.csv", metrics=None)["self_bleu_2"].fillna(-1).to_dict() == {
        "a": -1,
        "b": 0.25,
        "c": 0.5,
    }
    write_threads(random_threads(5), "ours.jsonl")
    assert main(["score", "ours.jsonl", "--against", "theirs.csv"]) == 1
    assert "theirs.csv: instruments: scored with 'mirobench'" in capsys.readouterr().err
    table = score(
        "ours.jsonl", "--against", "theirs.csv", "--instruments", "mirobench", metrics=None
    )
    assert table["n_real"].to_dict() == {"self_bleu_2": 2, "max_depth": 3}


@pytest.mark.parametrize(
    ("row", "message"),
    [("Total,,14,36,0.75,6,", "thread_id: empty"), ("x,d,1.200,1,0,1,", "whole")],
)
def test_a_spreadsheets_additions_to_a_table_of_scores_are_refused(row, message, capsys):
    Path("theirs.csv").write_text(MIROBENCH + row)
    assert main(["score", "theirs.csv"]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "gone.jsonl", "--metrics", "max_depth"], "gone.jsonl: no such file"),
        (["score", "a.jsonl", "--metrics", "depht"], "unknown metric 'depht'"),
        (["score", "a.jsonl", "--out", "a.jsonl"], "one of the inputs"),
        (["score", "a.jsonl", "--metrics", "max_depth", "--min-comments", "9"], "no thread has 9"),
        (["score", "reddit"], "simkit fetch reddit"),
        (["fetch", "redit"], "Did you mean 'reddit'"),
    ],
)
def test_a_wrong_command_says_what_to_do(arguments, message, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    write_threads(random_threads(2), "a.jsonl")
    assert main(arguments) == 1
    assert message in capsys.readouterr().err


def test_synthpai_differs_from_reddit(data):
    sizes = ["--min-comments", 10]
    table = score("synthpai", "--against", "reddit", *sizes, metrics="length_cv,avg_depth")
    assert list(table["verdict"]) == ["differs", "differs"]
    assert list(table["cliffs_delta"]) == pytest.approx([-0.76, 0.59], abs=0.04)


def test_fetch_finds_what_simkit_data_holds(data, capsys):
    assert main(["fetch", "reddit"]) == 0
    assert str(data / "threads/reddit.jsonl.gz") in capsys.readouterr().out


def listing(kind, *items):
    return {"kind": "Listing", "data": {"children": [{"kind": kind, "data": i} for i in items]}}


WHEN = {"timeISO": "2025-01-01T00:00:00.000Z"}
ARCHIVE = {
    "src/dump/1/index.json": [
        listing("t3", {"id": "1", "title": "Soup"}),
        listing("t1", {"id": "2", "parent_id": "t3_1", "author": "bob", "body": "a < b"}),
    ],
    "data/raw/items/1.json": {"id": 1, "title": "Soup", **WHEN},
    "data/raw/comments/1.json": [{"id": 2, "parent": 1, "by": "bob", "textPlain": "a < b", **WHEN}],
    "data/raw/articles/1.md": "Markdown Content: It is hot.",
    "data/thread/generated_threads/json_threads/food/1.json": {
        "text": "Question: Soup\n\nQuestion description: Is it hot?",
        "children": [{"author": "u1", "text": "a < b", "children": []}],
    },
    "mirobench/data/laptops/reference_scores/thread_scores.csv": MIROBENCH,
    "mirobench/data/laptops/example_threads/unwanted.json": {},
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A git server on loopback, in place of every source. Its newest commit is not the pin."""
    repository = tmp_path / "served/lab/archive"
    for name, content in ARCHIVE.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def git(*arguments):
        author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        return subprocess.check_output(
            ["git", *author, *arguments], cwd=repository, text=True
        ).strip()

    for step in ("init -q", "add .", "commit -qm pinned"):
        git(*step.split())
    pinned = git("rev-parse", "HEAD")
    for step in ("rm -qr .", "commit -qm later", "config uploadpack.allowFilter true"):
        git(*step.split())
    for name, dataset in datasets.DATASETS.items():
        pin = replace(dataset, repository="lab/archive", commit=pinned)
        monkeypatch.setitem(datasets.DATASETS, name, pin)
    monkeypatch.setattr(upstream, "splits", lambda platform: {"1": "test"})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user"))
    port = free_port()
    monkeypatch.setenv("SIMKIT_GIT_HOST", f"git://127.0.0.1:{port}")
    options = [
        "--export-all",
        "--listen=127.0.0.1",
        f"--port={port}",
        f"--base-path={tmp_path}/served",
    ]
    with subprocess.Popen([Path(git("--exec-path"), "git-daemon"), *options]) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.02)
        yield server
        server.terminate()


def test_fetch_takes_the_pinned_commit_and_then_needs_no_server(mirror):
    assert main(["fetch", "reddit", "hackernews", "synthpai", "mirobench"]) == 0
    mirror.terminate()
    for name in ("reddit", "hackernews", "synthpai"):
        (thread,) = load_threads(datasets.fetch(name))
        (comment,) = thread.comments
        assert (thread.title, comment.text, comment.author, comment.parent) == (
            "Soup",
            "a < b",
            "u1",
            None,
        )
    kept = [file for file in datasets.fetch("mirobench").rglob("*") if file.is_file()]
    assert [file.read_text() for file in kept] == [MIROBENCH]


def test_a_source_without_the_pinned_content_leaves_nothing_behind(mirror, monkeypatch, capsys):
    other = replace(datasets.DATASETS["reddit"], commit="1" * 40)
    monkeypatch.setitem(datasets.DATASETS, "reddit", other)
    assert main(["fetch", "reddit"]) == 1
    assert "could not be fetched" in capsys.readouterr().err
    assert not list(Path("user/simkit/data/threads").iterdir())
