"""What 7c76d1a stored of each study, on invented cases and the scripted server, opens whole."""

import tarfile
from html import escape
from pathlib import Path

import pandas as pd
import pytest

import simkit
from simkit.errors import InputError

STUDIES = ["polls", "experiments", "people", "reactions", "threads"]


@pytest.fixture(autouse=True)
def stored():
    with tarfile.open(Path(__file__).parent / "fixtures/bundles.tar.xz") as archive:
        archive.extractall(filter="data")


@pytest.mark.parametrize("study", STUDIES)
def test_a_bundle_opens_and_replays_with_its_own_estimates(study):
    run, again = simkit.load_run(f"{study}/run"), simkit.replay(study)
    assert all(isinstance(run.table(name), pd.DataFrame) for name in run.table_names)
    assert run.plot().axes and escape(run.overview.question) in run._repr_html_()
    assert list(run.checks["text"]) == run.cautions
    assert len(run.power()) if run.contrasts["sd"].any() else study == "threads"
    keys = ["predictor", "metric"]
    then, now = (each.summary.set_index(keys)["estimate"].dropna() for each in (run, again))
    assert len(then) >= 3 and now[then.index].to_dict() == pytest.approx(then.to_dict(), abs=1e-9)


def test_a_forecast_of_format_2_is_scored():
    text = Path("sealed.yaml").read_text()
    with pytest.raises(InputError, match="none is filled in"):
        simkit.run("polls", cases="sealed.yaml")
    Path("sealed.yaml").write_text(text.replace('Sundays?":\n', 'Sundays?": {yes: 3, no: 1}\n', 1))
    scores = simkit.run("polls", cases="sealed.yaml").scores
    assert scores.query("predictor == 'uniform'")["value"].tolist() == [0.25]


def test_files_in_a_params_file_are_predictions():
    given = {"files": {"theirs": "theirs.jsonl"}}
    params = simkit.core.params.read_params(simkit.studies.catalogue.STUDIES["threads"], given, {})
    assert params.predictions == given["files"]
