"""Simulators in which personas comment: alone, in turns, or in OASIS or MiroFish.

`planned` writes its comments through the same functions, so that all meet on matched terms. The
engines' comments have no parent, so they all answer the post.
"""

from typing import Any

from pydantic import BaseModel, Field, create_model

from simkit import engines
from simkit.core.context import Context, Prompt
from simkit.core.personas import ROLES, Agents, Rounds, draw_panel
from simkit.core.predictors import predictor
from simkit.core.prompts import post_text, whole_sentences
from simkit.engines import engine
from simkit.engines.mirofish import DEADLINE, MAX_ROUNDS, MaxRounds
from simkit.errors import TrialFailed
from simkit.io.personas import Persona
from simkit.io.records import AboveZero
from simkit.io.threads import Comment, Post
from simkit.io.threads.oasis import as_comment
from simkit.llm import Model

POST_WORDS = 150
MAX_WORDS = 120
TEMPERATURE = 1.0

LENGTH = " It is about {words} words long."
OPENER = ' It begins with "{opener}".'
FORMAT = ' Answer in JSON, under "reply".'

# A model that is let stop at the next sentence's end runs on for about this many words.
RUN_ON = 10
# Without these, a small model may hand back the bare opener.
WORDS_AFTER_OPENER = 2

_BARRED = r'"“”{}\x5c\x00-\x1f\u2028'
_LETTER = f"[^ {_BARRED}]"
_WORD = f"( {_LETTER}{{1,24}})"
_REST_OF_SENTENCE = f"([^.!?{_BARRED}]|[0-9][.][0-9]){{0,240}}[.!?]?"

MAX_TARGETS = 3
PAGE = 12
TURNS_A_COMMENT = 10

VARY = Prompt(
    "vary",
    """\
Commenters here write like real people. Each has a voice of their own: some write a few words and \
some a paragraph; some joke, swear, ask or tell what happened to them. They often disagree, \
bluntly, and never repeat what was already said.

""",
)
AUDIENCE = '{audience}, in a thread titled "{title}"'
LINE = "{id}. {author}, to {target}: {text}\n"
READER = Prompt("reader", "You are {author}: {persona}.\n")
DECIDE = Prompt("decide", "What do you reply to, if anything?")
NOTHING, THE_POST = "nothing", "the post"
WRITE = Prompt("write", "Write your casual reply to {target}.")
REMINDER = Prompt("reminder", " Use your own voice, say something new, and disagree if you do.")


def shortened(text: str, words: int) -> str:
    """The text on one line, up to so many words."""
    return " ".join(text.split()[:words])


def opening(post: Post) -> str:
    """The post as prompts show it: its title, and its first 150 words."""
    return post_text(post.model_copy(update={"text": shortened(post.text, POST_WORDS)}))


def write_comment(model: Model, prompt: str, words: int | None = None, opener: str = "") -> str:
    """One comment, of about so many `words` and beginning with `opener`, where those are given.

    It is asked for in JSON, since a small model otherwise goes on to copy the thread above it.
    """
    # A small model ignores a length or an opener that is only asked for, so a pattern holds it.
    # It never ends a comment within a sentence, which would leave scraps that pass for variety.
    pattern = f"{opener}[,.!]?" if opener else f"[A-Za-z]{_LETTER}{{0,23}}"
    most = min(words or MAX_WORDS, MAX_WORDS)
    if words:
        prompt += LENGTH.format(words=most)
        least = max(most - RUN_ON, min(most - 1, WORDS_AFTER_OPENER))
        pattern += f"{_WORD}{{{least}}}( {_REST_OF_SENTENCE})?"
    else:
        pattern += f"{_WORD}{{0,{most}}}"
    if opener:
        prompt += OPENER.format(opener=opener)
    schema = _reply_schema(f"^{pattern}$" if model.info.small else None)
    reply = model.fill(prompt + FORMAT, schema, max_tokens=70 + 2 * most, temperature=TEMPERATURE)
    return whole_sentences(reply.model_dump()["reply"])


def _reply_schema(pattern: str | None) -> type[BaseModel]:
    def steer(schema: dict[str, Any]) -> None:
        # A grammar that has both a long pattern and a least length does not compile.
        if pattern:
            del schema["minLength"]
            schema["pattern"] = pattern

    return create_model("Reply", reply=(str, Field(min_length=1, json_schema_extra=steer)))


