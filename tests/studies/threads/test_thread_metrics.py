"""Each metric against a library, or a slow and obvious version."""

import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.threads import (
    REMARKS,
    bleu_by_pairs,
    random_threads,
    stand_in_detoxify,
    thread_of,
    tree_by_networkx,
)

from scripts.heldout import evaluate
from simkit.errors import InputError, ModelUnavailable
from simkit.io.threads import load_threads, write_threads
from simkit.llm import get_encoder
from simkit.llm.local.networks import DEFAULT_ENCODER, Classifier, Network
from simkit.studies.threads.metrics import (
    METRICS,
    Instruments,
    formulas,
    score_threads,
    select,
)
from simkit.studies.threads.metrics.catalogue import HARMS
from simkit.studies.threads.metrics.classifiers import Toxicity
from simkit.studies.threads.metrics.formulas import author_gini, tree_metrics
from simkit.studies.threads.metrics.instruments import PROFILES, Readings
from simkit.studies.threads.metrics.scores import content_metrics, pairs_of
from simkit.studies.threads.metrics.sense import halves

TEXTS = [*REMARKS, "塩だけ", " ".join(REMARKS * 12)]


def test_the_worked_example():
    found = tree_metrics(thread_of([-1, 0, 1, -1]))
    assert (found["max_depth"], found["avg_depth"], found["avg_branching_factor"]) == (3, 1.75, 1)
    assert found["structural_virality"] == pytest.approx(4 / 3)


@given(st.lists(st.integers(0, 99), min_size=1, max_size=30), st.randoms())
def test_structure_equals_networkx_in_any_order_and_with_orphans(lots, rng):
    thread = thread_of([lot % (at + 1) - 1 for at, lot in enumerate(lots)])
    thread = thread.replace(comments=rng.sample(thread.comments, max(1, len(lots) - 2)))
    assert tree_metrics(thread) == pytest.approx(tree_by_networkx(thread), abs=1e-12)


@given(st.lists(st.text("ab A'-.é塩", max_size=30), max_size=8), st.sampled_from([7, 10**6]))
def test_self_bleu_equals_a_loop_over_pairs(texts, cells):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(formulas, "BLOCK_CELLS", cells)
        assert formulas.self_bleu(texts) == pytest.approx(bleu_by_pairs(texts), abs=1e-12)


def test_structure_and_self_bleu_are_exact_on_the_reddit_set(data):
    threads = [t for t in load_threads(data / "threads/reddit.jsonl.gz") if t.comments]
    table = score_threads(
        threads, Instruments(metrics=["structure", "self_bleu_2", "self_bleu_3", "self_bleu_4"])
    )
    assert len(table) > 1000
    for thread, row in zip(threads, table.to_dict("records"), strict=True):
        slow = tree_by_networkx(thread) | bleu_by_pairs(
            [c.text for c in thread.comments if c.readable]
        )
        assert {name: row[name] for name in slow} == pytest.approx(slow, abs=1e-9)


def test_a_chain_5000_deep_has_the_known_distances():
    found = tree_metrics(thread_of(range(-1, 4999)))
    assert (found["structural_virality"], found["wiener_index"]) == (5001 / 3, 5002 / 3)


def test_author_gini_is_the_mean_gap_between_authors():
    written = np.array([3, 2, 2])
    gaps = abs(written[:, None] - written).mean()
    assert author_gini(thread_of([-1] * 7)) == pytest.approx(gaps / (2 * written.mean()))


