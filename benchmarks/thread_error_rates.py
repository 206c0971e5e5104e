"""Measures the thread statistics' error rates on the stored scores of real Reddit threads.

Usage: python benchmarks/thread_error_rates.py [SPLITS]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from simkit import stats
from simkit.studies.threads.data.profiles import read_profiles
from simkit.studies.threads.metrics import METRICS

STORED = Path(__file__).parents[1] / "cases/threads/profiles-12.csv.gz"


def samples(real, count, n, rng, paired=False):
    """Disjoint samples of real threads. Paired ones are given the same index, as in a study."""
    order = rng.permutation(len(real))
    drawn = [real.iloc[order[i * n : (i + 1) * n]] for i in range(count)]
    return [table.reset_index(drop=True) if paired else table for table in drawn]


def main():
    splits, rng = int(sys.argv[1]) if sys.argv[1:] else 200, np.random.default_rng(0)
    real = read_profiles(STORED, METRICS).query("platform == 'reddit'").filter(METRICS)
    print(f"{splits} splits of {len(real)} real threads, on {real.shape[1]} metrics")
    for n, paired in [(30, True), (60, True), (150, False)]:
        tables = [
            stats.compare_distributions(*samples(real, 2, n, rng, paired)).table
            for _ in range(splits)
        ]
        alarms = np.mean([(table["verdict"] == "differs").any() for table in tables])
        rows = pd.concat(tables)
        covered = ((rows["low"] <= 0) & (rows["high"] >= 0)).mean()
        matches = (rows["verdict"] == "matches").groupby(rows["metric"]).mean()
        print(
            f"{n} a side{', paired' * paired}: any differs {alarms:.1%}, coverage {covered:.1%}, "
            f"matches {matches.median():.0%} (the median metric) to {matches.max():.0%} "
            f"({matches.idxmax()})",
            flush=True,
        )

    winners, aucs = [], []
    for _ in range(splits // 2):
        truth, *both = samples(real, 3, 60, rng, paired=True)
        gaps = dict(zip("ab", (stats.compare_distributions(t, truth) for t in both), strict=True))
        contrast = stats.contrast_axes(gaps, {"a": "b"}, {"all": list(real)})
        winners.append(contrast["verdict"].iloc[0] in ("better", "worse"))
        aucs.append(stats.separation(both[0], truth))
    found = pd.DataFrame(aucs)
    spread = found["auc"].std() / (stats.null_delta_sd(60) / 2)
    covered = ((found["low"] <= 0.5) & (found["high"] >= 0.5)).mean()
    print(f"60 a side: one real sample is called closer than another {np.mean(winners):.1%}")
    print(
        f"AUC {found['auc'].mean():.3f}, {spread:.2f} of a fixed score's sd, coverage {covered:.1%}"
    )


if __name__ == "__main__":
    main()
