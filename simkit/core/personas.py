"""A varied panel of personas, fitted to an audience."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field, create_model

from simkit.core.context import Context
from simkit.io.records import Whole

MAX_ROLES = 8

ROLES = """\
The readers of an online community are: {audience}.
Name {count} different kinds of people among them, by occupation or hobby, in a few words each.
Reply in JSON, with the list under "people"."""

# In pairs that lean opposite ways, so that even a small panel is balanced.
TEMPERAMENTS = (
    ("enthusiastic and quick to try new things", "sceptical and quick to spot hype"),
    ("friendly, and glad to encourage people", "blunt, and hard to impress"),
    ("curious about how things work", "careful about cost, privacy and risk"),
    ("practical, and looking for something useful", "content with what already exists"),
)


@dataclass(frozen=True)
class Persona:
    role: str
    temperament: str

    def __str__(self) -> str:
        return f"{self.role}; {self.temperament}"


def _roles_schema(count: int) -> type[BaseModel]:
    role = Annotated[
        str, Field(min_length=1, json_schema_extra={"pattern": "^[A-Za-z][A-Za-z -]+$"})
    ]
    people = Field(min_length=1, json_schema_extra={"minItems": count, "maxItems": count})
    return create_model("Roles", people=(list[role], people))


def draw_panel(audience: str, size: int, context: Context) -> list[Persona]:
    """The model names kinds of people in the audience, and each gets a temperament by lot."""
    count = min(size, MAX_ROLES)
    prompt = ROLES.format(audience=audience.rstrip("."), count=count)
    reply = context.model.fill(prompt, _roles_schema(count), max_tokens=30 + 15 * count)
    roles = reply.model_dump()["people"]
    temperaments: list[str] = []
    while len(temperaments) < size:
        for pair in context.rng.permutation(TEMPERAMENTS):
            temperaments.extend(context.rng.permutation(pair).tolist())
    return [Persona(roles[i % len(roles)], temperaments[i]) for i in range(size)]


Agents = Annotated[Whole, Field(ge=1, le=1000)]

Rounds = Annotated[Whole, Field(ge=0, le=100)]
