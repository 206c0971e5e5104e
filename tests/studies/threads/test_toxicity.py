"""Long comments are read whole, and the offence classifier stands in for Detoxify."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.threads import thread_of

from scripts.heldout import labelled
from simkit.commands.cli import main
from simkit.errors import ModelUnavailable
from simkit.io.threads import write_threads
from simkit.studies.threads.metrics import Instruments, score_threads
from simkit.studies.threads.metrics.classifiers import OVERLAP, spans
from simkit.studies.threads.metrics.instruments import PROFILES

CALM = "The garden gets the morning sun, and the beans are doing well this year. " * 36
INSULT = "Shut up, you stupid, useless idiot. Only a pathetic moron would post this garbage."


@pytest.fixture
def no_detoxify(monkeypatch):
    def absent():
        raise ModelUnavailable("Its weights could not be downloaded.")

    monkeypatch.setitem(PROFILES["fast"], "detoxify", absent)


def by_letter(texts, **options):
    return {"offset_mapping": [[(at, at + 1) for at in range(len(text))] for text in texts]}


@given(st.integers(0, 300), st.integers(OVERLAP + 1, 80))
def test_passages_fit_and_hold_every_phrase_whole(length, size):
    (found,) = spans(["x" * length], by_letter, size)
    assert all(end - start <= size for start, end in found)
    for at in range(length):
        assert any(start <= at and min(at + OVERLAP, length) <= end for start, end in found)


@pytest.mark.parametrize(("signal", "metric"), [("offence", "offence"), ("detoxify", "toxicity")])
def test_an_insult_after_token_512_is_seen(signal, metric):
    instruments = Instruments(metrics=[signal])
    if instruments.without_detoxify:
        pytest.skip(f"needs Detoxify's weights: {instruments.without_detoxify}")
    assert len(instruments.networks[signal].parts[0](CALM)["input_ids"]) > 512
    threads = [thread_of([-1], [text], name=text[-9:]) for text in (CALM, CALM + INSULT)]
    calm, rude = score_threads(threads, instruments)[f"{metric}_max"]
    assert calm < 0.2 and rude > 0.5
    assert instruments.cut_notes() == []


def test_the_offence_classifier_stands_in_and_the_report_says_so(no_detoxify, capsys):
    for name, text in {"rude": INSULT, "calm": CALM[:72]}.items():
        threads = [thread_of([-1], [f"{text} {i}"], name=f"{name}{i}") for i in range(4)]
        write_threads(threads, f"{name}.jsonl")
    command = "score rude.jsonl --against calm.jsonl --metrics detoxify --out gaps.csv"
    assert main(command.split()) == 0
    gaps = pd.read_csv("gaps.csv").set_index("metric")["cliffs_delta"]
    assert gaps.to_dict() == {"offence_mean": 1, "offence_max": 1, "offence_p90": 1}
    assert "own offence classifier" in capsys.readouterr().err


def test_it_never_stands_in_against_stored_detoxify_scores(no_detoxify):
    with pytest.raises(ModelUnavailable, match="--leave-out detoxify"):
        Instruments(metrics=["detoxify"], stand_in=False)


def test_the_offence_classifier_ranks_held_out_labels(data):
    from sklearn.metrics import roc_auc_score

    table = labelled("offence", data)
    assert table["item"].is_unique
    rows = table.query("held_out").sample(150, random_state=0)
    odds = Instruments(metrics=["offence"]).read([list(rows["item"])], []).probabilities["offence"]
    scores = [odds[text]["offence"] for text in rows["item"]]
    assert roc_auc_score(rows["labels"] == ("offence",), scores) > 0.8
