"""Each metric against a library, or a slow and obvious version."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from support.people import survey, write_tasks
from support.pipeline import measured, planned

from simkit import predictor, stats
from simkit.core.analysis import compare
from simkit.stats import pooled
from simkit.stats.choice import TaskChoice
from simkit.stats.verdicts import plan_gain
from simkit.studies.people import breakdowns
from simkit.studies.people.metrics.answers import accuracy, score_choice
from simkit.studies.people.metrics.pooled import POOLED, POPULATION

PERSON = {metric.name: metric.score for metric in POOLED if metric.name == "correlation"}
COUNT = 120
TABLE = survey(COUNT).set_index("id")


def weights_for(age, sale, count):
    weights = np.exp(np.linspace(1, -1, count) * ((age - 47.3) / 25 + sale))
    return weights / weights.sum()


@predictor(uses_model=False)
def by_age(question, context):
    sale = "$20" in question.situation
    odds = weights_for(question.features["Age"], sale, len(question.options))
    return dict(zip(question.options, odds[::-1] if question.ordered else odds, strict=True))


def scored(predictors=(by_age, "marginal"), table=None, baseline="marginal", **changes):
    write_tasks(TABLE.reset_index() if table is None else table, **changes)
    fields = {"predictors": list(predictors), "baseline": baseline, "cases": "mine"}
    plan = planned("people", fields)
    return plan.study, plan.study.analyse(measured(plan))


def values_of(results, task):
    rows = results.tables["by_task"].query("task == @task and predictor == 'by_age'")
    return rows.set_index("metric")["value"]


@pytest.fixture
def table():
    """The survey, with by_age's probability of buying, and its subgroups."""
    yes = [weights_for(r.age, r.offer == "sale", 2)[0] for r in TABLE.itertuples()]
    return TABLE.assign(yes=yes, old=TABLE["age"] > TABLE["age"].median())


def test_a_yes_or_no_task(table):
    study, results = scored()
    found, y, p = values_of(results, "buy"), table["bought"], table["yes"]
    effect = {c: smf.ols(f"{c} ~ offer", table).fit(cov_type="HC1") for c in ("bought", "yes")}
    groups = [table[c] == level for c in ("old", "town") for level in table[c].unique()]
    sizes = [g.sum() for g in groups]
    gaps = np.array([[v[g].mean() - v[~g].mean() for v in (p, y)] for g in groups])
    real, stated = calibration_curve(y, p, n_bins=10)
    counts = np.histogram(p, np.linspace(0, 1, 11))[0]
    expected = {
        "log_loss": sk.log_loss(y, p),
        "brier": 2 * sk.brier_score_loss(y, p),
        "accuracy": sk.accuracy_score(y, p > 0.5),
        "correlation": scipy.pearsonr(y, p)[0],
        "calibration_error": np.average(abs(real - stated), weights=counts[counts > 0]),
        "distance": abs(y.mean() - p.mean()),
        "sd_ratio": np.sqrt(p.mean() * (1 - p.mean())) / y.std(ddof=0),
        "subgroup_error": np.average([abs((p - y)[g].mean()) for g in groups], weights=sizes),
        "exaggeration": np.average(np.sign(gaps[:, 0]) * (gaps @ [1, -1]), weights=sizes),
        "effect_error": abs(effect["bought"].params.iloc[1] - effect["yes"].params.iloc[1]),
    }
    assert found.to_dict() == pytest.approx(expected, abs=1e-5)

    row = breakdowns.effect_table(results.scored.table("answers"), study.tasks).iloc[0]
    assert (row["arm"], row["against"], row["outcome"]) == ("sale", "plain", "yes")
    assert row["predicted"] == pytest.approx(effect["yes"].params.iloc[1], abs=1e-5)
    ends = effect["bought"].conf_int().iloc[1].tolist()
    assert [row["real_low"], row["real_high"]] == pytest.approx(ends, abs=0.02)

    bins = breakdowns.reliability_table(results.scored.table("answers").query("task == 'buy'"))
    both = calibration_curve(np.r_[y, 1 - y], np.r_[p, 1 - p], n_bins=10)[0]
    assert set(bins.query("predictor == 'by_age'")["real"].round(6)) <= set(both.round(6))

    retest = breakdowns.retest_table(results.scored.table("answers")).set_index(
        ["predictor", "metric"]
    )["estimate"]
    ceiling = (y == table["bought_again"]).mean()
    commonest = y.value_counts(normalize=True).max()
    assert retest["best constant", "normalised"] == pytest.approx(commonest / ceiling)
    assert retest["by_age", "ceiling"] == pytest.approx(ceiling)
    assert retest["by_age", "normalised"] == pytest.approx(expected["accuracy"] / ceiling)


def test_a_scale():
    found, y = values_of(scored()[1], "rate"), TABLE["liking"].to_numpy()
    odds, scale = np.array([weights_for(age, 0, 5)[::-1] for age in TABLE["age"]]), np.arange(1, 6)
    drawn = scipy.rv_discrete(values=(scale, odds.mean(axis=0)))
    medians = 1 + (odds.cumsum(axis=1) < 0.5).sum(axis=1)
    expected = {
        "log_loss": sk.log_loss(y, odds, labels=scale),
        "accuracy": 1 - sk.mean_absolute_error(y, medians) / 4,
        "correlation": scipy.pearsonr(y, odds @ scale)[0],
        "distance": scipy.wasserstein_distance(y, scale, v_weights=odds.mean(axis=0)) / 4,
        "sd_ratio": drawn.std() / y.std(),
    }
    assert found[list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)
    assert np.isnan(found["effect_error"])


