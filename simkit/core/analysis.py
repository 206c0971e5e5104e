"""From measurements to tables and checks. It is a pure function, and opens no file or model."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core import checks, recall
from simkit.core.checks import CALIBRATED, Check, with_twin, withheld_by
from simkit.core.estimators import Estimator, Mean
from simkit.core.scoring import Metric, Scored
from simkit.report.sentences import FEW_CASES, size_caution
from simkit.stats.table import head_starts
from simkit.stats.verdicts import SUMMARY, withhold, without_gains_from_failures

CHANCE = "(chance)"
GAINS = ["predictor", "metric", "gain", "low", "high", "beats_chance"]
AT_FLOOR = "A side is within the margin of chance, and two at the floor are not equivalent."
# To be too good, a score must be this many standard errors past its limit, and miss by under this
# part of what the limit does. A floor is exact, where a ceiling is estimated.
LEAK_ERRORS, OF_FLOOR, OF_CEILING = 3, 0.75, 1 / 3

Pair = tuple[str, str]


@dataclass
class Findings:
    """A run's tables by name, its checks, and any further `lines` for its verdict."""

    scored: Scored
    tables: dict[str, pd.DataFrame]
    checks: list[Check]
    lines: list[str] = field(default_factory=list)

    def pair(
        self, name: str, baseline: str, metric: str, spare: Collection[str] = ()
    ) -> pd.DataFrame:
        """One contrast, unadjusted, which has no rows if a side is absent.

        It is withheld as any other, except by the checks whose codes are in `spare`.
        """
        contrasts = compare(self.scored.only([name, baseline], [metric]), baseline, (name, metric))
        return replace(self, checks=[c for c in self.checks if c.code not in spare]).upheld(
            contrasts
        )

    def upheld(self, contrasts: pd.DataFrame) -> pd.DataFrame:
        """The contrasts without the verdicts that rest on a check, on failures, or on the floor."""
        contrasts = withheld_by(self.checks, contrasts)
        lowest = self.tables["chance"].set_index(["predictor", "metric"])["low"].fillna(0).to_dict()
        is_chance = cache(partial(_is_chance, self.scored))
        at_floor = [
            row.verdict == "equivalent"
            and not is_chance(row.baseline, row.metric)
            and any(
                lowest.get((side, row.metric), row.margin) < row.margin
                for side in (row.predictor, row.baseline)
            )
            for row in contrasts.itertuples()
        ]
        rows = pd.Series(at_floor, contrasts.index, bool)
        return without_gains_from_failures(withhold(contrasts, rows, "at_floor", AT_FLOOR))

    @property
    def leading_metric(self) -> str:
        """That of the primary contrast, named or the study's own; or else the first."""
        named = [pair[1] for pair in (self.scored.primary, self.scored.params.primary) if pair]
        measured = list(self.tables["summary"].dropna(subset="estimate")["metric"])
        return next((name for name in [*named, *measured] if name in measured), "")


def analyse(study: Any, scored: Scored) -> Findings:
    """The summary, the gains over chance and the contrasts, with the study's own tables."""
    summary = summarize(scored)
    gains = scored.tables["chance"] if "chance" in scored.tables else _gains(scored, summary)
    tables = {"summary": summary, "chance": gains[~gains["predictor"].isin(study.controls)]}
    rivals = [trial for trial in scored.trials if trial.predictor not in study.controls]
    doubts = [
        *checks.lost_contrast(rivals, scored.baseline, scored.primary and scored.primary[0]),
        *checks.failures(scored.trials),
        *scored.checks,
        *study.doubts(scored, summary),
        *_too_good(scored, study.controls),
        *recall.doubts(scored, summary, study.controls),
        *checks.uniform(rivals, guessers(study, scored)),
        *_unequal_seeds(scored, study.controls),
    ]
    found = Findings(scored, scored.tables | tables, doubts)
    contrasts = compare(scored, scored.baseline, scored.primary, study.controls)
    found.tables["contrasts"] = found.upheld(contrasts)
    found.tables |= study.tables(found)
    return found


