"""A world model of a person: infer a state of mind, update it, and decide from it.

This is simkit's own open implementation of the idea, and no vendor's product.
"""

from functools import cache
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, create_model

from simkit.core.context import Context, Prompt
from simkit.core.predictors import predictor
from simkit.studies.people.data import Question
from simkit.studies.people.predictors.asking import ANSWER, PERSON, TEMPERATURE, decide, scene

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
