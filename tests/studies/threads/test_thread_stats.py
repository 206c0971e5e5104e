"""δ, its verdicts and their error rates."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats
from support.inputs import ROOT

from simkit import stats
from simkit.stats.distributions import cliffs_delta, ecdf_band

samples = st.lists(st.integers(-3, 3), min_size=2, max_size=15)


def normal(n, seed, shift=0.0, scale=1.0, prefix="", columns="a"):
    values = np.random.default_rng(seed).normal(shift, scale, (n, len(columns)))
    return pd.DataFrame(values, [f"{prefix}{i}" for i in range(n)], list(columns))


def row(simulated, real):
    return stats.compare_distributions(simulated, real).table.iloc[0]


@given(samples, samples)
def test_delta_counts_pairs(ours, theirs):
    expected = np.sign(np.subtract.outer(ours, theirs)).mean()
    assert cliffs_delta(np.array(ours), np.array(theirs)) == pytest.approx(expected)


def test_mirobenchs_columns_are_scipys():
    ours, real = normal(40, 0, 0.4, prefix="s"), normal(55, 1)
    found, x, y = row(ours, real), ours["a"], real["a"]
    test = scipy_stats.mannwhitneyu(x, y)
    assert found["cliffs_delta"] == pytest.approx(2 * test.statistic / (40 * 55) - 1)
    assert found["mann_whitney_p"] == pytest.approx(test.pvalue)
    assert found["ks_p"] == pytest.approx(scipy_stats.ks_2samp(x, y).pvalue)
    assert found["wasserstein"] == pytest.approx(scipy_stats.wasserstein_distance(x, y))


def test_a_perfect_simulator_matches_only_with_enough_threads():
    def matching(n):
        return np.mean(
            [row(normal(n, i), normal(n, 1000 + i))["verdict"] == "matches" for i in range(50)]
        )

    assert matching(30) == 0
    assert 0.65 <= matching(150) <= 0.95
    undecided = row(normal(30, 0), normal(30, 1))
    assert undecided["mirobench_pass"] and undecided["threads_needed"] > 100


def test_a_narrower_spread_differs_though_delta_is_zero():
    found = row(normal(200, 0, scale=0.1), normal(200, 1))
    assert abs(found["cliffs_delta"]) < 0.1 and found["verdict"] == "differs"


def test_a_few_constant_threads_do_not_match():
    assert row(normal(5, 0) * 0, normal(5, 1) * 0)["verdict"] == "undecided"


def test_pairs_are_resampled_together_and_seeds_add_no_threads():
    real = normal(40, 0)
    ours = real + normal(40, 1, 0.2, 0.1)
    paired, apart = row(ours, real), row(ours.add_prefix("other", axis="index"), real)
    assert (paired["verdict"], apart["verdict"]) == ("differs", "undecided")
    assert paired["high"] - paired["low"] < (apart["high"] - apart["low"]) / 2
    repeated = row(pd.concat([ours] * 5), real)
    columns = ["cliffs_delta", "low", "high", "n"]
    assert list(repeated[columns]) == pytest.approx(list(paired[columns]))


@pytest.mark.slow
def test_intervals_cover_the_true_delta():
    truth = 2 * scipy_stats.norm.cdf(0.5 / np.sqrt(2)) - 1
    found = [row(normal(30, i, 0.5), normal(30, 1000 + i)) for i in range(200)]
    assert 0.92 <= np.mean([each["low"] <= truth <= each["high"] for each in found]) <= 0.99


@pytest.mark.slow
def test_real_against_real_seldom_differs():
    real = pd.read_csv(ROOT / "cases/threads/reddit.csv.gz", index_col="thread_id")
    real = real.loc[:, :"author_gini"]
    rng, alarms = np.random.default_rng(0), 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stats.distributions, "RESAMPLES", 20)  # `differs` uses no resample
        for _ in range(100):
            drawn = real.iloc[rng.permutation(len(real))[:120]]
            table = stats.compare_distributions(drawn[:60], drawn[60:]).table
            alarms += (table["verdict"] == "differs").any()
    assert alarms <= 7


def test_the_null_bands_have_the_known_width():
    real = normal(400, 0)
    assert stats.real_against_real(real, 50)["a"].std() == pytest.approx(0.116, rel=0.06)
    middle = ecdf_band(real["a"].to_numpy(), 100).iloc[199]
    width = 2 * 1.96 * np.sqrt(0.25 / 100 + 0.25 / 400)
    assert middle["high"] - middle["low"] == pytest.approx(width, rel=0.1)


def test_axes_take_their_verdict_from_their_metrics_and_contrasts_find_the_closer():
    real = normal(600, 0, columns="abc")
    near, far = normal(600, 1, columns="abc"), normal(600, 2, columns="abc")
    far["a"] += 1.5
    near["c"] = np.nan
    gaps = {"near": stats.compare_distributions(near, real)}
    gaps["far"] = stats.compare_distributions(far, real)
    groups = {"x": ["a", "b"], "y": ["b", "c"]}
    summary = stats.summarize_axes(gaps, groups)
    assert list(summary["verdict"]) == ["matches", "undecided", "differs", "matches"]
    truth = (2 * scipy_stats.norm.cdf(1.5 / np.sqrt(2)) - 1) / 2
    assert summary.loc[2, "low"] < truth < summary.loc[2, "high"]
    assert summary.loc[0, "low"] == 0
    contrasts = stats.contrast_axes(gaps, {"near": "far"}, groups)
    assert list(contrasts["verdict"]) == ["better", "equivalent"]


def test_the_classifier_finds_a_shift_and_learns_nothing_from_a_shared_post():
    real = normal(60, 0, columns="abc")
    assert stats.separation(normal(60, 1, 2, columns="abc"), real)["low"] > 0.9
    # In ungrouped folds, each thread's twin would teach the wrong answer, for an AUC near 0.
    assert stats.separation(real, real)["auc"] == pytest.approx(0.5)
    assert np.isnan(stats.separation(real[:5], real[:5])["auc"])


def test_a_simulator_gains_nothing_by_dropping_its_worst_threads():
    real, full = normal(120, 0), normal(120, 1, shift=1.0)
    tables = {"full": full, "half": full.nsmallest(60, "a")}
    gaps = {name: stats.compare_distributions(table, real) for name, table in tables.items()}
    found = stats.contrast_axes(gaps, {"half": "full"}, {"all": ["a"]}).iloc[0]
    assert found["difference"] == pytest.approx(0)
    assert (found["n"], found["failure_rate"], found["baseline_failure_rate"]) == (60, 0.5, 0)
