"""What the explorer reads beside a run's folder: its reaction cases, and its real threads."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from simkit.core.forecasts import is_forecast
from simkit.core.manifests import located
from simkit.core.outputs import IN_MEMORY
from simkit.core.run import PREDICTIONS, Results
from simkit.core.trials import Trial
from simkit.errors import InputError
from simkit.io.case_records import Case
from simkit.io.cases import YAML_SUFFIXES, case_files, read_case
from simkit.io.datasets import find_dataset
from simkit.io.tables import has_column
from simkit.io.threads import Thread, iter_threads
from simkit.settings import resolve
from simkit.studies.reactions.data.case_set import gather
from simkit.studies.reactions.data.decisions import MATCHED_TEXT, with_matched
from simkit.studies.reactions.data.forecasts import Forecast
from simkit.studies.reactions.data.originals import PLATFORMS
from simkit.studies.reactions.data.predictions import PredictionRow
from simkit.studies.reactions.study import ReactionStudy
from simkit.studies.threads.data import is_profiles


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
        every = _reaction_cases(source)
        if not (cases := {case.id: case for case in every if case.id in digests}):
            raise InputError(f"{source}: it holds none of the cases that {run.name} used.")
        paths = _case_files(resolve(source)) if isinstance(source, str) else []
        trials = [
            _matched_by_text(trial, cases[trial.case], digests[trial.case])
            for trial in run.trials(PredictionRow)
            if trial.case in cases
        ]
        return cls(run, cases, {read_case(path).id: path for path in paths}, trials)

    @property
    def changed(self) -> list[str]:
        """The cases that are no longer as the run saw them."""
        return [n for n, case in self.cases.items() if case.digest != self.run.manifest["cases"][n]]


def _reaction_cases(source: Any) -> Sequence[Case]:
    if is_forecast(source):
        return list(Forecast.read(resolve(source)).cases(source, ReactionStudy.outcome_form))
    return gather(source).cases


def _case_files(path: Path) -> list[Path]:
    return case_files(path) if path.is_dir() else []


def _matched_by_text(trial: Trial, case: Case, digest: str) -> Trial:
    """Earlier releases kept matches by position, which holds only for the case that the run saw."""
    if trial.error or MATCHED_TEXT in trial.notes:
        return trial
    versions = [case]
    if case.correction and case.correction.was:
        first = {"reaction": case.correction.was, "correction": None, "format": 1}
        versions.append(case.model_copy(update=first))
    for seen in (version for version in versions if version.digest == digest):
        return with_matched(trial, trial.notes.get("matched", ()), seen.truth.objections or ())
    return replace(trial, notes=trial.notes | {"matched": []})


def simulated_threads(run: Results) -> dict[str, dict[str, Thread]]:
    """By post and then by simulator, the first seed's threads."""
    threads: dict[str, dict[str, Thread]] = defaultdict(dict)
    if run.study:  # these still have any text that the run's files withhold
        made = [(t.case, t.predictor, t.prediction) for t in run.scored.trials if not t.seed]
    else:
        made = [
            (row["case"], row["predictor"], Thread.parse(row["prediction"], run.name))
            for row in run.records(PREDICTIONS)
            if row["prediction"] and not row["seed"]
        ]
    for post, simulator, thread in made:
        if thread:
            threads[post][simulator] = thread
    return dict(threads)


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
