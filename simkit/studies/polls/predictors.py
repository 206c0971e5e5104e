"""The built-in predictors of a poll. Each returns a share for each option."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, create_model

from simkit.core.context import Context, Prompt
from simkit.core.personas import Agents, balanced_panel
from simkit.core.predictors import by_name, predictor
from simkit.core.regression import fit_text_ridge, one_by_one
from simkit.errors import TrialFailed
from simkit.io.options import folded
from simkit.io.personas import Persona
from simkit.io.polis import VOTES
from simkit.llm import Model
from simkit.studies.polls.data import Poll, Question, Reversed

Shares = dict[str, float]

# What changes least comes first, so that a back end computes it once: the setting, the options,
# the question, and last whose answer is wanted.
_prompt = partial(Prompt, also=("question", "options", "context", "group"))
SETTING = _prompt("setting", "{context}.\nThey{only} {were}.")
QUESTION = _prompt("question", '"{question}"\n\n')
MOST = _prompt("most", "What would most of them answer?")
VOTE = _prompt("vote", "As {persona}, what do you answer?")
LEAD = _prompt("lead", 'My vote as {persona} is "')
STATED = _prompt("stated", "Reply in JSON, with the percentage that chose each of: {options}.")
# Offered the word "disagree", a small model picks it for any gloomy statement.
# So it gets yes and no.
OF_STATEMENTS = {
    MOST: _prompt("most", "Would most of them agree?"),
    VOTE: _prompt("vote", "As {persona}, do you agree?"),
}


@predictor(uses_model=False)
def uniform(question: Question, context: Context) -> Shares:
    """Equal shares."""
    return dict.fromkeys(question.options, 1 / len(question.options))


def _by_options(examples: Sequence[Poll]) -> dict[tuple[str, ...], list[Poll]]:
    alike = defaultdict(list)
    for poll in examples:
        alike[poll.stimulus.options].append(poll)
    return alike


def _means(examples: Sequence[Poll]) -> dict[tuple[str, ...], Shares]:
    alike = _by_options(examples).items()
    return {key: pd.DataFrame(poll.truth for poll in some).mean().to_dict() for key, some in alike}


@predictor(uses_model=False, uses_answers=True)
def base_rate(question: Question, context: Context) -> Shares:
    """The mean shares of the development items that have the same options, or else equal ones."""
    return context.fitted(_means).get(question.options) or uniform(question, context)


@predictor(uses_model=False, uses_answers=True)
def text_regression(question: Question, context: Context) -> Shares:
    """Ridge regression on TF-IDF, context and group, among the items with the same options."""
    if not (predict := context.fitted(_regressions).get(question.options)):
        return base_rate(question, context)
    shares = predict(question.text, question.context, question.group).clip(0)
    return dict(zip(question.options, shares / shares.sum(), strict=True))


def _regressions(examples: Sequence[Poll]) -> dict[tuple[str, ...], Any]:
    fits = {}
    for options, alike in _by_options(examples).items():
        table = pd.DataFrame(poll.stimulus.model_dump() for poll in alike)
        shares = [[*poll.truth.values()] for poll in alike]
        fits[options] = one_by_one(fit_text_ridge(table, ["context", "group"], shares))
    return fits


def _is_statement(question: Question) -> bool:
    return sorted(map(str.lower, question.options)) == VOTES


def _filled(template: Prompt, question: Question, context: Context, persona: object = "") -> str:
    statement = _is_statement(question)
    return context.prompt(
        OF_STATEMENTS.get(template, template) if statement else template,
        question=question.text,
        options=", ".join(question.options),
        context=question.context.rstrip(".") or "Some people took part in a poll",
        group=question.group,
        only=f" (only this group: {question.group})" if question.group else "",
        were="voted on the statement below" if statement else "were asked the question below",
        persona=persona,
    )


def _ask(
    model: Model,
    persona: str,
    question: Question,
    context: Context,
    balanced: bool,
    brief: bool = False,
) -> Shares:
    """The one way in which the lone model and the panel are asked, and their answers read."""
    brief = brief and _is_statement(question) and model.info.name.startswith("gguf/")
    brief = brief and VOTE.name not in context.prompts
    ending = _filled(VOTE if persona and not brief else MOST, question, context, persona)
    offered = {option: option for option in question.options}
    if _is_statement(question):
        offered = dict(zip(["yes", "no"], sorted(offered, key=str.lower), strict=True))
        offered = dict(reversed(offered.items())) if isinstance(question, Reversed) else offered
    chosen = model.choose(
        _filled(SETTING, question, context),
        list(offered),
        ordered=question.ordered,
        balanced=balanced,
        shuffle=False,
        after=_filled(QUESTION, question, context) + ending,
        lead=_filled(LEAD, question, context, persona) if brief else "",
    )
    return {offered[answer]: share for answer, share in chosen.items()}


@predictor(prompts=[SETTING, QUESTION, MOST])
def single_llm(question: Question, context: Context, *, balanced: bool = False) -> Shares:
    """The model's probability of each option. `balanced` averages over the options' order."""
    return _ask(context.model, "", question, context, balanced)


@predictor(prompts=[SETTING, QUESTION, STATED])
def stated_shares(question: Question, context: Context) -> Shares:
    """The percentages that the model states, scaled to add up to 100."""
    fields: Any = {
        f"option_{at}": (int, Field(alias=option, ge=0, le=100))
        for at, option in enumerate(question.options)
    }
    setting, *asked = (_filled(part, question, context) for part in (SETTING, QUESTION, STATED))
    prompt = f"{setting}\n\n{''.join(asked)}"
    limit = 20 + len(", ".join(question.options)) + 8 * len(fields)
    reply = context.model.fill(
        prompt, create_model("Shares", **fields), max_tokens=limit, temperature=0
    )
    stated = reply.model_dump(by_alias=True)
    if not (total := sum(stated.values())):
        raise TrialFailed("The model gave every option 0%.")
    return {option: share / total for option, share in stated.items()}


def _for_group(group: str, context: Context) -> Context:
    """The context with only that group's personas, where one of their columns names the group."""
    members: dict[str, list[Persona]] = {}
    for persona in context.personas:
        for column, cell in persona.cells:
            if folded(group) in map(folded, (cell, f"{column}: {cell}")):
                members.setdefault(folded(column), []).append(persona)
    if len(members) > 1 and "group" not in members:
        raise TrialFailed(f"personas: {' and '.join(members)} hold '{group}'. Name one `group`.")
    personas = members.get("group") or next(iter(members.values()), context.personas)
    return replace(context, personas=personas)


@predictor(personas=True, prompts=[SETTING, QUESTION, VOTE, MOST, LEAD])
def mini_swarm(
    question: Question,
    context: Context,
    *,
    agents: Agents = 4,
    balanced: bool = False,
    brief: bool = False,
) -> Shares:
    """The weighted mean of a panel's probabilities. Personas answer for their own group.

    With `brief`, a `gguf/` model gets the lone model's prompt on a statement, and each persona only
    opens the reply. A vote then costs four or five tokens, and not thirteen.
    """
    panel = balanced_panel(agents, _for_group(question.group, context))
    ask = partial(_ask, question=question, context=context, balanced=balanced, brief=brief)
    votes = pd.DataFrame(context.model.each(list(map(str, panel)), ask))
    context.notes["votes"] = dict(zip(map(str, panel), votes.to_dict("records"), strict=True))
    return dict(zip(votes, np.average(votes, 0, [member.weight for member in panel]), strict=True))


BUILT_IN = by_name(uniform, base_rate, text_regression, single_llm, stated_shares, mini_swarm)
