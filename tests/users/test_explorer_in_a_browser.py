"""Each job of the explorer, through its real widgets. One JupyterLab and one kernel serve all.

With SIMKIT_SCREENSHOTS set to a folder, the tests save pictures of the panels there.
"""

import json
import os
import re
import shutil
import threading
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from playwright.sync_api import expect
from support.browser import new_page
from support.experiments import ab_tests
from support.inputs import ROOT, write_cases
from support.lab import jupyterlab, run_all_cells
from support.panels import WORDING, exported_survey, survey
from support.people import write_tasks
from support.scripted import ScriptedBackend, ScriptedServer
from support.threads import thread_of

import simkit
from simkit import copies
from simkit.core import outputs
from simkit.core.predictors import name_of
from simkit.io.cases import read_case
from simkit.io.threads import write_threads
from simkit.llm import Model

# The notebook opens these two by default, so the workspace has small runs of its own there.
REACTIONS, THREADS = "outputs/reference/reactions-quick", "outputs/reference/threads"
DEAR = "It costs too much."
VET = "Cats bite its $2 hose and its $3 lid."
UNRELATED = ["The manual is in Latin.", "Its colour is ugly.", "Shipping takes $5 or $6 more."]
MARKUP = (
    "**Truly** <img src=x onerror=\"document.title='broken'\"> [a link](javascript:alert(1)) "
    f"https://example.org/{'long' * 90}\n\n" + "One more line.\n\n" * 20 + "The last word."
)
REAL = [
    thread_of([-1, 0, -1, 2, 1], texts, f"t{i}", title=f"Post {i}")
    for i in range(6)
    for texts in [[MARKUP, *(f"Genuine remark {i}{n}" for n in "abcd")]]
]
OWN_STUDY = """\
import simkit
from simkit import copies

class Lengths(simkit.Study):
    metrics = [simkit.Metric("miss", "lower", lambda guess, truth: abs(guess - truth))]

    def load_cases(self):
        return [simkit.Item(word, word, len(word)) for word in ("a", "<b>bold</b>", "three")]

def four(word, context):
    return 4

simkit.run(Lengths, predictors=[four]).explore()"""
WATCH_FOR_A_BAR = """panel => new MutationObserver(() => {
    window.sawBar ||= Boolean(panel.querySelector(".progress"));
}).observe(panel, {childList: true, subtree: true})"""

pytestmark = pytest.mark.slow


def critic(stimulus, context):
    return simkit.Reaction(sentiment="mixed", objections=[DEAR, *UNRELATED])


def copier(post, context):
    return REAL[0].comments


def contrarian(question, context):
    share = 1 - int(question.text.split()[-1]) / 10
    return {"agree": share, "disagree": 1 - share}


