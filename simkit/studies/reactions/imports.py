"""Making cases from real threads, one or a whole export, for a person to review."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import yaml

from simkit import __version__
from simkit.core.folders import check_writable
from simkit.core.prompts import post_text, whole_sentences
from simkit.core.workers import in_threads
from simkit.errors import InputError, TrialFailed, suggest
from simkit.io.case_records import MAX_OBJECTIONS, Case, Stances, Truth
from simkit.io.cases import case_files, load_cases, read_case
from simkit.io.datasets import locate
from simkit.io.files import write_text
from simkit.io.threads import Thread, load_threads
from simkit.llm import Model, open_model
from simkit.progress import progress
from simkit.seeds import derive_seed
from simkit.settings import resolve
from simkit.studies.reactions.data.originals import (
    as_case,
    case_id,
    find_originals,
    source_mismatches,
    top_level,
)
from simkit.studies.reactions.data.predictions import SIDES
from simkit.studies.reactions.predictors import stance
from simkit.studies.reactions.predictors.crowd import OBJECTIONS, STANCE, most_critical
from simkit.studies.reactions.predictors.single import list_objections

# Only a link's id is used, so a request goes to one of these two addresses and nowhere else.
LINKS = {
    r"(www\.)?news\.ycombinator\.com/item\?id=(?P<id>\d+)": "https://hn.algolia.com/api/v1/items/{}",
    r"(\w+\.)?reddit\.com/(r/\w+/)?comments/(?P<id>\w+)": "https://www.reddit.com/comments/{}.json",
}

PARAPHRASE = """\
Retell this post in your own words, in at most 100 words. Keep its claims and its tone, copy no \
sentence, and name no private person."""
TITLE = "Write a new one-line title for this post, in your own words."

DRAFT_HEADER = """\
# A draft, written and labelled by a model. Check every field against the thread before you use it.
"""

READER = "stances by the stance classifier"
NO_MODEL = "none"
# The model reads as many comments as were counted against, and so many of the next most critical.
SPARE_COMMENTS = 2
IMPORT_HEADER = """\
# The post's own words, with labels by a model. To correct them by hand, first copy `reaction` to
# `correction: {by: YOUR NAME, was: ...}`. The explorer does that for you.
"""


def find_thread(source: str, name: str | None = None) -> Thread:
    """The thread at a link, or the one of that `name` in a file."""
    threads = _download(source) if re.match(r"https?://", source) else load_threads(locate(source))
    by_id = {thread.id: thread for thread in threads}
    if name is None and len(threads) == 1:
        return threads[0]
    if name not in by_id:
        problem = (
            f"it holds {len(threads)} threads" if name is None else f"none has the id '{name}'"
        )
        raise InputError(f"{source}: --thread: {problem}. {suggest(name or '', by_id)}")
    return by_id[name]


def _download(link: str) -> list[Thread]:
    matches = ((re.match(f"https?://{form}", link), api) for form, api in LINKS.items())
    if not (url := next((api.format(match["id"]) for match, api in matches if match), None)):
        raise InputError(f"{link}: not a link to a Hacker News item or a Reddit thread.")
    try:
        reply = httpx.get(url, headers={"User-Agent": f"simkit/{__version__}"}, timeout=30)
        content = reply.raise_for_status().json()
    except (httpx.HTTPError, ValueError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise InputError(
            f"{link}: it could not be fetched ({reason}). Save {url} from your browser, and give "
            "that file."
        ) from None
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "thread.json")).write_text(json.dumps(content))
        return load_threads(file)


def draft_case(thread: Thread, model: Model) -> Case:
    """The stimulus is written from the post alone, and the labels from top-level comments."""
    texts = top_level(thread, lambda text: " ".join(text.split()))
    if not thread.opening or not texts:
        raise InputError(
            f"The thread {thread.id} needs a post and a top-level comment by a reader."
        )
    real = as_case(thread.replace(score=thread.score or 0))
    post = post_text(real.as_stimulus())
    stimulus = whole_sentences(model.write(post + PARAPHRASE, max_tokens=200, temperature=0.3))
    title = whole_sentences(model.write(post + TITLE, max_tokens=30, temperature=0.3))

    def read(numbered: tuple[int, str]) -> dict[str, float]:
        prompt = post + STANCE.format(comment=numbered[1])
        return model.agent(numbered[0]).choose(prompt, stance.STANCES, balanced=True)

    probabilities = in_threads(read, list(enumerate(texts)), model.backend.concurrency, "Comments")
    counts = Counter(max(shares, key=shares.__getitem__) for shares in probabilities)
    objections: tuple[str, ...] = ()
    if counts["critical"]:
        objections = draft_objections(model, post, most_critical(texts, probabilities))
    truth = Truth(
        objections=objections,
        magnitude=thread.score,
        upvote_ratio=thread.upvote_ratio,
        stances=Stances.model_validate({side: counts[name] for side, name in SIDES.items()}),
    )
    drafted = {"title": title, "stimulus": stimulus, "reaction": truth}
    return real.model_copy(update=drafted | {"labelled_by": f"model ({model.info.name})"})


def draft_objections(model: Model, post: str, comments: Sequence[str]) -> tuple[str, ...]:
    """The objections that the model finds in those comments."""
    listed = "\n".join(f"- {' '.join(text.split())}" for text in comments)
    return list_objections(model, post + OBJECTIONS.format(comments=listed))[:MAX_OBJECTIONS]


def file_name(thread: Thread) -> str:
    """A name for the case's file that is safe whatever its id."""
    return re.sub(r"[^\w-]", "_", case_id(thread))[:60] + ".yaml"


