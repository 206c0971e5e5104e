"""The score table: checking it, and reducing it to one value for each case."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from simkit.errors import InputError, suggest
from simkit.stats.bootstrap import UNBOUNDED, Bounds

FINISHED = {"", "ok", "success", "succeeded", "done", "complete", "completed", "finished"}
NAMED_CASES = 10
_NO_CLUSTER = {"na", "n/a", "nan", "null", "none", "#n/a"}

_DIRECTIONS = {
    "higher": "higher high up max maximize maximise higher_is_better 1 +1 1.0",
    "lower": "lower low down min minimize minimise lower_is_better -1 -1.0",
}
_USUAL_NAMES = {
    "higher": "accuracy acc f1 precision recall auc auroc correlation rho kappa r2",
    "lower": "brier mae mse rmse mape error loss logloss nll ece perplexity distance",
}
# Words that leave a usual name's sense alone. Any other may turn it, as in error_free_rate.
_NEUTRAL = (
    "val valid validation test train eval dev mean avg average macro micro weighted balanced score "
    "rate log absolute squared root binary roc spearman pearson cohen calibration top1 top5 "
    "sentiment objection magnitude polarization support subgroup effect"
)
_UNIT_SCORES = "accuracy acc f1 precision recall auc auroc"
# The worst scores above 1: a Brier score summed over labels, and a log loss floored at 0.001.
_HIGHEST = {"brier": 2.0, "log_loss": -np.log(0.001)}


def _words(metric: str) -> set[str]:
    """Those of a metric's name, or none unless the whole name is certain."""
    words = set(re.split(r"[\s_.@-]+", metric.strip().lower()))
    known = " ".join([_NEUTRAL, *_USUAL_NAMES.values()]).split()
    return words if words <= set(known) else set()


def bounds_of(metric: str, declared: Mapping[str, Bounds] | None = None) -> Bounds:
    """The least and most that one case can score: as `declared`, or as the metric's name tells."""
    if declared and metric in declared:
        return declared[metric]
    words = _words(metric)
    highest = (top for name, top in _HIGHEST.items() if set(name.split("_")) <= words)
    if top := max(highest, default=0):
        return 0.0, top
    return (0.0, 1.0) if words & set(_UNIT_SCORES.split()) else UNBOUNDED


def _text(table: pd.DataFrame, column: str) -> pd.Series:
    if column not in table:
        return pd.Series("", index=table.index, dtype=object)
    return table[column].astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell).strip())


def head_starts(scores: pd.DataFrame) -> np.ndarray:
    """For each row, what the case's design alone gave that prediction. It is 0 unless given."""
    return scores.reindex(columns=["head_start"])["head_start"].astype(float).fillna(0).to_numpy()


def checked(table: pd.DataFrame, numeric: Sequence[str] = ("value",)) -> pd.DataFrame:
    """A copy with every optional column filled in, and `failed` where a trial gave no value."""
    needed = ["case", "predictor", "metric", *numeric]
    if absent := [column for column in needed if column not in table]:
        raise InputError(f"no column named '{absent[0]}'. The table needs {', '.join(needed)}.")
    if table.empty:
        raise InputError("the table has no rows. Add a row for each score.")
    keys = ["case", "predictor", "metric", "seed"]
    columns = [*keys, "cluster", "direction", "platform"]
    rows = pd.DataFrame({column: _text(table, column).to_numpy() for column in columns})
    for key in keys[:3]:
        if (rows[key] == "").any():
            raise InputError(f"{key}: blank in some rows. Fill it in on every row.")
    for column in numeric:
        try:
            rows[column] = pd.to_numeric(table[column]).to_numpy(dtype=float, na_value=np.nan)
        except (ValueError, TypeError) as error:
            raise InputError(f"{column}: {error}. Give a number, or leave it blank.") from None
        if np.isinf(rows[column]).any():
            raise InputError(f"{column}: some values are infinite. Clip them to a finite range.")
    if (repeated := rows[rows.duplicated(keys)]).size:
        first = ", ".join(f"{key} '{repeated.iloc[0][key]}'" for key in keys)
        raise InputError(f"two rows have {first}. Remove one, or give each repeat its own seed.")
    rows["cluster"] = rows["cluster"].mask(rows["cluster"].str.lower().isin(_NO_CLUSTER), "")
    clusters = rows[rows["cluster"] != ""].groupby("case")["cluster"]
    if (split := clusters.nunique().loc[lambda count: count > 1]).size:
        raise InputError(f"cluster: case '{split.index[0]}' is in two clusters. Give it one.")
    given = rows["case"].map(clusters.first()).astype(object)
    rows["cluster"] = given.where(given.notna(), "case " + rows["case"].astype(object))
    rows["failed"] = ~_text(table, "status").str.lower().isin(FINISHED).to_numpy()
    if rows["failed"].all() and rows[numeric[0]].notna().all():
        raise InputError(
            f"status: '{table['status'].iloc[0]}' counts as failed, and so does every row. "
            "Write ok for the trials that finished."
        )
    rows.loc[rows["failed"], numeric[0]] = np.nan
    return rows


