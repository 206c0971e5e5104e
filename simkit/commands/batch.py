"""Many runs at once: the grid, where each writes, and which are finished already."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

from simkit.commands.execute import default_folder
from simkit.commands.notebooks import Job, plan
from simkit.core.outputs import MANIFEST, read_manifest
from simkit.errors import InputError
from simkit.io.files import parse_yaml
from simkit.settings import resolve, setting, workspace

MAX_RUNS = 1000


def grid(sweeps: Sequence[str]) -> list[dict[str, Any]]:
    """Every combination of the values in options such as `agents=4,16`."""
    axes: dict[str, list[Any]] = {}
    count = 1
    for sweep in sweeps:
        name, _, values = (part.strip() for part in sweep.partition("="))
        if not name or not values or name in axes:
            raise InputError(
                f"--sweep: found '{sweep}'. Name each parameter once, as in agents=4,16."
            )
        axes[name] = parse_yaml(f"[{values}]", f"--sweep {name}")
        if (count := count * len(axes[name])) > MAX_RUNS:
            raise InputError(f"--sweep: that is over {MAX_RUNS:,} runs. Give fewer values.")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def plan_all(
    files: Sequence[Path],
    overrides: Mapping[str, Any],
    points: Sequence[Mapping[str, Any]],
    notebook: str | None,
    out: Path | None,
) -> list[tuple[Job | InputError, Path]]:
    """Each file at each point of the grid: its job or what is wrong with it, and its folder."""
    planned: list[tuple[Job | InputError, Path]] = []
    for file, point in product(files, points):
        tail = "".join(
            f"_{name}-{re.sub(r'[^A-Za-z0-9.]+', '-', str(v))}" for name, v in point.items()
        )
        try:
            job = plan(file, {**overrides, **point}, notebook)
        except InputError as error:
            planned.append((error, Path(f"{file}{tail}")))
            continue
        folder = default_folder(job)
        if out and len(files) * len(points) == 1:
            folder, tail = out, ""
        elif out:
            folder = out / job.notebook.path.stem / (folder.name if job.replays else file.stem)
        planned.append((job, folder.with_name(folder.name + tail) if tail else folder))
    folders = [folder for job, folder in planned if isinstance(job, Job)]
    if shared := [folder for folder in folders if folders.count(folder) > 1]:
        raise InputError(f"{shared[0]}: two runs would both write here. Rename one.")
    return planned


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(part)


def fingerprint(job: Job) -> str:
    """A hash of the notebook, its parameters, the files that they name, and simkit's own code."""
    given = job.notebook.defaults | job.parameters | {"output_dir": None}
    settings = [setting(name) for name in ("SIMKIT_MODEL", "SIMKIT_DATA")]
    digest = hashlib.sha256(json.dumps([given, settings], sort_keys=True, default=str).encode())
    digest.update(job.notebook.path.read_bytes())
    places = sorted(Path(__file__).parents[1].rglob("*.py"))
    for text in filter(None, _texts(given)):
        module = text.rpartition(":")[0].removesuffix(".py").replace(".", "/")
        with suppress(OSError, ValueError, RuntimeError):  # most texts are no path
            places += [p for p in (resolve(text), workspace() / f"{module}.py") if p.exists()]
    for place in places:
        for file in sorted(place.rglob("*")) if place.is_dir() else [place]:
            with suppress(OSError):
                facts = file.stat()
                digest.update(os.fsencode(f"{file.name} {facts.st_size} {facts.st_mtime_ns}"))
    return digest.hexdigest()[:16]


def is_finished(job: Job, folder: Path) -> bool:
    """Whether this very job has run there, with no failed trial that is owed another try."""
    try:
        manifest = read_manifest(folder)
    except InputError:
        return False
    whole = (folder / "report.html").exists() and not manifest.get("failures")
    return whole and manifest.get("job") == fingerprint(job)


def departures(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """How a replay differs from the run that it replays."""
    parts = ("model", "cases", "dev_cases", "judge", "instruments", "packages")
    if changed := [part for part in parts if before.get(part) != after.get(part)]:
        return [
            f"This replay differs from the original in its {', '.join(changed)}: see {MANIFEST}."
        ]
    same = before.get("verdict") == after.get("verdict")
    return [f"The replay had the same inputs, and {'the same' if same else 'another'} verdict."]
