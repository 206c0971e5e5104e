"""The predictors, and the terms on which they meet."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from support.people import survey, write_tasks
from support.pipeline import codes, measured, planned, predicted

from benchmarks import people_power
from simkit import predictor
from simkit.core.analysis import compare
from simkit.errors import InputError
from simkit.llm import Reply
from simkit.stats.calibration import fit_correction
from simkit.studies.people.predictors import BUILT_IN
from simkit.studies.people.predictors.personas import thinking_spent
from simkit.studies.people.study import BY_PERSON

PARTS = ["beliefs", "emotions", "goals", "update"]


def run(model, table=None, changes=None, **parameters):
    write_tasks(table, **(changes or {}))
    study = planned("people", {"cases": "mine", "tasks": ["buy"]} | parameters, model)
    trials = predicted(study)
    return study, {(trial.predictor, trial.case): trial for trial in trials}


def prompts(trial):
    return [call.prompt for call in trial.calls]


def test_a_persons_answer_reaches_no_prompt_or_fit_used_for_them_or_their_street(model):
    names = [*BUILT_IN, "calibrated", "calibrated_regression"]
    table, changes = survey(30), {"cluster": "street"}
    study, before = run(model, table, changes, predictors=names, ablations=PARTS)
    table.loc[:2, ["bought", "bought_again"]] = 1 - table.loc[:2, ["bought", "bought_again"]]
    after = run(model, table, changes, predictors=names, ablations=PARTS)[1]
    assert not any(trial.error for trial in before.values())
    assert all(prompts(before[key]) == prompts(after[key]) for key in before)
    moved = {key for key in before if before[key].prediction != after[key].prediction}
    assert not {case for _, case in moved} & {"buy/r0", "buy/r1", "buy/r2"}
    # Exactly those that the report marks learn from other people.
    assert {name for name, _ in moved} == study.informed


def test_under_a_cap_the_ablations_run_with_their_people(model):
    terms = {"predictors": ["roleplay", "world_model"], "ablations": PARTS, "ablation_cases": 20}
    _, stopped = run(model, survey(40), token_cap=15000, **terms)
    _, whole = run(model, survey(40), token_cap=10**7, **terms)
    people = {case for _, case in stopped}
    assert 3 < len(people) < 40 and not any(trial.error for trial in stopped.values())
    assert stopped.keys() == {(name, case) for name, case in whole if case in people}


def test_every_contestant_sees_the_same_profile_and_only_the_marked_get_answers(model):
    @predictor(uses_model=False)
    def nosy(question, context):
        context.notes["examples"] = len(context.examples)
        return {"yes": 0.5, "no": 0.5}

    study, trials = run(model, predictors=[*BUILT_IN, nosy], n_cases=4)
    for case, person in study.cases.items():
        profile = person.question.profile_text
        for name in ("roleplay", "roleplay_reasoned", "world_model"):
            assert profile in prompts(trials[name, case])[0]
            assert person.question.situation in prompts(trials[name, case])[-1]
        assert "Income" not in "".join(prompts(trials["no_persona", case]))
        assert trials["nosy", case].notes == {"examples": 0}


def test_the_world_model_decides_from_its_state_and_each_part_can_be_taken_out(model):
    script = model.backend.script

    def minded(request):
        if not request.schema:
            return script(request)
        n, feeling = (2, "angry") if "kettle" in request.prompt else (1, "calm")
        return Reply(f'{{"beliefs": "B{n}", "emotions": "{feeling}", "goals": "G{n}"}}')

    model.backend.script = minded
    study, trials = run(model, predictors=["roleplay", "world_model"], n_cases=1, ablations=PARTS)
    (case,) = study.cases
    whole = trials["world_model", case]
    assert whole.notes["inferred"] == {"beliefs": "B1", "emotions": "calm", "goals": "G1"}
    assert "B1" in prompts(whole)[1] and "Income" not in "".join(prompts(whole)[1:])
    for name, expected in {
        "world_model": "B2 angry G2",
        "without_beliefs": "angry G2",
        "without_emotions": "B2 G2",
        "without_goals": "B2 angry",
        "without_update": "B1 calm G1",
    }.items():
        last = prompts(trials[name, case])[-1]
        assert re.findall(r"[BG]\d|calm|angry", last) == expected.split()
    assert sum(bool(request.schema) for request in model.backend.requests) == 2


@pytest.mark.parametrize(("longest", "matched"), [(1000, True), (12, True), (2, False)])
def test_reasoned_roleplay_gets_the_world_models_tokens_or_the_report_says_not(
    model, longest, matched
):
    script = model.backend.script

    def talker(request):
        if request.schema or request.logprobs:
            return script(request)
        return Reply("Hmm.", output_tokens=min(request.max_tokens, longest))

    model.backend.script = talker
    names = ["roleplay_reasoned", "roleplay", "world_model"]
    study, trials = run(model, predictors=names, n_cases=5)
    for case in study.cases:
        ours, bar = (thinking_spent(trials[name, case].calls) for name in names[::2])
        assert (0.9 * bar <= ours <= bar) == matched
    assert ("unmatched_thinking" in codes(measured(study))) != matched


def test_the_baselines_agree_with_counting_and_with_scikit_learn():
    table = survey(200)
    names = {"predictors": ["marginal", "regression"], "baseline": "marginal"}
    study, trials = run(None, table, {"profile": ["age", "town"]}, **names)
    held = np.array(
        [BY_PERSON.fold(study.study, study.cases[f"buy/{name}"]) == 0 for name in table["id"]]
    )
    age = (table["age"] - table["age"][~held].mean()) / (2 * table["age"][~held].std(ddof=0))
    levels = [table[column] == v for column in ("town", "offer") for v in table[column].unique()]
    design = np.column_stack([age, *levels])
    fit = LogisticRegression(C=0.25).fit(design[~held], table["bought"][~held])

    def ours(name):
        return [trials[name, f"buy/{i}"].prediction.probabilities["yes"] for i in table["id"][held]]

    assert ours("regression") == pytest.approx(fit.predict_proba(design[held])[:, 1], abs=0.005)
    assert ours("marginal") == pytest.approx([table["bought"][~held].mean()] * 40, abs=0.002)


def test_calibration_undoes_a_known_distortion_and_never_inverts():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 3))
    answers = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    overconfident = softmax(1.5 * logits + [1, 0, -0.5], axis=1)
    corrected = fit_correction(overconfident, answers)(overconfident)
    assert np.abs(corrected - softmax(logits, axis=1)).mean() < 0.015
    backwards = softmax(-logits, axis=1)
    assert fit_correction(backwards, answers)(backwards).std(axis=0).max() < 1e-6


def test_a_file_and_a_faulty_predictor_fail_their_trials_and_get_no_default():
    @predictor(uses_model=False)
    def careless(question, context):
        return {"yes": 0.9, "no": 0.9}

    Path("acme.csv").write_text("person,yes,no\n" + "".join(f"r{i},0.9,0.1\n" for i in range(50)))
    names = ["marginal", careless, "acme.csv", "calibrated_acme"]
    study, trials = run(None, predictors=names, baseline="marginal")
    costs = (scored := measured(study)).table("costs").set_index("predictor")
    assert costs["failed"].tolist() == [0, 60, 10, 10]
    assert costs["seconds"].isna().tolist() == [False, False, True, True]
    assert "sum to 1.8" in trials["careless", "buy/r0"].error
    assert trials["acme", "buy/r55"].prediction is None
    contrasts = compare(scored, "marginal")
    brier = contrasts[contrasts["metric"] == "brier"]
    assert brier["n"].tolist() == [0, 50, 50]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"tasks": ["bye"]}, "tasks: mine has no task 'bye'"),
        ({"tasks": []}, "tasks: empty"),
        ({"predictors": ["roleplay", "calibrated_world_model"]}, "which is not listed"),
        ({"predictors": ["roleplay", "absent.csv"]}, "absent.csv: no such file"),
        ({"predictors": ["roleplay", "world_modle"]}, "Did you mean 'world_model'"),
        ({"primary": "world_model:breir"}, "Did you mean 'brier'"),
        ({"primary": "world_model:distance"}, "'distance' cannot lead"),
        ({"margin": {"f1": 0.1}}, "margin: unknown metric"),
        ({"ablations": ["dreams"]}, "ablations.1: found 'dreams'"),
    ],
)
def test_bad_parameters_are_refused_before_any_work(parameters, message):
    write_tasks()
    with pytest.raises(InputError, match=message):
        planned("people", {"cases": "mine"} | parameters)


def test_the_published_table_takes_no_model(data):
    with pytest.raises(InputError, match="no question wording"):
        planned("people", {"cases": "published"})


@pytest.mark.slow
def test_a_planted_advantage_is_found_at_the_power_predicted():
    large = people_power.run_study(people_power.blunt, 1000, np.random.default_rng(0))
    measured = people_power.power(0.6, 80, people_power.lead(large, "blunt"))
    assert measured["found"] == pytest.approx(measured["predicted"], abs=0.15)


@pytest.mark.slow
def test_between_equals_a_winner_is_named_at_most_seven_times_in_a_hundred():
    assert people_power.false_winners(people=30, studies=200) <= 0.07
