"""The explorer on runs that an earlier release stored, and on runs that lack their inputs."""

import shutil
from pathlib import Path

import ipywidgets as widgets
import pandas as pd
import pytest
from support.experiments import ab_tests
from support.inputs import ROOT

import simkit
from simkit.core import outputs
from simkit.explore.sources import Reactions
from simkit.explore.widgets.corrections import match_review, ticks_of
from simkit.studies.reactions.labels import correct_case


@pytest.fixture
def release():
    shutil.copytree(ROOT / "tests/release/fixtures/runs", ".", dirs_exist_ok=True)


def text_of(widget):
    own = widget.value if isinstance(widget, widgets.HTML) else ""
    return own + "".join(map(text_of, getattr(widget, "children", ())))


def saved(run):
    """The run as it is read from a folder. The report, which is slow to render, is left out."""
    tables = {name: table for name, table in run.tables.items() if len(table.columns)}
    return simkit.load_run(outputs.save_run(run.manifest, tables, run.lines, folder="saved"))


@pytest.mark.parametrize(
    ("study", "shown"),
    [("reactions", "Predicted: "), ("threads", 'class="author"'), ("people", "They answered")],
)
def test_every_tab_opens(release, study, shown):
    tabs = simkit.load_run(study).explore().children[-1]
    for at in range(len(tabs.children)):
        tabs.selected_index = at
    assert shown in text_of(tabs) and "⚠" not in text_of(tabs)


def every(kind, widget):
    inner = (each for child in getattr(widget, "children", ()) for each in every(kind, child))
    return [widget] if isinstance(widget, kind) else list(inner)


def test_a_tick_that_comes_after_a_change_of_menu_counts_for_its_own_case(release):
    study, unsaved = Reactions.of(simkit.load_run("reactions")), {}
    panel = match_review(study.cases, study.trials, Path("decisions.csv"), unsaved)
    menu, boxes = every(widgets.Dropdown, panel)[0], every(widgets.Checkbox, panel)
    first, menu.index = menu.value, 1
    assert f"Post: {study.cases[menu.value].subject}" in text_of(panel)
    boxes[0].value = not boxes[0].value
    assert {case for case, _, _ in unsaved} == {first}
    assert list(unsaved.values()) == [box.value for box in boxes]
    menu.index = 0
    assert [box.value for box in every(widgets.Checkbox, panel)] == list(unsaved.values())


def matched(name):
    study = Reactions.of(simkit.load_run("reactions"))
    own = (trial for trial in study.trials if trial.case == name and not trial.error)
    ticks = (ticks_of(trial, study.cases[name], {}) for trial in own)
    return {key[1:] for each in ticks for key, same in each.items() if same}


def test_matches_that_were_stored_by_position_never_move_to_another_objection(release):
    study = Reactions.of(simkit.load_run("reactions"))
    case, file = study.cases["case-03"], study.files["case-03"]
    first, second = case.truth.objections
    assert matched(case.id) == {(first, first)}
    case = correct_case(file, case, {"objections": [second]}, "Ann", "")
    assert matched(case.id) == set()
    correct_case(file, case, {"objections": [second, first]}, "Ann", "")
    assert matched(case.id) == {(first, first)}
    # An edit by hand leaves no record of what the judge saw.
    Path(file).write_text(f"id: case-03\nstimulus: A.\nreaction: {{objections: [{second}]}}")
    assert matched(case.id) == set()


def test_a_run_whose_cases_were_a_dataframe_opens_with_or_without_them():
    cases = pd.DataFrame({"stimulus": ["A new kettle.", "A dearer one."], "sentiment": "mixed"})
    terms = {"predictors": ["dumb"], "baseline": "dumb", "judge": "embedding"}
    run = simkit.run("reactions", cases=cases, **terms)
    assert "A new kettle." in text_of(run.explore())
    shown = text_of(saved(run).explore())
    assert "its cases were a DataFrame" in shown and "<td" in shown


def test_withheld_arms_are_read_from_the_cases_while_those_are_unchanged():
    (tests := ab_tests(3).drop(columns="true")).to_csv("ab.csv", index=False)
    terms = {"predictors": ["chance"], "baseline": "chance", "withhold_real_text": True}
    run = saved(simkit.run("experiments", cases="ab.csv", **terms))
    assert "offer, number" in text_of(run.explore())
    tests.assign(text=tests["text"] + "!").to_csv("ab.csv", index=False)
    assert "withheld the text of the arms" in text_of(run.explore())


def test_an_option_called_none_is_not_lost():
    votes = pd.DataFrame({"question": "Which pet?", "option": ["Cat", "None"], "count": [1, 3]})
    run = saved(simkit.run("polls", cases=votes, predictors=["uniform"], baseline="uniform"))
    assert "75.0%" in text_of(run.explore())
