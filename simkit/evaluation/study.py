"""The steps of `simkit.evaluate`, from two tables to a `Run`."""

import hashlib
import math
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from simkit.core import outputs
from simkit.core.run import Run
from simkit.evaluation import diagnosis, individuals, overview, plots, population, snapshot
from simkit.evaluation.params import EvaluateParams
from simkit.evaluation.population import Answers
from simkit.evaluation.survey import BASELINES, read_survey
from simkit.report.sentences import FEW_CASES, tally
from simkit.stats import replicates
from simkit.stats.pooled import FOLDING, paired_reading
from simkit.stats.replicates import ratio_interval, size_ratio, t_interval
from simkit.stats.verdicts import decide, without_gains_from_failures

# The direction that is better, and the bounds, of each metric that is a mean over questions.
MEANS = {
    "distance": ("lower", (0, 1)),
    "sd_ratio": (None, (0, math.inf)),
    "accuracy": ("higher", (0, 1)),
    "correlation": ("higher", (-1, 1)),
}
COPIED = 0.995
# In small samples the bootstrap understates how much correlations vary. Fewer degrees of freedom
# keep the level, as benchmarks/error_rates.py measures.
CORRELATION_FREEDOM = 1 / 3


class Evaluation:
    """Measures each synthetic panel against the real respondents. People are the sampling unit."""

    name, unit = "evaluate", "people"
    question = overview.QUESTION
    plot_file, plot = "questions.png", staticmethod(plots.questions_plot)
    plot_overview = staticmethod(plots.distance_plot)

    def __init__(self, params: EvaluateParams, bundled: Mapping[str, Any] | None = None) -> None:
        """With a `bundled` snapshot, the tables that the parameters name are not read."""
        survey = snapshot.survey_of(bundled) if bundled else read_survey(params)
        self.params, self.survey = params, survey
        self.rng = np.random.default_rng(params.seed)
        self.sides: dict[str, Answers] = {}
        for at, (table, own) in enumerate(zip(survey.tables, survey.weights, strict=True)):
            if not (at and survey.matched):  # twins are resampled with their people
                weights = replicates.replicate_weights(own, self.rng)
            self.sides[table.name] = Answers(survey.questions, at, weights, survey.groups[at])
        self.human = self.sides.pop(survey.tables[0].name)
        self.rows: dict[str, list[dict[str, Any]]] = {"summary": [], "by_question": []}
        self.findings: dict[str, dict[str, str]] = {name: {} for name in self.sides}
        self.contrasts: list[dict[str, Any]] = []
        self.gaps: list[pd.DataFrame] = []

    def _record(
        self, name: str, metric: str, estimate: Any, *parts: np.ndarray, share: float = 1.0
    ) -> dict[str, Any]:
        """Adds `estimate(*parts, n)` for each question, and for the parts' means over questions.

        `share` is the part of the people that counts as degrees of freedom.
        """
        panel = self.sides.get(name, self.human)
        sizes, terms = (
            np.minimum(self.human.sizes, panel.sizes),
            {"predictor": name, "metric": metric},
        )
        for at, question in enumerate(self.survey.questions):
            row = estimate(*(part[:, at] for part in parts), share * sizes[at]) | {
                "n": round(sizes[at])
            }
            self.rows["by_question"].append({"question": question.name, **terms, **row})
        size = min(self.human.size, panel.size)
        overall = estimate(*(np.nanmean(part, axis=1) for part in parts), share * size)
        self.rows["summary"].append(terms | overall | {"n": round(size)})
        return self.rows["summary"][-1]

    def _mean(self, name: str, metric: str, values: np.ndarray) -> dict[str, Any]:
        return self._record(name, metric, lambda v, n: t_interval(v, n, MEANS[metric][1]), values)

    def _population(self, name: str, splits: np.ndarray) -> np.ndarray:
        """Checks one panel as a whole, and returns its mean distance in each replicate."""
        human, panel, found = self.human, self.sides[name], self.findings[name]
        apart = population.distances(human, panel)
        floors = population.at_these_sizes(splits, human, panel)
        row, adjusted = (
            self._mean(name, "distance", apart),
            replicates.familywise_p(apart[0], floors),
        )
        for at, own in enumerate(self.rows["by_question"][-len(adjusted) :]):
            own |= {"floor": floors[:, at].mean(), "p_adjusted": adjusted[at]}
        row["floor"], overall = floors.mean(), floors.mean(axis=1, keepdims=True)
        p = replicates.familywise_p(np.array([row["estimate"]]), overall)[0]
        found["distance"] = diagnosis.of_distance(row, p, self.params.margin)
        if row["estimate"] < overall.min() / 10 and splits.shape[1] > 1:
            found["copy"] = "suspected"
        row = self._mean(name, "sd_ratio", population.sd_ratios(human, panel))
        found["sd_ratio"] = diagnosis.of_ratio("sd_ratio", row, row)
        by_group, gaps = population.group_sums(human, panel)
        self.gaps.append(gaps.assign(predictor=name))
        sums = {"correlations": population.correlation_sums(human, panel), "group_gaps": by_group}
        for check, (ours, both, real) in sums.items():
            if real.any():
                share = CORRELATION_FREEDOM if check == "correlations" else 1.0
                size = self._record(name, f"{check}_size", size_ratio, ours, real, share=share)
                slope = self._record(
                    name, f"{check}_slope", ratio_interval, both, real, share=share
                )
                found[check] = diagnosis.of_ratio(check, size, slope)
        self._record(name, "worth", _worth, *population.squared_errors(human, panel))
        return apart.mean(axis=1)

    def _individuals(self) -> None:
        human, codes = self.human, {name: panel.codes for name, panel in self.sides.items()}
        codes[BASELINES[0]] = individuals.commonest(human)
        if len(self.survey.profile.columns):
            codes[BASELINES[1]] = individuals.demographics(human, self.survey.profile, self.rng)
        credits = {}
        for name, own in codes.items():
            credits[name] = (guesses := individuals.Guesses(human, own)).credits()
            row = self._mean(name, "accuracy", individuals.accuracies(credits[name], human.weights))
            if name in self.sides:
                self._mean(name, "correlation", guesses.correlations())
                if (
                    np.nanmean(np.where(credits[name] < 1, 0, credits[name]))
                    > COPIED
                    < row["estimate"]
                ):
                    self.findings[name]["copy"] = "suspected"
        for name in self.sides:
            for baseline in (each for each in BASELINES if each in credits):
                measured = individuals.against(credits[name], credits[baseline], human)
                self._contrast(name, baseline, "accuracy", measured)

    def _contrast(self, name: str, baseline: str, metric: str, measured: Mapping[str, Any]) -> None:
        terms = {"predictor": name, "baseline": baseline, "metric": metric}
        terms |= {"direction": MEANS[metric][0], "margin": self.params.margin}  # type: ignore[dict-item]
        self.contrasts.append(terms | {"failure_rate": 0, "baseline_failure_rate": 0, **measured})

    def tables(self) -> dict[str, pd.DataFrame]:
        """Runs every check."""
        splits = population.split_distances(self.human, self.rng)
        apart = {name: self._population(name, splits) for name in self.sides}
        first, *others = self.sides
        for name in others:
            size = round(
                min(side.size for side in (self.human, self.sides[name], self.sides[first]))
            )
            pair = np.array([apart[name], apart[first]])
            self._contrast(name, first, "distance", paired_reading(pair, size, size, FOLDING))
        if self.survey.matched:
            self._individuals()
        contrasts = without_gains_from_failures(decide(pd.DataFrame(self.contrasts), None))
        for name, rows in contrasts.query("metric == 'accuracy'").groupby("predictor"):
            self.findings[name]["individuals"] = diagnosis.of_individuals(rows)
        found = [(name, *each) for name, own in self.findings.items() for each in own.items()]
        tables = {name: pd.DataFrame(rows) for name, rows in self.rows.items()}
        scores = tables["by_question"].rename(columns={"question": "case", "estimate": "value"})
        scores["direction"] = scores["metric"].map({name: way for name, (way, _) in MEANS.items()})
        scores = scores.dropna(subset="direction").assign(seed=0)
        return tables | {
            "contrasts": contrasts,
            "diagnosis": pd.DataFrame(found, columns=["predictor", "check", "finding"]),
            "scores": scores[["case", "predictor", "seed", "metric", "value", "direction"]],
            "questions": pd.DataFrame(self._described()),
            "shares": pd.DataFrame(self._shares()),
            "group_gaps": pd.concat(self.gaps, ignore_index=True),
            "left_out": pd.DataFrame(self.survey.left_out, columns=["kind", "name", "reason"]),
        }

    def _described(self) -> Iterator[dict[str, Any]]:
        for each in self.survey.questions:
            options = (
                each.options
                if len(each.options) < 12
                else [each.options[0], "...", each.options[-1]]
            )
            about = {"question": each.name, "type": "scale" if each.ordered else "choice"}
            about["options"] = (" < " if each.ordered else " | ").join(options)
            counts = zip(self.survey.tables, each.codes, strict=True)
            answers = {f"n {table.name}": int((codes >= 0).sum()) for table, codes in counts}
            yield about | answers | {"notes": "; ".join(each.notes)}

    def _shares(self) -> Iterator[dict[str, Any]]:
        for name, side in {self.survey.tables[0].name: self.human, **self.sides}.items():
            for each, shares in zip(self.survey.questions, side.shares, strict=True):
                about = {"predictor": name, "question": each.name}
                yield from (
                    about | {"option": option, "share": share}
                    for option, share in zip(each.options, shares[0], strict=True)
                )

    def _cautions(self) -> Iterator[str]:
        if (
            size := min(side.size for side in [self.human, *self.sides.values()])
        ) < FEW_CASES - 0.5:
            yield f"It rests on {size:.0f} effective people. Under {FEW_CASES}, it is a pilot."
        yield from self.survey.cautions
        answered = np.mean(np.array(self.human.codes) >= 0)
        for name, panel in self.sides.items():
            if (blank := 1 - np.mean(np.array(panel.codes) >= 0) / answered) > 0.01:
                yield f"{name} gave {blank:.0%} fewer answers a person than people did."

    def run(self) -> Run:
        # A group or a question with nothing to measure gives NaN, which the tables show as n/a.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            tables = self.tables()
        told = {key: tables[key] for key in ("summary", "by_question", "diagnosis", "contrasts")}
        lead = " ".join(diagnosis.headline(name, own) for name, own in self.findings.items())
        lines = [
            line for name in self.sides for line in diagnosis.details(name, told, self.human.size)
        ]
        lines += tally(tables["contrasts"].query("metric == 'distance'"))
        people, cautions = len(self.survey.tables[0].rows), list(self._cautions())
        heading = f"Real respondents: {people:,}. Questions: {len(self.survey.questions)}."
        manifest = outputs.manifest_of(
            self.name,
            self.params,
            verdict=[heading, lead, *cautions, *lines],
            question=self.question,
            overview=vars(overview.overview_of(self.findings, tables["summary"], heading)),
            glossary=vars(overview.glossary_of(self.sides, tables["summary"])),
            cautions=cautions,
            warnings=[],
            cases=self.digests(),
            methods=self._methods(people),
        )
        return Run(None, manifest, type(self), tables, {}, self)

    def digests(self) -> dict[str, str]:
        """A hash of the real answers to each question."""
        return {
            each.name: hashlib.sha256(each.codes[0].tobytes()).hexdigest()[:16]
            for each in self.survey.questions
        }

    def snapshot(self) -> dict[str, Any]:
        """The answers as JSON, for a bundle."""
        return snapshot.snapshot_of(self.survey)

    def _methods(self, people: int) -> str:
        weighted = f", weighted by {self.params.weight}" * bool(self.params.weight)
        return (
            f"{', '.join(self.sides)} was compared with {people:,} real respondents{weighted}, on "
            f"{len(self.survey.questions)} questions, with people "
            f"{'matched by ' + str(self.params.id) if self.survey.matched else 'not matched'}. "
            "Distance was total variation, or earth mover's distance over the range on a scale, "
            "and was tested against random splits of the real respondents. The 95% confidence "
            f"intervals come from {replicates.REPLICATES} Bayesian bootstrap draws of people, "
            "with the questions held fixed."
        )


def _worth(single: np.ndarray, whole: np.ndarray, n: float) -> dict[str, float]:
    """The size of a real random sample that would have the panel's squared error."""
    share = ratio_interval(whole, single, n)
    inverse = {end: 1 / value if value > 0 else math.inf for end, value in share.items()}
    return {"estimate": inverse["estimate"], "low": inverse["high"], "high": inverse["low"]}
