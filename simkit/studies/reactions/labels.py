"""The cases' labels: correcting them, how far they agree with others, and the scores they allow."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from simkit import stats
from simkit.errors import InputError
from simkit.io.case_records import (
    CASE_FORMAT,
    MAX_OBJECTIONS,
    SENTIMENTS,
    Case,
    Correction,
    Stances,
    Truth,
)
from simkit.io.cases import load_cases, read_case
from simkit.io.files import parse_yaml, read_text, write_text
from simkit.io.tables import objections_in, read_table
from simkit.io.values import numbers
from simkit.report.sentences import with_interval
from simkit.studies.reactions.metrics.judges import Judge, NLIJudge, match
from simkit.studies.reactions.metrics.scores import RANKED, objection_scores

_BLOCK = re.compile(r"^(reaction|correction):.*\n?(?:(?:[ \t].*)?\n|[ \t].*\Z)*", re.I | re.M)
_FORMAT_LINE = re.compile(r"^format:.*\n", re.I | re.M)

FEWEST = 20
MEASURES = {
    "sentiment_accuracy": "the share with the same sentiment",
    "commonest_sentiment": "the share that the commonest sentiment alone would get right",
    "support_error": "the mean absolute error of the share in favour",
    "support_rho": "Spearman's ρ of the share in favour",
    "objection_f1": "the F1 of the objections",
}

RESAMPLES = 500
SECOND_LABELS = "second_labels.csv"


def correct_case(path: Path, seen: Case, reaction: Mapping[str, Any], by: str, note: str) -> Case:
    """Replaces the file's `reaction`, and keeps the first one and every review under `correction`.

    A `reaction` that is unchanged is recorded as a review, and does not make the case `corrected`.
    It refuses if the file has changed since it was `seen`. Its other lines stay as they are.
    """
    if read_case(path) != seen:
        raise InputError(f"{path}: it was changed after you opened it. Open the case again.")
    review = {"by": by, "date": dt.date.today(), "note": note, "was": seen.reaction}
    text = _BLOCK.sub("", read_text(path))
    if last := seen.correction:
        earlier = last.model_dump(include={"by", "date", "note"}) | {"reaction": seen.reaction}
        # Where an earlier correction lost the first labels, later ones must not pass for them.
        review |= {"was": last.was, "earlier": [*(last.earlier or ()), earlier]}
        text = f"format: {CASE_FORMAT}\n{_FORMAT_LINE.sub('', text)}"
    changes: dict[str, Any] = {
        "reaction": _checked(reaction, seen.reaction, path),
        "correction": Correction.parse(review, f"{path}: correction"),
    }
    case = seen.model_copy(update=changes | {"format": CASE_FORMAT if last else seen.format})
    fields = case.model_dump(mode="json", by_alias=True, exclude_none=True)

    def dumped(names: Any) -> str:
        kept = {name: fields[name] for name in names}
        return yaml.safe_dump(kept, sort_keys=False, allow_unicode=True, width=100)

    text = text.rstrip("\n") + "\n" + dumped(changes)
    try:
        intact = Case.parse({"id": seen.id} | parse_yaml(text, str(path)), path) == case
    except (InputError, TypeError):
        intact = False
    # A file in another layout, such as one line of JSON, is written afresh.
    write_text(path, text if intact else dumped(fields))
    return case


def _checked(reaction: Mapping[str, Any], before: Truth, path: Path) -> Truth:
    if (count := len(reaction.get("objections") or ())) > MAX_OBJECTIONS:
        raise InputError(
            f"{path}: objections: there are {count}, and a case holds at most {MAX_OBJECTIONS}. "
            f"Keep the {MAX_OBJECTIONS} that were raised most."
        )
    truth = Truth.parse(reaction, f"{path}: reaction")
    if truth.stances == Stances() != before.stances:
        raise InputError(
            f"{path}: stances: all three counts are 0, which gives no sentiment. Count at least "
            "one comment as for, against or neutral."
        )
    return truth


def label_agreement(
    cases: str | Path | Sequence[Case],
    reference: str | Path | Sequence[Case] | None = None,
    judge: Judge | None = None,
) -> pd.DataFrame:
    """How well the first labels of the corrected cases agree with their corrections.

    Args:
        cases: Cases, or their path. Those with a `correction.was` are the sample.
        reference: Other labels of the same cases, to compare with in place of the corrections.
        judge: What matches objections. The default is that of the reaction study.

    Returns:
        A row for each `metric` of `MEASURES` that can be computed, with its `estimate`, the `low`
        and `high` of a 95% confidence interval, and its `n` cases.

    Example:
        >>> simkit.label_agreement("my_cases")  # doctest: +SKIP
    """
    drafts = _loaded(cases)
    if reference is None:
        right = {case.id: case for case in drafts}
        first = {c.id: c.correction.was for c in drafts if c.correction and c.correction.was}
    else:
        right = {case.id: case for case in _loaded(reference)}
        first = {case.id: case.reaction for case in drafts if case.id in right}
    pairs = [(right[name], labels) for name, labels in first.items()]
    scores = pd.DataFrame(
        [*_label_scores(pairs), *_objection_scores(pairs, judge)],
        columns=["case", "metric", "value"],
    ).assign(predictor="labels")
    ranked = pd.DataFrame(
        [(case.id, labels.support, case.truth.support) for case, labels in pairs],
        columns=["case", "predicted", "true"],
    ).assign(predictor="labels", metric="support_rho")
    parts = [stats.summarize(scores, dict.fromkeys(MEASURES, (0, 1)))] if len(scores) else []
    parts += [stats.summarize_rho(ranked.dropna())] if len(ranked.dropna()) else []
    rows = {row["metric"]: row for part in parts for row in part.to_dict("records")}
    known = [rows[name] for name in MEASURES if name in rows and pd.notna(rows[name]["estimate"])]
    return pd.DataFrame(known, columns=["metric", "estimate", "low", "high", "n"])


def _loaded(cases: str | Path | Sequence[Case]) -> Sequence[Case]:
    return load_cases(cases) if isinstance(cases, str | Path) else cases


def _label_scores(pairs: Sequence[tuple[Case, Truth]]) -> list[tuple[str, str, float]]:
    rows = []
    both = [(case, labels) for case, labels in pairs if labels.sentiment and case.truth.sentiment]
    usual = pd.Series([case.truth.sentiment for case, _ in both]).mode().get(0)
    for case, labels in both:
        truth = case.truth
        rows.append((case.id, "sentiment_accuracy", float(labels.sentiment == truth.sentiment)))
        rows.append((case.id, "commonest_sentiment", float(usual == truth.sentiment)))
        if labels.support is not None and truth.support is not None:
            rows.append((case.id, "support_error", abs(labels.support - truth.support)))
    return rows


def _objection_scores(
    pairs: Sequence[tuple[Case, Truth]], judge: Judge | None
) -> list[tuple[str, str, float]]:
    """An objection that was kept word for word matches without the judge."""
    rows = []
    for case, labels in pairs:
        if (ours := labels.objections) is None or (true := case.truth.objections) is None:
            continue
        matched = len(kept := set(ours) & set(true))
        drafted, written = ([text for text in side if text not in kept] for side in (ours, true))
        if drafted and written:
            judge = judge or NLIJudge()
            matched += len(match(drafted, written, judge, case.subject))
        f1 = objection_scores(matched, len(ours), len(true))["objection_f1"]
        rows.append((case.id, "objection_f1", f1))
    return rows


def agreement_lines(table: pd.DataFrame) -> list[str]:
    """Each row of `label_agreement` in words."""
    return [
        f"{MEASURES[row.metric]} is {with_interval(row.estimate, row.low, row.high)} (n = {row.n})"
        for row in table.itertuples()
    ]


def correction_notes(cases: Sequence[Case]) -> list[str]:
    """How many of the cases have corrected labels, if any has."""
    if count := sum(case.corrected for case in cases):
        return [f"A user corrected the labels of {count} of the {len(cases)} cases."]
    return []


def trust_notes(cases: Sequence[Case], judge: Judge | None = None) -> list[str]:
    """What the corrected cases say of the other model-labelled ones, if any were corrected."""
    labelled = [case for case in cases if case.labelled_by.startswith("model")]
    corrections = {case.id: case.correction for case in labelled if case.correction}
    notes = []
    if lines := agreement_lines(label_agreement(labelled, judge=judge)):
        count = sum(review.was is not None for review in corrections.values())
        notes.append(
            f"{count} of {len(labelled)} model-labelled cases were reviewed. Between the model's "
            f"labels and the reviewer's, with 95% confidence intervals, {'; '.join(lines)}. "
            "Expect the same of the rest only if these were picked at random, and saved even "
            "where the model was right."
        )
        if count < FEWEST:
            notes[-1] += f" Review {FEWEST} or more before you rely on it."
    if lost := [name for name, review in corrections.items() if review.was is None]:
        notes.append(
            f"{len(lost)} corrected cases, such as {lost[0]}, do not keep the model's labels under "
            "`correction.was`, and so say nothing of the rest."
        )
    return notes


def ceilings(cases: Sequence[Case]) -> dict[str, float]:
    """What a predictor would score that knew each case's true shares of for, against and neutral.

    The shares seen stand in for the true ones, and the comments are drawn again from them. A few
    unanimous comments then look certain, so the real ceilings are somewhat worse than these.
    """
    rng, probabilities = np.random.default_rng(0), []
    rows: dict[str, list] = {"support_rho": [], "polarization_rho": []}
    for case in cases:
        if (seen := case.reaction.stances) and (size := seen.for_ + seen.against + seen.neutral):
            shares = np.array([seen.for_, seen.against, seen.neutral]) / size
            kinds, drawn = np.unique(rng.multinomial(size, shares, RESAMPLES), False, True, axis=0)
            again = [Stances(for_=pro, against=con) for pro, con, _ in kinds.tolist()]
            labels = np.array([stances.sentiment for stances in again])[drawn]
            probabilities.append([np.mean(labels == label) for label in SENTIMENTS])
            if seen.polarization is not None:
                for metric, draws in rows.items():
                    values = np.array([getattr(e, RANKED[metric]) for e in again], float)[drawn]
                    draws.append([case.platform, np.nanmean(values), *values])
    if not probabilities:
        return {}
    best = {
        "sentiment_accuracy": float(np.max(probabilities, axis=1).mean()),
        "sentiment_brier": float((1 - np.square(probabilities).sum(axis=1)).mean()),
    }
    for metric, draws in rows.items():
        parts = (
            [part.drop(columns=0) for _, part in pd.DataFrame(draws).groupby(0)] if draws else []
        )
        if parts := [part for part in parts if len(part) >= 3 and part[1].nunique() > 1]:
            rhos = [_mean_rho(part[1], part.drop(columns=1)) for part in parts]
            best[metric] = float(np.average(rhos, weights=list(map(len, parts))))
    return best


def _mean_rho(expected: pd.Series, drawn: pd.DataFrame) -> float:
    """The mean Spearman's ρ of `expected` with each column, over the rows that the column has."""
    beside = pd.DataFrame(dict.fromkeys(drawn, expected)).where(drawn.notna())
    return drawn.rank().corrwith(beside.rank()).mean()


