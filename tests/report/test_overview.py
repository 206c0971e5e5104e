"""A report's question, verdict, sections and methods come from what ran."""

import json
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.text import Text
from nbformat import v4
from support.inputs import case_fields, write_yaml

import simkit
from simkit import report
from simkit.report import display
from simkit.report.html import render_report
from simkit.report.plots import overview_plot
from simkit.studies.catalogue import STUDIES
from simkit.studies.reactions.data.predictions import Reaction
from simkit.studies.threads.metrics import METRICS

BETTER = "Better: new is better than old on miss."
WORSE = "Worse: new is worse than old on miss."
EQUIVALENT = "Equivalent: new and old are equivalent on miss, within ±0.5."
UNDECIDED = "Undecided: this run cannot tell whether new beats old on miss."


class Guesses(simkit.Study):
    metrics = [
        simkit.Metric(
            "miss",
            "lower",
            lambda guess, truth: abs(guess - truth),
            bounds=(0, 50),
            margin=0.5,
            description="How far off the guess is.",
        )
    ]

    def load_cases(self):
        truths = np.random.default_rng(0).uniform(0, 10, 60)
        return [simkit.Item(str(at), truth, truth) for at, truth in enumerate(truths)]

    def guess(self, case):
        return 5


def off_by(name, bias, noise=0.0):
    def guess(truth, context):
        return truth + bias + noise * context.rng.normal()

    guess.__name__ = name
    return guess


def overview(ours, theirs, **more):
    return simkit.run(Guesses, predictors=[off_by("old", *theirs), off_by("new", *ours)], **more)


@pytest.mark.parametrize(
    ("ours", "theirs", "answer", "soundness"),
    [
        ((0.1,), (1.5,), BETTER, "Yes. new and old beat chance."),
        (
            (9,),
            (0.1,),
            WORSE,
            "Yes. old beats chance; new is not shown",
        ),
        (
            (0, 0.1),
            (0, 0.1),
            EQUIVALENT,
            "Yes.",
        ),
        ((7,), (9,), BETTER, "Hardly. No predictor is shown to beat"),
        (
            (9, 4),
            (9, 4),
            UNDECIDED,
            "Hardly.",
        ),
        ((0,), (1.5,), BETTER, "Not reliably. new: perfect on every"),
    ],
)
def test_the_first_screen_gives_the_verdict_of_the_table(ours, theirs, answer, soundness):
    run = overview(ours, theirs)
    told, row = run.overview, run.contrasts.iloc[0]
    assert (told.question, told.answer) == ("Is new better than old on miss?", answer)
    assert told.soundness.startswith(soundness)
    assert ("sample size of about" in told.soundness) == (row["verdict"] == "undecided")
    assert "Miss: How far off the guess is. Lower is better." in told.evidence
    assert f"{abs(row['difference']):.3f} (95% confidence interval" in told.evidence


def test_another_studys_label_for_the_same_name_is_not_used():
    simkit.Metric("miss", "lower", label="miss in kg")
    assert overview((0.1,), (1.5,)).overview.question == "Is new better than old on miss?"


def test_a_doubt_leaves_no_verdict_and_a_study_may_ask_its_own_question():
    class Doubted(Guesses):
        def doubts(self, scored, summary):
            return [simkit.Doubt("The scales were broken.")]

    class Asked(Guesses):
        question = "Is the new guess worse?"

    pair = [off_by("old", 1.5), off_by("new", 0.1)]
    told = simkit.run(Doubted, predictors=pair).overview
    assert told.answer == "No verdict on new against old. The scales were broken."
    assert told.soundness.startswith("Not on this question.")
    told = simkit.run(Asked, predictors=pair).overview
    assert (told.question, told.answer) == (Asked.question, BETTER)


def test_with_no_primary_contrast_every_rival_is_placed():
    rivals = [off_by("old", 1.5), off_by("good", 0.1), off_by("bad", 9)]
    told = simkit.run(Guesses, predictors=rivals).overview
    assert told.question == "Is any predictor better than old on miss?"
    assert told.answer == "On miss, good beats old. Worse: bad."


def test_a_run_on_magnitude_alone_speaks_of_nothing_else():
    for i in range(9):
        write_yaml(Path(f"cases/{i:02}.yaml"), case_fields(i) | {"reaction": {"magnitude": i}})

    def by_number(stimulus, context):
        return Reaction(magnitude=int(stimulus.title.split()[1]) / 10)

    def backwards(stimulus, context):
        return Reaction(magnitude=1 - by_number(stimulus, context).magnitude)

    run = simkit.run(
        "reactions", predictors=[by_number, backwards], baseline="by_number", judge="embedding"
    )
    assert run.overview.question == (
        "Is backwards better than by_number at predicting which posts get a big response?"
    )
    said = f"{run.overview} {run.glossary} {run.manifest['methods']}".lower()
    assert [word for word in ("swarm", "sentiment", "objection", "holm") if word in said] == []


