"""A reply that the release cached is still a hit, so that nobody pays for it twice.

`fixtures/cache/` holds the release's cache after the three studies below, and what they predicted.
When it was written, an invented forum stood in for the OASIS process. So its record has the
release's key and layout, and no OASIS is needed to read it. The scoring models' embeddings, which
share the file, were deleted to keep it small.
"""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.pipeline import measured, planned, predicted

from simkit.llm import Cache

FIXTURES = Path(__file__).with_name("fixtures")
PARAMS = {
    "reactions": {
        "cases": "inputs/cases",
        "n_cases": 1,
        "agents": 3,
        "judge": "llm",
        "reader": "release",
        "predictors": [
            "single_llm",
            {"use": "single_llm_repeated", "match": "swarm_x"},
            "mini_swarm",
            "swarm_x",
            "oasis",
            "mirofish",
            "mirofish_report",
        ],
    },
    "threads": {
        "cases": "inputs/threads.jsonl",
        "n_cases": 2,
        "comments": 4,
        "metrics": ["max_depth"],
        "predictors": ["flat", "agents", "prompted", "planned", "oasis", "mirofish"],
    },
    "people": {
        "cases": "inputs/tasks",
        "n_cases": 2,
        "runs": 2,
        "predictors": ["no_persona", "roleplay", "roleplay_reasoned", "world_model"],
        "ablations": ["beliefs", "emotions", "goals", "update"],
        "ablation_cases": 1,
    },
}


def unpacked(name):
    return lzma.decompress((FIXTURES / f"cache/{name}.xz").read_bytes())


def trials_of(name):
    plan = planned(name, PARAMS[name] | {"model": "ollama/tiny"})
    return measured(plan).trials if name == "reactions" else predicted(plan)  # the judge asks too


def predictions_of(trials):
    """In the fields that the release had."""
    return {
        f"{trial.predictor} {trial.case} {trial.seed}": json.loads(
            trial.prediction.model_dump_json(exclude_defaults=True, exclude={"support"}),
            parse_float=lambda text: round(float(text), 6),
        )
        for trial in trials
    }


@pytest.fixture
def cache(workspace):
    file = workspace / ".cache/replies.sqlite"
    file.parent.mkdir()
    file.write_bytes(unpacked("replies.sqlite"))
    return file


@pytest.mark.parametrize("name", PARAMS)
def test_a_cached_study_sends_nothing_and_predicts_the_same(
    name, cache, server, fish, installed_oasis
):
    trials = trials_of(name)
    # The reader's tests on other posts' comments came later than this cache.
    sent = map(str, server.bodies)
    assert [text for text in sent if "A reader commented" not in text or "Gadget" in text] == []
    assert [trial.error for trial in trials if trial.error] == []
    assert all(trial.calls for trial in trials)
    assert predictions_of(trials) == json.loads(unpacked("predictions.json"))[name]


def test_every_entry_of_the_cache_is_read(cache):
    with closing(sqlite3.connect(cache)) as database:
        rows = database.execute("SELECT key, value FROM replies").fetchall()
    assert len(rows) > 100
    with closing(Cache(cache)) as opened:
        assert [opened.get(key) for key, _ in rows] == [json.loads(value) for _, value in rows]
