"""`simkit.estimate`: a study whose methods compete on the precision of their estimates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from simkit.core.analysis import Findings
from simkit.core.checks import Check, notes
from simkit.core.estimators import Estimator
from simkit.core.plan import Plan
from simkit.core.run import Results
from simkit.core.scoring import Metric, Scored
from simkit.core.study import Study
from simkit.core.trials import Trial
from simkit.errors import InputError
from simkit.report.glossary import Term
from simkit.report.plots import MOST_ROWS, interval_plot
from simkit.report.sentences import shortened, some, source_name
from simkit.stats.verdicts import SUMMARY, decide, reading
from simkit.studies.estimation import faults
from simkit.studies.estimation.estimates import (
    COLUMNS,
    COMBINED,
    DEMOGRAPHICS,
    Estimates,
    scores_of,
)
from simkit.studies.estimation.pool import TWINS, EstimateParams, Pool
from simkit.studies.evaluation.survey import HUMAN
from simkit.studies.people.predictors.baselines import profile_design

PAIRS = (COMBINED, HUMAN), (DEMOGRAPHICS, HUMAN), (COMBINED, DEMOGRAPHICS)
TERMS = {
    COMBINED: Term("combined estimate", "The people's answers, corrected by all the twins'."),
    HUMAN: Term("estimate from people alone"),
    DEMOGRAPHICS: Term("demographics control", "A regression on the profile replaces the twins."),
    TWINS: Term("synthetic panel", "The twins alone, with the usual margin, which is not valid."),
}


@dataclass(frozen=True)
class Precision(Estimator):
    """The gains in effective sample size that `Estimation.measure` found."""

    table = "gains"

    def summarize(self, scored: Scored, metrics: Sequence[Metric]) -> pd.DataFrame:
        return scored.table("gains").reindex(columns=SUMMARY)

    def contrast(self, scored: Scored, metrics: Sequence[Metric], baseline: str) -> pd.DataFrame:
        rows = scored.table("differences").assign(direction="higher", margin=scored.params.margin)
        family = rows["baseline"].where(rows["baseline"] != HUMAN, "")
        return decide(rows.assign(family=family), None)


GAIN = Metric(
    "gain",
    "higher",
    label="effective sample size",
    estimator=Precision(),
    description="As a multiple of that of the people alone, over all the questions.",
)


class Estimation(Study):
    """Estimates each statistic from people and twins together, beside three controls."""

    name, unit, Params, metrics = "estimate", "people", EstimateParams, (GAIN,)
    question = "How many real respondents did the twins add?"
    plot_file = "estimates.png"

    def load_cases(self) -> Mapping[str, Any]:
        """Each column that is estimated."""
        self.pool = Pool(self.params)
        return {item.name: item for item in self.pool.read.items}

    def measure(self, trials: Sequence[Trial], plan: Plan) -> Scored:
        pool, params, tables = self.pool, self.params, self.pool.read.tables
        items = [item for item in pool.read.items if item.question not in tables[TWINS].doubts]
        real, twins = (
            pool.aligned(name, tables[name].answers.reindex(columns=[item.name for item in items]))
            for name in (HUMAN, TWINS)
        )
        paired = [side[pool.design.paired > 0] for side in (real, twins)]
        copied = [name for name in real if faults.is_copied(*(side[name] for side in paired))]
        if faults.has_copied_people(*(side.drop(columns=copied) for side in paired)):
            copied = list(real)
        answered = (item for item in items if item.name not in copied)
        traits = {item.name: scores_of(item, twins[item.name].values) for item in answered}
        traits |= {name: profile_design(pool.profile[[name]]) for name in pool.profile}
        traits = {name: table.to_numpy("float32") for name, table in traits.items() if table.size}
        has_weights = pool.exports[TWINS].find(params.weight or "")
        design = faults.balanced(pool.design, traits, bool(params.weight and not has_weights))
        checks = [*faults.selection(design, traits), *self._notes(copied, len(items))]
        estimates = Estimates(pool, design)
        for item in items:
            estimates.add_item(item, *(scores_of(item, s[item.name].values) for s in (real, twins)))
        if params.formula:
            estimates.add_formula(params.formula, params.logistic)
            outcome = pool.human.column(pool.variables[0], "formula").name
            copied += [params.formula] if outcome in copied else []
        if not estimates.rows:
            raise InputError(f"{pool.human.source}: no question can be read. {checks[-1].text}")
        table = pd.DataFrame(estimates.rows, columns=COLUMNS)
        unsound = table["method"].eq(COMBINED) & table["question"].isin(copied)
        if any(check.code == "not_random" for check in checks):
            unsound = table["method"].isin([COMBINED, DEMOGRAPHICS])
        table.loc[unsound, ["estimate", "low", "high", "effective_n"]] = np.nan
        people, size = (int(np.count_nonzero(w)) for w in (design.surveyed, design.pool))
        sound = table.loc[table["method"].eq(COMBINED) & ~unsound, "question"].unique()
        measured = _gains(estimates, sound, people) | {
            "estimates": table,
            "questions": pd.DataFrame(pool.read.questions),
            "left_out": pd.DataFrame(pool.left_out, columns=["kind", "name", "reason"]),
        }
        glossary = {"predictors": TERMS, "questions": pool.read.wording}
        facts = {"size": people, "twins": size, "glossary": glossary}
        alone = table.query("method == @HUMAN and group == 'all'").drop_duplicates("question")
        facts["worth"] = people * (alone["effective_n"] / alone["n"]).mean()
        return Scored([], measured, checks=checks, facts=facts)

    def _notes(self, copied: Sequence[str], count: int) -> Iterator[Check]:
        pool, twins = self.pool, self.pool.read.tables[TWINS]
        if copied:
            withheld = [COMBINED] if len(copied) == count else []
            yield Check("copy", "leak", faults.COPIES.format(some(copied)), withheld)
        if pool.design.surveyed[pool.design.pool > 0].all():
            text = (
                "Every twin's person was surveyed, so they can add nothing. Simulate more people."
            )
            yield Check("no_further_twins", "caution", text)
        if not pool.params.profile:
            text = "With no `profile`, nothing shows whether demographics would do as well."
            yield Check("no_profile", "note", text)
        if lacking := [item.name for item in pool.read.items if item.name not in twins.answers]:
            yield Check("left_out", "note", f"The twins did not answer {some(lacking)}.")
        yield from notes("reading", dict.fromkeys(pool.cautions))
        doubts = (f"{name} is left out. {doubt}" for name, doubt in twins.doubts.items())
        yield from notes("left_out", doubts, "caution")

    def headline(self, found: Findings, lead: str) -> str:
        rows = {(r.predictor, r.baseline): r for r in found.tables["contrasts"].itertuples()}
        if (row := rows[COMBINED, HUMAN]).withheld or np.isnan(row.p):
            return f"No verdict, and no combined estimates. {row.warning}"
        worth = found.scored.facts["worth"]
        added, low, high = (round(worth * each) for each in (row.difference, row.low, row.high))
        span = f"95% confidence interval {low:,} to {high:,}".replace("-", "−")
        if row.verdict != "better":
            none = "are not shown to add anyone" if row.verdict == "undecided" else "added no one"
            return (
                f"{row.verdict.capitalize()}: the twins {none} to your {row.n:,} people ({span})."
            )
        text = f"Better: the twins added {added:,} real respondents to your {row.n:,} ({span})."
        if control := rows.get((DEMOGRAPHICS, HUMAN)):
            is_ahead = rows[COMBINED, DEMOGRAPHICS].verdict == "better"
            beaten = "beat" if is_ahead else "are not shown to beat"
            text += (
                f" They {beaten} a regression on demographics, which added "
                f"{max(round(worth * control.difference), 0):,}."
            )
        return text

    def describe_data(self, scored: Scored) -> str:
        real, twins = map(source_name, (self.params.human, self.params.synthetic))
        return (
            f"The answers of {scored.size:,} real respondents, from {real}, and of "
            f"{scored.facts['twins']:,} twins, from {twins}. "
            f"Questions: {len(scored.facts['cases']):,}."
        )

    def methods(self, scored: Scored) -> str:
        params = self.params
        weighted = f", weighted by {params.weight}" if params.weight else ""
        units = f"clusters, by {params.cluster}" if params.cluster else "people"
        return (
            f"The answers of {scored.size:,} real respondents{weighted} were combined with those "
            f"of {scored.facts['twins']:,} digital twins, by prediction-powered inference (PPI++). "
            f"Variances came from a jackknife over {units}. The 95% confidence intervals are "
            "Student's or, for shares, Wilson's at the effective sample size."
        )

    @classmethod
    def plot(cls, run: Results) -> Any:
        """The first statistic of the first few questions."""
        rows = (
            run.table("estimates").query("group == 'all'").rename(columns={"method": "predictor"})
        )
        first = rows.drop_duplicates("question")[["question", "statistic"]].head(MOST_ROWS)
        rows = run.glossary.labelled(rows.merge(first))
        rows["panel"] = rows["question"].map(lambda name: shortened(name, 30))
        return interval_plot(
            rows, "Estimates by each method (95% CI)", panel="panel", xlabel="{statistic}"
        )


def _gains(estimates: Estimates, questions: Sequence[str], people: int) -> dict[str, pd.DataFrame]:
    """The gain is the inverse of the mean ratio of variances. Its interval is over clusters."""
    design, gains, influences = estimates.design, {}, {}
    freedom = max(design.freedom(design.surveyed), 1)
    for method, by_question in estimates.gains.items():
        ratios, parts = zip(
            *[by_question[name] for name in questions] or [(np.nan, np.r_[np.nan])], strict=True
        )
        gains[method] = 1 / np.mean(ratios)
        influences[method] = np.mean(parts, axis=0) * gains[method] ** 2

    def between(ours: str, theirs: str) -> dict[str, Any]:
        difference, apart = gains[ours] - gains[theirs], influences[ours] - influences[theirs]
        sd = apart.std() * len(apart)
        error = sd / np.sqrt(freedom) + 1e-9
        spans = (stats.t.interval(level, freedom, difference, error) for level in (0.95, 0.9))
        p = 2 * stats.t.sf(abs(difference) / error, freedom)
        row = reading(difference, *spans, p=p, sd=sd, n=people, clusters=freedom + 1)
        return {"predictor": ours, "baseline": theirs, "metric": GAIN.name} | row

    summary = pd.DataFrame(between(method, HUMAN) for method in gains)
    summary[["estimate", "low", "high"]] = summary[["difference", "low", "high"]] + 1
    differences = pd.DataFrame(between(*pair) for pair in PAIRS if gains.keys() >= set(pair))
    return {"gains": summary[SUMMARY], "differences": differences}
