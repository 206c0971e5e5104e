"""A user's personas: a table with a row for each, and an optional `weight`."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from simkit.errors import InputError, suggest
from simkit.io.frames import Frame, as_source, place
from simkit.io.records import field_name
from simkit.io.tables import SPELLING, read_table
from simkit.io.values import numbers
from simkit.privacy import CONTACT

MAX_PERSONAS = 100_000
DESCRIPTIONS = ("persona", "description")
NOT_SHOWN = ("id", "index", "weight")
# The names of columns that identify someone, without their underscores.
IDENTIFYING = re.compile(
    r"(recipient|respondent|customer|contact|participant|person|user|panelist|response|prolific)?"
    r"((first|last|full|given|family|middle|sur|nick)?name|p?id|e?mail|(tele|mobile|cell)?phone"
    r"|mobile|ip(v[46])?|(home|street|postal)?address|ssn|(location)?l(at|ong)itude)"
    r"(address|number)?"
)


@dataclass(frozen=True)
class Persona:
    role: str
    temperament: str = ""
    weight: float = 1.0
    cells: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)

    def __str__(self) -> str:
        return "; ".join(filter(None, [self.role, self.temperament]))


def _identifies(cells: pd.Series) -> bool:
    """Whether the column is named like a name or a contact detail, or mostly holds such details."""
    contacts = cells[cells != ""].map(re.compile(CONTACT, re.VERBOSE).fullmatch).notna()
    return bool(IDENTIFYING.fullmatch(str(cells.name).replace("_", "")) or contacts.mean() > 0.5)


def read_personas(given: Any, columns: Sequence[str] = ()) -> tuple[tuple[Persona, ...], list[str]]:
    """The personas in a file, a DataFrame or a list of phrases, and the columns kept from them.

    A `persona` or `description` column is shown as it is, and any other after its name. An `id`
    is not shown, nor is a column that identifies people, unless `columns` lists it.
    """
    if isinstance(given, list | tuple):
        given = pd.DataFrame(
            entry if isinstance(entry, dict) else {"persona": entry} for entry in given
        )
    if not isinstance(given, str | os.PathLike | pd.DataFrame | Frame):
        raise InputError(f"personas: found {given!r:.60}. Give a path, a DataFrame or a list.")
    table = read_table(source := as_source(given, "personas"), [], DESCRIPTIONS + NOT_SHOWN)
    if len(table) > MAX_PERSONAS:
        raise InputError(f"{source}: it has over {MAX_PERSONAS:,} personas. Take a sample.")
    listed = list(map(field_name, columns if isinstance(columns, list | tuple) else [columns]))
    for name in (name for name in listed if name not in table):
        raise InputError(f"{source}: persona_columns: it has no '{name}'. {suggest(name, table)}")
    unlisted = [n for n in table if n not in (*NOT_SHOWN, *listed) and table[n].any()]
    private = [name for name in unlisted if _identifies(table[name])]
    shown = [name for name in table if name in (*listed, *unlisted) and name not in private]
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
            cells = tuple((table.attrs[SPELLING][n], row[n]) for n in shown if row[n])
            personas.append(Persona("; ".join(facts), weight=float(weights[line]), cells=cells))
    if not personas:
        raise InputError(f"{source}: weight: all are 0. Give some a weight.")
    return tuple(personas), [table.attrs[SPELLING][name] for name in private]
