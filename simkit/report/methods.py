"""A paragraph of methods for a paper, computed from what ran."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from simkit.report.sentences import label

PAIRED = (
    "Seeds were averaged within each case, and 95% confidence intervals came from a bootstrap of "
    "cases, or of their clusters. Comparisons with {baseline} were paired by case. {primary} "
    "Equivalence (TOST) required the 90% interval to lie inside the metric's margin."
)


def methods_paragraph(
    manifest: Mapping[str, Any],
    trials: Sequence[Any],
    size: str,
    scoring: str,
    primary: tuple[str, str] | None,
) -> str:
    """`size` counts the cases in words, and `scoring` is the study's own part."""
    seeds: dict[str, int] = {}
    for (name, _), count in Counter((t.predictor, t.case) for t in trials).items():
        seeds[name] = max(count, seeds.get(name, 0))
    outside = {trial.predictor for trial in trials if trial.elsewhere}
    names = ", ".join(
        f"{name} ({count} seed{'s' * (count > 1)}"
        f"{', made elsewhere by means unknown to simkit' * (name in outside)})"
        for name, count in seeds.items()
    )
    correction = "All contrasts shared a Holm correction."
    if primary:
        correction = (
            f"The contrast of {primary[0]} on {label(primary[1])} was named as primary, and tested "
            "unadjusted; the others shared a Holm correction."
        )
    models = {"": manifest["model"]} | manifest.get("models", {})
    used = [
        f"The model{' of ' * bool(owner)}{owner} was {m['name']} (digest {m['digest'][:12]})."
        for owner, m in models.items()
        if m["digest"]
    ]
    sentences = [
        f"We used simkit {manifest['packages']['simkit']} to compare {names} on {size}.",
        scoring,
        PAIRED.format(baseline=manifest["parameters"]["baseline"], primary=correction),
        f"Of {manifest['trials']:,} trials, {manifest['failures']:,} failed; a failed trial is "
        "recorded and left out.",
        *(used or ["simkit itself called no language model."]),
    ]
    return " ".join(sentences)
