"""`simkit score`: thread metrics."""

import argparse
import sys

from simkit.core.folders import check_writable
from simkit.errors import InputError
from simkit.io.datasets import locate
from simkit.io.tables import require_csv, write_table
from simkit.studies.threads.scoring import Scoring


def score(arguments: argparse.Namespace) -> int:
    threads, against = locate(arguments.threads), arguments.against and locate(arguments.against)
    if out := arguments.out:
        if out.resolve() in [path.resolve() for path in (threads, against) if path]:
            raise InputError(f"--out: {out} is one of the inputs. Name another file.")
        require_csv(out)
        check_writable(out.parent)
    scoring = Scoring(
        arguments.instruments,
        arguments.metrics,
        arguments.leave_out,
        arguments.comments,
        arguments.min_comments,
        paired=not arguments.unpaired,
        predictor=arguments.predictor,
    )
    table = scoring.gaps(threads, against) if against else scoring.scores(threads)
    print(*scoring.notes, sep="\n", file=sys.stderr)
    if out:
        write_table(table, out)
    if against:
        table = table[["metric", "cliffs_delta", "low", "high", "verdict", "n", "threads_needed"]]
        table = table.astype({"threads_needed": "string"}).fillna({"threads_needed": ""})
    if against or not out:
        print(table.to_string(index=False, float_format="{:.3f}".format, na_rep="n/a"))
    return 0
