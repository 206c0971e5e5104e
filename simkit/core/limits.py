"""Running whole cases, in an order fixed beforehand, until a limit of time or spending."""

from collections.abc import Sequence

from simkit.core.plan import Plan
from simkit.core.trials import Job
from simkit.core.workers import Cutoff
from simkit.errors import CapReached
from simkit.llm.source import RESUME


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
    whole, total, limit = set(order[: cutoff.end]), len(plan.cases), meter.used()[1]
    advice = "Raise the limit to go on." if plan.params.batch else RESUME
    if not whole:
        raise CapReached(f"Stopped at the {limit}, before any case was whole. {advice}")
    if cutoff.end < len(order):
        for name in plan.cases.keys() - whole:
            del plan.cases[name]
            plan.digests.pop(name, None)  # a study may have them by task
        plan.entered = [trial for trial in plan.entered if trial.case in whole]
        plan.stopped = (
            f"Stopped at the {limit}. The results are of {len(plan.cases):,} of the {total:,} "
            f"{plan.study.unit}, in a random order fixed beforehand, with "
            f"{total - len(plan.cases):,} left. {advice}"
        )
    return [job for job in jobs if job.case in whole]
