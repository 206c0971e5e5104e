"""The quick poll study on llama.cpp: what it reads, its skill, and its time on a busy machine.

python benchmarks/quick_study.py tokens --against FOLDER    # FOLDER has another version's files
python benchmarks/quick_study.py skill
python benchmarks/quick_study.py busy [--items 4]
python benchmarks/quick_study.py limit [--minutes 7] [--only idle]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
QUICK = "params/polls/quick.yaml"
# The smallest model has the same tokenizer. It seldom names an option, so its answers are fixed.
COUNTING = f"""
import simkit
from simkit.llm.local.gguf_backend import GGUFBackend

exchange, read = GGUFBackend._exchange, dict(predictions=0, reversed=0, recall=0)

def counted(backend, body):
    answer, prompt = exchange(backend, body), body["messages"][0]["content"]
    kind = "reversed" if "no or yes" in prompt else "predictions"
    read[kind if body.get("logprobs") else "recall"] += answer["timings"]["prompt_n"]
    top = [dict(token=word, logprob=-1 + len(prompt) % len(word) / 9) for word in ("yes", "no")]
    answer["choices"][0] |= dict(logprobs=dict(content=[dict(top_logprobs=top)]))
    return answer

GGUFBackend._exchange = counted
run = simkit.run("polls", "{QUICK}", model="gguf/HuggingFaceTB/SmolLM2-135M-Instruct")
assert "stopped" not in run.manifest
print(*(f"{{kind}} {{count / 120:.1f}}" for kind, count in read.items()), sep=", ")
"""


@contextmanager
def empty_cache():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SIMKIT_CACHE"] = folder
        yield folder


@contextmanager
def machine(state):
    """When it is `busy`, another process keeps one core at work."""
    os.environ.pop("OMP_NUM_THREADS", None)
    work = "while True: pass" if state == "busy" else ""
    with subprocess.Popen([sys.executable, "-c", work]) as other:
        try:
            yield
        finally:
            other.kill()


def tokens(given):
    for package in (given.against.absolute(), ROOT):
        with empty_cache():
            print(f"{package}: tokens read for each of the 120 items:", end=" ", flush=True)
            environment = os.environ | {"PYTHONPATH": str(package)}
            subprocess.run(
                [sys.executable, "-c", COUNTING], env=environment, cwd=package, check=True
            )


def skill(given):
    import simkit

    table = pd.read_csv(ROOT / "cases/polls/polis.csv").query("split == 'dev'")
    brief = {"use": "mini_swarm", "name": "brief", "brief": True}
    terms = {"baseline": "mini_swarm", "primary": ["brief", "rho"], "reword_cases": 0}
    terms |= {"cases": table.assign(split="test"), "n_cases": given.items, "model": given.model}
    run = simkit.run("polls", predictors=["single_llm", brief, "mini_swarm"], **terms)
    print(run.summary.to_string(), run.contrasts.query("primary").T, sep="\n")


def busy(given):
    import simkit

    seconds = {}
    for state in ("idle", "busy"):
        with machine(state), empty_cache():
            few = {"n_cases": given.items or 4, "n_dev": 1, "reword_cases": 0}
            run = simkit.run("polls", QUICK, model=given.model, **few)
            seconds[state] = run.manifest["model_seconds"]
    print(f"Seconds in the model: {seconds}, or {seconds['busy'] / seconds['idle']:.2f} times")


def limit(given):
    for state in [given.only] if given.only else ["idle", "busy"]:
        with machine(state), empty_cache() as folder:
            options = ["-p", "minutes", str(given.minutes), "-p", "model", given.model]
            start = time.monotonic()
            command = [
                "-m",
                "simkit",
                "run",
                QUICK,
                "--out",
                given.out or f"{folder}/run",
                *options,
            ]
            subprocess.run([sys.executable, *command], cwd=ROOT, check=True)
            part = (time.monotonic() - start) / 60 / given.minutes
        print(f"{state}: it ended at {part:.0%} of its limit.", flush=True)


if __name__ == "__main__":
    rows = {row.__name__: row for row in (tokens, skill, busy, limit)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("row", choices=rows)
    parser.add_argument("--against", type=Path, default=ROOT)
    parser.add_argument("--model", default="gguf/HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--items", type=int)
    parser.add_argument("--minutes", type=float, default=7)
    parser.add_argument("--only", choices=["idle", "busy"])
    parser.add_argument("--out", help="where to keep the run of `limit`")
    given = parser.parse_args()
    rows[given.row](given)
