"""Metrics of the people study: for one answer, for a sample of people, and for a task's profile."""
