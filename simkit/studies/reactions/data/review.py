"""Saving a user's corrections of a case's labels, without losing what was there."""

import datetime as dt
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from simkit.errors import InputError
from simkit.io.case_records import CASE_FORMAT, MAX_OBJECTIONS, Case, Correction, Stances, Truth
from simkit.io.cases import read_case
from simkit.io.files import parse_yaml, read_text, write_text

_BLOCK = re.compile(r"^(reaction|correction):.*\n?(?:(?:[ \t].*)?\n|[ \t].*\Z)*", re.I | re.M)
_FORMAT_LINE = re.compile(r"^format:.*\n", re.I | re.M)


def correct_case(path: Path, seen: Case, reaction: Mapping[str, Any], by: str, note: str) -> Case:
    """Replaces the file's `reaction`, and keeps the first one and every review under `correction`.

    A `reaction` that is unchanged is recorded as a review, and does not make the case `corrected`.
    It refuses if the file has changed since it was `seen`. Its other lines stay as they are.
    """
    if read_case(path) != seen:
        raise InputError(f"{path}: it was changed after you opened it. Open the case again.")
    review = {"by": by, "date": dt.date.today(), "note": note, "was": seen.reaction}
    text = _BLOCK.sub("", read_text(path))
    if last := seen.correction:
        earlier = last.model_dump(include={"by", "date", "note"}) | {"reaction": seen.reaction}
        # Where an earlier correction lost the first labels, later ones must not pass for them.
        review |= {"was": last.was, "earlier": [*(last.earlier or ()), earlier]}
        text = f"format: {CASE_FORMAT}\n{_FORMAT_LINE.sub('', text)}"
    changes: dict[str, Any] = {
        "reaction": _checked(reaction, seen.reaction, path),
        "correction": Correction.parse(review, f"{path}: correction"),
    }
    case = seen.model_copy(update=changes | {"format": CASE_FORMAT if last else seen.format})
    fields = case.model_dump(mode="json", by_alias=True, exclude_none=True)

    def dumped(names: Any) -> str:
        kept = {name: fields[name] for name in names}
        return yaml.safe_dump(kept, sort_keys=False, allow_unicode=True, width=100)

    text = text.rstrip("\n") + "\n" + dumped(changes)
    try:
        intact = Case.parse({"id": seen.id} | parse_yaml(text, str(path)), path) == case
    except (InputError, TypeError):
        intact = False
    # A file in another layout, such as one line of JSON, is written afresh.
    write_text(path, text if intact else dumped(fields))
    return case


def _checked(reaction: Mapping[str, Any], before: Truth, path: Path) -> Truth:
    if (count := len(reaction.get("objections") or ())) > MAX_OBJECTIONS:
        raise InputError(
            f"{path}: objections: there are {count}, and a case holds at most {MAX_OBJECTIONS}. "
            f"Keep the {MAX_OBJECTIONS} that were raised most."
        )
    truth = Truth.parse(reaction, f"{path}: reaction")
    if truth.stances == Stances() != before.stances:
        raise InputError(
            f"{path}: stances: all three counts are 0, which gives no sentiment. Count at least "
            "one comment as for, against or neutral."
        )
    return truth
