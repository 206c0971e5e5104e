"""Swarms of personas, who react alone or after reading their neighbours."""

from collections.abc import Callable
from typing import Literal

import networkx as nx

from simkit.core.context import Context, Prompt
from simkit.core.personas import ROLES, Agents, Rounds, draw_panel
from simkit.core.predictors import predictor
from simkit.core.prompts import post_text, whole_sentences
from simkit.io.case_records import Stimulus
from simkit.llm import Model
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.predictors.crowd import Crowd, read_crowd

COMMENT_TOKENS = 50
MAX_NEIGHBOURS = 8

READER = Prompt(
    "reader",
    """\
You are one of its readers: {persona}.
""",
)

DISCUSSION = Prompt(
    "discussion",
    """\
You commented: "{own}"
Other readers commented:
{others}
You may keep your opinion or change it.
""",
)

COMMENT = Prompt(
    "comment",
    """\
Write your comment on the post: your own honest opinion, in one or two sentences.""",
)

VOTE = Prompt(
    "vote",
    """\
You commented: "{own}"
Do you upvote the post, skip it or downvote it?""",
)
VOTES = ("upvote", "skip", "downvote")

Topology = Literal["small_world", "scale_free", "ring", "star", "complete"]

GRAPHS: dict[str, Callable[[int, int], nx.Graph]] = {
    "small_world": lambda n, seed: nx.connected_watts_strogatz_graph(
        n, 4 if n > 6 else 2, 0.2, seed=seed
    ),
    "scale_free": lambda n, seed: nx.barabasi_albert_graph(n, 2, seed=seed),
    "ring": lambda n, seed: nx.cycle_graph(n),
    "star": lambda n, seed: nx.star_graph(n - 1),
    "complete": lambda n, seed: nx.complete_graph(n),
}


def _comment(model: Model, prompt: str) -> str:
    return whole_sentences(model.write(prompt, max_tokens=COMMENT_TOKENS))


@predictor(personas=True, prompts=[ROLES, READER, COMMENT, VOTE])
def mini_swarm(stimulus: Stimulus, context: Context, *, agents: Agents = 4) -> Reaction:
    """Each persona comments and votes alone."""
    return swarm_x(stimulus, context, agents=agents, rounds=0)


@predictor(personas=True, prompts=[ROLES, READER, COMMENT, VOTE, DISCUSSION])
def swarm_x(
    stimulus: Stimulus,
    context: Context,
    *,
    agents: Agents = 4,
    rounds: Rounds = 1,
    topology: Topology = "small_world",
) -> Reaction:
    """Starts as `mini_swarm`. In each round, every agent reads its neighbours and comments anew."""
    panel = draw_panel(stimulus.audience, agents, context)
    openings = [post_text(stimulus) + context.prompt(READER, persona=persona) for persona in panel]
    graph = GRAPHS[topology if agents > 2 else "complete"](agents, int(context.rng.integers(2**31)))

    def discussion(agent: int, comments: list[str]) -> str:
        neighbours = context.rng.permutation(sorted(graph[agent]))[:MAX_NEIGHBOURS]
        others = "\n".join(f"- {comments[i]}" for i in neighbours) or "(nobody)"
        return context.prompt(DISCUSSION, own=comments[agent], others=others)

    history = [
        context.model.each([opening + context.prompt(COMMENT) for opening in openings], _comment)
    ]
    for _ in range(rounds):
        prompts = [
            openings[i] + discussion(i, history[-1]) + context.prompt(COMMENT)
            for i in range(agents)
        ]
        history.append(context.model.each(prompts, _comment))
    votes = context.model.each(
        [openings[i] + context.prompt(VOTE, own=own) for i, own in enumerate(history[-1])],
        lambda model, prompt: model.choose(prompt, VOTES),
    )

    context.notes.update(personas=list(map(str, panel)), comments=history, votes=votes)
    if rounds:
        context.notes["edges"] = list(graph.edges)
    upvotes, downvotes = (sum(vote[way] for vote in votes) for way in ("upvote", "downvote"))
    return read_crowd(stimulus, Crowd(history[-1], upvotes, downvotes, agents), context)
