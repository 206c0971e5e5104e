"""The measure of sense, `planned` in one call, and plans for a writer of one's own."""

import json

import numpy as np
import pytest
from support.earlier_runs import earlier_run
from support.inputs import ROOT
from support.scripted import ScriptedBackend
from support.threads import random_threads, thread_of, write_threads

import simkit
from scripts import fit_sense
from simkit.errors import InputError, TrialFailed
from simkit.io.threads import Post, Traits, load_threads
from simkit.io.threads.native import write_shapes
from simkit.llm import Model, Reply
from simkit.studies.threads.metrics import Instruments, score_threads, select, with_traits
from simkit.studies.threads.metrics.catalogue import HELD_OUT_METRICS
from simkit.studies.threads.metrics.sense import reply_fit
from simkit.studies.threads.predictors import imitation, planned

SENSE = ["coherence", "reply_fit"]
TEXTS = [
    "The pump in mine failed after a month, and the shop sent a new pump for free.",
    "I would not trust it with a fern, because ferns need their soil to stay damp all day.",
    "My bank charges a fee on every card payment, so I moved my savings to another bank.",
]


def test_reply_fit_is_the_parents_cosine_minus_the_mean_of_the_other_earlier_texts():
    vectors = {"post": [1, 0], "a": [0, 1], "b": [0.6, 0.8], "c": [0.8, 0.6]}
    thread = thread_of([-1, 0, -1], ["a", "b", "c"], title="post")
    fit = reply_fit(thread, lambda texts: np.array([vectors[text] for text in texts]))
    assert fit == pytest.approx(((0.8 - 0.6) + (0.8 - (0.6 + 0.96) / 2)) / 2)


def test_scrambled_and_spliced_comments_are_less_coherent_and_short_ones_are_not_judged():
    rng, words = np.random.default_rng(0), [text.split() for text in TEXTS]
    kinds = {
        "whole": TEXTS,
        "scrambled": [" ".join(rng.permutation(each)) for each in words],
        "spliced": [" ".join(words[at][:8] + words[at - 1][-8:]) for at in range(3)],
        "short": ["No.", "[deleted]", "[deleted]"],
    }
    threads = [thread_of([-1, 0, 1], texts, name) for name, texts in kinds.items()]
    table = score_threads(threads, Instruments(metrics=["sense"]))
    assert table.at["whole", "coherence"] > table.loc[["scrambled", "spliced"], "coherence"].max()
    assert table.loc["short", SENSE].isna().all()


def test_sense_is_measured_by_default_and_no_simulator_reads_it():
    assert set(SENSE) <= set(select()) & HELD_OUT_METRICS
    assert imitation._read(TEXTS).sense is None


def test_planted_controls_are_caught_and_real_threads_are_not(data):
    table = fit_sense.separations("val")
    assert (table["auc"].drop("real against real") >= 0.9).all()
    null = table.loc["real against real"]
    assert null["low"] < 0.5 < null["high"]
    assert all(abs(null[name]) < null[f"{name}_band"] for name in SENSE)


def test_a_run_without_sense_opens_and_says_so_once():
    earlier = simkit.load_run(earlier_run("threads"))
    assert list(earlier.checks["code"]).count("no_sense") == 1
    assert "no_sense" not in set(simkit.load_run(ROOT / "outputs/reference/threads").checks["code"])


TRAITS = [
    Traits(words=3, rude=True),
    Traits(words=30, stance="disagree"),
    Traits(words=4, asks=True),
]


def in_one_call(texts, **options):
    example = thread_of([-1, 0, 1])
    labelled = zip(example.comments, TRAITS, strict=True)
    example = example.replace(comments=[c.model_copy(update={"traits": t}) for c, t in labelled])
    reply = json.dumps({f"comment_{at + 1}": text for at, text in enumerate(texts)})
    model = Model(ScriptedBackend(lambda request: Reply(reply), digest=reply))
    context = simkit.Context(model, np.random.default_rng(0), [example])
    post = Post(title="Soup maker", text="It stirs by itself.", comment_count=3)
    return planned(post, context, one_call=True, **options), context


def test_one_call_carries_the_whole_plan_and_no_training_text():
    comments, context = in_one_call(texts := ["Damn thing leaks.", "no " * 19 + "way", "Why?"])
    assert [(c.parent, c.text) for c in comments] == [*zip([None, "1", "2"], texts, strict=True)]
    assert context.notes == {"off_plan": {}}
    (call,) = context.model.calls
    assert "u1 replies to the post, in about 3 words. It swears or insults." in call.prompt
    assert "replies to comment_1, in about 30 words. It bluntly disagrees." in call.prompt
    assert not any(comment.text in call.prompt for comment in context.examples[0].comments)


def test_departures_from_the_plan_are_noted_and_a_missing_comment_fails():
    texts = ["It leaks.", "Wrong.", "It leaks."]
    assert in_one_call(texts)[1].notes["off_plan"] == {"2": ["length"], "3": ["question", "repeat"]}
    assert in_one_call(texts, lengths=False, tone=False)[1].notes["off_plan"] == {"3": ["repeat"]}
    with pytest.raises(TrialFailed, match="comment_3"):
        in_one_call(texts[:2])
    with pytest.raises(InputError, match="one_call"):
        in_one_call(texts, candidates=2)


def test_rudeness_is_labelled_and_survives_in_shapes(tmp_path):
    (thread,) = with_traits(
        [thread_of([-1, -1], ["Hello, I assume it works.", "This crap leaks."])]
    )
    write_shapes([thread], tmp_path / "shapes.jsonl")
    (shape,) = load_threads(tmp_path / "shapes.jsonl")
    assert [comment.traits.rude for comment in shape.comments] == [False, True]
    stored = load_threads(ROOT / "cases/threads/shapes.jsonl.gz")
    assert any(c.traits and c.traits.rude for thread in stored for c in thread.comments)


def test_exported_plans_are_those_that_planned_follows_and_come_back_as_predictions(model):
    posts = {"cases": write_threads("real.jsonl", random_threads(4)), "seed": 3}
    plans = simkit.thread_plans(**posts)
    plans.assign(text="Fine by me.").to_csv("mine.csv", index=False)
    run = simkit.run(
        "threads",
        **posts,
        model=model,
        predictors=[{"use": "planned", "one_call": True}],
        predictions={"mine": "mine.csv"},
        metrics=["structure"],
        primary=None,
    )
    shapes = run.scores.pivot(index=["case", "metric"], columns="predictor", values="value")
    assert len(plans) == 24 and shapes["mine"].equals(shapes["planned"])
    kept = 24 - sum(len(notes.get("off_plan", ())) for notes in run.predictions["notes"].dropna())
    checks = run.checks.set_index("code")["text"]
    assert f"{kept} of 24 comments" in checks["off_plan"] and "no_sense" in checks
