"""Metrics of the people study: for one answer, and for a sample of people."""
