"""What a run keeps for its readers: its question and answer, and the terms that they use."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self

import pandas as pd

from simkit.privacy import redacted
from simkit.report.sentences import capitalized, label

SOUND = "Could this run have found anything?"


class Term(NamedTuple):
    """What a report calls a predictor or a metric, and a sentence that explains it."""

    label: str
    description: str = ""

    def __str__(self) -> str:
        return f"{capitalized(self.label)}: {self.description}"


@dataclass(frozen=True)
class Glossary:
    """The terms of one run, by the names that its tables and parameters use.

    Example:
        >>> run.glossary.label("mini_swarm")
        'persona panel'
        >>> report.forest(run.glossary.labelled(run.contrasts))
    """

    predictors: Mapping[str, Term] = field(default_factory=dict)
    metrics: Mapping[str, Term] = field(default_factory=dict)
    questions: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, manifest: Mapping[str, Any]) -> Self:
        """A run's own."""
        stored = manifest.get("glossary", {})
        parts = (stored.get(part, {}).items() for part in ("predictors", "metrics"))
        terms = [{name: Term(*map(str, term)) for name, term in part} for part in parts]
        return cls(terms[0], terms[1], stored.get("questions", {}))

    def label(self, predictor: str) -> str:
        """The predictor's label, or else its name."""
        known = predictor if predictor in self.predictors else redacted(predictor)
        return self.predictors.get(known, Term(known)).label

    def phrase(self, predictor: str) -> str:
        """The predictor as the subject of a sentence: "the persona panel", or a user's name."""
        shown = self.label(predictor)
        return shown if shown == predictor else f"the {shown}"

    def describe(self, predictors: Iterable[str]) -> str:
        """A sentence on each of those predictors that has a description."""
        terms = (self.predictors.get(name, Term(name)) for name in predictors)
        return " ".join(str(term) for term in terms if term.description)

    def metric_label(self, metric: str) -> str:
        """The metric's label, or else its name."""
        return self.metrics.get(metric, Term(label(metric))).label

    def wording(self, question: str) -> str:
        """A survey question's own words, where they are known, after the name of its column."""
        text = self.questions.get(question, question)
        return question if text == question else f"{question} “{text}”"

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A copy, with predictors and questions in words, and its metrics in a column `label`."""
        changes = {"predictor": self.label, "baseline": self.label, "warning": self.reworded}
        changes |= {"question": self.wording} if self.questions else {}
        present = (name for name in changes if name in table and len(table))
        table = table.assign(**{n: table[n].map(changes[n], na_action="ignore") for n in present})
        if "metric" in table:
            table["label"] = table["metric"].map(self.metric_label)
        return table

    def reworded(self, text: str) -> str:
        """The text with labels for names like `mini_swarm`. One that is also a word stays."""
        names = sorted((name for name in self.predictors if "_" in name), key=len, reverse=True)
        if not names:
            return text
        pattern = rf"(?<![\w`'/])({'|'.join(map(re.escape, names))})(?![\w`/])"
        return re.sub(pattern, lambda found: self.label(found[0]), text)

    def predictor_table(self) -> pd.DataFrame:
        """A row for each predictor: its label, what it does, and its name in the tables."""
        rows = [
            (label if label == name else f"{label}\n({name})", about)
            for name, (label, about) in self.predictors.items()
        ]
        return pd.DataFrame(rows, columns=["predictor", "what it does"])

    def metric_table(self) -> pd.DataFrame:
        """A row for each metric: its label, and what it means and which way is good."""
        rows = [(capitalized(label), about) for label, about in self.metrics.values()]
        return pd.DataFrame(rows, columns=["metric", "what it means"])


@dataclass(frozen=True)
class Overview:
    """What a reader with thirty seconds needs. A run keeps it in its manifest.

    Args:
        question: What this run asked.
        answer: The verdict, in one or two plain sentences.
        evidence: The figures behind it, with their confidence interval.
        soundness: Whether the run could have found anything.
        basis: The models that it ran on.
        metric: The name of the metric that the verdict is about.
        sides: What the predictors in the verdict are.
        data: What the cases are, and how their truth was obtained.
        left_out: What was left out or withheld.
    """

    question: str
    answer: str
    evidence: str = ""
    soundness: str = ""
    basis: str = ""
    metric: str = ""
    sides: str = ""
    data: str = ""
    left_out: str = ""

    @classmethod
    def of(cls, manifest: Mapping[str, Any]) -> Self:
        """A run's own."""
        return cls(*(str(manifest["overview"].get(each.name, "")) for each in fields(cls)))
