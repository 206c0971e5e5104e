"""Surveys whose truth is known."""

import numpy as np
import pandas as pd


def survey(count, seed=0, questions=6, spread=1.0, group_gap=0.5, like=None):
    """Five-point scales that share one trait, on which the two sides differ, and one choice.

    With `like`, the people are those of the survey with that seed, and answer afresh.
    """
    rng = np.random.default_rng([2, seed])
    people = np.random.default_rng([1, seed if like is None else like])
    side, trait = people.integers(2, size=count), people.normal(size=count)
    latent = 0.7 * trait[:, None] + 0.7 * rng.normal(size=(count, questions))
    latent = spread * (latent + group_gap * (side[:, None] - 0.5)) + np.linspace(
        -0.4, 0.4, questions
    )
    answers = np.digitize(latent, [-1.2, -0.4, 0.4, 1.2]) + 1
    table = pd.DataFrame(answers).add_prefix("q")
    table["brand"] = rng.choice(["Acme", "Bolt", "Cosy"], count, p=[0.5, 0.3, 0.2])
    return table.assign(person=range(1, count + 1), side=np.array(["north", "south"])[side])


def faults(run, name="synthetic"):
    """The checks on which a panel is blamed, with their findings."""
    own = run.table("diagnosis").query("predictor == @name").set_index("check")["finding"]
    return own[~own.isin(["matches", "undecided", "better"])].to_dict()
