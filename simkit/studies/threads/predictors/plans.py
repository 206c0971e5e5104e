"""Drawing the plan of a thread: who answers whom, at what length, and in what spirit.

The model is the training threads themselves. A plan is the first comments of one of them, so that
tree, authors, lengths and tones keep the ties that they have in real threads.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simkit.errors import TrialFailed
from simkit.io.threads import Post, Thread, Traits
from simkit.io.threads.records import POST, POSTER
from simkit.studies.threads.metrics.instruments import Pair
from simkit.studies.threads.metrics.scores import pairs_of

ENOUGH_THREADS = 20


@dataclass(frozen=True)
class Slot:
    """One comment to write. `parent` is an earlier slot's position, or `POST`.

    `real` is the training comment that the slot was made from, after the text that it answered,
    where both are available.
    """

    parent: int
    author: str
    traits: Traits
    real: Pair | None = None


def alike(post: Post, examples: Sequence[Thread]) -> list[Thread]:
    """The large enough threads of the post's platform and topic; or more, if those are few."""
    usable = [thread for thread in examples if any(c.traits for c in thread.comments)]
    if not usable:
        raise TrialFailed("There are no training threads to draw a plan from.")
    for fits in (
        lambda thread: thread.platform == post.platform,
        lambda thread: len(thread.comments) >= post.comment_count,
        lambda thread: thread.topic == post.topic,
    ):
        if len(narrower := list(filter(fits, usable))) >= min(ENOUGH_THREADS, len(usable) / 2):
            usable = narrower
    return usable


def draw_plan(post: Post, examples: Sequence[Thread], rng: np.random.Generator) -> list[Slot]:
    """A slot for each comment. A training thread that is too small is continued by another."""
    pool, slots = alike(post, examples), list[Slot]()
    while (offset := len(slots)) < post.comment_count:
        whole = pool[rng.integers(len(pool))]
        spare = [comment.traits for comment in whole.comments if comment.traits]
        thread = whole.earliest(post.comment_count - offset)
        names: dict[str, str] = {POSTER: POSTER}
        pairs, others = pairs_of(thread), list(pairs_of(whole).values())
        for at, (comment, parent) in enumerate(zip(thread.comments, thread.parents, strict=True)):
            author = names.setdefault(comment.author or f"#{at}", f"u{offset + at + 1}")
            traits = comment.traits or spare[rng.integers(len(spare))]
            real = pairs.get(at) or (others[at % len(others)] if others else None)
            slots.append(Slot(offset + parent if 0 <= parent < at else POST, author, traits, real))
    return slots


@dataclass(frozen=True)
class Move:
    """`brief` completes "The comment ...". `openers` are pipe-delimited."""

    brief: str
    openers: str


REMARK = Move(
    "is dry and offhand, and brings up one side detail",
    "I ran|I got|I tried|I switched to|I get|I just|I use|Mine|My|The|It|It's|You need|For|Just|"
    "There's no|Most|They|Probably|Also|Use|Some|Even|With|In|Only|People|A|So|Not|Still|Depends|"
    "Last time|Half|Unless|Sounds like|That's|Too",
)
QUESTION = Move(
    "is one curt question",
    "What|What's|How|How much|Does|Is|Why|Did you|Any|Which|Are|Where|Do you|So|What about",
)
STORY = Move(
    "tells what happened when its writer tried something like it",
    "I tried|Last week I|I had|When I|I spent|I ran|I bought|A while ago I|I was",
)
STANCES = {
    "agree": Move(
        "is dry and offhand, and adds a detail that backs it up",
        "Yeah|Yes|Same|Yep|This|I think|I had|I got|I saw|It's|The|It|Just|They|Even|Plus",
    ),
    "disagree": Move(
        "bluntly disagrees",
        "No|Nope|Not really|But|That's not|I doubt|Except|Nah|Nobody|You don't|It's not|They don't",
    ),
}
_TONES = {
    "gratitude": Move("says thanks", "Thanks|Thank you|Thanks for|Oh thanks|Cheers"),
    "admiration joy love excitement pride relief": Move(
        "is delighted", "Nice|Cool|Great|Awesome|Wow|Love|Looks|Very|Amazing|Good"
    ),
    "amusement": Move("makes a joke", "Lol|Haha|lol|Imagine"),
    "anger annoyance disgust": Move("is annoyed and rude", "Ugh|Stop|Seriously|Another|Damn"),
    "disappointment sadness grief remorse embarrassment fear nervousness": Move(
        "is disappointed", "Sadly|Too bad|Unfortunately|Sorry|Shame"
    ),
    "disapproval": STANCES["disagree"],
    "approval": STANCES["agree"],
    "confusion": Move("is puzzled", "Not sure|I don't get|No idea|Wait|Hmm"),
    "optimism desire caring": Move("hopes for something", "I hope|Hopefully|I wish|Would be"),
    "surprise realization": Move("is surprised", "Oh|Huh|Wow|Turns out|Funny how"),
}
TONES = {emotion: move for emotions, move in _TONES.items() for emotion in emotions.split()}


def move_for(traits: Traits, stance: bool, tone: bool) -> Move:
    """One thing to do, since a small model cannot follow two. The rarest trait decides."""
    if tone and traits.story:
        return STORY
    if tone and traits.emotion in TONES:
        return TONES[traits.emotion]
    if tone and traits.asks:
        return QUESTION
    return STANCES.get(traits.stance, REMARK) if stance else REMARK


def brief_for(traits: Traits, stance: bool = True, tone: bool = True) -> str:
    """All that a comment does, for a writer that can follow several instructions at once."""
    parts = [
        tone and traits.story and STORY.brief,
        tone and traits.emotion in TONES and TONES[traits.emotion].brief,
        stance and traits.stance in STANCES and STANCES[traits.stance].brief,
        tone and traits.rude and "swears or insults",
        tone and traits.asks and "ends with a question",
    ]
    return "; ".join(dict.fromkeys(part for part in parts if part)) or "makes a point"
