"""The layout of a bundle, and the file that lists it."""

import json
from pathlib import Path
from typing import Any

from simkit.errors import InputError
from simkit.io.files import read_text

FORMAT = 1
CONTENTS, RUN, SNAPSHOT, FORECAST = "bundle.json", "run", "cases.jsonl.gz", "forecast.yaml"


def read_contents(folder: Path) -> dict[str, Any]:
    """A bundle's `files`, each with its checksum, and what else a replay `needs`."""
    if not (path := folder / CONTENTS).is_file():
        raise InputError(
            f"{folder}: no bundle is here, for it has no {CONTENTS}. Make one with "
            "`simkit export RUN --bundle FOLDER`."
        )
    try:
        contents = json.loads(read_text(path))
        newer, files = contents["format"] > FORMAT, dict(contents["files"])
        needs = list(map(str, contents["needs"]))
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path}: damaged. Export the run again.") from None
    if newer:
        raise InputError(f"{path}: format: a newer simkit wrote this bundle. Upgrade simkit.")
    for name in files:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{path}: files: '{name}' is outside the bundle. Export it again.")
    return {"files": files, "needs": needs}
