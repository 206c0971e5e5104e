"""What the reaction study adds to the core: its cases, its judge and its controls."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core import scoring
from simkit.core.entries import completed
from simkit.core.metric import Metric
from simkit.core.predictors import Predictor
from simkit.core.soundness import Doubt, too_good, uniform_doubts, upheld
from simkit.core.study import Findings, Study
from simkit.core.trials import Trial, as_json
from simkit.engines.oasis import participation
from simkit.errors import InputError
from simkit.io.case_records import MAX_OBJECTIONS, SENTIMENTS, Case
from simkit.io.frames import TableSource
from simkit.llm import Call, ModelInfo
from simkit.privacy import is_redacted, originals, restored
from simkit.report import sentences
from simkit.report.glossary import Glossary
from simkit.report.overview import Overview
from simkit.stats.shares import Unpicked
from simkit.studies.reactions import ingredients, snapshot
from simkit.studies.reactions.controls import Controls
from simkit.studies.reactions.data import decisions
from simkit.studies.reactions.data.case_set import gather
from simkit.studies.reactions.data.decisions import WITHHELD
from simkit.studies.reactions.data.predictions import PredictionRow, Reaction
from simkit.studies.reactions.labels import ceiling_table, ceilings, correction_notes, trust_notes
from simkit.studies.reactions.metrics.judges import (
    EmbeddingJudge,
    Judge,
    LLMJudge,
    NLIJudge,
    read_ahead,
)
from simkit.studies.reactions.metrics.reviewed import Review, ReviewedJudge
from simkit.studies.reactions.metrics.scores import (
    FIELD_OF,
    METRICS,
    RANKED,
    WITHIN_TOPIC,
    likeliest,
    metrics_for,
    pairs_to_judge,
    score_reaction,
)
from simkit.studies.reactions.params import ReactionParams
from simkit.studies.reactions.predictors import BUILT_IN
from simkit.studies.reactions.reader_control import REAL_CROWD, ReaderControl
from simkit.studies.reactions.terms import TASKS, TERMS

_FIELDS = set(FIELD_OF.values())
# The cautions about a user's corrections, which a replay repeats: it cannot count them again.
ON_REVIEWS = re.compile("^A user |model-labelled cases were reviewed|corrected cases, such as")
OF_OBJECTIONS = [name for name, field in FIELD_OF.items() if field == "objections"]
UNEVEN = "The judge was not reviewed alike for {} and {}. Review both on the same cases."


def _given(trial: Trial) -> set[str]:
    return {field for field in _FIELDS if getattr(trial.prediction, field) is not None}


def _counted(count: int, plural: str) -> str:
    return f"{count} {plural.removesuffix('s') if count == 1 else plural}"


def _fields_answered(trials: Sequence[Trial]) -> dict[str, set[str]]:
    """What each predictor ever answers. It must then always, or it could pick its cases."""
    answered: dict[str, set[str]] = {}
    for trial in (trial for trial in trials if not trial.error):
        answered.setdefault(trial.predictor, set()).update(_given(trial))
    return answered


@dataclass(frozen=True)
class Scored(scoring.Scored):
    """`trials` carry their matched objections in `notes`, and count as failed if the judge did.

    `sentiments` has each trial's likeliest sentiments beside the true one.
    """

    sentiments: pd.DataFrame


class ReactionStudy(Study):
    """Predictors read an announcement, and forecast how its audience reacted."""

    name = "reactions"
    Params, Stored = ReactionParams, PredictionRow
    metrics, built_in, terms = METRICS, BUILT_IN, TERMS
    explained = (*METRICS, WITHIN_TOPIC)
    shared_options = ("agents", "rounds", "topology")
    notebook_defaults = {"n_cases": 30, "runs": 2}
    controls = (REAL_CROWD,)

    def prepare(self) -> None:
        self.params = params = self.params.as_planned()
        terms = params.cases, params.n_cases, params.dev_cases, params.stimulus == "original"
        self.case_set = (
            snapshot.case_set_of(self.bundled) if self.bundled else gather(*terms, self.predicted)
        )
        self.notes += self.case_set.notes
        # A replay judges nothing again, so the decisions in its workspace have no part in it.
        named = None if self.bundled else params.decisions
        private = originals(as_json(self.case_set.cases))
        self.decisions = restored(decisions.load_decisions(named, self.stored), private)
        self.review = Review({}, 0, 0)
        super().prepare()
        if REAL_CROWD in self.listed_names():
            raise InputError(f"predictors: '{REAL_CROWD}' names the positive control. Rename it.")
        self.reader = ReaderControl(self)

    def load_predictors(self) -> list[Predictor]:
        return [] if self.case_set.forecast else super().load_predictors()

    def load_cases(self) -> Sequence[Case]:
        return self.case_set.cases

    def load_examples(self) -> Sequence[Case]:
        return self.case_set.examples

    def load_entries(self) -> list[Trial]:
        self.known = set(self.case_set.known)
        if self.case_set.forecast:
            return completed((row.as_trial() for row in self.case_set.sealed), self.cases)
        # Another run's control says nothing of this run's reader.
        return [trial for trial in super().load_entries() if trial.predictor != REAL_CROWD]

    def read_entry(self, source: TableSource, name: str | None) -> list[Trial]:
        """Objections whose text a run withheld would match nothing, so they are not scored."""
        trials = super().read_entry(source, name)
        if not any(map(decisions.is_withheld, trials)):
            return trials
        self.notes.append(
            f"{source}: its objections were withheld, and are not scored. `simkit.rescore` on its "
            "run keeps their scores."
        )
        blank = {"objections": None}
        return [
            t if t.error else replace(t, prediction=t.prediction.model_copy(update=blank))
            for t in trials
        ]

    def check_plan(self) -> tuple[str, str] | None:
        primary = super().check_plan()
        known = {name for case in self.cases.values() for name in metrics_for(case.truth)}
        if not primary or primary[1] in known:
            return primary
        if primary[1] == "support_rho" and "sentiment_brier" in known:
            self.notes.append(
                "No case has the stances that support needs, so the sentiment Brier score leads."
            )
            return primary[0], "sentiment_brier"
        if "primary" in self.params.model_fields_set:
            raise InputError(
                f"primary: no case in {self.params.cases} has the truth for {primary[1]}. "
                "Choose another metric, or set primary to null."
            )
        return None

    def get_ready(self) -> None:
        super().get_ready()
        self.judge: Judge
        if self.stored and self.bundled:
            self.judge = snapshot.RecordedJudge(self.stored.manifest["judge"])
        elif self.params.judge == "llm":
            model = self.models.get(self.params.judge_model)
            self.judge = judge = LLMJudge(model, self.params.judge_threshold)
            judge.model.calls = self.more_calls
        else:
            kind = NLIJudge if self.params.judge == "nli" else EmbeddingJudge
            self.judge = kind(self.params.judge_threshold)
        self.reader.get_ready()

    def run_predictors(self) -> list[Trial]:
        trials = super().run_predictors()
        return [*trials, *self.reader.real_crowd(trials)]

    @property
    def model_info(self) -> ModelInfo:
        forecast = self.case_set.forecast
        return ModelInfo(**forecast.sealed.model) if forecast else super().model_info

    def accept(self, returned: Any, case: str) -> Reaction:
        return Reaction.model_validate(returned)

    @cached_property
    def _chance(self) -> dict[str, float]:
        real = filter(None, (case.truth.sentiment for case in self.cases.values()))
        return Unpicked({s: float(s == own) for s in SENTIMENTS} for own in real).chance(SENTIMENTS)

    def guess(self, case: Case) -> Reaction:
        return Reaction(sentiment=self._chance, objections=())

    def metrics_for(self, case: Case, predictor: str) -> Sequence[Metric]:
        own, known = self._answered.get(predictor, _FIELDS), metrics_for(case.truth)
        return [m for m in self.metrics if m.name in known and FIELD_OF[m.name] in own]

    def measure(self, trial: Trial) -> tuple[Trial, Mapping[str, float | None]]:
        case = self.cases[trial.case]
        judge = ReviewedJudge(self.judge, self.decisions, case.id)
        values, pairs = score_reaction(trial.prediction, case.truth, judge, case.subject)
        unreadable = decisions.is_withheld(trial) or is_redacted(trial.prediction.objections)
        if self.bundled or (self.stored and unreadable):
            values |= self._stored_objection_scores.get(
                (trial.case, trial.predictor, trial.seed), {}
            )
        ranked = {name: getattr(trial.prediction, field) for name, field in RANKED.items()}
        if self.bundled:
            return trial, values | ranked
        return decisions.with_matched(trial, pairs, case.truth.objections or ()), values | ranked

    @cached_property
    def _stored_objection_scores(self) -> dict[tuple[Any, ...], dict[str, float]]:
        """By trial. Objections that cannot be judged again keep the scores that they got."""
        assert self.stored
        rows = self.stored.scores[self.stored.scores["metric"].isin(OF_OBJECTIONS)]
        return {
            trial: dict(zip(own["metric"], own["value"], strict=True))
            for trial, own in rows.groupby(["case", "predictor", "seed"])
        }

    def tables(self, trials: Sequence[Trial], threads: int = 1) -> Scored:
        self._answered = _fields_answered(trials)
        if isinstance(self.judge, LLMJudge):
            threads = self.params.concurrency or self.judge.model.backend.concurrency
        lists = [(self.cases[t.case], t.prediction.objections) for t in trials if not t.error]
        read_ahead(self.judge, pairs_to_judge(lists))
        scored = super().tables(trials, threads)
        guesses = [
            (t.case, t.predictor, t.seed, true, label, 1 / len(best))
            for t in scored.trials
            if not t.error
            and t.prediction.sentiment
            and (true := self.cases[t.case].truth.sentiment)
            for best in [likeliest(t.prediction.sentiment)]
            for label in best
        ]
        columns = ["case", "predictor", "seed", "true", "predicted", "weight"]
        return Scored(**vars(scored), sentiments=pd.DataFrame(guesses, columns=columns))

    def score(self, trials: Sequence[Trial]) -> Scored:
        scored = super().score(trials)
        if self.stored and self.bundled:
            self.review = replace(self.review, uneven=self.stored.manifest.get("uneven_review", []))
        else:
            self.review = Review.of(scored.trials, self.cases, self.judge, self.decisions)
        return scored

    def _add_controls(self, scored: Scored, found: Findings) -> None:
        """Nobody reviews the pairs that a control makes, so both its sides get the judge alone."""
        kept, self.decisions = self.decisions, {}
        unreviewed = self.tables(scored.trials) if self.review.used else scored
        Controls(self, unreviewed).add_to(found, self._of_reader)
        self.decisions = kept

    def summarize(self, scored: Scored) -> pd.DataFrame:
        """A post's topic alone foretells much of its score, so ρ is given within topics too."""
        ranks, summary = scored.ranks.query("metric == 'magnitude_rho'"), super().summarize(scored)
        if ranks["topic"].nunique() < 2:
            return summary
        within = ranks.assign(platform=ranks["platform"] + "/" + ranks["topic"])
        within = stats.summarize_rho(within.assign(metric=WITHIN_TOPIC.name))
        return pd.concat([summary, within], ignore_index=True)

    def describe_cases(self) -> pd.DataFrame:
        shown = {"platform", "topic", "kind", "date", "labelled_by"}
        return pd.DataFrame(
            {
                "case": name,
                **case.model_dump(mode="json", include=shown),
                "corrected": case.corrected,
            }
            for name, case in self.cases.items()
        )

    def doubts(self, scored: Scored, summary: pd.DataFrame) -> list[Doubt]:
        self._checks = self.reader.checks(scored, summary)
        self._of_reader = self.reader.doubts(scored.trials, self._checks)
        baseline = self.params.baseline
        rivals = {name for pair in self.review.uneven if baseline in pair for name in pair}
        self._doubts = self._of_reader + [
            Doubt(UNEVEN.format(name, baseline), [name], OF_OBJECTIONS)
            for name in sorted(rivals - {baseline})
        ]
        sentiment = [name for name in FIELD_OF if FIELD_OF[name] == "sentiment"]
        self._doubts += uniform_doubts(self, scored, lambda made: made.sentiment, sentiment)
        best = ceilings(list(self.cases.values())).get("sentiment_accuracy", 1.0)
        rivals = scored.scores[~scored.scores["predictor"].isin(self.controls)]
        self._doubts += () if self.case_set.forecast else too_good(rivals, sentiment[0], best)
        return self._doubts

    def analyse(self, scored: Scored) -> Findings:
        found = super().analyse(scored)
        cases, second = list(self.cases.values()), self.case_set.second_labels
        if "objection_f1" not in set(scored.scores["metric"]):
            second = {}
        found.tables |= {
            "reader": self._checks,
            "ceilings": ceiling_table(cases, second, self.judge),
        }
        if self.stored and self.bundled:  # these need the judge, or the cases' corrections
            kept = (name for name in ("ceilings", "cases") if name in self.stored.table_names)
            found.tables |= {name: self.stored.table(name).copy() for name in kept}
        if blind := [doubt.reason for doubt in self._of_reader if not doubt.metrics]:
            found.warnings = list(dict.fromkeys([*blind, *found.warnings]))
            found.cautions = [line for line in found.cautions if line not in blind]
        elif len(self._checks) or self.reader.dependents(scored.trials):
            found.lines.insert(1, self.reader.sentence(self._checks))
        if self.primary and "base_rate" in set(self.names) - {
            self.primary[0],
            self.params.baseline,
        }:
            again = self.compare(scored, "base_rate", self.primary)
            again = upheld(again, found.tables["chance"], self._doubts)
            tested = again[again["primary"] & again["p"].notna()].to_dict("records")
            found.lines[1:1] = map(sentences.against_no_model, tested)
        metric = self.leading_metric(found.tables["summary"])
        if len(steps := ingredients.ingredient_contrasts(self, scored, metric)):
            found.tables["ingredients"] = upheld(steps, found.tables["chance"], self._doubts)
            found.lines[1:1] = ingredients.in_full(found.tables["ingredients"])
        self._add_controls(scored, found)
        f1 = found.tables["summary"].query("metric == 'objection_f1'")["estimate"].max()
        if f1 < self.params.margins["objection_f1"]:
            found.cautions.append(
                f"The judge matched hardly any objections (the best F1 is {f1:.3f}), "
                "so the objection scores say little about any predictor."
            )
        return found

    def task(self, metric: str) -> str:
        return TASKS.get(FIELD_OF.get(metric, ""), "predicting the reaction to a post")

    def overview(self, found: Findings, glossary: Glossary) -> Overview:
        told = super().overview(found, glossary)
        added = ingredients.in_brief(found.tables.get("ingredients", pd.DataFrame()))
        control = found.tables["summary"].query(
            "predictor == @REAL_CROWD and metric == @told.metric"
        )
        checked = [
            f"As a positive control, the real comments score {sentences.number(estimate)}."
            for estimate in control["estimate"].dropna()
        ]
        soundness = " ".join([told.soundness, *checked])
        return replace(told, answer=f"{told.answer} {added}".strip(), soundness=soundness)

    def run_notes(self, trials: Sequence[Trial]) -> list[str]:
        found = list(self.notes) if self.case_set.forecast else super().run_notes(trials)
        if self.stored and self.bundled:
            found += filter(ON_REVIEWS.search, self.stored.cautions)
        else:
            cases = list(self.cases.values())
            found += [*correction_notes(cases), *self.review.notes, *trust_notes(cases, self.judge)]
        found += participation(trials)
        answered = _fields_answered(trials)
        blanks = Counter(
            (trial.predictor, field)
            for trial in trials
            if not trial.error
            for field in sorted(answered[trial.predictor] - _given(trial))
        )
        found += [
            f"{name} left its {field} blank in {count} trials, which count as failed there."
            for (name, field), count in blanks.items()
        ]
        if self.primary and self.primary[1] == "support_rho":
            sides = (self.primary[0], self.params.baseline)
            found += [
                f"{name} predicts no `support`, which the primary contrast needs. Give that field, "
                "or name another metric in `primary`."
                for name in sides
                if "support" not in answered.get(name, _FIELDS)
            ]
        lists = [trial.prediction.objections or () for trial in trials if not trial.error]
        if long := sum(len(listed) > MAX_OBJECTIONS for listed in lists):
            found.append(f"{long} predictions list over five objections; the first five count.")
        if cut := self.judge.describe().get("texts_cut"):
            found.append(f"The judge read only the first 256 tokens of {cut} objections.")
        return found

    caveats = run_notes

    def records(self, trials: Sequence[Trial]) -> dict[str, list[dict[str, Any]]]:
        """`withhold_real_text` drops all that a model wrote, because it may quote its prompt."""
        if not self.params.withhold_real_text:
            replayed = self.stored if self.bundled else None
            used = decisions.as_records(
                decisions.used_by(replayed) if replayed else self.review.used
            )
            return super().records(trials) | ({decisions.USED: used} if used else {})
        bare = [replace(t, notes={}, calls=(), error=t.error and WITHHELD) for t in trials]
        files = super().records(bare)
        for row in files["predictions.jsonl"]:
            if row["prediction"] and (listed := row["prediction"]["objections"]):
                row["prediction"]["objections"] = [WITHHELD] * len(listed)
        return files

    def snapshot(self) -> dict[str, Any]:
        return snapshot.snapshot_of(self.case_set, self.params.withhold_real_text)

    def facts(self) -> dict[str, Any]:
        examples = {case.id: case.digest for case in self.examples}
        own: dict[str, Any] = {"dev_cases": examples, "corrections": self._corrections()}
        own["uneven_review"] = self.review.uneven
        return {"judge": self.judge.describe(), **super().facts(), **own}

    def _corrections(self) -> dict[str, int]:
        """A replay has the counts of its run, whose text the bundle may withhold."""
        counts = {"cases": sum(case.corrected for case in self.cases.values())} | self.review.counts
        return (
            self.stored.manifest.get("corrections", counts)
            if self.stored and self.bundled
            else counts
        )

    def _label_methods(self) -> list[str]:
        """Who labelled the cases, and what a user changed."""
        made = sum(case.labelled_by.startswith("model") for case in self.cases.values())
        counts, total = self._corrections(), len(self.cases)
        told = {
            f"Of the {total} cases, {made} were model-labelled.": made,
            f"The labels of {counts['cases']} of the {total} cases were corrected on review.": (
                counts["cases"]
            ),
            f"Of the judge's decisions, {counts['pairs']} were reviewed and {counts['overruled']} "
            "overruled.": counts["pairs"],
        }
        return [sentence for sentence, count in told.items() if count]

    def manifest(
        self, trials: Sequence[Trial], verdict: Sequence[str], more_calls: Sequence[Call] = ()
    ) -> dict[str, Any]:
        self._reader = self.reader.describe(trials)
        known = {FIELD_OF[name] for case in self.cases.values() for name in metrics_for(case.truth)}
        self._fields = known & set().union(*_fields_answered(trials).values())
        return super().manifest(trials, verdict, more_calls) | {"reader": self._reader}

    def methods(self) -> str:
        judge = self.judge.describe()
        scoring = {
            "sentiment": "Sentiment was scored by accuracy and Brier score.",
            "objections": "Up to five objections were scored by precision, recall and F1, matched "
            f"one to one by {judge['name']} at a threshold of {judge['threshold']}.",
        }
        told = [text for field, text in scoring.items() if field in self._fields]
        if ranked := [field for field in RANKED.values() if field in self._fields]:
            fields = sentences.joined(ranked)
            told.append(f"Predictions of {fields} were scored by Spearman's ρ within platform.")
        sizes = [
            f"We gave {each.name} {' and '.join(own)}. "
            for each in self.predictors
            if (
                own := [
                    _counted(n, k) for k, n in each.options.items() if k in ("agents", "rounds")
                ]
            )
        ]
        if crowds := self._reader["predictors"]:
            sizes.append(
                f"The comments of {sentences.joined(crowds)} were read by {self.reader.name}. "
            )
        return "".join(sizes) + " ".join([*told, *self._label_methods()])
