"""The real engines as predictors. Their crowds are read exactly as our swarms are."""

import numpy as np

from simkit import engines
from simkit.core.context import Context
from simkit.core.personas import ROLES, Agents, Rounds
from simkit.core.predictors import predictor
from simkit.engines import Simulation, engine
from simkit.engines.mirofish import DEADLINE, MAX_ROUNDS, Deadline, MaxRounds
from simkit.errors import TrialFailed
from simkit.io.case_records import SENTIMENTS, Stimulus
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.predictors.crowd import MAX_READ_WORDS, Crowd, read_crowd
from simkit.studies.reactions.predictors.shared import implied_support, objections_to
from simkit.studies.reactions.predictors.single import DISAGREEMENT, UPVOTES, expected

# The post is left out, so that the model reads the report and makes no forecast of its own.
REPORT = """\
A report on how readers will react to a post:

{part}

According to this report, """
REPORT_SENTIMENT = "what will their overall sentiment be?"
REPORT_MAGNITUDE = "how much attention will the post get?"
REPORT_POLARIZATION = "how much will they disagree about whether it is good?"
REPORT_OBJECTIONS = "what will they criticise or doubt? List the objections, most common first."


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
    deadline: Deadline = DEADLINE,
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
    deadline: Deadline = DEADLINE,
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
        sentiment={label: mean([each[label] for each in probabilities]) for label in SENTIMENTS},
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
