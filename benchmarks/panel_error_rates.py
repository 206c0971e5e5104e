"""The rows of `error_rates.py` for `simkit.evaluate` and the experiments study."""

import contextlib
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import simkit
from simkit.core import analysis
from simkit.core.scoring import Scored
from simkit.studies.experiments import effects
from simkit.studies.experiments.study import ExperimentParams

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.panels import faults, survey
from support.questionnaires import study

STUDIES = 200


def evaluations(rng):
    """Six scales and a choice. The truth is what the same recipe gives for 40,000 people."""

    def twins(people, seed):
        panel = survey(people, seed + 1, like=seed, spread=0.7, group_gap=1.0)
        return simkit.evaluate(survey(people, seed), panel, id="person", groups="side", seed=seed)

    (rng,) = rng.spawn(1)  # other samples than those on which the intervals were developed
    keys, seeds = ["predictor", "metric"], rng.integers(10**9, size=STUDIES).tolist()
    truth = twins(40_000, 0).summary.set_index(keys)["estimate"]
    for people in (30, 300):
        rows = pd.concat(twins(people, seed).summary for seed in seeds).query(
            "predictor == 'synthetic'"
        )
        rows = rows.join(truth.rename("truth"), on=keys)
        # A distance's interval is for its mean at this sample size, which noise adds to.
        apart = rows["metric"] == "distance"
        rows.loc[apart, "truth"] = rows.loc[apart, "estimate"].mean()
        for metric, own in rows.dropna(subset="low").groupby("metric", sort=False):
            covered = own["truth"].between(own["low"], own["high"]).mean()
            yield (
                f"panel's {metric.replace('_', ' ')}",
                f"{people} matched people",
                len(own),
                covered,
                None,
            )
        fresh = (
            simkit.evaluate(survey(people, s), survey(people, s + 1), groups="side", seed=s)
            for s in seeds
        )
        blamed = np.mean([bool(faults(run)) for run in fresh])
        yield "fault in any check", f"a fresh sample of {people}", STUDIES, None, blamed


def questionnaires(rng):
    """Random questionnaires of all six types, in four survey tools' layouts."""
    seeds = rng.integers(10**9, size=100).tolist()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for questions, people in [(12, 400), (60, 150)]:
            runs = (simkit.evaluate(*study(seed, questions, people)[1:3]) for seed in seeds)
            blamed = np.mean([bool(faults(run)) for run in runs])
            setting = f"{questions} questions of six types, {people} people"
            yield "fault in any check", setting, len(seeds), None, blamed


def effect_sizes(rng):
    """Two equally good predictors of experiments with three effects each, alike within one."""

    def draw(count):
        true = np.repeat(rng.normal(size=count), 3) * 0.6 + rng.normal(0, 0.8, 3 * count)
        rows = pd.DataFrame({"case": np.repeat(range(count), 3), "arm": np.tile([*"abc"], count)})
        rows = rows.astype(str).assign(real=true + rng.normal(0, 0.5, len(true)))
        return pd.concat(
            rows.assign(
                predictor=name, cluster=rows["case"], predicted=true + rng.normal(size=len(true))
            )
            for name in ("base", "new")
        ).reset_index(drop=True)

    many = draw(100_000)
    truth = {
        m.name: m.score(many, np.full((1, len(many)), 1 / len(many)))[0] for m in effects.OF_EFFECTS
    }
    terms, own, paired = {"metrics": effects.OF_EFFECTS, "params": ExperimentParams()}, [], []
    for _ in range(STUDIES):
        table = draw(30)
        scored = Scored(
            [], {"effects": table}, facts={"typical_effect": table["real"].std()}, **terms
        )
        own.append(analysis.summarize(scored.only(["new"])))
        paired.append(analysis.compare(scored, "base"))
    for metric, rows in pd.concat(own).groupby("metric", sort=False):
        covered = ((rows["low"] <= truth[metric]) & (truth[metric] <= rows["high"])).mean()
        yield metric.replace("_", " "), "30 experiments", STUDIES, covered, None
    for metric, rows in pd.concat(paired).groupby("metric", sort=False):
        rates = (rows["low"] * rows["high"] <= 0).mean(), (rows["p"] < 0.05).mean()
        yield f"difference of {metric.replace('_', ' ')}", "30 experiments", STUDIES, *rates
