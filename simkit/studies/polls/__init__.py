"""The poll study: what share of people chooses each answer?"""

from simkit.studies.polls.data import Poll, Question
from simkit.studies.polls.study import PollParams, PollStudy
