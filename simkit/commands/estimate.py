"""What a run would cost, from a short pilot on this machine."""

import tempfile
from dataclasses import replace
from pathlib import Path

from simkit.commands.execute import environment, execute
from simkit.commands.notebooks import Job
from simkit.core.manifests import read_manifest
from simkit.core.params import StudyParams

TRIAL_CASES = 3


def dry_run(job: Job) -> str:
    """Runs a few cases once, on an empty cache, and scales up what they spent."""
    sizes = {name: TRIAL_CASES for name in ("n_cases", "n_dev") if name in job.notebook.declared}
    small = replace(job, parameters=job.parameters | sizes | {"runs": 1})
    whole = job.params
    if not isinstance(whole, StudyParams) or not isinstance(part := small.params, StudyParams):
        return "this notebook is not a study, so there is nothing to estimate."
    with tempfile.TemporaryDirectory(prefix="simkit-") as name:
        with environment({"SIMKIT_CACHE": str(Path(name, "cache"))}):
            execute(small, folder := Path(name, "run"), lambda *_: "")
        spent = read_manifest(folder)
    scale = whole.runs * whole.case_count() / part.case_count()
    tokens = {kind: scale * count for kind, count in spent.get("tokens", {}).items()}
    # Calls to a server overlap, so their seconds can add up to more than the clock's.
    minutes = scale * min(spent.get("model_seconds", 0), spent.get("seconds", 0)) / 60
    money = f"${scale * spent['dollars']:,.2f}, " if "dollars" in spent else ""
    return (
        f"about {money}{scale * spent.get('calls', 0):,.0f} calls, "
        f"{tokens.get('prompt', 0):,.0f} prompt and {tokens.get('output', 0):,.0f} output tokens, "
        f"and {minutes:,.1f} minutes in the model. That is {scale:,.1f} times a pilot; what is "
        "cached already costs nothing."
    )
