"""Panels against one another: their contrasts and their ranking. Neither rewards leaving out."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from simkit.stats.pooled import FOLDING, paired_reading
from simkit.studies.evaluation import diagnosis, individuals
from simkit.studies.evaluation.comparison import Comparison
from simkit.studies.evaluation.figures import BOUNDS, PERSONAL, Row

ENDS = ("difference", "low", "high", "low90", "high90")


def _cost_of_gaps(panel: Comparison, metric: str, names: Collection[str]) -> float:
    """How its score would move, were all that it lacks of those items at the worst value."""
    score = panel.score(metric, names)[0]
    worst = BOUNDS[metric][0] if metric in PERSONAL else max(score, 1)
    return (1 - panel.coverage(names)) * (worst - score)


def _shifted(measured: Row, shift: float) -> Row:
    """The reading that a difference larger by `shift` would have had."""
    moved = {end: measured[end] + shift for end in ENDS}
    holds = min(moved[end] * measured["difference"] for end in ENDS) > 0
    return moved | {"p": measured["p"] if holds else 1.0}


def between(ours: Comparison, theirs: Comparison, leading: str) -> Iterator[Row]:
    """The measured part of two panels' contrasts, on the items that both answered."""
    if ours.toplines or theirs.toplines:  # its interval rests on how a person's answers go together
        return
    shared, either = {*ours.names} & {*theirs.names}, {*ours.names, *theirs.names}
    n = round(min(ours.n, theirs.n))
    for metric in dict.fromkeys(["distance", *PERSONAL, leading]):
        if metric not in ours.parts.keys() & theirs.parts.keys():
            continue
        if not np.isfinite(scores := [p.score(metric, shared) for p in (ours, theirs)]).all():
            continue
        if metric in PERSONAL:
            gaps = ours.parts_of(metric, shared)[0] - theirs.parts_of(metric, shared)[0]
            row = individuals.over_questions(gaps, [i for i in ours.items if i.name in shared], n)
        else:
            row = paired_reading(np.array(scores), n, n, FOLDING)
        shifts = _cost_of_gaps(ours, metric, either), -_cost_of_gaps(theirs, metric, either)
        row["extremes"] = [_shifted(row, shift) for shift in shifts if shift and "p" in row]
        row["failure_rate"] = 1 - ours.coverage(either)
        row["baseline_failure_rate"] = 1 - theirs.coverage(either)
        yield row | {"predictor": ours.name, "baseline": theirs.name, "metric": metric}


def ranking(panels: Collection[Comparison], metric: str) -> pd.DataFrame:
    """By that metric, with what a panel lacks of the others' items at its worst. Leaks are last."""
    names, rows = {name for panel in panels for name in panel.names}, []
    for panel in panels:
        row = panel.summary.get(metric, {}) | {"predictor": panel.name, "metric": metric}
        row |= {"standing": diagnosis.standing(panel.findings), "coverage": panel.coverage(names)}
        if metric in panel.parts and "copy" not in panel.findings:
            row["score"] = panel.score(metric, names)[0] + _cost_of_gaps(panel, metric, names)
        rows.append(row)
    columns = ["predictor", "standing", "metric", "estimate", "low", "high", "coverage", "score"]
    table = pd.DataFrame(rows, columns=columns)
    table = table.sort_values("score", ascending=metric not in PERSONAL, ignore_index=True)
    return table.drop(columns="score").rename(lambda at: at + 1).reset_index(names="rank")
