"""The thread study's tables, as a reader wants them."""

from collections.abc import Mapping, Sequence
from textwrap import shorten

import pandas as pd

from simkit.io.threads.records import Thread
from simkit.report.sentences import label, number, with_interval
from simkit.report.tables import interval_table, pivot


def axis_table(summary: pd.DataFrame) -> pd.DataFrame:
    """A row a simulator and a column a group of metrics: its verdict, and mean |δ|."""
    cells = [
        f"{r.verdict} ({r.differing} of {r.metrics} differ)\n"
        + with_interval(r.estimate, r.low, r.high)
        if r.metrics
        else "not compared"
        for r in summary.itertuples()
    ]
    return pivot(
        summary.assign(metric=summary["metric"].map(label)), cells, ["predictor"], "metric"
    )


def breakdown_table(parts: pd.DataFrame) -> pd.DataFrame:
    """A row a platform or domain, and a column a simulator: mean |δ|, beside its noise floor."""
    if parts.empty:
        return parts
    floors = parts.drop_duplicates("threads")["floor"].map(lambda floor: f"up to {number(floor)}")
    wide = interval_table(parts.assign(n=0), "threads", "predictor")
    return wide.assign(**{"real against real": list(floors)})


def rule_table(gaps: pd.DataFrame) -> pd.DataFrame:
    """For each simulator: how many metrics get each of our verdicts, and pass MiroBench's rule."""
    tested = gaps[gaps["p"].notna()]
    counts = {v: tested["verdict"] == v for v in ("differs", "matches", "undecided")}
    counts["passes MiroBench's rule"] = tested["mirobench_pass"].astype(bool)
    counts["passes it without a match"] = counts["passes MiroBench's rule"] & ~counts["matches"]
    return pd.DataFrame(counts).groupby(tested["predictor"], sort=False).sum().reset_index()


def needed_table(gaps: pd.DataFrame) -> pd.DataFrame:
    """For each simulator, the threads that would settle its undecided metrics."""
    open_ = gaps.dropna(subset="threads_needed").groupby("predictor", sort=False)["threads_needed"]
    needed = open_.agg(["size", "median", "max"]).astype(int)
    names = ["undecided metrics", "threads to settle half of them", "threads to settle all"]
    return needed.set_axis(names, axis="columns").reset_index()


def sample_table(posts: Sequence[Mapping[str, Thread | None]], count: int = 4) -> pd.DataFrame:
    """The first comments that each simulator wrote for the first post. The real ones stay out."""
    rows = [
        (name, f"{c.id}, to {c.parent or 'the post'}", shorten(c.text, 400, placeholder=" …"))
        for name, thread in list(posts[0].items())[1:]
        if thread
        for c in thread.comments[:count]
    ]
    return pd.DataFrame(rows, columns=["simulator", "comment", "text"])
