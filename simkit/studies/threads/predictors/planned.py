"""`planned`, in which the model only fills the slots of a plan, and its control, `shuffled`."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from simkit.core.context import Context, Prompt
from simkit.core.predictors import predictor
from simkit.errors import InputError, TrialFailed
from simkit.io.records import Whole
from simkit.io.threads import Comment, Post
from simkit.io.threads.records import POST, POSTER
from simkit.studies.threads.predictors.imitation import HEADING, POSTED, WRITTEN, imitate
from simkit.studies.threads.predictors.one_call import STEP, THREAD, write_thread
from simkit.studies.threads.predictors.personas import POST_WORDS, opening, shortened, write_comment
from simkit.studies.threads.predictors.plans import Slot, alike, draw_plan, move_for

TITLE = Prompt("title", "A forum thread: {title}\n")
QUOTE = Prompt("quote", 'Someone wrote: "{text}"\n')
SLOT = Prompt("slot", "Write {whose} reply. It {brief}.")


def _comment(at: int, slot: Slot, text: str) -> Comment:
    parent = None if slot.parent == POST else str(slot.parent + 1)
    return Comment(id=str(at + 1), parent=parent, author=slot.author, text=text)


@predictor(needs=["traits"], prompts=[TITLE, QUOTE, SLOT, HEADING, POSTED, WRITTEN, THREAD, STEP])
def planned(
    post: Post,
    context: Context,
    *,
    tree: bool = True,
    authors: bool = True,
    lengths: bool = True,
    stance: bool = True,
    tone: bool = True,
    focus: bool = True,
    openers: bool = True,
    examples: Annotated[Whole, Field(ge=0, le=50)] = 0,
    candidates: Annotated[Whole, Field(ge=1, le=256)] = 1,
    one_call: bool = False,
) -> list[Comment]:
    """Draws a plan from the training threads, and has the model write each slot.

    Each option switches one ingredient. With `focus`, a writer sees the title and one passage of
    what it answers, not the whole post. With `openers`, its first words are drawn at random.

    With `examples` or `candidates`, the writer imitates the slot's real comment in place of
    following a brief, so that only `tree` and `authors` apply. It sees so many training comments
    from threads like the post's, writes so many drafts for each slot, and the likest is kept.

    With `one_call`, which suits a capable model, the writer gets the post and the whole plan, and
    returns the whole thread. `focus` and `openers` do not apply.
    """
    slots = [
        replace(
            drawn,
            parent=drawn.parent if tree else POST,
            author=drawn.author if authors else f"u{at + 1}",
        )
        for at, drawn in enumerate(draw_plan(post, context.examples, context.rng))
    ]
    if one_call:
        if examples or candidates > 1:
            raise InputError("predictors: one_call: remove it, or `examples` and `candidates`.")
        texts = write_thread(slots, post, context, lengths=lengths, stance=stance, tone=tone)
        return [_comment(at, slot, texts[at]) for at, slot in enumerate(slots)]
    if examples or candidates > 1:
        texts = imitate(slots, post, context, examples=examples, candidates=candidates)
        return [_comment(at, slot, texts[at]) for at, slot in enumerate(slots)]
    comments: list[Comment] = []
    for at, slot in enumerate(slots):
        move = move_for(slot.traits, stance, tone)
        answered = "" if slot.parent == POST else comments[slot.parent].text
        # Drawn whatever the switches say, so that switching one off changes nothing else.
        passage_draw, opener_draw = context.rng.random(2)
        if focus:
            passage = _pick(_sentences(answered or shortened(post.text, POST_WORDS)), passage_draw)
            prompt = context.prompt(TITLE, title=post.title)
        else:
            passage, prompt = answered, opening(post)
        if passage:
            prompt += context.prompt(QUOTE, text=passage)
        whose = "the original poster's" if slot.author == POSTER else "a reader's"
        text = write_comment(
            context.model.agent(at),
            prompt + context.prompt(SLOT, whose=whose, brief=move.brief),
            slot.traits.words if lengths else None,
            _pick(move.openers.split("|"), opener_draw) if openers else "",
        )
        comments.append(_comment(at, slot, text))
    return comments


def _sentences(text: str) -> list[str]:
    sentences = re.split(r"(?<=[.!?])\s+", text)
    return [sentence for sentence in sentences if len(sentence.split()) >= 4] or sentences


def _pick(options: list[str], draw: float) -> str:
    return options[int(draw * len(options))]


@predictor(uses_model=False, needs=["traits", "text"])
def shuffled(post: Post, context: Context) -> list[Comment]:
    """The control: `planned`'s tree, filled with comments from unrelated training threads."""
    slots = draw_plan(post, context.examples, context.rng)
    pool = alike(post, context.examples)
    texts = [comment.text for thread in pool for comment in thread.comments if comment.readable]
    if not texts:
        raise TrialFailed("The training threads hold no text to shuffle.")
    drawn = context.rng.choice(len(texts), len(slots), replace=len(texts) < len(slots))
    return [_comment(at, slot, texts[drawn[at]]) for at, slot in enumerate(slots)]
