"""Cases and trials, and running predictors × cases × seeds."""

import hashlib
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from typing import Any, cast

import numpy as np
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from simkit.core.context import Context
from simkit.core.models import Models
from simkit.core.predictors import Predictor, budgets_of
from simkit.core.workers import Pace, Progress, Watchdog, run_jobs
from simkit.errors import CacheMiss, ModelUnavailable, SimkitError
from simkit.io.records import explain
from simkit.llm import Call, Model
from simkit.privacy import redacted
from simkit.progress import progress
from simkit.seeds import derive_seed

# A case's id, the number of the seed, and who predicts.
Job = tuple[str, int, Predictor]


@dataclass(frozen=True)
class Item:
    """One case of a study.

    Args:
        id: Its name, which no other case has. An address in it becomes a pseudonym, as it does
            in `cluster` and `platform`.
        stimulus: All that a predictor may see.
        truth: What really happened. Only the metrics see it.
        cluster: Cases that share one are resampled together.
        platform: Rank correlations are computed among the cases that share one.

    Example:
        >>> simkit.Item(id="1", stimulus="What does a kettle cost?", truth=30)
    """

    id: str
    stimulus: Any
    truth: Any
    cluster: str = ""
    platform: str = ""

    def __post_init__(self) -> None:
        # Resampling follows the order of these labels, so a replay must meet the same ones.
        vars(self).update(redacted({k: getattr(self, k) for k in ("id", "cluster", "platform")}))

    def as_stimulus(self) -> Any:
        return self.stimulus

    @property
    def digest(self) -> str:
        """A hash of the content."""
        return hashlib.sha256(json.dumps(as_json(self)).encode()).hexdigest()[:16]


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
    `examples(case, predictor)` is what it may learn from. Both take the case's id. A case that is
    `alike` another gets that one's seeds.
    """

    models: Models
    accept: Callable[[Any, str], Any]
    examples: Callable[[str, Predictor], Sequence[Any]]
    runs: int = 1
    seed: int = 0
    concurrency: int | None = None
    alike: Mapping[str, str] = field(default_factory=dict)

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
        watchdog = Watchdog(self.models.timeout)
        watched: dict[tuple[str, int, str], Progress] = {}
        budgets: dict[str, dict[str, int | None]] = {}

        def run(job: Job) -> Trial:
            case, replicate, each = job
            if each.match and (tokens := budgets[each.name][case]):
                each = each.with_options(**{each.declared("budget").option: tokens})
            seen = Progress()
            if not each.is_built_in:
                watched[case, replicate, each.name] = seen
            with pace.timing(each.name):
                if refusal := watchdog.refusal(each.name):
                    return Trial(case, each.name, replicate, error=refusal)
                return self._trial(each, case, replicate, stimuli[case], cancelled, seen)

        def give_up(job: Job) -> Trial | None:
            case, replicate, each = job
            seen = watched.get((case, replicate, each.name))
            if seen and (cause := watchdog.overdue(each.name, case, seen.activity)):
                return Trial(case, each.name, replicate, error=cause, calls=list(seen.calls))
            return None

        def threads(jobs: Sequence[Job]) -> Callable[[], int]:
            names = [each.name for *_, each in jobs]
            return lambda: self.concurrency or pace.at_once(self.models.concurrency, names)

        try:
            with progress("Trials", len(jobs)) as advance:
                run_all = partial(run_jobs, step=lambda: advance(1, pace.left()), give_up=give_up)
                # Predictors with no model gain nothing from threads, and can then cache a fit.
                made = run_all(run, [job for job in free if not job[2].uses_model], lambda: 1)
                asking = [job for job in free if job[2].uses_model]
                made += run_all(run, asking, threads(asking))
                for each in (each for each in predictors if each.match):
                    budgets[each.name] = budgets_of(each, [*earlier, *made])
                made += run_all(run, waiting, threads(waiting))
        finally:
            cancelled.set()
        done = {(trial.case, trial.seed, trial.predictor): trial for trial in made}
        return [done[case, replicate, each.name] for case, replicate, each in [*free, *waiting]]

    def _trial(
        self,
        predictor: Predictor,
        case: str,
        replicate: int,
        stimulus: Any,
        stop: threading.Event,
        seen: Progress,
    ) -> Trial:
        # The seed leaves the predictor out, so that predictors that ask alike share their calls.
        seed, calls = derive_seed(self.seed, self.alike.get(case) or case, replicate), seen.calls

        def billed(opener: Callable[[Any], Model], which: Any) -> Model:
            with seen.activity.calling():  # opening a model can mean a long download
                model = opener(which).for_trial(seed, stop)
            model.calls, model.activity = calls, seen.activity
            return model

        own_model = cache(partial(billed, self.models.of, predictor))
        is_open = self.models.is_open(predictor.model) or not predictor.uses_model
        model = own_model() if is_open else cast(Model, _OnDemand(own_model))
        context = Context(
            model,
            np.random.default_rng(seed),
            self.examples(case, predictor),
            settings=predictor.settings,
            other_model=partial(billed, self.models.get),
            personas=predictor.personas,
            prompts=predictor.prompts,
        )
        try:
            prediction = self.accept(predictor(deepcopy(stimulus), context), case)
            notes = as_json(context.notes)
        except CacheMiss as miss:
            raise CacheMiss(f"{predictor.name}, case {case}, seed {replicate}: {miss}") from None
        except ModelUnavailable:
            raise
        except (Exception, SystemExit) as error:
            return Trial(case, predictor.name, replicate, error=cause_of(error), calls=calls)
        return Trial(case, predictor.name, replicate, prediction, notes=notes, calls=calls)


def as_json(value: Any) -> Any:
    """Records, arrays and the like as plain lists, mappings, numbers and text."""
    return json.loads(json.dumps(value, default=_plain))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return to_jsonable_python(value, by_alias=False, fallback=str)


def cause_of(error: BaseException) -> str:
    """An exception as the cause of a failed trial."""
    if isinstance(error, SystemExit):
        return f"SystemExit: it called sys.exit({', '.join(map(repr, error.args))})."
    if isinstance(error, ValidationError):
        return f"Not a valid {error.title}: {'; '.join(explain(error))}"
    kind = "" if isinstance(error, SimkitError) else f"{type(error).__name__}: "
    return redacted(f"{kind}{error}")


def require_results(trials: Sequence[Trial], baseline: str) -> None:
    """Fails a run with nothing to compare, so that it never replaces a finished one."""
    asking = [trial for trial in trials if trial.calls]
    of_baseline = [trial for trial in trials if trial.predictor == baseline]
    groups = [(of_baseline, f"of the baseline {baseline}"), (asking, "that asked the model")]
    for group, whose in [*groups, (trials, "of the run")]:
        if group and all(trial.error for trial in group):
            raise ModelUnavailable(f"Every trial {whose} failed. The first cause: {group[0].error}")
