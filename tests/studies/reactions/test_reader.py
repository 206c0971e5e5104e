"""The reader of crowds, its positive control, and the share in favour."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from support.earlier_runs import earlier_run
from support.inputs import ROOT, case_fields, write_cases, write_yaml

import simkit
from simkit import Reaction, load_cases
from simkit.commands.notebooks import plan
from simkit.core.plan import study_for
from simkit.errors import InputError
from simkit.studies.reactions.params import ReactionParams
from simkit.studies.reactions.predictors import BUILT_IN, stance
from simkit.studies.reactions.predictors.crowd import Crowd, read_crowd
from simkit.studies.reactions.study import ReactionStudy

CASES = 24
PRAISE = ["I love this, my ferns have never looked better.", "Brilliant idea, ordering one now."]
BLAME = ["Overpriced junk that drowned my ferns.", "What a terrible idea, I would never buy it."]
POSTERS_OWN = "Thanks everyone, you are all wonderful!"


def comments_of(i):
    """From none of ten in favour to all ten, as `i` goes up."""
    return [(PRAISE if at < i % 11 else BLAME)[at % 2] for at in range(10)]


@pytest.fixture
def cases():
    for i in range(CASES):
        fields = case_fields(i) | {"id": f"reddit-{i}", "platform": "reddit"}
        fields["reaction"] = {"stances": {"for": i % 11, "against": 10 - i % 11}}
        fields["reaction"]["magnitude"] = i
        write_yaml(Path(f"cases/{i:02}.yaml"), fields)


@pytest.fixture
def source(monkeypatch):
    """The dataset that holds those cases' comments, among some that no label counts."""
    monkeypatch.setenv("SIMKIT_DATA", "data")
    uncounted = [{"id": f"op{n}", "text": POSTERS_OWN, "author": "op"} for n in range(9)]
    uncounted += [{"id": f"reply{n}", "text": PRAISE[0], "parent": "0"} for n in range(9)]
    lines = []
    for i in range(CASES):
        comments = [{"id": str(n), "text": text} for n, text in enumerate(comments_of(i))]
        thread = {"id": str(i), "platform": "reddit", "title": "A gadget"}
        lines.append(json.dumps(thread | {"comments": comments + uncounted}))
    Path("data/threads").mkdir(parents=True)
    Path("data/threads/reddit.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))


def perfect(stimulus, context):
    """Writes comments with the real crowd's stances, in its own words."""
    pro = int(stimulus.title.split()[1]) % 11
    said = ["Wonderful, this is just what I need."] * pro + ["Useless rubbish."] * (10 - pro)
    return read_crowd(stimulus, Crowd(said, pro, 10 - pro, 10), context)


def contrary(stimulus, context):
    """Certain, and wrong. Any crowd beats it on the Brier score, however it is read."""
    pro = int(stimulus.title.split()[1]) % 11
    return Reaction(sentiment="negative" if pro > 3 else "positive", support=1 - pro / 10)


def study(model, baseline, **more):
    terms = {"predictors": [baseline, perfect], "primary": ["perfect", "support_rho"]}
    name = getattr(baseline, "__name__", baseline)
    return simkit.run("reactions", **terms, baseline=name, model=model, control_cases=0, **more)


def test_the_classifier_tells_the_three_stances_apart():
    read = stance.classify([*PRAISE, *BLAME, "Which kinds of soil does it order?"])
    assert [max(each, key=each.get) for each in read] == [
        *["supportive"] * 2,
        *["critical"] * 2,
        "neutral",
    ]


@pytest.mark.parametrize("at_hand", [True, False])
def test_a_perfect_simulator_wins(model, cases, at_hand, request):
    if at_hand:
        request.getfixturevalue("source")
    run = study(model, "single_llm")
    assert run.verdict.startswith(
        "Better: perfect is better than the single LLM on support correlation"
    )
    assert run.table("reader")["passed"].all()
    assert not any("Is this comment" in each.prompt for each in model.backend.requests)
    assert "real_crowd" not in set(run.contrasts["predictor"])
    assert ("120 test cases" in run.verdict) != at_hand
    if at_hand:
        ceiling = run.summary.set_index(["predictor", "metric"])["estimate"]["real_crowd"]
        assert ceiling["support_rho"] > 0.95 and ceiling["sentiment_brier"] < 0.3
        assert f"support correlation of {ceiling['support_rho']:.3f}" in run.overview.soundness


@pytest.mark.slow
@pytest.mark.parametrize(("reader", "at_hand"), [("openai/tiny", True), ("own", False)])
def test_a_blind_reader_makes_the_report_refuse_a_verdict(
    model, server, cases, reader, at_hand, request
):
    if at_hand:
        request.getfixturevalue("source")
    run = study(model, contrary, reader=reader)
    brier = run.contrasts.set_index("metric").loc["sentiment_brier"]
    assert brier["difference"] < 0 and brier["p_adjusted"] < 0.05
    assert set(run.contrasts["verdict"]) == {"undecided"}
    assert "The positive control failed" in run.overview.answer
    assert ("real comments of 24 cases" in run.verdict) == at_hand
    assert bool(server.bodies) == (reader != "own")

    folder = run.save("out")
    assert simkit.rescore(folder, predictors=[contrary, perfect]).verdict == run.verdict
    for file in folder.iterdir():
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        assert b"ferns" not in content, file.name


def test_a_reader_that_knows_only_plain_comments_fails_on_the_real_ones(
    model, cases, source, monkeypatch
):
    real = stance.features
    monkeypatch.setattr(
        stance, "features", lambda texts: real(["Hm." if t in PRAISE + BLAME else t for t in texts])
    )
    run = study(model, contrary)
    assert run.table("reader").set_index("check")["passed"]["invented_comments_auc"]
    assert "The positive control failed" in run.overview.answer


def test_support_rho_is_spearmans_and_has_a_ceiling(model, cases):
    run = simkit.run("reactions", predictors=["single_llm"], model=model)
    ours = [trial.prediction.support for trial in run.scored.trials]
    expected = spearmanr(ours, np.arange(CASES) % 11).statistic
    assert run.summary.set_index("metric")["estimate"]["support_rho"] == pytest.approx(expected)

    rng, shares = np.random.default_rng(1), np.arange(CASES) % 11 / 10
    again = np.mean([spearmanr(shares, rng.binomial(10, shares)).statistic for _ in range(300)])
    best = run.table("ceilings").set_index("metric")["ceiling"]
    assert best["support_rho"] == pytest.approx(again, abs=0.01)


@pytest.mark.slow
def test_every_built_in_gives_the_share_and_every_metric_has_a_ceiling(model):
    """The engines' own tests cover them."""
    names = [name for name in BUILT_IN if name not in ("oasis", "mirofish", "mirofish_report")]
    names[names.index("single_llm_repeated")] = {"use": "single_llm_repeated", "tokens": 1}
    run = simkit.run("reactions", cases=ROOT / "cases", n_cases=6, predictors=names, model=model)
    assert all(trial.prediction.support is not None for trial in run.scored.trials)
    assert set(run.table("ceilings")["metric"]) == {
        m.name for m in run.study.metrics if m.direction
    }


def test_cases_with_no_stances_are_led_by_the_brier_score(model):
    sheet = pd.DataFrame({"stimulus": ["Free.", "Dear."], "sentiment": ["positive", "negative"]})
    run = simkit.run("reactions", "params/reactions/quick.yaml", cases=sheet, model=model)
    assert list(run.contrasts.query("primary")["metric"]) == ["sentiment_brier"]
    assert "the sentiment Brier score leads" in run.verdict


def test_what_was_stored_with_no_reader_is_read_by_its_own_model():
    manifest = earlier_run("reactions-quick") / "manifest.json"
    stored = json.loads(manifest.read_text())
    stored["parameters"].pop("reader", None)
    Path("manifest.json").write_text(json.dumps(stored))
    assert plan(Path("manifest.json"), check=False).params.reader == "own"
    forecast = ROOT / "tests/release/fixtures/forecast.yaml"
    assert study_for(ReactionStudy, ReactionParams(cases=forecast)).params.reader == "own"
    assert ReactionParams().reader == "classifier"


def test_a_threshold_with_no_judge_named_is_still_a_cosine():
    assert (ReactionParams().judge, ReactionParams(judge_threshold=0.6).judge) == (
        "nli",
        "embedding",
    )


def test_an_unknown_reader_is_refused():
    write_cases(Path("cases"), 2)
    with pytest.raises(InputError, match=r"reader: .*clasifier.*Give classifier, own"):
        simkit.run("reactions", reader="clasifier")


def test_the_reader_was_fitted_on_no_case():
    labels = pd.read_csv(ROOT / "scripts/labels/stance.csv", dtype=str)
    ids = {case.id for folder in ("cases", "cases/dev") for case in load_cases(ROOT / folder)}
    assert len(ids) == 140 and ids.isdisjoint(labels["platform"] + "-" + labels["thread_id"])


def test_the_classifier_reads_the_development_cases_real_comments(data):
    run = simkit.run("reactions", cases=ROOT / "cases/dev", predictors=["dumb"], baseline="dumb")
    found = run.summary.set_index(["predictor", "metric"])["estimate"]["real_crowd"]
    assert found["support_rho"] > 0.5 and found["sentiment_brier"] < 2 / 3


@pytest.mark.parametrize("field", ["magnitude", "support"])
def test_predictions_of_a_rank_alone_get_a_verdict(field, cases, source, monkeypatch):
    if field == "magnitude":
        monkeypatch.setattr(stance, "encoders", lambda: pytest.fail("The reader was opened."))
    truth = pd.Series({case.id: getattr(case.truth, field) for case in load_cases(Path("cases"))})
    ranks = truth.rank(pct=True).rename_axis("case")
    given = {"right": ranks, "wrong": 1 - ranks}
    given = {name: each.reset_index(name=field) for name, each in given.items()}
    run = simkit.run("reactions", predictors=[], predictions=given, baseline="wrong")
    assert list(run.contrasts["verdict"]) == ["better"]
    assert ("real_crowd" in set(run.summary["predictor"])) == (field == "support")


def test_only_an_old_manifest_is_read_by_its_own_model(cases):
    assert ReactionParams.from_notebook({"cases": "cases"}).reader == "classifier"
    run = simkit.run("reactions", predictors=["dumb"], baseline="dumb", judge="embedding")
    del run.manifest["parameters"]["reader"]
    assert simkit.rescore(run).study.params.reader == "own"
    assert plan(run.save("out"), check=False).params.reader == "own"
