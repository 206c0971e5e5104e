"""Stored runs open, and scoring their predictions again gives their tables."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support.inputs import ROOT

import simkit
from simkit.io.threads import load_threads
from simkit.studies.threads import Scored, ThreadParams
from simkit.studies.threads.findings import gap_tables
from simkit.studies.threads.metrics import Instruments, score_threads
from simkit.studies.threads.study import STEP_BEFORE

REFERENCE = ROOT / "outputs/reference"


def assert_same(ours, theirs):
    """To 1e-9, in the columns that were stored."""
    ours, theirs = (
        t[theirs.columns].replace("", np.nan).astype(object).fillna(np.nan).infer_objects()
        for t in (ours, theirs)
    )
    pd.testing.assert_frame_equal(
        ours.reset_index(drop=True), theirs, check_dtype=False, rtol=0, atol=1e-9
    )


@pytest.mark.parametrize("study", ["reactions", "threads", "people"])
def test_the_releases_folders_open(study):
    run = simkit.load_run(ROOT / "tests/release/fixtures/runs" / study)
    assert len(run.predictions) == run.manifest["trials"]
    assert len(run.failures) == run.manifest["failures"]
    assert set(run.costs["predictor"]) == set(run.summary["predictor"])
    assert run.verdict.startswith(run.manifest["verdict"][1])
    assert isinstance(run.plot(), Figure)


@pytest.mark.parametrize(
    "name", ["reactions-quick", "reactions-headline", "reactions-magnitude", "people"]
)
def test_a_reference_run_is_scored_again(name, request, monkeypatch):
    if name in ("reactions-magnitude", "people"):
        request.getfixturevalue("data")
    monkeypatch.chdir(ROOT)
    stored = simkit.load_run(REFERENCE / name)
    again = simkit.rescore(stored)
    assert again.manifest["cases"] == stored.manifest["cases"]
    for table in stored.table_names:
        if len(stored.table(table)):
            assert_same(again.table(table), stored.table(table))


def test_the_thread_reference_is_scored_again():
    """Its posts, and comments that repeat real words, are withheld, so not all can be measured."""
    stored = simkit.load_run(REFERENCE / "threads")
    order = list(stored.manifest["cases"])
    wide = {
        name: rows.pivot(index="case", columns="metric", values="value")
        .loc[order, rows["metric"].unique()]
        .rename_axis(columns=None)
        for name, rows in stored.scores.groupby("predictor", sort=False)
    }
    scored = Scored(wide.pop("real"), wide, stored.scores, pd.DataFrame())
    params = ThreadParams(**stored.manifest["parameters"])
    for name, table in gap_tables(scored, params, params.primary, STEP_BEFORE).items():
        assert_same(table, stored.table(name))

    threads = load_threads(stored.path("predictions.jsonl"))
    whole = [thread for thread in threads if all(c.readable for c in thread.comments)]
    instruments = Instruments(metrics=["structure", "length_cv", "self_bleu_2", "self_bleu_4"])
    ours = score_threads(whole, instruments)[instruments.metrics]
    theirs = [wide[name].loc[case] for name, case, _ in ours.index.str.split(":")]
    assert len(whole) > 100
    assert_same(ours, pd.DataFrame(theirs)[instruments.metrics].reset_index(drop=True))
