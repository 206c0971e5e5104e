"""Plots and sentences of the leaderboard notebook."""

import matplotlib.dates as mdates
import pandas as pd
from matplotlib.figure import Figure

from simkit.report.plots import GREY
from simkit.report.plots import PALETTE
from simkit.report.figures import add_legend
from simkit.report.plots import interval_plot
from simkit.report.figures import panels
from simkit.report.plots import series_style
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


def board_plot(board: pd.DataFrame, study: str) -> Figure | None:
    """A panel for each metric, and a line for each entrant."""
    count = board["metric"].nunique()
    clear = sum(has_clear_leader(rows) for _, rows in board.groupby("metric"))
    title = f"{study.capitalize()}: {clear} of {count} metrics have a clear leader"
    measure = "mean |δ|" if study == "threads" else "score"
    rows, xlabel = board.assign(verdict=board["standing"]), measure + " ({direction} is better)"
    return interval_plot(rows, title, y="entrant", xlabel=xlabel, marks=STANDINGS, columns=2)


def history_plot(entries: pd.DataFrame, study: str) -> Figure:
    """Every run's scores by the time that it finished. A line joins the runs of one predictor."""
    title = f"{study.capitalize()}: {entries['folder'].nunique()} runs over time, with 95% CIs"
    names = list(entries["predictor"].unique())
    with panels(title, entries["metric"].nunique(), 2, 2.8, sharex=True) as (figure, axes):
        for ax, (metric, rows) in zip(axes, entries.groupby("metric", sort=False), strict=True):
            for name, own in rows.sort_values("finished").groupby("predictor"):
                errors = [own["estimate"] - own["low"], own["high"] - own["estimate"]]
                style = series_style(names.index(name))
                ax.errorbar(
                    own["finished"], own["estimate"], errors, capsize=3, label=name, **style
                )
            ax.set(ylabel=label(metric), xlabel="finished (UTC)")
            ax.xaxis.set_major_formatter(mdates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
        add_legend(figure)
    return figure
