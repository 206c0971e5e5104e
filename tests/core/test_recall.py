"""A model that remembers public outcomes gets no verdict, and an honest one does."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, spearmanr
from support.inputs import ROOT
from support.pipeline import codes
from support.scripted import ScriptedBackend, answer

import simkit
from simkit.core import recall
from simkit.llm import Model, Reply

POINTS = np.round(np.exp(np.random.default_rng(0).normal(4, 1.2, 30)))


class Posts(simkit.Study):
    metrics = [simkit.Metric("rho", "higher", float, estimator="rank")]
    steps = [
        simkit.Recall(lambda study, case: "forum", lambda c: (c.stimulus, c.truth), {"rho": 0.75})
    ]

    def load_cases(self):
        return [simkit.Item(str(at), f"Post {at}.", points) for at, points in enumerate(POINTS)]


def asking(post, context):
    return len(context.model.write(post))


def blind(post, context):
    return context.rng.random()


def model_that_says(figure_of):
    def script(request):
        if "Recall the figure" not in request.prompt:
            return answer(request)
        return Reply(figure_of(request.prompt))

    return Model(ScriptedBackend(script))


def number_in(prompt):
    return int(prompt.split()[1].rstrip("."))


@pytest.mark.parametrize(
    ("figure_of", "caught"),
    [
        (lambda prompt: f"About {1.1 * POINTS[number_in(prompt)]:,.0f} points.", True),
        (lambda prompt: "55", False),
        (lambda prompt: "Who knows.", False),
    ],
)
def test_only_a_model_that_knows_the_outcomes_is_caught_on_30_cases(figure_of, caught):
    run = simkit.run(Posts, predictors=[blind, asking], model=model_that_says(figure_of))
    assert len(run.table("recall")) == 30 and run.manifest["calls"] == 60
    for each in (run, simkit.rescore(run), simkit.replay(run.export("paper"), Posts)):
        assert list(each.contrasts["withheld"]) == ["recall" if caught else ""]
        assert recall.PUBLIC in each.overview.soundness


@pytest.mark.parametrize("skill", [0.3, 0.66, 0.75])
def test_an_honest_model_is_seldom_flagged(skill):
    """The best guess that this correlation allows, on two forums of 15 posts."""
    rng, asked, ranked = np.random.default_rng(0), 0, 0
    for _ in range(300):
        signal, noise = rng.normal(size=(2, 30))
        true = skill * signal + np.sqrt(1 - skill**2) * noise
        table = pd.DataFrame({"true": true, "guess": skill * signal, "group": [*"ab"] * 15})
        close = int(recall.are_close(table, 0.75).sum())
        asked += binomtest(close, 30, alternative="greater").pvalue < recall.LEVEL
        ranked += recall.lowest_rho(table.assign(case=range(30), predicted=signal)) > 0.75
    assert (asked + ranked) / 300 <= 0.05


def test_the_large_models_guesses_at_points_are_caught():
    points = pd.read_csv(ROOT / "cases/simulated/points.csv").sort_values("date")
    table = np.arcsinh(points[["points", "guess"]]).rename(columns={"points": "true"})
    table["group"] = np.arange(240) // 60
    close = recall.are_close(table, 0.75)
    assert binomtest(int(close.sum()), 240, alternative="greater").pvalue < recall.LEVEL


def test_the_lower_limit_of_rho_covers():
    rng, table = np.random.default_rng(1), pd.DataFrame({"case": range(40)})
    population = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], (400, 40))
    rho = spearmanr(population.reshape(-1, 2)).statistic
    limits = [recall.lowest_rho(table.assign(predicted=s[:, 0], true=s[:, 1])) for s in population]
    assert np.mean(np.array(limits) > rho) <= 0.025 and np.mean(limits) > rho - 0.3


def test_the_large_models_forecasts_are_flagged_and_a_regression_is_not():
    forecasts = pd.read_csv(ROOT / "cases/simulated/forecasts.csv")
    terms = {"predictors": ["text_regression", "dumb"], "baseline": "text_regression"}
    run = simkit.run("reactions", predictions=forecasts, judge="embedding", **terms)
    named = set(run.checks.query("code == 'recall'")["predictors"].explode())
    assert {"recalled", "disguised"} <= named and not named & {"text_regression", "dumb"}
    theirs = run.contrasts.query("predictor != 'dumb'")
    assert len(theirs) >= 4 and set(theirs["withheld"]) == {"recall"}


def test_a_sealed_perfect_forecast_is_not_flagged():
    cases = simkit.load_cases(ROOT / "cases")[:40]
    share = {case.title: case.truth.magnitude / 10**5 for case in cases}

    def perfect(post, context):
        return {"magnitude": share[post.title]}

    news = pd.DataFrame(
        case.model_dump(include={"id", "title", "platform", "stimulus"}) for case in cases
    )
    terms = {"predictors": ["dumb", perfect], "baseline": "dumb", "judge": "embedding"}
    simkit.seal("reactions", "sealed.yaml", cases=news, **terms)
    text = (file := simkit.settings.resolve("sealed.yaml")).read_text()
    for case in cases:
        text = text.replace(
            f'"{case.id}":\n', f'"{case.id}": {{magnitude: {case.truth.magnitude}}}\n'
        )
    file.write_text(text)
    run = simkit.run("reactions", cases="sealed.yaml")
    assert run.summary.query("metric == 'magnitude_rho'")["estimate"].max() == pytest.approx(1)
    assert not codes(run) & {"recall", "public_cases"}


@pytest.mark.parametrize("study", ["polls", "experiments"])
def test_the_shipped_cases_are_asked_about_and_private_ones_are_not(study, model):
    run = simkit.run(study, predictors=["single_llm"], n_cases=12, model=model)
    assert len(run.table("recall")) == 12 and "public_cases" in codes(run)
    private = pd.read_csv(ROOT / run.manifest["parameters"]["cases"])
    run = simkit.run(study, cases=private, predictors=["single_llm"], n_cases=12, model=model)
    assert "recall" not in run.table_names and "public_cases" not in codes(run)


@pytest.mark.parametrize("folder", sorted(ROOT.glob("outputs/reference/*")), ids=lambda p: p.name)
def test_no_reference_run_is_flagged(folder):
    assert codes(simkit.load_run(folder)) & {"recall", "public_cases"} == {"public_cases"}
