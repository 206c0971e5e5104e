"""The poll study: what share of people chooses each answer?"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from simkit import stats
from simkit.core import forecasts
from simkit.core.analysis import Findings
from simkit.core.checks import CALIBRATED, Check
from simkit.core.entries import Lines, StoredTrial
from simkit.core.params import AnyList, PrimaryContrast, StudyParams, Table
from simkit.core.personas import Agents
from simkit.core.plan import Plan
from simkit.core.run import Results
from simkit.core.scoring import RANKS, Metric, Scored, Values, score_row, score_trials
from simkit.core.steps import Calibrate, Recall, Step
from simkit.core.study import Study
from simkit.core.trials import Trial
from simkit.errors import InputError
from simkit.io import polis
from simkit.io.datasets import locate_table
from simkit.io.frames import TableSource
from simkit.io.records import Count, Positive
from simkit.io.shares import as_fractions, from_counts
from simkit.report.figures import panels
from simkit.report.glossary import Term
from simkit.report.plots import GREY, PALETTE, primary_first
from simkit.report.sentences import claim, with_interval
from simkit.stats.calibration import fit_share_correction
from simkit.stats.ranks import MIN_CASES
from simkit.stats.shares import Unpicked
from simkit.stats.verdicts import withhold
from simkit.studies.polls.data import Poll, Question, read_polls, read_predictions
from simkit.studies.polls.predictors import BUILT_IN, uniform
from simkit.studies.polls.rewording import Reword, add_rewording

# Calling a rare answer impossible shortens the expected distance by at most this, over n people.
ROUNDING_GAIN = 0.15
TOO_FEW = "So few people answered each item that sampling noise alone could explain it."

DISTANCE = Metric(
    "distance",
    "lower",
    bounds=(0, 1),
    margin=0.02,
    description="How far the predicted shares are from the real ones, from 0 to 1.",
)
RHO = Metric(
    "rho",
    "higher",
    float,
    label="rank correlation",
    margin=0.1,
    estimator="rank",
    description="How well the items are put in order of their real shares (Spearman's ρ).",
)
TERMS = {
    "uniform": Term("uniform guess", "Gives every option the same share."),
    "base_rate": Term("base rate", "Gives every item the mean shares of the development items."),
    "text_regression": Term(
        "text regression", "Learns shares from the words of the development items, with no LLM."
    ),
    "single_llm": Term(
        "single LLM", "Asks a language model once, and reads its probability of each option."
    ),
    "stated_shares": Term("stated-shares LLM", "Asks a language model to state the percentages."),
    "mini_swarm": Term(
        "persona panel",
        "Asks the model as each of several personas (synthetic respondents), and averages them.",
    ),
}


class PollParams(StudyParams):
    """The parameters of `notebooks/polls.ipynb`."""

    of_trials = StudyParams.of_trials | {"n_dev", "min_votes", "reword_cases", "wordings"}

    predictors: AnyList = list(BUILT_IN)
    baseline: str = "single_llm"
    primary: PrimaryContrast = ("mini_swarm", "distance")
    cases: Table = polis.CASES
    dev_cases: Table | None = None
    n_dev: Positive | None = None
    min_votes: Positive = polis.MIN_VOTES
    agents: Agents = 4
    balanced: bool = False
    reword_cases: Count = 30
    wordings: dict[str, str | dict[str, str]] = {}


class PollRow(StoredTrial):
    """One trial. A table of them names items as a table of polls does."""

    @classmethod
    def table_rows(cls, source: TableSource, plan: Any) -> Lines:
        rows = read_predictions(source, list(plan.study.polls.values()))
        return (pair for pair in rows if pair[1]["case"] in plan.known | plan.lessons)


class Forecast(forecasts.Forecast):
    def resolved(self, case: Any, outcome: Any) -> Poll:
        asked = Question.model_validate(case.stimulus)
        truth, n = from_counts(outcome, asked.options)
        return Poll(case.id, asked, truth, case.cluster, n=n)


class Items(Step):
    """Describes each item, with the distance that its number of people alone would cause."""

    def prepare(self, plan: Plan) -> None:
        if not plan.examples and plan.params.predictors == list(BUILT_IN):
            plan.predictors = [each for each in plan.predictors if not each.uses_answers]

    def measure(self, plan: Plan, scored: Scored) -> None:
        items = pd.DataFrame(
            {"case": poll.id, "cluster": poll.cluster, "question": asked.text}
            | {"context": asked.context, "group": asked.group, "options": len(asked.options)}
            | {
                "n": poll.n,
                "floor": stats.sampling_floor([*poll.truth.values()], poll.n, asked.ordered),
            }
            for poll in plan.cases.values()
            for asked in [poll.stimulus]
        )
        rows = [
            (trial.predictor, trial.case, option, share, plan.cases[trial.case].truth[option])
            for trial in scored.trials
            for option, share in (trial.prediction or {}).items()
        ]
        shares = pd.DataFrame(rows, columns=["predictor", "case", "option", "predicted", "real"])
        shares = shares.groupby(["predictor", "case", "option"], sort=False, as_index=False).mean()
        scored.tables |= {
            "cases": items,
            "shares": shares.merge(items.drop(columns="floor")),
            "limits": items[["case"]].assign(metric=DISTANCE.name, limit=items["floor"]),
        }
        if unknown := items["n"].isna().sum():
            text = f"{unknown:,} items are shares with no base `n`, and have no floor."
            plan.note("no_base", text, level="caution")


def _conversation(study: Study, poll: Poll) -> str:
    return poll.stimulus.context if study.params.cases in (polis.CASES, "polis") else ""


def _first_share(poll: Poll) -> tuple[str, float]:
    asked = poll.stimulus
    text = f'{asked.context}.\n"{asked.text}"\nThis poll is real. What percentage chose'
    return f"{text} '{asked.options[0]}'?", 100 * poll.truth[asked.options[0]]


# Large models rank opinions well, so only near perfection is taken for recall.
RECALL = Recall(_conversation, _first_share, {"rho": 0.9}, honest=0.9, scale=lambda shares: shares)


class PollStudy(Study):
    """Predictors read a question, and give the share of people that will choose each option."""

    name, unit, task = "polls", "items", "predicting poll results"
    Params, Stored, Forecast = PollParams, PollRow, Forecast
    Source = tuple[list[Poll], list[Poll]]
    metrics, built_in, terms = (DISTANCE, RHO), BUILT_IN, TERMS
    steps = (Items(), Calibrate(fit_share_correction, constants=[uniform]), Reword(), RECALL)
    shared_options = ("agents", "balanced")
    outcome_form = "as votes for each option, such as {agree: 30, disagree: 12}"
    plot_file = "shares.png"
    dev: Sequence[Poll] = ()

    def load_cases(self) -> Iterable[Poll | Check]:
        params, least = self.params, self.params.min_votes
        if self.source:
            polls, dev = self.source
        else:
            source = locate_table(params.cases, polis.CASES)
            polls, dev = read_polls(source, not self.sealing, least)
            if count := polis.left_out(source, least):
                text = (
                    f"{count:,} statements are left out: rejected, meta, or with under {least} "
                    "votes."
                )
                yield Check("left_out", "note", text)
            if params.dev_cases is not None:
                test, dev = read_polls(locate_table(params.dev_cases), min_votes=least)
                dev = dev or test
        taken = {key for poll in polls for key in (poll.id, poll.stimulus)}
        self.dev = [poll for poll in dev if not {poll.id, poll.stimulus} & taken]
        self.polls = {poll.id: poll for poll in [*polls, *self.dev]}
        yield from polls

    def load_examples(self) -> Sequence[Poll]:
        return self.dev[: self.params.n_dev]

    def accept(self, returned: Any, case: str) -> dict[str, float]:
        if not isinstance(returned, Mapping | pd.Series):
            raise InputError(f"Found {returned!r:.60}. Give a mapping of each option to its share.")
        poll = self.cases.get(case) or self.polls[case]
        return as_fractions(dict(returned), poll.stimulus.options)

    @cached_property
    def _unpicked(self) -> Unpicked:
        return Unpicked(poll.truth for poll in [*self.cases.values(), *self.load_examples()])

    def guess(self, case: Poll) -> dict[str, float]:
        return self._unpicked.chance(case.truth)

    def measure(self, trials: Sequence[Trial], plan: Plan) -> Scored:
        """Each option's share is ranked among the items of its context that have the same options.

        Items with rare options are ranked among those with as many, position by position.
        ρ measures skill apart from calibration, so only raw predictions get one.
        """

        def distance(trial: Trial) -> tuple[Trial, Values]:
            poll = self.cases[trial.case]
            ours, real = [trial.prediction[key] for key in poll.truth], list(poll.truth.values())
            return trial, {
                "distance": float(stats.share_distance(ours, real, poll.stimulus.ordered))
            }

        @cache
        def as_ranked(case: str, option: str, platform: str) -> Poll:
            return replace(
                self.cases[case], truth=self.cases[case].truth[option], platform=platform
            )

        scored, rows = score_trials(trials, self.cases, lambda trial: [DISTANCE], distance), []
        alike = Counter((p.stimulus.context, p.stimulus.options) for p in self.cases.values())
        for trial in (t for t in scored.trials if not t.predictor.startswith(CALIBRATED)):
            poll = self.cases[trial.case]
            context, options = key = poll.stimulus.context, poll.stimulus.options
            kind = options if alike[key] >= MIN_CASES else len(options)
            for at, option in enumerate(options if len(options) > 2 else options[:1]):
                part = as_ranked(trial.case, option, f"{context} {kind} {at}")
                row = score_row(trial, part, RHO, None if trial.error else trial.prediction[option])
                rows.append(row | {"case": f"{poll.id} | {option}" if at else poll.id})
        scored.tables["ranks"] = pd.DataFrame(rows, columns=RANKS)
        return scored

    def tables(self, found: Findings) -> dict[str, pd.DataFrame]:
        items, summary = found.tables["cases"], found.tables["summary"]
        cross_check = found.pair(CALIBRATED + found.scored.baseline, "base_rate", DISTANCE.name)
        found.tables["contrasts"] = _beyond_rounding(found.tables["contrasts"], items)
        add_rewording(found)
        return {
            "summary": summary.assign(
                floor=summary["metric"].map({"distance": items["floor"].mean()})
            ),
            "cross_checks": _beyond_rounding(cross_check, items),
            **(_by_group(found.scored) if items["group"].any() else {}),
        }

    def describe_data(self, scored: Scored) -> str:
        people = scored.table("cases")["n"].median()
        base = f", a median of {people:,.0f} an item" if pd.notna(people) else ""
        return f"{super().describe_data(scored)} The truth is real people's answers{base}."

    def methods(self, scored: Scored) -> str:
        sentences = [
            "Distance was total variation, or earth mover's distance over the range for ordered "
            "options. Spearman's ρ was taken across the items of each context, and pooled by size."
        ]
        if self.params.cases == polis.CASES:
            shipped = "The statements were model-written paraphrases of those that people voted on."
            sentences.insert(0, shipped)
        if scored.facts["calibrated"] and (count := len(scored.facts["dev_cases"] or ())):
            sentences.append(f"Calibration was fitted on {count} other items.")
        return " ".join(sentences)

    @classmethod
    def plot(cls, run: Results) -> Figure:
        """The leading predictor beside the baseline, and below them the same once calibrated."""
        shares, baseline = run.table("shares"), run.manifest["parameters"]["baseline"]
        contrasts = primary_first(run.contrasts.dropna(subset="p"))
        others = [*contrasts["predictor"], *shares["predictor"].unique()]
        names = [*[name for name in others if name != baseline][:1], baseline]
        raw = len(names)
        names += [CALIBRATED + n for n in names if CALIBRATED + n in set(shares["predictor"])]
        primary = run.glossary.labelled(contrasts[contrasts["primary"]]).to_dict("records")
        title = ": ".join(["Predicted against real shares", *map(claim, primary)])
        # Of two options, the second only mirrors the first.
        shares = shares[~shares.duplicated(["predictor", "case"]) | (shares["options"] > 2)]
        what = f"'{shares['option'].iloc[0]}'" if shares["option"].nunique() == 1 else "an option"
        with panels(title, len(names), raw, 3.9, sharex=True, sharey=True) as (figure, axes):
            for ax, name in zip(axes, names, strict=True):
                points, scores = (t[t["predictor"] == name] for t in (shares, run.summary))
                colour = PALETTE[name.removeprefix(CALIBRATED) == baseline]
                ax.axline((0, 0), slope=1, color=GREY, lw=1)
                ax.scatter(points["real"], points["predicted"], 18, color=colour, alpha=0.7, lw=0)
                lines = [run.glossary.label(name) + (" (baseline)" if name == baseline else "")]
                for row in run.glossary.labelled(scores).itertuples():
                    lines.append(f"{row.label} {with_interval(row.estimate, row.low, row.high)}")
                ax.set_title("\n".join(lines), fontsize=9.5)
                ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), ylabel="predicted share")
                ax.set_xlabel(f"real share choosing {what}")
        return figure


def _beyond_rounding(contrasts: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """The contrasts without the verdicts on distance that the fewness of the people could explain.

    Distance is not a proper score: it rewards the likeliest count, and not the true share.
    """
    gain = np.nan_to_num(ROUNDING_GAIN * (items["options"] - 1) / items["n"]).mean()
    slight = contrasts[["low", "high"]].abs().min(axis=1) < gain
    explained = slight.where(contrasts["verdict"] != "equivalent", gain > contrasts["margin"] / 2)
    decided = (contrasts["metric"] == "distance") & (contrasts["verdict"] != "undecided")
    return withhold(contrasts, decided & explained, "tiny_groups", TOO_FEW)


def _by_group(scored: Scored) -> dict[str, pd.DataFrame]:
    """The distance in each group, and the predicted differences between groups over the real."""
    items, shares = scored.table("cases").set_index("case"), scored.table("shares")
    groups = items["group"].replace("", "(no group)")
    parts = [
        stats.summarize(rows, scored.bounds).assign(
            group=name, floor=items["floor"][groups == name].mean()
        )
        for name, rows in scored.scores.groupby(scored.scores["case"].map(groups), sort=False)
    ]
    shares = shares[shares["group"] != ""]
    shares = shares.assign(question=shares["context"] + " " + shares["question"])
    ratios = pd.DataFrame(
        {"predictor": name, **stats.exaggeration(rows)}
        for name, rows in shares.groupby("predictor", sort=False)
    ).query("n > 0")
    tables = {"groups": pd.concat(parts, ignore_index=True)}
    if len(ratios):
        sides = [ratios["low"] > 1, ratios["high"] < 1]
        verdicts = np.select(sides, ["too large", "too small"], "undecided")
        tables["exaggeration"] = ratios.assign(verdict=verdicts)
    return tables
