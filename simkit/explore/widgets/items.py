"""From a point on a plot to its case, each predictor's answer, and the prompts."""

import ipywidgets as widgets

from simkit.core.checks import CALIBRATED
from simkit.explore.items import Items
from simkit.explore.widgets.calls import CallReader
from simkit.explore.widgets.parts import COLUMN, Panel, follow, menu, numbered_menu, say
from simkit.explore.widgets.scatter import Scatter
from simkit.report.display import paragraphs_html, table_html
from simkit.report.sentences import label

HOW = "Click a point, or use the menu. Where points lie on one another, click again for the next."


def item_browser(items: Items) -> Panel:
    """One predictor's points, beside the chosen case and above that predictor's calls on it."""
    names = [name for points in items.plots.values() for name in points.rows["predictor"]]
    predictor, plot = menu("Predictor", names), menu("Plot", items.plots)
    case = numbered_menu(items.unit, items.titles)
    scatter = Scatter()
    # A table that is too wide to stand beside the plot moves below it.
    about = widgets.HTML(layout=COLUMN | {"min_width": "auto", "max_width": "100%"})
    heading = widgets.HTML()
    calls = CallReader(items.no_calls)
    _start_on_leading_contrast(items, predictor, plot)

    def draw_plot() -> None:
        scatter.show(items.plots[plot.value], predictor.value, items.titles)

    def draw_case() -> None:
        trials = items.trials.get(case.value, [])
        tables = (items.answers(case.value), items.scored(case.value))
        about.value = (
            paragraphs_html(items.about(case.value), items.titles[case.value])
            + "".join(table_html(table) for table in tables if len(table))
            + paragraphs_html(f"{t.predictor} failed: {t.error}" for t in trials if t.error)
        )

    def draw_calls() -> None:
        # A calibrated twin reworks the answers of its predictor, and asks nothing itself.
        name = predictor.value.removeprefix(CALIBRATED)
        own = (trial for trial in items.trials.get(case.value, []) if trial.predictor == name)
        heading.value = paragraphs_html([], f"Model calls of {name}")
        calls.show([call for trial in own for call in trial.calls])

    widgets.link((case, "value"), (scatter, "value"))
    follow(draw_plot, predictor, plot)
    follow(draw_case, case)
    follow(draw_calls, case, predictor)
    menus = [predictor, plot, case] if len(items.plots) > 1 else [predictor, case]
    return Panel(
        "items",
        menus,
        say(HOW),
        [widgets.VBox([scatter], layout=COLUMN | {"max_width": "34em"}), about],
        heading,
        calls,
    )


def _start_on_leading_contrast(
    items: Items, predictor: widgets.Dropdown, plot: widgets.Dropdown
) -> None:
    contrasts = items.run.contrasts.sort_values("primary", ascending=False, kind="stable")
    for row in contrasts[contrasts["predictor"].isin(predictor.options)][:1].itertuples():
        predictor.value = row.predictor
        plot.value = label(row.metric) if label(row.metric) in plot.options else plot.value
