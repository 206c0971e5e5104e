"""A run as a bundle for a paper, and computing a bundle's tables again to check them."""

import fnmatch
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context

from simkit.bundle.citations import bibtex
from simkit.core import earlier, history, outputs, pipeline
from simkit.core.checks import Check
from simkit.core.folders import check_writable
from simkit.core.forecasts import is_forecast, verified
from simkit.core.manifests import REPORTS, checksum, located
from simkit.core.pipeline import R
from simkit.core.rescoring import rescore
from simkit.core.run import Results
from simkit.decoding import warn
from simkit.errors import InputError, SimkitError
from simkit.io.files import read_jsonl, read_text, write_text
from simkit.io.tables import write_table
from simkit.privacy import redacted
from simkit.report.export import for_readers, latex, latex_text
from simkit.report.figures import Plot
from simkit.report.html import render_run
from simkit.settings import resolve
from simkit.studies.catalogue import find_study, open_run

# These hold the profile of every person, whichever tasks the run may show.
FOR_VENDORS = ("blinded_inputs", "blinded_form")
# These say where the author works, and change no result.
LOCAL: dict[str, Any] = {"output_dir": None, "hosts": [], "scheduler": None}
# These word a verdict that other columns hold, or came after the first bundles.
WORDING = ["warning", "withheld", "fragile", "alpha", "reach"]
AS_IT_WAS = "The bundle holds the run as it was made."
README = """\
{question}

{answer}
{cautions}
tables/          each result as CSV, unrounded, and as a LaTeX tabular that needs booktabs
figures/         each figure as PDF and SVG
methods.txt      a paragraph of methods, also as methods.tex
references.bib   BibTeX for the data and the models; add any data of your own
run/             the report, the predictions, and the measurements, which have a row for each case

To compute the tables again from the measurements, install simkit {version} and run this here:

    simkit replay .

{needs}
"""


FORMAT = 2
CONTENTS, RUN, SOURCE, FORECAST = "bundle.json", "run", "cases.jsonl.gz", "forecast.yaml"


def read_contents(folder: Path) -> dict[str, Any]:
    """A bundle's `files`, each with its checksum, and what else a replay `needs`."""
    if not (path := folder / CONTENTS).is_file():
        raise InputError(
            f"{folder}: no bundle is here, for it has no {CONTENTS}. Make one with "
            "`simkit export RUN --bundle FOLDER`."
        )
    try:
        contents = json.loads(read_text(path))
        newer, files = contents["format"] > FORMAT, dict(contents["files"])
        needs = list(map(str, contents["needs"]))
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{path}: damaged. Export the run again.") from None
    if newer:
        raise InputError(f"{path}: format: a newer simkit wrote this bundle. Upgrade simkit.")
    for name in files:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{path}: files: '{name}' is outside the bundle. Export it again.")
    return {"files": files, "needs": needs}


def export(run: Results, folder: str | Path) -> Path:
    """Writes the bundle of `Run.export`, and returns its folder."""
    target = resolve(folder)
    replaced = _earlier_files(target)
    check_writable(target)
    if run.study is None:
        run.verify()
    if "summary" not in run.table_names:
        raise InputError(f"{run.name}: it is no run of a study, so it has no results to bundle.")
    with tempfile.TemporaryDirectory() as scratch:
        _write(run, draft := Path(scratch))
        for file in replaced:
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


def _write(run: Results, folder: Path) -> None:
    needs = redacted(_write_sources(run, folder))
    public = _public_copy(run)
    manifest, overview = public.manifest, public.overview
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
    readme = README.format(
        question=overview.question or public.notebook,
        answer=" ".join(filter(None, [overview.answer, overview.evidence])),
        cautions="".join(f"Caution: {caution}\n" for caution in public.cautions),
        version=manifest["packages"]["simkit"],
        needs="\n".join(needs) or "It needs no network, model, key or cache.",
    )
    write_text(folder / "README.txt", readme)
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    listed = {file.relative_to(folder).as_posix(): checksum(file) for file in files}
    contents = {"format": FORMAT, "needs": needs, "files": listed}
    write_text(folder / CONTENTS, json.dumps(contents, indent=2) + "\n")


def _public_copy(run: Results) -> Results:
    """The run as it was saved, without local addresses, or its notebook and its code."""
    manifest = {k: v for k, v in run.manifest.items() if k not in ("files", "checksums", "job")}
    manifest["parameters"] = {k: LOCAL.get(k, v) for k, v in manifest["parameters"].items()}
    lines = {name: run.records(name) for name in run.record_names}
    names = (name for name in run.table_names if name not in FOR_VENDORS)
    tables = {name: table for name in names if len((table := run.table(name)).columns)}
    return Results(None, manifest, run.kind, tables, lines)


