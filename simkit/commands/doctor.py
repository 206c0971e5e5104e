"""`simkit doctor`: what is installed, reachable and missing, and the fix."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import metadata

from simkit.commands.notebooks import notebook_paths
from simkit.engines import mirofish, oasis_install
from simkit.errors import InputError, SimkitError
from simkit.io.cases import load_cases
from simkit.llm import EMBEDDED, QUANTISED, RECOMMENDED, Cache, open_model
from simkit.llm.local.encoder import DEFAULT_ENCODER
from simkit.llm.local.hub import downloaded
from simkit.llm.local.quantise import converted
from simkit.llm.names import is_automatic, local_model, split_name
from simkit.settings import resolve, setting


@dataclass(frozen=True)
class Finding:
    """`state` is ok, absent (optional, and not there) or broken (a study would stop on it)."""

    state: str
    subject: str
    detail: str


def examine() -> Iterator[Finding]:
    """Looks at each thing that a study can need. It downloads nothing."""
    yield _try("packages", _packages)
    yield _try("notebooks", _notebooks)
    yield _try("cases", lambda: f"{len(load_cases('cases'))} in cases/", resolve("cases").exists())
    yield _try("reply cache", _cache)
    yield _try("datasets", _datasets, needed=bool(setting("SIMKIT_DATA")))
    yield _try("judge's encoder", lambda: _on_disk(DEFAULT_ENCODER), needed=False)
    yield _try("embedded model", lambda: _on_disk(split_name(EMBEDDED)[1]), needed=False)
    yield _try("quantised model", _quantised, needed=False)
    yield (recommended := _try("Ollama", lambda: _opens(RECOMMENDED), needed=False))
    yield _try("OpenAI-compatible", _endpoint, needed=bool(setting("OPENAI_BASE_URL")))
    yield _try("OASIS", lambda: f"installed in {oasis_install.python().parents[1]}", needed=False)
    yield _try("MiroFish", mirofish.check, needed=bool(setting("MIROFISH_URL")))
    if not is_automatic(chosen := setting("SIMKIT_MODEL") or "auto"):
        yield _try("auto", lambda: f"SIMKIT_MODEL names {_opens(chosen)}")
    else:
        local = local_model(chosen)
        yield Finding("ok", "auto", RECOMMENDED if recommended.state == "ok" else local)


def _try(subject: str, look: Callable[[], str], needed: bool = True) -> Finding:
    try:
        return Finding("ok", subject, look())
    except SimkitError as error:
        return Finding("broken" if needed else "absent", subject, str(error))


def _packages() -> str:
    wanted = [line for line in metadata.requires("simkit") or [] if "extra ==" not in line]
    try:
        versions = {
            name: metadata.version(name) for name in (re.split("[^\\w-]", w)[0] for w in wanted)
        }
    except metadata.PackageNotFoundError as error:
        raise InputError(f"{error.name} is missing. Run `make install` in the clone.") from None
    return ", ".join(f"{name} {versions[name]}" for name in ("papermill", "torch", "transformers"))


def _notebooks() -> str:
    if not (names := notebook_paths()):
        raise InputError("None found. Run simkit from the folder that holds notebooks/.")
    return ", ".join(names)


def _cache() -> str:
    cache = Cache()
    cache.close()
    return f"{cache.path} ({cache.path.stat().st_size / 2**20:.0f} MB)"


def _datasets() -> str:
    if not (folder := setting("SIMKIT_DATA")):
        raise InputError("SIMKIT_DATA is not set. The quick studies do not need it.")
    if not resolve(folder).is_dir():
        raise InputError(f"SIMKIT_DATA names {folder}, which is not a folder. Correct or unset it.")
    return folder


def _on_disk(name: str) -> str:
    if not downloaded(name):
        raise InputError(f"{name} is not downloaded. The first run that needs it will fetch it.")
    return name


def _quantised() -> str:
    if not (file := converted(split_name(QUANTISED)[1])):
        raise InputError(
            f"{QUANTISED} is not set up. The first run that needs it will download 3.4 GB."
        )
    return f"{QUANTISED} in {file.parent}"


def _opens(name: str) -> str:
    backend, model_name = split_name(name)
    if backend == "hf":
        return name if downloaded(model_name) else f"{name}, which is not downloaded yet"
    if backend == "gguf" and not (model_name.lower().endswith(".gguf") or converted(model_name)):
        return f"{name}, which is not set up yet"
    with open_model(name, timeout=10) as model:
        return f"{model.info.name} (digest {model.info.digest[:12]})"


def _endpoint() -> str:
    from simkit.llm.openai_backend import OpenAIBackend

    backend = OpenAIBackend(None, timeout=10)
    backend.close()
    return f"{backend.server} answers."
