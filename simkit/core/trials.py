"""Running predictors × cases × seeds."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from typing import Any, cast

import numpy as np
import pandas as pd
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from simkit.core.budgets import budgets_of
from simkit.core.context import Context
from simkit.core.models import Models
from simkit.core.pace import Pace
from simkit.core.predictors import Predictor
from simkit.core.workers import run_jobs
from simkit.errors import CacheMiss, ModelUnavailable, SimkitError
from simkit.io.records import explain
from simkit.llm import Call, Model
from simkit.llm.model import SAMPLED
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
    reworked: bool = False

    @property
    def status(self) -> str:
        return "failed" if self.error else "ok"

    def derived(self, name: str, prediction: Any, error: str = "") -> "Trial":
        """A trial that reworks this one's prediction. It costs the same, and sends nothing."""
        changes = {"prediction": prediction, "error": error, "notes": {}, "reworked": True}
        return replace(self, predictor=name, **changes)


class _OnDemand:
    """Opens a trial's model when a predictor that declares nothing first touches it."""

    def __init__(self, opener: Callable[[], Model]) -> None:
        self._open = opener

    def __getattr__(self, name: str) -> Any:
        return getattr(self._open(), name)


@dataclass(frozen=True)
class Runner:
    """Runs trials on equal terms.

    `accept(returned, case)` turns what a predictor returned into a prediction, or raises.
    `examples(case, predictor)` is what it may learn from. Both take the case's id.
    """

    models: Models
    accept: Callable[[Any, str], Any]
    examples: Callable[[str, Predictor], Sequence[Any]]
    runs: int = 1
    seed: int = 0
    concurrency: int | None = None

    def __call__(
        self,
        predictors: Sequence[Predictor],
        stimuli: Mapping[str, Any],
        earlier: Sequence[Trial] = (),
        only: Callable[[str, Predictor], bool] = lambda case, predictor: True,
    ) -> list[Trial]:
        """Every trial, by case, seed and predictor. `stimuli` are by case id, without truth.

        Predictors that match another's budget come last, and may find it in `earlier` trials.
        A predictor runs on the cases for which `only(case, predictor)` holds.
        """
        # A case's trials run together, while the back end still holds their shared prefix.
        jobs = [
            job for job in product(stimuli, range(self.runs), predictors) if only(job[0], job[2])
        ]
        if not jobs:
            return []
        waiting = [job for job in jobs if job[2].match]
        free = [job for job in jobs if not job[2].match]
        pace, cancelled = Pace(each.name for *_, each in jobs), threading.Event()
        done: dict[tuple[str, int, str], Trial] = {}
        budgets: dict[str, dict[str, int | None]] = {}

        def run(job: tuple[str, int, Predictor]) -> None:
            case, replicate, each = job
            if each.match and (tokens := budgets[each.name][case]):
                each = each.with_options(**{each.declared("budget").option: tokens})
            with pace.timing(each.name):
                trial = self._trial(each, case, replicate, stimuli[case], cancelled)
            done[case, replicate, each.name] = trial

        def threads(jobs: Sequence[tuple[str, int, Predictor]]) -> Callable[[], int]:
            names = [each.name for *_, each in jobs]
            return lambda: self.concurrency or pace.at_once(self.models.concurrency, names)

        try:
            with progress("Trials", len(jobs)) as advance:

                def step() -> None:
                    advance(1, pace.left())

                # Predictors with no model gain nothing from threads, and can then cache a fit.
                run_jobs(run, [job for job in free if not job[2].uses_model], lambda: 1, step)
                asking = [job for job in free if job[2].uses_model]
                run_jobs(run, asking, threads(asking), step)
                for each in (each for each in predictors if each.match):
                    budgets[each.name] = budgets_of(each, [*earlier, *done.values()])
                run_jobs(run, waiting, threads(waiting), step)
        finally:
            cancelled.set()
        return [done[case, replicate, each.name] for case, replicate, each in [*free, *waiting]]

    def _trial(
        self, predictor: Predictor, case: str, replicate: int, stimulus: Any, stop: threading.Event
    ) -> Trial:
        # The seed leaves the predictor out, so that predictors that ask alike share their calls.
        seed, calls = derive_seed(self.seed, case, replicate), list[Call]()

        def billed(shared: Model) -> Model:
            model = shared.for_trial(seed, stop)
            model.calls = calls
            return model

        own_model = cache(lambda: billed(self.models.of(predictor)))
        is_open = self.models.is_open(predictor.model) or not predictor.uses_model
        model = own_model() if is_open else cast(Model, _OnDemand(own_model))
        context = Context(
            model,
            np.random.default_rng(seed),
            self.examples(case, predictor),
            settings=predictor.settings,
            other_model=lambda name: billed(self.models.get(name)),
            personas=predictor.personas,
            prompts=predictor.prompts,
        )
        try:
            prediction = self.accept(predictor(stimulus, context), case)
            notes = as_json(context.notes)
        except CacheMiss as miss:
            raise CacheMiss(f"{predictor.name}, case {case}, seed {replicate}: {miss}") from None
        except ModelUnavailable:
            raise
        except Exception as error:
            return Trial(case, predictor.name, replicate, error=cause_of(error), calls=calls)
        return Trial(case, predictor.name, replicate, prediction, notes=notes, calls=calls)


def as_json(value: Any) -> Any:
    """Records, arrays and the like as plain lists, mappings, numbers and text."""
    return json.loads(json.dumps(value, default=_plain))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return to_jsonable_python(value, by_alias=False, fallback=str)


def cause_of(error: Exception) -> str:
    """An exception as the cause of a failed trial."""
    if isinstance(error, ValidationError):
        return f"Not a valid {error.title}: {'; '.join(explain(error))}"
    return str(error) if isinstance(error, SimkitError) else f"{type(error).__name__}: {error}"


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
            "named": sum(call.verb == SAMPLED for call in trial.calls),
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
