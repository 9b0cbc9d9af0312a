"""Fixtures that open a notebook in a real JupyterLab on loopback. Load with `pytest_plugins`.

Tests also import its helpers first, which is too early to rewrite asserts: PYTEST_DONT_REWRITE.
"""

import json
import os
import secrets
import shlex
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import nbformat
import pytest
from contents import ROOT

#: Milliseconds. It is only ever reached by a failure, so it can be generous.
PATIENCE = 120_000
_OPTIONS = [
    "--no-browser",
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
    #: The reader's copy of the notebooks. The book lies in its parent.
    root: Path
    settings: Path
    #: What the server has printed.
    log: Path


def _make_lab(root):
    """The command that `make lab` runs in `root`, which becomes a copy of the book."""
    for folder in (".jupyter", "book", "notebooks"):
        shutil.copytree(ROOT / folder, root / folder)
    for file in ("Makefile", "_config.yml", "_toc.yml"):
        shutil.copy(ROOT / file, root)
    dry_run = ["make", "-ns", "lab", f"BIN={Path(sys.executable).parent}", "READY="]
    printed = subprocess.run(dry_run, cwd=root, capture_output=True, text=True, check=True).stdout
    return shlex.split(printed.replace("\\\n", ""))


@pytest.fixture(scope="session")
def lab_server(tmp_path_factory):
    """`make lab` in a copy of the book. It touches none of the user's own Jupyter files."""
    home, root = tmp_path_factory.mktemp("jupyter"), tmp_path_factory.mktemp("checkout")
    for name, settings in _SETTINGS.items():
        path = home / "JUPYTERLAB_SETTINGS_DIR" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings))
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    folders += ["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    token = secrets.token_hex(16)
    env = {**os.environ, **{name: str(home / name) for name in folders}, "JUPYTER_TOKEN": token}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    command = [*_make_lab(root), *_OPTIONS, f"--port={port}"]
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
        url = json.loads(info.read_text())["url"]
        yield Server(url, token, root / "my-work", home / "JUPYTERLAB_SETTINGS_DIR", log)
    finally:
        process.terminate()
        process.wait(PATIENCE / 1000)


@pytest.fixture
def open_in_lab(browser, lab_server):
    """Opens a file of the book's copy, and waits for its kernel. Fails on an outside request."""
    context = browser.new_context(viewport={"width": 1280, "height": 2000})
    context.set_default_timeout(PATIENCE)
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    context.route(
        lambda url: url.startswith("http") and urlsplit(url).hostname != "127.0.0.1", refuse
    )

    def open_(path):
        page, workspace = context.new_page(), secrets.token_hex(4)
        page.goto(
            f"{lab_server.url}lab/workspaces/{workspace}/tree/{path}?token={lab_server.token}"
        )
        page.wait_for_function(f"window.jupyterapp && {_KERNEL}?.status === 'idle'")
        return page

    yield open_
    for page in context.pages[:1]:
        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    context.close()
    assert outside == []


@pytest.fixture
def open_notebook(open_in_lab, lab_server):
    """Opens cells as an untrusted notebook with an idle kernel."""

    def open_(cells):
        name = f"{secrets.token_hex(4)}.ipynb"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata=kernel)
        nbformat.write(notebook, lab_server.root / name)
        return open_in_lab(name)

    return open_


def command(page, name):
    """Runs one of JupyterLab's commands to its end."""
    page.evaluate("name => jupyterapp.commands.execute(name).then(() => {})", name)


def run_all(page):
    command(page, "notebook:run-all-cells")
