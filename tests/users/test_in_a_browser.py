"""The committed reports, and the explorer in real JupyterLab."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from support.browser import new_page, read_offline
from support.inputs import ROOT, free_port

from simkit import load_cases
from simkit.commands.cli import main
from simkit.explore.params import ExploreParams
from simkit.io.threads import write_threads
from simkit.processes import tethered

# JupyterLab drops a request to run cells that comes before its kernel is connected.
READY = """() => {
    const context = window.jupyterapp?.shell.currentWidget?.sessionContext;
    const kernel = context?.session?.kernel;
    return context?.isReady && kernel?.connectionStatus == 'connected' && kernel.status == 'idle';
}"""


@pytest.mark.parametrize("run", sorted(ROOT.glob("outputs/reference/*")), ids=lambda run: run.name)
def test_a_reference_report_opens_offline(run):
    shown = read_offline(run / "report.html")
    assert json.loads((run / "manifest.json").read_text())["verdict"][1] in shown
    assert str(ROOT) not in (run / "report.html").read_text()


@contextmanager
def jupyterlab():
    port, home = free_port(), Path(".jupyter").absolute()
    # Every cell is drawn, and not only those in view; and no notice covers a button.
    for name, content in {
        "notebook-extension/tracker": {"windowingMode": "none"},
        "apputils-extension/notification": {"fetchNews": "false"},
    }.items():
        settings = home / f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        settings.parent.mkdir(parents=True)
        settings.write_text(json.dumps(content))
    options = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": port,
        "ServerApp.allow_root": True,
        "IdentityProvider.token": "test",
        "LabApp.expose_app_in_browser": True,
        "LabApp.news_url": "",
        "LabApp.extension_manager": "readonly",
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    }
    command = [sys.executable, "-m", "jupyterlab", "--no-browser"]
    command += [f"--{name}={value}" for name, value in options.items()]
    places = {"JUPYTER_CONFIG_DIR": str(home), "JUPYTER_RUNTIME_DIR": str(home / "runtime")}
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with tethered(command, env=os.environ | places | path, stderr=subprocess.DEVNULL):
        for _ in range(600):
            try:
                httpx.get(url := f"http://127.0.0.1:{port}", trust_env=False)
                break
            except httpx.TransportError:
                time.sleep(0.2)
        yield f"{url}/lab/tree/notebooks/explore.ipynb?token=test"


def stand_in_for_real_threads():
    """One simulator's threads, with new text, as the dataset that the explorer looks for."""
    threads = [own["planned"] for own in ExploreParams().simulated_threads().values()][:5]
    hostile = {"text": "<script>document.title = 'broken'</script> <b>stand-in</b>"}
    renamed = [
        thread.replace(
            title=f"Post {i}", comments=[c.model_copy(update=hostile) for c in thread.comments]
        )
        for i, thread in enumerate(threads)
    ]
    write_threads(renamed, "data/threads/reddit.jsonl.gz")


def test_the_explorer(server, monkeypatch):
    assert main(["init", "."]) == 0
    monkeypatch.setenv("SIMKIT_MODEL", "ollama/tiny")
    monkeypatch.setenv("SIMKIT_DATA", "data")
    cases = load_cases("cases")
    expect.set_options(timeout=180_000)
    with new_page() as page, jupyterlab() as url:
        page.set_default_timeout(180_000)
        page.goto(url)
        page.wait_for_function(READY)
        page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.currentWidget.revealed)")
        page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")

        def panel(name):
            return page.locator(f".simkit-{name}")

        def choose(box, label, **option):
            box.locator(".widget-dropdown", has_text=label).first.locator("select").select_option(
                **option
            )

        def slide(box, label):
            box.locator(".widget-slider", has_text=label).locator(".noUi-handle").press(
                "ArrowRight"
            )

        expect(panel("matches")).to_be_visible()
        assert not page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count()

        choose(panel("cases"), "Case", index=1)
        expect(panel("cases")).to_contain_text(cases[1].reaction.objections[0])
        panel("cases").locator(".widget-select select").select_option(index=1)
        expect(panel("cases")).to_contain_text("You are one of its readers")

        before = panel("graph").locator("table").inner_text()
        slide(panel("graph"), "Round")
        expect(panel("graph").locator("table")).not_to_have_text(before, use_inner_text=True)
        slide(panel("power"), "Cases")
        expect(panel("power")).to_contain_text("With 35 cases")

        # The real text is absent at first. Fetching finds it in SIMKIT_DATA, with no download.
        expect(panel("fetch")).to_have_count(2)
        stand_in_for_real_threads()
        panel("fetch").first.get_by_role("button", name="Fetch it now").click()
        expect(panel("game")).to_contain_text("Are these comments real?")
        was_real = "stand-in" in panel("game").inner_text()
        panel("game").get_by_role("button", name="Real").click()
        expect(panel("game")).to_contain_text(f"{int(was_real)} of 1 right")
        page.get_by_role("button", name="Fetch it now").click()
        choose(panel("threads"), "Post", index=2)
        expect(panel("threads").locator("h4").first).to_have_text("Post 2")
        expect(panel("threads")).to_contain_text("<b>stand-in</b>")
        assert page.title() != "broken"

        seen = threading.Event()
        server.intercept = lambda body: seen.wait(180) and None
        panel("forecast").locator("textarea").fill("Our app now costs more.")
        panel("forecast").get_by_role("button", name="Forecast").click()
        expect(panel("forecast").locator(".progress")).to_be_visible()
        seen.set()
        expect(panel("forecast")).to_contain_text(re.compile("swarm_x.*no track record", re.S))

        panel("labels").locator("textarea").fill("It is loud.")
        panel("labels").get_by_label("Your name").fill("Ann")
        panel("labels").get_by_role("button").click()
        expect(panel("labels")).to_contain_text("Saved in")
        panel("matches").get_by_role("checkbox").first.set_checked(True)
        panel("matches").get_by_role("button").click()
        expect(panel("matches")).to_contain_text("Saved")
        if pictures := os.environ.get("SIMKIT_SCREENSHOTS"):
            for i, box in enumerate(page.locator(".widget-vbox[class*=simkit-]").all()):
                box.screenshot(path=f"{pictures}/{i}.png")

    corrected = load_cases("cases")[0]
    assert corrected.reaction.objections == ("It is loud.",)
    assert (corrected.correction.by, corrected.correction.was) == ("Ann", cases[0].reaction)
    assert Path("labels/objection_pairs.csv").read_text().split("\n")[1].endswith(",yes")
