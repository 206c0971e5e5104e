"""Cases and trials, and running predictors × cases × seeds."""

import hashlib
import json
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from itertools import product
from typing import Any, NamedTuple, cast

import numpy as np
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from simkit.core.context import Context
from simkit.core.models import Models
from simkit.core.predictors import Predictor, budgets_of
from simkit.core.workers import PATROL_SECONDS, Cutoff, Pace, Progress, Watchdog, run_jobs
from simkit.errors import CacheMiss, CapReached, ModelUnavailable, SimkitError
from simkit.io.records import explain
from simkit.llm import Call, Model
from simkit.privacy import redacted
from simkit.progress import Advance, progress
from simkit.seeds import derive_seed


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


class Job(NamedTuple):
    """A trial to run, on the terms of its `runner`. One that `is_check` is no prediction."""

    case: str
    seed: int
    predictor: Predictor
    stimulus: Any
    runner: "Runner"
    is_check: bool = False

    @property
    def key(self) -> tuple[object, ...]:
        return self.case, self.seed, self.predictor.name, self.predictor.model, repr(self.stimulus)

    def failed(self, error: str, calls: Sequence[Call] = ()) -> Trial:
        return Trial(self.case, self.predictor.name, self.seed, error=error, calls=list(calls))


@dataclass(frozen=True)
class Runner:
    """Runs trials on equal terms.

    `accept(returned, case)` turns what a predictor returned into a prediction, or raises.
    `examples(case, predictor)` is what it may learn from. Both take the case's id. A case that is
    `alike` another gets that one's seeds. `ahead` holds trials that have run before their turn.
    """

    models: Models
    accept: Callable[[Any, str], Any]
    examples: Callable[[str, Predictor], Sequence[Any]]
    runs: int = 1
    seed: int = 0
    concurrency: int | None = None
    alike: Mapping[str, str] = field(default_factory=dict)
    ahead: dict[Any, Trial] = field(default_factory=dict)

    def jobs(
        self, predictors: Sequence[Predictor], stimuli: Mapping[str, Any], is_check: bool = False
    ) -> list[Job]:
        """Every trial to run, by case, seed and predictor. `stimuli` are by case id, without truth.

        A case's trials run together, while the back end still holds their shared prefix.
        """
        every = product(stimuli, range(self.runs), predictors)
        return [Job(case, seed, each, stimuli[case], self, is_check) for case, seed, each in every]

    def __call__(
        self,
        predictors: Sequence[Predictor],
        stimuli: Mapping[str, Any],
        earlier: Sequence[Trial] = (),
    ) -> list[Trial]:
        """The trials of those `jobs`."""
        return self.trials(self.jobs(predictors, stimuli), earlier)

    def trials(self, jobs: Sequence[Job], earlier: Sequence[Trial] = ()) -> list[Trial]:
        """Predictors that match another's budget come last, and may find it in `earlier` trials."""
        jobs = sorted(jobs, key=lambda job: bool(job.predictor.match))
        held = [self.ahead.pop(job.key, None) if self.ahead else None for job in jobs]
        made = self.run([job for job, trial in zip(jobs, held, strict=True) if not trial], earlier)
        return [trial or made[id(job)] for job, trial in zip(jobs, held, strict=True)]

    def run(
        self, jobs: Sequence[Job], earlier: Sequence[Trial] = (), cutoff: Cutoff | None = None
    ) -> dict[int, Trial]:
        """The trials by the `id` of their jobs, but for those that are past the `cutoff`."""
        # Predictors with no model gain nothing from threads, and can then cache a fit.
        plain = [job for job in jobs if not (job.predictor.uses_model or job.predictor.match)]
        asking = [job for job in jobs if job.predictor.uses_model and not job.predictor.match]
        waiting = [job for job in jobs if job.predictor.match]
        pace, cancelled = Pace(job.predictor.name for job in jobs), threading.Event()
        watchdog, watched = Watchdog(self.models.timeout), dict[int, Progress]()
        budgets, made = dict[str, dict[str, int | None]](), dict[int, Trial]()
        time_left = lru_cache(1)(lambda moment: pace.left())  # too slow to ask at every step

        matched, spent = {job.predictor.name: job.predictor for job in waiting}, Counter[Any]()

        def part(later: int) -> float:
            """Of a limit, for jobs with so many after them. A match will spend as its rival has."""
            if later and (total := sum(list(spent.values()))):
                return total / (total + sum(spent[each.match] for each in matched.values()))
            return 1 - later / len(jobs)

        def run(later: int, job: Job) -> Trial | None:
            each, seen = job.predictor, Progress()
            if cutoff and not cutoff.admits(job.case, later, part(later)):
                return None
            if each.match and (tokens := budgets[each.name][job.case]):
                each = each.with_options(**{each.declared("budget").option: tokens})
            if not each.is_built_in:
                watched[id(job)] = seen
            with pace.timing(each.name):
                if refusal := watchdog.refusal(each.name):
                    return job.failed(refusal)
                try:
                    trial = job.runner._trial(each, *job[:2], job.stimulus, cancelled, seen)
                except CapReached as cap:
                    if not (cutoff and seen.activity.capped):
                        raise
                    trial = job.failed(str(cap), seen.calls)
            spent[each.name] += sum(c.prompt_tokens + c.output_tokens for c in seen.calls if c.sent)
            if cutoff and seen.activity.capped:
                cutoff.cut(job.case)
            return trial

        def give_up(job: Job) -> Trial | None:
            seen = watched.get(id(job))
            if seen and (cause := watchdog.overdue(job.predictor.name, job.case, seen.activity)):
                return job.failed(cause, seen.calls)
            return None

        def run_all(some: Sequence[Job], then: Sequence[Job], advance: Advance) -> None:
            """Under a limit, the jobs that come `then` are left their part of it."""
            names = Counter(job.predictor.name for job in some)

            def threads() -> int:
                most = self.concurrency or pace.at_once(self.models.concurrency, names)
                return 1 if some is plain else most

            def step(trial: Trial | None) -> None:
                limit = self.models.meter.seconds_left if cutoff else math.inf
                advance(
                    int(trial is not None),
                    min(time_left(time.monotonic() // PATROL_SECONDS), limit),
                )

            trials = run_jobs(partial(run, len(then)), some, threads, step, give_up)
            made.update((id(job), trial) for job, trial in zip(some, trials, strict=True) if trial)

        try:
            if plain:
                with progress("Trials with no model", len(plain)) as advance:
                    run_all(plain, asking + waiting, advance)
            if asking or waiting:
                with progress("Trials", len(asking + waiting)) as advance:
                    run_all(asking, waiting, advance)
                    own = [made[id(job)] for job in jobs if id(job) in made and not job.is_check]
                    for each in matched.values():
                        budgets[each.name] = budgets_of(each, [*earlier, *own])
                    run_all(waiting, (), advance)
        finally:
            cancelled.set()
        return made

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
