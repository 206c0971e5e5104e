"""Files as survey and testing tools write them, each of which was once misread or refused."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy.stats import wasserstein_distance
from support.panels import faults, survey

import simkit
from simkit.commands.cli import main
from simkit.errors import InputError
from simkit.io.files import read_bytes, read_text
from simkit.io.frames import Frame
from simkit.io.tables import read_scores
from simkit.studies.experiments.data import read_tests
from simkit.studies.people.data.loading import tasks_in
from simkit.studies.polls.data import read_polls

FILES = Path(__file__).parent / "files"
AGREE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
RNG = np.random.default_rng


def file(name):
    return next(FILES.glob(f"{name}.*"))


def pair(name, **more):
    return simkit.evaluate(file(f"{name}_human"), file(f"{name}_panel"), **more)


def estimate(run, metric="distance"):
    return run.summary.query("metric == @metric")["estimate"].iloc[0]


def read_as(run, column="type"):
    return dict(run.table("questions")[["question", column]].values)


def test_a_second_header_row_names_a_grid():
    run = pair("01_two_headers")
    assert list(run.table("questions")["n human"]) == [150] * 6
    assert "Rate each part of the trip - Boarding" in read_as(run)
    assert faults(run)["distance"] == "differs"


@pytest.mark.parametrize(
    ("name", "distance"), [("02_checkbox", 0.527), ("02_checkbox_minus_one", 0.538)]
)
def test_a_blank_box_is_not_ticked(name, distance):
    run = pair(name)
    assert estimate(run) == pytest.approx(distance, abs=5e-4)
    assert faults(run)["distance"] == "differs" and "multi" in read_as(run).values()


def test_a_box_may_be_one_or_blank():
    tables = [pd.read_csv(file(f"02_checkbox_minus_one_{side}")) for side in ("human", "panel")]
    run = simkit.evaluate(*(table.mask(table == -1) for table in tables))
    assert estimate(run) == estimate(pair("02_checkbox_minus_one"))


@pytest.mark.parametrize("labels", [None, ["Excellent", "Good", "Only fair", "Poor"], [*"WXYZ"]])
def test_labelled_codes_are_a_scale_in_their_order(labels):
    for side in ("human", "panel"):
        Path(f"{side}.sav").write_bytes(read_bytes(file(f"03_labelled_scale_{side}")))
        table, about = pyreadstat.read_sav(f"{side}.sav")
        labels = labels or list(about.variable_value_labels["TRUST_A"].values())
        named = {name: dict(enumerate(labels, 1)) for name in table}
        pyreadstat.write_sav(table, f"{side}.sav", variable_value_labels=named)
    run = simkit.evaluate("human.sav", "panel.sav")
    assert set(read_as(run, "options").values()) == {" < ".join(labels)}
    assert faults(run) == {"correlations": "weakened"}


def test_a_mistyped_year_sets_no_range_and_is_named():
    human, panel = (
        pd.read_csv(file(f"04_typo_{side}"))["year_joined"] for side in ("human", "panel")
    )
    run = pair("04_typo")
    assert estimate(run) == pytest.approx(wasserstein_distance(human[human > 19], panel) / 15)
    assert not faults(run) and "line 2 (19)" in read_as(run, "notes")["year_joined"]


def test_one_huge_answer_hides_no_fault():
    real, ours = RNG(0).integers(0, 21, 200), RNG(1).integers(15, 21, 200)
    run = simkit.evaluate(pd.DataFrame({"cups": [100_000, *real]}), pd.DataFrame({"cups": ours}))
    assert estimate(run) == pytest.approx(wasserstein_distance(real, ours) / 20)
    assert faults(run)["distance"] == "differs" and "100000" in read_as(run, "notes")["cups"]


def test_a_code_beside_other_missing_codes_is_one():
    run = pair("05_code_96")
    assert estimate(run) == pytest.approx(0.528, abs=5e-4)
    assert faults(run) == {"distance": "differs", "decisions": "differs"}


def test_a_list_is_a_share_for_each_box():
    run, human = pair("06_list"), pd.read_csv(file("06_list_human"))
    shares = run.table("shares").query("predictor == 'human' and option == 'ticked'")
    assert dict(shares[["question", "share"]].values) == pytest.approx(
        {
            f"{name}_{box}": human[name].str.contains(box).fillna(False).mean()
            for name in human
            for box in ("Bike", "Bus", "Tram")
        }
    )
    assert not faults(run)


@pytest.mark.parametrize("name", ["RespId", "QKEY", "Identifier", "record_number"])
@pytest.mark.parametrize("scrambled", [False, True])
def test_an_id_is_no_question(name, scrambled):
    tables = [pd.read_csv(file(f"07_row_number_{side}")) for side in ("human", "panel")]
    for table in tables if scrambled else ():
        table["RespId"] = RNG(0).choice(10**6, len(table), replace=False)
    run = simkit.evaluate(*(table.rename(columns={"RespId": name}) for table in tables))
    assert [*read_as(run)] == ["taste", "price"] and name in set(run.table("left_out")["name"])


def test_a_code_beside_words_is_no_answer():
    run = pair("08_minus_99")
    assert read_as(run, "options") == {"Q1": " < ".join(AGREE)} and not faults(run)


def test_tabs_win_over_commas_in_cells():
    assert read_as(pair("09_tabs"))["Overall, how was the talk?"] == "scale"


def test_a_repeated_heading_is_harmless():
    assert [*pair("10_repeated", questions=["Soup", "Bread"]).scores["case"]] == ["Soup", "Bread"]


def test_anchors_are_points_of_their_scale():
    options = read_as(pair("11_anchors"), "options")["clarity"]
    assert options == "1 (not at all) < 2 < 3 < 4 < 5 < (very much) 6"


@pytest.mark.parametrize("word", ["CONSENT_REVOKED", "withheld by the lab"])
def test_words_in_a_numeric_profile_are_blanks(word):
    human = pd.read_csv(file("12_revoked_human")).replace("CONSENT_REVOKED", word)
    run = simkit.evaluate(human, file("12_revoked_panel"), id="pid", profile=["Age"])
    assert run.study.survey.profile["age"].isna().sum() == 3
    assert run.contrasts.set_index("baseline").loc["demographics", "verdict"] != "better"


def test_a_profile_of_numbers_alone_gives_a_verdict():
    run = pair("18_numeric_profile", id="pid", profile=["Age"])
    assert set(run.contrasts.dropna(subset="p")["baseline"]) == {"commonest", "demographics"}


def test_edsl_results_are_a_panel_for_each_model():
    assert [*pair("16_edsl").scores["case"]] == ["taste", "price"]
    one = pd.read_csv(file("16_edsl_panel"))
    every = pd.concat(
        one.assign(**{"model.model": model, "iteration.iteration": repeat})
        for model in "ab"
        for repeat in range(3)
    )
    run = simkit.evaluate(file("16_edsl_human"), every)
    assert run.table("questions")[["n a", "n b"]].eq(40).all(axis=None)


@pytest.mark.parametrize("name", ["How often do you use the bus?", "party_id", "status"])
def test_a_question_is_not_dropped_for_its_name(name):
    human, panel = (survey(80, seed).rename(columns={"q0": name}) for seed in (0, 1))
    assert name in set(simkit.evaluate(human, panel).scores["case"])


@pytest.mark.parametrize(
    ("code", "label"),
    [
        (-9, "-9. Refused"),
        (998, "998. Don't know"),
        (6, "SKIPPED ON WEB"),
        (6, "DK/Ref"),
        (0, "IAP"),
    ],
)
def test_a_label_for_no_answer_is_none_in_any_format(code, label):
    labels = dict(enumerate(AGREE, 1)) | {code: label}
    human, panel = (survey(100, seed)[["q0"]] for seed in (0, 1))
    clean = estimate(simkit.evaluate(human[20:], panel))
    human.loc[:19, "q0"] = code
    pyreadstat.write_sav(human, "h.sav", variable_value_labels={"q0": labels})
    human.to_stata("h.dta", write_index=False, value_labels={"q0": labels})
    human.replace(labels).to_csv("h.csv", index=False)
    for name in ("h.sav", "h.dta", "h.csv"):
        assert estimate(simkit.evaluate(name, panel.replace(labels))) == pytest.approx(clean)


def test_a_code_that_only_people_gave_is_asked_about():
    human, panel = (pd.DataFrame(RNG(n).integers(1, 8, (400, 2)), columns=[*"ab"]) for n in (0, 1))
    human.loc[:59, "a"] = 8
    run = simkit.evaluate(human, panel)
    assert set(run.scores["case"]) == {"b"} and not faults(run)
    assert run.table("ranking")["standing"].item() == "doubt" and "`missing`" in run.overview.answer
    assert not faults(simkit.evaluate(human, panel, missing=[8]))
    assert faults(simkit.evaluate(human, panel, scales={"a": [*range(1, 9)]}))["distance"]
    assert faults(simkit.evaluate(human, panel.assign(a=4)))["distance"]  # on either reading
    alone = simkit.evaluate(human[["a"]], panel, output_dir="out")
    assert alone.summary.empty and simkit.load_run("out").table("ranking").size


def test_no_answer_is_clipped_or_rounded():
    real, ours = RNG(0).integers(3, 6, 600), RNG(1).integers(3, 6, 600)
    for made in (np.where(np.arange(600) < 180, 1, ours), ours - RNG(2).random(600) / 2):
        run = simkit.evaluate(pd.DataFrame({"a": real}), pd.DataFrame({"a": made}))
        assert estimate(run, "sd_ratio") == pytest.approx(made.std() / real.std())
        assert estimate(run) == pytest.approx(wasserstein_distance(real, made) / 2)
        assert (faults(run).get("sd_ratio") == "inflated") == (made.min() == 1)


def test_weights_that_are_not_used_are_a_caution():
    human, panel = survey(80).assign(weight=RNG(0).gamma(2, size=80)), survey(80, 1)
    assert "weight" not in str(simkit.evaluate(human.drop(columns="weight"), panel).cautions)
    for more in ({}, {"weight": "weight"}):
        run = simkit.evaluate(human, panel, **more)
        assert "weight" in run.cautions[0] and not faults(run)


@pytest.mark.parametrize("kind", ["xlsx", "json", "jsonl", "columns.json", "zsav", "por"])
def test_other_formats_give_the_same_figures(kind):
    human, panel, name = survey(60, questions=2), survey(60, 1, questions=2), f"human.{kind}"
    if kind == "xlsx":
        with pd.ExcelWriter(name) as book:
            pd.DataFrame({"About": ["A survey"], "Year": [2025]}).to_excel(book, sheet_name="Notes")
            human.to_excel(book, sheet_name="Data", index=False)
    elif "json" in kind:
        orient = "columns" if "columns" in kind else "records"
        human.to_json(name, orient=orient, lines=kind == "jsonl")
    else:
        write = pyreadstat.write_por if kind == "por" else pyreadstat.write_sav
        write(human, name, **({"compress": True} if kind == "zsav" else {}))
    assert estimate(simkit.evaluate(name, panel)) == estimate(simkit.evaluate(human, panel))


def test_json_that_is_no_table_is_named():
    Path("human.json").write_text(json.dumps({"a": 1}))
    with pytest.raises(InputError, match=r"human\.json: not a table"):
        simkit.evaluate("human.json", survey(20))


def test_a_sample_size_is_the_base():
    first = read_polls(file("13_sample_size"))[0][0]
    assert (first.n, first.truth) == (965, pytest.approx({"No": 0.51, "Unsure": 0.08, "Yes": 0.41}))


@pytest.mark.parametrize(
    ("name", "value"), [("year", 2020), ("wave", 2), ("moe", 3), ("Polled", 900)]
)
def test_a_column_that_is_no_option_is_named(name, value):
    table = pd.read_csv(file("13_sample_size")).drop(columns="SampleSize").assign(**{name: value})
    with pytest.raises(InputError, match=f"cases: {name}: "):
        read_polls(Frame(table, "cases"))


@pytest.mark.parametrize("base", [True, False])
def test_a_crosstab_has_an_item_for_each_group(base):
    lines = read_text(file("15_crosstab")).splitlines()
    Path("tabs.csv").write_text("\n".join(lines if base else lines[:-1]))
    polls = read_polls(Path("tabs.csv"))[0]
    assert {p.stimulus.group: p.truth["Yes"] for p in polls} == pytest.approx(
        {"": 0.55, "Under 40": 0.61, "40 and up": 0.5}
    )
    items = simkit.run("polls", cases="tabs.csv", predictors=["uniform"], baseline="uniform").table(
        "cases"
    )
    assert items["n"].dropna().tolist() == [400, 180, 220] * base
    assert items["floor"].notna().all() == base and main(["check", "tabs.csv"]) == 0


def test_whole_percentages_are_shares_with_no_base():
    table = pd.DataFrame({"question": [*"abc"], "Yes": [70, 45, 50], "No": [30, 54, 44]})
    polls = read_polls(Frame(table, "cases"))[0]
    assert [p.truth["Yes"] for p in polls] == pytest.approx([0.7, 45 / 99, 50 / 94])
    assert np.isnan([p.n for p in polls]).all()


def test_a_polis_statement_needs_more_than_its_authors_vote():
    rows = [f"{n},1,0,Idea {n}" for n in range(30)] + ["30,20,30,Seen by many"]
    name = "2025-01-02-0304-7abc-{}.csv"
    Path(name.format("comments")).write_text(
        "\n".join(["comment-id,agrees,disagrees,comment-body", *rows])
    )
    Path(name.format("summary")).write_text("topic,Buses\nvoters,60\n")
    terms = {"cases": name.format("comments"), "predictors": ["uniform"], "baseline": "uniform"}
    run = simkit.run("polls", **terms)
    assert run.table("cases")[["context", "n"]].values.tolist() == [["Buses", 50]]
    assert any(line.startswith("30 ") for line in run.cautions)
    assert len(simkit.run("polls", min_votes=1, **terms).table("cases")) == 31


def test_polls_people_and_evaluate_put_a_scale_in_one_order():
    mixed = sorted(AGREE)
    poll = pd.DataFrame({"question": "Tea?", "option": mixed, "count": 30})
    asked = read_polls(Frame(poll, "cases"))[0][0].stimulus
    assert (list(asked.options), asked.ordered) == (AGREE, True)
    assert not read_polls(Frame(poll.assign(ordered=False), "cases"))[0][0].stimulus.ordered
    rows = pd.DataFrame(
        {"question": "Tea?", "answer": [*mixed, "Don't know", "-99"] * 6, "age": 30}
    )
    (task,) = tasks_in(Frame(rows, "cases"))
    assert (list(task.options), task.ordered, len(task.people)) == (AGREE, True, 30)
    assert simkit.Questionnaire.infer(rows[["answer"]]).questions[0].options == AGREE


def test_a_polls_serial_dates_are_read_and_a_blank_column_is_named():
    table = pd.DataFrame({"question": [*"ab"], "yes": 120, "no": 60, "date": [45720, 45721]})
    assert str(read_polls(Frame(table, "cases"))[0][0].date) == "2025-03-04"
    with pytest.raises(InputError, match="question: missing"):
        read_polls(Frame(table.assign(question=None), "cases"))


def test_rows_of_totals_are_no_experiment():
    tests = read_tests(file("14_ad_totals"))[0]
    assert [test.id for test in tests] == [f"Trail {n}" for n in range(5)]
    assert sorted(tests[0].values) == pytest.approx([61 / 2050, 40 / 940])


def test_growthbook_gives_one_experiment():
    (test,) = read_tests(file("17_growthbook"))[0]
    control = test.truth["Control"]
    assert (control.value, control.se) == pytest.approx((2.03, 6.1 / 4000**0.5))


def test_one_accent_is_read_as_windows_1252():
    assert set(read_scores(file("20_windows_1252"))["predictor"]) == {"base", "modèle"}
