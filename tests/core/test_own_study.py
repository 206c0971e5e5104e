"""A whole study from outside the package: how heavy is it?"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr, t

import simkit
from simkit.core.params import PrimaryContrast
from simkit.errors import InputError


@simkit.predictor(uses_model=False, uses_answers=True)
def usual(litres, context):
    return context.fitted(mean_weight)


def mean_weight(examples):
    return np.mean([example.truth for example in examples])


def by_volume(litres, context, *, density=1.0):
    return density * litres


def ask(litres, context):
    shares = context.model.choose(f"Is a {litres} litre melon heavy?", ["yes", "no"])
    return 10 * shares["yes"]


@simkit.predictor(budget="tokens")
def ponder(litres, context, *, tokens=None):
    context.notes["tokens"] = tokens
    return litres


def melons(count, seed):
    rng = np.random.default_rng(seed)
    litres = rng.uniform(1, 9, count).round(2)
    weights = 0.9 * litres + rng.normal(0, 0.3, count)
    pairs = enumerate(zip(litres, weights, strict=True))
    return [simkit.Item(f"melon {seed}.{i}", size, weight) for i, (size, weight) in pairs]


class Melons(simkit.Study):
    question = "Who guesses a melon's weight best?"
    unit = "melons"
    built_in = (usual, by_volume, ask)
    metrics = (
        simkit.Metric("miss", "lower", lambda guess, kg: abs(guess - kg), "miss in kg", margin=0.2),
        simkit.Metric("order", "higher", float, margin=0.1, estimator="rank"),
    )

    class Params(simkit.Study.Params):
        primary: PrimaryContrast = ("by_volume", "miss")
        crop: int = 40

    def load_cases(self):
        return melons(self.params.crop, seed=1)

    def load_examples(self):
        return melons(20, seed=2)


def test_it_gets_intervals_contrasts_and_power(server):
    run = simkit.run(Melons, model="ollama/tiny", runs=2)
    litres, kg = np.array([(each.stimulus, each.truth) for each in melons(40, 1)]).T
    misses = abs(litres - kg)
    found = run.summary.set_index(["predictor", "metric"]).loc["by_volume"]
    classic = t.interval(0.95, 39, misses.mean(), misses.std(ddof=1) / 40**0.5)
    assert found.at["miss", "estimate"] == pytest.approx(misses.mean())
    assert found.loc["miss", ["low", "high"]].tolist() == pytest.approx(classic, abs=0.04)
    assert found.at["order", "estimate"] == pytest.approx(spearmanr(litres, kg).statistic)
    assert run.verdict.startswith("Better: by_volume is better than usual on miss in kg.")
    assert "on 40 melons" in run.verdict
    gaps = misses - abs(mean_weight(melons(20, 2)) - kg)
    assert run.power()["cases"][0] == simkit.stats.cases_needed(0.2, gaps.std(ddof=1))


def test_it_gets_the_cache_saving_and_a_report(server):
    first = simkit.run(Melons, model="ollama/tiny", output_dir="out")
    again = simkit.run(Melons, model="ollama/tiny")
    assert (first.manifest["calls"], again.manifest["calls"], len(server.bodies)) == (40, 0, 40)
    pd.testing.assert_frame_equal(simkit.load_run("out").summary, again.summary)
    assert simkit.rescore("out", Melons).verdict == first.verdict
    report = Path("out/report.html").read_text()
    for text in ("weight best?", "Better: by_volume", "data:image/png", "We used simkit"):
        assert text in report


def test_it_takes_outside_predictions_options_and_budgets(server):
    guesses = pd.DataFrame({"case": ["melon 1.0", "melon 1.1"], "prediction": [4.0, "heavy"]})
    dense = {"use": "by_volume", "name": "dense", "density": 2}
    listed = [usual, ask, dense, {"use": ponder, "match": "ask"}]
    run = simkit.run(Melons, model="ollama/tiny", crop=3, predictors=listed, predictions=guesses)
    made = run.predictions.set_index(["predictor", "case"])
    assert made.loc[("dense", "melon 1.0"), "prediction"] == 2 * melons(3, 1)[0].stimulus
    spent = (run.calls["prompt_tokens"] + run.calls["output_tokens"]).mean()
    assert made.loc[("ponder", "melon 1.0"), "notes"] == {"tokens": round(spent)}
    assert run.failures["cause"].str[:14].tolist() == [
        "Scoring failed",
        "The prediction",
    ]


def test_its_parameters_are_checked():
    with pytest.raises(InputError, match="Did you mean 'crop'"):
        simkit.run(Melons, crops=3)
    with pytest.raises(InputError, match="Did you mean 'miss'"):
        simkit.run(Melons, primary="ask:mis")
