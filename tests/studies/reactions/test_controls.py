"""Planted cheats, and the checks on labels."""

import gzip
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom
from support.inputs import ROOT, case_fields, write_yaml
from support.pipeline import codes
from support.scripted import ScriptedBackend, answer

import simkit
from simkit import Case, Reaction, load_cases, stats
from simkit.commands.cli import main
from simkit.errors import InputError, TrialFailed
from simkit.llm import Model, Reply
from simkit.llm.source import FAILURES_IN_A_ROW
from simkit.studies.reactions.data.cutoffs import cutoff_of
from simkit.studies.reactions.data.originals import find_originals, source_mismatches
from simkit.studies.reactions.labels import ceilings, second_labels

WORDS = ["amber", "brisk", "cedar", "dune", "ember", "fjord", "glade", "heron", "inlet", "kelp"]


def controls_of(model=None, **fields):
    return simkit.run(
        "reactions", {"primary": None} | fields, **({"model": model} if model else {})
    )


def real_title(i):
    return f"Release {i} of the " + " ".join(np.random.default_rng(i).choice(WORDS, 6))


def write_threads(path, count):
    """Later posts are in the test split. The word 'free' doubles a post's score."""
    rows = [
        {
            "id": str(i),
            "platform": "reddit",
            "topic": "ab"[i % 4 // 2],
            "title": real_title(i),
            "text": f"{i} is {['dear', 'free'][i % 2]} to use, and it waters all your plants.",
            "created": f"2025-01-{1 + i % 28:02}",
            "score": (1 + i % 2) * 100 + i % 7,
            "split": "test" if i >= count // 2 else "train",
            "comments": [
                {"id": "a", "text": "Fine."},
                {"id": "b", "text": "Dear.", "author": "op"},
            ],
        }
        for i in range(count)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    return rows


@pytest.fixture
def sourced(monkeypatch):
    """Twelve cases, and the dataset that holds their real posts."""
    monkeypatch.setenv("SIMKIT_DATA", "data")
    for i, row in enumerate(write_threads(Path("data/threads/reddit.jsonl.gz"), 12)):
        fields = case_fields(i) | {
            "id": f"reddit-{i}",
            "platform": "reddit",
            "date": row["created"],
        }
        fields["reaction"]["magnitude"] = row["score"]
        write_yaml(Path(f"cases/{i:02}.yaml"), fields)


def test_the_commonest_objections_show_no_specific_skill():
    cases = load_cases(ROOT / "cases")[:40]
    truths = {case.title: case.reaction for case in cases}
    common = ["It is too expensive.", "It is only hype.", "It was tuned for benchmarks."]
    common += ["It is not really open source.", "Existing tools already do this."]

    def generic(stimulus, context):
        return Reaction(objections=common, sentiment={"positive": 0.6, "mixed": 0.4})

    def peeking(stimulus, context):
        truth = truths[stimulus.title]
        return Reaction(objections=truth.objections, sentiment=truth.sentiment)

    fields = {"cases": ROOT / "cases", "n_cases": 40, "baseline": "generic", "judge": "embedding"}
    controls = controls_of(Model(ScriptedBackend()), predictors=[generic, peeking], **fields)
    skill = controls.table("shuffle").set_index(["predictor", "metric"])
    assert (
        controls.scores.query("predictor == 'generic' and metric == 'objection_f1'")["value"].mean()
        > 0
    )
    assert skill.loc["generic", "difference"].tolist() == pytest.approx([0, 0], abs=1e-9)
    assert "better" not in set(skill.loc["generic", "verdict"])
    assert set(skill.loc["peeking", "verdict"]) == {"better"}


def test_a_model_that_memorised_the_posts_trips_the_probe(sourced, model):
    def remembering(request):
        for title in map(real_title, range(12)):
            if "first half" in request.prompt and title.startswith(request.prompt.split("\n")[-1]):
                return Reply(title)
        return answer(request)

    fields = {"predictors": ["single_llm"], "training_cutoff": "2025-01-04"}
    honest = controls_of(model, **fields)
    assert honest.table("probe")["value"].tolist() == [0] * 12
    assert "memorised" not in codes(honest)
    cheat = controls_of(Model(ScriptedBackend(remembering, digest="cheat")), **fields)
    assert cheat.checks.set_index("code").at["memorised", "level"] == "leak"
    assert Counter(cheat.table("cases")["seen"]) == {"before the cutoff": 4, "after the cutoff": 8}


def test_titles_that_were_answered_count_when_the_model_then_fails_every_call(sourced):
    asked = []

    def failing(request):
        if "first half" in request.prompt:
            asked.append(request.prompt)
        if len(asked) > 5:
            raise TrialFailed("HTTP 500")
        return answer(request)

    run = controls_of(Model(ScriptedBackend(failing)), predictors=["single_llm"], concurrency=1)
    assert run.table("probe")["value"].tolist() == [0] * 5
    assert len(asked) == 5 + FAILURES_IN_A_ROW and run.failures.empty
    assert any("contamination" in cause for cause in run.manifest["causes"])


def test_the_real_post_is_tried_beside_our_account(sourced, model):
    def literal(stimulus, context):
        context.model.write("Hello")
        return Reaction(sentiment="negative" if "Release" in stimulus.title else {"mixed": 1})

    fields = {"predictors": [literal], "baseline": "literal", "control_cases": 4}
    (row,) = controls_of(model, **fields).table("wording").to_dict("records")
    # The truths are positive, mixed, negative and positive.
    assert (row["n"], row["difference"]) == (4, pytest.approx(0))
    assert row["sd"] == pytest.approx(np.std([0, 2, -2, 0], ddof=1))
    original = controls_of(model, stimulus="original", **fields)
    trials = [trial for trial in original.scored.trials if trial.predictor != "real_crowd"]
    assert {trial.prediction.sentiment["negative"] for trial in trials} == {1}


@pytest.mark.parametrize("cap", [5000, 9000])
def test_a_cap_that_the_controls_would_pass_still_gives_a_verdict(sourced, model, cap):
    fields = {"predictors": ["single_llm", "mini_swarm"], "agents": 2, "judge": "embedding"}
    fields |= {"reader": "own", "primary": ["mini_swarm", "sentiment_brier"], "token_cap": cap}
    run = controls_of(model, **fields)
    cases = run.predictions.groupby("predictor")["case"].nunique()
    assert "stopped" in codes(run) and run.failures.empty
    assert cases.to_dict() == dict.fromkeys([*fields["predictors"], "real_crowd"], cases.iloc[0])
    assert run.contrasts.query("primary")["n"].item() == cases.iloc[0]
    assert len(run.table("probe")) == cases.iloc[0]
    assert any("wording" in cause and "token_cap" in cause for cause in run.manifest["causes"])


def test_check_compares_cases_with_their_source(sourced, capsys):
    assert main(["check", "cases"]) == 0
    copied = {"id": "reddit-0", "stimulus": "To use, and it waters all your plants!"}
    write_yaml(Path("cases/00.yaml"), copied | {"reaction": {"magnitude": 5}})
    assert main(["check", "cases"]) == 1
    said = capsys.readouterr().err
    assert "the source has 100" in said and "is the source's wording" in said


def test_the_projects_cases_agree_with_their_sources(data):
    cases = [*load_cases(ROOT / "cases"), *load_cases(ROOT / "cases/dev")]
    threads = find_originals(cases)
    assert len(threads) == len(cases) == 140
    assert [
        problem for case in cases for problem in source_mismatches(case, threads[case.id])
    ] == []


def test_threads_serve_as_cases_and_a_regression_learns_from_the_earlier_ones():
    write_threads(Path("posts.jsonl.gz"), 80)
    fields = {"cases": "posts.jsonl.gz", "predictors": ["text_regression"]}
    controls = controls_of(baseline="text_regression", withhold_real_text=True, **fields)
    study = controls.study
    assert {int(case.id[7:]) for case in study.load_examples()} == set(range(40))
    assert {int(name[7:]) for name in study.cases} == set(range(40, 80))
    assert stats.summarize_rho(controls.scored.ranks)["estimate"].item() > 0.6
    assert controls.record_names == ["predictions.jsonl"]
    with pytest.raises(InputError, match="text_regression needs development cases"):
        controls_of(
            baseline="text_regression",
            dev_cases=ROOT / "cases/001_reddit-1mgg3mh.yaml",
            predictors=["text_regression"],
            cases=ROOT / "cases",
            n_cases=1,
        )


def test_a_case_is_drafted_from_the_post_before_its_comments(server):
    write_threads(Path("posts.jsonl.gz"), 3)
    command = ["case", "new", "posts.jsonl.gz", "--model", "ollama/tiny"]
    assert main(command) == 1
    assert main([*command, "--thread", "1"]) == 0
    (case,) = load_cases("drafts")
    stances = case.reaction.stances
    assert (case.reaction.magnitude, stances.for_ + stances.against + stances.neutral) == (201, 1)
    assert case.labelled_by == "model (ollama/tiny)"
    assert "Fine." not in str(server.bodies[:2]) and "Dear." not in str(server.bodies)
    assert main([*command, "--thread", "1"]) == 1  # it never overwrites


def test_a_link_is_fetched_by_its_id(server, monkeypatch):
    from simkit.studies.reactions import imports

    item = {"id": 7, "type": "story", "title": "A tool", "points": 9, "author": "a"}
    item["children"] = [
        {"id": 8, "type": "comment", "text": "Neat.", "author": "b", "children": []}
    ]
    monkeypatch.setitem(server.RequestHandlerClass.FIXED, "/items/7", item)
    monkeypatch.setattr(imports, "LINKS", dict.fromkeys(imports.LINKS, server.url + "/items/{}"))
    assert imports.find_thread("https://news.ycombinator.com/item?id=7").comments[0].text == "Neat."
    with pytest.raises(InputError, match="could not be fetched"):
        imports.find_thread("https://old.reddit.com/r/tools/comments/abc/a_tool/")
    with pytest.raises(InputError, match="not a link to"):
        imports.find_thread("https://example.org/item?id=7")


def test_the_ceiling_is_the_binomial_one():
    fields = {"id": "a", "stimulus": "x", "reaction": {"stances": {"for": 8, "against": 2}}}
    positive, negative = binom.sf(6, 10, 0.8), binom.cdf(3, 10, 0.8)
    found = ceilings([Case.parse(fields, "test")] * 20)
    assert found["sentiment_accuracy"] == pytest.approx(positive, abs=0.01)
    purity = positive**2 + negative**2 + (1 - positive - negative) ** 2
    assert found["sentiment_brier"] == pytest.approx(1 - purity, abs=0.015)


@pytest.mark.parametrize(
    ("name", "year"),
    [
        ("ollama/qwen2.5:7b", 2024),
        ("hf/HuggingFaceTB/SmolLM2-360M-Instruct", 2024),
        ("ollama/llama3.1:8b-instruct-q4_K_M", 2023),
        ("ollama/qwen2.5-my-finetune:7b", None),
        ("openai/anything", None),
    ],
)
def test_an_unknown_cutoff_stays_unknown(name, year):
    assert (cutoff_of(name) and cutoff_of(name).year) == year


def test_second_labels_are_read_by_case():
    Path("second_labels.csv").write_text(
        "case,for,against,neutral,objections\ncase-02,1,9,0,\ncase-00,5,5,0,It costs too much.\n"
    )
    second = second_labels(Path())
    assert {case: (t.sentiment, t.polarization, t.objections) for case, t in second.items()} == {
        "case-00": ("mixed", 1.0, ("It costs too much.",)),
        "case-02": ("negative", 0.2, ()),
    }
