"""No key, address or outside folder reaches a cell, a folder, a bundle or a hosted model."""

import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from support import panels
from support.experiments import ab_tests
from support.inputs import case_fields, write_yaml
from support.mishaps import Lengths, write_notebook
from support.people import survey, write_tasks
from support.threads import random_threads, write_threads

import simkit
from simkit.commands.cli import main
from simkit.core import manifests
from simkit.errors import InputError
from simkit.privacy import redacted
from simkit.studies.reactions.data.decisions import save_decisions

KEY, OPTION_KEY = "vk-Live-0123456789abcdef", "opt-9876543210fedcba"
ADDRESS, PATH = "ann.lee@clinic.example", "/home/annlee/Client Files/notes.txt"
PLANTED = f"{KEY} {ADDRESS} {PATH}"
# The last is the name of the folder that holds the inputs.
PRIVATE = ["0123456789abcdef", OPTION_KEY, "clinic.example", "annlee", "Client Files", "merger"]


@pytest.fixture(autouse=True)
def planted(monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", KEY)
    # Drawing takes most of an export's time. A figure is drawn from the tables.
    monkeypatch.setattr(simkit.Run, "plot", lambda run: Figure((0.1, 0.1)))
    monkeypatch.setattr(simkit.Run, "plot_overview", lambda run: None)


@pytest.fixture
def outside(tmp_path_factory):
    return tmp_path_factory.mktemp("the merger")


def leaks(*places):
    files = [file for place in places for file in Path(place).rglob("*") if file.is_file()]
    assert files
    unpacked = {
        f: gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files
    }
    return [(str(f), t) for f, raw in unpacked.items() for t in PRIVATE if t.encode() in raw]


def address(number):
    return f"{'zaq'[number % 3]}{number}@clinic.example"


def careless(predict):
    """An entry that quotes all that is private in its notes, its prompts and one exception."""
    failures = iter([True])

    def mine(stimulus, context, *, api_key, remark):
        context.notes[PLANTED] = context.model.write(f"{remark} {api_key}") + PLANTED
        if next(failures, False):
            raise OSError(f"{remark} {api_key}")
        return predict(stimulus)

    return {"use": mine, "name": f"by {ADDRESS}", "api_key": OPTION_KEY, "remark": PLANTED}


def with_personas(use, folder):
    table = pd.DataFrame({"persona": [f"a nurse {PLANTED}", "a pilot"], "email": ADDRESS})
    table.to_csv(folder / "personas.csv", index=False)
    return {"use": use, "personas": str(folder / "personas.csv")}


def polls(folder):
    rows = pd.DataFrame(
        {"question": f"Ask {address(i)} {PLANTED}?", "option": option, "count": count}
        | {"group": address(group), "context": PLANTED, "cluster": address(i)}
        | {"split": "dev" if i > 7 else "test"}
        for i in range(14)
        for group in range(2)
        for option, count in [(f"{address(1)} {PLANTED}", 9 + i * i + group), (address(2), 50)]
    )
    rows.to_csv(folder / "polls.csv", index=False)
    rows.assign(count=rows["count"] + 7).to_csv(folder / "vendor.csv", index=False)
    mine = careless(lambda asked: dict(zip(asked.options, [0.3, 0.7], strict=True)))
    listed = ["uniform", with_personas("mini_swarm", folder), mine]
    terms = {"cases": folder / "polls.csv", "predictions": folder / "vendor.csv"}
    return terms | {"predictors": listed, "baseline": "uniform"}


def experiments(folder):
    rows = ab_tests(12).assign(context=PLANTED, outcome=PLANTED)
    rows["experiment"] = rows["experiment"].map(address) + f" {PLANTED}"
    rows["arm"] += f" {PLANTED}"
    rows["text"] += f" {PLANTED}"
    rows.to_csv(folder / "tests.csv", index=False)
    rows[["experiment", "arm"]].assign(value=rows["true"]).to_csv(folder / "v.csv", index=False)
    mine = careless(lambda test: {arm: len(text) for arm, text in test.arms.items()})
    terms = {"cases": folder / "tests.csv", "predictions": folder / "v.csv", "n_cases": 10}
    return terms | {"predictors": ["chance", mine], "baseline": "chance"}


def reactions(folder):
    for i in range(6):
        case = case_fields(i) | {"id": f"{address(i)} {PLANTED}", "cluster": address(i)}
        for name in ("title", "stimulus", "audience", "source", "topic", "labelled_by"):
            case[name] = f"{case.get(name, '')} {PLANTED}"
        case["reaction"]["objections"] += [PLANTED]
        write_yaml(folder / f"cases/{i}.yaml", case | {"correction": {"by": PLANTED}})
    said = ["It costs too much.", f"Write to {PLANTED}"]
    save_decisions(folder / "pairs.csv", {(f"{address(1)} {PLANTED}", said[0], PLANTED): False})
    mine = careless(lambda post: simkit.Reaction(sentiment="mixed", objections=said))
    terms = {"cases": folder / "cases", "decisions": folder / "pairs.csv", "judge": "embedding"}
    return terms | {"predictors": ["dumb", mine], "baseline": "dumb", "control_cases": 0}


def threads(folder):
    def planted_in(thread, number):
        comments = [
            c.model_copy(update={"text": f"{c.text} {PLANTED * (at % 2)}", "author": ADDRESS})
            for at, c in enumerate(thread.comments)
        ]
        return thread.model_copy(update={"id": address(number), "comments": tuple(comments)})

    about = {"title": PLANTED, "text": PLANTED, "topic": PLANTED, "url": PATH, "words": True}
    for seed, name in enumerate(["real", "vendor"]):
        made = random_threads(8, seed=seed, **about)
        write_threads(folder / f"{name}.jsonl", map(planted_in, made, range(8)))
    mine = careless(lambda post: planted_in(random_threads(1, seed=5, words=True)[0], 0))
    terms = {"cases": folder / "real.jsonl", "predictions": {"vendor": folder / "vendor.jsonl"}}
    terms |= {"metrics": ["avg_depth", "length_cv", "self_bleu_2"], "comments": 5}
    return terms | {"predictors": [with_personas("flat", folder), mine], "baseline": "flat"}


def people(folder):
    table = survey().assign(id=[address(i) for i in range(60)])
    table["town"] = table["town"].map({"Åby": f"{address(0)} {PLANTED}", "Brill": address(1)})
    table["street"] += "@clinic.example"
    told = {"situation": PLANTED, "credit": PLANTED, "options": {1: f"yes {PLANTED}", 0: "no"}}
    write_tasks(table, folder, cluster="street", **told)
    vendor = pd.DataFrame({"person": table["id"], "answer": "no"})
    vendor.to_csv(folder / "vendor.csv", index=False)
    mine = careless(lambda asked: dict(zip(asked.options, [0.3, 0.7], strict=True)))
    terms = {"cases": folder, "tasks": ["buy"], "predictions": folder / "vendor.csv"}
    terms |= {"n_cases": 50, "export_inputs": True}
    return terms | {"predictors": ["marginal", "roleplay", mine]}


def evaluate(folder):
    for name, table in {"human": panels.survey(80), "vendor": panels.survey(78, 1, like=0)}.items():
        table["person"] = table["person"].map(address)
        table["side"] = table["side"].map({"north": f"{address(0)} {PLANTED}", "south": address(1)})
        table["brand"] = table["brand"].replace("Acme", PLANTED)
        table = table.rename(columns={"q0": PLANTED}).assign(remark=PLANTED + table["person"])
        table.to_csv(folder / f"{name}.csv", index=False)
    terms = {"human": folder / "human.csv", "synthetic": {ADDRESS: folder / "vendor.csv"}}
    return terms | {"id": "person", "profile": ["side"]}


def assert_same_results(ours, theirs):
    for name in ("scores", "summary", "contrasts"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name), check_dtype=False)


