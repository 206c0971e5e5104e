"""What a run's failures were caused by, and whether they cost it its verdict."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from textwrap import shorten
from typing import Any

from simkit.core.trials import Trial
from simkit.errors import ModelUnavailable

MOST_NAMED = 5
LONGEST_CAUSE = 400


def require_results(trials: Sequence[Trial], baseline: str) -> None:
    """Fails a run with nothing to compare, so that it never replaces a finished one."""
    asking = [trial for trial in trials if trial.calls]
    own = [trial for trial in trials if trial.predictor == baseline]
    groups = [(own, f"of the baseline {baseline}"), (asking, "that asked the model")]
    for group, whose in [*groups, (trials, "of the run")]:
        if group and all(trial.error for trial in group):
            raise ModelUnavailable(f"Every trial {whose} failed. The first cause: {group[0].error}")


def commonest_causes(failed: Iterable[Mapping[str, Any]]) -> list[str]:
    """A sentence for each of those who failed most, from the records of their failed trials."""
    cases: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    totals: Counter[str] = Counter()
    for row in failed:
        cases[row["predictor"]][row["error"]].append(row["case"])
        totals[row["predictor"]] += 1
    lines = []
    for name, total in totals.most_common(MOST_NAMED):
        cause, where = max(cases[name].items(), key=lambda pair: len(pair[1]))
        lines.append(
            f"Commonest failure of {name} ({len(where)} of {total}, first on case {where[0]}): "
            f"{shorten(cause, LONGEST_CAUSE, placeholder=' ...')}"
        )
    return lines


def lost_contrast(
    trials: Sequence[Trial], baseline: str, primary: str | None, controls: Collection[str]
) -> str:
    """A warning if failures took over half the cases from the contrast that leads.

    Without a `primary` predictor, they must have done so to every contrast. Gaps in predictions
    that were made elsewhere do not count, because no rerun would fill them.
    """
    tried, done = defaultdict(set), defaultdict(set)
    for trial in (trial for trial in trials if trial.predictor not in controls):
        tried[trial.predictor].add(trial.case)
        if trial.elsewhere or not trial.error:
            done[trial.predictor].add(trial.case)
    lost = {name: cases - done[name] for name, cases in tried.items()}
    rivals = [name for name in tried if name != baseline and primary in (None, name)]
    counts = [(len(lost[n] | lost.get(baseline, set())), len(tried[n]), n) for n in rivals]
    if not counts or any(2 * gone <= total for gone, total, _ in counts):
        return ""
    gone, total, name = min(counts)
    return (
        f"{'The primary' if primary else 'Every'} contrast is lost: failed trials took {gone} of "
        f"{total} cases from {name} against {baseline}."
    )
