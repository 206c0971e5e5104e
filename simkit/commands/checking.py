"""`simkit check`: validating input files of any kind."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import pandas as pd

from simkit.api import Run
from simkit.commands.notebooks import plan
from simkit.core.entries import StoredTrial
from simkit.core.forecasts import is_forecast, verified
from simkit.core.manifests import MANIFEST
from simkit.core.plan import check_params
from simkit.core.predictors import importing_nothing
from simkit.core.run import find_runs
from simkit.core.study import Study
from simkit.errors import InputError, placed
from simkit.io.case_records import Announcement, Case
from simkit.io.cases import YAML_SUFFIXES, case_sheets, gives_reactions, load_as, read_cases
from simkit.io.files import read_yaml, visible_in
from simkit.io.records import field_name
from simkit.io.shares import is_crosstab
from simkit.io.tables import has_column, is_table, read_scores, read_table
from simkit.io.threads import Source, census, iter_threads
from simkit.io.threads.formats import detect, is_archive
from simkit.io.threads.table import holds_comments
from simkit.stats.table import checked
from simkit.studies.catalogue import STUDIES
from simkit.studies.experiments.data import holds_tests, read_tests
from simkit.studies.people.check import check_people_file, is_people_file
from simkit.studies.polls.data import read_polls
from simkit.studies.reactions.data.originals import find_originals, source_mismatches
from simkit.studies.reactions.data.predictions import read_predictions
from simkit.studies.threads.data import is_profiles, read_profiles
from simkit.studies.threads.metrics import METRICS


def check(arguments: argparse.Namespace) -> int:
    status = 0
    for path in arguments.paths:
        with nullcontext(list[str]()) if arguments.trust else importing_nothing() as passed_over:
            good, problems = check_path(path)
        if problems:
            print(*problems, sep="\n", file=sys.stderr)
            status = 1
        else:
            print(f"{path}: ok ({', '.join(good)})")
        if passed_over:
            names = ", ".join(dict.fromkeys(passed_over))
            print(f"{path}: not imported, and so not checked: {names}. --trust runs that code.")
    return status


def check_path(path: Path) -> tuple[list[str], list[str]]:
    """What was found to be good, and the problems, in a file or in every file below a folder."""
    if not path.exists():
        return [], [f"{path}: no such file or folder. Check the path."]
    counts: Counter[str] = Counter()
    problems, cases = _damaged_runs(path), []
    threads: Counter[str] = Counter()
    for file in _files_in(path) if path.is_dir() else [path]:
        try:
            if is_forecast(file):
                _check_forecast(file)
                counts["sealed forecast"] += 1
            elif _holds_polls(file):
                counts["poll item"] += sum(map(len, read_polls(file)))
            elif holds_tests(file):
                counts["experiment"] += sum(map(len, read_tests(file)))
            elif is_people_file(file):
                kind, count = check_people_file(file)
                counts[kind] += count
            elif _is_case(file) and file == path and (news := _announcements(file)):
                counts["announcement"] = len(news)
            elif _is_case(file):
                cases.append(file)
            elif _holds_threads(file):
                threads.update(census(iter_threads(file)))
            else:
                kind, count = _check_file(file)
                counts[kind] += count
        except InputError as error:
            problems.append(str(error))
    # A template is checked too, but a copy of it may keep its id.
    templates = [file for file in cases if file.stem.lower().endswith("_template")]
    real = [file for file in cases if file not in templates]
    for kind, group in [("case", real), *(("template", [file]) for file in templates)]:
        try:
            counts[kind] += len(read := read_cases(Case, group))
            originals = find_originals(read) if kind == "case" else {}
            counts["checked source"] += len(originals)
            for case in (case for case in read if case.id in originals):
                mismatches = source_mismatches(case, originals[case.id])
                problems += [f"{path}: the case {case.id}: {problem}" for problem in mismatches]
        except InputError as error:
            problems.append(str(error))
    good = [f"{count} {kind}{'' if count == 1 else 's'}" for kind, count in counts.items() if count]
    good += [f"{count:,} {kind}" for kind, count in threads.items()]
    if not good and not problems:
        problems.append(
            f"{path}: holds no cases, threads, params, predictions or scores. Check the path."
        )
    return good, problems


def _damaged_runs(path: Path) -> list[str]:
    """Another program's manifest is not an error in the folder."""
    problems = find_runs([path.absolute()], missing_ok=True)[1]
    return [problem for problem in problems if "not a simkit manifest" not in problem]


