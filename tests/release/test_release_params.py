"""Today's notebooks take every released parameter, and every released params file."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from support.inputs import ROOT

from simkit.commands.notebooks import Notebook
from simkit.core import earlier

FIXTURES = Path(__file__).with_name("fixtures")
PARAMETERS = json.loads((FIXTURES / "parameters.json").read_text())
FILES = sorted(f"{file.parent.name}/{file.name}" for file in FIXTURES.glob("params/*/*.yaml"))
NEED_DATA = [f"people/{name}.yaml" for name in ("full", "published", "reference", "retest")]


def todays(name):
    return Notebook.read(ROOT / f"notebooks/{name}.ipynb")


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_notebook_and_its_class_declare_the_released_parameters(name):
    notebook, released = todays(name), earlier.params(dict.fromkeys(PARAMETERS[name]), name)
    assert set(released) <= set(notebook.declared) & notebook.schema.model_fields.keys()


@pytest.mark.parametrize("file", FILES)
def test_a_params_file_is_read_as_it_is_written(file):
    given = yaml.safe_load((FIXTURES / "params" / file).read_text())
    given, params = earlier.params(given, name := Path(file).parent.name), todays(name).schema
    read = params.parse(given, file).model_dump(mode="json", exclude_unset=True)
    assert len(read.get("predictors", [])) == len(given.get("predictors", []))
    # Some short forms of predictors are expanded as they are read.
    assert read | {"predictors": None} == given | {"predictors": None}


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES)
def test_a_params_file_passes_check(file, command, request, tmp_path):
    if file in NEED_DATA:
        request.getfixturevalue("data")
    for name in ("cases", "tasks"):
        (tmp_path / name).symlink_to(ROOT / name)
    shutil.copytree(ROOT / "outputs/reference", "outputs/reference")
    shutil.copytree(FIXTURES / "params", "params")
    assert "1 params file" in command("check", f"params/{file}")
