"""A user's copy of each released notebook runs to its end on today's package."""

import gzip
import json
import re
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support.inputs import write_yaml

FIXTURES = Path(__file__).with_name("fixtures")
KEYS = ["case", "predictor", "seed", "metric"]
# Added to those of the stored runs, to reach the cells that only these predictors bring into play.
MORE_PREDICTORS = {
    "reactions": ["base_rate"],
    "threads": ["agents"],
    "people": ["regression", "roleplay_reasoned"],
}
pytestmark = pytest.mark.usefixtures("workspace", "server")


@pytest.fixture
def run(command):
    """Runs a released notebook into `again/`, and returns the report's text."""

    def run(name, params):
        notebook = Path(f"my-{name}.ipynb")
        notebook.write_bytes(
            gzip.decompress((FIXTURES / f"notebooks/{name}.ipynb.gz").read_bytes())
        )
        file = write_yaml(Path("mine.yaml"), params)
        command("run", file, "--notebook", notebook, "--out", "again")
        cells = json.loads(Path("again/report.ipynb").read_text())["cells"]
        assert {cell["metadata"]["papermill"]["status"] for cell in cells} == {"completed"}
        return Path("again/report.html").read_text()

    return run


def manifest(folder):
    return json.loads(Path(folder, "manifest.json").read_text())


def scores(folder):
    return pd.read_csv(f"{folder}/scores.csv").set_index(KEYS)["value"].to_dict()


@pytest.mark.parametrize("study", ["reactions", "threads", "people"])
def test_a_study_gives_the_files_and_scores_that_it_gave(run, study):
    params = yaml.safe_load(Path(f"inputs/{study}.yaml").read_text())
    params["predictors"] += MORE_PREDICTORS[study]
    if study == "reactions":  # without this, the classifier reads the crowds
        params["reader"] = "release"
    assert "data:image/png" in run(study, params)
    now, released = manifest("again"), manifest(study)
    assert released.keys() <= now.keys()
    assert set(released["files"]) <= set(now["files"])
    assert (now["notebook"], now["cases"], now["failures"]) == (study, released["cases"], 0)
    for file in Path(study).glob("*.csv"):
        assert set(pd.read_csv(file)) <= set(pd.read_csv(f"again/{file.name}")), file.name
    expected, found = scores(study), scores("again")
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-4, nan_ok=True)


def test_power(run):
    assert "28 of 120" in run("power", {"run": "reactions"})
    plans = pd.read_csv("again/plans.csv")
    assert list(plans["seeds"]) == list(range(1, 11)) and (plans["cases"] > 1).all()


def test_leaderboard(run):
    studies = ["reactions", "threads", "people"]
    assert "3 runs of 3 studies" in run("leaderboard", {"folders": studies})
    for study in studies:
        board = pd.read_csv(f"again/board_{study}.csv")
        assert set(board["predictor"]) == set(pd.read_csv(f"{study}/summary.csv")["predictor"]) - {
            "shuffled"
        }  # a control


def test_audit(run):
    params = {"cases": "inputs/cases", "run": "reactions", "thresholds": [0.4], "studies": 10}
    run("audit", params | {"judge_model": "ollama/tiny", "cases_to_label": 2})
    judges = set(pd.read_csv("again/sensitivity.csv")["judge"])
    assert judges == {"embedding", "embedding at 0.4", "ollama/tiny"}
    assert pd.read_csv("again/to_label.csv")["case"].nunique() == 2
    assert pd.read_csv("again/error_rates.csv")["rate"].between(0, 1).all()


def test_explore(run):
    report = run("explore", {"run": "reactions", "threads_run": "threads", "model": "ollama/tiny"})
    assert "ollama/tiny" in report and not re.search(r"\d cases have changed", report)
    assert Path("again/report.ipynb").read_text().count("jupyter.widget-view") >= 8
