"""A real JupyterLab server in the current folder, and running a notebook in it."""

import json
import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from simkit.processes import supervised_process
from support.inputs import free_port

# JupyterLab drops a request to run cells that comes before its kernel is connected.
READY = """() => {
    const context = window.jupyterapp?.shell.currentWidget?.sessionContext;
    const kernel = context?.session?.kernel;
    return context?.isReady && kernel?.connectionStatus == 'connected' && kernel.status == 'idle';
}"""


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
    with supervised_process(command, env=os.environ | places | path):
        for _ in range(600):
            try:
                httpx.get(url := f"http://127.0.0.1:{port}", trust_env=False)
                break
            except httpx.TransportError:
                time.sleep(0.2)
        yield f"{url}/lab/tree/notebooks/explore.ipynb?token=test"


def run_all_cells(page, restart=False):
    if restart:
        page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    page.wait_for_function(READY)
    page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.currentWidget.revealed)")
    page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
