"""Before a study, or before an announcement."""

from collections.abc import Callable, Sequence

import ipywidgets as widgets
import numpy as np
import pandas as pd

from simkit import stats
from simkit.explore.power_plots import power_curves
from simkit.explore.widgets.parts import WIDE, Panel, button, follow
from simkit.report.display import paragraphs_html, table_html
from simkit.report.plots import PALETTE
from simkit.report.figures import png


def power_sliders(variance: stats.Variance, metric: str) -> widgets.VBox:
    """The chance of finding an effect, at a finished run's variance."""
    settled = {"continuous_update": False}
    cases = widgets.IntSlider(30, min=5, max=1000, step=5, description="Cases", **settled)
    most_seeds = 1 if np.isnan(variance.seed) else 10
    seeds = widgets.IntSlider(1, min=1, max=most_seeds, description="Seeds", **settled)
    effect = widgets.FloatSlider(
        0.05, min=0.01, max=0.3, step=0.01, description="Effect", **settled
    )
    reading, picture = widgets.HTML(), widgets.Image(format="png", layout={"max_width": "44em"})

    def draw() -> None:
        sd = variance.sd(seeds.value, effect.value)
        chance = stats.power(effect.value, cases.value, sd)
        text = (
            f"With {cases.value} cases and {seeds.value} seed{'s' * (seeds.value > 1)}, the "
            f"statistical power to find a difference of {effect.value:g} in {metric} is "
            f"{chance:.0%}."
        )
        needed = f"80% power needs a sample size of {stats.cases_needed(effect.value, sd):,} cases."
        sizes = np.unique(np.geomspace(5, 1000, 30).astype(int))
        curve = {"cases": sizes, "power": [stats.power(effect.value, n, sd) for n in sizes]}
        figure = power_curves(pd.DataFrame(curve).assign(seeds=seeds.value), needed)
        figure.axes[0].plot(cases.value, chance, "o", color=PALETTE[3], markersize=10)
        reading.value, picture.value = paragraphs_html([f"{text} {needed}"]), png(figure)

    follow(draw, cases, seeds, effect)
    return Panel("power", [cases, seeds, effect], reading, picture)


def forecast_form(
    run: Callable[[str, str, str], tuple[pd.DataFrame, Sequence[str]]],
) -> widgets.VBox:
    """`run(title, text, audience)` gives the table of forecasts, and the lines to show under it."""
    title = widgets.Text(description="Title", layout=WIDE)
    text = widgets.Textarea(description="Text", rows=5, layout=WIDE)
    audience = widgets.Text("The general public", description="Audience", layout=WIDE)
    status, result, progress = widgets.HTML(), widgets.HTML(), widgets.Output()

    def forecast() -> str:
        if not text.value.strip():
            return "Paste the announcement under Text first."
        status.value = paragraphs_html(["Working. The ■ button of JupyterLab stops it."])
        # `with progress` would swallow an error and print its traceback.
        progress.__enter__()
        try:
            table, lines = run(title.value, text.value, audience.value)
        finally:
            progress.__exit__(None, None, None)
            progress.clear_output()
        result.value = table_html(table) + paragraphs_html(lines)
        return "To put a forecast on record, seal it with the command: simkit forecast"

    return Panel(
        "forecast",
        title,
        text,
        audience,
        button("Forecast", forecast, status),
        progress,
        status,
        result,
    )
