"""Habits of spreadsheets, R, pandas and YAML that could be misread without a word."""

import gzip
from pathlib import Path

import pandas as pd
import pytest
from support.inputs import write_cases

from simkit import load_cases, settings
from simkit.commands.checking import check_path
from simkit.commands.cli import main
from simkit.errors import InputError
from simkit.io.files import parse_yaml
from simkit.io.tables import read_table
from simkit.io.threads import load_threads
from simkit.io.values import numbers
from simkit.studies.people.data import load_task
from simkit.studies.reactions.data.predictions import read_predictions
from simkit.studies.reactions.params import ReactionParams


def saved(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n")
    return Path(name)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["id,a", "1,ok", '2,"fine', "3,ok"], "line 3: a cell opens with a quote"),
        (["id\ta", '1\t"Free" is the price'], "line 2: a cell opens with a quote"),
        (["id,a,,", "1,We cut prices, but not all"], "line 2 has 3 cells"),
        (["id;a", "1;45.000", "2;900"], "'45.000' is ambiguous"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(lines, cause):
    with pytest.raises(InputError, match=cause):
        numbers(read_table(path := saved("t.csv", *lines), ["id", "a"])["a"], path)


def test_a_point_is_decimal_where_another_cell_shows_it():
    path = saved("t.csv", "a;b", '"1.333" ;0.5')
    assert numbers(read_table(path, ["a", "b"])["a"], path).tolist() == [1.333]


def test_the_sheet_is_chosen_by_its_header_and_never_by_its_place():
    data = pd.DataFrame({"id": [1], "age": [30]})
    for name, first in [("coded", pd.DataFrame({"column": ["id", "age"]})), ("waves", data)]:
        with pd.ExcelWriter(f"{name}.xlsx") as book:
            first.to_excel(book, sheet_name="One", index=False)
            data.to_excel(book, sheet_name="Two", index=False)
    assert read_table(Path("coded.xlsx"), ["id", "age"])["age"].tolist() == ["30"]
    with pytest.raises(InputError, match="'One' and 'Two' have the same columns"):
        read_table(Path("waves.xlsx"), ["id", "age"])


def test_stata_with_a_repeated_label_and_float_ids():
    table = pd.DataFrame({"id": pd.Series([1000001, 2], dtype="float32"), "a": [0, 1], "b": [8, 9]})
    labels = {"a": {0: "no", 1: "yes"}, "b": {8: "Missing", 9: "Missing"}}
    table.to_stata("t.dta", write_index=False, value_labels=labels)
    found = read_table(Path("t.dta"), ["id", "a"])
    assert found[["id", "a"]].to_numpy().tolist() == [["1000001", "no"], ["2", "yes"]]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_mark(encoding):
    Path(".env").write_bytes("SIMKIT_MODEL=ollama/a\n".encode(encoding))
    assert settings.setting("SIMKIT_MODEL") == "ollama/a"


def test_yaml_keeps_ids_and_whole_sentences():
    assert parse_yaml("{id: 1.10, code: 010, n: 1.10, small: 1e-2}", "a") == {
        "id": "1.10",
        "code": "010",
        "n": 1.1,
        "small": 0.01,
    }
    assert parse_yaml("a: two words # a note\nb: 1 #a note", "a") == {"a": "two words", "b": 1}
    with pytest.raises(InputError, match=r"line 1: .*would cut this text short"):
        parse_yaml("stimulus: We are the #1 app", "a")


def test_a_field_of_several_types_gets_one_plain_message():
    with pytest.raises(InputError) as caught:
        ReactionParams.parse({"margin": "5%"}, "p")
    assert str(caught.value).startswith("p: margin: found '5%'")
    assert str(caught.value).count("margin") == 1


def test_sheets_of_cases_from_r_in_a_folder_or_packed():
    rows = ["id,stimulus,sentiment,objections,date,cluster", "NA,A tap.,positive,None,NA,NA"]
    Path("a.csv.gz").write_bytes(gzip.compress("\n".join(rows).encode()))
    (case,) = load_cases("a.csv.gz")
    assert (case.id, case.reaction.objections, case.date) == ("NA", (), None)
    assert not case.cluster
    saved(write_cases(Path("cases"), 1) / "more.csv", *rows)
    assert [each.id for each in load_cases("cases")] == ["case-00", "NA"]
    assert check_path(Path("cases")) == (["2 cases"], [])


def test_check_knows_announcements_and_names_the_other_kinds():
    assert check_path(saved("news.csv", "stimulus", "A tap.")) == (["1 announcement"], [])
    assert "`stimulus`" in check_path(saved("typo.csv", "stimulis", "A tap."))[1][0]


def test_predictions_from_pandas():
    listed = pd.DataFrame({"case": ["a", "b"], "objections": [["Too dear", "Slow"], []]})
    listed.assign(sentiment="mixed").to_csv("gpt-4.1.csv", index=False)
    found = [(r.predictor, r.prediction.objections) for r in read_predictions("gpt-4.1.csv")]
    assert found == [("gpt-4.1", ("Too dear", "Slow")), ("gpt-4.1", ())]


@pytest.mark.parametrize(
    "lines",
    [
        ["thread,id,parent,title,text", "T,p,,Tap,Body", "T,a,p,,A", "T,b,a,,B", "T,c,p,,C"],
        ["id,parent,title,text", "p,NA,Tap,Body", "a,p,NA,A", "b,a,NA,B", "c,NA,NA,C"],
        ["id,parent,title,text", "a,,Tap,A", "b,a,Tap,B", "c,,Tap,C"],
        ["post_id,id,parent,title,text", "T,a,,Tap,A", "T,b,a,Tap,B", "T,c,,Tap,C"],
    ],
)
def test_layouts_of_one_thread(lines):
    (thread,) = load_threads(saved("t.csv", *lines))
    assert (thread.title, thread.depths, thread.orphans) == ("Tap", [1, 2, 1], [])


def test_a_tree_is_never_flattened():
    comments = '[{"id": 1, "text": "A"}, {"id": 2, "parent_id": 1, "created": "2025-03-25 9:05", '
    (thread,) = load_threads(saved("a.jsonl", f'{{"id": 0, "comments": {comments}"text": "B"}}]}}'))
    assert (thread.depths, thread.comments[1].created.hour) == ([1, 2], 9)
    nested = '{"id": 0, "comments": [{"id": 1, "text": "A", "replies": [{"id": 2, "text": "B"}]}]}'
    with pytest.raises(InputError, match="replies: list every comment at one level"):
        load_threads(saved("b.jsonl", nested))


def task_of(profile, *rows):
    saved("t.csv", *rows)
    head = ["table: t.csv", "question: Lit?", "outcome: y", "options: {1: On, 0: Off}"]
    return load_task(saved("t.yaml", *head, "missing: [-99]", f"profile: {{x: {profile}}}"))


@pytest.mark.parametrize(
    ("field", "cells", "shown"),
    [
        ("X", ["-99", "#NULL!", "30"], [None, None, "30"]),
        ("{label: X, missing: [999]}", ["999", "9"], [None, "9"]),
        ("{label: X, values: {NA: North, ON: Ontario}}", ["NA", "ON"], ["North", "Ontario"]),
        ("{label: X, values: {01: One, 08: Eight}}", ["1", "08"], ["One", "Eight"]),
        ("X", ["02139", "10001"], ["02139", "10001"]),
    ],
)
def test_profile_values_reach_the_prompt_as_meant(field, cells, shown):
    task = task_of(field, "x,y", *(f"{cell},1" for cell in cells))
    assert [person.question.profile.get("X") for person in task.people] == shown
    assert task.options == ("On", "Off")


def test_signs_percents_and_previews():
    task = task_of("X", "x,y,Status", "$45.50,1,IP Address", "$9,0,Survey Preview")
    (person,) = task.people
    assert (person.question.profile, person.question.features) == ({"X": "$45.50"}, {"X": 45.5})
    assert task.left_out == 1
    with pytest.raises(InputError, match="`percent` is for shares"):
        task_of("{label: X, percent: true}", "x,y", "45,1")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "notes.md"], "End its name in .csv"),
        (["--direction", "Brier", "higher"], "no metric is named 'Brier'"),
        (["--margin", "yes"], "margin: found True"),
    ],
)
def test_compare_refuses_options_that_it_would_misread(options, cause, capsys):
    saved("s.csv", "case,predictor,metric,value", "a,x,brier,0.1", "a,y,brier,0.2")
    assert main(["compare", "s.csv", "--baseline", "x", *options]) == 1
    assert cause in capsys.readouterr().err
