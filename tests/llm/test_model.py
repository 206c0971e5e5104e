import math
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel
from support.scripted import ScriptedBackend, answer, offered_labels

from simkit.errors import InputError, ModelUnavailable, TrialFailed
from simkit.llm import Cache, Model, Reply
from simkit.llm.cache import cache_key, cache_path


class Pet(BaseModel):
    name: str


def scripted(*replies):
    """A model that gives these replies in turn."""
    waiting = iter(replies)
    return Model(ScriptedBackend(lambda request: next(waiting)))


def odds(**chances):
    return Reply("x", logprobs=[(token, math.log(p)) for token, p in chances.items()])


def test_a_repeat_comes_from_the_cache_with_its_cost():
    first, second = Model(ScriptedBackend()), Model(ScriptedBackend())
    assert first.write("Say something.") == second.write("Say something.")
    assert second.backend.requests == []
    assert (second.calls[0].sent, second.calls[0].prompt_tokens) == (0, 2)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: Model(ScriptedBackend(digest="other")).write("Hi", max_tokens=9),
        lambda: Model(ScriptedBackend(), seed=1).write("Hi", max_tokens=9),
        lambda: Model(ScriptedBackend()).write("Ho", max_tokens=9),
        lambda: Model(ScriptedBackend()).write("Hi", max_tokens=8),
        lambda: Model(ScriptedBackend()).write("Hi", max_tokens=9, temperature=0.1),
        lambda: Model(ScriptedBackend()).agent(1).write("Hi", max_tokens=9),
    ],
)
def test_digest_seed_prompt_and_options_are_in_the_key(ask):
    scripted(Reply("first")).write("Hi", max_tokens=9)
    assert ask() != "first"


def test_agents_share_a_batch_and_answer_as_they_would_in_turn(model, tmp_path):
    prompts, all_waiting = ["Hi", "Hi", "Ho"], threading.Barrier(3, timeout=20)

    def once_all_have_asked(request):
        all_waiting.wait()
        return answer(request)

    batched = Model(ScriptedBackend(once_all_have_asked), Cache(tmp_path / "other.sqlite"))
    batched.backend.batches = True
    in_turn = [model.agent(i).write(prompt) for i, prompt in enumerate(prompts)]
    assert batched.each(prompts, Model.write) == in_turn
    assert batched.calls == model.calls


def test_agents_get_separate_draws_whatever_the_order(model, tmp_path):
    other = Model(ScriptedBackend(), Cache(tmp_path / "other.sqlite"))
    forward = [model.agent(i).write("Hi") for i in range(4)]
    backward = [other.agent(i).write("Hi") for i in reversed(range(4))]
    assert forward == backward[::-1]
    model.agent(0).write("Hi")
    assert len({request.seed for request in model.backend.requests}) == 5


def test_threads_that_ask_alike_share_one_call():
    model = Model(ScriptedBackend(lambda request: time.sleep(0.05) or answer(request)))
    with ThreadPoolExecutor(8) as pool:
        texts = set(pool.map(lambda _: model.for_trial(1).write("Hi"), range(8)))
    assert (len(texts), len(model.backend.requests)) == (1, 1)


def test_an_unusable_reply_is_retried_then_asked_again_next_run():
    broken = scripted(*[Reply('{"name": ', cut=True)] * 3)
    with pytest.raises(TrialFailed, match="token limit cut the JSON"):
        broken.fill("A pet?", Pet, max_tokens=10)
    assert [request.max_tokens for request in broken.backend.requests] == [10, 20, 40]
    assert len({request.seed for request in broken.backend.requests}) == 3
    assert (
        scripted(Reply('Sure! ```{"name": "Rex"}```')).fill("A pet?", Pet, max_tokens=10).name
        == "Rex"
    )


def test_a_retry_is_paid_for_and_cached():
    model = scripted(Reply("", output_tokens=3), Reply("Fine.", output_tokens=4))
    assert model.write("Hi") == scripted().write("Hi") == "Fine."
    assert (model.calls[0].sent, model.calls[0].output_tokens) == (2, 7)


@pytest.mark.parametrize(
    "thinking", [Reply("<think>Hm", cut=True), Reply("", cut=True, thought=True)]
)
def test_a_model_that_spends_its_limit_thinking_gets_room(thinking):
    model = scripted(thinking, Reply("<think>Hm.</think>\nYes."))
    assert model.write("Hi", max_tokens=20) == "Yes."
    assert model.backend.requests[1].max_tokens > 2000


