"""Fits the objection judges on ArgKP's training topics, and checks them on its development topics.

Usage: SIMKIT_DATA=FOLDER python scripts/fit_judge.py
It prints the constants that head simkit/studies/reactions/metrics/judges.py.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from heldout import argkp_pairs, kappa, likenesses
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from simkit.settings import setting
from simkit.studies.reactions.metrics import EmbeddingJudge, NLIJudge

# Five coefficients need no more pairs than this.
NLI_SAMPLE = 1500


def print_threshold(name: str, splits: dict[str, pd.DataFrame]) -> None:
    """Each split's table has the columns `likeness` and `match`."""

    def agreement(threshold: float, split: str = "train") -> float:
        return kappa(splits[split]["likeness"] >= threshold, splits[split]["match"])

    best = max(np.arange(1, 100) / 100, key=agreement)
    print(f"{name} = {best}  # κ {agreement(best):.3f} on train, {agreement(best, 'dev'):.3f} dev")


def fit_nli(splits: dict[str, pd.DataFrame]) -> None:
    judge, near = NLIJudge(), {}
    for split, pairs in splits.items():
        keys = list(zip(pairs["argument"], pairs["key_point"], pairs["topic"], strict=True))
        near[split] = pd.Series(keys, pairs.index).map(judge.features(keys).get).dropna()
    matches = splits["train"]["match"][near["train"].index]
    model = LogisticRegression(C=10, max_iter=500).fit(list(near["train"]), matches)
    slopes, offset = model.coef_[0].round(3), model.intercept_[0].round(3)
    print(f"NLI_SLOPES = {tuple(slopes.tolist())}\nNLI_OFFSET = {offset}")
    for split, pairs in splits.items():
        likeness = near[split].map(lambda features: expit(slopes @ features + offset))
        pairs["likeness"] = likeness.reindex(pairs.index, fill_value=0)
    print_threshold("NLI_THRESHOLD", splits)


def main() -> None:
    if not (data := setting("SIMKIT_DATA")):
        sys.exit("Set SIMKIT_DATA to a folder that holds labels/argkp.")
    splits = {split: argkp_pairs(Path(data), split) for split in ("train", "dev")}
    fit_nli({split: pairs.sample(NLI_SAMPLE, random_state=0) for split, pairs in splits.items()})
    for pairs in splits.values():
        pairs["likeness"] = likenesses(pairs, EmbeddingJudge())
    print_threshold("FITTED_THRESHOLD", splits)


if __name__ == "__main__":
    main()
