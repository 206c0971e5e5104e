"""A model that makes no tool call is held to a schema of the valid ones."""

import json

import pytest
from support.inputs import SMALLEST
from support.scripted import ScriptedBackend

from simkit.errors import TrialFailed
from simkit.llm import Model, Reply, open_model


def tool(name, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    described = {"name": name, "description": f"Does {name}.\n\nReturns a dict."}
    return {"type": "function", "function": described | {"parameters": {"properties": properties}}}


TOOLS = [tool("like", post_id="integer"), tool("wait")]
TURN = [{"role": "user", "content": "You enjoyed post 1."}]
LIKE = {"name": "like", "arguments": {"post_id": 1}}


@pytest.mark.slow
def test_a_real_small_model_makes_only_valid_calls():
    with open_model(f"hf/{SMALLEST}") as model:
        calls = [
            call for agent in range(3) for call in model.agent(agent).act(TURN, TOOLS).tool_calls
        ]
    assert len(calls) >= 3
    for call in calls:
        types = {name: type(value) for name, value in call["arguments"].items()}
        assert types == {"like": {"post_id": int}, "wait": {}}[call["name"]]


def test_prose_from_a_model_that_can_call_tools_is_asked_again_under_the_schema():
    def script(request):
        return Reply(json.dumps({"calls": [LIKE]}) if request.schema else "I would like it.")

    backend = ScriptedBackend(script)
    backend.calls_tools = True
    model = Model(backend)
    assert model.act(TURN, TOOLS).tool_calls == [LIKE]
    assert len(model.calls) == 2
    assert "- like(post_id): Does like.\n" in model.calls[1].prompt


@pytest.mark.parametrize(
    "calls", [[], "like", [{"name": "delete", "arguments": {}}], [{"name": "like"}]]
)
def test_a_server_that_ignores_the_schema_fails_the_trial(calls):
    model = Model(ScriptedBackend(lambda request: Reply(json.dumps({"calls": calls}))))
    with pytest.raises(TrialFailed, match="calls none of the tools"):
        model.act(TURN, TOOLS)
