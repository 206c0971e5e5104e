"""The usual simulators: personas who comment alone, or take turns in a thread."""

from typing import Annotated

from pydantic import Field

from simkit.core.context import Context, Prompt
from simkit.core.personas import ROLES, Persona, draw_panel
from simkit.core.predictors import predictor
from simkit.errors import TrialFailed
from simkit.io.records import Whole
from simkit.io.threads import Comment, Post
from simkit.studies.threads.predictors.shared import opening, write_comment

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

Size = Annotated[Whole, Field(ge=1, le=1000)]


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
        + context.prompt(READER, author=f"u{i}", persona=each)
        + context.prompt(WRITE, target=THE_POST)
        for i, each in enumerate(_panel(post, post.comment_count, context), start=1)
    ]
    texts = context.model.each(prompts, write_comment)
    return [Comment(id=str(i), author=f"u{i}", text=text) for i, text in enumerate(texts, start=1)]


@predictor(personas=True, prompts=[ROLES, READER, DECIDE, WRITE])
def agents(
    post: Post,
    context: Context,
    *,
    agents: Size | None = None,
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
def prompted(post: Post, context: Context, *, agents: Size | None = None) -> list[Comment]:
    """`agents`, told to vary their voices and to disagree."""
    told = {"instructions": context.prompt(VARY), "reminder": context.prompt(REMINDER)}
    return _take_turns(post, context, agents=agents, **told)
