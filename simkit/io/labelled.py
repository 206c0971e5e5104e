"""SPSS and Stata files, which store an answer as a code and keep its label apart."""

import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.errors import InputError
from simkit.io.files import read_bytes
from simkit.io.frames import TableSource, as_texts
from simkit.io.records import field_name

READERS = {".sav": "read_sav", ".dta": "read_dta"}


def _read(path: Path, **options: Any) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    try:
        return getattr(pyreadstat, READERS[path.suffix.lower()])(
            io.BytesIO(read_bytes(path)), **options
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{path}: not readable as an SPSS or Stata file ({error}). Save it again, or as .csv."
        ) from None


def read_spss(path: Path, labelled: Collection[str]) -> pd.DataFrame:
    """Its declared missing values are blank. The `labelled` columns hold labels, and not codes."""
    table, about = _read(path)
    for name, labels in about.variable_value_labels.items():
        if field_name(name) in labelled:
            table[name] = table[name].astype(object).replace(labels)
    return table


def value_labels(source: TableSource) -> dict[str, dict[str, str]]:
    """Each column's labels by code, as `read_table` spells both. Other formats have none."""
    if not isinstance(source, Path) or source.suffix.lower() not in READERS:
        return {}
    stored = _read(source, metadataonly=True)[1].variable_value_labels
    return {
        field_name(name): dict(zip(as_texts(pd.Series([*labels])), labels.values(), strict=True))
        for name, labels in stored.items()
    }
