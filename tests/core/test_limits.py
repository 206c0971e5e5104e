"""A run that reaches a limit gives a verdict on its whole cases, and goes on when run again."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from support.inputs import ROOT, write_cases
from support.pipeline import codes
from support.scripted import ScriptedBackend, answer

import simkit
from simkit import progress
from simkit.core import pipeline
from simkit.errors import CapReached, InputError
from simkit.llm import Model, source

POLLS = {"predictors": ["uniform", "base_rate", "single_llm", "mini_swarm"], "agents": 2}
POLLS |= {"n_cases": 50, "n_dev": 20, "reword_cases": 12}


def polls(backend=None, **changes):
    return simkit.run("polls", POLLS, model=Model(backend or ScriptedBackend()), **changes)


def cases(run):
    return set(run.table("cases")["case"])


def assert_same_tables(ours, theirs):
    assert ours.table_names == theirs.table_names
    for name in ours.table_names:
        pd.testing.assert_frame_equal(ours.table(name), theirs.table(name))


class Words(simkit.Study):
    metrics = [simkit.Metric("miss", "lower", lambda guess, truth: abs(guess - truth))]

    def load_cases(self):
        return [simkit.Item(f"w{at}", "a" * (at + 1), at % 7) for at in range(60)]


@simkit.predictor(uses_model=False)
def three(word, context):
    return 3


def asking(word, context):
    return len(context.model.write(word))


@pytest.fixture
def clock(monkeypatch):
    """The meter's time, in a list, which only the test moves."""
    now = [0.0]
    for module in (source, pipeline):
        monkeypatch.setattr(
            module, "time", SimpleNamespace(monotonic=lambda: now[0], process_time=lambda: 50)
        )
    return now


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 8])
def test_a_capped_run_has_a_verdict_and_ends_as_one_that_never_stopped(threads, monkeypatch):
    clean = polls(whole := ScriptedBackend())
    monkeypatch.setenv("SIMKIT_CACHE", "another")
    backend, sizes = ScriptedBackend(concurrency=threads), []
    while "stopped" in codes(run := polls(backend, token_cap=8000)):
        sizes.append(size := len(cases(run)))
        assert f"{size} of the 50 items" in run.verdict and f"{50 - size} left" in run.verdict
        assert 8000 <= sum(run.manifest["tokens"].values()) < 8200
        assert run.failures.empty and run.contrasts.query("primary")["n"].item() == size
        counts = run.predictions.groupby("predictor")["case"].nunique()
        assert set(counts) == {size}
        for name in ("recall", "rewording_scores"):
            assert set(run.table(name)["case"]) == set(clean.table(name)["case"]) & cases(run)
    assert sizes and sizes == sorted(set(sizes))
    assert len(backend.requests) == len(whole.requests)
    assert_same_tables(run, clean)


OTHERS = {
    "experiments": {},
    "people": {"cases": ROOT / "tasks", "tasks": ["anes96"], "n_cases": 40},
    "reactions": {"cases": ROOT / "cases", "judge": "embedding", "reader": "classifier"},
    "threads": {"cases": ROOT / "cases", "metrics": ["structure"]},
}


@pytest.mark.slow
@pytest.mark.parametrize("study", OTHERS)
def test_every_study_can_stop_be_replayed_and_go_on(study, monkeypatch):
    def run(**changes):
        given = {"n_cases": 12, "model": Model(ScriptedBackend())} | OTHERS[study] | changes
        return simkit.run(study, f"params/{study}/quick.yaml", **given)

    clean = run()
    monkeypatch.setenv("SIMKIT_CACHE", "another")
    cap = sum(clean.manifest["tokens"].values()) * 6 // 10
    stopped = run(token_cap=cap)
    assert "stopped" in codes(stopped) and cases(stopped) < cases(clean)
    assert stopped.failures.empty and set(stopped.predictions["case"]) == cases(stopped)
    again = simkit.replay(stopped.export("paper"))
    pd.testing.assert_frame_equal(again.summary, stopped.summary, check_dtype=False)
    assert_same_tables(run(token_cap=2 * cap), clean)


@pytest.mark.parametrize("logprobs", [True, False])
def test_an_llm_judge_that_reaches_the_cap_leaves_whole_cases(logprobs, monkeypatch):
    def objector(post, context):
        context.model.write(post.text, max_tokens=5)
        return simkit.Reaction(sentiment="mixed", objections=[f"{post.title} is dear.", "Ugly."])

    def run(backend, **limit):
        terms = {"predictors": ["dumb", objector], "baseline": "dumb", "primary": None}
        terms |= {"judge": "llm", "reader": "own", "control_cases": 0}
        terms |= {} if logprobs else {"samples": 2}
        return simkit.run("reactions", model=Model(backend), **terms, **limit)

    write_cases(Path("cases"), 12)
    clean, sizes = run(whole := ScriptedBackend()), []
    monkeypatch.setenv("SIMKIT_CACHE", "another")
    backend, cap, calls = ScriptedBackend(), sum(clean.manifest["tokens"].values()) // 3, 0
    while "stopped" in codes(stopped := run(backend, token_cap=cap)):
        sizes.append(size := len(cases(stopped)))
        assert f"{size} of the 12 cases" in stopped.verdict and stopped.failures.empty
        assert set(stopped.scores["case"]) == cases(stopped)
        assert (calls := calls + stopped.manifest["calls"]) == len(backend.requests)
    assert len(sizes) > 1 and sizes == sorted(set(sizes))
    assert_same_tables(run(backend, token_cap=cap), clean)
    assert len(backend.requests) == len(whole.requests)


