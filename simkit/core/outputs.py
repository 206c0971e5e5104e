"""What a run writes, and reading it back."""

import hashlib
import json
import os
import platform
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.core.entries import PREDICTIONS_FORMAT
from simkit.core.params import Params
from simkit.core.predictors import name_of
from simkit.core.trials import Trial, as_json
from simkit.errors import InputError, ModelUnavailable
from simkit.io.files import read_text, write_text
from simkit.io.frames import Frame
from simkit.io.tables import write_table
from simkit.llm import Call
from simkit.settings import resolve

FORMAT = 1
MANIFEST = "manifest.json"
REPORTS = ("report.html", "report.ipynb")
IN_MEMORY = "a DataFrame"
STAGING = "SIMKIT_STAGING"
PACKAGES = "simkit numpy pandas scipy statsmodels torch transformers sentence-transformers ollama"


def check_writable(folder: Path) -> None:
    """Finds out now, and not after the work, that results could not be saved."""
    try:
        existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
        with tempfile.TemporaryFile(dir=existing):
            pass
    except OSError as error:
        raise InputError(
            f"{folder}: results cannot be written there ({error.strerror}). Choose another folder."
        ) from None


def require_results(trials: Sequence[Trial], baseline: str) -> None:
    """Fails a run with nothing to compare, so that it never replaces a finished one."""
    asking = [trial for trial in trials if trial.calls]
    own = [trial for trial in trials if trial.predictor == baseline]
    groups = [(own, f"of the baseline {baseline}"), (asking, "that asked the model")]
    for group, whose in [*groups, (trials, "of the run")]:
        if group and all(trial.error for trial in group):
            raise ModelUnavailable(f"Every trial {whose} failed. The first cause: {group[0].error}")


def trial_records(trials: Iterable[Trial]) -> list[dict[str, Any]]:
    """The lines of `predictions.jsonl`."""
    return [
        {
            "format": PREDICTIONS_FORMAT,
            "case": trial.case,
            "predictor": trial.predictor,
            "seed": trial.seed,
            "status": trial.status,
            "error": trial.error or None,
            "prediction": as_json(trial.prediction),
            "notes": trial.notes,
        }
        for trial in trials
    ]


def call_records(trials: Iterable[Trial]) -> list[dict[str, Any]]:
    """The lines of `calls.jsonl.gz`: every prompt and reply."""
    return [
        {"case": trial.case, "predictor": trial.predictor, "seed": trial.seed, **asdict(call)}
        for trial in trials
        if not trial.reworked
        for call in trial.calls
    ]


def spending(calls: Sequence[Call]) -> dict[str, Any]:
    """What this run itself sent to models. What it found in the cache cost nothing."""
    sent = [call for call in calls if call.sent]
    return {
        "calls": sum(call.sent for call in sent),
        "cached_calls": len(calls) - len(sent),
        "tokens": {
            "prompt": sum(call.prompt_tokens for call in sent),
            "output": sum(call.output_tokens for call in sent),
        },
        "model_seconds": round(sum(call.seconds for call in sent), 1),
    }


def _described(value: Any) -> str:
    """A parameter that JSON cannot hold: a DataFrame, or a function."""
    if isinstance(value, Frame | pd.DataFrame):
        return IN_MEMORY
    return name_of(value)


def manifest_of(notebook: str, params: Params, **facts: Any) -> dict[str, Any]:
    """The part of a manifest that every notebook has, followed by its own `facts`."""
    return {
        "format": FORMAT,
        "notebook": notebook,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "parameters": json.loads(json.dumps(params.model_dump(), default=_described)),
        **facts,
        "packages": {"python": platform.python_version()}
        | {name: metadata.version(name) for name in PACKAGES.split()},
        "hardware": {"machine": platform.machine(), "cores": os.cpu_count()},
    }


def save_run(
    manifest: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
    records: Mapping[str, Iterable[Mapping[str, Any]]] | None = None,
    files: Mapping[str, bytes] | None = None,
    folder: str | Path | None = None,
) -> Path:
    """Writes `tables` as NAME.csv, `records` as JSON lines, other `files` and the manifest.

    With no `folder` they go to the run's `output_dir`. Under `simkit run` that is a staging
    folder, and the command publishes them with the report.
    """
    usual = manifest["parameters"]["output_dir"] or f"outputs/{manifest['notebook']}/interactive"
    named, staging = folder or usual, None if folder else os.environ.get(STAGING)
    folder = Path(staging or resolve(named))
    check_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as name:
        draft = Path(name)
        for title, table in tables.items():
            write_table(table, draft / f"{title}.csv")
        for title, rows in (records or {}).items():
            write_text(draft / title, "".join(f"{_json(row)}\n" for row in rows))
        for title, content in (files or {}).items():
            (draft / title).write_bytes(content)
        listed = sorted(file.name for file in draft.iterdir() if file.name not in REPORTS)
        written = {"files": listed, "checksums": {name: checksum(draft / name) for name in listed}}
        write_text(draft / MANIFEST, _json({**manifest, **written}, indent=2) + "\n")
        publish(draft, folder)
    return Path(named)


def _json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]


def _written_by_a_run(folder: Path) -> set[str]:
    """The files that the earlier run there wrote, and that nobody has changed since."""
    try:
        checksums = dict(read_manifest(folder).get("checksums", {}))
    except (InputError, TypeError, ValueError):
        return set()
    found = (file for file in folder.iterdir() if file.name in checksums and file.is_file())
    return {MANIFEST, *(file.name for file in found if checksum(file) == checksums[file.name])}


def _set_aside(file: Path) -> None:
    names = (file.with_name(f"kept-{number}-{file.name}") for number in count(1))
    kept = next(name for name in names if not name.exists())
    file.rename(kept)
    print(f"{file}: not as a run wrote it, so it is kept as {kept.name}.", file=sys.stderr)


def publish(draft: Path, folder: Path) -> None:
    """Moves a finished run into place, the manifest last, and clears the earlier run's leftovers.

    A file that someone else wrote or changed is left alone or, if its name is needed, renamed.
    """
    earlier = _written_by_a_run(folder)
    files = sorted(draft.iterdir(), key=lambda file: file.name == MANIFEST)
    stale = (earlier | set(REPORTS) if earlier else set()) - {file.name for file in files}
    if not (draft / "report.html").exists():
        stale -= {"report.ipynb"}  # papermill may be writing this very notebook there
    for file in files:
        if (target := folder / file.name).exists() and file.name not in {*earlier, *REPORTS}:
            _set_aside(target)
        file.replace(target)
    for name in stale:
        (folder / name).unlink(missing_ok=True)


def read_manifest(folder: str | Path) -> dict[str, Any]:
    """The manifest of a finished run."""
    path = Path(folder) / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder}: no finished run is here, for it has no {MANIFEST}.")
    try:
        manifest = json.loads(read_text(path))
        newer = manifest["format"] > FORMAT
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path}: not a simkit manifest. Run the study again.") from None
    if newer:
        raise InputError(f"{path}: format: a newer simkit wrote this run. Upgrade simkit.")
    return manifest
