"""What refresh.py adds to a notebook for JupyterLab, and what the book takes out again."""

import re
import subprocess
import sys
from itertools import dropwhile

import book_notebook
import lab_links
import nbformat
import pytest
from cell_names import clashes
from contents import PAGES, ROOT
from install_check import install_check
from lab_notebook import from_source
from nbformat.v4 import new_code_cell, new_notebook, new_output

WIDGET = "application/vnd.jupyter.widget-view+json"


def read(page):
    return nbformat.read(ROOT / f"{page}.ipynb", as_version=4)


def links(page):
    prose = "\n".join(cell.source for cell in read(page).cells if cell.cell_type == "markdown")
    return re.findall(r"\]\((?!https?:)([^)\s]*)\)", re.sub(r"`[^`]*`", "", prose))


@pytest.mark.parametrize("page", PAGES)
def test_every_link_names_a_notebook_and_one_of_its_cells(page):
    for link in links(page):
        path, _, cell = link.partition("#cell-id=")
        target = ((ROOT / page).parent / path).resolve()
        assert target.suffix == ".ipynb" and target.exists(), link
        assert not cell or cell in [c.id for c in nbformat.read(target, 4).cells], link


def test_the_next_links_lead_through_the_book():
    route = [PAGES[0]]
    for _ in PAGES:
        following = ((ROOT / route[-1]).parent / links(route[-1])[-1]).resolve()
        route.append(following.relative_to(ROOT).with_suffix("").as_posix())
    assert route == [*PAGES, PAGES[0]]


@pytest.mark.parametrize("page", PAGES)
def test_each_exercise_has_a_cell_for_an_attempt(page):
    exercises = (ROOT / f"{page}.md").read_text(encoding="utf-8").partition("\n## Exercises\n")[2]
    cells = dropwhile(lambda cell: cell.id != "exercises", read(page).cells)
    attempts = [c for c in cells if "attempt" in c.metadata.get("tags", [])]
    assert len(attempts) == len(re.findall(r"^\*\*\d+\. ", exercises, re.M))


@pytest.mark.parametrize("page", PAGES)
def test_no_cell_overwrites_a_name_that_a_rerun_needs(page):
    cells = from_source(ROOT / f"{page}.md").cells
    assert clashes([cell for cell in cells if cell.cell_type == "code"]) == []


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["x = 1", "print(x)", "x = 2"], ["x is used, then overwritten"]),
        (["x = 1", "x += 1"], ["x is used, then overwritten"]),
        (["x = 1\ndef f(): return x", "for x in [2]: pass"], ["x is used, then overwritten"]),
        (["x = 1", "solution: x = 2"], ["x is overwritten by a solution"]),
        (["check: x = 1", "print(x)"], ["x comes from a check cell"]),
        (["for x in [1]: print(x)", "for x in [2]: print([x for _ in 'a'])"], []),
    ],
)
def test_the_name_check_tells_harm_from_reuse(sources, expected):
    def cell(source):
        tag, code = re.fullmatch(r"(?:(solution|check): )?(.*)", source, re.S).groups()
        return new_code_cell(code, metadata={"tags": [tag] if tag else []})

    assert clashes(map(cell, sources)) == expected


def test_links_go_to_jupyterlab_and_back():
    written = "[a](../book/glossary.md#floor) [b](table.ipynb) [c](https://x.org/a.md) f[0](x)"
    in_lab = lab_links.for_lab(written, "metrics")
    assert in_lab == written.replace("glossary.md#", "glossary.ipynb#cell-id=")
    assert lab_links.for_book(in_lab) == written
    assert lab_links.for_lab("[d](#recap)", "metrics") == "[d](metrics.ipynb#cell-id=recap)"


def test_a_heading_inside_a_box_or_code_starts_no_cell(tmp_path):
    (tmp_path / "a.md").write_text("# A\n\n```bash\n# not one\n```\n\n## B, b?\n\n## B, b?\n")
    first, second, third = from_source(tmp_path / "a.md").cells
    assert (first.id, second.id) == ("a", "b-b") and third.id != second.id


def test_the_book_shows_the_html_of_a_control_that_was_saved_live():
    output = new_output("display_data", {WIDGET: {"model_id": "0"}, "text/html": "<input>"})
    saved = new_notebook(cells=[new_code_cell(outputs=[output])], metadata={"widgets": {}})
    shown = nbformat.reads(book_notebook.for_book(nbformat.writes(saved)), as_version=4)
    assert shown.cells[0].outputs[0].data == {"text/html": "<input>"}
    assert "widgets" not in shown.metadata


def test_the_first_cell_says_what_to_install(tmp_path):
    check = install_check(
        ["import json, os\nimport numpy", "from sklearn.svm import SVC\nimport shap"]
    )

    def python(*options):
        command = [sys.executable, *options, "-c", check]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert python().returncode == 0
    message = python("-I", "-S").stderr  # without any installed package
    assert "This page needs faithlab, shap, sklearn." in message
    assert "%pip install BOOK_FOLDER shap scikit-learn\nBOOK_FOLDER is your copy" in message
