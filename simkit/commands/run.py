"""`simkit run`: one params file, a batch of them, or the manifest of a run to replay."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from simkit.commands import batch, estimate
from simkit.commands.execute import environment, execute
from simkit.commands.index import Entry, write_index
from simkit.commands.notebooks import Job
from simkit.core.manifests import MANIFEST, read_manifest
from simkit.errors import InputError, SimkitError
from simkit.io.files import parse_yaml
from simkit.llm.names import OFFLINE
from simkit.report.html import render_report
from simkit.settings import resolve


def run(arguments: argparse.Namespace) -> int:
    with environment({OFFLINE: "1"} if arguments.offline else {}):
        return _run_all(arguments)


def _run_all(arguments: argparse.Namespace) -> int:
    overrides = {name: parse_yaml(value, f"-p {name}") for name, value in arguments.parameters}
    grid = batch.grid(arguments.sweep)
    planned = batch.plan_all(arguments.params, overrides, grid, arguments.notebook, arguments.out)
    jobs = [(job, folder) for job, folder in planned if isinstance(job, Job)]
    if arguments.dry_run:
        for job, folder in planned:
            print(f"{folder}: {estimate.dry_run(job) if isinstance(job, Job) else job}", flush=True)
        return int(len(jobs) < len(planned))
    if len(planned) == 1:
        if not jobs:
            raise InputError(str(planned[0][0]))
        run_one(*jobs[0])
        return 0
    for problem in (job for job, _ in planned if not isinstance(job, Job)):
        print(problem, file=sys.stderr)
    entries = [_attempt(job, folder, arguments.force) for job, folder in planned]
    _summarize(entries)
    if jobs:
        write_index(entries, index := (arguments.out or resolve("outputs")) / "index.html")
        print(f"\nIndex: {index}")
    return int(any(entry.state == "failed" for entry in entries))


def run_one(job: Job, folder: Path) -> list[str]:
    """Runs the job into that folder, and prints and returns its verdict."""
    print(f"Running {job.notebook.path} with {job.file}", file=sys.stderr)
    execute(job, folder, render_report, batch.fingerprint(job))
    manifest = read_manifest(folder) if (folder / MANIFEST).exists() else {}
    verdict = list(manifest.get("verdict", []))
    # A user's notebook may have written its own verdict, with no word of the failures.
    print("", *verdict, *(c for c in manifest.get("causes", []) if c not in verdict), sep="\n")
    if job.replays is not None:
        print("", *batch.replay_differences(job.replays, manifest), sep="\n")
    print(f"\nReport: {folder / 'report.html'}", flush=True)
    if "lost" in manifest:
        raise SimkitError("\n".join([f"{job.file}: {manifest['lost']}", *manifest["causes"]]))
    return verdict


def _attempt(job: Job | InputError, folder: Path, force: bool) -> Entry:
    if not isinstance(job, Job):
        return Entry(folder, "failed", [str(job)])
    if not force and batch.is_finished(job, folder):
        return Entry(folder, "skipped", read_manifest(folder).get("verdict", []))
    try:
        return Entry(folder, "finished", run_one(job, folder))
    except SimkitError as error:
        print(error, file=sys.stderr)
        return Entry(folder, "failed", [str(error)])


def _summarize(entries: Sequence[Entry]) -> None:
    print()
    notes = {"skipped": " (finished before; --force runs it again)"}
    for entry in entries:
        print(f"{entry.state:9} {entry.folder}{notes.get(entry.state, '')}")
