"""Each converter, on its upstream's real files, gives the table that the project was built on.

SIMKIT_UPSTREAM names a folder with a checkout of each repository, as OWNER/NAME.
"""

import os
import re
from pathlib import Path

import pandas as pd
import pytest
from support.inputs import ROOT

from simkit.commands.cli import main
from simkit.io.datasets import DATASETS, family

THREADS_AND_POLLS = {"reddit", "hackernews", "synthpai", "mirobench", "polis"}
KEYS = [
    "study",
    "question",
    "person",
    "test",
    "impressions",
    "clicks",
    "outcome.name",
    "reference_condition",
]
KEYS += ["condition.name", "dataset", "method", "model", "steering", "group"]


def table_in(file):
    if ".jsonl" in file.suffixes:
        table = pd.json_normalize(
            pd.read_json(file, lines=True, dtype=False).to_dict("records"), max_level=1
        )
    elif ".csv" in file.suffixes:
        table = pd.read_csv(file, low_memory=False)
    else:
        table = pd.DataFrame({"line": file.read_text().strip().splitlines()})
    keys = [key for key in KEYS if key in table]
    return table.sort_values(keys, ignore_index=True) if keys else table


@pytest.mark.parametrize("name", sorted(DATASETS.keys() - THREADS_AND_POLLS))
def test_a_converter_on_its_upstreams_files(name, data, tmp_path):
    dataset = DATASETS[name]
    checkout = Path(os.environ.get("SIMKIT_UPSTREAM", "absent"), dataset.repository)
    if not checkout.is_dir():
        pytest.skip(f"SIMKIT_UPSTREAM holds no checkout of {dataset.repository}")
    known, made = data / dataset.place, tmp_path / Path(dataset.place).name
    dataset.build(checkout, made)
    files = [f for f in known.iterdir() if f.suffix != ".json"] if known.is_dir() else [known]
    for file in files:
        theirs, ours = table_in(file), table_in(made / file.name if known.is_dir() else made)
        figures, texts = theirs.select_dtypes("number"), theirs.select_dtypes(exclude="number")
        pd.testing.assert_frame_equal(ours[figures.columns], figures, check_dtype=False, atol=2e-5)
        # The known copies have a few user names masked, and other line endings.
        differing = ours[texts.columns].fillna("") != texts.fillna("")
        assert (differing.mean() < 0.005).all()


def test_every_dataset_that_a_notebook_or_task_names_can_be_fetched():
    places = {dataset.place for dataset in DATASETS.values()}
    tasks = "".join(file.read_text() for file in ROOT.glob("tasks/*.yaml"))
    named = re.findall(r"data:(\S+\.csv)", tasks)
    assert named and all({name, str(Path(name).parent)} & places for name in named)
    notebooks = "".join(file.read_text() for file in ROOT.glob("notebooks/**/*.ipynb"))
    fetched = set(re.findall(r'fetch\(\\"([\w-]+)', notebooks))
    assert fetched and fetched <= DATASETS.keys()
    assert all(dataset.credit and len(dataset.commit) == 40 for dataset in DATASETS.values())


def test_a_family_is_fetched_whole_with_its_credit(data, capsys):
    assert family("published-argyle") == [f"published-argyle-{year}" for year in (2012, 2016, 2020)]
    assert main(["fetch", "people"]) == 0
    said = capsys.readouterr()
    assert str(data / "people/surveys") in said.out and "NORC" in said.err
