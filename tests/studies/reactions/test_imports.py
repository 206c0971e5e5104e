"""From an export to cases, and from a reviewed sample to trust in the rest."""

import json
from pathlib import Path

import pytest

import simkit
from simkit import Case, load_cases
from simkit.commands.cli import main
from simkit.errors import InputError, ModelUnavailable
from simkit.llm import Reply
from simkit.studies.reactions.imports import expected_counts, import_cases
from simkit.studies.reactions.labels import correct_case, label_agreement, trust_notes
from simkit.studies.reactions.predictors import stance

PRAISE, BLAME = "Thank you, this is wonderful work.", "This is terrible and far too expensive."


def export(*replies, name="export.jsonl", title="Kettle"):
    """A thread for each list of top-level comments, with remarks that must not be counted."""
    rows = []
    for number, texts in enumerate(replies):
        comments = [{"id": i, "text": text} for i, text in enumerate(texts)]
        comments += [{"id": "own", "author": "op", "text": PRAISE}]
        comments += [{"id": "deep", "parent": "own", "text": BLAME}]
        post = {"title": f"{title} {number}", "text": f"{title} boils.\n\nEdit: ouch!"}
        rows.append({"id": f"p/{number}", **post, "score": 10 + number, "comments": comments})
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


@pytest.fixture
def reader(monkeypatch):
    """A reader that knows the two comments, so that no encoder need be loaded."""
    sides = {PRAISE: (1, 0, 0), BLAME: (0, 1, 0)}
    read = {text: dict(zip(stance.STANCES, odds, strict=True)) for text, odds in sides.items()}
    monkeypatch.setattr(stance, "classify", lambda comments: [read[text] for text in comments])


def test_one_command_turns_an_export_into_cases(reader, server, capsys):
    file = export([PRAISE] * 4, [BLAME] * 3, [])
    assert main(["case", "import", file, "--model", "ollama/tiny", "--out", "mine"]) == 0
    assert "3 cases, of which 1 have model-labelled objections" in capsys.readouterr().out
    liked, disliked, ignored = sorted(load_cases("mine"), key=lambda case: case.id)
    assert (liked.truth.sentiment, liked.truth.objections) == ("positive", None)
    assert (disliked.truth.sentiment, disliked.truth.magnitude) == ("negative", 11)
    assert sum(disliked.truth.stances.model_dump().values()) == 3
    assert disliked.truth.objections and "objections by ollama/tiny" in disliked.labelled_by
    assert (ignored.labelled_by, ignored.truth.sentiment) == ("measured", None)
    assert liked.stimulus == "Kettle boils."
    assert main(["check", "mine"]) == 0


def test_counts_keep_their_total():
    read = [{"supportive": 0.5, "critical": 0.3, "neutral": 0.2}] * 3
    assert list(expected_counts(read).model_dump().values()) == [1, 1, 1]


def test_an_import_resumes_and_keeps_corrections(reader, model):
    file, script = export(*[[BLAME]] * 4), model.backend.script

    def runs_out(request):
        if len(model.backend.requests) > 1:
            raise ModelUnavailable("No credit is left.")
        return script(request)

    model.backend.script = runs_out
    with pytest.raises(ModelUnavailable):
        import_cases(file, "mine", model, n_cases=3)
    assert [bool(case.truth.objections) for case in load_cases("mine")] == [True, False, False]
    made = import_cases(file, "mine", None, n_cases=3)
    name = list(made.cases)[1]
    corrected = correct_case(made.files[name], made.cases[name], {"sentiment": "mixed"}, "Ann", "")
    model.backend.script, model.backend.requests = script, []
    assert import_cases(file, "mine", model).cases[name] == corrected
    assert [bool(c.truth.objections) for c in load_cases("mine")] == [True, False, True, True]
    assert len(model.backend.requests) == 2
    with pytest.raises(InputError, match="also the id of another post"):
        import_cases(export([BLAME], title="Toaster"), "mine", None)


def test_a_failed_draft_is_named_and_keeps_its_stances(reader, server, capsys):
    server.script = lambda request: Reply("I cannot say.")
    assert main(["case", "import", export([BLAME]), "--model", "ollama/tiny"]) == 1
    assert "no objections for 1 cases. The first is p/0" in capsys.readouterr().err
    assert load_cases("drafts")[0].truth.stances.against == 1


