"""Fixtures that open a notebook in a real JupyterLab on loopback. Load with `pytest_plugins`.

Tests also import its helpers first, which is too early to rewrite asserts: PYTEST_DONT_REWRITE.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import nbformat
import pytest

#: Milliseconds. It is only ever reached by a failure, so it can be generous.
PATIENCE = 120_000
_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ServerApp.ip=127.0.0.1",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.expose_app_in_browser=True",
]
_SETTINGS = {
    # By default, cells outside the window are not in the document.
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
_KERNEL = "jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel"


class Server(NamedTuple):
    url: str
    token: str
    root: Path


@pytest.fixture(scope="session")
def lab_server(tmp_path_factory):
    """A server that reads and writes none of the user's own Jupyter files."""
    home, root = tmp_path_factory.mktemp("jupyter"), tmp_path_factory.mktemp("notebooks")
    for name, settings in _SETTINGS.items():
        path = home / "JUPYTERLAB_SETTINGS_DIR" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    folders += ["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    token = secrets.token_hex(16)
    env = {**os.environ, **{name: str(home / name) for name in folders}, "JUPYTER_TOKEN": token}
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "jupyterlab", *_OPTIONS, f"--port={port}"]
    log = home / "log"
    with log.open("w") as out:
        process = subprocess.Popen(command, cwd=root, env=env, stdout=out, stderr=out)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while "is running at" not in log.read_text():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        # The server moves on to another port if this one has been taken meanwhile.
        (info,) = (home / "JUPYTER_RUNTIME_DIR").glob("jpserver-*.json")
        yield Server(json.loads(info.read_text())["url"], token, root)
    finally:
        process.terminate()
        process.wait(PATIENCE / 1000)


@pytest.fixture
def open_notebook(browser, lab_server):
    """Opens cells as an untrusted notebook with an idle kernel. Fails on an outside request."""
    context = browser.new_context(viewport={"width": 1280, "height": 2000})
    context.set_default_timeout(PATIENCE)
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    context.route(
        lambda url: url.startswith("http") and urlsplit(url).hostname != "127.0.0.1", refuse
    )

    def open_(cells):
        name = secrets.token_hex(4)
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata=kernel)
        nbformat.write(notebook, lab_server.root / f"{name}.ipynb")
        page = context.new_page()
        page.goto(
            f"{lab_server.url}lab/workspaces/{name}/tree/{name}.ipynb?token={lab_server.token}"
        )
        page.wait_for_function(f"window.jupyterapp && {_KERNEL}?.status === 'idle'")
        return page

    yield open_
    context.close()
    assert outside == []


def run_all(page):
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
