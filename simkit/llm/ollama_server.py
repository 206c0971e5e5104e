"""Finding an Ollama server, or starting a private one that cannot outlive this process."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from simkit.errors import ModelUnavailable
from simkit.llm.deadlines import within
from simkit.llm.retries import CONNECT_TIMEOUT, without_secrets
from simkit.processes import supervised_process
from simkit.settings import setting

DEFAULT_PORT = 11434
START_TIMEOUT = 60
THIS_MACHINE = {"127.0.0.1", "localhost", "::1", "0.0.0.0"}


def ollama_program() -> str | None:
    """The `ollama` beside this Python, else the one on PATH."""
    beside = shutil.which("ollama", path=Path(sys.executable).parent)
    return beside or shutil.which("ollama")


def configured_url(host: str | None = None) -> str:
    """`host` or `OLLAMA_HOST` as a URL, without any `/api` or `/v1` that was pasted with it."""
    where = "hosts: an entry" if host else "OLLAMA_HOST"
    host = (host or setting("OLLAMA_HOST") or "127.0.0.1").rstrip("/")
    host = host.removesuffix("/api").removesuffix("/v1")
    try:
        if "://" in host:
            return str(httpx.URL(host))
        if host == "ollama.com":
            return "https://ollama.com"
        url = httpx.URL(f"http://{host}")
        return str(url.copy_with(host=url.host or "127.0.0.1", port=url.port or DEFAULT_PORT))
    except httpx.InvalidURL:
        raise ModelUnavailable(f"{where} is not an address. Write it as host:port.") from None


def is_local(url: str) -> bool:
    return httpx.URL(url).host in THIS_MACHINE


def answers(url: str) -> bool:
    """Whether anything speaks HTTP there."""

    def ask() -> None:
        address, proxied = f"{url}/api/version", not is_local(url)
        with httpx.stream("GET", address, timeout=CONNECT_TIMEOUT, trust_env=proxied):
            pass  # the body does not matter, and might never end

    try:
        within(2 * CONNECT_TIMEOUT, ask)
    except httpx.RequestError:
        return False
    return True


@contextmanager
def ollama_server() -> Iterator[str]:
    """The URL of the configured server or, if none runs on this machine, of a private one."""
    url = configured_url()
    if answers(url):
        yield url
    elif is_local(url) and ollama_program():
        with private_server() as private:
            yield private
    else:
        fix = "Start it there" if not is_local(url) else "Install Ollama (ollama.com)"
        raise ModelUnavailable(
            f"No Ollama server answers at {without_secrets(url)}. {fix}, correct OLLAMA_HOST, "
            "or choose another model."
        )


@contextmanager
def private_server(models: Path | None = None) -> Iterator[str]:
    """Serves on a free loopback port, so that stopping it never disturbs another run."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = os.environ | {"OLLAMA_HOST": address, "OLLAMA_NOPRUNE": "1"}
    if folder := models or setting("OLLAMA_MODELS"):
        environment["OLLAMA_MODELS"] = str(folder)
    command = [ollama_program() or "ollama", "serve"]
    with (
        tempfile.TemporaryFile() as log,
        supervised_process(
            command, env=environment, stdout=log, stderr=subprocess.STDOUT
        ) as server,
    ):
        deadline = time.monotonic() + START_TIMEOUT
        while not answers(f"http://{address}"):
            if server.poll() is not None or time.monotonic() > deadline:
                log.seek(0)
                said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise ModelUnavailable(f"Ollama did not start: {said[:300]}. Try `ollama serve`.")
            time.sleep(0.1)
        yield f"http://{address}"
