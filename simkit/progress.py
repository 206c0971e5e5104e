"""One progress bar for JupyterLab and the terminal.

Under `simkit run` a notebook's output does not reach the terminal, so the kernel appends its
progress to a file, and the command draws the bar from that.
"""

import json
import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from tqdm import tqdm
from tqdm.notebook import tqdm as notebook_tqdm

RELAY = "SIMKIT_PROGRESS_FILE"
BAR = "{desc}: {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed} so far, {remaining} left]"
LOG_INTERVAL = 20.0


class Advance(Protocol):
    """Moves a bar on. `left` is the seconds left, where steps differ in size; NaN is unknown."""

    def __call__(self, steps: int, left: float | None = None) -> object: ...


@contextmanager
def progress(label: str, total: int) -> Iterator[Advance]:
    """Shows a bar with a time estimate. Yields a function that advances it by some steps."""
    if relay := os.environ.get(RELAY):
        with Path(relay).open("a", buffering=1, encoding="utf-8") as file:
            print(json.dumps({"label": label, "total": total}), file=file)
            yield lambda steps, left=None: print(
                json.dumps({"steps": steps, "left": left}), file=file
            )
    else:
        with _bar(label, total) as bar:
            yield bar.advance


def notify(text: str) -> None:
    """Tells the user something now, on a line of its own. It is not part of a report."""
    if relay := os.environ.get(RELAY):
        with Path(relay).open("a", encoding="utf-8") as file:
            file.write(json.dumps({"notice": text}) + "\n")
    else:
        _show(text)


def _show(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


def _bar(label: str, total: int) -> Any:
    in_notebook = hasattr(sys.stdout, "pub_thread")  # as a Jupyter kernel's output has

    class Bar(notebook_tqdm if in_notebook else tqdm):  # type: ignore[misc]
        due: float | None = None

        def advance(self, steps: int, left: float | None = None) -> None:
            self.due = None if left is None else time.monotonic() + left
            self.update(steps)

        @property
        def format_dict(self) -> dict[str, Any]:
            """tqdm works the time left out from the rate, and shows ? for a rate of 0."""
            facts = super().format_dict
            if self.due is not None and self.n < self.total:
                left = max(self.due - time.monotonic(), 1)
                facts["rate"] = 0 if math.isnan(left) else (self.total - self.n) / left
            return facts

    interval = 0.2 if in_notebook or sys.stderr.isatty() else LOG_INTERVAL
    options = {"smoothing": 0, "miniters": 0, "mininterval": interval, "leave": not in_notebook}
    return Bar(desc=label, total=total, bar_format=BAR, **options)


@contextmanager
def relayed(file: Path) -> Iterator[None]:
    """Draws in this terminal the progress that another process appends to `file`."""
    file.touch()
    done = threading.Event()
    thread = threading.Thread(target=_follow, args=(file, done), daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _follow(file: Path, done: threading.Event) -> None:
    bar: Any = tqdm(disable=True)  # until the first is announced
    pending, last = "", False
    with file.open(encoding="utf-8") as stream:
        while not last:
            last = done.wait(0.2)
            *lines, pending = (pending + stream.read()).split("\n")
            for event in map(json.loads, lines):
                if "notice" in event:
                    _show(event["notice"])
                elif "label" in event:
                    bar.close()
                    bar = _bar(event["label"], event["total"])
                else:
                    bar.advance(event["steps"], event["left"])
                    if bar.n >= bar.total:
                        bar.close()
            bar.update(0)  # keeps the clock running between steps
    bar.close()
