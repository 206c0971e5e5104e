"""What a simulator returns, and the tables of metrics that come of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from simkit.core.metric import Metric
from simkit.core.trials import Trial
from simkit.errors import TrialFailed
from simkit.io.threads import Comment, Thread
from simkit.stats.axes import GAP_MARGIN
from simkit.studies.threads.metrics import AXES, METRICS
from simkit.studies.threads.metrics.catalogue import HELD_OUT_METRICS
from simkit.studies.threads.terms import GROUPS

WRITTEN, SAMPLED, RELEVANCE = "written_metrics", "sampled_metrics", "reply_relevance"
HELD_OUT = "held_out_metrics"
# Whether comments answer the post is half of what is written: as one metric in twenty, it let real
# comments from other threads score as well as a simulator that reads the post.
SHARES = {WRITTEN: {RELEVANCE: 0.5}}
# Simulators are compared on the mean |δ| of a group of metrics.
GAPS = tuple(
    Metric(
        group,
        "lower",
        bounds=(0, 1),
        margin=GAP_MARGIN,
        estimator="pooled",
        label="held-out metrics" * (group == HELD_OUT),
        description=f"The gap to real threads in {GROUPS[group]} (mean |δ|, from 0 to 1).",
    )
    for group in (*AXES, WRITTEN, SAMPLED, RELEVANCE, HELD_OUT)
)


def without_toxicity(metric: Metric) -> Metric:
    """The metric as a report explains it, where no model scored toxicity or offence."""
    if metric.name != "toxicity":
        return metric
    covered = "politeness and disagreement alone, since toxicity itself was not measured"
    return replace(metric, description=metric.description.replace(GROUPS["toxicity"], covered))


def as_thread(written: Any) -> Thread:
    """What a simulator returned: a thread, or comments as records, mappings or bare text."""
    if isinstance(written, pd.DataFrame):
        written = written.astype(object).where(written.notna(), None).to_dict("records")
    comments = written.comments if isinstance(written, Thread) else written
    if not isinstance(comments, list | tuple) or not comments:
        raise TrialFailed(f"Expected a list of comments, and got {repr(written)[:60]}.")
    numbered = [
        each if isinstance(each, Comment) else {"id": at, **_fields(each)}
        for at, each in enumerate(comments, start=1)
    ]
    return Thread.model_validate({"id": "simulated", "comments": numbered})


def _fields(comment: Any) -> Mapping[str, Any]:
    return comment if isinstance(comment, Mapping) else {"text": comment}


@dataclass(frozen=True)
class Scored:
    """`real` and each table of `simulated` have a column per metric, and are indexed by post.

    `scores` has the same numbers, a row each; `about` has each post's platform and domain.
    `copies` has the simulators that mostly repeat the real comments, with the share that do.
    `steered` has those that chose their comments with the scoring models.
    """

    real: pd.DataFrame
    simulated: dict[str, pd.DataFrame]
    scores: pd.DataFrame
    about: pd.DataFrame
    trials: Sequence[Trial] = ()
    copies: Mapping[str, float] = field(default_factory=dict)
    steered: Sequence[str] = ()

    @property
    def axes(self) -> dict[str, list[str]]:
        """The metrics of each axis that was measured."""
        found = {axis: [m for m in self.real if METRICS[m].axis == axis] for axis in AXES}
        return {axis: metrics for axis, metrics in found.items() if metrics}

    @property
    def groups(self) -> dict[str, list[str]]:
        """The metrics that `planned` samples, apart from the rest; and relevance alone.

        Where a simulator was steered by some metrics, those that it never saw are a group too.
        """
        found = {
            WRITTEN: [name for name in self.real if not METRICS[name].sampled],
            SAMPLED: [name for name in self.real if METRICS[name].sampled],
            RELEVANCE: [name for name in self.real if name == RELEVANCE],
            HELD_OUT: [name for name in self.real if self.steered and name in HELD_OUT_METRICS],
        }
        return {group: metrics for group, metrics in found.items() if metrics}
