import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.spatial.distance import cityblock
from scipy.special import expit, logit
from scipy.stats import spearmanr, wasserstein_distance
from support import inputs

import simkit
from simkit.commands.cli import main
from simkit.errors import InputError
from simkit.explore.leaderboard import entries_of
from simkit.llm import Reply
from simkit.llm.local.gguf_backend import _body


def random_polls(options, count=24, seed=0, **columns):
    """A long table, with the real and some other shares as arrays of items × options."""
    rng = np.random.default_rng(seed)
    votes = rng.integers(1, 300, (count, options))
    rows = pd.MultiIndex.from_product(
        [[f"Question {i}" for i in range(count)], list("abcdefg"[:options])],
        names=["question", "option"],
    )
    columns = {name: np.repeat(values, options) for name, values in columns.items()}
    table = pd.DataFrame({"count": votes.ravel(), **columns}, rows).reset_index()
    return table, votes / votes.sum(1, keepdims=True), rng.dirichlet(np.ones(options), count)


def entry(table, shares):
    return table[["question", "option"]].assign(share=shares.ravel())


@pytest.mark.parametrize(("options", "ordered"), [(2, False), (4, False), (5, True)])
def test_the_metrics_equal_scipys(options, ordered):
    contexts = np.array(["north"] * 15 + ["south"] * 9)
    table, real, made = random_polls(options, context=contexts, ordered=[ordered] * 24)
    given = {"ours": entry(table, made).sample(frac=1, random_state=0)}
    run = simkit.run(
        "polls", cases=table, predictors=["uniform"], baseline="uniform", predictions=given
    )
    scale = np.linspace(0, 1, options)
    distances = [
        wasserstein_distance(scale, scale, p, q) if ordered else cityblock(p, q) / 2
        for p, q in zip(made, real, strict=True)
    ]
    rhos = [
        spearmanr(made[own, at], real[own, at]).statistic * own.mean() / options
        for own in (contexts == "north", contexts == "south")
        for at in range(options)
    ]
    assert run.scores.query("predictor == 'ours'")["value"].tolist() == pytest.approx(distances)
    found = run.summary.set_index(["predictor", "metric"])
    assert found.loc["ours", "estimate"].tolist() == pytest.approx([np.mean(distances), sum(rhos)])
    assert found.loc["ours", "n"].tolist() == [24, 24]
    assert math.isnan(found.at[("uniform", "rho"), "estimate"])
    floors = [
        simkit.stats.sampling_floor(p, n, ordered)
        for p, n in zip(real, run.table("cases")["n"], strict=True)
    ]
    assert found.at[("ours", "distance"), "floor"] == pytest.approx(np.mean(floors))


def test_functions_and_tables_are_calibrated_alike_and_without_the_test_items():
    table, real, _ = random_polls(2, 70, split=["dev"] * 40 + ["test"] * 30)
    table["count"] *= 1000  # or so close a prediction would be under the sampling floor
    biased = expit(2 * logit(real[:, 0]) + 1)

    def mine(question, context):
        assert question not in [each.stimulus for each in context.examples]
        share = biased[int(question.text.split()[1])]
        return {"A": 100 * share, "B": 100 - 100 * share}

    whole = entry(table, np.c_[biased, 1 - biased])
    terms = {"predictors": ["base_rate", mine], "baseline": "mine"}
    terms["predictions"] = {"theirs": whole, "untaught": whole[80:]}
    run = simkit.run("polls", cases=table, **terms)
    error = run.summary.query("metric == 'distance'").set_index("predictor")["estimate"]
    assert error["calibrated_mine"] == pytest.approx(error["calibrated_theirs"])
    assert error["calibrated_mine"] < 0.02 < 0.15 < error["mine"]
    assert error["base_rate"] == pytest.approx(abs(real[40:, 0] - real[:40, 0].mean()).mean())
    assert "calibrated_untaught" not in error and run.failures.empty
    against = run.contrasts.drop_duplicates("predictor").set_index("predictor")["baseline"]
    assert against[["theirs", "calibrated_theirs"]].tolist() == ["mine", "calibrated_mine"]

    changed = table.assign(count=table["count"].where(table["split"] == "dev", 7))
    again = simkit.run("polls", cases=changed, **terms)
    pd.testing.assert_frame_equal(again.predictions, run.predictions)
    pd.testing.assert_frame_equal(simkit.rescore(run).contrasts, run.contrasts)