def closed(found: Findings, unit: str) -> Findings:
    """The findings with every check applied, and with one for whatever the contrasts show."""
    found.tables["contrasts"] = contrasts = withheld_by(found.checks, found.tables["contrasts"])
    codes = {"", *(check.code for check in found.checks)}
    for code, rows in contrasts[~contrasts["withheld"].isin(codes)].groupby("withheld"):
        text = (
            f"{len(rows)} of {len(contrasts)} contrasts have no verdict. {rows['warning'].iloc[0]}"
        )
        sides = rows["predictor"].unique(), rows["metric"].unique()
        found.checks.append(Check(str(code), "withhold", text, *sides))
    if count := (contrasts["fragile"] & contrasts["withheld"].eq("")).sum():
        text = f"Worst-case values for the failed trials would change {count} verdicts."
        found.checks.append(Check("fragile", "caution", text))
    tested = contrasts.dropna(subset="p")
    leading = tested[tested["primary"]] if tested["primary"].any() else tested
    sizes = [found.scored.size, *(() if len(tested) else found.tables["summary"]["n"])]
    if text := size_caution(leading, int(min(filter(None, sizes), default=0)), unit):
        found.checks.append(Check("pilot", "caution", text))
    gains = found.tables["chance"].query("metric == @found.leading_metric")
    if len(gains) and not gains["beats_chance"].any():
        text = (
            f"No predictor is shown to beat chance on {found.scored.labels[found.leading_metric]}, "
            "so this run says little about which is better."
        )
        found.checks.append(Check("no_skill", "caution", text))
    # A check that an earlier release stored gives way to the same one with its code.
    ordered = sorted(found.checks, key=lambda check: check.code != "earlier")
    distinct = {check.text: check for check in ordered}
    found.checks = sorted(distinct.values(), key=lambda check: checks.LEVELS.index(check.level))
    return found


def _by_estimator(
    scored: Scored, metrics: Iterable[Metric]
) -> Iterator[tuple[Estimator, Sequence[Metric]]]:
    """Each estimator that has measurements, with those of the metrics that are its own."""
    groups: dict[Estimator, list[Metric]] = {}
    for metric in metrics:
        groups.setdefault(metric.estimator, []).append(metric)
    return (pair for pair in groups.items() if len(pair[0].rows(scored, pair[1])))


def summarize(scored: Scored) -> pd.DataFrame:
    """Every metric of every predictor, with a 95% confidence interval."""
    groups = _by_estimator(scored, scored.metrics)
    tables = [estimator.summarize(scored, metrics) for estimator, metrics in groups]
    return pd.concat(tables or [pd.DataFrame(columns=SUMMARY)], ignore_index=True)


def compare(
    scored: Scored, baseline: str, primary: Pair | None = None, controls: Collection[str] = ()
) -> pd.DataFrame:
    """Everyone against the baseline, on every metric that has a direction.

    Twins that were calibrated alike meet the baseline's twin, so that the terms stay equal.
    """
    twins, tables = set(scored.facts.get("calibrated", ())), []
    informed = set(scored.facts.get("saw_answers", ()))
    for estimator, metrics in _by_estimator(scored, (m for m in scored.metrics if m.direction)):
        everyone = set(estimator.rows(scored, metrics)["predictor"])
        names = everyone if estimator.compares_controls else everyone - set(controls)
        sides = {baseline: names}
        if CALIBRATED + baseline in twins:
            sides = {baseline: names - twins, CALIBRATED + baseline: names & twins}
        for against, rivals in ((side, some) for side, some in sides.items() if side in some):
            part = scored if rivals == everyone else scored.only(rivals)
            table = estimator.contrast(part, metrics, against)
            # Cross-fitting hides a case's own truth, yet the folds together hand back the sample's.
            knows = table["predictor"].isin(informed) | (against in informed)
            whole = table["metric"].isin([m.name for m in metrics if m.of_population])
            tables.append(table[~(knows & whole)])
    tested = {pair for t in tables for pair in zip(t["predictor"], t["metric"], strict=True)}
    return stats.combine(tables, primary if primary in tested else None)


def _gains(scored: Scored, summary: pd.DataFrame) -> pd.DataFrame:
    """How far each predictor is ahead of knowing nothing, with a 95% confidence interval.

    Scores are paired with those of `guesses`, where there are any. Otherwise the summary is set
    against the metric's own `chance`. To beat it, a gain must survive the failed trials at their
    worst.
    """
    signs = {m.name: 1 if m.direction == "higher" else -1 for m in scored.metrics if m.direction}
    levels = {m.name: m.chance for m in scored.metrics if m.direction and m.chance is not None}
    guesses, rows = scored.table("guesses").reindex(columns=scored.scores.columns), []
    guessed = list(signs.keys() & set(guesses["metric"]) & set(scored.scores["metric"]))

    def add(row: Any, estimate: float, shift: float, worst: float) -> None:
        sign = signs[row.metric]
        low, high = sorted(sign * (end - shift) for end in (row.low, row.high))
        gain = sign * (estimate - shift)
        rows.append((row.predictor, row.metric, gain, low, high, low > 0 and worst > 0))

    if guessed:
        both = pd.concat([scored.scores, guesses]).query("metric in @guessed")
        paired = stats.contrast(both, CHANCE, bounds=scored.bounds)
        for row in paired.itertuples():
            extremes = paired.attrs["kept"][row.predictor, CHANCE, row.metric]["extremes"]
            ends = (signs[row.metric] * e.get(end, 0) for e in extremes for end in ("low", "high"))
            add(row, row.difference, 0, min(ends, default=1))
    failed = pd.Series([bool(t.error) for t in scored.trials], [t.predictor for t in scored.trials])
    for row in summary[summary["metric"].isin(levels.keys() - set(guessed))].itertuples():
        lost = failed[failed.index == row.predictor].mean()
        least = min(signs[row.metric] * (end - levels[row.metric]) for end in (row.low, row.high))
        add(row, row.estimate, levels[row.metric], (1 - lost) * least - lost)
    return pd.DataFrame(rows, columns=GAINS).astype({"beats_chance": bool})


