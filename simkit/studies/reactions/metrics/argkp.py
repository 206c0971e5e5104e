"""People's answers to whether two arguments make one point, which is a judge's task."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from simkit.errors import InputError
from simkit.studies.reactions.metrics.judges import Judge, read_ahead


def argkp_pairs(datasets: Path, split: str) -> pd.DataFrame:
    """Columns topic, argument, key_point and match. No topic is in two splits."""
    try:
        labels, arguments, points = (
            pd.read_csv(datasets / "labels" / "argkp" / f"{name}_{split}.csv")
            for name in ("labels", "arguments", "key_points")
        )
    except FileNotFoundError as error:
        raise InputError(
            f"{error.filename}: no such file. Run `simkit fetch all`, or set SIMKIT_DATA."
        ) from None
    pairs = labels.merge(arguments, on="arg_id").merge(points[["key_point_id", "key_point"]])
    return pairs.assign(match=pairs["label"] == 1)[["topic", "argument", "key_point", "match"]]


def ukp_pairs(datasets: Path) -> pd.DataFrame:
    """UKP ASPECT in ArgKP's columns. As in its paper, high or some similarity is a match."""
    if not (file := datasets / "labels" / "ukp-aspect.tsv").is_file():
        raise InputError(f"{file}: no such file. Run `simkit fetch all`, or set SIMKIT_DATA.")
    pairs = pd.read_csv(file, sep="\t", quoting=csv.QUOTE_NONE)
    pairs = pairs.rename(columns={"sentence_1": "argument", "sentence_2": "key_point"})
    return pairs.assign(match=pairs.pop("label").isin(["HS", "SS"]))


def likenesses(pairs: pd.DataFrame, judge: Judge) -> np.ndarray:
    """The judge's reading of each pair."""
    texts = list(zip(pairs["argument"], pairs["key_point"], pairs["topic"], strict=True))
    read_ahead(judge, texts)
    return np.array(
        [judge.likeness([ours], [theirs], topic)[0, 0] for ours, theirs, topic in texts]
    )
