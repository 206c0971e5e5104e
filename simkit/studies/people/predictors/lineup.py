"""From the `predictors` list of a people study to its contestants."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simkit.core.manifests import MANIFEST, read_manifest
from simkit.core.predictors import name_of
from simkit.errors import InputError, suggest
from simkit.io.files import stem_of
from simkit.io.records import Record
from simkit.io.tables import is_table
from simkit.studies.people.predictors import BUILT_IN

CALIBRATED = "calibrated"


class Calibrated(Record):
    """Another contestant's probabilities, corrected by what other people answered."""

    name: str
    of: str


class Entry(Record):
    """Predictions made elsewhere. Only their maker can say whether it `saw_answers`."""

    name: str
    file: str
    saw_answers: bool = False


@dataclass(frozen=True)
class Lineup:
    """The entries of `predictors` that name code, those that name files, and the twins."""

    functions: list[Any]
    entries: list[Entry]
    calibrated: list[Calibrated]


def informed_among(names: set[str], source: object) -> set[str]:
    """Those of an earlier run's predictors that saw answers, by its manifest or else by name."""
    if isinstance(source, Path) and source.with_name(MANIFEST).is_file():
        return names & set(read_manifest(source.parent).get("saw_answers", ()))
    fitted = {name for name in names if getattr(BUILT_IN.get(name), "uses_answers", False)}
    return fitted | {name for name in names if name.startswith(f"{CALIBRATED}_")}


def with_names(listed: Sequence[Any]) -> list[Any]:
    """The list with a name for each file and each `calibrated`.

    `calibrated_NAME` wraps one predictor, and `calibrated` alone all but the fitted baselines.
    """
    entries = [_with_name(entry) for entry in listed]
    plain = [name_of(entry) for entry in entries if not is_calibrated(entry)]
    blind = [name for name in plain if not getattr(BUILT_IN.get(name), "uses_answers", False)]
    found = []
    for entry in entries:
        if not is_calibrated(entry):
            found.append(entry)
            continue
        for name in [entry["of"]] if "of" in entry else blind or plain:
            found.append({"name": f"{CALIBRATED}_{name}", "of": name} | dict(entry))
    return found


def _with_name(entry: Any) -> Any:
    if isinstance(entry, str) and is_table(Path(entry)):
        entry = {"file": entry}
    if isinstance(entry, Mapping) and "file" in entry and "use" not in entry:
        return {"name": stem_of(Path(str(entry["file"])))} | dict(entry)
    if isinstance(entry, str) and entry.partition("_")[0] == CALIBRATED and ":" not in entry:
        wrapped = entry.partition("_")[2]
        return {"use": CALIBRATED} | ({"of": wrapped} if wrapped else {})
    return entry


def is_calibrated(entry: Any) -> bool:
    return isinstance(entry, Mapping) and entry.get("use") == CALIBRATED


def line_up(listed: Sequence[Any]) -> Lineup:
    """Takes a list that has been `with_names`."""
    functions, entries, calibrated = [], [], []
    names = [name_of(entry) for entry in listed]
    for name, entry in zip(names, listed, strict=True):
        if names.count(name) > 1:
            raise InputError(f"predictors: '{name}' appears twice. Remove one, or rename it.")
        if is_calibrated(entry):
            options = {key: value for key, value in entry.items() if key != "use"}
            calibrated.append(Calibrated.parse(options, f"predictors: {name}"))
        elif isinstance(entry, Mapping) and "file" in entry and "use" not in entry:
            entries.append(Entry.parse(entry, f"predictors: {name}"))
        else:
            functions.append(entry)
    plain = set(names) - {each.name for each in calibrated}
    for each in calibrated:
        if each.of not in plain:
            raise InputError(
                f"predictors: {each.name} corrects '{each.of}', which is not listed. Add it to "
                f"`predictors`. {suggest(each.of, plain)}"
            )
    return Lineup(functions, entries, calibrated)
