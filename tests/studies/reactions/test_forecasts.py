import hashlib
import json
from pathlib import Path

import pytest
import yaml
from support.inputs import ROOT, write_yaml
from support.pipeline import measured, planned

from simkit.commands.cli import main
from simkit.errors import InputError
from simkit.io.cases import load_cases

FILE = Path("forecast.yaml")


@pytest.fixture
def digest(server, capsys):
    """Seals two announcements and a rewording, and fills in one reaction."""
    write_yaml(Path("news/a.yaml"), {"stimulus": "Our app now costs more."})
    write_yaml(Path("news/a2.yaml"), {"stimulus": "We have a new price.", "variant_of": "a"})
    write_yaml(Path("news/b.yaml"), {"stimulus": "Our app is now free."})
    options = ["-p", "model", "ollama/tiny", "-p", "predictors", "[dumb, single_llm, swarm_x]"]
    assert main(["forecast", "news", "-p", "runs", "2", *options]) == 0
    said = capsys.readouterr().out
    assert "no track record" in said and "on the same personas" in said
    FILE.write_text(FILE.read_text().replace('  "a":\n', '  "a": {sentiment: negative}\n'))
    return said.split()[-1]


def study(**fields):
    return planned("reactions", {"cases": FILE} | fields)


def test_a_forecast_is_scored_by_its_sealed_plan_with_no_model(digest, server):
    asked = [body["messages"][0]["content"] for body in server.bodies]
    personas = [
        {p.split("readers: ")[2].split("\n")[0] for p in asked if text in p and "You are one" in p}
        for text in ("costs more", "new price")
    ]
    assert personas[0] == personas[1] and len(personas[0]) > 3
    text = json.dumps(
        json.loads(yaml.safe_load(FILE.read_text())["sealed"]),
        sort_keys=True,
        separators=(",", ":"),
    )
    assert digest == f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"

    server.bodies.clear()
    FILE.write_text(yaml.safe_dump(yaml.safe_load(FILE.read_text())), "utf-8-sig", newline="\r\n")
    run = study(digest=digest, baseline="dumb", primary="swarm_x:objection_f1")
    scored = measured(run)
    assert (run.params.baseline, run.primary) == ("single_llm", ("swarm_x", "sentiment_brier"))
    assert scored.scores.query("predictor == 'dumb' and metric == 'sentiment_brier'")[
        "value"
    ].tolist() == [2, 2]
    assert "2 of 3 forecasts have no reaction yet" in str(scored.checks)
    assert (run.model_info.name, server.bodies) == ("ollama/tiny", [])
    assert main(["check", str(FILE)]) == 0
    assert main(["forecast", "news"]) == 1  # the file is never overwritten


def test_an_edited_forecast_is_refused(digest):
    text = FILE.read_text()
    for old, new in [
        ('"mixed": 1.0', '"mixed": 0.99'),
        ('"baseline": "single_llm"', '"baseline": "dumb"'),
    ]:
        FILE.write_text(text.replace(old, new, 1))
        with pytest.raises(InputError, match="does not match its digest"):
            study()

    # Sealing it again fools the file's own digest, and not the published one.
    sealed = json.dumps(
        json.loads(yaml.safe_load(FILE.read_text())["sealed"]),
        sort_keys=True,
        separators=(",", ":"),
    )
    FILE.write_text(
        FILE.read_text().replace(digest[7:], hashlib.sha256(sealed.encode()).hexdigest())
    )
    assert study().params.baseline == "dumb"
    with pytest.raises(InputError, match="does not match the published digest"):
        study(digest=digest)


def test_a_forecast_cannot_be_fitted_on_its_own_truth(capsys):
    known = [
        {"id": f"c{i}", "stimulus": f"Gadget {word} is out.", "date": f"2025-01-0{i + 1}"}
        for i, word in enumerate(["one", "two", "three", "four", "five"])
    ]
    for i, case in enumerate(known):
        truth = {"sentiment": "negative" if i < 3 else "positive"}
        write_yaml(Path(f"dev/{i}.yaml"), case | {"reaction": truth})
    # One keeps its id, one its text, and one both.
    changes = [{"stimulus": "It is out."}, {"id": "renamed"}, {"date": "2999-01-01"}]
    for i, change in enumerate(changes):
        write_yaml(Path(f"news/{i}.yaml"), known[i] | change)
    options = ["-p", "predictors", "[base_rate]", "-p", "baseline", "base_rate"]
    assert main(["forecast", "news", *options, "-p", "dev_cases", "dev"]) == 0
    early = "cases are dated before the seal (c0 on 2025-01-01)"
    assert f"Warning: 2 of 3 {early}" in capsys.readouterr().out

    fields = yaml.safe_load(FILE.read_text())
    sealed = json.loads(fields["sealed"])
    assert fields["format"] == 2
    assert sealed["dev_cases"] == {case.id: case.digest for case in load_cases("dev")[3:]}
    for row in sealed["predictions"]:
        assert (
            row["prediction"]["sentiment"]["positive"] > row["prediction"]["sentiment"]["negative"]
        )

    FILE.write_text(FILE.read_text().replace('  "c0":\n', '  "c0": {sentiment: negative}\n'))
    assert f"1 of 1 {early}" in str(study().checks)
    with pytest.raises(InputError, match="predictions: they were not sealed"):
        study(predictions=["vendor.csv"])
    FILE.write_text(FILE.read_text().replace(sealed["dev_cases"]["c3"], "0" * 16))
    with pytest.raises(InputError, match="does not match its digest"):
        study()


def test_format_1_says_that_it_lists_no_development_cases():
    checks = study(cases=ROOT / "tests/release/fixtures/forecast.yaml").checks
    assert "does not record its development cases" in str(checks)