def test_a_wrong_return_fails_its_trial():
    def careless(question, context):
        return [{"a": 0.5, "b": 0.5}, {"a": 1}, {"a": 3, "b": 1}, 0.5][int(question.text[-1])]

    run = simkit.run(
        "polls", cases=random_polls(2, 4)[0], predictors=[careless], baseline="careless"
    )
    assert run.failures["cause"].str[:15].tolist() == [
        "option: found a",
        "share: they add",
        "Found 0.5. Give",
    ]


def test_groups_get_their_errors_and_caricatures_are_named():
    rng = np.random.default_rng(0)
    gaps = {f"Question {i}": gap for i, gap in enumerate(rng.uniform(0.05, 0.15, 20))}
    signs = {"old": 1, "young": -1}
    table = pd.DataFrame(
        {"question": text, "group": group, "yes": yes, "no": 1 - yes, "n": 5000}
        for text, gap in gaps.items()
        for group, sign in signs.items()
        for yes in [0.5 + sign * gap]
    )

    def cartoon(question, context):
        yes = (
            0.5
            + signs[question.group]
            * gaps[question.text]
            * (5 if question.group == "old" else 1)
            / 1.5
        )
        return {"yes": yes, "no": 1 - yes}

    run = simkit.run("polls", cases=table, predictors=["uniform", cartoon], baseline="uniform")
    errors = run.table("groups").query("predictor == 'cartoon'").set_index("group")["estimate"]
    mean = np.mean(list(gaps.values()))
    assert errors.to_dict() == pytest.approx({"old": mean * 7 / 3, "young": mean / 3})
    ratios = run.table("exaggeration").set_index("predictor")
    assert ratios["ratio"].tolist() == pytest.approx([0, 2], abs=0.02)
    assert ratios["verdict"].tolist() == ["too small", "too large"]
    assert run.scores["cluster"].nunique() == 20


@pytest.mark.parametrize("name", ["gguf/tiny", "ollama/tiny"])
def test_a_brief_panel_differs_from_the_lone_model_only_in_how_the_reply_opens(model, name):
    model.backend.info = replace(model.info, name=name)
    table = pd.DataFrame([{"question": "Tea is best.", "agree": 7, "disagree": 2}])
    panel = {"use": "mini_swarm", "personas": ["a farmer", "an actor"], "brief": True}
    simkit.run("polls", cases=table, model=model, predictors=["single_llm", panel], reword_cases=0)
    lone, *votes = (_body(request)["messages"] for request in model.backend.requests)
    if name == "gguf/tiny":
        leads = ['My vote as a farmer is "', 'My vote as an actor is "']
        assert votes == [[*lone, {"role": "assistant", "content": lead}] for lead in leads]
    else:
        assert votes[0][-1]["content"].endswith("As a farmer, do you agree?")


def test_the_panel_and_the_lone_model_are_asked_alike(model):
    def script(request):
        if request.schema:
            return Reply('{"no": 10, "yes": 30}')
        yes = 0.9 if "farmer" in request.prompt else 0.3
        return Reply("yes", logprobs=[("yes", math.log(yes)), ("no", math.log(1 - yes))])

    model.backend.script = script
    table = pd.DataFrame(
        [{"question": "Tea {x}?", "context": "A fair", "group": "Scots", "yes": 7, "no": 2}]
    )
    panel = {"use": "mini_swarm", "personas": ["a farmer", "a nurse", "a clerk"]}
    predictors = ["single_llm", "stated_shares", panel]
    run = simkit.run("polls", cases=table, model=model, predictors=predictors, reword_cases=0)
    assert [made["yes"] for made in run.predictions["prediction"]] == pytest.approx(
        [0.3, 0.75, 0.5]
    )
    chosen = [request.prompt for request in model.backend.requests if request.logprobs]
    (shared,) = {prompt.rpartition("\n\n")[0] for prompt in chosen}
    assert len(chosen) == 4 and "7" not in "".join(chosen)
    assert (
        shared.index("A fair")
        < shared.index("Scots")
        < shared.index("no or yes")
        < shared.index("Tea {x}?")
    )


