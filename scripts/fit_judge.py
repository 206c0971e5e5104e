"""Fits the embedding judge's threshold on ArgKP's training topics, and checks it on dev.

Usage: SIMKIT_DATA=FOLDER python scripts/fit_judge.py
"""

import sys
from pathlib import Path

import numpy as np

from simkit.settings import setting
from simkit.studies.reactions.metrics import EmbeddingJudge
from simkit.studies.reactions.metrics.argkp import argkp_pairs, likenesses
from simkit.studies.reactions.metrics.labels import kappa


def main() -> None:
    if not (data := setting("SIMKIT_DATA")):
        sys.exit("Set SIMKIT_DATA to a folder that holds labels/argkp.")
    judge, read = EmbeddingJudge(), {}
    for split in ("train", "dev"):
        pairs = argkp_pairs(Path(data), split)
        read[split] = likenesses(pairs, judge), pairs["match"].to_numpy()

    def agreement(threshold: float, split: str = "train") -> float:
        return kappa(read[split][0] >= threshold, read[split][1])

    best = max(np.arange(100) / 100, key=agreement)
    print(
        f"threshold {best}: κ {agreement(best):.3f} on train, {agreement(best, 'dev'):.3f} on dev"
    )


if __name__ == "__main__":
    main()