def test_a_stopped_run_has_checked_every_third_case_and_is_calibrated():
    run = polls(n_cases=200, reword_cases=30, token_cap=14000)
    assert 30 <= (size := len(cases(run))) < 90
    for name in ("recall", "rewording_scores"):
        assert run.table(name)["case"].nunique() == math.ceil(size / 3)
    assert "calibrated_mini_swarm" in set(run.summary["predictor"])


def test_the_cases_follow_from_the_seed_and_not_from_the_file_or_the_scores(monkeypatch):
    def contrary(request):
        reply = answer(request)
        tokens = [token for token, _ in reply.logprobs][::-1]
        return replace(
            reply, logprobs=[(t, p) for t, (_, p) in zip(tokens, reply.logprobs, strict=True)]
        )

    first = polls(token_cap=5000)
    assert cases(polls(ScriptedBackend(contrary, "other"), token_cap=5000)) == cases(first)
    assert cases(polls(ScriptedBackend(digest="third"), token_cap=5000, seed=1)) != cases(first)
    in_file = pd.read_csv(ROOT / "cases/polls/polis.csv").query("split == 'test'")["id"].unique()
    assert cases(first) != set(in_file[: len(cases(first))])


@pytest.mark.parametrize(("minutes", "whole"), [(4, 40), (1, 10), (0.001, 3)])
@pytest.mark.parametrize("uses_model", [True, False])
def test_a_time_limit_holds_for_any_predictor_and_a_short_one_gives_a_pilot(
    clock, minutes, whole, uses_model
):
    @simkit.predictor(uses_model=uses_model)
    def slow(word, context):
        clock[0] += 6
        return len(word)

    lineup = [three, slow] if not uses_model else [lambda word, context: 3, slow]
    run = simkit.run(Words, predictors=lineup, minutes=minutes, model=Model(ScriptedBackend()))
    assert len(cases(run)) == whole and clock[0] == 6 * whole
    assert f"time limit (minutes: {minutes})" in run.verdict
    assert ("pilot" in codes(run)) == (whole < 30)


def test_a_command_keeps_time_for_its_start_and_its_report(clock, monkeypatch):
    def slow(word, context):
        clock[0] += 6
        return len(word)

    monkeypatch.setenv(progress.RELAY, "progress")
    run = simkit.run(Words, predictors=[three, slow], minutes=2.5)
    assert len(cases(run)) == (150 - pipeline.MOST_AROUND) / 6


def test_a_limit_that_is_not_reached_changes_nothing():
    run = polls(minutes=60, token_cap=10**8)
    assert "stopped" not in codes(run)
    assert_same_tables(run, polls())


def test_a_predictor_that_catches_the_cap_gets_no_case_by_it():
    def careless(word, context):
        with suppress(Exception):
            return asking(word, context)
        return -1

    run = simkit.run(
        Words, predictors=[three, careless], model=Model(ScriptedBackend()), token_cap=200
    )
    assert 5 < len(cases(run)) < 60 and run.predictions["prediction"].min() > 0


@pytest.mark.parametrize("idle", [0, 6])
def test_a_predictor_on_a_matched_budget_is_left_its_part(idle):
    @simkit.predictor(budget="tokens")
    def matched(word, context, *, tokens=None):
        return asking(f"{word} in {tokens}", context)

    lineup = [asking, {"use": matched, "match": "asking"}]
    lineup += [{"use": lambda word, context: 3, "name": f"idle{at}"} for at in range(idle)]
    run = simkit.run(Words, predictors=lineup, model=Model(ScriptedBackend()), token_cap=600)
    assert 20 < len(cases(run)) < 40 and len(run.predictions) == (2 + idle) * len(cases(run))


def test_predictions_made_elsewhere_are_cut_to_the_same_cases():
    given = polls().predictions.query("predictor == 'uniform'")
    vendor = pd.DataFrame({"id": given["case"], "agree": 0.7, "disagree": 0.3})
    run = polls(ScriptedBackend(digest="other"), predictions={"vendor": vendor}, token_cap=5000)
    assert set(run.predictions.query("predictor == 'vendor'")["case"]) == cases(run)
    assert len(cases(run)) < 50


def test_a_stopped_run_says_so_when_rescored_or_replayed_and_replaces_no_whole_one(monkeypatch):
    run = polls(token_cap=5000)
    for again in (simkit.rescore(run, margin=0.05), simkit.replay(run.export("paper"))):
        assert "stopped" in codes(again) and cases(again) == cases(run)
    polls(output_dir="out")
    monkeypatch.setenv("SIMKIT_CACHE", "another")
    with pytest.raises(InputError, match="has every case"):
        polls(output_dir="out", token_cap=5000)


def test_a_cap_too_small_for_one_case_says_so():
    with pytest.raises(CapReached, match=r"token_cap of 10, after \d+, before any case was whole"):
        polls(token_cap=10)


def test_many_calls_in_flight_do_not_carry_a_run_far_past_its_cap():
    def slow(request):
        time.sleep(0.02)
        return answer(request)

    model = Model(ScriptedBackend(slow))
    run = simkit.run(Words, predictors=[three, asking], model=model, token_cap=150, concurrency=50)
    assert 150 <= sum(run.manifest["tokens"].values()) < 200


def test_a_sealed_forecast_has_every_case_whatever_the_time():
    questions = pd.DataFrame({"question": [f"Is {n} enough?" for n in range(9) for _ in "ab"]})
    questions["option"] = ["yes", "no"] * 9
    terms = {"predictors": ["single_llm"], "model": Model(ScriptedBackend()), "minutes": 1e-9}
    simkit.seal("polls", "sealed.yaml", cases=questions, **terms)
    assert len(terms["model"].backend.requests) == 9


@pytest.mark.parametrize("minutes", [0, -1, "soon"])
def test_a_bad_time_is_refused(minutes):
    with pytest.raises(InputError, match="minutes"):
        polls(minutes=minutes)
