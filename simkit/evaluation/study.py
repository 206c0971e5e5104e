"""The steps of `simkit.evaluate`, from two tables to a `Run`."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from simkit.core import outputs
from simkit.core.run import Run
from simkit.errors import InputError, suggest
from simkit.evaluation import contrasts, diagnosis, individuals, overview, plots
from simkit.evaluation.comparison import UNDECIDED, Comparison, shares_of
from simkit.evaluation.figures import Figures, Row
from simkit.evaluation.params import EvaluateParams
from simkit.evaluation.population import Answers, means
from simkit.evaluation.reading import read_survey
from simkit.evaluation.survey import BASELINES, HUMAN, Survey
from simkit.report.sentences import FEW_CASES
from simkit.stats import replicates
from simkit.stats.bootstrap import effective_number
from simkit.stats.verdicts import SUMMARY

DIRECTIONS = {"distance": "lower", "accuracy": "higher", "correlation": "higher"}
FIGURES = [*SUMMARY, "floor", "p_adjusted", "finding", "real", "synthetic"]
DIAGNOSIS = ["predictor", "check", "finding", "p_adjusted"]
SCORES = ["case", "predictor", "seed", "metric", "value", "direction"]
SHARES = ["predictor", "question", "option", "share"]
GAPS = ["question", "option", "grouping", "group", "synthetic", "real", "predictor"]


class Evaluation:
    """Measures each synthetic panel against the real respondents. People are the sampling unit."""

    name, unit = "evaluate", "people"
    question = overview.QUESTION
    plot_file, plot = "questions.png", staticmethod(plots.questions_plot)
    plot_overview = staticmethod(plots.distance_plot)

    def __init__(self, params: EvaluateParams, bundled: Mapping[str, Any] | None = None) -> None:
        """With a `bundled` snapshot, the tables that the parameters name are not read."""
        survey = Survey.restored(bundled) if bundled else read_survey(params)
        self.params, self.survey, real = params, survey, survey.tables[HUMAN]
        self.rng = np.random.default_rng(params.seed)
        values = real.answers[[item.name for item in survey.items]].to_numpy(float)
        weights = replicates.replicate_weights(real.weights, self.rng)
        self.human = Answers(survey.items, values, weights, real.groups)
        self.names = [name for name in survey.tables if name != HUMAN]
        self.primary = params.primary
        self.metric = params.primary[1] if params.primary else "distance"
        known = [*self.names, *BASELINES[: survey.matched * (1 + bool(params.profile))][::-1]]
        others = (name for name in known if not self.primary or name != self.primary[0])
        self.baseline = params.baseline or next(others, known[0])
        if self.baseline not in known:
            raise InputError(f"baseline: found '{self.baseline}'. {suggest(self.baseline, known)}")

    def _baselines(self, panels: Sequence[Comparison]) -> tuple[list[Figures], list[Row]]:
        """The accuracy of the baselines that need no model, and each panel's contrast with them."""
        human, figures, rows = self.human, [], []
        credits = {BASELINES[0]: individuals.commonest(human)}
        if len(profile := self.survey.profile):
            credits[BASELINES[1]] = individuals.demographics(human, profile, self.rng)
        kept = [any(item in panel.items for panel in panels) for item in human.items]
        items, n = list(compress(human.items, kept)), effective_number(human.weights[0])
        for name, own in credits.items():
            figures.append(Figures(name, items, human.sizes(own[:, kept]), n))
            figures[-1].mean("accuracy", means(own[:, kept], human.weights))
            terms = {"baseline": name, "metric": "accuracy"}
            rows += [p.against(own, human) | terms | {"predictor": p.name} for p in panels]
        return figures, rows

    def _contrasts(self, rows: list[Row]) -> pd.DataFrame:
        """Those rows and the contrasts between panels. They decide the findings on individuals."""
        theirs = self.panels.get(self.baseline)
        for ours in (panel for panel in self.panels.values() if panel is not theirs):
            rows += contrasts.between(ours, theirs, self.metric) if theirs else []
        rows = [row | {"margin": self.params.margin} for row in rows]
        copies = [name for name, panel in self.panels.items() if "copy" in panel.findings]
        table = contrasts.decided(rows, self.baseline, self.primary, copies)
        for name, own in table[table["baseline"].isin(BASELINES)].groupby("predictor")["verdict"]:
            finding = "no better" if own.isin(["worse", "equivalent"]).any() else UNDECIDED
            finding = "better" if own.eq("better").all() else finding
            self.panels[name].findings["individuals"] = finding
        return table

    def tables(self) -> dict[str, pd.DataFrame]:
        """Runs every check."""
        terms = self.survey, self.human.weights, self.params
        self.panels = {name: Comparison(name, *terms) for name in self.names}
        panels = self.panels.values()
        scored = [panel for panel in panels if panel.items]
        baselines, rows = self._baselines(scored) if self.survey.matched and scored else ([], [])
        decided, every = self._contrasts(rows), [*panels, *baselines]
        summary = [row for each in every for row in each.summary.values()]
        rows = [row for each in every for own in each.by_question.values() for row in own]
        by_question = pd.DataFrame(rows, columns=["question", *FIGURES, "figure"])
        scores = by_question.rename(columns={"question": "case", "estimate": "value"})
        scores = scores.assign(seed=0, direction=scores["metric"].map(DIRECTIONS))
        found = [(p.name, c, f, p.p_adjusted.get(c)) for p in panels for c, f in p.findings.items()]
        left_out = [*self.survey.left_out]
        for panel in panels:
            why = panel.doubts | {name: f"It is {why}." for name, why in panel.lacking.items()}
            left_out += [("question", name, f"{panel.name}: {why[name]}") for name in why]
        gaps = [(*row, panel.name) for panel in panels for row in panel.gaps]
        return {
            "summary": pd.DataFrame(summary, columns=FIGURES),
            "by_question": by_question,
            "contrasts": decided,
            "diagnosis": pd.DataFrame(found, columns=DIAGNOSIS),
            "ranking": contrasts.ranking(panels, self.metric),
            "scores": scores.dropna(subset="direction")[SCORES],
            "questions": self._described(),
            "shares": pd.DataFrame(self._shares(), columns=SHARES),
            "group_gaps": pd.DataFrame(gaps, columns=GAPS),
            "left_out": pd.DataFrame(left_out, columns=["kind", "name", "reason"]),
        }

    def _described(self) -> pd.DataFrame:
        """The questionnaire's table, with how many answered each question in each table."""
        table = pd.DataFrame(self.survey.questions)
        owners = {item.name: item.question for item in self.survey.items}
        for name, own in self.survey.tables.items():
            counts = np.isfinite(own.answers.astype(float)).sum().groupby(owners).max()
            table[f"n {name}"] = table["question"].map(counts).fillna(0).astype(int)
        return table

    def _shares(self) -> Iterator[tuple[str, str, str, float]]:
        sides = {HUMAN: self.human} | {name: own.panel for name, own in self.panels.items()}
        for name, side in sides.items():
            for item, values in zip(side.items, side.values.T, strict=True):
                *shares, beyond = shares_of(item, values, side.weights[0])
                pairs = [*zip(item.options, shares, strict=True), ("off the scale", beyond)]
                yield from ((name, item.name, *pair) for pair in pairs[: None if beyond else -1])

    def run(self) -> Run:
        # A group or a question with nothing to measure gives NaN, which the tables show as n/a.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            tables = self.tables()
        decided, people = tables["contrasts"], len(self.human.values)
        headlines = {name: diagnosis.headline(p, decided) for name, p in self.panels.items()}
        cautions = [*self.survey.cautions]
        if (size := min(panel.n for panel in self.panels.values())) < FEW_CASES - 0.5:
            cautions[:0] = [f"It rests on {size:.0f} effective people: under {FEW_CASES}, a pilot."]
        items = [item for panel in self.panels.values() for item in panel.items]
        kinds = Counter({item.question: item.type for item in items}.values())
        read = "".join(f", {count} read as {kind}" for kind, count in kinds.items())
        heading = f"Real respondents: {people:,}. Questions: {kinds.total()}{read}."
        if any(item.type == "scale" and item.ends for item in items):
            heading += " Numeric codes are taken for a scale, unless `types` says otherwise."
        first = overview.overview_of(headlines, tables, heading)
        lines = [headlines[name] for name in tables["ranking"]["predictor"]]
        lines = [line for line in lines if line not in first.answer]
        if len(self.panels) == 1:
            lines = list(diagnosis.details(self.panels[self.names[0]], decided)) if items else []
        manifest = outputs.manifest_of(
            self.name,
            self.params,
            verdict=[heading, first.answer, *cautions, *lines],
            question=self.question,
            overview=vars(first),
            glossary=vars(overview.glossary_of(self.panels, tables["summary"])),
            cautions=cautions,
            warnings=[],
            cases=self.digests(),
            methods=self._methods(people, kinds.total()),
        )
        return Run(None, manifest, type(self), tables, {}, self)

    def digests(self) -> dict[str, str]:
        """A hash of the real answers to each question."""
        return {
            item.name: hashlib.sha256(values.tobytes()).hexdigest()[:16]
            for item, values in zip(self.human.items, self.human.values.T, strict=True)
        }

    def snapshot(self) -> dict[str, Any]:
        """The answers as JSON, for a bundle."""
        return self.survey.snapshot()

    def _methods(self, people: int, questions: int) -> str:
        weighted = f", weighted by {self.params.weight}" if self.params.weight else ""
        matched = f"matched by {self.params.id}" if self.survey.matched else "not matched"
        return (
            f"{', '.join(self.panels)} was compared with {people:,} real respondents{weighted}, on "
            f"{questions} questions, with people {matched}. Distance was total variation, or earth "
            "mover's distance over the range on a scale, with a permutation test. Each panel's "
            "checks shared a Bonferroni correction. The 95% confidence intervals come from "
            f"{replicates.REPLICATES} Bayesian bootstrap draws of people. Those for individuals "
            "resample the questions too, by jackknife."
        )
