"""From the metrics of real and simulated threads to the study's tables and verdict."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from simkit import stats
from simkit.core.run import Run
from simkit.core.soundness import Doubt
from simkit.core.study import Findings
from simkit.report.plots import main_plot
from simkit.report.sentences import cautions
from simkit.stats.verdicts import withhold, without_gains_from_failures
from simkit.studies.threads import sentences
from simkit.studies.threads.metrics.catalogue import AXES, AXIS_OF
from simkit.studies.threads.params import REAL
from simkit.studies.threads.plots import gap_plot
from simkit.studies.threads.results import HELD_OUT, RELEVANCE, SAMPLED, SHARES, WRITTEN, Scored


def copy_doubts(scored: Scored) -> list[Doubt]:
    reason = "{:.0%} of the comments of {} repeat the real threads, so it cannot be judged."
    return [Doubt(reason.format(share, name), [name]) for name, share in scored.copies.items()]


def _upheld(contrasts: pd.DataFrame, scored: Scored) -> pd.DataFrame:
    for doubt in copy_doubts(scored):
        contrasts = withhold(contrasts, doubt.touches(contrasts), doubt.reason)
    return without_gains_from_failures(contrasts)


def gap_tables(
    scored: Scored, params: Any, primary: tuple[str, str] | None, steps: dict[str, str]
) -> dict[str, pd.DataFrame]:
    """Gaps by metric, their summary, contrasts with the baseline and step by step, and AUCs."""
    real, axes, groups = scored.real, scored.axes, scored.groups
    gaps = {
        name: stats.compare_distributions(table, real, params.margin, params.seed)
        for name, table in scored.simulated.items()
    }
    for name in scored.copies:
        gaps[name].table.replace({"verdict": {"matches": "undecided"}}, inplace=True)
    rivals = {n: params.baseline for n in gaps if params.baseline in gaps and n != params.baseline}
    named = primary if primary and primary[0] in rivals and primary[1] in axes | groups else None
    contrasts = stats.contrast_axes(gaps, rivals, groups | axes, primary=named, shares=SHARES)
    control = {"planned": "shuffled"} if {"planned", "shuffled"} <= gaps.keys() else {}
    relevance = stats.contrast_axes(gaps, control, {g: groups[g] for g in groups if g == RELEVANCE})
    features = {"all_metrics": list(real)}
    if {WRITTEN, SAMPLED} <= groups.keys():
        features[WRITTEN] = groups[WRITTEN]
    held_out = {name: metrics for name, metrics in groups.items() if name == HELD_OUT}
    features |= held_out
    by_metric = pd.concat({name: found.table for name, found in gaps.items()}, names=["predictor"])
    return {
        "gaps": by_metric.reset_index("predictor").reset_index(drop=True),
        "summary": pd.concat(
            [stats.summarize_axes(gaps, g, SHARES) for g in (axes, groups)], ignore_index=True
        ),
        "contrasts": _upheld(pd.concat([contrasts, relevance], ignore_index=True), scored),
        "steps": _upheld(stats.contrast_axes(gaps, steps, axes | held_out), scored),
        "auc": pd.DataFrame(
            {"predictor": name, "metrics": kind, **stats.separation(own[chosen], real, params.seed)}
            for kind, chosen in features.items()
            for name, own in scored.simulated.items()
        ),
    }


def analyse(study: Any, scored: Scored) -> Findings:
    steps, n = study.steps(list(scored.simulated)), len(scored.real)
    tables = study.common_tables(scored) | gap_tables(scored, study.params, study.primary, steps)
    summary, contrasts, costs = tables["summary"], tables["contrasts"], tables["costs"]
    by_axis = summary[summary["metric"].isin(AXES)]
    told = contrasts[contrasts["primary"] | (contrasts["baseline"] != study.params.baseline)]
    lines = [
        sentences.headline(by_axis),
        *map(sentences.gap_sentence, told.to_dict("records")),
        *sentences.control_sentences(tables["gaps"], summary[summary["metric"] == WRITTEN]),
        *sentences.axis_sentences(by_axis),
        *sentences.auc_sentences(tables["auc"])[:1],
    ]
    found = cautions(contrasts, costs.iloc[:0], study.model_info, n, study.unit)
    found += [*sentences.size_caution(n), *sentences.failure_cautions(costs)]
    return Findings(tables, lines, found, [doubt.reason for doubt in copy_doubts(scored)])


def real_against_real(run: Run) -> pd.DataFrame:
    """Each metric's δ between random samples of the run's real threads."""
    own = run.scores[run.scores["predictor"] == REAL]
    real = own.pivot(index="case", columns="metric", values="value")
    return stats.real_against_real(real, seed=run.manifest["parameters"]["seed"])


def axis_plot(run: Run) -> Figure:
    """Each simulator's gap on each axis, over the band that real against real fills."""
    by_axis = run.glossary.labelled(run.summary[run.summary["metric"].isin(AXES)])
    null = real_against_real(run)
    axes = {axis: [name for name in null if AXIS_OF[name] == axis] for axis in AXES}
    figure = gap_plot(by_axis, stats.noise_floors(null, axes), sentences.headline(by_axis))
    return figure or main_plot(run.summary, run.contrasts)
