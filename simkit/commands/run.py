"""`simkit run`, `evaluate`, `estimate` and `survey`: one job, a batch, a replay or a dry run."""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from simkit.commands import batch
from simkit.commands.batch import Entry
from simkit.commands.execute import execute
from simkit.commands.notebooks import Job, find_notebook, overrides
from simkit.core.manifests import MANIFEST, read_manifest
from simkit.core.params import StudyParams
from simkit.core.plan import Plan, check_params, study_for
from simkit.errors import InputError, SimkitError
from simkit.io.files import stem_of
from simkit.llm.names import OFFLINE
from simkit.report.html import render_report
from simkit.settings import resolve
from simkit.studies.survey.fieldwork import field

PILOT_CASES = 3

FLAGS = ("id", "weight", "cluster", "formula", "questions", "profile", "groups", "by")


def run(arguments: argparse.Namespace) -> int:
    with patch.dict(os.environ, {OFFLINE: "1"} if arguments.offline else {}):
        return _run_all(arguments)


def _run_all(arguments: argparse.Namespace) -> int:
    changes, grid = overrides(arguments), batch.grid(arguments.sweep)
    planned = batch.plan_all(arguments.params, changes, grid, arguments.notebook, arguments.out)
    jobs = [(job, folder) for job, folder in planned if isinstance(job, Job)]
    if arguments.dry_run:
        for job, folder in planned:
            print(f"{folder}: {dry_run(job) if isinstance(job, Job) else job}", flush=True)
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
        batch.write_index(entries, index := (arguments.out or resolve("outputs")) / "index.html")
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


def dry_run(job: Job) -> str:
    """Runs a few cases once, on an empty cache, and scales up what they spent."""
    pilot = {"n_cases": PILOT_CASES, "n_dev": PILOT_CASES, "reword_cases": 0, "batch": None}
    sizes = {name: size for name, size in pilot.items() if name in job.notebook.declared}
    small = replace(job, parameters=job.parameters | sizes | {"runs": 1})
    whole = job.params
    if not isinstance(whole, StudyParams) or not isinstance(part := small.params, StudyParams):
        return "this notebook is not a study, so there is nothing to estimate."
    with tempfile.TemporaryDirectory(prefix="simkit-") as name:
        with patch.dict(os.environ, {"SIMKIT_CACHE": str(Path(name, "cache"))}):
            execute(small, folder := Path(name, "run"), lambda *_: "")
        spent = read_manifest(folder)
    scale = whole.runs * _case_count(whole) / _case_count(part)
    tokens = {kind: scale * count for kind, count in spent.get("tokens", {}).items()}
    # Calls to a server overlap, so their seconds can add up to more than the clock's.
    minutes = scale * min(spent.get("model_seconds", 0), spent.get("seconds", 0)) / 60
    money = f"${scale * spent['dollars']:,.2f}, " if "dollars" in spent else ""
    return (
        f"about {money}{scale * spent.get('calls', 0):,.0f} calls, "
        f"{tokens.get('prompt', 0):,.0f} prompt and {tokens.get('output', 0):,.0f} output tokens, "
        f"and {minutes:,.1f} minutes in the model. That is {scale:,.1f} times a pilot; what is "
        "cached already costs nothing."
    )


def compare(arguments: argparse.Namespace) -> int:
    """`simkit evaluate` and `simkit estimate`."""
    given = {"human": arguments.human, "synthetic": arguments.synthetic}
    given |= {name: value for name in FLAGS if (value := getattr(arguments, name, None))}
    given |= overrides(arguments)
    source = Path(arguments.human)
    job = Job(source, notebook := find_notebook(source, given, arguments.command), given)
    if notebook.schema:
        check_params(notebook.schema.parse(given, "parameters"))
    panel = arguments.synthetic if arguments.command == "estimate" else arguments.synthetic[0]
    run_one(job, arguments.out or resolve("outputs") / arguments.command / stem_of(Path(panel)))
    return 0


def survey(arguments: argparse.Namespace) -> int:
    names = ("questionnaire", "personas", "id", "profile", "model")
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    given["output_dir"] = arguments.out or Path("outputs/survey", stem_of(Path(given["personas"])))
    given |= overrides(arguments)
    count = len(field(given))
    print(f"The answers of {count:,} personas: {Path(given['output_dir'], 'answers.csv')}")
    return 0


def _case_count(params: StudyParams) -> int:
    """Cases that are asked again in other words count again."""
    plan = Plan(study_for(params.study, params))
    again = min(getattr(params, "reword_cases", 0), len(plan.cases))
    return len(plan.cases) + len(plan.lessons) + again * (1 + len(getattr(params, "wordings", ())))
