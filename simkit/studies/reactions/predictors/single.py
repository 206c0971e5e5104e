"""The bar to beat: one model, asked directly."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from simkit.core.context import Context, Prompt
from simkit.core.predictors import predictor, tokens_spent
from simkit.core.prompts import post_text, whole_sentences
from simkit.errors import InputError, TrialFailed
from simkit.io.case_records import SENTIMENTS, Stimulus
from simkit.io.records import Whole
from simkit.llm import Model
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.predictors.baselines import typical_objections
from simkit.studies.reactions.predictors.shared import implied_support, objections_to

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
NOTES = Prompt(
    "notes",
    """\
Your notes on it: {thought}

""",
)

QUESTIONS = (SENTIMENT, OBJECTIONS, MAGNITUDE, POLARIZATION)

Part = Literal["sentiment", "magnitude", "polarization", "objections"]
FIELDS = get_args(Part)

MAX_SAMPLES = 500
Tokens = Annotated[Whole, Field(ge=1)]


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
    stimulus: Stimulus, context: Context, *, tokens: Tokens | None = None, match: str | None = None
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
