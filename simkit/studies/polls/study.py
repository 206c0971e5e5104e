"""What the poll study adds to the core: its metrics, calibration, and the errors of groups."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core import entries
from simkit.core.calibrated import CALIBRATED, CalibratingStudy
from simkit.core.forecasts import OpenCase
from simkit.core.metric import Metric
from simkit.core.params import AnyList, Positive, PrimaryContrast, Table
from simkit.core.scoring import Scored, score_row, score_tables
from simkit.core.sealing import SealingParams, SealingStudy
from simkit.core.soundness import Doubt, too_good, uniform_doubts
from simkit.core.study import Findings
from simkit.core.trials import Trial, as_json
from simkit.errors import InputError, placed
from simkit.io import polis
from simkit.io.datasets import DATASETS, find_dataset, locate_table
from simkit.io.files import stem_of
from simkit.io.frames import TableSource
from simkit.io.shares import as_fractions, from_counts
from simkit.settings import bundled
from simkit.stats.calibration import fit_share_correction
from simkit.stats.ranks import MIN_CASES
from simkit.stats.shares import Unpicked
from simkit.studies.polls import findings, plots
from simkit.studies.polls.data import Poll, Question, read_polls, read_predictions
from simkit.studies.polls.predictors import BUILT_IN, Agents, uniform
from simkit.studies.polls.terms import TERMS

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


class PollParams(SealingParams):
    """The parameters of `notebooks/polls.ipynb`."""

    of_trials = SealingParams.of_trials | {"n_dev", "min_votes"}
    when_absent = {"min_votes": 1}

    predictors: AnyList = list(BUILT_IN)
    baseline: str = "single_llm"
    primary: PrimaryContrast = ("mini_swarm", "distance")
    cases: Table = polis.CASES
    dev_cases: Table | None = None
    n_dev: Positive | None = None
    min_votes: Positive = polis.MIN_VOTES
    agents: Agents = 4
    balanced: bool = False

    def check(self) -> None:
        """A dataset that has not been fetched yet is not an error in the params."""
        if self.cases not in DATASETS or find_dataset(self.cases):
            self.prepare()

    def case_count(self) -> int:
        return len((study := self.prepare()).cases) + len(study.lessons)


class PollStudy(SealingStudy, CalibratingStudy):
    """Predictors read a question, and give the share of people that will choose each option."""

    name, unit = "polls", "items"
    Params, metrics, built_in, terms = PollParams, (DISTANCE, RHO), BUILT_IN, TERMS
    shared_options = ("agents", "balanced")
    outcome_form = "as votes for each option, such as {agree: 30, disagree: 12}"
    plot_file, plot = "shares.png", staticmethod(plots.shares_plot)
    constants, yardstick = (uniform,), "base_rate"
    fit_correction = staticmethod(fit_share_correction)  # type: ignore[assignment]

    def task(self, metric: str) -> str:
        return "predicting poll results"

    def load_cases(self) -> Sequence[Poll]:
        polls, dev = self._unbundled(self.bundled) if self.bundled else self._read()
        taken = {key for poll in polls for key in (poll.id, poll.stimulus)}
        self.dev = [poll for poll in dev if not {poll.id, poll.stimulus} & taken]
        self.polls = {poll.id: poll for poll in [*polls, *self.dev]}
        if not self.dev and self.params.predictors == list(BUILT_IN):
            self.predictors = [each for each in self.predictors if not each.uses_answers]
        return polls

    def snapshot(self) -> dict[str, Any]:
        return as_json({"cases": list(self.cases.values()), "dev": self.examples})

    @staticmethod
    def _unbundled(snapshot: Mapping[str, Any]) -> list[list[Poll]]:
        return [
            [Poll(**row | {"stimulus": Question(**row["stimulus"])}) for row in snapshot[part]]
            for part in ("cases", "dev")
        ]

    def _read(self) -> list[list[Poll]]:
        source = self.params.cases
        source = bundled(source) if source == polis.CASES else locate_table(source)
        polls, dev = read_polls(source, not self.sealing, least := self.params.min_votes)
        if count := polis.left_out(source, least):
            self.notes.append(
                f"{count:,} statements are left out: rejected, meta, or with under {least} votes."
            )
        if self.params.dev_cases is not None:
            test, dev = read_polls(locate_table(self.params.dev_cases), min_votes=least)
            dev = dev or test
        return [polls, dev]

    def load_examples(self) -> Sequence[Poll]:
        return self.dev[: self.params.n_dev]

    def prefix_of(self, case: Poll) -> str:
        return f"{case.stimulus.context} {case.stimulus.group}"

    def metrics_for(self, case: Poll, predictor: str) -> Sequence[Metric]:
        """ρ takes a row for each option, which `tables` adds."""
        return [DISTANCE]

    def resolved(self, case: OpenCase, outcome: Any) -> Poll:
        asked = Question.model_validate(case.stimulus)
        truth, n = from_counts(outcome, asked.options)
        return Poll(case.id, asked, truth, case.cluster, n=n)

    def accept(self, returned: Any, case: str) -> dict[str, float]:
        if not isinstance(returned, Mapping | pd.Series):
            raise InputError(f"Found {returned!r:.60}. Give a mapping of each option to its share.")
        poll = self.cases.get(case) or self.polls[case]
        return as_fractions(dict(returned), poll.stimulus.options)

    @cached_property
    def _unpicked(self) -> Unpicked:
        return Unpicked(poll.truth for poll in [*self.cases.values(), *self.examples])

    def guess(self, case: Poll) -> dict[str, float]:
        return self._unpicked.chance(case.truth)

    def doubts(self, scored: Scored, summary: pd.DataFrame) -> list[Doubt]:
        floors = self.describe_cases().set_index("case")["floor"]
        leaks = () if self.forecast else too_good(scored.scores, "distance", floors)
        return [*leaks, *uniform_doubts(self, scored)]

    def read_entry(self, source: TableSource, name: str | None) -> list[Trial]:
        if entries.is_stored(source):
            return super().read_entry(source, name)
        trials: dict[tuple[str, str, int], Trial] = {}
        for where, row in read_predictions(source, list(self.polls.values())):
            stored = self.Stored.parse({"predictor": name or stem_of(source)} | row, where)
            with placed(where):
                if (key := (stored.predictor, stored.case, stored.seed)) in trials:
                    raise InputError(f"'{stored.case}' is predicted twice. Add a `seed` column.")
                trials[key] = stored.as_trial(self.accept)
        return self.tested(source, list(trials.values()))

    def measure(self, trial: Trial) -> tuple[Trial, Mapping[str, float | None]]:
        poll = self.cases[trial.case]
        ours, real = [trial.prediction[key] for key in poll.truth], list(poll.truth.values())
        return trial, {"distance": float(stats.share_distance(ours, real, poll.stimulus.ordered))}

    def tables(self, trials: Sequence[Trial], threads: int = 1) -> Scored:
        """Each option's share is ranked among the items of its context that have the same options.

        Items with rare options are ranked among those with as many, position by position.
        ρ measures skill apart from calibration, so only raw predictions get one.
        """
        scored, rows = super().tables(trials, threads), []
        alike = Counter((p.stimulus.context, p.stimulus.options) for p in self.cases.values())
        for trial in (t for t in scored.trials if not t.predictor.startswith(CALIBRATED)):
            poll = self.cases[trial.case]
            context, options = key = poll.stimulus.context, poll.stimulus.options
            kind = options if alike[key] >= MIN_CASES else len(options)
            for at, option in enumerate(options if len(options) > 2 else options[:1]):
                part = replace(poll, truth=poll.truth[option], platform=f"{context} {kind} {at}")
                row = score_row(trial, part, RHO, None if trial.error else trial.prediction[option])
                rows.append(row | {"case": f"{poll.id} | {option}" if at else poll.id})
        return replace(scored, ranks=score_tables(rows)[1])

    def summarize(self, scored: Scored) -> pd.DataFrame:
        return findings.by_item(super().summarize(scored), scored, len(self.cases))

    def compare(self, scored: Any, baseline: str, primary: tuple[str, str] | None) -> pd.DataFrame:
        table = findings.beyond_rounding(super().compare(scored, baseline, primary), self.cases)
        return findings.by_item(table, scored, len(self.cases))

    def describe_cases(self) -> pd.DataFrame:
        return findings.item_table(self.cases.values())

    def analyse(self, scored: Scored) -> Findings:
        return findings.extended(super().analyse(scored), self.cases, scored)

    def methods(self) -> str:
        shipped = self.params.cases == self.Params.model_fields["cases"].default
        told = [
            "The statements were model-written paraphrases of those that people voted on."
            * shipped,
            "Distance was total variation, or earth mover's distance over the range for ordered "
            "options. Spearman's ρ was taken across the items of each context, and pooled by size.",
            f"Calibration was fitted on {len(self.lessons)} other items." * bool(self.lessons),
        ]
        return " ".join(filter(None, told))