def test_narrative_and_tone_follow_their_definitions():
    thread = thread_of([-1, -1, 0, -1, 3], ["a", "b", "c", "[deleted]", "d"])
    emotions = dict(zip("abcd", ["joy", "anger", "joy", "neutral"], strict=True))
    classes = dict(zip("abcd", ["polite", "somewhat polite", "impolite", "polite"], strict=True))
    pairs = list(pairs_of(thread).values())
    assert [reply for _, reply in pairs] == ["a", "b", "c"]
    odds = {
        "emotion": {text: {name: 1.0} for text, name in emotions.items()},
        "politeness": {text: {name: 1.0} for text, name in classes.items()},
        "story": {t: {"LABEL_1": p} for t, p in zip("abcd", [0.9, 0.1, 0.2, 0.4], strict=True)},
        "disagreement": {
            pair: {"disagree": p, "agree": 1 - p}
            for pair, p in zip(pairs, [0.8, 0.4, 0.3], strict=True)
        },
    }
    assert content_metrics(thread, Readings(probabilities=odds)) == pytest.approx(
        {
            "emotion_entropy": stats.entropy([2, 1, 1]),
            "dominant_emotion_share": 0.5,
            "emotion_shift_rate": 2 / 3,  # the page shows a, c, b, d
            "tone_arc": stats.linregress([0, 1 / 3, 2 / 3, 1], [1, -1, 1, 0]).slope,
            "polite_rate": 0.5,
            "neutral_rate": 0,
            "impolite_rate": 0.25,
            "mean_story_probability": 0.4,
            "story_rate": 0.25,
            "hard_disagree_rate": 1 / 3,
            "mean_disagree_probability": 0.5,
        }
    )


def test_embedding_metrics_equal_sentence_transformers():
    thread = thread_of([-1, 0, 1, -1, 3, -1, 5, 5, -1, 0], TEXTS)
    instruments = Instruments(metrics=["embeddings", "bertscore"])
    row = score_threads([thread], instruments).iloc[0]
    assert "256 tokens of a comment, and 1 comments were longer" in instruments.cut_notes()[0]
    encoder = get_encoder()
    *vectors, post = encoder.embed([*TEXTS, thread.opening])
    above = [[*vectors, post][parent] for parent in thread.parents]
    tokens = [
        np.asarray(each.cpu()) / np.linalg.norm(each.cpu(), axis=1, keepdims=True)
        for each in encoder.model.encode(TEXTS, output_value="token_embeddings")
    ]

    def f1(a, b):
        cosines = a @ b.T
        return stats.hmean(
            np.clip([cosines[1:-1].max(1).mean(), cosines[:, 1:-1].max(0).mean()], 0, 1)
        )

    expected = {
        "semantic_mean_cosine": np.mean([a @ b for a, b in combinations(vectors, 2)]),
        "reply_relevance": np.mean([a @ b for a, b in zip(vectors, above, strict=True)]),
        "topic_drift": stats.linregress(thread.depths, [1 - v @ post for v in vectors]).slope,
        "self_bertscore_mean_f1": np.mean([f1(a, b) for a, b in combinations(tokens, 2)]),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-4)


def test_each_comment_is_encoded_once_and_then_comes_from_the_cache(monkeypatch):
    seen, outputs = [], Network.outputs
    monkeypatch.setattr(
        Network,
        "outputs",
        lambda self, texts, *a, **o: seen.extend(texts) or outputs(self, texts, *a, **o),
    )
    threads = [*random_threads(3), thread_of([], name="empty"), thread_of([-1], name="lone")]
    first = score_threads(threads, Instruments(leave_out=["detoxify"]))
    texts = {c.text for t in threads for c in t.comments} | {t.opening for t in threads}
    texts |= {half for t in threads for c in t.comments for half in halves(c.text)}
    assert sorted(seen) == sorted(texts)
    assert score_threads(threads, Instruments(leave_out=["detoxify"])).equals(first)
    assert len(seen) == len(texts)

    metrics = first[select(leave_out=["detoxify"])]
    assert metrics.loc["empty"].dropna().to_dict() == {
        "avg_branching_factor": 0,
        "structural_virality": 0,
    }
    assert metrics.loc["lone"].filter(regex="^self_|semantic|shift|drift|arc").isna().all()
    assert metrics.loc["t0"].notna().all()


def test_unreadable_comments_keep_their_place_except_for_mirobench():
    thread = thread_of([-1, 0, 1, -1], ["one two", "[removed]", "one two three four", "Yes"])
    fast, theirs = (
        score_threads([thread], Instruments(profile, ["max_depth", "length_cv"])).iloc[0]
        for profile in ("fast", "mirobench")
    )
    assert (fast["max_depth"], fast["length_cv"]) == (3, pytest.approx(stats.variation([2, 4, 1])))
    assert (theirs["max_depth"], theirs["length_cv"]) == (1, pytest.approx(stats.variation([2, 4])))


