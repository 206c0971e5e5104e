"""People's labels, by which the audit checks the scoring models."""

from pathlib import Path

import pandas as pd

POLITENESS = "corpora/*.annotated.csv"


def politeness(checkout: Path, target: Path) -> None:
    """Each request with its normalised rating, and without the raters' ids."""
    names = {"Request": "text", "Normalized Score": "politeness"}
    tables = (
        pd.read_csv(file).rename(columns=names).assign(site=file.name.partition(".")[0])
        for file in sorted(checkout.glob(POLITENESS))
    )
    pd.concat(tables)[["site", *names.values()]].to_csv(target, index=False)
