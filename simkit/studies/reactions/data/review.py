"""Saving a person's corrections, without losing what was there."""

import datetime as dt
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock

from simkit.errors import InputError
from simkit.io.case_records import Case, Correction, Truth
from simkit.io.cases import read_case
from simkit.io.files import parse_yaml, read_text, write_text
from simkit.io.tables import read_table, write_table

PAIR = ["case", "predicted", "true"]
_BLOCK = re.compile(r"^(reaction|correction):.*\n?(?:(?:[ \t].*)?\n|[ \t].*\Z)*", re.I | re.M)


def correct_case(path: Path, seen: Case, reaction: Mapping[str, Any], by: str, note: str) -> Case:
    """Replaces the file's `reaction`, and keeps the first one under `correction`.

    It refuses if the file has changed since it was `seen`. Its other lines stay as they are.
    """
    if read_case(path) != seen:
        raise InputError(f"{path}: it was changed after you opened it. Open the case again.")
    first = seen.correction.was if seen.correction and seen.correction.was else seen.reaction
    changes = {
        "reaction": Truth.parse(reaction, "reaction"),
        "correction": Correction.parse(
            {"by": by, "date": dt.date.today(), "note": note, "was": first}, "correction"
        ),
    }
    case = seen.model_copy(update=changes)
    fields = case.model_dump(mode="json", by_alias=True, exclude_none=True)

    def dumped(names: Any) -> str:
        kept = {name: fields[name] for name in names}
        return yaml.safe_dump(kept, sort_keys=False, allow_unicode=True, width=100)

    text = _BLOCK.sub("", read_text(path)).rstrip("\n") + "\n" + dumped(changes)
    try:
        intact = Case.parse({"id": seen.id} | parse_yaml(text, str(path)), path) == case
    except (InputError, TypeError):
        intact = False
    # A file in another layout, such as one line of JSON, is written afresh.
    write_text(path, text if intact else dumped(fields))
    return case


def read_decisions(path: Path) -> dict[tuple[str, str, str], str]:
    """A table of pairs of objections: `match` by (case, predicted, true)."""
    rows = read_table(path, [*PAIR, "match"])[[*PAIR, "match"]].to_numpy() if path.exists() else []
    return {(case, ours, theirs): same for case, ours, theirs, same in rows}


def save_decisions(path: Path, decisions: Mapping[tuple[str, str, str], str]) -> None:
    """Adds to the table, or changes rows of it. Other rows and columns stay."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        rows = read_table(path, [*PAIR, "match"]).to_dict("records") if path.exists() else []
        known = {tuple(row[name] for name in PAIR): row for row in rows}
        for pair, same in decisions.items():
            known.setdefault(pair, dict(zip(PAIR, pair, strict=True)))["match"] = same
        write_table(pd.DataFrame(known.values()), path)
