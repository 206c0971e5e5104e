"""How far model-made labels agree with a person's corrections, or with other labels."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from simkit import stats
from simkit.io.case_records import Case, Truth
from simkit.io.cases import load_cases
from simkit.report.sentences import with_interval
from simkit.studies.reactions.metrics.judges import Judge, NLIJudge, match
from simkit.studies.reactions.metrics.scores import objection_scores

FEWEST = 20
MEASURES = {
    "sentiment_accuracy": "the share with the same sentiment",
    "commonest_sentiment": "the share that the commonest sentiment alone would get right",
    "support_error": "the mean absolute error of the share in favour",
    "support_rho": "Spearman's ρ of the share in favour",
    "objection_f1": "the F1 of the objections",
}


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
    found = [rows[name] for name in MEASURES if name in rows and pd.notna(rows[name]["estimate"])]
    return pd.DataFrame(found, columns=["metric", "estimate", "low", "high", "n"])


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
    count = sum(case.corrected for case in cases)
    return [f"A user corrected the labels of {count} of the {len(cases)} cases."] * bool(count)


def trust_notes(cases: Sequence[Case], judge: Judge | None = None) -> list[str]:
    """What the corrected cases say of the other model-labelled ones, if any were corrected."""
    labelled = [case for case in cases if case.labelled_by.startswith("model")]
    corrections = {case.id: case.correction for case in labelled if case.correction}
    notes = []
    if lines := agreement_lines(label_agreement(labelled, judge=judge)):
        count = sum(each.was is not None for each in corrections.values())
        notes.append(
            f"{count} of {len(labelled)} model-labelled cases were reviewed. Between the model's "
            f"labels and the reviewer's, with 95% confidence intervals, {'; '.join(lines)}. "
            "Expect the same of the rest only if these were picked at random, and saved even "
            "where the model was right."
            + f" Review {FEWEST} or more before you rely on it."
            * (count < FEWEST)
        )
    if lost := [name for name, each in corrections.items() if each.was is None]:
        notes.append(
            f"{len(lost)} corrected cases, such as {lost[0]}, do not keep the model's labels under "
            "`correction.was`, and so say nothing of the rest."
        )
    return notes
