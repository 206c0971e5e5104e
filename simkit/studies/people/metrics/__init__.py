"""Metrics of the people study: for one answer, for a sample of people, and for a task's profile."""

from simkit.studies.people.metrics.answers import DIRECTIONS, answer_table, score_table
from simkit.studies.people.metrics.leaks import GIVEAWAY, strongest_columns
from simkit.studies.people.metrics.pooled import PERSON, POOLED_DIRECTIONS, POPULATION, RETEST

CONTESTED = POOLED_DIRECTIONS  # its released name
