"""The Python that runs a page's cells, tried here without a browser."""

import base64
import subprocess
import sys

import matplotlib.pyplot as plt
import nbformat
import pytest
from book_notebook import for_book
from cell_needs import names, needs
from contents import LIVE, ROOT
from live_cells import live_cells
from page_kernel import MOST_TEXT, Kernel


class Page:
    def __init__(self, *book):
        plt.close("all")  # Other tests leave figures open, and a run shows every one.
        self.book, self.code, self.said = book, list(book), []
        self._kernel = Kernel(book, lambda *message: self.said.append(message))

    def run(self, cell):
        """All that the run shows."""
        self.said.clear()
        self._kernel.run(self.code, cell)
        return "".join(text for _, _, text in self.said)

    @property
    def started(self):
        return [cell for cell, kind, _ in self.said if kind == "start"]


def test_only_the_cells_that_are_needed_run_and_only_once():
    page = Page("a = 1", "for i in range(3): b = i", "c = a + 1", "for i in [1]: print(c + i)")
    assert page.run(3) == "3\n" and page.started == [0, 2, 3]
    assert page.run(3) == "3\n" and page.started == [3]
    page.code[0] = "a = 10"
    assert page.run(3) == "12\n" and page.started == [0, 2, 3]


def test_running_an_earlier_cell_again_renews_those_that_rely_on_it():
    page = Page("a = object()", "b = a", "b is a")
    page.run(2), page.run(0)
    assert page.run(2) == "True\n"


@pytest.mark.parametrize(
    "edit", ["x = x * 2", "x *= 2", "x[:] = x * 2", "x.extend(x)\npass", "x += x"]
)
def test_an_edit_counts_once_however_often_it_runs_and_a_reset_undoes_it(edit):
    page = Page("x = [1]", "pass", "x")
    page.code[1] = edit
    page.run(1), page.run(1), page.run(2)
    assert page.run(2) == "[1, 1]\n"
    page.code[1] = "pass"
    assert page.run(2) == "[1]\n"


def test_a_reset_also_undoes_a_change_that_no_name_shows():
    page = Page("x = [2, 1]", "pass", "x")
    page.code[1] = "list.sort(x)"
    page.run(1)
    page.code[1] = "pass"
    assert page.run(2) == "[2, 1]\n"


def test_a_cell_sees_neither_a_later_name_nor_a_deleted_one():
    page = Page("x = 1", "x", "x = 2")
    page.run(2)
    assert page.run(1) == "1\n"
    page.code[0] = "y = 1"
    assert "NameError: name 'x' is not defined" in page.run(1)


def test_a_function_sees_a_name_from_a_cell_after_its_own():
    assert Page("x = 1", "def f(): return x", "x = 2", "f()").run(3) == "2\n"


@pytest.mark.parametrize("broken", ["def f(:", "f = 1 / 0"])
def test_a_broken_cell_stops_only_those_that_need_it(broken):
    page = Page("def f(): return 1", "print('fine')", "f()")
    page.code[0] = broken
    assert page.run(1) == "fine\n"
    assert "Error" in page.run(2) and page.started == [0]


def test_an_error_shows_the_reader_s_lines_and_no_others():
    page = Page("import json\ndef f():\n    return json.loads('')", "x = 1\nf()")
    assert page.run(1).splitlines() == [
        "Line 2 of this cell: f()",
        "Line 3 of an earlier cell: return json.loads('')",
        "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)",
    ]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x = 1\nif x\n    pass", "Line 2 of this cell:\n    if x\n"),
        ("import absent_package", "Other packages need Jupyter."),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("def f(): f()\nf()", "RecursionError"),
    ],
)
def test_other_errors_are_short_and_readable(code, words):
    page = Page("")
    page.code[0] = code
    assert words in (shown := page.run(0)) and len(shown) < 400


def test_the_last_line_is_shown_as_in_a_notebook():
    assert [Page(code).run(0) for code in ("1\n'a'", "1;", "None", "")] == ["'a'\n", "", "", ""]
    page = Page("from faithlab.core.display import Table", "Table(['a'], [['<b>']])", "Table")
    assert "&lt;b&gt;" in page.run(1) and page.said[-1][1] == "html"
    assert page.run(2).startswith("<class")


def test_a_flood_of_text_is_cut():
    shown = Page("for i in range(10**5): print(i)").run(0)
    assert shown.endswith("characters are shown.]\n") and len(shown) < MOST_TEXT + 60


def test_a_figure_is_shown_where_there_is_matplotlib():
    page = Page("import matplotlib.pyplot as plt\nplt.plot([1, 2]);")
    assert base64.b64decode(page.run(0)).startswith(b"\x89PNG")


# The exercises of "Build the instrument" use the reader's own instrument.
@pytest.mark.parametrize("name", [name for name in LIVE if name != "notebooks/build"])
def test_a_solution_runs_whatever_the_reader_s_attempt_does(name):
    notebook = nbformat.reads(for_book((ROOT / f"{name}.ipynb").read_text("utf-8")), 4)
    cells = live_cells(notebook)
    found, tags = [names(c.source) for c in cells], [c.metadata.get("tags", []) for c in cells]
    for i in (i for i in range(len(cells)) if "solution" in tags[i]):
        assert not any("attempt" in tags[each] for each in needs(found, i)), cells[i].source


def test_the_laboratory_and_a_table_audit_load_no_heavy_library():
    program = (
        "import sys, faithlab\n"
        "print(faithlab.run_lab().report, faithlab.explorer()._repr_html_())\n"
        "print(faithlab.audit(lambda x: x[:, 0], [[1, 2], [3, 4]], {'a': faithlab.occlusion},"
        " k=1, target='regression'))\n"
        "heavy = {'scipy', 'matplotlib', 'ipywidgets', 'IPython', 'regex', 'pandas'}\n"
        "sys.exit(' '.join(heavy & sys.modules.keys()) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
