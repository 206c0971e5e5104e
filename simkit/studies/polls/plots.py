"""Predicted against real shares."""

from matplotlib.figure import Figure

from simkit.core.calibrated import CALIBRATED
from simkit.core.run import Run
from simkit.report.plots import GREY, PALETTE, panels
from simkit.report.sentences import claim, label, with_interval


def shares_plot(run: Run) -> Figure:
    """The leading predictor beside the baseline, and below them the same once calibrated."""
    shares, baseline = run.table("shares"), run.manifest["parameters"]["baseline"]
    contrasts = run.contrasts.dropna(subset="p")
    contrasts = contrasts.sort_values("primary", ascending=False, kind="stable")
    others = [*contrasts["predictor"], *shares["predictor"].unique()]
    names = [*[name for name in others if name != baseline][:1], baseline]
    raw = len(names)
    names += [CALIBRATED + n for n in names if CALIBRATED + n in set(shares["predictor"])]
    title = "Predicted against real shares"
    for row in run.glossary.labelled(contrasts[contrasts["primary"]]).to_dict("records"):
        title = f"{title}: {claim(row)}"
    # Of two options, the second only mirrors the first.
    shares = shares[~shares.duplicated(["predictor", "case"]) | (shares["options"] > 2)]
    what = f"'{shares['option'].iloc[0]}'" if shares["option"].nunique() == 1 else "an option"
    with panels(title, len(names), raw, 3.9, sharex=True, sharey=True) as (figure, axes):
        for ax, name in zip(axes, names, strict=True):
            own, scores = (t[t["predictor"] == name] for t in (shares, run.summary))
            colour = PALETTE[name.removeprefix(CALIBRATED) == baseline]
            ax.axline((0, 0), slope=1, color=GREY, lw=1)
            ax.scatter(own["real"], own["predicted"], 18, color=colour, alpha=0.7, linewidths=0)
            said = "\n".join(
                f"{label(r.metric)} {with_interval(r.estimate, r.low, r.high)}"
                for r in scores.itertuples()
            )
            who = run.glossary.label(name) + " (baseline)" * (name == baseline)
            ax.set_title(f"{who}\n{said}", fontsize=9.5)
            ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), ylabel="predicted share")
            ax.set_xlabel(f"real share choosing {what}")
    return figure
