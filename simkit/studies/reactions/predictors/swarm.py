"""Simulated crowds: our swarms of personas, OASIS and MiroFish. All are read in one way."""

from collections.abc import Callable
from typing import Literal

import networkx as nx
import numpy as np

from simkit import engines
from simkit.core.context import Context, Prompt
from simkit.core.personas import ROLES, Agents, Rounds, draw_panel
from simkit.core.predictors import predictor
from simkit.core.prompts import post_text, whole_sentences
from simkit.engines import Simulation, engine
from simkit.engines.mirofish import DEADLINE, MAX_ROUNDS, MaxRounds
from simkit.errors import TrialFailed
from simkit.io.case_records import SENTIMENTS, Stimulus
from simkit.io.records import AboveZero
from simkit.llm import Model
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.predictors.crowd import MAX_READ_WORDS, Crowd, read_crowd
from simkit.studies.reactions.predictors.single import (
    DISAGREEMENT,
    UPVOTES,
    expected,
    implied_support,
    objections_to,
)

COMMENT_TOKENS = 50
MAX_NEIGHBOURS = 8

READER = Prompt("reader", "You are one of its readers: {persona}.\n")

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

# The post is left out, so that the model reads the report and makes no forecast of its own.
REPORT = """\
A report on how readers will react to a post:

{part}

According to this report, """
REPORT_SENTIMENT = "what will their overall sentiment be?"
REPORT_MAGNITUDE = "how much attention will the post get?"
REPORT_POLARIZATION = "how much will they disagree about whether it is good?"
REPORT_OBJECTIONS = "what will they criticise or doubt? List the objections, most common first."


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
        [openings[i] + context.prompt(VOTE, own=text) for i, text in enumerate(history[-1])],
        lambda model, prompt: model.choose(prompt, VOTES),
    )

    context.notes.update(personas=list(map(str, panel)), comments=history, votes=votes)
    if rounds:
        context.notes["edges"] = list(graph.edges)
    upvotes, downvotes = (sum(vote[way] for vote in votes) for way in ("upvote", "downvote"))
    return read_crowd(stimulus, Crowd(history[-1], upvotes, downvotes, agents), context)


def read_simulation(stimulus: Stimulus, simulation: Simulation, context: Context) -> Reaction:
    comments = [row.own_words for row in simulation.speech]
    upvotes, downvotes = simulation.votes
    context.notes.update(comments=[comments], upvotes=upvotes, downvotes=downvotes)
    return read_crowd(stimulus, Crowd(comments, upvotes, downvotes, simulation.agents), context)


@predictor(personas=True, prompts=[ROLES])
@engine("oasis")
def oasis(
    stimulus: Stimulus,
    context: Context,
    *,
    agents: Agents = 4,
    rounds: Rounds = 1,
    comment_first: bool = False,
) -> Reaction:
    """OASIS, with our swarms' personas. As in `swarm_x`, `rounds` come after a first turn.

    With `comment_first`, each agent must comment in that turn, as in our swarms. Left to choose,
    a small model often only votes, and a crowd with no comment cannot be read.
    """
    simulation = engines.oasis.simulate(
        stimulus, context, agents, rounds + 1, comment_first=comment_first
    )
    return read_simulation(stimulus, simulation, context)


@predictor(personas=True, prompts=[ROLES])
@engine("mirofish")
def mirofish(
    stimulus: Stimulus,
    context: Context,
    *,
    agents: Agents = 4,
    max_rounds: MaxRounds = MAX_ROUNDS,
    deadline: AboveZero = DEADLINE,
    with_report: bool = False,
) -> Reaction:
    """MiroFish's simulated crowd. `with_report` shares the simulation with `mirofish_report`."""
    simulation, _ = engines.mirofish.simulate(
        stimulus, context, agents, max_rounds, deadline, with_report, bill_report=False
    )
    return read_simulation(stimulus, simulation, context)


@predictor(personas=True, prompts=[ROLES])
@engine("mirofish")
def mirofish_report(
    stimulus: Stimulus,
    context: Context,
    *,
    agents: Agents = 4,
    max_rounds: MaxRounds = MAX_ROUNDS,
    deadline: AboveZero = DEADLINE,
) -> Reaction:
    """MiroFish's own written report, as the study's model reads it. A long one is read in parts."""
    _, report = engines.mirofish.simulate(stimulus, context, agents, max_rounds, deadline, True)
    if not isinstance(report, str):
        raise report or TrialFailed("MiroFish wrote no report.")
    context.notes["report"] = report
    model, parts = context.model, _parts(report)
    prompts, weights = [REPORT.format(part=part) for part in parts], list(map(len, parts))

    def mean(values: list[float]) -> float:
        return min(1.0, float(np.average(values, weights=weights)))

    probabilities = [model.choose(p + REPORT_SENTIMENT, SENTIMENTS, balanced=True) for p in prompts]
    objections = [
        text for p in prompts for text in objections_to(p + REPORT_OBJECTIONS, model, context)
    ]
    if len(parts) > 1:
        listed = REPORT.format(part="\n".join(f"- {text}" for text in objections))
        objections = list(objections_to(listed + REPORT_OBJECTIONS, model, context))
    return Reaction(
        sentiment={
            label: mean([shares[label] for shares in probabilities]) for label in SENTIMENTS
        },
        support=mean(list(map(implied_support, probabilities))),
        magnitude=mean([expected(model, p + REPORT_MAGNITUDE, UPVOTES) for p in prompts]),
        polarization=mean(
            [expected(model, p + REPORT_POLARIZATION, DISAGREEMENT) for p in prompts]
        ),
        objections=tuple(objections),
    )


def _parts(report: str) -> list[str]:
    """Equal parts that each fit a model's context. Reports in Chinese have few spaces."""
    tokens = len(report.encode()) / 3
    count = int(np.ceil(tokens / (1.5 * MAX_READ_WORDS)))
    size = int(np.ceil(len(report) / count))
    return [report[start : start + size] for start in range(0, len(report), size)]