def test_the_order_of_unordered_options_changes_nothing():
    @predictor(uses_model=False)
    def by_age(question, context):
        odds = weights_for(question.features["Age"], 0, len(question.options))
        return dict(zip(sorted(question.options), odds, strict=True))

    table = TABLE.reset_index().assign(bought=lambda t: np.array([*"aabcc"])[t["liking"] - 1])
    first, second = (
        values_of(scored([by_age, "marginal"], table, options=[*order], retest=None)[1], "buy")
        for order in ("abc", "cab")
    )
    assert first.notna().all()
    assert first.to_dict() == pytest.approx(second.to_dict())


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=7), st.integers(0, 99))
def test_the_truth_scores_best_on_average(weights, seed):
    truth = np.array(weights) / sum(weights)
    other = np.random.default_rng(seed).dirichlet(np.full(len(truth), 3))
    for ordered in (False, True):
        honest, wrong = (
            truth @ pd.DataFrame([score_choice(odds, i, ordered) for i in range(len(truth))]).values
            for odds in (truth, other)
        )
        assert ((honest - wrong) * [1, 1, -1] <= 1e-8).all()


def test_ties_share_the_credit_and_a_sure_miss_is_finite():
    assert accuracy(np.array([0.4, 0.4, 0.2]), 0, ordered=False) == 0.5
    assert score_choice(np.array([1.0, 0.0]), 1, False)["log_loss"] == pytest.approx(np.log(1000))


def test_a_fitted_constant_has_no_correlation_and_no_fit_gets_a_population_verdict():
    results = scored([by_age, "marginal", "regression"])[1]
    summary = results.tables["summary"].set_index(["predictor", "metric"])
    assert np.isnan(summary.loc[("marginal", "correlation"), "estimate"])
    assert summary.loc[("by_age", "effect_error"), "n"] == COUNT
    for baseline in ("marginal", "by_age"):
        assert not compare(results.scored, baseline)["metric"].isin(POPULATION).any()


def test_the_pooled_interval_is_scipys_and_a_repeated_person_adds_nothing(table):
    rows = scored()[1].scored.table("answers").query("task == 'buy' and predictor == 'by_age'")
    once = pooled.summarize_pooled(rows, PERSON).iloc[0]
    theirs = scipy.bootstrap(
        (table["yes"], table["bought"]),
        lambda x, y, axis: scipy.pearsonr(x, y, axis=axis)[0],
        paired=True,
        method="percentile",
        random_state=0,
    ).confidence_interval
    assert [once["low"], once["high"]] == pytest.approx(list(theirs), abs=0.02)
    twice = pd.concat([rows, rows.assign(task="again", case=rows["case"] + "b")])
    again = pooled.summarize_pooled(twice, PERSON).iloc[0]
    assert (again["low"], again["n"]) == (pytest.approx(once["low"]), 2 * COUNT)


@pytest.mark.parametrize(("last", "fragile"), [(8, False), (2, True)])
def test_failures_that_could_change_a_pooled_verdict_are_flagged(last, fragile):
    @predictor(uses_model=False)
    def contrary(question, context):
        if question.features["Age"] % 10 > last:
            raise ValueError("no idea")
        return dict(zip(question.options[::-1], by_age(question, context).values(), strict=True))

    results = scored([by_age, contrary], baseline="by_age")[1]
    row = results.pair("contrary", "by_age", "correlation").iloc[0]
    assert (row["verdict"], row["n"]) == ("worse", 2 * (TABLE["age"] % 10 <= last).sum())
    assert row["failure_rate"] == pytest.approx((TABLE["age"] % 10 > last).mean())
    assert bool(row["warning"]) == fragile


def test_choosing_tasks_can_give_either_verdict():
    rng = np.random.default_rng(0)
    shifts = {"kind": -0.3, "fair": 0.0, "harsh": 0.3}
    scores = pd.DataFrame(
        (task, f"{task}{i}", name, "brier", "lower", rng.normal(shift * (name == "new"), 0.2))
        for task, shift in shifts.items()
        for i in range(60)
        for name in ("old", "new")
    ).set_axis(["task", "case", "predictor", "metric", "direction", "value"], axis="columns")
    choice = TaskChoice(scores, "new", "old", "brier", 0.02)
    picked = choice.picked().set_index(["pick", "count"])
    assert picked.loc[("best", 2), ["tasks", "verdict"]].tolist() == ["kind, fair", "better"]
    assert picked.loc[("worst", 1), ["tasks", "verdict"]].tolist() == ["harsh", "worse"]
    across = choice.across({task: task for task in shifts}).iloc[0]
    assert across["p"] >= scipy.ttest_1samp(choice.alone["difference"], 0).pvalue - 1e-9
    assert (across["n"], across["verdict"]) == (3, "undecided")


def test_a_two_point_gain_is_planned_from_the_measured_spread():
    rows = {"predictor": [*"ab"], "baseline": "c", "metric": "accuracy", "primary": False, "p": 0.5}
    plan = plan_gain(
        pd.DataFrame(rows | {"sd": [0.04, 0.1], "alpha": 0.025, "reach": 0, "verdict": "worse"}),
        "accuracy",
        0.02,
    )
    assert plan["alone"].tolist() == [34, 199]
    assert (plan["in_family"] > plan["alone"]).all()


def test_two_that_seldom_differ_are_planned_for_the_spread_that_the_gain_would_bring():
    scores = pd.DataFrame(
        (case, name, "accuracy", float(case % 2 or (name == "new" and case == 0)))
        for case in range(400)
        for name in ("old", "new")
    ).set_axis(["case", "predictor", "metric", "value"], axis="columns")
    plan = plan_gain(stats.contrast(scores, "old", 0.02), "accuracy", 0.02)
    assert plan.at[0, "sd"] == pytest.approx(scipy.bernoulli(0.02).std())
