"""The leaderboard notebook's cells, run in this process."""

from types import SimpleNamespace

import nbformat

from support.inputs import ROOT


def leaderboard(**parameters):
    """The notebook's variables, once it has run with those parameters."""
    variables = {}
    for cell in nbformat.read(ROOT / "notebooks/leaderboard.ipynb", 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, variables)
        if "parameters" in cell.metadata.get("tags", []):
            variables |= parameters
    return SimpleNamespace(**variables)
