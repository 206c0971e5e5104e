"""No broken panel passes, and a panel's findings are its own."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.panels import faults, survey

import simkit
from simkit.errors import InputError

RNG = np.random.default_rng
FILES = Path(__file__).parent / "files"


def answers(seed, people=400, questions=10):
    return pd.DataFrame(RNG(seed).integers(1, 6, (people, questions))).add_prefix("q")


def row(run, metric, question):
    return run.table("by_question").query("metric == @metric and question == @question").iloc[0]


def knowing(human, share, seed=1):
    """Twins that give their person's own answer with that probability, by question."""
    fresh = answers(seed, *human.shape)
    return human.where(RNG(seed).random(human.shape) < share, fresh).rename_axis("person")


def matched(human, panels, **more):
    return simkit.evaluate(human.rename_axis("person"), panels, id="person", **more)


def test_one_ruined_question_of_sixty_is_named():
    run = simkit.evaluate(*sorted(FILES.glob("19_*")))
    assert list(run.table("by_question").query("finding == 'differs'")["question"]) == ["item7"]
    assert faults(run) == {"distance": "differs", "decisions": "differs"}
    assert "item7" in run.overview.answer
    assert set(run.table("decisions").query("fault")["question"]) == {"item7"}
    assert "matches" not in set(run.table("diagnosis")["finding"])


def test_the_headline_has_both_figures_of_the_worst_question():
    human, panel = (
        answers(n, 400, 30).assign(buy=["Yes"] * n + ["No"] * (400 - n)) for n in (120, 280)
    )
    run = simkit.evaluate(human, panel)
    found = row(run, "distance", "buy")
    assert [*found[["figure", "real", "synthetic"]]] == [
        "Yes",
        pytest.approx(0.3),
        pytest.approx(0.7),
    ]
    assert all(part in run.overview.answer for part in ("buy", "70%", "30%"))


def test_a_net_promoter_score_is_checked_under_the_margin():
    counts = [[20, 20, 20, 40, 60, 140, 200, 300, 300, 500, 400]] * 2
    counts[1] = [20, 20, 20, 40, 60, 140, 370, 130, 470, 330, 400]
    run = simkit.evaluate(*(pd.DataFrame({"q7": np.repeat(range(11), own)}) for own in counts))
    assert row(run, "distance", "q7")["estimate"] < 0.02 and faults(run)["nps"] == "differs"
    assert [*row(run, "nps", "q7")[["real", "synthetic"]]] == pytest.approx([0.2, 0.03])
    assert "+3 " in run.overview.answer and "+20" in run.overview.answer


def test_the_rates_of_dont_know_are_compared():
    human = answers(0).astype(object)
    human.loc[:179, "q0"] = "Don't know"
    run = simkit.evaluate(human, answers(1))
    assert faults(run) == {"dont_know": "differs"}
    assert [*row(run, "dont_know", "q0")[["real", "synthetic"]]] == pytest.approx([0.45, 0])
    coded = [{"id": "q0", "type": "scale", "no_answer": ["8 = Don't know"]}]
    assert faults(simkit.evaluate(human.replace("Don't know", 8), answers(1), questionnaire=coded))


@pytest.mark.parametrize(
    "spoilt",
    [
        {f"q{n}": 70 for n in range(7)},
        {f"q{n}": "Agree" for n in range(7)},
        {"q3": None},
        {"q3": [None, 1, None, 2, None, 3, None, 4, None, 5] * 40},
    ],
)
def test_what_a_panel_did_not_answer_counts_against_it(spoilt):
    run = simkit.evaluate(answers(0), {"bad": answers(1).assign(**spoilt), "good": answers(2)})
    assert faults(run, "bad") == {"coverage": "incomplete"} and not faults(run, "good")
    assert list(run.table("ranking")["predictor"]) == ["good", "bad"]
    assert "matches" not in set(run.table("diagnosis").query("predictor == 'bad'")["finding"])


@pytest.mark.parametrize("more", [{}, {"id": "person", "profile": "side"}])
def test_a_panel_is_judged_the_same_beside_any_other(more):
    human, failing = survey(300), survey(300, 1, like=0).assign(q0=5, q1=1)
    lacking = failing.drop(columns=["q0", "q1"])[:150]
    alone = simkit.evaluate(human, {"failing": failing}, **more)
    both = simkit.evaluate(human, {"lacking": lacking, "failing": failing}, **more)
    for name in ("diagnosis", "summary", "by_question"):
        own = (
            r.table(name).query("predictor == 'failing'").reset_index(drop=True)
            for r in (alone, both)
        )
        pd.testing.assert_frame_equal(*own, check_dtype=False)
    assert faults(both, "failing")["distance"] and faults(both, "lacking")["coverage"]
    assert both.contrasts.query("baseline == 'lacking'")["verdict"].isin(["undecided"]).all()


