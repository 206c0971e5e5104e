"""Scoring the Twin-2K mega-study's published answers, beside baselines that use no LLM.

Its twins give one answer and no probabilities, and its figures are means over questions. So here
the case is the question, and the questions of one study are a cluster.
"""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.scoring import SCORES
from simkit.core.study import Findings
from simkit.core.trials import Trial
from simkit.core.workers import in_threads
from simkit.errors import InputError, suggest
from simkit.seeds import derive_seed
from simkit.stats.pooled import by_task
from simkit.studies.people.data.published import CREDIT, GROUPS, load_mega_study
from simkit.studies.people.data.records import FOLDS
from simkit.studies.people.data.stored import PointAnswers
from simkit.studies.people.metrics import PERSON, POOLED_DIRECTIONS, POPULATION, RETEST
from simkit.studies.people.predictors.baselines import median_answer, profile_design, ridge_answer
from simkit.studies.people.results import Results
from simkit.studies.people.sentences import reproduced
from simkit.studies.people.study import PeopleStudy

TWIN = "published_twin"
PREDICTORS = ("marginal", "regression", TWIN)
METRICS = {"accuracy": RETEST["accuracy"], "correlation": PERSON["correlation"]} | {
    name: metric for name, metric in POPULATION.items() if name != "effect_error"
}


