"""Before a study, or before an announcement."""

from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from simkit import stats
from simkit.core import pipeline
from simkit.core.plan import Plan
from simkit.core.run import Results, seed_scales
from simkit.explore.widgets.parts import WIDE, Panel, button, follow, numbered_menu
from simkit.llm import ModelInfo
from simkit.report.display import paragraphs_html, table_html
from simkit.report.figures import panels, png
from simkit.report.glossary import Glossary
from simkit.report.plots import PALETTE
from simkit.report.sentences import model_line
from simkit.stats.planning import sd_at_least
from simkit.stats.verdicts import sample_size
from simkit.studies.reactions.data.forecasts import Wording
from simkit.studies.reactions.forecast import as_table, forecast_table, record_lines, track_record
from simkit.studies.reactions.params import ReactionParams
from simkit.studies.reactions.study import ReactionStudy


def sample_sizes(run: Results, contrasts: pd.DataFrame) -> Panel:
    """The statistical power of a larger study, for any of those contrasts, at its variance."""
    named = run.glossary.labelled(contrasts).itertuples()
    titles = {row.Index: f"{row.predictor} against {row.baseline}, on {row.label}" for row in named}
    contrast, holder = numbered_menu("Contrast", titles), widgets.VBox()

    def show() -> None:
        holder.children = [_sliders(run, contrasts.loc[contrast.value], titles[contrast.value])]

    follow(show, contrast)
    return Panel("power", contrast, holder)


def _sliders(run: Results, contrast: pd.Series, title: str) -> Panel:
    """They start from the run's own size, seeds and margin."""
    (row, scales), unit = seed_scales(run, contrast), getattr(run.kind, "unit", "cases")
    settled, margin = {"continuous_update": False}, row["margin"]
    cases = widgets.IntSlider(row["n"], 2, row["n"], description=unit.capitalize(), **settled)
    runs = run.manifest["parameters"].get("runs", 1)
    seeds = widgets.IntSlider(runs, min(scales), max(scales), description="Seeds", **settled)
    effect = widgets.BoundedFloatText(
        margin, min=margin / 50, max=1e9, step=margin / 50, description="Effect"
    )
    reading, picture = widgets.HTML(), widgets.Image(format="png")

    def draw() -> None:
        scale, size = scales[seeds.value], effect.value
        needed = sample_size(row, size, scale)
        sd = sd_at_least(scale * row["sd"], size, np.nan_to_num(row["reach"]))
        cases.max = max(2 * needed, cases.value)
        sizes = np.unique(np.r_[np.geomspace(2, cases.max, 30).astype(int), cases.value])
        powers = {n: stats.power(size, n, sd, row["alpha"]) for n in sizes}
        answer = f"Detecting a difference of {size:g} takes a sample size of {needed:,} {unit}."
        with panels(f"Power to detect a difference of {size:g}") as (figure, (ax,)):
            figure.set_size_inches(5.4, 3.2)
            ax.semilogx(sizes, [*powers.values()], color=PALETTE[0])
            ax.plot(cases.value, powers[cases.value], "o", color=PALETTE[3], markersize=10)
            ax.axhline(0.8, color="black", linewidth=1)
            ax.set(ylim=(0, 1), xlabel=unit, ylabel="statistical power")
            ax.xaxis.set_major_formatter("{x:,.0f}")
            ax.yaxis.set_major_formatter("{x:.0%}")
        text = f"With {cases.value:,} {unit}, the statistical power is {powers[cases.value]:.0%}."
        reading.value = paragraphs_html([f"{answer} {text}"], title)
        picture.value = png(figure)

    follow(draw, cases, seeds, effect)
    controls = [cases, seeds, effect] if len(scales) > 1 else [cases, effect]
    return Panel("sliders", controls, reading, picture)


def _forecast_html(wording: Wording, model: str) -> str:
    """Each predictor's forecast, above any failures and the model's track record."""
    params = ReactionParams.parse({"model": model, "runs": 1}, "the forecast")
    sealed: Any = pipeline.seal(Plan(ReactionStudy(params, [wording], sealing=True)))
    info, table = ModelInfo(**sealed.model), forecast_table(as_table(sealed))
    record = record_lines(params.names, track_record(info))
    failed = [f"{row.predictor} failed: {row.error}" for row in sealed.predictions if row.error]
    glossary = Glossary(ReactionStudy.terms)
    lines = [model_line(info), *map(glossary.reworded, [*failed, *record])]
    return table_html(glossary.labelled(table)) + paragraphs_html(lines)


def forecast_form(model: str = "auto") -> widgets.VBox:
    """A form for an announcement, whose reaction the default predictors forecast on that model."""
    title = widgets.Text(description="Title", layout=WIDE)
    text = widgets.Textarea(description="Text", rows=5, layout=WIDE)
    audience = widgets.Text("The general public", description="Audience", layout=WIDE)
    status, result = widgets.HTML(), widgets.HTML()

    def on_press() -> str:
        if not text.value.strip():
            return "Paste the announcement under Text first."
        fields = {"title": title.value, "stimulus": text.value, "audience": audience.value}
        result.value = _forecast_html(Wording(id="yours", **fields), model)
        return "To put a forecast on record, seal it with the command: simkit forecast"

    pressed = button("Forecast", on_press, status)
    return Panel("forecast", title, text, audience, pressed, status, result)
