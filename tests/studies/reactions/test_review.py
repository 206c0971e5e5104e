from pathlib import Path

import pytest
from support.inputs import ROOT

from simkit import Reaction, load_cases
from simkit.errors import InputError
from simkit.io.cases import read_case
from simkit.studies.reactions.data.decisions import read_decisions, save_decisions
from simkit.studies.reactions.labels import correct_case

SHEET = """\
id,title,date,stimulus,for,against,neutral,objection 1,objection 2,magnitude,my notes
a,A tool,2025-07-31,"It is new, and free.",14,2,9,It is slow.,It is ugly.,1400.5,x
b,,,Another tool.,,,,,,3,
"""


def test_a_sheet_of_cases_reads_like_their_files():
    Path("cases.csv").write_text(SHEET)
    first, second = load_cases("cases.csv")
    assert (first.reaction.sentiment, first.reaction.polarization) == ("positive", 0.25)
    assert first.reaction.objections == ("It is slow.", "It is ugly.")
    assert (second.reaction.sentiment, second.reaction.magnitude) == (None, 3)
    head, *rows = SHEET.replace(",", ";").replace("new;", "new,").replace("0.5", "0,5").split("\n")
    saved = "\n".join(["My cases", "", head.upper(), *rows]).replace("2025-07-31", "31 July 2025")
    Path("cases.csv").write_text(saved, "utf-8-sig", newline="\r\n")
    assert load_cases("cases.csv") == [first, second]
    Path("cases.csv").write_text(SHEET.replace("b,,,", "a,,,"))
    with pytest.raises(InputError, match="line 3: id: 'a' is a duplicate"):
        load_cases("cases.csv")


def test_a_correction_keeps_the_first_labels_and_the_files_comments():
    (path := Path("case.yaml")).write_text((ROOT / "cases/case_01_template.yaml").read_text())
    first = read_case(path)
    second = correct_case(path, first, {"sentiment": "mixed"}, "Ann", "Sarcasm: really.")
    third = correct_case(path, second, {"sentiment": "negative"}, "Bo", "")
    assert read_case(path) == third
    assert (third.reaction.sentiment, third.correction.was) == ("negative", first.reaction)
    assert "# unique; defaults to the file name" in (saved := path.read_text())
    with pytest.raises(InputError, match="changed after you opened it"):
        correct_case(path, second, {"sentiment": "positive"}, "Ann", "")
    with pytest.raises(InputError, match="sentiment"):
        correct_case(path, third, {"sentiment": "cheerful"}, "Ann", "")
    assert path.read_text() == saved


def test_decisions_add_to_the_table_and_stay_text():
    (path := Path("pairs.csv")).write_text("case,predicted,true,match,note\na,x,y,no,keep me\n")
    save_decisions(path, decided := {("a", "=1+1", "y"): True, ("a", "x", "y"): True})
    assert read_decisions(path) == decided
    assert "keep me" in path.read_text() and ",'=1+1," in path.read_text()


def test_a_record_shows_in_a_notebook_as_text():
    shown = Reaction(sentiment="mixed", objections=["<script>x</script>"])._repr_html_()
    assert "<li>&lt;script&gt;x&lt;/script&gt;</li>" in shown
    assert "magnitude" not in shown


def test_a_case_pasted_from_a_web_page():
    Path("a.yaml").write_text("stimulus:\xa0A tool.\nreaction:\n\xa0\xa0sentiment:\xa0mixed\n")
    assert read_case(Path("a.yaml")).reaction.sentiment == "mixed"
