"""Records and their readers."""

from simkit.io.case_records import SENTIMENTS, Case, Reaction, Stances, Stimulus, Truth
from simkit.io.cases import load_cases
from simkit.io.scores import read_scores

__all__ = [
    "SENTIMENTS",
    "Case",
    "Reaction",
    "Stances",
    "Stimulus",
    "Truth",
    "load_cases",
    "read_scores",
]
