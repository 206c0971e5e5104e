"""Scoring a run's stored predictions again, and saying what has changed since its first plan."""

import re
from collections.abc import Collection, Iterator, Mapping
from importlib import metadata
from typing import Any

from simkit.core import earlier, history, pipeline
from simkit.core.checks import notes
from simkit.core.forecasts import UNSEALED, is_forecast
from simkit.core.manifests import located
from simkit.core.outputs import IN_MEMORY, parameters_of
from simkit.core.params import StudyParams, read_params
from simkit.core.pipeline import R
from simkit.core.plan import Plan, study_for
from simkit.core.run import Results
from simkit.core.study import Study
from simkit.errors import InputError
from simkit.io.records import field_name
from simkit.privacy import PSEUDONYM, redacted

# These reach only the analysis.
OF_ANALYSIS = {"baseline", "primary", "margin", "output_dir"}
# In the `repr` of a stored parameter: a table, or an outside file or folder.
_NOT_SAVED = f"{IN_MEMORY}|'{PSEUDONYM}/|^'{PSEUDONYM}'$"
ADJUSTED = " So no contrast counts as primary, and all share one correction."


def rescore(
    stored: R,
    kind: type[Study],
    parameters: Mapping[str, Any],
    source: Any = None,
    replay: bool = False,
) -> R:
    """A new run of the stored one's predictions, on its parameters with those changes.

    Its stored measurements are analysed again. They are taken anew only where the cases are at
    hand and something that they rest on may have changed, which a `replay` never asks.
    """
    parameters = {field_name(name): value for name, value in parameters.items()}
    given = _stored_parameters(stored, kind, parameters)
    params = read_params(kind, given, parameters)
    asked = {k: v for k, v in redacted(parameters_of(params)).items() if k in parameters}
    if isinstance(params, StudyParams):
        _refuse_unusable(asked, params, stored)
    replanned = history.replanned(stored.manifest, asked)
    suffice = "measurements" in stored.manifest and parameters.keys() <= OF_ANALYSIS
    study, plan = kind.variants.get(str(given.get("cases")), kind)(params), None
    try:
        if not (replay and suffice):
            _require_inputs(given, [*parameters, *(given if source else ())])
            study = study_for(kind, params, source=source)
            plan = Plan(study, stored=stored)
    except InputError:
        if not suffice:
            raise
    changes = list(_changes(stored, replanned, None if source else plan))
    if plan and not (suffice and _is_unchanged(stored, plan)):
        scored = pipeline.measure(plan)
    else:
        scored = pipeline.stored_measurements(study, stored)
    # Without predictors, the inputs are the predictions, so other ones undo the plan too.
    other_inputs = plan and not plan.predicts and not source and _changed_inputs(stored, plan)
    if history.voids(replanned) or other_inputs:
        scored.primary = None
    said = stored.manifest.get("history", {}).get("changes", [])
    changes = said if replay else redacted(changes)
    first = history.first_of(stored.manifest)
    scored.facts["history"] = {"first": first, "replanned": replanned, "changes": changes}
    scored.facts["inputs"] = stored.manifest.get("inputs", {}) | scored.facts.get("inputs", {})
    kept = [check for check in scored.checks if check.code != "changed"]
    scored.checks = [*notes("changed", changes, "caution"), *kept]
    return pipeline.finish(study, scored, type(stored))


def _stored_parameters(stored: Results, kind: type[Study], new: Collection[str]) -> dict[str, Any]:
    """A run's own, with any table that it still holds, and nothing to read trials from."""
    given = earlier.stored_params(kind.name, located(stored.manifest)) | {"output_dir": None}
    primary = given.get("primary")
    if primary and tuple(primary) == kind.Params.model_fields["primary"].default:
        del given["primary"]  # the study's own is dropped where it does not apply
    if "predictions" in given:
        given["predictions"] = []
        given["predictors"] = given["predictors"] or list(stored.costs["predictor"])
    for name in _not_saved(given, new) if stored.study else ():
        given[name] = getattr(stored.study.params, name)
    return given


