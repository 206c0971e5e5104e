"""The plots that all studies share, and their style."""

import io
import math
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from simkit.report.sentences import claim, label

WIDTH = 9.5
PALETTE = sns.color_palette("colorblind")
GREY = "0.45"

# Each verdict has a shape as well as a colour.
MARKS = {
    "better": (PALETTE[0], "^"),
    "worse": (PALETTE[3], "v"),
    "equivalent": (PALETTE[2], "s"),
    "undecided": (GREY, "o"),
}


@contextmanager
def panels(
    title: str, count: int = 1, columns: int = 1, height: float = 3.6, **options: object
) -> Iterator[tuple[Figure, list[plt.Axes]]]:
    """A titled figure of `count` panels, each `height` inches tall, shown only if returned."""
    columns = max(1, min(columns, count))
    rows = math.ceil(max(count, 1) / columns)
    style = sns.axes_style("whitegrid") | {"text.parse_math": False, "grid.color": "0.92"}
    with plt.rc_context(style):
        figure = plt.figure(figsize=(WIDTH, 0.7 + height * rows), dpi=110, layout="constrained")
        try:
            axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)  # type: ignore[call-overload]
            for unused in axes[count:]:
                unused.set_axis_off()
            lines = [textwrap.fill(line, 100) for line in title.split("\n")]
            figure.suptitle("\n".join(lines), fontweight="bold", fontsize=11)
            figure.set_layout_engine("constrained", hspace=0.06)
            yield figure, axes[:count]
        finally:
            plt.close(figure)


def png(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=130)
    return buffer.getvalue()


def forest(contrasts: pd.DataFrame) -> Figure | None:
    """Paired differences from the baseline with their 95% intervals, a panel for each metric."""
    tested = contrasts[contrasts["p"].notna()]
    if tested.empty:
        return None
    names, metrics = list(contrasts["predictor"].unique()), list(tested["metric"].unique())
    baseline = tested["baseline"].iloc[0]
    counts = tested["verdict"].value_counts()
    title = f"Against {baseline}: " + ", ".join(f"{counts[v]} {v}" for v in MARKS if v in counts)
    for row in tested[tested["primary"]].to_dict("records"):
        title = f"Primary contrast: {claim(row)}\n{title}"
    height = 0.95 + 0.3 * len(names)
    with panels(title, len(metrics), 3, height, sharey=True) as (figure, axes):
        for ax, metric in zip(axes, metrics, strict=True):
            rows = tested[tested["metric"] == metric].set_index("predictor")
            margin, direction = rows.iloc[0][["margin", "direction"]]
            ax.axvspan(-margin, margin, color="0.88", zorder=0)
            ax.axvline(0, color="black", linewidth=1)
            for y, name in enumerate(names):
                if name not in rows.index:
                    ax.annotate("n/a", (0, y), (5, -3), textcoords="offset points", color=GREY)
                    continue
                row = rows.loc[name]
                colour, marker = MARKS[row["verdict"]]
                ax.hlines(y, row["low"], row["high"], colour, linewidth=4 if row["primary"] else 2)
                ax.plot(row["difference"], y, marker, color=colour, markersize=8)
            ax.set(title=label(metric), ylim=(len(names) - 0.5, -0.5))
            ax.locator_params(axis="x", nbins=5)
            ax.set_xlabel(f"difference ({direction} is better)")
            ax.set_yticks(range(len(names)), names)
        keys = [Line2D([], [], color=c, marker=m, label=v) for v, (c, m) in MARKS.items()]
        keys.append(Line2D([], [], color="black", linewidth=1, label=baseline))
        keys.append(Line2D([], [], color="0.88", linewidth=9, label="± margin"))
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return figure
