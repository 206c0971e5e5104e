import sys
from pathlib import Path

import pytest
from support.inputs import case_fields, write_cases, write_yaml
from support.pipeline import measured, planned, predicted
from support.scripted import ScriptedBackend

from simkit import Reaction, predictor
from simkit.core import predictors as registry
from simkit.errors import InputError, ModelUnavailable
from simkit.llm import Cache, Model


@pytest.fixture(autouse=True)
def cases(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_OWN", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
    return write_cases(tmp_path / "cases", 4)


def study(model=None, /, **params):
    return planned("reactions", params, model)


def fresh_model(name, **options):
    return Model(ScriptedBackend(**options), Cache(Path(name)))


def test_changing_a_reaction_changes_no_prompt(cases):
    def prompts(cache, examples):
        model = fresh_model(cache)
        trials = predicted(study(model, dev_cases=examples))
        return [request.prompt for request in model.backend.requests], [
            t.prediction for t in trials
        ]

    # The development folder holds the predicted cases too, as a careless user's might.
    write_yaml(cases / "other.yaml", case_fields(9))
    examples = write_cases(cases.with_name("examples"), 6)
    before = prompts("before.sqlite", examples)
    changed = {"sentiment": "negative", "objections": ["Zebras."], "magnitude": 987654}
    for folder in (cases, examples):
        write_yaml(folder / "00.yaml", case_fields(0) | {"reaction": changed})
    assert prompts("after.sqlite", examples) == before
    assert any("Gadget 0" in prompt for prompt in before[0])
    assert not any("example.org" in prompt or "case-0" in prompt for prompt in before[0])


def test_results_do_not_depend_on_order_or_company():
    def predictions(cache, concurrency, **params):
        trials = predicted(study(fresh_model(cache, concurrency=concurrency), runs=2, **params))
        return {(t.case, t.seed): t.prediction for t in trials if t.predictor == "swarm_x"}

    together = predictions("a.sqlite", 8)
    alone = predictions("b.sqlite", 1, predictors=["swarm_x"], baseline="swarm_x", n_cases=2)
    assert alone.items() <= together.items()
    assert together["case-00", 0] != together["case-00", 1]


def test_own_predictors_by_mark_module_and_options(model):
    @predictor
    def pessimist(stimulus, context, *, gloom=1.0):
        return Reaction(sentiment={"negative": gloom, "mixed": 1 - gloom})

    Path("mine.py").write_text("def optimist(stimulus, context): return {'sentiment': 'positive'}")
    entries = ["pessimist", "mine:optimist", {"use": "pessimist", "name": "mild", "gloom": 0.6}]
    run = study(model, predictors=entries, baseline="optimist")
    scores = measured(run).scores.query("metric == 'sentiment_brier'")
    assert scores.groupby("predictor")["value"].mean().to_dict() == pytest.approx(
        {"pessimist": 1.5, "optimist": 1.0, "mild": (2 * 1.52 + 0.72 + 0.32) / 4}
    )


def test_a_failed_trial_is_recorded_and_gets_no_score(model):
    def flaky(stimulus, context):
        if "1" in stimulus.title:
            raise KeyError("oops")
        return Reaction(sentiment="mixed", magnitude=7 if "2" in stimulus.title else 0.5)

    run = study(model, predictors=["dumb", flaky], baseline="dumb")
    scored = measured(run)
    causes = [trial.error for trial in scored.trials if trial.error]
    assert causes[0] == "KeyError: 'oops'"
    assert "magnitude: found 7" in causes[1]
    failed = scored.scores.query("status == 'failed'")
    assert set(failed["case"]) == {"case-01", "case-02"}
    assert failed["value"].isna().all()


def test_a_run_whose_baseline_never_finishes_fails(model):
    def broken(stimulus, context):
        return None

    with pytest.raises(ModelUnavailable, match="Every trial of the baseline broken failed"):
        predicted(study(model, predictors=["dumb", broken], baseline="broken"))


def test_the_judge_can_be_another_model(server, model):
    run = study(model, predictors=["single_llm"], judge="llm", judge_model="openai/tiny")
    predicted(run)
    assert server.bodies == []
    scored = measured(
        study(model, predictors=["single_llm"], judge="llm", judge_model="openai/tiny")
    )
    assert server.bodies
    assert not any("same point" in request.prompt for request in model.backend.requests)
    assert scored.facts["judge"]["name"] == "openai/tiny"


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"predictors": ["single_llm", "swarmx"]}, "Did you mean 'swarm_x'"),
        ({"predictors": ["single_llm", "single_llm"]}, "appears twice"),
        ({"predictors": ["single_llm", "nowhere:f"]}, "'nowhere' cannot be imported"),
        ({"predictors": [{"use": "swarm_x", "agnets": 3}]}, "Did you mean 'agents'"),
        ({"predictors": [{"use": "swarm_x", "agents": 0}]}, "agents: found 0"),
        ({"predictors": ["dumb"]}, "baseline: 'single_llm' is not among"),
        ({"primary": "swarm_x:sentiment_bier"}, "Did you mean 'sentiment_brier'"),
        ({"margin": {"objection_f2": 0.1}}, "Did you mean 'objection_f1'"),
        ({"topology": "rnig"}, "topology: found 'rnig'"),
        ({"runs": 0}, "runs: found 0"),
        ({"seed": False}, "seed: expected a number"),
        ({"model": "qwen2.5:7b"}, "model: .*ollama/NAME"),
        ({"cases": "nowhere"}, "nowhere: no such file"),
        ({"dev_cases": "cases"}, "base_rate needs development cases"),
    ],
)
def test_bad_parameters_are_reported_before_any_call(model, params, message):
    with pytest.raises(InputError, match=message):
        study(model, **params)
    assert model.backend.requests == []


def test_a_field_left_blank_on_some_cases_is_a_failure_there():
    def choosy(stimulus, context):
        sure = "Gadget 0" in stimulus.text
        return Reaction(sentiment="positive" if sure else None, magnitude=0.5)

    run = study(predictors=["dumb", choosy], baseline="dumb", runs=1)
    scored = measured(run)
    own = scored.scores[scored.scores["predictor"] == "choosy"]
    assert set(own["metric"]) == {"sentiment_accuracy", "sentiment_brier"}
    assert own["status"].tolist() == ["ok"] * 2 + ["failed"] * 6
    assert any("choosy left its sentiment blank in 3" in c.text for c in scored.checks)
