"""Polls, and predictions of them, from tables. An item is a question put to one group."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd

from simkit.core.entries import ABSENT
from simkit.core.trials import Item
from simkit.errors import InputError, placed, suggest
from simkit.io.frames import TableSource, refuse_rows
from simkit.io.options import folded, in_order, is_no_answer
from simkit.io.polis import MIN_VOTES, read_polis
from simkit.io.records import Date, Record, Text
from simkit.io.shares import each_item, read_shares, votes_of
from simkit.io.values import settled_times

NAMING = ["id", "question", "group", "context"]
ABOUT = ["ordered", "cluster", "split", "date"]


class Question(Record):
    """What a predictor sees. Options that have no order are sorted, so theirs gives no hint."""

    text: Text
    options: tuple[Text, ...]
    ordered: bool = False
    group: str = ""
    context: str = ""


class Reversed(Question):
    """A question whose options have been turned round, to see whether their order matters."""


class _About(Record):
    ordered: bool | None = None
    split: Literal["test", "dev", "development", "train"] = "test"
    date: Date | None = None


@dataclass(frozen=True)
class Poll(Item):
    """A `Question`, with its `truth`: the share of `n` people that chose each option.

    `n` is NaN for shares with no base.
    """

    stimulus: Question
    n: float = 0
    given_id: str = ""
    date: Any = None

    @property
    def prefix(self) -> str:
        """What its prompts open with."""
        return f"{self.stimulus.context} {self.stimulus.group}"


def read_polls(
    source: TableSource, votes: bool = True, min_votes: int = MIN_VOTES
) -> tuple[list[Poll], list[Poll]]:
    """The test items and the development items. Without `votes`, test items need no truth."""
    if (rows := read_polis(source, min_votes)) is None:
        rows = read_shares(source, ["question"], ["id", *NAMING[2:], *ABOUT])
    rows = rows.reindex(columns=[*NAMING, *ABOUT, "option", "count", "share", "n"], fill_value="")
    blank, missing = rows["question"] == "", "question: missing. Write it on every row."
    refuse_rows(source, blank & (rows["id"].eq("") | blank.all()), missing)
    rows["date"] = list(map(str, settled_times(rows["date"].reset_index(drop=True))))
    polls, in_dev = [], []
    for where, texts, item in each_item(rows, NAMING, source):
        about = _About.parse({k: texts[k].lower() for k in _About.model_fields if texts[k]}, where)
        with placed(where):
            if not texts["question"]:
                raise InputError(missing)
            if len(options := list(item["option"])) < 2:
                raise InputError("option: the item has fewer than two. Give every option.")
            options, ordered = _arranged(options, about.ordered)
            in_dev.append(about.split != "test")
            truth, n = votes_of(item, options) if votes or in_dev[-1] else (None, 0)
        shown = {"text": texts["question"]} | {key: texts[key] for key in NAMING[2:]}
        asked = Question(options=tuple(options), ordered=ordered, **shown)
        # Unless the table says otherwise, the groups that were asked one question are a cluster.
        cluster = texts["cluster"] or f"{asked.context} {asked.text}".strip()
        name = texts["id"] or asked.text
        polls.append(Poll(name, asked, truth, cluster, n=n, given_id=texts["id"], date=about.date))
    pairs = list(zip(_named(polls, source), in_dev, strict=True))
    return [poll for poll, dev in pairs if not dev], [poll for poll, dev in pairs if dev]


def _arranged(options: list[str], ordered: bool | None) -> tuple[list[str], bool]:
    """The options as they are shown, and whether they are a scale. Unless told, their words say.

    "Don't know" follows the points of a scale, and is not one, so such an item has no order.
    """
    points = [option for option in options if not is_no_answer(option)]
    if ordered is None and len(points) > 2 and (scale := in_order(points)):
        return scale + sorted({*options} - {*points}), len(scale) == len(options)
    return options if ordered else sorted(options, key=folded), bool(ordered)


def _named(polls: list[Poll], source: object) -> list[Poll]:
    """Items that share a name add their group, and then their context."""
    for field in NAMING[2:]:
        shared = Counter(poll.id for poll in polls)
        for at, poll in enumerate(polls):
            if shared[poll.id] > 1 and (part := getattr(poll.stimulus, field)):
                polls[at] = replace(poll, id=f"{poll.id} | {part}")
    for name, count in Counter(poll.id for poll in polls).most_common(1):
        if count > 1:
            raise InputError(f"{source}: id: '{name}' names two questions. Give each its own.")
    return polls


def read_predictions(source: TableSource, polls: Sequence[Poll]) -> Iterator[tuple[str, Any]]:
    """Each prediction's place in the file, and its fields as `predictions.jsonl` has them."""
    rows = read_shares(source, NAMING[:2], [*NAMING[2:], "predictor", "seed", *ABOUT])
    index: dict[tuple[str, str], set[str]] = {}
    for poll in polls:
        names = [poll.given_id, poll.stimulus.text, poll.stimulus.group, poll.stimulus.context]
        for field, name in [*zip(NAMING, names, strict=True), ("id", poll.id)]:
            index.setdefault((field, folded(name)), set()).add(poll.id)
    for where, texts, item in each_item(rows, [*NAMING, "predictor", "seed"], source):
        ids: set[str] = set()
        for field in ["id" if texts["id"] else "question", *(f for f in NAMING[2:] if texts[f])]:
            fitting = index.get((field, folded(texts[field])), set())
            if not texts[field] or not (ids := fitting & (ids or fitting)):
                known = suggest(texts[field], (name for kind, name in index if kind == field))
                raise InputError(f"{where}: {field}: '{texts[field]}' fits no item. {known}")
        if len(ids) > 1:  # the item with no group is meant, if there is one
            ids = ids & index.get(("group", folded(texts["group"])), set())
        if len(ids) != 1:
            raise InputError(f"{where}: it fits several items. Add its `group` or `context`.")
        counts = pd.Series(item["count"])
        shares = pd.Series(item["share"]).fillna(counts / counts.sum())
        made = {"prediction": dict(zip(item["option"], shares, strict=True))}
        fields = {key: texts[key] for key in ("predictor", "seed") if texts[key]}
        blank = {"status": "failed", "error": ABSENT}
        yield where, {"case": ids.pop(), **fields, **(made if shares.notna().any() else blank)}
