"""Plots and tables of the reaction study."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from simkit.io.case_records import SENTIMENTS, Case
from simkit.report.plots import PALETTE, add_legend, interval_plot, panels, series_style
from simkit.report.sentences import label, number
from simkit.studies.reactions.metrics import DIRECTIONS
from simkit.studies.reactions.reader_control import REAL_CROWD
from simkit.studies.reactions.terms import TERMS

ACCURACY = "sentiment_accuracy"
CEILING = "the best that the labels allow"


def confusion_matrices(sentiments: pd.DataFrame) -> Figure | None:
    """True against likeliest sentiment, in cases: each seed counts for its share of a case."""
    if sentiments.empty:
        return None
    total = sentiments.groupby(["predictor", "case"])["weight"].transform("sum")
    rows = sentiments.assign(cases=sentiments["weight"] / total)
    matrices = {
        name: own.pivot_table("cases", "true", "predicted", "sum")
        .reindex(index=SENTIMENTS, columns=SENTIMENTS)
        .fillna(0)
        for name, own in rows.groupby("predictor", sort=False)
    }
    stuck = sum(m.sum().max() >= 0.9 * m.sum().sum() for m in matrices.values())
    title = f"{stuck} of {len(matrices)} predictors give one sentiment nine times in ten or more"
    most = max(matrix.to_numpy().max() for matrix in matrices.values())
    with panels(title, len(matrices), 3, 2.5) as (figure, axes):
        for ax, (name, matrix) in zip(axes, matrices.items(), strict=True):
            sns.heatmap(matrix, annot=True, fmt=".3g", cmap="Blues", vmax=most, cbar=False, ax=ax)
            ax.set(title=name, xlabel="predicted", ylabel="true")
            ax.tick_params(axis="y", rotation=0)
    return figure


def scores_plot(
    summary: pd.DataFrame, ceilings: Mapping[str, float], baseline: str
) -> Figure | None:
    """The sentiment scores, beside the baseline's and the ceiling that noisy labels set."""
    rows = summary[summary["metric"].str.startswith("sentiment")]
    title = f"The best accuracy is {rows.loc[rows['metric'] == ACCURACY, 'estimate'].max():.2f}"
    if ACCURACY in ceilings:
        title += f", where knowing the public's true split would earn {ceilings[ACCURACY]:.2f}"
    own, metric = rows[rows["predictor"] == baseline].set_index("metric"), rows["metric"]
    rows = rows.assign(reference=metric.map(own["estimate"]), ceiling=metric.map(ceilings))
    return interval_plot(
        rows.assign(direction=metric.map(DIRECTIONS)),
        title,
        xlabel="{direction} is better",
        legend={"reference": baseline, "ceiling": CEILING},
    )


def rho_plot(
    summary: pd.DataFrame,
    by_seed: pd.DataFrame,
    floors: pd.DataFrame,
    ceilings: Mapping[str, float],
) -> Figure | None:
    """Each ρ with its interval and its per-seed values, over the band that chance fills."""
    rows = summary.merge(floors, on=["predictor", "metric"])
    defined = rows.dropna(subset="estimate")
    if defined.empty:
        return None
    is_control = defined["predictor"].isin([REAL_CROWD, TERMS[REAL_CROWD].label])
    clear = (defined["estimate"] > defined["floor"])[~is_control]
    title = f"{clear.sum()} of {len(clear)} predicted rankings rise above the noise floor"
    rows = rows.assign(band_low=-rows["floor"], band_high=rows["floor"], reference=0.0)
    figure = interval_plot(
        rows.assign(ceiling=rows["metric"].map(ceilings)),
        title,
        xlabel="Spearman's ρ with the truth",
        legend={"band": "95% of permutations", "ceiling": CEILING},
        xlim=(-1, 1),
    )
    assert figure
    line = {name: at + 0.22 for at, name in enumerate(rows["predictor"].unique())}
    for ax in figure.axes:
        seeds = by_seed[by_seed["metric"].map(label) == ax.get_title()]
        ax.plot(seeds["rho"], seeds["predictor"].map(line), "x", c=PALETTE[1], label="one seed")
    add_legend(figure)
    return figure


