"""The people notebook, run as users run it."""

import gzip
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from support.inputs import ROOT, simkit, write_yaml
from support.people import survey, write_tasks

from simkit import stats
from simkit.commands.notebooks import plan
from simkit.core.scoring import Scored
from simkit.io.tables import read_scores
from simkit.studies.people.data.stored import PersonRow
from simkit.studies.people.published import PublishedStudy


@pytest.mark.slow
def test_a_whole_study(server):
    table = survey(40).replace({"town": {"Åby": "<script>x</script>", "Brill": "=cmd()"}})
    profile = {"age": "Age", "town": "Town", "receipt": "Receipt"}
    write_tasks(table.assign(receipt=table["bought"] * 30), profile=profile)
    Path("acme.csv").write_text(
        "task,person,answer\n" + "".join(f"buy,r{i},no\n" for i in range(9))
    )
    names = ["roleplay", "roleplay_reasoned", "world_model", "calibrated_world_model", "acme.csv"]
    given = {"model": "ollama/tiny", "cases": "mine", "predictors": names, "n_cases": 30}
    given |= {"ablations": ["goals"], "show_people": ["buy"], "export_inputs": True}
    run = simkit("run", write_yaml(Path("params/people/small.yaml"), given))
    assert run.returncode == 0, run.stderr

    folder = Path("outputs/people/small")
    report = (folder / "report.html").read_text()
    primary = pd.read_csv(folder / "contrasts.csv").query("primary").iloc[0]
    assert primary[["predictor", "baseline", "n"]].tolist() == ["world_model", "roleplay", 60]
    for text in (report[: report.index(">The study</h2>")], run.stdout):
        assert (
            "No verdict" if pd.notna(primary["withheld"]) else primary["verdict"].capitalize()
        ) in text
        assert f"{abs(primary['difference']):.3f}" in text
        assert "gives away the outcome: Receipt" in text and "acme: made elsewhere" in text
    assert "a constant can claim" in report and "These 30 updated states hold" in report
    assert "no vendor's product" in report and "&lt;script&gt;x" in report
    assert report.count("<img") == 10
    assert not re.search(r"<script|Traceback|Warning:|>nan<", report)

    again = stats.contrast(read_scores(folder / "scores.csv"), "roleplay", 0.02)
    same = again.query("predictor == 'world_model' and metric == 'brier'").iloc[0]
    assert same[["low", "high"]].tolist() == pytest.approx(primary[["low", "high"]].tolist())
    rows = [row for _, row in PersonRow.read(folder / "predictions.jsonl")]
    assert [row.case[:4] for row in rows if "updated" in row.notes] == ["buy/"] * 30
    with gzip.open(folder / "calls.jsonl.gz", "rt") as calls:
        assert {json.loads(line)["case"].partition("/")[0] for line in calls} == {"buy"}
    assert len(pd.read_csv(folder / "blinded_inputs.csv")) == 60
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["calls"] == len(server.bodies)
    assert manifest["failures"] == sum(row.status == "failed" for row in rows) > 50


def test_the_mega_study_is_reproduced_with_no_model(data):
    run = simkit("run", ROOT / "params/people/published.yaml", "--out", "out")
    assert run.returncode == 0, run.stderr
    assert "Model: none" in run.stdout
    checks = json.loads(Path("out/manifest.json").read_text())["checks"]
    assert [check["code"] for check in checks].count("reproduced") == 2
    theirs = pd.read_csv(data / "people/published.csv")
    theirs.index = theirs["study"] + "/" + theirs["question"]
    scores = pd.read_csv("out/scores.csv").query("predictor == 'published_twin'")
    ours = scores.pivot(index="case", columns="metric", values="value").loc[theirs.index]
    for metric in ("correlation", "accuracy"):
        assert ours[metric].tolist() == pytest.approx(list(theirs[metric]), abs=1e-6, nan_ok=True)
    summary = pd.read_csv("out/summary.csv").set_index(["predictor", "metric"])
    twin = summary.loc["published_twin"]
    assert twin["estimate"][["correlation", "accuracy"]].round(3).tolist() == [0.219, 0.738]
    assert ((twin["low"] < twin["estimate"]) & (twin["estimate"] < twin["high"])).all()
    ratio = (theirs["std_twin"] / theirs["std_human"]).mean()
    assert twin.loc["sd_ratio", "estimate"] == pytest.approx(ratio)
    assert summary.loc[("marginal", "accuracy"), "estimate"] > twin.loc["accuracy", "estimate"]


def test_a_figure_that_differs_is_not_called_reproduced():
    table = pd.DataFrame({"correlation": [0.2, 0.3], "accuracy": [0.7, None]})
    table = table.assign(published_correlation=[0.2, 0.30001], published_accuracy=[0.7, None])
    checks = PublishedStudy(None).doubts(Scored([], {"reproduction": table}), None)
    assert [check.code for check in checks] == ["not_reproduced", "reproduced"]


def test_the_quick_params_need_no_data_folder(monkeypatch):
    monkeypatch.setenv("SIMKIT_DATA", "empty")
    assert plan(ROOT / "params/people/quick.yaml").notebook.path.stem == "people"


@pytest.mark.parametrize("name", ["full", "reference", "retest"])
def test_the_other_params_are_valid(name, data):
    assert plan(ROOT / f"params/people/{name}.yaml").parameters["tasks"]
