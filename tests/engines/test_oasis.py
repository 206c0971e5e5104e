"""The real OASIS package, against a scripted model server that makes tool calls."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from support.inputs import ROOT, simkit, write_cases
from support.pipeline import measured, planned, predicted

from simkit.engines.oasis import CAVEAT, participation
from simkit.errors import ModelUnavailable


@pytest.fixture
def oasis(monkeypatch):
    """OASIS, installed as a user would. It stays in the environment, for the next run of tests."""
    monkeypatch.setenv("SIMKIT_ENGINES", str(Path(sys.prefix, "engines")))
    installed = simkit("engines", "install", "oasis")
    assert installed.returncode == 0, installed.stderr
    write_cases(Path("cases"), 1)


def engines_running():
    children = psutil.Process().children(recursive=True)
    return [child for child in children if "oasis" in " ".join(child.cmdline())]


def agent_of(body):
    return int(re.search(r"\bu(\d+) \(", body["messages"][0]["content"])[1])


def comments_and_votes(body):
    """Each agent comments in every round. The first two also upvote, and the third downvotes."""
    agent = agent_of(body)
    return [
        ("create_comment", {"post_id": 1, "content": f"Agent {agent} finds it dear."}),
        ("like_post" if agent < 3 else "dislike_post", {"post_id": 1}),
    ]


def predict(**fields):
    fields = {"model": "openai/tiny", "predictors": ["mini_swarm", "oasis"], "agents": 3} | fields
    return predicted(planned("reactions", fields | {"baseline": "mini_swarm"}))


@pytest.mark.slow
def test_comment_first_narrows_only_the_first_turn(oasis, server):
    server.tools = lambda body: comments_and_votes(body)[: len(body["tools"])]
    _, trial = predict(predictors=["mini_swarm", {"use": "oasis", "comment_first": True}])
    offered = [len(body["tools"]) for body in server.bodies if body.get("tools")]
    assert offered == [1, 1, 1, 6, 6, 6]
    assert len(trial.notes["comments"][0]) == 6


@pytest.mark.slow
def test_a_prediction(oasis, server):
    server.tools = comments_and_votes
    swarm, trial = predict()
    assert trial.error == ""
    assert sorted(trial.notes["comments"][0]) == [
        f"Agent {agent} finds it dear." for agent in (1, 1, 2, 2, 3, 3)
    ]
    assert trial.notes["agents_acted"] == 3
    assert trial.prediction.magnitude == pytest.approx((1 + (2 - 1) / 3) / 2)
    assert trial.notes["personas"] == swarm.notes["personas"]
    turns = [body for body in server.bodies if body.get("tools")]
    assert all(any(who in str(body) for body in turns) for who in swarm.notes["personas"])
    assert "waters your plants" in str(turns[0]) and "finds it dear" in str(turns[-1])
    assert not engines_running()

    server.bodies.clear()
    assert predict()[1].prediction == trial.prediction
    assert server.bodies == []


@pytest.mark.slow
def test_a_thread_through_ollama(oasis, server):
    server.tools = comments_and_votes
    fields = {"model": "ollama/tiny", "predictors": ["oasis"], "metrics": ["avg_depth"]}
    fields |= {"cases": ROOT / "cases", "n_cases": 1, "comments": 8}
    scored = measured(planned("threads", fields))
    (trial,) = scored.trials
    comments = trial.prediction.comments
    assert len({comment.author for comment in comments}) == 8
    assert all(c.text == f"Agent {c.author[1:]} finds it dear." for c in comments)
    assert trial.prediction.depths == [1] * 8
    assert CAVEAT in [check.text for check in scored.checks if check.code == "caveat"]


@pytest.mark.slow
def test_silence_and_a_failing_model_are_failed_trials(oasis, server):
    server.tools = lambda body: [("do_nothing", {})]
    _, trial = predict(rounds=0)
    assert trial.prediction is None
    assert "Nobody in the OASIS simulation spoke. 0 of 3 agents acted" in trial.error
    spoken = replace(trial, error="", notes={"agents_acted": 2, "personas": ["a", "b", "c"]})
    assert participation([spoken, trial]) == ["In oasis, 2 of 6 agents (33%) commented or voted."]

    server.intercept = lambda body: body.get("tools") and (400, {"error": "bad tool schema"})
    assert "bad tool schema" in predict(rounds=0, seed=1)[1].error
    assert not engines_running()


def test_what_is_missing_is_reported_before_any_work(server):
    write_cases(Path("cases"), 1)
    with pytest.raises(ModelUnavailable, match="simkit engines install oasis"):
        predict()
    assert server.bodies == []
