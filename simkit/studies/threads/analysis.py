"""From the measurements of real and simulated threads to who passes for real."""

from collections.abc import Iterator, Mapping

import pandas as pd
from matplotlib.figure import Figure

from simkit import stats
from simkit.core.analysis import Findings
from simkit.core.checks import Check
from simkit.core.earlier import NO_SENSE
from simkit.core.estimators import REAL
from simkit.core.run import Results
from simkit.core.scoring import Scored
from simkit.report.glossary import Glossary
from simkit.report.plots import MOST_ROWS, interval_plot
from simkit.report.sentences import capitalized, joined
from simkit.studies.threads.metrics.catalogue import AXES
from simkit.studies.threads.terms import CONTROL, GAP, HELD_OUT, RELEVANCE, SAMPLED, WRITTEN

# With fewer, even a perfect simulator seldom earns `matches`.
ENOUGH_TO_MATCH = 150
REAL_BAND = {"band": "real against real (95%)"}


def doubts(scored: Scored) -> Iterator[Check]:
    """Whether the metrics catch the control, and what the sample size and failures allow."""
    control = GAP.gaps(scored).get(CONTROL)
    if control and (tested := control.table["p"].count()):
        if caught := (control.table["verdict"] == "differs").sum():
            text = f"{caught} of {tested} metrics catch a control made of unrelated real comments."
            yield Check("control", "note", text, [CONTROL])
        else:
            text = (
                "No metric caught a control made of unrelated real comments, so a good score "
                "proves little."
            )
            yield Check("blind_control", "caution", text, [CONTROL])
    if not scored.scores["metric"].eq("coherence").any():
        yield NO_SENSE
    if scored.size < ENOUGH_TO_MATCH:
        text = (
            f"Showing a match takes a sample size of about {ENOUGH_TO_MATCH} threads, not "
            f"{scored.size}, so undecided is not a pass."
        )
        yield Check("few_threads", "caution", text)
    # A failed trial could have lain at either end, which bounds what it could do to δ.
    for row in scored.table("costs").query("failed > 0").itertuples():
        text = (
            f"The {row.failed} failed trials of {row.predictor} could move any δ of its by up to "
            f"{min(2 * row.failed / row.trials, 2):.2f}."
        )
        yield Check("failure_bound", "caution", text, [row.predictor])


def tables(found: Findings, changes_to: Mapping[str, str]) -> dict[str, pd.DataFrame]:
    """Gaps by metric, the noise floors, contrasts with the control and step by step, and AUCs."""
    scored, summary = found.scored, found.tables["summary"]
    gaps, features = GAP.gaps(scored), GAP.features(scored)
    real = features.pop(REAL)
    groups = GAP.measured(scored, [m for m in scored.metrics if m.direction])

    def contrasts(pairs: Mapping[str, str], names: list[str]) -> pd.DataFrame:
        run = {name: other for name, other in pairs.items() if {name, other} <= gaps.keys()}
        return found.upheld(
            stats.contrast_axes(gaps, run, {n: groups[n] for n in names if n in groups})
        )

    classified = {"all_metrics": list(real)}
    classified |= {WRITTEN: groups[WRITTEN]} if {WRITTEN, SAMPLED} <= groups.keys() else {}
    classified |= {HELD_OUT: groups[HELD_OUT]} if HELD_OUT in groups else {}
    null = stats.real_against_real(real, seed=scored.params.seed)
    by_metric = pd.concat({name: each.table for name, each in gaps.items()}, names=["predictor"])
    by_metric = by_metric.reset_index("predictor").reset_index(drop=True)
    control = contrasts({"planned": CONTROL}, [RELEVANCE])
    return {
        "summary": summary.assign(
            floor=summary["metric"].map(stats.noise_floors(null, groups, GAP.shares))
        ),
        "gaps": by_metric.assign(floor=by_metric["metric"].map(null.abs().quantile(0.95))),
        "groups": pd.DataFrame(
            [(g, m) for g in groups for m in groups[g]], columns=["group", "metric"]
        ),
        "contrasts": pd.concat(
            [found.tables["contrasts"], *([control] if len(control) else [])], ignore_index=True
        ),
        "steps": contrasts(changes_to, [*AXES, HELD_OUT]),
        "auc": pd.DataFrame(
            {"predictor": name, "metrics": kind}
            | stats.separation(table[chosen], real, scored.params.seed)
            for kind, chosen in classified.items()
            for name, table in features.items()
        ),
    }


def who_passes(found: Findings) -> str:
    """Only a simulator that matches on every axis passes for real. The control is not one."""
    axes = found.tables["summary"].query("metric in @AXES")
    verdicts = axes.groupby("predictor", sort=False)["verdict"].agg(set)
    verdicts = verdicts.drop(CONTROL, errors="ignore") if len(verdicts) > 1 else verdicts
    names: dict[str, list[str]] = {"matches": [], "differs": [], "undecided": []}
    for name, seen in verdicts.items():
        worst = (
            "differs" if "differs" in seen else "matches" if seen == {"matches"} else "undecided"
        )
        names[worst].append(Glossary.of(found.scored.facts).phrase(str(name)))
    if len(names["undecided"]) == len(verdicts):
        return "This run cannot tell: no simulator is shown to differ from real threads, or match."
    if len(names["differs"]) == len(verdicts):
        who = joined(names["differs"]) if len(verdicts) < 3 else f"all {len(verdicts)} simulators"
        return f"No. The threads of {who} differ measurably from real ones."
    if len(names["matches"]) == len(verdicts):
        return (
            f"Yes. The threads of {joined(names['matches'])} match real ones on every axis "
            "measured."
        )
    leads = {"matches": "matches real threads", "differs": "differs from real threads"}
    parts = (f"{leads.get(word, word)}: {joined(some)}" for word, some in names.items() if some)
    return capitalized("; ".join(parts)) + "."


def _gap_plot(run: Results, rows: pd.DataFrame, title: str, **options: object) -> Figure | None:
    """Mean |δ| with its confidence interval, over the band that real against real fills."""
    band = {"band_low": 0.0, "band_high": rows.get("floor", float("nan"))}
    rows = run.glossary.labelled(rows).assign(**band, panel="")
    return interval_plot(rows, title, legend=REAL_BAND, xlim=(0, 1.04), **options)  # type: ignore[arg-type]


def axis_plot(run: Results) -> Figure | None:
    """Each simulator's gap on each axis."""
    rows = run.summary.query("metric in @AXES")
    count = rows.loc[rows["verdict"] == "differs", "predictor"].nunique()
    title = (
        f"{count} of {rows['predictor'].nunique()} differ from real threads on at least one axis"
    )
    return _gap_plot(run, rows, title, xlabel="mean |δ| (0 is like real)", columns=4)


def overview_plot(run: Results) -> Figure | None:
    """Each simulator's gap on the leading group of metrics."""
    group = run.overview.metric or WRITTEN
    rows = run.summary.query("metric == @group").nsmallest(MOST_ROWS, "estimate").sort_index()
    title = f"The gap to real threads on {run.glossary.metric_label(group)} (95%\u00a0CI)"
    return _gap_plot(run, rows, title, panel="panel", xlabel="← like real    unlike real →")
