"""Writing a bundle: tables, figures, methods, citations, and what replays the run."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib import rc_context

from simkit import api
from simkit.bundle.citations import bibtex
from simkit.bundle.contents import CONTENTS, FORECAST, FORMAT, RUN, SNAPSHOT, read_contents
from simkit.core import history, outputs
from simkit.core.forecasts import is_forecast, verified
from simkit.core.manifests import REPORTS, checksum, located
from simkit.core.run import Run
from simkit.errors import InputError
from simkit.io.files import read_text, write_text
from simkit.io.tables import write_table
from simkit.privacy import redacted
from simkit.report.export import for_readers, latex, latex_text
from simkit.report.figures import Plot
from simkit.report.html import render_run
from simkit.settings import resolve

# These hold the profile of every person, whichever tasks the run may show.
FOR_VENDORS = ("blinded_inputs", "blinded_form")
# These say where the author works, and change no result.
LOCAL: dict[str, Any] = {"output_dir": None, "hosts": [], "scheduler": None}
README = """\
{question}

{answer}
{cautions}
tables/          each result as CSV, unrounded, and as a LaTeX tabular that needs booktabs
figures/         each figure as PDF and SVG
methods.txt      a paragraph of methods, also as methods.tex
references.bib   BibTeX for the data and the models; add any data of your own
run/             the report, the predictions, and the tables that have a row for each case

To compute the tables again from the predictions, install simkit {version} and run this here:

    simkit replay .

{needs}
"""


def export(run: Run, folder: str | Path) -> Path:
    """Writes the bundle of `Run.export`, and returns its folder."""
    target = resolve(folder)
    earlier = _earlier_files(target)
    outputs.check_writable(target)
    if run.study is None:
        run.verify()
    if "summary" not in run.table_names:
        raise InputError(f"{run.name}: it is no run of a study, so it has no results to bundle.")
    with tempfile.TemporaryDirectory() as scratch:
        _write(run, draft := Path(scratch))
        for file in earlier:
            file.unlink(missing_ok=True)
        try:
            shutil.copytree(draft, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
        except OSError as error:
            raise InputError(f"{target}: cannot be written ({error}). Choose another.") from None
    return target


def _earlier_files(folder: Path) -> list[Path]:
    """Those of the bundle that this one replaces. Any other folder must be empty."""
    if (folder / CONTENTS).is_file():
        listed = read_contents(folder)["files"]
        files = {folder / name: digest for name, digest in listed.items()}
        for file in (f for f, digest in files.items() if f.is_file() and checksum(f) != digest):
            raise InputError(f"{file}: it has been edited. Move it, or name another folder.")
        return list(files)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: it holds something other than a bundle. Name a new folder.")
    return []


def _write(run: Run, folder: Path) -> None:
    public = _public_copy(run)
    manifest, told = public.manifest, public.overview
    report = {REPORTS[0]: render_run(public).encode()}
    outputs.save_run(manifest, public.tables, public.lines, report, folder / RUN)
    for name, table in public.tables.items():
        if len(table) and "case" not in table:
            write_table(table, folder / "tables" / f"{name}.csv")
            shown = for_readers(public.glossary.labelled(table))
            write_text(folder / "tables" / f"{name}.tex", latex(shown))
    (folder / "figures").mkdir()
    # Journals refuse the Type 3 fonts that matplotlib would embed.
    with rc_context({"pdf.fonttype": 42}):
        for name, figure in _figures(public):
            figure.savefig(folder / "figures" / f"{name}.pdf")
            figure.savefig(folder / "figures" / f"{name}.svg")
    methods = manifest.get("methods") or "The release that made this run recorded no methods."
    glossary = public.glossary
    methods = f"{glossary.reworded(methods)} {glossary.describe(glossary.predictors)}".strip()
    write_text(folder / "methods.txt", f"{methods}\n")
    write_text(folder / "methods.tex", f"{latex_text(methods)}\n")
    write_text(folder / "references.bib", bibtex(manifest))
    needs = redacted(_write_cases(run, folder))
    readme = README.format(
        question=told.question or public.notebook,
        answer=" ".join(filter(None, [told.answer, told.evidence])),
        cautions="".join(f"Caution: {caution}\n" for caution in public.cautions),
        version=manifest["packages"]["simkit"],
        needs="\n".join(needs) or "It needs no network, model, key or cache.",
    )
    write_text(folder / "README.txt", readme)
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    listed = {file.relative_to(folder).as_posix(): checksum(file) for file in files}
    contents = {"format": FORMAT, "needs": needs, "files": listed}
    write_text(folder / CONTENTS, json.dumps(contents, indent=2) + "\n")


def _public_copy(run: Run) -> Run:
    """The run as it was saved, without local addresses, or its notebook and its code."""
    manifest = {k: v for k, v in run.manifest.items() if k not in ("files", "checksums", "job")}
    manifest["parameters"] = {k: LOCAL.get(k, v) for k, v in manifest["parameters"].items()}
    saved = (name for name in run.manifest.get("files", []) if ".jsonl" in name)
    lines = {name: run.records(name) for name in [*run.lines, *saved]}
    names = (name for name in run.table_names if name not in FOR_VENDORS)
    tables = {name: table for name in names if len((table := run.table(name)).columns)}
    return Run(None, manifest, run.kind, tables, lines)


def _figures(run: Run) -> Iterator[tuple[str, Any]]:
    overview = run.plot_overview()
    figures = {
        "overview": overview.narrow() if isinstance(overview, Plot) else overview,
        "main": run.plot(),
        "costs": run.plot_costs(),
    }
    return ((name, figure) for name, figure in figures.items() if figure)


def _write_cases(run: Run, folder: Path) -> list[str]:
    """Writes what the run was scored against, and returns what else a replay needs."""
    parameters = located(run.manifest)
    now = {} if run.study else history.input_digests(parameters)
    changed = history.differing(run.manifest.get("inputs", {}), now)
    # A bundle can do without its cases, and holds the decisions that the run used.
    if others := [name for name in changed if not name.startswith(("cases", "decisions"))]:
        raise InputError(
            f"{run.name}: these inputs have changed since the run: {', '.join(others)}. Restore "
            "them, or run it again."
        )
    sealed = is_forecast(parameters.get("cases")) and "cases" not in changed
    if sealed and not parameters.get("withhold_real_text"):
        write_text(copy := folder / FORECAST, redacted(read_text(resolve(parameters["cases"]))))
        try:
            verified(copy)
        except InputError:
            copy.unlink()
            return ["It needs the sealed forecast, whose seal covers text that is private."]
        judged = ["Objections are judged again, which needs the judge's model."]
        return judged if "judge" in run.manifest else []
    snapshot, why = None, "They are not in this bundle."
    try:
        study = run.study or (run.kind and api.prepared(run)[0])
        if "cases" in changed or (study and redacted(study.digests()) != run.manifest["cases"]):
            why = "They had changed by the time of this export."
        elif study:
            snapshot = study.snapshot()
    except InputError as error:
        why = f"They could not be read at the time of this export: {error}"
    if snapshot is None:
        code = "" if run.notebook in (*api.STUDIES, "evaluate") else ", and the study's own class"
        return [f"It needs the run's cases{code}. {why}"]
    write_text(folder / SNAPSHOT, json.dumps(redacted(snapshot), ensure_ascii=False) + "\n")
    return list(snapshot.get("needs", []))
