"""Saving a run, and reading it back."""

from pathlib import Path

import pandas as pd

from simkit.api import Run
from simkit.core import outputs
from simkit.core.params import Params

TABLE = pd.DataFrame({"arm": ["=A1", "-5 to 0"]})


def save(*names):
    manifest = outputs.manifest_of("any", Params(output_dir="out"))
    outputs.save_run(manifest, dict.fromkeys(names, TABLE))
    return {file.name for file in Path("out").iterdir()} - {"manifest.json", ".kept"}


def test_a_run_clears_its_own_files_and_loses_none_that_a_person_wrote():
    assert save("form", "old") == {"form.csv", "old.csv"}
    Path("out/form.csv").write_text("filled in")
    Path("out/summary.csv").write_text("my survey")
    assert save("summary") == {"form.csv", "summary.csv", "kept-1-summary.csv"}
    assert save("summary", "form") >= {"kept-1-form.csv", "kept-1-summary.csv"}
    kept = [file.read_text() for file in sorted(Path("out").glob("kept-*"))]
    assert kept == ["filled in", "my survey"]


def test_text_that_looks_like_a_formula_comes_back_as_it_was():
    save("effects")
    assert Run.read("out").table("effects")["arm"].tolist() == TABLE["arm"].tolist()
