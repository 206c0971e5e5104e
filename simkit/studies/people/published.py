"""The Twin-2K mega-study's published answers, beside baselines that use no LLM.

Its twins give one answer and no probabilities, and its figures are means over questions. So here
the case is the question, and the questions of one study are a cluster.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.analysis import Findings
from simkit.core.checks import Check
from simkit.core.plan import Plan
from simkit.core.scoring import SCORES, Scored
from simkit.core.steps import FOLDS, Step
from simkit.core.study import Study
from simkit.core.trials import Trial
from simkit.core.workers import in_threads
from simkit.errors import InputError
from simkit.report.glossary import Term
from simkit.seeds import derive_seed
from simkit.stats.pooled import by_task
from simkit.studies.people import analysis, breakdowns
from simkit.studies.people.data.published import CREDIT, GROUPS, load_mega_study
from simkit.studies.people.data.stored import PersonRow, PointAnswers
from simkit.studies.people.metrics.answers import SCORED
from simkit.studies.people.metrics.pooled import POOLED, RETEST
from simkit.studies.people.predictors.baselines import median_answer, profile_design, ridge_answer

TWIN = "published_twin"
TERMS = {
    "marginal": Term("marginal guess", "Gives everyone the same answer, from other people's."),
    "regression": Term(
        "profile regression", "Fits other people's answers on their profiles, with no LLM."
    ),
    TWIN: Term("published digital twin", "The answers that the study's twins gave."),
}
# Each is computed among the people of one question, and then averaged over the questions.
METRICS = (
    replace(SCORED[-1], score=RETEST["accuracy"]),
    *(
        replace(metric, estimator="mean", bounds=(-math.inf, math.inf))
        for metric in POOLED
        if metric.name not in ("effect_error", "calibration_error")
    ),
)
UNLIKE = (
    "The comparison is not like for like. The authors' twins read their own profiles and the "
    "survey itself. Our baselines are fitted on other people's answers, and do not know the arm."
)
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Question:
    """Its `rows` of answers, its published `figures`, and each person's fold."""

    id: str
    rows: pd.DataFrame
    figures: pd.Series
    folds: np.ndarray

    @property
    def digest(self) -> str:
        return sha256(self.rows.to_csv(index=False).encode()).hexdigest()[:16]

    def as_stimulus(self) -> None:
        """The table has no wording to show."""


class PointPredictors(Step):
    """Makes a trial for each question and predictor, which holds an answer for each person."""

    def names(self, plan: Plan) -> Collection[str]:
        if set(names := plan.params.names) - set(TERMS) or TWIN not in names:
            raise InputError(
                "predictors: the published table has no question wording to put to a model. "
                "List published_twin, with marginal or regression."
            )
        for field in ("n_cases", "tasks", "export_inputs", "predictions"):
            if getattr(plan.params, field):
                raise InputError(f"{field}: the published table is taken whole. Set it to null.")
        plan.informed |= set(names) - {TWIN}
        return names

    def predict(self, plan: Any, trials: list[Trial]) -> list[Trial]:
        design = profile_design(plan.study.data.profiles)

        def answer(job: tuple[str, Question]) -> Trial:
            name, question = job
            task, rows, folds = question.id, question.rows, question.folds
            if len(rows) < 2 * FOLDS:
                raise InputError(f"answers.csv.gz: {task} has under {2 * FOLDS} answers. Drop it.")
            given = rows["twin"].to_numpy()
            if name == "marginal":
                given = median_answer(rows["human"].to_numpy(), folds)
            elif name == "regression":
                given = ridge_answer(design.loc[rows["person"]], rows["human"].to_numpy(), folds)
            answers = dict(zip(rows["person"], given.tolist(), strict=True))
            return Trial(task, name, 0, PointAnswers(answers=answers), elsewhere=name == TWIN)

        jobs = [(name, question) for name in plan.names for question in plan.cases.values()]
        return in_threads(answer, jobs, 1, "Questions")


