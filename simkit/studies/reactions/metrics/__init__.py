"""Scoring predicted reactions."""

from simkit.studies.reactions.metrics.judges import EmbeddingJudge, LLMJudge, NLIJudge, match
from simkit.studies.reactions.metrics.scores import score_reaction
