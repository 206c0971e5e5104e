"""A user's personas: a table with a row for each, and an optional `weight`."""

import os
from dataclasses import dataclass
from typing import Any

import pandas as pd

from simkit.errors import InputError
from simkit.io.frames import Frame, as_source, place
from simkit.io.tables import SPELLING, numbers, read_table

MAX_PERSONAS = 100_000
DESCRIPTIONS = ("persona", "description")
NOT_SHOWN = ("id", "index", "weight")


@dataclass(frozen=True)
class Persona:
    role: str
    temperament: str = ""
    weight: float = 1.0

    def __str__(self) -> str:
        return "; ".join(filter(None, [self.role, self.temperament]))


def read_personas(given: Any) -> tuple[Persona, ...]:
    """From a path, a DataFrame or a list of phrases.

    A `persona` or `description` column is shown as it is, and any other after its name. An `id`
    is not shown.
    """
    if isinstance(given, list | tuple):
        given = pd.DataFrame(
            each if isinstance(each, dict) else {"persona": each} for each in given
        )
    if not isinstance(given, str | os.PathLike | pd.DataFrame | Frame):
        raise InputError(f"personas: found {given!r:.60}. Give a path, a DataFrame or a list.")
    table = read_table(source := as_source(given, "personas"), [], DESCRIPTIONS + NOT_SHOWN)
    if len(table) > MAX_PERSONAS:
        raise InputError(f"{source}: it has over {MAX_PERSONAS:,} personas. Take a sample.")
    shown = [name for name in table if name not in NOT_SHOWN and table[name].any()]
    if not shown:
        raise InputError(
            f"{source}: no column describes anyone. Under a header, give a column `persona` of "
            "short descriptions, or columns such as age and job."
        )
    weights = numbers(table["weight"], source) if "weight" in table else pd.Series(1.0, table.index)
    labels = {n: "" if n in DESCRIPTIONS else f"{table.attrs[SPELLING][n]}: " for n in shown}
    personas = []
    for line, row in table.iterrows():
        if row.iloc[0].lower() in ("total", "totals"):
            raise InputError(f"{place(source, line)}: this row holds totals. Remove it.")
        if not weights[line] >= 0:
            raise InputError(f"{place(source, line)}: weight: give a number that is 0 or more.")
        if not (facts := [labels[n] + " ".join(row[n].split()) for n in shown if row[n]]):
            raise InputError(
                f"{place(source, line)}: this persona is blank. Fill it in or remove it."
            )
        if weights[line]:
            personas.append(Persona("; ".join(facts), weight=float(weights[line])))
    if not personas:
        raise InputError(f"{source}: weight: all are 0. Give some a weight.")
    return tuple(personas)