class PublishedStudy(Study):
    """The people study on the published table, which has predictions and no question wording."""

    name, unit, task = "people", "questions", "predicting individual people's answers"
    Stored, metrics, terms, steps = PersonRow, METRICS, TERMS, (PointPredictors(),)

    def load_cases(self) -> Iterable[Question | Check]:
        self.data = data = load_mega_study()
        figures = data.figures.set_index("task")
        seeds = {person: derive_seed(self.params.seed, person) for person in data.profiles.index}
        for task, rows in data.answers.groupby("task", sort=False):
            folds = rows["person"].map(seeds).rank(method="first").to_numpy(int) % FOLDS
            yield Question(str(task), rows, figures.loc[task], folds)
        yield Check("unlike", "caution", UNLIKE)
        if data.left_out:
            yield Check(
                "left_out", "note", f"{data.left_out} rows lack an answer, and are left out."
            )

    def measure(self, trials: Sequence[Trial], plan: Plan) -> Scored:
        """Each metric for each question. In the scores, `task` names the question's study."""
        answers = pd.concat([self._answers(t, t.predictor in plan.informed) for t in trials])
        answers, figures = answers.reset_index(drop=True), self.data.figures.set_index("task")
        values = by_task(answers, {m.name: m.score for m in METRICS}).rename(
            columns={"task": "case"}
        )
        study = values["case"].map(figures["study"])
        direction = values["metric"].map({metric.name: metric.direction for metric in METRICS})
        values = values.assign(seed=0, direction=direction, cluster=study, status="ok", task=study)
        ours = values[values["predictor"] == TWIN].pivot(
            index="case", columns="metric", values="value"
        )
        reproduction = figures[["study", "question"]].copy()
        for metric in ("correlation", "accuracy"):
            reproduction[metric] = ours[metric]
            reproduction[f"published_{metric}"] = figures[metric]
        tables = {
            "scores": values[[*SCORES, "task"]],
            "cases": figures["study"].rename_axis("case").reset_index(name="task"),
            "tasks": self._described(figures),
            "subgroups": breakdowns.subgroup_table(answers),
            "reproduction": reproduction.reset_index(drop=True),
        }
        facts = {"credits": [CREDIT], "studies": {name: name for name in figures["study"]}}
        return Scored(trials, tables, facts=facts)

    def _answers(self, trial: Trial, is_fitted: bool) -> pd.DataFrame:
        """As `answer_table`, in shares of the published scale, or else of the answers' range."""
        question = self.cases[trial.case]
        human, figures = question.rows["human"].to_numpy(), question.figures
        given = np.array(list(trial.prediction.answers.values()))
        width = figures["scale_max"] - figures["scale_min"]
        unit = width if width > 0 else np.ptp(human) or 1.0
        low = figures["scale_min"] if width > 0 else human.min()
        groups = self.data.profiles.loc[question.rows["person"], list(GROUPS)]
        levels = [(f"{label}: " + groups[column]).fillna("") for column, label in GROUPS.items()]
        return pd.DataFrame(
            {
                "task": trial.case,
                "predictor": trial.predictor,
                "failed": False,
                "fold": question.folds if is_fitted else 0,
                "true": ((human - low) / unit)[:, None].tolist(),
                "predicted": ((given - low) / unit)[:, None].tolist(),
                "variance": 0.0,
                "accuracy": 1 - np.abs(given - human) / width if width > 0 else np.nan,
                "groups": list(zip(*levels, strict=True)),
            }
        )

    def _described(self, figures: pd.DataFrame) -> pd.DataFrame:
        """A row for each study, with the answers that lie outside their published scale."""
        rows = self.data.answers.join(figures[["scale_min", "scale_max"]], on="task")
        outside = (rows["human"] < rows["scale_min"]) | (rows["human"] > rows["scale_max"])
        counts = rows.assign(outside=outside).groupby("study", sort=False, as_index=False)
        return counts.agg(
            questions=("task", "nunique"),
            people=("person", "nunique"),
            answers=("person", "size"),
            **{"outside the scale": ("outside", "sum")},
        )

    def doubts(self, scored: Scored, summary: pd.DataFrame) -> Iterable[Check]:
        """Whether our figures for the twins are the published ones."""
        table = scored.table("reproduction")
        for metric in ("correlation", "accuracy"):
            theirs = table[f"published_{metric}"].dropna()
            same = ((table[metric] - theirs).abs() <= TOLERANCE).sum()
            text = f"{same} of the {len(theirs)} published figures for {metric} are reproduced."
            if same == len(theirs):
                yield Check("reproduced", "note", text)
            else:
                yield Check("not_reproduced", "caution", text)

    def tables(self, found: Findings) -> dict[str, pd.DataFrame]:
        return analysis.tables(found)

    def describe_data(self, scored: Scored) -> str:
        return f"{scored.size:,} questions of the Twin-2K mega-study, with real people's answers."

    def methods(self, scored: Scored) -> str:
        return (
            "The predictions were the published answers of the Twin-2K mega-study's digital twins. "
            "The case was the question, and the questions of one study were a cluster."
        )
