"""Runs the evidence notebooks, and saves each with its output and as a report beside it.

They fetch their own data. Name some, as in `render_evidence.py hewitt`, to run only those.
"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from simkit.report.figures import LAYOUTS
from simkit.report.html import WIDGET, render_report

if __name__ == "__main__":
    for file in sorted(Path(__file__).parents[1].glob("notebooks/evidence/*.ipynb")):
        if sys.argv[1:] and file.stem not in sys.argv[1:]:
            continue
        notebook = nbformat.read(file, 4)
        NotebookClient(notebook, record_timing=False, store_widget_state=False).execute()
        notebook.metadata.pop("widgets", None)
        nbformat.write(notebook, file)
        file.with_suffix(".html").write_text(render_report(file, {}), encoding="utf-8")
        for cell in (cell for cell in notebook.cells if "outputs" in cell):
            cell.outputs = [out for out in cell.outputs if WIDGET not in out.get("data", {})]
            for output in cell.outputs:  # only the report needs a plot's narrow layout
                output.get("data", {}).pop(LAYOUTS, None)
        nbformat.write(notebook, file)
