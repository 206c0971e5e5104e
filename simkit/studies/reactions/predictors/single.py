"""The bar to beat: one model, asked directly.

Crowds list their objections through the same functions, so that both meet on matched terms.
"""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, Field

from simkit.core.context import Context, Prompt
from simkit.core.predictors import predictor, tokens_spent
from simkit.core.prompts import post_text, whole_sentences
from simkit.errors import InputError, TrialFailed
from simkit.io.case_records import MAJORITY, MAX_OBJECTIONS, SENTIMENTS, Stimulus
from simkit.io.records import Positive
from simkit.llm import Model
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.predictors.baselines import typical_objections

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

SENTIMENT = Prompt(
    "sentiment",
    """\
Readers here are often sceptical, and argue with each other. What will the overall sentiment of \
their comments be?""",
)

OBJECTIONS = Prompt(
    "objections",
    """\
What are the weak points of this post? List the objections that sceptical readers are most likely \
to raise in the comments, the most common first.""",
)

MAGNITUDE = Prompt(
    "magnitude",
    """\
Compared with other posts that these readers see, how many upvotes will this post get?""",
)
UPVOTES = {"low": 0.0, "medium": 0.5, "high": 1.0}

POLARIZATION = Prompt(
    "polarization",
    """\
Predict the comments that this post will get. How much will the commenters disagree about \
whether it is good?""",
)
DISAGREEMENT = {"little": 0.0, "somewhat": 0.5, "greatly": 1.0}

THOUGHT = Prompt(
    "thought",
    """\
Think briefly about how these readers will react to this post, and why.""",
)
THOUGHT_TOKENS = 120
NOTES = Prompt("notes", "Your notes on it: {thought}\n\n")

QUESTIONS = (SENTIMENT, OBJECTIONS, MAGNITUDE, POLARIZATION)

Part = Literal["sentiment", "magnitude", "polarization", "objections"]
FIELDS = get_args(Part)

MAX_SAMPLES = 500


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


def expected(model: Model, prompt: str, scale: Mapping[str, float]) -> float:
    """The mean of a scale from 0 to 1, under the model's probabilities for its points."""
    shares = model.choose(prompt, list(scale), ordered=True, balanced=True)
    return min(1.0, sum(share * scale[option] for option, share in shares.items()))


def _forecast(
    context: Context, model: Model, post: str, fields: Sequence[str] = FIELDS
) -> Reaction:
    questions: dict[str, Callable[[], Any]] = {
        "sentiment": lambda: model.choose(
            post + context.prompt(SENTIMENT), SENTIMENTS, balanced=True
        ),
        "magnitude": lambda: expected(model, post + context.prompt(MAGNITUDE), UPVOTES),
        "polarization": lambda: expected(model, post + context.prompt(POLARIZATION), DISAGREEMENT),
        "objections": lambda: objections_to(post + context.prompt(OBJECTIONS), model, context),
    }
    answers = {name: questions[name]() for name in fields}
    if "sentiment" in answers:
        answers["support"] = implied_support(answers["sentiment"])
    return Reaction.model_validate(answers)


@predictor(prompts=QUESTIONS)
def single_llm(stimulus: Stimulus, context: Context, *, only: Part | None = None) -> Reaction:
    """Asks for each field in turn, or `only` for one.

    Its choices are averaged over option orders. A swarm averages position bias away across its
    agents, and must not win for that alone.
    """
    return _forecast(context, context.model, post_text(stimulus), [only] if only else FIELDS)


@predictor(budget="tokens", prompts=[*QUESTIONS, THOUGHT, NOTES])
def single_llm_repeated(
    stimulus: Stimulus,
    context: Context,
    *,
    tokens: Positive | None = None,
    match: str | None = None,
) -> Reaction:
    """`single_llm`, sampled for as long as brings it nearest to `tokens`, and averaged.

    The study sets `tokens` to the mean that the predictor named in `match` spent. Answers read
    from log-probabilities never vary, so each sample first draws a line of thought.
    """
    if tokens is None:
        raise InputError(
            f"single_llm_repeated has no token budget, because {match} finished no trial."
        )
    post, samples, spent = post_text(stimulus), list[Reaction](), 0
    while not samples or (spent + spent / len(samples) / 2 < tokens and len(samples) < MAX_SAMPLES):
        model = context.model.agent(f"sample {len(samples)}")
        thought = whole_sentences(
            model.write(post + context.prompt(THOUGHT), max_tokens=THOUGHT_TOKENS)
        )
        samples.append(_forecast(context, model, post + context.prompt(NOTES, thought=thought)))
        spent = tokens_spent(context.model.calls)
        if not spent:
            raise TrialFailed("The model's server reports no token counts, so none can be matched.")
    context.notes.update(samples=len(samples), token_budget=tokens)
    return Reaction(
        sentiment={k: fmean((s.sentiment or {})[k] for s in samples) for k in SENTIMENTS},
        support=fmean(s.support or 0 for s in samples),
        magnitude=fmean(s.magnitude or 0 for s in samples),
        polarization=fmean(s.polarization or 0 for s in samples),
        objections=typical_objections(tuple(s.objections or () for s in samples)),
    )
