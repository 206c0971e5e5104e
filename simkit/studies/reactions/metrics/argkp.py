"""ArgKP: people's answers to whether an argument makes a key point, which is a judge's task."""

from pathlib import Path

import numpy as np
import pandas as pd

from simkit.errors import InputError
from simkit.studies.reactions.metrics.judges import EmbeddingJudge, Judge


def argkp_pairs(datasets: Path, split: str) -> pd.DataFrame:
    """Columns topic, argument, key_point and match. No topic is in two splits."""
    try:
        labels, arguments, points = (
            pd.read_csv(datasets / "labels" / "argkp" / f"{name}_{split}.csv")
            for name in ("labels", "arguments", "key_points")
        )
    except FileNotFoundError as error:
        raise InputError(
            f"{error.filename}: no such file. Set SIMKIT_DATA to a folder that holds it."
        ) from None
    pairs = labels.merge(arguments, on="arg_id").merge(points[["key_point_id", "key_point"]])
    return pairs.assign(match=pairs["label"] == 1)[["topic", "argument", "key_point", "match"]]


def likenesses(pairs: pd.DataFrame, judge: Judge) -> np.ndarray:
    """The judge's reading of each pair."""
    texts = pairs[["argument", "key_point", "topic"]].to_numpy()
    if isinstance(judge, EmbeddingJudge):
        judge.read(texts.flat)
    return np.array(
        [judge.likeness([ours], [theirs], topic)[0, 0] for ours, theirs, topic in texts]
    )