def test_the_luckiest_twins_win_nothing_unless_declared_random():
    human, twins = answers(0, 1000), answers(1, 1000).rename_axis("person")
    lucky = twins.loc[(twins - human).abs().sum(axis=1).nsmallest(240).index]
    run = matched(human, lucky)
    assert "better" not in set(run.contrasts["verdict"]) and faults(run)["coverage"]
    assert run.table("ranking")["coverage"].item() == pytest.approx(0.24)
    half = knowing(human, 0.6)[:500]
    assert "500 of the 1,000 people" in matched(human, half).overview.answer
    declared = matched(human, half, random_subsample=True)
    assert set(declared.contrasts["verdict"]) == {"better"} and not faults(declared)


@pytest.mark.parametrize("questions", [4, 10, 40])
def test_the_real_rows_drawn_again_are_a_leak(questions):
    human = answers(0, 400, questions)
    run = simkit.evaluate(human, human.sample(frac=1, replace=True, random_state=0))
    assert faults(run)["copy"] == "suspected"
    for honest in (answers(1, 400, questions), answers(1, 4000, questions).clip(2, 4)):
        assert "copy" not in faults(simkit.evaluate(human, honest))


def test_twins_with_a_few_answers_redrawn_are_a_leak():
    run = matched(human := answers(0, 400, 100), knowing(human, 0.97))
    assert faults(run)["copy"] == "suspected" and set(run.contrasts["verdict"]) == {"undecided"}


def test_a_gap_the_wrong_way_is_reversed():
    run = simkit.evaluate(survey(800, group_gap=0.6), survey(800, 1, group_gap=-0.6), groups="side")
    assert faults(run)["group_gaps"] == "reversed"


def test_a_claim_about_individuals_resamples_questions():
    human = answers(0, 3000)
    run = matched(human, knowing(human, np.array([1.0] * 3 + [0.15] * 7)))
    (found,) = run.contrasts.to_dict("records")
    assert (found["verdict"], found["wins"], found["questions"]) == ("undecided", 3, 10)
    rows = run.table("by_question").query("metric == 'accuracy'")
    wide = rows.pivot(index="question", columns="predictor", values="estimate")
    theirs = stats.ttest_rel(wide["synthetic"], wide["commonest"]).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(theirs, abs=0.002)


def test_a_constant_has_a_correlation_of_zero():
    human = answers(0)
    twins = knowing(human, 0.85).assign(**{f"q{n}": 3 for n in range(9)})
    mean = matched(human, twins).summary.query("metric == 'correlation'")["estimate"].item()
    assert mean == pytest.approx(human["q9"].corr(twins["q9"]) / 10)


@pytest.mark.slow
def test_a_faithful_panel_of_three_questions_is_seldom_blamed():
    def blamed(seed):
        human, panel = (survey(400, seed + n, questions=3).drop(columns="brand") for n in (0, 500))
        return bool(faults(simkit.evaluate(human, panel, groups="side", seed=seed)))

    assert sum(map(blamed, range(200))) <= 12


def test_many_panels_are_ranked_and_any_pair_is_contrasted_on_any_metric():
    human = answers(0, 300, 6)
    panels = {f"p{n}": knowing(human, n / 16, n + 1) for n in range(13)}
    run = matched(human, panels, baseline="p3", primary=("p12", "correlation"))
    ranking = run.table("ranking")
    assert ranking["estimate"].is_monotonic_decreasing and ranking["predictor"][0] == "p12"
    assert len(run.overview.answer.split()) < 150 and len(run.verdict.split()) < 900
    (led,) = run.contrasts.query("primary").to_dict("records")
    by_panel = ranking.set_index("predictor")["estimate"]
    assert (led["baseline"], led["verdict"]) == ("p3", "better")
    assert led["difference"] == pytest.approx(by_panel["p12"] - by_panel["p3"])
    with pytest.raises(InputError, match=r"baseline: .*Did you mean 'p3'"):
        matched(human, panels, baseline="pp3")


@pytest.mark.parametrize("metric", ["distance", "sd_ratio", "group_gaps_slope", "worth"])
def test_a_faithful_panel_beats_a_flattened_one(metric):
    panels = {"flat": survey(1500, 1, spread=0.4), "true": survey(1500, 2)}
    run = simkit.evaluate(survey(1500), panels, groups="side", primary=("true", metric))
    assert run.contrasts.query("primary")["verdict"].item() == "better"
    assert list(run.table("ranking")["predictor"]) == ["true", "flat"]