def test_cut_text_is_counted():
    model = scripted(Reply("Half a", cut=True))
    assert model.write("Hi") == "Half a"
    assert model.calls[0].cut


def test_choice_adds_spellings_and_ignores_other_tokens():
    reply = odds(Positive=0.2, positive=0.1, M=0.2, neg=0.1, The=0.3, A=0.1)
    shares = scripted(reply).choose("Well?", ["positive", "mixed", "negative"])
    assert shares == pytest.approx({"positive": 0.5, "mixed": 1 / 3, "negative": 1 / 6})


def test_an_unlisted_option_is_unlikely_but_possible():
    shares = scripted(odds(yes=0.9, Well=0.01)).choose("Well?", ["yes", "no"])
    assert 0 < shares["no"] < 0.01
    assert sum(shares.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "listed",
    [[], [("yes", 0.0)], [("yes", -0.3)], [("yes", 0.0), ("no", -9999.0)], [("a", -1), ("b", -2)]],
)
def test_without_useful_logprobs_answers_are_sampled(listed):
    said = ["Yes."] * 12 + ["**No**", "no, never", "I cannot say"]
    rest = [*map(Reply, said), Reply('{"answer": "no"}')]
    model = scripted(Reply("yes", logprobs=listed), *rest)
    expected = pytest.approx({"yes": 13.5 / 17, "no": 3.5 / 17})
    assert model.choose("Well?", ["yes", "no"]) == expected
    assert [call.verb for call in model.calls] == ["choose_by_name"] * 16
    assert len({request.seed for request in model.backend.requests}) == 16
    assert scripted().choose("Well?", ["yes", "no"]) == expected


def test_position_bias_is_shuffled_or_averaged_away():
    def prefers_first(request):
        labels = offered_labels(request.prompt)
        return odds(**dict(zip(labels, [0.8, 0.1, 0.1], strict=True)))

    model, options = Model(ScriptedBackend(prefers_first)), ["a cat", "a dog", "a fish"]
    assert model.choose("Which?", options, balanced=True) == pytest.approx(
        dict.fromkeys(options, 1 / 3)
    )

    def winners(**how):
        choices = [model.agent(i).choose("Which?", options, **how) for i in range(90)]
        return Counter(max(choice, key=choice.get) for choice in choices)

    assert min(winners()[option] for option in options) > 15
    assert set(winners(ordered=True)) == {"a cat", "a fish"}


def test_repeated_options_are_refused(model):
    with pytest.raises(InputError, match="different options"):
        model.choose("Well?", ["yes", "yes"])


def test_processes_share_a_new_cache():
    program = (
        "import sys; from simkit.llm.cache import Cache, cache_key; cache = Cache()\n"
        "for i in range(200): cache.put({cache_key(i): sys.argv[1], cache_key(sys.argv[1], i): i})"
    )
    writers = [subprocess.Popen([sys.executable, "-c", program, name]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    cache = Cache()
    assert all(cache.get(cache_key(name, i)) == i for name in "abcd" for i in range(200))
    assert all(cache.get(cache_key(i)) in "abcd" for i in range(200))


def test_a_newer_or_broken_cache_is_refused_and_kept():
    Cache().close()
    with sqlite3.connect(cache_path()) as db:
        db.execute("PRAGMA user_version = 99")
    db.close()
    with pytest.raises(ModelUnavailable, match="newer simkit"):
        Cache()
    cache_path().write_text("not a database, but something precious")
    with pytest.raises(ModelUnavailable, match="SIMKIT_CACHE"):
        Cache()
    assert "precious" in cache_path().read_text()


def test_json_that_mentions_a_tag_is_not_taken_for_reasoning():
    class Said(BaseModel):
        text: str

    model = scripted(Reply('{"text": "It drops the </think> tag."}'))
    assert model.fill("Say it.", Said).text == "It drops the </think> tag."


def test_choose_can_keep_the_order_and_end_with_what_changes(model):
    options = ["far too low", "about right", "far too high"]
    for seed in range(5):
        model.for_trial(seed).choose("Judge it.", options, shuffle=False, after="The rent")
    (request,) = model.backend.requests  # no seed changes the request, so the rest were cached
    assert request.prompt == (
        "Judge it.\nA) far too low\nB) about right\nC) far too high\n"
        "Answer with the letter only.\n\nThe rent"
    )
    model.choose("Judge it.", options, balanced=True, shuffle=False, after="The rent")
    firsts = [request.prompt.split("\n")[1] for request in model.backend.requests]
    assert firsts == [f"A) {option}" for option in options]
