"""Hosted services' quirks, on loopback servers that have them."""

import pytest
from pydantic import BaseModel
from support import hosted
from support.hosted import refusal

import simkit
from simkit.errors import ModelUnavailable, TrialFailed
from simkit.llm import open_model

DROPPED = {
    hosted.Reasoning: ["log-probabilities", "temperature"],
    hosted.Claude: ["top_p"],
    hosted.Gemini: ["log-probabilities", "seed"],
    hosted.Azure: ["more than five log-probabilities"],
    hosted.ClassicAzure: ["more than five log-probabilities"],
    hosted.DeepSeek: ["JSON schema"],
    hosted.InParts: [],
}


class Pet(BaseModel):
    name: str


@pytest.fixture
def serve(monkeypatch):
    started = []

    def start(server, prefix="OPENAI"):
        started.append(server)
        monkeypatch.setenv(f"{prefix}_BASE_URL", server.url + server.base)
        monkeypatch.setenv(f"{prefix}_API_KEY", "secret")
        return server

    yield start
    for server in started:
        server.stop()


def use_each_verb(model, topic):
    assert "THINK" not in model.write(f"Say something of {topic}.", max_tokens=30, stop=["\n\n"])
    assert all(0 < p < 1 for p in model.choose(f"{topic}?", ["yes", "no"]).values())
    assert model.fill(f"Name a {topic}.", Pet, max_tokens=30).name


@pytest.mark.parametrize("service", hosted.SERVICES)
def test_each_service_answers_each_verb_and_then_a_whole_study(serve, service):
    server = serve(service())
    with open_model("openai/tiny") as model:
        use_each_verb(model, "cat")
        assert model.dropped == DROPPED.get(service, model.dropped)

    server.bodies.clear()
    server.billed = 0
    listed = ["single_llm", "stated_shares", "mini_swarm"]
    run = simkit.run("polls", model="openai/tiny", predictors=listed, n_cases=3, n_dev=1, agents=2)
    assert set(run.failures["cause"]) <= {"The model gave every option 0%."}
    assert run.manifest["calls"] == len(server.bodies)
    assert sum(run.manifest["tokens"].values()) == server.billed
    for option in run.manifest.get("dropped", {}).get("openai/tiny", []):
        assert option in run.verdict
    if service is hosted.Gemini:
        again = simkit.run("polls", run.study.params, offline=True)
        assert "Without a seed" in run.verdict and "Without a seed" in again.verdict


@pytest.mark.parametrize("seed", range(1, 31))
def test_just_what_is_refused_is_dropped_and_is_learned_once(serve, seed):
    server = serve(hosted.Capricious(seed))
    with open_model("openai/tiny") as model:
        use_each_verb(model, "cat")
        server.bodies.clear()
        use_each_verb(model, "dog")
    sent = set().union(*server.bodies)
    assert set(server.FIELDS) - sent == server.unwanted


@pytest.mark.parametrize(
    ("said", "fix"),
    [
        (refusal("You exceeded your quota.", 429, code="insufficient_quota"), "quota or credit"),
        (refusal("Pay up.", 402), "quota or credit"),
        (refusal("Your credit balance is too low."), "quota or credit"),
        (refusal("API key not valid."), "OPENAI_API_KEY"),
    ],
)
def test_a_permanent_refusal_stops_the_run_at_once(serve, said, fix):
    server = serve(hosted.Hosted())
    server.intercept = lambda body: said
    with pytest.raises(ModelUnavailable, match=fix):
        simkit.run("polls", model="openai/tiny", predictors=["single_llm"])
    assert len(server.bodies) == 1


@pytest.mark.parametrize("service", [hosted.Claude, hosted.Azure, hosted.ClassicAzure])
def test_a_wrong_key_name_or_deployment_is_reported_on_opening(serve, monkeypatch, service):
    server = serve(service())
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + server.base.replace("tiny", "tinny"))
    with pytest.raises(ModelUnavailable, match="Check the model's name"):
        open_model("openai/tinny")
    monkeypatch.setenv("OPENAI_API_KEY", "wrong")
    with pytest.raises(ModelUnavailable, match="OPENAI_API_KEY"):
        open_model("openai/tiny")


def test_a_resource_with_an_api_version_finds_its_deployment(serve, monkeypatch):
    server = serve(hosted.ClassicAzure())
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/?api-version=2024-10-21")
    with open_model("openai/tiny") as model:
        assert model.write("Hi")


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ((200, {"choices": [{"message": {"refusal": "I would rather not."}}]}), "rather not"),
        ((200, {"choices": [{"finish_reason": "content_filter"}]}), "content filter"),
        (refusal("Filtered.", code="content_filter"), "content filter"),
        (refusal("The prompt and max_tokens pass the context."), "pass the context"),
    ],
)
def test_a_refused_prompt_fails_its_trial_and_costs_no_option(serve, said, cause):
    server = serve(hosted.Hosted())
    server.intercept = lambda body: "Rude" in str(body) and said
    with open_model("openai/tiny") as model:
        with pytest.raises(TrialFailed, match=cause):
            model.write("Rude")
        model.write("Hi")
    assert {"max_tokens", "temperature", "seed", "top_p"} <= server.bodies[-1].keys()


@pytest.mark.parametrize("headers", [{"retry-after-ms": "2500"}, {"Retry-After": "2.5"}])
def test_a_fraction_of_a_second_is_waited(serve, monkeypatch, headers):
    server, waits = serve(hosted.Hosted()), []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": waits.append}))
    server.intercept = lambda _: len(server.bodies) == 1 and (429, {}, headers)
    with open_model("openai/tiny") as model:
        model.write("Hi")
    assert waits == [2.5]


def test_where_one_of_two_services_has_no_logprobs_both_sides_are_sampled(serve):
    servers = serve(hosted.Hosted()), serve(hosted.Gemini(), "OPENAI_OTHER")
    models = ["openai/tiny", "openai.other/tiny"]
    run = simkit.run("polls", model=models, predictors=["single_llm"], n_cases=3, n_dev=1)
    assert set(run.calls["verb"]) == {"choose_by_name"}
    assert run.calls.groupby("predictor").size().nunique() == 1
    assert run.manifest["calls"] == sum(len(server.bodies) for server in servers)
    assert "One method could not" not in run.verdict and "sampled answers" in run.verdict


@pytest.mark.parametrize(("family", "think"), [("gptoss", "low"), ("qwen35", True)])
def test_a_thinking_model_on_ollama_keeps_its_schema(server, monkeypatch, family, think):
    """With `think: false`, Ollama gives nothing for the first, and prose for the second."""
    shown = {"model_info": {}, "capabilities": ["thinking"], "details": {"family": family}}
    monkeypatch.setitem(server.RequestHandlerClass.FIXED, "/api/show", shown)
    server.intercept = lambda body: (
        body.get("format") and body["think"] != think and (200, {"message": {"role": "assistant"}})
    )
    with open_model("ollama/tiny") as model:
        use_each_verb(model, "cat")
    assert server.bodies[-1]["options"]["num_predict"] > 2000
