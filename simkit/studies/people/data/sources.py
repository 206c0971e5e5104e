"""Finding the table that a task names: beside its file, in a package or in the data folder."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import pandas as pd

from simkit import settings
from simkit.errors import InputError, suggest
from simkit.io.frames import Frame, TableSource
from simkit.io.tables import read_table

PACKAGES = {"causaldata": "causaldata", "statsmodels": "statsmodels.datasets"}

_MEGA_STUDY = "the repository TianyiPeng/Twin-2K-500-Mega-Study (commit 1b84fee)"
ORIGINS = {
    "people/profiles.csv": "data/processed/twin2k_flat.csv in the repository "
    "cotycolson-sudo/twin2k-business-intelligence (commit af606c0), one row a Twin-2K-500 panelist",
    "people/surveys/": f"that study's Qualtrics export, under dat/STUDY/raw_data/ in {_MEGA_STUDY}",
    "people/answers": f"the individual-level tables under mega_study_evaluation/ in {_MEGA_STUDY}",
    "people/published": f"the result tables under mega_study_evaluation/ in {_MEGA_STUDY}",
    "people/gss": "waves 1 and 2 of gss_panel10_long in the R package kjhealy/gssr "
    "(commit 827d7f0), one row a respondent",
}


def dataset(name: str) -> Path:
    """A file of the data folder, or an error that says where it comes from."""
    folder = settings.setting("SIMKIT_DATA")
    path = (settings.resolve(folder) if folder else settings.user_cache() / "data") / name
    if path.is_file():
        return path
    origin = "".join(f" It comes from {o}." for key, o in ORIGINS.items() if name.startswith(key))
    raise InputError(
        f"{path}: no such file.{origin} Put it there, or set SIMKIT_DATA to the folder that "
        f"holds {name}. docs/people.md gives its layout."
    )


def open_table(
    name: str | Frame, beside: Path, required: Sequence[str]
) -> tuple[pd.DataFrame, TableSource]:
    """The table as text, and its source. `name` is a path, `data:PATH` or `PACKAGE:SET`."""
    if isinstance(name, Frame):
        return read_table(name, required, optional=()), name
    kind, _, rest = name.partition(":")
    if kind not in PACKAGES:
        path = dataset(rest) if kind == "data" else beside / Path(name).expanduser()
        return read_table(path, required, optional=()), path
    package = import_module(PACKAGES[kind])
    known = [m.name for m in pkgutil.iter_modules(package.__path__) if m.ispkg]
    known = [each for each in known if hasattr(getattr(package, each, None), "load_pandas")]
    if rest not in known:
        raise InputError(f"table: {kind} has no table '{rest}'. {suggest(rest, known)}")
    return open_table(Frame(getattr(package, rest).load_pandas().data, name), beside, required)
