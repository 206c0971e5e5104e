"""Whatever goes wrong is named, with no traceback."""

import errno
import json
import re
import resource
import sys
import tempfile
from pathlib import Path

import pytest
from support.inputs import case_fields, write_cases, write_yaml
from support.mishaps import command, files_of, lengths, write_notebook

import simkit
from simkit.commands import batch
from simkit.commands.notebooks import plan
from simkit.errors import InputError, TrialFailed
from simkit.llm import open_model, retries


def worried(stimulus, context):
    return simkit.Reaction(objections=[f"{stimulus.title} is too dear."])


def judged(**parameters):
    """A reaction study whose only calls are those of its judge."""
    fields = {"model": "openai/tiny", "judge": "llm", "control_cases": 0, "primary": None}
    for i in range(6):
        truth = {"reaction": {"objections": [f"Gadget {i} leaks."]}}
        write_yaml(Path(f"cases/{i}.yaml"), case_fields(i) | truth)
    return simkit.run("reactions", predictors=[worried], baseline="worried", **fields | parameters)


def test_judge_calls_that_fail_in_a_control_are_counted_shown_and_retried(server, capsys, notebook):
    # Scoring takes two calls a case, and the permutation control comes after it.
    server.intercept = lambda _: len(server.bodies) > 2 * 6 + 2 and (500, {"error": "overloaded"})
    notebook(lambda: judged().save())
    status, said = command(capsys, *(arguments := write_notebook()))
    run, job = simkit.load_run("out"), plan(Path("tiny.yaml"), named="tiny.ipynb")
    assert status == 0 and run.failures.empty and run.manifest["failures"] == 5
    for text in (said, run.verdict):
        assert re.search("failure of the permutation control.*HTTP 500.*overloaded", text)
    assert not batch.is_finished(job, Path("out"))
    server.intercept = lambda _: None
    assert command(capsys, *arguments)[0] == 0 and batch.is_finished(job, Path("out"))


def test_a_cause_is_withheld_with_the_text_that_it_may_quote(server):
    def quoting(stimulus, context):
        raise ValueError(stimulus.text)

    write_cases(Path("cases"), 3)
    fields = {"predictors": ["dumb", quoting], "baseline": "dumb", "withhold_real_text": True}
    run = simkit.run("reactions", model="openai/tiny", judge="llm", control_cases=0, **fields)
    assert "failure of quoting" in run.verdict and "waters" not in json.dumps(run.manifest)


@pytest.mark.parametrize("given", [(), ("config.json is missing",)])
def test_sys_exit_in_a_predictor_fails_its_trial(given):
    run = lengths(lambda word, context: sys.exit(*given) if word == "an" else 3)
    assert run.failures[["predictor", "case"]].to_numpy().tolist() == [["rival", "c3"]]
    assert re.search(rf"rival .*case c3.*sys\.exit\('?{''.join(given)}'?\)", run.verdict)


def test_sys_exit_in_a_predictors_module_is_named():
    Path("leaves_early.py").write_text("import sys\nsys.exit('no config')\n")
    with pytest.raises(InputError, match=r"'leaves_early' cannot be imported.*no config"):
        lengths("leaves_early:guess")


def test_a_lost_primary_contrast_fails_the_command_and_replaces_nothing(capsys, notebook):
    arguments = write_notebook()
    notebook(lambda: lengths().save())
    assert command(capsys, *arguments)[0] == 0
    before = files_of("out")
    notebook(lambda: lengths(lambda word, context: {}["price"]).save())
    for folder, outcome in [("out", "so it stays"), ("new", "The primary contrast is lost")]:
        status, said = command(capsys, *arguments, "--out", folder)
        assert status == 1 and outcome in said
        assert "rival (10 of 10, first on case c0): KeyError: 'price'" in said
    assert files_of("out") == before
    assert simkit.load_run("new").overview.answer.endswith("Every trial of rival failed.")


def test_the_commonest_cause_is_the_one_that_is_shown():
    def rival(word, context):
        return {}["short"] if len(word) == 2 else 1 / (len(word) - 1)

    run = lengths(rival)
    assert "(2 of 3, first on case c3): KeyError" in run.verdict and "lost" not in run.manifest


@pytest.mark.parametrize("name", ["ollama/tiny", "openai/tiny"])
def test_a_reply_that_cannot_be_unpacked_is_tried_again_and_names_the_server(server, name):
    broken = 200, {}, {"Content-Encoding": "gzip"}
    server.intercept = lambda _: len(server.bodies) <= retries.BUSY_TRIES + 1 and broken
    with open_model(name) as model:
        with pytest.raises(TrialFailed, match=f"{server.url}.* unreadable replies"):
            model.write("Hi")
        assert model.write("Hi")


def test_a_full_disk_is_one_line_that_names_the_folder(capsys, notebook, monkeypatch):
    notebook(lambda: lengths().save())
    arguments = write_notebook()
    assert command(capsys, *arguments)[0] == 0
    before, write = files_of("out"), Path.write_bytes
    for name in ("scores.csv", "forest.png", "report.html"):

        def full(file, raw, name=name):
            if name in file.name:
                raise OSError(errno.ENOSPC, "No space left on device", str(file))
            return write(file, raw)

        monkeypatch.setattr(Path, "write_bytes", full)
        status, said = command(capsys, *arguments)
        assert status == 1 and ".running" not in said
        assert re.match(r"out\S*: .*No space left on device", said.splitlines()[-1])
        assert files_of("out") == before and not list(Path("out").glob(".*"))


def test_a_batch_goes_on_past_a_run_that_is_too_large_for_the_disk(capsys):
    arguments = write_notebook("print('x' * size)")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
    try:
        status, said = command(capsys, *arguments, "--sweep", f"size={2**21},1")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1 and "File too large" in said
    assert re.findall(r"^(failed|finished) ", said, re.M) == ["failed", "finished"]
    assert "1 of 2 runs finished" in Path("out/index.html").read_text()


def test_a_long_tmpdir_runs_and_sys_exit_in_a_cell_is_no_interrupt(capsys, tmp_path, monkeypatch):
    (long := tmp_path / ("t" * 94)).mkdir()
    monkeypatch.setenv("TMPDIR", str(long))
    monkeypatch.setattr(tempfile, "tempdir", None)
    notice = "from simkit.progress import notify; notify('The kernel runs.')"
    status, said = command(capsys, *write_notebook(notice, "import sys; sys.exit()", "size"))
    assert "The kernel runs." in said
    assert status == 1 and "cell 4 raised SystemExit" in said
