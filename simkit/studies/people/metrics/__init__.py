"""Metrics of the people study: for one answer, and for a sample of people."""

from simkit.studies.people.metrics.answers import DIRECTIONS, answer_table, score_table
from simkit.studies.people.metrics.pooled import PERSON, POOLED_DIRECTIONS, POPULATION, RETEST

CONTESTED = POOLED_DIRECTIONS  # its released name
