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
{post}
Write the comments that real people left under this post. Each line below is the plan of one \
comment. Keep to its length and its manner, and make it answer what it replies to.

{plan}
Answer in JSON. Under each comment's name, give only the words that its author typed.""",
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
    fields: dict[str, Any] = dict.fromkeys(names, (str, Field(min_length=1)))
    reply = context.model.fill(
        context.prompt(THREAD, post=opening(post), plan=plan),
        create_model("Comments", **fields),
        max_tokens=sum(60 + 2 * size for size in sizes),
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
