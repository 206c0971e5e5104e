"""A Hugging Face model's files: finding them, downloading them once, and its chat template.

A template is given a fixed date and no thinking, so that a prompt never changes.
"""

import datetime as dt
import hashlib
import math
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from simkit.errors import ModelUnavailable
from simkit.progress import progress
from simkit.settings import resolve

# transformers imports its parts lazily, and breaks if two threads do so at once.
LOADING = threading.RLock()

MB = 10**6
_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors"]
_OLDER_WEIGHTS = "pytorch_model.bin"
_OTHER_FORMATS = ["onnx/*", "openvino/*", "coreml/*", "runs/*"]

TODAY = dt.datetime(2025, 7, 1)
TEMPLATE_SETTINGS: dict[str, Any] = {"enable_thinking": False, "reasoning_effort": "low"}


def downloaded(name: str) -> Path | None:
    """The model's folder, if `name` is one or has been downloaded. This never uses the network."""
    from huggingface_hub import try_to_load_from_cache

    if (resolve(name) / "config.json").is_file():
        return resolve(name)
    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    # The mark tells a whole download from one that was interrupted.
    return folder if _mark(folder).exists() else None


def _mark(snapshot: Path) -> Path:
    return snapshot.parent.parent / f".simkit-{snapshot.name}"


def _snapshot(name: str, also: str = "", **which: Any) -> Path:
    """Downloads some of a model's files, quietly. `also` goes into the error."""
    from huggingface_hub import snapshot_download, utils

    try:
        utils.disable_progress_bars()
        utils.logging.set_verbosity_error()
        return Path(snapshot_download(name, **which))
    except Exception as error:  # the hub's errors share no base class
        raise _not_downloaded(name, error, also) from None


def model_folder(name: str, older_weights: bool = False) -> Path:
    """The model's folder, downloaded if need be. `older_weights` accepts `pytorch_model.bin`."""
    if folder := downloaded(name):
        return folder
    also = "is no folder here and "
    folder = _snapshot(name, also, allow_patterns=_FILES, ignore_patterns=_OTHER_FORMATS)
    if older_weights and not any(folder.glob("*.safetensors")):
        _snapshot(name, also, revision=folder.name, allow_patterns=_OLDER_WEIGHTS)
    if not any(folder.glob("*.safetensors")) and not (folder / _OLDER_WEIGHTS).exists():
        raise ModelUnavailable(f"The model '{name}' has no safetensors weights. Choose another.")
    with suppress(OSError):  # a read-only cache is checked against the hub each time
        _mark(folder).touch()
    return folder


def _not_downloaded(name: str, error: Exception, also: str = "") -> ModelUnavailable:
    reason = str(error).strip().partition("\n")[0][:160]
    return ModelUnavailable(
        f"The model '{name}' {also}could not be downloaded from Hugging Face "
        f"({reason}). Check its name and your connection."
    )


def settings_folder(name: str) -> Path:
    """The model's snapshot, with its configuration and tokenizer but perhaps no weights."""
    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"]
    return _snapshot(name, allow_patterns=files)


def download_file(name: str, commit: str, file: str, target: Path) -> Path:
    """Downloads one large file to `target`, with a progress bar, and checks its hash.

    It goes on from what `target` already holds. The hub's client would start again.
    """
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, utils

    url = hf_hub_url(name, file, revision=commit)
    try:
        remote = get_hf_file_metadata(url)
    except Exception as error:
        raise _not_downloaded(name, error) from None
    with target.open("ab") as out:
        if (left := (remote.size or 0) - out.tell()) > 0:
            headers = utils.build_hf_headers() | {"Range": f"bytes={out.tell()}-"}
            try:
                with (
                    httpx.stream(
                        "GET", url, headers=headers, follow_redirects=True, timeout=300
                    ) as got,
                    progress(f"Downloading {name} (MB)", math.ceil(left / MB)) as advance,
                ):
                    if got.raise_for_status().status_code != httpx.codes.PARTIAL_CONTENT:
                        out.truncate(0)
                    for chunk in got.iter_bytes(MB):
                        out.write(chunk)
                        advance(1)
            except httpx.HTTPError as error:
                raise _not_downloaded(name, error) from None
    if file_hash(target) != remote.etag:
        target.unlink()
        raise ModelUnavailable(f"The download of '{name}' was damaged. Run again to repeat it.")
    return target


def file_hash(file: Path) -> str:
    """The file's SHA-256."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def revision(folder: Path) -> str:
    """The commit of a downloaded model, or a hash of the files of a local one."""
    if folder.parent.name == "snapshots":
        return folder.name
    digest = hashlib.sha256()
    for file in sorted(file for pattern in _FILES for file in folder.glob(pattern)):
        digest.update(bytes.fromhex(file_hash(file)))
    return digest.hexdigest()


def quiet_transformers() -> None:
    """Keeps loading bars and advice out of reports."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def with_fixed_date(template: str) -> str:
    """The template with each call for today's date replaced by what it gives on `TODAY`."""
    call = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
    return re.sub(call, lambda match: repr(TODAY.strftime(match[2])), template)


def template_tag(folder: Path) -> str:
    """The part of a model's digest that holds those settings, if its template reads any."""
    files = [*folder.glob("chat_template.*"), *folder.glob("tokenizer_config.json")]
    template = b"".join(file.read_bytes() for file in files)
    reads_any = any(name.encode() in template for name in ("strftime_now", "reasoning_effort"))
    return f"-{TODAY:%Y%m%d}-unthinking" if reads_any else ""


def for_llama_cpp(template: str) -> str:
    """The template with a fixed date, or "" if it reads none.

    llama.cpp also hands every template today's date in two variables.
    """
    dates = f"{{% set date_string, datetime = ['{TODAY:%d %b %Y}', '{TODAY:%b %d %Y}'] %}}"
    reads_any = re.search(r"\b(strftime_now|date_string|datetime)\b", template)
    return dates + with_fixed_date(template) if reads_any else ""
