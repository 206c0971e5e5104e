"""Notebook output in which text from users and models stays text."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

import pandas as pd
from IPython.display import HTML, DisplayHandle, display
from matplotlib.figure import Figure

from simkit.report.plots import png
from simkit.report.sentences import number

# Without these classes, JupyterLab would typeset whatever lies between two dollar signs.
_PLAIN = "tex2jax_ignore mathjax_ignore"
_CELL = "text-align:left;vertical-align:top;white-space:pre-line"


def plain_html(inner: str, style: str = "line-height:1.45", name: str = "") -> str:
    return f'<div class="{_PLAIN} {name}" style="{style}">{inner}</div>'


def _items(lines: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f"<ul>{items}</ul>" if items else ""


def paragraphs_html(paragraphs: Iterable[str], heading: str = "") -> str:
    title = f"<h4>{escape(heading)}</h4>" if heading else ""
    return plain_html(title + "".join(f"<p>{escape(text)}</p>" for text in paragraphs))


def table_html(table: pd.DataFrame) -> str:
    """A table without its index. Fractions get three places, and missing values n/a."""

    def cells(tag: str, values: Iterable[object]) -> str:
        texts = (number(v) if isinstance(v, float) else "n/a" if v is pd.NA else v for v in values)
        return "".join(f'<{tag} style="{_CELL}">{escape(str(text))}</{tag}>' for text in texts)

    head = cells("th", table.columns)
    body = "".join(f"<tr>{cells('td', row)}</tr>" for row in table.itertuples(index=False))
    inner = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return plain_html(inner, "overflow-x:auto;line-height:1.45", "jp-RenderedHTMLCommon")


def say(*paragraphs: str, heading: str = "") -> None:
    """Shows sentences that were computed."""
    display(HTML(paragraphs_html(paragraphs, heading)))


def show(table: pd.DataFrame, if_empty: str = "None.") -> None:
    display(HTML(paragraphs_html([if_empty]) if table.empty else table_html(table)))


def figure_html(figure: Figure) -> str:
    data = base64.b64encode(png(figure)).decode()
    title = escape(figure.get_suptitle())
    return f'<img alt="{title}" style="max-width:100%" src="data:image/png;base64,{data}">'


def verdict_html(heading: str, lines: Sequence[str], cautions: Sequence[str] = ()) -> str:
    """The verdict, with its first line largest, and the cautions below that."""
    inner = (
        f'<p style="font-size:0.85em;opacity:0.75">{escape(heading)}</p>'
        + "".join(
            f'<p style="font-size:1.15em"><strong>{escape(t)}</strong></p>' for t in lines[:1]
        )
        + "".join(f"<p>⚠ {escape(text)}</p>" for text in cautions)
        + _items(lines[1:])
    )
    style = "border-left:5px solid #0173b2;background:#0173b214;padding:0.4em 1.2em"
    return plain_html(inner, style, "verdict")


class VerdictBox:
    """Holds a place at the top of a notebook for the verdict that its last cells compute."""

    def __init__(self) -> None:
        self._handle = DisplayHandle()
        self._handle.display(HTML("<p><em>The verdict appears here when the run ends.</em></p>"))

    def fill(self, heading: str, lines: Sequence[str], cautions: Sequence[str] = ()) -> list[str]:
        """Shows the verdict. Returns all the lines, for the manifest."""
        self._handle.update(HTML(verdict_html(heading, lines, cautions)))
        return [heading, lines[0], *cautions, *lines[1:]]
