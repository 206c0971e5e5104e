from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import brier_score_loss, cohen_kappa_score
from support.scripted import ScriptedBackend

from scripts.heldout import argkp_pairs, kappa, likenesses
from simkit.io.case_records import SENTIMENTS, Truth
from simkit.llm import Model, Reply
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.metrics import (
    EmbeddingJudge,
    LLMJudge,
    NLIJudge,
    match,
    score_reaction,
)


class SameWords:
    threshold = 0.5

    def likeness(self, predicted, true, subject):
        return np.equal.outer(predicted, true).astype(float)


def scores(predicted, true):
    return score_reaction(Reaction(**predicted), Truth(**true), SameWords())[0]


@given(arrays(float, 3, elements=st.floats(0.01, 1)), st.sampled_from(SENTIMENTS))
def test_brier_is_scikit_learns(weights, true):
    labels, chances = sorted(SENTIMENTS), weights / weights.sum()
    found = scores({"sentiment": dict(zip(labels, chances, strict=True))}, {"sentiment": true})
    assert found["sentiment_brier"] == pytest.approx(
        brier_score_loss([true], [chances], labels=labels)
    )


def test_a_tie_gets_a_guesss_credit():
    tied = {"sentiment": {"positive": 0.5, "mixed": 0.5}}
    assert [scores(tied, {"sentiment": s})["sentiment_accuracy"] for s in SENTIMENTS] == [
        0.5,
        0.5,
        0,
    ]


@pytest.mark.parametrize(
    ("predicted", "true", "recall", "precision", "f1"),
    [
        ("abx", "abcd", 1 / 2, 2 / 3, 4 / 7),
        ("aaaaa", "ab", 1 / 2, 1 / 5, 2 / 7),
        ("vwxyzab", "ab", 0, 0, 0),
        ("", "ab", 0, 0, 0),
        ("a", "", None, 0, 0),
        ("", "", None, 1, 1),
    ],
)
def test_objection_scores(predicted, true, recall, precision, f1):
    found = scores({"objections": list(predicted)}, {"objections": list(true)})
    assert found.get("objection_recall") == recall
    assert (found["objection_precision"], found["objection_f1"]) == pytest.approx((precision, f1))


def test_a_metric_skips_a_case_without_its_truth():
    assert scores({"sentiment": "mixed", "objections": ["a"]}, {"magnitude": 4}) == {}


@given(arrays(float, (4, 4), elements=st.floats(-1, 1)))
def test_matching_finds_the_most_pairs(likeness):
    judge = SameWords()
    judge.likeness = lambda *_: likeness
    most = max((likeness[range(4), order] >= 0.5).sum() for order in permutations(range(4)))
    pairs = match("abcd", "abcd", judge)
    assert len({i for i, _ in pairs}) == len({j for _, j in pairs}) == len(pairs) == most


@pytest.mark.parametrize("kind", [EmbeddingJudge, NLIJudge])
def test_a_local_judge_matches_by_meaning(kind):
    predicted = ["It crashes on Linux.", "The price is too high."]
    judge = kind()
    assert match(predicted, ["It is too expensive.", "The logo is ugly."], judge, "An app") == [
        (1, 0)
    ]
    match(["word " * 300], ["short"], judge)
    assert judge.describe()["texts_cut"] == 1


def test_only_the_nli_judge_tells_an_objection_from_its_opposite():
    pair = ["The model is far too large."], ["The model is far too small."]
    assert match(*pair, EmbeddingJudge(), "An app") == [(0, 0)]
    assert match(*pair, NLIJudge(), "An app") == []


def test_the_nli_judges_logits_are_the_cross_encoders():
    from sentence_transformers import CrossEncoder

    judge = NLIJudge()
    pairs = [
        ("The price is too high.", "It is too expensive."),
        ("It is slow.", "It is very slow."),
    ]
    ours = [row[1:] for row in judge.features([(*pair, "An app") for pair in pairs]).values()]
    assert ours == pytest.approx(CrossEncoder(str(judge.network.folder)).predict(pairs), abs=1e-3)


def test_the_llm_judge_follows_its_model():
    def script(request):
        said = "yes" if "dear" in request.prompt and "costly" in request.prompt else "no"
        return Reply(said, logprobs=[(said, -0.1), ("other", -5.0)])

    judge = LLMJudge(Model(ScriptedBackend(script)))
    assert match(["slow", "dear"], ["costly", "ugly"], judge) == [(1, 0)]


def test_the_judge_beats_plain_cosines_on_argkp_dev(data):
    pairs = argkp_pairs(data, "dev").query("topic == topic.iloc[0]")
    judge = EmbeddingJudge()
    found = likenesses(pairs, judge) >= judge.threshold
    plain = likenesses(pairs.assign(topic=""), judge) >= 0.707  # its best κ on the training topics
    assert kappa(found, pairs["match"]) == pytest.approx(cohen_kappa_score(found, pairs["match"]))
    assert kappa(found, pairs["match"]) > kappa(plain, pairs["match"]) > 0
