"""The one way from cases to a verdict: predict, measure, analyse and word."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib import metadata
from typing import Any, TypeVar

import pandas as pd

from simkit.core import analysis, checks, folders, forecasts, limits, outputs, verdict
from simkit.core.costs import cost_table, model_checks, model_facts, with_dollars
from simkit.core.plan import Plan
from simkit.core.run import CALLS, PREDICTIONS, Results
from simkit.core.scoring import Scored
from simkit.core.study import Study
from simkit.core.trials import Trial, require_results
from simkit.errors import InputError
from simkit.progress import RELAY
from simkit.settings import resolve

R = TypeVar("R", bound=Results)
# What a stored run's manifest says of how its predictions were made.
OF_PREDICTING = ("models", "dropped", "served", "personas", "private_columns", "dev_cases")
# A command's own work takes about this many times as long as its kernel's start, on any machine.
AROUND, MOST_AROUND = 3, 90
OF_METRICS = ("bounds", "margin", "description")


@contextmanager
def ready(plan: Plan) -> Iterator[None]:
    """Opens the models and whatever scores, and closes them afterwards."""
    if plan.params.output_dir and not plan.study.sealing:
        folders.check_free(resolve(plan.params.output_dir), plan.study.name)
    if not plan.predicts:
        yield
        return
    # Under `simkit run`, starting the command and writing its report are part of the time.
    around = min(AROUND * time.process_time(), MOST_AROUND) if os.environ.get(RELAY) else 0
    with plan.models:
        plan.models.get_ready(() if plan.stored else plan.predictors)
        plan.models.meter.started = time.monotonic() - around  # a first download does not count
        for step in plan.study.steps:
            step.get_ready(plan)
        yield


def predict(plan: Plan) -> list[Trial]:
    """Every predictor on every case, once for each seed, with the predictions made elsewhere."""
    if plan.stored:
        trials = plan.stored.trials(plan.study.Stored, plan.study)
    elif plan.forecast:
        trials = plan.entered
    else:
        # Cases whose prompts open alike run together, while a back end holds that opening.
        cases = sorted(
            (plan.cases | plan.lessons).items(), key=lambda c: getattr(c[1], "prefix", "")
        )
        jobs = plan.runner.jobs(plan.predictors, {name: c.as_stimulus() for name, c in cases})
        jobs = [j for j in jobs if j.case in plan.cases or j.predictor.name in plan.learners]
        if limits.is_limited(plan):
            jobs = limits.run_ahead(plan, jobs)
        trials = plan.runner.trials(jobs) + plan.entered
        for step in plan.study.steps:
            trials = step.predict(plan, trials)
    require_results(trials, plan.baseline)
    return trials


def seal(plan: Plan) -> forecasts.Sealed:
    """Every predictor's forecast of every case, with the plan for scoring them."""
    if plan.forecast:
        raise InputError(f"cases: {plan.params.cases} is already sealed. Use `simkit run`.")
    with ready(plan):
        trials = predict(plan)
    terms = plan.params, plan.model_info, plan.cases, _digests(plan.examples)
    return plan.study.Forecast.of(*terms, outputs.trial_records(trials))


def measure(plan: Plan) -> Scored:
    """Predicts and scores. Only here does anything see both a prediction and the truth."""
    study, start = plan.study, time.monotonic()
    with ready(plan):
        scored = study.measure(predict(plan) if plan.predicts else [], plan)
        require_results(scored.trials, plan.baseline)
        scored.params, scored.baseline, scored.primary = plan.params, plan.baseline, plan.primary
        scored.metrics = scored.metrics or plan.metrics
        scored.facts = {"cases": plan.digests, "controls": list(study.controls)} | scored.facts
        if plan.predicts:
            _add_trials(plan, scored)
        for step in study.steps:
            step.measure(plan, scored)
    if plan.predicts:
        _add_records(plan, scored)
    scored.checks[:0] = plan.checks
    scored.facts |= {"inputs": plan.inputs, "seconds": round(time.monotonic() - start, 1)}
    return scored


def _digests(examples: Sequence[Any]) -> dict[str, str]:
    return {case.id: case.digest for case in examples if hasattr(case, "digest")}


