"""Plots of the people study. Each returns None where the run has nothing to show."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simkit.report.plots import (
    MARKS,
    PALETTE,
    add_legend,
    interval_plot,
    panels,
    series_style,
    with_margin,
)
from simkit.report.sentences import label
from simkit.studies.people.data import Task


def shares(answers: pd.DataFrame, tasks: Mapping[str, Task], names: Sequence[str]) -> Figure | None:
    """For each task, the share of people who chose each option, and the shares predicted."""
    rows = answers[~answers["failed"] & answers["predictor"].isin(names)]
    if not tasks or rows.empty:
        return None
    real, predicted, misses = {}, {}, []
    for task, part in rows.groupby("task", sort=False):
        chosen = part.drop_duplicates("case")["chosen"]
        real[task] = np.bincount(chosen, minlength=len(tasks[task].options)) / len(chosen)
        for name, own in part.groupby("predictor", sort=False):
            predicted[task, name] = np.mean(own["odds"].tolist(), axis=0)
            misses.append((np.abs(predicted[task, name] - real[task]).max(), name, task))
    title = "The largest miss of an option's share is {:.0%}: {} on {}".format(*max(misses))
    with panels(title, len(real), 3, 2.4, sharey=True) as (figure, axes):
        for ax, (task, truth) in zip(axes, real.items(), strict=True):
            places, people = np.arange(len(truth)), rows[rows["task"] == task]["case"].nunique()
            ax.bar(places, truth, color="0.85", label="real")
            for i, name in enumerate(names):
                if (task, name) in predicted:
                    x = places + 0.6 * ((i + 0.5) / len(names) - 0.5)
                    ax.plot(x, predicted[task, name], ls="", ms=5, label=name, **series_style(i))
            ax.set(title=f"{task} (n = {people})", ylabel="share of people", ylim=(-0.03, 1.03))
            ax.set_xticks(places, [option[:14] for option in tasks[task].options])
        add_legend(figure)
    return figure


def distortions(summary: pd.DataFrame) -> Figure | None:
    """The sd ratio and the exaggeration of group differences, against their faithful values."""
    faithful = {"sd_ratio": 1.0, "exaggeration": 0.0}
    meanings = {
        "sd_ratio": "sd of predicted answers / sd of real ones",
        "exaggeration": "predicted gap between groups − real gap",
    }
    rows = summary[summary["metric"].isin(faithful)].dropna(subset="estimate")
    if rows.empty:
        return None
    names = list(summary["predictor"].unique())
    narrow = ((rows["metric"] == "sd_ratio") & (rows["high"] < 1)).sum()
    wide = ((rows["metric"] == "exaggeration") & (rows["low"] > 0)).sum()
    title = (
        f"People are clearly too alike for {narrow} of {len(names)} predictors, "
        f"and group differences clearly exaggerated for {wide}"
    )
    rows = summary[summary["metric"].isin(faithful)]
    lines = {"reference": rows["metric"].map(faithful), "meaning": rows["metric"].map(meanings)}
    return interval_plot(rows.assign(**lines), title, xlabel="{meaning}")


def _against_truth(ax: Axes, title: str, what: str, values: pd.DataFrame) -> None:
    """Both axes span all the `values`, so that agreement is the diagonal."""
    low, high = np.nanmin(values, initial=-0.01), np.nanmax(values, initial=0.01)
    ends = (low - (high - low) / 20, high + (high - low) / 20)
    ax.set(xlim=ends, ylim=ends)
    ax.axline((0, 0), slope=1, color="black", linewidth=1)
    ax.set(title=title, xlabel=f"real {what}", ylabel=f"predicted {what}")
    ax.locator_params(nbins=5)


def subgroup_gaps(subgroups: pd.DataFrame) -> Figure | None:
    """Each subgroup's gap to everyone else, predicted against real. The line is agreement."""
    if subgroups.empty:
        return None
    parts = dict(list(subgroups.groupby("predictor", sort=False)))
    agree = {n: (p["real_gap"] * p["predicted_gap"].round(9) > 0).mean() for n, p in parts.items()}
    title = (
        "Predictors get the direction of a subgroup's gap right "
        f"{min(agree.values()):.0%} to {max(agree.values()):.0%} of the time"
    )
    with panels(title, len(parts), 4, 2.4, sharex=True, sharey=True) as (figure, axes):
        for ax, (name, part) in zip(axes, parts.items(), strict=True):
            size = 12 if len(part) < 200 else 3
            ax.scatter(part["real_gap"], part["predicted_gap"], size, color=PALETTE[0], alpha=0.6)
            _against_truth(ax, name, "gap", subgroups[["real_gap", "predicted_gap"]])
    return figure


