"""A paragraph of methods for a paper, from a run's manifest."""

from collections.abc import Mapping
from typing import Any

Manifest = Mapping[str, Any]

PAIRED = (
    "Seeds were averaged within each {unit}, and 95% intervals came from a Bayesian bootstrap of "
    "{units}, padded by one imagined extreme value. Comparisons with {baseline} were paired. "
    "{primary} Equivalence required the 90% interval to lie inside the metric's margin. Failed "
    "trials were recorded and left out."
)


def methods(manifest: Manifest) -> str:
    """Empty for a notebook that is no study."""
    if not (describe := _STUDIES.get(manifest.get("notebook", ""))):
        return ""
    model = manifest.get("model", {})
    used = "No language model was used."
    if model.get("digest"):
        used = f"The language model was {model['name']} (digest {model['digest'][:12]})."
    counts = ""
    if "trials" in manifest:
        counts = f" Of {manifest['trials']:,} trials, {manifest.get('failures', 0):,} failed."
    opening = f"We used simkit {manifest['packages']['simkit']} to"
    return f"{opening} {describe(manifest, manifest['parameters'])}{counts} {used}"


def _names(parameters: Manifest) -> str:
    entries = parameters["predictors"]
    return ", ".join(e if isinstance(e, str) else e.get("name") or e["use"] for e in entries)


def _primary(parameters: Manifest) -> str:
    if not (primary := parameters.get("primary")):
        return "All contrasts shared a Holm correction."
    return (
        f"The contrast of {primary[0]} on {primary[1]} was named as primary and, where it was run, "
        "tested unadjusted; the others shared a Holm correction."
    )


def _paired(parameters: Manifest, unit: str, units: str) -> str:
    primary = _primary(parameters)
    return PAIRED.format(unit=unit, units=units, baseline=parameters["baseline"], primary=primary)


def _reactions(manifest: Manifest, parameters: Manifest) -> str:
    judge = manifest["judge"]
    return (
        f"compare predictors of public reaction ({_names(parameters)}) on "
        f"{len(manifest['cases'])} cases, with {parameters['runs']} seed(s) each. Swarms had "
        f"{parameters['agents']} agents and {parameters['rounds']} round(s) of discussion, unless "
        "given their own. Where the cases had that truth, sentiment was scored by accuracy and "
        "Brier score; up to five objections by precision, recall and F1, matched one to one by "
        f"{judge['name']} at a threshold of {judge['threshold']}; and magnitude and polarization "
        "by Spearman's ρ within platform, with a percentile bootstrap of cases. "
        + _paired(parameters, "case", "cases")
    )


def _threads(manifest: Manifest, parameters: Manifest) -> str:
    instruments = manifest["instruments"]
    return (
        f"compare simulated discussions ({_names(parameters)}) with {len(manifest['cases'])} real "
        f"ones, each cut to its earliest {parameters['comments']} comments. Both were measured on "
        f"{len(instruments['metrics'])} metrics by the instruments {instruments['tag']}. Each gap "
        "is Cliff's δ with a bootstrap interval over posts, and counts as a match only within "
        f"±{parameters['margin']}. An axis is summarised by its mean |δ|. {_primary(parameters)}"
    )


def _people(manifest: Manifest, parameters: Manifest) -> str:
    if "people" not in manifest:
        return (
            "score the published answers of the Twin-2K mega-study's digital twins beside "
            "baselines with no model. The case was the question, and intervals resample studies."
        )
    return (
        f"compare predictors of individual answers ({_names(parameters)}) on "
        f"{sum(manifest['people'].values()):,} answers in {len(manifest['people'])} tasks "
        f"({', '.join(manifest['people'])}). All that simkit ran saw the same profile fields, and "
        "whatever it fitted on other people's answers was cross-fitted. Answers were scored by log "
        "loss, Brier score and accuracy. "
        + _paired(parameters, "answer", "people, or of their clusters")
    )


_STUDIES = {"reactions": _reactions, "threads": _threads, "people": _people}
