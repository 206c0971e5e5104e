"""Every back end against the real thing, with the smallest model."""

import shutil
import subprocess
import sys
import time
from typing import Literal

import httpx
import psutil
import pytest
from pydantic import BaseModel
from support.inputs import SMALLEST

import simkit
from simkit.core.models import Models
from simkit.core.predictors import resolve_predictors
from simkit.core.trials import Runner
from simkit.errors import ModelUnavailable, TrialFailed
from simkit.io.case_records import Stimulus
from simkit.llm import Request, open_model
from simkit.llm.local.hub import model_folder
from simkit.studies.reactions.params import ReactionParams
from simkit.studies.reactions.predictors import BUILT_IN

pytestmark = pytest.mark.slow


class Pet(BaseModel):
    kind: Literal["cat", "dog"]
    friendly: bool


@pytest.fixture(params=["ollama/smol", "openai/smol", f"hf/{SMALLEST}"])
def real(request):
    if not request.param.startswith("hf/"):
        request.getfixturevalue("real_ollama")
    with open_model(request.param) as model:
        yield model


def test_the_three_verbs(real):
    assert "Paris" in real.write("What is the capital of France?", max_tokens=20, temperature=0)
    capital = real.choose("What is the capital of France?", ["Berlin", "Paris"], balanced=True)
    assert capital["Paris"] > 0.5
    assert sum(capital.values()) == pytest.approx(1)
    assert isinstance(real.fill("Describe a pet, in JSON.", Pet), Pet)
    # In one of the two orders, the options hold about half of the probability, and may be sampled.
    assert {call.verb for call in real.calls} - {"choose_by_name"} == {"write", "choose", "fill"}
    assert all(call.prompt_tokens > 5 and call.output_tokens > 0 for call in real.calls)

    story = [Request("Tell a long story.", 12, temperature=1.0, seed=seed) for seed in (1, 1, 2)]
    first, again, other = map(real.backend.complete, story)
    assert first.cut
    assert first.text == again.text != other.text
    stopped = real.backend.complete(Request("What is the capital of France?", 20, stop=("Paris",)))
    assert "Paris" not in stopped.text
    assert not stopped.cut


@pytest.mark.parametrize("name", ["ollama/smol", f"hf/{SMALLEST}"])
def test_the_predictors_schemas_are_accepted(name, request):
    if name.startswith("ollama/"):
        request.getfixturevalue("real_ollama")
    stimuli = {"a": Stimulus(text="Our app now costs twice as much.", audience="Teachers")}
    predictors = resolve_predictors(["single_llm", "swarm_x"], BUILT_IN, {"agents": 2})
    with open_model(name) as model:
        assert model.info.parameters == pytest.approx(135e6, rel=0.01)
        model.samples = 1  # so small a model often strays from the options, and is then sampled
        run = Runner(
            Models(ReactionParams(), model), lambda reaction, case: reaction, lambda *_: ()
        )
        trials = run(predictors, stimuli)
    assert [trial.error for trial in trials] == ["", ""]
    assert all(trial.prediction.objections for trial in trials)


def test_a_long_prompt_is_never_cut_silently(real_ollama):
    for name, words in [("ollama/smol", 600), (f"hf/{SMALLEST}", 9000)]:
        with (
            open_model(name, context_tokens=512) as model,
            pytest.raises(TrialFailed, match="context"),
        ):
            model.write("word " * words)

    # Ollama's /v1 takes its context from the model's own parameters.
    short = {"model": "short", "from": "smol", "parameters": {"num_ctx": 256}, "stream": False}
    httpx.post(f"{real_ollama}/api/create", json=short, timeout=60).raise_for_status()
    with open_model("openai/short") as model, pytest.raises(TrialFailed, match="cut the prompt"):
        model.write("word " * 600, max_tokens=3)


def test_an_unknown_ollama_model(real_ollama):
    with pytest.raises(ModelUnavailable, match="ollama pull qwen"):
        open_model("ollama/qwen")


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_a_started_server_ends_with_its_run(ollama_models, monkeypatch, ending):
    monkeypatch.setenv("OLLAMA_MODELS", str(ollama_models))
    program = (
        "from simkit import open_model; model = open_model('ollama/smol')\n"
        "model.write('Hi', max_tokens=2); print(flush=True); input(); model.close(); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as run:
        run.stdout.readline()
        started = psutil.Process(run.pid).children(recursive=True)
        assert any(process.name() == "ollama" for process in started)
        if ending == "kill":
            run.kill()
        else:
            run.stdin.write(b"\n")
            run.stdin.flush()
        deadline = time.monotonic() + 30
        while any(map(alive, started)) and time.monotonic() < deadline:
            time.sleep(0.1)
        assert not any(map(alive, started))
        run.kill()


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_packed_weights_are_not_also_kept_as_a_mapped_file(tmp_path):
    import torch

    from simkit.llm.local.engine import Engine

    if sys.platform != "linux" or not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        pytest.skip("weights are packed on x86 only, and Linux lists a process's mapped files")
    shutil.copytree(model_folder(SMALLEST), tmp_path / "weights")
    engine = Engine(tmp_path / "weights", "bfloat16", capacity=100)
    mapped = [each.path for each in psutil.Process().memory_maps()]
    engine.close()
    assert str(tmp_path / "weights/model.safetensors") not in mapped


def test_the_batching_engine_writes_what_transformers_writes():
    from transformers import AutoModelForCausalLM

    from simkit.llm.local.engine import Engine

    shared = "Here is a note about the sea, the sky, and the boats in the harbour. "
    prompts = [shared + end for end in ("Why?", "Why?", "Who wrote it?", "Sum it up.")]
    prompts += [f"{i} is a number. Name an animal, and say what it eats." for i in range(4)]
    # So small a tree must evict and queue.
    engine = Engine(model_folder(SMALLEST), "float32", capacity=170)
    replies = [engine.submit(Request(prompt, 6, logprobs=True)) for prompt in prompts * 2]
    replies = [future.result(300) for future in replies]
    engine.close()

    stock = AutoModelForCausalLM.from_pretrained(model_folder(SMALLEST), dtype="float32")
    for i, prompt in enumerate(prompts):
        inputs = engine.tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt"
        )
        output = stock.generate(
            **inputs,
            max_new_tokens=6,
            do_sample=False,
            return_dict_in_generate=True,
            output_logits=True,
        )
        written = output.sequences[0, inputs["input_ids"].shape[1] :]
        for reply in (replies[i], replies[i + len(prompts)]):
            assert reply.text == engine.tokenizer.decode(written, skip_special_tokens=True)
            likeliest = output.logits[0].log_softmax(-1).max().item()
            assert reply.logprobs[0][1] == pytest.approx(likeliest, abs=1e-3)


def test_two_real_models_meet_in_one_run_and_every_call_is_counted(real_ollama, monkeypatch):
    served, send = [], httpx.Client.send

    def counted(client, request, **options):
        response = send(client, request, **options)
        served.append(request.url.path)
        return response

    monkeypatch.setattr(httpx.Client, "send", counted)
    listed = ["single_llm", {"use": "single_llm", "name": "other", "model": "openai/smol"}]
    run = simkit.run("polls", model="ollama/smol", predictors=listed, n_cases=4, n_dev=1)
    assert run.failures.empty and set(run.contrasts.query("metric == 'distance'")["n"]) >= {4}
    assert run.manifest["calls"] == served.count("/api/chat") + served.count("/v1/chat/completions")
