"""Every released command and flag is accepted, and every command works on a small input.

`fixtures/commands.json` has, for each command, its required arguments, and a use of each of its
flags, optional arguments and choices. `simkit run` is at work in `test_release_notebooks.py`.
"""

import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from simkit import load_cases
from simkit.commands.cli import build_parser, main

FIXTURES = Path(__file__).with_name("fixtures")
COMMANDS = json.loads((FIXTURES / "commands.json").read_text())
pytestmark = pytest.mark.usefixtures("workspace")


def parsed(line):
    return vars(build_parser().parse_args(shlex.split(line)))


@pytest.mark.parametrize(
    ("line", "more"), [(line, more) for line, uses in COMMANDS.items() for more in uses]
)
def test_an_argument_is_accepted_and_has_an_effect(line, more):
    def values(line):
        return {name: value for name, value in parsed(line).items() if not callable(value)}

    assert values(f"{line} {more}") != values(line)


@pytest.mark.parametrize("line", ["--version", "--help", *(f"{line} -h" for line in COMMANDS)])
def test_help_and_version(line, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(shlex.split(line))
    assert stopped.value.code == 0
    assert "simkit" in capsys.readouterr().out


def test_init(command):
    command("init", "new")
    notebooks = json.loads((FIXTURES / "parameters.json").read_text())
    assert all(Path(f"new/notebooks/{name}.ipynb").is_file() for name in notebooks)
    assert Path("new/params/reactions/quick.yaml").is_file()
    assert len(load_cases("new/cases")) >= 120


def test_check(command):
    assert "9 cases" in command("check", "inputs/cases")
    Path("broken.yaml").write_text("stimulus: A gadget.\nreaction: {sentiment: furious}\n")
    assert main(["check", "broken.yaml"]) == 1


@pytest.mark.parametrize("study", ["reactions", "threads", "people"])
def test_export(command, study):
    summary = pd.read_csv(f"{study}/summary.csv")
    printed = command("export", study)
    assert all(f"| {name} " in printed.replace("\\_", "_") for name in summary["predictor"])
    command("export", study, "summary", "--out", "table.csv")
    assert len(pd.read_csv("table.csv")) == len(summary)
    command("export", study, "contrasts", "--out", "table.tex")
    assert "\\begin{tabular}" in Path("table.tex").read_text()


def test_compare(command):
    options = ["--baseline", "single_llm", "--margin", "0.1", "--out", "contrasts.csv"]
    options += ["--primary", "swarm_x:sentiment_brier", "--direction", "objection_f1", "higher"]
    assert "swarm_x" in command("compare", "reactions/scores.csv", *options)
    now, released = (
        pd.read_csv(file).query("primary").iloc[0]
        for file in ("contrasts.csv", "reactions/contrasts.csv")
    )
    assert list(now[["predictor", "metric", "n", "margin"]]) == [
        "swarm_x",
        "sentiment_brier",
        6,
        0.1,
    ]
    assert now["difference"] == pytest.approx(released["difference"])


def test_score(command):
    options = ["--metrics", "max_depth,avg_depth,length_cv", "--leave-out", "length_cv"]
    options += ["--instruments", "fast", "--comments", 4, "--min-comments", 2]
    command("score", "inputs/threads.jsonl", *options, "--out", "scores.csv")
    scores = pd.read_csv("scores.csv", index_col="thread_id")
    assert len(scores) == 11 and "length_cv" not in scores
    assert list(scores.loc["full", ["max_depth", "avg_depth"]]) == [3, 1.75]


def test_score_against_real_threads(command):
    options = ["--against", "inputs/threads.jsonl", "--predictor", "flat", "--unpaired"]
    command(
        "score", "threads/predictions.jsonl", *options, "--metrics", "max_depth", "--out", "g.csv"
    )
    (gap,) = pd.read_csv("g.csv").to_dict("records")
    assert (gap["metric"], gap["n"], gap["n_real"]) == ("max_depth", 6, 11)
    assert gap["cliffs_delta"] < -0.5


def test_forecast(command, server):
    options = ["--params", "inputs/reactions.yaml", "-p", "predictors", "[dumb, single_llm]"]
    printed = command(
        "forecast", "inputs/news", *options, "--record", "reactions", "--out", "f.yaml"
    )
    written = yaml.safe_load(Path("f.yaml").read_text())
    assert written["digest"] in printed and list(written["reactions"]) == ["dearer", "free"]
    assert "no track record" not in printed and server.bodies
    assert "1 sealed forecast" in command("check", "f.yaml")


def test_case_new(command, server):
    options = ["--thread", "full", "--model", "ollama/tiny", "--out", "draft.yaml"]
    command("case", "new", "inputs/threads.jsonl", *options)
    (now,), (released,) = load_cases("draft.yaml"), load_cases(FIXTURES / "draft.yaml")
    assert (now.id, now.stimulus, now.reaction) == (
        released.id,
        released.stimulus,
        released.reaction,
    )


def test_fetch_finds_a_dataset_where_the_release_put_it(command, workspace, monkeypatch):
    monkeypatch.setenv("SIMKIT_GIT_HOST", str(workspace / "no-mirror"))
    place = workspace / ".user-cache/simkit/data/threads/reddit.jsonl.gz"
    place.parent.mkdir(parents=True)
    shutil.copyfile(FIXTURES / "threads.jsonl.gz", place)
    assert str(place) in command("fetch", "reddit")


def test_engines_install_keeps_an_installation_of_the_release(command, installed_oasis):
    assert str(installed_oasis) in command("engines", "install", "oasis")
    assert [file.name for file in (installed_oasis / "bin").iterdir()] == ["python"]


def test_doctor(command, server, monkeypatch):
    monkeypatch.setenv("SIMKIT_MODEL", "ollama/tiny")
    printed = command("doctor")
    assert "ollama/tiny" in printed and "reply cache" in printed
