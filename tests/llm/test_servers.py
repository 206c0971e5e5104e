"""Faults of the HTTP back ends, on a scripted server."""

from pathlib import Path

import pytest
from pydantic import BaseModel
from support.inputs import free_port

from simkit.errors import InputError, ModelUnavailable, TrialFailed
from simkit.llm import QUANTISED, names, ollama_backend, open_model, retries
from simkit.llm.backend import ModelInfo, OfflineBackend
from simkit.settings import setting

both = pytest.mark.parametrize("name", ["ollama/tiny", "openai/tiny"])


class Pet(BaseModel):
    name: str


@both
def test_busy_answers_are_retried(server, name):
    server.intercept = lambda _: {1: (429, {}), 2: (503, {})}.get(len(server.bodies))
    with open_model(name) as model:
        assert model.write("Hi")
    assert len(server.bodies) == 3


@both
def test_retries_are_bounded_and_keep_the_servers_words(server, name):
    server.intercept = lambda _: (503, {"error": "out of memory"})
    with open_model(name) as model, pytest.raises(TrialFailed, match="out of memory"):
        model.write("Hi")
    assert len(server.bodies) == retries.BUSY_TRIES


def test_retry_after_is_honoured(server, monkeypatch):
    waits = []
    monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": waits.append}))
    server.intercept = lambda _: len(server.bodies) == 1 and (429, {}, {"Retry-After": "7"})
    with open_model("openai/tiny") as model:
        model.write("Hi")
    assert waits == [7]


@both
def test_a_slow_server_times_out(server, name):
    with open_model(name, timeout=0.5) as model:
        server.delay = 2
        with pytest.raises(TrialFailed, match="timed out"):
            model.write("Hi")


@both
def test_a_server_that_goes_away_stops_the_run(server, name):
    with open_model(name) as model:
        server.stop()
        with pytest.raises(ModelUnavailable, match="stopped answering"):
            model.write("Hi")


@both
def test_nonsense_is_a_failed_trial(server, name):
    server.intercept = lambda _: (200, {"hello": "world"})
    with open_model(name) as model, pytest.raises(TrialFailed, match="chat reply"):
        model.write("Hi")


@pytest.mark.parametrize(
    ("name", "message"),
    [("ollama/tinny", "ollama pull tinny.*tiny:latest"), ("openai/tinny", "Did you mean 'tiny'")],
)
def test_a_missing_model_is_reported_on_opening(server, name, message):
    with pytest.raises(ModelUnavailable, match=message):
        open_model(name)


def test_a_dead_server_is_reported_on_opening(monkeypatch):
    monkeypatch.setattr(ollama_backend, "ollama_program", lambda: None)
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{free_port()}/v1")
    with pytest.raises(ModelUnavailable, match=r"No Ollama server answers.*Install Ollama"):
        open_model("ollama/tiny")
    with pytest.raises(ModelUnavailable, match=r"does not answer.*OPENAI_BASE_URL"):
        open_model("openai/tiny")


def test_api_where_v1_is_meant(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/api")
    with pytest.raises(ModelUnavailable, match=f"OPENAI_BASE_URL={server.url}/v1"):
        open_model("openai/tiny")


def test_an_endpoint_that_refuses_json_modes_still_fills(server):
    def refuse(body):
        if "response_format" in body:
            return 400, {"error": "response_format is not supported"}
        return 200, {"choices": [{"message": {"content": 'Here: {"name": "Rex"}'}}]}

    server.intercept = refuse
    with open_model("openai/tiny") as model:
        assert model.fill("A pet?", Pet).name == model.fill("Another?", Pet).name == "Rex"
    modes = [body.get("response_format", {}).get("type") for body in server.bodies]
    assert modes == ["json_schema", "json_object", None, None]


def test_an_endpoint_that_refuses_logprobs_still_chooses(server):
    server.intercept = lambda body: "logprobs" in body and (400, {"error": "logprobs: unknown"})
    with open_model("openai/tiny") as model:
        assert all(0 < p < 1 for p in model.choose("Well?", ["yes", "no"]).values())


def test_a_reasoning_reply_with_no_content_is_asked_again(server):
    thinking = {"message": {"content": None, "reasoning": "Hm"}, "finish_reason": "length"}
    server.intercept = lambda body: body["max_tokens"] < 1000 and (200, {"choices": [thinking]})
    with open_model("openai/tiny") as model:
        assert model.write("Hi")


def test_a_warning_about_the_settings_file_quotes_none_of_it(capsys):
    Path(".env").write_bytes("OPENAI_API_KEY=“sk-secret”  # clé générée\n".encode("cp1252"))
    assert "sk-secret" in setting("OPENAI_API_KEY")
    said = capsys.readouterr().err
    assert "not UTF-8" in said and "sk-" not in said


@pytest.mark.parametrize("status", [400, 401, 500])
def test_the_key_is_sent_and_never_shown(server, status):
    Path(".env").write_bytes(b"\xef\xbb\xbfOPENAI_API_KEY='sk-secret'\r\n")
    server.intercept = lambda _: (status, {"error": "bad request from sk-secret"})
    with (
        open_model("openai/tiny") as model,
        pytest.raises((TrialFailed, ModelUnavailable)) as error,
    ):
        model.write("Hi")
    assert server.keys[0] == "Bearer sk-secret"
    assert "sk-secret" not in f"{error.value} {model.info} {model.calls}"


@pytest.mark.parametrize(("auto", "local"), [("auto", QUANTISED), ("auto-small", names.EMBEDDED)])
def test_auto_prefers_the_setting_then_ollama_then_a_local_model(server, monkeypatch, auto, local):
    for kind, place in {"gguf": "gguf_backend.GGUFBackend", "hf": "hf_backend.HFBackend"}.items():
        monkeypatch.setattr(
            f"simkit.llm.local.{place}",
            lambda name, kind=kind, **_: OfflineBackend(ModelInfo(f"{kind}/{name}", "")),
        )
    assert open_model(auto).info.name == local
    monkeypatch.setattr(names, "RECOMMENDED", "ollama/tiny")
    assert open_model(auto).info.name == "ollama/tiny"
    Path(".env").write_text("SIMKIT_MODEL=openai/tiny\n")
    assert open_model(auto).info.name == "openai/tiny"


def test_a_misspelt_back_end():
    with pytest.raises(InputError, match="Did you mean 'ollama'"):
        open_model("olama/tiny")
