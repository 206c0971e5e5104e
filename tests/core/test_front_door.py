"""`simkit.run`, `load_run` and `rescore`, as used from a cell."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support.people import survey
from support.threads import random_threads

import simkit
from simkit.commands.cli import main
from simkit.errors import InputError


@pytest.fixture
def frame():
    good = np.arange(40) % 2 == 0
    return pd.DataFrame(
        {
            "id": [f"c{i}" for i in range(40)],
            "stimulus": [f"Offer {i} is {'free' if g else 'dear'}." for i, g in enumerate(good)],
            "sentiment": np.where(good, "positive", "negative"),
        },
        index=range(100, 140),
    )


def keyword(stimulus, context):
    return {"sentiment": "positive" if "free" in stimulus.text else "negative"}


def run_on(frame, **more):
    given = {"cases": frame, "predictors": ["dumb", keyword], "baseline": "dumb"}
    return simkit.run("reactions", **given | more)


def test_a_frame_and_a_function_give_a_verdict_with_no_model_and_no_file(frame):
    run = run_on(frame, model="ollama/absent", primary="keyword:sentiment_brier")
    assert run.verdict.startswith("Better: keyword is better than the dumb guess")
    assert run.summary.query("metric == 'sentiment_brier'")["estimate"].tolist() == [2, 0]
    assert (len(run.predictions), len(run.calls), len(run.failures)) == (80, 0, 0)
    assert isinstance(run.plot(), Figure)
    assert "Better: " in run._repr_html_() and "data:image/png" in run._repr_html_()
    assert not list(Path().iterdir())


def test_a_plain_function_gets_the_model_when_it_asks(frame, server):
    def asking(stimulus, context):
        return {"sentiment": context.model.choose(stimulus.text, ["positive", "negative"])}

    run = run_on(frame, predictors=["dumb", asking], model="ollama/tiny")
    assert len(run.calls) == len(server.bodies) == run.manifest["calls"] == 40
    assert run.manifest["model"]["name"] == "ollama/tiny"


def test_a_saved_run_opens_whole_and_can_be_copied(frame):
    run = run_on(frame)
    run.tables["mine"] = pd.DataFrame({"a": [1]})
    simkit.load_run(run.save("first")).save("second")
    loaded = simkit.load_run("second")
    assert loaded.verdict == run.verdict and isinstance(loaded.plot(), Figure)
    for name in ("summary", "contrasts", "scores", "costs", "predictions", "failures"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(run, name), check_dtype=False)
    assert loaded.table("mine")["a"].tolist() == [1]
    report = Path("second/report.html").read_text()
    assert run.overview.answer in report and "data:image/png" in report
    assert main(["check", "second"]) == main(["export", "second", "contrasts"]) == 0


def test_predictions_may_be_frames_and_a_runs_own_are_read_back(frame):
    vendor = pd.DataFrame({"case": frame["id"][:30], "sentiment": "positive"})
    run = run_on(frame, predictions={"vendor": vendor})
    assert run.failures["case"].tolist() == frame["id"][30:].tolist()
    assert "vendor: made elsewhere" in run.verdict
    assert "vendor (1 seed, made elsewhere" in run.manifest["methods"]
    for again in (run_on(frame, predictors=[], predictions=run.predictions), simkit.rescore(run)):
        pd.testing.assert_frame_equal(again.summary, run.summary)
    assert simkit.rescore(run.save("out")).verdict == run.verdict
    with pytest.raises(InputError, match="cases: it was a DataFrame"):
        simkit.rescore("out", judge="embedding")
    assert simkit.rescore("out", cases=frame).verdict == run.verdict


def test_people_come_from_a_frame_with_predictions_from_another():
    table = survey(40)
    people = table[["id", "age", "town"]].assign(question="Buy it?", answer=table["bought"] == 1)
    vendor = pd.DataFrame({"person": table["id"], "answer": people["answer"]})
    run = simkit.run(
        "people", cases=people, predictors=["marginal"], baseline="marginal", predictions=vendor
    )
    accuracy = run.summary.query("metric == 'accuracy'").set_index("predictor")["estimate"]
    assert accuracy["predictions"] == 1 > accuracy["marginal"]


def test_threads_come_from_frames_of_comments():
    threads = random_threads(12, size=6)
    rows = [{"thread": t.id, "id": t.id, "title": t.title, "text": t.text} for t in threads]
    for thread in threads:
        for comment in thread.comments:
            parent = f"{thread.id}.{comment.parent}" if comment.parent else thread.id
            own = {"id": f"{thread.id}.{comment.id}", "parent": parent, "text": comment.text}
            rows.append({"thread": thread.id, **own})
    table = pd.DataFrame(rows)
    flat = table.assign(parent=table["thread"].where(table["parent"].notna()))
    run = simkit.run(
        "threads", cases=table, predictors=[], predictions={"lab": flat}, metrics=["max_depth"]
    )
    depths = run.scores.pivot(index="case", columns="predictor", values="value")
    assert depths["real"].to_dict() == {thread.id: max(thread.depths) for thread in threads}
    assert set(depths["lab"]) == {1}
    assert isinstance(simkit.load_run(run.save("out")).plot(), Figure)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_case": 3}, "n_case: unknown parameter. Did you mean 'n_cases'"),
        ({"predictors": ["dunb"]}, "Did you mean 'dumb'"),
        ({"cases": [1, 2]}, "cases: found .* Give a path or a DataFrame"),
        ({"params": "absent.yaml"}, "absent.yaml: no such file"),
    ],
)
def test_a_wrong_keyword_is_named(frame, changes, message):
    with pytest.raises(InputError, match=message):
        run_on(frame, **changes)


def test_a_misspelt_study_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'reactions'"):
        simkit.run("reaction")


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("sentiment", "glad", "cases: row 103: reaction.sentiment: found 'glad'"),
        ("id", "c0", "cases: row 103: id: 'c0' is a duplicate of cases: row 100"),
        ("stimulus", None, "cases: row 103: stimulus: missing"),
        ("magnitude", "many", "cases: row 103: magnitude: 'many' is not a number"),
    ],
)
def test_a_frames_fault_is_named_by_row_and_column(frame, column, value, message):
    frame.loc[103, column] = value
    with pytest.raises(InputError, match=re.escape(message)):
        run_on(frame)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: Path("out/scores.csv").unlink(), "scores.csv is missing"),
        (lambda: Path("out/summary.csv").write_text("a,b"), "summary.csv has been changed"),
        (lambda: Path("out/manifest.json").write_text("{"), "not a simkit manifest"),
        (lambda: Path("out").rename("gone"), "no finished run is here"),
    ],
)
def test_a_damaged_folder_gets_one_sentence(frame, damage, message):
    run_on(frame, output_dir="out")
    damage()
    with pytest.raises(InputError, match=message) as raised:
        simkit.load_run("out")
    assert "\n" not in str(raised.value)


@pytest.mark.slow
def test_importing_simkit_reaches_the_api_and_not_torch():
    code = "import simkit, sys; [getattr(simkit, n) for n in dir(simkit)]; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "simkit.stats" in loaded.split() and "torch" not in loaded.split()
    assert {"run", "load_run", "Study", "Metric", "stats"} <= set(dir(simkit))