def _check_forecast(file: Path) -> None:
    """Format 1 names no study, and is always of reactions."""
    study = verified(file)["sealed"].get("study", "reactions")
    kind = STUDIES.get(study, Study)
    forecast = kind.Forecast.read(file)
    if study in STUDIES and (forecast.known or isinstance(forecast.outcomes, str)):
        check_params(kind.Params.parse({"cases": file}, file))


def _announcements(file: Path) -> list[Announcement]:
    """Those of a sheet that gives no reaction at all, as one for `simkit forecast` does."""
    if not is_table(file) or gives_reactions(file):
        return []
    return load_as(Announcement, file)


def _files_in(folder: Path) -> Iterator[Path]:
    yield from case_sheets(folder)
    for file in visible_in(folder):
        known = file.suffix.lower() in {*YAML_SUFFIXES, ".jsonl"} or file.name == "scores.csv"
        if known or is_archive(file) or (file.suffix.lower() == ".json" and _may_be_threads(file)):
            yield file


def _may_be_threads(file: Path) -> bool:
    """Other JSON in a folder, such as a manifest, is passed over. Broken JSON is not."""
    try:
        return detect(Source(file)) is not None
    except InputError:
        return True


def _holds_polls(file: Path) -> bool:
    marks = any(has_column(file, name) for name in ("question", "comment_body", "statement"))
    return (marks or is_crosstab(file)) and not any(
        has_column(file, n) for n in ("stimulus", "predictor", "person", "case")
    )


def _holds_threads(file: Path) -> bool:
    if file.suffix.lower() in YAML_SUFFIXES:
        return False
    if is_table(file):
        return holds_comments(file)
    return file.suffix.lower() in {".json", ".gz"} or detect(Source(file)) is not None


def _is_case(file: Path) -> bool:
    if file.suffix.lower() not in YAML_SUFFIXES:
        return has_column(file, "stimulus")
    fields = {field_name(name) for name in read_yaml(file)}
    if (
        fields & {"predictors", "model", "n_cases", "human"}
        or file.absolute().parent.parent.name == "params"
    ):
        return "reaction" in fields
    return bool(fields & Case.model_fields.keys()) or not fields


def _check_file(file: Path) -> tuple[str, int]:
    """The kind of thing that the file holds, and how many."""
    suffix = file.suffix.lower()
    if suffix in YAML_SUFFIXES:
        plan(file)
        return "params file", 1
    if suffix == ".jsonl":
        if file.with_name(MANIFEST).is_file() and Run.read(file.parent).notebook != "reactions":
            return "prediction", len(StoredTrial.read(file))
        return "prediction", len(read_predictions(file))
    if is_profiles(file):
        return "scored thread", len(read_profiles(file, METRICS))
    if is_table(file):
        if "metric" not in (columns := _with_cases(file)) and "value" not in columns:
            return "prediction", len(read_predictions(file))
        if columns.empty and file.with_name(MANIFEST).is_file():
            return "score", 0  # a run that only ranks has none
        scores = read_scores(file)
        with placed(file):
            checked(scores)
        return "score", len(scores)
    raise InputError(
        f"{file}: simkit cannot read this kind of file. Give .yaml, .jsonl or .csv files."
    )


def _with_cases(file: Path) -> pd.DataFrame:
    """A table of predictions or scores, which is the last kind that it could be."""
    try:
        return read_table(file, ["case"])
    except InputError as error:
        if "no column named" not in str(error):
            raise
        raise InputError(
            f"{error} Or, for cases, name a column `stimulus`; for polls, `question`; for "
            "comments, `parent`. People, and predictions of people or polls, are checked through "
            "the task or params file that names them."
        ) from None
