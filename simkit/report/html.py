"""A finished notebook or run as one HTML file that needs nothing else."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import nbformat
import yaml
from bs4 import BeautifulSoup, Tag

from simkit.llm.names import is_automatic
from simkit.report.display import (
    ABSENT,
    HINT,
    RUN,
    figure_html,
    list_html,
    picture_html,
    table_html,
)
from simkit.report.figures import LAYOUTS
from simkit.report.tables import chance_table, contrast_table, cost_table, summary_table

# The letters that fit across each screen. A table that needs more gets a card for each row.
PHONE_LETTERS, LAPTOP_LETTERS = 44, 125
SHORT_TEXT = 40

_HERE = Path(__file__).parent
TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(_HERE), autoescape=True)


def render_report(notebook: Path, manifest: Mapping[str, Any]) -> str:
    """The report of an executed notebook, with its code folded.

    Without a `manifest`, its methods and parameters are those of the first run that it shows.
    """
    from nbconvert import HTMLExporter  # it is slow to import

    content = nbformat.read(notebook, as_version=4)
    for cell in (cell for cell in content.cells if "outputs" in cell):
        for output in cell.outputs:
            manifest = manifest or json.loads(json.dumps(output.get("data", {}).get(RUN, {})))
        cell.outputs = for_a_page(cell.outputs)
    content.cells, missing = without_absent(content.cells)
    exporter = HTMLExporter(
        template_name="basic",
        template_file="cells.html.j2",
        extra_template_paths=[str(_HERE)],
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    return render_page(exporter.from_notebook_node(content)[0], notebook.stem, manifest, missing)


def render_run(run: Any) -> str:
    """The report of a `Run` that no notebook made: its verdict, plots and tables."""
    glossary = run.glossary

    def shown(name: str, for_reading: Callable[[Any], Any]) -> Any:
        return for_reading(glossary.labelled(run.table(name))) if name in run.table_names else None

    causes = glossary.labelled(run.failures).value_counts(["predictor", "cause"])
    sections = {
        "The predictors": glossary.predictor_table(),
        "The metrics": glossary.metric_table(),
        "The main plot": run.plot(),
        "Scores, with 95% confidence intervals": summary_table(glossary.labelled(run.summary)),
        "Who beats chance?": shown("chance", chance_table),
        "Differences from the baseline": contrast_table(
            glossary.labelled(run.contrasts), getattr(run.kind, "unit", "cases")
        ),
        "Cost of one trial": shown("costs", cost_table),
        "Skill against cost": run.plot_costs(),
        "Failed trials": causes.head(20).reset_index(name="trials"),
    }
    body = run._repr_html_() + list_html(map(glossary.reworded, run.manifest["lines"]), "findings")
    body += "".join(
        f"<h2>{heading}</h2>{table_html(part) if hasattr(part, 'empty') else figure_html(part)}"
        for heading, part in sections.items()
        if part is not None and not getattr(part, "empty", False)
    )
    return render_page(body, run.notebook, run.manifest)


def render_page(
    body: str,
    name: str,
    manifest: Mapping[str, Any] | None = None,
    missing: Sequence[tuple[str, str]] = (),
) -> str:
    """A whole page: the question, the verdict, the contents, and then the rest of the body.

    Args:
        body: HTML, in which a verdict's box may stand anywhere.
        name: The title, if the body has neither a question nor a first heading.
        manifest: That of the run, for its methods and its parameters.
        missing: The heading of each section that was left out, with its reason in HTML.
    """
    soup = BeautifulSoup(body, "html.parser")
    titles = [soup.select_one(".verdict .question"), soup.find("h1")]
    title = next((each.get_text() for each in titles if each), name)
    for each in filter(None, [*titles, *soup.select(f".{HINT}")]):
        each.decompose()
    for heading in soup.select(".cautions > h4, .findings > h4"):
        heading.name = "h2"
    for table in soup.find_all("table"):
        _make_responsive(table)
    verdict = soup.select_one(".verdict")
    # The cells that only set the run up would stand between the verdict and what it rests on.
    set_up = verdict.find_all_previous("details", class_="code")[::-1] if verdict else []
    contents = {}
    for at, heading in enumerate(soup.find_all("h2"), 1):
        heading["id"] = f"section-{at}"
        contents[heading["id"]] = heading.get_text()
    cautions = soup.select_one(".cautions")
    return TEMPLATES.get_template("report.html.j2").render(
        title=title,
        verdict=verdict and verdict.extract(),
        cautions=cautions and cautions.extract(),
        set_up=[each.extract() for each in set_up],
        contents=contents,
        body=soup,
        missing=missing,
        methods=manifest and manifest.get("methods"),
        recipe=manifest and _recipe(manifest),
    )


def _make_responsive(table: Tag) -> None:
    """Marks a table that cannot fit, and gives each cell the heading that its card will show."""
    headings = [cell.get_text() for cell in table.select("thead tr:first-child > *")]
    needed = [0] * len(headings)
    for row in table.find_all("tr"):
        for at, cell in enumerate(row.find_all(["td", "th"])[: len(headings)]):
            spans = {name: value for name, value in cell.attrs.items() if "span" in name}
            cell.attrs = {"data-label": headings[at], **spans}
            letters = max(map(len, re.split("[ \n]", text := cell.get_text())))
            if len(text) > SHORT_TEXT:  # it may break anywhere, but needs room to be read
                cell["class"], letters = "prose", 22
            needed[at] = max(needed[at], letters + 3)
    if sum(needed) > PHONE_LETTERS:
        table["class"] = "cards" if sum(needed) > LAPTOP_LETTERS else "wide"


def _recipe(manifest: Mapping[str, Any]) -> dict[str, Any]:
    parameters = {k: v for k, v in manifest["parameters"].items() if k != "output_dir"}
    if is_automatic(parameters.get("model")) and manifest.get("model", {}).get("digest"):
        parameters["model"] = manifest["model"]["name"]
    return {
        **manifest.get("recipe", {}),
        "notebook": manifest["notebook"],
        "finished": manifest["finished"],
        "packages": ", ".join(f"{name} {v}" for name, v in manifest["packages"].items()),
        "params": yaml.safe_dump(parameters, sort_keys=False, default_flow_style=None),
    }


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