def as_yaml(case: Case, thread: Thread | None = None, header: str = DRAFT_HEADER) -> str:
    """The draft's file, headed by whatever differs from the `thread` or must be reworded."""
    fields = case.model_dump(mode="json", by_alias=True, exclude_none=True)
    fields = {name: value for name, value in fields.items() if value != ""}
    if thread:
        header += "".join(f"# To do: {problem}\n" for problem in source_mismatches(case, thread))
    return header + yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=100)


@dataclass
class Imported:
    """The cases and their files by id, in a random order, and why other threads gave none.

    `failed` has the error for each case whose objections are still to be drafted. `originals` are
    the labelled cases that were given as the source, if any were.
    """

    cases: dict[str, Case] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    failed: dict[str, str] = field(default_factory=dict)
    originals: list[Case] = field(default_factory=list)

    def save(self, case: Case) -> None:
        write_text(self.files[case.id], as_yaml(case, header=IMPORT_HEADER))
        self.cases[case.id] = case


def import_cases(
    source: str | Path | pd.DataFrame,
    out: str | Path = "drafts",
    model: str | Model | None = "auto",
    n_cases: int | None = None,
) -> Imported:
    """Writes a model-labelled reaction case for each thread. Run it again to resume.

    The stimulus is the post itself, and its score is measured. The stance classifier counts the
    top-level comments for and against. A case that is in `out` already is kept, and only gains
    objections if it has none and nobody has corrected it.

    Args:
        source: Threads in any format, a dataset's name, or a folder of cases whose real threads
            have been downloaded.
        out: The folder that gets a YAML file for each case.
        model: The model that drafts objections. With None they are left unknown.
        n_cases: The number of threads to import, from a fixed random order.

    Returns:
        An `Imported`, whose `cases` and `files` are what the explorer's `label_review` takes.

    Example:
        >>> simkit.import_cases("export/", "my_cases", model="ollama/qwen2.5:7b")  # doctest: +SKIP
    """
    if n_cases is not None and n_cases < 1:
        raise InputError(f"n_cases: found {n_cases}. Give 1 or more.")
    if (out := resolve(out)).is_file():
        raise InputError(f"out: {out} is a file. Name a folder for the cases.")
    made = Imported()
    threads = _usable(_threads(source, out, made), made.left_out)[:n_cases]
    if not threads:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in made.left_out.items())
        raise InputError(f"No thread can become a case: {reasons}. Export posts and comments.")
    check_writable(out)
    with ExitStack() as stack:
        if isinstance(model, str):
            model = None if model == NO_MODEL else stack.enter_context(open_model(model))
        _count_stances(threads, out, made)
        if model:
            _add_objections(threads, model, made)
    return made


def _threads(source: str | Path | pd.DataFrame, out: Path, made: Imported) -> list[Thread]:
    """In a random order, so that the first few are a fair sample. Cases keep their own."""
    path = source if isinstance(source, pd.DataFrame) else locate(source)
    if isinstance(path, Path) and path.is_dir() and case_files(path):
        if out.resolve().is_relative_to(path.resolve()):
            raise InputError(f"out: {out} is among the cases in {path}. Name another folder.")
        made.originals = load_cases(path)
        threads = find_originals(made.originals)
        if absent := len(made.originals) - len(threads):
            made.left_out["cases whose thread is not downloaded (see `simkit fetch`)"] = absent
        return [threads[case.id] for case in made.originals if case.id in threads]
    return sorted(load_threads(path), key=lambda thread: derive_seed(thread.id))


