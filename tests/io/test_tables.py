import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simkit.errors import InputError
from simkit.io.frames import Frame
from simkit.io.tables import read_scores, read_table, write_table
from simkit.io.values import numbers

CLEAN = "case,predictor,metric,value\na,one,mae,0.25\nb,one,mae,1234.5\nc,one,mae,\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        (
            "sep=;\n" + CLEAN.replace(",", ";").replace("1234.5", "1.234,5").replace("0.", "0,")
        ).encode(),
        CLEAN.replace("1234.5", '"1,234.5"').replace("0.25", "25%").encode(),
        CLEAN.replace("case,predictor", "Case , PREDICTOR").encode(),
        ("Scores, by case\n\n" + CLEAN.replace("\n", "\n,,,\n")).encode(),
        CLEAN.replace("\n", ",,\n").encode(),
        CLEAN.replace("mae,\n", "mae,N/A\n").encode(),
    ],
)
def test_a_table_as_people_save_it(tmp_path, saved):
    (tmp_path / "s.csv").write_bytes(saved)
    scores = read_scores(tmp_path / "s.csv")
    assert list(scores.columns) == ["case", "predictor", "metric", "value"]
    assert scores["case"].tolist() == ["a", "b", "c"]
    assert scores["value"].fillna(-1).tolist() == [0.25, 1234.5, -1]


def test_a_workbook(tmp_path):
    table = pd.DataFrame({"Case": [1], "predictor": ["x"], "metric": ["mae"], "value": [0.5]})
    table.to_excel(tmp_path / "s.xlsx", index=False, startrow=2)
    assert read_scores(tmp_path / "s.xlsx").to_numpy().tolist() == [["1", "x", "mae", 0.5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("case,model,metric,value\na,b,c,1", "no column named 'predictor'"),
        ("case;predictor;metric;value\na;b;c;1,234", "line 2: value: '1,234' is ambiguous"),
        (CLEAN + "d,one,mae,good", "line 5: value: 'good' is not a number"),
        (CLEAN + "d,one,mae,0,5", "line 5 has 5 cells"),
        (CLEAN + ",one,mae,1", "line 5: case: blank"),
        (CLEAN + "d,One,mae,1", "differ only in letter case"),
    ],
)
def test_a_broken_table_names_file_line_and_fix(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(InputError, match=f"s.csv: .*{message}"):
        read_scores(tmp_path / "s.csv")


CELLS = st.text("=+-@'\",;\n ab1é", min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, st.floats(-1e9, 1e9)), min_size=1, max_size=8))
def test_written_tables_read_back_and_hold_no_formulas(rows):
    table = pd.DataFrame(rows, columns=["text", "value"])
    with tempfile.TemporaryDirectory() as folder:
        write_table(table, path := Path(folder, "t.csv"))
        read = read_table(path, ["text", "value"])
        as_a_spreadsheet_sees_it = pd.read_csv(path, dtype=str, na_filter=False)["text"]
    assert read["text"].tolist() == table["text"].tolist()
    assert numbers(read["value"], path).tolist() == table["value"].tolist()
    assert not as_a_spreadsheet_sees_it.str.match(r"[=+\-@]").any()


def test_a_dataframes_numbers_are_spelt_as_a_file_would_hold_them():
    large = 2**62 + 1
    numbers = {"x": [1.0, 0.25, None, -0.0, 0.0, 1e20, 1.0], "n": [large, -3, 0, 7, 7, 7, large]}
    table = read_table(Frame(pd.DataFrame(numbers), "numbers"), ["x"])
    assert list(table["x"]) == ["1", "0.25", "", "-0", "0", "1" + "0" * 20, "1"]
    assert list(table["n"]) == list(map(str, numbers["n"]))
