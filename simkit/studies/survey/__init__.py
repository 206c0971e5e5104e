"""Fielding a questionnaire to personas, which needs no real answers."""
