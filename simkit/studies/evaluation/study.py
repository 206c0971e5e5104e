"""`simkit.evaluate`: a study with no predictor to run, whose predictions are whole panels."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.analysis import Findings
from simkit.core.checks import Check, notes
from simkit.core.estimators import Estimator
from simkit.core.plan import Plan
from simkit.core.scoring import Metric, Scored
from simkit.core.steps import Step
from simkit.core.study import Study
from simkit.core.trials import Trial
from simkit.errors import InputError, suggest
from simkit.progress import Advance, progress
from simkit.report.glossary import Term
from simkit.report.sentences import some, source_name
from simkit.stats import replicates
from simkit.stats.bootstrap import effective_number
from simkit.stats.verdicts import SUMMARY, decide
from simkit.studies.evaluation import (
    contrasts,
    crosstabs,
    decisions,
    diagnosis,
    effects,
    individuals,
    open_answers,
    plots,
)
from simkit.studies.evaluation.comparison import UNDECIDED, Comparison, shares_of
from simkit.studies.evaluation.figures import PERSONAL, Figures, Row
from simkit.studies.evaluation.params import EvaluateParams
from simkit.studies.evaluation.population import GAPS, Answers, joined, means
from simkit.studies.evaluation.reading import read_survey
from simkit.studies.evaluation.survey import BASELINES, HUMAN, Survey, Table

DIRECTIONS = {"distance": "lower", "accuracy": "higher", "correlation": "higher"}
FIGURES = [*SUMMARY, "floor", "p_adjusted", "finding", "real", "synthetic"]
DIAGNOSIS = ["predictor", "check", "finding", "p_adjusted"]
SCORES = ["case", "predictor", "seed", "metric", "value", "direction"]
SHARES = ["predictor", "question", "option", "share"]
COUNTS = ["predictor", "decision", "outcome", "count", "second_sample"]
AGREEMENT = ["predictor", "figure", "estimate", "equal_shares", "second_sample"]


@dataclass(frozen=True)
class Replicated(Estimator):
    """Figures whose intervals come from replicate weights, as `Comparison` measures them."""

    table = "figures"

    def summarize(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        return scored.table("figures")

    def contrast(self, scored: Scored, metrics: Sequence[Metric], baseline: str) -> pd.DataFrame:
        """A panel's contrasts with the simple baselines are a family, and so are all the rest."""
        rows = pd.DataFrame(scored.memo["readings"]).assign(margin=scored.params.margin)
        if rows.empty:
            return decide(rows, None)
        leads = [
            (r.predictor, r.metric) == scored.primary and r.baseline == baseline
            for r in rows.itertuples()
        ]
        if scored.primary and not any(leads):
            known = {
                f"{r.predictor}:{r.metric}" for r in rows.itertuples() if r.baseline == baseline
            }
            hint = suggest(":".join(scored.primary), known)
            raise InputError(f"primary: no such contrast with {baseline} can be measured. {hint}")
        family = rows["predictor"].where(rows["baseline"].isin(BASELINES), "").mask(leads, "")
        direction = np.where(rows["metric"].isin(PERSONAL), "higher", "lower")
        return decide(rows.assign(family=family, direction=direction), None)


_metric = partial(Metric, estimator=Replicated())
BASELINE_TERMS = {
    "commonest": Term("commonest answer", "Gives everyone the answer that most others gave."),
    "demographics": Term("demographics regression", "Fits other people's answers on profiles."),
}


def _ratio(name: str, label: str, about: str) -> Metric:
    return _metric(name, None, label=label, description=f"{about} 1 is best.")


METRICS = (
    _metric("distance", "lower", description="How far its shares of answers are from the real."),
    _metric("nps", None, label="gap in NPS", description="In the share of 9-10 minus that of 0-6."),
    _metric("dont_know", None, label="gap in don't know", description="Its rate minus the real."),
    _metric(
        "unanswered", None, description="Its rate of blank or unreadable cells minus the real."
    ),
    _ratio("sd_ratio", "", "The synthetic standard deviation over the real one."),
    _ratio("correlations_size", "size of correlations", "Between questions, over the real ones."),
    _ratio("correlations_slope", "slope of correlations", "How much of the real pattern is kept."),
    _ratio("group_gaps_size", "size of group gaps", "Differences between groups, over the real."),
    _ratio("group_gaps_slope", "slope of group gaps", "How much of the real differences is kept."),
    _metric("worth", "higher", description="The real sample size that would be as accurate."),
    _metric("accuracy", "higher", description="How often a person's own answer is predicted."),
    _metric("correlation", "higher", description="How well it knows who answers high (r)."),
)


