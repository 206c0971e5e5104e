"""A/B tests whose true rates are known."""

import numpy as np
import pandas as pd
from scipy.special import expit


def ab_tests(count, seed=0, arms=3, trials=2000, spread=0.25):
    """A row for each arm, with its `true` rate. The word "free" helps."""
    rng = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(
        [range(count), list("ABCDEFGH"[:arms])], names=["experiment", "arm"]
    )
    rows, lift = rows.to_frame(index=False), rng.normal(0, spread, count * arms)
    rows["true"] = expit(np.repeat(rng.normal(-3.5, 0.4, count), arms) + lift)
    words = np.where(lift > 0, "free", "plain")
    rows["text"] = [f"A {word} offer, number {n}" for n, word in enumerate(words)]
    return rows.assign(successes=rng.binomial(trials, rows["true"]), trials=trials)
