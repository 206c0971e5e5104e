"""A user's decisions on whether a predicted objection makes the same point as a real one.

Decisions and the judge's matches are both kept by text, so editing a case never moves them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from simkit.core.manifests import located
from simkit.core.run import Results
from simkit.core.trials import Trial
from simkit.errors import InputError
from simkit.io.tables import read_table, write_table
from simkit.settings import resolve

DECISIONS = "labels/objection_pairs.csv"
# The file in which a run keeps the decisions that it used.
USED = "decisions.jsonl"
PAIR = ["case", "predicted", "true"]
MATCHED_TEXT = "matched_text"
WITHHELD = "withheld"
YES, NO = ["yes", "y", "1", "true"], ["no", "n", "0", "false"]
ANSWERS = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)

# A case's id, a predicted objection and a real one.
Key = tuple[str, str, str]


def read_pairs(path: Path) -> pd.DataFrame:
    """The table of pairs, with `match` as True, False, or NaN where it is blank."""
    table = read_table(path, [*PAIR, "match"])
    for line, cell in table["match"].items():
        if cell and cell.lower() not in ANSWERS:
            raise InputError(f"{path}: line {line}: match: found '{cell}'. Write yes or no.")
    return table[PAIR].assign(match=table["match"].str.lower().map(ANSWERS))


def read_decisions(path: Path) -> dict[Key, bool]:
    """Whether each pair that has been decided is a match. A file that is absent has none."""
    rows = read_pairs(path).dropna().to_numpy() if path.exists() else []
    return {(case, ours, theirs): bool(same) for case, ours, theirs, same in rows}


def save_decisions(path: Path, decisions: Mapping[Key, bool]) -> None:
    """Adds to the table, or changes rows of it. Other rows and columns stay."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        rows = read_table(path, [*PAIR, "match"]).to_dict("records") if path.exists() else []
        known = {tuple(row[name] for name in PAIR): row for row in rows}
        for pair, same in decisions.items():
            row = known.setdefault(pair, dict(zip(PAIR, pair, strict=True)))
            row["match"] = "yes" if same else "no"
        write_table(pd.DataFrame(known.values()), path)


def as_records(decisions: Mapping[Key, bool]) -> list[dict[str, Any]]:
    """The lines of a run's `decisions.jsonl`."""
    return [
        {"format": 1, **dict(zip(PAIR, pair, strict=True)), "match": same}
        for pair, same in decisions.items()
    ]


def used_by(run: Results) -> dict[Key, bool]:
    """The decisions with which a run was scored."""
    return {(row["case"], row["predicted"], row["true"]): row["match"] for row in run.records(USED)}


def load_decisions(file: str | None, stored: Results | None = None) -> dict[Key, bool]:
    """Those in `file`, over those that a `stored` run used. With no `file` there are none."""
    if file is None:
        return {}
    earlier = stored and located(stored.manifest).get("decisions")
    if file not in (DECISIONS, earlier) and not resolve(file).exists():
        raise InputError(
            f"decisions: {file}: no such file. Check the path, or set decisions to null."
        )
    return (used_by(stored) if stored else {}) | read_decisions(resolve(file))


def is_withheld(trial: Trial) -> bool:
    """Whether its run kept the text of its objections out of its files."""
    return not trial.error and set(trial.prediction.objections or ()) == {WITHHELD}


def with_matched(trial: Trial, pairs: Iterable[Sequence[int]], true: Sequence[str]) -> Trial:
    """The trial with its matched pairs in its notes, as positions and as text."""
    pairs, listed = list(pairs), trial.prediction.objections
    texts = [(listed[ours], true[theirs]) for ours, theirs in pairs]
    return replace(trial, notes=trial.notes | {"matched": pairs, MATCHED_TEXT: texts})
