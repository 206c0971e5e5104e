"""Times `simkit.evaluate` on 100 questions, for 5,000 people and for ten times as many.

    python benchmarks/evaluate.py

People are matched and have a profile, so every check runs. Each size has a process of its own.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import simkit

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.panels import survey


def measure(people: int, blanks: float) -> tuple[float, float]:
    """Seconds from two CSV files to a verdict, and the process's peak memory in GB."""
    rng = np.random.default_rng(0)
    human = survey(people, 0, 99).assign(age=rng.integers(18, 80, people))
    asked = human.filter(regex="^q")
    human[asked.columns] = asked.mask(rng.random(asked.shape) < blanks).astype("Int64")
    with tempfile.TemporaryDirectory() as folder:
        human.to_csv(real := f"{folder}/human.csv", index=False)
        survey(people, 1, 99, like=0).to_csv(made := f"{folder}/synthetic.csv", index=False)
        start = time.perf_counter()
        run = simkit.evaluate(real, made, id="person", profile=["side", "age"])
        assert len(run.table("questions")) == 100
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return time.perf_counter() - start, peak / 1e9


if __name__ == "__main__":
    print("| people | blank answers | seconds | against the first | peak GB |\n" + "|--:" * 5 + "|")
    first = None
    for people, blanks in [(5000, 0), (50_000, 0), (5000, 0.05)]:
        with ProcessPoolExecutor(1) as pool:
            seconds, peak = pool.submit(measure, people, blanks).result()
        first = first or seconds
        print(
            f"| {people:,} | {blanks:.0%} | {seconds:.1f} | {seconds / first:.1f}× | {peak:.2f} |",
            flush=True,
        )
