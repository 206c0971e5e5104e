"""What `cases` names: labelled cases, threads whose scores are the truth, or announcements."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simkit.errors import InputError, suggest
from simkit.io.case_records import Announcement, Case, Truth
from simkit.io.cases import YAML_SUFFIXES, case_files, load_as, load_cases
from simkit.io.datasets import locate_table
from simkit.io.frames import Frame, TableSource
from simkit.io.tables import is_table
from simkit.io.threads import Thread, load_threads
from simkit.io.threads.formats import FOLDER_SUFFIXES, is_archive
from simkit.io.threads.table import holds_comments
from simkit.seeds import derive_seed
from simkit.settings import bundled
from simkit.studies.reactions.data.forecasts import Wording
from simkit.studies.reactions.data.originals import as_case, case_id
from simkit.studies.reactions.labels import second_labels

EARLIER_SHARE = 0.6


@dataclass
class CaseSet:
    """`earlier` cases may be learned from. `threads` has any real posts that are shown, by id."""

    cases: Sequence[Any]
    earlier: Sequence[Case]
    threads: dict[str, Thread] = field(default_factory=dict)
    second_labels: dict[str, Truth] = field(default_factory=dict)


def gather(
    source: str | Frame, sealing: bool = False, given: Sequence[Wording] | None = None
) -> CaseSet:
    """The cases of that source or, for `sealing`, its announcements or those `given`."""
    path = locate_table(source, "cases")
    if not sealing and _holds_threads(path):
        return CaseSet(*_from_threads(path))
    beside = [path / "dev"] if isinstance(path, Path) else []
    folder = next(filter(Path.is_dir, [*beside, bundled("cases/dev")]), None)
    earlier = load_cases(folder) if folder else []
    if not sealing:
        return CaseSet(
            load_cases(path), earlier, {}, second_labels(path) if isinstance(path, Path) else {}
        )
    wordings = given or load_as(Wording, path)
    originals = [each.id for each in wordings if not each.variant_of]
    for each in (each for each in wordings if each.variant_of not in ("", *originals)):
        raise InputError(
            f"{each.id}: variant_of: no first wording has the id '{each.variant_of}'. "
            f"{suggest(each.variant_of, originals)}"
        )
    return CaseSet(wordings, earlier)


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
