"""Time and peak memory of `simkit.survey`, on 20 questions against a loopback server.

python benchmarks/survey.py [PERSONAS ...]

Each size runs in a process of its own, with an empty cache. The server is in this one.
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.scripted import ScriptedServer

OPTIONS = ["Poor", "Fair", "Good", "Very good", "Excellent"]
QUESTIONS = [
    {"id": f"q{at}", "type": "scale", "text": f"How do you rate product {at}?", "options": OPTIONS}
    for at in range(20)
]


def measure(count: int, url: str) -> None:
    from simkit import survey

    personas = pd.DataFrame({"persona": [f"a customer with {n} orders" for n in range(count)]})
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(SIMKIT_CACHE=folder, OLLAMA_HOST=url)
        start, busy = time.monotonic(), time.process_time()
        answers = survey(QUESTIONS, personas, model="ollama/tiny", output_dir=f"{folder}/out")
        seconds, busy = time.monotonic() - start, time.process_time() - busy
    assert answers.notna().all(axis=None)
    unit = 1e9 if sys.platform == "darwin" else 1e6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    print(f"{count:,} personas: {seconds:.1f} s, {busy:.1f} s of CPU, {peak:.2f} GB", flush=True)


if __name__ == "__main__":
    server = ScriptedServer()
    for count in map(int, sys.argv[1:] or [200, 2000]):
        process = multiprocessing.get_context("spawn").Process(
            target=measure, args=(count, server.url)
        )
        process.start()
        process.join()
    server.stop()
