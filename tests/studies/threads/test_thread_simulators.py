"""What each simulator is shown, and what it makes of the model's answers."""

import json
import re
from itertools import cycle

import numpy as np
import pytest
from support.scripted import ScriptedBackend, answer, offered_labels
from support.threads import random_threads, thread_of

from simkit.core.context import Context
from simkit.errors import TrialFailed
from simkit.io.threads import Post, Thread, Traits
from simkit.llm import Model, Reply, open_model
from simkit.studies.threads.predictors import BUILT_IN, agents, flat, planned, prompted, shuffled
from simkit.studies.threads.predictors.imitation import Library, endings
from simkit.studies.threads.predictors.personas import VARY, write_comment
from simkit.studies.threads.predictors.plans import draw_plan

POST = Post(title="Soup maker", text="It stirs by itself. It costs ten coins.", comment_count=4)
TRAITS = [
    Traits(words=3, emotion="gratitude"),
    Traits(words=17, stance="disagree"),
    Traits(words=9, asks=True),
    Traits(words=25, story=True),
]


def labelled(thread):
    pairs = zip(thread.comments, TRAITS * 9, strict=False)
    return thread.replace(comments=[c.model_copy(update={"traits": t}) for c, t in pairs])


EXAMPLE = labelled(thread_of([-1, 0, 1, -1]))


def run(simulator, model, post=POST, training=(EXAMPLE,), **options):
    context = Context(asked := model.for_trial(1), np.random.default_rng(1), training)
    return Thread(id="t", comments=simulator(post, context, **options)), asked.calls


@pytest.mark.parametrize("name", ["flat", "agents", "prompted", "planned", "shuffled"])
@pytest.mark.parametrize("count", [1, 30])
def test_each_writes_the_count_asked_for_and_repeats_itself(name, count, model):
    post = POST.model_copy(update={"comment_count": count})
    thread, _ = run(BUILT_IN[name], model, post)
    assert (len(thread.comments), thread.orphans) == (count, [])
    assert run(BUILT_IN[name], model, post)[0].comments == thread.comments


def test_flat_replies_are_blind_to_each_other_and_agents_read_the_thread():
    def script(request):
        unique = json.dumps({"reply": f"Remark {request.seed}."})
        return Reply(unique) if '"reply"' in request.prompt else answer(request)

    model = Model(ScriptedBackend(script))
    thread, calls = run(flat, model)
    assert thread.depths == [1] * 4
    assert not any(c.text in call.prompt for c in thread.comments for call in calls)
    thread, calls = run(agents, model)
    assert all(comment.text in calls[-1].prompt for comment in thread.comments[:-1])
    assert VARY not in calls[-1].prompt
    assert VARY in run(prompted, model)[1][-1].prompt


def preferring(*wanted):
    """A model that picks the first of `wanted` that it is offered."""

    def script(request):
        if not request.logprobs:
            return answer(request)
        offered = dict(re.findall(r"^([A-Z])\) (.*)", request.prompt, re.M))
        best = next(k for want in wanted for k, option in offered.items() if want in option)
        return Reply(
            best, logprobs=[(k, 0 if k == best else -99) for k in offered_labels(request.prompt)]
        )

    return Model(ScriptedBackend(script, digest=str(wanted)))


def test_agents_reply_where_the_model_chooses_or_fail_if_it_never_does():
    assert run(agents, preferring("the post"))[0].depths == [1] * 4
    assert run(agents, preferring("comment", "the post"), agents=99)[0].depths.count(1) == 1
    with pytest.raises(TrialFailed, match="fell silent at 0 of 4"):
        run(agents, preferring("nothing"))


def test_planned_follows_its_plan_and_shows_the_model_no_training_text(model):
    thread, calls = run(planned, model)
    assert thread.parents == EXAMPLE.parents
    assert [c.author for c in thread.comments] == ["u1", "u2", "u3", "u1"]
    for call, traits, brief in zip(
        calls, TRAITS, ["thanks", "disagrees", "question", "tells"], strict=True
    ):
        assert f"about {traits.words} words" in call.prompt and brief in call.prompt
        assert not any(comment.text in call.prompt for comment in EXAMPLE.comments[:3])


@pytest.mark.parametrize(
    ("switch", "shows"),
    [
        ("tree", lambda thread, prompts: max(thread.depths) > 1),
        ("authors", lambda thread, prompts: len({c.author for c in thread.comments}) < 4),
        ("lengths", lambda thread, prompts: "17 words" in prompts),
        ("stance", lambda thread, prompts: "disagrees" in prompts),
        ("tone", lambda thread, prompts: "thanks" in prompts),
        ("focus", lambda thread, prompts: POST.text not in prompts),
        ("openers", lambda thread, prompts: "begins with" in prompts),
    ],
)
def test_each_ingredient_can_be_switched_off(switch, shows, model):
    for on in (True, False):
        thread, calls = run(planned, model, **{switch: on})
        assert shows(thread, " ".join(call.prompt for call in calls)) == on


def test_shuffled_has_planneds_tree_and_other_peoples_words(model):
    examples = [labelled(thread) for thread in random_threads(30)]
    control, calls = run(shuffled, model, training=examples)
    assert not calls
    assert control.parents == run(planned, model, training=examples)[0].parents
    assert {c.text for c in control.comments} <= {c.text for t in examples for c in t.comments}


def test_plans_come_from_the_posts_own_platform():
    chains = [labelled(thread_of([-1, 0, 1, 2], platform="deep"))] * 20
    stars = [labelled(thread_of([-1] * 4, platform="wide"))] * 20
    post, rng = POST.model_copy(update={"platform": "deep"}), np.random.default_rng(0)
    assert {draw_plan(post, chains + stars, rng)[-1].parent for _ in range(20)} == {2}


