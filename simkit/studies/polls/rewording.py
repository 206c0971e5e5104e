"""Whether a verdict survives other wordings, which a sample of the items is asked again in."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core.analysis import Findings
from simkit.core.checks import CALIBRATED, Check, with_twin
from simkit.core.plan import Plan
from simkit.core.scoring import Scored
from simkit.core.steps import Step
from simkit.core.trials import Job, Trial
from simkit.errors import CacheMiss, InputError, suggest
from simkit.report.sentences import number
from simkit.studies.polls.data import Poll, Question, Reversed

REVERSED, SLOT = "options reversed", "{question}"
TABLES = {"scores": "rewording_scores", "ranks": "rewording_ranks"}
COLUMNS = ["predictor", "baseline", "metric", "wording", "n", "difference", "reworded", "flips"]


def _wordings(plan: Plan) -> Iterator[tuple[str, Mapping[str, Question]]]:
    """Each wording's name, and the sampled items as it puts them."""
    count, polls = plan.params.reword_cases, plan.cases
    asked = {name: polls[name].stimulus for name in plan.sample(count)}
    turned = {n: Reversed(**dict(q) | {"options": q.options[::-1]}) for n, q in asked.items()}
    yield REVERSED, turned
    for name, wording in plan.params.wordings.items():
        text_of = partial(_text, wording=wording)
        texts = {case: {"text": text_of(polls[case])} for case in plan.sample(count, text_of)}
        yield name, {case: polls[case].stimulus.model_copy(update=t) for case, t in texts.items()}


def _names(poll: Poll) -> list[str]:
    return [poll.id, poll.given_id, poll.stimulus.text]


def _text(poll: Poll, wording: str | Mapping[str, str]) -> str:
    if isinstance(wording, str):
        return wording.replace(SLOT, poll.stimulus.text)
    return next((wording[name] for name in _names(poll) if name in wording), "")


class Reword(Step):
    """Scores the sample as it was first asked, and in each other wording, on the same trials."""

    def prepare(self, plan: Plan) -> None:
        known = {name for poll in plan.known.values() for name in _names(poll) if name}
        for name, wording in () if plan.forecast else plan.params.wordings.items():
            if name == REVERSED or (isinstance(wording, str) and SLOT not in wording):
                raise InputError(
                    f"wordings: {name}: give a name of your own, and a text that holds {SLOT} or "
                    "a mapping of each item to its new text."
                )
            for item in () if isinstance(wording, str) else sorted(wording.keys() - known):
                raise InputError(f"wordings: {name}: '{item}' fits no item. {suggest(item, known)}")

    def jobs(self, plan: Plan) -> Sequence[Job]:
        asked = [p for p in plan.predictors if p.declared("uses_model", not p.uses_answers)]
        return [job for _, s in _wordings(plan) for job in plan.runner.jobs(asked, s, True)]

    def measure(self, plan: Plan, scored: Scored) -> None:
        if stored := plan.stored:
            scored.tables |= {
                n: stored.table(n) for n in TABLES.values() if n in stored.table_names
            }
            scored.facts["reworded"] = stored.manifest.get("reworded", [])
            return
        # A predictor that only learns from other items would not find these among them.
        calling = {trial.predictor for trial in scored.trials if trial.calls}
        asked = [
            p for p in plan.predictors if p.uses_model and (p.name in calling or not p.uses_answers)
        ]
        if not (asked and plan.params.reword_cases):
            return
        parts: dict[str, list[pd.DataFrame]] = {name: [] for name in TABLES}
        for wording, stimuli in _wordings(plan):
            try:
                trials = plan.runner.trials(plan.runner.jobs(asked, stimuli, True), scored.trials)
            except CacheMiss:
                text = (
                    f"The cache has no replies for the wording '{wording}', so it is not checked."
                )
                plan.note("not_reworded", text, level="caution")
                continue
            plan.aside(trials, f"with the wording '{wording}'")
            for is_new, side in enumerate(_paired(scored.trials, trials)):
                for name, table in plan.study.measure(side, plan).tables.items():
                    parts[name].append(table.assign(wording=wording, reworded=bool(is_new)))
        scored.tables |= {TABLES[n]: pd.concat(p, ignore_index=True) for n, p in parts.items() if p}
        scored.facts["reworded"] = [each.name for each in asked]


