"""The built-in predictors of a poll. Each returns a share for each option."""

from collections.abc import Sequence
from itertools import product
from typing import Annotated, Any

import pandas as pd
from pydantic import Field, create_model

from simkit.core.context import Context
from simkit.core.predictors import by_name, predictor
from simkit.core.regression import fit_text_ridge
from simkit.errors import TrialFailed
from simkit.io.polis import VOTES
from simkit.io.records import Whole
from simkit.llm import Model
from simkit.studies.polls.data import Poll, Question

Shares = dict[str, float]

# What changes least comes first, so that a back end computes it once: the setting, the options,
# the question, and last whose answer is wanted.
SETTING = "{context}.\nThey{group} {were}."
QUESTION = '"{text}"\n\n'
ANY_QUESTION = {
    "were": "were asked the question below",
    "most": "What would most of them answer?",
    "vote": "As {persona}, what do you answer?",
}
# Offered the word "disagree", a small model picks it for any gloomy statement.
# So it gets yes and no.
STATEMENT = {
    "were": "voted on the statement below",
    "most": "Would most of them agree?",
    "vote": "As {persona}, do you agree?",
}
STATED = "{setting}\n\n{question}Reply in JSON, with the percentage that chose each of: {options}."

# In pairs that lean opposite ways, so that even a small panel is balanced. None names an age, a
# party or a place, which could contradict the item's group.
OUTLOOKS = ("reformer", "traditionalist", "dreamer", "skeptic", "giver", "saver", "joiner", "loner")
MANNERS = ("", "well-read ", "busy ", "blunt ")
PANEL = tuple(f"a {manner}{outlook}" for manner, outlook in product(MANNERS, OUTLOOKS))
Agents = Annotated[Whole, Field(ge=1, le=len(PANEL))]


@predictor(uses_model=False)
def uniform(question: Question, context: Context) -> Shares:
    """Equal shares."""
    return dict.fromkeys(question.options, 1 / len(question.options))


def _alike(options: Sequence[str], examples: Sequence[Poll]) -> list[Poll]:
    return [poll for poll in examples if poll.stimulus.options == options]


@predictor(uses_model=False, uses_answers=True)
def base_rate(question: Question, context: Context) -> Shares:
    """The mean shares of the development items that have the same options, or else equal ones."""
    if not (alike := _alike(question.options, context.examples)):
        return uniform(question, context)
    return pd.DataFrame(poll.truth for poll in alike).mean().to_dict()


@predictor(uses_model=False, uses_answers=True)
def text_regression(question: Question, context: Context) -> Shares:
    """Ridge regression on TF-IDF, context and group, among the items with the same options."""
    if not (fit := context.fitted(_regressions).get(question.options)):
        return base_rate(question, context)
    shares = fit.predict(_features([question]))[0].clip(0)
    return dict(zip(question.options, shares / shares.sum(), strict=True))


def _features(questions: Sequence[Question]) -> pd.DataFrame:
    return pd.DataFrame(each.model_dump() for each in questions)


def _regressions(examples: Sequence[Poll]) -> dict[tuple[str, ...], Any]:
    fits = {}
    for options in {poll.stimulus.options for poll in examples}:
        alike = _alike(options, examples)
        table, shares = _features([p.stimulus for p in alike]), [[*p.truth.values()] for p in alike]
        fits[options] = fit_text_ridge(table, ["context", "group"], shares)
    return fits


def _wording(question: Question) -> dict[str, str]:
    return STATEMENT if sorted(map(str.lower, question.options)) == VOTES else ANY_QUESTION


def _setting(question: Question) -> str:
    context = question.context.rstrip(".") or "Some people took part in a poll"
    group = f" (only this group: {question.group})" if question.group else ""
    return SETTING.format(context=context, group=group, were=_wording(question)["were"])


def _ask(model: Model, question: Question, ending: str, balanced: bool) -> Shares:
    """The one way in which the lone model and the panel are asked, and their answers read."""
    offered = {option: option for option in question.options}
    if _wording(question) is STATEMENT:
        offered = dict(zip(["yes", "no"], sorted(offered, key=str.lower), strict=True))
    chosen = model.choose(
        _setting(question),
        list(offered),
        ordered=question.ordered,
        balanced=balanced,
        shuffle=False,
        after=QUESTION.format(text=question.text) + ending,
    )
    return {offered[answer]: share for answer, share in chosen.items()}


@predictor
def single_llm(question: Question, context: Context, *, balanced: bool = False) -> Shares:
    """The model's probability of each option. `balanced` averages over the options' order."""
    return _ask(context.model, question, _wording(question)["most"], balanced)


@predictor
def stated_shares(question: Question, context: Context) -> Shares:
    """The percentages that the model states, scaled to add up to 100."""
    fields: Any = {
        f"option_{at}": (int, Field(alias=option, ge=0, le=100))
        for at, option in enumerate(question.options)
    }
    asked = {
        "question": QUESTION.format(text=question.text),
        "options": ", ".join(question.options),
    }
    prompt, limit = (
        STATED.format(setting=_setting(question), **asked),
        20 + len(asked["options"]) + 8 * len(fields),
    )
    reply = context.model.fill(
        prompt, create_model("Shares", **fields), max_tokens=limit, temperature=0
    )
    stated = reply.model_dump(by_alias=True)
    if not (total := sum(stated.values())):
        raise TrialFailed("The model gave every option 0%.")
    return {option: share / total for option, share in stated.items()}


@predictor
def mini_swarm(
    question: Question,
    context: Context,
    *,
    agents: Agents = 4,
    personas: Sequence[str] = (),
    balanced: bool = False,
) -> Shares:
    """The mean of a panel's probabilities. Your own `personas` are phrases, as in "a nurse"."""
    panel = list(personas or PANEL[:agents])
    endings = [_wording(question)["vote"].format(persona=persona) for persona in panel]
    votes = context.model.each(endings, lambda model, end: _ask(model, question, end, balanced))
    context.notes["votes"] = dict(zip(panel, votes, strict=True))
    return pd.DataFrame(votes).mean().to_dict()


BUILT_IN = by_name(uniform, base_rate, text_regression, single_llm, stated_shares, mini_swarm)
