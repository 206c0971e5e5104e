"""Reading tasks, their tables, and files of predictions."""

import json
import re
from pathlib import Path

import causaldata
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.inputs import ROOT
from support.people import survey, write_tasks

from simkit.errors import InputError
from simkit.io.tables import write_table
from simkit.studies.people.check import check_people_file, is_people_file, strongest_columns
from simkit.studies.people.data import load_task, load_tasks
from simkit.studies.people.data.entries import alias, blinded_tables, read_entry
from simkit.studies.people.data.stored import PersonRow


def content(task):
    return [(p.id, p.question, p.answer, p.arm, p.retest) for p in task.people]


def test_a_task_holds_what_the_table_says():
    table, task = survey(), load_task(write_tasks())
    assert [p.answer == "yes" for p in task.people] == (table["bought"] == 1).tolist()
    assert [p.retest == "yes" for p in task.people] == (table["bought_again"] == 1).tolist()
    for person, row in zip(task.people, table.itertuples(), strict=True):
        assert person.question.profile_text.startswith(f"Age: {row.age}\nTown: {row.town}\n")
        assert person.question.features["Income"] == row.income
        assert ("$20" in person.question.situation) == (row.offer == "sale")


def qualtrics(table, path):
    above = [[f"Text of {c}" for c in table], [json.dumps({"ImportId": c}) for c in table]]
    pd.concat([pd.DataFrame(above, columns=table.columns), table]).to_csv(path, index=False)


def after_a_cover_sheet(table, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"id": ["Kettle study"]}).to_excel(book, sheet_name="About", index=False)
        table.to_excel(book, sheet_name="Answers", index=False)


def from_a_spreadsheet(table, path):
    text = table.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",")
    path.write_text(f"Kettles\n\n{text};;;\n", encoding="utf-8-sig", newline="\r\n")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("other.xlsx", lambda table, path: table.to_excel(path, index=False)),
        ("other.dta", lambda table, path: table.to_stata(path, write_index=False, version=118)),
        ("covered.xlsx", after_a_cover_sheet),
        ("qualtrics.csv", qualtrics),
        ("spreadsheet.csv", from_a_spreadsheet),
    ],
)
def test_every_format_gives_the_same_people(name, save):
    expected = content(load_task(write_tasks()))
    save(survey(), Path("mine", name))
    assert content(load_task(write_tasks(table_name=name))) == expected


def test_missing_answers_are_counted_and_missing_fields_are_not_shown():
    table = survey().astype(object)
    table.loc[:4, "bought"] = [None, "NA", "", "9", "nan"]
    table.loc[5, ["age", "town"]] = [float("nan"), "N/A"]
    table.loc[6, ["town", "income"]] = ["None", "#DIV/0!"]
    task = load_task(write_tasks(table, missing=[9]))
    assert (task.left_out, len(task.people)) == (5, 55)
    assert list(task.people[0].question.profile) == ["Income"]
    assert task.people[1].question.profile == {"Age": str(table.at[6, "age"]), "Town": "None"}
    assert not any("nan" in person.question.profile_text for person in task.people)


@pytest.mark.parametrize(
    ("changes", "cell", "message"),
    [
        ({"outcome": "bougth"}, None, "no column named 'bougth'.*Did you mean 'bought'"),
        ({}, ("bought", 7), "line 5: bought: '7' is not among the options"),
        ({}, ("id", "r0"), "'r0' is on lines 2 and 5"),
        ({}, ("offer", "gift"), "line 5: offer: 'gift' is in no arm"),
        ({"profile": ["age", "town", "bought_again"]}, None, "'bought_again' holds the answer"),
        ({"options": None}, None, "options: give either"),
        ({"options": None, "scale": [1, 10**9]}, None, "scale: found 1000000000 answers"),
        ({"questoin": "Why?"}, None, "questoin: unknown field. Did you mean 'question'"),
        ({"format": 2}, None, "format: found 2"),
        ({"table_name": "data:people/profiles.csv"}, None, "set SIMKIT_DATA"),
        ({"table_name": "causaldata:social_insur"}, None, "Did you mean 'social_insure'"),
    ],
)
def test_a_bad_task_is_named_with_its_fix(changes, cell, message, monkeypatch):
    monkeypatch.setenv("SIMKIT_DATA", "empty")
    table = survey().astype(object)
    if cell:
        table.loc[3, cell[0]] = cell[1]
    with pytest.raises(InputError, match=f"buy.yaml: .*{message}"):
        load_task(write_tasks(table, **changes))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.sampled_from(["age", "town", "bought", "offer", "id"]), st.text(max_size=8))
def test_any_cell_is_read_or_refused_and_nobody_is_lost(column, text):
    table = survey(12).astype(object)
    table.loc[3, column] = text
    try:
        task = load_task(write_tasks(table))
    except InputError as error:
        assert "survey.csv" in str(error)
    else:
        assert len(task.people) + task.left_out == 12


def test_the_package_tasks_agree_with_their_tables():
    names = ["social_insure", "thornton_hiv", "anes96"]
    insure, hiv, anes = load_tasks(ROOT / "tasks", names)
    for task, module, arm, outcome in [
        (insure, causaldata.social_insure, "intensive", "takeup_survey"),
        (hiv, causaldata.thornton_hiv, "any", "got"),
    ]:
        real = module.load_pandas().data.groupby(arm)[outcome].agg(["sum", "count"])
        ours = [[p.answer == "yes" for p in task.people if p.arm == name] for name in task.arms]
        assert [[sum(said), len(said)] for said in ours] == real.to_numpy().tolist()
    votes = sm.datasets.anes96.load_pandas().data["vote"]
    assert [p.answer == "Dole" for p in anes.people] == (votes == 1).tolist()


