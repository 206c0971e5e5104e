"""Crowds made elsewhere, and the audit of the readers and judges."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from support.inputs import ROOT
from support.pipeline import codes
from support.scripted import ScriptedBackend, answer, offered_labels

import simkit
from simkit.errors import InputError
from simkit.llm import Model, Reply
from simkit.studies.reactions.data.predictions import SIDES
from simkit.studies.reactions.predictors import crowd
from simkit.studies.reactions.reader_control import AGAINST, IN_FAVOUR

AUDIT = pd.read_csv(ROOT / "cases/audit/comments.csv")
PAIRS = pd.read_csv(ROOT / "cases/audit/pairs.csv")
PLAIN = dict.fromkeys([*IN_FAVOUR, "Good."], "for") | dict.fromkeys([*AGAINST, "Bad."], "against")
KNOWN = PLAIN | dict(zip(AUDIT["comment"], AUDIT["stance"], strict=True))
TRUTHS = ["positive", "negative"] * 15
CASES = pd.DataFrame({"id": [f"c{i}" for i in range(30)], "sentiment": TRUTHS}).eval(
    "stimulus = id"
)


@pytest.fixture
def reader(monkeypatch):
    """`reader(sides)` has the classifier know those comments, and call any other neutral."""

    def use(sides):
        def classify(texts):
            read = (SIDES[sides.get(text, "neutral")] for text in texts)
            return [{side: float(side == each) for side in SIDES.values()} for each in read]

        monkeypatch.setattr(crowd, "classify", classify)

    use(PLAIN)
    return use


def crowds(right):
    """Four comments and votes on each case, which are all right or all wrong."""
    pleased = (CASES["sentiment"] == "positive") == right
    rows = {"case": CASES["id"], "comment": pleased.map({True: "Good.", False: "Bad."})}
    return pd.concat([pd.DataFrame(rows).assign(vote=vote) for vote in ("UP", "", "-1", "upvote")])


def study(predictions, **more):
    terms = {"cases": CASES, "predictors": ["dumb"], "baseline": "dumb", "judge": "embedding"}
    return simkit.run("reactions", predictions=predictions, **terms | more)


def test_a_table_of_comments_is_read_as_our_own_crowds_are(reader):
    run = study({"theirs": crowds(True)})
    made = run.predictions.query("predictor == 'theirs'")["prediction"].iloc[0]
    ours = crowd.from_counts([4, 0, 0])
    assert (made["sentiment"], made["support"]) == (pytest.approx(ours.sentiment), ours.support)
    assert made["magnitude"] == (1 + (2 - 1) / 4) / 2 and not made.get("objections")
    comments = run.table("comments")
    assert len(comments) == 120 and list(comments["stance"]) == list(comments["comment"].map(PLAIN))
    again = simkit.rescore(run.save("out"), cases=CASES)
    assert again.overview == run.overview and len(again.table("comments")) == 120


def test_a_named_model_lists_their_objections_and_no_votes_give_no_magnitude(reader, model):
    run = study({"theirs": crowds(True).drop(columns="vote")}, model=model, reader="classifier")
    made = run.predictions.query("predictor == 'theirs'")["prediction"].iloc[0]
    assert made["objections"] and made.get("magnitude") is None


def test_a_cap_reached_in_reading_them_leaves_whole_cases(reader, model):
    theirs = crowds(True).assign(comment=lambda rows: rows["comment"] + " " + rows["case"])
    run = study({"theirs": theirs}, model=model, reader="classifier", token_cap=1000)
    assert "stopped" in codes(run) and run.failures.empty
    (size,) = set(run.predictions.groupby("predictor")["case"].nunique())
    assert 3 < size < 30 and run.manifest["calls"] == len(model.backend.requests)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c99,Good.,up", r"line 3: case: 'c99' is not among"),
        ("c1,Good.,maybe", "line 3: vote: found"),
    ],
)
def test_a_bad_row_is_named(row, message):
    Path("crowd.csv").write_text(f"case,comment,vote\nc0,Good.,up\n{row}\n")
    with pytest.raises(InputError, match=message):
        study("crowd.csv")


@pytest.mark.parametrize("baseline", ["guess", "wrong"])
def test_a_crowd_is_called_worse_only_under_a_good_reader(reader, baseline):
    guess = pd.DataFrame({"case": CASES["id"], "positive": 0.5, "negative": 0.4, "mixed": 0.1})
    given = {"guess": guess, "wrong": crowds(False)}
    for sides, withheld in [(PLAIN, "weak_reader"), (KNOWN, "")]:
        reader(sides)
        run = study(given, predictors=[], baseline=baseline)
        row = run.contrasts.set_index("metric").loc["sentiment_brier"]
        assert row["p_adjusted"] < 0.001 and row["withheld"] == withheld
        assert run.manifest["reader_audit"]["kappa"] == float(sides is KNOWN)


def test_a_poor_reader_takes_no_win_from_a_crowd(reader):
    verdicts = study({"right": crowds(True)}).contrasts.set_index("metric")["verdict"]
    assert verdicts["sentiment_brier"] == "better"


def knowing(request):
    """Right on every comment and pair of the audit."""
    if not request.logprobs:
        return answer(request)
    right = [SIDES[side] for text, side in KNOWN.items() if f'"{text}"' in request.prompt]
    for pair in PAIRS.itertuples():
        right += ["yes" if pair.match else "no"] * (f'"{pair.predicted}"' in request.prompt)
    if not right:
        return answer(request)
    labels = offered_labels(request.prompt)
    return Reply(right[0], logprobs=[(label, 0 if label == right[0] else -9) for label in labels])


@pytest.mark.parametrize(
    ("script", "chosen"), [(knowing, ("own", "llm")), (answer, ("classifier", "nli"))]
)
def test_the_runs_model_reads_and_judges_where_it_passes_the_audit(reader, script, chosen):
    cases, model = CASES[:2].assign(objections="It is dear."), Model(ScriptedBackend(script))
    terms = {"predictors": ["mini_swarm"], "baseline": "mini_swarm", "agents": 2}
    run = simkit.run("reactions", cases=cases, model=model, **terms)
    parameters = run.manifest["parameters"]
    assert (parameters["reader"], parameters["judge"]) == chosen
    assert len(run.table("comments")) == 4
    read = sum(
        f'"{text}"' in str(model.backend.requests)
        for text in AUDIT["comment"][15:]
        if "'" not in text
    )
    assert (read > 0) == (script is knowing)  # a hopeless model is asked no more


def test_the_audit_is_of_development_cases_alone():
    cases = {case.id: case for case in simkit.load_cases(ROOT / "cases/dev")}
    assert set(AUDIT["case"]) <= set(cases) and set(AUDIT["stance"]) == set(SIDES)
    assert all(row.true in cases[row.case].truth.objections for row in PAIRS.itertuples())


@pytest.mark.slow
def test_a_large_models_crowds_are_scored_in_one_call_and_the_reader_is_found_wanting():
    file = ROOT / "cases/simulated/crowds.csv.gz"
    terms = {"predictors": [], "baseline": "alone", "n_cases": 20, "judge": "embedding"}
    run = simkit.run("reactions", predictions=file, **terms)
    comments = run.table("comments").merge(pd.read_csv(file), on=["predictor", "case", "comment"])
    kappa = cohen_kappa_score(comments["stance_x"], comments["stance_y"])
    assert len(comments) == 160 and kappa < 0.5 and "reader_audit" in codes(run)
    assert f"κ = {kappa:.2f}" in run.save("out").joinpath("report.html").read_text()
