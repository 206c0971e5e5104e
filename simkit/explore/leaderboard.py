"""Gathering finished runs, and keeping those that can be compared."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from simkit.api import STUDIES
from simkit.core.metric import directions_of
from simkit.core.params import Params, PathList
from simkit.core.run import Run, find_runs
from simkit.errors import InputError
from simkit.stats.verdicts import SUMMARY
from simkit.studies.threads.metrics import AXES

_RANKED_ON = {
    "polls": ["distance", "rho"],
    "reactions": ["sentiment_brier", "objection_f1", "magnitude_rho", "polarization_rho"],
    "threads": list(AXES),
    "people": ["brier", "accuracy", "correlation"],
}
# What each study is ranked on, and which way is better.
BOARDS = {
    study: {name: directions_of(STUDIES[study].metrics)[name] for name in names}
    for study, names in _RANKED_ON.items()
}
# The parameters that change what a score means.
_BINDING: dict[str, list[str]] = {
    "polls": [],
    "reactions": [],
    "threads": ["comments", "min_comments"],
    "people": ["n_cases", "seed"],
}


class LeaderboardParams(Params):
    """The parameters of `notebooks/leaderboard.ipynb`."""

    folders: PathList = ["outputs"]
    like: PathList = []

    def check(self) -> None:
        self.gather()

    def gather(self) -> tuple[dict[str, list[Run]], pd.DataFrame]:
        """By study, the largest set of runs on equal terms; and why each other was left out.

        A run in `like` sets the terms for its study.
        """
        runs, problems = find_runs([*self.like, *self.folders])
        left_out = [("", problem) for problem in problems]
        groups: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
        for run in (run for run in runs if run.notebook in BOARDS):
            try:
                entries_of([run])
                groups[run.notebook][json.dumps(_terms(run), sort_keys=True)].append(run)
            except InputError as error:
                left_out.append((run.name, str(error)))
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                left_out.append((run.name, f"Its manifest or summary is incomplete ({error!r})."))
        if not groups:
            said = f" {left_out[0][1]}" if left_out else ""
            raise InputError(f"folders: no finished study is in {', '.join(self.folders)}.{said}")
        wanted, kept = {Run.read(folder).path().resolve() for folder in self.like}, {}

        def weight(group: list[Run]) -> tuple[bool, int, int]:
            named = any(run.path().resolve() in wanted for run in group)
            return named, len(group), len(group[0].manifest["cases"])

        for study, sets in groups.items():
            kept[study] = max(sets.values(), key=weight)
            for run in (
                run for group in sets.values() if group is not kept[study] for run in group
            ):
                left_out.append((run.name, _difference(run, kept[study][0])))
        return kept, pd.DataFrame(left_out, columns=["run", "why it is left out"])


def _terms(run: Run) -> dict[str, Any]:
    manifest = run.manifest
    judge = {key: value for key, value in manifest.get("judge", {}).items() if key != "texts_cut"}
    terms = {"cases": manifest["cases"], "judge": judge, "instruments": manifest.get("instruments")}
    return terms | {name: manifest["parameters"][name] for name in _BINDING[run.notebook]}


def _difference(run: Run, standard: Run) -> str:
    ours, theirs = _terms(run), _terms(standard)
    parts = [name for name in ours if ours[name] != theirs[name]]
    if "cases" in parts:
        same = sum(theirs["cases"].get(name) == digest for name, digest in ours["cases"].items())
        parts[0] = (
            f"cases ({same} of its {len(ours['cases'])} are among the {len(theirs['cases'])})"
        )
    return f"It differs from {standard.name} in its {', '.join(parts)}."


def entries_of(runs: Sequence[Run]) -> pd.DataFrame:
    """The runs' summaries on the boards' metrics. An `entrant` is a predictor on a model."""
    tables = []
    for run in runs:
        rows = run.table("summary")[SUMMARY].astype(dict.fromkeys(SUMMARY[2:], float))
        rows = rows[rows["metric"].isin(BOARDS[run.notebook])].dropna(subset="estimate")
        costs = run.table("costs") if run.path("costs.csv").exists() else None
        free = set() if costs is None else set(costs.loc[~(costs["calls"] > 0), "predictor"])
        model = run.model.rpartition("/")[2]
        sizes = [
            f"{run.manifest['parameters'][k]} {k}"
            for k in ("agents", "rounds")
            if k in run.manifest["parameters"]
        ]
        informed = run.manifest.get("saw_answers", [])
        names = {}
        for name in rows["predictor"]:
            about = [] if name in free or model == "none" else [model]
            about += sizes if name in ("mini_swarm", "swarm_x", "oasis", "mirofish") else []
            about += ["saw others' answers"] if name in informed else []
            names[name] = f"{name} ({', '.join(about)})" if about else name
        finished = pd.to_datetime(run.finished, utc=True)
        tables.append(
            rows.assign(
                entrant=rows["predictor"].map(names),
                run=run.name,
                folder=run.folder,
                finished=finished,
            )
        )
    return pd.concat(tables, ignore_index=True)


def scores_of(runs: Sequence[Run], entries: pd.DataFrame) -> pd.DataFrame:
    """The case-by-case scores behind those entries, under the entrants' names."""
    tables = []
    for run in runs:
        if run.notebook != "threads" and run.path("scores.csv").exists():
            own = entries.loc[entries["folder"] == run.folder, ["predictor", "metric", "entrant"]]
            scores = run.table("scores").merge(own)
            tables.append(scores.assign(predictor=scores["entrant"]))
    return pd.concat(tables) if tables else pd.DataFrame(columns=["metric", "predictor"])