class Panels(Step):
    """Settles which panel or baseline the others are compared with."""

    def prepare(self, plan: Any) -> None:
        survey, params = plan.study.survey, plan.params
        known = [name for name in survey.tables if name != HUMAN]
        known += BASELINES[: survey.matched * (1 + bool(params.profile))][::-1]
        others = (name for name in known if not params.primary or name != params.primary[0])
        plan.baseline = params.baseline or next(others, known[0])
        if plan.baseline not in known:
            raise InputError(f"baseline: found '{plan.baseline}'. {suggest(plan.baseline, known)}")
        answers = survey.tables[HUMAN].answers
        plan.digests = {
            name: hashlib.sha256(answers[item.name].to_numpy(float).tobytes()).hexdigest()[:16]
            for name, item in plan.cases.items()
            if item  # an open question has no coded answers
        }


class Evaluation(Study):
    """Measures each synthetic panel against the real respondents. People are the sampling unit."""

    name, unit = "evaluate", "people"
    question = "Do the synthetic respondents answer like the real ones?"
    Params, metrics, steps = EvaluateParams, METRICS, (Panels(),)
    plot_file, overview_plot = "questions.png", plots.distance_plot
    plot = staticmethod(plots.questions_plot)

    def load_cases(self) -> Mapping[str, Any]:
        """Each compared column. With a `source`, no table is read."""
        self.survey = Survey.restored(self.source) if self.source else read_survey(self.params)
        texts = (name for table in self.survey.tables.values() for name in table.open_answers)
        return {item.name: item for item in self.survey.items} | dict.fromkeys(texts)

    # A group or a question with nothing to measure gives NaN, which the tables show as n/a.
    def measure(self, trials: Sequence[Trial], plan: Plan) -> Scored:
        steps = Comparison.STEPS * (len(self.survey.tables) - 1) + 2
        with (
            warnings.catch_warnings(action="ignore", category=RuntimeWarning),
            progress("Comparing", steps) as advance,
        ):
            return self._measured(plan.baseline, advance)

    def _measured(self, baseline: str, advance: Advance) -> Scored:
        survey, real = self.survey, self.survey.tables[HUMAN]
        rng = np.random.default_rng(self.params.seed)
        values = real.answers[[item.name for item in survey.items]].to_numpy(float)
        weights = replicates.replicate_weights(real.weights, rng, real.clusters)
        human = Answers(survey.items, values, weights, real.groups)
        shared: dict[tuple[str, ...], Answers] = {}
        panels = {
            n: Comparison(n, survey, human.weights, self.params, advance, shared)
            for n in survey.tables
            if n != HUMAN
        }
        baselines, readings = _baselines(panels.values(), human, survey.profile, rng)
        for ours in panels.values():
            if baseline in panels and ours.name != baseline:
                readings += contrasts.between(ours, panels[baseline], self._leading_metric)
        advance(1)
        every = [*panels.values(), *baselines]
        rows = [row for each in every for some in each.by_question.values() for row in some]
        by_question = pd.DataFrame(rows, columns=["question", *FIGURES, "figure"])
        scores = by_question.rename(columns={"question": "case", "estimate": "value"})
        scores = scores.assign(seed=0, direction=scores["metric"].map(DIRECTIONS))
        left_out = [*survey.left_out]
        for panel in panels.values():
            why = panel.doubts | {name: f"It is {why}." for name, why in panel.lacking.items()}
            left_out += [("question", name, f"{panel.name}: {why[name]}") for name in why]
        tables = {
            "by_question": by_question,
            "scores": scores.dropna(subset="direction")[SCORES],
            "questions": _described(survey),
            "shares": pd.DataFrame(_shares(human, panels), columns=SHARES),
            "group_gaps": _stacked(panels.values(), GAPS, lambda panel: panel.gaps),
            "left_out": pd.DataFrame(left_out, columns=["kind", "name", "reason"]),
        } | _decision_tables(human.by_group(real.toplines), panels.values(), self.params.margin)
        advance(1)
        summaries = [row for each in every for row in each.summary.values()]
        figures = pd.DataFrame(summaries, columns=FIGURES)
        terms = {name: Term(name, "A panel of synthetic respondents.") for name in panels}
        terms |= {each.name: BASELINE_TERMS[each.name] for each in baselines}
        facts = {
            "size": round(min(panel.n for panel in panels.values())),
            "glossary": {"predictors": terms, "questions": survey.wording},
        }
        memo = {"figures": figures, "readings": readings, "panels": panels}
        checks = notes("reading", survey.cautions)
        return Scored([], tables, checks=checks, facts=facts, source=survey, memo=memo)

    @property
    def _leading_metric(self) -> str:
        return self.params.primary[1] if self.params.primary else "distance"

    def doubts(self, scored: Scored, summary: pd.DataFrame) -> Iterable[Check]:
        for panel in scored.memo["panels"].values():
            yield from diagnosis.checks(panel)

    def tables(self, found: Findings) -> dict[str, pd.DataFrame]:
        """The contrasts with the simple baselines decide the findings on individuals."""
        panels, decided = found.scored.memo["panels"], found.tables["contrasts"]
        simple = decided[decided["baseline"].isin(BASELINES)]
        for name, verdicts in simple.groupby("predictor")["verdict"]:
            finding = "no better" if verdicts.isin(["worse", "equivalent"]).any() else UNDECIDED
            beats_all = verdicts.eq("better").all()
            panels[name].findings["individuals"] = "better" if beats_all else finding
        rows = [
            (p.name, c, f, p.p_adjusted.get(c))
            for p in panels.values()
            for c, f in p.findings.items()
        ]
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            ranking = contrasts.ranking(panels.values(), self._leading_metric)
        undecided = sum(finding == UNDECIDED for _, _, finding, _ in rows)
        if undecided and not ranking["standing"].eq("fault").all():
            text = f"{undecided} of {len(rows)} checks are undecided."
            found.checks.append(Check("undecided_checks", "note", text))
        found.lines += diagnosis.tallies(found.tables["decision_counts"], found.tables["agreement"])
        counts = decided.reindex(columns=["wins", "questions"]).astype("Int64")
        return {
            "contrasts": decided.assign(**counts),
            "diagnosis": pd.DataFrame(rows, columns=DIAGNOSIS),
            "ranking": ranking,
        }

    def headline(self, found: Findings, lead: str) -> str:
        contrasts = found.tables["contrasts"]
        answer = diagnosis.answer(
            found.scored.memo["panels"], found.tables["ranking"], contrasts, found.scored.labels
        )
        return f"{lead} {answer}" if contrasts["primary"].any() else answer

    def describe_data(self, scored: Scored) -> str:
        """What was compared, and as what."""
        panels, given = scored.memo["panels"], self.params.synthetic
        items = [item for panel in panels.values() for item in panel.items]
        kinds = Counter({item.question: item.type for item in items}.values())
        read = "".join(f", {count} read as {kind}" for kind, count in kinds.items())
        whose = "the synthetic panel" if [*panels] == ["synthetic"] else some([*panels])
        files = source_name([*given.values()] if isinstance(given, dict) else given)
        text = (
            f"The truth is the answers of {_people(self.survey.tables[HUMAN]):,} real respondents, "
            f"from {source_name(self.params.human)}. Those of {whose} are from {files}. Questions: "
            f"{kinds.total()}{read}."
        )
        if any(item.type == "scale" and item.ends for item in items):
            text += " Numeric codes are taken for a scale, unless `types` says otherwise."
        return text

    def methods(self, scored: Scored) -> str:
        panels, people = scored.memo["panels"], _people(self.survey.tables[HUMAN])
        questions = len({item.question for panel in panels.values() for item in panel.items})
        weighted = f", weighted by {self.params.weight}" if self.params.weight else ""
        units = f"clusters, by {self.params.cluster}" if self.params.cluster else "people"
        matched = f"matched by {self.params.id}" if self.survey.matched else "not matched"
        return (
            f"{', '.join(panels)} was compared with {people:,} real respondents{weighted}, on "
            f"{questions} questions, with people {matched}. Distance was total variation, or earth "
            "mover's distance over the range on a scale, with a permutation test. Each panel's "
            "checks shared a Bonferroni correction. The 95% confidence intervals come from "
            f"{replicates.REPLICATES} Bayesian bootstrap draws of {units}. Those for individuals "
            "resample the questions too, by jackknife."
        )


