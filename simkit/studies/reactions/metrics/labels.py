"""How good the labels are: the best score that they allow, and how two labellers agree."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from simkit.io.case_records import SENTIMENTS, Case, Stances, Truth
from simkit.studies.reactions.metrics.judges import Judge, match
from simkit.studies.reactions.metrics.scores import objection_scores

RESAMPLES = 500


def ceilings(cases: Sequence[Case]) -> dict[str, float]:
    """What a predictor would score that knew each case's true shares of for, against and neutral.

    The shares seen stand in for the true ones, and the comments are drawn again from them. A few
    unanimous comments then look certain, so the real ceilings are somewhat worse than these.
    """
    rng, odds, rows = np.random.default_rng(0), [], []
    for case in cases:
        if (seen := case.reaction.stances) and (size := seen.for_ + seen.against + seen.neutral):
            shares = np.array([seen.for_, seen.against, seen.neutral]) / size
            kinds, drawn = np.unique(rng.multinomial(size, shares, RESAMPLES), False, True, axis=0)
            again = [Stances(for_=pro, against=con) for pro, con, _ in kinds.tolist()]
            labels = np.array([each.sentiment for each in again])[drawn]
            odds.append([np.mean(labels == label) for label in SENTIMENTS])
            if seen.polarization is not None:
                splits = np.array([each.polarization for each in again], dtype=float)[drawn]
                rows.append([case.platform, np.nanmean(splits), *splits])
    if not odds:
        return {}
    found = {
        "sentiment_accuracy": float(np.max(odds, axis=1).mean()),
        "sentiment_brier": float((1 - np.square(odds).sum(axis=1)).mean()),
    }
    parts = [part.drop(columns=0) for _, part in pd.DataFrame(rows).groupby(0)] if rows else []
    if parts := [part for part in parts if len(part) >= 3 and part[1].nunique() > 1]:
        rhos = [part.corr("spearman")[1].drop(1).mean() for part in parts]
        found["polarization_rho"] = float(np.average(rhos, weights=list(map(len, parts))))
    return found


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
        f1 = None
        if ours.objections is not None and theirs.objections is not None:
            pairs = match(theirs.objections, ours.objections, judge, case.subject)
            sizes = len(pairs), len(theirs.objections), len(ours.objections)
            f1 = objection_scores(*sizes)["objection_f1"]
        rows.append(
            (case.id, ours.sentiment, theirs.sentiment, ours.polarization, theirs.polarization, f1)
        )
    columns = "case sentiment sentiment_2 polarization polarization_2 objection_f1"
    return pd.DataFrame(rows, columns=columns.split())
