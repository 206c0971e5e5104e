"""Runs the evidence notebooks, and saves them with their output. They fetch their own data."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

from simkit.report.html import WIDGET

if __name__ == "__main__":
    for file in sorted(Path(__file__).parents[1].glob("notebooks/evidence/*.ipynb")):
        notebook = nbformat.read(file, 4)
        NotebookClient(notebook, record_timing=False, store_widget_state=False).execute()
        notebook.metadata.pop("widgets", None)
        for cell in (cell for cell in notebook.cells if "outputs" in cell):
            cell.outputs = [out for out in cell.outputs if WIDGET not in out.get("data", {})]
        nbformat.write(notebook, file)