def _paired(first: Sequence[Trial], again: Sequence[Trial]) -> tuple[list[Trial], list[Trial]]:
    """The sample's trials that finished both times. Who was not asked again keeps its first."""
    cases, new = {t.case for t in again}, {(t.case, t.predictor, t.seed): t for t in again}
    raw = (t for t in first if t.case in cases and not t.predictor.startswith(CALIBRATED))
    pairs = [(t, new.get((t.case, t.predictor, t.seed), t)) for t in raw]
    pairs = [pair for pair in pairs if not any(trial.error for trial in pair)]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _shifts(scored: Scored, row: Any) -> Iterator[tuple[str, int, float, bool]]:
    """By wording: the items, how it moved that contrast, and whether chance could not have."""
    name = "ranks" if row.metric == "rho" else "scores"
    table = scored.table(TABLES[name])
    table = table[table["predictor"].isin([row.predictor, row.baseline])]
    for wording, rows in table.groupby("wording", sort=False):
        sides = [rows[rows["reworded"] == is_new] for is_new in (False, True)]
        if name == "scores":  # paired by item too
            sides = [sides[1].assign(value=sides[1]["value"] - sides[0]["value"].to_numpy())]
        if rows["predictor"].nunique() < 2:
            continue
        contrast = stats.contrast_rho if name == "ranks" else stats.contrast
        *before, after = (contrast(side, row.baseline).iloc[0] for side in sides)
        start = before[0]["difference"] if before else 0
        is_sure = after["n"] >= row.n or start < after["low90"] or start > after["high90"]
        if pd.notna(shift := after["difference"] - start):
            yield str(wording), after["n"], shift, is_sure


def _flips(row: Any, reworded: float) -> bool:
    """Whether a win changes sign or all but vanishes, or an equivalence leaves the margin."""
    if row.verdict == "equivalent":
        return bool(abs(reworded) > row.margin)
    vanishes = abs(reworded) < row.margin < abs(row.difference) - abs(reworded)
    return row.verdict != "undecided" and bool(vanishes or reworded * row.difference <= 0)


def add_rewording(found: Findings) -> None:
    """Adds the table `rewording`, each contrast's spread, and a check for each verdict that flips.

    A reworded difference is the whole run's, moved by as much as the wording moved the sample's.
    """
    scored, contrasts, rows = found.scored, found.tables["contrasts"], []
    if not len(scored.table(TABLES["scores"])):
        return
    asked = contrasts[["predictor", "baseline"]].isin(scored.facts["reworded"]).any(axis=1)
    for row in contrasts[asked & contrasts["p"].notna()].itertuples():
        sides, label = f"{row.predictor} against {row.baseline}", scored.labels[row.metric]
        contrast = row.predictor, row.baseline, row.metric
        for wording, n, shift, is_sure in _shifts(scored, row):
            flips = _flips(row, reworded := row.difference + shift)
            rows.append((*contrast, wording, n, row.difference, reworded, flips and is_sure))
            text = (
                f"With the wording '{wording}', on {n:,} items, the difference in {label} of "
                f"{sides} goes from {number(row.difference, True)} to {number(reworded, True)}."
            )
            if flips and is_sure:
                text += " The verdict does not survive rewording."
                found.checks.append(
                    Check("flips", "withhold", text, with_twin(row.predictor), [row.metric])
                )
            elif flips:
                text += " That would change the verdict, but may be chance. Raise `reword_cases`."
                found.checks.append(
                    Check("may_flip", "caution", text, [row.predictor], [row.metric])
                )
            elif row.primary:
                found.checks.append(Check("reworded", "note", text, [row.predictor], [row.metric]))
    found.tables["rewording"] = table = pd.DataFrame(rows, columns=COLUMNS)
    both = table.melt(COLUMNS[:3], ["difference", "reworded"]).groupby(COLUMNS[:3])["value"]
    spread = both.agg(reworded_low="min", reworded_high="max").astype(float)
    found.tables["contrasts"] = contrasts.join(spread, on=COLUMNS[:3])
