import hashlib
import json
from pathlib import Path

import pytest
import yaml
from support.inputs import write_yaml

from simkit.commands.cli import main
from simkit.errors import InputError
from simkit.studies.reactions import ReactionParams, ReactionStudy

FILE = Path("forecast.yaml")


@pytest.fixture
def digest(server, capsys):
    """Seals two announcements and a rewording, and fills in one reaction."""
    write_yaml(Path("news/a.yaml"), {"stimulus": "Our app now costs more."})
    write_yaml(Path("news/a2.yaml"), {"stimulus": "We have a new price.", "variant_of": "a"})
    write_yaml(Path("news/b.yaml"), {"stimulus": "Our app is now free."})
    options = ["-p", "model", "ollama/tiny", "-p", "predictors", "[dumb, single_llm, swarm_x]"]
    assert main(["forecast", "news", *options]) == 0
    said = capsys.readouterr().out
    assert "no track record" in said and "on the same personas" in said
    FILE.write_text(FILE.read_text().replace('  "a":\n', '  "a": {sentiment: negative}\n'))
    return said.split()[-1]


def study(**fields):
    return ReactionStudy(ReactionParams.parse({"cases": FILE} | fields, "test"))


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
    scored = run.score(run.predict())
    assert (run.params.baseline, run.primary) == ("single_llm", ("swarm_x", "sentiment_brier"))
    assert scored.scores.query("predictor == 'dumb' and metric == 'sentiment_brier'")[
        "value"
    ].tolist() == [2, 2]
    assert "2 of 3 forecasts have no reaction yet" in run.caveats(scored.trials)[1]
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
