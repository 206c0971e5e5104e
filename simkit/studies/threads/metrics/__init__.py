"""Numbers that describe one thread, on four axes."""

from simkit.studies.threads.metrics.catalogue import AXES, METRICS, select
from simkit.studies.threads.metrics.instruments import Instruments
from simkit.studies.threads.metrics.scores import score_threads, with_traits
