"""`simkit check`."""

import argparse
import sys
from contextlib import nullcontext

from simkit.commands.checking import check_path
from simkit.core.predictors import importing_nothing


def check(arguments: argparse.Namespace) -> int:
    status = 0
    for path in arguments.paths:
        with nullcontext(list[str]()) if arguments.trust else importing_nothing() as passed_over:
            good, problems = check_path(path)
        if problems:
            print(*problems, sep="\n", file=sys.stderr)
            status = 1
        else:
            print(f"{path}: ok ({', '.join(good)})")
        if passed_over:
            names = ", ".join(dict.fromkeys(passed_over))
            print(f"{path}: not imported, and so not checked: {names}. --trust runs that code.")
    return status
