"""The reaction study's steps, from cases to scores."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from simkit.core import Predictor, outputs
from simkit.core.trials import Trial, in_threads, run_trials
from simkit.engines import check_engines, engine_caveats
from simkit.errors import TrialFailed
from simkit.io import Case, Reaction, Stimulus
from simkit.io.case_records import MAX_OBJECTIONS
from simkit.llm import Call, Model, ModelInfo, get_encoder
from simkit.settings import resolve
from simkit.studies.reactions import lineup
from simkit.studies.reactions.metrics import (
    DIRECTIONS,
    RANKED,
    EmbeddingJudge,
    Judge,
    LLMJudge,
    score_reaction,
)
from simkit.studies.reactions.metrics.scores import FIELD_OF, likeliest, metrics_for
from simkit.studies.reactions.params import ReactionParams
from simkit.studies.reactions.predictors import base_rate

_FIELDS = {*FIELD_OF.values(), *RANKED.values()}


def run_lineup(
    predictors: Sequence[Predictor],
    stimuli: Mapping[str, Stimulus],
    model: Model,
    examples: Sequence[Case],
    params: ReactionParams,
) -> list[Trial]:
    """Every trial. Those that match another predictor's budget wait until it is known."""

    def run(group: Sequence[Predictor]) -> list[Trial]:
        options = params.model_dump(include={"runs", "seed", "concurrency"})
        accept = Reaction.model_validate
        return run_trials(group, stimuli, model, accept=accept, examples=examples, **options)

    waiting = [each for each in predictors if lineup.awaits_budget(each)]
    trials = run([each for each in predictors if each not in waiting]) if predictors else []
    return trials + (run([lineup.with_budget(each, trials) for each in waiting]) if waiting else [])


def _given(trial: Trial) -> set[str]:
    return {field for field in _FIELDS if getattr(trial.prediction, field) is not None}


def _fields_answered(trials: Sequence[Trial]) -> dict[str, set[str]]:
    """What each predictor ever answers. It must then always, or it could pick its cases."""
    answered: dict[str, set[str]] = {}
    for trial in (trial for trial in trials if not trial.error):
        answered.setdefault(trial.predictor, set()).update(_given(trial))
    return answered


@dataclass(frozen=True)
class Scored:
    """`scores` and `ranks` are the tables that `simkit.stats` takes, for means and for ρ.

    `trials` carry their matched objections in `notes`, and count as failed if the judge did.
    """

    trials: list[Trial]
    scores: pd.DataFrame
    ranks: pd.DataFrame
    sentiments: pd.DataFrame


