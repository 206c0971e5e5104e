"""`simkit evaluate`: the evaluate notebook, on tables named on the command line."""

import argparse
from pathlib import Path

from simkit.commands.notebooks import Job, find_notebook
from simkit.commands.run import run_one
from simkit.io.files import parse_yaml, stem_of
from simkit.io.records import field_name
from simkit.settings import resolve

FLAGS = ("id", "weight", "questions", "profile", "groups")


def evaluate(arguments: argparse.Namespace) -> int:
    given = {"human": arguments.human, "synthetic": arguments.synthetic}
    given |= {name: value for name in FLAGS if (value := getattr(arguments, name))}
    given |= {field_name(n): parse_yaml(value, f"-p {n}") for n, value in arguments.parameters}
    source = Path(arguments.human)
    job = Job(source, notebook := find_notebook(source, given, "evaluate"), given)
    if notebook.schema:
        notebook.schema.parse(given, "parameters").check()
    run_one(
        job, arguments.out or resolve("outputs/evaluate") / stem_of(Path(arguments.synthetic[0]))
    )
    return 0
