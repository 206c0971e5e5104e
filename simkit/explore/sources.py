"""What the explorer reads beside a run's folder: its reaction cases, and its real threads."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.core.forecasts import is_forecast
from simkit.core.manifests import located
from simkit.core.outputs import IN_MEMORY
from simkit.core.rescoring import only_reviewed
from simkit.core.run import Results
from simkit.core.trials import Trial
from simkit.errors import InputError
from simkit.io.case_records import Case, Truth
from simkit.io.cases import YAML_SUFFIXES, case_files, read_case
from simkit.io.datasets import PLATFORMS, find_dataset
from simkit.io.tables import has_column
from simkit.io.threads import Thread, iter_threads
from simkit.settings import resolve
from simkit.studies.reactions.data.case_set import gather
from simkit.studies.reactions.data.decisions import MATCHED_TEXT, with_matched
from simkit.studies.reactions.data.forecasts import Forecast
from simkit.studies.reactions.data.predictions import PredictionRow
from simkit.studies.reactions.study import ReactionStudy
from simkit.studies.threads.data import is_profiles

JUDGED = "judged"


def cases_source(run: Results) -> Any:
    """The run's `cases` parameter. Only a run that is still in memory has a DataFrame."""
    given = run.study.params.cases if run.study else located(run.manifest)["cases"]
    if given == IN_MEMORY:
        raise InputError(f"{run.name}: its cases were {IN_MEMORY}, which is not saved.")
    return given


@dataclass(frozen=True)
class Reactions:
    """A finished reaction study. `files` has the YAML file of each case that has one."""

    run: Results
    cases: dict[str, Case]
    files: dict[str, Path]
    trials: list[Trial]

    @classmethod
    def of(cls, run: Results) -> "Reactions":
        """Reads the run's cases as they are now, with any corrections."""
        source, digests = cases_source(run), run.manifest["cases"]
        if is_forecast(source):
            every = list(Forecast.read(resolve(source)).cases(source, ReactionStudy.outcome_form))
        else:
            every = list(gather(source).cases)
        if not (cases := {case.id: case for case in every if case.id in digests}):
            raise InputError(f"{source}: it holds none of the cases that {run.name} used.")
        paths = case_files(resolve(source)) if resolve(str(source)).is_dir() else []
        truths = run.table("truths") if "truths" in run.table_names else pd.DataFrame()
        listed = truths.reindex(columns=["case", "objections"]).fillna("").to_numpy()
        stored = {name: tuple(filter(None, str(text).split("\n"))) for name, text in listed}
        trials = []
        for trial in (trial for trial in run.trials(PredictionRow) if trial.case in cases):
            judged = _as_judged(trial, cases[trial.case].versions.get(digests[trial.case]), stored)
            trials.append(replace(judged, predictor=run.glossary.label(trial.predictor)))
        return cls(run, cases, {read_case(path).id: path for path in paths}, trials)

    @property
    def changed(self) -> list[str]:
        """The cases that are no longer as the run saw them. To confirm one is no change."""
        then = self.run.manifest["cases"]
        return [name for name, case in self.cases.items() if not only_reviewed(case, then[name])]


def _as_judged(trial: Trial, seen: Truth | None, stored: Mapping[str, Sequence[str]]) -> Trial:
    """The trial with its matches as text, and with the real objections that were `JUDGED`.

    Those are the ones that the run `stored`, or else those of the case as it was `seen`.
    """
    true = stored.get(trial.case) or (seen and seen.objections) or ()
    if not trial.error and MATCHED_TEXT not in trial.notes:  # earlier releases kept positions
        trial = with_matched(trial, trial.notes.get("matched", ()) if true else (), true)
    return replace(trial, notes=trial.notes | {JUDGED: true})


def simulated_threads(run: Results) -> dict[str, dict[str, Thread]]:
    """By post and then by simulator's label, the first seed's threads."""
    threads: dict[str, dict[str, Thread]] = defaultdict(dict)
    # A run that is in memory still has any text that its files withhold.
    for trial in run.scored.trials if run.study else run.trials():
        if trial.prediction and not trial.seed:
            thread = Thread.parse(trial.prediction, run.name)
            threads[trial.case][run.glossary.label(trial.predictor)] = thread
    return dict(threads)


def post_titles(
    simulated: Mapping[str, Mapping[str, Thread]], real: Mapping[str, Thread]
) -> dict[str, str]:
    """What every panel calls each post: its title, where that is at hand, and its id."""
    posts = {post: next(iter(threads.values())) for post, threads in simulated.items()} | dict(real)
    return {name: f"{post.title} ({name})" if post.title else name for name, post in posts.items()}


def real_threads(run: Results) -> dict[str, Thread]:
    """The run's real threads, cut to its size, where their text is available."""
    wanted, given = run.manifest["cases"], located(run.manifest)["cases"]
    threads = {
        name: real.thread
        for name, real in (run.study.cases if run.study else {}).items()
        if real.thread and real.profile is None
    }
    places = [resolve(name) for name in ([given] if isinstance(given, str) else given)]
    for source in [*filter(_holds_threads, places), *filter(None, map(find_dataset, PLATFORMS))]:
        if missing := wanted.keys() - threads.keys():
            threads |= {
                thread.id: thread for thread in iter_threads(source) if thread.id in missing
            }
    size = run.manifest["parameters"]["comments"]
    return {
        name: threads[name].as_first_posted().earliest(size) for name in wanted if name in threads
    }


def _holds_threads(path: Path) -> bool:
    """Cases and tables of scores name threads, and do not hold them."""
    if path.is_dir():
        return not case_files(path) and not any(path.glob("**/reference_scores"))
    is_cases = path.suffix.lower() in YAML_SUFFIXES
    return path.is_file() and not (is_cases or is_profiles(path) or has_column(path, "stimulus"))
