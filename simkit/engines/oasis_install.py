"""OASIS's own environment. Its pins, of pandas and more, rule out sharing ours."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from simkit.errors import ModelUnavailable
from simkit.processes import supervised_process
from simkit.settings import resolve, setting, user_cache

VERSION = "0.2.5"
# camel-ai sets no upper bound on mcp, and cannot be imported with version 2.
REQUIREMENTS = (f"camel-oasis=={VERSION}", "mcp<2")
# On Linux, plain `torch` is a CUDA build of several GB, and a Reddit simulation never uses it.
CPU_TORCH = (
    ["torch==2.13.0+cpu"],
    ["--retries", "1", "torch", "--index-url", "https://download.pytorch.org/whl/cpu"],
)


def folder() -> Path:
    """Under `SIMKIT_ENGINES`, or else in the user's cache."""
    return resolve(setting("SIMKIT_ENGINES") or user_cache() / "engines").absolute() / "oasis"


def _mark() -> Path:
    return folder() / "simkit-installed.txt"


def _installed() -> bool:
    whole = _mark().is_file() and (folder() / "bin" / "python").exists()
    return whole and _mark().read_text() == "\n".join(REQUIREMENTS)


def python() -> Path:
    """The interpreter that can import OASIS."""
    if not _installed():
        raise ModelUnavailable("OASIS is not installed. Run `simkit engines install oasis`.")
    return folder() / "bin" / "python"


def install(tell: Callable[[str], object] = print) -> Path:
    """Builds the environment, unless it is whole already. An interrupted build is continued."""
    try:
        folder().parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder().with_suffix(".lock")):
            if not _installed():
                tell(f"Installing OASIS {VERSION} in {folder()}. This takes a few minutes.")
                _build()
    except OSError as error:
        raise ModelUnavailable(
            f"{folder()}: OASIS cannot be installed there ({error.strerror}). "
            "Set SIMKIT_ENGINES to another folder."
        ) from None
    return folder()


def _build() -> None:
    interpreter = str(folder() / "bin" / "python")
    pip = [interpreter, "-I", "-m", "pip", "install", "--no-compile", "--disable-pip-version-check"]
    if not Path(interpreter).exists() or _failure([interpreter, "-I", "-m", "pip", "--version"]):
        _require(_creator())
    if sys.platform == "linux":
        any(not _failure([*pip, *source]) for source in CPU_TORCH)
    _require([*pip, *REQUIREMENTS])
    _require([interpreter, "-I", "-c", "import oasis"])
    _mark().write_text("\n".join(REQUIREMENTS))


def _creator() -> list[str]:
    """The command that makes an empty environment on Python 3.10 or 3.11."""
    own = sys.executable if sys.version_info < (3, 12) else None
    if base := own or shutil.which("python3.11") or shutil.which("python3.10"):
        return [base, "-m", "venv", str(folder())]
    for tool in filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))):
        packages = ["-c", "conda-forge", "python=3.11", "pip"]
        return [tool, "create", "-y", "-p", str(folder()), *packages]
    raise ModelUnavailable(
        "OASIS needs Python 3.10 or 3.11. Put python3.11, micromamba or conda on PATH."
    )


def _failure(command: Sequence[str]) -> str:
    """The end of what the command said, if it failed."""
    # Importing OASIS makes a log folder wherever it runs.
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        with supervised_process(
            command, cwd=scratch, stdout=log, stderr=subprocess.STDOUT
        ) as process:
            status = process.wait()
        log.seek(0)
        said = log.read().decode(errors="replace").strip()[-600:]
    return (said or f"exit status {status}") if status else ""


def _require(command: Sequence[str]) -> None:
    if said := _failure(command):
        raise ModelUnavailable(f"Installing OASIS failed. Fix this and run it again:\n{said}")
