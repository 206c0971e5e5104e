"""Asking a model to play the person: directly, after thinking, or through a world model.

All put the question in one way, so that none can win by it. The world model infers a state of mind,
updates it, and decides from it. It is simkit's own implementation, and no vendor's product.
"""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, create_model

from simkit.core.context import Context, Prompt
from simkit.core.predictors import Budget, predictor
from simkit.llm import Call
from simkit.studies.people.data import Question

TEMPERATURE = 0.5
PERSON = Prompt("person", "You are this person:\n{profile}\n\n")
ANSWER = Prompt("answer", "Answer as this person. ")

Emotion = Literal["calm", "hopeful", "pleased", "doubtful", "worried", "afraid", "angry", "sad"]
Part = Literal["beliefs", "emotions", "goals", "update"]
Words = Annotated[int, Field(ge=3, le=200)]

FORM = Prompt(
    "form",
    """\
Give a state of mind in JSON, in the first person: beliefs ("{belief} ..."), emotions (one of \
{emotions}) and goals ("{goal} ..."). Use at most {words} words a field.

""",
)
INFER = Prompt("infer", "Because of these facts, what do you believe, feel and want?")
UPDATE = Prompt("update", "{question} What do you now think, feel and want about this?")

# How beliefs and goals begin. Given the same openings twice, a small model copies the first state.
STANDING = ("I believe", "I want")
UPDATED = ("I think", "I hope")
LETTERS_A_WORD = 6

THINK = Prompt("think", "As this person, think it over in the first person before you answer.")
GO_ON = Prompt("go_on", "Go on thinking, as this person.")
THOUGHTS = Prompt("thoughts", "Your thoughts: {thoughts}\n\n")

UNMATCHED_TOKENS = 100
MAX_ROUNDS = 4


def scene(question: Question) -> str:
    """The opening of a prompt. People in one arm share it, so the model reads it once."""
    return f"{question.situation} {question.text}".strip() + "\n\n"


def decide(prompt: str, question: Question, context: Context) -> dict[str, float]:
    """Puts the question after `prompt`, and averages its probabilities over option orders."""
    return context.model.choose(
        prompt + question.text, question.options, ordered=question.ordered, balanced=True
    )


def thinking_spent(calls: Sequence[Call]) -> int:
    """The tokens that the model wrote in these calls, other than to give its answer."""
    return sum(call.output_tokens for call in calls if not call.verb.startswith("choose"))


class State(BaseModel):
    """What a person holds to be true, feels and wants."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})
    beliefs: str
    emotions: Emotion
    goals: str

    def text(self, without: Part | None = None) -> str:
        lines = {
            "beliefs": self.beliefs.rstrip("., "),
            "emotions": f"I feel {self.emotions}",
            "goals": self.goals.rstrip("., "),
        }
        return "\n".join(f"{line}." for part, line in lines.items() if part != without)


@cache
def _brief(words: int, belief: str, goal: str) -> type[State]:
    """Small models ramble, so a grammar bounds each sentence. Servers may pass it over."""

    def sentence(opening: str) -> tuple[type[str], object]:
        pattern = rf"^{opening} [A-Za-z0-9 ',$%-]{{1,{LETTERS_A_WORD * (words - 2)}}}\.?$"
        return str, Field(json_schema_extra={"pattern": pattern})

    fields = {"beliefs": sentence(belief), "goals": sentence(goal)}
    return create_model("State", __base__=State, **fields)  # type: ignore[call-overload]


@predictor(prompts=[PERSON, ANSWER, FORM, INFER, UPDATE])
def world_model(
    question: Question,
    context: Context,
    *,
    state_words: Words = 25,
    without: Part | None = None,
    keep_profile: bool = False,
) -> dict[str, float]:
    """Infers a state from the profile alone, updates it with the situation, and decides from it.

    `without` hides one part of the state from the decision, or skips the update. With
    `keep_profile` the update and the decision see the profile too.
    """

    def fill(prompt: str, belief: str, goal: str) -> State:
        emotions = ", ".join(get_args(Emotion))
        form = context.prompt(FORM, belief=belief, goal=goal, emotions=emotions, words=state_words)
        schema, limit = _brief(state_words, belief, goal), 40 + 6 * state_words
        return context.model.fill(form + prompt, schema, max_tokens=limit, temperature=TEMPERATURE)

    known = f"{question.profile_text}\n" if keep_profile else ""
    state = fill(
        context.prompt(PERSON, profile=question.profile_text) + context.prompt(INFER), *STANDING
    )
    states = {"inferred": state.model_dump()}
    if without != "update":
        before = scene(question) + context.prompt(PERSON, profile=known + state.text())
        state = fill(before + context.prompt(UPDATE, question=question.text), *UPDATED)
        states["updated"] = state.model_dump()
    if without is None:
        context.notes.update(states)
    role = context.prompt(PERSON, profile=known + state.text(without))
    return decide(scene(question) + role + context.prompt(ANSWER), question, context)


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

    def recalled() -> str:
        return context.prompt(THOUGHTS, thoughts=" ".join(thoughts))

    while len(thoughts) < MAX_ROUNDS and (left := budget - thinking_spent(calls)) > budget / 10:
        ask = recalled() + context.prompt(GO_ON) if thoughts else context.prompt(THINK)
        thoughts.append(context.model.write(role + ask, max_tokens=left, temperature=TEMPERATURE))
    return decide(role + recalled() + context.prompt(ANSWER), question, context)


def _in_role(question: Question, context: Context) -> str:
    return scene(question) + context.prompt(PERSON, profile=question.profile_text)
