"""Simulators that once passed for real by doing less, or by copying."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from support.earlier_runs import earlier_run
from support.threads import random_threads, thread_of, write_threads

import simkit
from simkit import stats
from simkit.commands.cli import main
from simkit.studies.threads.metrics import METRICS
from simkit.studies.threads.terms import GAP, WRITTEN

MEASURED = ["structure", "length_cv", "self_bleu_2"]


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """The written metrics of a real run, a table for each simulator."""
    scores = simkit.load_run(earlier_run("threads", tmp_path_factory.mktemp("runs") / "a")).scores
    scores = scores[[not METRICS[name].sampled for name in scores["metric"]]]
    parts = scores.groupby("predictor")
    return {n: rows.pivot(index="case", columns="metric", values="value") for n, rows in parts}


def contrast(tables, name, baseline):
    real = tables["real"]
    gaps = {side: stats.compare_distributions(tables[side], real) for side in (name, baseline)}
    return stats.contrast_axes(
        gaps, {name: baseline}, {WRITTEN: list(real)}, shares=GAP.shares
    ).iloc[0]


def test_one_canned_thread_is_further_from_real_than_a_simulator(reference):
    real = reference["real"]
    canned = pd.DataFrame([real.median()] * len(real), real.index)
    assert contrast(reference | {"canned": canned}, "canned", "planned")["verdict"] == "worse"


def test_the_headline_gap_tells_the_control_from_a_simulator_that_reads_the_post(reference):
    assert contrast(reference, "planned", "shuffled")["verdict"] == "better"


def test_failed_posts_do_not_inflate_the_auc_and_raise_the_warning():
    real = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 5)), columns=list("abcde"))
    found = stats.separation(real[real["a"] > 0], real)
    assert found["low"] <= 0.5 and found["auc"] < 0.55

    tables = {"few": real.iloc[:90], "base": real + 1}
    gaps = {name: stats.compare_distributions(own, real) for name, own in tables.items()}
    row = stats.contrast_axes(gaps, {"few": "base"}, {"all": list(real)}).iloc[0]
    assert row["failure_rate"] == pytest.approx(0.7) and "Worst-case" in row["warning"]


def study_of(real, **simulated):
    files = {name: write_threads(f"{name}.jsonl", own) for name, own in simulated.items()}
    cases = write_threads("real.jsonl", real)
    return simkit.run("threads", cases=cases, predictors=[], predictions=files, metrics=MEASURED)


def test_a_copy_of_the_real_threads_matches_nowhere():
    real = random_threads(150, 8, words=True)
    run = study_of(real, copy=real, other=random_threads(150, 8, 1, words=True))
    assert run.verdict.startswith("100% of the comments of copy repeat the real threads")
    assert "copy, other: made elsewhere" in run.verdict
    assert "compare copy (1 seed, made elsewhere" in run.manifest["methods"]
    verdicts = run.table("gaps").groupby("predictor")["verdict"].agg(set)
    assert verdicts["copy"] == {"undecided"} and "matches" in verdicts["other"]


def test_a_blank_thread_is_a_failed_trial():
    written = random_threads(50, 8, 1, words=True)
    blank = [thread_of(t.parents, [""] * 8, t.id) if at % 5 else t for at, t in enumerate(written)]
    run = study_of(random_threads(50, 8, words=True), blank=blank, whole=written)
    assert run.failures["predictor"].value_counts().to_dict() == {"blank": 40}
    assert "rests on 10 threads" in run.verdict


def test_one_comment_a_post_matches_on_nothing(capsys):
    real = random_threads(200, 12)
    write_threads("real.jsonl", real)
    write_threads("one.jsonl", [thread_of([-1], ["Nice."], t.id, title=t.title) for t in real])
    flags = ["--against", "real.jsonl", "--metrics", "structure", "--out", "gaps.csv"]
    assert main(["score", "one.jsonl", *flags]) == 0
    assert "matches" not in set(pd.read_csv("gaps.csv")["verdict"])
    assert "92% of the real comments were cut away" in capsys.readouterr().err


def test_an_oasis_database_is_said_to_be_flat(capsys):
    with closing(sqlite3.connect("run.db")) as database:
        database.executescript("""
            CREATE TABLE post(post_id, user_id, original_post_id, content, quote_content,
                              created_at, num_likes, num_dislikes);
            CREATE TABLE comment(comment_id, post_id, user_id, content, created_at,
                                 num_likes, num_dislikes);
            INSERT INTO post VALUES (1, 0, NULL, 'News.', NULL, 0, 3, 1);
            INSERT INTO comment VALUES (1, 1, 2, 'Good.', 1, 2, 0);
        """)
    assert main(["score", "run.db", "--metrics", "structure"]) == 0
    assert "flat by construction" in capsys.readouterr().err