def test_threads_that_give_no_case_are_counted(reader):
    comment = {"id": 1, "text": BLAME}
    rows = [
        {"id": "good", "title": "A", "comments": [comment]},
        {"id": "headless", "comments": [comment]},
        {"id": "silent", "title": "A", "comments": []},
        {"id": "flat", "title": "A", "comments": [comment | {"parent": "gone"}]},
    ]
    Path("a.json").write_text(json.dumps(rows))
    made = import_cases("a.json", model=None)
    assert (list(made.cases), list(made.left_out.values())) == (["good"], [1, 1, 1])
    assert made.cases["good"].truth.magnitude is None
    Path("a.json").write_text(json.dumps(rows[1:2]))
    with pytest.raises(InputError, match="1 threads with no post"):
        import_cases("a.json", model=None)


def test_cases_are_imported_from_their_threads_and_compared(reader, monkeypatch, capsys):
    Path("data/threads").mkdir(parents=True)
    thread = {"id": "k", "platform": "reddit", "title": "A", "comments": [{"id": 1, "text": BLAME}]}
    Path("data/threads/reddit.jsonl.gz").write_text(json.dumps(thread))
    monkeypatch.setenv("SIMKIT_DATA", "data")
    Path("ours").mkdir()
    for name in ("reddit-k", "absent"):
        Path(f"ours/{name}.yaml").write_text(
            "stimulus: A\nreaction: {stances: {for: 1, against: 3}}"
        )
    assert main(["case", "import", "ours", "--model", "none"]) == 0
    said = capsys.readouterr().out
    assert "Left out: 1 cases" in said and "share in favour is 0.250" in said
    assert main(["case", "import", "ours", "--model", "none", "--out", "ours/new"]) == 1


def reviewed(number, was, now):
    correction = {"by": "Ann", "was": was}
    return Case(id=number, stimulus="A", reaction=now, labelled_by="model", correction=correction)


def test_agreement_is_that_of_the_first_labels_with_the_corrections():
    def truth(pro, *objections):
        return {"stances": {"for": pro, "against": 10 - pro}, "objections": objections}

    shares = [(9, 10), (8, 8), (5, 2), (1, 0)]
    cases = [reviewed(i, truth(a, "Dear."), truth(b, "Dear.")) for i, (a, b) in enumerate(shares)]
    cases[0] = reviewed(0, truth(9, "Dear."), truth(10, "Dear.", "Slow.", "Loud."))
    cases += [Case(id="rest", stimulus="A", reaction=truth(3), labelled_by="model")]
    table = label_agreement(cases).set_index("metric")
    assert table["estimate"].tolist() == pytest.approx([0.75, 0.5, 0.125, 1, 0.875])
    assert (table["n"] == 4).all() and table.at["sentiment_accuracy", "low"] < 0.5
    first, second = trust_notes([*cases, reviewed("lost", None, truth(3))])
    assert first.startswith("4 of 6 model-labelled cases") and "Review 20 or more" in first
    assert "such as lost" in second
    assert not trust_notes(cases[4:])


def test_the_agreement_command_needs_a_reviewed_case(reader, capsys):
    made = import_cases(export([PRAISE], [BLAME]), "mine", None)
    assert main(["case", "agreement", "mine"]) == 1
    assert "Review a random sample" in capsys.readouterr().err
    for name, case in made.cases.items():
        correct_case(made.files[name], case, {"stances": {"for": 1}}, "Ann", "")
    assert main(["case", "agreement", "mine"]) == 0
    assert "the same sentiment is 0.500" in capsys.readouterr().out


@pytest.mark.slow
def test_a_runs_report_says_how_far_the_labels_can_be_trusted(reader):
    made = simkit.import_cases(export([PRAISE], [BLAME], [BLAME]), "mine", None)
    for name in list(made.cases)[:2]:
        correct_case(made.files[name], made.cases[name], {"stances": {"for": 1}}, "Ann", "")
    run = simkit.run("reactions", cases="mine", predictors=["base_rate"], baseline="base_rate")
    assert "2 of 3 model-labelled cases were reviewed" in run._repr_html_()
