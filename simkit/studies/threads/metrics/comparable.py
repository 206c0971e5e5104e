"""Which scores of two sets of threads may be compared."""

from collections.abc import Iterable

import pandas as pd

from simkit.errors import InputError
from simkit.studies.threads.metrics.catalogue import METRICS

STRUCTURE = [name for name, metric in METRICS.items() if metric.axis == "structure"]
BINDING_SHARE = 0.05


def check_instruments(tags: Iterable[tuple[object, str]]) -> None:
    """Refuses scores from different scoring models. Each tag comes with the name of its source."""
    first, *others = tags
    for source, tag in others:
        if tag != first[1]:
            profile = tag.partition("-")[0]
            raise InputError(
                f"{source}: instruments: scored with '{tag}', but {first[0]} with '{first[1]}'. "
                "Scores from different scoring models are never compared. Score both from their "
                f"text with the same ones, such as `--instruments {profile}`."
            )


def cut_short(table: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Which of the table's trees were collected under a depth cap that `other` goes beyond.

    A cap that hardly any tree reaches has cut nothing that matters, and is passed over.
    """
    reached = (table["depth_reached"] >= table["depth_cap"]).to_numpy()
    shares = pd.Series(reached).groupby(table["depth_cap"].to_numpy()).mean()
    binding = shares.index[
        (shares >= BINDING_SHARE) & (shares.index < other["depth_reached"].max())
    ]
    return table["depth_cap"].isin(binding)


def without_structure(table: pd.DataFrame, rows: pd.Series) -> pd.DataFrame:
    """The table with the structure metrics of those rows missing."""
    table = table.copy()
    table.loc[rows.to_numpy(), table.columns.intersection(STRUCTURE)] = float("nan")
    return table


def cap_note(count: int, whose: str) -> str:
    return (
        f"{count} {whose} trees were cut at a fixed depth when collected, and the other side has "
        "deeper ones, so they are left out of the structure metrics."
    )
