"""Panels with a known fault get the right diagnosis, and the figures equal other libraries'."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import wasserstein_distance
from statsmodels.stats.weightstats import DescrStatsW
from support.panels import survey

import simkit

HUMAN = survey(2500)
SCALES = [f"q{n}" for n in range(6)]


def columns_shuffled(table):
    return table.assign(
        **{q: np.random.default_rng(n).permutation(table[q]) for n, q in enumerate(SCALES)}
    )


@pytest.fixture(scope="module")
def run():
    twins = survey(2500, 1, like=0)
    panels = {
        "copy": HUMAN,
        "twins": twins,
        "shuffled": HUMAN.sample(frac=1, random_state=0).assign(person=HUMAN["person"].to_numpy()),
        "collapsed": survey(2500, 2, like=0, spread=0.5),
        "caricature": survey(2500, 3, like=0, group_gap=1.2),
        "unrelated": columns_shuffled(HUMAN),
        "strangers": survey(2500, 5),
        "skipper": HUMAN.sample(frac=0.1, random_state=0),
    }
    return simkit.evaluate(HUMAN, panels, id="person", profile=["side"])


def findings(run, name="synthetic"):
    own = run.table("diagnosis").query("predictor == @name")
    return dict(zip(own["check"], own["finding"], strict=True))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("copy", {"copy": "suspected", "distance": "matches"}),
        ("twins", {"distance": "matches", "sd_ratio": "matches", "correlations": "matches"}),
        (
            "shuffled",
            {"distance": "matches", "correlations": "matches", "copy": "suspected"},
        ),
        ("shuffled", {"group_gaps": "weakened", "sd_ratio": "matches"}),
        ("strangers", {"individuals": "no better"}),
        ("collapsed", {"sd_ratio": "collapsed", "distance": "differs"}),
        ("caricature", {"group_gaps": "exaggerated"}),
        ("unrelated", {"correlations": "weakened", "distance": "matches"}),
        ("skipper", {"individuals": "undecided", "copy": "suspected"}),
    ],
)
def test_a_planted_panel_is_diagnosed(run, name, expected):
    assert expected.items() <= findings(run, name).items()
    assert findings(run, "twins").get("copy") is None


def test_a_fresh_sample_has_no_fault_and_is_worth_about_its_size():
    run = simkit.evaluate(HUMAN, survey(200, 7), groups=["side"])
    assert set(findings(run).values()) <= {"matches", "undecided"}
    assert run.verdict.startswith("No fault was found")
    worth = run.summary.set_index("metric").loc["worth"]
    assert worth["low"] < 200 < worth["high"] and 100 < worth["estimate"] < 400
    assert "accuracy" not in set(run.summary["metric"])


def test_a_panel_that_knows_people_beats_both_baselines():
    rng = np.random.default_rng(0)
    known = HUMAN.mask(rng.random(HUMAN.shape) < 0.4, survey(2500, 9)).assign(
        person=HUMAN["person"]
    )
    run = simkit.evaluate(HUMAN, known, id="person", profile="side")
    assert dict(run.contrasts[["baseline", "verdict"]].values) == dict.fromkeys(
        ["commonest", "demographics"], "better"
    )


def test_a_biased_panel_is_worth_what_its_bias_allows():
    """A share of 0.6 for 0.5 has a squared error of 0.01, as has a sample of 0.25 / 0.01 people."""
    human, panel = (
        pd.DataFrame({"buy": ["yes"] * n + ["no"] * (10_000 - n)}) for n in (5000, 6000)
    )
    worth = simkit.evaluate(human, panel).summary.set_index("metric").loc["worth", "estimate"]
    assert worth == pytest.approx(25, rel=0.01)


def test_weighted_figures_equal_scipy_and_statsmodels():
    weights = np.random.default_rng(0).gamma(2, size=400)
    human, twins = survey(400).assign(w=weights), survey(400, 1, like=0, spread=0.7)
    run = simkit.evaluate(human, twins, id="person", weight="w", questions=[*SCALES, "brand"])
    ours = (
        run.table("by_question")
        .set_index(["predictor", "metric", "question"])["estimate"]
        .sort_index()
    )
    for name in SCALES:
        real, made = human[name], twins[name]
        both = DescrStatsW(np.c_[real, made], weights)
        theirs = {
            "distance": wasserstein_distance(real, made, weights, weights) / 4,
            "sd_ratio": both.std[1] / both.std[0],
            "correlation": both.corrcoef[0, 1],
            "accuracy": 1 - np.average(abs(real - made), weights=weights) / 4,
        }
        assert {m: ours["synthetic", m, name] for m in theirs} == pytest.approx(theirs)
        best = max(1 - np.average(abs(real - k), weights=weights) / 4 for k in range(1, 6))
        assert ours["commonest", "accuracy", name] == pytest.approx(best)
    shares = [pd.Series(weights).groupby(t["brand"]).sum() / weights.sum() for t in (human, twins)]
    assert ours["synthetic", "distance", "brand"] == pytest.approx(
        abs(shares[0] - shares[1]).sum() / 2
    )


def test_correlations_among_those_who_answered_both_equal_pandas():
    human = survey(300)
    human[SCALES] = human[SCALES].mask(np.random.default_rng(0).random((300, 6)) < 0.2)
    run = simkit.evaluate(human, survey(100, 1), questions=SCALES)
    answers = run.scored.memo["panels"]["synthetic"].human
    ours, both = answers.correlations[:, 0], human[SCALES[:2]].notna().all(axis=1)
    spread = np.cov(human.loc[both, SCALES[:2]].T, aweights=answers.weights[7, both])
    resampled = spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1])
    assert answers.correlations[0, 7] == pytest.approx(resampled, abs=1e-5)
    theirs = human[SCALES].corr().to_numpy()[np.triu_indices(6, 1)]
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("weight", [None, "w"])
def test_distances_and_crosstabs_of_few_and_of_many_options_equal_pandas(weight):
    rng = np.random.default_rng(0)

    def table(count):
        picks = {f"of{k}": rng.choice([*"abcdefghijklmnopqrst"[:k], None], count) for k in (3, 20)}
        others = {"side": rng.choice(["north", "south"], count), "w": rng.uniform(1, 3, count)}
        return pd.DataFrame(picks | others).assign(**{} if weight else {"w": 1.0})

    def shares(rows, question):
        return (totals := rows.groupby(question)["w"].sum()) / totals.sum()

    human, panel, questions = table(900), table(700), ["of3", "of20"]
    run = simkit.evaluate(human, panel, questions=questions, groups="side", weight=weight)
    distances = run.table("by_question").query("metric == 'distance'").set_index("question")
    north = run.table("crosstabs").query("predictor == 'synthetic' and group == 'north'")
    for question in questions:
        apart = (shares(human, question) - shares(panel, question)).abs().sum() / 2
        assert distances.loc[question, "estimate"] == pytest.approx(apart)
        ours = north[north["question"] == question].set_index("option")["share"]
        theirs = shares(panel[panel["side"] == "north"], question)
        assert ours.to_dict() == pytest.approx(theirs.to_dict())


def test_a_question_on_which_twins_tie_with_a_baseline_is_no_win():
    human = survey(300)
    twins = human.assign(**human[SCALES].median())
    for question in SCALES:  # as many are made right as are made wrong
        right, wrong = (human.index[human[question] == twins[question] + n][:30] for n in (0, 1))
        twins.loc[[*right, *wrong], question] += 1
    run = simkit.evaluate(human, twins, id="person", questions=SCALES)
    assert run.contrasts.query("baseline == 'commonest'")["wins"].item() == 0


def test_it_saves_and_opens_as_any_run(run):
    again = simkit.load_run(run.save("saved"))
    assert again.verdict == run.verdict and again.plot().axes
    pd.testing.assert_frame_equal(again.summary, run.summary, check_dtype=False)
    assert "Too close to be a simulation: copy" in again.path("report.html").read_text()
