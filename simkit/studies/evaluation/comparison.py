"""One panel against the real respondents: its figures, and its finding on each check."""

import math
import zlib
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from simkit.errors import InputError
from simkit.io.questionnaire.answers import DONT_KNOW, OFF_SCALE
from simkit.progress import Advance
from simkit.report.glossary import Glossary
from simkit.stats.bootstrap import effective_number
from simkit.stats.replicates import (
    p_above_zero,
    ratio_interval,
    replicate_weights,
    size_ratio,
)
from simkit.stats.verdicts import ALPHA
from simkit.studies.evaluation import copies, decisions, effects, individuals, population
from simkit.studies.evaluation.figures import Figures, Row
from simkit.studies.evaluation.params import EvaluateParams
from simkit.studies.evaluation.population import Answers, means
from simkit.studies.evaluation.survey import HUMAN, Survey, Table
from simkit.studies.people.metrics.pooled import MIN_GROUP

MATCHES, UNDECIDED, DIFFERS, INCOMPLETE = "matches", "undecided", "differs", "incomplete"
# A ratio matches where its whole interval lies within this factor of 1.
FACTORS = {"sd_ratio": 1.1, "correlations": 1.15, "group_gaps": 1.15}
# People who answer a survey twice agree with themselves less than this, by Cohen's κ.
COPIED = 0.9
# Nor do more than this share of new open answers repeat a real one of many words.
COPIED_TEXT = 0.2
# These checks can find a fault, and have no margin within which a panel matches.
OF_FAULTS = ("decisions", "open_answers")
# In small samples the bootstrap understates how much correlations vary. Fewer degrees of freedom
# keep the level, as benchmarks/error_rates.py measures.
CORRELATION_FREEDOM = 1 / 3


def shares_of(side: Answers, at: int) -> np.ndarray:
    """For display: the share of the answers nearest to each option, and then of those beyond."""
    item, given = side.items[at], side.positions[at] >= 0
    points, nearest = np.array(item.points or range(len(item.options))), side.positions[at, given]
    reach = np.diff(points).max(initial=0) / 2 + 1e-9
    places = np.where(
        np.abs(side.values[given, at] - points[nearest]) <= reach, nearest, len(points)
    )
    totals = np.bincount(places, side.weights[0, given], len(points) + 1)
    return totals / totals.sum()


def _lacks(values: pd.Series | None, weights: np.ndarray) -> str:
    """Why a panel's column cannot be compared, if it cannot."""
    if values is None:
        return "absent"
    answered = np.count_nonzero(weights[np.isfinite(values)])
    if (values == OFF_SCALE).sum() > answered:
        return "off the scale"
    return "" if answered >= MIN_GROUP else "blank"


