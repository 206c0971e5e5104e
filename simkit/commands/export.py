"""`simkit export`, of one table or of a bundle for a paper; `simkit replay`; `simkit report`."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from simkit import api
from simkit.bundle.bundles import read_contents
from simkit.commands.execute import gated_notebook
from simkit.commands.notebooks import Notebook
from simkit.core.folders import set_aside
from simkit.errors import InputError
from simkit.io.files import read_text, write_text
from simkit.io.tables import write_table
from simkit.report.export import FORMS, for_readers
from simkit.report.html import render_report

# In every report, and so in no page of the user's own.
MARK = b'<meta name="generator" content="simkit">'


def export(arguments: argparse.Namespace) -> int:
    if not arguments.bundle:
        _export_table(run := api.Run.read(arguments.run), arguments.table, arguments.out)
    elif arguments.out or arguments.table != "summary":
        raise InputError("--bundle: it holds every table. Leave out the table's name and --out.")
    else:
        folder = (run := api.load_run(arguments.run)).export(arguments.bundle)
        print(f"Bundle: {folder}")
        for need in read_contents(folder)["needs"]:
            print(f"It does not replay by itself. {need}", file=sys.stderr)
    for caution in run.cautions:
        print(f"Caution: {caution}", file=sys.stderr)
    return 0


def replay(arguments: argparse.Namespace) -> int:
    run = api.replay(arguments.bundle)
    print(run.overview.question, run.overview.answer, "The tables are the bundle's.", sep="\n")
    if arguments.out:
        print(f"Report: {run.save(arguments.out) / 'report.html'}")
    return 0


def report(arguments: argparse.Namespace) -> int:
    """Renders a notebook as it was last saved. None of its code runs."""
    notebook = Notebook.read(arguments.notebook).path
    if (out := arguments.out or notebook.with_suffix(".html")).suffix.lower() != ".html":
        raise InputError(f"--out: {out} should end in .html.")
    content = json.loads(read_text(notebook))
    if not (shown := [each for cell in content["cells"] for each in cell.get("outputs", ())]):
        raise InputError(f"{notebook}: it has no outputs. Run all its cells, and save it.")
    for error in (each for each in shown if "ename" in each):
        raise InputError(f"{notebook}: a cell raised {error['ename']}. Mend it, run it and save.")
    with tempfile.TemporaryDirectory() as scratch:
        write_text(gated := Path(scratch, notebook.name), gated_notebook(content))
        page = render_report(gated, {})
    if out.is_file() and MARK not in out.read_bytes():
        set_aside(out)
    write_text(out, page)
    print(f"Report: {out}")
    return 0


def _export_table(run: api.Run, name: str, out: Path | None) -> None:
    table = for_readers(run.table(name))
    suffix = out.suffix.lower() if out else ".md"
    if suffix not in (*FORMS, ".csv"):
        raise InputError(f"--out: {out} should end in .csv, .md or .tex.")
    if out and out.resolve().parent == run.path().resolve() and out.name in run.manifest["files"]:
        raise InputError(f"--out: {out} is one of the run's own files. Name another.")
    if not out:
        print(FORMS[suffix](table), end="")
    elif suffix == ".csv":
        write_table(table, out)
    else:
        write_text(out, FORMS[suffix](table))
