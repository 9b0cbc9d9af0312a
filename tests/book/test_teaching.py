"""How a page teaches; docs/contributing/writing-pages.md gives the rules."""

import ast
import re

import jupytext
import pytest
from contents import CORE_PATH, PAGES, ROOT

LESSONS = [page for page in PAGES if page.startswith("notebooks/") or page in CORE_PATH]
HIDDEN = {"answer", "check", "solution", "hide-input", "hide-cell", "remove-input", "remove-cell"}


def visible_cells(source):
    cells = jupytext.reads(source, fmt="md:myst").cells
    code = [cell for cell in cells if cell.cell_type == "code"]
    return [cell for cell in code if not HIDDEN & set(cell.metadata.get("tags", []))]


def read(page):
    return (ROOT / f"{page}.md").read_text(encoding="utf-8")


@pytest.fixture(params=LESSONS)
def page(request):
    return request.param


def test_only_claims_are_asserted_in_view(page):
    with_asserts = []
    for cell in visible_cells(read(page)):
        if asserts := [n for n in ast.walk(ast.parse(cell.source)) if isinstance(n, ast.Assert)]:
            assert "claims" in cell.metadata.get("tags", []), cell.source
            assert all(node.msg for node in asserts), f"a claim has no message:\n{cell.source}"
            with_asserts.append(cell)
    assert not with_asserts or page in ("notebooks/laboratory", "notebooks/table")


def test_no_visible_cell_is_over_twenty_lines(page):
    assert [c.source for c in visible_cells(read(page)) if len(c.source.splitlines()) > 20] == []


def test_goals_come_before_the_first_section(page):
    top = re.split(r"^## |^```\{code-cell\}", read(page), flags=re.M)[0]
    goals = re.search(r"^:::\{admonition\} Goals\n:class: tip\n(.*?)^:::$", top, re.M | re.S)
    assert goals, "no Goals box"
    assert 2 <= len(re.findall("^- ", goals[1], re.M)) <= 5


def test_a_recap_comes_just_before_the_exercises(page):
    *_, recap, exercises = re.split("^## ", read(page), flags=re.M)
    assert [recap.split("\n")[0], exercises.split("\n")[0]] == ["Recap", "Exercises"]
    assert 2 <= len(re.findall("^- ", recap, re.M)) <= 6