def _baselines(
    panels: Iterable[Comparison], human: Answers, profile: pd.DataFrame, rng: np.random.Generator
) -> tuple[list[Figures], list[Row]]:
    """The accuracy of the baselines that need no model, and each panel's contrast with them."""
    if not (panels := [panel for panel in panels if panel.matched and panel.items]):
        return [], []
    figures, rows = [], []
    credits = {BASELINES[0]: individuals.commonest(human)}
    if len(profile):
        credits[BASELINES[1]] = individuals.demographics(human, profile, rng)
    kept = [any(item in panel.items for panel in panels) for item in human.items]
    items, n = list(compress(human.items, kept)), effective_number(human.weights[0])
    for name, earned in credits.items():
        figures.append(Figures(name, items, human.sizes(earned[:, kept]), n))
        figures[-1].mean("accuracy", means(earned[:, kept], human.weights))
        terms = {"baseline": name, "metric": "accuracy"}
        rows += [p.against(earned, human) | terms | {"predictor": p.name} for p in panels]
    return figures, rows


def _people(table: Table) -> int:
    """Its rows, without those that stand in for toplines' groups, which come last."""
    return int(table.weights.sum()) if table.toplines else len(table.weights)


def _stacked(
    panels: Iterable[Comparison], columns: Sequence[str], rows_of: Callable[[Comparison], Any]
) -> pd.DataFrame:
    """One table of every panel's rows, which are a DataFrame or records."""
    tables = (pd.DataFrame(rows_of(panel)).assign(predictor=panel.name) for panel in panels)
    return joined(tables, columns)


