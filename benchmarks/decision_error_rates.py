"""How often `evaluate` blames a second sample of the same population for a decision.

python benchmarks/decision_error_rates.py [STUDIES]
"""

import sys

import numpy as np
import pandas as pd

import simkit


def sample(people: int, rng: np.random.Generator) -> pd.DataFrame:
    """Four unequal segments with gaps of several sizes, a near tie, an NPS and an experiment."""
    segment, arm = rng.choice(4, people, p=[0.4, 0.3, 0.2, 0.1]), rng.integers(2, size=people)
    table = pd.DataFrame({"segment": np.take([*"abcd"], segment), "arm": arm})
    liking = rng.normal(size=people)
    for at in range(4):
        answers = 2.8 + 0.5 * liking + 0.08 * at * segment + 0.2 * arm + rng.normal(size=people)
        table[f"concept{at}"] = answers.round().clip(1, 5)
    table["brand"] = rng.choice(["Ash", "Elm", "Oak", "Yew"], people, p=[0.33, 0.32, 0.3, 0.05])
    return table.assign(recommend=(7.5 + liking + rng.normal(0, 2, people)).round().clip(0, 10))


def main(studies: int = 100) -> None:
    rng = np.random.default_rng(0)
    for real, synthetic in [(150, 150), (400, 1500)]:
        named, listed, faults, counts = 0, 0, 0, []
        for _ in range(studies):
            tables = sample(real, rng), sample(synthetic, rng)
            run = simkit.evaluate(*tables, groups=["segment"], formula="concept0 ~ arm")
            named += "(invented" in run.overview.answer or "(reversed" in run.overview.answer
            listed += run.table("decisions")["outcome"].isin(["invented", "reversed"]).any()
            faults += run.table("ranking")["standing"].eq("fault").any()
            counts.append(run.table("decision_counts"))
        print(
            f"{real} and {synthetic} people, of {studies} studies: {named} have an invented or "
            f"reversed decision in the headline, {listed} in the table, and {faults} any fault."
        )
        means = pd.concat(counts).groupby("outcome")[["count", "second_sample"]].sum() / studies
        print(means.round(1), flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
