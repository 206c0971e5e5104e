import os
from pathlib import Path

import nbformat
import pytest
from nbformat import v4

from simkit.api import Run
from simkit.commands import execute
from simkit.core.folders import STAGING
from simkit.report import html


@pytest.fixture(autouse=True)
def plain_reports(monkeypatch):
    """Drawing and rendering take most of the time of a small run, and other tests cover them."""
    monkeypatch.setattr(Run, "plot", lambda run: None)
    monkeypatch.setattr("simkit.core.run.png", lambda figure: b"plot")
    monkeypatch.setattr(html, "render_run", lambda run: run.verdict)


@pytest.fixture
def notebook(monkeypatch):
    """`notebook(work)` has `simkit run` call `work()` where it would start a kernel."""

    def use(work):
        def run(notebook, report, parameters):
            assert Path(os.environ[STAGING]).is_dir()
            work()
            paths = {"input_path": str(notebook), "output_path": str(report)}
            nbformat.write(v4.new_notebook(metadata={"papermill": paths}), report)

        monkeypatch.setattr(execute, "_run", run)
        monkeypatch.setattr("simkit.commands.run.render_report", lambda *_: "report")

    return use
