"""Surveys, scores and text as other programs really save them."""

from pathlib import Path

import pytest

import simkit
from simkit.commands.cli import main
from simkit.errors import InputError
from simkit.io.files import read_text
from simkit.io.personas import read_personas
from simkit.io.tables import read_scores, read_table
from simkit.io.values import numbers
from simkit.studies.people.data import load_task

IMPORT_IDS = ",".join(['"{""ImportId"":""x""}"'] * 4)


def saved(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n")
    return Path(name)


def task_of(*rows, key="who", field="X"):
    saved("t.csv", *rows)
    head = ["table: t.csv", "question: Buy?", "outcome: y", "options: {1: buy, 0: pass}"]
    return load_task(saved("t.yaml", *head, f"id: {key}", f"profile: {{x: {field}}}"))


@pytest.mark.parametrize(
    "header",
    [
        ["Status,who,x,y", "Response Type,Who?,Age?,Buy?", IMPORT_IDS],
        ["Status,who,x,y", "Response Type,Who?,Age?,Buy?"],
        ["V7,V1,x,y", "Status,ResponseID,Age?,Buy?"],
        ["V7,V1,x,y", "Status,ResponseID,Age?,Buy?", ",".join(["{'ImportId': 'x'}"] * 4)],
    ],
)
@pytest.mark.parametrize(
    "marks", ["0 16 1 17 2 8 12", "IP_Address Offline Survey_Preview 1 Survey_Test Spam 12"]
)
def test_qualtrics_previews_tests_and_spam_are_counted_and_left_out(header, marks):
    names = ["a", "b", "", "a", "t", "s", "z"]
    rows = [f"{m.replace('_', ' ')},{n},30,1" for m, n in zip(marks.split(), names, strict=True)]
    task = task_of(*header, *rows, "0,c,30,", "0,,30,", key="V1" if "V1" in header[0] else "who")
    assert [person.id for person in task.people] == ["a", "b"]
    kinds = {"marked as preview": 2, "marked as test": 1, "marked as spam": 2, "no answer": 2}
    assert (task.left_out, task.reasons) == (7, kinds)


def test_a_status_of_1_elsewhere_is_a_person():
    assert len(task_of("status,who,x,y", "1,a,30,1", "2,b,40,0").people) == 2


def test_qualtrics_legacy_columns_take_their_names():
    task = task_of("V1,x,y", "ResponseID,Age?,Buy?", "R_1,30,1", key="ResponseID")
    assert [person.id for person in task.people] == ["R_1"]


def test_surveymonkey_names_a_questions_parts_in_its_second_row():
    rows = ["Respondent ID,Collector ID,y,", ",,Response,x", "7,1,1,Red"]
    (person,) = task_of(*rows, key="Respondent ID").people
    assert (person.id, person.question.profile) == ("7", {"X": "Red"})


def test_the_report_counts_rows_that_are_left_out():
    rows = [f"R_{i},0,{i},{20 + i},{i % 2}" for i in range(12)]
    task_of("ResponseId,Status,who,x,y", *rows, "R_a,1,20,9,1", "R_b,0,21,9,")
    run = simkit.run("people", cases="t.yaml", predictors=["marginal"], baseline="marginal")
    assert "2 of t (marked as preview: 1, no answer: 1)" in run._repr_html_()


@pytest.mark.parametrize(
    ("delimiter", "cells", "features"),
    [
        (",", ["1,2", "3", "1,10"], ["1,2", "3", "1,10"]),
        (",", ["1,2", "2,4"], ["1,2", "2,4"]),
        (";", ["1,2", "1,10"], ["1,2", "1,10"]),
        (";", ["3,1,2", "4"], ["3,1,2", "4"]),
        (";", ["1,2", "2,5"], [1.2, 2.5]),
        (",", ["1,75", "1,8"], [1.75, 1.8]),
        (",", ["1,2", "7,5"], [1.2, 7.5]),
    ],
)
def test_multiple_choices_stay_text_and_decimal_commas_do_not(delimiter, cells, features):
    rows = [["who", "x", "y"], *([str(i), f'"{cell}"', "1"] for i, cell in enumerate(cells))]
    task = task_of(*map(delimiter.join, rows))
    assert [person.question.features["X"] for person in task.people] == features


def test_each_ticked_code_gets_its_label():
    task = task_of("who,x,y", 'a,"1,2",1', field="{label: X, values: {1: tea, 2: milk}}")
    assert task.people[0].question.profile == {"X": "tea, milk"}


def test_a_repeated_column_is_refused_only_where_it_is_used():
    assert len(task_of("who,x,y,Notes,Notes", "a,30,1,,fine").people) == 1
    with pytest.raises(InputError, match="'y' appears twice"):
        task_of("who,x,y,y", "a,30,1,0")
    head = "case,predictor,metric,value"
    assert len(read_scores(saved("s.csv", f"{head},note,note", "a,x,mae,1,,"))) == 1
    with pytest.raises(InputError, match="'seed' appears twice"):
        read_scores(saved("s.csv", f"{head},seed,seed", "a,x,mae,1,0,1"))
    with pytest.raises(InputError, match="'b' appears twice"):
        read_table(saved("s.csv", "a,b,b", "1,2,3"), ["a"])


def test_compare_names_the_cases_that_have_no_pair(capsys):
    rows = [f"p{i},{name},mae,0.{i + len(name)},ok" for i in range(5) for name in ("one", "four")]
    rows += ["q,one,mae,0.1,ok", "Q,four,mae,0.1,ok", "r,one,mae.,0.1,ok", "r,four,mae,0.1,ok"]
    rows += ["s,one,mae,0.1,ok", "s,four,mae,0.1,error", "t,one,mae,,ok"]
    saved("s.csv", "case,predictor,metric,value,status", *rows)
    assert main(["compare", "s.csv", "--baseline", "one"]) == 0
    assert [line for line in capsys.readouterr().out.split("\n") if "Left out" in line] == [
        "Left out of mae: one has no score for 2 cases ('Q', 'r').",
        "Left out of mae: four failed on 1 case ('s').",
        "Left out of mae: four has no score for 1 case ('q').",
        "Left out of mae: no predictor has a score for 1 case ('t').",
        "Left out of mae.: scored by one and so not compared, on 1 case ('r').",
    ]


def test_the_limit_on_rows_above_a_header_is_named(capsys):
    table = ["id,stimulus,sentiment", "a,A tap.,positive"]
    assert main(["check", str(saved("a.csv", *["note"] * 20, *table))]) == 0
    assert main(["check", str(saved("b.csv", *["note"] * 21, *table))]) == 1
    assert "At most 20 rows may stand above the header" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("encoding", "text", "named"),
    [
        ("gbk", "这个水壶下周开始涨价。", "GB18030"),
        ("cp1251", "Чайник теперь стоит дороже.", "Windows-1251"),
        ("cp1252", "The café’s kettle costs €5.", "Windows-1252"),
        ("utf-8", "The café’s 水壶.", None),
        ("utf-16", "The café’s 水壶.", None),
    ],
)
def test_text_is_read_and_an_older_encoding_is_named_once(encoding, text, named, capsys):
    Path("a.csv").write_bytes(f"id,stimulus,sentiment\na,{text},mixed\n".encode(encoding))
    assert main(["check", "a.csv"]) == 0
    assert simkit.load_cases("a.csv")[0].stimulus == text
    said = capsys.readouterr().err
    assert said.lower().count(f"read as {named}".lower()) == 1 if named else not said


