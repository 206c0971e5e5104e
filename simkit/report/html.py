"""A finished notebook as one HTML file that needs nothing else."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbconvert import HTMLExporter

from simkit.llm.names import is_automatic
from simkit.report.methods import methods

WIDGET = "application/vnd.jupyter.widget-view+json"


def render_report(notebook: Path, manifest: Mapping[str, Any]) -> str:
    """The report's HTML, with code folded. Widgets are left out, for they would be dead."""
    content = nbformat.read(notebook, as_version=4)
    for cell in content.cells:
        if "outputs" in cell:
            cell.outputs = [out for out in cell.outputs if WIDGET not in out.get("data", {})]
    first = next((cell.source for cell in content.cells if cell.cell_type == "markdown"), "")
    exporter = HTMLExporter(
        template_name="basic",
        template_file="report.html.j2",
        extra_template_paths=[str(Path(__file__).parent)],
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    title = first.partition("\n")[0].lstrip("# ") or notebook.stem
    resources: dict[str, Any] = {"title": title}
    if manifest:
        resources |= {"methods": methods(manifest), "recipe": _recipe(manifest)}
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