@pytest.mark.slow
def test_a_real_small_model_is_held_to_a_length_and_an_opener():
    with open_model("hf/HuggingFaceTB/SmolLM2-135M-Instruct") as model:
        for words, least, most in [(3, 3, 28), (36, 27, 70)]:
            text = write_comment(model, "Reply to a post about soup.", words, "Nope")
            written = json.loads(model.calls[-1].reply)["reply"]
            assert text.startswith("Nope") and least <= len(written.split()) <= most


def talk(name, *texts):
    comments = [{"id": f"{name}{at}", "text": text} for at, text in enumerate(texts)]
    return labelled(Thread(id=name, title=f"About {name}", comments=comments))


THANKS = "Thank you so much, this is wonderful and I love it!"
TALKS = [talk("kettles", THANKS), talk("spoons", "Thanks a lot, what a lovely idea this is!")]
ONE = POST.model_copy(update={"comment_count": 1})


def writing(*texts):
    """A model whose candidates are these texts, in turn."""
    turns = cycle(texts)
    return Model(ScriptedBackend(lambda request: Reply(next(turns)), digest=str(texts)))


def test_imitation_keeps_the_candidate_most_like_the_real_comment():
    kind = "so much, I really love this soup maker a lot!"
    model = writing("goodness, no.", "It draws nine hundred watts from the wall, roughly.", kind)
    thread, calls = run(planned, model, ONE, TALKS, examples=2, candidates=3)
    assert thread.comments[0].text.endswith(kind)
    assert len(calls) == 6 and THANKS in calls[0].prompt and POST.text in calls[0].prompt


def test_one_draft_starts_with_the_real_comments_first_word():
    thread, calls = run(planned, writing(", friend."), ONE, TALKS[:1], examples=1)
    assert calls[0].prompt.endswith("Comment (11 words): Thank")
    assert thread.comments[0].text == "Thank, friend."


def test_replies_to_one_text_share_their_drafts_and_never_the_same_one():
    grim = "This is awful and I hate it, what a stupid waste."
    kind, cross = "Many thanks, I really love this soup maker!", "I hate this terrible soup maker."
    model = writing("2.", "3.", cross, kind)
    two = POST.model_copy(update={"comment_count": 2})
    thread, _ = run(planned, model, two, [talk("pans", THANKS, grim)], candidates=2)
    first, second = thread.comments
    assert first.text.endswith(kind) and second.text.endswith(cross)


def test_a_comment_is_added_to_until_it_nears_its_planned_length():
    real = "Kettles boil water rather quickly these days. " * 12
    thread, _ = run(planned, writing("soup is made in it."), ONE, [talk("pans", real)], examples=1)
    words = len(thread.comments[0].text.split())
    assert 0.75 * 84 <= words <= 84


def test_commonness_is_the_mean_share_of_comments_that_use_a_token():
    library = Library([talk("pans", "red red pan", "red pot", "blue pot", "lid")])
    assert library.commonness("Red lid unknown") == pytest.approx((2 / 4 + 1 / 4 + 0) / 3)


def test_examples_come_from_the_threads_most_like_the_post():
    talks = [talk("tax law", "Ask a lawyer."), talk(POST.title, "Mine leaks."), *TALKS]
    _, calls = run(planned, writing("Meh."), ONE, talks, examples=1)
    assert "Mine leaks." in calls[0].prompt and calls[0].prompt.count("Thread:") == 2


@pytest.mark.parametrize(
    ("text", "cut", "expected"),
    [
        ("It has 3.5 GB. Is that", True, ["It has 3.5 GB."]),
        ("Yes. maybe not", False, ["Yes.", "Yes. maybe not"]),
        ("A. B! C? D.", False, ["A. B!", "A. B! C?", "A. B! C? D."]),
        ("and so on and", True, []),
    ],
)
def test_a_draft_may_end_only_where_a_sentence_or_the_writer_did(text, cut, expected):
    assert endings(text, cut) == expected


def test_imitations_templates_can_be_replaced():
    own = {"heading": "<{title}>", "posted": "({text})", "written": "{kind}|{words}|{text}"}
    model = writing("Meh.")
    planned(ONE, Context(model, np.random.default_rng(0), TALKS[:1], prompts=own), examples=1)
    assert model.calls[0].prompt.endswith(f"<{POST.title}>({POST.text})Comment|11|Thank")


def test_imitation_never_keeps_training_text():
    copy = f"goodness. {THANKS}"
    thread, _ = run(planned, writing(copy), ONE, TALKS[:1], examples=1)
    assert [comment.text for comment in thread.comments] == ["Thank goodness."]
    with pytest.raises(TrialFailed, match="repeated a training thread"):
        run(planned, writing(THANKS), ONE, TALKS, candidates=2)


def test_imitation_names_the_fix_where_only_shapes_are_at_hand(model):
    with pytest.raises(TrialFailed, match="simkit fetch"):
        run(planned, model, ONE, [talk("blank", "")], candidates=2)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["hf", "gguf"])
def test_a_real_model_goes_on_from_a_text_and_does_not_answer_it(backend):
    with open_model(f"{backend}/HuggingFaceTB/SmolLM2-135M-Instruct") as model:
        text = model.continue_text("1, 2, 3, 4, 5, 6,", max_tokens=6, temperature=0)
    assert text.startswith("7, 8")
    assert model.calls[0].prompt_tokens == len("1, 2, 3, 4, 5, 6,")  # a token a character
