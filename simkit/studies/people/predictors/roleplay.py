"""Asking a model to play the person."""

from typing import Annotated

from pydantic import Field

from simkit.core.context import Context, Prompt
from simkit.core.predictors import Budget, predictor
from simkit.studies.people.data import Question
from simkit.studies.people.predictors.asking import (
    ANSWER,
    PERSON,
    TEMPERATURE,
    decide,
    scene,
    thinking_spent,
)
from simkit.studies.people.predictors.world import world_model

THINK = Prompt("think", "As this person, think it over in the first person before you answer.")
GO_ON = Prompt("go_on", "Go on thinking, as this person.")
THOUGHTS = Prompt("thoughts", "Your thoughts: {thoughts}\n\n")

UNMATCHED_TOKENS = 100
MAX_ROUNDS = 4


@predictor
def no_persona(question: Question, context: Context) -> dict[str, float]:
    """The question alone: what the model expects of anyone in this situation."""
    return decide(scene(question), question, context)


@predictor(prompts=[PERSON, ANSWER])
def roleplay(question: Question, context: Context) -> dict[str, float]:
    """The bar to beat: the profile, and "answer as this person"."""
    return decide(_in_role(question, context) + context.prompt(ANSWER), question, context)


@predictor(
    budget=Budget("thinking_tokens", world_model, thinking_spent, by_case=True),
    prompts=[PERSON, ANSWER, THINK, GO_ON, THOUGHTS],
)
def roleplay_reasoned(
    question: Question,
    context: Context,
    *,
    thinking_tokens: Annotated[int, Field(ge=1)] | None = None,
) -> dict[str, float]:
    """Roleplay that thinks first. A study gives it the tokens that `world_model` spent.

    A model that stops with over a tenth of them left is asked to go on.
    """
    budget, role = thinking_tokens or UNMATCHED_TOKENS, _in_role(question, context)
    calls = context.model.calls
    thoughts: list[str] = []
    while len(thoughts) < MAX_ROUNDS and (left := budget - thinking_spent(calls)) > budget / 10:
        ask = (
            context.prompt(THOUGHTS, thoughts=" ".join(thoughts)) + context.prompt(GO_ON)
            if thoughts
            else context.prompt(THINK)
        )
        thoughts.append(context.model.write(role + ask, max_tokens=left, temperature=TEMPERATURE))
    return decide(
        role + context.prompt(THOUGHTS, thoughts=" ".join(thoughts)) + context.prompt(ANSWER),
        question,
        context,
    )


def _in_role(question: Question, context: Context) -> str:
    return scene(question) + context.prompt(PERSON, profile=question.profile_text)
