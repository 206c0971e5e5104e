from pathlib import Path

import pandas as pd
import pytest

import simkit
from simkit.errors import InputError


class Lengths(simkit.Study):
    metrics = [simkit.Metric("miss", "lower", lambda guess, truth: abs(guess - truth))]

    def load_cases(self):
        return [simkit.Item(word, word, None) for word in ("one", "three", "x" * 1500)]


def counting(word, context):
    return len(word)


def test_yes_and_no_are_words_in_an_outcome():
    asked = pd.DataFrame({"question": "Tea?", "option": ["Yes", "No"]})
    simkit.seal("polls", "f.yaml", cases=asked, predictors=["uniform"], baseline="uniform")
    text = Path("f.yaml").read_text()
    Path("f.yaml").write_text(text.replace('"Tea?":', '"Tea?": {yes: 3, no: 1}'))
    assert simkit.run("polls", cases="f.yaml").scores["value"].tolist() == [0.25]


def test_a_study_of_ones_own_seals_a_forecast():
    digest = simkit.seal(Lengths, "f.yaml", predictors=[counting])
    text = Path("f.yaml").read_text()
    Path("f.yaml").write_text(text.replace('"one":', '"one": 0').replace('"three":', '"three": 9'))
    run = simkit.run(Lengths, cases="f.yaml", digest=digest, predictors=[counting])
    assert run.scores["value"].tolist() == [3, 4]
    assert "1 of 3 forecasts have no outcome yet" in run.verdict
    with pytest.raises(InputError, match="published digest"):
        simkit.run(Lengths, cases="f.yaml", digest="sha256:00", predictors=[counting])
    with pytest.raises(InputError, match="never overwritten"):
        simkit.seal(Lengths, "f.yaml", predictors=[counting])
