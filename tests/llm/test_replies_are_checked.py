"""A reply is believed only if it is whole, answers the question, and is from the run's model."""

import math
import random
from contextlib import closing

import pandas as pd
import pytest
from support import hosted
from support.hosted import refusal
from support.scripted import ScriptedBackend, answer, offered_labels

import simkit
from simkit.errors import InputError, ModelUnavailable, TrialFailed
from simkit.llm import Model, Reply, open_model, replies, retries

REFUSAL = [("I", math.log(0.98)), ("yes", math.log(0.012)), ("no", math.log(0.001))]
REFUSAL += [(f"word{n}", -9.0) for n in range(17)]


def broken_off(reason, **more):
    choice = {"message": {"content": "Half a"}, "finish_reason": reason, **more}
    return 200, {"choices": [choice]}


PASSING = {
    "500": refusal("Internal error: seed of the worker pool.", 500),
    "503": refusal("Overloaded; stop and try later.", 503),
    "429": refusal("Slow down.", 429),
    "502 in a 200": refusal("Provider returned error", 200, code=502),
    "no code in a 200": refusal("Upstream error", 200),
    "error in a choice": broken_off("error", error={"code": 502, "message": "Disconnected"}),
    "error": broken_off("error"),
    "out of resources": broken_off("insufficient_system_resource"),
}


@pytest.fixture
def service(monkeypatch):
    server = hosted.Hosted()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + server.base)
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    yield server
    server.stop()


def extend_replies(service, more):
    """Adds `more(reply)` to each of the service's replies."""
    usual = service.completion
    service.completion = lambda body: (200, (reply := usual(body)[1]) | more(reply))


def polls(model="openai/tiny", **more):
    listed = ["single_llm", "stated_shares", "mini_swarm"]
    fields = {"predictors": listed, "n_cases": 6, "n_dev": 1, "agents": 2, "reword_cases": 0}
    return simkit.run("polls", model=model, **fields | more)


@pytest.mark.parametrize("options", [["yes", "no"], [f"option {n}" for n in range(26)], ["I", "V"]])
def test_a_refusal_is_no_answer(options):
    def refuses(request):
        return Reply("I cannot help with that.", logprobs=REFUSAL * request.logprobs)

    with pytest.raises(TrialFailed, match="not one of the options"):
        Model(ScriptedBackend(refuses)).choose("Well?", options)
    labels = replies.menu(options)[1]
    assert "I" not in labels and len(set(labels)) == len(options)


def test_a_word_that_opens_a_refusal_is_not_the_start_of_a_label():
    reply = Reply("As", logprobs=[("As", math.log(0.9)), ("Europe", math.log(0.05))])
    assert replies.probabilities(reply, ["Asia", "Europe"]) is None


@pytest.mark.parametrize(("mass", "calls"), [(0.51, 1), (0.49, 16)])
def test_options_with_under_half_of_the_probability_are_sampled(mass, calls):
    def hesitates(request):
        listed = {"Well": 1 - mass, "yes": 0.9 * mass, "no": 0.1 * mass}
        if request.logprobs:
            return Reply("Well", logprobs=[(token, math.log(p)) for token, p in listed.items()])
        return Reply('{"answer": "no"}' if request.schema else "no")

    model = Model(ScriptedBackend(hesitates))
    yes = model.choose("Well?", ["yes", "no"])["yes"]
    assert (len(model.calls), yes) == (calls, pytest.approx(0.9 if calls == 1 else 0.5 / 17))


def test_a_cached_reply_that_is_no_longer_believed_is_replaced_once(monkeypatch):
    def hesitates(request):
        return Reply("I", logprobs=REFUSAL) if request.logprobs else answer(request)

    with monkeypatch.context() as lenient:
        lenient.setattr(replies, "MIN_OPTION_MASS", 0.01)
        assert Model(ScriptedBackend(hesitates)).choose("Well?", ["yes", "no"])["yes"] > 0.9
    first, second = Model(ScriptedBackend(hesitates)), Model(ScriptedBackend(hesitates))
    assert first.choose("Well?", ["yes", "no"]) == second.choose("Well?", ["yes", "no"])
    assert (len(first.calls), second.backend.requests) == (16, [])


