"""Polls and their predictions, as people save them."""

import io
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.inputs import ROOT

import simkit
from simkit.commands.cli import main
from simkit.errors import InputError
from simkit.io import datasets, polis
from simkit.io.frames import Frame
from simkit.studies.polls.data import read_polls

LONG = "question,option,count\nTea?,Yes,150\nTea?,No,50\nJam?,Yes,20\nJam?,No,60\n"
EXPORT = """\
timestamp,comment-id,author-id,agrees,disagrees,moderated,is-meta,comment-body
1,0,7,45,15,1,false,"More trees, please."
2,1,7,60,9,-1,false,Rejected.
3,2,8,70,3,1,true,I live here.
4,3,8,0,0,0,false,Not yet seen.
5,4,9,2,6,0,false,Fewer buses.
"""


def saved(text, name="polls.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, newline="")
    return Path(name)


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "\ufeffOur poll\r\n\r\n" + LONG.title().replace(",", ";").replace("\n", "\r\n"),
        "question,option,share,n\nTea?,No,.25,200\nJam?,Yes,.25,80\nTea?,Yes,.75,\nJam?,No,.75,\n",
        "question,option,share,N\nTea?,Yes,75%,200\nTea?,No,25%,200\nJam?,Yes,25,80\nJam?,No,75,80",
        LONG.replace("Jam?,Yes", "Jam?,YES").replace("Tea?,No", "TEA?\xa0,No"),
        "question,Yes,No\nTea?,1.5E+02,50\nJam?,2e1,60\n",
        "question,Yes,No,note\nTea?,150,50,hot\nJam?,20,60,\n",
        "question,Yes,No,Maybe,Total\nTea?,150,50,,200\nJam?,20,60,NA,80\n",
        "question;n;Yes;No\nTea?;200;0,75;0,25\nJam?;80;0,25;0,75\n",
        "question,n,Yes,No\nTea?,200,74.25,24.75\nJam?,80,25.25,75.75\n",  # 99 and 101
    ],
)
def test_every_layout_gives_the_same_polls(text):
    polls, dev = read_polls(saved(text))
    assert [(p.id, p.stimulus.options, p.n) for p in polls] == [
        ("Tea?", ("No", "Yes"), 200),
        ("Jam?", ("No", "Yes"), 80),
    ]
    assert ([p.truth["Yes"] for p in polls], dev) == (pytest.approx([0.75, 0.25]), [])


@given(st.lists(st.lists(st.integers(1, 5000), min_size=3, max_size=3), min_size=1, max_size=4))
def test_long_and_wide_agree(counts):
    wide = pd.DataFrame(counts, columns=["Too low", "About right", "18-24"])
    wide = wide.assign(n=wide.sum(axis=1), question=[f"Q{i}" for i in wide.index], ordered=True)
    long = wide.melt(["question", "n", "ordered"], var_name="option", value_name="count")
    ours, theirs = (read_polls(Frame(table, "cases"))[0] for table in (wide, long))
    assert ours == theirs
    for poll, row in zip(ours, counts, strict=True):
        assert poll.stimulus.options == ("Too low", "About right", "18-24")
        assert list(poll.truth.values()) == pytest.approx([count / sum(row) for count in row])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "question,Yes,No,n\nTea?,70,60,500",
            "line 2: n: found 500, and the options add up to 130",
        ),
        (LONG.replace("20", "-20"), "line 4: count: -20 is negative"),
        (LONG.replace("Jam?,No", "Jam?,YES"), "line 5: option: 'Yes' is repeated"),
        (LONG.replace("Jam?,No,60\n", ""), "line 4: option: the item has fewer than two"),
        (LONG + "Jam?,Total,80", "line 6: option: this row holds totals"),
        (LONG.replace("60", ""), "line 4: count: one is blank"),
        (LONG.replace("60", "many"), "line 5: count: 'many' is not a number"),
        (LONG.replace("Jam?", ""), "line 4: question: missing"),
        (LONG.replace("count", "counts"), "counts: unknown column. Did you mean 'count'"),
        (
            "question,option,share,n\nTea?,Yes,70,9\nTea?,No,20,9",
            "line 2: share: they add up to 90",
        ),
        ("question,option,count,split\nT,Yes,7,dev\nT,No,2,test", "line 2: split: it differs"),
        ("question,Yes,No,split\nTea?,7,2,later", "line 2: split: found 'later'"),
        ("id,question,Yes,No\n1,Tea?,7,2\n1,Jam?,3,4", "id: '1' names two questions"),
        ("question,answer\nTea?,Yes", "no column named 'option'"),
        ("question,option,count\n", "the table has a header and no rows"),
        (EXPORT.replace("45", "-45"), "line 2: a count of votes is negative"),
    ],
)
def test_a_bad_table_is_named(text, said, capsys):
    with pytest.raises(InputError, match=f"polls.csv: {re.escape(said)}"):
        read_polls(saved(text))
    assert main(["check", "polls.csv"]) == 1
    assert said in "".join(capsys.readouterr())


def entered(text, cases=LONG):
    terms = {"cases": saved(cases), "predictors": ["uniform"], "baseline": "uniform"}
    return simkit.run("polls", predictions=saved(text, "ours.csv"), **terms)