def _usable(threads: Sequence[Thread], left_out: Counter[str]) -> list[Thread]:
    kept = []
    for thread in threads:
        if not thread.as_first_posted().opening:
            left_out["threads with no post"] += 1
        elif thread.flattened:
            left_out["threads whose top-level comments cannot be told from replies"] += 1
        elif thread.score is None and not top_level(thread):
            left_out["threads with neither a score nor a reader's comment"] += 1
        else:
            kept.append(thread)
    return kept


def _count_stances(threads: Sequence[Thread], out: Path, made: Imported) -> None:
    """Each case is saved as soon as it is made, under its place in the order."""
    earlier = {case.id: (case, file) for file in case_files(out) for case in [read_case(file)]}
    digits = max(3, len(str(len(threads))))
    with progress("Reading comments", len(threads)) as advance:
        for number, thread in enumerate(threads, start=1):
            if (name := case_id(thread)) in earlier:
                made.cases[name], made.files[name] = earlier[name]
                _check_same_post(*earlier[name], thread)
            else:
                made.files[name] = out / f"{number:0{digits}}_{file_name(thread)}"
                made.save(_labelled(thread))
            advance(1)


def _check_same_post(case: Case, file: Path, thread: Thread) -> None:
    """Two exports may both number their threads from 1. A reviewer may reword a part of a case."""
    ours = as_case(thread.replace(score=0))
    same = case.stimulus == ours.stimulus or any(
        getattr(ours, name) and getattr(ours, name) == getattr(case, name)
        for name in ("title", "source")
    )
    if not same:
        raise InputError(
            f"{file}: id: '{case.id}' is also the id of another post in this export. Import it "
            "into another folder."
        )


def _labelled(thread: Thread) -> Case:
    """A post that no reader answered has only its measured figures."""
    comments = top_level(thread)
    stances = expected_counts(stance.classify(comments)) if comments else None
    truth = Truth(magnitude=thread.score, upvote_ratio=thread.upvote_ratio, stances=stances)
    changes = {"reaction": truth} | ({"labelled_by": f"model ({READER})"} if stances else {})
    return as_case(thread.replace(score=thread.score or 0)).model_copy(update=changes)


def expected_counts(read: Sequence[Mapping[str, float]]) -> Stances:
    """Each side's summed probabilities, as in the reader's audit, rounded to keep their total."""
    sums = np.array([sum(shares[side] for shares in read) for side in stance.STANCES])
    counts = np.floor(sums).astype(int)
    counts[np.argsort(counts - sums)[: len(read) - counts.sum()]] += 1
    pro, con, neutral = counts.tolist()
    return Stances(for_=pro, against=con, neutral=neutral)


def _add_objections(threads: Sequence[Thread], model: Model, made: Imported) -> None:
    """Where no comment is counted against, they stay unknown: a model would invent some."""

    def draft(thread: Thread) -> None:
        case, comments = made.cases[case_id(thread)], top_level(thread)
        ranked = most_critical(comments, stance.classify(comments))
        critical = ranked[: _critics(case) + SPARE_COMMENTS]
        post = post_text(case.as_stimulus())
        try:
            objections = draft_objections(model.for_trial(0), post, critical)
        except TrialFailed as error:
            made.failed[case.id] = str(error)
            return
        # Someone may have corrected it while the model wrote.
        if read_case(made.files[case.id]) == case:
            changes = {"reaction": case.reaction.model_copy(update={"objections": objections})}
            by = f"model ({READER}, objections by {model.info.name})"
            made.save(case.model_copy(update=changes | {"labelled_by": by}))

    waiting = [t for t in threads if _critics(made.cases[case_id(t)]) and top_level(t)]
    in_threads(draft, waiting, model.backend.concurrency, "Drafting objections")


def _critics(case: Case) -> int:
    """The comments counted against, in a case that is ours to add objections to."""
    untouched = case.labelled_by == f"model ({READER})" and not case.correction
    truth = case.reaction
    return truth.stances.against if untouched and truth.stances and truth.objections is None else 0
