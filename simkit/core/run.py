"""Finding finished runs, ours or anyone's, and reading what they wrote."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.core.outputs import MANIFEST, read_manifest
from simkit.errors import InputError
from simkit.io.files import read_jsonl, read_text
from simkit.io.tables import unescape
from simkit.settings import resolve

_TEXT = ("case", "predictor", "baseline", "metric", "cluster")


@dataclass(frozen=True)
class Run:
    """One output folder."""

    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def read(cls, folder: str | Path) -> "Run":
        run = cls(resolve(folder), read_manifest(resolve(folder)))
        for name in ("notebook", "finished", "parameters"):
            if name not in run.manifest:
                raise InputError(f"{run.folder / MANIFEST}: {name}: missing. Run the study again.")
        return run

    @property
    def name(self) -> str:
        return "/".join(self.folder.absolute().parts[-2:])

    @property
    def notebook(self) -> str:
        return str(self.manifest["notebook"])

    @property
    def finished(self) -> str:
        return str(self.manifest["finished"])

    @property
    def model(self) -> str:
        return str(self.manifest.get("model", {}).get("name", "none"))

    @property
    def model_version(self) -> tuple[str, str]:
        return self.version_of(self.manifest.get("model", {}))

    @staticmethod
    def version_of(model: Mapping[str, Any]) -> tuple[str, str]:
        """A model's name and weights. The precision that the hardware chose is left out."""
        digest = str(model.get("digest", ""))
        return model.get("name", ""), digest.removesuffix("-float32").removesuffix("-bfloat16")

    def table(self, name: str) -> pd.DataFrame:
        path = self.folder / f"{name}.csv"
        text = io.StringIO(read_text(path))
        try:
            table = pd.read_csv(text, converters=dict.fromkeys(_TEXT, unescape))
        except ValueError as error:
            raise InputError(f"{path}: not a table ({error}). Run the study again.") from None
        for column in table.select_dtypes(["object", "string"]).columns.difference(_TEXT):
            table[column] = table[column].map(lambda c: unescape(c) if isinstance(c, str) else c)
        return table

    def records(self, name: str) -> list[dict[str, Any]]:
        """The lines of one of its JSONL files, or none if the run withheld it."""
        path = self.folder / name
        return [row for _, row in read_jsonl(path)] if path.exists() else []


def find_runs(
    places: Iterable[str | Path], missing_ok: bool = False
) -> tuple[list[Run], list[str]]:
    """The runs in or below these folders, each once, and why any other could not be read."""
    runs, problems, seen = [], [], set()
    for place in map(resolve, places):
        if not place.is_dir() and not missing_ok:
            raise InputError(f"{place}: no such folder of runs. Check the path.")
        for file in sorted(place.rglob(MANIFEST)):
            hidden = any(part.startswith(".") for part in file.relative_to(place).parts)
            if not hidden and file.resolve() not in seen:
                seen.add(file.resolve())
                try:
                    runs.append(Run.read(file.parent))
                except InputError as error:
                    problems.append(str(error))
    return runs, problems
