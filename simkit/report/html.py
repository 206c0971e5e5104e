"""A finished notebook or run as one HTML file that needs nothing else."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbconvert import HTMLExporter
from nbformat import v4

from simkit.llm.names import is_automatic
from simkit.report.display import figure_html, table_html
from simkit.report.tables import contrast_table, cost_table, summary_table

WIDGET = "application/vnd.jupyter.widget-view+json"


def render_report(notebook: Path, manifest: Mapping[str, Any]) -> str:
    """The report's HTML, with code folded. Widgets are left out, for they would be dead."""
    content = nbformat.read(notebook, as_version=4)
    for cell in content.cells:
        if "outputs" in cell:
            cell.outputs = [out for out in cell.outputs if WIDGET not in out.get("data", {})]
    return _render(content, manifest, notebook.stem)


def render_run(run: Any) -> str:
    """The report of a `Run` that no notebook made: its verdict, main plot and tables."""
    causes = run.failures.value_counts(["predictor", "cause"])
    sections = {
        "Scores, with 95% confidence intervals": summary_table(run.summary),
        "Differences from the baseline": contrast_table(run.contrasts, run.kind.unit),
        "Cost of one trial": cost_table(run.costs) if "costs" in run.table_names else (),
        "Failed trials": causes.head(20).reset_index(name="trials"),
    }
    body = run._repr_html_() + "".join(
        f"<h2>{heading}</h2>{table_html(table)}"
        for heading, table in sections.items()
        if len(table)
    )
    if figure := run.plot_costs():
        body += f"<h2>Skill against cost</h2>{figure_html(figure)}"
    shown = v4.new_output("display_data", {"text/html": body})
    cell = v4.new_code_cell(outputs=[shown], metadata={"tags": ["no-code"]})
    title = v4.new_markdown_cell(f"# {escape(run.manifest['question'], quote=False)}")
    return _render(v4.new_notebook(cells=[title, cell]), run.manifest, run.notebook)


def _render(content: Any, manifest: Mapping[str, Any], name: str) -> str:
    first = next((cell.source for cell in content.cells if cell.cell_type == "markdown"), "")
    exporter = HTMLExporter(
        template_name="basic",
        template_file="report.html.j2",
        extra_template_paths=[str(Path(__file__).parent)],
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    title = first.partition("\n")[0].lstrip("# ") or name
    resources: dict[str, Any] = {"title": title}
    if manifest:
        resources |= {"methods": manifest.get("methods"), "recipe": _recipe(manifest)}
    return exporter.from_notebook_node(content, resources)[0]


def _recipe(manifest: Mapping[str, Any]) -> dict[str, str]:
    parameters = {k: v for k, v in manifest["parameters"].items() if k != "output_dir"}
    if is_automatic(parameters.get("model")) and manifest.get("model", {}).get("digest"):
        parameters["model"] = manifest["model"]["name"]
    return {
        "notebook": manifest["notebook"],
        "finished": manifest["finished"],
        "packages": ", ".join(f"{name} {v}" for name, v in manifest["packages"].items()),
        "params": yaml.safe_dump(parameters, sort_keys=False, default_flow_style=None),
    }
