"""The reaction study."""

from simkit.studies.reactions.params import MARGINS, ReactionParams
from simkit.studies.reactions.study import ReactionStudy, Scored

__all__ = ["MARGINS", "ReactionParams", "ReactionStudy", "Scored"]
