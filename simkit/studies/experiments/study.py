"""The experiments study: which arm of a randomised test wins, and by how much?"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import field_validator

from simkit import stats
from simkit.core.analysis import Findings
from simkit.core.checks import Check
from simkit.core.entries import Lines, StoredTrial
from simkit.core.params import AnyList, PrimaryContrast, StudyParams, Table
from simkit.core.personas import Agents
from simkit.core.plan import Plan
from simkit.core.run import Results
from simkit.core.scoring import Scored, Values, score_trials
from simkit.core.steps import CrossFit, Recall, Step
from simkit.core.study import Study
from simkit.core.trials import Trial
from simkit.errors import InputError, suggest
from simkit.io.datasets import locate_table
from simkit.io.frames import TableSource
from simkit.report.glossary import Term
from simkit.report.plots import interval_plot
from simkit.report.sentences import claim
from simkit.seeds import derive_seed
from simkit.studies.experiments import effects, noise
from simkit.studies.experiments.data import NAMES, Test, read_predictions, read_tests
from simkit.studies.experiments.effects import OF_EFFECTS
from simkit.studies.experiments.noise import PER_TEST, regret
from simkit.studies.experiments.predictors import BUILT_IN, SCORES_ONLY

CASES = "cases/experiments/headlines.csv"
TERMS = {
    "chance": Term("chance guess", "Calls every arm equal."),
    "text_regression": Term(
        "text regression", "Learns from the words and results of other experiments, with no LLM."
    ),
    "single_llm": Term("single LLM", "Asks a language model whether each arm would work."),
    "mini_swarm": Term(
        "persona panel",
        "Asks the model, as each of several personas, whether each arm would work on them.",
    ),
}


class ExperimentParams(StudyParams):
    """The parameters of `notebooks/experiments.ipynb`."""

    of_trials = StudyParams.of_trials | {"context", "outcome"}

    predictors: AnyList = list(BUILT_IN)
    baseline: str = "single_llm"
    primary: PrimaryContrast = ("mini_swarm", "pair_accuracy")
    cases: Table = CASES
    columns: dict[str, str] = {}
    context: str = ""
    outcome: str = ""
    on_scale: dict[str, bool] = {}
    agents: Agents = 4
    together: bool = False
    withhold_real_text: bool = False

    @field_validator("columns")
    @classmethod
    def _known_fields_only(cls, given: dict[str, str]) -> dict[str, str]:
        for name in given.keys() - NAMES.keys():
            raise ValueError(f"'{name}' is not a field of an experiment. {suggest(name, NAMES)}")
        return given


class ArmRow(StoredTrial):
    """One trial. A table of them has a row for each arm."""

    @classmethod
    def table_rows(cls, source: TableSource, plan: Any) -> Lines:
        rows = read_predictions(source, list(plan.study.tests.values()))
        return (pair for pair in rows if pair[1]["case"] in plan.known)


def _marks(study: Study, test: Test) -> set[str]:
    """A text that is only an arm's name, or a word or two such as "No banner", is no mark."""
    return {test.cluster, *(text for text in test.stimulus.arms.values() if len(text.split()) > 3)}


