"""The import paths of earlier releases, served from a table. No file stands behind them."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each released module, and the modules that now hold its names.
MOVED = {
    "cli": "commands.cli",
    "data": "io.case_records io.cases io.scores studies.reactions",
    "data.datasets": "io.datasets",
    "data.forecasts": "studies.reactions.data.forecasts",
    "data.people": "studies.people.data",
    "data.threads": "io.threads",
    "metrics": "",
    "metrics.people": "studies.people.metrics",
    "metrics.reactions": "studies.reactions.metrics",
    "metrics.reactions.argkp": "studies.reactions.metrics.argkp",
    "metrics.reactions.labels": "studies.reactions.metrics.labels",
    "metrics.threads": "studies.threads.metrics",
    "metrics.threads.heldout": "studies.threads.metrics.heldout",
    "predictors": "core.context core.predictors",
    "predictors.engines": "engines",
    "predictors.people": "studies.people.predictors",
    "predictors.reactions": "studies.reactions.predictors",
    "predictors.threads": "studies.threads.predictors",
    "runs": "",
    "runs.audit": "studies.reactions.audit",
    "runs.explore": "explore.params",
    "runs.leaderboard": "explore.leaderboard",
    "runs.outputs": "core.outputs",
    "runs.people": "studies.people",
    "runs.people.breakdowns": "studies.people.breakdowns",
    "runs.power": "explore.power",
    "runs.reactions": "studies.reactions",
    "runs.reactions.controls": "studies.reactions.controls",
    "runs.reactions.forecast": "studies.reactions.forecast",
    "runs.threads": "studies.threads",
    "runs.trials": "core.trials",
    "views": "",
    "views.display": "report.display",
    "views.forecasts": "studies.reactions.forecast_tables",
    "views.leaderboard": "explore.boards",
    "views.people": "",
    "views.people.plots": "studies.people.plots",
    "views.people.sentences": "studies.people.sentences",
    "views.people.tables": "studies.people.tables",
    "views.plots": "report.plots",
    "views.power": "explore.power_plots",
    "views.reactions": "studies.reactions.plots",
    "views.realism": "studies.threads.sentences studies.threads.tables",
    "views.threads": "studies.threads.plots",
    "views.verdicts": "report.sentences report.tables",
    "views.widgets": "explore.widgets",
}


class _ReleasedPaths(MetaPathFinder, Loader):
    """Makes a module for each path in `MOVED`, which looks its names up in their new homes."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name.startswith("simkit.") and name.removeprefix("simkit.") in MOVED:
            return ModuleSpec(name, self, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = module.__name__.removeprefix("simkit.")
        if path.startswith("views"):
            import_module("simkit.api")  # the studies declare the labels of their metrics
        for home in reversed(MOVED[path].split()):
            names = vars(import_module(f"simkit.{home}"))
            vars(module).update({key: value for key, value in names.items() if key[0] != "_"})


def install() -> None:
    """Lets the released paths be imported."""
    sys.meta_path.append(_ReleasedPaths())
