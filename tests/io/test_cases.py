import csv
import datetime as dt
import gzip
import json
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.inputs import ROOT, case_fields, write_cases, write_yaml

from simkit.errors import InputError
from simkit.io.case_records import Stances
from simkit.io.cases import load_cases
from simkit.io.records import parse_date
from simkit.studies.reactions.data.predictions import Reaction


def test_only_a_stimulus_and_one_truth_are_required(tmp_path):
    write_yaml(tmp_path / "launch.yaml", {"stimulus": "We ship.", "reaction": {"magnitude": 3}})
    (case,) = load_cases(tmp_path)
    assert (case.id, case.reaction.magnitude, case.reaction.objections) == ("launch", 3, None)


def test_runs_leave_out_dev_and_the_template():
    ids = {case.id for case in load_cases(ROOT / "cases")}
    dev = {case.id for case in load_cases(ROOT / "cases/dev")}
    (template,) = load_cases(ROOT / "cases/case_01_template.yaml")
    assert (len(ids), len(dev)) == (120, 20)
    assert not ids & (dev | {template.id})


def test_a_stimulus_holds_no_truth():
    shown = load_cases(ROOT / "cases")[0].as_stimulus().model_dump()
    assert set(shown) == {"title", "text", "audience", "platform", "topic", "date"}


@pytest.mark.parametrize(
    ("pro", "con", "sentiment", "polarization"),
    [
        (14, 2, "positive", 0.25),
        (7, 3, "positive", 0.6),
        (2, 1, "mixed", 2 / 3),
        (0, 0, "mixed", None),
    ],
)
def test_sentiment_follows_from_stances(pro, con, sentiment, polarization):
    stances = Stances.parse({"for": pro, "against": con}, "test")
    assert (stances.sentiment, stances.polarization) == (sentiment, polarization)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: re.sub(r"(?m)^( *\w+):", lambda m: m[0].upper(), text).encode(),
        lambda text: text.replace("2025-07-31", "31 July 2025").encode(),
        lambda text: text.replace("2025-07-31", "7/31/2025").encode(),
        lambda text: f"---\n\n# note\n{text}\ntopic:\n".encode(),
    ],
)
def test_a_case_as_people_save_it(tmp_path, resave):
    fields = case_fields(1) | {"title": "Café", "date": dt.date(2025, 7, 31)}
    text = yaml.safe_dump(fields, allow_unicode=True)
    (tmp_path / "clean.yaml").write_text(text, encoding="utf-8")
    (tmp_path / "saved.YML").write_bytes(resave(text))
    assert load_cases(tmp_path / "saved.YML") == load_cases(tmp_path / "clean.yaml")


@given(
    st.dates(dt.date(1990, 1, 1), dt.date(2040, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%b %d, %Y", "%Y/%m/%d"]),
)
def test_a_date_is_read_right_or_refused(date, spelling):
    if spelling[1] in "dm" and date.day <= 12 and date.day != date.month:
        with pytest.raises(ValueError, match="more than one date"):
            parse_date(date.strftime(spelling))
    else:
        assert parse_date(date.strftime(spelling)) == date


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reaction: {magnitude: 1}", "stimulus: missing"),
        ("stimulus: x\nreacton: {}", "reacton: unknown field. Did you mean 'reaction'"),
        ("stimulus: x\nreaction: {}", "reaction: empty"),
        ("stimulus: x\nreaction: {sentiment: happy}", "reaction.sentiment: found 'happy'.*'mixed'"),
        ("stimulus: x\nreaction: {polarization: 25}", "reaction.polarization: found 25"),
        ("stimulus: x\nreaction: {magnitude: .nan}", "reaction.magnitude"),
        ("stimulus: x\nreaction: {magnitude: yes}", "reaction.magnitude"),
        ("stimulus: x\nreaction: {objections: [a, b, c, d, e, f]}", "at most 5"),
        (
            "stimulus: x\nreaction: {sentiment: negative, stances: {for: 9}}",
            "stances give positive",
        ),
        ("stimulus: x\nstimulus: y", "line 2.*given twice"),
        ("stimulus: News: we ship", "line 1.*put quotes"),
        ("format: 3\nstimulus: x\nreaction: {magnitude: 1}", "format: found 3.*Upgrade"),
        ("- a list", "field: value"),
        (BOMB, "expands to more than"),
        ("a: &a [*a]", "expands to more than"),
        ("a: " + "[" * 5000, "nested deeper"),
        ("#" * 2**21, "larger than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_case_names_file_field_and_fix(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=f"bad.yaml: .*{message}"):
        load_cases(tmp_path)


def test_every_problem_is_reported_at_once(tmp_path):
    write_cases(tmp_path, 2)
    write_yaml(tmp_path / "copy.yaml", case_fields(0))
    write_yaml(tmp_path / "empty.yaml", {"stimulus": "x"})
    with pytest.raises(
        InputError, match=r"(?s)copy.yaml: id: .*duplicate of .*00.yaml.*empty.yaml"
    ):
        load_cases(tmp_path)


def test_a_prediction_must_be_a_distribution():
    assert Reaction(sentiment="Positive").sentiment == {"positive": 1, "mixed": 0, "negative": 0}
    with pytest.raises(InputError, match=r"sum to 0.5"):
        Reaction.parse({"sentiment": {"mixed": 0.5}}, "test")
    with pytest.raises(InputError, match=r"Did you mean 'negative'"):
        Reaction.parse({"sentiment": "negativ"}, "test")


def word_runs(text):
    words = re.findall(r"[a-z0-9]+", text.lower())
    return {tuple(words[i : i + 8]) for i in range(len(words) - 7)}


@pytest.mark.parametrize(("use", "folder"), [("test", "cases"), ("dev", "cases/dev")])
def test_the_cases_follow_the_draw_match_their_sources_and_copy_nothing(data, use, folder):
    cases = load_cases(ROOT / folder)
    with (data / "threads/case-draw.csv").open(encoding="utf-8") as file:
        drawn = [f"{r['platform']}-{r['id']}" for r in csv.DictReader(file) if r["use"] == use]
    assert [case.id for case in cases] == drawn[: len(cases)]
    threads = {}
    for platform in ("reddit", "hackernews"):
        with gzip.open(data / f"threads/{platform}.jsonl.gz", "rt", encoding="utf-8") as file:
            threads |= {f"{platform}-{t['id']}": t for t in map(json.loads, file)}
    for case in cases:
        thread = threads[case.id]
        assert case.reaction.magnitude == thread["score"]
        assert len(case.stimulus.split()) <= 150
        theirs = [thread["title"], thread["text"], *(c["text"] for c in thread["comments"])]
        ours = [case.title, case.stimulus, *case.reaction.objections]
        assert not word_runs(" ".join(ours)) & word_runs(" ".join(t or "" for t in theirs))
