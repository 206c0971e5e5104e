"""The thread study from posts to report, and the numbers and the run that ship with it."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support.inputs import ROOT, simkit, write_yaml
from support.pipeline import measured, planned, predicted
from support.threads import REMARKS, random_threads, thread_of

from simkit import load_cases, load_run, rescore, stats
from simkit.commands.cli import main
from simkit.commands.notebooks import plan
from simkit.errors import InputError
from simkit.io.threads import load_threads, write_threads
from simkit.studies.reactions.data.originals import as_case
from simkit.studies.threads.data import STORED_SIZES, RealText
from simkit.studies.threads.metrics import Instruments, score_threads
from simkit.studies.threads.metrics.instruments import tag_of
from simkit.studies.threads.terms import GAP

STORED, REFERENCE = ROOT / "cases/threads", ROOT / "outputs/reference/threads"
NO_MODEL = ["structure", "length_cv"]


@pytest.fixture(autouse=True)
def nothing_fetched(tmp_path, monkeypatch):
    """Models stay where they are, but no dataset is found in the user's cache."""
    monkeypatch.setattr("simkit.io.datasets.user_cache", lambda: tmp_path / "user")


@pytest.fixture
def real():
    threads = random_threads(12, size=9, split="test", platform="forum", topic="plants")
    threads += random_threads(6, size=9, seed=1, prefix="old", split="train")
    write_threads(threads, "real.jsonl")
    return threads


def study_of(model, **fields):
    fields = {"cases": "real.jsonl", "metrics": NO_MODEL} | fields
    return planned("threads", fields, model)


def features(scored):
    return GAP.features(scored)


def test_a_simulator_sees_the_post_a_count_and_only_training_threads(real, model):
    seen = []

    def spy(post, context):
        seen.append((post, context.examples))
        return ["Fine."] * 99

    study = study_of(model, predictors=[spy], comments=6)
    trials = (scored := measured(study)).trials
    for post, examples in seen:
        assert post.comment_count == 6
        assert not any(remark in post.model_dump_json() for remark in REMARKS)
        assert {thread.id for thread in examples} == {f"old{i}" for i in range(6)}
    assert {len(trial.prediction.comments) for trial in trials} == {6}
    expected = {thread.id: sum(thread.depths[:6]) / 6 for thread in real[:12]}
    assert features(scored)["real"]["avg_depth"].to_dict() == expected


def test_notes_that_quote_the_post_are_withheld(real, model):
    def parrot(post, context):
        context.notes["persona"] = post.text
        return [post.text]

    for withhold in (False, True):
        scored = measured(study_of(model, predictors=[parrot], withhold_real_text=withhold))
        assert (real[0].text in str(scored.records)) != withhold


def test_failed_and_short_threads_are_reported_and_never_filled_in(real, model):
    def moody(post, context):
        return {"t0": [], "t1": [{"id": "a", "parent": "a", "text": "x"}]}.get(
            post.title.split()[1], ["Hm."]
        )

    study = study_of(model, predictors=[moody])
    trials = (scored := measured(study)).trials
    assert sorted(trial.case for trial in trials if trial.error) == ["t0", "t1"]
    assert set(scored.scores.query("status == 'failed'")["case"]) == {"t0", "t1"}
    table = stats.compare_distributions(features(scored)["moody"], features(scored)["real"]).table
    assert set(table["n_real"]) <= {0, 10}
    assert "10 threads of moody are smaller" in str(scored.checks)


def test_files_are_paired_by_id_or_else_matched_on_size(real, model):
    write_threads(real[3:8], "own.jsonl")
    write_threads(
        [*random_threads(4, 20, prefix="x"), thread_of([-1], name="small")], "other.jsonl"
    )
    study = study_of(model, predictors=[], files={"own": "own.jsonl", "other": "other.jsonl"})
    trials = (scored := measured(study)).trials
    own = features(scored)["own"]
    pd.testing.assert_frame_equal(own, features(scored)["real"].loc[own.index], check_names=False)
    sizes = [t.prediction and len(t.prediction.comments) for t in trials if t.predictor == "other"]
    assert sizes == [8] * 4 + [None] * 8
    assert "other answers other posts" in str(scored.checks)


def test_the_metrics_catch_the_control_on_real_threads(data, model):
    write_threads(load_threads(data / "threads/reddit.jsonl.gz")[::20], "few.jsonl")
    fields = {"cases": "reddit", "split": "val", "train": "few.jsonl", "n_cases": 25, "comments": 6}
    study = study_of(model, predictors=["shuffled"], metrics=["reply_relevance"], **fields)
    scored = measured(study)
    found = stats.compare_distributions(
        features(scored)["shuffled"], features(scored)["real"]
    ).table.iloc[0]
    assert found["verdict"] == "differs" and found["cliffs_delta"] < -0.7


