"""MiroFish work that the release recorded is not paid for again.

`fixtures/mirofish/` holds the release's progress file for one trial on the loopback server: once
finished, and once cut off while the simulation ran. A file's name is a hash of the server's address
and of the parts in `key.json`. The address differs in every test, so the name is worked out here.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from support.pipeline import planned, predicted

FIXTURES = Path(__file__).with_name("fixtures") / "mirofish"
PAID_FOR = {
    "graph/ontology/generate",
    "graph/build",
    "simulation/create",
    "simulation/prepare",
    "simulation/start",
}
REMARKS = [[f"Remark number {i}." for i in range(1, 5)]]
pytestmark = pytest.mark.usefixtures("workspace", "server")


def progress_file(url):
    parts = [url, *json.loads((FIXTURES / "key.json").read_text())]
    name = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
    return Path(f".cache/mirofish/{name}.json")


def restore(name, fish):
    """Puts the record where the release kept it, and returns the id of its simulation."""
    file = progress_file(fish.url)
    file.parent.mkdir(parents=True)
    shutil.copyfile(FIXTURES / f"{name}.json", file)
    return json.loads(file.read_text())["done"]["simulation"]


def trials():
    fields = {"model": "ollama/tiny", "predictors": ["mirofish", "mirofish_report"], "n_cases": 1}
    fields |= {"cases": "inputs/cases", "baseline": "mirofish", "primary": None}
    return predicted(planned("reactions", fields))


def test_a_finished_record_is_reused(fish):
    simulation = restore("finished", fish)
    fish.rows["comments"], fish.report = [], "Another report."
    crowd, report = trials()
    assert (crowd.error, report.error) == ("", "")
    assert (crowd.notes["simulation_id"], crowd.notes["comments"]) == (simulation, REMARKS)
    assert report.notes["report"] == "# Forecast\n\nReaders will dislike the price."
    assert set(fish.log) <= {"graph/project/list"}


def test_an_unfinished_record_is_resumed(fish):
    fish.started.add(simulation := restore("unfinished", fish))
    crowd, report = trials()
    assert (crowd.error, report.error) == ("", "")
    assert (crowd.notes["simulation_id"], crowd.notes["comments"]) == (simulation, REMARKS)
    assert PAID_FOR.isdisjoint(fish.log)
    assert (fish.log.count("report/generate"), fish.log[-1]) == (1, "simulation/close-env")
