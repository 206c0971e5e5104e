"""What is missing, dropped or doubtful in a run, and the checks that every study gets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import mode
from textwrap import shorten
from typing import Any, Literal

import pandas as pd

from simkit.core.trials import Trial
from simkit.errors import InputError
from simkit.stats.verdicts import withhold

Level = Literal["note", "caution", "leak", "withhold"]
LEVELS = ("leak", "withhold", "caution", "note")
CALIBRATED = "calibrated_"
MOST_CAUSES, LONGEST_CAUSE = 5, 400
MIN_UNIFORM = 5


@dataclass(frozen=True)
class Check:
    """Something that a reader of a run must know. `run.checks` has them all.

    Args:
        code: Its kind, for programs. docs/verdicts.md lists those of the built-in studies.
        level: A `"note"` says what the run did, and a `"caution"` limits what may be concluded.
            `"withhold"` takes the verdict from the contrasts that it touches. A `"leak"` says that
            the truth may have reached a predictor, and withholds the verdicts of any that it names.
        text: A sentence for the reader.
        predictors: It touches the contrasts in which one of these takes part. Empty is all.
        metrics: The metrics that it touches. Empty is all.

    Example:
        >>> simkit.Check("old_prices", "caution", "The prices are from last year.")
    """

    code: str
    level: Level
    text: str
    predictors: Collection[str] = ()
    metrics: Collection[str] = ()

    def __post_init__(self) -> None:
        if self.level not in LEVELS:
            raise InputError(f"{self.code}: level: found {self.level!r}. Give one of {LEVELS}.")
        vars(self).update(predictors=tuple(self.predictors), metrics=tuple(self.metrics))

    @property
    def withholds(self) -> bool:
        return self.level == "withhold" or (self.level == "leak" and bool(self.predictors))

    def touches(self, contrasts: pd.DataFrame) -> pd.Series:
        sides = contrasts[["predictor", "baseline"]].isin(list(self.predictors)).any(axis=1)
        on_metric = contrasts["metric"].isin(list(self.metrics))
        return (sides | (not self.predictors)) & (on_metric | (not self.metrics))


class Doubt(Check):
    """A `Check` that withholds verdicts, such as a positive control that failed.

    Args:
        reason: A sentence for the reader, which the report leads with if it touches the
            primary contrast.
        predictors: The contrasts in which one of these takes part. Empty is all.
        metrics: The metrics that it touches. Empty is all.

    Example:
        >>> simkit.Doubt("The judge failed its positive control.", metrics=["objection_f1"])
    """

    def __init__(
        self, reason: str, predictors: Collection[str] = (), metrics: Collection[str] = ()
    ) -> None:
        super().__init__("doubt", "withhold", reason, predictors, metrics)


def notes(code: str, texts: Iterable[str], level: Level = "note") -> list[Check]:
    """A check for each of those sentences."""
    return [Check(code, level, text) for text in texts]


def withheld_by(checks: Iterable[Check], contrasts: pd.DataFrame) -> pd.DataFrame:
    """The contrasts without the verdicts that those checks withhold."""
    for check in checks:
        if check.withholds and len(contrasts):
            contrasts = withhold(contrasts, check.touches(contrasts), check.code, check.text)
    return contrasts


def with_twin(name: str) -> tuple[str, str]:
    """A predictor's raw and calibrated names. What is wrong with one is wrong with the other."""
    return (raw := name.removeprefix(CALIBRATED)), CALIBRATED + raw


def uniform(
    trials: Iterable[Trial],
    meant: Collection[str],
    shares_of: Callable[[Any], Any] = lambda prediction: prediction,
    metrics: Collection[str] = (),
) -> Iterator[Check]:
    """Predictors whose shares are all equal on every case: the usual fallback of failed code.

    Those who are `meant` to guess are passed over, as are predictions that hold no shares.
    """
    distinct = defaultdict(list)
    for trial in (t for t in trials if not t.error and not t.predictor.startswith(CALIBRATED)):
        shares = shares_of(trial.prediction)
        if isinstance(shares, Mapping) and len(shares) > 1:
            distinct[trial.predictor].append(len(set(map(repr, shares.values()))))
    for name, counts in distinct.items():
        if name not in meant and len(counts) >= MIN_UNIFORM and max(counts) == 1:
            text = f"{name} gave exactly uniform predictions throughout, so it probably failed."
            yield Check("uniform", "withhold", text, with_twin(name), metrics)


def commonest_causes(failed: Sequence[Trial]) -> Iterator[Check]:
    """For each of those who failed most, the cause of most of its failures."""
    for name, total in Counter(trial.predictor for trial in failed).most_common(MOST_CAUSES):
        own = [trial for trial in failed if trial.predictor == name]
        cause = mode(trial.error for trial in own)
        where = [trial.case for trial in own if trial.error == cause]
        text = (
            f"Commonest failure of {name} ({len(where)} of {total}, first on case {where[0]}): "
            f"{shorten(cause, LONGEST_CAUSE, placeholder=' ...')}"
        )
        yield Check("failure_cause", "note", text, [name])


def failures(trials: Sequence[Trial]) -> Iterator[Check]:
    """How many trials failed, and who failed every one."""
    if count := sum(bool(trial.error) for trial in trials):
        text = f"{count} of {len(trials)} trials failed, and are left out."
        yield Check("failed_trials", "caution", text)
    finished = {trial.predictor for trial in trials if not trial.error}
    for name in dict.fromkeys(t.predictor for t in trials if t.predictor not in finished):
        yield Check("all_failed", "withhold", f"Every trial of {name} failed.", [name])


def lost_contrast(trials: Iterable[Trial], baseline: str, primary: str | None) -> Iterator[Check]:
    """Whether failures took over half the cases from the contrast that leads.

    Without a `primary` predictor, they must have done so to every contrast. Gaps in predictions
    that were made elsewhere do not count, because no rerun would fill them.
    """
    tried, done = defaultdict(set), defaultdict(set)
    for trial in trials:
        tried[trial.predictor].add(trial.case)
        if trial.elsewhere or not trial.error:
            done[trial.predictor].add(trial.case)
    lost = {name: cases - done[name] for name, cases in tried.items()}
    rivals = [name for name in tried if name != baseline and primary in (None, name)]
    counts = [(len(lost[n] | lost.get(baseline, set())), len(tried[n]), n) for n in rivals]
    if counts and all(2 * gone > total for gone, total, _ in counts):
        gone, total, name = min(counts)
        text = (
            f"{'The primary' if primary else 'Every'} contrast is lost: failed trials took {gone} "
            f"of {total} cases from {name} against {baseline}."
        )
        yield Check("lost", "caution", text)
