"""Running a notebook through papermill, and publishing its folder only if it finishes."""

import json
import logging
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

import papermill
from ipykernel.kernelspec import make_ipkernel_cmd
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from simkit import errors, progress
from simkit.commands.notebooks import Job
from simkit.core.folders import STAGING, drafting, publish
from simkit.core.manifests import MANIFEST, read_manifest
from simkit.io.files import write_text
from simkit.privacy import redacted, without_keys
from simkit.processes import socket_folder
from simkit.settings import resolve, workspace

FAILED = "failed.ipynb"
KERNEL_START_SECONDS = 300

Render = Callable[[Path, Mapping[str, Any]], str]


class _ThisPython(AsyncKernelManager):
    """Runs this interpreter whatever kernels the user has, on sockets that need no free port."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options | {"transport": "tcp" if os.name == "nt" else "ipc"})
        if self.transport == "ipc":
            self.ip = str(Path(os.environ[progress.RELAY]).with_name("kernel"))

    @property
    def kernel_spec(self) -> KernelSpec:
        return KernelSpec(argv=make_ipkernel_cmd(executable=sys.executable), language="python")


def default_folder(job: Job) -> Path:
    """The params file's own `output_dir`, else outputs/NOTEBOOK/NAME."""
    named = job.parameters.get("output_dir")
    if job.replays and not named:
        named = Path("outputs", job.notebook.path.stem, f"{job.file.resolve().parent.name}-replay")
    return resolve(str(named) if named else Path("outputs", job.notebook.path.stem, job.file.stem))


def execute(job: Job, folder: Path, render: Render, fingerprint: str = "") -> None:
    """Runs the job into `folder`. `render` makes `report.html` of the notebook and its manifest."""
    parameters = dict(job.parameters)
    if "output_dir" in job.notebook.declared:
        inside = folder.absolute().is_relative_to(workspace())
        shown = folder.absolute().relative_to(workspace()) if inside else folder.absolute()
        parameters["output_dir"] = str(shown)
    # On Ctrl-C these log the kernel's death as an error, with a traceback.
    for name in ("papermill", "papermill.translators", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with socket_folder() as scratch, drafting(folder, job.notebook.saves_as) as draft:
        report, relay = draft / "report.ipynb", Path(scratch, "progress")
        variables = {STAGING: str(draft), progress.RELAY: str(relay)}
        try:
            with patch.dict(os.environ, variables), progress.relayed(relay):
                _run(job.notebook.path, report, parameters)
        except papermill.PapermillExecutionError as error:
            _gate(report, folder / FAILED)
            if hasattr(errors, error.ename):
                raise errors.SimkitError(f"{job.file}: {error.evalue}") from None
            raise errors.SimkitError(
                f"{job.file}: cell {error.exec_count} raised {error.ename}: "
                f"{redacted(error.evalue)}\nThe traceback is in {folder / FAILED}."
            ) from None
        except RuntimeError as error:
            raise errors.SimkitError(
                f"{job.file}: the notebook's kernel stopped ({error}), perhaps for lack of memory. "
                "Run it again: finished calls are cached."
            ) from None
        _gate(report, report)
        manifest = {}
        if (draft / MANIFEST).exists():
            manifest = read_manifest(draft) | {"job": fingerprint}
            write_text(draft / MANIFEST, json.dumps(manifest, indent=2, ensure_ascii=False) + "\n")
        write_text(draft / "report.html", render(report, manifest))
        publish(draft, folder)
        (folder / FAILED).unlink(missing_ok=True)


def _run(notebook: Path, report: Path, parameters: dict[str, Any]) -> None:
    # papermill reads braces in a path as fields to fill.
    source, target = (str(p).replace("{", "{{").replace("}", "}}") for p in (notebook, report))
    finished = papermill.execute_notebook(
        source,
        target,
        parameters,
        kernel_name="simkit",
        language="python",
        cwd=str(workspace()),
        progress_bar=False,
        start_timeout=KERNEL_START_SECONDS,
        kernel_manager_class=_ThisPython,
        shutdown_kernel="immediate",
        request_save_on_cell_execute=False,
    )
    # papermill takes an interrupt, or a cell's sys.exit(), for a normal end.
    if any(cell.metadata.papermill.status == "pending" for cell in finished.cells):
        for index, cell in enumerate(finished.cells):
            if any(output.get("ename") == "SystemExit" for output in cell.get("outputs", [])):
                where = index, cell.execution_count, cell.source
                raise papermill.PapermillExecutionError(*where, "SystemExit", "sys.exit()", [])
        raise KeyboardInterrupt


def _gate(report: Path, target: Path) -> None:
    """Moves an executed notebook to `target` through the gate."""
    text = gated_notebook(json.loads(report.read_text(encoding="utf-8")))
    report.unlink()
    write_text(target, text)


def gated_notebook(content: dict[str, Any]) -> str:
    """A notebook's JSON, once its code, outputs and parameters have passed the gate."""
    content["metadata"].get("papermill", {}).update(input_path=None, output_path=None)
    content["metadata"] = without_keys(content["metadata"])
    return json.dumps(redacted(content), indent=1, ensure_ascii=False) + "\n"
