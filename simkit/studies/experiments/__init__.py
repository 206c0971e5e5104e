"""The experiments study: which arm of a randomised test does best, and by how much?"""

from simkit.studies.experiments.data import Experiment, Outcome, Test
from simkit.studies.experiments.study import ExperimentParams, ExperimentStudy
