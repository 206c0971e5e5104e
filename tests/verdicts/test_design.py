"""Cheats that live off a study's design: unpicked options, arms' sizes, tiny groups and units."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.experiments import ab_tests
from support.inputs import write_yaml

import simkit
from simkit.commands.cli import main
from simkit.stats.calibration import fit_share_correction
from simkit.studies.experiments import noise
from simkit.studies.experiments.data import read_tests


def row(table, predictor, metric):
    return table.set_index(["predictor", "metric"]).loc[predictor, metric]


def poll_run(options, real, n, columns=None, **predicted):
    """`options`, `real` and each prediction are items × options. The first is the baseline."""
    items = np.repeat([f"Question {i}" for i in range(len(real))], real.shape[1])
    rows = pd.DataFrame({"question": items, "option": np.broadcast_to(options, real.shape).ravel()})
    given = {
        name: rows.assign(share=np.broadcast_to(own, real.shape).ravel())
        for name, own in predicted.items()
    }
    cases = rows.assign(share=real.ravel(), n=n, **columns or {})
    baseline, rival = list(predicted)[:2]
    terms = {"baseline": baseline, "primary": (rival, "distance")}
    return simkit.run("polls", cases=cases, predictors=["uniform"], predictions=given, **terms)


def sampled(population, n, rng):
    return rng.multinomial(n, population) / n


def with_refusals(count, rng, concentration=3):
    return np.c_[0.99 * rng.dirichlet([concentration] * 4, count), np.full(count, 0.01)]


def worded(count, refusal):
    return [[f"{letter} {i}" for letter in "abcd"] + [refusal.format(i)] for i in range(count)]


@pytest.mark.parametrize(
    "options", [[*"abcd", "Refused"], worded(60, "Refused"), worded(60, "Prefer not to say ({})")]
)
def test_chance_knows_that_nobody_refuses_a_poll(options):
    population = with_refusals(60, rng := np.random.default_rng(0))
    real = sampled(population, 1000, rng)
    run = poll_run(options, real, 1000, skilled=population, constant=[0.25] * 4 + [0])
    constant, skilled = (row(run.table("chance"), n, "distance") for n in ("constant", "skilled"))
    assert abs(constant["gain"]) < 0.01 and not constant["beats_chance"]
    assert skilled["beats_chance"]


def people_run(answers, options, predicted, baseline, **columns):
    Path("tasks").mkdir()
    table = pd.DataFrame({"id": range(len(answers)), "age": 30, "answer": answers, **columns})
    table.to_csv("tasks/table.csv", index=False)
    task = {"table": "table.csv", "id": "id", "profile": ["age"], "outcome": "answer"}
    task |= {"question": "Which?", "options": dict(enumerate(options))}
    write_yaml(Path("tasks/pick.yaml"), task | {name: name for name in columns})
    for name, own in predicted.items():
        own = pd.DataFrame(np.broadcast_to(own, (len(table), len(options))), columns=options)
        own.assign(person=table["id"]).to_csv(f"{name}.csv", index=False)
    listed = [f"{name}.csv" for name in predicted]
    return simkit.run("people", predictors=listed, baseline=baseline, primary=None)


def test_chance_knows_that_no_person_refuses():
    answers = np.random.default_rng(0).choice(3, 600, p=[0.495, 0.495, 0.01])
    predicted = {"constant": [0.495, 0.495, 0.01], "skilled": 0.1 + 0.7 * np.eye(3)[answers]}
    gains = people_run(answers, ["tea", "jam", "refused"], predicted, "constant").table("chance")
    assert set(gains.query("beats_chance")["predictor"]) == {"skilled"}


def test_chance_knows_that_no_reaction_is_mixed():
    cases = pd.DataFrame({"id": [f"c{i}" for i in range(120)], "stimulus": "News."})
    cases["sentiment"] = np.resize(["positive", "negative"], 120)
    made = pd.DataFrame({"case": cases["id"], "positive": 0.51, "mixed": 0, "negative": 0.49})
    terms = {"predictors": ["dumb"], "baseline": "dumb", "predictions": {"constant": made}}
    gains = simkit.run("reactions", cases=cases, **terms).table("chance")
    assert abs(row(gains, "constant", "sentiment_brier")["gain"]) < 0.01
    assert not gains["beats_chance"].any()


@pytest.mark.parametrize(("refusal", "concentration"), [("Refused", 1), ("zz {}", 20)])
def test_calibration_leaves_a_rare_refusal_rare(refusal, concentration):
    """The vendor knows nothing else, so calibration flattens the other four."""
    rng, options = np.random.default_rng(0), worded(60, refusal)
    real, vendor = with_refusals(60, rng), with_refusals(60, rng, concentration)
    split = {"split": np.repeat(["dev", "test"], 150)}
    run = poll_run(options, sampled(real, 1000, rng), 1000, split, vendor=vendor, again=vendor)
    shares = run.table("shares").query("predictor == 'calibrated_vendor'")
    refusals = shares["option"].str.startswith(refusal[:2])
    assert shares["predicted"][refusals].to_numpy() == pytest.approx([0.01] * 30, abs=0.003)
    assert shares["predicted"][~refusals].std() < 0.7 * vendor[:, :4].std()


def test_calibration_still_softens_a_predictor_that_wrongly_calls_answers_rare():
    rng = np.random.default_rng(0)
    real = [dict(zip(own, rng.dirichlet([9] * 5), strict=True)) for own in worded(30, "e {}")]
    sure = [dict(zip(own, [0.6, 0.37, 0.01, 0.01, 0.01], strict=True)) for own in real]
    assert min(fit_share_correction(sure, real)(sure[0]).values()) > 0.15


@pytest.mark.parametrize("groups", [["North", "south"], ["Region: North", "Region: South"]])
def test_each_persona_answers_for_its_own_group(model, groups):
    panel = pd.DataFrame({"Job": ["nurse", "cook", "clerk"], "Region": ["North", "North", "South"]})
    cases = pd.DataFrame({"question": "Tea?", "group": [*groups, "All"], "yes": 70, "no": 50})
    listed = ["single_llm", {"use": "mini_swarm", "personas": panel}]
    calls = simkit.run("polls", cases=cases, model=model, predictors=listed).calls
    asked = calls.query("predictor == 'mini_swarm'")
    jobs = asked["prompt"].str.extract(r"Job: (\w+)")[0].groupby(asked["case"]).agg(list)
    assert [jobs[f"Tea? | {group}"] for group in [*groups, "All"]] == [
        ["nurse", "cook"],
        ["clerk"],
        ["nurse", "cook", "clerk"],
    ]


def test_a_group_that_two_columns_hold_needs_a_column_of_its_own(model):
    panel = pd.DataFrame({"born": ["North", "South"], "lives": ["South", "North"]})
    cases = pd.DataFrame([{"question": "Tea?", "group": "North", "yes": 70, "no": 50}])
    tables = {"unclear": panel, "clear": panel.rename(columns={"lives": "Group"})}
    listed = [{"use": "mini_swarm", "name": name, "personas": own} for name, own in tables.items()]
    run = simkit.run("polls", cases=cases, model=model, predictors=["single_llm", *listed])
    assert list(run.failures["predictor"]) == ["unclear"]
    (prompt,) = run.calls.query("predictor == 'clear'")["prompt"]
    assert "Group: North" in prompt


def test_a_rounded_copy_of_the_polls_is_a_leak_and_the_population_is_not():
    rng = np.random.default_rng(0)
    population = rng.dirichlet([4, 4], 60)
    real = sampled(population, 499, rng)
    copy = np.c_[real[:, 0].round(2), 1 - real[:, 0].round(2)]
    run = poll_run([*"ab"], real, 499, guess=[0.6, 0.4], copy=copy, oracle=population)
    found = row(run.summary, "copy", "distance")
    assert (found["estimate"], found["floor"]) == pytest.approx((0.003, 0.017), abs=0.001)
    verdicts = run.contrasts.query("metric == 'distance'").set_index("predictor")
    assert list(verdicts["verdict"][["copy", "oracle"]]) == ["undecided", "better"]
    assert "leaked" in verdicts["warning"]["copy"] and "No verdict" in run.overview.answer


def experiment_run(cases, **predicted):
    given = {name: cases[["experiment", "arm"]].assign(value=v) for name, v in predicted.items()}
    terms = {"baseline": "chance", "primary": (next(iter(predicted)), "winner_rate")}
    return simkit.run("experiments", cases=cases, predictors=["chance"], predictions=given, **terms)


def test_a_near_copy_of_the_winners_is_a_leak_and_the_true_rates_are_not():
    cases = ab_tests(200, arms=2, spread=0.33)
    copy = cases["successes"].mask(cases.index < 2, -cases["successes"])
    run = experiment_run(cases, copy=copy, oracle=cases["true"])
    found = row(run.summary, "copy", "winner_rate")
    assert (found["estimate"], found["ceiling"]) == pytest.approx((0.995, 0.87), abs=0.02)
    verdicts = run.contrasts.query("metric == 'winner_rate'").set_index("predictor")
    assert list(verdicts["verdict"][["copy", "oracle"]]) == ["undecided", "better"]
    assert "leaked" in verdicts["warning"]["copy"]


def test_a_copy_of_answers_that_people_do_not_repeat_is_a_leak():
    rng = np.random.default_rng(0)
    leaning = rng.choice([0.2, 0.8], 400)
    answers, retest = (rng.random((2, 400)) < leaning).astype(int)
    predicted = {"guess": [0.6, 0.4], "oracle": np.c_[1 - leaning, leaning]}
    predicted["copy"] = 0.05 + 0.9 * np.eye(2)[answers]
    run = people_run(answers, ["no", "yes"], predicted, "guess", retest=retest)
    verdicts = run.contrasts.query("metric == 'brier'").set_index("predictor")
    assert list(verdicts["verdict"][["copy", "oracle"]]) == ["undecided", "better"]


def test_uniform_predictions_are_a_probable_failure_and_never_the_best():
    rng = np.random.default_rng(0)
    real, sure = sampled(rng.dirichlet([9] * 3, 60), 500, rng), rng.dirichlet([0.5] * 3, 60)
    run = poll_run([*"abc"], real, 500, sure=sure, broken=[1 / 3] * 3)
    broken, meant = (row(run.contrasts, name, "distance") for name in ("broken", "uniform"))
    assert broken["high"] < 0 and broken["verdict"] == "undecided"
    assert "probably failed" in broken["warning"] and meant["verdict"] == "better"


def test_a_baseline_of_ones_own_may_be_uniform():
    def even(question, context):
        return {"yes": 0.5, "no": 0.5}

    def keen(question, context):
        return {"yes": 0.75, "no": 0.25}

    cases = pd.DataFrame(
        {"question": [f"Q{i}" for i in range(40)], "yes": range(900, 1300, 10), "no": 350}
    )
    run = simkit.run("polls", cases=cases, predictors=[even, keen], baseline="even")
    assert row(run.contrasts, "keen", "distance")["verdict"] == "better"


def unequal_tests(count, rates, seed=0):
    arms = {"control": 5000, "variant": 25}
    rows = pd.DataFrame(
        {"experiment": i, "arm": a, "trials": arms[a]} for i in range(count) for a in arms
    )
    rates = np.resize(rates, len(rows))
    return rows.assign(
        successes=np.random.default_rng(seed).binomial(rows["trials"], rates), true=rates
    )


@pytest.mark.slow
def test_picking_the_larger_arm_of_a_a_tests_is_chance(capsys):
    cases = unequal_tests(300, 0.015)
    control = (cases["arm"] == "control") * 1.0
    run = experiment_run(cases, control=control, variant=1 - control)
    found = row(run.summary, "control", "winner_rate")
    # The control wins whenever the small arm has no click.
    assert found["chance"] == pytest.approx(0.985**25, abs=0.01)
    assert found["low"] > 0.6 and found["low"] < found["chance"] < found["high"]
    assert not run.contrasts["verdict"].isin(["better", "worse"]).any()
    assert not run.table("chance")["beats_chance"].any()
    assert not run.contrasts["warning"].str.contains("leaked").any()

    run.save("out")
    assert main(["compare", "out/scores.csv", "--baseline", "chance", "--out", "again.csv"]) == 0
    assert not pd.read_csv("again.csv")["verdict"].isin(["better", "worse"]).any()


def test_skill_still_shows_where_arms_are_unequal():
    cases = unequal_tests(200, [0.05, 0.15, 0.15, 0.05])
    run = experiment_run(cases, oracle=cases["true"])
    assert row(run.contrasts, "oracle", "winner_rate")["verdict"] == "better"


def test_picking_the_noisiest_of_three_means_is_chance():
    cases = ab_tests(400)[["experiment", "arm"]].assign(se=np.resize([1, 1, 20], 1200))
    cases["mean"] = np.random.default_rng(0).normal(0, cases["se"])
    run = experiment_run(cases, noisiest=cases["se"] * 1000)
    found = row(run.summary, "noisiest", "winner_rate")
    assert found["low"] > 1 / 3 and found["chance"] == pytest.approx(0.49, abs=0.01)
    assert not run.table("chance")["beats_chance"].any()


def test_a_winner_is_decisive_by_an_exact_test():
    """At this rate, a z test calls every small arm with no click a clear loser."""
    cases = unequal_tests(300, 0.08)
    decisive = [
        noise.is_decisive(test) for test in read_tests(simkit.io.frames.as_source(cases))[0]
    ]
    exact = []
    for large, small in cases["successes"].to_numpy().reshape(-1, 2):
        chances = stats.hypergeom.pmf(np.arange(26), 5025, large + small, 25)
        exact.append(chances[chances <= chances[small] * (1 + 1e-9)].sum() < 0.05)
    assert decisive == exact and 0 < np.mean(decisive) <= 0.05


@pytest.mark.slow
def test_in_groups_of_five_certainty_does_not_beat_the_true_shares():
    population = np.tile([0.92, 0.08], (400, 1))
    real = sampled(population, 5, np.random.default_rng(0))
    terms = {"truth": population, "certain": [1, 0], "wrong": [0.4, 0.6]}
    contrasts = poll_run(["yes", "no"], real, 5, **terms).contrasts
    certain = row(contrasts, "certain", "distance")
    assert certain["high"] < 0 and certain["verdict"] == "undecided"
    assert certain["withheld"] == "tiny_groups"
    assert row(contrasts, "wrong", "distance")["verdict"] == "worse"


def test_polls_with_no_base_are_passed_over_by_the_floor():
    real = np.random.default_rng(0).dirichlet([4, 4], 60)
    bases = np.repeat([np.nan, 500], [110, 10])
    run = poll_run([*"ab"], real, bases, guess=[0.7, 0.3], close=0.02 + 0.96 * real)
    assert run.table("cases")["floor"].count() == 5
    assert row(run.contrasts, "close", "distance")["verdict"] == "better"


def mixed_units(dollars=1.0):
    rng = np.random.default_rng(0)
    clicks = ab_tests(70, arms=2, trials=50_000).assign(outcome="clicks")
    clicks["value"] = clicks.groupby("experiment")["true"].transform(
        lambda own: own.to_numpy()[::-1]
    )
    revenue = ab_tests(30, 1, arms=2)[["experiment", "arm", "text"]].assign(outcome="revenue")
    true = 50 + np.where(revenue["text"].str.contains("free"), 1, -1) * rng.uniform(1, 9, 60)
    revenue = revenue.assign(mean=dollars * rng.normal(true, 1), se=dollars, value=dollars * true)
    return pd.concat(
        [clicks, revenue.assign(experiment=revenue["experiment"] + 70)], ignore_index=True
    )


def test_each_outcome_counts_alike_whatever_its_unit():
    summaries = []
    for cases in (mixed_units(), mixed_units(dollars=100)):
        given = {"half": cases[["experiment", "arm", "value"]]}
        terms = {"predictors": ["chance", "text_regression"], "baseline": "chance"}
        run = simkit.run(
            "experiments", cases=cases.drop(columns="value"), predictions=given, **terms
        )
        summaries.append(run.summary)
    # Right on 30 and backwards on 70 is (30 − 70) / 100.
    assert row(run.summary, "half", "effect_correlation")["estimate"] == pytest.approx(
        -0.4, abs=0.05
    )
    assert row(run.contrasts, "half", "regret")["difference"] > 0
    assert row(run.summary, "text_regression", "effect_correlation")["low"] > 0.3
    pd.testing.assert_frame_equal(*summaries, atol=1e-6)
