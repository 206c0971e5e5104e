"""Reading someone else's folder runs none of its code."""

import json
import sys
from pathlib import Path

import pytest
from support.earlier_runs import earlier_run
from support.inputs import ROOT, write_yaml
from support.mishaps import command, edit_manifest

import simkit
from simkit.commands.notebooks import Notebook
from simkit.errors import InputError
from simkit.explore.leaderboard import LeaderboardParams

IMPORTED = Path("imported")
ENTRIES = ["theirs:guess", {"use": "theirs.py:guess", "name": "b", "bold": True}]
INPUTS = ROOT / "tests/release/fixtures/runs/inputs"
SMALL = {
    "polls": {},
    "reactions": {"cases": str(INPUTS / "cases")},
    "threads": {"cases": "reddit"},
    "people": {"cases": str(INPUTS / "tasks")},
}


@pytest.fixture(autouse=True)
def theirs(monkeypatch):
    """A module that leaves a file behind when it is imported."""
    source = "open('imported', 'w').close()\ndef guess(stimulus, context, *, bold=False): ...\n"
    Path("theirs.py").write_text(source)
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    sys.modules.pop("theirs", None)


def params_file(study, **more):
    fields = {"predictors": ENTRIES, "baseline": "guess", "primary": None}
    return write_yaml(Path(f"params/{study}/a.yaml"), fields | more)


@pytest.mark.parametrize("study", SMALL)
def test_check_imports_only_what_it_is_told_to_trust(study, capsys):
    params_file(study, **SMALL[study])
    status, said = command(capsys, "check", "params")
    assert (status, IMPORTED.exists()) == (0, False), said
    assert "not checked: theirs:guess, theirs.py:guess. --trust" in said
    status, said = command(capsys, "check", "params", "--trust")
    assert (status, IMPORTED.exists(), "not checked" in said) == (0, True, False)


def test_the_rest_of_an_untrusted_file_is_still_checked(capsys):
    status, said = command(capsys, "check", params_file("polls", baseline="gues"))
    assert status == 1 and "Did you mean 'guess'" in said and not IMPORTED.exists()


def test_no_reader_of_a_run_imports_its_predictors(capsys):
    earlier_run("reactions-quick", "run")
    given = simkit.load_run("run").manifest["parameters"]
    named = [{"use": "theirs:guess", "name": name} for name in given["predictors"]]
    edit_manifest("run", parameters=given | {"predictors": named})
    for arguments in (["check", "run"], ["export", "run"], ["compare", "run/scores.csv"]):
        assert command(capsys, *arguments)[0] == 0
    assert len(simkit.load_run("run").summary)
    assert LeaderboardParams(folders=["run"]).gather()[1].empty
    assert not IMPORTED.exists()


@pytest.mark.parametrize("named", ["theirs:guess", "simkit.__main__:main"])
def test_a_notebooks_metadata_imports_no_program(named):
    Path("a.ipynb").write_text(json.dumps({"cells": [], "metadata": {"simkit": {"params": named}}}))
    if named.startswith("simkit."):
        with pytest.raises(InputError, match="no class of parameters"):
            Notebook.read(Path("a.ipynb"))
    else:
        assert Notebook.read(Path("a.ipynb")).schema is None
    assert not IMPORTED.exists()


def test_run_names_the_code_before_it_loads_it(capsys):
    Path("theirs.py").write_text("import sys\nprint('loading', file=sys.stderr)\n")
    said = command(capsys, "run", params_file("polls"), "--sweep", "seed=1,2")[1]
    notice = "about to import and run theirs:guess, theirs.py:guess"
    assert said.count(notice) == 1 and said.index(notice) < said.index("loading")
