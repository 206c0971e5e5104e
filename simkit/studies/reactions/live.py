"""Live cases: Hacker News stories that are forecast when new, and labelled a day later.

A folder holds sealed `forecasts`, the `threads` that came, and the `cases` labelled from them.
"""

import time
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import httpx

from simkit.core.workers import in_threads
from simkit.errors import InputError, SimkitError
from simkit.io.cases import case_files
from simkit.io.threads import write_threads
from simkit.io.threads.hackernews import as_thread
from simkit.settings import setting
from simkit.studies.reactions.data.forecasts import Forecast, Wording
from simkit.studies.reactions.data.originals import as_case
from simkit.studies.reactions.imports import import_cases
from simkit.studies.reactions.study import ReactionStudy

API = "https://hacker-news.firebaseio.com/v0"
PREFIX = "hackernews-"
NEWEST_MINUTES, CONNECTIONS = 60, 8
AUDIENCE = "Software engineers, founders and technology enthusiasts"


def _get(path: str) -> Any:
    """One document of the API. It is null for an item that is not there."""
    url = f"{(setting('HACKERNEWS_URL') or API).rstrip('/')}/{path}.json"
    try:
        return httpx.get(url, timeout=30).raise_for_status().json()
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise SimkitError(
            f"{url}: it could not be fetched ({reason}). Nothing is lost: check the connection "
            "and HACKERNEWS_URL, and run this again."
        ) from None


def sealed_in(folder: Path) -> dict[Path, Forecast]:
    """The folder's forecasts by file, the oldest first."""
    return {file: Forecast.read(file) for file in case_files(folder / "forecasts")}


def new_stories(taken: Collection[str]) -> Iterator[Wording]:
    """The stories of the last hour that are not `taken`, the newest first, without their points."""
    for number in (n for n in _get("newstories") or () if f"{PREFIX}{n}" not in taken):
        story = _get(f"item/{number}") or {}
        if _is_gone(story) or not (story.get("title") and story.get("time")):
            continue
        if time.time() - story["time"] > 60 * NEWEST_MINUTES:
            return
        case = as_case(as_thread(story | {"score": 0}, [], f"story {number}"))
        shown = case.model_dump(include=set(Wording.model_fields))
        yield Wording(**shown | {"audience": AUDIENCE})


def _is_gone(item: dict[str, Any]) -> bool:
    return bool(item.get("deleted") or item.get("dead"))


def due_at(forecast: Forecast, hours: float) -> datetime:
    return datetime.fromisoformat(forecast.sealed.made) + timedelta(hours=hours)


def fetch_thread(case: Wording, folder: Path) -> bool:
    """Saves the story with its top-level comments, unless the API has no points for it yet.

    A deleted or dead story counts with any points that it kept, or the flops would be left out.
    """
    if (file := folder / "threads" / f"{(number := case.id.removeprefix(PREFIX))}.jsonl").exists():
        return True
    if not number.isdecimal():
        raise InputError(f"{folder}: '{case.id}' is no Hacker News story. Move its forecast out.")
    story = _get(f"item/{number}") or {}
    if story.get("score") is None and not _is_gone(story):
        return False
    kids = in_threads(
        lambda kid: _get(f"item/{kid}"), story.get("kids", []), CONNECTIONS, "Comments"
    )
    comments = [kid | {"parent": number} for kid in kids if kid and not _is_gone(kid)]
    post = story | {"id": number, "title": case.title, "score": story.get("score") or 0}
    write_threads([as_thread(post, comments, f"story {number}")], file)
    return True


def label(folder: Path, model: str) -> dict[str, str]:
    """Labels the threads, and writes each reaction in its forecast. Returns any model's errors."""
    made = import_cases(folder / "threads", folder / "cases", model)
    for file, forecast in sealed_in(folder).items():
        cases = [made.cases[each.id] for each in forecast.sealed.cases if each.id in made.cases]
        known = forecast.known | {case.id: case.truth for case in cases}
        outcomes = {
            name: truth.model_dump(mode="json", by_alias=True, exclude_none=True)
            for name, truth in known.items()
        }
        labelled_by = max((case.labelled_by for case in cases), key=len, default="")
        forecast.sealed.fill(file, ReactionStudy.outcome_form, outcomes, labelled_by)
    return made.failed
