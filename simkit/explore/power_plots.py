"""Plots of the power notebook."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter, ScalarFormatter

from simkit.report.plots import GREY
from simkit.report.plots import PALETTE
from simkit.report.figures import panels


def power_curves(curves: pd.DataFrame, title: str) -> Figure:
    """`curves` has columns cases, seeds and power."""
    with panels(title) as (figure, (ax,)):
        rows = curves.astype({"seeds": str})
        sns.lineplot(
            rows, x="cases", y="power", hue="seeds", style="seeds", palette="colorblind", ax=ax
        )
        ax.axhline(0.8, color="black", linewidth=1)
        ax.annotate("80% power", (0.01, 0.815), xycoords="axes fraction")
        ax.set(xscale="log", ylim=(0, 1), xlabel="cases", ylabel="statistical power")
        ticks = [step * 10**power for power in range(9) for step in (1, 2, 5)]
        ax.set_xticks([t for t in ticks if curves["cases"].min() <= t <= curves["cases"].max()])
        ax.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.legend(title="seeds a case", loc="lower right")
    return figure


def chance_correlations(rhos: dict[int, np.ndarray], strong: float, title: str) -> Figure:
    """For each number of cases, the ρ of random rankings, with those beyond ±`strong` marked."""
    bins = np.linspace(-1.05, 1.05, 22)
    with panels(title, len(rhos), len(rhos), 2.8, sharey=True) as (figure, axes):
        for ax, (n, values) in zip(axes, rhos.items(), strict=True):
            far = np.abs(values) >= strong - 1e-9
            parts = [values[~far], values[far]]
            weights = [np.full(len(part), 1 / len(values)) for part in parts]
            ax.hist(parts, bins.tolist(), weights=weights, stacked=True, color=[GREY, PALETTE[3]])
            ax.set(title=f"{n} cases: {far.mean():.1%} reach ±{strong}", xlabel="ρ by pure chance")
        axes[0].set_ylabel("share of studies")
        axes[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure
