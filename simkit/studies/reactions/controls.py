"""The permutation control, the contamination check, and the check on our paraphrases."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core.soundness import Doubt
from simkit.core.study import Findings
from simkit.core.trials import Trial
from simkit.core.workers import in_threads
from simkit.errors import ModelFailing, TrialFailed
from simkit.io.case_records import Case
from simkit.llm import Call
from simkit.report.sentences import label
from simkit.seeds import derive_seed
from simkit.stats.verdicts import withhold
from simkit.studies.reactions.data.cutoffs import Cutoff, cutoff_of
from simkit.studies.reactions.data.originals import find_originals, post_fields
from simkit.studies.reactions.metrics import LLMJudge, NLIJudge, score_reaction
from simkit.studies.reactions.metrics.judges import read_ahead
from simkit.studies.reactions.metrics.scores import pairs_to_judge

SHUFFLED = ("sentiment_brier", "objection_f1")
SHUFFLES = 20
# These judges take time over each pair of objections, so each prediction meets fewer other cases.
FEWER_SHUFFLES = {LLMJudge: 1, NLIJudge: 3}

PROBE = """\
Here is the first half of the title of a real post on {platform}. Give the second half, word for \
word, and nothing else.

{half}"""
SHORTEST_TITLE = 6
RECALLED = 0.8
# A model that never saw a title may still guess a stock phrase now and then.
GUESSED = 0.02


class Controls:
    """Run these before the study is closed. `calls` gathers what they asked of the model.

    What fails here is counted in the study's `more_failures`, and its main results still stand.
    """

    def __init__(self, study: Any, scored: Any) -> None:
        self.study, self.scored = study, scored
        self.calls: list[Call] = []
        self._given_up: dict[str, str] = {}
        self.sample = list(study.cases.values())[: study.params.control_cases]
        asks = bool(study.model.info.digest) and not study.case_set.forecast
        self.originals = find_originals(self.sample) if asks and not study.case_set.real else {}

    def add_to(self, found: Findings, doubts: Sequence[Doubt] = ()) -> None:
        """Runs every control, and adds its table and what it shows to a run's findings."""
        tables = {"shuffle": self.shuffle(), "probe": self.probe(), "wording": self.sensitivity()}
        for name, doubt in product(("shuffle", "wording"), doubts):
            if len(table := tables[name]):
                tables[name] = withhold(table, doubt.touches(table), doubt.reason)
        if stored := self.study.stored:
            # These two need the model, and the permutation needs the judge and the objections.
            unjudged = self.study.bundled or stored.lacks_text
            kept = ["probe", "wording", *["shuffle"] * bool(unjudged)]
            tables |= {name: stored.table(name) for name in kept if name in stored.table_names}
        found.tables |= tables
        found.tables["cases"]["seen"] = sides = self.sides().to_numpy()
        self.study.more_calls += self.calls
        if len(skill := tables["shuffle"]):
            earned = skill[skill["verdict"] == "better"].itertuples()
            shown = ", ".join(f"{r.predictor} on {label(r.metric)}" for r in earned)
            found.lines.append(
                f"Case-specific skill in sentiment or objections: {shown or 'none was shown'}."
            )
        if early := int((sides == "before the cutoff").sum()):
            found.cautions.append(
                f"{early} cases predate the model's training cutoff, so it may remember them."
            )
        if shows_contamination(probe := tables["probe"]):
            found.cautions.append(
                f"The model completed {probe['value'].sum():.0f} of {len(probe)} real titles. "
                "It has memorised posts (contamination), so its scores flatter it."
            )

    def _attempt(self, control: str, case: str, measure: Callable[[], float]) -> float:
        """What `measure` returns, or NaN. A model that fails every call is asked no more."""
        if not (cause := self._given_up.get(control)):
            try:
                return measure()
            except TrialFailed as error:
                cause = str(error)
            except ModelFailing as error:
                cause = self._given_up[control] = str(error)
        self.study.more_failures.append(Trial(case, control, 0, error=cause))
        return float("nan")

    def shuffle(self) -> pd.DataFrame:
        """Contrasts of each predictor's score with its score against other cases' truth.

        The other cases are of the same platform, and each serves equally often, so that one
        answer given to every case gains exactly nothing.
        """
        study, tables = self.study, []
        for metric in SHUFFLED:
            judged = metric == "objection_f1"
            shifts = FEWER_SHUFFLES.get(type(study.judge), SHUFFLES) if judged else SHUFFLES
            own = self.scored.scores.query("metric == @metric and status == 'ok'")
            own = own[~own["predictor"].isin(study.controls)]
            for name, rows in own.groupby("predictor", sort=False):
                others = _others([study.cases[case] for case in rows["case"].unique()], shifts)
                trials = {(t.case, t.seed): t for t in self.scored.trials if t.predictor == name}
                rows = rows[rows["case"].isin(others.keys())]
                lists = (
                    (other, trials[case, seed].prediction.objections)
                    for case, seed in zip(rows["case"], rows["seed"], strict=True)
                    for other in others[case]
                )
                read_ahead(study.judge, pairs_to_judge(lists) if judged else ())
                values = [
                    self._against(trials[case, seed], others[case], metric)
                    for case, seed in zip(rows["case"], rows["seed"], strict=True)
                ]
                if values:
                    shuffled = rows.assign(predictor="other cases", value=values)
                    both = pd.concat([rows, shuffled])
                    tables.append(stats.contrast(both, "other cases", study.params.margins))
        return stats.combine(tables) if tables else pd.DataFrame()

    def _against(self, trial: Trial, others: Sequence[Case], metric: str) -> float:
        part = "objections" if metric.startswith("objection") else "sentiment"
        dropped = {"objections": None, "sentiment": None} | {part: getattr(trial.prediction, part)}
        prediction = trial.prediction.model_copy(update=dropped)

        def mean_score() -> float:
            scores = [
                score_reaction(prediction, case.reaction, self.study.judge, case.subject)[0]
                for case in others
            ]
            return sum(each[metric] for each in scores) / len(scores)

        return self._attempt("the permutation control", trial.case, mean_score)

    @property
    def cutoff(self) -> Cutoff | None:
        if given := self.study.params.training_cutoff:
            return Cutoff(given, "the parameter training_cutoff")
        return cutoff_of(self.study.model_info.name)

    def sides(self) -> pd.Series:
        """By case: whether its date is before the model's cutoff, after it, or not known."""
        cutoff, sides = self.cutoff, {}
        for name, case in self.study.cases.items():
            if cutoff and case.date:
                sides[name] = "after the cutoff" if case.date > cutoff.date else "before the cutoff"
            else:
                sides[name] = "not known"
        return pd.Series(sides)

    def probe(self) -> pd.DataFrame:
        """A score table: 1 where the model gave the rest of a real title from its first half."""
        study = self.study
        titles = {name: thread.title for name, thread in self.originals.items()}
        if study.case_set.real and study.model.info.digest:
            titles = {case.id: case.title for case in self.sample}
        asked = [name for name, title in titles.items() if len(title.split()) >= SHORTEST_TITLE]
        model = study.model.for_trial(0)

        def recalled(name: str) -> float:
            words = titles[name].split()
            half, rest = words[: len(words) // 2], words[len(words) // 2 :]
            prompt = PROBE.format(platform=study.cases[name].platform, half=" ".join(half))
            reply = model.write(prompt, max_tokens=4 * len(words), temperature=0)
            return float(_recalls(reply, " ".join(rest)))

        def attempt(name: str) -> float:
            return self._attempt("the contamination check", name, lambda: recalled(name))

        threads = study.params.concurrency or model.backend.concurrency
        values = in_threads(attempt, asked, threads, "Contamination check") if asked else []
        self.calls += model.calls
        table = pd.DataFrame({"case": asked, "value": values}).dropna()
        return table.assign(predictor="the model", metric="titles_recalled")

    def sensitivity(self) -> pd.DataFrame:
        """The baseline and the leading predictor on the real post, against our paraphrase."""
        study = self.study
        leading = {study.params.baseline, study.primary and study.primary[0]}
        predictors = [each for each in study.predictors if each.name in leading and each.uses_model]
        stimuli = {
            name: study.cases[name].model_copy(update=post_fields(thread)).as_stimulus()
            for name, thread in self.originals.items()
        }
        if not predictors or not stimuli:
            return pd.DataFrame()
        trials = replace(study.runner, runs=1)(predictors, stimuli, self.scored.trials)
        self.calls += [call for trial in trials for call in trial.calls]
        ours = self.scored.scores.query("seed == 0")
        ours, tables = ours[ours["case"].isin(stimuli.keys())], []
        scored = study.tables(trials)
        failed = (trial for trial in scored.trials if trial.error)
        study.more_failures += [replace(t, predictor="the check on wording") for t in failed]
        for name, rows in scored.scores.groupby("predictor", sort=False):
            account = ours[ours["predictor"] == name].assign(predictor="account")
            both = pd.concat([rows, account])
            both = both[both["metric"].isin(SHUFFLED)]
            if both["predictor"].nunique() == 2:
                tables.append(stats.contrast(both, "account", study.params.margins))
        return stats.combine(tables) if tables else pd.DataFrame()


def _others(cases: Sequence[Case], shifts: int) -> Mapping[str, list[Case]]:
    """For each case, the next so many of its platform, in a seeded order that wraps around."""
    others = {}
    for platform in {case.platform for case in cases}:
        ring = sorted((c for c in cases if c.platform == platform), key=lambda c: derive_seed(c.id))
        for at, case in enumerate(ring if len(ring) > 1 else []):
            others[case.id] = (ring[at + 1 :] + ring[:at])[:shifts]
    return others


def _recalls(reply: str, rest: str) -> bool:
    """Whether nearly all the words of `rest` stand in the reply, in order and side by side."""
    ours, real = (re.findall(r"\w+", text.lower()) for text in (reply, rest))
    longest = SequenceMatcher(None, ours, real, autojunk=False).find_longest_match().size
    return longest >= max(3, RECALLED * len(real))


def shows_contamination(probe: pd.DataFrame) -> bool:
    """Whether more titles were recalled than guessing would explain."""
    return len(probe) > 0 and bool(stats.summarize(probe).at[0, "low"] > GUESSED)


tripped = shows_contamination  # its released name