def by_case(rows: pd.DataFrame, column: str = "value") -> pd.DataFrame:
    """The mean over finished seeds, with a row a (cluster, case) and a column per predictor."""
    means = rows.groupby(["cluster", "case", "predictor"])[column].mean()
    return means.unstack("predictor").reindex(columns=rows["predictor"].unique())


def direction_of(metric: str, rows: pd.DataFrame) -> str:
    """`higher` or `lower`, whichever is better: as the table declares, or as the name implies."""
    declared = {word.lower().replace(" ", "_") for word in rows["direction"].unique()} - {""}
    words = declared or _words(metric)
    vocabulary = _DIRECTIONS if declared else _USUAL_NAMES
    found = [way for way, usual in vocabulary.items() if words & set(usual.split())]
    if len(found) == 1 and (not declared or declared <= set(_DIRECTIONS[found[0]].split())):
        return found[0]
    problem = f"found {' and '.join(sorted(declared))}" if declared else "not given"
    raise InputError(
        f"direction: {problem} for the metric '{metric}'. In a column named direction, "
        "write 'higher' or 'lower' to say which is better."
    )


def margin_of(metric: str, margin: float | Mapping[str, float]) -> float:
    """The smallest difference in this metric that matters."""
    if isinstance(margin, Mapping):
        if metric not in margin:
            raise InputError(f"margin: none for the metric '{metric}'. Give one for each metric.")
        margin = margin[metric]
    is_number = isinstance(margin, int | float | np.number) and not isinstance(margin, bool)
    if not is_number or not 0 < margin < np.inf:
        raise InputError(f"margin: found {margin} for '{metric}'. Give a number above 0.")
    return float(margin)


def check_baseline(baseline: str, rows: pd.DataFrame) -> None:
    names = rows["predictor"].unique()
    if baseline not in names:
        raise InputError(
            f"baseline: no predictor is named '{baseline}'. {suggest(baseline, names)}"
        )


def with_absences(pair: pd.DataFrame, column: str) -> pd.DataFrame:
    """Two predictors' rows, in which a blank or absent value counts as a failure.

    That holds only where the other side has a value, and for a side that has any at all.
    """
    given = pair[pair[column].notna()]
    if given["predictor"].nunique() < 2:
        return pair
    blank = pair[column].isna() & pair["case"].isin(given["case"])
    parts, cases = [pair.assign(failed=pair["failed"] | blank)], given.drop_duplicates("case")
    for name, own in pair.groupby("predictor", sort=False):
        absent = cases[~cases["case"].isin(own["case"])]
        parts.append(absent.assign(predictor=name, failed=True, **{column: np.nan}))
    return pd.concat(parts, ignore_index=True)


def unpaired(scores: pd.DataFrame, baseline: str) -> list[str]:
    """Sentences that name the cases which a contrast with `baseline` leaves out, and say why."""
    rows, notes = checked(scores), []
    for metric, own in rows.groupby("metric", sort=False):
        given = own.dropna(subset="value").groupby("predictor", sort=False)["case"].agg(set)
        failed = own[own["failed"]].groupby("predictor")["case"].agg(set)
        if baseline not in given or len(given) == 1:
            notes.append(
                f"{metric}: scored by {', '.join(given.index) or 'nobody'} and so not compared, "
                f"on {_some(set(own['case']))}."
            )
            continue
        scored = set().union(*given)
        for name, cases in given.items():
            lacking = (scored if name == baseline else given[baseline]) - cases
            gaps = {"failed on": lacking & failed.get(name, set())}
            gaps["has no score for"] = lacking - gaps["failed on"]
            notes += [
                f"{metric}: {name} {why} {_some(lost)}." for why, lost in gaps.items() if lost
            ]
        if blank := set(own["case"]) - scored:
            notes.append(f"{metric}: no predictor has a score for {_some(blank)}.")
    return notes


def _some(cases: set[str]) -> str:
    shown = ", ".join(map(repr, sorted(cases)[:NAMED_CASES])) + " ..." * (len(cases) > NAMED_CASES)
    return f"{len(cases):,} case{'s' * (len(cases) > 1)} ({shown})"
