"""The people study's verdicts in plain words, computed from its tables."""

from collections.abc import Collection, Iterable, Mapping

import pandas as pd

from simkit.report.sentences import Row, claim, gap, label, number, sentence, with_interval
from simkit.studies.people.metrics import POPULATION
from simkit.studies.people.metrics.answers import CONSTANT

TOLERANCE = 1e-6


def leading(contrasts: pd.DataFrame, name: str, population: bool) -> Row | None:
    """One level's contrast for the top of the report: the primary, or else a fixed metric."""
    own = contrasts[(contrasts["predictor"] == name) & contrasts["p"].notna()]
    own = own[own["metric"].isin(POPULATION) == population]
    usual = own["metric"].isin(["brier", "distance"])
    return next(iter(pd.concat([own[own["primary"]], own[usual], own]).to_dict("records")), None)


def headline(person: Row | None, population: Row | None) -> str:
    """Both levels in a line."""
    return " ".join(
        f"{level} level: {claim(row) if row else 'no contrast was tested'}."
        for level, row in [("Person", person), ("Population", population)]
    )


def skill_and_calibration(skill: Row | None, alike: Row | None) -> str:
    """Who tells people apart better, and who scores better once hedging can win nothing."""
    parts = [f"Skill: {claim(skill)} ({gap(skill)})."] if skill else []
    parts += [f"With both calibrated alike: {claim(alike)} ({gap(alike)})."] if alike else []
    return " ".join(parts)


def calibration(summary: pd.DataFrame, names: Collection[str]) -> list[str]:
    """How far the stated probabilities are from the real frequencies."""
    rows = summary[summary["predictor"].isin(names) & (summary["metric"] == "calibration_error")]
    each = [f"{r.predictor} {number(r.estimate)}" for r in rows.dropna().itertuples()]
    why = "Noise inflates it, so it gets no verdict."
    return [f"Calibration error: {', '.join(each)}. {why}"] if each else []


def level(name: str, row: Row | None, unit: str, informed: Collection[str]) -> list[str]:
    """One level's leading contrast in full."""
    if row is None:
        return []
    sides = [side for side in (row["predictor"], row["baseline"]) if side in informed]
    unequal = f" Only {sides[0]} saw other people's answers." if len(sides) == 1 else ""
    kind = "the primary contrast" if row["primary"] else "adjusted among all the others"
    return [f"{name} level, {kind}. {sentence(row, unit)}{unequal}"]


def cross_checks(duels: Iterable[Row], reasons: Mapping[str, str]) -> list[str]:
    """The leading contrast against other rivals, each with the reason to look."""
    rows = [row for row in duels if pd.notna(row["p"])]
    return [f"{reasons[r['baseline']]}: {claim(r)} ({gap(r)}, unadjusted)." for r in rows]


def distortion(summary: pd.DataFrame, name: str, informed: Collection[str]) -> list[str]:
    """How one predictor's population differs from the real one."""
    own = summary[summary["predictor"] == name].dropna(subset="estimate").set_index("metric")
    wording = {
        "distance": "its answers lie {} from the real distribution",
        "sd_ratio": "their sd is {} of the real one",
        "exaggeration": "its gaps between groups exceed the real ones by {}",
    }
    parts = [
        text.format(with_interval(*own.loc[metric, ["estimate", "low", "high"]]))
        for metric, text in wording.items()
        if metric in own.index
    ]
    knew = " It saw other people's answers, so this is no test of it." * (name in informed)
    return [f"As a population, for {name}: {'; '.join(parts)}.{knew}"] if parts else []


def giveaways(about: pd.DataFrame) -> list[str]:
    """A warning for each task whose profile all but states its outcome."""
    flagged = about[about["flagged"] != ""] if "flagged" in about else about.iloc[:0]
    return [
        f"In {row['task']}, the profile gives away the outcome: {row['flagged']}. Unless it was "
        "known before the answer, take it out of the profile and the situation."
        for row in flagged.to_dict("records")
    ]


def constant_claim(retest: pd.DataFrame) -> list[str]:
    """The share of human consistency that always giving the commonest answer can claim."""
    own = retest[retest["predictor"] == CONSTANT] if len(retest) else retest
    if own.empty:
        return []
    rows = own[own["task"] == own["task"].iloc[-1]].set_index("metric")
    raw, ceiling, share = (rows.loc[m] for m in ("accuracy", "ceiling", "normalised"))
    where = "the tasks with a retest" if share["task"] == "all" else share["task"]
    ends = "" if pd.isna(share["low"]) else f" [{share['low']:.0%}, {share['high']:.0%}]"
    if pd.isna(share["estimate"]):
        return []
    return [
        f"On {where}, a constant can claim {share['estimate']:.0%}{ends} of human consistency: "
        f"its accuracy is {number(raw['estimate'])}, and people's own retest scores "
        f"{number(ceiling['estimate'])}."
    ]


def task_choice(alone: pd.DataFrame, across: pd.DataFrame) -> list[str]:
    """The verdicts that single tasks give, and the one that speaks of other tasks."""
    verdicts = alone["verdict"].where(alone["p"].notna(), "untested")
    counts = ", ".join(f"{verdict} on {n}" for verdict, n in verdicts.value_counts().items())
    name = alone["predictor"].iloc[0]
    lines = [f"Task by task, unadjusted, {name} is {counts}."] if alone["p"].notna().any() else []
    for row in across.dropna(subset="p").to_dict("records"):
        lines.append(f"With the {row['n']} tasks as the sample, {claim(row)} ({gap(row)}).")
    return [" ".join(lines)] if lines else []


def variety(states: pd.DataFrame) -> list[str]:
    """Whether the states tell people apart, without which the world model has nothing to add."""
    if states.empty:
        return []
    updated = pd.DataFrame(states["updated"].tolist())
    feelings = updated["emotions"].value_counts(normalize=True)
    return [
        f"These {len(updated):,} updated states hold {updated['beliefs'].nunique():,} different "
        f"beliefs and {updated['goals'].nunique():,} different goals. The commonest emotion, "
        f"{feelings.index[0]}, is that of {feelings.iloc[0]:.0%}."
    ]


def two_points(plan: pd.DataFrame, name: str, unit: str) -> list[str]:
    return [
        f"Finding a two-point gain in accuracy for {name} over {row.baseline} takes about "
        f"{row.alone:,} {unit}, if it is named beforehand as the primary contrast."
        for row in plan[plan["predictor"] == name].itertuples()
    ]


def reproduced(table: pd.DataFrame) -> str:
    """Whether our figures for the twins are the published ones."""
    parts, same = [], True
    for metric in ("correlation", "accuracy"):
        theirs = table[f"published_{metric}"].dropna()
        gaps = (table[metric] - theirs)[theirs.index].abs()
        matched = int((gaps <= TOLERANCE).sum())
        same &= matched == len(theirs)
        parts.append(
            f"{matched} of {len(theirs)} figures for {label(metric)} agree to {TOLERANCE:g} "
            f"(largest gap {gaps.max():.1e}, mean {number(table[metric].mean())})"
        )
    return f"The published table is {'' if same else 'NOT '}reproduced: {'; '.join(parts)}."
