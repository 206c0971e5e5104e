"""Writes cases/threads: the scores and tree shapes of real threads, without their text.

Usage: simkit fetch reddit hackernews && python scripts/store_threads.py [--detoxify]
"""

import sys
from pathlib import Path

from simkit.io.cases import load_cases
from simkit.io.datasets import require_dataset
from simkit.io.files import write_text
from simkit.io.threads import load_threads
from simkit.io.threads.native import write_shapes
from simkit.studies.threads.data import STORED_SIZES, in_drawn_order
from simkit.studies.threads.metrics import Instruments, score_threads, with_traits

CASES = Path(__file__).parents[1] / "cases"
FLAIRS = {"Question | Help", "Discussion", "Resources", "New Model", "News"}
MIN_COMMENTS = 5
HACKERNEWS_TRAINING = 100


def main() -> None:
    named = {case.id for folder in (CASES, CASES / "dev") for case in load_cases(folder)}
    reddit, news = (load_threads(require_dataset(name)) for name in ("reddit", "hackernews"))
    large = [t for t in in_drawn_order([*reddit, *news]) if len(t.comments) >= MIN_COMMENTS]
    behind_cases = {t.id for t in large if f"{t.platform}-{t.id}" in named}
    scored = [t for t in large if t.topic in FLAIRS or t.id in behind_cases]
    training = [t for t in large if t.platform == "hackernews" and t.split == "train"]
    training = [t for t in training[:HACKERNEWS_TRAINING] if t.id not in behind_cases]

    instruments = Instruments(leave_out=[] if "--detoxify" in sys.argv else ["detoxify"])
    # All the cuts of a thread are scored together, so that its comments are encoded once.
    cuts = {"reddit": None} | {f"profiles-{size}": size for size in STORED_SIZES}
    scores = score_threads(
        (t.earliest(size) for t in scored for size in cuts.values()), instruments
    )
    about = {key: [getattr(t, key) for t in scored] for key in ("platform", "topic", "split")}
    for at, name in enumerate(cuts):
        table = scores.iloc[at :: len(cuts)].assign(**about)
        table = table[table["platform"] == "reddit"] if name == "reddit" else table
        text = table.sort_index().to_csv(float_format="%.10g", lineterminator="\n")
        write_text(CASES / "threads" / f"{name}.csv.gz", text)
        print(f"{name}: {len(table)} threads", flush=True)
    write_shapes(with_traits([*scored, *training]), CASES / "threads" / "shapes.jsonl.gz")


if __name__ == "__main__":
    main()
