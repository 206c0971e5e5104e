"""Running predictors × cases × seeds. All studies share this."""

import json
import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from simkit.core import Context, Predictor
from simkit.errors import ModelUnavailable, SimkitError
from simkit.io.records import explain
from simkit.llm import Call, Model
from simkit.progress import progress
from simkit.seeds import derive_seed


@dataclass(frozen=True)
class Trial:
    """One predictor on one case with one seed. A failed trial has an `error` and no prediction."""

    case: str
    predictor: str
    seed: int
    prediction: Any = None
    error: str = ""
    notes: dict[str, Any] = field(default_factory=dict, repr=False)
    calls: Sequence[Call] = field(default=(), repr=False)
    elsewhere: bool = False

    @property
    def status(self) -> str:
        return "failed" if self.error else "ok"


def run_trials(
    predictors: Sequence[Predictor],
    stimuli: Mapping[str, Any],
    model: Model,
    *,
    accept: Callable[[Any], Any],
    examples: Sequence[Any] = (),
    runs: int = 1,
    seed: int = 0,
    concurrency: int | None = None,
) -> list[Trial]:
    """Every trial, ordered by case, seed and predictor. `stimuli` are by case id, without truth.

    `accept` turns what a predictor returned into a prediction, or raises.
    """
    cancelled, examples = threading.Event(), tuple(examples)

    def run(job: tuple[str, int, Predictor]) -> Trial:
        case, replicate, predictor = job
        # The seed leaves the predictor out, so that predictors that ask alike share their calls.
        trial_seed = derive_seed(seed, case, replicate)
        asked = model.for_trial(trial_seed, cancelled)
        context = Context(asked, np.random.default_rng(trial_seed), examples)
        try:
            prediction = accept(predictor(stimuli[case], context))
            notes = json.loads(json.dumps(context.notes, default=_plain))
        except ModelUnavailable:
            raise
        except Exception as error:
            return Trial(case, predictor.name, replicate, error=cause_of(error), calls=asked.calls)
        return Trial(case, predictor.name, replicate, prediction, notes=notes, calls=asked.calls)

    # A case's trials run together, while the back end still holds their shared prefix.
    jobs = [(case, i, each) for case in stimuli for i in range(runs) for each in predictors]
    try:
        return in_threads(run, jobs, concurrency or model.backend.concurrency, "Trials")
    finally:
        cancelled.set()


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def cause_of(error: Exception) -> str:
    """An exception as the cause of a failed trial."""
    if isinstance(error, ValidationError):
        return f"Not a valid {error.title}: {'; '.join(explain(error))}"
    return str(error) if isinstance(error, SimkitError) else f"{type(error).__name__}: {error}"


def in_threads(work: Callable[[Any], Any], jobs: Sequence[Any], threads: int, label: str) -> list:
    """`work(job)` for each job, with a progress bar. The first exception stops the rest.

    The threads are daemons, unlike an executor's, so that Ctrl-C never waits for a slow server.
    """
    waiting = iter(enumerate(jobs))
    finished: queue.SimpleQueue[tuple[int, Any, BaseException | None]] = queue.SimpleQueue()
    stop = threading.Event()

    def worker() -> None:
        for index, job in waiting:
            if stop.is_set():
                return
            try:
                finished.put((index, work(job), None))
            except BaseException as error:
                finished.put((index, None, error))
                return

    results: list[Any] = [None] * len(jobs)
    try:
        with progress(label, len(jobs)) as advance:
            for _ in range(min(threads, len(jobs))):
                threading.Thread(target=worker, daemon=True).start()
            for _ in jobs:
                index, results[index], error = finished.get()
                if error is not None:
                    raise error
                advance(1)
    finally:
        stop.set()
    return results


def cost_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """For each predictor: trials, failures, and what a trial costs when nothing is cached.

    What is not known is NaN: the tokens of an engine with its own model, and every cost of a
    prediction that was made elsewhere.
    """
    rows = pd.DataFrame(
        {
            "predictor": trial.predictor,
            "failed": bool(trial.error),
            "calls": len(trial.calls),
            "prompt_tokens": sum(call.prompt_tokens for call in trial.calls),
            "output_tokens": sum(call.output_tokens for call in trial.calls),
            "seconds": float(sum(call.seconds for call in trial.calls)),
            "cut": sum(call.cut for call in trial.calls),
            "named": sum(call.verb == "choose_by_name" for call in trial.calls),
        }
        for trial in trials
    )
    tokens = ["prompt_tokens", "output_tokens"]
    rows = rows.astype(dict.fromkeys(["calls", *tokens], float))
    on_engine = {t.predictor for t in trials if any(call.verb == "engine" for call in t.calls)}
    rows.loc[rows["predictor"].isin(on_engine), ["calls", *tokens]] = np.nan
    rows.loc[[trial.elsewhere for trial in trials], ["calls", *tokens, "seconds"]] = np.nan
    return rows.groupby("predictor", sort=False, as_index=False).agg(
        trials=("failed", "size"),
        failed=("failed", "sum"),
        calls=("calls", "mean"),
        prompt_tokens=("prompt_tokens", "mean"),
        output_tokens=("output_tokens", "mean"),
        seconds=("seconds", "mean"),
        replies_cut=("cut", "sum"),
        choices_without_odds=("named", "sum"),
    )


def failure_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """One row for each failed trial, with its cause."""
    rows = [(t.predictor, t.case, t.seed, t.error) for t in trials if t.error]
    return pd.DataFrame(rows, columns=["predictor", "case", "seed", "cause"])
