"""Requests to a hosted model: how many the quick poll study makes, and a survey's rate.

python benchmarks/hosted.py count --against FOLDER    # FOLDER has another version's package
python benchmarks/hosted.py rate                      # needs `pip install openai`
"""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import pandas as pd
from loopback import serving

ROOT = Path(__file__).parents[1]
STUDY = 'import simkit; simkit.run("polls", "params/polls/quick.yaml", model="openai/blind")'
IN_FLIGHT, SECONDS, QUESTIONS = 256, 0.25, 5


def count(given):
    url, counts = serving(0), []
    for package in (given.against.absolute(), ROOT):
        with tempfile.TemporaryDirectory() as folder:
            settings = {"SIMKIT_CACHE": folder, "OPENAI_BASE_URL": f"{url}/v1"}
            environment = os.environ | settings | {"PYTHONPATH": str(package)}
            subprocess.run([sys.executable, "-c", STUDY], env=environment, cwd=package, check=True)
        counts.append(httpx.get(f"{url}/count").json()["count"] - sum(counts))
    print(f"{counts[1]:,} requests, against {counts[0]:,}: {counts[0] / counts[1]:.1f} times fewer")


async def plain_loop(url, people):
    from openai import AsyncOpenAI

    client, places = AsyncOpenAI(base_url=url, api_key="none"), asyncio.Semaphore(IN_FLIGHT)

    async def person(number):
        async with places:
            for at in range(QUESTIONS):
                text = f"You made {number} orders. Buy no. {at}?\nAnswer with one word: yes or no."
                await client.chat.completions.create(
                    model="tiny",
                    messages=[{"role": "user", "content": text}],
                    max_tokens=1,
                    logprobs=True,
                    top_logprobs=20,
                )

    await person(-1)  # the client imports much at its first call
    start = time.perf_counter()
    await asyncio.gather(*map(person, range(people)))
    return time.perf_counter() - start


def rate(given):
    os.environ["OPENAI_BASE_URL"] = url = f"{serving(SECONDS)}/v1"
    from simkit import survey

    total = given.people * QUESTIONS
    choice = {"type": "choice", "options": ["yes", "no"]}
    questions = [{"id": f"q{at}", "text": f"Buy no. {at}?", **choice} for at in range(QUESTIONS)]
    personas = pd.DataFrame({"orders": range(given.people)})

    def seconds(personas, concurrency):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["SIMKIT_CACHE"], start = folder, time.perf_counter()
            answers = survey(questions, personas, model="openai/tiny", concurrency=concurrency)
            assert answers.notna().all(axis=None)
            return time.perf_counter() - start

    seconds(personas[:1], 1)  # like the loop, it is not timed on its first call
    times = pd.DataFrame(
        {
            "a plain asyncio loop": asyncio.run(plain_loop(url, given.people)),
            f"concurrency={IN_FLIGHT}": seconds(personas, IN_FLIGHT),
            "no concurrency given": seconds(personas, None),
        }
        for _ in range(given.rounds)
    )
    print("Requests a second, in each round:", (total / times).round(), sep="\n")
    print("As a part of the loop's:", (times.sum().iloc[0] / times.sum()).round(2), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("row", choices=["count", "rate"])
    parser.add_argument("--against", type=Path, default=ROOT)
    parser.add_argument("--people", type=int, default=2048)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    {"count": count, "rate": rate}[given.row](given)
