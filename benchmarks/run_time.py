"""Times one `simkit run` on an empty reply cache, and checks the time left that its bar shows.

    python benchmarks/run_time.py params/polls/quick.yaml [-p NAME VALUE ...]

It prints the wall time, the peak memory of all its processes together, and the worst error of the
estimate from a fifth of the way through the trials. Download the model beforehand.
"""

import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

import psutil

LINE = re.compile(r"Trials:.*?(\d+)/(\d+) \[([\d:]+) so far, ([\d:?]+) left")
# With less than this left, one trial's length is a large part of it.
LAST_SECONDS = 20


def seconds(clock: str) -> float:
    if clock == "?":
        return float("inf")
    return sum(int(part) * 60**power for power, part in enumerate(clock.split(":")[::-1]))


def watch_memory(process: psutil.Popen, samples: list[int]) -> None:
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            samples.append(sum(each.memory_info().rss for each in family))
        time.sleep(0.25)


def worst_error(bars: list[tuple[float, float]]) -> str:
    """`bars` holds the seconds so far and the seconds left, each time that the bar was drawn."""
    end = bars[-1][0]
    errors = [
        (left / (end - so_far) - 1, so_far)
        for so_far, left in bars
        if end / 5 <= so_far <= end - LAST_SECONDS
    ]
    if not errors:
        return "the trials were too short to judge it"
    error, when = max(errors, key=lambda pair: abs(pair[0]))
    return f"{error:+.0%}, at {when:.0f} of the trials' {end:.0f} s ({len(errors)} readings)"


def main() -> int:
    memory, bars, start = [0], [], time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "simkit", "run", "--out", f"{folder}/run", *sys.argv[1:]]
        environment = os.environ | {"SIMKIT_CACHE": f"{folder}/cache"}
        process = psutil.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
        threading.Thread(target=watch_memory, args=(process, memory), daemon=True).start()
        ended = False
        for line in process.stderr:
            print(line, end="", file=sys.stderr)
            if not ended and (found := LINE.search(line)):
                bars.append((seconds(found[3]), seconds(found[4])))
                ended = found[1] == found[2]
        status = process.wait()
    print(f"Wall time: {time.monotonic() - start:.0f} s")
    print(f"Peak memory: {max(memory) / 1e9:.2f} GB")
    print(f"Worst error of the time left: {worst_error(bars) if bars else 'no trial ran'}")
    return status


if __name__ == "__main__":
    sys.exit(main())
