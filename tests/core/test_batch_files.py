"""Studies and surveys through batch files, which a loopback service answers line by line."""

import gzip
import json
import random
import re
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from support.batches import answer_files, rows_of, through_batches, without_seconds
from support.hosted import Reasoning, refusal
from support.inputs import case_fields, write_yaml
from support.pipeline import codes

import simkit
from simkit.commands.cli import main
from simkit.core import batch_files
from simkit.errors import AwaitingBatch, InputError

TERMS = {"predictors": ["uniform", "single_llm", "mini_swarm"], "agents": 2, "model": "openai/tiny"}
TERMS |= {"n_cases": 12, "n_dev": 10, "reword_cases": 3}
QUESTIONS = [
    {"id": "buy", "type": "choice", "text": "Tea at $4?", "options": ["yes", "no"]},
    {"id": "why", "type": "text", "text": "Why?"},
]
PEOPLE = pd.DataFrame({"job": ["nurse", "farmer", "pilot", "baker"]})
REQUESTS, RESULTS = Path("batch/requests-1.jsonl"), Path("batch/results-1.jsonl")


def polls(**changes):
    return simkit.run("polls", TERMS, **changes)


def survey(questions=QUESTIONS[:1], **changes):
    return simkit.survey(questions, PEOPLE, **{"model": "openai/tiny", "batch": "batch"} | changes)


def awaited(work=survey):
    with pytest.raises(AwaitingBatch) as raised:
        work()
    return str(raised.value)


def write(file, rows):
    Path(file).write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def service(server, monkeypatch):
    """Answers a body. No address is set, as on a cluster with no open port."""
    monkeypatch.delenv("OPENAI_BASE_URL")
    return lambda body: server.chat("/v1/chat/completions", body)


@pytest.fixture
def results(service):
    """The survey's four answers, which are in `RESULTS`."""
    awaited()
    answer_files("batch", service)
    return rows_of(RESULTS)


def test_a_poll_study_takes_one_round_and_gives_the_tables_of_a_direct_run(server, monkeypatch):
    direct, sent = polls(), sorted(map(json.dumps, server.bodies))
    monkeypatch.setenv("SIMKIT_CACHE", "another")
    run, rounds = through_batches(polls, lambda body: server.chat("/v1/chat/completions", body))
    rows = rows_of(REQUESTS)
    assert rounds == 1 and sorted(json.dumps(row["body"]) for row in rows) == sent
    assert {(*row, row["method"], row["url"]) for row in rows} == {
        ("custom_id", "method", "url", "body", "POST", "/v1/chat/completions")
    }
    ids = {row["custom_id"] for row in rows}
    assert len(ids) == len(rows) and all(re.fullmatch(r"[\w-]{1,64}", each) for each in ids)
    assert without_seconds(run) == without_seconds(direct)
    server.bodies.clear()
    assert without_seconds(polls()) == without_seconds(direct) and not server.bodies


def test_an_llm_judge_takes_one_round_and_the_permutation_control_another(server, monkeypatch):
    def objector(post, context):
        return simkit.Reaction(sentiment="mixed", objections=[f"{post.title} is dear.", "Ugly."])

    def reactions(**changes):
        terms = {"predictors": [objector], "baseline": "objector", "primary": None}
        terms |= {"judge": "llm", "reader": "own", "control_cases": 0, "model": "openai/tiny"}
        return simkit.run("reactions", **terms, **changes)

    for at in range(6):
        fields = case_fields(at)
        fields["reaction"]["objections"] = [f"Part {at} breaks.", f"It needs {at} hands."]
        write_yaml(Path(f"cases/{at}.yaml"), fields)
    direct = reactions()
    monkeypatch.setenv("SIMKIT_CACHE", "another")
    run, rounds = through_batches(reactions, lambda body: server.chat("/v1/chat/completions", body))
    assert rounds == 2 and without_seconds(run) == without_seconds(direct)


def test_a_survey_takes_a_round_for_each_question_and_needs_no_address(
    service, server, monkeypatch
):
    answers, rounds = through_batches(lambda batch: survey(QUESTIONS), service)
    assert rounds == 2 and answers.equals(survey(QUESTIONS, batch=None, offline=True))
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    assert answers.equals(survey(QUESTIONS, batch=None))


def test_requests_that_are_out_are_not_written_twice(service):
    assert awaited() == awaited() and "for 4 requests" in awaited()
    assert list(Path("batch").iterdir()) == [REQUESTS]