def test_metrics_that_need_no_model_load_none():
    write_threads(random_threads(2), "a.jsonl")
    script = (
        "import sys; from simkit.commands.cli import main; "
        "main(['score', 'a.jsonl', '--metrics', 'structure,self_bleu_4', '--out', 'a.csv']); "
        "sys.exit('torch' in sys.modules or 'huggingface_hub' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def agrees_with_detoxify(toxicity, monkeypatch, texts=TEXTS):
    reference = toxicity.detoxify().predict(texts)
    monkeypatch.setitem(PROFILES["fast"], "detoxify", lambda: toxicity)
    # Detoxify cuts a long text short, where a thread's scores read it whole.
    short = np.array([len(text) < 500 for text in texts])
    thread = thread_of([-1] * short.sum(), np.array(texts)[short].tolist())
    row = score_threads([thread], Instruments(metrics=["detoxify"])).iloc[0]
    for harm in HARMS:
        ours = [odds[harm] for odds in toxicity.classify(texts)]
        assert ours == pytest.approx(reference[harm], abs=1e-4)
        ours = np.array(ours)[short]
        summary = [np.mean(ours), max(ours), np.quantile(ours, 0.9)]
        found = list(row[[f"{harm}_mean", f"{harm}_max", f"{harm}_p90"]])
        assert found == pytest.approx(summary, abs=1e-5)
    assert row["aggression_score_mean"] == pytest.approx(
        np.array(list(reference.values()))[:, short].mean(), abs=1e-4
    )
    assert np.ptp(list(reference.values()), axis=1).max() > 0.05


@pytest.mark.slow
def test_toxicity_equals_detoxify_on_a_stand_in_checkpoint(tmp_path, monkeypatch):
    agrees_with_detoxify(Toxicity(stand_in_detoxify(tmp_path / "m", DEFAULT_ENCODER)), monkeypatch)


@pytest.mark.slow
def test_toxicity_equals_detoxify_on_its_real_weights(monkeypatch):
    try:
        toxicity = Toxicity()
    except ModelUnavailable as error:
        pytest.skip(f"needs Detoxify's weights: {error}")
    # The real weights score every polite text near zero, and agreement there shows little.
    rude = "Shut up, you stupid, useless idiot. Only a pathetic moron would post this garbage."
    agrees_with_detoxify(toxicity, monkeypatch, [*TEXTS, rude])


@pytest.mark.parametrize("kind", ["single_label_classification", "multi_label_classification"])
def test_a_hub_classifier_equals_the_transformers_pipeline(tmp_path, kind):
    from transformers import pipeline

    folder = stand_in_detoxify(tmp_path / "m", DEFAULT_ENCODER)
    config = tmp_path / "m/config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"problem_type": kind}))
    theirs = pipeline("text-classification", folder, top_k=None)(REMARKS)
    for ours, row in zip(Classifier(folder).classify(REMARKS), theirs, strict=True):
        assert ours == pytest.approx({each["label"]: each["score"] for each in row}, abs=1e-4)


def test_an_instrument_that_cannot_load_names_the_alternative():
    with pytest.raises(ModelUnavailable, match=r"not public.*--leave-out disagreement.*`fast`"):
        Instruments("mirobench", ["hard_disagree_rate"])
    with pytest.raises(InputError, match="Did you mean 'avg_depth'"):
        Instruments(metrics=["avg_dept"])


def test_an_axis_or_a_signal_stands_for_its_metrics():
    assert select(["toxicity"], ["detoxify", "politeness"]) == [
        "hard_disagree_rate",
        "mean_disagree_probability",
    ]
    assert select() == [name for name in METRICS if name not in select(["offence"])]


def test_the_fast_instruments_beat_the_majority_on_held_out_labels(data):
    found = evaluate(data, limit=250)
    assert len(found) == 4 and (found["accuracy"] > found["majority_accuracy"]).all()
    assert (found["balanced_accuracy"] > found["majority_balanced_accuracy"]).all()