def score_against_cost(summary: pd.DataFrame, costs: pd.DataFrame, baseline: str) -> Figure | None:
    """One metric's estimates and intervals, against tokens and against seconds.

    A line joins the sizes of one predictor that a sweep tried.
    """
    rows = summary.dropna(subset="estimate").merge(costs, on="predictor")
    rows = rows.assign(
        tokens=rows["prompt_tokens"] + rows["output_tokens"],
        family=rows["predictor"].str.partition(" (")[0] if len(rows) else "",
        size=rows["predictor"].str.extract(r" \((.*)\)")[0].fillna(""),
    )
    paid = rows[rows["seconds"] > 0]
    if len(paid) < 2:
        return None
    cheap, dear = (paid.loc[i] for i in (paid["seconds"].idxmin(), paid["seconds"].idxmax()))
    metric = label(paid["metric"].iloc[0])
    title = (
        f"{dear['predictor']} takes {dear['seconds'] / cheap['seconds']:.1f} times as long as "
        f"{cheap['predictor']}, and its {metric} is {number(dear['estimate'])} against "
        f"{number(cheap['estimate'])}"
    )
    with panels(title, 2, 2, 4, sharey=True) as (figure, axes):
        for ax, cost in zip(axes, ("tokens", "seconds"), strict=True):
            for i, (family, own) in enumerate(paid.groupby("family", sort=False)):
                own = own[own[cost] > 0].sort_values(cost)
                errors = [own["estimate"] - own["low"], own["high"] - own["estimate"]]
                ax.errorbar(
                    own[cost], own["estimate"], errors, capsize=3, label=family, **series_style(i)
                )
                for size, *place in own[["size", cost, "high"]].itertuples(index=False):
                    text = size.replace(", ", "\n")
                    ax.annotate(text, place, (0, 4), "data", "offset points", ha="center", size=9)
            for value in rows.loc[rows["predictor"] == baseline, "estimate"]:
                ax.axhline(value, color="black", linewidth=1, label=f"{baseline}'s score")
            ax.set(xlabel=f"{cost} a trial", xlim=(0, 1.1 * paid[cost].fillna(1).max()))
            ax.margins(y=0.15)
        axes[0].set_ylabel(f"{metric}, with 95% CI")
        add_legend(figure)
    return figure


def side_by_side(case: Case, trials: Iterable[Any], names: Sequence[str]) -> pd.DataFrame:
    """The truth beside each named predictor's first finished trial. ✓ marks a matched objection."""
    truth = case.reaction
    score = None if truth.magnitude is None else f"score {truth.magnitude:g}"
    columns = {
        "truth": [
            truth.sentiment,
            truth.support,
            _listed(truth.objections),
            score,
            truth.polarization,
        ]
    }
    for trial in trials:
        if trial.case == case.id and trial.predictor in names and not trial.error:
            guess = trial.prediction
            matched = {ours for ours, _ in trial.notes.get("matched", [])}
            percentile = None if guess.magnitude is None else f"percentile {guess.magnitude:.0%}"
            cells = [
                _probabilities(guess.sentiment),
                guess.support,
                _listed(guess.objections, matched),
                percentile,
            ]
            columns.setdefault(trial.predictor, [*cells, guess.polarization])
    fields = ["sentiment", "support", "objections", "magnitude", "polarization"]
    return pd.DataFrame({"": fields, **columns}).fillna("n/a")


def _probabilities(sentiment: Mapping[str, float] | None) -> str | None:
    return ", ".join(f"{name} {p:.0%}" for name, p in sentiment.items()) if sentiment else None


def _listed(objections: Sequence[str] | None, matched: Iterable[int] = ()) -> str | None:
    if objections is None:
        return None
    lines = [f"{'✓' if i in matched else '•'} {text}" for i, text in enumerate(objections)]
    return "\n".join(lines) or "none"
