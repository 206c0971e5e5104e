"""What the thread study is given: its parameters, and simulated threads from code or files."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from simkit.core.checks import Check
from simkit.core.entries import StoredTrial, is_stored
from simkit.core.estimators import REAL
from simkit.core.params import AnyList, PrimaryContrast, StudyParams, Table
from simkit.core.trials import Trial
from simkit.errors import InputError, TrialFailed
from simkit.io.datasets import locate_table
from simkit.io.files import stem_of
from simkit.io.frames import Frame, TableSource
from simkit.io.records import Number, Positive
from simkit.io.threads import Comment, Thread
from simkit.io.threads.formats import is_predictions, one_simulator
from simkit.io.threads.records import WITHHELD
from simkit.studies.threads.data import RealThread, in_drawn_order
from simkit.studies.threads.scoring import flat_note
from simkit.studies.threads.terms import WRITTEN


class ThreadParams(StudyParams):
    """The parameters of `notebooks/threads.ipynb`."""

    of_trials = StudyParams.of_trials - {"seed"} | {"split", "comments", "min_comments"}
    of_text = {"instruments", "metrics", "leave_out"}

    predictors: AnyList = ["flat", "agents", "prompted", "planned", "shuffled"]
    baseline: str = "prompted"
    primary: PrimaryContrast = ("planned", WRITTEN)
    cases: Table | list[Table] = "cases"
    split: Literal["train", "val", "test"] | None = "test"
    train: Table | None = None
    comments: Annotated[Positive, Field(ge=2, le=1000)] = 8
    min_comments: Positive = 5
    instruments: Literal["fast", "mirobench"] = "fast"
    metrics: AnyList | None = None
    leave_out: AnyList = []
    margin: Annotated[Number, Field(gt=0, lt=1)] = 0.2
    withhold_real_text: bool = False

    def margins(self, metrics: Sequence[Any]) -> dict[str, float]:
        """Those of contrasts between simulators. `margin` is that of one metric's δ."""
        return {metric.name: metric.margin for metric in metrics if metric.direction}

    def check_plan(
        self, names: Sequence[str], metrics: Sequence[Any], checks: list[Check]
    ) -> tuple[str, str] | None:
        """The baseline need not run, for every simulator is first compared with real threads."""
        if REAL in names:
            raise InputError(f"predictors: the name '{REAL}' is taken. Choose another.")
        if self.baseline in names:
            return super().check_plan(names, self.study.metrics, checks)
        known = [self.baseline] if self.baseline in self.study.built_in else []
        if super().check_plan([*names, *known], self.study.metrics, checks):
            text = f"No primary contrast was tested, for lack of {self.baseline}."
            checks.append(Check("no_primary", "note", text))
        return None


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


def with_post(thread: Thread, real: RealThread) -> Thread:
    """The thread under the real one's post, and cut to its size."""
    about = real.post.model_dump(include={"title", "text", "platform", "topic"})
    return thread.earliest(real.post.comment_count).replace(id=real.id, **about)


class ThreadRow(StoredTrial):
    """One trial of the thread study. Any file of threads can stand for a simulator's trials."""

    @classmethod
    def locate(cls, given: Any) -> TableSource:
        return locate_table(given)

    @classmethod
    def entered(cls, source: TableSource, name: str | None, plan: Any) -> list[Trial]:
        """A file's threads, each set beside a real one and cut to its size.

        They pair by id if any has the id of a real thread; otherwise at random.
        """
        if not name and is_stored(source) and (isinstance(source, Frame) or is_predictions(source)):
            trials = super().entered(source, name, plan)
            texts = [c.text for t in trials if not t.error for c in t.prediction.comments]
            if hidden := texts.count(WITHHELD):
                plan.note(
                    "text_withheld",
                    f"{source}: {hidden} of its comments were withheld, so metrics of text miss "
                    "them. `simkit.rescore` on its run keeps their scores.",
                )
            return trials
        name = name or stem_of(source)
        spare = in_drawn_order(thread for thread in one_simulator(source, name) if thread.comments)
        paired = {thread.id: thread for thread in spare if thread.id in plan.cases}
        trials = []
        for case, real in plan.cases.items():
            size = real.post.comment_count
            large = (thread for thread in spare if len(thread.comments) >= size)
            if thread := paired.get(case) if paired else next(large, None):
                spare = [other for other in spare if other is not thread]
                fitted = with_post(thread, real) if paired else thread.earliest(size)
                trials.append(Trial(case, name, 0, fitted))
        if not trials:
            raise InputError(f"{source}: no thread is as large as the real ones. Lower `comments`.")
        plan.note("flat", *flat_note(source))
        if not paired:
            plan.note(
                "other_posts",
                f"{name} answers other posts than the real threads do, so part of its gap may be "
                "one of subject.",
                level="caution",
            )
        return trials

    def restored(self, study: Any) -> Thread:
        thread = Thread.parse(self.prediction, "prediction")
        return with_post(thread, study.cases[self.case]) if thread.id == self.case else thread