def test_a_fresh_clone_runs_on_stored_numbers_without_the_control_or_detoxify(model):
    study = study_of(model, cases=ROOT / "cases", n_cases=30, metrics=["structure", "detoxify"])
    trials = (scored := measured(study)).trials
    assert list(features(scored)) == ["real", "flat", "agents", "prompted", "planned"]
    assert not any(trial.error for trial in trials) and not study.scorer.networks
    has_structure = features(scored)["real"]["max_depth"].notna()
    assert set(scored.table("cases").set_index("case").loc[has_structure, "platform"]) == {"reddit"}
    caveats = str(scored.checks)
    assert "shuffled needs the text" in caveats and "Detoxify was not run" in caveats
    assert not {thread.id for thread in study.examples} & set(study.cases)


def test_mirobenchs_tables_are_a_real_side_for_its_instruments_only(model):
    table = Path("bench/laptops/reference_scores/thread_scores_test.csv")
    table.parent.mkdir(parents=True)
    rows = "".join(f"slim_book,{i},{3 * i},{i},Is it quiet?\n" for i in range(1, 6))
    table.write_text("product,thread_id,comment_count,max_depth,thread_title\n" + rows)
    with pytest.raises(InputError, match="instruments: scored with 'mirobench'"):
        study_of(model, cases="bench")
    study = study_of(
        model, cases="bench", predictors=["flat"], comments=12, instruments="mirobench"
    )
    scored = measured(study)
    assert features(scored)["real"]["max_depth"].to_dict() == {"2": 2, "3": 3, "4": 4}
    assert set(scored.table("cases")["domain"]) == {"laptops"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"predictors": ["planed"]}, "Did you mean 'planned'"),
        ({"predictors": [{"use": "planned", "tones": False}]}, "no option 'tones'"),
        ({"predictors": []}, "predictors: empty"),
        ({"predictors": ["shuffled"], "cases": str(ROOT / "cases")}, "shuffled needs the text"),
        ({"cases": str(ROOT / "cases"), "comments": 7}, "simkit fetch"),
        ({"files": {"flat": "real.jsonl"}}, "'flat' is taken"),
        ({"primary": "planned:style"}, "the metric 'style' is unknown"),
        ({"leave_out": ["detox"]}, "leave_out: unknown metric"),
        ({"comments": 20, "min_comments": 15}, "no thread with 15"),
    ],
)
def test_wrong_params_stop_before_any_call(fields, message, real, model):
    with pytest.raises(InputError, match=message):
        study_of(model, **fields)
    assert not model.backend.requests


@pytest.mark.slow
def test_the_notebook_runs_and_withholds_real_text(real, server):
    write_threads(
        [thread_of([-1] * 9, ["<script>alert(1)</script>"] * 9, t.id) for t in real], "lab.jsonl"
    )
    fields = {"model": "ollama/tiny", "cases": "real.jsonl", "comments": 5, "n_cases": 10}
    fields |= {"files": {"lab": "lab.jsonl"}, "withhold_real_text": True, "leave_out": ["detoxify"]}
    done = simkit("run", write_yaml(Path("params/threads/small.yaml"), fields))
    assert done.returncode == 0, done.stderr
    assert "on written metrics" in done.stdout.lower() and "Detoxify was not run" in done.stdout
    folder = Path("outputs/threads/small")
    report = (folder / "report.html").read_text()
    assert "&lt;script&gt;alert(1)" in report and "<script>alert(1)" not in report
    assert report.count("<img") >= 6
    written = "".join(file.read_text() for file in folder.iterdir() if file.suffix != ".png")
    assert not any(text in written for text in [*REMARKS[:3], "It orders soil"])

    scores, gaps = pd.read_csv(folder / "scores.csv"), pd.read_csv(folder / "gaps.csv")
    depths = scores[scores["metric"] == "avg_depth"].groupby("predictor")["value"]
    ours, theirs = (depths.get_group(name).to_numpy() for name in ("agents", "real"))
    delta = gaps.set_index(["predictor", "metric"]).loc[("agents", "avg_depth"), "cliffs_delta"]
    assert delta == pytest.approx((ours[:, None] > theirs).mean() - (ours[:, None] < theirs).mean())
    assert json.loads((folder / "manifest.json").read_text())["calls"] == len(server.bodies)
    assert main(["check", str(folder)]) == 0


def test_the_projects_params_are_sound(monkeypatch):
    monkeypatch.chdir(ROOT)
    jobs = [plan(file) for file in (ROOT / "params/threads").glob("*.yaml")]
    assert {job.notebook.path.stem for job in jobs} == {"threads"}


