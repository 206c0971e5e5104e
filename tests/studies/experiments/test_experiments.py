"""The experiments study, against slow and obvious versions of its figures."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.experiments import ab_tests
from support.inputs import ROOT
from support.inputs import simkit as command

import simkit
from simkit.commands.checking import check_path
from simkit.errors import InputError
from simkit.studies.experiments import noise
from simkit.studies.experiments.data import read_tests

TESTS = ab_tests(60)


def entered(table, **columns):
    return {name: table[["experiment", "arm"]].assign(value=v) for name, v in columns.items()}


def run_on(cases=TESTS, predictors=("chance",), **more):
    return simkit.run(
        "experiments", cases=cases, predictors=list(predictors), baseline="chance", **more
    )


def estimates(run):
    return run.summary.set_index(["predictor", "metric"])["estimate"]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=6))
def test_scores_with_ties_equal_a_plain_count(arms):
    ours, real = np.array(arms, float).T
    chosen = [r for o, r in arms if o == max(ours)]
    assert noise.winner_rate(ours, real) == pytest.approx(np.mean([r == max(real) for r in chosen]))
    assert noise.regret(ours, real) == pytest.approx(max(real) - np.mean(chosen))
    pairs = [(a[0] - b[0]) * (a[1] - b[1]) for a, b in combinations(arms, 2) if a[1] != b[1]]
    credit = np.mean([(np.sign(pair) + 1) / 2 for pair in pairs] or [0.5])
    assert noise.pair_accuracy(ours, real) == pytest.approx(credit)


def test_effects_against_the_control_equal_scipy():
    cases = TESTS.assign(control=TESTS["arm"] == "A")
    run = run_on(
        cases, predictions=entered(cases, twice=2 * cases["true"], scores=cases["true"] * 900)
    )
    sides = cases.assign(real=cases["successes"] / 2000, ours=2 * cases["true"])
    real, ours = (
        (wide := sides.pivot(index="experiment", columns="arm", values=side))[["B", "C"]]
        .sub(wide["A"], axis=0)
        .to_numpy()
        .ravel()
        for side in ("real", "ours")
    )
    fit, found = stats.linregress(ours, real), estimates(run)
    assert found["twice", "effect_correlation"] == pytest.approx(fit.rvalue)
    assert found["twice", "effect_slope"] == pytest.approx(fit.slope)
    assert found["twice", "effect_rmse"] == pytest.approx(np.sqrt(np.mean((ours - real) ** 2)))
    assert found["chance", "effect_rmse"] == pytest.approx(np.sqrt(np.mean(real**2)))
    assert ("scores", "effect_rmse") not in found and "scores: read as scores" in run.verdict
    assert found["scores", "winner_rate"] == found["twice", "winner_rate"]
    assert set(run.summary.query("n > 0")["n"]) == {60}


@pytest.mark.slow
def test_the_ceiling_is_what_knowing_the_true_rates_scores():
    cases = ab_tests(900, 1)
    summary = run_on(cases, predictions=entered(cases, truth=cases["true"])).summary
    rows = summary.query("predictor == 'truth'").dropna(subset="ceiling")
    errors = (rows["ceiling"] - rows["estimate"]) / ((rows["high"] - rows["low"]) / 3.92)
    assert len(rows) == 3 and (errors.abs() < 3).all()
    assert rows.set_index("metric").loc["winner_rate", "ceiling"] < 0.8


def test_a_regression_learns_from_other_experiments_and_never_from_its_own():
    assert (
        estimates(run_on(predictors=["chance", "text_regression"]))[
            "text_regression", "pair_accuracy"
        ]
        > 0.6
    )

    @simkit.predictor(uses_model=False, uses_answers=True)
    def spy(experiment, context):
        seen = {text for each in context.examples for text in each.stimulus.arms.values()}
        assert seen and not seen & set(experiment.arms.values())
        return dict.fromkeys(experiment.arms, 1)

    again = pd.concat([TESTS, TESTS.assign(experiment=TESTS["experiment"] + 100)])
    assert run_on(again, ["chance", spy]).failures.empty


def test_an_export_is_read_as_it_is_and_its_order_gives_no_hint():
    names = {
        "experiment": "Test name",
        "arm": "Variation",
        "successes": "Conversions",
        "trials": "Visitors",
    }
    export = TESTS.sort_values("successes").rename(columns=names).assign(Baseline="A")
    Path("export.csv").write_text(
        "Results for May\n\n" + export.to_csv(sep=";", index=False), "utf-8-sig"
    )

    def last(experiment, context):
        return {arm: at for at, arm in enumerate(experiment.arms)}

    ours, clean = (run_on(cases, ["chance", last]) for cases in ("export.csv", TESTS))
    pd.testing.assert_frame_equal(ours.summary, clean.summary)
    assert check_path(Path("export.csv")) == (["60 experiments"], [])
    assert estimates(ours)["last", "winner_rate"] < 0.5
    with pytest.raises(InputError, match="successes: it could be conversions or opens"):
        run_on(export.assign(Opens=1))
    assert len(run_on(export.assign(Opens=1), columns={"successes": "Opens"}).scores)


@pytest.mark.parametrize(
    ("cases", "said"),
    [
        (
            TESTS.assign(trials=[2000] * 4 + [3] * 176),
            "row 4: successes: there are more than trials",
        ),
        (TESTS[2:], "row 2: experiment: '0' has one arm"),
        (TESTS.assign(arm="A"), "rows 0 and 1: arm: 'A' is there twice"),
        (TESTS.assign(successes=TESTS["true"]), "row 0: successes: it is not a whole number"),
        (TESTS.drop(columns="trials"), "row 0: give `successes` and `trials`, or `mean` and `se`"),
        (TESTS.assign(control="Z"), "row 0: control: give true or false"),
    ],
)
def test_a_bad_row_is_named(cases, said):
    with pytest.raises(InputError, match=said):
        run_on(cases)


def test_an_unknown_arm_is_refused_and_a_missing_one_is_a_failure():
    mine = entered(TESTS, mine=TESTS["true"])["mine"]
    with pytest.raises(InputError, match="row 2: arm: 'D' is unknown"):
        run_on(predictions={"mine": mine.replace("C", "D")})
    mine["experiment"] = mine["experiment"].map("{:.1f}".format)
    assert list(run_on(predictions={"mine": mine[1:]}).failures["case"]) == ["0"]


@pytest.mark.parametrize("together", [False, True])
def test_the_panel_and_the_lone_model_differ_only_in_the_last_line(model, together):
    listed = ["chance", "single_llm", "mini_swarm"]
    run = run_on(TESTS[:6], listed, model=model, agents=2, together=together, outcome="a sale")
    openings = run.calls["prompt"].str.rpartition("\n")[0].groupby(run.calls["predictor"]).agg(set)
    assert openings["single_llm"] == openings["mini_swarm"] and len(openings["single_llm"]) == 6
    assert run.failures.empty and run.calls["prompt"].str.contains("a sale").all()


@pytest.mark.slow
def test_the_notebook_runs_and_withholds_the_texts(server):
    flags = ["-p", "model", "ollama/tiny", "-p", "withhold_real_text", "true", "--out", "out"]
    done = command("run", ROOT / "params/experiments/quick.yaml", *flags)
    assert done.returncode == 0, done.stderr
    assert not any(b"Miracle Baby" in file.read_bytes() for file in Path("out").iterdir())
    assert "Warning" not in Path("out/report.html").read_text()
    stored = simkit.load_run("out")
    pd.testing.assert_series_equal(estimates(simkit.rescore(stored)), estimates(stored))


def test_on_the_upworthy_tests_chance_scores_a_quarter_and_an_oracle_one(data):
    rows = pd.read_csv(data / "experiments/upworthy.csv.gz").rename(columns={"test": "experiment"})
    tests, _ = read_tests(data / "experiments/upworthy.csv.gz")
    oracle = [(t.id, arm, real.value) for t in tests for arm, real in t.truth.items()]
    run = run_on(
        "upworthy",
        predictions={"oracle": pd.DataFrame(oracle, columns=["experiment", "arm", "value"])},
    )
    found = estimates(run)
    assert (len(tests), len(oracle)) == (rows["experiment"].nunique(), len(rows))
    assert (round(found["chance", "winner_rate"], 3), found["oracle", "winner_rate"]) == (0.254, 1)


def test_one_number_is_the_margin_of_every_metric():
    truth = {"predictions": entered(TESTS, oracle=TESTS["true"])}
    contrasts = run_on(margin=0.004, **truth).contrasts
    assert "regret" in set(contrasts["metric"])
    assert contrasts["margin"].to_numpy() == pytest.approx(0.004)
