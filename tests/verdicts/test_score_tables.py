"""Tables of scores that once got a wrong verdict, or an interval that did not hold."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from simkit import stats
from simkit.commands.cli import main
from simkit.errors import InputError

WINS = ["better", "worse"]


def table(metric="accuracy", cluster=None, **values):
    rows = [
        pd.DataFrame({"case": range(len(own)), "predictor": name, "value": own, "cluster": cluster})
        for name, own in values.items()
    ]
    return pd.concat(rows).assign(metric=metric)


def studies(differences, cluster):
    """A contrast for each row of differences."""
    parts = [
        table(f"m{i}", cluster, base=np.zeros(len(own)), new=own)
        for i, own in enumerate(differences)
    ]
    return stats.contrast(pd.concat(parts).assign(direction="higher"), "base")


def clustered(rng, cluster, count, sd):
    """Half the variance lies between the clusters."""
    shared = rng.normal(size=(count, cluster.max() + 1))[:, cluster]
    return sd * (shared + rng.normal(size=shared.shape)) / np.sqrt(2)


def covered(rows, truth):
    return ((rows["low"] <= truth) & (truth <= rows["high"])).mean()


@pytest.fixture
def compare(capsys):
    def run(scores, *flags):
        scores.to_csv("scores.csv", index=False)
        assert main(["compare", "scores.csv", "--baseline", "base", "--out", "o.csv", *flags]) == 0
        return pd.read_csv("o.csv").iloc[0], capsys.readouterr().out

    return run


@pytest.mark.parametrize("name", ["error_free_rate", "loss_avoided", "accuracy_drop", "not_f1"])
def test_part_of_a_name_gives_no_direction(name):
    with pytest.raises(InputError, match="direction"):
        stats.contrast(table(name, base=[0.5] * 30, new=[0.9] * 30), "base")


def test_an_interval_stays_within_what_can_be_scored():
    row = stats.summarize(table("brier", only=[2.0, 2.0])).iloc[0]
    assert 0 <= row["low"] < row["high"] == 2


@pytest.mark.parametrize("rest", [[], [np.nan] * 60], ids=["absent", "blank"])
def test_cases_that_are_left_out_count_as_failures(compare, rest):
    row, said = compare(table(base=[1, 0] * 50, new=[1] * 40 + rest))
    assert (row["verdict"], row["failure_rate"]) == ("undecided", 0.6)
    assert "60%" in said


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [[40] + [1] * 40, [40] * 3], ids=["one large", "three"])
def test_few_or_unequal_clusters_keep_the_level(compare, sizes):
    cluster = np.repeat(range(len(sizes)), sizes)
    differences = clustered(np.random.default_rng(0), cluster, 200, 0.1)
    found = studies(differences, cluster)
    assert (found["p"] < 0.05).mean() <= 0.06
    assert covered(found, 0) >= 0.925
    _, said = compare(table("mae", cluster, base=np.ones(len(cluster)), new=1 + differences[0]))
    assert f"{sum(sizes) ** 2 / np.square(sizes).sum():.0f} independent clusters" in said


def test_the_default_margin_is_shown_and_is_not_used_on_tiny_scores(compare):
    rng = np.random.default_rng(3)
    scores = table("mse", base=rng.lognormal(-7, 1, 40), new=rng.lognormal(-7, 2, 40))
    row, said = compare(scores)
    assert row["verdict"] == "undecided" and "--margin" in said
    assert "equivalent within ±0.05" in compare(scores, "--margin", "0.05")[1]


@pytest.mark.parametrize(
    ("n", "rate", "hedged"), [(30, 0.95, 0.9), (40, 0.95, 0.9), (100, 0.98, 0.96)]
)
def test_a_rare_outcome_yields_no_false_winner(n, rate, hedged):
    """The two have the same true Brier score. The sum over the binomial is exact."""
    wins = []
    for noes in range(12):
        yes = np.arange(n) >= noes
        scores = table("brier", sure=2.0 * ~yes, base=2 * (yes - hedged) ** 2)
        row = stats.contrast(scores, "base").iloc[0]
        assert row["low"] <= row["low90"] or noes
        wins.append(row["verdict"] in WINS)
    assert binom.pmf(range(12), n, 1 - rate) @ wins + binom.sf(11, n, 1 - rate) <= 0.06


def test_planned_power_allows_for_clusters():
    rng, cluster = np.random.default_rng(1), np.repeat(range(40), 8)
    pilot = table("mae", cluster, base=np.ones(320), new=1 + clustered(rng, cluster, 1, 0.15)[0])
    needed = stats.variance_parts(pilot, "new", "base", "mae").plans(0.05)["cases"].iloc[0]
    assert needed == stats.cases_needed(0.05, stats.contrast(pilot, "base")["sd"].iloc[0])
    planned = np.repeat(range(-(-needed // 8)), 8)
    assert (studies(0.05 + clustered(rng, planned, 100, 0.15), planned)["p"] < 0.05).mean() > 0.6


def test_planned_power_allows_for_rare_differences():
    pilot = table(base=[0, 1] * 15, new=[0, 1] * 15)
    needed = stats.variance_parts(pilot, "new", "base", "accuracy").plans(0.05)["cases"].iloc[0]
    assert needed == 152


def rankings(rng, platform, strength, count, cluster=None):
    true = rng.normal(size=(count, len(platform)))
    predicted = strength * true + np.sqrt(1 - strength**2) * rng.normal(size=true.shape)
    about = {"case": range(len(platform)), "platform": platform, "cluster": cluster}
    return pd.concat(
        pd.DataFrame(about | {"true": t, "predicted": p, "predictor": "p", "metric": f"m{i}"})
        for i, (t, p) in enumerate(zip(true, predicted, strict=True))
    )


def test_rho_in_groups_of_four_is_as_wide_as_its_null_spread():
    groups = np.repeat(range(60), 4)
    found = stats.summarize_rho(rankings(np.random.default_rng(0), groups, 0, 5, groups))
    assert (found["high"] - found["low"]).min() > 0.9 * 2 * 1.96 * np.sqrt(1 / 3 / 60)


@pytest.mark.parametrize("sizes", [[52, 23, 15, 11, 10, 8, 1], [5] * 12, [3] * 20])
def test_rho_over_small_groups_is_covered(sizes):
    pairs = rankings(np.random.default_rng(0), np.repeat(range(len(sizes)), sizes), 0.8, 40)
    assert covered(stats.summarize_rho(pairs), 6 / np.pi * np.arcsin(0.4)) >= 0.925


def ranked(true, **predicted):
    about = {"case": range(120), "platform": np.repeat(["a", "b"], 60), "true": true, "metric": "m"}
    return pd.concat(
        pd.DataFrame(about | {"predictor": name, "seed": seed, "predicted": values})
        for name, own in predicted.items()
        for seed, values in enumerate(np.atleast_2d(own))
    )


def test_more_seeds_buy_no_verdict_on_rho():
    rng, true = np.random.default_rng(0), np.tile(np.linspace(0, 1, 60), 2)
    draws = 3.46 * true + 2 * rng.normal(size=(21, 120))
    row = stats.contrast_rho(ranked(true, once=draws[0], twenty=draws[1:]), "once").iloc[0]
    assert row["verdict"] == "undecided"


def test_a_constant_on_one_platform_scores_zero_there():
    rng, true = np.random.default_rng(0), np.tile(np.linspace(0, 1, 60), 2)
    sides = {"half": np.r_[true[:60], [0.5] * 60], "good": true + rng.normal(0, 0.17, 120)}
    pairs = ranked(true, **sides, flat=np.zeros(120))
    assert stats.summarize_rho(pairs)["estimate"].iloc[0] == pytest.approx(0.5)
    row = stats.contrast_rho(pairs, "good").iloc[0]
    assert (row["verdict"], row["n"]) == ("worse", 120)
    assert "flat gives every case the same" in stats.contrast_rho(pairs, "flat")["warning"].iloc[0]
