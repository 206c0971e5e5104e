"""A run knows its first plan and its inputs, and rescoring and saving keep to them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import panels
from support.inputs import write_cases
from support.mishaps import lengths
from support.people import survey, write_tasks

import simkit
from simkit.errors import InputError


@pytest.fixture(autouse=True)
def blank_plots(monkeypatch):
    monkeypatch.setattr(simkit.Run, "plot", lambda run: Figure((0.1, 0.1)))
    monkeypatch.setattr(simkit.Run, "plot_overview", lambda run: None)


def polls(count, seed=0, **columns):
    """The same questions whatever the seed, each with a random share of 100 votes."""
    yes = np.random.default_rng(seed).integers(20, 80, count)
    return pd.DataFrame(
        {"question": f"Question {i}?", "option": option, "count": votes, **columns}
        for i in range(count)
        for option, votes in [("yes", yes[i]), ("no", 100 - yes[i])]
    )


def poll_run(**more):
    polls(40).to_csv("polls.csv", index=False)
    polls(40, 1).to_csv("vendor.csv", index=False)
    terms = {"predictors": ["uniform"], "predictions": "vendor.csv", "baseline": "uniform"}
    return simkit.run("polls", cases="polls.csv", output_dir="out", **terms | more)


def row_of(run, name):
    return run.contrasts.set_index(["predictor", "metric"]).loc[name, "distance"]


@pytest.mark.slow
def test_a_primary_contrast_that_is_named_afterwards_stays_adjusted():
    equals = {f"v{n}": polls(40, 49 + n) for n in range(7)}
    first = poll_run(predictors=[], predictions=equals, baseline="v0", primary=None)
    rows = first.contrasts.query("metric == 'distance' and difference < 0")
    lucky = rows.sort_values("p").iloc[0]
    assert lucky["p"] < 0.05 < lucky["p_adjusted"]

    again = simkit.rescore("out", primary=(lucky["predictor"], "distance"), output_dir="again")
    later = simkit.rescore("again", margin=0.01), simkit.replay(again.export("paper"))
    for run in (again, *later):
        row = row_of(run, lucky["predictor"])
        assert (row["verdict"], row["primary"]) == ("undecided", False)
        assert row["p_adjusted"] == pytest.approx(lucky["p_adjusted"])
        assert run.manifest["history"]["first"]["parameters"]["primary"] is None
        assert run.manifest["history"]["replanned"]["primary"] == [lucky["predictor"], "distance"]
        assert run.manifest["history"]["changes"][0] in run.cautions
        assert "named as primary" not in run.manifest["methods"]


def test_another_baseline_undoes_the_plan_and_the_first_one_restores_it():
    rivals = {"a": polls(40, 1), "b": polls(40, 2)}
    first = poll_run(predictions=rivals, primary=("a", "distance"))
    other = simkit.rescore(first, baseline="b")
    assert not other.contrasts["primary"].any()
    back = simkit.rescore(other, baseline="uniform")
    pd.testing.assert_frame_equal(back.contrasts, first.contrasts)
    assert back.cautions == first.cautions
    wider = simkit.rescore(first, margin=0.5)
    assert row_of(wider, "a")["primary"]
    assert wider.manifest["history"]["replanned"] == {"margin": 0.5}


def test_cases_that_changed_or_were_added_are_counted():
    first, grown = poll_run(), polls(80)
    grown.loc[[0, 2, 4], "count"] += 5
    grown[::-1].to_csv("polls.csv", index=False)
    again = simkit.rescore("out")
    assert set(again.table("cases")["case"]) == set(first.table("cases")["case"])
    assert "on 40 items" in again.manifest["methods"]
    inputs, changed, added = again.manifest["history"]["changes"]
    assert (inputs[-6:], changed[:11], added[:10]) == ("cases.", "3 of the 40", "40 further")
    assert simkit.rescore(again).cautions == again.cautions


def test_the_same_people_and_posts_are_rescored_when_more_are_added():
    write_tasks(survey(120)[:60])
    write_cases(Path("cases"), 4)
    terms = {"predictors": ["marginal"], "baseline": "marginal", "tasks": ["buy"]}
    people = simkit.run("people", cases="mine", n_cases=20, **terms)
    terms = {"predictors": ["dumb"], "baseline": "dumb", "judge": "embedding"}
    posts = simkit.run("reactions", n_cases=3, **terms)
    write_tasks(survey(120))
    Path("cases/03.yaml").rename("cases/0.yaml")
    for run in (people, posts):
        pd.testing.assert_frame_equal(simkit.rescore(run).scores, run.scores)


def test_what_rescoring_cannot_use_is_refused():
    first = poll_run()
    unusable = {"predictions": "vendor.csv", "runs": 10, "seed": 1, "n_cases": 5, "agents": 9}
    unusable |= {"model": "ollama/tiny", "predictors": ["uniform", "base_rate"], "n_dev": 3}
    for name, value in (unusable | {"dev_cases": "polls.csv", "price": 2}).items():
        with pytest.raises(InputError, match=f"^{name}: rescoring cannot change"):
            simkit.rescore(first, **{name: value})
    assert simkit.rescore(first, runs=1).cautions == first.cautions


def test_a_sealed_plan_is_not_changed_by_rescoring():
    simkit.seal("polls", "s.yaml", cases=polls(3), predictors=["uniform"], baseline="uniform")
    file = Path("s.yaml")
    file.write_text(file.read_text().replace('?":\n', '?": {yes: 1, no: 3}\n', 2))
    run = simkit.run("polls", cases="s.yaml")
    with pytest.raises(InputError, match=r"^margin: rescoring cannot change"):
        simkit.rescore(run, margin=0.3)
    file.write_text(file.read_text().replace('?":\n', '?": {yes: 1, no: 3}\n'))
    assert len(simkit.rescore(run).table("cases")) == 2


def evaluation(**more):
    for seed, name in enumerate(["human", "vendor"]):
        table = panels.survey(80, seed, questions=3, like=0)
        table["side"] = table["side"].map({"north": "TRUE", "south": "FALSE"})
        table.to_csv(f"{name}.csv", index=False)
    return simkit.evaluate("human.csv", "vendor.csv", id="person", output_dir="out", **more)


@pytest.mark.parametrize(
    ("make", "changed", "name"),
    [
        (poll_run, polls(40, 2), "predictions.0"),
        (evaluation, panels.survey(80, 2, questions=3, like=0), "synthetic.0"),
    ],
)
def test_a_vendors_changed_file_is_named_and_reaches_no_bundle(make, changed, name, capsys):
    first = make()
    changed.to_csv("vendor.csv", index=False)
    if make is evaluation:
        with pytest.raises(InputError, match=f"have changed since the run: {name}"):
            simkit.load_run("out").export("paper")
        assert not Path("paper").exists()
    else:
        again = simkit.replay(simkit.load_run("out").export("paper"))
        assert f"have changed since the run: {name}" in capsys.readouterr().err
        pd.testing.assert_frame_equal(again.summary, first.summary, check_dtype=False)
    (told,) = simkit.rescore("out").manifest["history"]["changes"]
    assert name in told


def test_an_evaluation_says_how_its_plan_changed_and_keeps_its_frames():
    first = simkit.evaluate(panels.survey(60, questions=2), panels.survey(60, 1, questions=2))
    again = simkit.rescore(first, questions=["q0"])
    assert list(again.table("questions")["question"]) == ["q0"]
    assert again.manifest["history"]["replanned"] == {"questions": ["q0"]}
    assert again.manifest["inputs"] == first.manifest["inputs"] != {}
    with pytest.raises(InputError, match="runs"):
        simkit.rescore(first, runs=10)


@pytest.mark.parametrize("names", [["TRUE", "FALSE"], ["01", "1"]])
def test_groups_that_look_like_flags_or_numbers_stay_text(names):
    cases = pd.concat(polls(6, seed, group=name) for seed, name in enumerate(names))
    run = simkit.run("polls", cases=cases, predictors=["uniform"], baseline="uniform")
    assert set(simkit.load_run(run.save("out")).table("groups")["group"]) == set(names)
    assert set(simkit.replay(run.export("paper")).table("groups")["group"]) == set(names)


def test_an_evaluation_with_groups_named_true_and_false_replays():
    run = evaluation(groups=["side"])
    again = simkit.replay(simkit.load_run("out").export("paper"))
    pd.testing.assert_frame_equal(again.summary, run.summary)


def test_a_predictor_that_changes_its_stimulus_harms_no_other_trial():
    class Sums(simkit.Study):
        metrics = [simkit.Metric("miss", "lower", lambda guess, truth: abs(guess - truth))]

        def load_cases(self):
            return [simkit.Item(str(n), {"terms": [n, 1]}, n + 1) for n in range(4)]

    def greedy(stimulus, context):
        return sum(stimulus.pop("terms"))

    def careful(stimulus, context):
        return sum(stimulus["terms"])

    run = simkit.run(Sums, predictors=[greedy, careful], runs=2)
    assert list(run.scores["value"]) == [0] * 16


def test_rescoring_with_an_output_dir_saves():
    simkit.rescore(lengths(), output_dir="again")
    assert len(simkit.load_run("again").scores) == 20
