"""Scoring predicted reactions."""

from simkit.studies.reactions.metrics.judges import (
    EmbeddingJudge,
    Judge,
    LLMJudge,
    NLIJudge,
    match,
)
from simkit.studies.reactions.metrics.scores import RANKED, score_reaction