def test_two_models_behind_one_name_are_never_mixed(service):
    version = ["tiny-may"]
    extend_replies(service, lambda reply: {"model": version[0]})
    assert polls(n_cases=3).manifest["served"] == {"openai/tiny": "tiny-may"}

    version[0] = "tiny-june"
    with pytest.raises(ModelUnavailable, match=r"tiny-may.*tiny-june"):
        polls()
    service.bodies.clear()
    run = polls()
    assert run.manifest["served"] == {"openai/tiny": "tiny-june"}
    # Only the reply that showed the change comes from the cache.
    assert (run.manifest["cached_calls"], len(service.bodies)) == (1, 6 * 4 - 1)
    for again in (polls(offline=True), simkit.rescore(run)):
        assert again.manifest["served"] == run.manifest["served"]


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_error_is_asked_again_as_it_was(service, fault):
    service.intercept = lambda _: len(service.bodies) < retries.BUSY_TRIES and PASSING[fault]
    with open_model("openai/tiny") as model:
        assert model.write("Hi") != "Half a" and model.dropped == []
    assert service.bodies == [service.bodies[0]] * retries.BUSY_TRIES


@pytest.mark.parametrize("fault", PASSING)
def test_an_outage_of_any_length_changes_no_option(service, fault):
    service.intercept = lambda _: len(service.bodies) <= retries.BUSY_TRIES and PASSING[fault]
    with open_model("openai/tiny") as model:
        for prompt in ("Hi", "Ho"):
            try:
                model.write(prompt)
            except TrialFailed:
                assert prompt == "Hi"
        assert model.dropped == []
    assert service.bodies[-1].keys() == service.bodies[0].keys()


@pytest.mark.parametrize("name", ["openai/tiny", "ollama/tiny"])
def test_with_three_calls_in_ten_failing_the_tables_are_those_of_a_clean_run(
    server, monkeypatch, name
):
    clean = polls(name, n_cases=20, n_dev=10)
    monkeypatch.setenv("SIMKIT_CACHE", "another")
    rng, sent = random.Random(0), len(server.bodies)
    faults = [f for f in PASSING.values() if f[0] != 200 or name.startswith("openai")]
    server.intercept = lambda _: rng.random() < 0.3 and rng.choice(faults)
    shaky = polls(name, n_cases=20, n_dev=10)
    assert len(server.bodies) - sent > 1.3 * sent
    assert "dropped" not in shaky.manifest
    pd.testing.assert_frame_equal(shaky.predictions, clean.predictions)
    for table in clean.table_names:
        sides = (
            run.table(table).drop(columns="seconds", errors="ignore") for run in (shaky, clean)
        )
        pd.testing.assert_frame_equal(*sides)


def test_a_wait_that_is_given_only_in_the_body_is_kept(service, monkeypatch):
    waits = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": waits.append}))
    wait = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "41s"}
    said = refusal("You exceeded your current quota.", code=429, details=[wait])[1]
    service.intercept = lambda _: sum(waits) < 41 and (429, [said])
    with open_model("openai/tiny") as model:
        assert model.write("Hi") and waits == [41]
        service.intercept = lambda _: (429, [said])
        with pytest.raises(TrialFailed, match="quota"):
            model.write("Ho")
    assert sum(waits[1:]) < retries.ALL_WAITS + 41


@pytest.mark.parametrize(
    "said",
    [
        refusal("Flagged", 403, code=403, metadata={"flagged_input": "Rude: invalid API key"}),
        refusal("Not this one.", 403),
    ],
)
def test_one_forbidden_prompt_is_one_failed_trial(service, said):
    cases = pd.DataFrame({"question": ["Tea?", "Rude?", "Jam?"], "yes": 30, "no": 20})
    service.intercept = lambda body: "Rude" in str(body) and said
    run = polls(cases=cases, predictors=["single_llm"])
    assert list(run.failures["case"]) == ["Rude?"] and "dropped" not in run.manifest


