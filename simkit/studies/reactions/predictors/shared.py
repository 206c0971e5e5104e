"""What the lone model and the swarms have in common, so that they meet on matched terms."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, Field

from simkit.core.context import Context
from simkit.io.case_records import MAJORITY, MAX_OBJECTIONS
from simkit.llm import Model

# The middle of the range of shares in favour that each sentiment stands for.
SUPPORT_OF = {"positive": (1 + MAJORITY) / 2, "mixed": 0.5, "negative": (1 - MAJORITY) / 2}

LIST_FORMAT = """ \
Give three to five different ones, each as one short sentence. \
Reply in JSON, with the list under "objections"."""

SHORT_FORMAT = """ \
Give three different ones, each in under twelve words. \
Reply in JSON, with the list under "objections"."""

# This steers the decoding of small models, which ramble or stop early. It refuses no reply.
_ONE_SENTENCE = r'^[A-Z]([^".\x5c\x00-\x1f]|[.][0-9])+[.]$'
# One that is caught in a loop must be made to end.
_SHORT_SENTENCE = _ONE_SENTENCE.replace(")+", "){1,150}")


class Objections(BaseModel):
    objections: list[str] = Field(json_schema_extra={"maxItems": MAX_OBJECTIONS})


class SteeredObjections(Objections):
    objections: list[Annotated[str, Field(json_schema_extra={"pattern": _ONE_SENTENCE})]] = Field(
        json_schema_extra={"minItems": 3, "maxItems": MAX_OBJECTIONS}
    )


class ShortObjections(Objections):
    objections: list[Annotated[str, Field(json_schema_extra={"pattern": _SHORT_SENTENCE})]] = Field(
        json_schema_extra={"minItems": 3, "maxItems": 3}
    )


def list_objections(model: Model, prompt: str, short: bool = False) -> tuple[str, ...]:
    """The objections that the model gives in answer to `prompt`, without repeats.

    A `short` list has three, of a few words each. Writing is most of a small model's time.
    """
    schema, stricter = (
        (SteeredObjections, ShortObjections) if model.info.small else (Objections, None)
    )
    if short and stricter:
        schema = stricter
    prompt += SHORT_FORMAT if short else LIST_FORMAT
    reply: Objections = model.fill(
        prompt, schema, max_tokens=250, temperature=0.6, stricter=stricter
    )
    return tuple(dict.fromkeys(text.strip() for text in reply.objections if text.strip()))


def objections_to(prompt: str, model: Model, context: Context) -> tuple[str, ...]:
    """`list_objections`, at the length that the run sets for all its predictors."""
    return list_objections(model, prompt, context.settings.get("short_objections", False))


def implied_support(sentiment: Mapping[str, float]) -> float:
    """The share in favour that these probabilities lead one to expect. It costs no model call."""
    return sum(p * SUPPORT_OF[label] for label, p in sentiment.items())
