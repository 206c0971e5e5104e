"""Which cells of a finished notebook go into its report, and in what form."""

import re
from collections.abc import Sequence
from typing import Any

from simkit.report.display import ABSENT, picture_html
from simkit.report.figures import LAYOUTS

WIDGET = "application/vnd.jupyter.widget-view+json"
_HEADING = re.compile(r"(#{2,3}) +(.*)")
_ABSENT = re.compile(rf'<div class="[^">]* {ABSENT}"[^>]*><p>(.*)</p></div>', re.S)


def for_a_page(outputs: Sequence[Any]) -> list[Any]:
    """The outputs without widgets, which would be dead, and with both layouts of each plot."""
    kept = [output for output in outputs if WIDGET not in output.get("data", {})]
    for output in kept:
        if layouts := output.get("data", {}).get(LAYOUTS):
            wide = layouts["wide"] | {"png": output["data"]["image/png"].strip()}
            output["data"] = {"text/html": picture_html(layouts["title"], wide, layouts["narrow"])}
    return kept


def without_absent(cells: Sequence[Any]) -> tuple[list[Any], list[tuple[str, str]]]:
    """The cells without the passages that had nothing to show.

    A passage is a Markdown cell with the code cells after it.

    Returns:
        The cells that are left, and for each passage that went, its heading and its reason in HTML.
    """
    passages: list[list[Any]] = []
    for cell in cells:
        if cell.cell_type == "markdown" or not passages:
            passages.append([])
        passages[-1].append(cell)
    kept, missing, title = [], [], ""
    for first, *code in passages:
        heading = _HEADING.match(first.source) if first.cell_type == "markdown" else None
        title = heading[2] if heading else title
        shown = (out.get("data", {}) for cell in code for out in cell.get("outputs", []))
        reasons = [_ABSENT.fullmatch(data.get("text/html", "")) for data in shown]
        if not reasons or not all(reasons):
            kept += [first, *code]
            continue
        missing.append((title, " ".join(reason[1] for reason in reasons if reason)))
        if heading:  # later passages may still belong under it
            first.source = heading[0]
            kept.append(first)
    return _without_bare_headings(kept), missing


def _without_bare_headings(cells: Sequence[Any]) -> list[Any]:
    """A heading is bare if the next thing is one of its own level or higher, or the end."""
    kept: list[Any] = []
    next_level = 2
    for cell in reversed(cells):
        heading = _HEADING.match(cell.source) if cell.cell_type == "markdown" else None
        if heading and heading[0] == cell.source.strip() and next_level <= len(heading[1]):
            continue
        next_level = len(heading[1]) if heading else 4
        kept.append(cell)
    return kept[::-1]
