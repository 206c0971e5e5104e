"""`simkit export`, of one table or of a bundle for a paper, and `simkit replay`."""

import argparse
import sys
from pathlib import Path

from simkit import api
from simkit.api import Run
from simkit.bundle.bundles import read_contents
from simkit.errors import InputError
from simkit.io.files import write_text
from simkit.io.tables import write_table
from simkit.report.export import FORMS, for_readers


def export(arguments: argparse.Namespace) -> int:
    if not arguments.bundle:
        _export_table(run := Run.read(arguments.run), arguments.table, arguments.out)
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


def _export_table(run: Run, name: str, out: Path | None) -> None:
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
