"""What a run writes."""

import json
import os
import platform
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.core.entries import PREDICTIONS_FORMAT
from simkit.core.folders import drafting, publish, staging_for
from simkit.core.history import input_digests
from simkit.core.manifests import FORMAT, MANIFEST, REPORTS, checksum, gated, located
from simkit.core.params import Params
from simkit.core.predictors import name_of
from simkit.core.trials import Trial, as_json
from simkit.io.files import write_text
from simkit.io.frames import Frame
from simkit.io.tables import write_table
from simkit.llm import Call
from simkit.privacy import redacted, without_keys
from simkit.settings import resolve

IN_MEMORY = "a DataFrame"
PACKAGES = "simkit numpy pandas scipy statsmodels torch transformers sentence-transformers ollama"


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
        {"case": trial.case, "predictor": trial.predictor, "seed": trial.seed, **vars(call)}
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


def parameters_of(params: Params) -> dict[str, Any]:
    """The parameters as JSON, without keys."""
    return without_keys(json.loads(json.dumps(params.model_dump(), default=_described)))


def manifest_of(notebook: str, params: Params, **facts: Any) -> dict[str, Any]:
    """The part of a manifest that every notebook has, followed by its own `facts`."""
    return {
        "format": FORMAT,
        "notebook": notebook,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "parameters": parameters_of(params),
        "inputs": {} if "inputs" in facts else input_digests(dict(params)),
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

    Tables, records and the manifest pass the gate. With no `folder` they go to the run's
    `output_dir`. Under `simkit run` that is a staging folder, and the command publishes them with
    the report.
    """
    manifest, tables = gated(manifest, keep=True), redacted(dict(tables))
    # CSV cannot say that a column of TRUE and FALSE, or of 01 and 02, is text.
    text = {title: [c for c, cells in t.items() if _is_text(cells)] for title, t in tables.items()}
    manifest["text_columns"] = manifest.get("text_columns", {}) | text
    # Nor can it tell empty text from a missing value.
    empty = {title: list(t.columns[t.isin([""]).any()]) for title, t in tables.items()}
    manifest["empty_text"] = manifest.get("empty_text", {}) | {k: v for k, v in empty.items() if v}
    usual = located(manifest)["output_dir"] or f"outputs/{manifest['notebook']}/interactive"
    named = folder or usual
    folder = staging_for(resolve(folder) if folder else None) or resolve(named)
    with drafting(folder, manifest["notebook"]) as draft:
        for title, table in tables.items():
            write_table(table, draft / f"{title}.csv")
        for title, rows in (records or {}).items():
            write_text(draft / title, "".join(f"{_json(row)}\n" for row in redacted([*rows])))
        for title, content in (files or {}).items():
            (draft / title).write_bytes(content)
        listed = sorted(file.name for file in draft.iterdir() if file.name not in REPORTS)
        written = {"files": listed, "checksums": {name: checksum(draft / name) for name in listed}}
        write_text(draft / MANIFEST, _json({**manifest, **written}, indent=2) + "\n")
        publish(draft, folder)
    return Path(named)


def _is_text(cells: pd.Series) -> bool:
    return pd.api.types.infer_dtype(cells.astype(object)) == "string" and cells.any()


def _json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)
