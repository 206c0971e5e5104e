"""What a researcher would decide from a panel, beside what the real respondents would decide.

Each decision is a difference between two means, or between a mean and a threshold, which is
estimated and tested in each table.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from simkit.io.options import in_order
from simkit.io.questionnaire.answers import Item
from simkit.io.records import field_name
from simkit.privacy import redacted
from simkit.stats.verdicts import ALPHA
from simkit.studies.evaluation.figures import Row
from simkit.studies.evaluation.population import Answers, joined, promoting, top_two
from simkit.studies.people.metrics.pooled import MIN_GROUP

OUTCOMES = SAME, MISSED, INVENTED, REVERSED = "same", "missed", "invented", "reversed"
# These are levels, each with the threshold on whose two sides one would decide differently.
LEVELS = {"top_two": 0.5, "nps": 0.0}
COLUMNS = ["predictor", "question", "decision", "real", "synthetic", "outcome", "comparison"]
COLUMNS += ["real_pick", "synthetic_pick", "real_p", "synthetic_p", "real_base", "synthetic_base"]
COLUMNS += ["p_adjusted", "fault"]
MOST_COMPARED, SECOND_DRAWS = 12, 100_000
CRITICAL = stats.norm.isf(ALPHA / 2)
Moments = tuple[np.ndarray, ...]


def _moments(values: np.ndarray, side: Answers) -> Moments:
    """The weighted mean of each column where it is finite, their covariance, and their bases."""
    weights = np.isfinite(values) * side.weights[0][:, None]
    weights, values = weights / weights.sum(axis=0), np.where(weights > 0, values, 0)
    mean, base = (weights * values).sum(axis=0), 1 / (weights**2).sum(axis=0)
    influence = weights * (values - mean)
    if side.clusters is not None:
        influence = pd.DataFrame(influence).groupby(side.clusters).sum().to_numpy()
        base = np.minimum(base, 1 / (pd.DataFrame(weights).groupby(side.clusters).sum() ** 2).sum())
    influence = influence * np.sqrt(np.asarray(base / (base - 1)))
    return mean, influence.T @ influence, np.asarray(base)


def option_moments(side: Answers, at: int) -> Moments:
    """The `_moments` of the share of each of an item's options."""
    return _moments(side.chosen(at), side)


def _differences(
    moments: Sequence[Moments], labels: Sequence[str], one: Any, other: Any, unit: Any = 1
) -> Row:
    """The one column minus the other, in both tables. For arrays of columns, it holds arrays."""
    names = np.array(labels, object)
    row = {"comparison": names[one] + " − " + names[other], "unit": unit}
    for side, (mean, covariance, bases) in zip(("real", "synthetic"), moments, strict=True):
        variance = covariance[..., one, one] + covariance[..., other, other]
        variance -= 2 * covariance[..., one, other]
        base = np.minimum(bases[..., one], bases[..., other])
        # A pseudo-observation gives an error to answers that never vary.
        row[f"{side}_error"] = unit * np.maximum(variance, (base + 1) ** -2) ** 0.5
        row[side] = unit * (mean[..., one] - mean[..., other]).round(12)
        row[f"{side}_base"] = base.round()
        row[f"{side}_pick"] = names[np.where(row[side] >= 0, one, other)]
    return row


def _pairs(moments: Sequence[Moments], labels: Sequence[str], unit: Any) -> pd.DataFrame:
    """The `_differences` of all pairs of columns and, for a stack of moments, of each in turn."""
    cells = _differences(moments, labels, *np.triu_indices(len(labels), 1), unit)
    shape = cells["real"].shape
    return pd.DataFrame({name: np.broadcast_to(own, shape).ravel() for name, own in cells.items()})


def _unit(item: Item) -> float:
    return float(item.in_units(1) - item.in_units(0)) if item.points and item.options[1:] else 1.0


def _top_answer(item: Item, at: int, sides: Sequence[Answers]) -> Row:
    """The lead of people's top answer over the panel's or, if they agree, over the runner-up."""
    moments = [side.once(option_moments, at) for side in sides]
    (best, second, *_), (ours, *_) = (np.argsort(-m[0].round(12), kind="stable") for m in moments)
    lead = _differences(moments, item.options, best, second)
    row = lead if ours == best else _differences(moments, item.options, best, ours)
    # The pair was picked for its difference, out of all pairs of options.
    row |= {"decision": "top_answer", "tests": math.comb(len(item.options), 2)}
    row |= {"lead": lead["real"] / lead["real_error"], "agrees": ours == best}
    return row | {"synthetic_pick": item.options[ours]}


def _levels(item: Item, at: int, sides: Sequence[Answers]) -> Iterator[Row]:
    """The net promoter score or, for another scale, the share in its two highest options."""
    if item.summary:
        decision, about = "nps", "9-10 minus 0-6"
        scores = [promoting(item, side.values[:, at]) for side in sides]
    elif top := top_two(item):
        decision, about = "top_two", " or ".join(item.options[option] for option in top)
        scores = [side.chosen(at)[:, top].sum(axis=1) for side in sides]
    else:
        return
    moments = [*map(_moments, (np.array([score, 0 * score]).T for score in scores), sides)]
    yield _differences(moments, ["", ""], 0, 1) | {"decision": decision, "comparison": about}


