"""The thread study: do simulated discussions look like real ones?"""

from simkit.studies.threads.params import ThreadParams
from simkit.studies.threads.results import RELEVANCE, SAMPLED, WRITTEN, Scored
from simkit.studies.threads.study import ThreadStudy