@pytest.mark.parametrize(
    "text",
    [
        "question,option,share\ntea?,yes,65\ntea?,no,35\n",
        "predictor,id,No,Yes\nours,Tea?,.35,.65\nours,Jam?,,\n",
    ],
)
def test_an_item_with_no_prediction_is_a_failure(text):
    run = entered(text)
    own = run.scores.query("predictor == 'ours'")
    assert own["value"].tolist() == pytest.approx([0.1, float("nan")], nan_ok=True)
    assert run.failures[["predictor", "case"]].to_numpy().tolist() == [["ours", "Jam?"]]
    assert "1 of 4 trials failed" in run.verdict


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("question,Yes,Never\nTea?,.5,.5", "option: found Yes, Never, and the item has No, Yes"),
        ("question,option,share\nTea?,Yes,1", "option: found Yes, and the item has No, Yes"),
        ("question,option,share\nTea?,Yes,.5\nTea?,No,.2", "share: they add up to 0.7"),
        ("question,Yes,No\nTea?,.5,.2\nJam?,.1,.1", "share: they add up to 0.7"),
        ("question,Yes,No\nTee?,.5,.5", "question: 'Tee?' fits no item. Did you mean 'tea?'"),
        ("question,group,Yes,No\nTea?,old,.5,.5", "group: 'old' fits no item"),
        ("question,Yes,No\nTea?,.5,.5\nTea?,.4,.6", "is repeated"),
    ],
)
def test_a_bad_prediction_is_named(text, said):
    with pytest.raises(InputError, match=f"ours.csv: line .*{re.escape(said)}"):
        entered(text)


def test_a_prediction_must_say_which_group_it_means():
    cases = "id,question,group,Yes,No\nq,Tea?,old,9,1\nq,Tea?,young,2,8\n"
    run = entered("id,group,Yes,No\nq,Young,30,70\nq,old,70,30\n", cases)
    own = run.scores.query("predictor == 'ours'").set_index("case")["value"]
    assert own.to_dict() == pytest.approx({"q | old": 0.2, "q | young": 0.1})
    with pytest.raises(InputError, match="fits several items"):
        entered("id,Yes,No\nq,30,70\n", cases)
    with pytest.raises(InputError, match=r"line 3: .* already has seed 0 for the case q \| old"):
        entered("id,question,group,Yes,No\nq,,old,30,70\n,Tea?,old,90,10\n", cases)


@pytest.mark.parametrize(
    "text",
    ["question,option,share\nTea?,Yes,.7\nTea?,No,.3", "question,Yes,No\nTea?,70,30\nJam?,45,54"],
)
def test_shares_without_a_base_are_not_taken_for_counts(text):
    polls, _ = read_polls(saved(text))
    assert polls[0].truth == pytest.approx({"Yes": 0.7, "No": 0.3})
    assert all(pd.isna(poll.n) for poll in polls)


def test_a_polis_export_is_read_as_it_is():
    saved('topic,"Our town, 2030"\nvoters,90\n', "export/summary.csv")
    polls, _ = read_polls(saved(EXPORT, "export/comments.csv"), min_votes=1)
    assert [(p.id, p.stimulus.text, p.truth["agree"], p.n) for p in polls] == [
        ("0", "More trees, please.", 0.75, 60),
        ("4", "Fewer buses.", 0.25, 8),
    ]
    assert polls[0].stimulus.context == "Our town, 2030"
    assert polis.left_out(Path("export/comments.csv")) == len(pd.read_csv(io.StringIO(EXPORT))) - 1
    framed, _ = read_polls(Frame(pd.read_csv(io.StringIO(EXPORT)), "cases"), min_votes=1)
    assert [poll.truth for poll in framed] == [poll.truth for poll in polls]


def test_fetch_builds_the_dataset(tmp_path, monkeypatch):
    shipped = pd.read_csv(ROOT / "cases/polls/polis.csv").drop_duplicates("id")
    name, number = shipped.query("split == 'dev'")["id"].iloc[0].split(":")
    for conversation in shipped["cluster"].unique():
        saved(EXPORT.replace("1,0,7", f"1,{number},7"), f"host/a/b/{conversation}/comments.csv")
        saved("topic,Trees\n", f"host/a/b/{conversation}/summary.csv")
    script = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a"
    script += " && git rev-parse HEAD"
    commit = subprocess.check_output(script, shell=True, cwd="host/a/b", text=True).strip()
    source = replace(datasets.DATASETS["polis"], repository="a/b", commit=commit)
    monkeypatch.setitem(datasets.DATASETS, "polis", source)
    monkeypatch.setenv("SIMKIT_GIT_HOST", (tmp_path / "host").as_uri())
    assert main(["fetch", "polis"]) == 0
    test, (dev,) = read_polls(datasets.locate("polis"))
    assert (len(test), dev.id, dev.cluster, dev.n) == (9, f"{name}:{number}", name, 60)


def test_the_shipped_cases_have_the_originals_votes(data):
    ours, theirs = read_polls(ROOT / "cases/polls/polis.csv"), read_polls(datasets.locate("polis"))
    assert list(map(len, ours)) == [240, 80]
    for paraphrases, originals in zip(ours, theirs, strict=True):
        for our, their in zip(paraphrases, originals, strict=False):
            assert (our.id, our.truth, our.n) == (their.id, their.truth, their.n)
            assert our.stimulus.text != their.stimulus.text
