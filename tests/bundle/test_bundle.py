"""A bundle holds what a paper needs and nothing private, and replays offline to the same tables."""

import gzip
import json
import re
import shutil
import socket
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import panels
from support.experiments import ab_tests
from support.inputs import ROOT, case_fields, write_cases, write_yaml
from support.people import survey, write_tasks
from support.threads import REMARKS, random_threads

import simkit
from simkit.bundle.citations import bibtex
from simkit.commands.cli import main
from simkit.core.manifests import checksum
from simkit.errors import InputError, SimkitError
from simkit.io.threads import write_threads
from simkit.report.export import for_readers, latex
from simkit.studies.reactions.data.decisions import DECISIONS, save_decisions

KEY = "not-a-real-key-0123456789"
DEAR = "It costs too much."
HOSTILE = r"=1+1 \input{x} 5% & a_b"


def polls(model):
    def leaky(question, context):
        context.notes["header"] = f"Bearer {KEY}"
        return {"agree": 0.7, "disagree": 0.3}

    names = ["base_rate", "single_llm", {"use": leaky, "name": HOSTILE}]
    return simkit.run("polls", model=model, predictors=names, n_cases=12, n_dev=10), [KEY]


def experiments(model):
    terms = {"predictors": ["chance", "single_llm"], "n_cases": 8, "withhold_real_text": True}
    return simkit.run("experiments", model=model, cases=ab_tests(12), **terms), ["offer, number"]


def reactions(model):
    write_cases(Path("cases"), 4)
    terms = {"predictors": ["dumb", "single_llm"], "judge": "llm", "withhold_real_text": True}
    run = simkit.run("reactions", model=model, control_cases=0, **terms)
    return run, ["waters your plants", "Gadget", "Cats will"]


def corrected(model, withhold=False):
    """A saved run, scored again after one label and one of the judge's matches were corrected."""
    write_cases(Path("cases"), 4)

    def critic(stimulus, context):
        return simkit.Reaction(sentiment="mixed", objections=[DEAR])

    terms = {"judge": "embedding", "reader": "release", "control_cases": 0, "baseline": "dumb"}
    first = simkit.run("reactions", model=model, predictors=["dumb", critic], **terms)
    case = case_fields(0) | {"labelled_by": "model"}
    review = {"correction": {"by": "Ann Lee", "was": case["reaction"]}}
    write_yaml(Path("cases/00.yaml"), case | review | {"reaction": case_fields(2)["reaction"]})
    save_decisions(Path(DECISIONS), {("case-02", DEAR, DEAR): False})
    run = simkit.rescore(first, withhold_real_text=withhold)
    own = run.scores.query("predictor == 'critic' and metric == 'objection_recall'")
    assert list(own["value"]) == [1, 0.5, 0, 0.5]
    assert run.manifest["corrections"] == {"cases": 1, "pairs": 1, "overruled": 1, "trials": 1}
    for told in ("1 were model-labelled", "1 of the 4 cases were corrected", "and 1 overruled"):
        assert told in run.manifest["methods"]
    assert len(run.records("decisions.jsonl")) == (not withhold)
    return simkit.load_run(run.save("saved")), [DEAR, "Ann Lee"] if withhold else [KEY]


def corrected_and_withheld(model):
    return corrected(model, withhold=True)


def threads(model):
    write_threads(random_threads(8, size=9, split="test"), "real.jsonl")
    terms = {"predictors": ["flat"], "metrics": ["structure", "length_cv"], "comments": 5}
    return simkit.run("threads", model=model, cases="real.jsonl", **terms), REMARKS[:3]


def threads_from_stored_scores(model):
    terms = {"predictors": ["flat"], "metrics": ["avg_depth"], "n_cases": 6}
    return simkit.run("threads", model=model, cases=str(ROOT / "cases"), **terms), [KEY]


def people(model):
    write_tasks()
    terms = {"predictors": ["marginal", "roleplay"], "tasks": ["buy"], "n_cases": 24}
    return simkit.run("people", model=model, cases="mine", **terms), [KEY]