@pytest.mark.slow
def test_the_notebook_runs_on_the_shipped_cases(server):
    small = {
        "model": "ollama/tiny",
        "n_cases": 30,
        "n_dev": 10,
        "predictors": ["base_rate", "text_regression", "single_llm", "mini_swarm"],
    }
    done = inputs.simkit("run", inputs.write_yaml(Path("params/polls/small.yaml"), small))
    assert done.returncode == 0, done.stderr
    run = simkit.load_run("outputs/polls/small")
    assert run.manifest["calls"] == len(server.bodies) == (30 + 10 + 30) * (1 + 4) + 30
    assert run.contrasts.query("primary")[["predictor", "baseline"]].to_numpy().tolist() == [
        ["mini_swarm", "single_llm"]
    ]
    assert "With both calibrated" in done.stdout and "10 independent clusters" in done.stdout
    points = run.plot().axes[1].collections[0].get_offsets()
    own = run.table("shares").query("predictor == 'single_llm' and option == 'agree'")
    assert np.allclose(points, own[["real", "predicted"]])
    assert run.path("report.html").read_text().count("<img") == 4
    assert {"distance", "rho"} <= set(entries_of([run])["metric"])
    assert main(["check", "outputs/polls/small"]) == 0


def test_a_poll_is_sealed_and_scored_later(server, capsys):
    dev, *_ = random_polls(2, 12, seed=1)
    questions = pd.DataFrame(
        {"question": np.repeat(["Question 0", "Tea?", "Jam: 'é'?"], 2), "option": ["a", "b"] * 3}
    )
    questions.assign(date=np.repeat(["2020-01-01", "", "2999-01-01"], 2)).to_csv(
        "open.csv", index=False
    )
    dev.to_csv("dev.csv", index=False)
    options = [
        "--params",
        str(inputs.ROOT / "params/polls/quick.yaml"),
        "-p",
        "model",
        "ollama/tiny",
    ]
    assert main(["forecast", "open.csv", *options, "-p", "dev_cases", "dev.csv"]) == 0
    said = capsys.readouterr().out
    assert "Warning: 1 of 3 cases are dated before the seal" in said
    file, digest = Path("forecast.yaml"), said.split()[-1]
    fields = yaml.safe_load(file.read_text())
    sealed = json.loads(fields["sealed"])
    assert set(sealed["dev_cases"]) == {f"Question {i}" for i in range(1, 12)}
    with pytest.raises(InputError, match="none is filled in"):
        simkit.run("polls", cases=file)

    def fill(outcomes):
        file.write_text(yaml.safe_dump(fields | {"outcomes": fields["outcomes"] | outcomes}))

    fill({"Tea?": {"A": 30, "b": 10}})
    server.bodies.clear()
    run = simkit.run("polls", cases=file, digest=digest, baseline="uniform", predictors=["uniform"])
    made = {
        r["predictor"]: r["prediction"]["a"] for r in sealed["predictions"] if r["case"] == "Tea?"
    }
    scores = run.scores.set_index("predictor")["value"].to_dict()
    assert scores == pytest.approx({name: abs(share - 0.75) for name, share in made.items()})
    assert "calibrated_mini_swarm" in scores and set(run.contrasts["baseline"]) == {
        "single_llm",
        "calibrated_single_llm",
    }
    assert "2 of 3 forecasts have no outcome yet" in run.verdict and "dated" not in run.verdict
    assert (run.model, server.bodies, main(["check", str(file)])) == ("ollama/tiny", [], 0)
    with pytest.raises(InputError, match="a forecast of the polls study"):
        simkit.run("reactions", cases=file)
    for wrong in ({"a": 3}, {"a": -3, "b": 9}, "yes", {"a": "x", "b": 1}):
        fill({"Tea?": wrong})
        with pytest.raises(InputError, match=r"outcomes: Tea\?: .* Write it as votes"):
            simkit.run("polls", cases=file)