def test_a_mixed_up_file_is_matched_by_id_and_counted(results, service, monkeypatch):
    clean = survey()
    monkeypatch.setenv("SIMKIT_CACHE", "another")
    good, other, failed, cut = results
    other["response"]["body"]["model"] = "tiny-mini"
    good["response"]["body"]["model"] = "tiny-2026-01-01"
    failed |= {"response": None, "error": {"code": "batch_expired", "message": "Too late."}}
    write(RESULTS, [failed, good | {"custom_id": "request-1"}, good, other, good, [], {}])
    RESULTS.write_text(RESULTS.read_text() + json.dumps(cut)[:50])
    said = awaited()
    counts = "1 failed, 1 not asked for, 1 answered, 1 from another model (tiny-mini), 1 repeated"
    assert f"{counts}, 3 unreadable" in said and "Too late." in said and "for 3 requests" in said
    again = {row["custom_id"] for row in rows_of("batch/requests-2.jsonl")}
    assert again == {row["custom_id"] for row in (other, failed, cut)}
    answer_files("batch", service)
    assert survey().equals(clean)


def test_errors_lose_nothing_that_is_cached(results):
    clean = survey()
    write(RESULTS, [row | {"response": {"status_code": 500, "body": None}} for row in results])
    assert survey().equals(clean)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gzip"])
def test_a_file_reads_alike_however_it_was_saved(results, encoding, monkeypatch):
    clean = survey()
    monkeypatch.setenv("SIMKIT_CACHE", "another")
    random.Random(0).shuffle(results)
    text = "\r\n\r\n".join(map(json.dumps, results))
    RESULTS.unlink()
    if encoding == "gzip":
        Path(f"{RESULTS}.gz").write_bytes(gzip.compress(text.encode()))
    else:
        RESULTS.write_bytes(text.encode(encoding))
    assert survey().equals(clean)


@pytest.mark.filterwarnings("ignore:1 of 4 answers")
def test_a_request_that_always_fails_is_given_up(service):
    def strict(body):
        return refusal("The prompt is too long.") if "pilot" in str(body) else service(body)

    answers, rounds = through_batches(lambda batch: survey(), strict)
    assert rounds == batch_files.MOST_ERRORS and list(answers["buy"].isna()) == [0, 0, 1, 0]


def test_options_that_the_service_refuses_are_left_out_of_the_next_round():
    service = Reasoning()
    answers, rounds = through_batches(
        lambda batch: survey(QUESTIONS[1:]), lambda b: service.refuse(b) or service.completion(b)
    )
    service.stop()
    body = rows_of(f"batch/requests-{rounds}.jsonl")[0]["body"]
    assert answers["why"].notna().all() and "max_completion_tokens" in body


def test_files_keep_to_the_limits_and_to_one_model(service, monkeypatch):
    monkeypatch.setattr(batch_files, "MOST_REQUESTS", 10)
    awaited(lambda: polls(model=["openai/a", "openai/b"], samples=4, batch="batch"))
    files = [rows_of(file) for file in Path("batch").iterdir()]
    assert max(map(len, files)) == 10
    assert {tuple({row["body"]["model"] for row in rows}) for rows in files} == {("a",), ("b",)}


def test_a_cap_holds_over_all_the_rounds(service):
    run, _ = through_batches(lambda batch: polls(batch=batch, token_cap=1500), service)
    rows = [row for file in Path("batch").glob("results*") for row in rows_of(file)]
    billed = sum(sum(row["response"]["body"]["usage"].values()) for row in rows)
    assert "stopped" in codes(run) and 1500 <= billed < 1600


def test_a_predictor_that_hides_the_wait_gives_no_verdict(service):
    def careless(question, context):
        with suppress(Exception):
            return context.model.choose(question.text, question.options)
        return {"agree": 0.6, "disagree": 0.4}

    terms = {"predictors": ["uniform", careless], "baseline": "uniform", "batch": "batch"}
    assert "Another round is needed" in awaited(lambda: polls(**terms))


def test_contact_details_stay_out_of_the_requests(service):
    awaited(lambda: survey([{"id": "q", "type": "text", "text": "Write to ann@example.org."}]))
    assert "ann@" not in REQUESTS.read_text() and "redacted-" in REQUESTS.read_text()


def test_bad_input_names_the_fix(model, capsys):
    with pytest.raises(InputError, match="needs a model named openai/NAME"):
        survey(model="ollama/tiny")
    with pytest.raises(InputError, match="Give its name"):
        survey(model=model)
    Path("batch").write_text("")
    with pytest.raises(InputError, match="cannot be written"):
        survey()
    PEOPLE.to_csv("people.csv", index=False)
    Path("q.yaml").write_text(json.dumps({"questions": QUESTIONS}))
    command = ["survey", "q.yaml", "people.csv", "--model", "openai/tiny", "-p", "batch", "files"]
    assert main(command) == 1 and "files/requests-1.jsonl" in capsys.readouterr().err
    write("files/requests-1.jsonl", [{"custom_id": "a"}])
    assert main(command) == 1 and "line 1: not a request" in capsys.readouterr().err
