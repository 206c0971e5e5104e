"""`Run.power` plans the contrast that the run tested, whatever kind of statistic that is."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu
from support.inputs import ROOT

import simkit
from simkit import stats
from simkit.errors import InputError
from simkit.explore import PowerParams

THREADS = ROOT / "outputs/reference/threads"


def from_the_interval(row, effect):
    """The textbook sample size, from a standard error that is read off the 95% interval."""
    error = (row["high"] - row["low"]) / (2 * 1.96)
    return row["n"] * ((1.96 + 0.84) * error / effect) ** 2


def test_a_gap_between_distributions_is_sized_by_its_own_sampling_error():
    rng, n, metric = np.random.default_rng(0), 300, "reply_relevance"

    def draw():
        return [rng.normal(shift, 1, n) for shift in (0, 0.6, 1.2)]

    def gap(real, near, far):
        return 2 * (mannwhitneyu(far, real)[0] - mannwhitneyu(near, real)[0]) / n**2

    error = np.std([gap(*draw()) for _ in range(500)])
    # On this scale a difference of means of 0.1 would take far more cases.
    real, *others = (pd.DataFrame({metric: 10 * values}) for values in draw())
    tables = dict(zip(["near", "far"], others, strict=True))
    gaps = {name: stats.compare_distributions(table, real) for name, table in tables.items()}
    scores = pd.concat(tables, names=["predictor", "case"]).melt(
        var_name="metric", ignore_index=False
    )
    contrasts = stats.contrast_axes(gaps, {"near": "far"}, {metric: [metric]})
    found = {"contrasts": contrasts, "scores": scores.reset_index()}
    (cases,) = simkit.Run(None, {"parameters": {}}, tables=found).power(0.1)["cases"]
    # The contrast takes the wider of two bootstraps, so its sd errs high, by up to a fifth.
    assert 0.9 < cases / (n * ((1.96 + 0.84) * error / 0.1) ** 2) < 1.5


def test_a_thread_study_is_sized_by_its_primary_contrast():
    run = simkit.load_run(THREADS)
    row = run.contrasts.query("primary").iloc[0]
    (cases,) = run.power()["cases"]
    assert stats.power(row["margin"], cases, row["sd"]) == pytest.approx(0.8, abs=0.02)


def test_the_power_notebook_refuses_a_thread_study():
    fields = {"predictor": "planned", "baseline": "shuffled", "metric": "reply_relevance"}
    with pytest.raises(InputError, match="compares distributions"):
        PowerParams.parse({"run": THREADS, **fields}, "params").check()


def test_a_primary_correlation_is_not_swapped_for_another_metric():
    class Ranks(simkit.Study):
        metrics = [
            simkit.Metric("miss", "lower", lambda guess, truth: abs(guess - truth)),
            simkit.Metric("order", "higher", float, estimator="rank", margin=0.1),
        ]

        def load_cases(self):
            return [simkit.Item(str(i), x, x) for i, x in enumerate(np.linspace(0, 100, 80))]

    def rough(x, context):
        return x + context.rng.normal(0, 60)

    def close(x, context):
        return x + context.rng.normal(0, 30)

    run = simkit.run(Ranks, predictors=[rough, close], primary=("close", "order"))
    (cases,) = run.power()["cases"]
    row = run.contrasts.query("primary").iloc[0]
    assert cases == pytest.approx(from_the_interval(row, 0.1), rel=0.2)
    with pytest.raises(InputError, match="no such contrast"):
        run.power(metric="absent")