def evaluation(model):
    human = panels.survey(80, questions=3).assign(email=[f"p{i}@example.org" for i in range(80)])
    synthetic = panels.survey(80, seed=1, questions=3, like=0)
    return simkit.evaluate(human, synthetic, id="person", profile=["side"]), ["@example.org"]


def all_text(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    raw = (gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files)
    return "\n".join(content.decode(errors="replace") for content in raw)


@pytest.fixture
def blank_plots(monkeypatch):
    """Drawing takes most of an export's time."""
    monkeypatch.setattr(simkit.Run, "plot", lambda run: Figure((0.1, 0.1)))
    monkeypatch.setattr(simkit.Run, "plot_overview", lambda run: None)


@pytest.fixture
def elsewhere(tmp_path_factory, monkeypatch):
    """Moves a bundle to a new folder with empty caches, where no model or socket can be opened."""

    def refuse(*given, **named):
        pytest.fail("The replay reached for a model or the network.")

    def move(bundle):
        home = tmp_path_factory.mktemp("elsewhere")
        shutil.move(bundle, home / "paper")
        shutil.rmtree(Path.cwd())
        monkeypatch.chdir(home)
        for name in ("SIMKIT_CACHE", "XDG_CACHE_HOME"):
            monkeypatch.setenv(name, str(home / "cache"))
        monkeypatch.setattr(socket.socket, "connect", refuse)
        monkeypatch.setattr("simkit.core.params.open_model", refuse)
        return Path("paper")

    return move


@pytest.mark.parametrize(
    "make",
    [
        polls,
        experiments,
        reactions,
        corrected,
        corrected_and_withheld,
        threads,
        threads_from_stored_scores,
        people,
        evaluation,
    ],
)
def test_a_bundle_replays_offline_in_a_new_folder_to_the_same_tables(
    make, model, elsewhere, request
):
    if make is not polls:
        request.getfixturevalue("blank_plots")
    Path(".env").write_text(f"OPENAI_API_KEY={KEY}\n")
    run, private = make(model)
    tables = {name: run.table(name) for name in run.table_names} | {"contrasts": run.contrasts}
    decided = run.records("decisions.jsonl")
    bundle = elsewhere(run.export("paper"))
    written = all_text(bundle)
    assert [text for text in private if text in written] == []
    again = simkit.replay(bundle)
    for name in ("summary", "contrasts", "scores"):
        pd.testing.assert_frame_equal(getattr(again, name), tables[name], check_dtype=False)
    assert set(again.tables) >= {name for name, table in tables.items() if len(table)}
    assert (again.overview, again.cautions) == (run.overview, run.cautions)
    for part in ("methods", "corrections"):
        assert again.manifest.get(part) == run.manifest.get(part)
    assert again.records("decisions.jsonl") == decided
    assert "no network" in (bundle / "README.txt").read_text()
    table = pd.read_csv(bundle / "tables/summary.csv")
    assert list(table["estimate"]) == pytest.approx(list(run.summary["estimate"]), nan_ok=True)
    if make is polls:
        assert (bundle / "figures/main.pdf").read_bytes().startswith(b"%PDF")
        assert "<svg" in (bundle / "figures/overview.svg").read_text()
        assert "Bearer [redacted]" in written
        assert f"\n'{HOSTILE}," in (bundle / "tables/summary.csv").read_text()
        for name in ("tables/summary.tex", "methods.tex"):
            assert r"=1+1 \textbackslash{}input\{x\} 5\% \& a\_b" in (bundle / name).read_text()


def test_the_commands_and_what_they_refuse(capsys, blank_plots):
    ab_tests(6).to_csv("tests.csv", index=False)
    terms = {"predictors": ["chance"], "baseline": "chance"}
    simkit.run("experiments", cases="tests.csv", output_dir="run", **terms)
    assert main(["export", "run", "--bundle", "paper"]) == main(["replay", "paper"]) == 0
    assert "The tables are the bundle's." in capsys.readouterr().out
    assert main(["export", "run", "--bundle", "run"]) == main(["replay", "run"]) == 1
    assert re.search("Name a new folder.*no bundle is here", capsys.readouterr().err, re.S)

    copy = Path("paper/tables/summary.csv")
    whole = copy.read_bytes()
    copy.write_bytes(whole.replace(b"chance", b"ours"))
    with pytest.raises(InputError, match=r"tables/summary\.csv is missing or has been changed"):
        simkit.replay("paper")
    copy.write_bytes(whole)

    # A table that was altered, with a checksum to match, is caught by computing it again.
    summary, manifest = Path("paper/run/summary.csv"), Path("paper/run/manifest.json")
    pd.read_csv(summary).eval("low = low + 0.001").to_csv(summary, index=False)
    content = json.loads(manifest.read_text())
    content["checksums"]["summary.csv"] = checksum(summary)
    manifest.write_text(json.dumps(content))
    with pytest.raises(SimkitError, match=r"differ from the bundle's: summary\. "):
        simkit.replay("paper")
    with pytest.raises(InputError, match="it has been edited"):
        simkit.load_run("run").export("paper")

    ab_tests(6, seed=1).to_csv("tests.csv", index=False)
    assert main(["export", "run", "--bundle", "later"]) == 0
    assert "have changed since the run: cases" in capsys.readouterr().err
    stored = simkit.load_run("run").summary
    pd.testing.assert_frame_equal(simkit.replay("later").summary, stored, check_dtype=False)


def test_profiles_that_may_not_be_shown_stay_out(blank_plots):
    write_tasks()
    terms = {"predictors": ["marginal"], "baseline": "marginal", "tasks": ["buy"], "n_cases": 20}
    run = simkit.run("people", cases="mine", show_people=[], export_inputs=True, **terms)
    bundle = run.export("paper")
    assert "blinded_inputs" in run.table_names
    assert not [*bundle.rglob("blinded*"), *bundle.rglob("cases.jsonl.gz")]
    assert not any(town in all_text(bundle) for town in survey()["town"].unique())
    pd.testing.assert_frame_equal(simkit.replay(bundle).summary, run.summary)


def test_only_what_a_run_used_is_cited():
    commit = "a" * 40

    def keys(source, model, digest=commit, **more):
        manifest = {"notebook": "experiments", "packages": {"simkit": "1"}}
        manifest |= {"parameters": {"cases": source}, "model": {"name": model, "digest": digest}}
        manifest |= more
        return re.findall(r"^@\w+\{(.*),$", text := bibtex(manifest), re.M), text

    found, text = keys("upworthy", "hf/HuggingFaceTB/SmolLM2-360M-Instruct")
    assert found[1::2] == ["data-upworthy", "smollm2"] and found[-1] == "upworthy"
    assert "https://huggingface.co/HuggingFaceTB/SmolLM2-360M-Instruct" in text
    found, text = keys("mine.csv", "openai/my_model}")
    assert found == ["simkit", "model-openai-my_model-"]
    assert r"{{openai/my\_model\}}}" in text and "http" not in text
    assert "http" not in keys("mine.csv", "hf/my/folder", "a" * 64)[1]

    judge = {"kind": "nli", "name": "a/nli with b/encoder", "digest": f"{commit}+{commit}"}
    reader = {"name": "classifier", "predictors": ["mini_swarm"]}
    found, text = keys("cases", "none", "", cases={"reddit-1": ""}, judge=judge, reader=reader)
    assert "data-reddit" in found and "sst-2-english}" in text
    assert "huggingface.co/a/nli}" in text and "huggingface.co/b/encoder}" in text
    assert keys("mine", "none", "", cases={"reddit-1": ""})[0] == ["simkit"]


def test_a_table_for_a_paper_says_what_the_report_says():
    contrasts = pd.DataFrame(
        {
            "predictor": ["*star\x0c≥", "b"],
            "p_adjusted": [0.0001, 0.25],
            "verdict": ["undecided", "undecided"],
            "primary": [False, True],
            "warning": ["The scales were broken for as long as this study ran.", ""],
            "withheld": ["doubt", ""],
            "p": [0.0001, 0.25],
        }
    )
    lines = latex(for_readers(contrasts)).splitlines()
    assert lines[0] == r"\begin{tabular}{lllp{0.3\linewidth}}"
    assert lines[4].startswith(r"{*}star $\geq$ & $<$0.001 & no verdict & ")
    assert lines[5].startswith("b & 0.250 & undecided (primary) & ")
