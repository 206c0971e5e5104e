"""How good the labels are: the best score that they allow, and how two labellers agree."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from simkit.io.case_records import SENTIMENTS, Case, Stances, Truth
from simkit.io.tables import objections_in, read_table
from simkit.io.values import numbers
from simkit.studies.reactions.metrics.judges import Judge, match
from simkit.studies.reactions.metrics.scores import RANKED, objection_scores

RESAMPLES = 500
SECOND_LABELS = "second_labels.csv"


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
            labels = np.array([each.sentiment for each in again])[drawn]
            probabilities.append([np.mean(labels == label) for label in SENTIMENTS])
            if seen.polarization is not None:
                for metric, own in rows.items():
                    values = np.array([getattr(e, RANKED[metric]) for e in again], float)[drawn]
                    own.append([case.platform, np.nanmean(values), *values])
    if not probabilities:
        return {}
    found = {
        "sentiment_accuracy": float(np.max(probabilities, axis=1).mean()),
        "sentiment_brier": float((1 - np.square(probabilities).sum(axis=1)).mean()),
    }
    for metric, own in rows.items():
        parts = [part.drop(columns=0) for _, part in pd.DataFrame(own).groupby(0)] if own else []
        if parts := [part for part in parts if len(part) >= 3 and part[1].nunique() > 1]:
            rhos = [part.drop(columns=1).apply(part[1].corr, method=_rho).mean() for part in parts]
            found[metric] = float(np.average(rhos, weights=list(map(len, parts))))
    return found


def _rho(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's ρ, or NaN with no warning where a side is constant."""
    return spearman(first, second) if np.ptp(first) and np.ptp(second) else np.nan


def ceiling_table(cases: Sequence[Case], second: Mapping[str, Truth], judge: Judge) -> pd.DataFrame:
    """Columns `metric`, `ceiling` and `method`: the best score that these cases' labels allow."""
    knowing = "knowing each case's true shares of for, against and neutral"
    rows = [(metric, best, knowing) for metric, best in ceilings(cases).items()]
    relabelled = pd.DataFrame(_objection_scores(c, second.get(c.id), judge) for c in cases)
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


def _objection_scores(case: Case, second: Truth | None, judge: Judge) -> dict[str, float]:
    """What the second labelling's objections score against the first's."""
    if not second or second.objections is None or (true := case.truth.objections) is None:
        return {}
    pairs = match(second.objections, true, judge, case.subject)
    return objection_scores(len(pairs), len(second.objections), len(true))


def kappa(first: np.ndarray, second: np.ndarray) -> float:
    """Cohen's κ."""
    chance = sum(np.mean(first == label) * np.mean(second == label) for label in np.unique(first))
    return float((np.mean(first == second) - chance) / (1 - chance)) if chance < 1 else np.nan


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    return float(stats.spearmanr(first, second).statistic)


def paired_labels(cases: Sequence[Case], second: Mapping[str, Truth], judge: Judge) -> pd.DataFrame:
    """A row for each case that was labelled twice, with the F1 between its two lists."""
    rows = []
    for case in (case for case in cases if case.id in second):
        ours, theirs = case.reaction, second[case.id]
        f1 = _objection_scores(case, theirs, judge).get("objection_f1")
        rows.append(
            (case.id, ours.sentiment, theirs.sentiment, ours.polarization, theirs.polarization, f1)
        )
    columns = "case sentiment sentiment_2 polarization polarization_2 objection_f1"
    return pd.DataFrame(rows, columns=columns.split())
