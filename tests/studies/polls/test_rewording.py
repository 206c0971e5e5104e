import math
import re

import numpy as np
import pandas as pd
import pytest
from support.scripted import offered_labels

import simkit
from simkit.errors import InputError
from simkit.llm import Reply

SHARES = np.random.default_rng(0).uniform(0.7, 0.9, 60)


def polls(options=("agree", "disagree")):
    rows = zip(range(60), SHARES, 1 - SHARES, strict=True)
    table = pd.DataFrame(rows, columns=["question", *options]).assign(n=2000)
    return table.assign(question="Item " + table["question"].astype(str))


def knowing(bias=0.0, hostile="never"):
    """A model that is near the truth, but moves that much probability to the first option."""

    def script(request):
        item, labels = (
            int(re.search(r"Item (\d+)", request.prompt)[1]),
            offered_labels(request.prompt),
        )
        share = 0.1 if hostile in request.prompt else SHARES[item] - 0.1
        chances = [share if label in ("yes", "tea") else 1 - share for label in labels]
        chances = (1 - bias) * np.array(chances) + [bias, 0]
        return Reply(labels[0], logprobs=[*zip(labels, map(math.log, chances), strict=True)])

    return script


def run_of(model, cases=None, **more):
    terms = {"predictors": ["uniform", "single_llm"], "baseline": "uniform"}
    terms["primary"] = ["single_llm", "distance"]
    return simkit.run(
        "polls", cases=polls() if cases is None else cases, model=model, **terms | more
    )


def leading(run):
    return run.contrasts.query("primary").iloc[0]


@pytest.mark.parametrize(
    ("options", "unchecked"), [(("agree", "disagree"), "better"), (("tea", "coffee"), "worse")]
)
def test_an_order_biased_models_verdict_is_withheld(model, options, unchecked):
    model.backend.script = knowing(bias=0.6)
    assert leading(run_of(model, polls(options), reword_cases=0))["verdict"] == unchecked
    run = run_of(model, polls(options), reword_cases=60)
    ends = [np.mean(abs(0.4 * (SHARES - 0.1) + b - SHARES) - (SHARES - 0.5)) for b in (0.6, 0)]
    assert leading(run)[["reworded_low", "reworded_high"]].tolist() == pytest.approx(ends)
    assert "does not survive rewording" in run.overview.answer
    assert leading(run)["withheld"] == leading(run_of(model, polls(options)))["withheld"] == "flips"


@pytest.mark.slow
def test_it_stays_withheld_once_rescored_or_replayed(model):
    model.backend.script = knowing(bias=0.6)
    run = run_of(model, output_dir="out")
    for again in simkit.rescore("out", cases=polls()), simkit.replay(run.export("bundle")):
        assert again.contrasts.query("metric == 'distance'")["withheld"].tolist() == ["flips"]


def test_an_unbiased_models_verdict_stands(model):
    model.backend.script = knowing()
    run = run_of(model)
    row = leading(run)
    assert row["verdict"] == "better" and len(model.backend.requests) == 60 + 30
    assert row["reworded_low"] == pytest.approx(row["reworded_high"])
    assert "options reversed" in run.overview.soundness and run.manifest["calls"] == 90


def test_a_users_wordings_are_asked_too(model):
    model.backend.script = knowing(hostile="Surely not")
    wordings = {
        "polite": "Please: {question}",
        "loaded": {f"Item {n}": f"Surely not Item {n}?" for n in range(12)},
    }
    run = run_of(model, wordings=wordings)
    table = run.table("rewording").query("metric == 'distance'")
    assert table[["wording", "n", "flips"]].to_numpy().tolist() == [
        ["options reversed", 30, False],
        ["polite", 30, False],
        ["loaded", 12, True],
    ]
    assert leading(run)["withheld"] == "flips"
    for wrong, message in [("No slot", "holds {question}"), ({"Iten 1": "x"}, "fits no item")]:
        with pytest.raises(InputError, match=message):
            run_of(model, wordings={"mine": wrong})


def test_a_cache_without_the_reversed_prompts_still_serves_offline(server):
    server.script = knowing()
    first, again = run_of("ollama/tiny", reword_cases=0), run_of("ollama/tiny", offline=True)
    pd.testing.assert_frame_equal(first.contrasts, again.contrasts)
    assert "not_reworded" in set(again.checks["code"])
