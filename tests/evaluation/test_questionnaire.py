"""A questionnaire that a user wrote or corrected, and what an evaluation must not save."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.panels import faults, survey

import simkit
from simkit.errors import InputError

FILE = """\
questions:
  - {id: sat, type: scale, text: "OK?", options: [Poor, Fair, Good], no_answer: ["Don't know"]}
  - {id: buy, type: choice, options: [Yes, No]}
  - {id: travel, type: multi, options: [Bus, Tram, "Bike, hired"]}
  - {id: order, type: rank, options: [Tea, Jam, Pie]}
  - {id: age, type: number}
  - {id: why, type: text}
"""
HUMAN = pd.DataFrame(
    {
        "sat": ["Poor", "Fair", "Good", "Don't know"],
        "buy": ["Yes", "No", "No", "No"],
        "travel": ["Bus, Bike, hired", "Tram", "Tram, Bus", "Bus"],
        "order": ["Tea;Jam;Pie", "Jam;Tea;Pie", "Pie;Jam;Tea", "Tea;Pie;Jam"],
        "age": [20, 30, 40, 60],
        "why": "So.",
    }
).loc[np.arange(40) % 4]


def test_codes_and_a_column_for_each_part_meet_words_and_lists():
    Path("survey.yaml").write_text(FILE)
    panel = pd.DataFrame(
        {"sat": [1, 2, 3, "don't know"], "buy": [1, 2, 2, 2], "age": [20, 30, 40, 60]}
        | {
            "travel_Bus": [1, 0, 1, 1],
            "travel_Tram": [0, 1, 1, 0],
            "travel_Bike, hired": [1, 0, 0, 0],
        }
        | {"order_Tea": [1, 2, 3, 1], "order_Jam": [2, 1, 2, 3], "order_Pie": [3, 3, 1, 2]}
    ).loc[np.arange(80) % 4]
    run = simkit.evaluate(HUMAN, panel, questionnaire="survey.yaml")
    assert len(run.scores) == 9 and run.scores["value"].abs().max() < 1e-12
    overridden = simkit.evaluate(HUMAN, panel, questionnaire="survey.yaml", types={"sat": "choice"})
    assert overridden.table("questions")["type"][0] == "choice"
    assert overridden.scores["value"].abs().max() < 1e-12 and len(overridden.scores) == 9


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("id: buy", "id: bye", "questionnaire: it has no column 'bye'. Did you mean 'buy'"),
        (
            "Fair, Good",
            "Fair",
            "row 2: sat: 'Good' is not among its options .* add it to `options`",
        ),
        ("Tram, ", "", "row 1: travel.*'Tram' is not among its options"),
        ("type: scale", "type: scael", r"survey\.yaml: questions\.1\.type: .*Did you mean 'scale'"),
        ("Yes, No", "Yes, yes", "buy: options: one is there twice"),
        ("id: age", "id: Sat", "'sat' names two questions"),
        ("questions:", "format: 2\nquestions:", "Upgrade simkit"),
    ],
)
def test_a_wrong_questionnaire_is_named(old, new, said):
    Path("survey.yaml").write_text(FILE.replace(old, new))
    with pytest.raises(InputError, match=said):
        simkit.evaluate(HUMAN, HUMAN, questionnaire="survey.yaml")


def test_a_panels_answer_outside_the_options_has_its_row():
    panel = HUMAN.reset_index(drop=True).replace({"buy": {"Yes": "Perhaps"}})
    run = simkit.evaluate(HUMAN, panel[::-1], questions=["buy"])
    assert "synthetic: row 3" in run.table("questions").set_index("question")["notes"]["buy"]
    assert faults(run)["coverage"] == "incomplete"


def test_it_shows_as_a_table_in_which_text_stays_text():
    shown = simkit.Questionnaire.infer(survey(60).replace("Acme", "<b>Acme"))._repr_html_()
    assert "&lt;b&gt;Acme" in shown and "<b>" not in shown and "person" in shown


def test_no_id_and_no_write_in_is_saved():
    human = survey(300).assign(person=[f"secret{n}@mail.test" for n in range(300)])
    human["comment"] = [f"secret remark {n}" if n < 12 else None for n in range(300)]
    human.loc[:3, "brand"] = "secret shop"
    human = human.astype({"q0": object})
    human.loc[4, "q0"] = "secret 7 of mine, which I would rather explain"
    human.loc[5, "side"] = "secret valley"
    panel = human.sample(250, random_state=0).assign(q1=3, q2=3, q3=3)
    panel.iloc[:9, panel.columns.get_loc("person")] = [f"secret{n}@else.test" for n in range(9)]
    run = simkit.evaluate(human.set_index("person"), panel, id="person", profile="side")
    assert run.table("left_out")["kind"].eq("person").sum() == 59 + 9
    assert run.table("questions").set_index("question")["type"]["comment"] == "text"
    run.export("bundle")
    for file in (file for file in Path("bundle").rglob("*") if file.is_file()):
        raw = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        assert b"secret" not in raw, file
    pd.testing.assert_frame_equal(simkit.replay("bundle").summary, run.summary)
