"""People's labels, by which the audit checks the scoring models."""

from pathlib import Path

import pandas as pd

POLITENESS = "corpora/*.annotated.csv"
AGREEMENT = "SubReddit-*.csv"


def politeness(checkout: Path, target: Path) -> None:
    """Each request with its normalised rating, without raters' ids or the one email address."""
    names = {"Request": "text", "Normalized Score": "politeness"}
    tables = (
        pd.read_csv(file).rename(columns=names).assign(site=file.name.partition(".")[0])
        for file in sorted(checkout.glob(POLITENESS))
    )
    rows = pd.concat(tables)[["site", *names.values()]]
    rows[~rows["text"].str.contains("AT gmail.com", regex=False)].to_csv(target, index=False)


def agreement(checkout: Path, target: Path) -> None:
    """The same tables, in UTF-8."""
    target.mkdir()
    for file in checkout.glob(AGREEMENT):
        table = pd.read_csv(file, encoding="cp1252", encoding_errors="replace")
        table.to_csv(target / file.name, index=False)
