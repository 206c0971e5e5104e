"""What the experiments study adds to the core: its metrics, their ceiling, and cross-fitting."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import field_validator

from simkit import stats
from simkit.core import entries
from simkit.core.params import AnyList, PrimaryContrast, StudyParams, Table
from simkit.core.personas import Agents
from simkit.core.predictors import Predictor
from simkit.core.run import Run
from simkit.core.scoring import Scored, bounds_by_name
from simkit.core.soundness import Doubt, too_good, uniform_doubts
from simkit.core.study import Findings, Study
from simkit.core.trials import Trial, as_json
from simkit.errors import InputError, placed, suggest
from simkit.io.datasets import DATASETS, find_dataset, locate_table
from simkit.io.files import stem_of
from simkit.io.frames import TableSource
from simkit.report.plots import interval_plot
from simkit.report.sentences import claim, with_interval
from simkit.seeds import derive_seed
from simkit.settings import bundled
from simkit.studies.experiments import effects, noise
from simkit.studies.experiments.data import NAMES, Test, read_predictions, read_tests
from simkit.studies.experiments.metrics import OF_EFFECTS, PER_TEST, regret
from simkit.studies.experiments.predictors import BUILT_IN, SCORES_ONLY
from simkit.studies.experiments.terms import TERMS

CASES = "cases/experiments/headlines.csv"
FOLDS = 5


class ExperimentParams(StudyParams):
    """The parameters of `notebooks/experiments.ipynb`."""

    of_trials = StudyParams.of_trials | {"context", "outcome"}

    predictors: AnyList = list(BUILT_IN)
    baseline: str = "single_llm"
    primary: PrimaryContrast = ("mini_swarm", "pair_accuracy")
    cases: Table = CASES
    columns: dict[str, str] = {}
    context: str = ""
    outcome: str = ""
    on_scale: dict[str, bool] = {}
    agents: Agents = 4
    together: bool = False
    withhold_real_text: bool = False

    @field_validator("columns")
    @classmethod
    def _known_fields_only(cls, given: dict[str, str]) -> dict[str, str]:
        for name in given.keys() - NAMES.keys():
            raise ValueError(f"'{name}' is not a field of an experiment. {suggest(name, NAMES)}")
        return given

    def check(self) -> None:
        """A dataset that has not been fetched yet is not an error in the params."""
        if self.cases not in DATASETS or find_dataset(self.cases):
            self.prepare()


class ExperimentStudy(Study):
    """Predictors read the arms of a randomised test, and give each a value."""

    name, unit = "experiments", "experiments"
    Params, metrics, built_in = ExperimentParams, (*PER_TEST, *OF_EFFECTS), BUILT_IN
    terms = TERMS
    shared_options = ("agents", "together")
    plot_file = "winners.png"

    def task(self, metric: str) -> str:
        return "picking the winners of A/B tests"

    def load_cases(self) -> Sequence[Test]:
        """In a fixed random order, so that `n_cases` takes a random sample."""
        params = self.params
        if self.bundled:
            parts = [[*map(Test.from_json, self.bundled[part])] for part in ("cases", "dev")]
        else:
            source = bundled(CASES) if params.cases == CASES else locate_table(params.cases)
            parts = [*read_tests(source, params.columns)]
        tests, self.dev = ([*map(self._described, part)] for part in parts)
        self.tests = {test.id: test for test in [*tests, *self.dev]}
        return sorted(tests, key=lambda test: derive_seed(test.cluster))

    def snapshot(self) -> dict[str, Any]:
        """Every experiment, since the ceiling is fitted on those that were not drawn too."""
        withhold, dev = self.params.withhold_real_text, {test.id for test in self.dev}
        parts: dict[str, list[Test]] = {"cases": [], "dev": []}
        for test in self.tests.values():
            hidden = withhold or test.id not in self.cases
            parts["dev" if test.id in dev else "cases"].append(test.blank() if hidden else test)
        return as_json(parts)

    def _described(self, test: Test) -> Test:
        shown = test.stimulus
        filled = {
            name: getattr(shown, name) or getattr(self.params, name)
            for name in ("context", "outcome")
        }
        return replace(test, stimulus=shown.model_copy(update=filled))

    def load_examples(self) -> Sequence[Test]:
        return self.dev or list(self.tests.values())

    @cached_property
    def _folds(self) -> list[list[Test]]:
        """What each fold's cases may learn from: no experiment that shares a text with them."""
        hidden: list[set[str]] = [set() for _ in range(FOLDS)]
        for test in self.cases.values():
            hidden[derive_seed(test.cluster) % FOLDS] |= self._marks(test)
        return [[test for test in self.examples if not self._marks(test) & own] for own in hidden]

    @staticmethod
    def _marks(test: Test) -> set[str]:
        """A text that is only an arm's name, or a word or two such as "No banner", is no mark."""
        return {test.cluster, *(t for t in test.stimulus.arms.values() if len(t.split()) > 3)}

    def examples_for(self, case: str, predictor: Predictor) -> Sequence[Test]:
        if not (self.dev or predictor.uses_answers):
            return ()
        return self._folds[derive_seed(self.cases[case].cluster) % FOLDS]

    def check_plan(self) -> tuple[str, str] | None:
        """Metrics in the outcome's units get their bounds and default margins from these cases."""
        tests = list(self.cases.values())
        self._units = units = effects.units_of(tests)
        self._typical = effects.typical_effect(tests, units)
        blind = np.mean([regret(0 * test.values, test.values / units[test.id]) for test in tests])
        widest = max(np.ptp(test.values) / units[test.id] for test in tests) or 1.0
        vars(self)["metrics"] = [
            replace(each, bounds=(0, widest)) if each.name == "regret" else each
            for each in self.metrics
        ]
        usual = {"regret": (blind or 1) / 10, "effect_rmse": self._typical / 10}
        given = self.params.margins if isinstance(self.params.margin, float) else self.params.margin
        self._margins = (
            self.params.margins | {k: float(f"{v:.2g}") for k, v in usual.items()} | (given or {})
        )
        for name in self.params.on_scale.keys() - set(self.names):
            raise InputError(f"on_scale: unknown predictor '{name}'. {suggest(name, self.names)}")
        return super().check_plan()

    def accept(self, returned: Any, case: str) -> dict[str, float]:
        arms = list(self.tests[case].truth)
        if not isinstance(returned, Mapping | pd.Series):
            raise InputError(f"Found {returned!r:.60}. Give a mapping of each arm to a value.")
        values = {str(arm): float(value) for arm, value in dict(returned).items()}
        if set(values) != set(arms) or not all(map(math.isfinite, values.values())):
            raise InputError(f"Found {values!r:.80}. Give a number for each of {', '.join(arms)}.")
        return {arm: values[arm] for arm in arms}

    def guess(self, case: Test) -> dict[str, float]:
        return dict.fromkeys(case.truth, 0.0)

    def read_entry(self, source: TableSource, name: str | None) -> list[Trial]:
        if entries.is_stored(source):
            return super().read_entry(source, name)
        trials = []
        for where, row in read_predictions(source, list(self.tests.values())):
            stored = self.Stored.parse({"predictor": name or stem_of(source)} | row, where)
            with placed(where):
                trials += [stored.as_trial(self.accept)] if stored.case in self.cases else []
        if not trials:
            raise InputError(f"{source}: none of its experiments is tested here. Raise `n_cases`.")
        return trials

    def measure(self, trial: Trial) -> tuple[Trial, Mapping[str, float | None]]:
        real = self.cases[trial.case].values / self._units[trial.case]
        sides = np.array([*trial.prediction.values()]), real
        return trial, {each.name: float(each.score(*sides)) for each in PER_TEST if each.score}

    def score(self, trials: Sequence[Trial]) -> Scored:
        scored = super().score(trials)
        starts = (noise.head_start(self.cases[t.case], t.prediction) for t in scored.trials)
        scored.scores["head_start"] = [own.get(m.name, 0.0) for own in starts for m in PER_TEST]
        functions = BUILT_IN | {each.name: each.function for each in self.params.lineup()}
        scoring = {name for name, function in functions.items() if function in SCORES_ONLY}
        self.on_scale = [
            name
            for name in self.names
            if (own := [t for t in scored.trials if t.predictor == name and not t.error])
            and self.params.on_scale.get(
                name, name not in scoring and effects.looks_on_scale(own, self.cases)
            )
        ]
        sized = (trial for trial in scored.trials if trial.predictor in self.on_scale)
        self.effects = effects.effect_table(sized, self.cases, self._units)
        return scored

    def summarize(self, scored: Scored) -> pd.DataFrame:
        sizes = [effects.summarize_effects(self.effects, self._typical)] if self.on_scale else []
        return pd.concat([super().summarize(scored), *sizes], ignore_index=True)

    def compare(self, scored: Any, baseline: str, primary: tuple[str, str] | None) -> pd.DataFrame:
        bounds = bounds_by_name(self.metrics)
        tables = [stats.contrast(scored.scores, baseline, self._margins, bounds=bounds)]
        if baseline in self.on_scale and len(self.on_scale) > 1:
            tables += [
                effects.contrast_effects(self.effects, self._typical, baseline, self._margins)
            ]
        return stats.combine(tables, primary)

    def describe_cases(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"case": test.id, "cluster": test.cluster, "outcome": test.stimulus.outcome}
            | {"arms": len(test.truth), "trials": sum(arm.trials for arm in test.truth.values())}
            | {"decisive": noise.is_decisive(test)}
            for test in self.cases.values()
        )

    def _arm_table(self, trials: Sequence[Trial]) -> pd.DataFrame:
        rows = [
            (trial.predictor, trial.case, arm, test.stimulus.arms[arm], real.value, real.se, value)
            for trial in trials
            for arm, value in (trial.prediction or {}).items()
            for test in [self.cases[trial.case]]
            for real in [test.truth[arm]]
        ]
        table = pd.DataFrame(
            rows,
            columns=[*(keys := ["predictor", "case", "arm", "text"]), "real", "se", "predicted"],
        )
        table = table.groupby(keys, sort=False, as_index=False).mean()
        return table.drop(columns="text") if self.params.withhold_real_text else table

    def doubts(self, scored: Scored, summary: pd.DataFrame) -> list[Doubt]:
        self._ceilings = ceilings = noise.ceilings(self.tests.values(), self.cases)
        ceilings["regret"] /= self._units
        leaks = (too_good(scored.scores, m, ceilings[m]) for m in ("winner_rate", "pair_accuracy"))
        return [*chain(*leaks), *uniform_doubts(self, scored)]

    def analyse(self, scored: Scored) -> Findings:
        found = super().analyse(scored)
        cases, guessed = found.tables["cases"], self.guessed_scores()

        def with_limits(summary: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
            chance = guessed[guessed["case"].isin(names)].groupby("metric")["value"].mean()
            own = scored.scores[scored.scores["case"].isin(names)].dropna(subset="value")
            starts = own.groupby(keys := ["predictor", "metric"])["head_start"].mean()
            chance = summary["metric"].map(chance) + summary.join(starts, on=keys)["head_start"]
            ceiling = summary["metric"].map(self._ceilings.loc[names].mean())
            return summary.assign(chance=chance, ceiling=ceiling)

        found.tables["summary"] = summary = with_limits(found.tables["summary"], cases["case"])
        found.tables |= {"arms": self._arm_table(scored.trials), "effects": self.effects}
        lines = [f"Share of winners picked: {_winners(summary)}"]
        if len(decisive := cases.loc[cases["decisive"], "case"]):
            scores = scored.scores[scored.scores["case"].isin(decisive)]
            clear = with_limits(stats.summarize(scores, bounds_by_name(self.metrics)), decisive)
            found.tables["decisive"] = clear
            lines.append(f"On the {len(decisive)} with a significant winner: {_winners(clear)}")
        else:
            found.cautions.append("No experiment has a significant winner, so most are noise.")
        if ranked := [name for name in self.names if name not in self.on_scale]:
            found.lines.append(
                f"{', '.join(ranked)}: read as scores, so effect sizes are not judged."
            )
        found.lines[1:1] = lines
        return found

    def run_notes(self, trials: Sequence[Trial]) -> list[str]:
        texts = [test.stimulus.arms.values() for test in self.cases.values()]
        alike = sum(len(set(own)) < len(own) for own in texts)
        note = f"Rows with the same text are taken for separate arms, in {alike} of the tests."
        return super().run_notes(trials) + [note] * bool(alike)

    def records(self, trials: Sequence[Trial]) -> dict[str, list[dict[str, Any]]]:
        """`withhold_real_text` drops the prompts and notes, which quote the arms."""
        if self.params.withhold_real_text:
            trials = [replace(trial, notes={}, calls=()) for trial in trials]
        return super().records(trials)

    def methods(self) -> str:
        return (
            "Each experiment was scored by whether the arm with the highest predicted value did "
            "best, by the outcome lost in choosing it, and by the share of pairs rightly ordered."
        ) + (
            f" The effects predicted by {', '.join(self.on_scale)} were compared with the real "
            "ones, with experiments resampled."
        ) * bool(self.on_scale)

    @classmethod
    def plot(cls, run: Run) -> Figure:
        """Each predictor's share of winners and of pairs, between chance and the ceiling."""
        summary, contrasts = map(run.glossary.labelled, (run.summary, run.contrasts))
        rows = summary[summary["metric"].isin(["winner_rate", "pair_accuracy"])]
        primary = contrasts.query("primary and p >= 0").to_dict("records")
        return interval_plot(
            rows.assign(reference=rows["chance"]),
            ": ".join(["Picking the better arm", *map(claim, primary)]),
            xlabel="share (higher is better)",
            legend={"reference": "chance", "ceiling": "knowing the true effects"},
        ) or super().plot(run)


def _winners(summary: pd.DataFrame) -> str:
    rows = list(summary.query("metric == 'winner_rate'").itertuples())
    told = "; ".join(
        f"{r.predictor} {with_interval(r.estimate, r.low, r.high)}, by chance {r.chance:.3f}"
        for r in rows
    )
    return f"{told}. Knowing the true effects would give about {rows[0].ceiling:.3f}."
