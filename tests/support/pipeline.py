"""The steps of a run, one at a time."""

from simkit.core import pipeline
from simkit.core.pipeline import measure as measured
from simkit.core.plan import Plan, study_for
from simkit.studies.catalogue import STUDIES

__all__ = ["codes", "measured", "planned", "predicted"]


def planned(study, fields, model=None):
    """The plan of a built-in study, with no model open."""
    kind = STUDIES[study]
    return Plan(study_for(kind, kind.Params.parse(fields, "params")), model)


def predicted(plan):
    with pipeline.ready(plan):
        return pipeline.predict(plan)


def codes(run):
    """Those of a run's checks, or of its measurements'."""
    checks = run.checks
    return {check.code for check in checks} if isinstance(checks, list) else set(checks["code"])
