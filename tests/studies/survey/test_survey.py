import json
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.scripted import answer, offered_labels

import simkit
from simkit.commands.cli import main
from simkit.errors import InputError, ModelUnavailable
from simkit.llm import Reply

DRINK = {"id": "drink", "type": "choice", "text": "Which?", "options": ["tea", "coffee", "milk"]}
EVERY_TYPE = [
    DRINK,
    {"id": "nps", "type": "scale", "text": "Recommend?", "options": [*range(11)], "summary": "nps"},
    {"id": "sat", "type": "scale", "text": "Like it?", "options": ["Poor", "Fair", "Good"]},
    {"id": "cups", "type": "number", "text": "How many cups?", "range": [0, 9]},
    {"id": "travel", "type": "multi", "text": "How?", "options": ["Bus", "Tram", "None of these"]},
    {"id": "value", "type": "rank", "text": "Rank these.", "options": ["price", "taste", "size"]},
    {"id": "why", "type": "text", "text": "Why?"},
]


def people(count):
    return pd.DataFrame({"customer": range(100, 100 + count), "age": np.arange(count) % 60 + 18})


def weighted(weight):
    """A model whose probabilities are in proportion to `weight(label, position)`."""

    def script(request):
        weights = {
            label: weight(label, at) for at, label in enumerate(offered_labels(request.prompt))
        }
        listed = [(label, math.log(w / sum(weights.values()))) for label, w in weights.items()]
        return Reply(max(weights, key=weights.get), logprobs=listed)

    return script


def varied(request):
    if request.schema and "cups" in request.prompt.rpartition("Question")[2]:
        unsure = "Don't know" in request.prompt.rpartition("Question")[2] and request.seed % 5 == 0
        return Reply(json.dumps({"answer": "Don't know" if unsure else request.seed % 10}))
    return answer(request)


@pytest.mark.parametrize("has_logprobs", [True, False])
def test_the_shares_drawn_equal_the_probabilities(model, has_logprobs):
    chances = {"tea": 0.6, "coffee": 0.3, "milk": 0.1}

    def sampling(request):
        drawn = np.random.default_rng(request.seed).choice([*chances], p=[*chances.values()])
        return Reply(str(drawn) if request.temperature == 1 else "tea")

    model.backend.script = weighted(lambda label, _: chances[label]) if has_logprobs else sampling
    counts = simkit.survey([DRINK], people(1500), id="customer", model=model)[
        "drink"
    ].value_counts()
    assert stats.chisquare(counts[[*chances]], [1500 * p for p in chances.values()]).pvalue > 0.01


def test_a_first_option_bias_cancels_out(model):
    model.backend.script = weighted(lambda _, position: 8 if position == 0 else 1)
    answers = simkit.survey([DRINK, EVERY_TYPE[2]], people(900), model=model)
    assert stats.chisquare(answers["drink"].value_counts()).pvalue > 0.01
    counts = answers["sat"].value_counts()[["Poor", "Fair", "Good"]]
    assert stats.chisquare(counts, [405, 90, 405]).pvalue > 0.01


def test_every_type_is_answered_as_evaluate_reads_it(model):
    model.backend.script = varied
    questions = [question | {"no_answer": ["98 = Don't know"]} for question in EVERY_TYPE]
    human, panel = (
        simkit.survey(questions, people(80), id="customer", model=model, seed=s) for s in (0, 1)
    )
    boxes = ["travel_Bus", "travel_Tram", "travel_None of these"]
    places = ["value_price", "value_taste", "value_size"]
    assert list(panel) == ["customer", "age", "drink", "nps", "sat", "cups", *boxes, *places, "why"]
    assert panel.notna().all(axis=None) and panel["age"].equals(people(80)["age"])
    assert panel.drop(columns=["customer", "age", "why"]).eq("Don't know").any().all()
    assert {frozenset(row) for row in panel[places].to_numpy()} == {
        frozenset([1, 2, 3]),
        frozenset(["Don't know"]),
    }
    assert panel[boxes[2]].eq(1).equals(panel[boxes[:2]].eq(0).all(axis=1))
    run = simkit.evaluate(human, panel, questionnaire=questions)
    rates = run.table("by_question").query("metric == 'dont_know'").set_index("question")
    assert rates["synthetic"].to_dict() == pytest.approx(
        panel.iloc[:, 2:-1].eq("Don't know").mean().to_dict()
    )
    assert run.table("questions")["notes"].eq("").all() and len(run.table("open_answers")) == 1