class PublishedStudy(PeopleStudy):
    """The people study on the published table, which has predictions and no question wording."""

    unit = "questions"

    def prepare(self) -> None:
        params = self.params
        if set(params.names) - set(PREDICTORS) or TWIN not in params.names:
            raise InputError(
                "predictors: the published table has no question wording to put to a model. "
                "List published_twin, with marginal or regression."
            )
        for field in ("n_cases", "tasks", "export_inputs", "predictions"):
            if getattr(params, field):
                raise InputError(f"{field}: the published table is taken whole. Set it to null.")
        self.names, self.informed = params.names, set(params.names) - {TWIN}
        self.predictors, self.entered, self.ablations, self.people = [], [], [], {}
        self.primary = self.check_plan()
        if self.primary and (name := self.primary[1]) not in (able := ["accuracy", "correlation"]):
            raise InputError(f"primary: the metric '{name}' cannot lead. {suggest(name, able)}")
        self._data = load_mega_study()
        self._figures = self._data.figures.set_index("task")
        self.cases = self._questions = dict(list(self._data.answers.groupby("task", sort=False)))
        seeds = {p: derive_seed(params.seed, p) for p in self._data.profiles.index}
        self._fold_of = {
            task: rows["person"].map(seeds).rank(method="first").to_numpy(int) % FOLDS
            for task, rows in self._questions.items()
        }
        self.notes.append(
            "The comparison is not like for like. The authors' twins read their own profiles and "
            "the survey itself. Our baselines are fitted on other people's answers, and do not "
            "know the arm."
        )
        if self._data.left_out:
            self.notes.append(f"{self._data.left_out} rows lack an answer, and are left out.")

    @property
    def studies(self) -> dict[str, str]:
        return {study: study for study in self._figures["study"]}

    @property
    def credits(self) -> list[str]:
        return [CREDIT]

    def restore(self, stored: Any, case: str) -> Any:
        return stored

    def _shown(self, trial: Trial) -> bool:
        return True

    def run_predictors(self) -> list[Trial]:
        """A trial for each question and predictor, which holds an answer for each person."""
        design = profile_design(self._data.profiles)

        def answer(job: tuple[str, str]) -> Trial:
            name, task = job
            rows, folds = self._questions[task], self._fold_of[task]
            if len(rows) < 2 * FOLDS:
                raise InputError(f"answers.csv.gz: {task} has under {2 * FOLDS} answers. Drop it.")
            given = rows["twin"].to_numpy()
            if name == "marginal":
                given = median_answer(rows["human"].to_numpy(), folds)
            elif name == "regression":
                given = ridge_answer(design.loc[rows["person"]], rows["human"].to_numpy(), folds)
            answers = dict(zip(rows["person"], given.tolist(), strict=True))
            return Trial(task, name, 0, PointAnswers(answers=answers), elsewhere=name == TWIN)

        jobs = [(name, task) for name in self.names for task in self._questions]
        return in_threads(answer, jobs, 1, "Questions")

    def score(self, trials: Sequence[Trial]) -> Results:
        """Each metric for each question. In the scores, `task` names the question's study."""
        answers = pd.concat([self._answers(trial) for trial in trials], ignore_index=True)
        values = by_task(answers, METRICS).rename(columns={"task": "case"})
        study = values["case"].map(self._figures["study"])
        direction = values["metric"].map({"accuracy": "higher"} | POOLED_DIRECTIONS)
        values = values.assign(seed=0, direction=direction, cluster=study, status="ok", task=study)
        columns = "case predictor seed metric value direction cluster status task"
        scores = values[columns.split()]
        return Results(scores, answers, self.informed, self.params.margins, False, trials)

    def _answers(self, trial: Trial) -> pd.DataFrame:
        """As `answer_table`, in shares of the published scale, or else of the answers' range."""
        rows, figures = self._questions[trial.case], self._figures.loc[trial.case]
        human, given = rows["human"].to_numpy(), np.array(list(trial.prediction.answers.values()))
        width = figures["scale_max"] - figures["scale_min"]
        unit = width if width > 0 else np.ptp(human) or 1.0
        low = figures["scale_min"] if width > 0 else human.min()
        groups = self._data.profiles.loc[rows["person"], list(GROUPS)]
        levels = [(f"{label}: " + groups[column]).fillna("") for column, label in GROUPS.items()]
        return pd.DataFrame(
            {
                "task": trial.case,
                "predictor": trial.predictor,
                "failed": False,
                "fold": self._fold_of[trial.case] if trial.predictor in self.informed else 0,
                "true": ((human - low) / unit)[:, None].tolist(),
                "predicted": ((given - low) / unit)[:, None].tolist(),
                "variance": 0.0,
                "accuracy": 1 - np.abs(given - human) / width if width > 0 else np.nan,
                "ceiling": np.nan,
                "groups": list(zip(*levels, strict=True)),
            }
        )

    def reproduction(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Our figures for the twins beside the authors', for each question."""
        ours = scores[scores["predictor"] == TWIN].pivot(
            index="case", columns="metric", values="value"
        )
        table = self._figures[["study", "question"]].copy()
        for metric in ("correlation", "accuracy"):
            table[metric], table[f"published_{metric}"] = ours[metric], self._figures[metric]
        return table.reset_index(drop=True)

    def about(self) -> pd.DataFrame:
        """A row for each study, with the answers that lie outside their published scale."""
        rows = self._data.answers.join(self._figures[["scale_min", "scale_max"]], on="task")
        outside = (rows["human"] < rows["scale_min"]) | (rows["human"] > rows["scale_max"])
        counts = rows.assign(outside=outside).groupby("study", sort=False, as_index=False)
        return counts.agg(
            questions=("task", "nunique"),
            people=("person", "nunique"),
            answers=("person", "size"),
            **{"outside the scale": ("outside", "sum")},
        )

    def is_clustered(self) -> bool:
        return bool(self._figures["study"].duplicated().any())

    def guessed_scores(self) -> pd.DataFrame:
        return pd.DataFrame(columns=SCORES)

    def describe_cases(self) -> pd.DataFrame:
        return self._figures["study"].rename_axis("case").reset_index(name="task")

    def analyse(self, scored: Results) -> Findings:
        found = super().analyse(scored)
        found.tables["reproduction"] = table = self.reproduction(scored.scores)
        found.lines.insert(1, reproduced(table))
        return found

    def snapshot(self) -> None:
        """The published table is fetched from its authors."""

    def digests(self) -> dict[str, str]:
        return {
            task: sha256(rows.to_csv(index=False).encode()).hexdigest()[:16]
            for task, rows in self._questions.items()
        }

    def facts(self) -> dict[str, Any]:
        informed = sorted(self.informed)
        return {"cases": self.digests(), "credits": self.credits, "saw_answers": informed}

    def methods(self) -> str:
        return (
            "The predictions were the published answers of the Twin-2K mega-study's digital twins. "
            "The case was the question, and the questions of one study were a cluster."
        )
