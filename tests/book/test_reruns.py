"""Each notebook alone in an empty folder: Run All, then every cell again, from the last upwards."""

import ast

import pytest
from book_notebook import drop_live_widgets
from contents import EXECUTED, ROOT
from lab_notebook import from_source
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

pytestmark = pytest.mark.reruns

# Notes the size on a phone of the smallest text in each figure that the page shows.
WATCH_FIGURES = """
from faithlab.plots.figure import smallest_text_on_phone as _smallest
import matplotlib.pyplot as _plt
_sizes, _show = [], _plt.show
def _measure_and_show():
    _sizes.extend(_smallest(_plt.figure(n)) for n in _plt.get_fignums())
    _show()
_plt.show = _measure_and_show
"""


@pytest.fixture(scope="module", params=EXECUTED)
def session(request, tmp_path_factory):
    source = ROOT / f"{request.param}.md"
    first = [cell for cell in from_source(source).cells if cell.cell_type == "code"]
    again = [new_code_cell(cell.source) for cell in reversed(first)]
    cells = [new_code_cell(WATCH_FIGURES), *first, new_code_cell("print(_sizes)"), *again]
    notebook = new_notebook(cells=cells)
    resources = {"metadata": {"path": tmp_path_factory.mktemp("download")}}
    NotebookClient(notebook, timeout=600, coalesce_streams=True, resources=resources).execute()
    drop_live_widgets(notebook)
    n = len(first)
    sizes = ast.literal_eval(notebook.cells[n + 1].outputs[0].text)
    return notebook.cells[1 : n + 1], notebook.cells[: n + 1 : -1], sizes


def shown(cell):
    return [output.get("text") or output.get("data") or output for output in cell.outputs]


def test_a_cell_run_again_shows_the_same(session):
    first, again, _ = session
    assert [a.source for a, b in zip(first, again, strict=True) if shown(a) != shown(b)] == []


def test_no_text_in_a_figure_is_under_nine_pixels_on_a_phone(session):
    first, _, sizes = session
    figures = [c for c in first for output in c.outputs if "image/png" in output.get("data", {})]
    assert len(sizes) == len(figures), "end each figure's cell with plt.show()"
    pairs = zip(figures, sizes, strict=True)
    assert [(round(size, 1), cell.source) for cell, size in pairs if size < 9] == []