def test_the_survey_tasks_agree_with_the_authors_recoding(data):
    tasks = {task.name: task for task in load_tasks(ROOT / "tasks")}
    twins = [task for name, task in tasks.items() if name.startswith("twin_")]
    assert len(twins) >= 10 and len({task.study for task in twins}) >= 4
    assert sum(any(p.retest for p in task.people) for task in tasks.values()) == 3
    theirs = pd.read_csv(data / "people/answers.csv.gz", dtype={"person": str})
    for name, question, recode in [
        ("twin_green_power", "target_behavior_green", lambda answer: answer == "green"),
        ("twin_organ_donor", "target_behavior_organ", lambda answer: answer == "yes"),
        ("twin_ad_privacy", "PPV", int),
    ]:
        expected = theirs[theirs["question"] == question].set_index("person")["human"].to_dict()
        assert {p.id: recode(p.answer) for p in tasks[name].people} == expected


def test_no_task_repeats_six_words_of_a_survey(data):
    def runs(text):
        words = re.findall(r"[a-z]+", text.lower())
        return set(zip(*(words[i:] for i in range(6)), strict=False))

    theirs = set().union(*(runs(f.read_text()) for f in data.glob("people/surveys/*.json")))
    assert len(theirs) > 1000
    for file in ROOT.glob("tasks/*.yaml"):
        assert not runs(file.read_text()) & theirs, file


@pytest.mark.parametrize(
    "leak",
    [
        lambda t: t["bought"].map({1: "thanks", 0: "no sale"}),
        lambda t: t["bought"] * 30 + t["age"] / 100,
        lambda t: t["age"].where(t["bought"] == 1),
    ],
    ids=["a recoding", "a threshold", "a blank"],
)
def test_a_column_that_gives_away_the_outcome_is_flagged(leak):
    table = survey(200).assign(receipt=leak)
    task = load_task(write_tasks(table, profile=["age", "town", "id", "street", "receipt"]))
    assert strongest_columns([task]).loc[0, "flagged"] == "receipt"


def test_blinded_inputs_hold_no_id_or_answer_and_their_form_comes_back():
    task = load_task(write_tasks())
    flipped = load_task(write_tasks(survey().assign(bought=1, bought_again=0)))
    tables = blinded_tables(task.people)
    assert all(tables[name].equals(t) for name, t in blinded_tables(flipped.people).items())
    assert not re.search(r"\br\d", tables["blinded_inputs"].to_csv())
    write_table(tables["blinded_form"].assign(probability=[0.25, 0.75] * 60), Path("back.csv"))
    choices = read_entry(Path("back.csv"), [task])
    assert list(choices) == [person.case for person in task.people]
    assert choices["buy/r7"].probabilities == {"yes": 0.25, "no": 0.75}


@pytest.mark.parametrize(
    ("text", "yes"),
    [
        ("person,yes,no\nr1,0.2,0.8\nr2,,\n", 0.2),
        ("Our forecast\nPerson;No;Yes\nr1;0,8;0,2\n", 0.2),
        ("task,person,option,probability\nBuy,r1,YES,20%\nBuy,r1,no,80%\nother,x,y,1\n", 0.2),
        ("person,answer\nr1,Yes\nr2,\n", 1.0),
    ],
)
def test_each_layout_of_predictions(text, yes):
    Path("theirs.csv").write_text(text)
    choices = read_entry(Path("theirs.csv"), [load_task(write_tasks())])
    assert {case: c.probabilities["yes"] for case, c in choices.items()} == {"buy/r1": yes}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("person,yes,no\nr1,0.5,0.7", "line 2: the person 'r1': the probabilities sum to 1.2"),
        ("person,yes,no\nr1,1.5,-0.5", "line 2: .*from 0 to 1"),
        ("person,yes,no\nr1,1,0\nALIAS,0,1", "line 3: person: .* is also on line 2"),
        ("person,yes,no\nnobody,1,0", "line 2: person: nobody with an answer in buy is 'nobody'"),
        ("person,answer\nr1,maybe", "line 2: answer: 'maybe' is not among the options"),
        ("person,option,probability\nr1,yes,1", "line 2: .*a probability for each of yes, no"),
        ("task,person,answer\nbuy,r2,no\nbuy!,r1,no", "line 3: task: found 'buy!'. Write 'buy'"),
        ("task,person,answer\nbuy,r2,no\nkettle,ALIAS,no", "line 3: task: found 'kettle'"),
        ("person,guess\nr1,yes", "no probabilities for buy"),
        ("person,yes,no\nr1,,", "holds no prediction"),
    ],
)
def test_bad_predictions_are_named(text, message):
    task = load_task(write_tasks())
    Path("theirs.csv").write_text(text.replace("ALIAS", alias(task.people[1])))
    with pytest.raises(InputError, match=f"theirs.csv: {message}"):
        read_entry(Path("theirs.csv"), [task])


def test_stored_predictions_must_sum_to_one():
    line = {"case": "a", "predictor": "b", "prediction": {"probabilities": {"x": 0.5, "y": 0.9}}}
    Path("predictions.jsonl").write_text(json.dumps(line))
    with pytest.raises(InputError, match=r"line 1: prediction: the probabilities sum to 1\.4"):
        PersonRow.read(Path("predictions.jsonl"))


def test_checking_tells_people_files_from_others_and_reports_a_giveaway():
    task = write_tasks()
    assert is_people_file(task) and check_people_file(task) == ("task", 1)
    others = [*ROOT.glob("cases/*.yaml"), *ROOT.glob("params/*/*.yaml")]
    assert others and not any(map(is_people_file, others))
    write_tasks(survey().assign(paid=lambda t: t["bought"]), profile=["age", "town", "paid"])
    with pytest.raises(InputError, match="profile: paid gives away the outcome"):
        check_people_file(task)
