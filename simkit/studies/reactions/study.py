"""The reaction study: how will the public take an announcement?"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core.analysis import Findings, compare, guessers
from simkit.core.checks import Check, uniform
from simkit.core.plan import Plan
from simkit.core.prompts import points_question
from simkit.core.scoring import Scored
from simkit.core.steps import Recall, Step
from simkit.core.study import Study
from simkit.core.trials import Trial
from simkit.core.verdict import has_verdict
from simkit.errors import InputError
from simkit.io.case_records import SENTIMENTS, Case
from simkit.io.cases import load_cases
from simkit.io.datasets import PLATFORMS
from simkit.report.glossary import Term
from simkit.report.sentences import capitalized, counted, joined, source_name
from simkit.stats.shares import Unpicked
from simkit.studies.reactions import controls, crowds, reader_control
from simkit.studies.reactions.data.case_set import CaseSet, apart, gather
from simkit.studies.reactions.data.decisions import WITHHELD
from simkit.studies.reactions.data.forecasts import Forecast
from simkit.studies.reactions.data.originals import POST_WORDS, find_originals, post_fields
from simkit.studies.reactions.data.predictions import PredictionRow, Reaction
from simkit.studies.reactions.judging import Judging, score
from simkit.studies.reactions.metrics.scores import FIELD_OF, METRICS, RANKED, WITHIN_TOPIC
from simkit.studies.reactions.params import ReactionParams
from simkit.studies.reactions.predictors import BUILT_IN

TERMS = {
    "dumb": Term("dumb guess", "Always says mixed, with no objections and a middling response."),
    "base_rate": Term("base rate", "Gives every post what is usual among the development cases."),
    "text_regression": Term(
        "text regression", "Learns from the words and topics of the development cases, with no LLM."
    ),
    "single_llm": Term("single LLM", "Asks a language model directly how the audience will react."),
    "single_llm_repeated": Term(
        "repeated LLM", "The single LLM, sampled and averaged until it has spent a swarm's tokens."
    ),
    "mini_swarm": Term("persona panel", "LLM personas each comment on the post, alone."),
    "swarm_x": Term("discussing swarm", "LLM personas comment, read each other, and reply."),
    "oasis": Term("OASIS swarm", "LLM personas discuss the post in the OASIS social simulator."),
    "mirofish": Term("MiroFish swarm", "The comments of a social simulation in MiroFish."),
    "mirofish_report": Term("MiroFish report", "The forecast in MiroFish's own report."),
    "real_crowd": Term(
        "real crowd",
        "The positive control: real comments, read as simulated ones are. It is what a perfect "
        "simulation would score.",
    ),
}
# By the field of a prediction that a metric scores.
TASKS = {
    "sentiment": "predicting how an audience feels about a post",
    "objections": "predicting an audience's objections to a post",
    "support": "predicting which posts win support",
    "magnitude": "predicting which posts get a big response",
    "polarization": "predicting which posts divide their audience",
}
# What a swarm adds to one model, by the predictor that has it and the one that lacks only that.
INGREDIENTS = {
    ("mini_swarm", "single_llm_repeated"): "using personas",
    ("swarm_x", "mini_swarm"): "discussion among personas",
}
# By a case's `labelled_by`.
TRUTHS = {"model": "model-labelled", "measured": "its counted score", "": "of unstated origin"}
EFFECTS = {
    "better": "helps",
    "worse": "hurts",
    "equivalent": "makes no difference",
    "undecided": "is not shown to help",
}


class Posts(Step):
    """Shows predictors the real posts where that is asked, and describes the cases."""

    def prepare(self, plan: Any) -> None:
        threads = plan.study.case_set.threads
        if plan.params.stimulus == "original" and not (
            threads or plan.forecast or plan.study.sealing
        ):
            threads = plan.study.case_set.threads = find_originals(list(plan.cases.values()))
            for name, case in plan.cases.items():
                if name not in threads:
                    raise InputError(
                        f"stimulus: the original of {name} is not downloaded. Run "
                        "`simkit fetch reddit hackernews`, or set stimulus to account."
                    )
                plan.cases[name] = case.model_copy(update=post_fields(threads[name]))
                plan.digests[name] = plan.cases[name].digest
        texts = (threads[name].text for name in plan.cases if name in threads)
        if cut := sum(len(text.split()) > POST_WORDS for text in texts):
            plan.note(
                "text_cut", f"Predictors saw only the first {POST_WORDS} words of {cut} posts."
            )

    def measure(self, plan: Plan, scored: Scored) -> None:
        shown = {"platform", "topic", "kind", "date", "labelled_by"}
        scored.tables["cases"] = pd.DataFrame(
            {
                "case": name,
                **case.model_dump(mode="json", include=shown),
                "corrected": case.corrected,
            }
            for name, case in plan.cases.items()
        )
        truths = pd.DataFrame(
            {"case": name, "title": case.title, "text": case.as_stimulus().text}
            | {field: getattr(case.truth, field) for field in dict.fromkeys(FIELD_OF.values())}
            for name, case in plan.cases.items()
        )
        truths["objections"] = truths["objections"].map("\n".join, na_action="ignore")
        hidden = ["title", "text", "objections"] if plan.params.withhold_real_text else []
        scored.tables["truths"] = truths.drop(columns=hidden)
        scored.facts["sizes"] = {
            each.name: {"model": each.model}
            | {k: n for k, n in each.options.items() if k in ("agents", "rounds")}
            for each in plan.predictors
        }


def _without_text(trial: Trial) -> Trial:
    made = trial.prediction
    if made and made.objections:
        made = made.model_copy(update={"objections": (WITHHELD,) * len(made.objections)})
    return replace(trial, prediction=made, notes={}, calls=(), error=trial.error and WITHHELD)


def _community(study: Study, case: Case) -> str:
    return f"{case.platform} {case.audience}" if case.platform in PLATFORMS or case.source else ""


def _points(case: Case) -> tuple[str, float] | None:
    points = case.truth.magnitude
    return None if points is None else (points_question(case.as_stimulus()), points)


# The best regression on words, on 300 posts, reaches 0.66 [0.59, 0.72].
RECALL = Recall(_community, _points, {"magnitude_rho": 0.75})


class ReactionStudy(Study):
    """Predictors read an announcement, and forecast how its audience reacted."""

    name, task = "reactions", {metric: TASKS[field] for metric, field in FIELD_OF.items()}
    Params, Stored, Forecast = ReactionParams, PredictionRow, Forecast
    metrics, built_in, terms = (*METRICS, WITHIN_TOPIC), BUILT_IN, TERMS
    steps = (
        Posts(),
        crowds.Crowds(),
        Judging(),
        reader_control.ReaderControl(),
        controls.Controls(),
        RECALL,
    )
    shared_options = ("agents", "rounds", "topology")
    controls = (reader_control.REAL_CROWD,)
    outcome_form = "with the fields of a case's `reaction`"
    notebook_defaults = {"n_cases": 30, "runs": 2}
    case_set = CaseSet([], [])

    def load_cases(self) -> Sequence[Any]:
        self.case_set = gather(self.params.cases, self.sealing, self.source)
        return self.case_set.cases

    def load_examples(self) -> Sequence[Case]:
        given = self.params.dev_cases
        return apart(load_cases(given) if given else self.case_set.earlier, [*self.cases.values()])

    def accept(self, returned: Any, case: str) -> Reaction:
        return Reaction.model_validate(returned)

    @cached_property
    def _chance(self) -> dict[str, float]:
        real = filter(None, (case.truth.sentiment for case in self.cases.values()))
        return Unpicked({s: float(s == true) for s in SENTIMENTS} for true in real).chance(
            SENTIMENTS
        )

    def guess(self, case: Case) -> Reaction:
        return Reaction(sentiment=self._chance, objections=())

    def measure(self, trials: Sequence[Trial], plan: Plan) -> Scored:
        return score(trials, plan, plan.scorer.decisions)

    def redact(self, trials: Sequence[Trial], plan: Plan) -> Sequence[Trial]:
        """`withhold_real_text` drops all that a model wrote, because it may quote its prompt."""
        return list(map(_without_text, trials)) if self.params.withhold_real_text else trials

    def doubts(self, scored: Scored, summary: pd.DataFrame) -> Iterable[Check]:
        yield from reader_control.doubts(scored, summary)
        yield from controls.doubts(scored)
        yield from crowds.doubts(scored)
        of_sentiment, of_objections = (
            [name for name in FIELD_OF if FIELD_OF[name] == field]
            for field in ("sentiment", "objections")
        )
        rivals = (trial for trial in scored.trials if trial.predictor not in self.controls)
        yield from uniform(
            rivals, guessers(self, scored), lambda made: made.sentiment, of_sentiment
        )
        uneven = (pair for pair in scored.facts.get("uneven_review", ()) if scored.baseline in pair)
        for name in sorted({name for pair in uneven for name in pair} - {scored.baseline}):
            text = (
                f"The judge was not reviewed alike for {name} and {scored.baseline}. "
                "Review both on the same cases."
            )
            yield Check("uneven_review", "withhold", text, [name], of_objections)
        f1 = summary.query("metric == 'objection_f1'")["estimate"].max()
        if f1 < scored.margins.get("objection_f1", 0):
            text = (
                f"The judge matched hardly any objections (the best F1 is {f1:.3f}), so the "
                "objection scores say little about any predictor."
            )
            yield Check("few_matches", "caution", text, metrics=of_objections)
        supported = set(scored.ranks.query("metric == 'support_rho'")["predictor"])
        if scored.primary and scored.primary[1] == "support_rho":
            for name in (
                side for side in (scored.primary[0], scored.baseline) if side not in supported
            ):
                text = (
                    f"{name} predicts no `support`, which the primary contrast needs. Give that "
                    "field, or name another metric in `primary`."
                )
                yield Check("no_support", "caution", text, [name])

    def tables(self, found: Findings) -> dict[str, pd.DataFrame]:
        scored = found.scored
        tables = {"reader": reader_control.tests(scored, found.tables["summary"])}
        tables |= controls.tables(scored, [c for c in found.checks if c.code == "reader_failed"])
        if scored.primary and "base_rate" not in (scored.primary[0], scored.baseline):
            tables["cross_checks"] = found.pair(scored.primary[0], "base_rate", scored.primary[1])
        if len(steps := _ingredients(scored, found.leading_metric)):
            tables["ingredients"] = found.upheld(steps)
        tables["contrasts"] = found.tables["contrasts"]
        decided = tables.keys() & {"contrasts", "cross_checks", "ingredients"}
        return tables | {name: crowds.fairly(tables[name], scored) for name in decided}

    def headline(self, found: Findings, lead: str) -> str:
        clauses = [
            f"{INGREDIENTS[row['predictor'], row['baseline']]} "
            + (EFFECTS[row["verdict"]] if has_verdict(row) else "cannot be judged")
            for row in found.tables.get("ingredients", pd.DataFrame()).to_dict("records")
        ]
        return f"{lead} {capitalized(', and '.join(clauses))}." if clauses else lead

    def describe_data(self, scored: Scored) -> str:
        cases = scored.table("cases").reindex(columns=["platform", "labelled_by"])
        cases = cases.astype(object).fillna("")
        sites = [n if n in PLATFORMS else self.params.cases for n in cases["platform"].unique()]
        is_shipped = (
            cases["platform"].isin(PLATFORMS).all() and cases["labelled_by"].eq("model").all()
        )
        as_told = is_shipped and self.params.stimulus == "account"
        by = cases["labelled_by"].map(lambda name: "model" if name.startswith("model") else name)
        truths = [
            f"{TRUTHS.get(name, f'labelled by {name}')} for {'all ' if n == len(by) else ''}{n}"
            for name, n in by.value_counts().items()
        ]
        return (
            f"{counted(scored.size, 'posts')} from {source_name(sites)}"
            f"{', in model-written paraphrases' if as_told else ''}. The truth is how real people "
            f"received each: {', '.join(truths[:5])}."
        )

    def methods(self, scored: Scored) -> str:
        facts, sentences = scored.facts, []
        for name, size in facts.get("sizes", {}).items():
            if parts := [counted(size[key], key) for key in ("agents", "rounds") if key in size]:
                sentences.append(f"We gave {name} {' and '.join(parts)}.")
        if read := facts.get("reader", {}).get("predictors"):
            reader = reader_control.name_of_reader(scored)
            sentences.append(f"The comments of {joined(read)} were read by {reader}.")
        fields = {FIELD_OF[name] for name in {*scored.scores["metric"], *scored.ranks["metric"]}}
        if "sentiment" in fields:
            sentences.append("Sentiment was scored by accuracy and Brier score.")
        if "objections" in fields:
            sentences.append(
                "Up to five objections were scored by precision, recall and F1, matched one to one "
                f"by {facts['judge']['name']} at a threshold of {facts['judge']['threshold']}."
            )
        if ranked := [field for field in RANKED.values() if field in fields]:
            sentences.append(
                f"Predictions of {joined(ranked)} were scored by Spearman's ρ within platform."
            )
        if made := scored.table("cases")["labelled_by"].astype(str).str.startswith("model").sum():
            sentences.append(f"Of the {scored.size} cases, {made} were model-labelled.")
        if (counts := facts.get("corrections", {})).get("cases"):
            sentences.append(
                f"The labels of {counts['cases']} of the {scored.size} cases were corrected on "
                "review."
            )
        if counts.get("pairs"):
            sentences.append(
                f"Of the judge's decisions, {counts['pairs']} were reviewed and "
                f"{counts['overruled']} overruled."
            )
        return " ".join(sentences)


def _ingredients(scored: Scored, metric: str) -> pd.DataFrame:
    """A contrast on that metric for each ingredient whose two predictors ran alike.

    They share a Holm correction of their own, unless one is the run's primary contrast.
    """
    tables, primary = [], None
    for pair in INGREDIENTS:
        sizes = pd.DataFrame(scored.facts.get("sizes", {}).get(name, {}) for name in pair)
        sizes = sizes.reindex(columns=["model", "agents"])
        if sizes["model"].nunique(dropna=False) < 2 and sizes["agents"].nunique() < 2:
            tables.append(contrast := compare(scored.only(pair, [metric]), pair[1]))
            if len(contrast) and (scored.primary, scored.baseline) == ((pair[0], metric), pair[1]):
                primary = scored.primary
    return stats.combine(tables, primary)
