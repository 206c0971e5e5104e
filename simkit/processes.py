"""Child processes that end with their parent, even if the parent is killed outright.

This file is also the small supervisor that stands between the two. It holds a pipe from the
parent, which the system closes however the parent ends, and then stops the child's whole group.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

GRACE_SECONDS = 5
# A socket's whole path may have 103 bytes on macOS, and 107 on Linux.
LONGEST_TMPDIR = 70


def socket_folder() -> "tempfile.TemporaryDirectory[str]":
    """A temporary folder with a path so short that a Unix socket can be made in it."""
    too_long = os.name != "nt" and len(os.fsencode(tempfile.gettempdir())) > LONGEST_TMPDIR
    return tempfile.TemporaryDirectory(prefix="simkit-", dir="/tmp" if too_long else None)


@contextmanager
def supervised_process(
    command: Sequence[str], **options: Any
) -> Iterator[tuple["subprocess.Popen[bytes]", Callable[[], str]]]:
    """Runs `command`, with `Popen` options, until it ends, the block ends or this process dies.

    It yields the process, and a function that gives all that it has printed, once it has failed.
    """
    supervisor = [sys.executable, "-I", __file__, *command]
    with tempfile.TemporaryFile() as log:

        def printed() -> str:
            log.seek(0)
            return log.read().decode(errors="replace").strip()

        options |= {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
        # Leaving the block closes the pipe and waits for the supervisor.
        with subprocess.Popen(supervisor, start_new_session=True, **options) as process:
            yield process, printed


def _supervise(command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)

    def signal_group(number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, number)

    def watch_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        signal_group(signal.SIGTERM)
        threading.Event().wait(GRACE_SECONDS)
        signal_group(signal.SIGKILL)

    threading.Thread(target=watch_parent, daemon=True).start()
    status = child.wait()
    signal_group(signal.SIGKILL)
    return status


if __name__ == "__main__":
    sys.exit(_supervise(sys.argv[1:]))
