"""The real threads in a bundle: their shapes, and none of their comments' words or authors."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from simkit.core.run import Run
from simkit.io.threads import Post, Thread
from simkit.io.threads.records import WITHHELD
from simkit.studies.threads.data import RealThread
from simkit.studies.threads.metrics import Instruments
from simkit.studies.threads.metrics.instruments import BY_DETOXIFY, BY_OURS
from simkit.studies.threads.metrics.scores import ABOUT


def snapshot_of(threads: Iterable[RealThread], withhold: bool) -> list[dict[str, Any]]:
    """A row for each real thread, without its post's text if that is withheld."""
    rows = []
    for real in threads:
        post = real.post.model_copy(update={"title": "", "text": WITHHELD} if withhold else {})
        tree = real.known.model_dump(include={"id", "depth_cap", "unloaded"})
        tree["comments"] = [
            {"id": each.id, "parent": each.parent, "text": WITHHELD} for each in real.known.comments
        ]
        profile = None if real.profile is None else real.profile[list(ABOUT)].to_dict()
        about = {"post": post.model_dump(mode="json"), "tree": tree, "profile": profile}
        rows.append({"id": real.id, "rewritten": real.rewritten, **about})
    return rows


def threads_of(rows: Iterable[Mapping[str, Any]]) -> list[RealThread]:
    return [
        RealThread(
            row["id"],
            Post.parse(row["post"], "the bundle"),
            Thread.parse(row["tree"], "the bundle"),
            row["profile"] and pd.Series(row["profile"] | {"max_depth": 0}, name=row["id"]),
            row["rewritten"],
        )
        for row in rows
    ]


class RecordedInstruments(Instruments):
    """Opens no model, because the scores that a stored run's models gave stand."""

    def __init__(self, stored: Run) -> None:
        super().__init__(stored.manifest["parameters"]["instruments"], ["max_depth"])
        self._stored = stored
        self._names = dict(stored.scores[["metric", "instrument"]].to_numpy())
        self.metrics = list(self._names)

    def name_for(self, metric: str) -> str:
        return self._names[metric]

    def describe(self) -> dict[str, Any]:
        return self._stored.manifest["instruments"]

    def toxicity_notes(self) -> list[str]:
        return [line for line in self._stored.cautions if line.startswith((BY_DETOXIFY, BY_OURS))]
