"""Writing a planned thread in one call, and checking it against its plan."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, create_model

from simkit.core.context import Context, Prompt
from simkit.io.threads import Post
from simkit.io.threads.records import POST, POSTER
from simkit.studies.threads.predictors.imitation import MOST_WORDS
from simkit.studies.threads.predictors.personas import MAX_WORDS, TEMPERATURE, opening
from simkit.studies.threads.predictors.plans import Slot, brief_for

THREAD = Prompt(
    "thread",
    """\
You are writing a forum discussion. This is its plan, with a line for each comment:
{plan}
{post}
Write what each person says about this post, in their own casual words, at the planned length. \
Each comment answers what it replies to, and says something new. Never mention the plan or the \
authors' names. Answer in JSON, with each comment's text under its name.""",
)
STEP = Prompt("step", "{name}: {author} replies to {target}{length}. It {brief}.\n")

# The note that lists the comments that departed from the plan, each with how it did.
OFF_PLAN = "off_plan"
# A comment keeps its length if it is within this factor of the plan's, or within so many words.
FACTOR, SLACK = 2, 5


def write_thread(
    slots: Sequence[Slot], post: Post, context: Context, *, lengths: bool, stance: bool, tone: bool
) -> list[str]:
    """A text for each slot. A reply that lacks one is asked for again, and then fails the trial."""
    names = [f"comment_{at + 1}" for at in range(len(slots))]
    sizes = [min(slot.traits.words, MOST_WORDS) if lengths else MAX_WORDS for slot in slots]
    small = context.model.info.small
    plan = "".join(
        context.prompt(
            STEP,
            name=name,
            author="the original poster" if slot.author == POSTER else slot.author,
            target="the post" if slot.parent == POST else names[slot.parent],
            length=f", in about {size} words" if lengths else "",
            brief=brief_for(slot.traits, stance, tone),
        )
        for name, slot, size in zip(names, slots, sizes, strict=True)
    )
    # A small model may never end a comment, so it is stopped at over twice the planned length.
    fields: dict[str, Any] = {
        name: (str, Field(min_length=1, max_length=100 + 12 * size if small else None))
        for name, size in zip(names, sizes, strict=True)
    }
    reply = context.model.fill(
        context.prompt(THREAD, post=opening(post), plan=plan),
        create_model("Comments", **fields),
        max_tokens=sum(60 + 3 * size for size in sizes),
        temperature=TEMPERATURE,
    )
    texts = [text.strip() for text in reply.model_dump().values()]
    context.notes[OFF_PLAN] = departures = {}
    for at, (slot, size, text) in enumerate(zip(slots, sizes, texts, strict=True)):
        fewer, more = sorted([size, len(text.split())])
        faults = {
            "length": lengths and more > max(FACTOR * fewer, fewer + SLACK),
            "question": tone and slot.traits.asks and "?" not in text,
            "blank": not text,
            "repeat": text in texts[:at],
        }
        if any(faults.values()):
            departures[str(at + 1)] = [name for name, found in faults.items() if found]
    return texts
