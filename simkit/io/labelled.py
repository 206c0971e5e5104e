"""SPSS and Stata files, which store an answer as a code and keep its label apart."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.errors import InputError
from simkit.io.files import read_bytes, suffix_of
from simkit.io.frames import as_texts
from simkit.io.options import plain
from simkit.io.records import field_name

READERS = {".sav": "read_sav", ".zsav": "read_sav", ".por": "read_por", ".dta": "read_dta"}


def is_labelled(path: Path) -> bool:
    return suffix_of(path) in READERS


def read_labelled(path: Path, keep_missing: bool) -> tuple[pd.DataFrame, dict[str, dict[str, Any]]]:
    """The codes as text, and each column's `text`, `labels`, `missing` codes and if `ordinal`.

    The codes that the file declares missing are blank, unless the caller would `keep_missing`.
    """
    import pyreadstat

    reader = READERS[suffix_of(path)]
    options = {} if reader == "read_por" else {"user_missing": keep_missing}
    try:
        table, stored = getattr(pyreadstat, reader)(io.BytesIO(read_bytes(path)), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{path}: not readable as an SPSS or Stata file ({error}). Save it again, or as .csv."
        ) from None
    about = {}
    for name, values in table.items():
        declared = values.isin(stored.missing_user_values.get(name, []))
        for span in stored.missing_ranges.get(name, []):
            declared |= values.between(span["lo"], span["hi"])
        labels = stored.variable_value_labels.get(name, {})
        table[name] = cells = as_texts(values)
        spelt = {plain(cell): cell for cell in cells.unique()} if labels else {}
        about[field_name(name)] = {
            "text": stored.column_names_to_labels.get(name) or "",
            "labels": {spelt.get(plain(code), plain(code)): of for code, of in labels.items()},
            "missing": list(cells[declared].unique()),
            "ordinal": stored.variable_measure.get(name) == "ordinal",
        }
    return table, about
