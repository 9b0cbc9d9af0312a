"""The reader's copy of the notebooks is never overwritten, and never reaches the book."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from contents import PAGES, ROOT
from lab import WORK, copy_pages


@pytest.fixture
def folders(tmp_path):
    book, work = tmp_path / "book", tmp_path / "work"
    for page in PAGES:
        (book / page).parent.mkdir(parents=True, exist_ok=True)
        (book / f"{page}.ipynb").write_text("first edition")
    copy_pages(book, work, [])
    return book, work


def test_a_new_edition_is_offered_and_replaces_nothing(folders, capsys):
    book, work = folders
    (work / "notebooks/metrics.ipynb").write_text("mine")
    (work / "notebooks/stamp.ipynb").unlink()
    copy_pages(book, work, [])
    assert capsys.readouterr().out == ""
    for name in ("metrics", "table"):
        (book / f"notebooks/{name}.ipynb").write_text("second edition")
    copy_pages(book, work, [])
    found = [(work / f"notebooks/{n}.ipynb").read_text() for n in ("metrics", "table", "stamp")]
    assert found == ["mine", "first edition", "first edition"]
    assert re.findall(r"PAGES=(\w+)", capsys.readouterr().out) == ["metrics", "table"]


def test_work_is_safe_without_the_record_of_what_was_copied(folders):
    book, work = folders
    (work / ".copied.json").unlink()
    (work / "book/limits.ipynb").write_text("mine")
    copy_pages(book, work, [])
    assert (work / "book/limits.ipynb").read_text() == "mine"


def test_a_fresh_page_keeps_every_earlier_try(folders):
    book, work = folders
    for text in ("one", "two"):
        (work / "notebooks/metrics.ipynb").write_text(text)
        copy_pages(book, work, ["metrics"])
    found = {path.stem: path.read_text() for path in work.glob("notebooks/metrics*")}
    assert found == {"metrics": "first edition", "metrics-old-1": "one", "metrics-old-2": "two"}


def test_make_fresh_names_the_pages_and_git_and_the_book_ignore_the_copy(tmp_path):
    for folder in ("book", "notebooks"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for file in ("Makefile", "_config.yml", "_toc.yml", ".gitignore"):
        shutil.copy(ROOT / file, tmp_path)

    def call(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    make = "make", "fresh", f"BIN={Path(sys.executable).parent}", "READY="
    assert "laboratory" in call(*make, "PAGES=metric").stderr
    assert call(*make, "PAGES=metrics").returncode == 0
    page = "notebooks/metrics.ipynb"
    assert (tmp_path / WORK.name / page).read_bytes() == (ROOT / page).read_bytes()
    call("git", "init")
    assert call("git", "check-ignore", f"{WORK.name}/{page}").returncode == 0
    assert WORK.name in yaml.safe_load((ROOT / "_config.yml").read_text())["exclude_patterns"]