class Outcomes(Step):
    """Measures effects in the outcomes' own units, and what the arms' sampling noise allows."""

    def prepare(self, plan: Plan) -> None:
        """Metrics in those units get their bounds and default margins from these cases."""
        tests = list(plan.cases.values())
        plan.scorer = units = effects.units_of(tests)
        blind = np.mean([regret(0 * test.values, test.values / units[test.id]) for test in tests])
        widest = max(np.ptp(test.values) / units[test.id] for test in tests) or 1.0
        changes: dict[str, Any] = {
            "regret": {"bounds": (0, widest), "margin": float(f"{(blind or 1) / 10:.2g}")},
            "effect_rmse": {"margin": float(f"{effects.typical_effect(tests, units) / 10:.2g}")},
        }
        plan.metrics = [replace(each, **changes.get(each.name, {})) for each in plan.metrics]
        texts = [test.stimulus.arms.values() for test in tests]
        if alike := sum(len(set(arms)) < len(arms) for arms in texts):
            text = f"Rows with the same text are taken for separate arms, in {alike} of the tests."
            plan.note("same_text", text)

    def get_ready(self, plan: Plan) -> None:
        for name in plan.params.on_scale.keys() - set(plan.names):
            raise InputError(f"on_scale: unknown predictor '{name}'. {suggest(name, plan.names)}")

    def measure(self, plan: Plan, scored: Scored) -> None:
        tests, units = plan.cases, plan.scorer
        starts = (noise.head_start(tests[t.case], t.prediction) for t in scored.trials)
        scored.scores["head_start"] = [start.get(m.name, 0.0) for start in starts for m in PER_TEST]
        on_scale = [name for name in plan.names if _is_on_scale(name, scored.trials, plan)]
        sized = (trial for trial in scored.trials if trial.predictor in on_scale)
        ceilings = noise.ceilings(plan.study.tests.values(), tests)  # type: ignore[attr-defined]
        ceilings["regret"] /= units
        scored.facts["typical_effect"] = effects.typical_effect(tests.values(), units)
        scored.tables |= {
            "effects": effects.effect_table(sized, tests, units),
            "limits": ceilings.reset_index().melt("case", var_name="metric", value_name="limit"),
            "arms": _arm_table(scored.trials, plan),
            "cases": pd.DataFrame(
                {"case": test.id, "cluster": test.cluster, "outcome": test.stimulus.outcome}
                | {"arms": len(test.truth), "trials": sum(a.trials for a in test.truth.values())}
                | {"decisive": noise.is_decisive(test)}
                for test in tests.values()
            ),
        }


def _is_on_scale(name: str, trials: Iterable[Trial], plan: Plan) -> bool:
    """Whether a predictor's values are on the outcome's scale, as declared or as they look."""
    if not (finished := [t for t in trials if t.predictor == name and not t.error]):
        return False
    functions = BUILT_IN | {each.name: each.function for each in plan.predictors}
    looks = functions.get(name) not in SCORES_ONLY and effects.looks_on_scale(finished, plan.cases)
    return plan.params.on_scale.get(name, looks)


def _arm_table(trials: Iterable[Trial], plan: Plan) -> pd.DataFrame:
    rows = [
        (trial.predictor, trial.case, arm, test.stimulus.arms[arm], real.value, real.se, value)
        for trial in trials
        for arm, value in (trial.prediction or {}).items()
        for test in [plan.cases[trial.case]]
        for real in [test.truth[arm]]
    ]
    keys = ["predictor", "case", "arm", "text"]
    table = pd.DataFrame(rows, columns=[*keys, "real", "se", "predicted"])
    table = table.groupby(keys, sort=False, as_index=False).mean()
    return table.drop(columns="text") if plan.params.withhold_real_text else table


def _archive(study: Study, test: Test) -> str:
    return "upworthy" if study.params.cases in (CASES, "upworthy") else ""


def _first_rate(test: Test) -> tuple[str, float]:
    arm, text = next(iter(test.stimulus.arms.items()))
    question = f'"{text}"\nUpworthy tested this headline. How many in 10,000 people clicked it?'
    return question, 10_000 * test.truth[arm].value


RECALL = Recall(_archive, _first_rate, {"pair_accuracy": 0.75})


