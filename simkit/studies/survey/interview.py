"""One persona's way through a questionnaire."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field, confloat, create_model

from simkit.core.context import Context, Prompt
from simkit.core.predictors import predictor
from simkit.core.prompts import whole_sentences
from simkit.errors import TrialFailed
from simkit.io.options import has_off_scale, is_dont_know, is_no_answer
from simkit.io.questionnaire import Question
from simkit.io.questionnaire.answers import items_of
from simkit.io.questionnaire.question import OTHER

# Each prompt opens as the one before it did, so that a back end computes that part once.
PERSONA = Prompt("persona", "You are taking a survey. Answer as this person would.\n{persona}\n\n")
EARLIER = Prompt("earlier", "Question: {question}\nYour answer: {answer}\n\n")
QUESTION = Prompt("question", "Question: {question}")
BOX = Prompt("box", 'You may select several. So far: {chosen}.\nDo you select "{option}"?')
RANK = Prompt("rank", "Your ranking so far: {chosen}.\nWhich do you put in place {place}?")
NUMBER = Prompt("number", 'Reply in JSON, with a number{limits} as "answer".')
TEXT = Prompt("text", "Reply with your answer only, in your own words.")
PROMPTS = [PERSONA, EARLIER, QUESTION, BOX, RANK, NUMBER, TEXT]

TEXT_TOKENS = 200
_CODE = re.compile(r"^\(?-?\d+ ?[-–=:.)] ?| ?\(-?\d+\)$")
_NONE = re.compile(r"none( of .*)?", re.IGNORECASE)
_REFUSAL = re.compile(
    r"\bas an? (ai|(large )?language model)\b|^\W*((i am|i.m)? ?sorry,? (but )?)?i"
    r"( can.?t| cannot| won.t|( am|.m) (unable|not able) to) (help|assist|answer|comply|provide)"
    r"( (you )?(with )?(that|this)\b|\W*$)",
    re.IGNORECASE,
)

# The answer as later prompts quote it, and the value of each of the question's columns.
Answer = tuple[str, list[Any]]


def columns_for(question: Question) -> list[str]:
    """Its columns in the table of answers, named as `evaluate` looks for them."""
    return [item.name for item in items_of(question)] or [question.id]


def dont_know(question: Question) -> list[str]:
    """The question's first way of saying "don't know", without its code, if it has one."""
    labels = [_CODE.sub("", label) for label in question.no_answer if is_dont_know(label)]
    return [label for label in labels[:1] if label not in question.options]


def _arranged(options: Sequence[str], context: Context, ordered: bool = False) -> list[str]:
    """A scale runs either way, and other options are shuffled. "Other" and its like stay last."""
    last = [o for o in options if is_no_answer(o) or (not ordered and has_off_scale([o]))]
    rest = [option for option in options if option not in last]
    if ordered:
        return rest[:: context.rng.choice([1, -1])] + last
    return [rest[at] for at in context.rng.permutation(len(rest))] + last


def _single(question: Question, prompt: str, context: Context) -> Answer:
    options = _arranged(question.options, context, question.type == "scale")
    answer = context.model.pick(prompt, options + dont_know(question))
    figures = dict(zip(question.options, question.figures, strict=False))
    return answer, [figures.get(answer, answer)]


def _multi(question: Question, prompt: str, context: Context) -> Answer:
    """Each box is a question of its own. "None of these" is ticked where no other is."""
    chosen, unsure = list[str](), dont_know(question)
    none = [option for option in question.options if _NONE.fullmatch(option)]
    options = _arranged([o for o in question.options if o not in none], context)
    for at, option in enumerate(options):
        label = "something else" if option == OTHER else option
        box = context.prompt(BOX, chosen=", ".join(chosen) or "none", option=label)
        answer = context.model.pick(
            f"{prompt}\nThe options: {', '.join(options)}.\n{box}",
            _arranged(["yes", "no"], context) + ([] if at else unsure),
        )
        if answer in unsure:
            return answer, unsure * len(question.options)
        chosen += [option] if answer == "yes" else []
    return ", ".join(chosen) or "none", [int(o in (chosen or none)) for o in question.options]


def _rank(question: Question, prompt: str, context: Context) -> Answer:
    """Each place is drawn from the options that are left."""
    chosen, left, unsure = list[str](), _arranged(question.options, context), dont_know(question)
    while len(left) > 1:
        step = context.prompt(RANK, chosen=", ".join(chosen) or "none", place=len(chosen) + 1)
        answer = context.model.pick(f"{prompt}\n{step}", left + ([] if chosen else unsure))
        if answer in unsure:
            return answer, unsure * len(question.options)
        chosen.append(left.pop(left.index(answer)))
    chosen += left
    return ", then ".join(chosen), [chosen.index(option) + 1 for option in question.options]


def _number(question: Question, prompt: str, context: Context) -> Answer:
    low, high = question.range or (None, None)
    kind: Any = confloat(ge=low, le=high, allow_inf_nan=False)
    limits = f" from {low:.10g} to {high:.10g}" if question.range else ""
    for label in dont_know(question):
        kind, limits = kind | Literal[label], f'{limits}, or "{label}",'
    schema = create_model("Answer", answer=(kind, Field()))
    prompt += "\n" + context.prompt(NUMBER, limits=limits)
    answer = context.model.fill(prompt, schema, max_tokens=40, temperature=1).model_dump()["answer"]
    return str(answer).removesuffix(".0"), [answer]


def _text(question: Question, prompt: str, context: Context) -> Answer:
    unsure = "".join(f' You may answer "{label}".' for label in dont_know(question))
    prompt += f"\n{context.prompt(TEXT)}{unsure}"
    answer = context.model.write(prompt, max_tokens=TEXT_TOKENS, temperature=1)
    if _REFUSAL.search(answer):
        raise TrialFailed("The model refused to answer as the persona.")
    answer = whole_sentences(answer) if context.model.calls[-1].cut else answer
    return answer, [answer]


ASKERS = {"multi": _multi, "rank": _rank, "number": _number, "text": _text}


@predictor(prompts=PROMPTS)
def respondent(
    persona: tuple[str, Mapping[str, str]], context: Context, *, questions: Sequence[Question]
) -> dict[str, Any]:
    """The answers by column, given a description and the arm of each experiment.

    A question with no usable reply is left out, and `context.notes` has the cause.
    """
    description, arms = persona
    opening, answers = context.prompt(PERSONA, persona=description), dict[str, Any]()
    for question in questions:
        wording = question.arms.get(arms.get(question.id, "")) or question.text or question.id
        prompt = opening + context.prompt(QUESTION, question=wording)
        try:
            said, values = ASKERS.get(question.type, _single)(question, prompt, context)
        except TrialFailed as error:
            context.notes[question.id] = str(error)
            continue
        answers |= zip(columns_for(question), values, strict=True)
        opening += context.prompt(EARLIER, question=wording, answer=said)
    return answers
