import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import wasserstein_distance

from simkit import stats
from simkit.stats.calibration import fit_share_correction


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(("options", "n"), [(2, 1), (2, 60), (5, 17), (7, 400)])
def test_the_floor_is_the_mean_distance_of_a_sample(options, n, ordered):
    rng = np.random.default_rng(n)
    shares = rng.dirichlet(np.ones(options))
    drawn = stats.share_distance(rng.multinomial(n, shares, 100_000) / n, shares, ordered)
    assert stats.sampling_floor(shares, n, ordered) == pytest.approx(drawn.mean(), rel=0.02)
    assert stats.sampling_floor(np.eye(options)[0], n, ordered) == 0
    scale = np.linspace(0, 1, options)
    assert stats.share_distance(shares, shares[::-1], True) == pytest.approx(
        wasserstein_distance(scale, scale, shares, shares[::-1])
    )


def test_calibration_undoes_a_known_distortion():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(300, 3))

    def polls(values, names=lambda i: "abc"):
        rows = enumerate(softmax(values, axis=1))
        return [dict(zip(names(i), row, strict=True)) for i, row in rows]

    for distorted, names in [
        (3 * logits + [1, 0, -1], lambda i: "abc"),
        (2 * logits, lambda i: [f"{i}{letter}" for letter in "abc"]),  # no two share their options
    ]:
        predicted, real = polls(distorted, names), polls(logits, names)
        correct = fit_share_correction(predicted[:200], real[:200])
        for ours, theirs in zip(predicted[200:], real[200:], strict=True):
            assert correct(ours) == pytest.approx(theirs, abs=0.03)


def groups(rng, ratio, questions=30, n=100):
    gaps = rng.normal(0, 0.08, (questions, 3)).clip(-0.2, 0.2)
    rows = pd.MultiIndex.from_product([range(questions), [*"abc"]], names=["question", "group"])
    real = rng.binomial(n, 0.5 + gaps.ravel()) / n
    table = pd.DataFrame(
        {"real": real, "predicted": 0.5 + ratio * gaps.ravel()}, rows
    ).reset_index()
    return table.assign(option="yes", n=n, cluster=table["question"])


@pytest.mark.slow
def test_exaggeration_is_net_of_sampling_noise_and_its_interval_covers():
    rng = np.random.default_rng(0)
    found = pd.DataFrame(stats.exaggeration(groups(rng, 1)) for _ in range(200))
    assert found["ratio"].median() == pytest.approx(1, abs=0.03)  # 0.85 with the noise left in
    assert ((found["low"] < 1) & (found["high"] > 1)).mean() >= 0.91
    assert stats.exaggeration(groups(rng, 2))["low"] > 1
    assert stats.exaggeration(groups(rng, 0))["high"] == 0
    assert stats.exaggeration(groups(rng, -1))["correlation"] < -0.7
    alike = stats.exaggeration(groups(rng, 1).assign(real=0.5))
    assert (alike["low"], alike["high"]) == (0, np.inf)
