"""A varied panel of personas, fitted to an audience."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice, product
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, create_model

from simkit.core.context import Context, Prompt
from simkit.io.personas import Persona
from simkit.io.records import Whole

MAX_ROLES = 8

ROLES = Prompt(
    "roles",
    """\
The readers of an online community are: {audience}.
Name {count} different kinds of people among them, by occupation or hobby, in a few words each.
Reply in JSON, with the list under "people".""",
)

# In pairs that lean opposite ways, so that even a small panel is balanced.
TEMPERAMENTS = (
    ("enthusiastic and quick to try new things", "sceptical and quick to spot hype"),
    ("friendly, and glad to encourage people", "blunt, and hard to impress"),
    ("curious about how things work", "careful about cost, privacy and risk"),
    ("practical, and looking for something useful", "content with what already exists"),
)
# These are in pairs too. None names an age, a party or a place, which could contradict the case.
OUTLOOKS = ("reformer", "traditionalist", "dreamer", "skeptic", "giver", "saver", "joiner", "loner")
MANNERS = ("", "well-read ", "busy ", "blunt ")
PANEL = tuple(f"a {manner}{outlook}" for manner, outlook in product(MANNERS, OUTLOOKS))


def _roles_schema(count: int) -> type[BaseModel]:
    role = Annotated[
        str, Field(min_length=1, json_schema_extra={"pattern": "^[A-Za-z][A-Za-z -]+$"})
    ]
    people = Field(min_length=1, json_schema_extra={"minItems": count, "maxItems": count})
    return create_model("Roles", people=(list[role], people))


def by_weight(size: int, context: Context) -> list[Persona]:
    """A systematic sample of the user's personas, each as often as its weight asks."""
    order = context.rng.permutation(len(context.personas))
    reach = np.cumsum([context.personas[at].weight for at in order])
    marks = (np.arange(size) + context.rng.random()) * reach[-1] / size
    return [context.personas[at] for at in sorted(order[np.searchsorted(reach, marks)])]


def balanced_panel(size: int, context: Context) -> Sequence[Persona]:
    """The user's personas, or a sample of them by weight; or else the first of `PANEL`."""
    panel = context.personas or [Persona(role) for role in islice(cycle(PANEL), size)]
    if size < len(panel):
        return [replace(each, weight=1) for each in by_weight(size, context)]
    return panel


def draw_panel(audience: str, size: int, context: Context) -> list[Persona]:
    """The user's personas, or else kinds of people that the model names, with temperaments."""
    if context.personas:
        return by_weight(size, context)
    count = min(size, MAX_ROLES)
    prompt = context.prompt(ROLES, audience=audience.rstrip("."), count=count)
    reply = context.model.fill(prompt, _roles_schema(count), max_tokens=30 + 15 * count)
    roles = reply.model_dump()["people"]
    temperaments: list[str] = []
    while len(temperaments) < size:
        for pair in context.rng.permutation(TEMPERAMENTS):
            temperaments.extend(context.rng.permutation(pair).tolist())
    return [Persona(roles[i % len(roles)], temperaments[i]) for i in range(size)]


Agents = Annotated[Whole, Field(ge=1, le=1000)]

Rounds = Annotated[Whole, Field(ge=0, le=100)]
