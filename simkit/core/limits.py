"""Running whole cases, in an order fixed beforehand, until a limit of time or spending."""

from collections.abc import Callable, Sequence

from simkit.core.plan import Plan
from simkit.core.trials import Job
from simkit.core.workers import Cutoff, in_threads
from simkit.errors import CapReached
from simkit.llm.source import RESUME

# With any of these, checks run with their cases. Under a batch that saves a round for each.
BY_CASE = ("minutes", "token_cap", "dollar_cap", "batch")


def is_limited(plan: Plan) -> bool:
    """Whether the run goes case by case. A sealed forecast must have them all."""
    return any(getattr(plan.params, name) for name in BY_CASE) and not plan.study.sealing


def run_ahead(plan: Plan, jobs: Sequence[Job]) -> list[Job]:
    """Runs the jobs, each case with the steps' checks of it, and leaves the plan the whole cases.

    Returns:
        The jobs of those cases, whose trials the plan's runner now holds.
    """
    meter, steps = plan.models.meter, plan.study.steps
    # A development case follows every third case at the latest, so that a short run is calibrated.
    gap = min(len(plan.cases) / max(len(plan.lessons), 1), 3)
    places = {name: (at + 1) * gap for at, name in enumerate(plan.lessons)}
    places |= {name: at for at, name in enumerate(plan.order)}
    order = sorted(places, key=places.__getitem__)
    cutoff = Cutoff(meter, order, 1 - sum(step.reserve(plan) for step in steps))
    # Offline, a check that the cache lacks is passed over when its turn comes.
    checks = [] if plan.models.is_offline else [job for step in steps for job in step.jobs(plan)]
    every = sorted([*jobs, *checks], key=lambda job: cutoff.place[job.case])
    made = plan.runner.run(every, cutoff=cutoff)
    plan.runner.ahead.update((job.key, made[id(job)]) for job in every if id(job) in made)
    whole = _keep_whole(plan, cutoff)
    return [job for job in jobs if job.case in whole]


def in_order(
    plan: Plan, work: Callable[[str], object], part: float, threads: int, label: str
) -> None:
    """Does `work(case)` within that `part` of what is left, and leaves the plan the cases done."""
    order = [name for name in plan.order if name in plan.cases]
    cutoff = Cutoff(plan.models.meter, order, 1)

    def attempt(case: str) -> None:
        try:
            if cutoff.admits(case, 0, part):
                work(case)
        except CapReached:
            cutoff.cut(case)

    in_threads(attempt, order, threads, label)
    _keep_whole(plan, cutoff)


def _keep_whole(plan: Plan, cutoff: Cutoff) -> set[str]:
    """Takes the cases past the cut out of the plan, says so, and returns those before it."""
    whole, total = set(cutoff.order[: cutoff.end]), len(plan.planned)
    limit = cutoff.meter.used()[1]
    advice = "Raise the limit to go on." if plan.params.batch else RESUME
    if not whole:
        raise CapReached(f"Stopped at the {limit}, before any case was whole. {advice}")
    if cutoff.end < len(cutoff.order):
        for name in plan.cases.keys() - whole:
            del plan.cases[name]
            plan.digests.pop(name, None)  # a study may have them by task
        plan.entered = [trial for trial in plan.entered if trial.case in whole]
        plan.stopped = (
            f"Stopped at the {limit}. The results are of {len(plan.cases):,} of the {total:,} "
            f"{plan.study.unit}, in a random order fixed beforehand, with "
            f"{total - len(plan.cases):,} left. {advice}"
        )
    return whole
