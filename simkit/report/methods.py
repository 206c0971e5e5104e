"""A paragraph of methods for a paper, computed from what ran."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from simkit.report.sentences import label


def methods_paragraph(
    manifest: Mapping[str, Any],
    trials: Sequence[Any],
    size: str,
    scoring: str,
    primary: tuple[str, str] | None,
    contrasts: int | None = None,
    resampling: str = "a bootstrap of cases, or of their clusters",
) -> str:
    """`size` counts the cases in words, and `scoring` is the study's own part.

    `contrasts` is the number that were tested, where that is known, and `resampling` says
    where the confidence intervals came from.
    """
    seeds: dict[str, int] = {}
    for (name, _), count in Counter((t.predictor, t.case) for t in trials).items():
        seeds[name] = max(count, seeds.get(name, 0))
    outside = {trial.predictor for trial in trials if trial.elsewhere}
    names = ", ".join(
        f"{name} ({count} seed{'s' * (count > 1)}"
        f"{', a control' * (name in manifest.get('controls', ()))}"
        f"{', made elsewhere by means unknown to simkit' * (name in outside)})"
        for name, count in seeds.items()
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
        "Seeds were averaged within each case." * (max(seeds.values(), default=0) > 1),
        f"The 95% confidence intervals came from {resampling}.",
        _comparisons(manifest["parameters"]["baseline"], primary, contrasts),
        f"Of {manifest['trials']:,} trials, {manifest['failures']:,} failed; a failed trial is "
        "recorded and left out.",
        *(used or ["simkit itself called no language model."]),
    ]
    return " ".join(filter(None, sentences))


def _comparisons(baseline: str, primary: tuple[str, str] | None, count: int | None) -> str:
    if count == 0:
        return ""
    correction = "All contrasts shared a Holm correction. " * (count != 1)
    if primary:
        correction = (
            f"The contrast of {primary[0]} on {label(primary[1])} was named as primary, and tested "
            f"unadjusted{'; the others shared a Holm correction' * (count != 1)}. "
        )
    return (
        f"Comparisons with {baseline} were paired by case, and tested at the 5% level. "
        f"{correction}The equivalence test (TOST) "
        "required the 90% confidence interval to lie inside the metric's margin."
    )
