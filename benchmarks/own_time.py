"""simkit's own CPU time on large runs, where no model's time hides it.

    python benchmarks/own_time.py [--against FOLDER] [--scale 1] [ROW ...]

FOLDER holds another version of the package, such as `git archive COMMIT simkit` gives. Each figure
comes from a process of its own, on an empty cache, and leaves out the imports and the server.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from loopback import serving

ROOT = Path(__file__).parents[1]
TWIN_2K = "published-twin2k-wave4", "people-profiles"
sys.path.append(str(ROOT / "tests"))


def polls(count):
    agree = np.random.default_rng(0).integers(10, 190, count)
    questions = [f"Proposal {at} should pass in ward {at % 37}." for at in range(count)]
    split = np.where(np.arange(count) % 10, "test", "dev")
    votes = {"agree": agree, "disagree": 200 - agree}
    return pd.DataFrame({"question": questions, **votes, "n": 200, "split": split})


def trials(simkit, count):
    """Two predictors that each ask once, with five seeds. No two requests are alike."""

    def ask(question, context):
        return context.model.choose(f"{context.rng.random()} {question.text}", question.options)

    def ask_kindly(question, context):
        return context.model.choose(
            f"{context.rng.random()} Please: {question.text}", question.options
        )

    cases = polls(count // 10).assign(split="test")
    lineup = {"predictors": [ask, ask_kindly], "baseline": "ask", "primary": None}
    simkit.run("polls", cases=cases, model="openai/tiny", runs=5, **lineup)


def items(simkit, count):
    lineup = ["uniform", "base_rate", "text_regression"]
    simkit.run("polls", cases=polls(count), predictors=lineup, baseline="uniform")


def panels(simkit, count):
    from support.panels import survey

    made = {f"panel{at}": survey(count, at + 1, 59, like=0) for at in range(13)}
    simkit.evaluate(survey(count, 0, 59), made, id="person", profile=["side"])


def twins(simkit, count):
    """The four published panels that have everyone, in turn. People saw only their own arms."""
    table, profiles = map(pd.read_csv, os.environ["TWIN_2K"].split(os.pathsep))
    sources = {name: rows.drop(columns="source") for name, rows in table.groupby("source")}
    traits = profiles.iloc[:, :13].rename(columns={"person": "TWIN_ID"})
    human = sources.pop("human").merge(traits).head(count)
    whole = [rows for rows in sources.values() if len(rows) == len(traits)]
    made = {f"panel{at}": whole[at % len(whole)] for at in range(13)}
    simkit.evaluate(human, made, id="TWIN_ID", profile=list(traits.columns[1:]))


ROWS = {
    "few": (trials, 2000, "trials against an instant server"),
    "trials": (trials, 20_000, "trials against an instant server"),
    "items": (items, 5000, "poll items with no model"),
    "panels": (panels, 2058, "people in each of 13 panels, on 60 questions"),
    "twins": (twins, 2058, "people of Twin-2K in 13 panels, on 123 questions and by 12 traits"),
}


def measure(row, count):
    import simkit.api

    start = time.process_time()
    ROWS[row][0](simkit, count)
    print(time.process_time() - start)


def seconds(row, count, package, url):
    with tempfile.TemporaryDirectory() as folder:
        settings = {"PYTHONPATH": str(package), "SIMKIT_CACHE": folder, "OMP_NUM_THREADS": "1"}
        environment = os.environ | settings | {"OPENAI_BASE_URL": f"{url}/v1"}
        command = [sys.executable, __file__, "--measure", str(count), row]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return float(done.stdout) if not done.returncode else sys.exit(done.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--against", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="a factor for every size")
    parser.add_argument("--measure", type=int, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        return measure(given.rows[0], given.measure)
    url = serving(0)
    for row in given.rows or ROWS:
        if row == "twins":
            from simkit import fetch

            os.environ["TWIN_2K"] = os.pathsep.join(str(fetch(name)) for name in TWIN_2K)
        count = round(ROWS[row][1] * given.scale)
        ours = seconds(row, count, ROOT, url)
        line = f"{count:,} {ROWS[row][2]}: {ours:.1f} s"
        if given.against:
            theirs = seconds(row, count, given.against.absolute(), url)
            line += f", against {theirs:.1f} s ({ours / theirs:.2f})"
        print(line, flush=True)
    return None


if __name__ == "__main__":
    main()
