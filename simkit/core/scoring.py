"""Metrics, and the measurements that come of scoring trials by them."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import pandas as pd

from simkit.core.checks import Check
from simkit.core.estimators import BY_NAME, Estimator, Mean, Rank
from simkit.core.trials import Trial, cause_of
from simkit.core.workers import in_threads
from simkit.errors import InputError, ModelUnavailable

SCORES = ["case", "predictor", "seed", "metric", "value", "direction", "cluster", "status"]
RANKS = [*SCORES[:4], "predicted", "true", "platform", "topic", "cluster", "status"]

Values = Mapping[str, float | None]


@dataclass(frozen=True)
class Metric:
    """One way of scoring predictions.

    Args:
        name: The metric's name in tables and parameters.
        direction: Whether `"higher"` or `"lower"` is better. With None it is reported, and gets
            no verdict.
        score: Under the `"mean"` estimator, a function of a prediction and the truth that gives
            one case's score. Under `"rank"`, a function that gives the number to rank by, and is
            applied to the prediction and to the truth.
        label: The name in sentences and plots. The default is `name`, with spaces.
        bounds: The least and the most that one case can score.
        margin: The smallest difference that matters, for the equivalence test and sample sizes.
        estimator: `"mean"` averages scores over cases, and `"rank"` takes Spearman's ρ across
            them. A `"pooled"` metric needs a whole sample: see docs/contributing.md.
        can_lead: Whether it may be the metric of the primary contrast.
        chance: What knowing nothing scores, if that is one number. For `"rank"` it is 0.
        description: A sentence on what it means. Reports add which way is better.
        of_population: Whether it scores the sample as a whole. A predictor that saw other cases'
            truth knows that already, and gets no verdict on it.

    Example:
        >>> simkit.Metric("error", "lower", lambda guess, truth: abs(guess - truth), bounds=(0, 1))
    """

    name: str
    direction: Literal["higher", "lower"] | None
    score: Any = None
    label: str = ""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    margin: float = 0.05
    estimator: Any = "mean"
    can_lead: bool = True
    chance: float | None = None
    description: str = ""
    of_population: bool = False

    def __post_init__(self) -> None:
        if self.direction not in (allowed := ("higher", "lower", None)):
            raise InputError(
                f"{self.name}: direction: found {self.direction!r}. Give one of {allowed}."
            )
        if not isinstance(estimator := BY_NAME.get(self.estimator, self.estimator), Estimator):
            raise InputError(
                f"{self.name}: estimator: found {estimator!r}. Give one of {tuple(BY_NAME)}."
            )
        vars(self).update(estimator=estimator, label=self.label or self.name.replace("_", " "))
        if isinstance(estimator, Rank):
            vars(self)["chance"] = 0.0


@dataclass
class Scored:
    """A run's measurements, which are saved with it, and the terms on which they are analysed.

    Attributes:
        trials: Every trial. One that could not be scored counts as failed.
        tables: By name. `scores` and `ranks` are as `simkit.stats` takes them, `guesses` has the
            scores of chance, and `limits` the best that a case lets an honest predictor score.
        records: The lines of each JSONL file, by its name. A table with lists in its cells is one.
        checks: Those that were found before the analysis.
        facts: What the manifest says of the inputs, the models and the measuring.
        metrics: Those of the study's that apply to this run.
        primary: The contrast that leads, if any.
        source: What the cases are read from again on a replay, where the rest does not suffice.
        memo: What has been computed from it, and any table that may not be saved.
    """

    trials: Sequence[Trial]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    records: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    metrics: Sequence[Metric] = ()
    params: Any = None
    baseline: str = ""
    primary: tuple[str, str] | None = None
    source: Any = None
    memo: dict[Any, Any] = field(default_factory=dict)

    def table(self, name: str) -> pd.DataFrame:
        """One of its tables, which is empty if it was not measured."""
        if name in self.tables:
            return self.tables[name]
        if name not in self.memo:
            self.memo[name] = pd.DataFrame(self.records.get(f"{name}.jsonl.gz", []))
        return self.memo[name]

    @property
    def scores(self) -> pd.DataFrame:
        return self.tables.get("scores", pd.DataFrame(columns=SCORES))

    @property
    def ranks(self) -> pd.DataFrame:
        return self.tables.get("ranks", pd.DataFrame(columns=RANKS))

    @property
    def size(self) -> int:
        """The sample size."""
        return self.facts.get("size", len(self.table("cases")))

    @property
    def margins(self) -> dict[str, float]:
        return self.params.margins(self.metrics)

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return {metric.name: metric.bounds for metric in self.metrics}

    @property
    def labels(self) -> dict[str, str]:
        return {metric.name: metric.label for metric in self.metrics}

    def only(self, predictors: Collection[str], metrics: Collection[str] = ()) -> Self:
        """What estimators read of those predictors, on those metrics or else all."""
        kept = [metric for metric in self.metrics if not metrics or metric.name in metrics]
        tables = {m.estimator.table: self.table(m.estimator.table) for m in kept}
        tables = {n: t[t["predictor"].isin(list(predictors))] for n, t in tables.items() if len(t)}
        return replace(self, tables=self.tables | tables, metrics=kept, memo={})


def score_trials(
    trials: Sequence[Trial],
    cases: Mapping[str, Any],
    metrics_of: Callable[[Trial], Sequence[Metric]],
    measure: Callable[[Trial], tuple[Trial, Values]],
    threads: int = 1,
) -> Scored:
    """Scores trials one by one. An exception from `measure` fails its trial.

    Args:
        metrics_of: Those on which a trial is scored, or fails.
        measure: Gives a finished trial, with any notes added, and its value on each metric.
    """

    def attempt(trial: Trial) -> tuple[Trial, Values]:
        try:
            return (trial, {}) if trial.error else measure(trial)
        except ModelUnavailable:
            raise
        except (Exception, SystemExit) as error:
            return replace(trial, prediction=None, error=f"Scoring failed: {cause_of(error)}"), {}

    measured = in_threads(attempt, trials, threads, "Scoring")
    rows = [
        score_row(trial, cases[trial.case], metric, values.get(metric.name))
        for trial, values in measured
        for metric in metrics_of(trial)
    ]
    tables = {
        "scores": pd.DataFrame([row for row in rows if "value" in row], columns=SCORES),
        "ranks": pd.DataFrame([row for row in rows if "true" in row], columns=RANKS),
    }
    return Scored([trial for trial, _ in measured], tables)


def score_row(trial: Trial, case: Any, metric: Metric, value: float | None) -> dict[str, Any]:
    """A row of `scores` or `ranks`. A trial with no finite value has failed on that metric."""
    missing = value is None or not math.isfinite(value)
    row = {"case": trial.case, "predictor": trial.predictor, "seed": trial.seed}
    row |= {"metric": metric.name, "direction": metric.direction}
    row |= {"cluster": case.cluster or trial.case, "status": "failed" if missing else "ok"}
    number = math.nan if value is None or missing else float(value)
    if isinstance(metric.estimator, Mean):
        return row | {"value": number}
    about = {name: getattr(case, name, "") for name in ("platform", "topic")}
    return row | about | {"predicted": number, "true": metric.score and metric.score(case.truth)}
