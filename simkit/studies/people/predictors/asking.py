"""What every contestant that uses a model does alike, so that none can win by it."""

from collections.abc import Sequence

from simkit.core.context import Context, Prompt
from simkit.llm import Call
from simkit.studies.people.data import Question

TEMPERATURE = 0.5
PERSON = Prompt("person", "You are this person:\n{profile}\n\n")
ANSWER = Prompt("answer", "Answer as this person. ")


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