def ceiling_table(cases: Sequence[Case], second: Mapping[str, Truth], judge: Judge) -> pd.DataFrame:
    """Columns `metric`, `ceiling` and `method`: the best score that these cases' labels allow."""
    knowing = "knowing each case's true shares of for, against and neutral"
    rows = [(metric, best, knowing) for metric, best in ceilings(cases).items()]
    relabelled = pd.DataFrame(_second_scores(c, second.get(c.id), judge) for c in cases)
    for metric, best in relabelled.mean().items():
        rows.append((str(metric), best, "a second labeller who read the real comments"))
    if any(case.truth.magnitude is not None for case in cases):
        rows.append(("magnitude_rho", 1.0, "the score is counted, and its luck cannot be measured"))
    return pd.DataFrame(rows, columns=["metric", "ceiling", "method"])


def second_labels(folder: Path) -> dict[str, Truth]:
    """The table beside the cases, if any: case, for, against, neutral and objections."""
    if not (path := folder / SECOND_LABELS).is_file():
        return {}
    sides = ["for", "against", "neutral"]
    table = read_table(path, ["case", *sides])
    counts = pd.DataFrame({side: numbers(table[side], path) for side in sides})
    labels = {}
    for line, cells in table.iterrows():
        fields = {"stances": counts.loc[line].to_dict(), "objections": objections_in(cells)}
        labels[cells["case"]] = Truth.parse(fields, f"{path}: line {line}")
    return labels


def _second_scores(case: Case, second: Truth | None, judge: Judge) -> dict[str, float]:
    """What the second labelling's objections score against the first's."""
    if not second or second.objections is None or (true := case.truth.objections) is None:
        return {}
    pairs = match(second.objections, true, judge, case.subject)
    return objection_scores(len(pairs), len(second.objections), len(true))