def test_one_stray_byte_far_down_is_not_silent(capsys):
    Path("a.txt").write_bytes("The café.\n".encode() + b"plain\n" * 99_999 + b"Caf\xe9 opens.\n")
    read_text(Path("a.txt"))
    assert "a.txt: it is not UTF-8" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["14/03/2025", "07/05/2025 09:30"], ["2025-03-14", "2025-05-07"]),
        (["3/14/2025", "7/5/2025"], ["2025-03-14", "2025-07-05"]),
        (["45720", "2025-01-02"], ["2025-03-04", "2025-01-02"]),
        (["14/03/2025", "03/14/2025", "07/05/2025"], None),
    ],
)
def test_a_column_of_dates_settles_its_own_order(cells, days):
    file = saved("a.csv", "date,stimulus,sentiment", *(f"{cell},A,mixed" for cell in cells))
    if days:
        assert [str(case.date) for case in simkit.load_cases(file)] == days
    else:
        with pytest.raises(InputError, match=r"line 4: date: .*more than one date"):
            simkit.load_cases(file)


@pytest.mark.parametrize(
    ("lines", "values"),
    [
        (["a,b", '"1,234",x', "45,x"], [1234, 45]),
        (["a,b", '"30,000",x', '"1,500",x'], [30000, 1500]),
        (["a;b", "1.234;x", "４５;x"], [1234, 45]),
        (["a,b", "1.234,x", "45,x"], [1.234, 45]),
        (["a,b", '"1,234",x', '"45,678",x'], None),
        (["a;b", "1,234;x", "45;x"], None),
    ],
)
def test_thousands_marks_in_counts(lines, values):
    column = read_table(saved("a.csv", *lines), ["a"])["a"]
    if values:
        assert numbers(column, "a.csv", counts=True).tolist() == values
    else:
        with pytest.raises(InputError, match="ambiguous"):
            numbers(column, "a.csv", counts=True)


def test_a_row_of_totals_is_no_persona():
    with pytest.raises(InputError, match="line 3: this row holds totals"):
        read_personas(str(saved("a.csv", "id,age", "1,30", "Total,30")))
