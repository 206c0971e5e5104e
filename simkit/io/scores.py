"""Reading anyone's table of scores."""

from pathlib import Path

import pandas as pd

from simkit.errors import InputError
from simkit.io.frames import Frame, place
from simkit.io.tables import read_table
from simkit.io.values import numbers

KEYS = ["case", "predictor", "metric"]
OPTIONAL = ["seed", "direction", "cluster", "status", "platform"]


def read_scores(path: str | Path | pd.DataFrame) -> pd.DataFrame:
    """Columns case, predictor, metric and value, and any of seed, direction, cluster and status."""
    source = Frame(path, "scores") if isinstance(path, pd.DataFrame) else Path(path)
    table = read_table(source, [*KEYS, "value"], optional=OPTIONAL)
    if table.empty:
        raise InputError(f"{source}: has a header but no scores. Add a row for each score.")
    for key in KEYS:
        if (blank := table.index[table[key] == ""]).size:
            raise InputError(f"{place(source, blank[0])}: {key}: blank. Fill it in on every row.")
        spellings = pd.Series(table[key].unique())
        if key != "case" and (twins := spellings[spellings.str.lower().duplicated(False)]).size:
            raise InputError(
                f"{source}: {key}: {' and '.join(map(repr, twins))} differ only in letter case. "
                "Spell each name one way."
            )
    return table.assign(value=numbers(table["value"], source))
