"""Statements and votes from Polis (compdemocracy.org/polis): one export, or the public dataset."""

import math
from pathlib import Path

import pandas as pd

from simkit.errors import InputError
from simkit.io.frames import TableSource, place
from simkit.io.tables import SPELLING, has_column, read_table, write_table
from simkit.io.values import numbers
from simkit.seeds import derive_seed
from simkit.settings import shipped

CASES = "cases/polls/polis.csv"
# An author's own vote makes every new statement unanimous. The public dataset asks for more.
MIN_VOTES, DATASET_VOTES = 10, 50
VOTES = ["agree", "disagree"]


def _statements(source: TableSource, min_votes: int) -> pd.DataFrame:
    """Those of a `comments.csv` that have enough votes, without questions about the voter."""
    table = read_table(source, ["comment_id", "comment_body", "agrees", "disagrees"])
    flags = table.reindex(columns=["moderated", "is_meta"], fill_value="0")
    for line in table.index[table[["agrees", "disagrees"]].map(lambda c: c[:1] == "-").any(axis=1)]:
        raise InputError(f"{place(source, line)}: a count of votes is negative. Correct it.")
    kept = (numbers(flags["moderated"], source) != -1) & (numbers(flags["is_meta"], source) != 1)
    votes = {vote: numbers(table[f"{vote}s"], source) for vote in VOTES}
    rows = pd.DataFrame({"id": table["comment_id"], "statement": table["comment_body"], **votes})
    return rows[kept & (rows[VOTES].sum(axis=1) >= min_votes) & (rows["statement"] != "")]


def left_out(source: TableSource, min_votes: int = MIN_VOTES) -> int:
    """How many statements of an export are rejected, about the voter, blank or short of votes."""
    if not has_column(source, "comment_body"):
        return 0
    return len(read_table(source, ["comment_body"])) - len(_statements(source, min_votes))


def _topic(export: TableSource) -> str:
    """From the summary beside it, whose first line is `topic` and the topic."""
    name = export.name.rpartition("comments")[0] + "summary.csv"  # downloads share a prefix
    if isinstance(export, Path) and has_column(file := export.with_name(name), "topic"):
        return " ".join(list(read_table(file, ["topic"]).attrs[SPELLING].values())[1:])
    return ""


def read_polis(source: TableSource, min_votes: int = MIN_VOTES) -> pd.DataFrame | None:
    """An export or the dataset as a long table of counts, by line. Any other table gives None."""
    if has_column(source, "comment_body"):
        rows = _statements(source, min_votes).assign(topic=_topic(source))
    elif has_column(source, "statement") and has_column(source, "conversation"):
        rows = read_table(source, ["id", "statement", "conversation", "topic", "draw", *VOTES])
        rows = rows.assign(**{name: numbers(rows[name], source) for name in ["draw", *VOTES]})
        rows = rows.sort_values("draw", kind="stable")
    else:
        return None
    if rows.empty:
        raise InputError(f"{source}: no statement has {min_votes} votes. Lower `min_votes`.")
    names = {"statement": "question", "topic": "context", "conversation": "cluster"}
    counts = rows[VOTES].rename_axis(columns="option").stack().rename("count")
    return (
        rows.rename(columns=names)
        .join(counts.reset_index("option"))
        .assign(share=math.nan, n=math.nan)
    )


def write_dataset(checkout: Path, target: Path) -> None:
    """Every statement with enough votes in the shipped cases' conversations.

    The shipped ones keep their split and come first. The rest are test cases, in a seeded order.
    """
    cases, parts = read_table(shipped() / CASES, ["id"]).drop_duplicates("id").set_index("id"), []
    for name in cases["cluster"].unique():
        rows = _statements(export := checkout / name / "comments.csv", DATASET_VOTES)
        rows = rows.assign(id=f"{name}:" + rows["id"], conversation=name, topic=_topic(export))
        parts.append(rows.set_index("id"))
    table = pd.concat(parts).astype(dict.fromkeys(VOTES, int))
    rest = sorted(table.index.difference(cases.index), key=derive_seed)
    table = table.loc[[*cases.index.intersection(table.index, sort=False), *rest]]
    table["split"] = cases["split"].reindex(table.index, fill_value="test")
    table["draw"] = table.groupby("split").cumcount() + 1
    write_table(table.reset_index(), target)
