"""simkit checks whether a simulation of people predicts real people better than a baseline.

    run = simkit.run("reactions", cases=frame, predictors=["single_llm", my_function])
    run.verdict, run.summary, run.contrasts, run.plot()
    run.save(folder)
    simkit.load_run(folder)
    simkit.evaluate(human, synthetic, id="person")

`predictor` declares what a function needs. `Study`, `Metric` and `Item` make a study of your own.
`simkit.stats` has the confidence intervals, contrasts and power, and `simkit.report` the plots.
"""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simkit import report as report
    from simkit import stats as stats
    from simkit.api import Run as Run
    from simkit.api import estimate as estimate
    from simkit.api import evaluate as evaluate
    from simkit.api import from_notebook as from_notebook
    from simkit.api import load_run as load_run
    from simkit.api import replay as replay
    from simkit.api import rescore as rescore
    from simkit.api import run as run
    from simkit.api import seal as seal
    from simkit.api import survey as survey
    from simkit.api import thread_plans as thread_plans
    from simkit.core.checks import Check as Check
    from simkit.core.checks import Doubt as Doubt
    from simkit.core.context import Context as Context
    from simkit.core.context import Prompt as Prompt
    from simkit.core.predictors import Budget as Budget
    from simkit.core.predictors import predictor as predictor
    from simkit.core.scoring import Metric as Metric
    from simkit.core.steps import Calibrate as Calibrate
    from simkit.core.steps import CrossFit as CrossFit
    from simkit.core.steps import Recall as Recall
    from simkit.core.study import Study as Study
    from simkit.core.trials import Item as Item
    from simkit.io.case_records import Case as Case
    from simkit.io.case_records import Stimulus as Stimulus
    from simkit.io.cases import load_cases as load_cases
    from simkit.io.datasets import fetch as fetch
    from simkit.io.questionnaire import Questionnaire as Questionnaire
    from simkit.llm import open_model as open_model
    from simkit.studies.reactions.data.predictions import Reaction as Reaction
    from simkit.studies.reactions.imports import import_cases as import_cases
    from simkit.studies.reactions.labels import label_agreement as label_agreement

__version__ = "0.2.0"

_HOMES = {
    "api": "run estimate evaluate from_notebook load_run rescore replay seal survey thread_plans "
    "Run",
    "core.study": "Study",
    "core.trials": "Item",
    "core.checks": "Check Doubt",
    "core.scoring": "Metric",
    "core.steps": "Calibrate CrossFit Recall",
    "core.predictors": "predictor Budget",
    "core.context": "Context Prompt",
    "io.case_records": "Case Stimulus",
    "io.cases": "load_cases",
    "io.datasets": "fetch",
    "io.questionnaire": "Questionnaire",
    "llm": "open_model",
    "studies.reactions.data.predictions": "Reaction",
    "studies.reactions.imports": "import_cases",
    "studies.reactions.labels": "label_agreement",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
__all__ = sorted([*_HOME_OF, "report", "stats"])

# Jupyter names the open notebook. An outdated copy can fail at its imports, so it is told first.
if _notebook := os.environ.get("JPY_SESSION_NAME"):
    import_module("simkit.copies").warn_if_outdated(Path(_notebook))


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command line starts at once."""
    if name in _HOME_OF:
        return getattr(import_module(f"simkit.{_HOME_OF[name]}"), name)
    if name in __all__:
        return import_module(f"simkit.{name}")
    raise AttributeError(f"module 'simkit' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
