"""Plots and sentences of the leaderboard notebook."""

from typing import Any

import matplotlib.dates as mdates
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from simkit.report.plots import GREY, PALETTE, panels
from simkit.report.sentences import label

STANDINGS = {
    "leads": (PALETTE[0], "D"),
    "tied": (PALETTE[2], "o"),
    "behind": (GREY, "x"),
    "incomplete": (PALETTE[3], "v"),
}


def has_clear_leader(rows: pd.DataFrame) -> bool:
    """Whether, on one metric's board, the leader has rivals and is ahead of them all."""
    standings = set(rows["standing"])
    return "behind" in standings and "tied" not in standings


def standings(rows: pd.DataFrame, study: str) -> str:
    """One metric's board in a sentence."""
    named = rows.groupby("standing")["entrant"].agg(", ".join)
    lead = "leads alone" if has_clear_leader(rows) else "has no rival"
    lead = f"leads, tied with {named['tied']}" if "tied" in named else lead
    text = f"{study.capitalize()}, {label(rows['metric'].iloc[0])}: {named['leads']} {lead}."
    return (
        f"{text} Too few cases to rank: {named['incomplete']}." if "incomplete" in named else text
    )


def board_plot(board: pd.DataFrame, study: str) -> Figure:
    """A panel for each metric, and a line for each entrant."""
    names, count = list(board["entrant"].unique()), board["metric"].nunique()
    clear = sum(has_clear_leader(rows) for _, rows in board.groupby("metric"))
    title = f"{study.capitalize()}: {clear} of {count} metrics have a clear leader"
    with panels(title, count, 2, 1 + 0.28 * len(names), sharey=True) as (figure, axes):
        for ax, (metric, rows) in zip(axes, board.groupby("metric", sort=False), strict=True):
            for row in rows.itertuples():
                colour, marker = STANDINGS[row.standing]
                ax.hlines(names.index(row.entrant), row.low, row.high, colour, linewidth=2)
                ax.plot(row.estimate, names.index(row.entrant), marker, color=colour)
            ax.set_yticks(range(len(names)), names, fontsize=8)
            ax.set(title=label(metric), ylim=(len(names) - 0.5, -0.5))
            measure = "mean |δ|" if study == "threads" else "score"
            ax.set_xlabel(f"{measure} ({rows['direction'].iloc[0]} is better)")
        keys = [Line2D([], [], color=c, marker=m, label=name) for name, (c, m) in STANDINGS.items()]
        figure.legend(handles=keys, loc="outside lower center", ncols=4, frameon=False)
    return figure


def history_plot(entries: pd.DataFrame, study: str) -> Figure:
    """Every run's scores by the time that it finished. A line joins the runs of one predictor."""
    title = (
        f"{study.capitalize()}: {entries['folder'].nunique()} runs over time, with 95% intervals"
    )
    names = list(entries["predictor"].unique())
    with panels(title, entries["metric"].nunique(), 2, 2.8, sharex=True) as (figure, axes):
        keys: dict[str, Any] = {}
        for ax, (metric, rows) in zip(axes, entries.groupby("metric", sort=False), strict=True):
            for name, own in rows.sort_values("finished").groupby("predictor"):
                errors = [own["estimate"] - own["low"], own["high"] - own["estimate"]]
                i = names.index(name)
                style = {"color": PALETTE[i % 10], "marker": "osD^vP"[i % 6], "capsize": 3}
                keys[name] = ax.errorbar(own["finished"], own["estimate"], errors, **style)
            ax.set(ylabel=label(metric), xlabel="finished (UTC)")
            ax.xaxis.set_major_formatter(mdates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=5, frameon=False)
    return figure
