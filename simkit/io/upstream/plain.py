"""Converters that several datasets share."""

import gzip
import shutil
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

Converter = Callable[[Path, Path], object]


def copied(name: str) -> Converter:
    """The file as it is, compressed if the target's name ends in .gz."""

    def copy(checkout: Path, target: Path) -> None:
        content = (checkout / name).read_bytes()
        target.write_bytes(gzip.compress(content) if target.suffix == ".gz" else content)

    return copy


def gathered(*patterns: str, **renamed: str) -> Converter:
    """A folder of the files that match, each under its own name or the one given for its stem."""

    def gather(checkout: Path, target: Path) -> None:
        target.mkdir()
        for file in (file for pattern in patterns for file in checkout.glob(pattern)):
            shutil.copy(file, target / file.with_stem(renamed.get(file.stem, file.stem)).name)

    return gather


def r_columns(file: Path, names: Sequence[str]) -> pd.DataFrame:
    """Those columns of the one data frame in an R file. A nested frame is a dict of arrays."""
    import rdata

    def convert(part: Any) -> Any:
        factors: Any = {"factor": rdata.conversion.DEFAULT_CLASS_MAP["factor"]}
        return rdata.conversion.convert(part, constructor_dict=factors, default_encoding="utf-8")

    with warnings.catch_warnings(action="ignore"):  # of R classes that have no Python twin
        table: Any = rdata.parser.parse_file(file).object
        table = table.value[0] if file.suffix == ".rda" else table
        columns = dict(zip(convert(table.attributes)["names"], table.value, strict=True))
        return pd.DataFrame({name: convert(columns[name]) for name in names})
