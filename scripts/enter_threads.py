"""Measures the large model's three sets of threads, and stores them for the evidence notebook.

Usage: simkit fetch reddit && python scripts/enter_threads.py FOLDER
FOLDER holds threads-plain.jsonl.gz, threads-varied.jsonl.gz and threads-with-plan.jsonl.gz.
"""

import re
import sys

import simkit
from simkit.core.run import PREDICTIONS
from simkit.io.threads import load_threads
from simkit.io.threads.records import WITHHELD

SETS, OUT = ("plain", "varied", "with-plan"), "outputs/reference/threads-large"
RUN = 8


def runs_of(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[^\W_]+", text.lower())
    return {tuple(words[at : at + RUN]) for at in range(len(words) - RUN + 1)}


if __name__ == "__main__":
    run = simkit.run(
        "threads",
        cases="reddit",
        n_cases=60,
        comments=12,
        predictors=[],
        predictions={name: f"{sys.argv[1]}/threads-{name}.jsonl.gz" for name in SETS},
        baseline="plain",
        primary=["with-plan", "written_metrics"],
        withhold_real_text=True,
    )
    # The study withholds what repeats the threads that it read. This model may recall others.
    comments = [c for row in run.records(PREDICTIONS) for c in row["prediction"]["comments"]]
    ours, shared = set().union(*(runs_of(comment["text"]) for comment in comments)), set()
    for thread in load_threads(simkit.fetch("reddit")):
        for text in (thread.opening, *(comment.text for comment in thread.comments)):
            shared |= ours & runs_of(text)
    for comment in (comment for comment in comments if shared & runs_of(comment["text"])):
        comment["text"] = WITHHELD
    run.save(OUT)
    print(sum(comment["text"] == WITHHELD for comment in comments), "comments are withheld.")
    print(run.table("auc").round(3).to_string())
