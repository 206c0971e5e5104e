"""`simkit check`."""

import argparse
import sys

from simkit.commands.checking import check_path


def check(arguments: argparse.Namespace) -> int:
    status = 0
    for path in arguments.paths:
        good, problems = check_path(path)
        if problems:
            print(*problems, sep="\n", file=sys.stderr)
            status = 1
        else:
            print(f"{path}: ok ({', '.join(good)})")
    return status