def _not_saved(given: Mapping[str, Any], passed: Collection[str]) -> dict[str, str]:
    """The stored parameters that only stand for their values, and what each was."""
    names = given.keys() - {"predictors", "baseline", *passed}
    plain = {
        name: repr(given[name]) for name in names if isinstance(given[name], str | list | dict)
    }
    lost = {name: re.search(_NOT_SAVED, text) for name, text in plain.items()}
    outside = "a path outside the workspace"
    return {n: IN_MEMORY if was[0] == IN_MEMORY else outside for n, was in lost.items() if was}


def _require_inputs(given: Mapping[str, Any], passed: Collection[str]) -> None:
    for name, was in _not_saved(given, passed).items():
        raise InputError(f"{name}: it was {was}, which is not saved. Pass it again.")


def _refuse_unusable(asked: Mapping[str, Any], params: StudyParams, stored: Results) -> None:
    """Refuses a new value for a parameter that could not reach the stored predictions' scores."""
    before = earlier.stored_params(stored.notebook, stored.manifest["parameters"])
    before["predictions"] = []
    fixed = params.of_trials | {*params.study.shared_options, "predictions"}
    fixed |= params.of_text if stored.lacks_text else set()
    # What was learned from may have moved, but cannot be added. What was withheld is gone.
    fixed |= {name for name in ("dev_cases", "train") if not before.get(name)}
    fixed |= {"withhold_real_text"} if before.get("withhold_real_text") else set()
    fixed |= asked.keys() - UNSEALED if is_forecast(params.cases) else set()
    if changed := [name for name in asked if name in fixed and asked[name] != before.get(name)]:
        raise InputError(
            f"{', '.join(changed)}: rescoring cannot change this, since the predictions are made. "
            "Use `simkit.run`, which takes this run's predictions.jsonl among its `predictions`."
        )


def _is_unchanged(stored: Results, plan: Plan) -> bool:
    """Whether measuring again would give the same. A user's own metrics may have been edited."""
    then = stored.manifest
    inputs = {k: v for k, v in then.get("inputs", {}).items() if not k.startswith("predict")}
    return (
        type(plan.study).__module__.startswith("simkit.")
        and then["packages"]["simkit"] == metadata.version("simkit")
        and redacted(plan.digests) == then["cases"]
        and {k: v for k, v in plan.inputs.items() if not k.startswith("predict")} == inputs
    )


def _changed_inputs(stored: Results, plan: Plan) -> list[str]:
    """The inputs, of the plan or else of the stored run, that are not as they first were."""
    read = {name: value for name, value in plan.params if name not in ("predictions", "predictors")}
    now = history.input_digests(located(stored.manifest) | read)
    return history.differing(history.first_of(stored.manifest)["inputs"], now)


def only_reviewed(case: Any, digest: str) -> bool:
    """Whether the case, since it had that digest, has only had its labels confirmed."""
    return hasattr(case, "versions") and case.versions.get(digest) == case.truth


def _changes(stored: Results, replanned: Mapping[str, Any], plan: Plan | None) -> Iterator[str]:
    """How the plan, and any inputs that are at hand, differ from the first run's."""
    first = history.first_of(stored.manifest)
    if replanned:
        parts = (f"{k} from {first['parameters'].get(k)} to {v}" for k, v in replanned.items())
        yield (
            f"The plan was changed after the results of {first['finished'][:10]} were known: "
            f"{'; '.join(parts)}.{ADJUSTED if history.voids(replanned) else ''}"
        )
    if not plan:
        return
    if inputs := _changed_inputs(stored, plan):
        yield f"These inputs have changed since the first run: {', '.join(inputs)}."
    cases = history.differing(first["cases"], plan.digests)
    if cases := [n for n in cases if not only_reviewed(plan.cases.get(n), first["cases"][n])]:
        yield f"{len(cases)} of the {len(first['cases'])} cases have changed, such as {cases[0]}."
    if (added := len(plan.known) - len(plan.cases)) and not plan.params.n_cases:
        yield f"{added} further {plan.study.unit} have no stored predictions, and are left out."
