"""Damaged or outdated results never pass for data."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from support.earlier_runs import earlier_run
from support.mishaps import asking, command, cut_short, edit_manifest, lengths, write_notebook

import simkit
from simkit.errors import InputError
from simkit.explore import PowerParams
from simkit.explore.leaderboard import LeaderboardParams
from simkit.llm.cache import cache_path


@pytest.mark.parametrize("name", ["summary.csv", "scores.csv"])
def test_the_leaderboard_leaves_out_a_truncated_run(name):
    for folder in ("runs/whole", "runs/cut"):
        earlier_run("reactions-quick", folder)
    edit_manifest("runs/cut", finished="2099-01-01T00:00:00+00:00")
    cut_short(f"runs/cut/{name}")
    kept, left_out = LeaderboardParams(folders=["runs"]).gather()
    assert [run.name for run in kept["reactions"]] == ["runs/whole"]
    assert f"runs/cut: {name} has been changed" in left_out["why it is left out"].item()


def test_check_refuses_a_damaged_evaluation(capsys):
    answers = pd.DataFrame({"likes": ["yes", "no", "yes"] * 20})
    simkit.evaluate(answers, answers[::-1], output_dir="out")
    assert command(capsys, "check", "out")[0] == 0
    cut_short("out/summary.csv")
    status, said = command(capsys, "check", "out")
    assert status == 1 and "summary.csv has been changed" in said


def with_a_conflict(file):
    Path(file).write_text(f"{Path(file).read_text()}<<<<<<< HEAD\n")


@pytest.mark.parametrize("spoil", [cut_short, with_a_conflict, Path.unlink])
def test_export_and_check_refuse_a_damaged_table(spoil, capsys):
    lengths(output_dir="out")
    assert command(capsys, "export", "out")[0] == command(capsys, "check", "out")[0] == 0
    spoil(Path("out/summary.csv"))
    for name in ("export", "check"):
        status, said = command(capsys, name, "out")
        assert status == 1 and re.search("out: summary.csv .* restore it", said)
    with pytest.raises(InputError, match=r"summary\.csv"):
        simkit.load_run("out")


def test_compare_and_power_notice_truncated_scores(capsys):
    lengths(output_dir="out")
    cut_short("out/scores.csv")
    said = command(capsys, "compare", "out/scores.csv", "--baseline", "four")[1]
    assert "scores.csv has been changed" in said
    with pytest.raises(InputError, match=r"scores\.csv has been changed"):
        PowerParams(run="out").scores()


@pytest.fixture
def batch(capsys, notebook):
    """Runs a batch of two, and gives the state of each."""
    notebook(lambda: lengths().save())
    arguments = [*write_notebook(), "--sweep", "size=1,2"]
    return lambda: re.findall(r"^(finished|skipped) ", command(capsys, *arguments)[1], re.M)


@pytest.mark.parametrize("spoil", [cut_short, Path.unlink])
def test_a_batch_redoes_a_run_whose_tables_are_damaged(batch, spoil):
    assert batch() == ["finished"] * 2
    spoil(Path("out/tiny/tiny_size-2/scores.csv"))
    assert batch() == ["skipped", "finished"]
    assert len(simkit.load_run("out/tiny/tiny_size-2").scores) == 20


def test_a_batch_redoes_its_runs_for_another_endpoint(batch, monkeypatch):
    monkeypatch.setenv("SIMKIT_MODEL", "openai.other/m")
    batch()
    for name in ("OPENAI_BASE_URL", "OPENAI_OTHER_BASE_URL", "OLLAMA_HOST"):
        monkeypatch.setenv(name, "http://me:old@127.0.0.1:1/v1")
        assert batch() == ["finished"] * 2
    monkeypatch.setenv("OPENAI_BASE_URL", "http://me:new@127.0.0.1:1/v1")
    assert batch() == ["skipped"] * 2


@pytest.mark.parametrize(
    ("start", "checksums"),
    [(0, True), (12, True), (0, False), (2, False)],
    ids=["broken JSON", "other words", "broken JSON, released", "another field, released"],
)
@pytest.mark.parametrize("junk", [b"xxxx", b"\xff\xfe\xff\xfe"])
def test_a_damaged_cached_reply_is_asked_again_once(server, capsys, start, checksums, junk):
    clean = lengths(asking, model="openai/tiny")
    with closing(sqlite3.connect(cache_path())) as db, db:
        query = "SELECT key, value FROM replies WHERE value LIKE '{\"text%' LIMIT 3"
        for key, value in db.execute(query).fetchall():
            raw = value.encode()[:start] + junk + value.encode()[start + len(junk) :]
            db.execute("UPDATE replies SET value = CAST(? AS TEXT) WHERE key = ?", (raw, key))
        if not checksums:
            db.execute("DROP TABLE checksums")
    for sent in (3, 0):
        again = lengths(asking, model="openai/tiny")
        assert again.manifest["calls"] == sent and again.scores.equals(clean.scores)
        assert ("cache has damaged entries" in capsys.readouterr().err) == bool(sent)
