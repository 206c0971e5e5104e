"""The parameters of the audit notebook, and what it reads."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import Field

from simkit import stats
from simkit.core.params import AnyList, ModelName, Params, PathText, Positive
from simkit.core.run import Run
from simkit.errors import InputError
from simkit.io.case_records import MAX_OBJECTIONS, Case, Truth
from simkit.io.cases import load_cases
from simkit.io.datasets import find_dataset
from simkit.io.records import Whole
from simkit.llm import open_model
from simkit.settings import bundled, resolve
from simkit.studies.reactions.data.decisions import PAIR, read_pairs
from simkit.studies.reactions.data.predictions import read_predictions
from simkit.studies.reactions.metrics import EmbeddingJudge, Judge, LLMJudge, match
from simkit.studies.reactions.metrics.judges import GivenJudge, read_ahead
from simkit.studies.reactions.metrics.labels import second_labels
from simkit.studies.reactions.metrics.scores import objection_scores, pairs_to_judge
from simkit.studies.reactions.params import ReactionParams
from simkit.studies.reactions.reader_control import REAL_CROWD
from simkit.studies.reactions.study import ReactionStudy


class AuditParams(Params):
    """The parameters of `notebooks/audit.ipynb`."""

    cases: PathText = "cases"
    run: PathText = "outputs/reference/reactions-quick"
    judge_model: ModelName | None = None
    judge_pairs: Positive | None = None
    thresholds: AnyList = [0.35, 0.4, 0.55, 0.65]
    cases_to_label: Positive = 15
    labelled_pairs: PathText | None = None
    instrument_labels: Annotated[Whole, Field(ge=0)] | None = None

    @property
    def datasets(self) -> Path | None:
        """The folder of datasets, if it has people's labels."""
        found = find_dataset("labels-argkp") or resolve("labels/argkp")
        return found.parents[1] if found.is_dir() else None

    def check(self) -> None:
        if not all(isinstance(each, float) and 0 < each <= 1 for each in self.thresholds):
            raise InputError(f"thresholds: found {self.thresholds}. Give numbers from 0 to 1.")
        self.second_labels()
        self.lists()
        self.labels()

    def second_labels(self) -> dict[str, Truth]:
        return second_labels(resolve(self.cases))

    @property
    def audited(self) -> Run:
        run = Run.read(bundled(self.run))
        if run.notebook != "reactions":
            raise InputError(f"run: {self.run} is a {run.notebook} run. Name a reaction study.")
        return run

    def lists(self) -> pd.DataFrame:
        """A row for each trial of `run` that has objections to score, with its `Case`."""
        cases, run = {case.id: case for case in load_cases(self.cases)}, self.audited
        if absent := run.manifest["cases"].keys() - cases.keys():
            raise InputError(f"cases: {self.cases} lacks {min(absent)}, which {self.run} used.")
        rows = [
            (row.case, row.predictor, row.seed, listed[:MAX_OBJECTIONS], cases[row.case])
            for row in read_predictions(run.path("predictions.jsonl"))
            if row.prediction
            and (listed := row.prediction.objections) is not None
            and cases[row.case].reaction.objections is not None
        ]
        return pd.DataFrame(rows, columns=["case", "predictor", "seed", "listed", "record"])

    def labels(self) -> pd.DataFrame | None:
        """The user's answers to whether two objections match. A blank is NaN."""
        if not self.labelled_pairs:
            return None
        return read_pairs(resolve(self.labelled_pairs)).astype({"match": float})

    @contextmanager
    def judges(self) -> Iterator[dict[str, Judge]]:
        """Those to audit beside the default judge."""
        with ExitStack() as stack:
            found: dict[str, Judge] = {"embedding": EmbeddingJudge()}
            if self.judge_model:
                found[self.judge_model] = LLMJudge(
                    stack.enter_context(open_model(self.judge_model))
                )
            yield found


def f1_scores(lists: pd.DataFrame, judge: Judge) -> pd.DataFrame:
    """The score table that this judge gives to those trials."""

    def f1(listed: tuple[str, ...], case: Case) -> float:
        true = case.reaction.objections or ()
        pairs = match(listed, true, judge, case.subject)
        return objection_scores(len(pairs), len(listed), len(true))["objection_f1"]

    read_ahead(judge, pairs_to_judge(zip(lists["record"], lists["listed"], strict=True)))
    values = list(map(f1, lists["listed"], lists["record"]))
    return lists[["case", "predictor", "seed"]].assign(metric="objection_f1", value=values)


def pairs_of(lists: pd.DataFrame) -> pd.DataFrame:
    """Every pair of objections in those trials, once, with no sign of who predicted it."""
    rows = {
        (row.case, *pair)
        for row in lists.itertuples()
        for pair in product(row.listed, row.record.reaction.objections)
    }
    return pd.DataFrame(sorted(rows), columns=PAIR)


def labelled_scores(lists: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """The F1 by the user's own labels, for the listed cases in which they labelled every pair.

    A case with no true objection has no pair, and a row of blanks stands for it.
    """
    answers = {
        (case, ours, theirs): same for case, ours, theirs, same in labels.dropna().to_numpy()
    }
    open_ = {pair[0] for pair in map(tuple, pairs_of(lists).to_numpy()) if pair not in answers}
    done = lists[lists["case"].isin(set(labels["case"]) - open_)]
    parts = [
        f1_scores(rows, GivenJudge({key[1:]: v for key, v in answers.items() if key[0] == case}))
        for case, rows in done.groupby("case")
    ]
    return pd.concat(parts) if parts else f1_scores(done, GivenJudge({}))


def reader_scores(cases: str) -> pd.DataFrame:
    """What `real_crowd` and `base_rate` score, with their paired difference in Brier score.

    It is empty where the cases' real comments are not available.
    """
    params = ReactionParams(cases=cases, predictors=["base_rate"], baseline="base_rate")
    with closing(ReactionStudy(params)) as study:
        trials = [
            replace(t, prediction=t.prediction.model_copy(update={"objections": None}))
            for t in study.predict()
            if not t.error
        ]
        if REAL_CROWD not in {trial.predictor for trial in trials}:
            return pd.DataFrame()
        scored = study.score(trials)
    gain = stats.contrast(scored.scores.query("metric == 'sentiment_brier'"), "base_rate")
    gain = gain.assign(estimate=gain["difference"], predictor=f"{REAL_CROWD} minus base_rate")
    summary = study.summarize(scored).dropna(subset="estimate")
    return pd.concat([summary, gain])[["predictor", "metric", "estimate", "low", "high", "n"]]