class ExperimentStudy(Study):
    """Predictors read the arms of a randomised test, and give each a value."""

    name, unit, task = "experiments", "experiments", "picking the winners of A/B tests"
    Params, Stored, Source = ExperimentParams, ArmRow, tuple[list[Test], list[Test]]
    metrics, built_in, terms = (*PER_TEST, *OF_EFFECTS), BUILT_IN, TERMS
    steps = (CrossFit(marks=_marks), Outcomes(), RECALL)
    shared_options = ("agents", "together")
    outcome_form = ""
    plot_file = "winners.png"

    def load_cases(self) -> Sequence[Test]:
        """In a fixed random order, so that `n_cases` takes a random sample."""
        params = self.params
        parts = self.source or read_tests(locate_table(params.cases, CASES), params.columns)
        tests, self.dev = ([*map(self._described, part)] for part in parts)
        self.tests = {test.id: test for test in [*tests, *self.dev]}
        return sorted(tests, key=lambda test: derive_seed(test.cluster))

    def _described(self, test: Test) -> Test:
        shown, fields = test.stimulus, ("context", "outcome")
        filled = {name: getattr(shown, name) or getattr(self.params, name) for name in fields}
        return replace(test, stimulus=shown.model_copy(update=filled))

    def load_examples(self) -> Sequence[Test]:
        return self.dev

    def accept(self, returned: Any, case: str) -> dict[str, float]:
        arms = list(self.tests[case].truth)
        if not isinstance(returned, Mapping | pd.Series):
            raise InputError(f"Found {returned!r:.60}. Give a mapping of each arm to a value.")
        values = {str(arm): float(value) for arm, value in dict(returned).items()}
        if set(values) != set(arms) or not all(map(math.isfinite, values.values())):
            raise InputError(f"Found {values!r:.80}. Give a number for each of {', '.join(arms)}.")
        return {arm: values[arm] for arm in arms}

    def guess(self, case: Test) -> dict[str, float]:
        return dict.fromkeys(case.truth, 0.0)

    def measure(self, trials: Sequence[Trial], plan: Plan) -> Scored:
        def measure(trial: Trial) -> tuple[Trial, Values]:
            real = self.cases[trial.case].values / plan.scorer[trial.case]
            sides = np.array([*trial.prediction.values()]), real
            return trial, {each.name: float(each.score(*sides)) for each in PER_TEST if each.score}

        return score_trials(trials, self.cases, lambda trial: PER_TEST, measure)

    def redact(self, trials: Sequence[Trial], plan: Plan) -> Sequence[Trial]:
        """`withhold_real_text` drops the prompts and notes, which quote the arms."""
        if not self.params.withhold_real_text:
            return trials
        return [replace(trial, notes={}, calls=()) for trial in trials]

    def doubts(self, scored: Scored, summary: pd.DataFrame) -> Iterable[Check]:
        if not scored.table("cases")["decisive"].any():
            text = "No experiment has a significant winner, so most are noise."
            yield Check("no_winners", "caution", text)
        sized = set(scored.table("effects")["predictor"])
        if ranked := [name for name in scored.scores["predictor"].unique() if name not in sized]:
            text = f"{', '.join(ranked)}: read as scores, so effect sizes are not judged."
            yield Check("scores_only", "note", text, ranked)

    def tables(self, found: Findings) -> dict[str, pd.DataFrame]:
        """The summary between chance and the ceiling, and the same for the decisive tests alone."""
        scored, cases = found.scored, found.tables["cases"]

        def with_limits(summary: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
            tables = (scored.table(name) for name in ("guesses", "scores", "limits"))
            guesses, scores, limits = (table[table["case"].isin(names)] for table in tables)
            keys = ["predictor", "metric"]
            starts = scores.dropna(subset="value").groupby(keys)["head_start"].mean()
            chance = summary["metric"].map(guesses.groupby("metric")["value"].mean())
            ceiling = summary["metric"].map(limits.groupby("metric")["limit"].mean())
            return summary.assign(
                chance=chance + summary.join(starts, on=keys)["head_start"], ceiling=ceiling
            )

        tables = {"summary": with_limits(found.tables["summary"], cases["case"])}
        if len(decisive := cases.loc[cases["decisive"], "case"]):
            scores = scored.scores[scored.scores["case"].isin(decisive)]
            tables["decisive"] = with_limits(stats.summarize(scores, scored.bounds), decisive)
        return tables

    def describe_data(self, scored: Scored) -> str:
        arms = scored.table("cases")["arms"].sum()
        truth = f"The truth is the measured outcomes of their {arms:,} arms."
        return f"{super().describe_data(scored)} {truth}"

    def methods(self, scored: Scored) -> str:
        text = (
            "Each experiment was scored by whether the arm with the highest predicted value did "
            "best, by the outcome lost in choosing it, and by the share of pairs rightly ordered."
        )
        if sized := ", ".join(scored.table("effects")["predictor"].unique()):
            text += (
                f" The effects predicted by {sized} were compared with the real ones, with "
                "experiments resampled."
            )
        return text

    @classmethod
    def plot(cls, run: Results) -> Figure:
        """Each predictor's share of winners and of pairs, between chance and the ceiling."""
        summary, contrasts = map(run.glossary.labelled, (run.summary, run.contrasts))
        rows = summary[summary["metric"].isin(["winner_rate", "pair_accuracy"])]
        primary = contrasts.query("primary and p >= 0").to_dict("records")
        return interval_plot(
            rows.assign(reference=rows["chance"]),
            ": ".join(["Picking the better arm", *map(claim, primary)]),
            xlabel="share (higher is better)",
            legend={"reference": "chance", "ceiling": "knowing the true effects"},
        ) or super().plot(run)