@pytest.mark.parametrize(
    ("agents", "said"),
    [
        (4, "Using personas helps, and discussion among personas hurts."),
        (3, "Using personas helps."),
    ],
)
def test_personas_and_discussion_are_each_tested_against_what_lacks_only_that(agents, said):
    truths = ["positive", "mixed", "negative"]
    cases = pd.DataFrame({"stimulus": f"Post {i}", "sentiment": truths[i % 3]} for i in range(30))

    def knowing(stimulus, context, *, sure, agents):
        right = truths[int(stimulus.text.split()[1]) % 3]
        return Reaction(sentiment={t: sure if t == right else (1 - sure) / 2 for t in truths})

    entries = [
        {"use": knowing, "name": "single_llm_repeated", "sure": 0.5},
        {"use": knowing, "name": "mini_swarm", "sure": 0.9},
        {"use": knowing, "name": "swarm_x", "sure": 0.7, "agents": agents},
    ]
    terms = {"baseline": "single_llm_repeated", "judge": "embedding"}
    run = simkit.run("reactions", cases=cases, predictors=entries, **terms)
    assert run.overview.answer.startswith("Better: swarm_x") and run.overview.answer.endswith(said)
    # The Brier score is 1.5 (1 - sure)².
    differences = list(run.table("ingredients")["difference"])
    assert differences == pytest.approx([0.015 - 0.375, 0.135 - 0.015][: 1 + (agents == 4)])


@pytest.mark.parametrize("study", STUDIES.values(), ids=list(STUDIES))
def test_every_built_in_predictor_and_metric_is_explained(study):
    assert set(study.built_in) <= set(study.terms)
    assert all(metric.description for metric in study.metrics)
    assert study.name != "threads" or set(METRICS) <= {each.name for each in study.metrics}


def page_of(*cells):
    """The report of a notebook of Markdown cells, and of code cells given as lists of HTML."""
    notebook = v4.new_notebook()
    for cell in cells:
        if isinstance(cell, str):
            notebook.cells.append(v4.new_markdown_cell(cell))
        else:
            outputs = [v4.new_output("display_data", {"text/html": html}) for html in cell]
            notebook.cells.append(v4.new_code_cell("work()", outputs=outputs))
    nbformat.write(notebook, "made.ipynb")
    return BeautifulSoup(render_report(Path("made.ipynb"), {}), "html.parser")


def test_a_section_with_nothing_to_show_is_left_out_and_listed(monkeypatch):
    shown = []
    monkeypatch.setattr(display, "display", lambda html: shown.append(html.data))
    report.show(pd.DataFrame(), if_empty="No <b>plot</b> here.")
    report.say("A result.")
    nothing, something = shown[:1], shown[1:]
    page = page_of(
        *["# Title", "## Gone\n\nThe plot below shows it.", nothing],
        *["## Parent", "### Child\n\nIts table.", nothing],
        *["## Kept\n\nNot this.", nothing, "But this.", something],
        *["## Defines\n\nCode with no output stays.", []],
    )
    assert [link.get_text() for link in page.select("nav a")] == ["Kept", "Defines"]
    missing = page.select_one(".missing").extract().get_text()
    assert "Gone" in missing and "Child" in missing and "No <b>plot</b> here." in missing
    text = page.body.get_text()
    assert "But this." in text and "Code with no output stays." in text
    assert [
        gone for gone in ("plot below", "Parent", "Its table", "Not this") if gone in text
    ] == []


def test_names_stay_text_in_every_part_of_a_saved_report():
    name = '<img src=x onerror="a()"> $_$'
    rivals = [off_by("old", 1.5), {"use": off_by("new", 0.1), "name": name}]
    folder = simkit.run(Guesses, predictors=rivals).save("out")
    page = BeautifulSoup((folder / "report.html").read_text(), "html.parser")
    assert page.h1.get_text() == f"Is {name} better than old on miss?"
    assert all(image["src"].startswith("data:image/png") for image in page.find_all("img"))
    stored = json.loads((folder / "manifest.json").read_text())["overview"]
    assert vars(simkit.load_run(folder).overview) == stored


def test_the_narrow_layout_keeps_its_text_inside_and_leaves_the_wide_one_alone():
    names = ["a predictor with a rather long name (on a-model-1.7B-Instruct)", "short"]
    rows = pd.DataFrame(
        {
            "predictor": name,
            "metric": f"metric number {at}",
            "estimate": 0.5,
            "low": 0.1,
            "high": 0.9,
        }
        for at in range(3)
        for name in names
    )
    wide = report.interval_plot(rows, "A finding that takes many words to state " * 2)
    size, narrow = wide.get_size_inches().copy(), wide.narrow()
    narrow.draw_without_rendering()
    assert len({round(ax.get_position().x0, 3) for ax in narrow.axes}) == 1
    labels = [label for ax in narrow.axes for label in (*ax.get_yticklabels(), ax.title)]
    assert len(labels) == 9
    for text in [*labels, *narrow.texts, *narrow.legends[0].findobj(Text)]:
        box = text.get_window_extent()
        assert 0 <= box.x0 < box.x1 <= narrow.bbox.x1, text
    assert list(wide.get_size_inches()) == list(size)
    assert wide.axes[0].get_yticklabels()[0].get_text() == names[0]


def test_the_first_plot_says_why_an_interval_that_misses_zero_is_undecided():
    run = overview((0.1,), (1.5,))
    row = run.contrasts.assign(verdict="undecided", primary=False, p=0.03)
    for adjusted, key in [(0.09, "undecided after Holm correction"), (0.03, "undecided")]:
        figure = overview_plot(run.summary, row.assign(p_adjusted=adjusted), "miss")
        assert key in [text.get_text().replace("\n", " ") for text in figure.legends[0].texts]
