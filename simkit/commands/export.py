"""`simkit export`: a run's table as CSV, Markdown or LaTeX."""

import argparse
import sys

import simkit.api  # noqa: F401  (the studies declare the labels of their metrics)
from simkit.core.run import Run
from simkit.errors import InputError
from simkit.io.files import write_text
from simkit.io.tables import write_table
from simkit.report.export import FORMS, for_readers


def export(arguments: argparse.Namespace) -> int:
    run, out = Run.read(arguments.run), arguments.out
    table = for_readers(run.table(arguments.table))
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
    for caution in run.cautions:
        print(f"Caution: {caution}", file=sys.stderr)
    return 0
