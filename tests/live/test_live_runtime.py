"""How the build gets Python for the page."""

import shutil
import socket
from types import SimpleNamespace

import live_cells
import live_runtime
import pytest
from bs4 import BeautifulSoup
from contents import EXECUTED, LIVE
from sphinx.errors import ExtensionError


@pytest.fixture
def no_network(monkeypatch):
    """Points pip and npm at a port of our own, on which nothing listens."""
    live_runtime.fetch()
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{ours.getsockname()[1]}"
        for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "npm_config_registry"):
            monkeypatch.setenv(name, address)
        monkeypatch.setenv("PIP_RETRIES", "0")
        yield


def test_a_second_build_needs_no_network_and_ships_the_licences(no_network, tmp_path):
    written = live_runtime.write(tmp_path)
    assert all((tmp_path / f"{name}.js").exists() for name in written["files"])
    licences = (tmp_path / "licences.txt").read_text(encoding="utf-8")
    for words in ("Mozilla Public License", "Python Software Foundation", "NumPy Developers"):
        assert words in licences
    assert "@codemirror/view" in licences and "tqdm-" in licences


def test_a_failed_fetch_says_how_to_build_without_it(no_network, monkeypatch, tmp_path):
    monkeypatch.setattr(live_runtime, "CACHE", tmp_path / "cache")
    app = SimpleNamespace(
        builder=SimpleNamespace(format="html"),
        config=SimpleNamespace(live_pages=LIVE),
        outdir=tmp_path,
    )
    with pytest.raises(ExtensionError, match=r"(?s)numpy.*make book FAITHLAB_LIVE=0"):
        live_cells._Extension().write_runtime(app)
    assert list((tmp_path / "cache").iterdir()) == []


def test_a_wheel_with_another_hash_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("PIP_FIND_LINKS", str(live_runtime.fetch() / "wheels"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    pins = shutil.copytree(live_runtime.HERE, tmp_path / "live")
    wheels = (pins / "wheels.txt").read_text()
    start = wheels.index("sha256:") + 7
    (pins / "wheels.txt").write_text(wheels[:start] + "0" * 64 + wheels[start + 64 :])
    monkeypatch.setattr(live_runtime, "HERE", pins)
    monkeypatch.setattr(live_runtime, "CACHE", tmp_path / "cache")
    with pytest.raises(live_runtime.Unavailable, match="DO NOT MATCH THE HASHES"):
        live_runtime.fetch()


@pytest.mark.parametrize("name", EXECUTED)
def test_each_page_says_whether_its_code_runs_there(book, name):
    page = BeautifulSoup((book / f"{name}.html").read_text(encoding="utf-8"), "html.parser")
    line = page.select_one(".run-this-page").get_text()
    assert bool(page.select(".live-cell")) == ("press Run" in line) == (name in LIVE)
    assert ("need Jupyter" in line) == (name not in LIVE and bool(page.select(".cell_input")))
