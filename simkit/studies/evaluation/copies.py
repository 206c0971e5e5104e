"""Whether a panel's rows are real ones, as they are or a little changed."""

import numpy as np
import pandas as pd

from simkit.studies.evaluation.population import Answers

SAMPLED = 200


def has_nothing_new(real: np.ndarray, ours: np.ndarray) -> bool:
    """Whether it repeats many rows that one person alone gave, and has too few unseen ones.

    By Good and Turing, a new sample's row is unseen about as often as a real row is unique.
    """
    theirs, own = (pd.util.hash_pandas_object(pd.DataFrame(v), index=False) for v in (real, ours))
    unique = theirs.drop_duplicates(keep=False)
    unseen = (~own.drop_duplicates().isin(theirs)).mean()
    many = max(15, len(unique) * min(len(own) / len(theirs), 1) / 3)
    return unseen < len(unique) / len(theirs) / 5 and unique.isin(own).sum() > many


def _doubles(human: Answers, rows: np.ndarray, passed_over: np.ndarray | None) -> float:
    """The share of a sample of the rows that are much nearer to one person than to the rest."""
    answered, sampled = np.isfinite(human.values), slice(0, None, len(rows) // SAMPLED + 1)
    answers = np.where(answered, human.values, np.nan).T.copy()
    both = np.isfinite(rows[sampled]).astype(float) @ answered.T
    same = [(answers == row[:, None]).sum(axis=0, dtype=np.int16) for row in rows[sampled]]
    unlike = (both - same + 1) / (both + 2)
    if passed_over is not None:
        unlike[np.arange(len(unlike)), passed_over[sampled]] = np.inf
    nearest, second = np.partition(unlike, 1)[:, :2].T
    return float(np.mean(nearest < 0.3 * second))


def _real_doubles(human: Answers) -> float:
    return _doubles(human, human.values, np.arange(len(human.values)))


def has_doubles(human: Answers, ours: np.ndarray, own: np.ndarray | None) -> bool:
    """Whether far more of its rows than of people's are much nearer to one person than to the rest.

    `own` has each twin's person, whom it may resemble.
    """
    return _doubles(human, ours, own) > human.once(_real_doubles) + 0.2
