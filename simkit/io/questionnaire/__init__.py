"""Surveys with a row for each respondent: what their columns mean, and the answers in them."""

from simkit.io.questionnaire.description import Questionnaire
from simkit.io.questionnaire.question import Question
