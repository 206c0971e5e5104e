from collections import Counter
from dataclasses import replace
from itertools import count

import networkx as nx
import numpy as np
import pytest
from support.inputs import case_fields
from support.scripted import ScriptedBackend, answer

from simkit import Case, Context, Stimulus
from simkit.core.personas import draw_panel
from simkit.core.prompts import whole_sentences
from simkit.errors import TrialFailed
from simkit.io.case_records import SENTIMENTS, Stances
from simkit.llm import Model, Reply
from simkit.studies.reactions.predictors import base_rate, dumb, mini_swarm, swarm_x
from simkit.studies.reactions.predictors.baselines import typical_objections
from simkit.studies.reactions.predictors.crowd import Crowd, read_crowd, thread_probabilities
from simkit.studies.reactions.predictors.swarm import GRAPHS

POST = Stimulus(title="A kettle", text="It boils water faster.", audience="Tea drinkers")


def context(model, examples=()):
    return Context(model.for_trial(5), np.random.default_rng(5), examples)


def test_the_baselines_ask_no_model(model):
    examples = [Case.parse(case_fields(i), "test") for i in (0, 3, 6, 1)]
    assert dumb(POST, context(model)).sentiment["mixed"] == 1
    usual = base_rate(POST, context(model, examples))
    assert usual.sentiment == pytest.approx({"positive": 4 / 7, "mixed": 2 / 7, "negative": 1 / 7})
    assert model.backend.requests == []


def test_typical_objections_recur_across_cases_and_are_not_repeats():
    dear = ["It is too expensive.", "The price is too high.", "It costs too much money."]
    odd = ["Otters dislike it.", "The logo is mauve.", "It ignores Tuesdays.", "No tuba support."]
    picked = typical_objections((*zip(dear, odd, strict=False), (odd[3],)))
    assert picked[0] in dear
    assert len(set(picked)) == 5


def test_a_panel_is_varied_and_asked_of_the_audience(model):
    panel = draw_panel("Tea drinkers", 8, context(model))
    assert len({persona.temperament for persona in panel}) == 8
    assert "Tea drinkers" in model.backend.requests[0].prompt


def test_swarm_x_reuses_mini_swarms_first_round(model):
    alone, together = context(model), context(model)
    mini_swarm(POST, alone, agents=5)
    swarm_x(POST, together, agents=5, rounds=2)
    assert together.notes["comments"][0] == alone.notes["comments"][0]
    assert [call.sent for call in together.model.calls if call.verb == "write"] == [0] * 5 + [
        1
    ] * 10


@pytest.mark.parametrize("topology", GRAPHS)
@pytest.mark.parametrize("agents", [1, 3, 8])
def test_agents_read_their_neighbours_and_nobody_else(topology, agents):
    numbers = count()

    def numbered(request):
        free_text = not request.schema and not request.logprobs
        return Reply(f"Remark {next(numbers)}.") if free_text else answer(request)

    trial = context(Model(ScriptedBackend(numbered)))
    swarm_x(POST, trial, agents=agents, topology=topology)
    graph = nx.empty_graph(agents)
    graph.add_edges_from(trial.notes["edges"])
    assert nx.is_connected(graph)
    second_round = [call for call in trial.model.calls if call.verb == "write"][agents:]
    for agent, call in enumerate(second_round):
        read = {i for i, text in enumerate(trial.notes["comments"][0]) if text in call.prompt}
        assert read == {agent, *graph[agent]}


def test_thread_probabilities_match_simulated_threads():
    rng, counts = np.random.default_rng(0), np.array([2.5, 1.0, 0.5])
    drawn = rng.multinomial(12, rng.dirichlet(counts + 0.5, 10_000))
    threads = [Stances(for_=int(pro), against=int(con)) for pro, con, _ in drawn]
    seen = Counter(thread.sentiment for thread in threads)
    splits = [thread.polarization for thread in threads if thread.polarization is not None]
    sentiment, polarization = thread_probabilities(counts)
    assert sentiment == pytest.approx({s: seen[s] / len(threads) for s in SENTIMENTS}, abs=0.015)
    assert polarization == pytest.approx(np.mean(splits), abs=0.015)


def test_a_hostile_crowd_reads_as_negative_and_a_silent_one_fails():
    def critical(request):
        return (
            Reply("", logprobs=[("critical", 0), ("x", -9)])
            if request.logprobs
            else answer(request)
        )

    trial = replace(context(Model(ScriptedBackend(critical))), settings={"reader": "own"})
    reaction = read_crowd(POST, Crowd(["No."] * 10, upvotes=1, downvotes=7, size=10), trial)
    assert reaction.sentiment["negative"] > 0.9
    assert reaction.magnitude == pytest.approx(0.2)
    with pytest.raises(TrialFailed, match="Nobody"):
        read_crowd(POST, Crowd([], 3, 0, 10), trial)


def test_a_cut_comment_keeps_its_whole_sentences():
    assert whole_sentences('"Version 2.5 is good.\nBut it is') == "Version 2.5 is good."
    assert whole_sentences("no full stop") == "no full stop"
