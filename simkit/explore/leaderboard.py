"""Gathering finished runs, and keeping those that can be compared."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from simkit.core import earlier
from simkit.core.estimators import Mean
from simkit.core.params import PathList
from simkit.core.predictors import name_of
from simkit.core.run import Results, doubted, find_runs
from simkit.errors import InputError
from simkit.explore.params import ReportParams
from simkit.stats.verdicts import SUMMARY
from simkit.studies.catalogue import STUDIES

# Entrants are predictors, so a study that runs none has no board.
RANKED = {name for name, study in STUDIES.items() if "predictors" in study.Params.model_fields}
# Beside its cases and scoring models, the parameters that change what a study's scores mean.
_BINDING = {
    "reactions": ["reader"],
    "threads": ["comments", "min_comments"],
    "people": ["n_cases", "seed"],
}


class LeaderboardParams(ReportParams):
    """The parameters of `notebooks/leaderboard.ipynb`."""

    notebook = "leaderboard"

    folders: PathList = ["outputs"]
    like: PathList = []

    def check(self) -> None:
        self.gather()

    def gather(self) -> tuple[dict[str, list[Results]], pd.DataFrame]:
        """By study, the largest set of runs on equal terms; and why each other was left out.

        A run in `like` sets the terms for its study.
        """
        runs, problems = find_runs([*self.like, *self.folders])
        left_out = [("", problem) for problem in problems]
        groups: dict[str, dict[str, list[Results]]] = defaultdict(lambda: defaultdict(list))
        for run in (run for run in runs if run.notebook in RANKED):
            try:
                entries_of([run])
                groups[run.notebook][json.dumps(_terms(run), sort_keys=True)].append(run)
            except InputError as error:
                left_out.append((run.name, str(error)))
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                left_out.append((run.name, f"Its manifest or summary is incomplete ({error!r})."))
        if not groups:
            reason = f" {left_out[0][1]}" if left_out else ""
            raise InputError(f"folders: no finished study is in {', '.join(self.folders)}.{reason}")
        wanted, kept = {Results.read(folder).path().resolve() for folder in self.like}, {}

        def weight(group: list[Results]) -> tuple[bool, int, int]:
            named = any(run.path().resolve() in wanted for run in group)
            return named, len(group), len(group[0].manifest["cases"])

        for study, sets in groups.items():
            kept[study] = max(sets.values(), key=weight)
            for run in (
                run for group in sets.values() if group is not kept[study] for run in group
            ):
                left_out.append((run.name, _difference(run, kept[study][0])))
        return kept, pd.DataFrame(left_out, columns=["run", "why it is left out"])


def _terms(run: Results) -> dict[str, Any]:
    manifest = run.manifest
    judge = {key: value for key, value in manifest.get("judge", {}).items() if key != "texts_cut"}
    terms = {"cases": manifest["cases"], "judge": judge, "instruments": manifest.get("instruments")}
    given = earlier.stored_params(run.notebook, manifest["parameters"])
    return terms | {name: given[name] for name in _BINDING.get(run.notebook, [])}


def _difference(run: Results, standard: Results) -> str:
    ours, theirs = _terms(run), _terms(standard)
    parts = [name for name in ours if ours[name] != theirs[name]]
    if "cases" in parts:
        same = sum(theirs["cases"].get(name) == digest for name, digest in ours["cases"].items())
        parts[0] = (
            f"cases ({same} of its {len(ours['cases'])} are among the {len(theirs['cases'])})"
        )
    return f"It differs from {standard.name} in its {', '.join(parts)}."


def entries_of(runs: Sequence[Results]) -> pd.DataFrame:
    """The runs' summaries on the metrics that get a verdict, without their controls.

    An `entrant` is a predictor with its model and options. It is `doubted` where its own run would
    give it no verdict. Each row has its metric's `label`, `direction` and `worst` possible score,
    and whether that is a mean `by_case`.
    """
    tables = []
    for run in runs:
        rows = run.table("summary")[SUMMARY].astype(dict.fromkeys(SUMMARY[2:], float))
        controls = [*STUDIES[run.notebook].controls, *run.manifest.get("controls", [])]
        metrics = pd.DataFrame(
            {
                "metric": metric.name,
                "label": metric.label,
                "direction": metric.direction,
                "worst": min(metric.bounds) if metric.direction == "higher" else max(metric.bounds),
                "by_case": metric.estimator == Mean(),
            }
            for metric in STUDIES[run.notebook].metrics
            if metric.direction
        )
        rows = rows[~rows["predictor"].isin(controls)].dropna(subset="estimate").merge(metrics)
        doubts = doubted(run) if "contrasts" in run.table_names else rows.iloc[:0]
        pairs = set(zip(doubts["predictor"], doubts["metric"], strict=True))
        tables.append(
            rows.assign(
                entrant=[_entrant(run, name) for name in rows["predictor"]],
                doubted=[(row.predictor, row.metric) in pairs for row in rows.itertuples()],
                run=run.name,
                folder=run.folder,
                finished=pd.to_datetime(run.finished, utc=True),
            )
        )
    return pd.concat(tables, ignore_index=True)


def _entrant(run: Results, name: str) -> str:
    """A predictor's name, with all that tells it from another of that name."""
    parameters = run.manifest["parameters"]
    listed = (entry for entry in parameters["predictors"] if name_of(entry) == name)
    entry = next(listed, name)
    options = dict(entry) if isinstance(entry, dict) else {"use": entry}
    use, model = name_of(options.pop("use", name)), options.pop("model", run.model)
    if use in ("mini_swarm", "swarm_x", "oasis", "mirofish"):
        options = {k: parameters[k] for k in ("agents", "rounds") if k in parameters} | options
    costs = run.costs.set_index("predictor") if run.path("costs.csv").exists() else pd.DataFrame()
    spent = costs.loc[name] if name in costs.index else {"calls": 1, "seconds": 0}
    about = [use] if use != name else []
    about += [model.rpartition("/")[2]] if spent["calls"] > 0 and model != "none" else []
    about += [
        f"{value} {key}" if key in ("agents", "rounds") else f"{key} {value}"
        for key, value in options.items()
        if key not in ("name", "of")
    ]
    about += ["made elsewhere"] if pd.isna(spent["seconds"]) else []
    about += ["saw others' answers"] if name in run.manifest.get("saw_answers", []) else []
    return f"{name} ({', '.join(about)})" if about else name
