"""`simkit compare` and `simkit score`: statistics for anyone's scores and threads."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from simkit import stats
from simkit.api import Run
from simkit.core.checks import Check, withheld_by
from simkit.core.folders import check_writable
from simkit.core.manifests import damage
from simkit.core.run import doubted
from simkit.errors import InputError, placed, suggest
from simkit.io.datasets import locate
from simkit.io.files import parse_yaml
from simkit.io.tables import read_scores, require_csv, write_table
from simkit.report.tables import as_text
from simkit.stats.table import unpaired
from simkit.stats.verdicts import withhold, without_gains_from_failures
from simkit.studies.threads.scoring import Scoring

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
    with placed(arguments.scores):
        contrasts = stats.contrast(scores, arguments.baseline, margin, arguments.primary)
    if contrasts.empty:
        raise InputError(f"{arguments.scores}: predictor: only the baseline is here. Add another.")
    if not arguments.margin:
        size = scores["value"].abs().groupby(scores["metric"]).agg(["mean", "max"])
        unsuited = size.index[(size["mean"] < 2 * MARGIN) | (size["max"] > 2)]
        doubtful = contrasts["metric"].isin(unsuited) & (contrasts["verdict"] == "equivalent")
        reason = f"The default margin of {MARGIN} does not suit these scores. Give --margin."
        contrasts = withhold(contrasts, doubtful, "unsuited_margin", reason)
    contrasts, cautions = without_gains_from_failures(contrasts), []
    if run:
        spoilt = damage(run.path(), run.manifest, arguments.scores.name)
        cautions = [*(f"{name} {problem}." for name, problem in spoilt.items()), *run.cautions]
        for row in doubted(run).itertuples():
            check = Check(row.withheld, "withhold", row.warning, [row.predictor], [row.metric])
            contrasts = withheld_by([check], contrasts)
    if arguments.out:
        write_table(contrasts, arguments.out)
    notes = [f"Left out of {contrast}" for contrast in unpaired(scores, arguments.baseline)]
    print(as_text(contrasts), *notes, *(f"Caution of its run: {c}" for c in cautions), sep="\n")
    return 0


def _run_of(scores: Path) -> Run | None:
    """The run that wrote that table, if it lies in its folder."""
    with suppress(InputError):
        run = Run.read(scores.parent)
        if scores.name in run.manifest.get("files", []) and "contrasts" in run.table_names:
            return run
    return None


def score(arguments: argparse.Namespace) -> int:
    threads, against = locate(arguments.threads), arguments.against and locate(arguments.against)
    if out := arguments.out:
        if out.resolve() in [path.resolve() for path in (threads, against) if path]:
            raise InputError(f"--out: {out} is one of the inputs. Name another file.")
        require_csv(out)
        check_writable(out.parent)
    scoring = Scoring(
        arguments.instruments,
        arguments.metrics,
        arguments.leave_out,
        arguments.comments,
        arguments.min_comments,
        paired=not arguments.unpaired,
        predictor=arguments.predictor,
    )
    table = scoring.gaps(threads, against) if against else scoring.scores(threads)
    print(*scoring.notes, sep="\n", file=sys.stderr)
    if out:
        write_table(table, out)
    if against:
        table = table[["metric", "cliffs_delta", "low", "high", "verdict", "n", "threads_needed"]]
        table = table.astype({"threads_needed": "string"}).fillna({"threads_needed": ""})
    if against or not out:
        print(table.to_string(index=False, float_format="{:.3f}".format, na_rep="n/a"))
    return 0
