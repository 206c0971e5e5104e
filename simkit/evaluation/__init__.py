"""`simkit.evaluate`: a table of real respondents against tables of synthetic ones."""

from simkit.evaluation.params import EvaluateParams
from simkit.evaluation.study import Evaluation
