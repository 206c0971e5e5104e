"""Tables of thread scores, a row per thread: our own, and MiroBench's."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from simkit.errors import InputError
from simkit.io.tables import read_table
from simkit.io.threads.source import Source
from simkit.io.threads.table import is_table
from simkit.io.values import numbers

SUMMARY_ROW = "__summary_mean__"
COUNTS = ("comment_count", "depth_cap", "depth_reached")
_NEED_PAIRS = "self_bleu|self_bertscore|semantic_|emotion_shift"
_ZERO_IF_EMPTY = ["avg_branching_factor", "structural_virality"]


def is_profiles(path: Path) -> bool:
    """Whether the file is a table of scores, and not one of comments."""
    if not path.is_file() or not is_table(Source(path)):
        return False
    try:
        return "text" not in read_table(path, ["thread_id"])
    except InputError:
        return False


def read_profiles(path: Path, metrics: Iterable[str]) -> pd.DataFrame:
    """The table indexed by `thread_id`, with `instruments`, and numbers in those of `metrics`."""
    table = read_table(path, ["thread_id"])
    table = table[table["thread_id"] != SUMMARY_ROW]
    metrics = [name for name in metrics if name in table]
    if table.empty or not metrics:
        raise InputError(
            f"{path}: holds no thread scores. Give a row per thread and a column per metric."
        )
    if len(nameless := table.index[table["thread_id"] == ""]):
        raise InputError(f"{path}: line {nameless[0]}: thread_id: empty. Remove any row of totals.")
    table = table.assign(
        **{name: numbers(table[name], path) for name in [*metrics, *COUNTS] if name in table},
        **{name: np.nan for name in COUNTS if name not in table},
    )
    if len(broken := table.index[table["comment_count"] % 1 > 0]):
        raise InputError(
            f"{path}: line {broken[0]}: comment_count: not whole. Remove any thousands separator."
        )
    if "instruments" not in table:
        if not {"product", "pair_count"} & set(table):
            raise InputError(
                f"{path}: no column named 'instruments'. Add one that says what scored the "
                "threads, as `simkit score` does: different models' scores are not compared."
            )
        table = _from_mirobench(table, metrics)
    if len(tags := sorted(set(table["instruments"].str.lower()))) > 1:
        raise InputError(f"{path}: instruments: mixes {' and '.join(tags)}. Split the file.")
    if (repeats := table[table["thread_id"].duplicated()]).size:
        raise InputError(
            f"{path}: line {repeats.index[0]}: thread_id: '{repeats['thread_id'].iloc[0]}' is a "
            "duplicate. Remove one."
        )
    reached = table["depth_reached"].fillna(table.get("max_depth", np.nan))
    return table.assign(instruments=tags[0], depth_reached=reached).set_index("thread_id")


def _from_mirobench(table: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """MiroBench lists a thread once for each product, and writes 0 for what is undefined."""
    table = table.drop_duplicates("thread_id").assign(instruments="mirobench")
    names = pd.Index(metrics)
    table.loc[table["comment_count"] < 2, names[names.str.match(_NEED_PAIRS)]] = np.nan
    table.loc[table["comment_count"] < 1, names.difference(_ZERO_IF_EMPTY)] = np.nan
    return table
