"""Stored runs open, and scoring their predictions again gives their tables."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support.earlier_runs import earlier_run
from support.inputs import ROOT

import simkit
from simkit.core import analysis
from simkit.core.scoring import Scored
from simkit.io.threads import load_threads
from simkit.studies.reactions.study import ReactionStudy
from simkit.studies.threads.metrics import AXES, Instruments, score_threads

REFERENCE = ROOT / "outputs/reference"
# The metrics whose estimates have been corrected, and those of which only the intervals have.
SMALL_GROUPS = [], ["magnitude_rho_within_topic"]
CORRECTED = {
    "reactions-quick": SMALL_GROUPS,
    "reactions-headline": SMALL_GROUPS,
    "reactions-magnitude": SMALL_GROUPS,
    "people": (
        ["correlation", "exaggeration"],  # both sides are now centred within the same folds
        ["calibration_error", "distance", "effect_error", "sd_ratio", "subgroup_error"],
    ),
    "threads": (
        [*AXES, "written_metrics", "sampled_metrics"],  # a gap now counts spread too
        ["reply_relevance"],
    ),
}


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


@pytest.mark.slow
@pytest.mark.parametrize("name", ["reactions-quick", "reactions-magnitude", "people", "threads"])
def test_a_reference_run_is_scored_again(name, request, monkeypatch):
    if name != "reactions-quick":
        request.getfixturevalue("data")
    monkeypatch.chdir(ROOT)
    stored = simkit.load_run(REFERENCE / name)
    again = simkit.rescore(stored)
    assert again.manifest["cases"] == stored.manifest["cases"]
    for table in stored.table_names:
        if len(stored.table(table)):
            assert_same(again.table(table), stored.table(table))


def assert_as_released(name, table, found):
    theirs = pd.read_csv(ROOT / f"tests/release/fixtures/reference/{name}-{table}.csv.gz")
    keys = list(theirs.columns.intersection(["predictor", "metric", "baseline"]))
    ours = theirs[keys].merge(found, how="left")
    estimates, intervals = CORRECTED[name]
    for column in theirs.columns.intersection(["estimate", "difference", "low", "high"]):
        changed = [*estimates, *(intervals if column in ("low", "high") else [])]
        kept = ~theirs["metric"].isin(changed)
        np.testing.assert_allclose(ours[column][kept], theirs[column][kept], rtol=0, atol=1e-9)


@pytest.mark.parametrize("table", ["summary", "contrasts"])
def test_its_figures_are_the_releases_but_for_corrections(table):
    name = "reactions-magnitude"
    assert_as_released(name, table, simkit.load_run(REFERENCE / name).table(table))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["reactions-quick", "people", "threads"])
def test_the_releases_predictions_get_its_figures_but_for_corrections(name, request, monkeypatch):
    if name != "reactions-quick":
        request.getfixturevalue("data")
    stored = simkit.load_run(earlier_run(name))
    monkeypatch.chdir(ROOT)
    again = simkit.rescore(stored)
    assert again.manifest["cases"] == stored.manifest["cases"]
    assert_same(again.scores, stored.scores)
    if name == "threads":  # it ran without Detoxify, and no simulator was steered
        assert "was not measured" in again.glossary.metrics["toxicity"].description
        assert "Toxicity itself was not measured" in again.manifest["methods"]
        assert "held_out_metrics" not in set(again.summary["metric"])
    for table in ("summary", "contrasts"):
        assert_as_released(name, table, again.table(table))


def test_the_scores_of_its_largest_run_get_its_figures_but_for_corrections():
    stored = simkit.load_run(earlier_run("reactions-headline"))
    params = ReactionStudy.Params.parse(stored.manifest["parameters"], stored.name)
    tables = {name: stored.table(name) for name in ("scores", "ranks")}
    scored = Scored([], tables, facts={"size": 120}, metrics=ReactionStudy.metrics, params=params)
    assert_as_released("reactions-headline", "summary", analysis.summarize(scored))
    contrasts = analysis.compare(scored, params.baseline, params.primary)
    assert_as_released("reactions-headline", "contrasts", contrasts)


def test_the_thread_references_readable_threads_are_measured_again():
    """Its posts, and comments that repeat real words, are withheld, so not all can be measured."""
    stored = simkit.load_run(earlier_run("threads"))
    wide = stored.scores.pivot(index=["predictor", "case"], columns="metric", values="value")
    threads = load_threads(stored.path("predictions.jsonl"))
    whole = [thread for thread in threads if all(c.readable for c in thread.comments)]
    instruments = Instruments(metrics=["structure", "length_cv", "self_bleu_2", "self_bleu_4"])
    ours = score_threads(whole, instruments)[instruments.metrics]
    theirs = wide.loc[[(name, case) for name, case, _ in ours.index.str.split(":")]]
    assert len(whole) == 68
    np.testing.assert_allclose(ours, theirs[instruments.metrics], rtol=0, atol=1e-9)
