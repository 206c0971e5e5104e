"""Whole studies in which the terms were unequal, the truth leaked, or a caution was lost."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.earlier_runs import earlier_run
from support.inputs import write_yaml
from support.leaderboard import leaderboard

import simkit
from simkit.commands.cli import main

SENTIMENTS = ["positive", "mixed", "negative"]


def task(table, **fields):
    Path("tasks").mkdir(exist_ok=True)
    table.assign(id=range(len(table))).to_csv("tasks/table.csv", index=False)
    usual = {"table": "table.csv", "id": "id", "profile": ["age"], "outcome": "answer"}
    options = {} if "scale" in fields else {"options": {1: "yes", 0: "no"}}
    write_yaml(Path("tasks/buy.yaml"), usual | options | {"question": "Buy?"} | fields)


def entry(name, yes):
    table = pd.DataFrame({"person": range(len(yes)), "yes": yes, "no": 1 - np.asarray(yes)})
    table.to_csv(f"{name}.csv", index=False)
    return f"{name}.csv"


def row_of(run, name, metric):
    return run.contrasts.set_index(["predictor", "metric"]).loc[name, metric]


@pytest.mark.parametrize("villages", [200, 10])
def test_the_same_predictions_score_alike_when_one_side_saw_answers(villages):
    rng = np.random.default_rng(0)
    chance, village = rng.beta(0.5, 0.5, 200), np.arange(200) % villages
    answer = (rng.random(200) < chance).astype(int)
    task(pd.DataFrame({"age": 30, "answer": answer, "village": village}), cluster="village")
    listed = [entry("c", chance), {"file": entry("d", chance), "saw_answers": True}]
    run = simkit.run("people", predictors=listed, baseline="c", primary=["d", "correlation"])
    row = row_of(run, "d", "correlation")
    assert row["difference"] == 0 and row["verdict"] not in ("better", "worse")


def test_hedging_wins_nothing_where_neither_tells_people_apart():
    rng = np.random.default_rng(0)
    answer = rng.integers(2, size=400)
    task(pd.DataFrame({"age": 30, "answer": answer}))
    sides = {"hedged": rng.uniform(0.45, 0.55, 400), "sure": rng.uniform(0.7, 0.99, 400)}
    sides["skilled"] = 0.3 + 0.4 * answer
    listed = [entry(*each) for each in sides.items()]
    run = simkit.run("people", predictors=listed, baseline="hedged", primary=["sure", "brier"])
    row = row_of(run, "sure", "brier")
    assert row["low"] > 0 and row["verdict"] == "undecided"
    lead = run.verdict.split("\n")[0]
    assert "but is not shown to tell one person from another" in run.overview.answer
    assert row["withheld"] == "hedging" and "With both calibrated" in lead
    assert row_of(run, "skilled", "brier")["verdict"] == "better"


def test_hedging_wins_no_cross_check_either():
    rng = np.random.default_rng(0)
    task(pd.DataFrame({"age": 30, "answer": rng.integers(2, size=400)}))
    spans = {"plain": (0.7, 0.99), "sure": (0.7, 0.99), "roleplay_reasoned": (0.45, 0.55)}
    files = {name: entry(f"{name}s", rng.uniform(*span, 400)) for name, span in spans.items()}
    terms = {"baseline": "plain", "primary": ["sure", "brier"]}
    run = simkit.run("people", predictors=[], predictions=files, **terms)
    brier = run.summary.query("metric == 'brier'").set_index("predictor")
    assert brier.loc["sure", "low"] > brier.loc["roleplay_reasoned", "high"]
    row = run.table("cross_checks").set_index("baseline").loc["roleplay_reasoned"]
    assert (row["calibrated"], row["verdict"]) == (True, "equivalent")


def test_a_sample_with_no_variation_gives_no_winner_and_has_width():
    task(pd.DataFrame({"age": 30, "answer": [1] * 30}))
    listed = [entry("sure", [1.0] * 30), entry("hedged", [0.9] * 30)]
    run = simkit.run("people", predictors=listed, baseline="hedged", primary=["sure", "brier"])
    assert not run.contrasts["verdict"].isin(["better", "worse"]).any()
    assert (run.summary["high"] > run.summary["low"])[run.summary["n"] > 0].all()


def flagged():
    run = simkit.run("people", predictors=["marginal", "regression"], baseline="marginal")
    assert "gives away the outcome" in run.verdict
    return run.table("tasks")["flagged"].iloc[0]


def test_a_giveaway_in_the_situation_is_flagged():
    answer = np.random.default_rng(0).integers(2, size=200)
    table = pd.DataFrame({"age": 30, "answer": answer, "spent": 30 * answer})
    task(table, situation="You have spent {spent} dollars on kettles.")
    assert flagged() == "(spent)"


def test_a_near_copy_on_a_scale_is_flagged():
    rng = np.random.default_rng(0)
    answer = rng.integers(11, size=300)
    near = answer + rng.choice([0, 1, -1], 300, p=[0.7, 0.15, 0.15])
    task(pd.DataFrame({"age": near, "answer": answer}), scale=[0, 10])
    assert flagged() == "age"


def reactions(count=120, **fields):
    cases = pd.DataFrame({"id": [f"c{i}" for i in range(count)], "stimulus": "News."})
    cases["sentiment"] = np.resize(SENTIMENTS, count)
    return simkit.run("reactions", cases=cases, **fields)


def stated(right, cases, seed=0):
    """Predictions that give the true sentiment of `reactions` that much probability."""
    truth = np.eye(3)[np.asarray(cases) % 3]
    right = np.resize(right, len(truth))[:, None]
    table = pd.DataFrame(truth * right + (1 - truth) * (1 - right) / 2, columns=SENTIMENTS)
    return table.assign(case=[f"c{i}" for i in cases], seed=seed)


def test_the_methods_say_what_ran(model):
    twenty = pd.concat(stated(0.5, range(30), seed) for seed in range(20))
    entered = {"once": stated(0.5, range(30)), "twenty": twenty}
    run = reactions(30, predictors=["dumb"], predictions=entered, baseline="once")
    methods = run.manifest["methods"]
    assert "twenty (20 seeds, made elsewhere" in methods and "once (1 seed, made" in methods
    assert "agents" not in methods and "seeds differ" in run.verdict

    methods = reactions(3, predictors=["single_llm", "mini_swarm"], model=model).manifest["methods"]
    assert "agents" in methods and "round" not in methods


def board(study, metric, folder="outputs"):
    notebook = leaderboard(folders=[folder])
    rows = notebook.boards[study].query("metric == @metric")
    return rows.set_index("entrant")["standing"], " ".join(notebook.cautions)


@pytest.mark.parametrize("picky", [0.58, 0.61])
def test_leaving_cases_out_does_not_lead_the_board(picky):
    entered = {"honest": stated([0] * 6 + [0.6] * 114, range(120))}
    entered["picky"] = stated(picky, range(6, 120))
    fields = {"predictors": [], "baseline": "honest", "output_dir": "outputs/a"}
    if picky > 0.6:  # better on the cases that it kept, but not by what it dropped
        entered["honest"] = stated(0.6, range(120))
    reactions(predictions=entered, **fields)
    standings, cautions = board("reactions", "sentiment_brier")
    assert standings["honest (made elsewhere)"] == "leads"
    assert "6 of 240 trials failed" in cautions


def guess(stimulus, context, *, p):
    return {"sentiment": {"positive": p, "mixed": (1 - p) / 2, "negative": (1 - p) / 2}}


def test_the_board_tells_options_apart_and_repeats_cautions(capsys):
    for p in (0.34, 0.98):
        listed = [{"use": guess, "p": p}, "dumb"]
        reactions(8, predictors=listed, baseline="dumb", output_dir=f"outputs/{p}")
    standings, cautions = board("reactions", "sentiment_brier")
    assert set(standings.index) == {"guess (p 0.34)", "guess (p 0.98)", "dumb"}
    assert "it is a pilot" in cautions

    capsys.readouterr()
    assert main(["export", "outputs/0.34", "contrasts"]) == 0
    assert "it is a pilot" in capsys.readouterr().err


def test_the_control_is_not_on_the_board():
    standings, cautions = board("threads", "toxicity", str(earlier_run("threads")))
    assert not standings.index.str.contains("shuffled").any()
    assert "Detoxify was not run" in cautions
