"""Finished runs, outside predictions, sweeps and matched budgets."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from support.inputs import write_cases
from support.pipeline import codes, measured, planned, predicted

from simkit.commands.cli import main
from simkit.core.costs import cost_table
from simkit.errors import InputError
from simkit.io.threads import load_threads
from simkit.studies.reactions.data.predictions import read_predictions

TABLE = """\
case,positive,mixed,negative,objections,magnitude
case-00,0.5,0.25,0.25,It costs too much.|Cats.,0.75
case-01,0,1,0,,0.25
"""


@pytest.fixture(autouse=True)
def cases():
    write_cases(Path("cases"), 3)


def study(model, **fields):
    return planned("reactions", {"predictors": ["single_llm"]} | fields, model)


def test_a_database_is_a_thread_source_and_is_left_as_it_was():
    with closing(sqlite3.connect("run #1.db")) as database:
        database.executescript("""
            CREATE TABLE post(post_id, user_id, original_post_id, content, quote_content,
                              created_at, num_likes, num_dislikes);
            CREATE TABLE comment(comment_id, post_id, user_id, content, created_at,
                                 num_likes, num_dislikes);
            INSERT INTO post VALUES (1, 0, NULL, 'News.', NULL, 0, 3, 1),
                (2, 4, 1, 'News.', NULL, 1, 0, 0), (3, 5, 1, 'News.', 'Hm, odd.', 2, 0, 0);
            INSERT INTO comment VALUES (1, 1, 2, 'Good.', 1, 2, 0), (2, 1, 0, 'Thanks.', 3, 0, 1);
        """)
    before = Path("run #1.db").read_bytes()
    (thread,) = load_threads("run #1.db")
    assert (thread.text, thread.score) == ("News.", 2)
    found = [(c.text, c.author, c.score) for c in thread.earliest(None).comments]
    assert found == [("Good.", "u2", 2), ("Hm, odd.", "u5", 0), ("Thanks.", "op", -1)]
    assert main(["score", "run #1.db", "--metrics", "avg_depth", "--out", "out.csv"]) == 0
    assert pd.read_csv("out.csv")["avg_depth"].tolist() == [1]
    assert Path("run #1.db").read_bytes() == before


def test_another_database_is_refused():
    with closing(sqlite3.connect("other.db")) as database:
        database.execute("CREATE TABLE pets(name)")
    with pytest.raises(InputError, match="not an OASIS or MiroFish database"):
        load_threads("other.db")


def test_outside_predictions_are_scored_and_their_gaps_count_as_failures(model):
    Path("vendor.csv").write_text(TABLE)
    run = study(model, predictions="vendor.csv", primary="vendor:sentiment_brier")
    scored = measured(run)
    own = scored.scores.query("predictor == 'vendor' and metric == 'sentiment_brier'")
    assert own["value"].tolist()[:2] == [0.375, 0]
    assert own["status"].tolist() == ["ok", "ok", "failed"]
    assert cost_table(scored.trials).set_index("predictor")["seconds"].isna()["vendor"]
    assert "made_elsewhere" in codes(scored)


def test_tables_and_json_lines_read_alike():
    Path("vendor.csv").write_text(TABLE)
    clean = read_predictions("vendor.csv")
    saved = "Our forecasts\n\n" + TABLE.title().replace(",", ";").replace("0.", "0,")
    saved = saved.replace("Case-", "case-").replace("It Costs Too Much", "It costs too much")
    Path("vendor.csv").write_text(saved, encoding="utf-8-sig", newline="\r\n")
    assert read_predictions("vendor.csv") == clean
    lines = [{"Case": row.case, **row.prediction.model_dump(mode="json")} for row in clean]
    Path("vendor.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert read_predictions("vendor.jsonl") == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("case-01", "case-1", "'case-1' is not among the cases"),
        ("0,1,0", "0,2,0", "line 3: prediction.sentiment"),
        ("magnitude", "magnitde", "Did you mean 'magnitude'"),
        ("case-01", "case-00", "already has seed 0"),
    ],
)
def test_bad_predictions_are_named(model, old, new, message):
    Path("vendor.csv").write_text(TABLE.replace(old, new))
    with pytest.raises(InputError, match=f"vendor.csv.*{message}"):
        study(model, predictions=["vendor.csv"])


def test_a_sweep_runs_each_size_once(model):
    sweep = {"agents": [4, 6], "rounds": [0, 1]}
    trials = predicted(study(model, predictors=["single_llm", "swarm_x"], sweep=sweep, n_cases=1))
    sizes = {t.predictor: (len(t.notes["personas"]), len(t.notes["comments"])) for t in trials[1:]}
    assert sizes == {
        "swarm_x": (4, 2),
        "swarm_x (agents 4, rounds 0)": (4, 1),
        "swarm_x (agents 6, rounds 0)": (6, 1),
        "swarm_x (agents 6, rounds 1)": (6, 2),
    }


def test_repeated_sampling_spends_what_its_match_spent(model):
    entries = ["single_llm", {"use": "single_llm_repeated", "match": "swarm_x"}, "swarm_x"]
    trials = predicted(study(model, predictors=entries, agents=16))
    costs = cost_table(trials).set_index("predictor")
    tokens, samples = costs["prompt_tokens"] + costs["output_tokens"], trials[-1].notes["samples"]
    assert samples > 3
    assert tokens["single_llm_repeated"] == pytest.approx(tokens["swarm_x"], rel=0.6 / samples)
    with pytest.raises(InputError, match="MiroFish does not report its token counts"):
        study(model, predictors=["mirofish", {"use": "single_llm_repeated", "match": "mirofish"}])
