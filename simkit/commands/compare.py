"""`simkit compare`: contrasts for anyone's scores."""

import argparse
from contextlib import suppress
from pathlib import Path

import simkit.api  # noqa: F401  (the studies declare the labels of their metrics)
from simkit import stats
from simkit.core.manifests import damage
from simkit.api import Run
from simkit.core.checks import Doubt
from simkit.core.soundness import doubted
from simkit.errors import InputError, suggest
from simkit.io.files import parse_yaml
from simkit.io.scores import read_scores
from simkit.io.tables import require_csv, write_table
from simkit.report.tables import as_text
from simkit.stats.table import unpaired
from simkit.stats.verdicts import WITHHELD, withhold, without_gains_from_failures

MARGIN = 0.05


def compare(arguments: argparse.Namespace) -> int:
    if arguments.out and arguments.out.resolve() == arguments.scores.resolve():
        raise InputError(f"--out: {arguments.out} is the score table itself. Name another file.")
    if arguments.out:
        require_csv(arguments.out)
    scores = read_scores(arguments.scores)
    if run := _run_of(arguments.scores):
        controls = set(run.manifest.get("controls", [])) - {arguments.baseline}
        scores = scores[~scores["predictor"].isin(controls)].copy()
    for metric, direction in arguments.direction:
        if metric not in (known := set(scores["metric"])):
            raise InputError(
                f"--direction: no metric is named '{metric}'. {suggest(metric, known)}"
            )
        scores.loc[scores["metric"] == metric, "direction"] = direction
    margin = parse_yaml(arguments.margin, "--margin") if arguments.margin else MARGIN
    try:
        contrasts = stats.contrast(scores, arguments.baseline, margin, arguments.primary)
    except InputError as error:
        raise InputError(f"{arguments.scores}: {error}") from None
    if contrasts.empty:
        raise InputError(f"{arguments.scores}: predictor: only the baseline is here. Add another.")
    if not arguments.margin:
        size = scores["value"].abs().groupby(scores["metric"]).agg(["mean", "max"])
        unsuited = size.index[(size["mean"] < 2 * MARGIN) | (size["max"] > 2)]
        doubtful = contrasts["metric"].isin(unsuited) & (contrasts["verdict"] == "equivalent")
        reason = f"the default margin of {MARGIN} does not suit these scores. Give --margin."
        contrasts = withhold(contrasts, doubtful, reason)
    contrasts, cautions = without_gains_from_failures(contrasts), []
    if run:
        spoilt = damage(run.path(), run.manifest, arguments.scores.name)
        cautions = [*(f"{name} {problem}." for name, problem in spoilt.items()), *run.cautions]
        for row in doubted(run.contrasts).itertuples():
            doubt = Doubt(row.warning.removeprefix(WITHHELD), [row.predictor], [row.metric])
            contrasts = withhold(contrasts, doubt.touches(contrasts), doubt.reason)
    if arguments.out:
        write_table(contrasts, arguments.out)
    notes = [f"Left out of {each}" for each in unpaired(scores, arguments.baseline)]
    print(as_text(contrasts), *notes, *(f"Caution of its run: {c}" for c in cautions), sep="\n")
    return 0


def _run_of(scores: Path) -> Run | None:
    """The run that wrote that table, if it lies in its folder."""
    with suppress(InputError):
        run = Run.read(scores.parent)
        if scores.name in run.manifest.get("files", []) and "contrasts" in run.table_names:
            return run
    return None