def _decision_tables(
    human: Answers, panels: Collection[Comparison], margin: float
) -> dict[str, pd.DataFrame]:
    """The decisions, effects and open answers of every panel, and the crosstabs of every table."""
    table = partial(_stacked, panels)
    sides = {HUMAN: human} | {panel.name: panel.by_group[1] for panel in panels}
    cells = [part for name, side in sides.items() for part in crosstabs.crosstab(name, side)]
    return {
        "decisions": table(decisions.COLUMNS, lambda p: p.decisions.query("listed")),
        "decision_counts": table(COUNTS, lambda p: decisions.counts(p.decisions, margin, p.rng)),
        "agreement": table(AGREEMENT, lambda p: crosstabs.agreement([p.human, p.panel])),
        "crosstabs": joined(cells, crosstabs.COLUMNS),
        "effects": table(effects.COLUMNS, lambda p: p.effects),
        "open_answers": table(
            open_answers.COLUMNS, lambda p: (r | {"question": q} for q, r in p.open_answers.items())
        ),
    }


def _described(survey: Survey) -> pd.DataFrame:
    """The questionnaire's table, with how many answered each question in each table."""
    table = pd.DataFrame(survey.questions)
    owners = {item.name: item.question for item in survey.items}
    for name, side in survey.tables.items():
        answered = np.isfinite(side.answers[: _people(side)].astype(float))
        counts = answered.sum().groupby(owners).max()
        table[f"n {name}"] = table["question"].map(counts).fillna(0).astype(int)
    return table


def _shares(
    human: Answers, panels: Mapping[str, Comparison]
) -> Iterator[tuple[str, str, str, float]]:
    for name, side in ({HUMAN: human} | {name: p.panel for name, p in panels.items()}).items():
        for at, item in enumerate(side.items):
            *shares, beyond = side.once(shares_of, at)
            pairs = [*zip(item.options, shares, strict=True), ("off the scale", beyond)]
            yield from ((name, item.name, *pair) for pair in pairs[: None if beyond else -1])
