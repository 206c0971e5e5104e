"""A scatter plot whose points can be clicked."""

import base64
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from simkit.explore.items import Points
from simkit.report.plots import GREY
from simkit.report.figures import panels
from simkit.report.figures import png


class Scatter(anywidget.AnyWidget):
    """matplotlib draws the axes, and the browser the points. `value` is the chosen case."""

    _esm = Path(__file__).with_name("scatter.js").read_text(encoding="utf-8")
    plot: Any = traitlets.Dict({"image": "", "description": "", "points": []}).tag(sync=True)
    value = traitlets.Unicode().tag(sync=True)

    def show(self, points: Points, predictor: str, titles: dict[str, str]) -> None:
        """Draws one predictor's points. Each shows its case's title under the pointer."""
        rows = points.rows[points.rows["predictor"] == predictor].dropna(subset=["x", "y"])
        title = predictor if len(rows) else f"{predictor} has nothing to plot here"
        with panels(title) as (figure, (ax,)):
            figure.set_size_inches(4.6, 4.2)
            ax.scatter(rows["x"], rows["y"], alpha=0)
            if points.same_scale:
                ends = [*ax.get_xlim(), *ax.get_ylim()]
                ax.set(xlim=(min(ends), max(ends)), ylim=(min(ends), max(ends)))
                ax.axline((0, 0), slope=1, color=GREY, lw=1)
            ax.set(xlabel=points.xlabel, ylabel=points.ylabel)
            ax.locator_params(nbins=5)
            image = base64.b64encode(png(figure)).decode()
            to_figure = ax.transData + figure.transFigure.inverted()
            places = to_figure.transform(rows[["x", "y"]].to_numpy(float))
        tips = rows["case"].map(titles)
        if "detail" in rows:
            tips = [f"{tip}: {detail}" for tip, detail in zip(tips, rows["detail"], strict=True)]
        self.plot = {
            "image": f"data:image/png;base64,{image}",
            "description": f"{predictor}: {points.ylabel} against {points.xlabel}",
            "points": list(zip(*places.T.tolist(), rows["case"], tips, strict=True)),
        }