class Comparison(Figures):
    """Measures a panel on the items that it answered. `lacking` says why it has no others.

    `shared` has the real answers to each list of items, so that panels compute on them once.
    """

    STEPS = 4  # how often measuring one advances the progress bar

    def __init__(
        self,
        name: str,
        survey: Survey,
        weights: np.ndarray,
        params: EvaluateParams,
        advance: Advance,
        shared: dict[tuple[str, ...], Answers],
    ) -> None:
        self.margin, self.matched = params.margin, survey.matched
        self.wording = Glossary(questions=survey.wording).wording
        real, table = survey.tables[HUMAN], survey.tables[name]
        self.doubts, self.open_answers = table.doubts, table.open_answers
        self.toplines = real.toplines or table.toplines
        self.absent = 0 if params.random_subsample else int((~table.present).sum())
        self.people = table.present if params.random_subsample and survey.matched else slice(None)
        self.asked = [item for item in survey.items if item.question not in table.doubts]
        reasons = {i.name: _lacks(table.answers.get(i.name), table.weights) for i in self.asked}
        self.lacking = {item: why for item, why in reasons.items() if why}
        items = [item for item in self.asked if item.name not in self.lacking]
        names = [item.name for item in items]
        theirs, ours = (t.answers[names].to_numpy(float)[self.people] for t in (real, table))
        # Its draws depend on its own answers, and not on its name or its place among the panels.
        self.rng = np.random.default_rng([params.seed, zlib.crc32(np.nan_to_num(ours).tobytes())])
        weights = weights[:, self.people]
        real_clusters, clusters = (
            None if t.clusters is None else t.clusters[self.people] for t in (real, table)
        )
        self.human = Answers(items, theirs, weights, real.groups[self.people], real_clusters)
        if isinstance(self.people, slice):
            self.human = shared.setdefault(tuple(names), self.human)
        self.given = np.where(table.present[self.people, None], ours, np.nan)
        self.present = table.present[self.people]
        if survey.matched:  # twins are resampled with their people, on what those were asked
            ours = np.where(np.isfinite(theirs), ours, np.nan)
        else:
            weights = replicate_weights(table.weights, self.rng, clusters)
        self.panel = Answers(items, ours, weights, table.groups[self.people], clusters)
        self.by_group = [self.human.by_group(real.toplines), self.panel.by_group(table.toplines)]
        n = min(map(effective_number, (self.human.weights[0], weights[0][self.present])))
        n = min([n, *(len(set(each)) for each in (real_clusters, clusters) if each is not None)])
        sizes = np.minimum(self.human.sizes(theirs), self.panel.sizes(ours))
        super().__init__(name, items, sizes, n)
        self.p: dict[str, float] = {}
        self.findings: dict[str, str] = {}
        self.gaps = pd.DataFrame()
        self.effects, self.unfitted = list[Row](), ""
        for measure in (self._shares, self._patterns, self._individuals):
            if self.items:
                measure()
            advance(1)
        if params.formula:
            self._fit(params.formula, real, table)
        self._measure_decisions(params)
        self._decide()
        advance(1)

    def _fit(self, formula: str, real: Table, table: Table) -> None:
        """What keeps the real table from being fitted is an error, and a panel's is its own gap."""
        theirs = effects.Fit(formula, real, HUMAN)
        try:
            if not isinstance(self.people, slice):  # it was given only these people
                subsample = replace(real, weights=real.weights * self.people)
                theirs = effects.Fit(formula, subsample, HUMAN)
            ours = effects.Fit(formula, table, HUMAN if self.matched else "panel")
            self.effects = list(effects.compared(theirs, ours))
        except InputError as error:
            self.unfitted = str(error)

    def _measure_decisions(self, params: EvaluateParams) -> None:
        """The decisions and the open answers are each one more check."""
        terms = [
            row | {"question": params.formula, "decision": "effect", "comparison": row["term"]}
            for row in self.effects
            if row["term"] != "Intercept"
        ]
        sides = self.human, self.panel
        self.decisions = decisions.decide(sides, self.by_group, params.concepts, terms, self.margin)
        if len(self.decisions):
            self.p["decisions"] = self.decisions["p"].min()
        if rows := self.open_answers.values():
            self.p["open_answers"] = min(row["p"] for row in rows) * len(rows)
        if any(row["copied"] > COPIED_TEXT for row in rows):
            self.findings["copy"] = "suspected"

    def _shares(self) -> None:
        splits = population.Splits(self.human, self.panel, self.rng)
        found = population.distances(self.human, self.panel, splits)
        self.mean("distance", found["distance"])["floor"] = found["floor"].mean()
        for at, row in enumerate(self.by_question["distance"]):
            row |= {"floor": found["floor"][0, at], **self._furthest(at)}
        self.p["distance"] = self.test("distance", found["distance"][0], found["null"])
        self._rates_and_spread(splits)
        self.record("worth", _worth, found["single"], found["whole"])

    def _rates_and_spread(self, splits: population.Splits) -> None:
        human, panel = self.human, self.panel
        for metric, *sides in self._rates():
            real, ours = means(sides[0], human.weights), means(sides[1], panel.weights)
            row = self.mean(metric, ours - real)
            row |= {"real": np.nanmean(real[0]), "synthetic": np.nanmean(ours[0])}
            for at, row in enumerate(self.by_question[metric]):
                row |= {"real": real[0, at], "synthetic": ours[0, at]}
            # To leave less blank than people do is no fault.
            size = np.negative if metric == "unanswered" else np.abs
            null = size(splits.of_means(*sides))
            self.p[metric] = self.test(metric, size(real[0] - ours[0]), null)
        ratios = np.sqrt(panel.variances / np.where(human.variances[0], human.variances, np.nan))
        if np.isfinite(self.mean("sd_ratio", ratios)["estimate"]):
            excess = self._overall(ratios) - 1
            self.p["sd_ratio"] = 2 * p_above_zero(excess * np.sign(excess[0]), self.n, 1 / self.n)

    def _patterns(self) -> None:
        if self.toplines:
            return
        # A run keeps its panels, and the copy takes the large arrays away with it.
        human, panel = self.human, replace(self.panel)
        by_group, self.gaps = population.group_sums(human, panel)
        sums = {"correlations": population.correlation_sums(human, panel), "group_gaps": by_group}
        for check, (ours, both, real) in sums.items():
            if real.any():
                freedom = CORRELATION_FREEDOM if check == "correlations" else 1.0
                self.record(f"{check}_size", size_ratio, ours, real, freedom=freedom)
                self.record(f"{check}_slope", ratio_interval, both, real, freedom=freedom)
                faults = (ours - real).sum(axis=1), (real - both).sum(axis=1)
                self.p[check] = 2 * min(p_above_zero(each, freedom * self.n) for each in faults)

    def _individuals(self) -> None:
        human, panel = self.human, self.panel
        if self._is_copy():
            self.findings["copy"] = "suspected"
        if self.matched:
            self.credits = individuals.credit(human.ordered, panel.values, human.values)
            self.mean("accuracy", means(self.credits, human.weights))
            self.mean("correlation", individuals.correlations(human, panel))

    def _is_copy(self) -> bool:
        """Whether it is closer to the real table than anything that had not seen it could be."""
        if self.matched and individuals.kappa(self.human, self.panel) > COPIED:
            return True
        row, real, ours = self.summary["distance"], self.human.values, self.given[self.present]
        if row["estimate"] < row["floor"] / 10 and len(self.items) > 1:
            return True
        if self.toplines:
            return False
        own = np.flatnonzero(self.present) if self.matched else None
        return copies.has_nothing_new(real, ours) or copies.has_doubles(self.human, ours, own)

    def _furthest(self, at: int) -> Row:
        """The `figure` that best shows an item's gap, and its `real` and `synthetic` value."""
        item, sides = self.items[at], (self.human, self.panel)
        if item.type == "number" and item.ends:
            places = [means(side.values[:, [at]], side.weights[:1]).item() for side in sides]
            real, ours = item.in_units(np.array(places))
            return {"figure": "mean", "real": real, "synthetic": ours}
        real, ours = (side.once(shares_of, at) for side in sides)
        # Of two options, which are equally far off, the second is "yes" or "ticked".
        option = 1 if len(item.options) == 2 else int(np.abs(ours - real).argmax())
        label = [*item.options, "off the scale"][option]
        return {"figure": label, "real": real[option], "synthetic": ours[option]}

    def _rates(self) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Each further figure that is a mean over people, with both tables' terms of it."""
        sides = self.human.values, self.given
        if any((side == DONT_KNOW).any() for side in sides):
            real, ours = (
                np.select([s == DONT_KNOW, np.isfinite(s)], [1, 0], np.nan) for s in sides
            )
            # Where no person said it in words, their blanks and bare codes may have meant it.
            hidden = np.isnan(sides[0]).mean(axis=0) > np.nanmean(ours, axis=0) / 2
            if not (hidden := hidden & ~(real == 1).any(axis=0)).all():
                yield "dont_know", np.where(hidden, np.nan, real), ours
        real, ours = ((np.isnan(side) | (side == OFF_SCALE)).astype(float) for side in sides)
        if ours[self.present].any() and not self.toplines:
            yield "unanswered", real, np.where(self.present[:, None], ours, np.nan)
        if any(item.summary for item in self.items):
            yield "nps", _promoting(self.human), _promoting(self.panel)

    def _decide(self) -> None:
        """The checks share one Bonferroni correction. A gap inside the margin is no fault."""
        tests = len(self.p)
        self.p_adjusted = {check: min(p * tests, 1) for check, p in self.p.items()}
        adjusted = (self.decisions["p"] * tests).clip(upper=1)
        self.decisions = self.decisions.assign(p_adjusted=adjusted, fault=adjusted < ALPHA)
        for check, p in self.p_adjusted.items():
            if check in OF_FAULTS:
                self.findings |= {check: DIFFERS} if p < ALPHA else {}
                continue
            if check in FACTORS:
                self.findings[check] = self._of_ratio(check, p < ALPHA)
                continue
            rows = [*self.by_question[check], self.summary[check]]
            for row in rows:
                row["p_adjusted"] = min(row["p_adjusted"] * tests, 1)
                reach = max(row["high"], -row["low"] if check != "unanswered" else 0)
                row["finding"] = DIFFERS if row["p_adjusted"] < ALPHA else UNDECIDED
                if reach < row.get("floor", 0) + self.margin:
                    row["finding"] = MATCHES
            differs = any(row["finding"] == DIFFERS for row in rows)
            self.findings[check] = DIFFERS if differs else rows[-1]["finding"]
        if self.findings.pop("unanswered", "") == DIFFERS or any(
            [self.lacking, self.absent, self.unfitted]
        ):
            self.findings["coverage"] = INCOMPLETE
        if self.doubts:
            self.findings["reading"] = UNDECIDED
        if self.doubts or "coverage" in self.findings or self.differing("distance"):
            self.findings |= {
                check: UNDECIDED for check, f in self.findings.items() if f == MATCHES
            }

    def _of_ratio(self, check: str, significant: bool) -> str:
        """`size` is that of the synthetic pattern over the real, and `slope` how much it keeps."""
        size, slope = (
            self.summary.get(check) or self.summary[f"{check}_{n}"] for n in ("size", "slope")
        )
        if slope["low"] > 1 / FACTORS[check] and size["high"] < FACTORS[check]:
            return MATCHES
        if significant and slope["high"] < 0:
            return "reversed"
        if significant and size["low"] > 1:
            return "inflated" if check == "sd_ratio" else "exaggerated"
        if significant and slope["high"] < 1:
            return "collapsed" if check == "sd_ratio" else "weakened"
        return UNDECIDED

    def differing(self, metric: str) -> list[Row]:
        """The items that are shown to differ on that metric, the worst first."""
        rows = (row for row in self.by_question.get(metric, []) if row["finding"] == DIFFERS)
        return sorted(rows, key=lambda row: round(row.get("floor", 0) - abs(row["estimate"]), 12))

    def coverage(self, names: Collection[str]) -> float:
        """The share that it delivered of the answers to those items."""
        blank = {row["question"]: row["estimate"] for row in self.differing("unanswered")}
        delivered = sum(1 - blank.get(name, 0) for name in self.names if name in names)
        return delivered / max(len(names), 1) * (1 - self.absent / len(self.present))

    def against(self, baseline: np.ndarray, human: Answers) -> Row:
        """Its accuracy against a baseline's credits on all of the `human` table's items."""
        columns = [human.items.index(item) for item in self.asked]
        ours = np.full((len(self.credits), len(columns)), np.nan)
        ours[:, [*map(self.asked.index, self.items)]] = self.credits
        theirs = baseline[self.people][:, columns]
        return individuals.against(ours, theirs, self.asked, self.human.weights, self.n)


def _promoting(side: Answers) -> np.ndarray:
    return np.column_stack([*map(population.promoting, side.items, side.values.T)])


def _worth(single: np.ndarray, whole: np.ndarray, n: float) -> dict[str, float]:
    """The size of a real random sample that would have the panel's squared error."""
    share = ratio_interval(whole, single, n)
    inverse = {end: 1 / value if value > 0 else math.inf for end, value in share.items()}
    return {"estimate": inverse["estimate"], "low": inverse["high"], "high": inverse["low"]}
