import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.inputs import ROOT, case_fields, write_cases, write_yaml

from simkit import stats
from simkit.commands.cli import main


@pytest.fixture
def command(capsys):
    def run(*arguments):
        status = main([*map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.slow
def test_importing_simkit_does_not_import_torch():
    program = (
        "import sys, simkit.studies.catalogue; from simkit import *; print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


@pytest.mark.slow
def test_check_passes_the_projects_own_files(command, monkeypatch):
    monkeypatch.chdir(ROOT)
    status, said = command(
        "check", "cases", "params/reactions", "outputs/reference/reactions-quick"
    )
    assert status == 0, said
    stored = (ROOT / "outputs/reference/reactions-quick/predictions.jsonl").read_bytes()
    assert "140 cases" in said and f"{len(stored.splitlines()):,} predictions" in said


def test_check_names_every_file_and_field(command):
    write_cases(Path("cases"), 1)
    write_yaml(Path("cases/dev/twin.yaml"), case_fields(0))
    write_yaml(Path("params/reactions/p.yaml"), {"agnets": 4})
    Path("p.jsonl").write_text('{"case": "a", "predictor": "b", "prediction": {"magnitude": 40}}\n')
    status, said = command("check", "cases", "params", "p.jsonl", "absent.yaml")
    assert status == 1
    for expected in [
        "twin.yaml: id: 'case-00' is a duplicate",
        "p.yaml: agnets: unknown parameter. Did you mean 'agents'?",
        "p.jsonl: line 1: prediction.magnitude: found 40",
        "absent.yaml: no such file",
    ]:
        assert expected in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "n_case", "3"], "Did you mean 'n_cases'"),
        (["-p", "predictors", "[single_llm, mini_swam]"], "Did you mean 'mini_swarm'"),
        (["-p", "predictors", "[a"], "-p predictors: line 1: not valid YAML"),
        (["--out", "cases/00.yaml/x"], "cannot be written"),
        (["--notebook", "reaction"], "Did you mean 'reactions'"),
    ],
)
def test_run_reports_mistakes_before_it_starts(command, arguments, message):
    write_cases(Path("cases"), 2)
    status, said = command("run", write_yaml(Path("p.yaml"), {"topology": "ring"}), *arguments)
    assert status == 1
    assert message in said
    assert not Path("outputs").exists()


def test_compare_takes_anyones_table(command):
    rng = np.random.default_rng(0)
    scores = pd.concat(
        pd.DataFrame({"case": range(40), "predictor": name, "value": rng.normal(mean, 1, 40)})
        for name, mean in [("old", 5), ("new", 3)]
    ).assign(metric="latency")
    scores.rename(columns=str.title).to_csv("s.csv", sep=";", decimal=",", index=False)
    arguments = ["compare", "s.csv", "--baseline", "old", "--out", "out/c.csv"]
    status, said = command(*arguments)
    assert status == 1
    assert "s.csv: direction: not given for the metric 'latency'" in said
    assert command(*arguments, "--direction", "latency", "lower")[0] == 0
    written, expected = (
        pd.read_csv("out/c.csv"),
        stats.contrast(scores.assign(direction="lower"), "old"),
    )
    assert written["verdict"].tolist() == ["better"]
    columns = ["difference", "low", "high", "p"]
    pd.testing.assert_frame_equal(written[columns], expected[columns])
    assert command("compare", "s.csv", "--out", "s.csv")[0] == 1


def test_doctor_tells_optional_from_broken(command, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    status, said = command("doctor")
    assert status == 0, said
    assert "ollama pull qwen2.5:7b" in said and "sk-secret" not in said
    monkeypatch.setenv("SIMKIT_MODEL", "openai/tinny")
    status, said = command("doctor")
    assert status == 1
    assert "Did you mean 'tiny'" in said
