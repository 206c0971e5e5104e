"""The real engines as simulators. Their comments have no parent, so all answer the post."""

from simkit import engines
from simkit.core.context import Context
from simkit.core.personas import ROLES, Agents, Rounds
from simkit.core.predictors import predictor
from simkit.engines import engine
from simkit.engines.mirofish import DEADLINE, MAX_ROUNDS, Deadline, MaxRounds
from simkit.io.threads import Comment, Post
from simkit.io.threads.oasis import as_comment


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
    deadline: Deadline = DEADLINE,
) -> list[Comment]:
    """All that MiroFish's agents wrote, in posts or in comments, as one thread."""
    size = agents or post.comment_count
    simulation, _ = engines.mirofish.simulate(post, context, size, max_rounds, deadline)
    return [as_comment(row) for row in simulation.speech]
