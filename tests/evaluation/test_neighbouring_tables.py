"""Columns that could be taken for something else, and overrides that must take effect."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.panels import faults

import simkit
from simkit.errors import InputError
from simkit.io.frames import Frame
from simkit.studies.experiments.data import read_tests
from simkit.studies.polls.data import read_polls

PEOPLE = 200


def drawn(values, seed=0, p=None):
    return np.array(values, object)[np.random.default_rng(seed).choice(len(values), PEOPLE, p=p)]


def table(columns, seed):
    return pd.DataFrame({"sound": drawn(range(1, 6), 90 + seed), **columns})


def evaluated(real, ours, **more):
    return simkit.evaluate(table(real, 0), table(ours, 1), **more)


def grid(values, p, seed=0):
    return {f"t_{part}": drawn(values, seed + n, p) for n, part in enumerate("xyz")}


def declared(kind, **fields):
    return {"questionnaire": [{"id": "x", "type": kind, **fields}]}


@pytest.mark.parametrize(
    ("real", "ours", "more"),
    [
        ({"price_paid": drawn(range(10, 200))}, {"price_paid": drawn(range(200, 400))}, {}),
        ({"miles_number": np.arange(PEOPLE) * 50}, {"miles_number": np.arange(PEOPLE) * 9}, {}),
        ({"x": np.arange(PEOPLE) * 3000 + 150_000}, {"x": 800_000}, {}),
        ({"WHAT_DO_YOU_THINK": drawn([1, 2, 3])}, {"WHAT_DO_YOU_THINK": 3}, {}),
        ({"x": drawn([19, 29, 49, 99])}, {"x": drawn([19, 29, 49])}, {}),
        ({"x": drawn([1, 2, 3, 99])}, {"x": drawn([1, 2, 3])}, {"scales": {"x": [1, 2, 3, 99]}}),
        (
            {"x": drawn(["Own", "Rent", "Don't know"])},
            {"x": drawn(["Own", "Rent"])},
            {"scales": {"x": ["Own", "Rent", "Don't know"]}, "types": {"x": "choice"}},
        ),
        (grid([-1, 0, 1], [0.6, 0.1, 0.3]), grid([-1, 0, 1], [0, 0.25, 0.75]), {}),
        (grid([1, None, 99], [0.2, 0.7, 0.1]), grid([1], [1]), {}),
        (
            grid([1, None], [0.2, 0.8]),
            grid([1], [1]),
            {"questionnaire": [{"id": "t", "type": "multi"}]},
        ),
        ({"x": drawn([10, 20, 30, 40])}, {"x": 10}, declared("scale", range=[10, 40])),
        ({"x": drawn([10, 20, 30, 40])}, {"x": 10}, declared("choice", range=[10, 40])),
        ({"x": drawn([1, 2, 3, 4])}, {"x": 1}, declared("number", options=[1, 2, 3, 4])),
        (
            {"x": [5000, *drawn(range(18, 60))[1:]]},
            {"x": drawn(range(40, 60))},
            declared("number", range=[18, 5000]) | {"missing": [5000]},
        ),
        (
            {"is_female": drawn([0, 1]), "is_buyer": drawn([0, 1], 1, [0.7, 0.3])},
            {"is_female": drawn([0, 1], 2), "is_buyer": drawn([0, 1], 3, [0.3, 0.7])},
            {"groups": "is_female"},
        ),
    ],
)
def test_a_broken_question_differs(real, ours, more):
    assert faults(evaluated(real, ours, **more))["distance"] == "differs"


@pytest.mark.parametrize(
    ("real", "ours"),
    [
        (drawn(["Agree", None]), drawn(["Disagree", None], 1)),
        (drawn([5, None]), drawn([1, None], 1)),
        (
            [f"own word {n}" if n % 5 == 0 else "AB"[n % 2] for n in range(PEOPLE)],
            ["I cannot answer" if n % 5 == 0 else "AB"[n % 2] for n in range(PEOPLE)],
        ),
    ],
)
def test_an_answer_that_nobody_gave_counts_against_a_panel(real, ours):
    assert faults(evaluated({"x": real}, {"x": ours}))["coverage"] == "incomplete"


@pytest.mark.parametrize(
    ("real", "ours", "more"),
    [
        (
            {"x": [1980, 1991, 2001, 1975, *drawn(range(18, 70))[4:]]},
            {"x": drawn(range(18, 70), 1)},
            {},
        ),
        ({"x": drawn([True, False])}, {"x": drawn([0, 1], 1)}, {}),
        ({"x": drawn(np.arange(1, 50) / 1e7)}, {"x": drawn(np.arange(1, 50) / 1e7, 1)}, {}),
        ({"x": drawn([1, 2, 3, 98])}, {"x": drawn([1, 2, 3, "Don't know"], 1)}, {}),
        (grid([0, 1], None), {"t_y": drawn([0, 1], 7)}, {"questions": "t_y"}),
        (grid(["Agree", None], None), grid(["Agree", None], None, 5), {}),
        (grid([3, None], None), grid([3, None], None, 5), {}),
    ],
)
def test_a_faithful_panel_is_not_blamed(real, ours, more):
    assert evaluated(real, ours, **more).table("ranking")["standing"].item() == "no fault"


@pytest.mark.parametrize(
    ("cells", "kind", "options"),
    [
        (pd.Categorical(drawn([*"BSG"]), [*"BSG"], ordered=True), "scale", [*"BSG"]),
        (pd.Series([("Bus", "Tram"), ("Bus",), {"Tram"}] * 20), "multi", ["Bus", "Tram"]),
        (drawn(["A > B > C", "B > A > C", "C > B > A"]), "rank", [*"ABC"]),
        (drawn(["0 to 4", "-5 to 0", "-10 to -5"]), "scale", ["-10 to -5", "-5 to 0", "0 to 4"]),
    ],
)
def test_cells_of_other_kinds_are_read(cells, kind, options):
    (question,) = simkit.Questionnaire.infer(pd.DataFrame({"x": cells})).questions
    assert (question.type, question.options) == (kind, options)


def test_only_a_question_that_may_be_one_has_a_net_promoter_score():
    real = {name: drawn(range(11)) for name in ("children", "recommend")}
    run = evaluated(real, real, scales={"recommend": [*range(11)]})
    assert list(run.table("by_question").query("metric == 'nps'")["question"]) == ["recommend"]


def test_real_rows_with_their_blanks_filled_in_are_a_leak():
    rng = np.random.default_rng(0)
    whole, filler = (pd.DataFrame(rng.integers(1, 6, (300, 20))).add_prefix("q") for _ in "ab")
    human = whole.mask(rng.random(whole.shape) < 0.2)
    run = simkit.evaluate(human, {"copy": human.fillna(filler)[::-1], "fresh": filler})
    assert faults(run, "copy")["copy"] == "suspected" and not faults(run, "fresh")


def test_weights_that_are_all_zero_are_refused():
    with pytest.raises(InputError, match="w: all are 0"):
        evaluated({"w": 0}, {}, weight="w")


def test_a_crosstabs_bases_and_letters_are_no_shares():
    rows = [",Total,All other races", 'Unweighted N,"(1,000)",(480)', "One?,,", "Yes,60% B,55%"]
    rows += ["N/A,40%,45%", "Two?,,", "Base model,30%,20%", "Sport,70%,80%", "Base,900,400"]
    Path("tabs.csv").write_text("\n".join(rows))
    found = [(p.id, p.n, max(p.truth.values())) for p in read_polls(Path("tabs.csv"))[0]]
    assert found == [
        ("One?", 1000, 0.6),
        ("One? | All other races", 480, 0.55),
        ("Two?", 900, 0.7),
        ("Two? | All other races", 400, 0.8),
    ]


def test_an_unknown_name_for_the_base_is_refused_in_a_short_table():
    polls = pd.DataFrame({"question": [*"ab"], "Yes": 60, "No": 40, "Interviews": 1000})
    with pytest.raises(InputError, match="Interviews: "):
        read_polls(Frame(polls, "cases"))


def test_subtotals_are_no_arms_and_an_arm_may_say_total():
    arms = {"arm": ["A", "B", "Subtotal", "Total: all ads"], "text": ["Total", "Sale", "", ""]}
    rows = pd.DataFrame(arms).assign(test="t", clicks=5, impressions=100)
    assert read_tests(Frame(rows, "cases"))[0][0].stimulus.arms == {"A": "Total", "B": "Sale"}
