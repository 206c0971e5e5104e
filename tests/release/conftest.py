"""These tests hold what the release at commit 773ec7d offered, so that its users' work still runs.

Everything in `fixtures/` comes from that commit. Never write it again with later code: a test that
fails here means that the code has broken a promise.

- `notebooks/` and `params/` are copies, and `signatures.json.gz`, `commands.json` and
  `parameters.json` were read from the running release.
- `runs/inputs/` is invented. The folders beside it were written by `simkit run inputs/NAME.yaml`,
  in `runs/`, on the scripted server of `tests/support`. Only the two reports were taken out.
- `draft.yaml` and `forecast.yaml` were written by `simkit case new` and `simkit forecast` on the
  same server. One reaction in the forecast was then filled in, as its header asks.
- `cache/` and `mirofish/` are described by the tests that read them.

The tests import only released names, from their released paths, and otherwise use the command line.
"""

import shutil
from pathlib import Path

import pytest
from support.mirofish import MiroFishServer, ok

from simkit.commands.cli import main

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def workspace(isolated, tmp_path):
    """The working folder, holding the release's three runs and their inputs."""
    shutil.copytree(FIXTURES / "runs", tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.fixture
def command(capsys):
    """Runs the command line, requires that it succeeds, and returns what it printed."""

    def run(*arguments):
        capsys.readouterr()
        status = main([*map(str, arguments)])
        printed, errors = capsys.readouterr()
        assert status == 0, printed + errors
        return printed

    return run


@pytest.fixture
def fish(monkeypatch):
    """A MiroFish server whose work is done when first asked about, so that nothing waits."""
    server = MiroFishServer()
    del server.rows["comments"][4:]
    for route in ("graph/task", "simulation/prepare/status", "report/generate/status"):
        server.faults[route] = ok({"status": "completed"})
    finished = ok({"runner_status": "completed"})
    server.faults["simulation/run-status"] = lambda: server.started and finished
    monkeypatch.setenv("MIROFISH_URL", server.url)
    yield server
    server.stop()


@pytest.fixture
def installed_oasis(isolated, tmp_path, monkeypatch):
    """The files by which the release knew that it had installed OASIS. Nothing there can run."""
    folder = tmp_path / ".engines/oasis"
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/python").touch()
    (folder / "simkit-installed.txt").write_text("camel-oasis==0.2.5\nmcp<2")
    monkeypatch.setenv("PIP_NO_INDEX", "1")  # a needless installation must fail, not download
    return folder