def _add_trials(plan: Plan, scored: Scored) -> None:
    """The tables and facts that every study has: its cases, chance, costs and models."""
    study, trials, stored = plan.study, scored.trials, plan.stored
    guesses = {name: study.guess(case) for name, case in plan.cases.items()}
    if guessed := [Trial(n, analysis.CHANCE, 0, g) for n, g in guesses.items() if g is not None]:
        scored.tables["guesses"] = study.measure(guessed, plan).scores
    clusters = [(name, getattr(case, "cluster", "") or name) for name, case in plan.cases.items()]
    scored.tables.setdefault("cases", pd.DataFrame(clusters, columns=["case", "cluster"]))
    names = dict.fromkeys(trial.predictor for trial in trials)
    facts: dict[str, Any] = {
        "model": asdict(plan.model_info),
        "dev_cases": plan.forecast.sealed.dev_cases if plan.forecast else _digests(plan.examples),
        "sealed": bool(plan.forecast),
        "saw_answers": sorted(plan.informed),
        "glossary": {"predictors": plan.terms([*plan.names, *names])},
    }
    if stored:
        scored.tables["costs"] = stored.costs.copy()
        facts |= {name: stored.manifest[name] for name in OF_PREDICTING if name in stored.manifest}
    else:
        scored.tables["costs"] = with_dollars(
            cost_table(trials), plan.models, plan.predictors, trials
        )
        facts |= model_facts(plan.models, plan.predictors)
    if plan.stopped:
        facts["stopped"] = plan.stopped
        plan.note("stopped", plan.stopped, level="caution")
    scored.facts = facts | scored.facts
    scored.checks += model_checks(facts, trials)
    plan.note("caveat", *filter(None, (each.declared("caveat") for each in plan.predictors)))
    outside = list(dict.fromkeys(trial.predictor for trial in trials if trial.elsewhere))
    if outside and not plan.forecast:
        unknown = "simkit cannot tell what they cost, nor whether their makers had seen the truth."
        text = f"{', '.join(outside)}: made elsewhere. {unknown}"
        scored.checks.append(checks.Check("made_elsewhere", "note", text, outside))


def _add_records(plan: Plan, scored: Scored) -> None:
    """The trials as they are saved, and what they and the steps spent and lost."""
    saved = plan.study.redact(scored.trials, plan)
    scored.records[PREDICTIONS] = outputs.trial_records(saved)
    if calls := outputs.call_records(saved):
        scored.records[CALLS] = calls
    failed = [trial for trial in (*scored.trials, *plan.failures) if trial.error]
    # A cause may quote text that the study withholds, so it is taken as it would be saved.
    causes = list(
        checks.commonest_causes(plan.study.redact([t for t in failed if not t.reworked], plan))
    )
    scored.checks += causes
    unused = plan.runner.ahead.values()
    made = [
        call for trial in (*scored.trials, *unused) if not trial.reworked for call in trial.calls
    ]
    scored.facts |= {"trials": len(scored.trials), "failures": len(failed)}
    scored.facts |= {"causes": [check.text for check in causes]} if failed else {}
    scored.facts |= outputs.spending([*made, *plan.models.calls, *plan.calls])


def finish(study: Study, scored: Scored, kind: type[R]) -> R:
    """Analyses the measurements and words the verdict. It saves nothing."""
    found = analysis.closed(study.analyse(scored), study.unit)
    methods = verdict.methods_paragraph(study, found, metadata.version("simkit"))
    methods = " ".join([methods, *scored.facts.get("history", {}).get("changes", ())])
    facts = scored.facts | verdict.worded(study, found) | {"methods": methods}
    facts |= {check.code: check.text for check in found.checks if check.code == "lost"}
    if scored.source is None and not scored.facts.get("incomplete"):
        facts["measurements"] = _listed(study, scored)
    manifest = outputs.manifest_of(study.name, study.params, **facts)
    return kind(None, manifest, type(study), found.tables, scored.records, study, scored)


def _listed(study: Study, scored: Scored) -> dict[str, Any]:
    """What `stored_measurements` needs to find them again among a run's files and manifest."""
    usual = {metric.name: metric for metric in study.metrics}
    changes = {
        m.name: {k: getattr(m, k) for k in OF_METRICS if getattr(m, k) != getattr(usual[m.name], k)}
        for m in scored.metrics
    }
    return {
        "tables": [name for name, table in scored.tables.items() if len(table.columns)],
        "facts": list(scored.facts),
        "metrics": changes,
        "checks": [vars(check) for check in scored.checks],
    }


def stored_measurements(study: Study, run: Results) -> Scored:
    """A run's own, to be analysed on the study's parameters. No model and no case is needed."""
    listed, params = run.manifest["measurements"], study.params
    changes: dict[str, Any] = {
        name: {k: tuple(v) if isinstance(v, list) else v for k, v in changed.items()}
        for name, changed in listed["metrics"].items()
    }
    scored = Scored(
        run.trials(study.Stored) if "trials" in run.manifest else [],
        # A bundle leaves out the tables that were made for vendors.
        {name: run.table(name).copy() for name in listed["tables"] if name in run.table_names},
        {name: run.records(name) for name in run.record_names},
        [checks.Check(**check) for check in listed["checks"]],
        {name: run.manifest[name] for name in listed["facts"]},
        [replace(m, **changes[m.name]) for m in study.metrics if m.name in changes],
        params,
        params.baseline,
    )
    scored.facts |= outputs.spending([call for trial in scored.trials for call in trial.calls])
    names = list(dict.fromkeys(trial.predictor for trial in scored.trials))
    scored.primary = params.check_plan(names, scored.metrics, scored.checks)
    return scored
