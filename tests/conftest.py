import gc
import os
import shutil
import subprocess
from pathlib import Path

import matplotlib
import pytest
from huggingface_hub import constants
from hypothesis import settings
from support.inputs import ROOT, SMALLEST, free_port
from support.scripted import ScriptedBackend, ScriptedServer

from simkit.llm import Model, retries
from simkit.llm.local.hub import model_folder
from simkit.llm.ollama_backend import ollama_program, private_server

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

# With torch and transformers imported, each full collection walks millions of objects.
gc.set_threshold(50_000)

# Downloaded models and fonts are shared between tests, though the rest of the user's cache is not.
os.environ.setdefault("HF_HOME", constants.HF_HOME)
os.environ.setdefault("MPLCONFIGDIR", matplotlib.get_cachedir())
DATA = Path(os.environ["SIMKIT_DATA"]).absolute() if os.environ.get("SIMKIT_DATA") else None

MODELFILE = '''FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    """A test that needs the real datasets or a real Ollama server is slow."""
    for item in items:
        if {"data", "ollama_models"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """An empty workspace and cache, and none of the user's models, servers or keys."""
    for name in ("SIMKIT_MODEL", "SIMKIT_DATA", "OPENAI_BASE_URL", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("MIROFISH_URL", raising=False)
    monkeypatch.setenv("SIMKIT_ENGINES", str(tmp_path / ".engines"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".user-cache"))
    monkeypatch.setenv("SIMKIT_CACHE", str(tmp_path / ".cache"))
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free_port()}")
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / ".models"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data(monkeypatch):
    """The folder of real datasets."""
    if DATA is None:
        pytest.skip("needs the real datasets: set SIMKIT_DATA")
    monkeypatch.setenv("SIMKIT_DATA", str(DATA))
    return DATA


@pytest.fixture
def model():
    """A scripted model. Its requests are in `model.backend.requests`."""
    with Model(ScriptedBackend()) as model:
        yield model


@pytest.fixture
def server(monkeypatch):
    """A scripted server, which answers as `ollama/tiny` and as `openai/tiny`."""
    server = ScriptedServer()
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    yield server
    server.stop()


@pytest.fixture(scope="session")
def ollama_models(tmp_path_factory):
    """A folder of Ollama models that holds SmolLM2-135M as `smol`."""
    if not (program := ollama_program()):
        pytest.skip("needs Ollama, which environment.yml installs and pip cannot")
    folder = tmp_path_factory.mktemp("ollama")
    shutil.copytree(model_folder(SMALLEST), folder / "weights")
    (folder / "Modelfile").write_text(MODELFILE)
    with private_server(folder / "models") as url:
        subprocess.run(
            [program, "create", "smol", "-q", "q8_0"],
            cwd=folder,
            env=os.environ | {"OLLAMA_HOST": url},
            check=True,
            capture_output=True,
        )
    return folder / "models"


@pytest.fixture(scope="session")
def ollama_url(ollama_models):
    with private_server(ollama_models) as url:
        yield url


@pytest.fixture
def real_ollama(ollama_url, monkeypatch):
    """A real, private Ollama server, which answers as `ollama/smol` and as `openai/smol`."""
    monkeypatch.setenv("OLLAMA_HOST", ollama_url)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{ollama_url}/v1")
    return ollama_url
