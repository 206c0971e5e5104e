"""`simkit compare`: contrasts for anyone's scores."""

import argparse

import simkit.api  # noqa: F401  (the studies declare the labels of their metrics)
from simkit import stats
from simkit.errors import InputError, suggest
from simkit.io.files import parse_yaml
from simkit.io.scores import read_scores
from simkit.io.tables import require_csv, write_table
from simkit.report.tables import as_text
from simkit.stats.verdicts import withhold, without_gains_from_failures

MARGIN = 0.05


def compare(arguments: argparse.Namespace) -> int:
    if arguments.out and arguments.out.resolve() == arguments.scores.resolve():
        raise InputError(f"--out: {arguments.out} is the score table itself. Name another file.")
    if arguments.out:
        require_csv(arguments.out)
    scores = read_scores(arguments.scores)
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
    contrasts = without_gains_from_failures(contrasts)
    if arguments.out:
        write_table(contrasts, arguments.out)
    print(as_text(contrasts))
    return 0
