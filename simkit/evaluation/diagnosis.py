"""From a panel's statistics to a finding on each check, and to sentences."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd

from simkit.report.sentences import Row, gap, with_interval

MATCHES, UNDECIDED = "matches", "undecided"
# A ratio matches where its whole interval lies within this factor of 1.
FACTORS = {"sd_ratio": 1.1, "correlations": 1.15, "group_gaps": 1.15}
FAULTS = {
    "distance": ("", "differs"),
    "sd_ratio": ("collapsed", "inflated"),
    "correlations": ("weakened", "exaggerated"),
    "group_gaps": ("weakened", "exaggerated"),
}
SUBJECTS = {
    "distance": "distributions",
    "sd_ratio": "variance",
    "correlations": "correlations between questions",
    "group_gaps": "differences between groups",
}


def of_distance(row: Row, p: float, margin: float) -> str:
    """It matches where it is shown to be within the margin of what two real samples give."""
    if row["high"] < row["floor"] + margin:
        return MATCHES
    return "differs" if p < 0.05 else UNDECIDED


def of_ratio(check: str, size: Row, slope: Row) -> str:
    """`size` is that of the synthetic pattern over the real one's, and `slope` how much it keeps.

    A large pattern that points the wrong way is exaggerated, and has a low slope too.
    """
    factor, (too_low, too_high) = FACTORS[check], FAULTS[check]
    if slope["low"] > 1 / factor and size["high"] < factor:
        return MATCHES
    if size["low"] > 1:
        return too_high
    return too_low if slope["high"] < 1 else UNDECIDED


def of_individuals(contrasts: pd.DataFrame) -> str:
    """One panel must beat every baseline."""
    verdicts = set(contrasts["verdict"])
    if verdicts == {"better"}:
        return "better"
    return "no better" if verdicts & {"worse", "equivalent"} else UNDECIDED


def _figure(row: Row) -> str:
    return with_interval(row["estimate"], row["low"], row["high"]).replace("inf", "∞")


def _worth(row: Row, real: float) -> str:
    """No panel can be shown to be worth more than the real sample that it is measured by."""
    low, estimate, high = (row[end] for end in ("low", "estimate", "high"))
    if not estimate < real:
        more = f", and at least {low:,.0f}" if 0 < low < real else ""
        return f"about as many real respondents as these {real:,.0f} can show{more}"
    upper = f"{high:,.0f}" if high < real else f"{real:,.0f} or more"
    return f"about {estimate:,.0f} real respondents (95% CI {low:,.0f} to {upper})"


def faults(findings: Mapping[str, str]) -> list[str]:
    """A clause for each check that a panel failed."""
    found = [
        f"its {subject} {'differ' if check == 'distance' else verb + findings[check]}"
        for check, subject in SUBJECTS.items()
        for verb in ["is " if check == "sd_ratio" else "are "]
        if findings.get(check) in FAULTS[check]
    ]
    if findings.get("individuals") == "no better":
        found.append("it predicts individuals no better than a simple baseline")
    return found


def headline(name: str, findings: Mapping[str, str]) -> str:
    """A panel's faults, or else what it was shown to match."""
    if findings.get("copy") == "suspected":
        return (
            f"{name} is too close to be a simulation. Check that the real answers have not leaked."
        )
    if found := faults(findings):
        return f"{name} falls short of the real respondents: {'; '.join(found)}."
    matched, unsure = (
        "; ".join(subject for check, subject in SUBJECTS.items() if findings.get(check) == word)
        for word in (MATCHES, UNDECIDED)
    )
    return (
        f"No fault was found in {name}."
        + f" It matches the real respondents in: {matched}." * bool(matched)
        + f" The samples are too small to decide on: {unsure}." * bool(unsure)
    )


def details(name: str, tables: Mapping[str, pd.DataFrame], real: float) -> Iterator[str]:
    """A sentence for each check of one panel."""
    own = {key: table[table["predictor"] == name] for key, table in tables.items()}
    rows = {row["metric"]: row for row in own["summary"].to_dict("records")}
    found = dict(zip(own["diagnosis"]["check"], own["diagnosis"]["finding"], strict=True))
    for check in (check for check in FACTORS if found.get(check) == MATCHES):
        found[check] = f"within a factor of {FACTORS[check]}"
    apart = own["by_question"].query("metric == 'distance'")["p_adjusted"] < 0.05
    yield (
        f"{name}, distributions ({found['distance']}): the mean distance is "
        f"{_figure(rows['distance'])}, where two real samples of these sizes would give "
        f"{rows['distance']['floor']:.3f}. {apart.sum()} of {len(apart)} questions differ."
    )
    yield (
        f"{name}, variance ({found['sd_ratio']}): its standard deviation is "
        f"{_figure(rows['sd_ratio'])} times the real one."
    )
    for check in (check for check in ("correlations", "group_gaps") if check in found):
        size, slope = rows[f"{check}_size"], rows[f"{check}_slope"]
        told = f"they are {_figure(size)} times as large as the real ones, with a slope on them of "
        told += _figure(slope)
        if not math.isfinite(slope["low"]):
            told = "the real ones are too weak, at this sample size, to measure a ratio by"
        yield f"{name}, {SUBJECTS[check]} ({found[check]}): {told}."
    if "individuals" in found:
        contrasts = own["contrasts"].query("metric == 'accuracy'").to_dict("records")
        told = "; ".join(f"against {r['baseline']} {gap(r)}, {r['verdict']}" for r in contrasts)
        accuracy = _figure(rows["accuracy"])
        yield f"{name}, individuals ({found['individuals']}): accuracy {accuracy}; {told}."
    yield f"For estimating these shares, {name} is worth {_worth(rows['worth'], real)}."
