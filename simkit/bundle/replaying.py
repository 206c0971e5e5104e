"""Computing a bundle's tables again, and checking them against those that it holds."""

import fnmatch
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simkit import api
from simkit.bundle.contents import FORECAST, RUN, SNAPSHOT, read_contents
from simkit.core.manifests import checksum
from simkit.core.run import Run
from simkit.core.study import Study
from simkit.errors import InputError, SimkitError
from simkit.io.files import read_jsonl
from simkit.settings import resolve


def replay(bundle: str | Path, study: type[Study] | None = None, **parameters: Any) -> Run:
    """Computes a bundle's tables again from its predictions and cases, and checks that they agree.

    No predictor runs, and no code in the bundle. What a judge or a scoring model said of each
    text is taken from the bundle, so no model is opened.

    Args:
        bundle: A folder that `Run.export` or `simkit export --bundle` wrote.
        study: The run's class, if it is a study of your own.
        **parameters: Where the bundle lacks the cases, the parameters that find them.

    Returns:
        The new `Run`, which has not been saved.

    Raises:
        SimkitError: If a table differs from the bundle's. Where another version of simkit made
            the bundle, the run's first caution names those tables instead.

    Example:
        >>> run = simkit.run("polls", predictors=["uniform", "base_rate"], baseline="uniform")
        >>> simkit.replay(run.export("paper")).contrasts
    """
    folder = resolve(bundle)
    contents = read_contents(folder)
    tables = fnmatch.filter(contents["files"], "tables/*.csv")
    for name in (name for name in (SNAPSHOT, FORECAST, *tables) if name in contents["files"]):
        if not (folder / name).is_file() or checksum(folder / name) != contents["files"][name]:
            raise InputError(f"{folder}: {name} is missing or has been changed. Restore it.")
    stored = api.load_run(folder / RUN)
    if SNAPSHOT in contents["files"]:
        stored = replace(stored, snapshot=next(read_jsonl(folder / SNAPSHOT))[1])
    elif FORECAST in contents["files"]:
        parameters.setdefault("cases", str(folder / FORECAST))
    try:
        again = api.rescore(stored, study, **parameters)
    except InputError as error:
        raise InputError("\n".join([str(error), *contents["needs"]])) from None
    shared = (name for name in stored.table_names if name in again.tables)
    if differing := [name for name in shared if not _same(stored.table(name), again.table(name))]:
        then, now = (run.manifest["packages"]["simkit"] for run in (stored, again))
        told = f"these tables differ from the bundle's: {', '.join(differing)}."
        if then == now:
            raise SimkitError(f"{folder}: {told} Compare the packages in its manifest.")
        told = f"simkit {now} computes otherwise than {then} did (see CHANGELOG.md), so {told}"
        again.manifest["cautions"][:0] = again.manifest["verdict"][2:2] = [told]
    return again


def _same(saved: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether the new table has the saved one's cells, allowing for their passage through CSV."""
    if len(saved) != len(new) or not set(saved) <= set(new):
        return saved.empty and new.empty
    # A pseudonym sorts elsewhere than what it stands for, so rows are matched by their labels.
    labels = list(saved.select_dtypes(["object", "string"]))
    texts = (table[list(saved)].astype(object).fillna("").astype(str) for table in (saved, new))
    ours, theirs = (table.sort_values(labels, kind="stable").to_numpy() for table in texts)
    then, now = (pd.to_numeric(cells[ours != theirs], errors="coerce") for cells in (ours, theirs))
    return np.allclose(then, now, rtol=1e-6, atol=1e-9)
