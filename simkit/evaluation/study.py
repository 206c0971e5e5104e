"""The steps of `simkit.evaluate`, from two tables to a `Run`."""

import hashlib
import warnings
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from simkit.core import outputs
from simkit.core.run import Run
from simkit.errors import InputError, suggest
from simkit.evaluation import diagnosis, individuals, overview, plots
from simkit.evaluation.comparison import UNDECIDED, Comparison, Row, shares_of
from simkit.evaluation.params import EvaluateParams
from simkit.evaluation.population import Answers, means
from simkit.evaluation.reading import read_survey
from simkit.evaluation.survey import BASELINES, HUMAN, Survey
from simkit.report.sentences import FEW_CASES
from simkit.stats import replicates
from simkit.stats.bootstrap import effective_number
from simkit.stats.pooled import FOLDING, paired_reading
from simkit.stats.verdicts import SUMMARY, decide, withhold, without_gains_from_failures

# The metrics on which higher is better, and the worst value of each. On the others it is 1.
HIGHER = {"accuracy": 0, "correlation": -1}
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
        self.baseline = params.baseline or self.names[0]
        known = [*self.names, *BASELINES[: survey.matched * (1 + bool(params.profile))]]
        if self.baseline not in known:
            raise InputError(f"baseline: found '{self.baseline}'. {suggest(self.baseline, known)}")

    def _contrast(self, name: str, baseline: str, metric: str) -> Row:
        direction = "higher" if metric in HIGHER else "lower"
        terms = {"predictor": name, "baseline": baseline, "metric": metric}
        return terms | {"direction": direction, "margin": self.params.margin}

    def _against_baselines(self) -> tuple[list[Row], list[Row]]:
        """Each panel's contrasts with the baselines that know no model, and their own accuracy."""
        credits = {BASELINES[0]: individuals.commonest(self.human)}
        if len(profile := self.survey.profile):
            credits[BASELINES[1]] = individuals.demographics(self.human, profile, self.rng)
        contrasts = [
            self._contrast(panel.name, name, "accuracy") | dict(panel.against(own, self.human))
            for panel in self.scored
            for name, own in credits.items()
        ]
        n, accuracy = effective_number(self.human.weights[0]), []
        compared = [item.name in self.compared for item in self.human.items]
        items = [item for item in self.human.items if item.name in self.compared]
        for name, own in credits.items():
            values, terms = means(own[:, compared], self.human.weights), {"predictor": name}
            terms |= {"metric": "accuracy"}
            for item, column, size in zip(
                items, values.T, self.human.sizes(own[:, compared]), strict=True
            ):
                interval = replicates.t_interval(column, size, (0, 1))
                accuracy.append({"question": item.name, **terms, **interval, "n": round(size)})
            mean = individuals.over_questions(values, items, n)
            ends = {"low": max(mean["low"], 0), "high": min(mean["high"], 1), "n": round(n)}
            accuracy.append(terms | {"estimate": mean["difference"]} | ends)
        return contrasts, accuracy

    def _at_worst(self, panel: Comparison, metric: str, values: Any, names: set[str]) -> Any:
        """Its score, with what it did not deliver of those items counted at the worst value."""
        share = panel.coverage(names)
        return share * values + (1 - share) * HIGHER.get(metric, np.maximum(values, 1))

    def _between_panels(self) -> Iterator[Row]:
        """Each other panel against the `baseline`, on the items that both answered."""
        for pair in combinations(self.scored, 2):
            ours, theirs = sorted(pair, key=lambda panel: panel.name == self.baseline)
            shared, either = {*ours.names} & {*theirs.names}, {*ours.names, *theirs.names}
            metrics = dict.fromkeys(["distance", *HIGHER, self.metric])
            for metric in metrics if theirs.name == self.baseline and shared else ():
                if metric not in ours.parts.keys() & theirs.parts.keys():
                    continue
                scores = [panel.score(metric, shared) for panel in (ours, theirs)]
                rates = [1 - panel.coverage(either) for panel in (ours, theirs)]
                n = round(min(ours.n, theirs.n))
                measured = paired_reading(np.array(scores), n, n, FOLDING)
                if metric in HIGHER:  # a claim about individuals is one about questions too
                    items = [item for item in ours.items if item.name in shared]
                    a, b = (
                        p.parts[metric][0][:, np.isin(p.names, [*shared])] for p in (ours, theirs)
                    )
                    measured = individuals.over_questions(a - b, items, n)
                worst = [
                    self._at_worst(p, metric, s[0], either)
                    for p, s in zip((ours, theirs), scores, strict=True)
                ]
                shifts = [worst[0] - scores[0][0], scores[1][0] - worst[1]]
                measured["extremes"] = [_shifted(measured, shift) for shift in shifts if shift]
                measured |= {"failure_rate": rates[0], "baseline_failure_rate": rates[1]}
                yield self._contrast(ours.name, theirs.name, metric) | measured

    def _decided(self, rows: list[Row]) -> pd.DataFrame:
        """Each panel's contrasts with the simple baselines are a family, and so are the rest."""
        families: dict[str | None, list[Row]] = {}
        for row in rows:
            is_primary = self.primary == (row["predictor"], row["metric"])
            family = row["predictor"] if row["baseline"] in BASELINES else HUMAN
            families.setdefault(
                None if is_primary and row["baseline"] == self.baseline else family, []
            ).append(row)
        if self.primary and None not in families:
            known = [
                f"{r['predictor']}:{r['metric']}" for r in rows if r["baseline"] == self.baseline
            ]
            known += [
                f"{name}:{metric}"
                for name in self.names
                if name != self.baseline
                for metric in self.panels[name].parts
            ]
            raise InputError(
                f"primary: no such contrast with {self.baseline}. "
                + suggest(":".join(self.primary), {*known})
            )
        tables = [
            decide(pd.DataFrame(own), None if family else self.primary).join(
                pd.DataFrame(own).reindex(columns=["wins", "questions"]).astype("Int64")
            )
            for family, own in families.items()
        ]
        table = pd.concat(tables or [decide(pd.DataFrame(), None)], ignore_index=True)
        copies = [name for name, panel in self.panels.items() if "copy" in panel.findings]
        leaked = table[["predictor", "baseline"]].isin(copies).any(axis=1)
        table = withhold(table, leaked, "the real answers may have leaked.")
        return without_gains_from_failures(table)

    def _ranking(self) -> pd.DataFrame:
        """By the leading metric, with what a panel lacks of the others' items at its worst."""
        rows = []
        for name, panel in self.panels.items():
            row: Row = {"predictor": name, "standing": diagnosis.standing(panel.findings)}
            row |= {"metric": self.metric, "coverage": panel.coverage(self.compared)}
            if self.metric in panel.parts:
                row |= {end: panel.summary[self.metric][end] for end in SUMMARY[2:5]}
                own = panel.score(self.metric, self.compared)[0]
                row["score"] = self._at_worst(panel, self.metric, own, self.compared)
            rows.append(row | {"copy": "copy" in panel.findings})
        columns = ["predictor", "standing", *SUMMARY[1:5], "coverage", "score", "copy"]
        table = pd.DataFrame(rows, columns=columns)
        table = table.sort_values(["copy", "score"], ascending=[True, self.metric not in HIGHER])
        table.insert(0, "rank", range(1, len(table) + 1))
        return table.drop(columns="copy").reset_index(drop=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Runs every check."""
        terms = self.survey, self.human.weights, self.params
        self.panels = {name: Comparison(name, *terms) for name in self.names}
        self.scored = [panel for panel in self.panels.values() if panel.items]
        self.compared = {name for panel in self.scored for name in panel.names}
        rows, accuracy = (
            self._against_baselines() if self.survey.matched and self.scored else ([], [])
        )
        contrasts = self._decided([*self._between_panels(), *rows])
        for name, own in contrasts[contrasts["baseline"].isin(BASELINES)].groupby("predictor"):
            verdicts = set(own["verdict"])
            finding = "no better" if verdicts & {"worse", "equivalent"} else UNDECIDED
            self.panels[name].findings["individuals"] = (
                "better" if verdicts == {"better"} else finding
            )
        panels = self.panels.values()
        summary = [row for panel in panels for row in panel.summary.values()]
        summary += [row for row in accuracy if "question" not in row]
        by_question = [row for panel in panels for own in panel.by_question.values() for row in own]
        by_question += [row for row in accuracy if "question" in row]
        columns = [*SUMMARY, "floor", "p_adjusted", "finding", "figure", "real", "synthetic"]
        table = pd.DataFrame(by_question, columns=["question", *columns])
        scores = table.rename(columns={"question": "case", "estimate": "value"}).assign(seed=0)
        scores["direction"] = scores["metric"].map(
            {"distance": "lower"} | dict.fromkeys(HIGHER, "higher")
        )
        scores = scores.dropna(subset="direction")
        found = [(p.name, c, f, p.p_adjusted.get(c)) for p in panels for c, f in p.findings.items()]
        left_out = [*self.survey.left_out]
        for panel in panels:
            why = panel.doubts | {name: f"It is {why}." for name, why in panel.lacking.items()}
            left_out += [("question", name, f"{panel.name}: {why[name]}") for name in why]
        return {
            "summary": pd.DataFrame(summary, columns=[c for c in columns if c != "figure"]),
            "by_question": table,
            "contrasts": contrasts,
            "diagnosis": pd.DataFrame(
                found, columns=["predictor", "check", "finding", "p_adjusted"]
            ),
            "ranking": self._ranking(),
            "scores": scores[["case", "predictor", "seed", "metric", "value", "direction"]],
            "questions": self._described(),
            "shares": pd.DataFrame(
                self._shares(), columns=["predictor", "question", "option", "share"]
            ),
            "group_gaps": pd.DataFrame(
                [(*row, p.name) for p in panels for row in p.gaps], columns=GAPS
            ),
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
        sides = {HUMAN: self.human} | {panel.name: panel.panel for panel in self.scored}
        for name, side in sides.items():
            for item, values in zip(side.items, side.values.T, strict=True):
                *shares, beyond = shares_of(item, values, side.weights[0])
                pairs = [*zip(item.options, shares, strict=True), ("off the scale", beyond)]
                yield from ((name, item.name, *pair) for pair in pairs[: None if beyond else -1])

    def run(self) -> Run:
        # A group or a question with nothing to measure gives NaN, which the tables show as n/a.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            tables = self.tables()
        contrasts, people = tables["contrasts"], len(self.human.values)
        headlines = {name: diagnosis.headline(p, contrasts) for name, p in self.panels.items()}
        cautions = [*self.survey.cautions]
        if (size := min(panel.n for panel in self.panels.values())) < FEW_CASES - 0.5:
            cautions.insert(
                0, f"It rests on {size:.0f} effective people. Under {FEW_CASES}, it is a pilot."
            )
        kinds = pd.Series(
            {i.question: i.type for i in self.survey.items if i.name in self.compared}
        )
        read = ", ".join(f"{count} as {kind}" for kind, count in kinds.value_counts().items())
        heading = (
            f"Real respondents: {people:,}. Questions: {len(kinds)}, read {read or 'in no way'}."
        )
        if any(item.type == "scale" and item.ends for item in self.survey.items):
            heading += " Numeric codes are taken for a scale, unless `types` says otherwise."
        first = overview.overview_of(headlines, tables, heading)
        if len(self.panels) == 1:
            lines = [line for p in self.scored for line in diagnosis.details(p, contrasts)]
        else:
            lines = [headlines[name] for name in tables["ranking"]["predictor"]]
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
            methods=self._methods(people, len(kinds)),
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


def _shifted(measured: Row, shift: float) -> Row:
    """The reading that a difference larger by `shift` would have had."""
    moved = {key: measured[key] + shift for key in ("difference", "low", "high", "low90", "high90")}
    same_side = (
        moved["low"] * moved["high"] > 0 and moved["difference"] * measured["difference"] > 0
    )
    return moved | {"p": measured["p"] if same_side else 1.0}