def test_a_persona_sees_its_own_answers_and_arm_and_nothing_private(model):
    offer = {"id": "buy", "type": "choice", "options": ["yes", "no"]}
    offer["arms"] = {"cheap": "Buy at $4?", "dear": "Buy at $9?"}
    table = people(40).assign(
        drink="SECRET", email=[f"a{n}@example.org" for n in range(40)], weight=1.5
    )
    answers = simkit.survey([DRINK, offer], table, id="customer", model=model, output_dir="out")
    assert list(answers) == ["customer", "arm", "age", "weight", "drink", "buy"]
    run = simkit.load_run("out")
    last = run.calls.groupby("case", sort=False)["prompt"].last()
    for row, prompt in zip(answers.itertuples(), last, strict=True):
        assert f"\nage: {row.age}\n" in prompt and f"Your answer: {row.drink}\n" in prompt
        assert offer["arms"][row.arm] in prompt
    assert not re.search("SECRET|example|cheap|dear|weight", "".join(last))
    assert (
        answers["arm"].nunique() == 2
        and run.table("answers")["buy"].tolist() == answers["buy"].tolist()
    )
    assert run.manifest["calls"] == len(model.backend.requests) and "private_columns" in set(
        run.checks["code"]
    )
    given = simkit.survey([offer], people(3).assign(arm="Dear"), id="customer", model=model)
    assert given["arm"].eq("Dear").all() and "$9" in model.backend.requests[-1].prompt


def test_a_refusal_is_a_counted_blank(model, capsys):
    def script(request):
        refuses = "age: 20" in request.prompt and "Like it?" not in request.prompt
        return Reply("I'm sorry, but I can't help with that.") if refuses else varied(request)

    model.backend.script = script
    questions = [q for q in EVERY_TYPE if q["id"] != "sat"] + [EVERY_TYPE[2]]
    answers = simkit.survey(questions, people(6), id="customer", model=model)
    assert answers.iloc[2, 2:-1].isna().all() and answers["sat"].notna().all()
    assert answers.drop(index=2).notna().all(axis=None)
    assert answers.attrs["blanks"] == {q["id"]: 1 for q in questions[:-1]}
    assert "6 of 42 answers were refused" in capsys.readouterr().err
    with pytest.raises(ModelUnavailable, match="1 of 1 answers"):
        simkit.survey([DRINK], people(6)[2:3], model=model)


def test_the_command_stops_at_its_cap_and_resumes(server, capsys):
    simkit.Questionnaire.read([DRINK, EVERY_TYPE[2]]).save("survey.yaml")
    Path("people.csv").write_text(people(20).to_csv(sep=";", index=False), encoding="utf-8-sig")
    command = ["survey", "survey.yaml", "people.csv", "--id", "Customer", "--model", "ollama/tiny"]
    assert main([*command, "-p", "token_cap", "300", "-p", "concurrency", "1"]) == 1
    assert 0 < len(server.bodies) < 40 and "token_cap" in capsys.readouterr().err
    assert main(command) == 0 and len(server.bodies) == 40
    again = simkit.survey("survey.yaml", people(20)[::-1], id="customer", model="ollama/tiny")
    assert (
        again[::-1].to_numpy().tolist()
        == pd.read_csv("outputs/survey/people/answers.csv").to_numpy().tolist()
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"personas": people(3).assign(customer=[1, 2, 1])},
            "rows 0 and 2: customer: it is repeated",
        ),
        ({"personas": people(3).assign(customer=[1, None, 3])}, "row 1: customer: blank"),
        ({"personas": people(3).assign(age=[1, None, 3])}, "row 1: this persona is blank"),
        ({"id": "costumer"}, "Did you mean 'customer'"),
        (
            {"personas": people(3).assign(drink="tea"), "profile": ["drink"]},
            "a question has this name",
        ),
        ({"questionnaire": [DRINK | {"options": []}]}, "drink: options: found 0"),
        (
            {"questionnaire": [DRINK | {"arms": {"old": "Tea?"}, "arm_column": "age"}]},
            "'old' with nobody",
        ),
        ({"runs": 3}, "runs: it is a parameter of studies"),
        ({"sed": 3}, "Did you mean 'seed'"),
    ],
)
def test_bad_input_is_named_before_any_call(model, changes, message):
    given = {"questionnaire": [DRINK], "personas": people(3), "id": "customer"}
    with pytest.raises(InputError, match=message):
        simkit.survey(**given | changes, model=model)
    assert model.backend.requests == []
