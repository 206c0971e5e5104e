"""What a swarm adds to one model, a step at a time: personas, and then their discussion."""

from dataclasses import replace
from typing import Any

import pandas as pd

from simkit import stats
from simkit.core.scoring import Scored
from simkit.report.sentences import capitalized, claim, gap
from simkit.stats.verdicts import WITHHELD

# Each ingredient, by the predictor that has it and the one that lacks only that.
INGREDIENTS = {
    ("mini_swarm", "single_llm_repeated"): "using personas",
    ("swarm_x", "mini_swarm"): "their discussion",
}
EFFECTS = {
    "better": "helps",
    "worse": "hurts",
    "equivalent": "makes no difference",
    "undecided": "is not shown to help",
}


def ingredient_contrasts(study: Any, scored: Scored, metric: str) -> pd.DataFrame:
    """A contrast on that metric for each ingredient whose two predictors ran alike.

    They share a Holm correction of their own, unless one is the run's primary contrast.
    """
    tables, primary = [], None
    for pair in INGREDIENTS:
        scores, ranks = (
            table[table["predictor"].isin(pair) & (table["metric"] == metric)]
            for table in (scored.scores, scored.ranks)
        )
        if {*scores["predictor"], *ranks["predictor"]} == set(pair) and _alike(study, pair):
            tables.append(study.compare(replace(scored, scores=scores, ranks=ranks), pair[1], None))
            if (study.primary, study.params.baseline) == ((pair[0], metric), pair[1]):
                primary = study.primary
    return stats.combine(tables, primary) if tables else pd.DataFrame()


def _alike(study: Any, pair: tuple[str, str]) -> bool:
    """Whether nothing else sets the two apart: not their model, nor the size of a swarm."""
    sides = [each for each in study.predictors if each.name in pair]
    sizes = {each.options["agents"] for each in sides if "agents" in each.options}
    return len({each.model for each in sides}) < 2 and len(sizes) < 2


def _effects(contrasts: pd.DataFrame) -> list[tuple[str, dict[str, Any]]]:
    told: list[tuple[str, dict[str, Any]]] = []
    for row in contrasts.to_dict("records"):
        judged = pd.notna(row["p"]) and not row["warning"].startswith(WITHHELD)
        effect = EFFECTS[row["verdict"]] if judged else "cannot be judged"
        name = INGREDIENTS[row["predictor"], row["baseline"]]
        name = name if told or name != "their discussion" else "discussion among personas"
        told.append((f"{name} {effect}", row))
    return told


def in_brief(contrasts: pd.DataFrame) -> str:
    """One sentence for the first screen, or nothing if no ingredient was tested."""
    clauses = [clause for clause, _ in _effects(contrasts)]
    return capitalized(", and ".join(clauses)) + "." * bool(clauses)


def in_full(contrasts: pd.DataFrame) -> list[str]:
    """A sentence for each ingredient, with its difference and 95% confidence interval."""
    return [
        f"{capitalized(clause)}: {claim(row)} (difference {gap(row)})."
        for clause, row in _effects(contrasts)
    ]
