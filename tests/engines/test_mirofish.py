"""The MiroFish adapter, against a loopback server that follows the contract."""

from pathlib import Path

import pytest
from support.inputs import free_port, write_cases
from support.mirofish import OPENER, MiroFishServer, ok
from support.pipeline import measured, planned, predicted

from simkit.commands.setup import examine
from simkit.core.costs import cost_table
from simkit.engines import mirofish
from simkit.errors import ModelUnavailable

PAID_FOR = ["graph/ontology/generate", "graph/build", "simulation/prepare", "simulation/start"]


@pytest.fixture
def fish(monkeypatch):
    write_cases(Path("cases"), 1)
    monkeypatch.setattr(mirofish, "POLL_SECONDS", 0.001)
    server = MiroFishServer()
    monkeypatch.setenv("MIROFISH_URL", server.url)
    yield server
    server.stop()


def study(model, *entries):
    fields = {"predictors": ["single_llm", *(entries or ["mirofish"])], "primary": None}
    return planned("reactions", fields, model)


def trial(model, **options):
    return predicted(study(model, {"use": "mirofish", **options}))[-1]


def with_config(fish):
    config = {"event_config": {"initial_posts": [{"content": OPENER}]}, "agent_configs": [{}] * 10}
    fish.faults["simulation/config"] = ok(config)


def test_every_step_in_order_and_every_comment(fish, model):
    with_config(fish)
    done = trial(model)
    assert done.notes["comments"] == [[f"Remark number {i}." for i in range(1, 121)]]
    assert done.prediction.magnitude == pytest.approx((1 + (7 - 2) / 10) / 2)
    assert [route for route in fish.log if route in PAID_FOR] == PAID_FOR
    assert fish.log[-1] == "simulation/close-env"
    assert "Gadget 0 waters" in fish.uploads[0]
    assert "Cats" not in fish.uploads[0] and "example.org" not in fish.uploads[0]
    assert cost_table([done])["prompt_tokens"].isna().all()

    fish.log.clear()
    assert trial(model).prediction == done.prediction
    assert fish.log == ["graph/project/list"]


def test_the_crowd_and_the_report_share_one_simulation(fish, model):
    fish.report += " More words." * 1000 + " The last word."
    run = study(model, "mirofish", "mirofish_report")
    scored = measured(run)
    _, crowd, report = scored.trials
    assert (crowd.error, report.error) == ("", "")
    assert fish.log.count("simulation/start") == 1
    assert fish.log.index("report") < fish.log.index("simulation/close-env")
    read = [call.prompt for call in report.calls if "A report on" in call.prompt]
    assert any("dislike the price" in p for p in read) and any("The last word" in p for p in read)
    assert not any("waters your plants" in prompt for prompt in read)
    assert mirofish.CAVEAT in [check.text for check in scored.checks if check.code == "caveat"]


def test_a_server_that_reports_only_on_a_closed_simulation(fish, model):
    def conflict():
        """Closing takes a while."""
        is_open = "simulation/close-env" not in fish.log[:-2]
        return is_open and (409, {"success": False, "error": "The simulation is still active."})

    fish.faults["report/generate"] = conflict
    report = predicted(study(model, "mirofish_report"))[-1]
    assert report.error == "" and report.prediction.sentiment
    assert [fish.log.count(route) for route in ("simulation/close-env", "report/generate")] == [
        1,
        3,
    ]


def test_a_failed_report_leaves_the_crowd(fish, model):
    fish.faults["report/generate/status"] = ok({"status": "failed", "error": "no outline"})
    _, crowd, report = predicted(study(model, "mirofish", "mirofish_report"))
    assert crowd.prediction and "no outline" in report.error
    assert "simulation/close-env" in fish.log


@pytest.mark.parametrize(
    ("route", "reply", "message"),
    [
        (
            "graph/ontology/generate",
            (500, {"success": False, "error": "bad JSON"}),
            "500: bad JSON",
        ),
        ("graph/task", ok({"status": "failed", "error": "Zep is full"}), "Zep is full"),
        ("graph/task", ok({"status": "processing"}), "graph did not end in 0.5 s"),
        ("graph/build", ok({}), "left 'task_id' out"),
        ("simulation/prepare/status", ok({"status": "failed", "error": "no people"}), "no people"),
        (
            "simulation/prepare/status",
            ok({"status": "completed", "result": {"status": "failed", "error": "no entities"}}),
            "no entities",
        ),
        ("simulation/prepare/status", ok({"status": "processing"}), "agents did not end"),
        (
            "simulation/run-status",
            ok({"runner_status": "failed", "error": "a\nOOM"}),
            "failed: OOM",
        ),
        ("simulation/run-status", ok({"runner_status": "running"}), "simulation did not end"),
        ("simulation/comments", ok({"comments": []}), "Nobody in the MiroFish simulation spoke"),
    ],
)
def test_a_fault_is_a_failed_trial_and_is_tried_again(fish, model, route, reply, message):
    fish.faults[route] = reply
    failed = trial(model, deadline=0.5)
    assert failed.prediction is None
    assert message in failed.error
    if message.startswith(("simulation did", "Nobody")):
        assert fish.log[-1] in ("simulation/stop", "simulation/close-env")
    del fish.faults[route]
    assert trial(model).error == ""


def test_a_server_that_goes_away(fish, model):
    run = study(model)
    fish.faults["simulation/start"] = lambda: fish.stop()
    assert "does not answer" in predicted(run)[-1].error


def test_an_interrupted_trial_reattaches(fish, model):
    run = study(model)
    fish.faults["simulation/run-status"] = lambda: fish.started and (503, {})
    assert "503" in predicted(run)[-1].error
    fish.faults.clear()
    assert len(trial(model).notes["comments"][0]) == 120
    assert [route for route in fish.log if route in PAID_FOR] == PAID_FOR


def test_a_reddit_simulation_that_never_reads_completed(fish, model):
    fish.faults["simulation/run-status"] = lambda: fish.started and ok({"runner_status": "running"})
    fish.faults["simulation/env-status"] = ok({"env_alive": True})
    assert trial(model, deadline=5).error == ""


def test_its_thread(fish, model):
    fields = {"predictors": ["mirofish"], "metrics": ["avg_depth"], "n_cases": 1, "comments": 8}
    cases = Path(__file__).parents[2] / "cases"
    with_config(fish)
    run = planned("threads", fields | {"cases": cases}, model)
    scored = measured(run)
    (done,) = scored.trials
    assert [c.text for c in done.prediction.comments] == [
        f"Remark number {i}." for i in range(1, 9)
    ]
    assert done.prediction.depths == [1] * 8
    assert mirofish.CAVEAT in [check.text for check in scored.checks if check.code == "caveat"]


def test_a_missing_server_is_reported_before_any_work(fish, model, monkeypatch):
    def state():
        return next(found.state for found in examine() if found.subject == "MiroFish")

    assert state() == "ok"
    monkeypatch.setenv("MIROFISH_URL", f"127.0.0.1:{free_port()}")
    with pytest.raises(ModelUnavailable, match="correct MIROFISH_URL"):
        predicted(study(model))
    assert state() == "broken"
    assert model.backend.requests == []
