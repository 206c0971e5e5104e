"""The thread study."""

from simkit.studies.threads.params import RELEVANCE, SAMPLED, WRITTEN, ThreadParams
from simkit.studies.threads.results import Scored
from simkit.studies.threads.study import ThreadStudy

__all__ = ["RELEVANCE", "SAMPLED", "WRITTEN", "Scored", "ThreadParams", "ThreadStudy"]
