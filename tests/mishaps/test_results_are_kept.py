"""A run appears whole or not at all, and never destroys a better or a different one."""

import itertools
import shutil
from pathlib import Path

import pytest
from support.inputs import ROOT, write_yaml
from support.mishaps import (
    asking,
    command,
    cut_short,
    edit_manifest,
    files_of,
    lengths,
    noisy,
    write_notebook,
)

import simkit
from simkit.core import folders
from simkit.errors import InputError, ModelUnavailable


@pytest.mark.parametrize(("status", "cause"), [(402, "no quota or credit"), (500, "HTTP 500")])
def test_a_rerun_whose_server_gives_out_halfway_leaves_the_earlier_results(server, status, cause):
    lengths(asking, model="openai/tiny", output_dir="out")
    before = files_of("out")
    server.intercept = lambda _: len(server.bodies) > 14 and (status, {"error": "no more"})
    with pytest.raises(ModelUnavailable, match=cause):
        lengths(asking, model="openai/tiny", output_dir="out", seed=1)
    assert files_of("out") == before


def flaky(word, context):
    return None if word == "truth" else noisy(word, context)


def test_a_rerun_with_more_failures_is_kept_beside_the_earlier_one():
    lengths(output_dir="out")
    before, worse = files_of("out"), lengths(flaky)
    worse.manifest["parameters"] = simkit.load_run("out").manifest["parameters"] | {"seed": 1}
    with pytest.raises(InputError, match=r"(?s)returned nothing.*fewer failures \(0 against 1\)"):
        worse.save("out")
    assert files_of("out") == before
    assert len(simkit.load_run("out/.kept/1").failures) == 1
    cut_short("out/scores.csv")  # a damaged run is not the better one
    assert len(simkit.load_run(worse.save("out")).failures) == 1


def test_a_run_with_other_results_is_kept_and_a_repeat_is_not(capsys):
    lengths(output_dir="out")
    slower = lengths()
    slower.costs["seconds"] += 1
    slower.save("out")
    first = files_of("out")
    assert not Path("out/.kept").exists()
    lengths(output_dir="out", seed=1)
    assert "is kept in out/.kept/1" in capsys.readouterr().err
    assert files_of("out/.kept/1") == first
    assert simkit.load_run("out").manifest["parameters"]["seed"] == 1


def test_another_notebook_is_refused_a_finished_studys_folder(capsys, notebook):
    lengths(output_dir="out")
    before, started = files_of("out"), []
    notebook(lambda: started.append(True))
    fields = {"folders": [str(ROOT / "outputs/reference/reactions-quick")]}
    file = write_yaml(Path("params/leaderboard/a.yaml"), fields)
    status, said = command(capsys, "run", file, "--out", "out")
    assert (status, started) == (1, []) and "another notebook, lengths" in said
    with pytest.raises(InputError, match="another notebook, lengths"):
        simkit.run("polls", predictors=["uniform"], baseline="uniform", output_dir="out")
    # What a user's own notebook saves is known only once it has run.
    status, said = command(capsys, *write_notebook())
    assert status == 1 and "another notebook, lengths" in said
    assert files_of("out") == before


def test_a_folder_of_a_newer_format_is_refused_before_any_work(capsys, notebook):
    lengths(output_dir="out")
    edit_manifest("out", format=2)
    before, started = files_of("out"), []
    notebook(lambda: started.append(True))
    status, said = command(capsys, *write_notebook())
    assert status == 1 and "a newer simkit" in said
    with pytest.raises(InputError, match="a newer simkit"):
        lengths(lambda word, context: started.append(True), output_dir="out")
    assert (files_of("out"), started) == (before, [])


def test_a_second_run_is_refused_a_folder_that_is_in_use(capsys, notebook):
    notebook(lambda: lengths(output_dir="out"))
    arguments, finished = write_notebook(), lengths()
    with folders.drafting(Path("out")) as draft:
        status, said = command(capsys, *arguments)
        assert status == 1 and "another run is writing there" in said
        for second in (lambda: lengths(output_dir="out"), lambda: finished.save("out")):
            with pytest.raises(InputError, match="another run is writing there"):
                second()
        assert draft.is_dir()
    assert command(capsys, *arguments)[0] == 0
    assert not list(Path("out").glob(".*"))


def test_a_notebook_may_save_often_and_name_the_commands_own_folder(capsys, notebook):
    notebook(lambda: [lengths(seed=seed).save("out") for seed in (1, 2)])
    assert command(capsys, *write_notebook())[0] == 0
    assert simkit.load_run("out").manifest["parameters"]["seed"] == 2
    assert not list(Path("out").glob(".*"))


class Killed(BaseException):
    """Nothing catches this, as nothing catches a power cut."""


@pytest.mark.parametrize("stop", [KeyboardInterrupt, Killed])
def test_publishing_that_is_stopped_at_any_file_mixes_nothing(stop, monkeypatch):
    old, new = files_of(lengths().save("old")), files_of(lengths(seed=1, n_cases=8).save("new"))
    move = Path.replace
    for step in range(len(old) + len(new)):
        folder, moves = shutil.copytree("old", Path(f"out{step}")), itertools.count()

        def stopping(file, target, moves=moves, step=step):
            move(file, target)
            if next(moves) == step:
                raise stop

        with pytest.raises(stop), folders.drafting(folder) as draft, monkeypatch.context() as patch:
            shutil.copytree("new", draft, dirs_exist_ok=True)
            patch.setattr(Path, "replace", stopping)
            folders.publish(draft, folder)
        if stop is Killed:
            assert not (files_of(folder).items() & old.items() - new.items()) or not (
                files_of(folder).items() & new.items() - old.items()
            )
            if step % 2:
                assert len(simkit.load_run(folder).table("cases")) == 8
            else:
                with folders.drafting(folder):  # as the next run begins
                    pass
        assert (files_of(folder), files_of(folder / ".kept/1")) == (new, old)


def test_a_batch_keeps_a_users_own_index(capsys, notebook):
    notebook(lambda: None)
    Path("out").mkdir()
    Path("out/index.html").write_text("my page")
    for _ in range(2):
        assert command(capsys, *write_notebook(), "--sweep", "size=1,2")[0] == 0
    assert [file.read_text() for file in Path("out").glob("kept-*")] == ["my page"]
    assert "2 of 2 runs finished" in Path("out/index.html").read_text()
