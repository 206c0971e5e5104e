"""Each study's notebook reports on a saved run, with no model and through documented names."""

import ast
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from support.inputs import ROOT, write_yaml

import simkit
from simkit.commands.cli import main

REFERENCES = ["polls", "experiments", "people", "threads", "reactions-quick"]


def code_of(notebook):
    cells = json.loads(notebook.read_text())["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


@pytest.mark.parametrize(
    "notebook", sorted(ROOT.glob("notebooks/**/*.ipynb")), ids=lambda p: p.stem
)
def test_a_notebook_imports_only_documented_names(notebook):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    code = code_of(notebook)
    imports = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.ImportFrom))
    names = {alias.name for node in imports if "simkit" in node.module for alias in node.names}
    names |= set(re.findall(r"\b(?:simkit|report|stats)\.(\w+)\(", code))
    assert [name for name in names if not re.search(rf"[`.]{name}\b", manual)] == []
    assert "run.study" not in code


@pytest.mark.slow
@pytest.mark.parametrize("name", [*REFERENCES, "evaluate"])
def test_a_notebook_runs_on_a_saved_run_with_no_model(name, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(Path("no-models").absolute()))
    folder = ROOT / "outputs/reference" / name
    if name == "evaluate":
        human = pd.DataFrame({"q": [1, 2, 3, 4, 5] * 20, "r": [1, 1, 2, 5] * 25})
        folder = simkit.evaluate(human, human.clip(2, 3)).save("saved")
    stored = simkit.load_run(folder)
    params = write_yaml(Path(f"params/{stored.notebook}/again.yaml"), {"load": str(folder)})
    assert main(["run", str(params), "--out", "out"]) == 0
    again, report = simkit.load_run("out"), Path("out/report.html").read_text()
    assert (
        again.manifest["checksums"]["contrasts.csv"]
        == stored.manifest["checksums"]["contrasts.csv"]
    )
    assert report.count("<img") >= 3 and not re.search("Traceback|Warning:|>nan<", report)