def _is_chance(scored: Scored, name: str, metric: str) -> bool:
    """Whether a predictor scores on every case just what knowing nothing does."""
    rows = pd.concat([scored.scores, scored.table("guesses")])
    rows = rows.query("metric == @metric and predictor in [@name, @CHANCE]")
    wide = rows.pivot_table("value", "case", "predictor")
    return wide.shape[1] == 2 and bool((wide[name] - wide[CHANCE]).abs().max() < 1e-9)


def guessers(study: Any, scored: Scored) -> set[str]:
    """Who may be uniform: built-in predictors with no model, and a baseline that calls none."""
    names = {name for name, f in study.built_in.items() if not getattr(f, "uses_model", True)}
    costs = scored.table("costs").reindex(columns=["predictor", "calls"])
    return names | {scored.baseline} & set(costs.loc[costs["calls"] == 0, "predictor"])


def _too_good(scored: Scored, controls: Collection[str]) -> Iterator[Check]:
    """Predictors that are perfect, or score better than knowing the population would allow.

    `limits` has that floor or ceiling by case. A sealed forecast can have seen no truth.
    """
    scores = scored.scores[~scored.scores["predictor"].isin(controls)]
    tested = [m for m in scored.metrics if m.direction and m.estimator == Mean()]
    best = {metric.name: metric.bounds[metric.direction == "higher"] for metric in tested}
    rows = scores[scores["metric"].isin(best)]
    exact = (rows["value"] - rows["metric"].map(best).astype(float)).abs() < 1e-5
    perfect = [name for name, every in exact.groupby(rows["predictor"]).all().items() if every]
    if perfect and rows["case"].nunique() >= FEW_CASES:
        text = f"{', '.join(perfect)}: perfect on every case. Check that the truth has not leaked."
        yield Check("perfect", "leak", text)
    limits = scored.table("limits").reindex(columns=["case", "metric", "limit"])
    for metric in (m for m in tested if m.bounds == (0, 1) and not scored.facts.get("sealed")):
        limit = limits[limits["metric"] == metric.name].set_index("case")["limit"]
        rows = scores.assign(value=scores["value"] - head_starts(scores).clip(0))
        is_share = metric.direction == "higher"
        for name, part in rows[rows["metric"] == metric.name].groupby("predictor", sort=False):
            sides = part.groupby("case")[["value"]].mean().join(limit).dropna().astype(float)
            missed, due = (1 - sides if is_share else sides).to_numpy().T
            # No share varies more than a coin, and no distance more than a half-normal variable.
            error = (due * (1 - due) if is_share else 0.57 * due**2).sum() ** 0.5
            near = (OF_CEILING if is_share else OF_FLOOR) * due.sum()
            if missed.sum() < min(near, due.sum() - LEAK_ERRORS * error):
                text = (
                    f"On {metric.label}, {name} is well past the {sides['limit'].mean():.3f} that "
                    "sampling noise allows. Check that the truth has not leaked."
                )
                yield Check("too_good", "leak", text, with_twin(name))


def _unequal_seeds(scored: Scored, controls: Collection[str]) -> Iterator[Check]:
    rows = pd.concat([scored.scores, scored.ranks])
    rows = rows[rows["metric"].isin(scored.margins) & ~rows["predictor"].isin(controls)]
    seeds = rows.groupby("predictor", sort=False)["seed"].nunique()
    if seeds.nunique() > 1:
        counts = ", ".join(f"{name} {count}" for name, count in seeds.items())
        text = (
            f"The numbers of seeds differ ({counts}). Averaging more seeds raises a correlation, "
            "so contrasts of correlations use as many on each side."
        )
        yield Check("unequal_seeds", "caution", text)
