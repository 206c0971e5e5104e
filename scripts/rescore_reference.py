"""Scores the stored predictions of reference runs again, and rewrites their tables and reports.

    python scripts/rescore_reference.py outputs/reference/people ...

Run it after a change to a metric, a statistic or a notebook. It calls no predictor.
"""

import re
import sys
import tempfile
from pathlib import Path

import nbformat

from simkit import load_run
from simkit.commands.cli import main
from simkit.settings import bundled


def rescore(folder: str) -> int:
    name = f"{load_run(folder).notebook}.ipynb"
    notebook = nbformat.read(bundled(f"notebooks/{name}"), 4)
    for cell in notebook.cells:
        again = f'run = simkit.rescore("{folder}", output_dir=output_dir)'
        cell.source = re.sub(r"run = simkit\.run\(.*\)", again, cell.source)
    with tempfile.TemporaryDirectory() as scratch:
        nbformat.write(notebook, changed := Path(scratch, name))
        return main(["run", f"{folder}/manifest.json", "--notebook", str(changed), "--out", folder])


if __name__ == "__main__":
    sys.exit(max(map(rescore, sys.argv[1:])))