def treatment_effects(effects: pd.DataFrame) -> Figure | None:
    """Each arm's effect, predicted against real, with 95% CIs. The line is agreement."""
    if effects.empty:
        return None
    parts = dict(list(effects.groupby("predictor", sort=False)))
    count = len(effects.drop_duplicates(["task", "arm", "outcome"]))
    errors = {n: (part["predicted"] - part["real"]).abs().mean() for n, part in parts.items()}
    title = (
        f"Predictions miss the {count} treatment effect{'s' * (count != 1)} by "
        f"{min(errors.values()):.2f} to {max(errors.values()):.2f} on average"
    )
    tasks = list(effects["task"].unique())
    with panels(title, len(parts), 4, 2.5, sharex=True, sharey=True) as (figure, axes):
        for ax, (name, part) in zip(axes, parts.items(), strict=True):
            for task, own in part.groupby("task", sort=False):
                style = series_style(tasks.index(task))
                ax.hlines(own["predicted"], own["real_low"], own["real_high"], style["color"])
                ax.vlines(own["real"], own["predicted_low"], own["predicted_high"], style["color"])
                ax.plot(own["real"], own["predicted"], ls="", ms=5, label=task, **style)
            _against_truth(ax, name, "effect", effects.select_dtypes("number"))
        add_legend(figure)
    return figure


def reliability(bins: pd.DataFrame) -> Figure | None:
    """How often an option was chosen, against the probability that it was given."""
    if bins.empty:
        return None
    parts = dict(list(bins.groupby("predictor", sort=False)))
    off = (bins["stated"] < bins["low"]) | (bins["stated"] > bins["high"])
    title = f"In {off.sum()} of {len(bins)} bins, the stated probability is outside the 95% CI"
    with panels(title, len(parts), 4, 2.4, sharex=True, sharey=True) as (figure, axes):
        for ax, (name, part) in zip(axes, parts.items(), strict=True):
            ax.plot([0, 1], [0, 1], color="black", linewidth=1)
            ax.vlines(part["stated"], part["low"], part["high"], PALETTE[0])
            ax.plot(part["stated"], part["real"], "o", color=PALETTE[0], markersize=4)
            ax.set(title=name, xlabel="stated probability", ylabel="share chosen")
    return figure


def task_choice(alone: pd.DataFrame, picked: pd.DataFrame) -> Figure | None:
    """The leading contrast on each task alone, and on the tasks that suit it best and worst."""
    first, counts = alone.iloc[0], pd.concat([alone, picked])["verdict"].value_counts()
    title = (
        f"By choosing tasks, one could report that {first['predictor']} against "
        f"{first['baseline']} is: {', '.join(v for v in MARKS if v in counts)}"
    )
    picked = picked.sort_values("count", key=lambda n: n.where(picked["pick"] == "best", 1e3 - n))
    names = picked["pick"] + " " + picked["count"].astype(str)
    sides = [alone.assign(side="each alone"), picked.assign(side="picked afterwards", tasks=names)]
    return interval_plot(
        with_margin(pd.concat(sides)),
        title,
        "difference",
        y="tasks",
        panel="side",
        xlabel=f"difference in {label(first['metric'])} ({{direction}} is better)",
        legend={"band": "± margin"},
        share_y=False,
    )