@pytest.mark.slow
@pytest.mark.parametrize("inputs", [polls, experiments, reactions, threads, people, evaluate])
def test_nothing_planted_is_written_and_the_run_still_rescores_and_replays(
    inputs, outside, server, monkeypatch
):
    terms = inputs(outside) | {"output_dir": outside / "out"}
    if inputs is evaluate:
        run = simkit.evaluate(**terms)
    else:
        run = simkit.run(inputs.__name__, model="openai/tiny", **terms)
        assert len(run.failures) and server.bodies
        assert run.scores["case"].nunique() == len(run.study.cases)
    shown = [run._repr_html_(), run.manifest, run.lines, server.bodies]
    assert [text for text in PRIVATE if text in str(shown)] == []

    monkeypatch.setattr(manifests, "_local", {})  # as in another process
    saved = simkit.load_run(outside / "out")
    again = simkit.rescore(saved, output_dir="again")
    assert_same_results(again, run)
    assert again.manifest["history"]["changes"] == []
    saved.export("paper")
    assert leaks(outside / "out", "again", "paper") == []

    monkeypatch.setattr(manifests, "_local", {})  # and on another machine
    monkeypatch.setenv("XDG_CACHE_HOME", "elsewhere")
    monkeypatch.delenv("VENDOR_API_KEY")
    shutil.rmtree(outside)
    assert_same_results(simkit.replay("paper"), run)


@pytest.mark.slow
def test_the_gate_changes_no_score(outside, model, monkeypatch):
    gated = simkit.run("threads", model=model, **threads(outside))
    monkeypatch.setattr("simkit.core.run.redacted", lambda value: value)
    raw = simkit.run("threads", model=model, **threads(outside))
    assert ADDRESS in str(raw.lines)
    assert list(gated.scores["value"]) == pytest.approx(list(raw.scores["value"]), nan_ok=True)