def _name(parent: str | None) -> str:
    return f"comment {parent}" if parent else THE_POST


def _panel(post: Post, size: int, context: Context) -> list[Persona]:
    """A community's bare name tells a model little, so the title goes with it."""
    return draw_panel(AUDIENCE.format(audience=post.audience, title=post.title), size, context)


@predictor(personas=True, prompts=[ROLES, READER, WRITE])
def flat(post: Post, context: Context) -> list[Comment]:
    """Each persona replies to the post, and reads no other comment."""
    prompts = [
        opening(post)
        + context.prompt(READER, author=f"u{i}", persona=persona)
        + context.prompt(WRITE, target=THE_POST)
        for i, persona in enumerate(_panel(post, post.comment_count, context), start=1)
    ]
    texts = context.model.each(prompts, write_comment)
    return [Comment(id=str(i), author=f"u{i}", text=text) for i, text in enumerate(texts, start=1)]


@predictor(personas=True, prompts=[ROLES, READER, DECIDE, WRITE])
def agents(
    post: Post,
    context: Context,
    *,
    agents: Agents | None = None,
    instructions: str = "",
    reminder: str = "",
) -> list[Comment]:
    """Personas, drawn at random, read the thread so far and choose whether and where to reply.

    There are as many `agents` as comments, unless that is given. `instructions` follow the post,
    and the `reminder` ends each request for a comment.
    """
    panel = _panel(post, agents or post.comment_count, context)
    comments: list[Comment] = []
    for turn in range(TURNS_A_COMMENT * post.comment_count):
        who = int(context.rng.integers(len(panel)))
        model, author = context.model.agent(who), f"u{who + 1}"
        # Old comments leave the prompt a page at a time, so that it mostly only grows.
        shown = comments[max(len(comments) // PAGE - 1, 0) * PAGE :]
        lines = (LINE.format(target=_name(c.parent), **c.model_dump()) for c in shown)
        prompt = opening(post) + instructions + "Comments so far:\n" + "".join(lines)
        prompt += "\n" + context.prompt(READER, author=author, persona=panel[who])

        others = context.rng.permutation([c.id for c in shown if c.author != author])
        targets = {_name(name): name for name in [None, *map(str, others[:MAX_TARGETS])]}
        probabilities = model.choose(prompt + context.prompt(DECIDE), [NOTHING, *targets])
        choice = str(context.rng.choice(list(probabilities), p=list(probabilities.values())))
        if choice != NOTHING:
            prompt += context.prompt(WRITE, target=choice) + reminder
            text = write_comment(model, prompt)
            name = str(len(comments) + 1)
            comments.append(Comment(id=name, parent=targets[choice], author=author, text=text))
        if len(comments) == post.comment_count:
            context.notes.update(personas=list(map(str, panel)), turns=turn + 1)
            return comments
    raise TrialFailed(
        f"The agents fell silent at {len(comments)} of {post.comment_count} comments."
    )


_take_turns = agents


@predictor(personas=True, prompts=[ROLES, READER, DECIDE, WRITE, VARY, REMINDER])
def prompted(post: Post, context: Context, *, agents: Agents | None = None) -> list[Comment]:
    """`agents`, told to vary their voices and to disagree."""
    instructions, reminder = context.prompt(VARY), context.prompt(REMINDER)
    return _take_turns(post, context, agents=agents, instructions=instructions, reminder=reminder)


@predictor(personas=True, prompts=[ROLES])
@engine("oasis")
def oasis(
    post: Post, context: Context, *, agents: Agents | None = None, rounds: Rounds = 4
) -> list[Comment]:
    """OASIS agents, as many as comments unless given, until they have written enough.

    Each has a first turn, and at most `rounds` more.
    """
    size = agents or post.comment_count
    simulation = engines.oasis.simulate(post, context, size, rounds + 1, post.comment_count)
    return [as_comment(row) for row in simulation.speech]


@predictor(personas=True, prompts=[ROLES])
@engine("mirofish")
def mirofish(
    post: Post,
    context: Context,
    *,
    agents: Agents | None = None,
    max_rounds: MaxRounds = MAX_ROUNDS,
    deadline: AboveZero = DEADLINE,
) -> list[Comment]:
    """All that MiroFish's agents wrote, in posts or in comments, as one thread."""
    size = agents or post.comment_count
    simulation, _ = engines.mirofish.simulate(post, context, size, max_rounds, deadline)
    return [as_comment(row) for row in simulation.speech]
