"""A study that takes no time, and ways to damage what it saves."""

import json
from pathlib import Path

import nbformat
from nbformat import v4

import simkit
from simkit.commands.cli import main

WORDS = "each case has an id a stimulus and some truth".split()  # noqa: SIM905


class Lengths(simkit.Study):
    metrics = [simkit.Metric("miss", "lower", lambda guess, truth: abs(guess - truth))]

    def load_cases(self):
        return [simkit.Item(f"c{i}", word, len(word)) for i, word in enumerate(WORDS)]


def four(word, context):
    return 4


def noisy(word, context):
    return len(word) + context.rng.normal()


def asking(word, context):
    return len(context.model.write(f"How long is '{word}'?")) % 9


def lengths(rival=noisy, **parameters):
    """Ten cases, on which `rival` against `four` is the primary contrast."""
    listed = [four, {"use": rival, "name": "rival"}]
    return simkit.run(Lengths, predictors=listed, primary=("rival", "miss"), **parameters)


def files_of(folder):
    """By name, the bytes of each file that is directly in that folder."""
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}


def edit_manifest(folder, **changes):
    file = Path(folder, "manifest.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def cut_short(file):
    """Drops the last line, which leaves a table that still parses."""
    Path(file).write_text("".join(Path(file).read_text().splitlines(keepends=True)[:-1]))


def write_notebook(*sources):
    """Writes `tiny.ipynb` with the parameter `size`, and returns the arguments that run it."""
    cells = [v4.new_code_cell("size = 0", metadata={"tags": ["parameters"]})]
    nbformat.write(v4.new_notebook(cells=[*cells, *map(v4.new_code_cell, sources)]), "tiny.ipynb")
    Path("tiny.yaml").write_text("size: 1\n")
    return ["run", "tiny.yaml", "--notebook", "tiny.ipynb", "--out", "out"]


def command(capsys, *arguments):
    """The exit status of `simkit` in this process, and all that it printed."""
    status = main(list(map(str, arguments)))
    return status, "".join(capsys.readouterr())
