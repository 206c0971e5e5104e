"""A run's manifest: reading it, keeping its private part, and checking the run's files."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from simkit.errors import InputError
from simkit.io.files import read_text, write_text
from simkit.privacy import REDACTED, originals, redacted, restored, without_keys
from simkit.settings import user_cache

FORMAT = 1
MANIFEST = "manifest.json"
REPORTS = ("report.html", "report.ipynb")
# What the gate took from each run's parameters, by the manifest's `local`. It holds no key.
_local: dict[str, dict[str, str]] = {}


class NewerFormat(InputError):
    """The run is sound, but a later release wrote it."""


def read_manifest(folder: str | Path) -> dict[str, Any]:
    """The manifest of a finished run."""
    path = Path(folder) / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder}: no finished run is here, because it has no {MANIFEST}.")
    try:
        manifest = json.loads(read_text(path))
        newer = manifest["format"] > FORMAT
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path}: not a simkit manifest. Run the study again.") from None
    if newer:
        raise NewerFormat(f"{path}: format: a newer simkit wrote this run. Upgrade simkit.")
    if not isinstance(manifest.get("checksums", {}), dict):
        raise InputError(f"{path}: checksums: damaged. Run the study again.")
    return manifest


def gated(manifest: Mapping[str, Any], keep: bool = False) -> dict[str, Any]:
    """The manifest as it may be shown. Its `local` names the paths that stay on this machine.

    They are remembered in this process and, with `keep`, in the user's cache.
    """
    manifest = {**manifest, "parameters": without_keys(manifest.get("parameters", {}))}
    if own := {k: v for k, v in originals(manifest["parameters"]).items() if REDACTED not in k}:
        manifest["local"] = hashlib.sha256(json.dumps(own).encode()).hexdigest()[:16]
        _local[manifest["local"]] = own
    if keep and (name := str(manifest.get("local"))) in _local:
        with suppress(InputError):  # rescoring will then ask for the paths
            write_text(user_cache() / "paths" / name, json.dumps(_local[name]))
    return redacted(manifest)


def located(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """A gated manifest's parameters, with the real paths if the run was made on this machine."""
    file = user_cache() / "paths" / (name := Path(str(manifest.get("local"))).name)
    own = _local.get(name) or (json.loads(read_text(file)) if file.is_file() else {})
    named = manifest.get("glossary", {}).get("predictors", ())  # as their trials name them
    return restored(manifest["parameters"], {k: v for k, v in own.items() if k not in named})


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


def damage(folder: Path, manifest: Mapping[str, Any], only: str | None = None) -> dict[str, str]:
    """By name, what is wrong with each of a run's files, or `only` one, that is not as written."""
    found = {}
    for name, expected in manifest.get("checksums", {}).items():
        if only not in (None, name):
            continue
        if not (file := folder / Path(name).name).is_file():
            found[name] = "is missing"
        elif checksum(file) != expected:
            found[name] = f"has been changed or damaged (its checksum is not that in {MANIFEST})"
    return found