def _figures(run: Results) -> Iterator[tuple[str, Any]]:
    overview = run.plot_overview()
    figures = {
        "overview": overview.narrow() if isinstance(overview, Plot) else overview,
        "main": run.plot(),
        "costs": run.plot_costs(),
    }
    return ((name, figure) for name, figure in figures.items() if figure)


def _write_sources(run: Results, folder: Path) -> list[str]:
    """Writes any sealed forecast, and the answers of an evaluation. Returns what a replay lacks."""
    parameters = located(run.manifest)
    now = {} if run.study else history.input_digests(parameters)
    changed = history.differing(run.manifest.get("inputs", {}), now)
    is_sealed = is_forecast(parameters.get("cases")) and resolve(parameters["cases"]).is_file()
    if is_sealed and not (changed or parameters.get("withhold_real_text")):
        write_text(copy := folder / FORECAST, redacted(read_text(resolve(parameters["cases"]))))
        try:
            verified(copy)
        except InputError:
            copy.unlink()  # its seal covers text that is private
    if "measurements" in run.manifest:
        if changed:
            warn(f"These inputs have changed since the run: {', '.join(changed)}. {AS_IT_WAS}")
        return []
    if "trials" in run.manifest:
        return ["It needs the run's cases, which are not in this bundle."]
    if changed:
        raise InputError(
            f"{run.name}: these inputs have changed since the run: {', '.join(changed)}. Restore "
            "them, or run it again."
        )
    try:
        source = (run if run.scored else rescore(run, run.kind, {})).scored.source
    except InputError as error:
        return [f"It needs the run's tables, which could not be read for this export: {error}"]
    write_text(folder / SOURCE, json.dumps(redacted(source.snapshot()), ensure_ascii=False) + "\n")
    return []


def replay_bundle(folder: Path, run_class: type[R], study: Any, parameters: dict[str, Any]) -> R:
    """Does the work of `simkit.replay`."""
    contents = read_contents(folder)
    tables = fnmatch.filter(contents["files"], "tables/*.csv")
    for name in (name for name in (SOURCE, FORECAST, *tables) if name in contents["files"]):
        if not (folder / name).is_file() or checksum(folder / name) != contents["files"][name]:
            raise InputError(f"{folder}: {name} is missing or has been changed. Restore it.")
    stored = open_run(folder / RUN, run_class)
    kind, source = find_study(study or stored.notebook), None
    if SOURCE in contents["files"]:
        source = earlier.source(kind, next(read_jsonl(folder / SOURCE))[1])
    elif FORECAST in contents["files"] and "measurements" not in stored.manifest:
        parameters.setdefault("cases", str(folder / FORECAST))
    try:
        again = rescore(stored, kind, parameters, source, replay=True)
    except InputError as error:
        raise InputError("\n".join([str(error), *contents["needs"]])) from None
    shared = (name for name in stored.table_names if name in again.tables)
    if differing := [name for name in shared if not _same(stored.table(name), again.table(name))]:
        then, now = (run.manifest["packages"]["simkit"] for run in (stored, again))
        text = f"these tables differ from the bundle's: {', '.join(differing)}."
        if then == now:
            raise SimkitError(f"{folder}: {text} Compare the packages in its manifest.")
        text = f"simkit {now} computes otherwise than {then} did (see CHANGELOG.md), so {text}"
        again.scored.checks.insert(0, Check("replay_differs", "caution", text))
        return pipeline.finish(again.study, again.scored, run_class)
    return again


def _same(saved: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether the new table has the saved one's cells, allowing for their passage through CSV."""
    saved = saved.drop(columns=WORDING, errors="ignore")
    if len(saved) != len(new) or not set(saved) <= set(new):
        return saved.empty and new.empty
    # A pseudonym sorts elsewhere than what it stands for, so rows are matched by their labels.
    labels = list(saved.select_dtypes(["object", "string"]))
    texts = (table[list(saved)].astype(object).fillna("").astype(str) for table in (saved, new))
    ours, theirs = (table.sort_values(labels, kind="stable").to_numpy() for table in texts)
    then, now = (pd.to_numeric(cells[ours != theirs], errors="coerce") for cells in (ours, theirs))
    return np.allclose(then, now, rtol=1e-6, atol=1e-9)
