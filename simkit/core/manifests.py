"""Reading a run's manifest, and checking the run's files against it."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simkit.errors import InputError
from simkit.io.files import read_text

FORMAT = 1
MANIFEST = "manifest.json"
REPORTS = ("report.html", "report.ipynb")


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