def test_an_outside_file_is_asked_for_on_another_machine(outside, monkeypatch):
    ab_tests(6).to_csv(file := outside / "tests.csv", index=False)
    run = simkit.run("experiments", cases=file, predictors=["chance"], baseline="chance")
    assert run.manifest["parameters"]["cases"].endswith("/tests.csv")
    run.save("out")
    monkeypatch.setattr(manifests, "_local", {})
    monkeypatch.setenv("XDG_CACHE_HOME", "elsewhere")
    assert_same_results(simkit.rescore("out"), run)
    with pytest.raises(InputError, match="cases: it was a path outside the workspace"):
        simkit.rescore("out", columns={})
    assert_same_results(simkit.rescore("out", cases=file), run)


def test_a_sealed_forecast_holds_nothing_private_and_is_scored(outside, model):
    terms = polls(outside) | {"predictions": []}
    simkit.seal("polls", file := Path("sealed/polls.yaml"), model=model, **terms)
    assert leaks("sealed") == []
    options = json.dumps(redacted({f"{address(1)} {PLANTED}": 3, address(2): 1}))
    text = file.read_text().replace('":\n', f'": {options}\n')
    file.write_text(text.replace("labelled_by:", f"labelled_by: {ADDRESS}"))
    run = simkit.run("polls", cases=file)
    assert list(run.scores.query("predictor == 'uniform'")["value"]) == [0.25] * 16
    assert_same_results(simkit.replay(run.export("paper")), run)
    assert leaks("paper") == []


@pytest.mark.slow
@pytest.mark.parametrize(("last", "status"), [("size", 0), ("raise OSError(size)", 1)])
def test_an_executed_notebook_passes_the_gate(last, status, capsys):
    arguments = write_notebook("print(size)", last)
    write_yaml(Path("tiny.yaml"), {"size": {"api_key": OPTION_KEY, "remark": PLANTED}})
    assert main(arguments) == status
    assert leaks("out") == []
    assert "notes.txt" in next(Path("out").glob("*.ipynb")).read_text()
    assert [text for text in PRIVATE if text in capsys.readouterr().err] == []


def test_a_short_key_goes_by_its_options_name_and_spoils_no_word():
    def mine(word, context, *, api_key, max_tokens):
        return 4

    run = simkit.run(Lengths, predictors=[{"use": mine, "api_key": "mine", "max_tokens": "9"}])
    assert run.manifest["parameters"]["predictors"] == [
        {"use": "mine", "api_key": "[redacted]", "max_tokens": "9"}
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("listed", "left_out"),
    [([], ["Full Name", "E-mail", "Origin"]), (["full name"], ["E-mail", "Origin"])],
)
def test_personas_lose_the_columns_that_identify_them(server, listed, left_out):
    table = pd.DataFrame({"Full Name": ["Ann Lee", "Bo Chen"], "E-mail": [ADDRESS, "none"]})
    table = table.assign(Origin=["203.0.113.7", "198.51.100.23"], Job=["nurse", "pilot"])
    ours = {"use": "mini_swarm", "personas": table, "persona_columns": listed}
    terms = {"predictors": ["uniform", ours], "baseline": "uniform", "n_cases": 2, "n_dev": 1}
    run = simkit.run("polls", model="openai/tiny", **terms)
    votes = run.predictions.query("predictor == 'mini_swarm'")["notes"].iloc[0]["votes"]
    assert next(iter(votes)) == ("Full Name: Ann Lee; Job: nurse" if listed else "Job: nurse")
    assert ("Ann Lee" in str(server.bodies)) == bool(listed)
    assert run.manifest["private_columns"] == {"mini_swarm": left_out}
    for each in (run, simkit.rescore(run)):
        assert ", ".join(left_out) in each.verdict


@pytest.mark.parametrize(
    ("text", "private"),
    [
        ("Call +44 20 7946 0958.", "7946"),
        ("(212) 555-0100", "555"),
        ("from 203.0.113.7:80", "113"),
        (r"C:\Users\ann\a.csv", "ann"),
        (repr(r"C:\Users\ann\a.csv"), "ann"),
        ("hf//srv/ann/model", "ann"),
        ("../ann/a.csv", "ann"),
        ("/home/ann/OneDrive - University of the North", "North"),
        ("~/Ann's files (old)/a.csv", "files"),
        (f"found '{KEY[:22]}", "0123"),
        (KEY.lower().replace("-", "_"), "0123"),
    ],
)
def test_what_is_taken_out(text, private):
    assert private not in redacted(text)


@pytest.mark.parametrize(
    "text",
    [
        "single_llm@qwen2.5 mini_swarm@gpt-4.1-mini a@model.gguf",
        "+0.049 [+0.029, +0.072] at 2026-01-01T00:00:00+00:00, of 1.000.000.000",
        "https://example.org/a/b and/or /r/python/top, 1/2/3 <b></b> http://127.0.0.1:80/v1/models",
    ],
)
def test_what_stays(text):
    assert redacted(text) == text


PARTS = st.sampled_from([ADDRESS, address(1), "/srv/a/b.csv", "/srv/c/b.csv", "x", "7"])


@given(st.lists(st.lists(PARTS, max_size=4).map(" | ".join), unique=True))
def test_what_was_distinct_stays_distinct_and_a_second_pass_changes_nothing(texts):
    public = redacted(texts)
    assert len(set(public)) == len(texts) and redacted(public) == public
