"""Two tables as people really have them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support.inputs import simkit as command
from support.panels import faults, survey
from support.pipeline import codes

import simkit
from simkit.errors import InputError
from simkit.io.options import in_order

AGREE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
LABELS = dict(enumerate(AGREE, 1))
HUMAN, PANEL = (survey(120, seed, questions=2).drop(columns="side") for seed in (0, 1))


def in_words(table, labels=LABELS):
    return table.assign(q0=table["q0"].map(labels), q1=table["q1"].map(labels))


def distances(human, synthetic, **more):
    rows = simkit.evaluate(human, synthetic, **more).table("by_question")
    rows = rows.query("metric == 'distance'")
    return dict(zip(rows["question"].str.lower(), rows["estimate"], strict=True))


def saved(kind):
    labels = {"q0": LABELS, "q1": LABELS}
    if kind == "sav":
        pyreadstat.write_sav(HUMAN, "human.sav", variable_value_labels=labels)
    elif kind == "dta":
        HUMAN.to_stata("human.dta", write_index=False, value_labels=labels)
    elif kind == "xlsx":
        in_words(HUMAN).to_excel("human.xlsx", index=False, startrow=2)
    else:
        in_words(HUMAN).rename(columns=str.upper).to_csv(
            "human.csv", sep=";", index=False, encoding="utf-8-sig"
        )
    return f"human.{kind}"


@pytest.mark.parametrize("kind", ["sav", "dta", "xlsx", "csv"])
def test_each_format_and_spelling_gives_the_same_figures(kind):
    shouted = in_words(PANEL, {code: f" {label.upper()}. " for code, label in LABELS.items()})
    assert distances(saved(kind), shouted) == pytest.approx(distances(HUMAN, PANEL))


def test_codes_meet_labels_where_something_says_which_is_which():
    clean = pytest.approx(distances(HUMAN, PANEL))
    assert distances(saved("sav"), PANEL) == clean
    assert distances(in_words(HUMAN), PANEL, scales=dict.fromkeys(["q0", "q1"], AGREE)) == clean
    assert distances(in_words(HUMAN, {k: f"{k} = {v}" for k, v in LABELS.items()}), PANEL) == clean
    turned = {6 - code: label for code, label in LABELS.items()}
    panel = PANEL.assign(q0=6 - PANEL["q0"], q1=6 - PANEL["q1"])
    assert distances(in_words(HUMAN), panel, scales={"q0": turned, "q1": turned}) == clean


def test_codes_that_nothing_explains_are_named_and_never_guessed():
    run = simkit.evaluate(in_words(HUMAN), PANEL)
    assert list(run.scores["case"]) == ["brand"] and faults(run) == {"coverage": "incomplete"}
    assert "(q0, q1)" in run.overview.answer and "`scales`" in run.overview.answer
    saved = simkit.Questionnaire.infer(in_words(HUMAN)).save("survey.yaml")
    assert list(distances(in_words(HUMAN), PANEL, questionnaire=saved)) == ["brand"]


def test_a_scale_whose_order_is_unknown_is_asked_about():
    run = simkit.evaluate(HUMAN, PANEL, types={"brand": "scale"})
    assert list(run.scores["case"]) == ["q0", "q1"]
    assert run.table("ranking")["standing"].item() == "doubt"


@pytest.mark.parametrize("code", [-9, 99, 8, "Don’t know", "Prefer not to say"])
def test_a_missing_code_is_flagged_and_never_averaged(code):
    human = HUMAN.astype({"q0": object})
    human.loc[:9, "q0"] = code
    run = simkit.evaluate(human, PANEL)
    assert run.table("questions")["no_answer"][0] == str(code) and str(code) in run.cautions[0]
    blank = distances(HUMAN.assign(q0=HUMAN["q0"].mask(HUMAN.index < 10)), PANEL)
    assert distances(human, PANEL) == pytest.approx(blank)
    assert "reading" not in codes(simkit.evaluate(human, PANEL, missing=[code]))


def test_a_scale_that_runs_below_zero_or_to_ten_has_no_missing_code():
    wide = pd.DataFrame({"a": np.arange(70) % 7 - 3, "b": np.arange(70) % 11})
    questions = simkit.evaluate(wide, wide[::-1]).table("questions")
    assert list(questions["n human"]) == [70, 70] and not questions["notes"].any()


def test_a_panel_cannot_stretch_the_scale():
    wild = PANEL.assign(q0=[500, *PANEL["q0"][1:]])
    assert distances(HUMAN, wild)["q0"] == pytest.approx(distances(HUMAN, PANEL[1:])["q0"])
    assert "row 0 (500)" in simkit.evaluate(HUMAN, wild).cautions[0]


def test_people_on_one_side_only_are_counted_by_their_rows():
    run = simkit.evaluate(HUMAN[2:], PANEL[:-3].astype({"person": float}), id="Person")
    rows = [f"synthetic: row {n}" for n in (0, 1)] + [f"human: row {n}" for n in (115, 116, 117)]
    assert list(run.table("left_out")["name"]) == rows and faults(run)["coverage"] == "incomplete"
    assert set(run.summary.query("predictor == 'synthetic'")["n"]) == {115}


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"id": "persn"}, "id: it has no column 'persn'. Did you mean 'person'"),
        ({"id": "q0"}, r"rows \d+ and \d+: q0: both are"),
        ({"weight": "brand"}, "row 0: brand: '.*' is not a number"),
        ({"wieght": "q0"}, "Did you mean 'weight'"),
        ({"scales": {"q0": [1, 2, 3]}, "questions": "q0"}, "row 2: q0: '5' is not among"),
    ],
)
def test_bad_input_names_the_field_and_the_fix(more, said):
    with pytest.raises(InputError, match=said):
        simkit.evaluate(HUMAN, PANEL, **more)


@pytest.mark.parametrize(
    "labels",
    [
        ["very dissatisfied", "somewhat dissatisfied", "neutral", "satisfied", "very satisfied"],
        ["not at all likely", "slightly likely", "moderately likely", "extremely likely"],
        ["strongly oppose", "oppose", "favor somewhat", "favor strongly"],
        ["never", "sometimes", "often", "always"],
    ],
)
def test_usual_scales_are_put_in_order(labels):
    assert in_order(sorted(labels)) == labels
    assert in_order([*labels, "purple"]) is None


def test_a_real_qualtrics_export_needs_no_editing(data):
    export = data / "people/surveys/consumer_minimalism.csv"
    real = pd.read_csv(export, skiprows=[1, 2])
    asked = [f"Q29_{n}" for n in range(1, 13)]
    vendor = (
        real[asked].sample(frac=1, random_state=0).clip(3, 5).assign(twin_id=real["TWIN_ID"].values)
    )
    vendor.to_csv("vendor.csv", index=False)
    done = command("evaluate", export, "vendor.csv", "--id", "TWIN_ID")
    assert done.returncode == 0, done.stderr
    assert "its variance is collapsed" in done.stdout and "Questions: 12" in done.stdout
    ours = simkit.load_run("outputs/evaluate/vendor").summary.set_index("metric")["estimate"]
    ratios = vendor[asked].std() / real[asked].std()
    assert ours["sd_ratio"] == pytest.approx(ratios.mean())


@pytest.mark.slow
def test_the_command_renders_a_report_in_which_text_stays_text():
    hostile = {"Acme": "<script>alert(1)</script>"}
    for name, seed in {"human": 0, "one": 1, "two": 2}.items():
        survey(80, seed).replace(hostile).to_csv(f"{name}.csv", index=False)
    failed = command("evaluate", "human.csv", "one.csv", "--id", "nobody")
    assert failed.returncode == 1 and "nobody" in failed.stderr and "Traceback" not in failed.stderr
    flags = ["--id", "person", "--profile", "side", "--out", "out"]
    done = command("evaluate", "human.csv", "one.csv", "two.csv", *flags)
    assert done.returncode == 0, done.stderr
    report = Path("out/report.html").read_text()
    assert "<script>alert" not in report and "Warning" not in report
    assert set(simkit.load_run("out").contrasts["baseline"]) == {"one", "commonest", "demographics"}


def test_previews_are_counted_and_lists_of_choices_are_not_decimals():
    human = HUMAN.assign(
        DistributionChannel=["preview"] * 4 + ["anonymous"] * 116, uses=["1,2", "3"] * 60
    )
    run = simkit.evaluate(human, PANEL.assign(uses="1,3"))
    assert run.table("left_out")["kind"].eq("row").sum() == 4 and set(run.summary["n"]) == {116}
    assert distances(human, PANEL.assign(uses="1,3"))["uses_2"] == pytest.approx(0.5)


def test_a_stray_label_undoes_no_scale():
    human = in_words(HUMAN)
    human.loc[0, "q0"] = "Agre"
    run = simkit.evaluate(human, in_words(PANEL))
    assert run.table("questions")["type"][0] == "scale" and "human: row 0" in run.cautions[0]
