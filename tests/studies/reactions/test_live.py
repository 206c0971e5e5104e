"""New stories are forecast and sealed, and later scored as one growing run."""

import subprocess
from pathlib import Path

import pytest
from scipy.stats import spearmanr
from support.hackernews import News
from support.inputs import SIMKIT

import simkit
from simkit.commands import live as command
from simkit.commands.cli import main
from simkit.core.forecasts import verified

FORECAST = ["live", "forecast", "-p", "model", "ollama/tiny", "-p", "judge", "embedding"]
FORECAST += ["-p", "predictors", "[dumb, single_llm, text_regression]"]
FORECAST += ["-p", "primary", "[text_regression, magnitude_rho]"]
SCORE = ["live", "score", "--hours", "0"]


@pytest.fixture
def news(monkeypatch, server):
    news = News()
    monkeypatch.setenv("HACKERNEWS_URL", news.url)
    yield news
    news.shutdown()
    news.server_close()


@pytest.fixture
def no_notebook(monkeypatch):
    """Scores without the report, which the slow test renders."""

    def run(arguments):
        return int(not simkit.run("reactions", cases="live/forecasts", output_dir="live/run"))

    monkeypatch.setattr(command, "main", run)


def settle(stories):
    for story in stories:
        story["score"] = int(story["title"].split()[1])


def digests():
    return {file.name: verified(file)["digest"] for file in Path("live/forecasts").glob("*.yaml")}


def test_only_new_living_stories_are_forecast_once_and_without_their_points(news, server, capsys):
    news.add(type="story", title="Old", time=1_700_000_000)
    (story,) = news.post(1)
    story["score"] = 4321
    for broken in [{"dead": True, "title": "Spam"}, {"deleted": True}, {}]:
        news.add(type="story", **broken)
    news.items[len(news.items) + 1] = None
    assert main(FORECAST) == main(FORECAST) == 0 and len(digests()) == 1
    assert "Come back" in capsys.readouterr().out
    (case,) = verified(next(Path("live/forecasts").iterdir()))["sealed"]["announcements"]
    assert (case["id"], case["title"]) == ("hackernews-2", "Gadget 6 & more")
    assert server.bodies and "4321" not in str(server.bodies)


def test_scoring_too_early_says_when_to_come_back(news, capsys):
    assert main(SCORE) == 1 and "simkit live forecast" in capsys.readouterr().err
    news.post(2)
    assert main(FORECAST) == main(["live", "score"]) == 0
    assert "Come back after 20" in capsys.readouterr().out and not Path("live/threads").exists()


def test_another_plan_is_refused(news, capsys):
    for more, status in [([], 0), (["-p", "runs", "2"], 1)]:
        news.post(1)
        assert main([*FORECAST, *more]) == status
    assert "runs: not as in the first forecast" in capsys.readouterr().err and len(digests()) == 1


def test_no_mishap_loses_a_forecast(news, no_notebook, capsys):
    stories = news.post(6)
    assert main(FORECAST) == 0
    published = digests()
    settle(stories)
    news.items[1] = {"id": 1, "type": "story", "deleted": True}
    stories[1] |= {"dead": True, "score": 2}
    del stories[2]["score"]
    stories[3]["title"] = "A moderator's title"
    news.on_request = lambda path: path.endswith("/2.json")
    assert main(SCORE) == 1 and "Nothing is lost" in capsys.readouterr().err
    news.on_request = lambda path: False
    assert main(SCORE) == 0 and "1 stories have no points yet" in capsys.readouterr().out
    stories[2]["score"] = 9
    assert main(SCORE) == 0 and digests() == published
    truths = simkit.load_run("live/run").table("truths").set_index("case")["magnitude"]
    assert truths.sort_index().tolist() == [0, 2, 9, 12, 15, 18]


def killed(arguments, target, at):
    """Runs the command, and kills it at the second request of that kind."""
    seen, process = [], subprocess.Popen([*SIMKIT, *arguments], stderr=subprocess.DEVNULL)
    setattr(
        target,
        at,
        lambda request: seen.append(request) or (process.kill() if len(seen) == 2 else None),
    )
    assert process.wait(300) == -9
    setattr(target, at, lambda request: None)


@pytest.mark.slow
def test_three_days_with_a_kill_in_each_command_end_in_one_run(news, server, request, capsys):
    stories = []
    for day in range(3):
        stories += (new := news.post(5))
        killed(FORECAST, server, "intercept")
        assert main(FORECAST) == 0
        settle(new)
        praise = news.add(type="comment", parent=new[0]["id"], text="I love it.<p>Great work!")
        new[0]["kids"] = [praise["id"], news.add(type="comment", deleted=True)["id"]]
        killed(SCORE, news, "on_request")
        with pytest.MonkeyPatch.context() as patch:
            if day < 2:
                patch.setattr(command, "main", lambda arguments: 3)  # the report is made once
            assert main(SCORE) == (3 if day < 2 else 0)
    run = simkit.load_run("live/run")
    ranks = run.table("ranks").query("predictor == 'single_llm' and metric == 'magnitude_rho'")
    assert ranks.set_index("case")["true"].to_dict() == {
        f"hackernews-{s['id']}": s["score"] for s in stories
    }
    assert len(ranks) == 15 and len(digests()) == 3
    rho = run.summary.set_index(["predictor", "metric"])["estimate"]["single_llm", "magnitude_rho"]
    assert rho == pytest.approx(spearmanr(ranks["predicted"], ranks["true"]).statistic)
    assert list(run.table("truths")["sentiment"].dropna()) == ["positive"] * 3
    assert (
        "Progress: 15 of about" in capsys.readouterr().out and Path("live/run/report.html").exists()
    )
    assert "public_cases" not in set(run.checks["code"])