@pytest.mark.parametrize("size", STORED_SIZES)
def test_stored_scores_cover_the_cases_and_agree_with_the_stored_shapes(size):
    table = pd.read_csv(STORED / f"profiles-{size}.csv.gz", index_col="thread_id")
    assert set(table["instruments"]) == {tag_of("fast")}, "run scripts/store_threads.py"
    assert (table.query("platform == 'reddit'")["topic"].value_counts() >= 30).sum() >= 5
    assert {case.id for case in load_cases(ROOT / "cases")} <= set(
        table["platform"] + "-" + table.index
    )
    shapes = [
        t.earliest(size) for t in load_threads(STORED / "shapes.jsonl.gz") if t.id in table.index
    ]
    ours = score_threads(shapes, Instruments(metrics=["structure"])).loc[
        table.index, :"author_gini"
    ]
    pd.testing.assert_frame_equal(ours, table[ours.columns], check_dtype=False)


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("A tap.\n\n**EDIT 2:** Thanks, all!\n\nIt was the washer.", "A tap."),
        ("Update: solved.\n\nA tap.\n\\--- edit ---\nThanks!", "A tap."),
        ("A tap.\nUpdate the firmware.\nEdit-friendly too.", None),
    ],
)
def test_a_simulator_sees_no_note_that_was_added_to_the_post_later(text, seen, model):
    write_threads([thread := random_threads(1)[0].replace(text=text)], "real.jsonl")
    study = study_of(model, predictors=["flat"])
    assert study.cases[thread.id].post.text == (seen or text)
    assert as_case(thread.replace(score=1)).stimulus.split() == (seen or text).split()


def test_a_file_that_lacks_posts_fails_on_them_and_is_given_the_others(real, model):
    write_threads([t.replace(title="", text="") for t in real[:5]], "lab.jsonl")
    study = study_of(model, predictors=[], files={"lab": "lab.jsonl"})
    trials = predicted(study)
    assert sum(bool(trial.error) for trial in trials) == 7
    assert all(t.prediction.title == study.cases[t.case].post.title for t in trials if not t.error)
    assert study.primary is None


def test_a_runs_simulators_are_never_pooled(real, model, capsys):
    study = study_of(model, predictors=["flat", "agents"], runs=2)
    rows = measured(study).records["predictions.jsonl"]
    Path("run.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = ["score", "run.jsonl", "--against", "real.jsonl", "--metrics", "max_depth"]
    assert main(command) == 1
    assert "Name one of them" in capsys.readouterr().err
    assert main([*command, "--predictor", "flat"]) == 0
    assert "12 threads are compared in pairs" in capsys.readouterr().err


def test_stored_scores_are_what_the_instruments_give_today(data):
    table = pd.read_csv(STORED / "profiles-8.csv.gz", index_col="thread_id").loc[:, :"author_gini"]
    threads = [t for t in load_threads(data / "threads/reddit.jsonl.gz") if t.id in table.index]
    ours = score_threads([t.earliest(8) for t in threads[:8]], Instruments(metrics=list(table)))
    pd.testing.assert_frame_equal(
        ours[table.columns], table.loc[ours.index], atol=1e-3, check_dtype=False
    )


@pytest.mark.skipif(
    not (REFERENCE / "manifest.json").exists(),
    reason="needs a run of params/threads/reference.yaml",
)
def test_the_reference_run_holds_no_real_text(data):
    cases = json.loads((REFERENCE / "manifest.json").read_text())["cases"]
    threads = [t for t in load_threads(data / "threads/reddit.jsonl.gz") if t.id in cases]
    assert len(threads) >= 60 and {thread.split for thread in threads} == {"test"}
    real = RealText(thread.earliest(12) for thread in threads)
    assert real.is_in(threads[0].opening)
    for thread in load_threads(REFERENCE / "predictions.jsonl"):
        assert not any(real.is_in(c.text) for c in thread.comments if c.readable)
        assert not thread.opening
        assert not thread.id.startswith("shuffled") or not any(c.readable for c in thread.comments)


@pytest.mark.slow
def test_the_first_screen_says_that_a_steered_simulator_is_flattered(data):
    run = rescore(load_run(REFERENCE))
    (fair,) = run.contrasts.query(
        "predictor == 'planned' and metric == 'held_out_metrics'"
    ).itertuples()
    assert "steered" in set(run.checks["code"]) and "flatter it" in run.overview.soundness
    assert f"the verdict is better (−{-fair.difference:.3f} [" in run.overview.answer


def test_real_words_are_known_through_underscores():
    real = RealText([thread_of([-1], ["the blue kettle boils much too slowly"])])
    assert real.is_in("The_blue kettle_boils much_too slowly, I hear")
