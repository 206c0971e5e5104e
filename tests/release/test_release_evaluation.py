"""An evaluation's bundle from 7c76d1a, whose snapshot holds answers as positions."""

import tarfile
from pathlib import Path

import pytest

import simkit


def test_its_run_opens_and_its_answers_give_the_same_estimates():
    with tarfile.open(Path(__file__).parent / "fixtures/evaluation-bundle.tar.gz") as archive:
        archive.extractall("bundle", filter="data")
    stored, again = simkit.load_run("bundle/run"), simkit.replay("bundle")
    assert stored.plot().axes and stored.plot_overview().axes
    then, now = (
        run.table("by_question")
        .query("predictor == 'synthetic' and metric in ['distance', 'sd_ratio', 'accuracy']")
        .set_index(["metric", "question"])["estimate"]
        for run in (stored, again)
    )
    assert len(then) > 8 and now.to_dict() == pytest.approx(then.to_dict())
    assert "0.1.0" in again.cautions[0] and "by_question" in again.cautions[0]
