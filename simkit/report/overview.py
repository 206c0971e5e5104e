"""The first screen of a report: the question, the verdict, how far to trust it, and one plot."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self


@dataclass(frozen=True)
class Overview:
    """What a reader with thirty seconds needs. A run keeps it in its manifest.

    Args:
        question: What this run asked.
        answer: The verdict, in one or two plain sentences.
        evidence: The figures behind it, with their confidence interval.
        soundness: Whether the run could have found anything.
        basis: What it ran on.
        metric: The name of the metric that the verdict is about.
        sides: What the predictors in the verdict are.
    """

    question: str
    answer: str
    evidence: str = ""
    soundness: str = ""
    basis: str = ""
    metric: str = ""
    sides: str = ""

    @classmethod
    def of(cls, manifest: Mapping[str, Any]) -> Self:
        """A run's own. One from an earlier release has only its verdict's first lines."""
        if stored := manifest.get("overview"):
            return cls(*(str(stored.get(each.name, "")) for each in fields(cls)))
        basis, answer = [*manifest.get("verdict", []), "", ""][:2]
        return cls(manifest.get("question", ""), answer, basis=basis)