def _orders(sides: Sequence[Answers], concepts: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Each pair of `concepts`, or else of like scales; and of a question's boxes or places."""
    items, sets = sides[0].items, dict[Any, list[int]]()
    for at, item in enumerate(items):
        if field_name(item.name) in concepts or (item.type == "scale" and not concepts):
            sets.setdefault(tuple(item.options), []).append(at)
        elif item.type in ("multi", "rank"):
            sets.setdefault(item.question, []).append(at)
    for members in sets.values():
        first, names = items[members[0]], [items[at].name for at in members]
        if len(members) > MOST_COMPARED and field_name(first.name) not in concepts:
            continue
        falls = first.type == "rank" or in_order(first.options) == first.options[::-1]
        moments = [_moments((-1 if falls else 1) * s.values[:, members], s) for s in sides]
        table = _pairs(moments, names, abs(_unit(first)))
        questions = [pair.replace(" − ", ", ") for pair in table["comparison"]]
        yield table.assign(question=questions, decision="order")


def compared_groups(sides: Sequence[Answers], grouping: str) -> list[str]:
    """The largest groups, among those that have enough people in both tables."""
    real, ours = (side.group_sizes[grouping] for side in sides)
    enough = [label for label in real if min(real[label], ours.get(label, 0)) >= MIN_GROUP]
    # A replay meets the labels as they were saved, and must put them in the same order.
    labels = [label for _, label in sorted(zip(redacted(enough), enough, strict=True))]
    largest = sorted(labels, key=real.__getitem__, reverse=True)[:MOST_COMPARED]
    return [label for label in labels if label in largest]


def _group_moments(side: Answers, grouping: str, groups: Sequence[str]) -> Moments:
    """The groups' `_moments`, by column of the design. Only clusters make them covary."""
    members = side.members(grouping, groups)
    if side.clusters is not None:
        each = (_moments(np.where(members, own, np.nan).T, side) for own in side.design.T)
        return tuple(map(np.array, zip(*each, strict=True)))
    weights, (terms, bases) = members * side.weights[0], side.summands
    once, twice = np.hsplit(terms.T @ np.vstack([weights, weights**2]).T, 2)
    total, squares, values = once[bases], twice[bases], slice(len(bases))
    mean, base = once[values] / total, total**2 / squares
    spread = (weights**2 @ terms[:, values] ** 2).T - 2 * mean * twice[values] + mean**2 * squares
    variance = spread / total**2 * base / (base - 1)
    return mean, variance[..., None] * np.eye(len(groups)), base


def _gaps(human: Answers, panel: Answers) -> Iterator[pd.DataFrame]:
    """Between each two groups: in the mean of an answer with an order, or else in each share."""
    names = pd.Index([item.name for item, _ in human.columns])
    units = np.c_[[_unit(item) for item, _ in human.columns]]
    options = (i.options[1] if len(i.options) == 2 and not i.ends else o for i, o in human.columns)
    endings = pd.Index([option and f", in '{option}'" for option in options])
    for grouping in panel.groups if panel.items else ():
        if len(groups := tuple(compared_groups([human, panel], grouping))) < 2:
            continue
        moments = (side.once(_group_moments, grouping, groups) for side in (human, panel))
        signed = [(np.sign(units) * mean, *rest) for mean, *rest in moments]
        table, pairs = _pairs(signed, groups, np.abs(units)), math.comb(len(groups), 2)
        about = f"{grouping}: " + table["comparison"] + endings.repeat(pairs)
        yield table.assign(question=names.repeat(pairs), decision="gap", comparison=about)


def _outcomes(is_level: Any, signs: Sequence[Any], agrees: Any, apart: Any) -> np.ndarray:
    """From each side's significant sign, or 0. Levels are the same unless they are `apart`."""
    real, ours = signs
    same = np.where(is_level, ~apart, agrees | (real == ours))
    return np.select([same, real * ours < 0, is_level | (ours == 0)], [0, 3, 1], 2)


def decide(
    sides: Sequence[Answers],
    by_group: Sequence[Answers],
    concepts: Sequence[str],
    effects: Sequence[Row],
    margin: float,
) -> pd.DataFrame:
    """A row for each decision, with its `outcome`, and the `p` of the two tables' difference.

    That p-value is adjusted for all the decisions. It is 1 for those that cannot be a fault: the
    same decision, a difference inside the margin, and a level that is merely off, which the check
    of distances covers. An effect of the wrong size is a fault, whatever its sign.
    """
    rows = [
        {"question": item.name, **row}
        for at, item in enumerate(sides[0].items)
        if item.type in ("choice", "scale") and item.options[1:]
        for row in [_top_answer(item, at, sides), *_levels(item, at, sides)]
    ]
    # A run keeps its panels, and the copy takes the large arrays away with it.
    gaps = _gaps(by_group[0], replace(by_group[1]))
    parts = [pd.DataFrame(rows), *_orders(sides, concepts), *gaps, pd.DataFrame(effects)]
    further = ["real_error", "synthetic_error", "error", "unit", "tests", "lead", "agrees"]
    table = joined(parts, [*COLUMNS, *further])
    table = table.astype(dict.fromkeys([*COLUMNS[3:5], *COLUMNS[9:14], *further], float))
    table = table.query("real_base >= @MIN_GROUP and synthetic_base >= @MIN_GROUP")
    bases = table[["real_base", "synthetic_base"]].to_numpy()
    threshold, signs = table["decision"].map(LEVELS).astype(float).fillna(0), []
    for side in ("real", "synthetic"):
        z = (table[side] - threshold) / table[f"{side}_error"]
        table[f"{side}_p"] = 2 * stats.t.sf(z.abs(), table[f"{side}_base"] - 1)
        signs.append(np.sign(z) * (table[f"{side}_p"] < ALPHA))
    # Both sides take the larger variance, since a small group's own may be near zero by chance.
    spread = (table[["real_error", "synthetic_error"]].to_numpy() ** 2 * bases).max(axis=1)
    error = table["error"].fillna(pd.Series(np.sqrt(spread * (1 / bases).sum(axis=1)), table.index))
    size = (table["synthetic"] - table["real"]).abs()
    p = 2 * stats.t.sf(size / error, bases.min(axis=1) - 1)
    matters = size > margin * table["unit"]
    is_level = table["decision"].isin(LEVELS)
    outcomes = _outcomes(is_level, signs, table["agrees"].eq(1), matters & (p < ALPHA))
    table["outcome"] = pd.Index(OUTCOMES)[outcomes]
    is_off = is_level & table["outcome"].eq(MISSED)
    counts = matters & ~is_off & (table["outcome"].ne(SAME) | table["decision"].eq("effect"))
    adjusted = (p * table["tests"].fillna(1) * len(table)).clip(upper=1)
    # A gap that neither table finds decides nothing.
    listed = table["decision"].ne("gap") | signs[0].ne(0) | signs[1].ne(0)
    z = table["lead"].fillna((table["real"] - threshold) / table["real_error"])
    return table.assign(p=adjusted.where(counts, 1.0), listed=listed, z=z)


def _likely_sizes(z: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Draws × decisions: true values in standard errors, given the observed ones.

    Observed values are spread wider than true ones, so a resample of people would find too many
    gaps. The true ones' distribution is estimated from them all (nonparametric empirical Bayes).
    """
    grid = np.unique(np.r_[np.arange(0, 8, 0.25), np.abs(z).round()])
    points, position = np.unique(np.abs(z).round(1), return_inverse=True)
    grid = np.r_[-grid[::-1], grid]
    likelihood, prior = stats.norm.pdf(points[:, None] - grid), np.ones(len(grid))
    observed = np.bincount(position)
    for _ in range(200):
        symmetric = prior + prior[::-1]
        prior = observed / (likelihood @ symmetric) @ likelihood * symmetric
    drawn = np.empty((draws, len(z)))
    for at, chances in enumerate(likelihood * symmetric / (likelihood @ symmetric)[:, None]):
        drawn[:, position == at] = rng.choice(grid, (draws, observed[at]), p=chances)
    return drawn


def counts(table: pd.DataFrame, margin: float, rng: np.random.Generator) -> Iterator[Row]:
    """Each outcome's count, and that expected of a second real sample of the panel's size."""
    for kind, rows in table.groupby("decision", sort=False):
        z, draws = rows["z"].abs().to_numpy(), SECOND_DRAWS // len(rows) + 1
        scale = np.sqrt(rows["real_base"] / rows["synthetic_base"]).to_numpy()
        # A level is judged by its distance from the real one, and so needs no true value.
        true = z + rng.normal(size=(draws, 1)) if kind in LEVELS else _likely_sizes(z, draws, rng)
        second = true + scale * rng.normal(size=true.shape)
        least = (margin * rows["unit"] / rows["real_error"]).to_numpy()
        apart = np.abs(second - z) > np.maximum(CRITICAL * np.hypot(1, scale), least)
        signs = 1.0 * (z > CRITICAL), np.sign(second) * (np.abs(second) > CRITICAL * scale)
        outcomes = _outcomes(kind in LEVELS, signs, (kind == "top_answer") & (second > 0), apart)
        listed = (kind != "gap") | (signs[0] != 0) | (signs[1] != 0)
        expected = np.bincount(outcomes[listed], minlength=len(OUTCOMES)) / draws
        found = rows.loc[rows["listed"], "outcome"].value_counts().reindex(OUTCOMES, fill_value=0)
        for (outcome, count), usual in zip(found.items(), expected.round(1), strict=True):
            yield {"decision": kind, "outcome": outcome, "count": count, "second_sample": usual}
