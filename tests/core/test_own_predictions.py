"""A run's own predictions are entered again as they stand, and give the same scores."""

import pandas as pd
import pytest
from support.experiments import ab_tests
from support.inputs import write_cases
from support.people import write_tasks
from support.threads import random_threads, write_threads

import simkit
from simkit.core import outputs
from simkit.errors import InputError


def terms_of(study, folder):
    """A small run's predictors, and its other parameters."""
    if study == "reactions":
        cases = write_cases(folder / "cases", 6)
        return ["dumb", "single_llm"], {"cases": cases, "judge": "embedding", "control_cases": 0}
    if study == "polls":
        return ["uniform", "single_llm"], {"n_cases": 6, "n_dev": 10}
    if study == "experiments":
        return ["chance", "single_llm"], {"cases": ab_tests(6).drop(columns="true")}
    if study == "threads":
        cases = write_threads("real.jsonl", random_threads(6))
        return ["flat", "agents"], {"cases": cases, "metrics": ["structure"], "comments": 5}
    terms = {"cases": write_tasks(), "n_cases": 30, "ablations": ["goals"], "ablation_cases": 4}
    return ["marginal", "world_model", "calibrated_world_model"], terms


def stored(run):
    """Saves the run without its report, which is slow to render."""
    return outputs.save_run(run.manifest, {}, run.lines, folder="first") / "predictions.jsonl"


@pytest.mark.slow
@pytest.mark.parametrize("study", ["reactions", "polls", "experiments", "threads", "people"])
def test_with_no_predictors_or_with_the_same_ones(study, model, tmp_path):
    names, terms = terms_of(study, tmp_path)
    terms |= {"baseline": names[0], "model": model}
    first = simkit.run(study, predictors=names, **terms)
    asked, keys = len(model.backend.requests), ["predictor", "metric"]
    for listed, given in [([], stored(first)), (names, first.predictions)]:
        again = simkit.run(study, predictors=listed, predictions=given, **terms)
        ours, theirs = (r.summary.set_index(keys)["estimate"].sort_index() for r in (again, first))
        pd.testing.assert_series_equal(ours, theirs, atol=1e-6)
        assert again.manifest.get("saw_answers") == first.manifest.get("saw_answers")
    assert "and not run again" in again.verdict
    assert len(model.backend.requests) == asked > 0


def test_new_predictors_run_beside_them_and_a_strangers_name_is_still_taken(model, tmp_path):
    terms = terms_of("reactions", tmp_path)[1] | {"baseline": "dumb", "model": model}
    file = stored(simkit.run("reactions", predictors=["dumb"], **terms))
    again = simkit.run("reactions", predictors=["dumb", "single_llm"], predictions=file, **terms)
    assert again.predictions["predictor"].value_counts().to_dict() == {"dumb": 6, "single_llm": 6}
    vendor = pd.DataFrame({"case": ["case-00"], "predictor": "dumb", "sentiment": "mixed"})
    with pytest.raises(InputError, match="'dumb' is taken"):
        simkit.run("reactions", predictors=["dumb"], predictions=vendor, **terms)


def test_withheld_objections_are_not_scored_as_misses(model, tmp_path):
    names, terms = terms_of("reactions", tmp_path)
    first = simkit.run("reactions", predictors=names, model=model, withhold_real_text=True, **terms)
    again = simkit.run("reactions", predictors=[], predictions=stored(first), **terms)
    assert "objection_f1" in set(first.scores["metric"]) - set(again.scores["metric"])
    assert "its objections were withheld" in again.verdict
