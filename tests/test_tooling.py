"""The checks that keep the book honest can fail, and its configuration works."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from book_setup import repository_url
from refresh import NOTEBOOKS, execute

ROOT = NOTEBOOKS.parent
BIN = Path(sys.executable).parent


def call(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    ("old", "new"),
    [("comp 0.408", "comp 0.409"), (">0.2255 [", ">0.2256 [")],
    ids=["print", "table"],
)
def test_nbval_catches_one_altered_digit(tmp_path, old, new):
    notebook = (NOTEBOOKS / "metrics.ipynb").read_text(encoding="utf-8")
    assert notebook.count(old) == 1
    altered = tmp_path / "metrics.ipynb"
    altered.write_text(notebook.replace(old, new), encoding="utf-8")
    done = call(BIN / "pytest", "-c", ROOT / "pyproject.toml", "-p", "no:cacheprovider", altered)
    assert done.returncode == 1
    assert re.search(r"\b1 failed, \d+ passed", done.stdout)


def test_a_refresh_gives_the_same_bytes_twice():
    # The opening has a figure, a table, a widget and a folded solution.
    first, second = (nbformat.writes(execute(NOTEBOOKS / "opening.md")) for _ in range(2))
    assert "image/png" in first
    assert first == second


def test_the_readme_example_runs(capsys):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", readme, re.S)
    (shown,) = re.findall(r"```text\n(.*?)```", readme, re.S)
    exec(example, {})
    assert shown in capsys.readouterr().out


def test_binder_installs_the_requirements_and_the_package(tmp_path):
    for name in ("requirements.txt", "runtime.txt", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    done = call(BIN / "jupyter-repo2docker", "--no-build", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "python=3.11" in done.stdout + done.stderr
    assert re.search(r'pip install .*-r "requirements.txt"', done.stdout)
    assert re.search(r"pip install .* \.$", done.stdout, re.M)


@pytest.mark.parametrize(
    ("remote", "expected"),
    [
        (None, None),
        ("/srv/git/book", None),
        ("git@github.com:owner/book.git", "https://github.com/owner/book"),
        ("https://name:secret@github.com/owner/book.git", "https://github.com/owner/book"),
    ],
)
def test_the_address_comes_from_the_remote(tmp_path, remote, expected):
    call("git", "init", tmp_path, check=True)
    if remote:
        call("git", "-C", tmp_path, "remote", "add", "origin", remote, check=True)
    assert repository_url(tmp_path, {}) == expected


def test_a_malformed_address_is_refused(tmp_path):
    with pytest.raises(ValueError, match="FAITHLAB_REPOSITORY"):
        repository_url(tmp_path, {"FAITHLAB_REPOSITORY": "owner/book"})


@pytest.mark.parametrize("address", ["", "https://github.com/owner/book"])
def test_a_launch_button_appears_only_with_an_address(tmp_path, address):
    shutil.copy(ROOT / "_config.yml", tmp_path)
    for folder in ("live", "publishing", "_static"):
        shutil.copytree(ROOT / "book" / folder, tmp_path / "book" / folder)
    (tmp_path / "notebooks").mkdir()
    shutil.copy(NOTEBOOKS / "metrics.ipynb", tmp_path / "notebooks")
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: notebooks/metrics\n")
    environment = os.environ | {"FAITHLAB_REPOSITORY": address, "FAITHLAB_BRANCH": ""}
    environment["FAITHLAB_LIVE"] = "0"
    call(BIN / "jupyter-book", "build", tmp_path, env=environment, check=True)
    html = (tmp_path / "_build/html/notebooks/metrics.html").read_text(encoding="utf-8")
    launch = "https://mybinder.org/v2/gh/owner/book/main?urlpath=lab/tree/notebooks/metrics.ipynb"
    assert re.findall(r'href="(https://mybinder[^"]*)"', html) == ([launch] if address else [])
    assert "live-cell" not in html and "you need Jupyter" in html


def test_ci_fails_when_chromium_is_missing():
    test = "tests/book/test_book.py::test_the_phone_menu_opens"
    environment = os.environ | {"PATH": "", "FAITHLAB_CHROMIUM": "", "FAITHLAB_BOOK": "unused"}
    for strict, status in (("", 0), ("1", 1)):
        done = call(BIN / "pytest", test, cwd=ROOT, env=environment | {"FAITHLAB_NO_SKIPS": strict})
        assert "Chromium is not on the PATH" in done.stdout
        assert done.returncode == status