def test_a_key_that_is_forbidden_everything_stops_the_run(service):
    service.intercept = lambda _: refusal("Forbidden", 403)
    with pytest.raises(ModelUnavailable, match="OPENAI_API_KEY"):
        polls()


@pytest.mark.parametrize("obeys", [True, False])
def test_reasoning_is_never_taken_for_the_reply(server, monkeypatch, obeys):
    """qwen3:4b's template opens the reasoning itself, so only a closing tag is ever seen."""
    shown = {"model_info": {}, "capabilities": ["thinking"], "details": {"family": "qwen3"}}
    monkeypatch.setitem(server.RequestHandlerClass.FIXED, "/api/show", shown)

    def chat(body):
        labels = offered_labels(body["messages"][-1]["content"])
        said, reasoning = labels[0] if labels else "Too dear.", ["Okay,"] * 300
        words = [said] if obeys or body["think"] else [*reasoning, "</think>", said]
        kept = words[: body["options"]["num_predict"]]
        message = {"role": "assistant", "content": " ".join(kept)}
        message["thinking"] = " ".join(reasoning) if body["think"] else ""
        return 200, {"message": message, "done_reason": "stop" if kept == words else "length"}

    server.intercept = chat
    with open_model("ollama/tiny") as model:
        assert model.write("Comment.", max_tokens=60) == "Too dear."
        assert model.choose("Well?", ["yes", "no"], shuffle=False)["yes"] > 0.9
    assert {body["think"] for body in server.bodies[1:]} == {not obeys}


@pytest.mark.parametrize(
    ("words", "whole"), [(100, True), (2050, True), (3000, True), (5000, False)]
)
def test_a_prompt_that_ollama_cut_to_half_its_context_fails(server, monkeypatch, words, whole):
    loaded = {"models": [{"name": "tiny:latest", "context_length": 4096}]}
    monkeypatch.setitem(server.RequestHandlerClass.FIXED, "/api/ps", loaded)

    def chat(body):
        count = len(body["messages"][-1]["content"].split())
        usage = {"prompt_tokens": count if count < 4096 else 4096 - (4096 - 4) // 2}
        choices = [{"message": {"content": "Fine."}, "finish_reason": "stop"}]
        return 200, {"choices": choices, "usage": usage, "system_fingerprint": "fp_ollama"}

    server.intercept = chat
    with closing(open_model("openai/tiny")) as model:
        if whole:
            assert model.write("word " * words) == "Fine."
        else:
            with pytest.raises(TrialFailed, match="cut the prompt"):
                model.write("word " * words)


@pytest.mark.parametrize(
    "cached", [{"prompt_tokens_details": {"cached_tokens": 800}}, {"prompt_cache_hit_tokens": 800}]
)
@pytest.mark.parametrize(
    ("price", "per_call"),
    [
        ([2, 10], 1000 * 2 + 50),
        ([2, 10, 0.5], 200 * 2 + 400 + 50),
        ({"prompt": 2, "output": 10, "cached": 0}, 200 * 2 + 50),
    ],
)
def test_cached_prompt_tokens_have_their_own_price(service, cached, price, per_call):
    usage = {"prompt_tokens": 1000, "completion_tokens": 5} | cached
    extend_replies(service, lambda reply: {"usage": usage})
    first, again = (polls(predictors=["single_llm"], n_cases=2, price=price) for _ in range(2))
    assert [first.manifest["dollars"], again.manifest["dollars"]] == [2 * per_call / 1e6, 0]
    assert [*first.costs["dollars"], *again.costs["dollars"]] == pytest.approx([per_call / 1e6] * 2)


def test_a_fourth_price_is_refused():
    with pytest.raises(InputError, match="price"):
        polls(price=[1, 2, 3, 4])
