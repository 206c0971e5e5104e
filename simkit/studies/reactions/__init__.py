"""The reaction study: how will the public take an announcement?"""

from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.reactions.metrics.scores import MARGINS
from simkit.studies.reactions.params import ReactionParams
from simkit.studies.reactions.study import ReactionStudy, Scored
