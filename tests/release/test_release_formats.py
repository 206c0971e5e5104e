"""Each stored format opens whole from a file of the release.

The reply cache, MiroFish's progress and params files have test files of their own.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.pipeline import measured, planned, predicted

from simkit.commands.cli import main
from simkit.core import earlier
from simkit.errors import InputError
from simkit.explore.leaderboard import LeaderboardParams
from simkit.io.cases import load_cases
from simkit.io.tables import read_scores
from simkit.io.threads.formats import load_threads
from simkit.studies.people.data.loading import load_tasks

FIXTURES = Path(__file__).with_name("fixtures")
STUDIES = ["reactions", "threads", "people"]
DIGEST = "sha256:58dc49f9e049412ec63b1796a3de11f650b8c8c0304cd0b4f70cd282663f5385"
pytestmark = pytest.mark.usefixtures("workspace")


def manifest(folder):
    return json.loads(Path(folder, "manifest.json").read_text())


def lines(file):
    return [json.loads(line) for line in Path(file).read_text(encoding="utf-8").splitlines()]


def stored_predictions(study):
    rows = lines(f"{study}/predictions.jsonl")
    return {(row["predictor"], row["case"], row["seed"]): row["prediction"] for row in rows}


def predictions_of(trials):
    return {(t.predictor, t.case, t.seed): content(t.prediction) for t in trials}


def content(record):
    return record.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def test_a_case_with_every_field():
    (case,) = load_cases("inputs/cases/00.yaml")
    assert content(case) == {
        "id": "case-00",
        "title": "Gadget 0 is out",
        "date": "2025-03-04",
        "platform": "forum",
        "topic": "Gardens",
        "kind": "discussion",
        "audience": "People who like gadgets",
        "source": "https://example.org/0",
        "cluster": "gadgets",
        "stimulus": "Gadget 0 waters your plants and orders soil when it runs low.",
        "reaction": {
            "sentiment": "positive",
            "objections": ["It costs too much."],
            "magnitude": 1000,
            "upvote_ratio": 0.93,
            "polarization": 0.2,
            "stances": {"for": 9, "against": 1, "neutral": 2},
        },
        "labelled_by": "model",
        "correction": {
            "by": "model",
            "date": "2025-03-05",
            "note": "One comment was sarcastic.",
            "was": {"sentiment": "mixed"},
        },
    }


def test_a_drafted_case():
    (case,) = load_cases(FIXTURES / "draft.yaml")
    assert (case.id, case.labelled_by) == ("forum-full", "model (ollama/tiny)")
    assert case.stimulus == "It sends private data to a server. It costs too much."
    truth = case.reaction
    assert (truth.sentiment, len(truth.objections), truth.magnitude) == ("negative", 3, 42)


def test_a_sheet_of_cases():
    price, free = load_cases("inputs/cases.csv")
    assert content(price) == {
        "id": "price",
        "title": "A dearer kettle",
        "date": "2025-03-04",
        "platform": "forum",
        "stimulus": "We are doubling the price.",
        "reaction": {
            "sentiment": "negative",
            "objections": ["It is too dear.", "Nothing new is offered."],
            "magnitude": 12,
            "polarization": 0.2,
            "stances": {"for": 1, "against": 9, "neutral": 2},
        },
    }
    assert content(free) == {
        "id": "free",
        "stimulus": "The café's app is now free, for good.",
        "reaction": {"sentiment": "positive", "objections": [], "magnitude": 340},
    }


def test_inputs_keep_the_hashes_by_which_runs_are_compared():
    cases, tasks = load_cases("inputs/cases"), load_tasks("inputs/tasks")
    assert {case.id: case.digest for case in cases} == manifest("reactions")["cases"]
    assert {task.name: task.digest for task in tasks} == manifest("people")["cases"]


def test_threads():
    threads = load_threads("inputs/threads.jsonl")
    assert [content(t) | {"format": 1} for t in threads] == [
        row | {"comments": [{k: v for k, v in c.items() if v is not None} for c in row["comments"]]}
        for row in lines("inputs/threads.jsonl")
    ]
    (full,) = load_threads(FIXTURES / "threads.jsonl.gz")
    assert full == threads[0]
    assert (full.parents, full.depth_cap, full.unloaded) == ([-1, 0, 1, -1], 5, 2)
    assert (full.comments[0].traits.emotion, full.comments[1].text) == (
        "annoyance",
        "Désolé! Which fern?",
    )


def test_predicted_reactions_enter_another_study(command):
    assert "24 predictions" in command("check", "reactions/predictions.jsonl")
    fields = {"cases": "inputs/cases", "predictors": ["dumb"]}
    fields |= {"predictions": ["reactions/predictions.jsonl"]}
    trials = predicted(planned("reactions", fields))
    entered = predictions_of(trial for trial in trials if trial.predictor != "dumb")
    assert entered == stored_predictions("reactions")
    assert entered["single_llm", "case-00", 0]["magnitude"] == 0.43995475780923


def test_simulated_threads():
    threads = {thread.id: thread for thread in load_threads("threads/predictions.jsonl")}
    assert len(threads) == 24
    for key, stored in stored_predictions("threads").items():
        comments = threads[":".join(map(str, key))].comments
        assert [(c.id, c.parent, c.author, c.text) for c in comments] == [
            (c["id"], c["parent"], c.get("author"), c["text"]) for c in stored["comments"]
        ]
    assert threads["flat:t4:0"].comments[0].text == "The licence is too strict."


def test_predicted_answers_open_and_are_those_of_the_same_study_today(command, server):
    assert "66 predictions" in command("check", "people/predictions.jsonl")
    parameters = earlier.stored_params("people", manifest("people")["parameters"])
    today = predictions_of(predicted(planned("people", parameters)))
    assert today == stored_predictions("people")
    assert today["marginal", "buy/r26", 0] == {"probabilities": {"yes": 0.54, "no": 0.46}}


@pytest.mark.parametrize("study", STUDIES)
def test_a_runs_files_are_as_the_release_wrote_them(study):
    found = {
        file.name: hashlib.sha256(file.read_bytes()).hexdigest()[:16]
        for file in Path(study).iterdir()
        if file.name != "manifest.json"
    }
    assert found == manifest(study)["checksums"]


@pytest.mark.parametrize(("study", "trials"), [("reactions", 24), ("threads", 24), ("people", 66)])
def test_a_run_opens_with_its_manifest_and_every_table(study, trials, command):
    runs, left_out = LeaderboardParams(folders=[study]).gather()
    (run,) = runs[study]
    assert left_out.empty
    assert (run.model, run.manifest["trials"]) == ("ollama/tiny", trials)
    assert manifest(study).items() <= run.manifest.items()
    for file in Path(study).glob("*.csv"):
        stored = pd.read_csv(file, dtype={"warning": str}).fillna({"warning": ""})
        pd.testing.assert_frame_equal(run.table(file.stem)[list(stored)], stored, check_dtype=False)
    assert ": ok" in command("check", study)


@pytest.mark.parametrize("study", STUDIES)
def test_scores(study):
    read, stored = read_scores(f"{study}/scores.csv"), pd.read_csv(f"{study}/scores.csv")
    for column in ("case", "predictor", "metric", "status"):
        assert list(read[column]) == list(stored[column])
    assert list(read["value"]) == pytest.approx(list(stored["value"]), nan_ok=True)


@pytest.mark.slow
def test_a_manifest_is_replayed_over_its_own_run(command, server):
    released = manifest("people")
    command("run", "people/manifest.json", "--out", "people")
    assert released["parameters"].items() <= manifest("people")["parameters"].items()
    assert len(server.bodies) == released["calls"]
    assert Path("people/report.html").is_file()
    assert list(Path("people").glob("kept-*")) == []  # it knew the earlier files for a run's own


@pytest.fixture
def forecast():
    return Path(shutil.copy(FIXTURES / "forecast.yaml", "forecast.yaml"))


def study_of(forecast, digest=DIGEST):
    return planned("reactions", {"cases": forecast, "digest": digest})


def test_a_sealed_forecast_opens_and_is_scored_with_no_model(forecast, command):
    assert "1 sealed forecast" in command("check", forecast)
    scores = measured(study := study_of(forecast)).scores
    assert (list(study.cases), study.model_info.name) == (["dearer"], "ollama/tiny")
    brier = scores[scores["metric"] == "sentiment_brier"].set_index("predictor")["value"]
    assert brier.to_dict() == pytest.approx(
        {
            "dumb": 2,
            "single_llm": 0.356588**2 + 0.336190**2 + (1 - 0.307222) ** 2,
            "swarm_x": 0.376564**2 + 0.340709**2 + (1 - 0.282727) ** 2,
        },
        abs=1e-5,
    )


def test_the_seal_is_verified(forecast):
    with pytest.raises(InputError, match="published digest"):
        study_of(forecast, "sha256:" + "0" * 64)
    forecast.write_text(forecast.read_text().replace("costs more", "costs less"))
    with pytest.raises(InputError, match="digest"):
        study_of(forecast)
    assert main(["check", str(forecast)]) == 1