def save_runs(model):
    """A small run of each study, without the reports, which are slow to render."""

    def save(folder, run):
        tables = {name: table for name, table in run.tables.items() if len(table.columns)}
        outputs.save_run(run.manifest, tables, run.lines, folder=folder)

    def study(folder, name, **terms):
        save(
            folder, simkit.run(name, model=model, baseline=name_of(terms["predictors"][0]), **terms)
        )

    write_cases(Path("cases"), 5)
    terms = {"judge": "embedding", "reader": "release", "agents": 3, "control_cases": 0}
    study(REACTIONS, "reactions", predictors=[critic, "swarm_x"], **terms)
    write_threads(REAL, "real.jsonl")
    terms = {"cases": "real.jsonl", "metrics": ["structure"], "withhold_real_text": True}
    study(THREADS, "threads", predictors=["flat", "agents", copier], **terms)
    Path("real.jsonl").unlink()
    votes = [
        (f"We need bus line {i}", option, count)
        for i in range(1, 9)
        for option, count in [("agree", 10 * i), ("disagree", 100 - 10 * i)]
    ]
    polls = pd.DataFrame(votes, columns=["question", "option", "count"])
    study("outputs/polls", "polls", cases=polls, predictors=["single_llm", contrarian])
    tests = ab_tests(6).drop(columns="true")
    study("outputs/ab", "experiments", cases=tests, predictors=["chance", "single_llm"])
    terms = {"cases": write_tasks(), "n_cases": 12}
    study("outputs/people", "people", predictors=["marginal", "roleplay"], **terms)
    save("elsewhere/vendor", simkit.evaluate(*exported_survey()[:2], groups=["Home Region"]))
    people, twins = survey(100, 0, 2), survey(600, 1, 2, like=0)
    save("outputs/twins", simkit.estimate(people, twins, id="person", by=["side"]))
    shutil.copytree(ROOT / "outputs/reference/reactions-quick", "outputs/shipped")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The page with the explore notebook run, its workspace, and the server of its model."""
    folder, server = tmp_path_factory.mktemp("workspace"), ScriptedServer()
    with pytest.MonkeyPatch.context() as patch, new_page() as page:
        patch.chdir(folder)
        settings = {"SIMKIT_MODEL": "ollama/tiny", "OLLAMA_HOST": server.url, "PYTHONPATH": ROOT}
        settings |= {"SIMKIT_DATA": folder / "data", "SIMKIT_CACHE": folder / ".cache"}
        for name, value in (settings | {"XDG_CACHE_HOME": folder / ".user-cache"}).items():
            patch.setenv(name, str(value))
        notebook = nbformat.read(ROOT / "notebooks/explore.ipynb", 4)
        notebook.cells.append(nbformat.v4.new_code_cell(OWN_STUDY))
        Path("notebooks").mkdir()
        nbformat.write(notebook, "notebooks/explore.ipynb")
        made_from = {"notebooks/explore.ipynb": copies.digest(ROOT / "notebooks/explore.ipynb")}
        Path(copies.RECORD).write_text(json.dumps(made_from))  # as `simkit init` notes it
        with Model(ScriptedBackend()) as model:
            save_runs(model)
        expect.set_options(timeout=120_000)
        page.set_default_timeout(120_000)
        page.set_viewport_size({"width": 1366, "height": 1300})
        # The widgets must work offline, so whatever is not JupyterLab's own is refused.
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), lambda route: route.abort())
        with jupyterlab() as url:
            page.goto(url)
            run_all_cells(page)
            page.evaluate("jupyterapp.shell.collapseLeft()")
            expect(page.locator(".simkit-explorer")).to_have_count(2)
            yield page, folder, server
    server.stop()


@pytest.fixture
def page(lab, monkeypatch):
    page, folder, _ = lab
    monkeypatch.chdir(folder)
    yield page
    assert not page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count()
    assert page.title() != "broken"


def choose(box, name, **option):
    menus = box.locator(".widget-dropdown", has=box.page.get_by_text(name, exact=True))
    menus.first.locator("select").select_option(**option)


def press(box, name):
    box.get_by_role("button", name=name, exact=True).click()


def press_twice(box, name):
    """Both clicks are sent before the kernel can disable the button."""
    button = box.get_by_role("button", name=name, exact=True)
    button.evaluate("button => { button.click(); button.click() }")


def settle(box):
    """Waits until the kernel has dealt with every click."""
    box.page.evaluate(
        "jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestKernelInfo()"
    )


def open_run(page, folder):
    picker = page.locator(".simkit-runs")
    choose(picker, "Run", label=folder)
    expect(picker).to_contain_text(simkit.load_run(folder).overview.answer.replace("`", ""))
    return picker


def open_tab(page, folder, title, panel):
    picker = open_run(page, folder)
    picker.locator(".lm-TabBar-tab", has_text=title).click()
    expect(box := picker.locator(f".simkit-{panel}:visible")).to_be_visible()
    return box


def picture(box, name):
    """Checks that the panel fits a laptop and a phone."""
    folder = os.environ.get("SIMKIT_SCREENSHOTS")
    for screen, width in {"phone": 390, "laptop": 1366}.items():
        box.page.set_viewport_size({"width": width, "height": 1300 + 1300 * bool(folder)})
        box.page.wait_for_timeout(400)
        if folder:
            box.screenshot(path=f"{folder}/{name}-{screen}.png")
        assert box.evaluate("panel => panel.scrollWidth <= panel.clientWidth + 1"), screen


def click_point(box, title):
    """Clicks where the point lies, as a mouse would, whatever is on top there."""
    (point := box.get_by_title(title).first).scroll_into_view_if_needed()
    point.click(force=True)


def test_a_polls_point_leads_to_its_item_its_answers_and_its_prompt(page):
    box = open_tab(page, "outputs/polls", "Plot", "items")
    click_point(box, "bus line 7")
    expect(box.locator("h4").first).to_have_text("We need bus line 7")
    rows = box.locator("table").first.locator("tr")
    expect(rows.filter(has_text="Real people").locator("td").nth(1)).to_have_text("70.0%")
    expect(rows.filter(has_text="contrarian").locator("td").nth(1)).to_have_text("30.0%")
    low, high = (box.get_by_title(f"bus line {i}").bounding_box() for i in (1, 8))
    assert low["x"] < high["x"] and low["y"] < high["y"]
    choose(box, "Predictor", label="single LLM")
    expect(box.locator(".verbatim").first).to_contain_text("We need bus line 7")
    picture(page.locator(".simkit-runs"), "polls")


def test_an_arm_leads_to_its_experiment(page):
    box = open_tab(page, "outputs/ab", "Plot", "items")
    arm = ab_tests(6).query("experiment == 2 and arm == 'B'").iloc[0]
    expect(box).to_contain_text("Arm B: ")
    expect(box).not_to_contain_text(f"Arm B: {arm['text']}")
    click_point(box, "(2): arm B")
    expect(box).to_contain_text(f"Arm B: {arm['text']}")
    real = box.locator("tr", has_text="real outcome")
    expect(real).to_contain_text(f"{arm['successes'] / arm['trials']:.3g}")
    expect(box.locator(".verbatim").first).to_contain_text(re.compile("number [678]"))
    picture(box, "experiments")


def test_any_folder_opens_and_a_synthetic_share_leads_to_its_question(page):
    picker = page.locator(".simkit-runs")
    for folder, shown in [("nowhere", "no finished run is here"), ("elsewhere/vendor", "Question")]:
        picker.get_by_label("or a folder").fill(folder)
        picker.get_by_label("or a folder").press("Enter")
        expect(picker).to_contain_text(shown)
    expect(picker.locator(".data")).to_contain_text("acme-panel.csv")
    expect(picker.locator(".cautions")).to_contain_text("lacks 1 question, which counts")
    ranked = [f"{name} “{WORDING[name]}”" for name in ("Q31", "Q30", "Q29_7")]
    expect(picker.locator(".ranking td:first-child")).to_have_text(ranked)
    expect(chosen := picker.locator(".simkit-items h4").first).to_have_text(ranked[0])
    heights = [picker.get_by_title(title).bounding_box()["y"] for title in ranked]
    assert heights == sorted(heights)
    choose(picker, "Plot", label="shares")
    click_point(picker, "train?”: 4")
    expect(chosen).to_have_text(ranked[1])
    share = (pd.read_csv("acme-panel.csv")["Q30"] == 4).mean()
    expect(picker.locator("tr", has_text="synthetic").first).to_contain_text(f"{share:.1%}")
    choose(picker, "Plot", label="questions")
    picture(picker, "evaluate")


def test_estimates_are_read_by_question_and_group(page):
    box = open_tab(page, "outputs/twins", "Estimates", "estimates")
    expect(box).to_contain_text("which is not valid")
    choose(box, "Question", label="2. q1")
    choose(box, "Group", label="side: south")
    mean = survey(100, 0, 2).query("side == 'south'")["q1"].mean()
    expect(box.locator("tr", has_text="mean").first).to_contain_text(f"{mean:.3f}")
    expect(box.locator("th", has_text="combined estimate")).to_have_count(2)
    picture(page.locator(".simkit-runs"), "estimates")


def test_a_persons_answer_and_prompt(page):
    box = open_tab(page, "outputs/people", "Plot", "items")
    choose(box, "Person", index=3)
    case = simkit.load_run("outputs/people").predictions["case"].unique()[3]
    person = pd.read_csv("mine/survey.csv").set_index("id").loc[case.removeprefix("buy/")]
    expect(box).to_contain_text(f"Age: {person['age']}; Town: {person['town']}")
    expect(box).to_contain_text(f"They answered: {'yes' if person['bought'] else 'no'}")
    expect(box.locator(".verbatim").first).to_contain_text(f"Age: {person['age']}")
    picture(box, "people")


def test_a_study_of_ones_own_opens_from_a_cell(page):
    box = page.locator(".simkit-explorer").last
    click_point(box, "<b>bold</b>")
    expect(box).to_contain_text("Stimulus: <b>bold</b>")
    expect(box).to_contain_text("Truth: 11")
    picture(box, "own")


def test_the_cases_and_the_graph(page):
    box = open_tab(page, REACTIONS, "Cases", "cases")
    choose(box, "Case", index=3)
    expect(box.locator("h4").first).to_have_text("Gadget 3 is out")
    box.locator(".widget-select select").select_option(index=1)
    expect(box.locator(".verbatim").first).to_contain_text("Gadget 3")
    picture(page.locator(".simkit-runs"), "cases")
    box = open_tab(page, REACTIONS, "Opinion graph", "graph")
    before = box.locator("table").inner_text()
    box.locator(".noUi-handle").press("ArrowRight")
    expect(box.locator("table")).not_to_have_text(before, use_inner_text=True)
    picture(box, "graph")


def test_any_contrast_is_planned_from_the_one_that_leads(page):
    run, box = (
        simkit.load_run("outputs/shipped"),
        open_tab(page, "outputs/shipped", "Sample", "power"),
    )
    rows = run.glossary.labelled(run.contrasts)
    lead, other = rows.query("primary").iloc[0], rows.query("metric == 'sentiment_brier'").iloc[-1]
    assert (
        f"{lead['cases_needed']:,} cases" in run.overview.soundness and lead["cases_needed"] > 1000
    )
    expect(page.locator(".simkit-runs .cautions")).to_contain_text("matched hardly any objections")
    for row in (lead, other):
        title = f"{row['predictor']} against {row['baseline']}, on {row['label']}"
        if row is other:
            choose(box, "Contrast", label=box.locator("option", has_text=title).text_content())
        expect(box.locator("h4")).to_have_text(title)
        expect(box.get_by_label("Effect")).to_have_value(f"{row['margin']:g}")
        expect(box).to_contain_text(f"sample size of {row['cases_needed']:,} cases. With 30 cases")
        box.locator(".noUi-handle").first.press("End")
        expect(box).to_contain_text(f"With {2 * row['cases_needed']:,} cases")
    box.get_by_label("Effect").fill("0.2")
    box.get_by_label("Effect").press("Enter")
    needed = run.power(0.2, run.contrasts.at[other.name, "predictor"], other["metric"])["cases"][0]
    expect(box).to_contain_text(f"0.2 takes a sample size of {needed:,} cases")
    picture(page.locator(".simkit-runs"), "power")


def test_threads_are_read_and_guessed(page):
    picture(open_tab(page, THREADS, "Plot", "items"), "thread-scores")
    offer = open_tab(page, THREADS, "Side by side", "fetch")
    expect(offer).to_contain_text("copier is not in the menu")
    picture(offer, "fetch")
    # Fetching finds the dataset in SIMKIT_DATA, with no download.
    write_threads(REAL, "data/threads/reddit.jsonl.gz")
    press(offer, "Fetch it now")
    real, simulated = offer.locator(".real"), offer.locator(".simulated")
    expect(real.locator("strong")).to_have_text("Truly")
    expect(real).to_contain_text("<img src=x")
    assert not real.locator("img, a").count()
    assert real.locator(".author").all_inner_texts() == ["u0", "u1", "u1", "u2", "u0"]
    left, right = real.bounding_box(), simulated.bounding_box()
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    assert real.evaluate("column => column.scrollWidth <= column.clientWidth")
    picture(offer, "threads")
    last, fold = real.get_by_text("The last word."), real.get_by_text("Whole text")
    assert last.bounding_box()["y"] > fold.bounding_box()["y"]
    fold.click()
    assert last.bounding_box()["y"] < fold.bounding_box()["y"]
    read = re.search(r"Genuine remark (\d)", real.inner_text())[1]

    game = open_tab(page, THREADS, "Real or simulated?", "game")
    # The waiting post is then read side by side, under the name that the plot gives it.
    spoilt = re.search(r"Post (\d)", game.inner_text())[1]
    assert open_tab(page, THREADS, "Plot", "items").get_by_title(f"t{spoilt}").count()
    offer = open_tab(page, THREADS, "Side by side", "threads")
    choose(offer, "Post", label=offer.locator("option", has_text=f"(t{spoilt})").text_content())
    expect(offer.locator(".real")).to_contain_text(f"Genuine remark {spoilt}")
    game = open_tab(page, THREADS, "Real or simulated?", "game")
    expect(game).to_contain_text("so it is not scored")
    onward, dealt, right = game.get_by_role("button", name="Next post"), [], []
    for simulator, played in [("flat", 1), ("agents", 1), ("flat", 2), ("flat", 3)]:
        choose(game, "Simulator", label=f"{simulator} simulator")
        if played > 1:
            expect(game).to_contain_text(f"of {played - 1} right")
            onward.click()
        expect(onward).to_be_disabled()
        expect(game).not_to_contain_text("Those were")
        dealt.append(re.search(r"Post (\d)", game.inner_text())[1])
        right += ["Genuine" in game.inner_text()] * (simulator == "flat")
        game.get_by_role("button", name="Real", exact=True).dblclick(delay=80)
        expect(game).to_contain_text(re.compile(f"Those were .* of {played} right"))
    expect(game).to_contain_text(re.compile(f"{sum(right)} of 3 right.*No posts are left"))
    assert sorted([read, spoilt, *dealt]) == list("012345")
    picture(game, "game")


def ticked(box):
    return [each.is_checked() for each in box.get_by_role("checkbox").all()]


def open_matches(page, case, boxes):
    box = open_tab(page, REACTIONS, "Correct the judge", "matches")
    choose(box, "Case", index=case)
    settle(box)
    expect(box).to_contain_text(f"Post: Gadget {case} is out")
    expect(box.get_by_role("checkbox")).to_have_count(boxes)
    return box


def correct_labels(page):
    """Confirms case 0, and corrects case 3 twice, so that it loses the objection that matched."""
    box = open_tab(page, REACTIONS, "Correct a case", "labels")
    box.get_by_label("Your name").fill("Ann")
    press(box, "Save the correction")
    expect(box).to_contain_text("Nothing has changed")
    press_twice(box, "Confirm as right")
    settle(box)
    expect(box).to_contain_text("Saved in 00.yaml as reviewed")
    review = read_case(Path("cases/00.yaml")).correction
    assert (review.by, review.earlier) == ("Ann", None)
    choose(box, "Case", index=3)
    expect(box).to_contain_text(re.compile("Gadget 3 waters.*follows from the counts"))
    for counts, objections, said in [
        ((0, 0, 0), [VET], "all three counts are 0"),
        ((9, 1, 2), list("abcdefg"), "there are 7, and a case holds at most 5"),
        ((9, 1, 2), [VET], "Saved in 03.yaml"),
    ]:
        for side, count in zip(("For", "Against", "Neutral"), counts, strict=True):
            box.get_by_label(side, exact=True).fill(str(count))
        box.get_by_label("Objections").fill("\n".join(objections))
        box.get_by_label("Why").fill("Nobody minded the price.")
        press(box, "Save the correction")
        expect(box).to_contain_text(said)
    box.get_by_label("Against", exact=True).fill("9")
    box.get_by_label("Your name").fill("Bo")
    expect(box.get_by_label("Sentiment")).to_have_value("mixed")
    press_twice(box, "Save the correction")
    settle(box)
    expect(box).to_contain_text(re.compile("by Ann.*Nobody minded the price.*by Bo.*Saved in 03"))
    assert len(read_case(Path("cases/03.yaml")).correction.earlier) == 1
    picture(box, "labels")


def test_corrections_outlive_the_kernel_and_count(page, lab):
    correct_labels(page)
    box = open_matches(page, 1, 8)
    assert ticked(box) == [True] + [False] * 7
    expect(box).to_contain_text("F1 is 0.333")
    box.get_by_role("checkbox").first.uncheck()
    expect(box).to_contain_text("F1 is 0.000")
    assert not any(ticked(open_matches(page, 3, 4)))
    picture(box, "new-objection")
    expect(box.get_by_text(f"{VET} (not judged yet)")).to_have_count(4)
    assert not any(ticked(open_matches(page, 1, 8)))
    expect(box).not_to_contain_text("not judged yet")
    picture(box, "matches")
    press_twice(open_matches(page, 2, 4), "Save the ticks")
    settle(box)
    expect(box).to_contain_text("holds 12 decisions")

    asked = len(lab[2].bodies)
    run_all_cells(page, restart=True)
    expect(page.locator(".simkit-explorer")).to_have_count(2)
    box = open_tab(page, REACTIONS, "Cases", "cases")
    expect(page.locator(".simkit-runs")).to_contain_text("1 of its cases have changed")
    expect(box.locator("tr", has_text="discussing swarm")).to_have_count(1)
    expect(box.locator("tr", has_text="critic")).to_contain_text(f"✓ {DEAR}")
    choose(box, "Case", index=1)
    expect(box.locator("tr", has_text="critic")).to_contain_text(f"• {DEAR}")
    assert not any(ticked(open_matches(page, 1, 8)))
    assert not any(ticked(open_matches(page, 3, 4)))
    box = open_tab(page, REACTIONS, "Correct a case", "labels")
    choose(box, "Case", index=3)
    expect(box.get_by_label("Objections")).to_have_value(VET)
    box.get_by_label("Objections").fill("Not saved")
    press(again := open_tab(page, REACTIONS, "Score again", "again"), "Score again")
    expect(again).to_contain_text("first save or undo your changes to: Gadget 3")
    open_tab(page, REACTIONS, "Correct a case", "labels").get_by_label("Objections").fill(VET)
    box = open_matches(page, 4, 4)
    box.get_by_role("checkbox").first.uncheck()
    expect(box).to_contain_text("4 decisions are not saved yet")
    box = open_tab(page, REACTIONS, "Score again", "again")
    box.evaluate(WATCH_FOR_A_BAR)
    press(box, "Score again")
    expect(box).to_contain_text("Your 4 unsaved decisions were saved")
    assert page.evaluate("window.sawBar")
    expect(box).to_contain_text("Saved in outputs/reactions/reactions-quick-corrected")
    picture(box, "again")

    again = simkit.load_run("outputs/reactions/reactions-quick-corrected")
    scores = again.scores.query("predictor == 'critic' and metric == 'objection_f1'")
    assert list(scores["value"]) == pytest.approx([0.4, 0, 0.4, 0, 0])
    assert (len(lab[2].bodies), again.manifest["calls"]) == (asked, 0)
    report = again.path("report.html").read_text()
    assert "1 of the 5 cases have changed" in report
    assert "corrected the labels of 1 of the 5 cases" in report
    assert "decisions on objections and corrected 2," in report


def test_a_forecast(page, lab):
    """It comes last, when the kernel has loaded the scoring models for another test."""
    box, server, seen = page.locator(".simkit-forecast"), lab[2], threading.Event()
    server.intercept = lambda body: seen.wait(120) and None
    box.locator("textarea").fill("Our app now costs more.")
    press(box, "Forecast")
    expect(box.locator(".progress")).to_be_visible()
    seen.set()
    expect(box).to_contain_text(re.compile("discussing swarm.*no track record", re.S))
    picture(box, "forecast")
