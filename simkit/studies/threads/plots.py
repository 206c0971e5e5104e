"""The plots of the thread study."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from simkit.io.threads.records import POST, POSTER, Thread
from simkit.report.plots import BAND, PALETTE, add_legend, interval_plot, panels, with_margin
from simkit.report.sentences import label
from simkit.stats.distributions import ecdf_band
from simkit.stats.separation import chance_band
from simkit.studies.threads.metrics import METRICS

REAL_BAND = {"band": "real against real (95%)"}
DASHES = ["-", "--", "-.", ":"]
# Green, pink and the like stay apart from each other better than the palette's first few do.
LINE_COLOURS = [PALETTE[i] for i in (1, 3, 4, 0, 2, 5, 9, 8)]


def gap_plot(
    summary: pd.DataFrame, floors: pd.Series, title: str, columns: int = 4
) -> Figure | None:
    """Mean |δ| with its interval: a panel for each group of metrics, a line for each simulator."""
    rows = summary.assign(band_low=0.0, band_high=summary["metric"].map(floors).fillna(0))
    xlabel = "mean |δ| (0 is like real)"
    return interval_plot(
        rows, title, xlabel=xlabel, legend=REAL_BAND, columns=columns, xlim=(0, 1.04)
    )


def auc_plot(aucs: pd.DataFrame) -> Figure | None:
    """How well a classifier tells each simulator from the real threads."""
    known = aucs.dropna(subset="auc")
    if known.empty:
        return None
    known = known.assign(verdict=np.where(known["low"] > 0.5, "differs", "undecided"))
    names, sets = list(known["predictor"].unique()), list(known["metrics"].unique())
    caught = (known[known["metrics"] == sets[0]]["verdict"] == "differs").sum()
    title = f"A classifier tells {caught} of {len(names)} simulators from the real threads"
    low, high = chance_band(known["n"].min())
    rows = known.assign(reference=0.5, band_low=low, band_high=high)
    xlabel = "cross-validated AUC (0.5 is like real)"
    return interval_plot(rows, title, "auc", panel="metrics", xlabel=xlabel, legend=REAL_BAND)


def steps_plot(steps: pd.DataFrame) -> Figure | None:
    """The change in mean |δ| that each intervention made: a panel an axis."""
    tested = steps[steps["p"].notna()]
    if tested.empty:
        return None
    tested = tested.assign(predictor=tested["baseline"] + " → " + tested["predictor"])
    closer, further = ((tested["verdict"] == way).sum() for way in ("better", "worse"))
    title = f"Of {len(tested)} changes, {closer} moved closer to real threads and {further} away"
    rows, legend = with_margin(tested), {"band": "± margin"}
    return interval_plot(
        rows, title, "difference", xlabel="change in mean |δ|", legend=legend, columns=3
    )


def heat_map(gaps: pd.DataFrame, null: pd.DataFrame) -> Figure:
    """δ by metric and simulator. The last column is how far real against real strays."""
    names, metrics = list(gaps["predictor"].unique()), list(gaps["metric"].unique())
    metrics.sort(key=lambda name: METRICS[name].sampled)

    def wide(column: str) -> pd.DataFrame:
        return gaps.pivot(index="metric", columns="predictor", values=column).loc[metrics, names]

    deltas = wide("cliffs_delta").astype(float)
    signs = wide("verdict").map({"differs": "✗", "matches": "✓", "undecided": ""}.get)
    texts = deltas.map(_short) + signs
    band = null.abs().quantile(0.95).reindex(metrics)
    column = "real against real"
    deltas[column], texts[column] = band * 0, "±" + band.map(_short)
    differing = (gaps["verdict"] == "differs").sum()
    title = (
        f"{differing} of {gaps['p'].notna().sum()} comparisons differ from real threads\n"
        "Cliff's δ: ✗ differs, ✓ matches, ‡ sampled by planned"
    )
    # No more than a phone can show side by side.
    parts = [[*names[at : at + 5], column] for at in range(0, len(names), 5)]
    kinds = [(METRICS[name].sampled, METRICS[name].axis) for name in metrics]
    with panels(title, len(parts), height=1.5 + 0.26 * len(metrics)) as (figure, axes):
        for ax, part in zip(axes, parts, strict=True):
            sns.heatmap(
                deltas[part],
                annot=texts[part],
                fmt="",
                annot_kws={"fontsize": 8.5},
                cmap="RdBu_r",
                vmin=-1,
                vmax=1,
                linewidths=0.5,
                xticklabels=part,
                yticklabels=[label(name) + " ‡" * METRICS[name].sampled for name in metrics],
                cbar=False,
                ax=ax,
            )
            ax.set(xlabel="", ylabel="")
            ax.grid(False)
            ax.xaxis.tick_top()
            ax.tick_params(length=0, labelrotation=0, labelsize=9)
            for row in range(1, len(kinds)):
                if kinds[row] != kinds[row - 1]:
                    ax.axhline(row, color="black", linewidth=0.8)
    return figure


def _short(delta: float) -> str:
    """Two places in as few characters as possible, such as −.35."""
    return f"{round(delta, 2) + 0:.2f}".replace("0.", ".").replace("1.00", "1").replace("-", "−")


def distributions(
    real: pd.DataFrame, simulated: Mapping[str, pd.DataFrame], metrics: Sequence[str]
) -> Figure | None:
    """Cumulative distributions, over the band in which as many other real threads would lie."""
    if not metrics:
        return None
    title = "Where simulated threads stray furthest from real ones (‡ sampled directly by planned)"
    styles = {
        name: {"color": LINE_COLOURS[i % len(LINE_COLOURS)], "linestyle": DASHES[i % len(DASHES)]}
        for i, name in enumerate(simulated)
    }
    with panels(title, len(metrics), 3, 2.3, sharey=True) as (figure, axes):
        for ax, metric in zip(axes, metrics, strict=True):
            band = ecdf_band(real[metric].to_numpy(), int(real[metric].count()))
            ax.fill_between(
                band["value"],
                band["low"],
                band["high"],
                step="post",
                color=BAND,
                label=REAL_BAND["band"],
            )
            ax.ecdf(real[metric].dropna(), color="black", linewidth=2, label="real")
            for name, table in simulated.items():
                if table[metric].notna().any():
                    ax.ecdf(table[metric].dropna(), linewidth=1.5, label=name, **styles[name])
            ax.set_xlabel(label(metric) + " ‡" * METRICS[metric].sampled)
            ax.locator_params(axis="x", nbins=4)
        for ax in axes[::3]:
            ax.set_ylabel("share of threads below")
        add_legend(figure)
    return figure


def trees(rows: Sequence[Mapping[str, Thread | None]]) -> Figure | None:
    """A row for each post, and a column for each author of a tree. A dot's area is its length."""
    if not (drawn := [thread for row in rows for thread in row.values() if thread]):
        return None
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    deepest = max(max(thread.depths) for thread in drawn)
    depth = {n: np.mean([max(t.depths) for row in rows if (t := row[n])] or [0]) for n in names}
    title = (
        f"The same posts, answered by each; deepest here: {max(names, key=depth.get)}\n"  # type: ignore[arg-type]
        "■ the post; a dot's area is the comment's length; orange is the poster"
    )
    grid = title, len(rows) * len(names), len(names), 1.5
    with panels(*grid, narrow_columns=3, sharey=True) as (figure, axes):
        for ax, thread in zip(axes, (row[name] for row in rows for name in names), strict=True):
            ax.set(xticks=[], ylim=(deepest + 0.6, -0.6))
            ax.locator_params(axis="y", integer=True, nbins=4)
            if thread:
                _draw_tree(ax, thread)
        for at, ax in enumerate(axes):
            ax.set_title(f"{at // len(names) + 1}: {names[at % len(names)]}", fontsize=9)
        for ax in axes[:: len(names)]:
            ax.set_ylabel("depth")
    return figure


def _draw_tree(ax: plt.Axes, thread: Thread) -> None:
    """Leaves stand side by side in page order, and each comment above the middle of its replies."""
    below: dict[int, list[float]] = {}
    x, leaves = {}, 0
    for at in [*reversed(thread.walk), POST]:
        leaves += at not in below
        x[at] = float(np.mean(below.get(at, [-leaves])))
        if at != POST:
            below.setdefault(thread.parents[at], []).append(x[at])
    for at, (parent, depth) in enumerate(zip(thread.parents, thread.depths, strict=True)):
        ax.plot([x[parent], x[at]], [depth - 1, depth], color="0.6", linewidth=0.8, zorder=1)
    words = [c.traits.words if c.traits else len(c.text.split()) for c in thread.comments]
    ax.scatter(
        [x[at] for at in range(len(words))],
        thread.depths,
        4 + np.minimum(words, 200),
        [PALETTE[1] if comment.author == POSTER else PALETTE[0] for comment in thread.comments],
        zorder=2,
    )
    ax.plot(x[POST], 0, "s", color="black", markersize=5)
    ax.set_xlim(-leaves - 0.7, -0.3)
