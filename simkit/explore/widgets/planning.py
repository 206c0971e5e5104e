"""Before a study, or before an announcement."""

from typing import Any

import ipywidgets as widgets
import numpy as np

from simkit import stats
from simkit.core import pipeline
from simkit.core.plan import Plan
from simkit.explore.widgets.parts import WIDE, Panel, button, follow
from simkit.llm import ModelInfo
from simkit.report.display import paragraphs_html, table_html
from simkit.report.figures import panels, png
from simkit.report.plots import PALETTE
from simkit.report.sentences import model_line
from simkit.studies.reactions import forecast
from simkit.studies.reactions.data.forecasts import Wording
from simkit.studies.reactions.forecast import as_table, track_record
from simkit.studies.reactions.params import ReactionParams
from simkit.studies.reactions.study import ReactionStudy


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
        each_case = "1 seed" if seeds.value == 1 else f"{seeds.value} seeds"
        text = (
            f"With {cases.value} cases and {each_case}, the statistical power to find a "
            f"difference of {effect.value:g} in {metric} is {chance:.0%}."
        )
        needed = f"80% power needs a sample size of {stats.cases_needed(effect.value, sd):,} cases."
        sizes = np.unique(np.geomspace(5, 1000, 30).astype(int))
        with panels(needed) as (figure, (ax,)):
            ax.semilogx(sizes, [stats.power(effect.value, n, sd) for n in sizes], color=PALETTE[0])
            ax.plot(cases.value, chance, "o", color=PALETTE[3], markersize=10)
            ax.axhline(0.8, color="black", linewidth=1)
            ax.set(ylim=(0, 1), xlabel="cases", ylabel="statistical power")
            ax.xaxis.set_major_formatter("{x:,.0f}")
            ax.yaxis.set_major_formatter("{x:.0%}")
        reading.value, picture.value = paragraphs_html([f"{text} {needed}"]), png(figure)

    follow(draw, cases, seeds, effect)
    return Panel("power", [cases, seeds, effect], reading, picture)


def _forecast_html(wording: Wording, model: str) -> str:
    """Each predictor's forecast, above any failures and the model's track record."""
    params = ReactionParams.parse({"model": model, "runs": 1}, "the forecast")
    sealed: Any = pipeline.seal(Plan(ReactionStudy(params, [wording], sealing=True)))
    info, table = ModelInfo(**sealed.model), forecast.forecast_table(as_table(sealed))
    record = forecast.record_lines(params.names, track_record(info))
    failed = [f"{row.predictor} failed: {row.error}" for row in sealed.predictions if row.error]
    return table_html(table) + paragraphs_html([model_line(info), *failed, *record])


def forecast_form(model: str = "auto") -> widgets.VBox:
    """A form for an announcement, whose reaction the default predictors forecast on that model."""
    title = widgets.Text(description="Title", layout=WIDE)
    text = widgets.Textarea(description="Text", rows=5, layout=WIDE)
    audience = widgets.Text("The general public", description="Audience", layout=WIDE)
    status, result, progress = widgets.HTML(), widgets.HTML(), widgets.Output()

    def on_press() -> str:
        if not text.value.strip():
            return "Paste the announcement under Text first."
        status.value = paragraphs_html(["Working. The ■ button of JupyterLab stops it."])
        fields = {"title": title.value, "stimulus": text.value, "audience": audience.value}
        # `with progress` would swallow an error and print its traceback.
        progress.__enter__()
        try:
            result.value = _forecast_html(Wording(id="yours", **fields), model)
        finally:
            progress.__exit__(None, None, None)
            progress.clear_output()
        return "To put a forecast on record, seal it with the command: simkit forecast"

    return Panel(
        "forecast",
        title,
        text,
        audience,
        button("Forecast", on_press, status),
        progress,
        status,
        result,
    )