class ReactionStudy:
    """Checks everything and opens the models at once; `close()` stops whatever it started."""

    def __init__(self, params: ReactionParams, model: Model | None = None) -> None:
        self.params = params = params.as_planned()
        self._start = time.monotonic()
        prepared = params.prepare()
        self.predictors, self.entered = prepared.predictors, prepared.entered
        self.names, self.primary, self.material = (
            prepared.names,
            prepared.primary,
            prepared.material,
        )
        self.cases = {case.id: case for case in self.material.cases}
        if params.output_dir:
            outputs.check_writable(resolve(params.output_dir))
        shares_model = params.judge == "llm" and not params.judge_model
        needed = shares_model or any(predictor.uses_model for predictor in self.predictors)
        with ExitStack() as stack:
            self.model = model or stack.enter_context(params.open_model(needed))
            check_engines(self.predictors, self.model)
            self.judge: Judge
            if params.judge == "embedding":
                self.judge = EmbeddingJudge(params.judge_threshold)
            elif shares_model:
                self.judge = LLMJudge(self.model, params.judge_threshold)
            else:
                judging = stack.enter_context(params.open_model(name=params.judge_model))
                self.judge = LLMJudge(judging, params.judge_threshold)
            if any(predictor.function is base_rate for predictor in self.predictors):
                get_encoder()
            self.close = stack.pop_all().close

    @property
    def model_info(self) -> ModelInfo:
        """The model that made the predictions."""
        forecast = self.material.forecast
        return ModelInfo(**forecast.sealed.model) if forecast else self.model.info

    def predict(self) -> list[Trial]:
        """Runs every predictor on every case's stimulus, once for each seed."""
        stimuli = {name: case.as_stimulus() for name, case in self.cases.items()}
        trials = run_lineup(
            self.predictors, stimuli, self.model, self.material.examples, self.params
        )
        trials += lineup.entered_trials(self.entered, list(self.cases))
        outputs.require_results(trials, self.params.baseline)
        return trials

    def score(self, trials: Sequence[Trial]) -> Scored:
        """Compares each prediction with its case's truth."""
        scored = self.tables(trials)
        outputs.require_results(scored.trials, self.params.baseline)
        return scored

    def tables(self, trials: Sequence[Trial]) -> Scored:
        if isinstance(self.judge, EmbeddingJudge):
            lists = [(t, t.prediction.objections) for t in trials if not t.error]
            for_cases = [(self.cases[trial.case], listed) for trial, listed in lists if listed]
            self.judge.read(
                text
                for case, listed in for_cases
                if case.reaction.objections
                for text in (case.subject, *case.reaction.objections, *listed[:MAX_OBJECTIONS])
            )
        threads = self.judge.model.backend.concurrency if isinstance(self.judge, LLMJudge) else 1
        judged = in_threads(self._judge, trials, self.params.concurrency or threads, "Scoring")
        scores, ranks, sentiments = [], [], []
        answered = _fields_answered(trials)
        for trial, values in judged:
            case, prediction = self.cases[trial.case], trial.prediction
            truth, keys = case.reaction, (case.id, trial.predictor, trial.seed)
            cluster, own = case.cluster or case.id, answered.get(trial.predictor, _FIELDS)
            for metric in (name for name in metrics_for(truth) if FIELD_OF[name] in own):
                status = "ok" if metric in values else "failed"
                value = values.get(metric)
                scores.append((*keys, metric, value, DIRECTIONS[metric], cluster, status))
            for metric, field in RANKED.items():
                pair = (getattr(prediction, field, None), getattr(truth, field))
                if pair[1] is not None and field in own:
                    status = "failed" if pair[0] is None else "ok"
                    ranks.append((*keys, metric, *pair, case.platform, case.topic, cluster, status))
            if "sentiment_accuracy" in values:
                best = likeliest(prediction.sentiment)
                weight = 1 / len(best)
                sentiments += [(*keys, truth.sentiment, label, weight) for label in best]

        def table(rows: list[Any], columns: str) -> pd.DataFrame:
            return pd.DataFrame(rows, columns=["case", "predictor", "seed", *columns.split()])

        return Scored(
            [trial for trial, _ in judged],
            table(scores, "metric value direction cluster status"),
            table(ranks, "metric predicted true platform topic cluster status"),
            table(sentiments, "true predicted weight"),
        )

    def _judge(self, trial: Trial) -> tuple[Trial, dict[str, float]]:
        if trial.error:
            return trial, {}
        case = self.cases[trial.case]
        try:
            values, pairs = score_reaction(
                trial.prediction, case.reaction, self.judge, case.subject
            )
        except TrialFailed as error:
            return replace(trial, prediction=None, error=f"The judge failed: {error}"), {}
        return replace(trial, notes=trial.notes | {"matched": pairs}), values

    def caveats(self, trials: Sequence[Trial]) -> list[str]:
        """What this run did other than was asked, or left unread."""
        params, found = self.params, [*self.material.notes, *engine_caveats(self.predictors)]
        entered = dict.fromkeys(row.predictor for row in self.entered)
        if entered and not self.material.forecast:
            found.append(
                f"{', '.join(entered)}: made elsewhere. simkit cannot tell what they cost, nor "
                "whether their makers had seen the reactions."
            )
        if params.primary and not self.primary:
            found.append(f"The primary contrast names {params.primary[0]}, which is not compared.")
        answered = _fields_answered(trials)
        blanks = Counter(
            (trial.predictor, field)
            for trial in trials
            if not trial.error
            for field in sorted(answered[trial.predictor] - _given(trial))
        )
        found += [
            f"{name} left its {field} blank in {count} trials, which count as failed there."
            for (name, field), count in blanks.items()
        ]
        lists = [trial.prediction.objections or () for trial in trials if not trial.error]
        if long := sum(len(listed) > MAX_OBJECTIONS for listed in lists):
            found.append(f"{long} predictions list over five objections; the first five count.")
        if cut := self.judge.describe().get("texts_cut"):
            found.append(f"The judge read only the first 256 tokens of {cut} objections.")
        return found

    def records(self, trials: Sequence[Trial]) -> dict[str, list[dict[str, Any]]]:
        """The run's files of JSON lines, by name."""
        if not self.params.withhold_real_text:
            calls = outputs.call_records(trials)
            return {"predictions.jsonl": outputs.trial_records(trials), "calls.jsonl.gz": calls}
        # A model may quote its prompt in anything that it writes.
        rows = outputs.trial_records(
            replace(t, notes={}, error=t.error and "withheld") for t in trials
        )
        for row in rows:
            if row["prediction"] and (listed := row["prediction"]["objections"]):
                row["prediction"]["objections"] = ["withheld"] * len(listed)
        return {"predictions.jsonl": rows}

    def manifest(
        self, trials: Sequence[Trial], verdict: Sequence[str], more_calls: Sequence[Call] = ()
    ) -> Mapping[str, Any]:
        """Everything needed to tell what was run, on what, and at what cost."""
        calls = [*(call for trial in trials for call in trial.calls), *more_calls]
        judging = self.judge.model.calls if isinstance(self.judge, LLMJudge) else []
        return outputs.manifest_of(
            "reactions",
            self.params,
            verdict=list(verdict),
            model=asdict(self.model_info),
            judge=self.judge.describe(),
            cases={name: case.digest for name, case in self.cases.items()},
            dev_cases={case.id: case.digest for case in self.material.examples},
            **outputs.study_facts(trials, [*calls, *judging], self._start),
        )
