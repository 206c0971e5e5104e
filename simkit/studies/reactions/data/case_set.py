"""What `cases` names: labelled cases, threads whose scores are the truth, or a sealed forecast."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from simkit.errors import InputError
from simkit.io.case_records import Announcement, Case, Truth
from simkit.io.cases import YAML_SUFFIXES, case_files, load_cases
from simkit.io.datasets import locate_table
from simkit.io.frames import Frame, TableSource
from simkit.io.tables import is_table
from simkit.io.threads import Thread, load_threads
from simkit.io.threads.formats import FOLDER_SUFFIXES, is_archive
from simkit.io.threads.table import holds_comments
from simkit.seeds import derive_seed
from simkit.settings import bundled
from simkit.studies.reactions.data.forecasts import Forecast, is_forecast, read_forecast
from simkit.studies.reactions.data.originals import (
    POST_WORDS,
    as_case,
    case_id,
    find_originals,
    post_fields,
)
from simkit.studies.reactions.data.predictions import PredictionRow
from simkit.studies.reactions.labels import second_labels

EARLIER_SHARE = 0.6


@dataclass(frozen=True)
class CaseSet:
    """`known` are all cases' ids, before `n_cases`. `real` means that stimuli are real posts."""

    cases: list[Case]
    examples: list[Case]
    known: list[str]
    notes: list[str] = field(default_factory=list)
    real: bool = False
    forecast: Forecast | None = None
    second_labels: dict[str, Truth] = field(default_factory=dict)

    @property
    def sealed(self) -> list[PredictionRow]:
        return list(self.forecast.sealed.predictions) if self.forecast else []


def gather(
    source: str | Frame,
    count: int | None,
    dev: str | Frame | None,
    original: bool,
    only: Collection[str] | None = None,
) -> CaseSet:
    """The first `count` cases of the source, or `only` those that a stored run predicted."""
    path = bundled(source) if source == "cases" else locate_table(source)
    if isinstance(path, Path) and is_forecast(path):
        return _from_forecast(path)
    if from_threads := _holds_threads(path):
        every, earlier, threads = _from_threads(path)
    else:
        every = load_cases(path)
        own = [path / "dev"] if isinstance(path, Path) else []
        folder = next(filter(Path.is_dir, [*own, bundled("cases/dev")]), None)
        earlier = load_cases(folder) if folder and not dev else []
        threads = find_originals(every) if original else {}
    cases, notes = [case for case in every if not only or case.id in only][:count], []
    examples = apart(load_cases(dev) if dev else earlier, cases)
    if original and not from_threads:
        if absent := [case.id for case in cases if case.id not in threads]:
            raise InputError(
                f"stimulus: the original of {absent[0]} is not downloaded. Run "
                "`simkit fetch reddit hackernews`, or set stimulus to account."
            )
        cases = [case.model_copy(update=post_fields(threads[case.id])) for case in cases]
    real = original or from_threads
    if real and (cut := sum(len(threads[c.id].text.split()) > POST_WORDS for c in cases)):
        notes.append(f"Predictors saw only the first {POST_WORDS} words of {cut} posts.")
    second = second_labels(path) if isinstance(path, Path) else {}
    return CaseSet(cases, examples, [case.id for case in every], notes, real, None, second)


def apart(examples: Sequence[Case], cases: Sequence[Announcement]) -> list[Case]:
    """The examples, without any that is being predicted, by id or by text."""
    taken = {key for case in cases for key in (case.id, case.as_stimulus().text)}
    return [case for case in examples if not {case.id, case.as_stimulus().text} & taken]


def _holds_threads(path: TableSource) -> bool:
    if isinstance(path, Path) and path.is_dir():
        suffixes = (suffix.lower() for file in path.rglob("*") for suffix in file.suffixes)
        return not case_files(path) and (
            not FOLDER_SUFFIXES.isdisjoint(suffixes) or any(map(is_archive, path.rglob("*")))
        )
    if isinstance(path, Frame) or is_table(path):
        return holds_comments(path)
    return path.exists() and path.suffix.lower() not in YAML_SUFFIXES


def _from_threads(path: TableSource) -> tuple[list[Case], list[Case], dict[str, Thread]]:
    """The posts to predict, in a fixed random order; the earlier posts; and all the threads."""
    threads = [t for t in load_threads(path) if t.score is not None and t.opening]
    if any(thread.split == "test" for thread in threads):
        earlier = [thread for thread in threads if thread.split != "test"]
        later = [thread for thread in threads if thread.split == "test"]
    elif threads and all(thread.created for thread in threads):
        threads.sort(key=lambda thread: thread.created.timestamp() if thread.created else 0)
        edge = int(EARLIER_SHARE * len(threads))
        earlier, later = threads[:edge], threads[edge:]
    else:
        earlier, later = [], threads
    if not later:
        raise InputError(f"{path}: score: no thread has both a post and a score to predict.")
    later = sorted(later, key=lambda thread: derive_seed(thread.id))
    return list(map(as_case, later)), list(map(as_case, earlier)), {case_id(t): t for t in threads}


def _from_forecast(path: Path) -> CaseSet:
    forecast = read_forecast(path)
    known = [each.id for each in forecast.sealed.announcements]
    return CaseSet(forecast.cases, [], known, forecast.notes(path), forecast=forecast)
