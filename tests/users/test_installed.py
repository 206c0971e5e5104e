"""A new user: the wheel, a workspace outside the clone, and the manual's own examples."""

import os
import re
import shlex
import site
import subprocess
import sys
import venv
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest
from support.inputs import ROOT

from simkit.commands.cli import build_parser

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A block's first line, where it is a comment that names a file, says where to save it.
BLOCK = re.compile(r"^```(\w+)\n(?:# ([\w/]+\.\w+)\n)?(.*?)^```", re.M | re.S)


def shell(command, **options):
    done = subprocess.run(
        command, shell=isinstance(command, str), capture_output=True, text=True, **options
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def test_the_wheel_runs_the_quick_study_and_the_manuals_examples(server, monkeypatch, tmp_path):
    shell([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", str(ROOT)])
    venv.create("env", symlinks=True)
    python = tmp_path / "env/bin/python"
    monkeypatch.delenv("PYTHONPATH")
    shell(
        [
            sys.executable,
            "-m",
            "pip",
            "--python",
            python,
            "install",
            "--no-deps",
            *tmp_path.glob("*.whl"),
        ]
    )
    # The dependencies are borrowed, to spare the download. Their link to the clone is not.
    (next(tmp_path.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(
        site.getsitepackages()[0]
    )
    monkeypatch.setenv("PATH", f"{python.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("JUPYTER_PATH", f"{sys.prefix}/share/jupyter")
    monkeypatch.setenv("SIMKIT_MODEL", "ollama/tiny")
    assert str(tmp_path) in shell("python -c 'import simkit; print(simkit.__file__)'")

    Path("work/params/reactions").mkdir(parents=True)
    Path("work/params/reactions/full.yaml").write_text("mine")
    assert "1 that existed kept" in shell("simkit init work")
    monkeypatch.chdir("work")
    assert Path("params/reactions/full.yaml").read_text() == "mine"
    assert "Report: " in shell("simkit run params/reactions/quick.yaml -p n_cases 8 -p runs 1")

    for page in ("predictors", "cases", "forecasts", "verdicts", "python", "polls", "contributing"):
        for kind, name, code in BLOCK.findall((ROOT / f"docs/{page}.md").read_text()):
            if name:
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_text(code)
            elif kind in ("sh", "python"):
                shell(["sh", "-ec", code] if kind == "sh" else [python, "-c", code])
    contrast = pd.read_csv("outputs/reactions/mine/contrasts.csv").query("primary").iloc[0]
    assert (contrast["predictor"], contrast["baseline"], contrast["n"]) == (
        "pessimist",
        "single_llm",
        30,
    )


def test_a_predictor_takes_fifteen_lines():
    blocks = BLOCK.findall((ROOT / "docs/predictors.md").read_text())[:3]
    assert sum(bool(line) for *_, code in blocks for line in code.split("\n")) <= 15


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_link_in_the_manual_exists(page):
    text = page.read_text()
    for line in re.findall(
        r"^\s*(?:\.venv/bin/)?simkit ([a-z].*)", "".join(b[2] for b in BLOCK.findall(text)), re.M
    ):
        build_parser().parse_args(shlex.split(line.rstrip("\\"), comments=True))
    saved = {name for _, name, _ in BLOCK.findall(text)}
    for name in set(re.findall(r"params/[a-z]+/[a-z]+\.yaml", text)) - saved:
        assert (ROOT / name).exists()
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()


def test_the_readmes_python_gives_a_verdict_with_its_plot_in_a_blank_notebook():
    (code,) = (code for kind, _, code in BLOCK.findall(PAGES[0].read_text()) if kind == "python")
    assert len(code.strip().split("\n")) <= 10
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    nbclient.execute(notebook, kernel_name="simkit")
    shown = notebook.cells[0].outputs[-1].data["text/html"]
    assert "by_keyword against base_rate: better on" in shown and "data:image/png" in shown
